package transport

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"
)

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
			b.rtts = rttFilter{recent: [4]time.Duration{p.rtt}, count: 1, jitter: p.jitter}
			budgets = append(budgets, b.Next(now, tick, CongestionState{
				Window: p.window, InFlight: inFlight, Sent: settled + int64(inFlight),
				DatagramQueued: p.queued, SmoothedRTT: p.rtt,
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
		"the least window passes lean":   {[]phase{{length: s, rtt: 400 * ms, rate: 4500, window: 2400}}, smallUpdate, smallUpdate},
		"a queue shrinks it":             {[]phase{steady, {length: s, rtt: 190 * ms, rate: 45_000, window: wide}}, 300, 800},
		"jitter is not a queue":          {[]phase{steady, queue, {length: s, rtt: 190 * ms, jitter: 35 * ms, rate: 45_000, window: wide}}, 1100, 1600},
		"a long queue leaves a trickle":  {[]phase{steady, {length: 5 * s, rtt: s, rate: 45_000, window: wide, obeys: true}}, 10, 40},
		"a hiccup passes lean":           {[]phase{quiet, {length: 400 * ms, rtt: 500 * ms, rate: 4500, window: wide}}, smallUpdate, smallUpdate},
		"a hiccup is forgotten":          {[]phase{quiet, {length: 400 * ms, rtt: 500 * ms, rate: 4500, window: wide}, quiet}, 1200, 1600},
		"a longer path keeps its rate":   {[]phase{quiet, {length: 4 * s, rtt: 400 * ms, rate: 4500, window: wide}}, 2000, 4000},
		"the datagram queue caps it":     {[]phase{{length: s, rtt: ms, rate: 1e8, window: wide}}, maxUpdate, maxUpdate},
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
		var trips rttFilter
		for _, sample := range c.samples {
			trips.add(time.Duration(sample) * ms)
		}
		if jitter := int(trips.jitter / ms); int(trips.recentMin()/ms) != c.fastest || jitter < c.leastJitter || jitter > c.mostJitter {
			t.Errorf("%s: fastest %v, jitter %v", name, trips.recentMin(), trips.jitter)
		}
	}
}

// The simulator's results depend on every value that the budget returns. This test drives the budget
// against a bottleneck whose rate, delay, jitter and window change at random, and hashes those values.
func TestBudgetGolden(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("other CPUs fuse multiplications and additions, and so round differently")
	}
	const want = 0x8976e97d7103c0ef
	hash := fnv.New64a()
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var budget Budget
		var state CongestionState
		var now, delay, jitter time.Duration
		var rate, queued int
		for step := range 1500 {
			if step == 0 || random.IntN(150) == 0 {
				rate = 2000 << random.IntN(9)
				delay = ms << random.IntN(9)
				jitter = 1 + delay*time.Duration(random.IntN(3))/5
				state.Window = 2400 << random.IntN(7)
			}
			now += tick
			queued = max(0, queued-rate/45)
			rtt := delay + time.Duration(random.Int64N(int64(jitter))) + time.Duration(queued)*time.Second/time.Duration(rate)
			budget.AddRTT(rtt)
			state.SmoothedRTT = (7*cmp.Or(state.SmoothedRTT, rtt) + rtt) / 8
			state.InFlight = max(queued, state.InFlight-int(int64(state.InFlight)*int64(tick)/int64(rtt+tick)))
			state.DatagramQueued = state.InFlight > state.Window
			granted := budget.Next(now, tick, state)
			fmt.Fprintln(hash, granted)
			sent := min(granted, 100<<(seed%8))
			queued += sent
			state.InFlight += sent
			state.Sent += int64(sent)
		}
	}
	if got := hash.Sum64(); got != want {
		t.Errorf("the hash is %#x, want %#x", got, uint64(want))
	}
}
