package host

import (
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Arrival is a new connection.
type Arrival struct {
	Conn    Conn
	Hello   []byte
	Address string // for the log
}

// Join places a connection and has it enter its room. It returns nil if it has refused and closed it.
func (h *Host) Join(now time.Duration, conn Conn, hello []byte) *Peer {
	p := h.Admit(now, Arrival{Conn: conn, Hello: hello})
	if p != nil {
		p.Enter()
	}
	return p
}

// Admit finds a connection its place, and opens a room if need be. It returns nil if it has
// refused and closed it. Otherwise the goroutine of the peer's room must call [Peer.Enter].
func (h *Host) Admit(now time.Duration, arrival Arrival) *Peer {
	hello, err := protocol.DecodeHello(arrival.Hello)
	if err != nil {
		h.turnAway(&arrival, &Source{}, refuse(RefusedMalformed, "%v", err))
		return nil
	}
	p, refused := h.claim(now, &hello)
	if refused != nil {
		h.turnAway(&arrival, &Source{SmokeTest: hello.SmokeTest != nil}, refused)
		return nil
	}
	p.conn = arrival.Conn
	p.joined.Address = arrival.Address
	return p
}

// DrainingReason is what a newcomer is told after [Host.Drain].
const DrainingReason = "the host is shutting down: its games go on, but it takes nobody new"

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func refuse(cause RefusalCause, format string, args ...any) *Refused {
	return &Refused{Cause: cause, Reason: fmt.Sprintf(format, args...)}
}

func (h *Host) turnAway(arrival *Arrival, who *Source, refused *Refused) {
	code := protocol.CloseRefused
	switch refused.Cause {
	case RefusedMalformed:
		code = protocol.CloseMisbehaved
	case RefusedSeatGone:
		code = protocol.CloseSeatGone
	case RefusedStale:
		code = protocol.CloseSuperseded
	}
	arrival.Conn.Close(uint8(code), refused.Reason)
	refused.Address = arrival.Address
	h.config.Observe(who, refused)
}

// claim gives a client the place that its token holds, or else a new one.
func (h *Host) claim(now time.Duration, hello *protocol.Hello) (*Peer, *Refused) {
	// Before the token: a dial from the last host's game must not take the seat of a client that has started afresh.
	if hello.Resume != nil && hello.Resume.Host != "" && hello.Resume.Host != h.config.Name {
		return nil, refuse(RefusedSeatGone, "the host has restarted, and the game that you were in is gone")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.rooms {
		switch held := r.places.of(hello.Token, hello.Watch); {
		case held == nil:
		case held.generation == hello.Generation && held.dial > hello.Dial:
			return nil, refuse(RefusedStale, "a later connection has this seat")
		case held.generation > hello.Generation:
			// Its player has started another since, which a redial or a late hello must not throw out.
			return nil, refuse(RefusedSeatGone, takenOver)
		default:
			return h.newPeer(r, held, hello, true), nil
		}
	}
	r, refused := h.findVacancy(hello)
	if refused != nil {
		return nil, refused
	}
	if r.who.Room == 0 {
		h.open(r, now)
	}
	given := &place{token: hello.Token, seat: model.NoSeat}
	switch {
	case hello.Watch:
	case hello.Resume != nil:
		given.seat = hello.Resume.Seat
	default:
		given.seat = r.places.freeSeat(h.config.Schema.Seats)
	}
	r.places = append(r.places, given)
	return h.newPeer(r, given, hello, false), nil
}

func (h *Host) newPeer(r *Room, given *place, hello *protocol.Hello, resumed bool) *Peer {
	h.peers++
	given.entering++
	given.generation, given.dial = hello.Generation, hello.Dial
	p := &Peer{room: r, place: given, who: Source{r.who.Room, h.peers, hello.Name, given.seat, r.game.SmokeTest, hello.Bot}}
	p.joined.Resumed = resumed
	return p
}

// Refusal says why a player who names no room would be turned away now. It is empty if there is a seat.
func (h *Host) Refusal() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, refused := h.findVacancy(&protocol.Hello{}); refused != nil {
		return refused.Reason
	}
	return ""
}

// findVacancy holds a newcomer to the limits, and changes nothing. It may return a room that is not open yet.
func (h *Host) findVacancy(hello *protocol.Hello) (*Room, *Refused) {
	trial, limits := hello.SmokeTest != nil, &h.config.Limits
	quota, class := limits.Players, "players"
	if trial {
		quota, class = limits.SmokeTests, "smoke tests"
	}
	if h.draining {
		return nil, refuse(RefusedDraining, DrainingReason)
	}
	if trial && quota.Load == 0 {
		return nil, refuse(RefusedTest, "the host takes no smoke tests")
	}
	r, err := h.planRoom(hello)
	if err != nil {
		return nil, refuse(RefusedTest, "%v", err)
	}
	found := slices.IndexFunc(h.rooms, func(open *Room) bool { return h.suits(open, r, hello) })
	if found >= 0 {
		r = h.rooms[found]
	}
	switch used := h.used(trial); {
	case found < 0 && hello.Resume != nil && !hello.Watch:
		return nil, refuse(RefusedSeatGone, "you were away for too long, and have lost your seat")
	case found < 0 && h.needsFormerRoom(hello):
		return nil, refuse(RefusedSeatGone, "the game that you were watching has ended")
	case found < 0 && used.Rooms >= quota.Rooms:
		return nil, refuse(RefusedRooms, "the host is full: it has its limit of %s for %s", plural(quota.Rooms, "room"), class)
	case used.Clients >= quota.Clients:
		return nil, refuse(RefusedClients, "the host is full: it has its limit of %s for %s", plural(quota.Clients, "client"), class)
	case used.Load+r.crowd > quota.Load:
		return nil, refuse(RefusedLoad, "the host is full: entities times clients would pass its limit of %d for %s", quota.Load, class)
	case found < 0:
		// A new room has space for anyone.
	case hello.Watch && r.places.watchers() >= limits.Watchers:
		return nil, refuse(RefusedRoomFull, "the room is full: it has its limit of %s", plural(limits.Watchers, "watcher"))
	case !hello.Watch && !r.hasFreeSeat():
		return nil, refuse(RefusedRoomFull, "the room is full: its seats are taken, but you can join with --watch, or over SSH as the user watch")
	}
	return r, nil
}

// suits reports whether an open room is the room that a hello asks for.
// Players who name no room are paired in the oldest room that has a free seat and whose players are not all away.
func (h *Host) suits(open, asked *Room, hello *protocol.Hello) bool {
	switch resume := hello.Resume; {
	case open.ending != nil || open.game.SmokeTest != asked.game.SmokeTest || open.name != asked.name:
		return false
	case resume != nil && !hello.Watch:
		exists := resume.Seat >= 0 && int(resume.Seat) < h.config.Schema.Seats
		return open.who.Room == resume.Room && exists && !open.places.taken(resume.Seat)
	case h.needsFormerRoom(hello):
		return open.who.Room == resume.Room
	case asked.name != "" || h.config.OneRoom || hello.Watch:
		return true
	default:
		allAway := open.census.Players == 0 && open.census.HeldSeats > 0
		return open.hasFreeSeat() && !allAway
	}
}

// needsFormerRoom reports whether a reconnecting client's room can be told from other rooms only by its number.
func (h *Host) needsFormerRoom(hello *protocol.Hello) bool {
	return hello.Resume != nil && hello.Room == "" && !h.config.OneRoom
}

func (r *Room) hasFreeSeat() bool {
	return r.places.freeSeat(r.host.config.Schema.Seats) != model.NoSeat
}

// planRoom describes a room with the host's own setup and settings, or with those that a smoke test asks for.
func (h *Host) planRoom(hello *protocol.Hello) (r *Room, err error) {
	schema := h.config.Schema
	r = &Room{host: h, name: hello.Room, game: protocol.RoomConfig{Setup: h.config.Setup, Settings: h.config.Settings}}
	r.game.Seed += uint64(h.opened)
	if trial := hello.SmokeTest; trial != nil {
		r.game.Setup, r.game.SmokeTest = trial.Setup, true
		if r.game.Settings, err = h.settingsFor(trial); err != nil {
			return nil, err
		}
	} else if h.config.OneRoom {
		r.name = ""
	}
	if r.scenario, err = schema.Scenario(r.game.Setup); err != nil {
		return nil, err
	}
	r.game.Scenario = r.scenario.Name
	if r.game.Difficulty == "" && len(r.scenario.Difficulties) > 0 {
		r.game.Difficulty = r.scenario.Difficulties[0]
	}
	r.crowd = schema.Seats + r.game.Entities
	if r.scenario.MaxEntities != nil {
		r.crowd = r.scenario.MaxEntities(r.game.Entities)
	}
	return r, nil
}

func (h *Host) settingsFor(trial *protocol.SmokeTest) (settings protocol.Settings, err error) {
	if life := h.config.Limits.MaxSmokeTest; life > 0 && trial.Duration > life {
		return settings, fmt.Errorf("a smoke test may last %v on this host, and this one asks for %v", life, trial.Duration)
	}
	settings = h.config.Settings
	if trial.Profile != "" {
		if settings, err = h.config.Schema.Profile(trial.Profile); err != nil {
			return settings, err
		}
	}
	return settings.With(trial.Settings)
}

// open lists a planned room. Its game is made when the first peer enters, as that can take long.
func (h *Host) open(r *Room, now time.Duration) {
	h.opened++
	r.game.Number = h.opened
	r.who = Source{Room: h.opened, Seat: model.NoSeat, SmokeTest: r.game.SmokeTest}
	r.rate = h.config.Schema.TickRate
	r.tick = r.rate.TickAt(max(0, now))
	r.game.Tick = r.tick
	h.rooms = append(slices.Clip(h.rooms), r)
}
