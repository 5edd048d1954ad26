package lab_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/testkit"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// wantFailed returns the check of a metric. It ends the test unless that check has a measured value and advice, and did not pass.
func wantFailed(t *testing.T, run *measure.Run, metric measure.Metric) measure.Check {
	t.Helper()
	i := slices.IndexFunc(run.Checks, func(c measure.Check) bool { return must(measure.ParseRequirement(c.Check)).Metric == metric })
	if i < 0 {
		t.Fatalf("%s was not checked", metric)
	}
	check := run.Checks[i]
	if check.OK || check.Observed == nil || check.Advice == "" {
		t.Fatalf("%s did not fail with a figure and advice: %+v, in %v", metric, check, run.Metrics)
	}
	return check
}

func TestAnUnplayableGameFails(t *testing.T) {
	testkit.Slow(t)
	type metrics = []measure.Metric
	for _, c := range []struct {
		name    string
		prepare func(*rig)
		fails   metrics
	}{
		{"60% loss down", hiddenLoss(0, 0.6), metrics{measure.LossDown, measure.UpdateRate}},
		{"60% loss each way", hiddenLoss(0.6, 0.6), metrics{measure.LossDown, measure.LossUp}},
		{"90% loss up", hiddenLoss(0.9, 0), metrics{measure.LossUp, measure.LateInputs}},
		{"a round trip of 1.8 s", hiddenLink("delay 900ms"), metrics{measure.RoundTrip}},
		{"the uplink is cut at the end", cutAtTheEnd(true), metrics{measure.SilenceUp}},
		{"the downlink is cut at the end", cutAtTheEnd(false), metrics{measure.SilenceDown, measure.StateAge}},
		{"the host stops for 5 s of a minute", func(r *rig) {
			r.Duration = time.Minute
			freezeHost(5 * time.Second)(r)
		}, metrics{measure.SilenceDown}},
		{"the host runs at three quarters of its speed", func(r *rig) { r.remoteHost(slowHost(30 * time.Millisecond)) }, metrics{measure.TickRate}},
		{"two of twenty bots reconnect", twoOfTwentyCutOff, metrics{measure.Reconnects, measure.SilenceDown}},
		{"more loss than was injected", func(r *rig) {
			emulate(r.Smoke, "4g")
			hiddenLoss(0, 0.4)(r)
		}, metrics{measure.LossDown}},
		{"a longer outage than was injected", func(r *rig) {
			emulate(r.Smoke, "lan", "outage@1s+200ms")
			freezeHost(2 * time.Second)(r)
		}, metrics{measure.SilenceDown}},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := mustRun(t, "tour", c.prepare)
			for _, metric := range c.fails {
				check := wantFailed(t, run, metric)
				if !strings.HasPrefix(check.Advice, check.Client+": ") {
					t.Errorf("it names no bot: %+v", check)
				}
			}
		})
	}
}

func TestOneBotOnAPoorLinkFailsTheRunAndIsNamed(t *testing.T) {
	run := mustRun(t, "tour", func(r *rig) {
		r.Clients = 8
		r.relay(func(c relayedPacket) bool { return c.socket == 5 && !c.up && c.at > time.Second && c.random < 0.5 })
	})
	check := wantFailed(t, run, measure.LossDown)
	if mean := run.Metrics[measure.LossDown]; check.Client != "bot-5" || mean > 10 {
		t.Errorf("got %+v, and a mean of %v", check, mean)
	}
}

func TestAnInjectedStallExcusesOnlyTheFirstBot(t *testing.T) {
	run := mustRun(t, "tour", func(r *rig) {
		emulate(r.Smoke, "lan", "stall@2s+2s")
		r.relay(func(c relayedPacket) bool { return c.socket == 2 && c.at > 2*time.Second })
	})
	if check := wantFailed(t, run, measure.SilenceDown); check.Client != "bot-2" {
		t.Errorf("got %+v", check)
	}
}

func TestALoneBotThatIsFrozenAtTheEndFails(t *testing.T) {
	run := mustRun(t, "tour", func(r *rig) {
		r.Clients = 1
		emulate(r.Smoke, "lan", "stall@5s+5s")
	})
	check := wantFailed(t, run, measure.Clients)
	if !strings.HasPrefix(check.Advice, "bot-1: ") {
		t.Errorf("got %+v", check)
	}
}

