// Package link models one direction of a network path after Linux's netem:
// delay, jitter, loss, duplication, reordering and a rate limit.
//
// It is pure. The caller supplies the time and carries the packets, so the
// same model serves a simulation in virtual time and an emulator beneath a
// real socket, and the same seed always gives the same arrivals.
package link

import (
	"cmp"
	"math/rand/v2"
	"slices"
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
	lastJitter float64       // in units of the spec's Jitter
	busyUntil  time.Duration // when the last packet that the rate held arrives
	held       queue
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
	if spec.Rate > 0 || spec.Limit > 0 {
		l.held.arrivals = make([]time.Duration, 0, cmp.Or(spec.Limit, defaultLimit))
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
		if l.held.hasRoom(now) {
			arrivals[copies] = l.arrival(now, size+headerBytes)
			l.held.add(arrivals[copies])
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

// arrival follows netem: a reordered packet waits for nothing, and under a rate no other passes the one before it.
func (l *Link) arrival(now time.Duration, size int) time.Duration {
	if l.reorder.happens(l.random) {
		return now
	}
	delayed := now + l.delay()
	if l.spec.Rate == 0 {
		return delayed
	}
	sending := time.Duration(int64(size) * 8 * int64(time.Second) / l.spec.Rate)
	l.busyUntil = max(l.busyUntil, delayed) + sending
	return l.busyUntil
}

func (l *Link) delay() time.Duration {
	if l.spec.Jitter == 0 {
		return l.spec.Delay
	}
	// The conversions forbid fused multiply-adds, so every CPU agrees.
	kept := l.spec.JitterCorrelation
	l.lastJitter = float64(kept*l.lastJitter) + float64((1-kept)*l.drawJitter())
	return max(0, l.spec.Delay+time.Duration(l.lastJitter*float64(l.spec.Jitter)))
}

func (l *Link) drawJitter() float64 {
	if l.spec.NormalJitter {
		return max(-normalReach, min(l.random.NormFloat64(), normalReach))
	}
	return float64(2*l.random.Float64()) - 1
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

// queue counts the packets on their way, delayed ones too, as netem's limit does.
// Its capacity is the limit, and its zero value has none.
type queue struct {
	arrivals []time.Duration // earliest first
}

func (q *queue) hasRoom(now time.Duration) bool {
	if q.arrivals == nil {
		return true
	}
	arrived, _ := slices.BinarySearch(q.arrivals, now+1)
	q.arrivals = slices.Delete(q.arrivals, 0, arrived)
	return len(q.arrivals) < cap(q.arrivals)
}

func (q *queue) add(arrival time.Duration) {
	if q.arrivals != nil {
		place, _ := slices.BinarySearch(q.arrivals, arrival)
		q.arrivals = slices.Insert(q.arrivals, place, arrival)
	}
}
