package host

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
)

// takenOver is the close reason for a connection that a newer connection has replaced.
const takenOver = "another connection has taken over this seat"

// joinGrace is extra time before a new player counts as away, because loading the snapshot can be slow.
const joinGrace = 2 * time.Second

// Each peer has one token bucket for datagrams and another for stream messages. A normal client sends one datagram per
// tick and at most eleven messages per second. The buckets refill faster than that, and hold enough tokens for the burst
// that follows a network stall.
const (
	datagramsPerTick = 3
	datagramBurst    = 256
	// floodLimit is how many datagrams are dropped for lack of tokens before the peer is disconnected.
	floodLimit = 1000

	messageRate = 12 // per second
	// messageBurst covers the messages that queue up on the stream in an outage as long as the default seat hold.
	messageBurst = 128
)

// Peer is one connection in a room. After the peer has left, its methods do nothing.
type Peer struct {
	room     *Room
	slot     *slot
	conn     Conn
	who      Source
	joined   Joined
	sender   *Sender
	heardAt  model.Tick // the tick on which the last datagram or message arrived
	left     bool
	hasLevel bool            // the client has joined before, so it still has the level of its last snapshot
	arrived  DatagramArrived // reused for each event

	datagramTokens, messageTokens int
}

// Room returns the peer's room. All other methods of the peer must be called on that room's goroutine.
func (p *Peer) Room() *Room { return p.room }

// Enter adds an admitted peer to its room, and closes any earlier connection that has the same slot. The first peer to
// enter creates the room's world. If the room has ended in the meantime, Enter closes the connection.
func (p *Peer) Enter() {
	r := p.room
	if r.world == nil && r.endReason == nil {
		r.recovering(r.createWorld)
	}
	if old := slices.IndexFunc(r.peers, func(other *Peer) bool { return other.slot == p.slot }); old >= 0 {
		r.peers[old].close(protocol.CloseSuperseded, takenOver)
	}
	r.noteEntered(p.slot)
	if r.endReason != nil {
		p.left = true
		p.conn.Close(uint8(r.endReason.code), r.endReason.reason)
		r.releaseSlot(p.slot)
		return
	}
	// Set up the connection's rate limits and sender, and give a player the seat.
	p.heardAt = r.tick
	p.refillTokens()
	session := r.openSession(p)
	p.joined.Welcome = p.welcome()
	p.joined.FirstPeer = session.firstPeer
	p.sender = NewSender(r.host.config.Schema, p.joined.Welcome, p.conn, p.observe)
	p.sender.session = session
	if s := p.seat(); s != nil {
		// heardAt is in the future, so that the player does not count as away while loading the snapshot.
		*s = seat{slot: p.slot, name: p.who.Name, bot: p.who.Bot || p.who.SmokeTest, peer: p, heardAt: r.tick + r.rate.TickAt(joinGrace)}
	}
	r.peers = append(r.peers, p)
	r.recovering(r.updateCounts)
	p.observe(&p.joined)
}

// observe reports an event about this peer to the host's observer.
func (p *Peer) observe(event protocol.Event) { p.room.host.config.Observe(&p.who, event) }

// welcome returns what each snapshot tells the client about its seat and its room.
// A smoke test is also told whether the host would refuse a real player.
func (p *Peer) welcome() protocol.Welcome {
	r, config := p.room, &p.room.host.config
	welcome := protocol.Welcome{Seat: p.who.Seat, Host: config.Name, Room: r.who.Room, Peer: p.who.Peer, Scenario: r.scenario, Settings: r.config.Settings}
	welcome.Program = text.Cut(config.Program, protocol.MaxWelcomeText)
	if r.config.SmokeTest {
		welcome.Refusal = text.Cut(r.host.Refusal(), protocol.MaxWelcomeText)
	}
	return welcome
}

// ReceiveDatagram handles a datagram that arrived at the given time on the driver's clock. It drops datagrams above
// the rate limit, and disconnects a peer that keeps exceeding the limit.
func (p *Peer) ReceiveDatagram(now time.Duration, b []byte) {
	p.datagramTokens-- // below zero, this counts the dropped datagrams
	if p.datagramTokens < -floodLimit {
		p.close(protocol.CloseMisbehaved, fmt.Sprintf("more than %d datagrams a second", datagramsPerTick*p.room.rate))
	}
	if p.datagramTokens >= 0 && !p.left {
		p.arrived = DatagramArrived{At: now}
		p.observe(&p.arrived)
		p.receive(func() error { return p.sender.ReceiveDatagram(p.room.frameTime(now), b) })
	}
}

// ReceiveMessage handles a message from the peer's stream. It disconnects a peer that exceeds the rate limit.
func (p *Peer) ReceiveMessage(b []byte) {
	p.messageTokens--
	if p.messageTokens < 0 {
		p.close(protocol.CloseMisbehaved, fmt.Sprintf("more than %d stream messages a second", messageRate))
	}
	p.receive(func() error { return p.sender.ReceiveMessage(b) })
}

// receive records that the peer is alive, and then calls the handler of what has arrived.
// If the handler fails, the peer is disconnected. If it panics, the room ends.
func (p *Peer) receive(handler func() error) {
	if p.left {
		return
	}
	p.heardAt = p.room.tick
	if s := p.seat(); s != nil {
		s.heardAt = p.heardAt
		s.missed = 0 // restarts the timer that frees an absent player's seat
	}
	p.room.recovering(func() {
		if err := handler(); err != nil {
			p.close(protocol.CloseMisbehaved, err.Error())
		}
	})
}

// Closed tells the room that the connection has ended. The player's seat is held unless the player quit.
func (p *Peer) Closed(quit bool, reason string) {
	p.leave(Left{Reason: text.Plain(reason), SeatHeld: !quit})
}

// seat returns the peer's seat, or nil for a watcher.
func (p *Peer) seat() *seat {
	if p.who.Seat == model.NoSeat {
		return nil
	}
	return &p.room.seats[p.who.Seat]
}

// step runs once per tick. It passes the duration of the last tick on for the client to display, adds tokens to the
// rate limits, and disconnects a peer that has been silent for too long.
func (p *Peer) step() {
	r, seatHold := p.room, p.room.host.config.SeatHold
	p.sender.timeSync.tickTime = r.tickTime
	p.datagramTokens = min(datagramBurst, p.datagramTokens+datagramsPerTick)
	if r.tick%(r.rate.Second()/messageRate) == 0 { // messageRate times per second
		p.messageTokens = min(messageBurst, p.messageTokens+1)
	}
	if r.rate.Time(r.tick-p.heardAt) > seatHold {
		p.close(protocol.CloseSilent, fmt.Sprintf("nothing was heard for %v", seatHold))
	}
}

// refillTokens resets both rate limits, so that the peer may send a full burst.
func (p *Peer) refillTokens() { p.datagramTokens, p.messageTokens = datagramBurst, messageBurst }

// close closes the connection and removes the peer from its room. A silent or replaced player keeps the seat.
func (p *Peer) close(code protocol.CloseCode, reason string) {
	if !p.left {
		p.conn.Close(uint8(code), reason)
		p.leave(Left{Reason: reason, SeatHeld: code == protocol.CloseSuperseded || code == protocol.CloseSilent, Misbehaved: code == protocol.CloseMisbehaved})
	}
}

// leave removes the peer from its room, and reports the event. A player's seat stays reserved if the event says to hold
// it, and is otherwise freed. A watcher's place is always freed.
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
		r.freeSeat(s)
	default:
		r.releaseSlot(p.slot)
	}
	p.observe(&event)
}
