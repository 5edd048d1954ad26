package lab_test

import (
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
)

// skipUnderRace leaves out a long run that is there for its figures. The short ones take the same paths.
func skipUnderRace(t *testing.T) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("too slow under the race detector")
	}
}

func bothWays(t *testing.T, profile, words string, length time.Duration, seed uint64) (modelled, measured *measure.Run) {
	spec := must(link.Parse(words))
	modelled = must(sim.Experiment{Players: 2, Duration: length, Config: sim.Config{
		Schema: shooter.Schema, Setup: model.Setup{Scenario: "swarm", Entities: 50, Seed: seed}, Settings: must(shooter.Schema.Profile(profile)), Down: spec, Up: spec,
	}}.Run(t.Context()))
	return modelled, carryOut(t, "swarm", func(r *rig) {
		r.Request.Profile, r.Request.Seed, r.Duration = profile, seed, length
		emulate(r.Smoke, words)
	})
}

func meansBothWays(t *testing.T, profile, words string, seeds int) (modelled, measured map[measure.Metric]float64) {
	// A buffer follows each burst of loss, and a budget takes seconds to learn a path, so the figures settle slowly.
	const length = 2 * time.Minute
	modelled, measured = map[measure.Metric]float64{}, map[measure.Metric]float64{}
	for seed := range uint64(seeds) {
		inSim, overQUIC := bothWays(t, profile, words, length, 1+seed)
		for metric := range inSim.Metrics {
			modelled[metric] += inSim.Metrics[metric] / float64(seeds)
			measured[metric] += overQUIC.Metrics[metric] / float64(seeds)
		}
	}
	return modelled, measured
}

func TestSimAgreesWithRealQUIC(t *testing.T) {
	skipUnderRace(t)
	for _, name := range []string{
		"predictive lan", "predictive 4g", "predictive bad", "naive 4g", "classic 4g", "classic bad", "buffered 4g", "mobile 4g",
		"predictive delay 50ms rate 64kbit", "predictive delay 50ms rate 256kbit", "classic delay 50ms rate 64kbit", "classic delay 50ms rate 256kbit",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			profile, words, _ := strings.Cut(name, " ")
			seeds := 1
			if name == "classic delay 50ms rate 64kbit" {
				seeds = 4 // the link cannot carry it, and its error then varies by 8% from game to game
			}
			modelled, measured := meansBothWays(t, profile, words, seeds)
			for metric, tolerance := range map[measure.Metric]float64{measure.DownBytes: 0.1, measure.UpBytes: 0.1, measure.ViewError: 0.25, measure.StateAge: 0.25} {
				if metric == measure.UpBytes && strings.Contains(words, "rate") {
					continue // whether the client's budget takes the queue down for its own is a matter of chance, in both
				}
				got, want := modelled[metric], measured[metric]
				if t.Logf("%s: %.2f in sim, %.2f over QUIC", metric, got, want); !(math.Abs(got/want-1) <= tolerance) {
					t.Errorf("%s differs by more than %.0f%%", metric, 100*tolerance)
				}
			}
		})
	}
}

func TestASwarmFitsItsBytesOn4G(t *testing.T) {
	require(t, carryOut(t, "swarm", func(r *rig) { emulate(r.Smoke, "4g") }), "down_bytes_per_s<=7100", "entities_mean>=50", "bullets_mean>=80")
}

func TestANarrowLinkMakesUpdatesThinnerNotOlder(t *testing.T) {
	skipUnderRace(t)
	for _, words := range []string{"bad", "delay 50ms rate 256kbit"} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			run := carryOut(t, "swarm", func(r *rig) {
				r.Request.Entities, r.Duration = 500, 12*time.Second
				emulate(r.Smoke, words)
			})
			require(t, run, "state_age_ms_p99<=300", "entity_age_ms_p99<=500", "shield_updates>0", "missing_entities_percent<1")
		})
	}
}

func TestShieldsAndBossPhasesArriveOnALinkThatCannotCarryTheGame(t *testing.T) {
	run := func(words string) measure.Metrics {
		return carryOut(t, "tour", func(r *rig) {
			r.Request.Profile, r.Duration = "classic", 10*time.Second
			emulate(r.Smoke, words)
		}).Metrics
	}
	wide, narrow := run("delay 20ms"), run("delay 20ms rate 64kbit")
	if wide[measure.DownBytes] < 1.2*narrow[measure.DownBytes] {
		t.Fatalf("the link carries %.0f bytes a second, and the game wants only %.0f", narrow[measure.DownBytes], wide[measure.DownBytes])
	}
	if narrow[checks.BossPhases] < 4 || narrow[checks.ShieldUpdates] == 0 || narrow[measure.Desyncs] > 0 || narrow[measure.RoundTrip] > 300 {
		t.Errorf("got %v", narrow)
	}
}
