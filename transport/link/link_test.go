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

func mustParse(t *testing.T, text string) Spec {
	t.Helper()
	spec, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

// sendPackets sends a packet each millisecond, and returns every copy's delay and
// the mean length of a run of losses.
func sendPackets(spec Spec, seed uint64) (delays []time.Duration, lossRun float64) {
	l := New(spec, seed)
	lost, runs, losing := 0, 0, false
	for now := time.Duration(0); now < samples*ms; now += ms {
		arrivals, copies := l.Send(now, 100)
		for _, at := range arrivals[:copies] {
			delays = append(delays, at-now)
		}
		if copies == 0 {
			lost++
			if !losing {
				runs++
			}
		}
		losing = copies == 0
	}
	return delays, float64(lost) / float64(max(runs, 1))
}

func TestZeroSpecIsPerfect(t *testing.T) {
	if arrivals, copies := New(Spec{}, 1).Send(ms, 1200); copies != 1 || arrivals[0] != ms {
		t.Fatalf("%d copies at %v", copies, arrivals)
	}
}

func TestLossKeepsItsMeanAndItsBursts(t *testing.T) {
	for text, want := range map[string]struct{ loss, run float64 }{
		"loss 10%":                    {0.1, 1.11},
		"loss 10% 50%":                {0.1, 2.22},
		"loss gemodel 5% 20%":         {0.2, 5},
		"loss gemodel 0% 20% 100% 5%": {0.05, 1.05},
	} {
		spec := mustParse(t, text)
		delays, run := sendPackets(spec, 1)
		loss := 1 - float64(len(delays))/samples
		if math.Abs(loss-want.loss) > 0.015 || math.Abs(spec.MeanLoss()-want.loss) > 1e-9 || math.Abs(run/want.run-1) > 0.1 {
			t.Errorf("%s: lost %.3f in runs of %.2f, stated %.3f; want %+v", text, loss, run, spec.MeanLoss(), want)
		}
	}
}

func TestJitterIsUniform(t *testing.T) {
	delays, _ := sendPackets(mustParse(t, "delay 100ms 40ms"), 1)
	slices.Sort(delays)
	for quarter := range 5 {
		got, want := delays[quarter*(samples-1)/4], time.Duration(60+20*quarter)*ms
		if (got - want).Abs() > ms {
			t.Errorf("quartile %d is %v, want %v", quarter, got, want)
		}
	}
}

func TestCorrelatedJitterMovesInSmallSteps(t *testing.T) {
	delays, _ := sendPackets(mustParse(t, "delay 100ms 40ms 90%"), 1)
	for i := 1; i < len(delays); i++ {
		if step := (delays[i] - delays[i-1]).Abs(); step > 8*ms {
			t.Fatalf("delay moved by %v", step)
		}
	}
}

func TestDuplicateAndReorder(t *testing.T) {
	delays, _ := sendPackets(mustParse(t, "delay 10ms duplicate 25% reorder 10%"), 1)
	copies := float64(len(delays))
	early := float64(len(slices.DeleteFunc(delays, func(d time.Duration) bool { return d > 0 })))
	if math.Abs(copies/samples-1.25) > 0.01 || math.Abs(early/copies-0.1) > 0.01 {
		t.Errorf("%v copies of %d packets, %v early", copies, samples, early)
	}
}

func TestRateQueuesUpToTheLimit(t *testing.T) {
	l := New(mustParse(t, "delay 5ms rate 80kbit limit 2"), 1) // 100 bytes take 10 ms
	for i, step := range []struct{ now, arrival time.Duration }{
		{0, 15 * ms}, {0, 25 * ms}, {14 * ms, 0}, {15 * ms, 35 * ms}, {16 * ms, 0}, {100 * ms, 115 * ms},
	} {
		if arrivals, _ := l.Send(step.now, 100-headerBytes); arrivals[0] != step.arrival {
			t.Errorf("packet %d arrived at %v, want %v", i, arrivals[0], step.arrival)
		}
	}
}

func TestLimitCountsDelayedPackets(t *testing.T) {
	if delays, _ := sendPackets(mustParse(t, "delay 100ms limit 2"), 1); len(delays) != samples*2/100 {
		t.Errorf("%d of %d packets arrived", len(delays), samples)
	}
}

func TestJitterDoesNotReorderUnderARate(t *testing.T) {
	delays, _ := sendPackets(mustParse(t, "delay 50ms 20ms rate 1gbit"), 1)
	for i := 1; i < samples; i++ {
		if delays[i]+ms < delays[i-1] {
			t.Fatalf("packet %d overtook the previous packet", i)
		}
	}
}

func TestNormalJitterIsTheStandardDeviation(t *testing.T) {
	delays, _ := sendPackets(mustParse(t, "delay 100ms 20ms distribution normal"), 1)
	slices.Sort(delays)
	for share, want := range map[float64]time.Duration{0.0228: 60 * ms, 0.5: 100 * ms, 0.8413: 120 * ms} {
		if got := delays[int(share*samples)]; (got - want).Abs() > ms {
			t.Errorf("quantile %v is %v, want %v", share, got, want)
		}
	}
}

func TestSameSeedGivesSameArrivals(t *testing.T) {
	spec := mustParse(t, "awful")
	first, _ := sendPackets(spec, 7)
	again, _ := sendPackets(spec, 7)
	other, _ := sendPackets(spec, 8)
	if !slices.Equal(first, again) || slices.Equal(first, other) {
		t.Error("arrivals do not follow the seed")
	}
}

func TestSendDoesNotAllocate(t *testing.T) {
	l := New(mustParse(t, "awful rate 1mbit"), 1)
	if n := testing.AllocsPerRun(100, func() { l.Send(0, 100) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// Seeded simulations depend on the exact arrival times, and so on the order of the random draws.
func TestArrivalsGolden(t *testing.T) {
	const want = 0x53cd33d69ddabb87
	hash := fnv.New64a()
	for _, text := range append(Presets(),
		"delay 100ms 20ms 25% distribution normal loss 2% 9% duplicate 5% 5% reorder 5% 10% rate 2mbit limit 50",
		"4g loss gemodel 1% 10% 70% 2%",
	) {
		delays, _ := sendPackets(mustParse(t, text), 3)
		fmt.Fprintln(hash, delays)
	}
	if got := hash.Sum64(); got != want {
		t.Errorf("the hash is %#x, want %#x", got, uint64(want))
	}
}
