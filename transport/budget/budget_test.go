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
	obeys               bool // the sender adds only what it is granted
}

// budgetAfter returns the mean budget over the last ten ticks of the phases.
func budgetAfter(phases []phase) int {
	var b Budget
	var now time.Duration
	var settled int64
	var budgets []int
	for _, p := range phases {
		inFlight := int(float64(p.rate) * p.rtt.Seconds())
		for range p.length / tick {
			now += tick
			if p.obeys {
				settled += int64(budgets[len(budgets)-1])
			} else {
				settled += int64(p.rate / 45)
			}
			budgets = append(budgets, b.Next(now, tick, Path{
				Window: p.window, InFlight: inFlight, Sent: settled + int64(inFlight),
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
	queue := phase{length: 500 * ms, rtt: 150 * ms, rate: 45_000, window: wide}
	lull := phase{length: s, rtt: 100 * ms, rate: 45_000, window: wide}
	spike := phase{length: s, rtt: 400 * ms, rate: 9000, window: wide}
	for name, c := range map[string]struct {
		phases      []phase
		least, most int
	}{
		"a clear path is probed":         {[]phase{steady}, 2400, 2800},
		"no queue leaves room to grow":   {[]phase{steady, queue, lull}, 1300, 1600},
		"a spike costs nothing after it": {[]phase{steady, spike, {length: 300 * ms, rtt: 100 * ms, rate: 4500, window: wide}}, 2000, 4000},
		"a narrower path is not retried": {[]phase{steady, {length: 3 * s, rtt: s, rate: 4500, window: wide}, quiet}, 200, 400},
		"a quiet spell keeps the room":   {[]phase{steady, quiet}, 2000, 4000},
		"a queued datagram stops all":    {[]phase{steady, {length: s, rtt: 100 * ms, window: wide, queued: true}}, 0, 0},
		"a small window binds":           {[]phase{{length: s, rtt: 100 * ms, rate: 45_000, window: 3600}}, 500, 700},
		"the least window passes lean":   {[]phase{{length: s, rtt: 400 * ms, rate: 4500, window: 2400}}, leanUpdate, leanUpdate},
		"a queue shrinks it":             {[]phase{steady, {length: s, rtt: 190 * ms, rate: 45_000, window: wide}}, 300, 800},
		"jitter is not a queue":          {[]phase{steady, queue, {length: s, rtt: 190 * ms, jitter: 35 * ms, rate: 45_000, window: wide}}, 1100, 1600},
		"a long queue leaves a trickle":  {[]phase{steady, {length: 5 * s, rtt: s, rate: 45_000, window: wide, obeys: true}}, 10, 40},
		"a hiccup passes lean":           {[]phase{quiet, {length: 400 * ms, rtt: 500 * ms, rate: 4500, window: wide}}, leanUpdate, leanUpdate},
		"a hiccup is forgotten":          {[]phase{quiet, {length: 400 * ms, rtt: 500 * ms, rate: 4500, window: wide}, quiet}, 1200, 1600},
		"a longer path keeps its rate":   {[]phase{quiet, {length: 4 * s, rtt: 400 * ms, rate: 4500, window: wide}}, 2000, 4000},
		"the datagram queue caps it":     {[]phase{{length: s, rtt: ms, rate: 1e8, window: wide}}, largestUpdate, largestUpdate},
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
