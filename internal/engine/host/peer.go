package host

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
)

const takenOver = "another connection has taken over this seat"

// joinGrace keeps a player who is still loading the snapshot from showing as away.
const joinGrace = 2 * time.Second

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
	room    *Room
	place   *place
	conn    Conn
	who     Source
	joined  Joined
	sender  *Sender
	heardAt model.Tick
	left    bool
	arrived DatagramArrived

	datagrams, requests int // allowances
}

// Room returns the room whose goroutine must make all other calls of the peer.
func (p *Peer) Room() *Room { return p.room }

// Enter takes the peer into its room, in place of any earlier connection of its client.
func (p *Peer) Enter() {
	r := p.room
	if r.source == nil && r.ending == nil {
		r.guard(r.start)
	}
	if old := slices.IndexFunc(r.peers, func(other *Peer) bool { return other.place == p.place }); old >= 0 {
		r.peers[old].close(protocol.CloseSuperseded, takenOver)
	}
	r.arrive(p.place)
	if r.ending != nil {
		p.left = true
		p.conn.Close(uint8(r.ending.code), r.ending.reason)
		r.vacate(p.place)
		return
	}
	config := &r.host.config
	p.heardAt = r.tick
	p.refill()
	p.joined.Welcome = p.welcome()
	p.sender = NewSender(config.Schema, p.joined.Welcome, p.conn, func(e protocol.Event) { config.Observe(&p.who, e) })
	if s := p.seat(); s != nil {
		*s = seat{place: p.place, name: p.who.Name, bot: p.who.Bot || p.who.SmokeTest, peer: p, heardAt: r.tick + r.rate.TickAt(joinGrace)}
	}
	r.peers = append(r.peers, p)
	r.guard(r.count)
	config.Observe(&p.who, &p.joined)
}

func (p *Peer) welcome() protocol.Welcome {
	r, config := p.room, &p.room.host.config
	welcome := protocol.Welcome{Seat: p.who.Seat, Host: config.Name, Room: r.who.Room, Peer: p.who.Peer, Scenario: r.scenario, Settings: r.game.Settings}
	welcome.Program = text.Cut(config.Program, protocol.MaxWelcomeText)
	if r.game.SmokeTest {
		welcome.Refusal = text.Cut(r.host.Refusal(), protocol.MaxWelcomeText)
	}
	return welcome
}

// ReceiveDatagram takes a datagram that arrived at the given time on the driver's clock.
func (p *Peer) ReceiveDatagram(now time.Duration, b []byte) {
	p.datagrams--
	if p.datagrams < -floodLimit {
		p.close(protocol.CloseMisbehaved, fmt.Sprintf("more than %d datagrams a second", datagramsPerTick*p.room.rate))
	}
	if p.datagrams >= 0 && !p.left {
		p.arrived = DatagramArrived{At: now}
		p.room.host.config.Observe(&p.who, &p.arrived)
		p.receive(func() error { return p.sender.ReceiveDatagram(p.room.clock(now), b) })
	}
}

// ReceiveMessage takes a message from the peer's stream.
func (p *Peer) ReceiveMessage(b []byte) {
	p.requests--
	if p.requests < 0 {
		p.close(protocol.CloseMisbehaved, "more than 2 snapshot requests a second")
	}
	p.receive(func() error { return p.sender.ReceiveMessage(b) })
}

func (p *Peer) receive(apply func() error) {
	if p.left {
		return
	}
	p.heardAt = p.room.tick
	if s := p.seat(); s != nil {
		s.heardAt = p.heardAt
		s.missed = 0
	}
	p.room.guard(func() {
		if err := apply(); err != nil {
			p.close(protocol.CloseMisbehaved, err.Error())
		}
	})
}

// Closed says that the connection has ended. Unless the player quit, the seat is held.
func (p *Peer) Closed(quit bool, reason string) {
	p.leave(Left{Reason: text.Plain(reason), SeatHeld: !quit})
}

func (p *Peer) seat() *seat {
	if p.who.Seat == model.NoSeat {
		return nil
	}
	return &p.room.seats[p.who.Seat]
}

func (p *Peer) step() {
	r, hold := p.room, p.room.host.config.SeatHold
	p.sender.SetTickTime(r.work)
	p.datagrams = min(datagramBurst, p.datagrams+datagramsPerTick)
	if r.tick%(r.rate.Second()/requestRate) == 0 {
		p.requests = min(requestBurst, p.requests+1)
	}
	if r.rate.Time(r.tick-p.heardAt) > hold {
		p.close(protocol.CloseSilent, fmt.Sprintf("nothing was heard for %v", hold))
	}
}

func (p *Peer) refill() { p.datagrams, p.requests = datagramBurst, requestBurst }

func (p *Peer) close(code protocol.CloseCode, reason string) {
	if !p.left {
		p.conn.Close(uint8(code), reason)
		p.leave(Left{Reason: reason, SeatHeld: code == protocol.CloseSuperseded || code == protocol.CloseSilent, Misbehaved: code == protocol.CloseMisbehaved})
	}
}

func (p *Peer) leave(event Left) {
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
		r.free(s)
	default:
		r.vacate(p.place)
	}
	r.host.config.Observe(&p.who, &event)
}
