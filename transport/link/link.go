// Package link models one direction of a network link in the way that Linux's netem
// does: delay, jitter, loss, duplication, reordering and a rate limit.
//
// It does no I/O. The caller supplies the time and delivers the packets, so the same
// model serves a simulation in virtual time and an emulator under a real socket.
// The same seed always gives the same arrival times.
package link

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	headerBytes   = 28 // what IPv4 and UDP add to a packet; it counts toward the rate
	bitsPerByte   = 8
	defaultLimit  = 1000 // netem's queue length, in packets
	maxDeviations = 4    // normal jitter is clamped to this many standard deviations, so that delay is bounded
)

// Spec describes one direction of a link. The zero value is a perfect link.
// Use [Parse] to get a Spec with loss, duplication or reordering.
type Spec struct {
	// Each packet takes Delay, plus or minus a random Jitter. Without a Rate,
	// jitter reorders packets that are sent close together.
	Delay, Jitter time.Duration
	// Rate is in bits per second, including IP and UDP headers. Zero is unlimited.
	Rate int64

	normalJitter      bool    // Jitter is the standard deviation of a normal distribution, not the bound of a uniform one
	jitterCorrelation float64 // the share of a packet's jitter that comes from the previous packet
	loss              odds
	bursts            bursts // replaces loss, unless it is zero
	duplicate         odds
	reorder           odds // of skipping the delay
	limit             int  // packets that may be in transit; zero means defaultLimit with a Rate, and no limit without
}

// odds says how often something happens to a packet. Both fields are from 0 to 1.
type odds struct {
	probability float64
	correlation float64 // the chance of repeating the previous packet's outcome
}

// bursts is the Gilbert-Elliott loss model: the link switches between a good
// state and a burst, and each state has its own probability of loss.
type bursts struct {
	enter, leave            float64 // the chance, per packet, of entering and of leaving a burst
	lossInside, lossOutside float64
}

// MeanLoss returns the share of packets that are lost in the long run, from 0 to 1. With bursts, that is the loss inside and outside
// a burst, weighted by the time spent in each. It leaves out packets that a full queue drops, because those depend on the traffic.
func (s Spec) MeanLoss() float64 {
	b := s.bursts
	switch {
	case b == bursts{}:
		return s.loss.probability
	case b.enter == 0:
		return b.lossOutside
	}
	return (b.enter*b.lossInside + b.leave*b.lossOutside) / (b.enter + b.leave)
}

// LossAfterLoss returns the probability that the packet after a lost packet is lost too. With bursts, that is the chance
// that the burst continues and loses the packet. With correlation, the loss is either repeated or drawn again.
func (s Spec) LossAfterLoss() float64 {
	mean := s.MeanLoss()
	inBurst := (1 - s.bursts.leave) * s.bursts.lossInside
	return max(inBurst, mean+s.loss.correlation*(1-mean))
}

// Orderly reports whether the link lets no packet skip its delay, and has no queue limit of its own. Otherwise QUIC
// sees more loss than MeanLoss.
func (s Spec) Orderly() bool { return s.reorder.probability == 0 && s.limit == 0 }

// MaxJitter returns the most by which a packet's delay can differ from Delay.
func (s Spec) MaxJitter() time.Duration {
	if s.normalJitter {
		return maxDeviations * s.Jitter
	}
	return s.Jitter
}

// Link decides whether and when each packet arrives. It is not safe for concurrent use.
type Link struct {
	spec   Spec
	random *rand.Rand

	loss, duplicate, reorder lastOutcome
	inBurst                  bool
	lastJitter               float64       // as a multiple of the spec's Jitter
	busyUntil                time.Duration // when the last rate-limited packet arrives
	// inTransit has the sorted arrival times of the packets that have not arrived yet.
	// Its capacity is the limit. It is nil if there is no limit.
	inTransit []time.Duration
}

// lastOutcome remembers the previous draw of a correlated event.
type lastOutcome struct{ drawn, happened bool }

// New returns a link that behaves as spec says.
func New(spec Spec, seed uint64) *Link {
	l := &Link{spec: spec, random: rand.New(rand.NewPCG(seed, ^seed))}
	if spec.Rate > 0 || spec.limit > 0 {
		l.inTransit = make([]time.Duration, 0, cmp.Or(spec.limit, defaultLimit))
	}
	return l
}

