package lab_test

import (
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/internal/testkit"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/transport/transporttest"
)

// skipUnderRace skips a long test of figures under the race detector. The short tests cover the same code.
func skipUnderRace(t *testing.T) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("too slow under the race detector")
	}
}

func runInSimAndQUIC(t *testing.T, profile, linkText string, length time.Duration, seed uint64) (modelled, measured *measure.Run) {
	spec := must(link.Parse(linkText))
	modelled = must(sim.Experiment{Players: 2, Duration: length, Config: sim.Config{
		Schema: shooter.Schema, Setup: model.Setup{Scenario: "swarm", Entities: 50, Seed: seed}, Settings: must(shooter.Schema.Profile(profile)), Down: spec, Up: spec,
	}}.Run(t.Context()))
	return modelled, mustRun(t, "swarm", func(r *rig) {
		r.Request.Profile, r.Request.Seed, r.Duration = profile, seed, length
		emulate(r.Smoke, linkText)
	})
}

func meansInSimAndQUIC(t *testing.T, profile, linkText string, seeds int) (modelled, measured map[measure.Metric]float64) {
	// A buffer follows each burst of loss, and the send budget takes seconds to learn a link, so the figures settle slowly.
	const length = 2 * time.Minute
	modelled, measured = map[measure.Metric]float64{}, map[measure.Metric]float64{}
	for seed := range uint64(seeds) {
		inSim, overQUIC := runInSimAndQUIC(t, profile, linkText, length, 1+seed)
		for metric := range inSim.Metrics {
			modelled[metric] += inSim.Metrics[metric] / float64(seeds)
			measured[metric] += overQUIC.Metrics[metric] / float64(seeds)
		}
	}
	return modelled, measured
}

func TestSimAgreesWithRealQUIC(t *testing.T) {
	testkit.Slow(t)
	skipUnderRace(t)
	for _, name := range []string{
		"predictive lan", "predictive 4g", "predictive bad", "naive 4g", "classic 4g", "classic bad", "buffered 4g", "mobile 4g",
		"predictive delay 50ms rate 64kbit", "predictive delay 50ms rate 256kbit", "classic delay 50ms rate 64kbit", "classic delay 50ms rate 256kbit",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			profile, linkText, _ := strings.Cut(name, " ")
			seeds := 1
			if name == "classic delay 50ms rate 64kbit" {
				seeds = 4 // the link cannot carry it, and its error then varies by 8% from game to game
			}
			modelled, measured := meansInSimAndQUIC(t, profile, linkText, seeds)
			for metric, tolerance := range map[measure.Metric]float64{measure.DownBytes: 0.1, measure.UpBytes: 0.1, measure.ViewError: 0.25, measure.StateAge: 0.25} {
				if metric == measure.UpBytes && strings.Contains(linkText, "rate") {
					continue // in both, it is down to chance whether the client's send budget reacts to the downstream queue
				}
				got, want := modelled[metric], measured[metric]
				if t.Logf("%s: %.2f in sim, %.2f over QUIC", metric, got, want); !(math.Abs(got/want-1) <= tolerance) {
					t.Errorf("%s differs by more than %.0f%%", metric, 100*tolerance)
				}
			}
		})
	}
}

func TestASwarmStaysWithinItsBandwidthOn4G(t *testing.T) {
	require(t, mustRun(t, "swarm", func(r *rig) { emulate(r.Smoke, "4g") }), "down_bytes_per_s<=7100", "entities_mean>=50", "bullets_mean>=80")
}

func TestANarrowLinkTruncatesUpdatesInsteadOfDelayingThem(t *testing.T) {
	testkit.Slow(t)
	skipUnderRace(t)
	for _, linkText := range []string{"bad", "delay 50ms rate 256kbit"} {
		t.Run(linkText, func(t *testing.T) {
			t.Parallel()
			run := mustRun(t, "swarm", func(r *rig) {
				r.Request.Entities, r.Duration = 500, 12*time.Second
				emulate(r.Smoke, linkText)
			})
			require(t, run, "state_age_ms_p99<=300", "entity_age_ms_p99<=500", "shield_updates>0", "missing_entities_percent<1")
		})
	}
}

func TestShieldsAndBossPhasesArriveOnALinkThatCannotCarryTheGame(t *testing.T) {
	run := func(linkText string) measure.Metrics {
		return mustRun(t, "tour", func(r *rig) {
			r.Request.Profile, r.Duration = "classic", 10*time.Second
			emulate(r.Smoke, linkText)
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

// meansOverCarrier returns the mean view error and state age of some seeds of swarm.
func meansOverCarrier(t *testing.T, carrier transport.Carrier, linkText string, seeds int, length time.Duration) (viewError, age float64) {
	for seed := range uint64(seeds) {
		run := mustRun(t, "swarm", func(r *rig) {
			r.Request.Seed = seed + 1
			r.Duration = length
			if carrier == transport.UDP {
				emulate(r.Smoke, linkText)
				return
			}
			streams := transporttest.NewTCPListener(must(link.Parse(linkText)), r.Request.Seed)
			r.HostListener = streams
			r.Route.Via = streams
			r.ClientSocket = nil
		})
		if run.Carrier != string(carrier) {
			t.Errorf("the report names %q, want %q", run.Carrier, carrier)
		}
		viewError += run.Metrics[measure.ViewError] / float64(seeds)
		age += run.Metrics[measure.StateAge] / float64(seeds)
	}
	return viewError, age
}

func TestWithoutLossTCPIsWithinAFifthOfUDP(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const linkText = "4g loss 0%"
	// Real QUIC does not repeat exactly. With this much play the ratio varies by 2.5% from run to run.
	const seeds, length = 8, 20 * time.Second
	udpError, udpAge := meansOverCarrier(t, transport.UDP, linkText, seeds, length)
	tcpError, tcpAge := meansOverCarrier(t, transport.TCP, linkText, seeds, length)
	if tcpError > 1.2*udpError || tcpAge > 1.2*udpAge {
		t.Errorf("TCP has %.3f px and %.0f ms, and UDP %.3f px and %.0f ms", tcpError, tcpAge, udpError, udpAge)
	}
}

func TestCarrierFigures(t *testing.T) {
	if os.Getenv("FIGURES") == "" {
		t.Skip("set FIGURES=1 for the table in the transport page")
	}
	for _, linkText := range []string{"4g loss 0%", "4g loss 0.5%", "4g", "bad"} {
		for _, carrier := range []transport.Carrier{transport.UDP, transport.TCP} {
			viewError, age := meansOverCarrier(t, carrier, linkText, 5, 20*time.Second)
			t.Logf("%s, %s: %.2f px, %.0f ms", linkText, carrier, viewError, age)
		}
	}
}
