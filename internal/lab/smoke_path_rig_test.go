package lab_test

import (
	"bytes"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/shooter"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/world"
)

// outing is one player's game of swarm.
type outing struct {
	profile, link string
	entities      int
	length        time.Duration
	seed          uint64
	hold          func(now time.Duration) time.Duration // how long a packet waits, besides the link's delay; or nil
}

// drivers has both ways to play one.
var drivers = map[string]func(outing, *testing.T) []picture{"sim": outing.inSim, "QUIC": outing.overQUIC}

// picture is how old a frame was, by the host's clock.
type picture struct {
	at        time.Duration
	stateAge  time.Duration // of the newest update
	sampleAge time.Duration // that nine entities in ten stay under. The rest may be standing still
}

// camera keeps every frame from the first snapshot on.
type camera struct {
	now func() time.Duration

	mu       sync.Mutex
	origin   time.Duration // when tick 0 was due
	pictures []picture
}

func (c *camera) host(_ *host.Source, event protocol.Event) {
	if e, ok := event.(*host.Stepped); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.origin = e.Due - world.Clock.Time(e.Frame.Tick)
	}
}

func (c *camera) client(_ client.Source, event protocol.Event) {
	e, ok := event.(*client.Rendered)
	if !ok {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	age := func(tick world.Tick) time.Duration { return now - c.origin - world.Clock.Time(tick) }
	var ages []time.Duration
	for _, sprite := range e.View.Sprites {
		ages = append(ages, age(sprite.SampleTick))
	}
	slices.Sort(ages)
	c.pictures = append(c.pictures, picture{now, age(e.Replica.Network().NewestTick), ages[len(ages)*9/10]})
}

func (o outing) inSim(*testing.T) []picture {
	spec := must(link.Parse(o.link))
	var c camera
	s := must(sim.New(sim.Config{
		Schema: shooter.Schema, Setup: model.Setup{Scenario: "swarm", Entities: o.entities, Seed: o.seed},
		Settings: must(shooter.Schema.Profile(o.profile)), Down: spec, Up: spec, Host: c.host, Client: c.client,
	}))
	c.now = s.Now
	s.Join(protocol.Hello{Name: "bot"}, true).Hold(o.hold)
	s.Run(o.length)
	return c.pictures
}

func (o outing) overQUIC(t *testing.T) []picture {
	var c camera
	carryOut(t, "swarm", func(r *rig) {
		r.Request.Profile = o.profile
		r.Request.Entities = o.entities
		r.Request.Seed = o.seed
		r.Clients = 1
		r.Duration = o.length
		r.ConnectTimeout = client.DefaultTimeout
		r.Host, r.Client = c.host, c.client
		c.now = r.Clock
		emulate(r.Smoke, o.link)
		if o.hold != nil {
			r.ClientSocket = func() net.PacketConn { return holding(r.network.ClientSocket(), r.Clock, o.hold) }
		}
	})
	return c.pictures
}

// holdingSocket keeps packets waiting in both directions, and in order.
type holdingSocket struct {
	net.PacketConn
	now     func() time.Duration
	hold    func(now time.Duration) time.Duration
	in, out chan heldPacket
	closed  chan struct{}
}

type heldPacket struct {
	bytes []byte
	peer  net.Addr
	due   time.Duration
}

func holding(socket net.PacketConn, now func() time.Duration, hold func(time.Duration) time.Duration) net.PacketConn {
	const room = 4096 // packets; far more than one hold gathers
	s := &holdingSocket{socket, now, hold, make(chan heldPacket, room), make(chan heldPacket, room), make(chan struct{})}
	go s.receive()
	go s.send()
	return s
}

func (s *holdingSocket) keep(line chan<- heldPacket, b []byte, peer net.Addr) {
	line <- heldPacket{bytes.Clone(b), peer, s.now() + s.hold(s.now())}
}

// release waits until the next packet is due, or the socket is closed.
func (s *holdingSocket) release(line <-chan heldPacket) (p heldPacket, open bool) {
	select {
	case p = <-line:
	case <-s.closed:
		return p, false
	}
	select {
	case <-time.After(p.due - s.now()):
		return p, true
	case <-s.closed:
		return p, false
	}
}

func (s *holdingSocket) receive() {
	defer close(s.closed)
	b := make([]byte, 2*transport.MaxDatagram)
	for {
		n, from, err := s.PacketConn.ReadFrom(b)
		if err != nil {
			return
		}
		s.keep(s.in, b[:n], from)
	}
}

func (s *holdingSocket) send() {
	for p, open := s.release(s.out); open; p, open = s.release(s.out) {
		_, _ = s.PacketConn.WriteTo(p.bytes, p.peer) // a failure is one more loss
	}
}

func (s *holdingSocket) ReadFrom(b []byte) (int, net.Addr, error) {
	p, open := s.release(s.in)
	if !open {
		return 0, nil, net.ErrClosed
	}
	return copy(b, p.bytes), p.peer, nil
}

func (s *holdingSocket) WriteTo(b []byte, to net.Addr) (int, error) {
	s.keep(s.out, b, to)
	return len(b), nil
}
