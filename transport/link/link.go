// Package link models one direction of a network path after Linux's netem:
// delay, jitter, loss, duplication, reordering and a rate limit.
//
// It is pure. The caller supplies the time and carries the packets, so the
// same model serves a simulation in virtual time and an emulator beneath a
// real socket, and the same seed always gives the same arrivals.
package link

import (
	"math/rand/v2"
	"time"
)

// headerBytes is what IPv4 and UDP add to a packet. A rate limit pays for it.
const headerBytes = 28

// Link decides the fate of each packet in one direction. It is not safe for
// concurrent use.
type Link struct {
	spec       Spec
	random     *rand.Rand
	loss       chance
	duplicate  chance
	reorder    chance
	inBurst    bool
	lastJitter float64 // in [-1, 1]
	queue      bottleneck
}

// New returns a link that behaves as spec says.
func New(spec Spec, seed uint64) *Link {
	l := &Link{
		spec:      spec,
		random:    rand.New(rand.NewPCG(seed, ^seed)),
		loss:      chance{odds: spec.Loss},
		duplicate: chance{odds: spec.Duplicate},
		reorder:   chance{odds: spec.Reorder},
	}
	if spec.Rate > 0 {
		l.queue = bottleneck{rate: spec.Rate, departures: make([]time.Duration, spec.queueLimit())}
	}
	return l
}

// Send offers the link a packet with size bytes of UDP payload. It returns how
// many copies arrive, none if the packet is lost, and when, earliest first, on
// the clock of now. Now must not go backwards. Send does not allocate.
func (l *Link) Send(now time.Duration, size int) (arrivals [2]time.Duration, copies int) {
	if l.loses() {
		return arrivals, 0
	}
	offered := 1
	if l.duplicate.happens(l.random) {
		offered = 2
	}
	for range offered {
		if departure, ok := l.queue.admit(now, size+headerBytes); ok {
			arrivals[copies] = departure + l.delay()
			copies++
		}
	}
	if copies == 2 && arrivals[1] < arrivals[0] {
		arrivals[0], arrivals[1] = arrivals[1], arrivals[0]
	}
	return arrivals, copies
}

func (l *Link) loses() bool {
	bursts := l.spec.Bursts
	if bursts == (Bursts{}) {
		return l.loss.happens(l.random)
	}
	loss, change := bursts.LossOutside, bursts.Enter
	if l.inBurst {
		loss, change = bursts.LossInside, bursts.Leave
	}
	if l.random.Float64() < change {
		l.inBurst = !l.inBurst
	}
	return l.random.Float64() < loss
}

func (l *Link) delay() time.Duration {
	if l.reorder.happens(l.random) {
		return 0 // as in netem, a reordered packet skips the delay
	}
	if l.spec.Jitter == 0 {
		return l.spec.Delay
	}
	// The conversions forbid fused multiply-adds, so every CPU agrees.
	kept, fresh := l.spec.JitterCorrelation, float64(2*l.random.Float64())-1
	l.lastJitter = float64(kept*l.lastJitter) + float64((1-kept)*fresh)
	return max(0, l.spec.Delay+time.Duration(l.lastJitter*float64(l.spec.Jitter)))
}

// chance draws correlated events by sometimes repeating the last outcome.
// Unlike netem's blend of random numbers, that keeps the mean as stated.
type chance struct {
	odds        Odds
	drawn, last bool
}

func (c *chance) happens(random *rand.Rand) bool {
	if c.odds.Probability == 0 {
		return false
	}
	repeats := c.drawn && c.odds.Correlation > 0 && random.Float64() < c.odds.Correlation
	if !repeats {
		c.drawn, c.last = true, random.Float64() < c.odds.Probability
	}
	return c.last
}

// bottleneck is a queue that drains at a fixed rate and drops the newest
// packet when full. Its zero value is infinitely fast.
type bottleneck struct {
	rate       int64
	departures []time.Duration // of the last packets admitted, as a ring
	oldest     int
	filled     bool
	busyUntil  time.Duration
}

func (b *bottleneck) admit(now time.Duration, size int) (departure time.Duration, ok bool) {
	if b.rate == 0 {
		return now, true
	}
	if b.filled && b.departures[b.oldest] > now {
		return 0, false
	}
	b.busyUntil = max(b.busyUntil, now) + time.Duration(int64(size)*8*int64(time.Second)/b.rate)
	b.departures[b.oldest] = b.busyUntil
	b.oldest++
	if b.oldest == len(b.departures) {
		b.oldest, b.filled = 0, true
	}
	return b.busyUntil, true
}
