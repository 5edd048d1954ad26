//go:build !race

package shooter_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter/checks"
	"ghostfire/internal/testkit"
	"ghostfire/internal/trace/synthetic"
	"ghostfire/world"
)

func TestTheSameSeedGivesTheSameRun(t *testing.T) {
	x := experiment("predictive", "awful", world.Swarm)
	x.Faults = measure.FaultPlan{must(measure.ParseFault("corrupt@5s")), must(measure.ParseFault("outage@8s+3s"))}
	first := simulateUnchecked(t, x)
	if !reflect.DeepEqual(first, simulateUnchecked(t, x)) {
		t.Error("two runs differ")
	}
	if x.Setup.Seed++; reflect.DeepEqual(first.Metrics, simulateUnchecked(t, x).Metrics) {
		t.Error("another seed gives the same figures")
	}
}

func TestNoProfileDesyncsOnAnyLink(t *testing.T) {
	testkit.Slow(t)
	for _, profile := range protocol.Profiles() {
		for i, linkSpec := range []string{"lan", "4g", "bad", "awful", "delay 30ms loss gemodel 2% 10% reorder 10%"} {
			t.Run(profile+"/"+linkSpec, func(t *testing.T) {
				t.Parallel()
				x := experiment(profile, linkSpec, world.Scenario(i)%world.ScenarioCount)
				x.Watchers, x.Duration = 1, 15*time.Second
				require(t, simulate(t, x), "desyncs==0", "lost_spawns==0", "clients==3")
			})
		}
	}
}

func TestACorruptFieldIsNamedAndHealed(t *testing.T) {
	x := experiment("predictive", "4g", world.Swarm)
	run := simulateUnchecked(t, x, "corrupt@5s")
	require(t, run, "desyncs==1", "snapshot_requests==1", "lost_spawns==0")
	explanation := run.Desyncs[0].Explain(world.Clock)
	for _, want := range []string{"(5.0", "bot-1", "entity 1", "max_health", "host 100, client 107", "snapshot", "applied", "checksum failed"} {
		if !strings.Contains(explanation, want) {
			t.Errorf("the explanation lacks %q:\n%s", want, explanation)
		}
	}
}

func TestALostSpawnHealsWithOneRequest(t *testing.T) {
	for _, profile := range protocol.Profiles() {
		x := experiment(profile, "4g", world.Swarm)
		x.Duration = 8 * time.Second
		run := simulate(t, x, "lose-spawn@5s")
		require(t, run, "desyncs==0", "snapshot_requests==1", "lost_spawns==1", "missing_entities_percent>0")
		if d := run.Desyncs[0]; d.HealedAt == 0 || d.HealedAt > d.Tick+2*world.Second {
			t.Errorf("%s: %s", profile, d.Explain(world.Clock))
		}
	}
}

func TestTheTourCausesEveryKindOfMessageWithinFiveSeconds(t *testing.T) {
	testkit.Slow(t)
	for _, profile := range protocol.Profiles() {
		for seed := range uint64(10) {
			x := experiment(profile, "4g", world.Tour)
			x.Duration, x.Setup.Seed = 5*time.Second, seed
			require(t, simulate(t, x), "missing_message_kinds==0", "boss_phases>=2", "snapshot_requests==2", "desyncs==0")
		}
	}
}

func TestUpdateRatesThatDoNotDivideTheTickRateAreMet(t *testing.T) {
	for _, rate := range []int{2, 10, 20, 44} {
		x := experiment("predictive", "lan", world.Campaign)
		x.Settings = must(x.Settings.With(map[string]string{"update_rate": fmt.Sprint(rate)}))
		require(t, simulate(t, x), fmt.Sprint("update_rate_hz>", float64(rate)-0.1), fmt.Sprint("update_rate_hz<", float64(rate)+0.1), "reconnects==0")
	}
}