// Send sends a packet with size bytes of UDP payload. It returns how many copies arrive, which is zero
// if the packet is lost, and their arrival times in order. The time now must not go backwards between
// calls. Send does not allocate.
func (l *Link) Send(now time.Duration, size int) (arrivals [2]time.Duration, copies int) {
	if l.drawLoss() {
		return arrivals, 0
	}
	sent := 1
	if l.draw(l.spec.duplicate, &l.duplicate) {
		sent = 2
	}
	for range sent {
		if arrival, ok := l.enqueue(now, size+headerBytes); ok {
			arrivals[copies] = arrival
			copies++
		}
	}
	slices.Sort(arrivals[:copies])
	return arrivals, copies
}

// draw decides whether an event happens to the next packet. It creates correlation by sometimes
// repeating the last outcome. Unlike netem's blending of random numbers, that keeps the mean as stated.
func (l *Link) draw(event odds, last *lastOutcome) bool {
	if event.probability == 0 {
		return false
	}
	repeat := last.drawn && event.correlation > 0 && l.random.Float64() < event.correlation
	if !repeat {
		last.drawn = true
		last.happened = l.random.Float64() < event.probability
	}
	return last.happened
}

// drawLoss decides at random whether the next packet is lost. If the link has bursts of loss, the
// chance depends on whether a burst is in progress, and each packet may start or end a burst.
func (l *Link) drawLoss() bool {
	model := l.spec.bursts
	if model == (bursts{}) {
		return l.draw(l.spec.loss, &l.loss)
	}
	lossChance, switchChance := model.lossOutside, model.enter
	if l.inBurst {
		lossChance, switchChance = model.lossInside, model.leave
	}
	if l.random.Float64() < switchChance {
		l.inBurst = !l.inBurst
	}
	return l.random.Float64() < lossChance
}

// enqueue returns a packet's arrival time, or false if the limit drops the packet.
// As in netem, packets that are only being delayed count toward the limit.
func (l *Link) enqueue(now time.Duration, size int) (arrival time.Duration, ok bool) {
	if l.inTransit == nil { // the link has no limit
		return l.arrivalTime(now, size), true
	}
	// inTransit holds sorted arrival times, and its capacity is the limit. First forget the packets that have arrived.
	arrived, _ := slices.BinarySearch(l.inTransit, now+1) // how many arrive at or before now
	l.inTransit = slices.Delete(l.inTransit, 0, arrived)
	if len(l.inTransit) == cap(l.inTransit) {
		return 0, false
	}
	arrival = l.arrivalTime(now, size)
	i, _ := slices.BinarySearch(l.inTransit, arrival)
	l.inTransit = slices.Insert(l.inTransit, i, arrival)
	return arrival, true
}

// arrivalTime applies reordering, delay and the rate to a packet. As in netem, a reordered
// packet arrives at once, and under a rate limit all other packets stay in order.
func (l *Link) arrivalTime(now time.Duration, size int) time.Duration {
	if l.draw(l.spec.reorder, &l.reorder) {
		return now
	}
	delayed := now + l.drawDelay()
	if l.spec.Rate == 0 {
		return delayed
	}
	// The packet waits until the link is free, and then occupies the link while its bits are sent.
	transmitTime := time.Duration(int64(size) * bitsPerByte * int64(time.Second) / l.spec.Rate)
	l.busyUntil = max(l.busyUntil, delayed) + transmitTime
	return l.busyUntil
}

// drawDelay returns the next packet's delay, including jitter.
// The float64 conversions prevent fused multiply-adds, so that every CPU gets the same result.
func (l *Link) drawDelay() time.Duration {
	if l.spec.Jitter == 0 {
		return l.spec.Delay
	}
	// Draw the jitter in units of spec.Jitter: from a clamped normal distribution, or uniformly from -1 to 1.
	var jitter float64
	if l.spec.normalJitter {
		jitter = max(-maxDeviations, min(l.random.NormFloat64(), maxDeviations))
	} else {
		jitter = float64(2*l.random.Float64()) - 1
	}
	// Blend in the previous packet's jitter, so that successive delays are correlated.
	correlation := l.spec.jitterCorrelation
	l.lastJitter = float64(correlation*l.lastJitter) + float64((1-correlation)*jitter)
	return max(0, l.spec.Delay+time.Duration(l.lastJitter*float64(l.spec.Jitter)))
}