func TestAnUplinkCutAtTheEndShowsAsLoss(t *testing.T) {
	for _, profile := range protocol.Profiles() {
		t.Run(profile, func(t *testing.T) {
			run := mustRun(t, "swarm", func(r *rig) {
				r.Request.Profile = profile
				cutAtTheEnd(true)(r)
			})
			// A quarter of the datagrams were lost. The host can report them only until its own window is full.
			if loss := run.Metrics[measure.LossUp]; loss < 5 || loss > 26 || run.OK() {
				t.Errorf("the loss is %v%%, and the verdict %v", loss, run.OK())
			}
		})
	}
}

func TestLateInputsMatchTheHostsCount(t *testing.T) {
	var late, used float64
	run := mustRun(t, "tour", func(r *rig) {
		r.Duration = 20 * time.Second
		emulate(r.Smoke, "delay 30ms loss 15%")
		r.Host = func(_ *host.Source, event protocol.Event) {
			if e, ok := event.(*host.InputUsed); ok {
				used++
				late += float64(min(1, e.Behind))
			}
		}
	})
	want := 100 * late / used
	if got := run.Metrics[measure.LateInputs]; want < 5 || got < want-1.5 || got > want+1.5 {
		t.Errorf("the clients report %.1f%%, and the host counted %.1f%%", got, want)
	}
}

func TestInjectedLinksAndFaultsLoosenTheBounds(t *testing.T) {
	testkit.Slow(t)
	for _, c := range []struct {
		scenario, profile, link string
		faults                  []string
	}{
		{"tour", "predictive", "bad", nil},
		{"tour", "predictive", "delay 900ms", nil},
		{"tour", "predictive", "delay 50ms rate 64kbit", nil},
		{"tour", "predictive", "lan", []string{"outage@2s+900ms"}},
		{"tour", "predictive", "delay 400ms", []string{"stall@2s+1s"}},
		{"tour", "naive", "4g", nil},
		{"tour", "mobile", "bad", nil},
		{"swarm", "classic", "lan", nil},
		{"swarm", "classic", "delay 50ms rate 256kbit", nil},
	} {
		t.Run(strings.Join(append([]string{c.scenario, c.profile, c.link}, c.faults...), " "), func(t *testing.T) {
			require(t, mustRun(t, c.scenario, func(r *rig) {
				r.Request.Profile = c.profile
				emulate(r.Smoke, c.link, c.faults...)
			}))
		})
	}
}

func TestTheSlowestUpdateRatePasses(t *testing.T) {
	require(t, mustRun(t, "swarm", func(r *rig) { r.Request.Settings = map[string]string{"update_rate": "2"} }), "silence_down_ms_max>450")
}

func TestAPoorButPlayableRealLinkPasses(t *testing.T) {
	require(t, mustRun(t, "tour", hiddenLink("bad")), "loss_down_percent>5", "rtt_ms>180")
}

func TestAHostWithNoRoomForPlayersFails(t *testing.T) {
	check := wantFailed(t, mustRun(t, "tour", noRoomForPlayers), measure.PlayerRefusals)
	if !strings.Contains(check.Advice, "limit of 0 rooms for players") {
		t.Errorf("it lacks the host's reason: %q", check.Advice)
	}
}

func TestTheReportNamesTheHost(t *testing.T) {
	own := mustRun(t, "tour", func(r *rig) { r.Program = "v1" })
	if own.HostVersion != "v1" || !own.OwnHost {
		t.Errorf("its own host is %q, %v", own.HostVersion, own.OwnHost)
	}
	remote := mustRun(t, "tour", func(r *rig) {
		r.Program = "v1"
		r.remoteHost(func(c *host.Config) { c.Program = "v2\x1b[2J\nPASS" })
	})
	if remote.HostVersion != "v2\ufffd[2J\ufffdPASS" || remote.OwnHost {
		t.Errorf("a remote host is %q, %v", remote.HostVersion, remote.OwnHost)
	}
}

func TestTheLongestTestThatAHostAllowsPasses(t *testing.T) {
	testkit.Slow(t)
	skipUnderRace(t)
	require(t, mustRun(t, "tour", func(r *rig) {
		r.Duration = host.DefaultLimits().MaxSmokeTest
		hiddenLink("4g")(r)
	}))
}

func TestARemoteRunComparesHealthUnderTheFloatCodec(t *testing.T) {
	crowd := func(linkText string, faults ...string) func(*rig) {
		return func(r *rig) {
			r.remoteHost(func(*host.Config) {})
			r.Request.Profile, r.Request.Entities = "classic", 150
			emulate(r.Smoke, linkText, faults...)
		}
	}
	require(t, mustRun(t, "swarm", crowd("4g")), "health_checksums>=10")
	wantFailed(t, mustRun(t, "swarm", crowd("lan", "outage@100ms+9s")), measure.HealthChecksums)
}