// The bounds are the goals that docs/performance.md reports on.
func TestPredictiveMeetsItsGoalsOnMixedMotion(t *testing.T) {
	testkit.Slow(t)
	csv := synthetic.Mixed(50, 11)
	for linkSpec, bits := range map[string]string{"4g": "11", "bad": "14.5"} {
		classic := simulate(t, traceExperiment("classic", linkSpec, csv)).Metrics
		require(t, simulate(t, traceExperiment("predictive", linkSpec, csv)), "motion_bits_per_entity<="+bits, "missing_entities_percent==0",
			fmt.Sprint("view_error_px_mean<=", classic[measure.ViewError]/10), fmt.Sprint("view_error_px_p99<", classic[measure.ViewErrorP99]))
	}
	require(t, simulate(t, traceExperiment("buffered", "4g", synthetic.Mixed(2, 11))), "down_payload_bytes_per_s<=250")
}

func TestPredictiveBeatsClassicOnEveryKindOfMotion(t *testing.T) {
	testkit.Slow(t)
	for _, workload := range synthetic.All {
		t.Run(workload.Name, func(t *testing.T) {
			t.Parallel()
			csv := workload.Generate(30, 12)
			classic := simulate(t, traceExperiment("classic", "4g", csv)).Metrics
			require(t, simulate(t, traceExperiment("predictive", "4g", csv)), "desyncs==0", "lost_spawns==0", "missing_entities_percent==0",
				fmt.Sprint("view_error_px_mean<", classic[measure.ViewError]/2), fmt.Sprint("motion_bits_per_entity<", classic[measure.MotionBits]/5))
		})
	}
}

func TestPredictiveMeetsItsGoalsInASwarm(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	long := func(profile, linkSpec string, length time.Duration) *measure.Run {
		x := experiment(profile, linkSpec, world.Swarm)
		x.Duration = length
		return simulate(t, x)
	}
	classic := long("classic", "4g", 2*time.Minute)
	require(t, classic, "unseen_hits>0", "entities_mean>=50", "bullets_mean>=80")
	require(t, long("predictive", "4g", 9*time.Minute), "hits>=100", "unseen_hits==0", "down_bytes_per_s<=7100",
		fmt.Sprint("view_error_px_mean<=", classic.Metrics[measure.ViewError]/5))
	require(t, long("predictive", "bad", 8*time.Minute), "hits>100", "unseen_hits<=1")
}

func TestTheByteCapHoldsAndNothingStarves(t *testing.T) {
	testkit.Slow(t)
	x := experiment("buffered", "lan", world.Swarm)
	x.Setup.Entities = 500
	sizes := map[[2]int]int{}
	x.Host = func(who *host.Source, event protocol.Event) {
		if e, ok := event.(*host.Sent); ok && e.Channel == protocol.Datagram {
			sizes[[2]int{int(who.Peer), int(e.Tick)}] += e.Bytes - int(e.Bits[protocol.KindAvatar]/8)
		}
	}
	require(t, simulate(t, x), "entity_age_ms_p99<1800", "missing_entities_percent<0.5")
	largest := 0
	for _, size := range sizes {
		largest = max(largest, size)
	}
	if largest > 256 || largest < 240 {
		t.Errorf("the largest update has %d bytes", largest)
	}
}

func TestShotsHitOnScreenEvenIfTheHostReportsTheHitFirst(t *testing.T) {
	for _, linkSpec := range []string{"lan", "delay 5ms"} {
		run := simulate(t, experiment("predictive", linkSpec, world.Swarm))
		require(t, run, "shots_landed>100", fmt.Sprint("phantom_shots<=", run.Metrics[checks.ShotsLanded]/100))
	}
}

func TestEnemiesAreDrawnExactlyAndThePartnerSmoothly(t *testing.T) {
	testkit.Slow(t)
	for linkSpec, c := range map[string]struct {
		requirements           []string
		ofClassic, phantomRate float64
		bytes                  string
	}{
		"4g":  {[]string{"enemy_error_px_mean<=0.15", "enemy_stutter_px_p99<=0.4", "partner_stutter_px_p99<=12"}, 0.7, 0.01, "3800"},
		"bad": {[]string{"enemy_error_px_mean<=0.3", "enemy_stutter_px_p99<=1", "partner_stutter_px_p99<=18"}, 1, 0.03, "5000"},
	} {
		for _, scenario := range []world.Scenario{world.Swarm, world.Campaign} {
			t.Run(linkSpec+"/"+scenario.String(), func(t *testing.T) {
				t.Parallel()
				play := func(profile string) *measure.Run {
					x := experiment(profile, linkSpec, scenario)
					x.Duration = 2 * time.Minute
					return simulate(t, x)
				}
				run, classic := play("predictive"), play("classic")
				require(t, run, c.requirements...)
				require(t, run, "suspects==0", "unseen_hits==0", "shots_landed>300", "down_bytes_per_s<="+c.bytes,
					fmt.Sprint("partner_error_px_mean<=", c.ofClassic*classic.Metrics[measure.PartnerError]),
					fmt.Sprint("phantom_shots<=", c.phantomRate*run.Metrics[checks.ShotsLanded]))
				require(t, classic, fmt.Sprint("phantom_shots>", c.phantomRate*classic.Metrics[checks.ShotsLanded]))
			})
		}
	}
}

