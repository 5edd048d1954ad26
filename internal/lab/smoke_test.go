package lab_test

import (
	"errors"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/lab"
	"ghostfire/internal/shooter"
	"ghostfire/transport"
	"ghostfire/transport/link"
)

func TestTheTourPasses(t *testing.T) {
	for name, prepare := range map[string]func(*rig){
		"no link":                  func(*rig) {},
		"4g":                       func(r *rig) { emulate(r.Smoke, "4g") },
		"a remote host":            func(r *rig) { r.remoteHost(func(*host.Config) {}) },
		"an odd number of clients": func(r *rig) { r.Clients = 3 },
		"an injected stall":        func(r *rig) { emulate(r.Smoke, "lan", "stall@3s+2s") },
		"an injected outage":       func(r *rig) { r.Duration = 10 * time.Second; emulate(r.Smoke, "4g", "outage@3s+2s") },
		"an injected loss":         func(r *rig) { emulate(r.Smoke, "lan", "lose-spawn@4s") },
	} {
		t.Run(name, func(t *testing.T) {
			require(t, mustRun(t, "tour", prepare), "missing_message_kinds==0", "boss_phases>=4", "snapshot_requests>=2")
		})
	}
}

func TestTheReportDescribesTheLink(t *testing.T) {
	run := mustRun(t, "tour", func(r *rig) {
		r.remoteHost(func(*host.Config) {})
		r.Clients = 4
		emulate(r.Smoke, "delay 40ms loss 10%")
		r.Emulation.Up = must(link.Parse("delay 40ms"))
	})
	require(t, run, "rtt_ms>=78", "rtt_ms<=82", "handshake_ms>=80", "jitter_ms<3", "loss_down_percent>6", "loss_down_percent<14", "loss_up_percent<1")
	if spread := run.Spread[measure.RoundTrip]; spread.Min < 78 || spread.Max > 82 || run.Target != hostAddress {
		t.Errorf("the round trips to %s were %+v", run.Target, spread)
	}
}

// slowHost makes each of a host's ticks take the given time.
func slowHost(work time.Duration) func(*host.Config) {
	return func(config *host.Config) {
		config.Observe = func(_ *host.Source, event protocol.Event) {
			if _, ok := event.(*host.Stepped); ok {
				time.Sleep(work)
			}
		}
	}
}

func halfSpeedHost(r *rig) { r.remoteHost(slowHost(45 * time.Millisecond)) }

// forgetSpawn makes a replica drop a spawn without telling the smoke test, as a bug would.
func forgetSpawn(r *rig) {
	done := false
	r.Client = func(who client.Source, event protocol.Event) {
		if e, ok := event.(*client.Rendered); ok && who.Name == "bot-1" && !done && r.Clock() > 4*time.Second {
			done = true
			e.Replica.ForgetSpawn()
		}
	}
}

// loseTheQuit drops the packets with which the rejoin test's player quits, so that the host holds the seat.
func loseTheQuit(r *rig) {
	var sockets atomic.Int64
	r.ClientSocket = func() net.PacketConn {
		quitter := int(sockets.Add(1)) == r.Clients+r.Game.Schema.Seats
		dialledAt := r.Clock()
		// The network has no delay, so the handshake takes no time, and the quit follows the next tick.
		return &relayedSocket{r.network.ClientSocket(), func(up bool) bool { return quitter && up && r.Clock() > dialledAt }}
	}
}

func TestASeatThatIsHeldAfterAQuitFails(t *testing.T) {
	if check := wantFailed(t, mustRun(t, "tour", loseTheQuit), measure.FailedRejoins); !strings.Contains(check.Advice, "still holds the seat") {
		t.Errorf("got %+v", check)
	}
}

func TestTheRejoinTestIsQuickAndUnobserved(t *testing.T) {
	var took time.Duration
	run := mustRun(t, "tour", func(r *rig) {
		r.Host = func(who *host.Source, event protocol.Event) {
			if !who.SmokeTest {
				t.Errorf("the observer got %T from %+v", event, who)
			}
		}
		r.t.Cleanup(func() { took = r.Clock() - r.Duration })
	})
	require(t, run, "failed_rejoins==0", "clients==2", "reconnects==0")
	if took > time.Second/2 {
		t.Errorf("the run took %v longer than its duration", took)
	}
}

