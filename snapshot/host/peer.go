package host

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
	"ghostfire/world"
)

// An honest client sends a datagram a tick and a request a second. Each has an
// allowance that refills faster than that, and is deep enough for a link that hiccups.
const (
	datagramsPerTick = 3
	datagramBurst    = 256
	// floodLimit is how many datagrams may be ignored, beyond the allowance, before the peer is closed.
	floodLimit = 1000

	ticksPerRequest = world.Second / 2
	requestBurst    = 10
)

// Peer is one connection in a room. After it has left, its methods do nothing.
type Peer struct {
	room    *room
	line    Line
	who     Who
	token   string
	sender  *snapshot.Sender
	heardAt world.Tick
	left    bool
	arrived Arrived

	datagrams, requests int // allowances
}

// ReceiveDatagram takes a datagram that arrived at the given time on the driver's clock.
func (p *Peer) ReceiveDatagram(now time.Duration, b []byte) {
	if p.datagrams--; p.datagrams < -floodLimit {
		p.close(admission.Misbehaved, fmt.Sprintf("more than %d datagrams a second", datagramsPerTick*world.TickRate))
	}
	if p.datagrams >= 0 && !p.left {
		p.arrived = Arrived{now}
		p.room.host.config.Observe(&p.who, &p.arrived)
		p.receive(func() error { return p.sender.ReceiveDatagram(p.room.clock(now), b) })
	}
}

// ReceiveMessage takes a message from the peer's stream.
func (p *Peer) ReceiveMessage(b []byte) {
	if p.requests--; p.requests < 0 {
		p.close(admission.Misbehaved, "more than 2 snapshot requests a second")
	}
	p.receive(func() error { return p.sender.ReceiveMessage(b) })
}

func (p *Peer) receive(apply func() error) {
	if p.left {
		return
	}
	p.heardAt = p.room.host.tick
	if s := p.seat(); s != nil {
		s.heardAt = p.heardAt
	}
	p.room.guard(func() {
		if err := apply(); err != nil {
			p.close(admission.Misbehaved, err.Error())
		}
	})
}

// Closed says that the connection has ended. Unless the player quit, the seat is held.
func (p *Peer) Closed(quit bool, reason string) {
	p.leave(Left{Reason: admission.Plain(reason), SeatHeld: !quit})
}

func (p *Peer) seat() *seat {
	if p.who.Seat == world.NoSeat {
		return nil
	}
	return &p.room.seats[p.who.Seat]
}

func (p *Peer) step() {
	h := p.room.host
	p.sender.SetTickTime(h.work)
	p.datagrams = min(datagramBurst, p.datagrams+datagramsPerTick)
	if h.tick%ticksPerRequest == 0 {
		p.requests = min(requestBurst, p.requests+1)
	}
	if world.Clock.Time(h.tick-p.heardAt) > h.config.SeatHold {
		p.close(admission.Silent, fmt.Sprintf("nothing was heard for %v", h.config.SeatHold))
	}
}

func (p *Peer) refill() { p.datagrams, p.requests = datagramBurst, requestBurst }

func (p *Peer) close(code admission.Code, reason string) {
	if !p.left {
		p.line.Close(uint8(code), reason)
		p.leave(Left{Reason: reason, SeatHeld: code == admission.Superseded, Misbehaved: code == admission.Misbehaved})
	}
}

func (p *Peer) leave(event Left) {
	if p.left {
		return
	}
	r, s := p.room, p.seat()
	p.left, r.peers = true, slices.DeleteFunc(r.peers, func(other *Peer) bool { return other == p })
	switch event.SeatHeld = event.SeatHeld && s != nil; {
	case event.SeatHeld:
		s.peer = nil
	case s != nil:
		*s = seat{}
	}
	r.host.config.Observe(&p.who, &event)
}
