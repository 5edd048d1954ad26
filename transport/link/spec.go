package link

import "time"

// defaultLimit is netem's queue length.
const defaultLimit = 1000

// Spec describes one direction of a link. The zero value is a perfect link.
// Probabilities and correlations run from 0 to 1.
type Spec struct {
	// Each packet takes Delay, plus or minus a uniform Jitter, so jitter
	// reorders packets that are sent close together.
	Delay, Jitter time.Duration
	// JitterCorrelation is the share of a packet's jitter that is carried over
	// from the packet before.
	JitterCorrelation float64

	Loss      Odds
	Bursts    Bursts // replaces Loss unless it is zero
	Duplicate Odds
	Reorder   Odds // of skipping the delay

	Rate  int64 // bits a second, IP and UDP headers included; 0 is unlimited
	Limit int   // packets that may queue for Rate; 0 means 1000
}

// Odds says how often something happens to a packet.
type Odds struct {
	Probability float64
	Correlation float64 // the chance of sharing the last packet's fate
}

// Bursts is the Gilbert-Elliott loss model: the link moves between a good
// state and a burst, each with its own loss.
type Bursts struct {
	Enter, Leave            float64 // the chance, per packet, of changing state
	LossInside, LossOutside float64
}

// MeanLoss is the share of packets lost in the long run, from 0 to 1. It
// leaves out those dropped by a full queue, which depend on the traffic.
func (s Spec) MeanLoss() float64 {
	b := s.Bursts
	switch {
	case b == Bursts{}:
		return s.Loss.Probability
	case b.Enter == 0:
		return b.LossOutside
	}
	return (b.Enter*b.LossInside + b.Leave*b.LossOutside) / (b.Enter + b.Leave)
}

func (s Spec) queueLimit() int {
	if s.Limit > 0 {
		return s.Limit
	}
	return defaultLimit
}
