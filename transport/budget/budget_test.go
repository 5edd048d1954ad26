package budget

import (
	"testing"
	"time"
)

const ms, tick = time.Millisecond, time.Second / 45

// phase is a stretch of time in which a path stays the same.
type phase struct {
	length, rtt, jitter time.Duration
	rate, window        int
	queued              bool
}

// budgetAfter returns the mean budget over the last ten ticks of the phases.
func budgetAfter(phases []phase) int {
	var b Budget
	var now time.Duration
	var sent int64
	var budgets []int
	for _, p := range phases {
		for range p.length / tick {
			now, sent = now+tick, sent+int64(p.rate/45)
			budgets = append(budgets, b.Next(now, tick, Path{
				Window: p.window, InFlight: int(float64(p.rate) * p.rtt.Seconds()), Sent: sent,
				DatagramQueued: p.queued, SmoothedRTT: p.rtt, RecentRTT: p.rtt, Jitter: p.jitter,
			}))
		}
	}
	total := 0
	for _, bytes := range budgets[len(budgets)-10:] {
		total += bytes
	}
	return total / 10
}

func TestBudgetPolicy(t *testing.T) {
	const s, wide = time.Second, 1 << 20
	steady := phase{length: 2 * s, rtt: 100 * ms, rate: 45_000, window: wide} // 1,000 bytes a tick
	quiet := phase{length: 2 * s, rtt: 100 * ms, rate: 4500, window: wide}
	for name, c := range map[string]struct {
		phases      []phase
		least, most int
	}{
		"no queue leaves room to grow":  {[]phase{steady}, 1300, 1600},
		"a quiet spell keeps the room":  {[]phase{steady, quiet}, 2000, 4000},
		"a queued datagram stops all":   {[]phase{steady, {length: s, rtt: 100 * ms, window: wide, queued: true}}, 0, 0},
		"a small window binds":          {[]phase{{length: s, rtt: 100 * ms, rate: 45_000, window: 3600}}, 500, 700},
		"the least window passes lean":  {[]phase{{length: s, rtt: 400 * ms, rate: 4500, window: 2400}}, leanUpdate, leanUpdate},
		"a queue shrinks it":            {[]phase{steady, {length: s, rtt: 190 * ms, rate: 45_000, window: wide}}, 300, 800},
		"jitter is not a queue":         {[]phase{steady, {length: s, rtt: 190 * ms, jitter: 35 * ms, rate: 45_000, window: wide}}, 1100, 1600},
		"a long queue leaves a trickle": {[]phase{steady, {length: 5 * s, rtt: s, rate: 45_000, window: wide}}, 10, 40},
		"a hiccup passes lean":          {[]phase{quiet, {length: 400 * ms, rtt: 500 * ms, rate: 4500, window: wide}}, leanUpdate, leanUpdate},
		"a hiccup is forgotten":         {[]phase{quiet, {length: 400 * ms, rtt: 500 * ms, rate: 4500, window: wide}, quiet}, 1200, 1600},
		"a longer path is not a queue":  {[]phase{quiet, {length: 4 * s, rtt: 400 * ms, rate: 4500, window: wide}}, 2 * leanUpdate, 1000},
		"the datagram queue caps it":    {[]phase{{length: s, rtt: ms, rate: 1e8, window: wide}}, largestUpdate, largestUpdate},
	} {
		if got := budgetAfter(c.phases); got < c.least || got > c.most {
			t.Errorf("%s: %d bytes a tick, want %d to %d", name, got, c.least, c.most)
		}
	}
}

func TestRoundTripsTellJitterFromAQueue(t *testing.T) {
	for name, c := range map[string]struct {
		samples                          []int
		fastest, leastJitter, mostJitter int // ms
	}{
		"a growing queue": {samples: []int{100, 130, 160, 190, 220, 250}, fastest: 160},
		"jitter":          {samples: []int{100, 140, 100, 140, 100, 140}, fastest: 100, leastJitter: 40, mostJitter: 40},
		"one stall":       {samples: []int{20, 20, 20, 20, 3000, 20}, fastest: 20, mostJitter: 10},
	} {
		var trips RoundTrips
		for _, sample := range c.samples {
			trips.Add(time.Duration(sample) * ms)
		}
		if jitter := int(trips.jitter / ms); int(trips.Fastest()/ms) != c.fastest || jitter < c.leastJitter || jitter > c.mostJitter {
			t.Errorf("%s: fastest %v, jitter %v", name, trips.Fastest(), trips.jitter)
		}
	}
}
