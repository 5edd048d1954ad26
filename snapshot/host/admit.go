package host

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
	"ghostfire/snapshot/text"
	"ghostfire/snapshot/unit"
)

// Limits bounds a host. Smoke tests have a quota of their own, so they never take a player's place.
type Limits struct {
	Players, Trials Quota
	Watchers        int           // in a room
	TrialLife       time.Duration // the longest smoke test; 0 is for ever
}

// trialGrace is how much longer than TrialLife a room may last: a test's time runs from when its last bot is in.
const trialGrace = 30 * time.Second

// Quota bounds one class of rooms.
type Quota struct {
	Rooms, Clients int
	// Load is the sum, over clients, of the entities in their rooms. That is what a tick's work grows with.
	Load int
}

// DefaultLimits is about what one core can step in a tick's 22 ms, with both quotas full.
func DefaultLimits() Limits {
	quota := Quota{Rooms: 256, Clients: 512, Load: 30_000}
	return Limits{Players: quota, Trials: quota, Watchers: 8, TrialLife: 10 * time.Minute}
}

// Join takes a new connection and its hello. It returns nil if it has refused and closed it.
func (h *Host) Join(now time.Duration, conn Conn, greeting []byte) *Peer {
	if h.Idle() {
		h.tick = max(h.tick, h.rate.TickAt(max(0, now-h.origin)))
	}
	hello, err := admission.Decode(greeting)
	if err != nil {
		return h.refuse(conn, admission.Misbehaved, err)
	}
	// Before the token: a dial from the last host's game must not take the seat of a client that has started afresh.
	if hello.Host != "" && hello.Host != h.config.Name {
		return h.refuse(conn, admission.SeatGone, errors.New("the host has restarted, and the game that you were in is gone"))
	}
	if r, seat := h.findSeat(hello.Token); r != nil && !hello.Watch {
		return r.admit(conn, &hello, seat, true)
	}
	if r := h.findWatcher(hello.Token); r != nil && hello.Watch {
		return r.admit(conn, &hello, unit.NoSeat, true)
	}
	if hello.Host != "" && !hello.Watch {
		return h.refuse(conn, admission.SeatGone, fmt.Errorf("your seat was given up after %v away", h.config.SeatHold))
	}
	r, seat, err := h.place(&hello)
	if err != nil {
		return h.refuse(conn, admission.Refused, err)
	}
	return r.admit(conn, &hello, seat, false)
}

func (h *Host) refuse(conn Conn, code admission.Code, why error) *Peer {
	conn.Close(uint8(code), why.Error())
	h.config.Observe(&Who{}, &snapshot.Refused{Reason: why.Error()})
	return nil
}

func (h *Host) findSeat(token string) (*room, unit.Seat) {
	for _, r := range h.rooms {
		for i := range r.seats {
			if sameToken(r.seats[i].token, token) {
				return r, unit.Seat(i)
			}
		}
	}
	return nil, unit.NoSeat
}

// findWatcher returns the room in which an earlier connection of a watcher still takes a place.
func (h *Host) findWatcher(token string) *room {
	for _, r := range h.rooms {
		for _, p := range r.peers {
			if p.who.Seat == unit.NoSeat && sameToken(p.token, token) {
				return r
			}
		}
	}
	return nil
}

