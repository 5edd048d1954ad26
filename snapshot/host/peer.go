package host

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
	"ghostfire/snapshot/text"
	"ghostfire/snapshot/unit"
)

// An honest client sends a datagram a tick and a request a second. Each has an
// allowance that refills faster than that, and is deep enough for a link that hiccups.
const (
	datagramsPerTick = 3
	datagramBurst    = 256
	// floodLimit is how many datagrams may be ignored, beyond the allowance, before the peer is closed.
	floodLimit = 1000

	requestRate  = 2 // a second
	requestBurst = 10
)

// Peer is one connection in a room. After it has left, its methods do nothing.
type Peer struct {
	room    *room
	conn    Conn
	who     Who
	token   string
	sender  *snapshot.Sender
	heardAt unit.Tick
	left    bool
	arrived snapshot.Arrived

	datagrams, requests int // allowances
}

// ReceiveDatagram takes a datagram that arrived at the given time on the driver's clock.
func (p *Peer) ReceiveDatagram(now time.Duration, b []byte) {
	p.datagrams--
	if p.datagrams < -floodLimit {
		p.close(admission.Misbehaved, fmt.Sprintf("more than %d datagrams a second", datagramsPerTick*p.room.host.rate))
	}
	if p.datagrams >= 0 && !p.left {
		p.arrived = snapshot.Arrived{At: now}
		p.room.host.config.Observe(&p.who, &p.arrived)
		p.receive(func() error { return p.sender.ReceiveDatagram(p.room.clock(now), b) })
	}
}

// ReceiveMessage takes a message from the peer's stream.
func (p *Peer) ReceiveMessage(b []byte) {
	p.requests--
	if p.requests < 0 {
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
	p.leave(snapshot.Left{Reason: text.Plain(reason), SeatHeld: !quit})
}

func (p *Peer) seat() *seat {
	if p.who.Seat == unit.NoSeat {
		return nil
	}
	return &p.room.seats[p.who.Seat]
}

func (p *Peer) step() {
	h := p.room.host
	p.sender.SetTickTime(h.work)
	p.datagrams = min(datagramBurst, p.datagrams+datagramsPerTick)
	if h.tick%(h.rate.Second()/requestRate) == 0 {
		p.requests = min(requestBurst, p.requests+1)
	}
	if h.rate.Time(h.tick-p.heardAt) > h.config.SeatHold {
		p.close(admission.Silent, fmt.Sprintf("nothing was heard for %v", h.config.SeatHold))
	}
}

func (p *Peer) refill() { p.datagrams, p.requests = datagramBurst, requestBurst }

func (p *Peer) close(code admission.Code, reason string) {
	if !p.left {
		p.conn.Close(uint8(code), reason)
		p.leave(snapshot.Left{Reason: reason, SeatHeld: code == admission.Superseded, Misbehaved: code == admission.Misbehaved})
	}
}

func (p *Peer) leave(event snapshot.Left) {
	if p.left {
		return
	}
	r, s := p.room, p.seat()
	p.left = true
	r.peers = slices.DeleteFunc(r.peers, func(other *Peer) bool { return other == p })
	event.SeatHeld = event.SeatHeld && s != nil
	switch {
	case event.SeatHeld:
		s.peer = nil
	case s != nil:
		*s = seat{}
	}
	r.host.config.Observe(&p.who, &event)
}
