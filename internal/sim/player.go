package sim

import (
	"errors"
	"time"

	"ghostfire/internal/admission"
	"ghostfire/internal/client"
	"ghostfire/internal/fault"
	"ghostfire/internal/host"
	"ghostfire/internal/measure"
	"ghostfire/snapshot"
	"ghostfire/transport/link"
	"ghostfire/world"
)

const (
	// handshakeRetry is QUIC's first timeout, which then doubles.
	handshakeRetry = 200 * time.Millisecond
	// receiveQueue is how many datagrams QUIC keeps for a process that has stalled.
	receiveQueue = 128
)

var errUnreachable = errors.New("the link let no handshake through")

// Player is a client with its own link and its own clock.
type Player struct {
	*client.Client
	// View is its last frame.
	View world.View
	// OnDrop, if set, hears that the link has lost the datagram that the host has just sent.
	OnDrop func()

	sim         *Sim
	down, up    *path
	clockOffset time.Duration
	frozenUntil time.Duration
	cutUntil    time.Duration
	queued      int
	handshake   time.Duration
	gone        bool
}

// Join adds a client, which a bot steers if bot is set.
func (s *Sim) Join(hello admission.Hello, bot bool) *Player {
	if hello.Token == "" {
		hello.Token = "the token of the client " + hello.Name
	}
	// No two machines agree on the time.
	p := &Player{sim: s, clockOffset: time.Duration(s.random.Int64N(int64(time.Hour)))}
	cut := func() bool {
		return s.loop.now < p.cutUntil || s.config.Faults.Active(fault.Outage, s.loop.now-s.config.Start)
	}
	newPath := func(spec link.Spec, overhead int) *path {
		return &path{loop: &s.loop, spec: spec, link: link.New(spec, s.random.Uint64()), overhead: overhead, cut: cut}
	}
	p.down, p.up = newPath(s.config.Down, packetOverhead), newPath(s.config.Up, packetOverhead+connectionID)
	p.Client = client.New(p.Now(), client.Config{
		Hello: hello, Bot: bot, ConnectTimeout: s.config.ConnectTimeout, PeerTimeout: s.config.PeerTimeout, Dial: p.dial,
		Observe: func(e snapshot.Event) { s.config.Client(hello.Name, e) },
	})
	s.players = append(s.players, p)

	p.repeat(s.loop.now, func() time.Duration {
		p.Advance(p.Now())
		return p.Deadline() - p.Now()
	})
	p.repeat(s.loop.now+time.Duration(s.random.Int64N(int64(measure.FrameGap))), func() time.Duration {
		p.Draw(p.Now(), &p.View)
		return measure.FrameGap
	})
	return p
}

// Now returns the time on the client's clock.
func (p *Player) Now() time.Duration { return p.sim.loop.now + p.clockOffset }

// Wire returns what has been sent each way.
func (p *Player) Wire() measure.Wire {
	return measure.Wire{Down: p.down.bytes, Up: p.up.bytes, Handshake: p.handshake}
}

// Stall freezes the client for a while.
func (p *Player) Stall(length time.Duration) { p.frozenUntil, p.queued = p.sim.loop.now+length, 0 }

// Cut lets nothing pass between this client and the host for a while.
func (p *Player) Cut(length time.Duration) { p.cutUntil = p.sim.loop.now + length }

// Kill ends the client without a word to the host.
func (p *Player) Kill() { p.gone = true }

func (p *Player) plant(f fault.Fault) {
	switch {
	case f.Kind == fault.Stall:
		p.Stall(f.Length)
	case p.Replica() == nil:
		p.sim.loop.at(p.sim.loop.now+world.Tick(1).Time(), func() { p.plant(f) })
	default:
		f.Plant(p.Replica())
	}
}

// repeat runs step from a time on, and again after each wait that it returns.
func (p *Player) repeat(first time.Duration, step func() time.Duration) {
	loop := &p.sim.loop
	var run func()
	run = func() {
		switch {
		case p.gone || p.Err() != nil:
		case loop.now < p.frozenUntil:
			loop.at(p.frozenUntil, run)
		default:
			loop.at(loop.now+max(time.Microsecond, step()), run)
		}
	}
	loop.at(first, run)
}

// onClient runs f now, or when the client wakes.
func (p *Player) onClient(f func()) {
	switch loop := &p.sim.loop; {
	case p.gone:
	case loop.now < p.frozenUntil:
		loop.at(p.frozenUntil, f)
	default:
		f()
	}
}

// dial models the handshake as one full packet each way.
func (p *Player) dial(a *client.Attempt) {
	s, started := p.sim, p.sim.loop.now
	done := false
	a.Cancel = func() { done = true }
	answered := func() {
		if !done {
			done, p.handshake = true, s.loop.now-started
			p.establish(a)
		}
	}
	var try func(wait time.Duration)
	try = func(wait time.Duration) {
		switch {
		case done:
		case s.loop.now >= started+s.config.ConnectTimeout:
			done = true
			a.Failed(p.Now(), errUnreachable, false)
		default:
			p.up.send(packetSize, func() {
				s.onHost(func() { p.down.send(packetSize, func() { p.onClient(answered) }) })
			})
			s.loop.at(s.loop.now+wait, func() { try(min(2*wait, time.Second)) })
		}
	}
	try(handshakeRetry)
}

func (p *Player) establish(a *client.Attempt) {
	s := p.sim
	hostEnd, clientEnd := connect(p.down, p.up)
	p.serve(hostEnd)
	clientEnd.onDatagram = func(b []byte) {
		if s.loop.now >= p.frozenUntil && !p.gone {
			a.ReceiveDatagram(p.Now(), b)
		} else if p.queued++; p.queued <= receiveQueue {
			p.onClient(func() { a.ReceiveDatagram(p.Now(), b) })
		}
	}
	clientEnd.onMessage = func(b []byte) { p.onClient(func() { a.ReceiveMessage(p.Now(), b) }) }
	clientEnd.onClose = func(code uint8, reason string) {
		p.onClient(func() { a.Failed(p.Now(), &client.Hangup{Code: admission.Code(code), Reason: reason}, true) })
	}
	clientEnd.Send(a.Hello)
	a.Connected(p.Now(), clientEnd)
}

// serve is the host's driver for one connection. Its first message is the hello.
func (p *Player) serve(e *end) {
	s := p.sim
	var peer *host.Peer
	var owner *host.Host
	live := func() bool { return peer != nil && owner == s.host }
	e.onDrop = p.OnDrop
	e.onMessage = func(b []byte) {
		s.onHost(func() {
			if owner == nil {
				owner, peer = s.host, s.host.Join(s.loop.now, e, b)
				s.startTicking()
			} else if live() {
				peer.ReceiveMessage(b)
			}
		})
	}
	e.onDatagram = func(b []byte) {
		if live() && s.loop.now >= s.frozenUntil {
			peer.ReceiveDatagram(s.loop.now, b)
		}
	}
	e.onClose = func(code uint8, reason string) {
		s.onHost(func() {
			if live() {
				peer.Closed(admission.Code(code) == admission.Quit, reason)
			}
		})
	}
}
