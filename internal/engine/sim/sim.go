// Package sim runs the real host and client state machines in virtual time, over modelled links.
// It uses one goroutine and one seed, so a run is deterministic.
//
// Each stage builds on the stages before it:
//
//   - loop.go is the event loop, with timers and processes that can be frozen or killed.
//   - quic.go and congestion.go model a QUIC connection, with its acks, loss recovery and congestion window.
//   - sim.go drives a host, and machine.go drives each client and dials its connections.
//   - faults.go sends packets over the emulated links, and injects the faults.
//   - experiment.go runs bots for a fixed time, measures the run and checks it. twin.go checks that it is deterministic,
//     and inspect.go describes it on one tick.
//   - chaos.go draws random experiments from seeds, and shrink.go simplifies the experiments that fail.
package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
)

// Config describes a simulation.
type Config struct {
	Schema   *protocol.Schema
	Setup    model.Setup
	Settings protocol.Settings // the default profile if zero
	Down, Up link.Spec
	Faults   measure.FaultPlan
	// ConnectTimeout and PeerTimeout default to client.DefaultTimeout.
	ConnectTimeout, PeerTimeout time.Duration
	// Start is the host's time when the simulation begins.
	Start time.Duration
	// FromFirstClient makes the times of faults, findings and timelines count from the world's tick 0, which waits for
	// the first client. It suits a world of limited length, such as a trace.
	FromFirstClient bool

	// Host and Client, if set, are called with every event of the host and of the clients.
	Host   func(*host.Source, protocol.Event)
	Client func(client.Source, protocol.Event)
}

// setDefaults fills in the fields that are not set. With a wrap fault, it also moves Start so that tick numbers wrap at
// the fault's time.
func (c *Config) setDefaults() {
	if c.Host == nil {
		c.Host = func(*host.Source, protocol.Event) {}
	}
	if c.Client == nil {
		c.Client = func(client.Source, protocol.Event) {}
	}
	if c.Settings == (protocol.Settings{}) {
		c.Settings, _ = c.Schema.Profile(protocol.DefaultProfile)
	}
	if at, wraps := c.wrapTime(); wraps {
		// Every short form of a tick wraps together with the longest, which has 32 bits.
		c.Start = c.Schema.TickRate.Time(1<<32) - at
	}
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, client.DefaultTimeout)
	c.PeerTimeout = cmp.Or(c.PeerTimeout, client.DefaultTimeout)
}

// network returns the description of the links and their faults, from which the checker learns each link's true state.
func (c *Config) network() *measure.Network {
	return &measure.Network{Down: c.Down, Up: c.Up, Faults: c.Faults}
}

// Sim is a host, its clients and the links between them.
type Sim struct {
	config   Config
	loop     loop
	random   *rand.Rand
	server   *server
	machines []*Machine

	zero      time.Duration // the start of the run, from which the times of faults count
	zeroKnown bool          // false until the first tick, with FromFirstClient
	deferred  []event       // events that wait for zero to be known; their times are relative to zero
}

// server is the host and its process.
type server struct {
	process
	host    *host.Host
	ticking bool
}

// New returns a simulation with no clients yet.
func New(config Config) (*Sim, error) {
	config.setDefaults()
	for _, f := range config.Faults {
		if f.Kind == measure.FaultDebugCommand && !slices.Contains(config.Schema.DebugCommands, f.Value) {
			return nil, fmt.Errorf("unknown debug command %q in a twist fault: choose from %s", f.Value, strings.Join(config.Schema.DebugCommands, ", "))
		}
	}
	s := &Sim{config: config, loop: loop{now: config.Start}, random: rand.New(rand.NewPCG(config.Setup.Seed, 1))}
	// Fault times count from s.zero. With FromFirstClient, s.zero moves when the first client joins.
	s.zero = config.Start
	s.zeroKnown = !config.FromFirstClient
	if err := s.startHost(); err != nil {
		return nil, err
	}
	s.scheduleHostFaults()
	return s, nil
}