func TestFaultsThatExcuseTheWholeRunAreRefused(t *testing.T) {
	for text, refused := range map[string]bool{"stall@1s+5s": true, "outage@1s+3s": false} {
		test := newTest("tour")
		emulate(test, "lan", text)
		if err := test.CheckFaults(); (err != nil) != refused {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// distortPositions starts a remote host whose samples have other positions than its frames. It changes the frame when a
// sender asks for its budget, and changes it back when the sender next asks which paths are precomputed.
func distortPositions(distort func(model.Point) model.Point) func(*rig) {
	return func(r *rig) {
		var frame *protocol.Frame
		var original []model.Entity
		r.remoteHost(func(c *host.Config) {
			schema := *c.Schema
			schema.Precomputed = func(fields *model.Fields) bool {
				if frame != nil {
					copy(frame.Entities, original)
				}
				return r.Game.Schema.Precomputed(fields)
			}
			c.Schema = &schema
			c.Observe = func(_ *host.Source, event protocol.Event) {
				switch e := event.(type) {
				case *host.Stepped:
					frame, original = e.Frame, slices.Clone(e.Frame.Entities)
				case *protocol.BudgetOffered:
					for i, entity := range original {
						frame.Entities[i].Pos, frame.Entities[i].Ahead.Pos = distort(entity.Pos), distort(entity.Ahead.Pos)
					}
				}
			}
		})
	}
}

func TestARemoteHostThatSendsWrongPositionsFails(t *testing.T) {
	require(t, mustRun(t, "tour", distortPositions(func(p model.Point) model.Point { return p })), "position_checksums>=16")
	for name, distort := range map[string]func(model.Point) model.Point{
		"zero":           func(model.Point) model.Point { return model.Point{} },
		"swapped":        func(p model.Point) model.Point { return model.Point{X: p.Y, Y: p.X} },
		"off by a pixel": func(p model.Point) model.Point { return p.Add(model.Point{X: 1}) },
	} {
		t.Run(name, func(t *testing.T) { wantFailed(t, mustRun(t, "tour", distortPositions(distort)), measure.Desyncs) })
	}
}

func TestARemoteRunThatComparedNoPositionFails(t *testing.T) {
	wantFailed(t, mustRun(t, "tour", func(r *rig) {
		r.remoteHost(func(*host.Config) {})
		emulate(r.Smoke, "lan", "outage@35ms+9s") // between the snapshot and the first update
	}), measure.PositionChecksums)
}

// driftingShip predicts a ship that moves an extra pixel five times a second.
type driftingShip struct{ protocol.Avatar }

func (d driftingShip) Move(avatar any, tick model.Tick, input any, level *protocol.Level) any {
	ship := d.Avatar.Move(avatar, tick, input, level).(world.Ship)
	if tick%(world.Second/5) == 0 {
		ship.Pos.X += world.Px
	}
	return ship
}

func TestARemoteHostThatMovesShipsByOtherRulesFails(t *testing.T) {
	for _, linkText := range []string{"lan", "4g"} {
		run := mustRun(t, "tour", func(r *rig) {
			hiddenLink(linkText)(r)
			schema := *r.Game.Schema
			schema.Avatar = driftingShip{schema.Avatar}
			r.Game.Schema = &schema
		})
		wantFailed(t, run, measure.UnexplainedCorrections)
	}
}

func TestARemoteHostHasNoFalseAlarms(t *testing.T) {
	testkit.Slow(t)
	corrections := 0.0
	for _, profile := range protocol.Profiles() {
		for seed, faults := range [][]string{nil, {"outage@2s+1500ms"}, {"stall@2s+2s"}} {
			t.Run(fmt.Sprint(profile, faults), func(t *testing.T) {
				run := mustRun(t, "tour", func(r *rig) {
					r.remoteHost(func(*host.Config) {})
					r.Request.Profile, r.Request.Seed, r.Duration = profile, uint64(seed), 10*time.Second
					emulate(r.Smoke, "bad", faults...)
				})
				corrections += run.Metrics[measure.Corrections]
				run.Checks = nil
				require(t, run, "desyncs==0", "unexplained_corrections==0", "position_checksums>=8")
			})
		}
	}
	if corrections == 0 {
		t.Error("there were no corrections to explain")
	}
}
