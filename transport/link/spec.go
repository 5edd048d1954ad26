package link

import "time"

const (
	defaultLimit = 1000 // netem's queue length
	normalReach  = 4    // standard deviations; rarer draws are cut off, so that a delay has a bound
)

// Spec describes one direction of a link. The zero value is a perfect link.
// Probabilities and correlations run from 0 to 1.
type Spec struct {
	// Each packet takes Delay, plus or minus a uniform Jitter, so without
	// a Rate jitter reorders packets that are sent close together.
	Delay, Jitter time.Duration
	// NormalJitter makes Jitter the standard deviation of a normal distribution.
	NormalJitter bool
	// JitterCorrelation is the share of a packet's jitter that is carried over
	// from the packet before.
	JitterCorrelation float64

	Loss      Odds
	Bursts    Bursts // replaces Loss unless it is zero
	Duplicate Odds
	Reorder   Odds // of skipping the delay

	Rate  int64 // bits a second, IP and UDP headers included; 0 is unlimited
	Limit int   // packets that may be on their way; 0 means 1000 with a Rate, and any number without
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

// JitterReach is the most by which a packet's delay differs from Delay.
func (s Spec) JitterReach() time.Duration {
	if s.NormalJitter {
		return normalReach * s.Jitter
	}
	return s.Jitter
}