// RestartHost kills the host and starts a new host, which knows none of the clients.
func (s *Sim) RestartHost() {
	s.server.kill()
	_ = s.startHost() // New has already accepted the same config
}

// startHost creates a host in a new process. The host is named after the current time, so that clients can tell a
// restarted host from the old host.
func (s *Sim) startHost() (err error) {
	s.server = &server{process: process{loop: &s.loop}}
	s.server.host, err = host.New(host.Config{
		Name: s.loop.now.String(), Schema: s.config.Schema, Setup: s.config.Setup, Settings: s.config.Settings,
		OneRoom: true, SeatHold: s.config.PeerTimeout, Observe: s.observe,
	})
	return err
}

// observe passes a host event to Config.Host. If the start of the run is not known yet, the first tick sets it.
func (s *Sim) observe(source *host.Source, event protocol.Event) {
	if e, stepped := event.(*host.Stepped); stepped && !s.zeroKnown {
		s.setZero(e.Due - s.config.Schema.TickRate.Time(e.Frame.Tick))
	}
	s.config.Host(source, event)
}

// Now returns the virtual time.
func (s *Sim) Now() time.Duration { return s.loop.now }

// Run advances the simulation by the given virtual time.
func (s *Sim) Run(length time.Duration) { s.loop.runUntil(s.loop.now + length) }

// StallHost freezes the host's process for the given time.
func (s *Sim) StallHost(length time.Duration) { s.server.freeze(length) }

// startTicking advances the host at each of its deadlines until it is idle. It does nothing if the host is already
// ticking.
func (s *Sim) startTicking() {
	server := s.server
	if server.ticking || server.host.Idle() {
		return
	}
	server.ticking = true
	var wake func()
	wake = func() {
		switch {
		case server.killed:
		case server.frozen():
			// Tick after the thaw, so that the packets that arrived during the stall are read first, as on a real host.
			s.loop.at(server.frozenUntil, wake)
		default:
			server.host.Advance(s.loop.now)
			server.ticking = !server.host.Idle()
			if server.ticking {
				s.loop.at(server.host.Deadline(), wake)
			}
		}
	}
	s.loop.at(server.host.Deadline(), wake)
}

// serve passes what arrives on a new connection to the host. The first message is the client's hello. If the host
// refuses it, peer stays nil and the rest is ignored.
func (s *Sim) serve(hostEnd *endpoint) {
	var peer *host.Peer
	server := s.server
	server.endpoints = append(server.endpoints, hostEnd)
	greeted := false
	hostEnd.onMessage = func(data []byte) {
		server.do(func() {
			switch {
			case !greeted:
				greeted = true
				peer = server.host.Join(s.loop.now, hostEnd, data)
				s.startTicking()
			case peer != nil:
				peer.ReceiveMessage(data)
			}
		})
	}
	hostEnd.onDatagram = server.datagramReceiver(func(at time.Duration, data []byte) {
		if peer != nil {
			peer.ReceiveDatagram(at, data)
		}
	})
	hostEnd.onClose = func(code uint8, reason string) {
		server.do(func() {
			if peer != nil {
				peer.Closed(protocol.CloseCode(code) == protocol.CloseQuit, reason)
			}
		})
	}
}

// atRunTime schedules f for a time that counts from the start of the run.
func (s *Sim) atRunTime(at time.Duration, f func()) {
	if s.zeroKnown {
		s.loop.at(s.zero+at, f)
	} else {
		s.deferred = append(s.deferred, event{at, f})
	}
}

// setZero sets the start of a run that has waited for its first client, and schedules the deferred events.
func (s *Sim) setZero(zero time.Duration) {
	s.zero = zero
	s.zeroKnown = true
	for _, e := range s.deferred {
		s.atRunTime(e.at, e.run)
	}
	s.deferred = nil
}
