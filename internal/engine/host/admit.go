package host

import (
	"crypto/subtle"
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Arrival is a new connection and its first message.
type Arrival struct {
	Conn    Conn
	Hello   []byte
	Address string // for the log
}

// Join is [Host.Admit] followed by [Peer.Enter], for a driver with one goroutine. It returns nil if the connection was
// refused.
func (h *Host) Join(now time.Duration, conn Conn, hello []byte) *Peer {
	p := h.Admit(now, Arrival{Conn: conn, Hello: hello})
	if p != nil {
		p.Enter()
	}
	return p
}

// Admit reserves a seat or a watcher's place for a new connection, opening a room if necessary.
// The room's goroutine must then call [Peer.Enter]. If the connection is refused, Admit closes it and returns nil.
func (h *Host) Admit(now time.Duration, arrival Arrival) *Peer {
	hello, err := protocol.DecodeHello(arrival.Hello)
	if err != nil {
		h.reject(&arrival, &Source{}, refuse(RefusedMalformed, "%v", err))
		return nil
	}
	if reason := h.config.Schema.Incompatibility(&hello); reason != "" {
		h.reject(&arrival, &Source{SmokeTest: hello.SmokeTest != nil}, refuse(RefusedVersion, "%s", reason))
		return nil
	}
	p, refused := h.claimSlot(now, &hello)
	if refused != nil {
		h.reject(&arrival, &Source{SmokeTest: hello.SmokeTest != nil}, refused)
		return nil
	}
	p.conn = arrival.Conn
	p.joined.Address = arrival.Address
	return p
}

// DrainingReason is the refusal that new clients get after [Host.Drain].
const DrainingReason = "the host is shutting down: running games continue, but new players cannot join"

// plural returns a count and its noun, such as "1 room" or "2 rooms".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// refuse builds a refusal whose reason is formatted as by fmt.Sprintf.
func refuse(cause RefusalCause, format string, args ...any) *Refused {
	return &Refused{Cause: cause, Reason: fmt.Sprintf(format, args...)}
}

// reject closes a refused connection with the matching close code, and reports the refusal to the observer.
func (h *Host) reject(arrival *Arrival, who *Source, refused *Refused) {
	code := protocol.CloseRefused
	switch refused.Cause {
	case RefusedMalformed:
		code = protocol.CloseMisbehaved
	case RefusedVersion:
		code = protocol.CloseIncompatible
	case RefusedSeatGone:
		code = protocol.CloseSeatGone
	case RefusedStale:
		code = protocol.CloseSuperseded
	}
	arrival.Conn.Close(uint8(code), refused.Reason)
	refused.Address = arrival.Address
	h.config.Observe(who, refused)
}

// claimSlot finds a connecting client its slot, which is a seat or a watcher's place in a room, and returns a peer for
// the connection. A client whose token already holds a slot gets that slot back. Any other client gets a new slot.
// claimSlot returns a refusal if a newer connection has the slot, or if no slot is available.
func (h *Host) claimSlot(now time.Duration, hello *protocol.Hello) (*Peer, *Refused) {
	// Check this before the token. The player may have rejoined the restarted host with the same token, and a delayed
	// reconnection from the old game must not take that new seat.
	if hello.Resume != nil && hello.Resume.Host != "" && hello.Resume.Host != h.config.Name {
		return nil, refuse(RefusedSeatGone, "the host has restarted, and the game that you were in is gone")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	// Look for the token's slot. generation counts the player's client processes, and dial counts one client's dials.
	for _, r := range h.rooms {
		switch held := r.slots.find(hello.Token, hello.Watch); {
		case held == nil: // try the next room
		case held.generation == hello.Generation && held.dial > hello.Dial:
			// This client has dialled again since it sent this hello.
			return nil, refuse(RefusedStale, "a later connection has this seat")
		case held.generation > hello.Generation:
			// The player has since started a newer client, which this older client must not displace.
			return nil, refuse(RefusedSeatGone, takenOver)
		default:
			return h.newPeer(r, held, hello, true), nil // true: the client resumes its slot
		}
	}
	// The token has no slot, so find a room and grant a new slot.
	r, refused := h.findRoom(hello)
	if refused != nil {
		return nil, refused
	}
	if r.who.Room == 0 { // the room has no number until it is opened
		h.open(r, now)
	}
	granted := &slot{token: hello.Token, seat: model.NoSeat}
	switch {
	case hello.Watch: // a watcher has no seat
	case hello.Resume != nil:
		granted.seat = hello.Resume.Seat
	default:
		granted.seat = r.slots.firstFreeSeat(h.config.Schema.Seats)
	}
	r.slots = append(r.slots, granted)
	return h.newPeer(r, granted, hello, false), nil // false: the slot is new, not resumed
}

// newPeer creates the peer for a connection that has been granted a seat or a watcher's place. It records the hello's
// counters in the slot, so that older hellos are refused from now on. The caller holds the host's lock.
func (h *Host) newPeer(r *Room, granted *slot, hello *protocol.Hello, resumed bool) *Peer {
	h.lastPeerID++
	granted.pending++
	granted.generation, granted.dial = hello.Generation, hello.Dial
	p := &Peer{room: r, slot: granted, who: Source{r.who.Room, h.lastPeerID, hello.Name, granted.seat, r.config.SmokeTest, hello.Bot}}
	p.joined.Resumed = resumed
	p.hasLevel = hello.Resume != nil && hello.Resume.Host != ""
	return p
}

// Refusal returns why a player who names no room would be refused now, or "" if a seat is available.
func (h *Host) Refusal() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, refused := h.findRoom(&protocol.Hello{}); refused != nil {
		return refused.Reason
	}
	return ""
}

// findRoom picks the room for a client that has no slot yet, and checks the limits. It changes nothing, so the room
// that it returns may still need to be opened. The caller holds the host's lock.
func (h *Host) findRoom(hello *protocol.Hello) (*Room, *Refused) {
	smokeTest, limits := hello.SmokeTest != nil, &h.config.Limits
	// Players and smoke tests have separate quotas.
	quota, class := limits.Players, "players"
	if smokeTest {
		quota, class = limits.SmokeTests, "smoke tests"
	}
	if h.draining {
		return nil, refuse(RefusedDraining, DrainingReason)
	}
	if smokeTest && quota.Load == 0 {
		return nil, refuse(RefusedTest, "the host does not allow smoke tests")
	}
	// Plan a new room, and use it unless an open room matches.
	r, err := h.planRoom(hello)
	if err != nil {
		return nil, refuse(RefusedTest, "%v", err)
	}
	index := slices.IndexFunc(h.rooms, func(open *Room) bool { return h.matches(open, r, hello) })
	isNew := index < 0
	if !isNew {
		r = h.rooms[index]
	}
	// A reconnecting client needs its former room, so a new room is no use to it. Then check the host's and the room's limits.
	switch used := h.usage(smokeTest); {
	case isNew && hello.Resume != nil && !hello.Watch:
		return nil, refuse(RefusedSeatGone, "you were away for too long, and have lost your seat")
	case isNew && h.needsFormerRoom(hello):
		return nil, refuse(RefusedSeatGone, "the game that you were watching has ended")
	case isNew && used.Rooms >= quota.Rooms:
		return nil, refuse(RefusedRooms, "the host is full: it has its limit of %s for %s", plural(quota.Rooms, "room"), class)
	case used.Clients >= quota.Clients:
		return nil, refuse(RefusedClients, "the host is full: it has its limit of %s for %s", plural(quota.Clients, "client"), class)
	case used.Load+r.maxEntities > quota.Load:
		return nil, refuse(RefusedLoad, "the host is full: entities times clients would pass its limit of %d for %s", quota.Load, class)
	case isNew:
		// A new room has space for any client.
	case hello.Watch && r.slots.count(model.NoSeat) >= limits.Watchers:
		return nil, refuse(RefusedRoomFull, "the room is full: it has its limit of %s", plural(limits.Watchers, "watcher"))
	case !hello.Watch && !r.hasFreeSeat():
		return nil, refuse(RefusedRoomFull, protocol.SeatsTakenReason)
	}
	return r, nil
}

// matches reports whether an open room suits a hello, given the room that planRoom made for that hello. A reconnecting
// player needs its former room and seat. A player who names no room needs a free seat in a room whose players are not
// all away.
func (h *Host) matches(open, planned *Room, hello *protocol.Hello) bool {
	switch resume := hello.Resume; {
	case open.endReason != nil || open.config.SmokeTest != planned.config.SmokeTest || open.name != planned.name:
		return false
	case resume != nil && !hello.Watch: // a reconnecting player
		validSeat := resume.Seat >= 0 && int(resume.Seat) < h.config.Schema.Seats
		return open.who.Room == resume.Room && validSeat && open.slots.count(resume.Seat) == 0
	case h.needsFormerRoom(hello): // a reconnecting watcher
		return open.who.Room == resume.Room
	case planned.name != "" || h.config.OneRoom || hello.Watch:
		// The client has no other room to go to, or needs no seat. findRoom checks for space.
		return true
	default:
		allAway := open.counts.Players == 0 && open.counts.HeldSeats > 0
		return open.hasFreeSeat() && !allAway
	}
}

// needsFormerRoom reports whether a client is reconnecting to an unnamed room, which only the room's number
// identifies.
func (h *Host) needsFormerRoom(hello *protocol.Hello) bool {
	return hello.Resume != nil && hello.Room == "" && !h.config.OneRoom
}

func (r *Room) hasFreeSeat() bool {
	return r.slots.firstFreeSeat(r.host.config.Schema.Seats) != model.NoSeat
}

// planRoom returns the room that would be opened for a hello, without opening it. The room has the host's setup and
// settings, unless a smoke test asks for others.
func (h *Host) planRoom(hello *protocol.Hello) (r *Room, err error) {
	schema := h.config.Schema
	r = &Room{host: h, name: hello.Room, config: protocol.RoomConfig{Setup: h.config.Setup, Settings: h.config.Settings}}
	r.config.Seed += uint64(h.opened) // each room plays a different game
	// With OneRoom, all players share the unnamed room, but a smoke test still gets its own.
	if smokeTest := hello.SmokeTest; smokeTest != nil {
		r.config.Setup, r.config.SmokeTest = smokeTest.Setup, true
		if r.config.Settings, err = h.settingsFor(smokeTest); err != nil {
			return nil, err
		}
	} else if h.config.OneRoom {
		r.name = ""
	}
	// Look up the scenario, and default to its first difficulty.
	if r.scenario, err = schema.Scenario(r.config.Setup); err != nil {
		return nil, err
	}
	r.config.Scenario = r.scenario.Name
	if r.config.Difficulty == "" && len(r.scenario.Difficulties) > 0 {
		r.config.Difficulty = r.scenario.Difficulties[0]
	}
	// Estimate how many entities the room will have, for the host's load limit.
	r.maxEntities = schema.Seats + r.config.Entities
	if r.scenario.MaxEntities != nil {
		r.maxEntities = r.scenario.MaxEntities(r.config.Entities)
	}
	return r, nil
}

// settingsFor returns the settings that a smoke test asks for. It fails if they are invalid or if the test is too
// long.
func (h *Host) settingsFor(smokeTest *protocol.SmokeTest) (settings protocol.Settings, err error) {
	if lifetime := h.config.Limits.MaxSmokeTest; lifetime > 0 && smokeTest.Duration > lifetime {
		return settings, fmt.Errorf("a smoke test may last %v on this host, but the test asks for %v", lifetime, smokeTest.Duration)
	}
	settings = h.config.Settings
	if smokeTest.Profile != "" {
		if settings, err = h.config.Schema.Profile(smokeTest.Profile); err != nil {
			return settings, err
		}
	}
	return settings.With(smokeTest.Settings)
}

// open adds a planned room to the host's list. Creating the world can be slow, so that waits until the first peer
// enters, when the host's lock is not held.
func (h *Host) open(r *Room, now time.Duration) {
	h.opened++
	r.config.Number = h.opened
	r.who = Source{Room: h.opened, Seat: model.NoSeat, SmokeTest: r.config.SmokeTest}
	r.rate = h.config.Schema.TickRate
	r.tick = r.rate.TickAt(max(0, now))
	r.config.Tick = r.tick
	h.rooms = append(slices.Clip(h.rooms), r) // Clip forces a copy, because readers use the list without the lock
}

// slot is a client's claim on a room, as a player or as a watcher. A player's slot outlives the connection, so that
// the player can reconnect.
type slot struct {
	token string
	seat  model.Seat // NoSeat for a watcher
	// pending counts the connections that were admitted to this slot but have not entered the room yet.
	pending int
	// generation and dial come from the newest hello that claimed the slot.
	generation int
	dial       int
	session    *session // nil until a connection has entered the room
}

// slotList is the slots of one room. The host's lock guards it.
type slotList []*slot

// find returns the slot that a token holds, or nil. It looks only at watchers' slots or only at players' slots.
// The comparison takes constant time, because the token is a secret.
func (slots slotList) find(token string, watching bool) *slot {
	for _, s := range slots {
		if subtle.ConstantTimeCompare([]byte(s.token), []byte(token)) == 1 && watching == (s.seat == model.NoSeat) {
			return s
		}
	}
	return nil
}

// count returns how many slots hold a seat. For NoSeat, that is the number of watchers.
func (slots slotList) count(seat model.Seat) (n int) {
	for _, s := range slots {
		if s.seat == seat {
			n++
		}
	}
	return n
}

// firstFreeSeat returns the lowest seat that no slot holds, or NoSeat if all the seats are taken.
func (slots slotList) firstFreeSeat(seats int) model.Seat {
	for seat := range model.Seat(seats) {
		if slots.count(seat) == 0 {
			return seat
		}
	}
	return model.NoSeat
}

// noteEntered records that a connection which was admitted to a slot has now entered the room.
// The slot cannot be released while such connections are outstanding.
func (r *Room) noteEntered(s *slot) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	s.pending--
}

// releaseSlot gives up a client's seat or watcher's place, unless a new connection for it is about to enter the room.
func (r *Room) releaseSlot(s *slot) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	if s.pending == 0 {
		r.slots = slices.DeleteFunc(r.slots, func(other *slot) bool { return other == s })
		r.closeSession(s.session)
	}
}
