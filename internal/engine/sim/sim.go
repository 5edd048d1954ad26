// Package sim runs the real host and client state machines in virtual time, over
// modelled links. It is one goroutine and one seed, so a run always goes the same way.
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
	Settings protocol.Settings // the default profile's unless they are set
	Down, Up link.Spec
	Faults   measure.FaultPlan
	// ConnectTimeout and PeerTimeout are client.DefaultTimeout unless they are set.
	ConnectTimeout, PeerTimeout time.Duration
	// Start is the host's time when the simulation begins.
	Start time.Duration
	// FromFirstClient is for a source that plays only so long. Its tick 0, which waits for
	// the first client, is then the time from which faults, findings and timelines count.
	FromFirstClient bool

	// Host and Client, if set, hear of every event.
	Host   func(*host.Source, protocol.Event)
	Client func(client.Source, protocol.Event)
}

// Sim is a host, its clients and the links between them.
type Sim struct {
	config  Config
	loop    loop
	random  *rand.Rand
	server  *server
	players []*Machine

	zero  time.Duration // from which faults count
	begun bool          // zero is known
	held  []event       // until then, by their times from zero
}

// server is one run of the host's process.
type server struct {
	process
	host    *host.Host
	ends    []*end
	ticking bool
}

// New returns a simulation with no clients yet.
func New(config Config) (*Sim, error) {
	if config.Host == nil {
		config.Host = func(*host.Source, protocol.Event) {}
	}
	if config.Client == nil {
		config.Client = func(client.Source, protocol.Event) {}
	}
	for _, f := range config.Faults {
		if f.Kind == measure.FaultDebugCommand && !slices.Contains(config.Schema.DebugCommands, f.Value) {
			return nil, fmt.Errorf("unknown twist %q: choose from %s", f.Value, strings.Join(config.Schema.DebugCommands, ", "))
		}
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, client.DefaultTimeout)
	config.PeerTimeout = cmp.Or(config.PeerTimeout, client.DefaultTimeout)
	s := &Sim{config: config, loop: loop{now: config.Start}, random: rand.New(rand.NewPCG(config.Setup.Seed, 1))}
	s.zero = config.Start
	s.begun = !config.FromFirstClient
	if err := s.startHost(); err != nil {
		return nil, err
	}
	s.scheduleHostFaults()
	return s, nil
}

// RestartHost replaces the host with a new one, which knows none of the clients.
func (s *Sim) RestartHost() {
	for _, e := range s.server.ends {
		e.closed = true
	}
	_ = s.startHost() // its config has passed before
}

func (s *Sim) startHost() (err error) {
	s.server = &server{process: process{loop: &s.loop}}
	s.server.host, err = host.New(host.Config{
		Name: s.loop.now.String(), Schema: s.config.Schema, Setup: s.config.Setup, Settings: s.config.Settings,
		OneRoom: true, SeatHold: s.config.PeerTimeout, Observe: s.observe,
	})
	return err
}

func (s *Sim) observe(who *host.Source, event protocol.Event) {
	if e, stepped := event.(*host.Stepped); stepped && !s.begun {
		s.begin(e.Due - s.config.Schema.TickRate.Time(e.Frame.Tick))
	}
	s.config.Host(who, event)
}

// Now returns the virtual time.
func (s *Sim) Now() time.Duration { return s.loop.now }

// Run lets time pass.
func (s *Sim) Run(length time.Duration) { s.loop.runUntil(s.loop.now + length) }

// StallHost freezes the host for a while.
func (s *Sim) StallHost(length time.Duration) { s.server.freeze(length) }

func (s *Sim) startTicking() {
	running := s.server
	if running.ticking || running.host.Idle() {
		return
	}
	running.ticking = true
	var wake func()
	tick := func() {
		if running != s.server {
			return
		}
		running.host.Advance(s.loop.now)
		running.ticking = !running.host.Idle()
		if running.ticking {
			s.loop.at(running.host.Deadline(), wake)
		}
	}
	// What came during a stall is read before the next tick, as from a real host's mailboxes.
	wake = func() {
		if running.frozen() {
			s.loop.at(running.frozenUntil, wake)
		} else {
			tick()
		}
	}
	s.loop.at(running.host.Deadline(), wake)
}
