package budget

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"testing"
	"time"
)

// The simulator's results depend on every value that the budget returns. This test drives the budget
// against a bottleneck whose rate, delay, jitter and window change at random, and hashes those values.
func TestBudgetGolden(t *testing.T) {
	const want = 0x8976e97d7103c0ef
	hash := fnv.New64a()
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var budget Budget
		var trips RoundTrips
		var state Path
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
			trips.Add(rtt)
			state.SmoothedRTT = (7*cmp.Or(state.SmoothedRTT, rtt) + rtt) / 8
			state.InFlight = max(queued, state.InFlight-int(int64(state.InFlight)*int64(tick)/int64(rtt+tick)))
			state.DatagramQueued = state.InFlight > state.Window
			state.RecentRTT, state.Jitter = trips.Fastest(), trips.Jitter()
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
