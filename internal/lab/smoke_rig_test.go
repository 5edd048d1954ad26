package lab_test

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/internal/cli"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/fault"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/lab"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/transport/transporttest"
)

const hostAddress = "127.0.0.1:7777"

// TestMain lets this binary stand in for the program and for a bare host, which benchmarks run as other processes.
func TestMain(m *testing.M) {
	switch args := os.Args[1:]; {
	case len(args) > 0 && args[0] == "serve":
		os.Exit(cli.Main(args, os.Stdin, os.Stdout, os.Stderr))
	case len(args) > 0 && args[0] == "bare":
		serveBare(args[1])
	default:
		os.Exit(m.Run())
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newTest has the command's defaults.
func newTest(scenario string) *lab.Smoke {
	return &lab.Smoke{
		Game: testGame, Request: protocol.SmokeTest{Setup: model.Setup{Scenario: scenario, Entities: 50, Seed: 1}}, Clients: 2, Clock: live.NewClock(),
		Duration: 6 * time.Second, ConnectTimeout: 4500 * time.Millisecond, PeerTimeout: 30 * time.Second,
		Host: func(*host.Source, protocol.Event) {}, Client: func(client.Source, protocol.Event) {},
	}
}

func emulate(test *lab.Smoke, words string, faults ...string) {
	for _, text := range faults {
		test.Faults = append(test.Faults, must(fault.Parse(text)))
	}
	spec := must(link.Parse(words))
	test.Emulation = &transport.Emulation{Up: spec, Down: spec, Seed: test.Request.Seed, Outage: func() bool { return test.Faults.Active(fault.Outage, test.Clock()) }}
}

// rig is a smoke test over real QUIC, on an in-memory network in virtual time.
type rig struct {
	*lab.Smoke
	t       *testing.T
	network transporttest.Network
	// hidden, if set before remoteHost, is a path to it that the test is not told of.
	hidden *transport.Emulation
}

func inRig(t *testing.T, scenario string, prepare func(*rig)) (run *measure.Run, err error) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{Smoke: newTest(scenario), t: t}
		r.ClientSocket = r.network.ClientSocket
		if prepare(r); r.Invite == nil {
			r.HostSocket = r.network.Socket(hostAddress)
		}
		run, err = r.Run(t.Context())
	})
	return run, err
}

func carryOut(t *testing.T, scenario string, prepare func(*rig)) *measure.Run {
	t.Helper()
	run, err := inRig(t, scenario, prepare)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// remoteHost aims the test at a host that is not its own.
func (r *rig) remoteHost(amend func(*host.Config)) *live.Host {
	config := live.HostConfig{
		Clock:  live.NewClock(),
		Listen: transport.ListenConfig{Socket: r.network.Socket(hostAddress), Identity: transport.NewIdentity(), Emulation: r.hidden},
		Host: host.Config{
			Schema: shooter.Schema, Name: "remote", Settings: must(shooter.Schema.Profile(protocol.DefaultProfile)), SeatHold: r.PeerTimeout,
			Limits: host.DefaultLimits(), Observe: func(*host.Source, protocol.Event) {},
		},
	}
	amend(&config.Host)
	h := must(live.StartHost(config))
	r.t.Cleanup(h.Close)
	r.Invite = new(h.LocalInvite())
	return h
}

// require fails the test for each default check, and each further one written as for --require, that a run does not meet.
func require(tb testing.TB, run *measure.Run, requirements ...string) {
	tb.Helper()
	for _, text := range requirements {
		run.Require(must(measure.ParseRequirement(text)))
	}
	for _, check := range run.Checks {
		if !check.OK && check.Observed != nil {
			tb.Errorf("want %s, got %v", check.Check, *check.Observed)
		} else if !check.OK {
			tb.Errorf("want %s: %s", check.Check, check.Advice)
		}
	}
}

var testGame = lab.Game{Schema: shooter.Schema, NewExtension: checks.NewExtension, Extras: checks.Extras, Tour: "tour"}
