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

// phase is a period in which the congestion state stays the same.
type phase struct {
	length, rtt, jitter time.Duration
	rate, window        int
	queued              bool
	limited             bool // the sender sends only what the budget grants
}

// budgetAfter returns the mean budget over the last ten ticks of the phases.
func budgetAfter(phases []phase) int {
	var b Budget
	var now time.Duration
	var acked int64
	var budgets []int
	for _, p := range phases {
		inFlight := int(float64(p.rate) * p.rtt.Seconds())
		for range p.length / tick {
			now += tick
			if p.limited {
				acked += int64(budgets[len(budgets)-1])
			} else {
				acked += int64(p.rate / 45)
			}
			b.rtts = rttFilter{recent: [4]time.Duration{p.rtt}, count: 1, jitter: p.jitter}
			budgets = append(budgets, b.Next(now, tick, CongestionState{
				Window: p.window, InFlight: inFlight, Sent: acked + int64(inFlight),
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
	const s, large = time.Second, 1 << 20
	steady := phase{length: 2 * s, rtt: 100 * ms, rate: 45_000, window: large} // 1,000 bytes per tick
	quiet := phase{length: 2 * s, rtt: 100 * ms, rate: 4500, window: large}
	queue := phase{length: 500 * ms, rtt: 150 * ms, rate: 45_000, window: large}
	noQueue := phase{length: s, rtt: 100 * ms, rate: 45_000, window: large}
	spike := phase{length: s, rtt: 400 * ms, rate: 9000, window: large}
	for name, c := range map[string]struct {
		phases    []phase
		low, high int
	}{
		"probes a link with no queue":                  {[]phase{steady}, 2400, 2800},
		"grows again after a queue ends":               {[]phase{steady, queue, noQueue}, 1300, 1600},
		"recovers fully after a delay spike":           {[]phase{steady, spike, {length: 300 * ms, rtt: 100 * ms, rate: 4500, window: large}}, 2000, 4000},
		"stays low after bandwidth drops":              {[]phase{steady, {length: 3 * s, rtt: s, rate: 4500, window: large}, quiet}, 200, 400},
		"keeps its estimate while the sender is quiet": {[]phase{steady, quiet}, 2000, 4000},
		"is zero while a datagram is queued":           {[]phase{steady, {length: s, rtt: 100 * ms, window: large, queued: true}}, 0, 0},
		"is limited by a small window":                 {[]phase{{length: s, rtt: 100 * ms, rate: 45_000, window: 3600}}, 500, 700},
		"allows small updates at the minimum window":   {[]phase{{length: s, rtt: 400 * ms, rate: 4500, window: 2400}}, smallUpdate, smallUpdate},
		"shrinks during queueing":                      {[]phase{steady, {length: s, rtt: 190 * ms, rate: 45_000, window: large}}, 300, 800},
		"does not treat jitter as queueing":            {[]phase{steady, queue, {length: s, rtt: 190 * ms, jitter: 35 * ms, rate: 45_000, window: large}}, 1100, 1600},
		"falls to the minimum rate in a long queue":    {[]phase{steady, {length: 5 * s, rtt: s, rate: 45_000, window: large, limited: true}}, 10, 40},
		"allows small updates during a short spike":    {[]phase{quiet, {length: 400 * ms, rtt: 500 * ms, rate: 4500, window: large}}, smallUpdate, smallUpdate},
		"probes again after a short spike":             {[]phase{quiet, {length: 400 * ms, rtt: 500 * ms, rate: 4500, window: large}, quiet}, 1200, 1600},
		"keeps its rate when the base RTT rises":       {[]phase{quiet, {length: 4 * s, rtt: 400 * ms, rate: 4500, window: large}}, 2000, 4000},
		"is limited by the datagram queue":             {[]phase{{length: s, rtt: ms, rate: 1e8, window: large}}, maxUpdate, maxUpdate},
	} {
		if got := budgetAfter(c.phases); got < c.low || got > c.high {
			t.Errorf("%s: %d bytes per tick, want %d to %d", name, got, c.low, c.high)
		}
	}
}

func TestRTTFilterSeparatesJitterFromQueueing(t *testing.T) {
	for name, c := range map[string]struct {
		samples                         []int
		recentMin, minJitter, maxJitter int // ms
	}{
		"a growing queue": {samples: []int{100, 130, 160, 190, 220, 250}, recentMin: 160},
		"jitter":          {samples: []int{100, 140, 100, 140, 100, 140}, recentMin: 100, minJitter: 40, maxJitter: 40},
		"one stall":       {samples: []int{20, 20, 20, 20, 3000, 20}, recentMin: 20, maxJitter: 10},
	} {
		var filter rttFilter
		for _, sample := range c.samples {
			filter.add(time.Duration(sample) * ms)
		}
		if jitter := int(filter.jitter / ms); int(filter.recentMin()/ms) != c.recentMin || jitter < c.minJitter || jitter > c.maxJitter {
			t.Errorf("%s: recentMin %v, jitter %v", name, filter.recentMin(), filter.jitter)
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
