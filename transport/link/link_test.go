package link

import (
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"testing"
	"time"
)

const samples = 50_000

func parsed(t *testing.T, words string) Spec {
	t.Helper()
	spec, err := Parse(words)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

// delays sends a packet each millisecond, and returns every copy's delay and
// the mean length of a run of losses.
func delays(spec Spec, seed uint64) (taken []time.Duration, lossRun float64) {
	l := New(spec, seed)
	lost, runs, losing := 0, 0, false
	for now := time.Duration(0); now < samples*ms; now += ms {
		arrivals, copies := l.Send(now, 100)
		for _, at := range arrivals[:copies] {
			taken = append(taken, at-now)
		}
		if copies == 0 {
			lost++
			if !losing {
				runs++
			}
		}
		losing = copies == 0
	}
	return taken, float64(lost) / float64(max(runs, 1))
}

func TestZeroSpecIsPerfect(t *testing.T) {
	if arrivals, copies := New(Spec{}, 1).Send(ms, 1200); copies != 1 || arrivals[0] != ms {
		t.Fatalf("%d copies at %v", copies, arrivals)
	}
}

func TestLossKeepsItsMeanAndItsBursts(t *testing.T) {
	for words, want := range map[string]struct{ loss, run float64 }{
		"loss 10%":                    {0.1, 1.11},
		"loss 10% 50%":                {0.1, 2.22},
		"loss gemodel 5% 20%":         {0.2, 5},
		"loss gemodel 0% 20% 100% 5%": {0.05, 1.05},
	} {
		spec := parsed(t, words)
		taken, run := delays(spec, 1)
		loss := 1 - float64(len(taken))/samples
		if math.Abs(loss-want.loss) > 0.015 || math.Abs(spec.MeanLoss()-want.loss) > 1e-9 || math.Abs(run/want.run-1) > 0.1 {
			t.Errorf("%s: lost %.3f in runs of %.2f, stated %.3f; want %+v", words, loss, run, spec.MeanLoss(), want)
		}
	}
}

func TestJitterIsUniform(t *testing.T) {
	taken, _ := delays(parsed(t, "delay 100ms 40ms"), 1)
	slices.Sort(taken)
	for quarter := range 5 {
		got, want := taken[quarter*(samples-1)/4], time.Duration(60+20*quarter)*ms
		if (got - want).Abs() > ms {
			t.Errorf("quartile %d is %v, want %v", quarter, got, want)
		}
	}
}

func TestCorrelatedJitterMovesInSmallSteps(t *testing.T) {
	taken, _ := delays(parsed(t, "delay 100ms 40ms 90%"), 1)
	for i := 1; i < len(taken); i++ {
		if step := (taken[i] - taken[i-1]).Abs(); step > 8*ms {
			t.Fatalf("delay moved by %v", step)
		}
	}
}

func TestDuplicateAndReorder(t *testing.T) {
	taken, _ := delays(parsed(t, "delay 10ms duplicate 25% reorder 10%"), 1)
	copies := float64(len(taken))
	early := float64(len(slices.DeleteFunc(taken, func(d time.Duration) bool { return d > 0 })))
	if math.Abs(copies/samples-1.25) > 0.01 || math.Abs(early/copies-0.1) > 0.01 {
		t.Errorf("%v copies of %d packets, %v early", copies, samples, early)
	}
}

func TestRateQueuesUpToTheLimit(t *testing.T) {
	l := New(parsed(t, "delay 5ms rate 80kbit limit 2"), 1) // 100 bytes take 10 ms
	for i, step := range []struct{ now, arrival time.Duration }{
		{0, 15 * ms}, {0, 25 * ms}, {14 * ms, 0}, {15 * ms, 35 * ms}, {16 * ms, 0}, {100 * ms, 115 * ms},
	} {
		if arrivals, _ := l.Send(step.now, 100-headerBytes); arrivals[0] != step.arrival {
			t.Errorf("packet %d arrived at %v, want %v", i, arrivals[0], step.arrival)
		}
	}
}

func TestLimitCountsDelayedPackets(t *testing.T) {
	if taken, _ := delays(parsed(t, "delay 100ms limit 2"), 1); len(taken) != samples*2/100 {
		t.Errorf("%d of %d packets arrived", len(taken), samples)
	}
}

func TestJitterDoesNotReorderUnderARate(t *testing.T) {
	taken, _ := delays(parsed(t, "delay 50ms 20ms rate 1gbit"), 1)
	for i := 1; i < samples; i++ {
		if taken[i]+ms < taken[i-1] {
			t.Fatalf("packet %d passed the one before it", i)
		}
	}
}

func TestNormalJitterIsTheStandardDeviation(t *testing.T) {
	taken, _ := delays(parsed(t, "delay 100ms 20ms distribution normal"), 1)
	slices.Sort(taken)
	for share, want := range map[float64]time.Duration{0.0228: 60 * ms, 0.5: 100 * ms, 0.8413: 120 * ms} {
		if got := taken[int(share*samples)]; (got - want).Abs() > ms {
			t.Errorf("quantile %v is %v, want %v", share, got, want)
		}
	}
}

func TestSeedDecidesEverything(t *testing.T) {
	spec := parsed(t, "awful")
	first, _ := delays(spec, 7)
	again, _ := delays(spec, 7)
	other, _ := delays(spec, 8)
	if !slices.Equal(first, again) || slices.Equal(first, other) {
		t.Error("arrivals do not follow the seed")
	}
}

func TestSendDoesNotAllocate(t *testing.T) {
	l := New(parsed(t, "awful rate 1mbit"), 1)
	if n := testing.AllocsPerRun(100, func() { l.Send(0, 100) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// Seeded simulations depend on the exact arrival times, and so on the order of the random draws.
func TestArrivalsGolden(t *testing.T) {
	const want = 0x53cd33d69ddabb87
	hash := fnv.New64a()
	for _, words := range append(Presets(),
		"delay 100ms 20ms 25% distribution normal loss 2% 9% duplicate 5% 5% reorder 5% 10% rate 2mbit limit 50",
		"4g loss gemodel 1% 10% 70% 2%",
	) {
		taken, _ := delays(parsed(t, words), 3)
		fmt.Fprintln(hash, taken)
	}
	if got := hash.Sum64(); got != want {
		t.Errorf("the hash is %#x, want %#x", got, uint64(want))
	}
}