func TestEachDefaultCheckCanFail(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	causes := map[measure.Metric]func(*rig){
		measure.Clients:        func(r *rig) { emulate(r.Smoke, "lan", "outage@4s+9s") },
		measure.Desyncs:        func(r *rig) { emulate(r.Smoke, "lan", "corrupt@3s") },
		measure.Suspects:       func(r *rig) { emulate(r.Smoke, "lan", "corrupt@3s") },
		measure.LostSpawns:     forgetSpawn,
		measure.Checksums:      func(r *rig) { emulate(r.Smoke, "lan", "outage@500ms+9s") },
		measure.UpdateRate:     halfSpeedHost,
		measure.TickRate:       halfSpeedHost,
		measure.PlayerRefusals: noRoomForPlayers,
		measure.FailedRejoins:  loseTheQuit,
		measure.RoundTrip:      hiddenLink("delay 250ms"),
		measure.LossDown:       hiddenLoss(0, 0.35),
		measure.LossUp:         hiddenLoss(0.35, 0),
		measure.LateInputs:     hiddenLoss(0.6, 0),
		measure.SilenceDown:    freezeHost(900 * time.Millisecond),
		measure.SilenceUp:      cutAtTheEnd(true),
		measure.StateAge:       freezeHost(1500 * time.Millisecond),
		measure.Reconnects:     twoOfTwentyCutOff,
		measure.MissingKinds:   func(r *rig) { emulate(r.Smoke, "lan", "outage@500ms+9s") },
	}
	healthy := mustRun(t, "tour", func(*rig) {})
	for _, passed := range healthy.Checks {
		metric := must(measure.ParseRequirement(passed.Check)).Metric
		if causes[metric] == nil && slices.ContainsFunc(healthy.FindingRequirements(), func(r measure.Requirement) bool { return r.Metric == metric }) {
			continue // only a bug can fail it, and the checker's own tests inject such bugs
		}
		t.Run(string(metric), func(t *testing.T) {
			if causes[metric] == nil {
				t.Fatal("nothing shows that this check can fail")
			}
			wantFailed(t, mustRun(t, "tour", causes[metric]), metric)
		})
	}
}

func TestAFailureNamesItsStage(t *testing.T) {
	listen := func(r *rig, version int) {
		identity := transport.NewIdentity()
		listener := must(transport.Listen(transport.ListenConfig{Socket: r.network.Socket(hostAddress), Identity: identity, Version: version}))
		r.t.Cleanup(func() { _ = listener.Close() })
		r.Invite = new(identity.Invite(hostAddress))
	}
	unknownHost := new(transport.NewIdentity().Invite(hostAddress))
	for _, c := range []struct {
		stage, says string
		prepare     func(*rig)
	}{
		{"handshake", hostAddress + " over UDP", func(r *rig) { r.Invite = unknownHost }},
		{"handshake", "ask for a new invite", func(r *rig) { listen(r, shooter.Schema.WireVersion()); r.Invite = unknownHost }},
		{"admission", "protocol versions differ", func(r *rig) { listen(r, shooter.Schema.WireVersion()+1) }},
		{"admission", "limit of 1 client", func(r *rig) { r.remoteHost(func(c *host.Config) { c.Limits.SmokeTests.Clients = 1 }) }},
		{"admission", "cannot join; test the host that replaces it", func(r *rig) { r.remoteHost(func(*host.Config) {}).Drain() }},
		{"snapshot", "check that the host is ticking", func(r *rig) { listen(r, shooter.Schema.WireVersion()) }},
		{"admission", "may last 2s", func(r *rig) { r.remoteHost(func(c *host.Config) { c.Limits.MaxSmokeTest = 2 * time.Second }) }},
		{"play", "the host has stopped", func(r *rig) { time.AfterFunc(2*time.Second, r.remoteHost(func(*host.Config) {}).Close) }},
	} {
		t.Run(c.says, func(t *testing.T) {
			run, err := runInRig(t, "tour", func(r *rig) {
				c.prepare(r)
				r.t.Cleanup(func() {
					if r.Clock() > 5*time.Second {
						t.Errorf("the verdict took %v", r.Clock())
					}
				})
			})
			if failure, ok := errors.AsType[*lab.Failure](err); !ok || failure.Stage != c.stage || !strings.Contains(err.Error(), c.says) || run == nil {
				t.Errorf("got %v, want the stage %q", err, c.stage)
			}
		})
	}
}

func TestTheReportSaysWhenItsOwnClientsFellBehind(t *testing.T) {
	run := mustRun(t, "tour", func(r *rig) {
		r.remoteHost(func(*host.Config) {})
		// A clock that jumps is what a process sees when it gets no CPU.
		steady := r.Clock
		r.Clock = func() time.Duration { return steady() + steady().Truncate(200*time.Millisecond)/2 }
	})
	if !run.GeneratorLimited {
		t.Errorf("not marked, with a lag of %v ms", run.Metrics[measure.GeneratorLag])
	}
}

func TestACorruptionFailsTheRunWheneverItComes(t *testing.T) {
	for _, at := range []string{"0s", "1500ms", "2s", "2300ms", "3900ms", "5900ms"} {
		t.Run(at, func(t *testing.T) {
			if run := mustRun(t, "tour", func(r *rig) { emulate(r.Smoke, "4g", "corrupt@"+at) }); run.OK() {
				t.Errorf("it passed with %v", run.Metrics)
			}
		})
	}
}
