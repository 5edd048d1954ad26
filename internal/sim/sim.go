// Package sim runs the real host and client state machines in virtual time, over
// modelled links. It is one goroutine and one seed, so a run always goes the same way.
package sim

import (
	"cmp"
	"math/rand/v2"
	"time"

	"ghostfire/internal/fault"
	"ghostfire/internal/host"
	"ghostfire/snapshot"
	"ghostfire/transport/link"
	"ghostfire/world"
)

// DefaultTimeout is generous for a handshake, so that on a link that loses much, a sweep tests the game and not that.
const DefaultTimeout = 30 * time.Second

// Config describes a simulation.
type Config struct {
	Game      world.Config
	NewSource func() host.Source // a trace, in place of the game
	Settings  snapshot.Settings
	Down, Up  link.Spec
	Faults    fault.Plan
	// ConnectTimeout and PeerTimeout are DefaultTimeout unless they are set.
	ConnectTimeout, PeerTimeout time.Duration
	// Start is the host's time when the simulation begins.
	Start time.Duration

	// Host and Client, if set, hear of every event.
	Host   func(*host.Who, snapshot.Event)
	Client func(name string, event snapshot.Event)
}

// Sim is a host, its clients and the links between them.
type Sim struct {
	config  Config
	loop    loop
	random  *rand.Rand
	host    *host.Host
	players []*Player
	ticking bool
	// frozenUntil is when a suspended host wakes.
	frozenUntil time.Duration
}

// New returns a simulation with no clients yet.
func New(config Config) *Sim {
	if config.Host == nil {
		config.Host = func(*host.Who, snapshot.Event) {}
	}
	if config.Client == nil {
		config.Client = func(string, snapshot.Event) {}
	}
	config.ConnectTimeout, config.PeerTimeout = cmp.Or(config.ConnectTimeout, DefaultTimeout), cmp.Or(config.PeerTimeout, DefaultTimeout)
	s := &Sim{config: config, loop: loop{now: config.Start}, random: rand.New(rand.NewPCG(config.Game.Seed, 1))}
	s.RestartHost()
	for _, f := range config.Faults {
		s.loop.at(config.Start+f.At, func() { s.players[0].plant(f) })
	}
	return s
}

// RestartHost replaces the host with a new one, which knows none of the clients.
func (s *Sim) RestartHost() {
	s.host = host.New(host.Config{
		Name: s.loop.now.String(), Game: s.config.Game, NewSource: s.config.NewSource, Settings: s.config.Settings,
		OneRoom: true, SeatHold: s.config.PeerTimeout, Limits: host.DefaultLimits(), Observe: s.config.Host,
	})
}

// Now returns the virtual time.
func (s *Sim) Now() time.Duration { return s.loop.now }

// Run lets time pass.
func (s *Sim) Run(length time.Duration) { s.loop.runUntil(s.loop.now + length) }

// SuspendHost freezes the host for a while.
func (s *Sim) SuspendHost(length time.Duration) { s.frozenUntil = s.loop.now + length }

// onHost runs f now, or when the host wakes.
func (s *Sim) onHost(f func()) {
	if s.loop.now < s.frozenUntil {
		s.loop.at(s.frozenUntil, f)
	} else {
		f()
	}
}

func (s *Sim) startTicking() {
	if s.ticking {
		return
	}
	s.ticking = true
	var tick func()
	tick = func() {
		if s.loop.now >= s.frozenUntil {
			s.host.Advance(s.loop.now)
		}
		if s.ticking = !s.host.Idle(); s.ticking {
			s.loop.at(max(s.host.Deadline(), s.frozenUntil), tick)
		}
	}
	s.loop.at(s.host.Deadline(), tick)
}