func TestAnEntityThatLeavesItsPrecomputedPathIsReported(t *testing.T) {
	run := simulateUnchecked(t, editedExperiment(func(f *world.Frame) {
		if f.Tick == 70 {
			f.Entities[2].Pos.X++
		}
	}))
	if len(run.Findings) == 0 || !strings.Contains(run.Findings[0].Explain(world.Clock), "the frame of tick 50 gave as Ahead") {
		t.Errorf("got %+v", run.Findings)
	}
}

func TestOnASmallBudgetThePartnerHasPriority(t *testing.T) {
	testkit.Slow(t)
	x := experiment("predictive", "4g", world.Swarm)
	x.Setup.Entities, x.Duration = 500, 10*time.Second
	x.Settings = must(x.Settings.With(map[string]string{"snapshot_size": "100"}))
	require(t, simulate(t, x), "enemy_error_px_mean>3", "partner_error_px_mean<25", "suspects==0")
}

func TestRunsThatQUICCouldNotCarryAreMarked(t *testing.T) {
	for profile, want := range map[string]bool{"classic": true, "predictive": false} {
		x := experiment(profile, "bad", world.Swarm)
		if x.Duration = 5 * time.Second; simulate(t, x).OverCapacity != want {
			t.Errorf("%s: want the mark to be %v", profile, want)
		}
	}
}

// heapGrowth returns how many bytes the live heap grows between a tenth of a run and its end.
func heapGrowth(tb testing.TB, length time.Duration) int64 {
	x := experiment("predictive", "4g", world.Swarm)
	x.Duration = length
	var heap []int64
	x.Host = func(_ *host.Source, event protocol.Event) {
		if e, ok := event.(*host.Stepped); ok && (e.Frame.Tick == world.Clock.TickAt(length/10) || e.Frame.Tick == world.Clock.TickAt(length)) {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = append(heap, int64(stats.HeapAlloc))
		}
	}
	simulate(tb, x)
	return heap[1] - heap[0]
}

func TestMemoryStaysFlat(t *testing.T) {
	testkit.Slow(t)
	if growth := heapGrowth(t, 4*time.Minute); growth > 1<<20 {
		t.Errorf("the heap grew by %d bytes", growth)
	}
}

// The runs must be long: under the smallest byte cap, the share of missing entities varies widely over a few seconds.
func TestAnyMixOfSettingsPlays(t *testing.T) {
	testkit.Slow(t)
	choices := []struct {
		name   string
		values []string
	}{
		{"update_rate", []string{"45", "20", "7"}}, {"codec", []string{"float", "packed"}},
		{"smoothing", []string{"none", "chase", "interpolate", "extrapolate"}},
		{"prediction", []string{"on", "off"}}, {"clock_sync", []string{"on", "off"}}, {"safe_volleys", []string{"on", "off"}},
		{"threshold", []string{"0", "5"}}, {"snapshot_size", []string{"0", "64", "2000"}}, {"far_rate", []string{"1", "7"}},
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 60 {
		changes := map[string]string{}
		for _, choice := range choices {
			changes[choice.name] = choice.values[random.IntN(len(choice.values))]
		}
		x := experiment("predictive", []string{"", "lan", "4g", "bad"}[i%4], world.Swarm)
		x.Settings = must(x.Settings.With(changes))
		x.Setup.Seed, x.Setup.Entities = uint64(i), 15
		t.Run(fmt.Sprint(i, changes), func(t *testing.T) {
			require(t, simulate(t, x), "desyncs==0", "lost_spawns==0", "snapshot_requests==0", "reconnects==0", "input_delay_ms<1500", "missing_entities_percent<10")
		})
	}
}
