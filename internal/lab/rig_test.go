package lab_test

import (
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/internal/cli"
	"ghostfire/internal/engine/client"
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

// newTest returns a smoke test with the command's defaults.
func newTest(scenario string) *lab.Smoke {
	return &lab.Smoke{
		Game: testGame, Request: protocol.SmokeTest{Setup: model.Setup{Scenario: scenario, Entities: 50, Seed: 1}}, Clients: 2, Clock: live.NewClock(),
		Duration: 6 * time.Second, ConnectTimeout: 4500 * time.Millisecond, PeerTimeout: 30 * time.Second,
		Host: func(*host.Source, protocol.Event) {}, Client: func(client.Source, protocol.Event) {},
	}
}

// emulate gives a smoke test a link and faults, as --link and --fault do.
func emulate(test *lab.Smoke, linkText string, faults ...string) {
	for _, text := range faults {
		test.Faults = append(test.Faults, must(measure.ParseFault(text)))
	}
	spec := must(link.Parse(linkText))
	test.Emulation = &transport.Emulation{Up: spec, Down: spec, Seed: test.Request.Seed, Outage: func() bool { return test.Faults.Active(measure.FaultOutage, test.Clock()) }}
}

// rig is a smoke test over real QUIC, on an in-memory network in virtual time.
type rig struct {
	*lab.Smoke
	t       *testing.T
	network transporttest.Network
	// hidden, if set before remoteHost, is a link to that host that the smoke test does not know about.
	hidden *transport.Emulation
}

// runInRig runs a smoke test in virtual time, after prepare has changed it.
func runInRig(t *testing.T, scenario string, prepare func(*rig)) (run *measure.Run, err error) {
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

// mustRun is runInRig for a smoke test that must reach a verdict.
func mustRun(t *testing.T, scenario string, prepare func(*rig)) *measure.Run {
	t.Helper()
	run, err := runInRig(t, scenario, prepare)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// remoteHost starts a separate host on the in-memory network, and gives the smoke test its invite.
func (r *rig) remoteHost(adjust func(*host.Config)) *live.Host {
	config := live.HostConfig{
		Clock:  live.NewClock(),
		Listen: transport.ListenConfig{Socket: r.network.Socket(hostAddress), Identity: transport.NewIdentity(), Emulation: r.hidden},
		Host: host.Config{
			Schema: shooter.Schema, Name: "remote", Settings: must(shooter.Schema.Profile(protocol.DefaultProfile)), SeatHold: r.PeerTimeout,
			Limits: host.DefaultLimits(), Observe: func(*host.Source, protocol.Event) {},
		},
	}
	adjust(&config.Host)
	h := must(live.StartHost(config))
	r.t.Cleanup(h.Close)
	r.Invite = new(h.LocalInvite())
	return h
}

// require adds requirements, written as for --require, to a run's checks, and fails the test for each check that the run does not pass.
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

// relayedPacket describes a packet that passes through the relay.
type relayedPacket struct {
	up     bool
	socket int // numbers the connections from 1; the bots' first connections come first, in order
	at     time.Duration
	random float64 // uniform, from 0 to 1
}

// relay starts a remote host behind a relay that drops packets. The smoke test does not know about the relay.
func (r *rig) relay(drops func(relayedPacket) bool) {
	r.remoteHost(func(*host.Config) {})
	var mu sync.Mutex
	sockets := 0
	r.ClientSocket = func() net.PacketConn {
		mu.Lock()
		defer mu.Unlock()
		sockets++
		number := sockets
		source := rand.New(rand.NewPCG(r.Request.Seed, uint64(number)))
		return &relayedSocket{r.network.ClientSocket(), func(up bool) bool {
			mu.Lock()
			defer mu.Unlock()
			return drops(relayedPacket{up, number, r.Clock(), source.Float64()})
		}}
	}
}

type relayedSocket struct {
	net.PacketConn
	drops func(up bool) bool
}

func (s *relayedSocket) WriteTo(b []byte, to net.Addr) (int, error) {
	if s.drops(true) {
		return len(b), nil
	}
	return s.PacketConn.WriteTo(b, to)
}

func (s *relayedSocket) ReadFrom(b []byte) (int, net.Addr, error) {
	for {
		n, from, err := s.PacketConn.ReadFrom(b)
		if err != nil || !s.drops(false) {
			return n, from, err
		}
	}
}

// hiddenLink starts a remote host behind an emulated link that the smoke test does not know about.
func hiddenLink(linkText string) func(*rig) {
	return func(r *rig) {
		spec := must(link.Parse(linkText))
		r.hidden = &transport.Emulation{Up: spec, Down: spec, Seed: r.Request.Seed}
		r.remoteHost(func(*host.Config) {})
	}
}

// hiddenLoss drops the given shares of packets, except during the handshakes, so that the run reaches a verdict.
func hiddenLoss(up, down float64) func(*rig) {
	return func(r *rig) {
		r.relay(func(c relayedPacket) bool {
			return c.at > 100*time.Millisecond && (c.up && c.random < up || !c.up && c.random < down)
		})
	}
}

// cutAtTheEnd cuts one direction for the last second and a half.
func cutAtTheEnd(up bool) func(*rig) {
	return func(r *rig) {
		r.relay(func(c relayedPacket) bool { return c.up == up && c.at > r.Duration-1500*time.Millisecond })
	}
}

// twoOfTwentyCutOff cuts two of twenty connections permanently. New connections get through.
func twoOfTwentyCutOff(r *rig) {
	r.Clients = 20
	r.relay(func(c relayedPacket) bool { return (c.socket == 7 || c.socket == 12) && c.at > 2*time.Second })
}

// freezeHost starts a remote host that freezes once, two seconds into the run.
func freezeHost(length time.Duration) func(*rig) {
	return func(r *rig) {
		var once sync.Once
		r.remoteHost(func(c *host.Config) {
			c.Observe = func(*host.Source, protocol.Event) {
				if r.Clock() > 2*time.Second {
					once.Do(func() { time.Sleep(length) })
				}
			}
		})
	}
}

func noRoomForPlayers(r *rig) { r.remoteHost(func(c *host.Config) { c.Limits.Players.Rooms = 0 }) }