func sameToken(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// place finds a newcomer a room, which it opens if need be, and a seat in it.
func (h *Host) place(hello *admission.Hello) (*room, unit.Seat, error) {
	v, err := h.findVacancy(hello)
	if err != nil {
		return nil, 0, err
	}
	r := v.room
	if r == nil {
		r = h.open(v)
	}
	if hello.Watch {
		return r, unit.NoSeat, nil
	}
	return r, r.freeSeat(), nil
}

// refusal says why a player who names no room would be turned away now. It is empty if there is a seat.
func (h *Host) refusal() string {
	_, err := h.findVacancy(&admission.Hello{})
	if err != nil {
		return text.Cut(err.Error(), snapshot.MaxRemark)
	}
	return ""
}

// vacancy is where a newcomer can go: into a room, or if that is nil, into a new one as the rest describes.
type vacancy struct {
	room     *room
	name     string
	game     snapshot.Room
	scenario *snapshot.Scenario
	crowd    int
}

// findVacancy holds a newcomer to the limits. It changes nothing.
func (h *Host) findVacancy(hello *admission.Hello) (*vacancy, error) {
	trial, name := hello.Trial != nil, hello.Room
	quota, class := h.config.Limits.Players, "players"
	if trial {
		quota, class = h.config.Limits.Trials, "smoke tests"
	} else if h.config.OneRoom {
		name = ""
	}
	var used Quota
	var found *room
	for _, r := range h.rooms {
		if r.trial != trial {
			continue
		}
		used = Quota{used.Rooms + 1, used.Clients + r.clients(), used.Load + r.clients()*r.crowd}
		// Those who name no room are paired in the oldest that has a seat.
		if found == nil && r.name == name && (name != "" || h.config.OneRoom || hello.Watch || r.freeSeat() != unit.NoSeat) {
			found = r
		}
	}
	v, err := h.gameFor(hello.Trial)
	if err != nil {
		return nil, err
	}
	v.room, v.name = found, name
	if found != nil {
		v.crowd = found.crowd
	}
	switch {
	case found == nil && used.Rooms >= quota.Rooms:
		return nil, fmt.Errorf("the host is full: it has its limit of %d rooms for %s", quota.Rooms, class)
	case used.Clients >= quota.Clients:
		return nil, fmt.Errorf("the host is full: it has its limit of %d clients for %s", quota.Clients, class)
	case used.Load+v.crowd > quota.Load:
		return nil, fmt.Errorf("the host is full: entities times clients would pass its limit of %d for %s", quota.Load, class)
	case found == nil:
		// A new room has space for anyone.
	case hello.Watch && found.watchers() >= h.config.Limits.Watchers:
		return nil, fmt.Errorf("the room is full: it has its limit of %d watchers", h.config.Limits.Watchers)
	case !hello.Watch && found.freeSeat() == unit.NoSeat:
		return nil, errors.New("the room is full: its seats are taken, but you can join with --watch, or over SSH as the user watch")
	}
	return v, nil
}

// gameFor returns a new room with the host's own setup and settings, or with those that a smoke test asks for.
func (h *Host) gameFor(trial *admission.Trial) (v *vacancy, err error) {
	schema := h.config.Schema
	v = &vacancy{game: snapshot.Room{Setup: h.config.Setup, Settings: h.config.Settings, Tick: h.tick}}
	v.game.Seed += uint64(h.opened)
	if trial != nil {
		v.game.Setup, v.game.Trial = trial.Setup, true
		if v.game.Settings, err = h.settingsFor(trial); err != nil {
			return nil, err
		}
	}
	if v.scenario, err = schema.Scenario(v.game.Setup); err != nil {
		return nil, err
	}
	v.game.Scenario = v.scenario.Name
	v.crowd = schema.Seats + v.game.Entities
	if v.scenario.Crowd != nil {
		v.crowd = v.scenario.Crowd(v.game.Entities)
	}
	return v, nil
}

func (h *Host) settingsFor(trial *admission.Trial) (settings snapshot.Settings, err error) {
	if life := h.config.Limits.TrialLife; life > 0 && trial.Duration > life {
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

func (h *Host) open(v *vacancy) *room {
	h.opened++
	schema := h.config.Schema
	r := &room{
		host: h, who: Who{Room: h.opened, Seat: unit.NoSeat}, name: v.name, trial: v.game.Trial,
		scenario: v.scenario, settings: v.game.Settings, crowd: v.crowd, openedAt: h.tick,
		source: schema.NewSource(v.game), seats: make([]seat, schema.Seats), pilots: make([]snapshot.Pilot, schema.Seats),
	}
	h.rooms = append(h.rooms, r)
	h.config.Observe(&r.who, &snapshot.RoomOpened{Name: r.name, Trial: r.trial, Scenario: r.scenario})
	return r
}
