// Package host is the host's state machine: rooms, seats and their ticks.
//
// It has no clock, socket or goroutine. A driver tells it of peers and of what
// they send, and advances each room at its deadline; it answers through each peer's [Conn].
//
// A [Room] and its peers belong to one goroutine at a time. Rooms share only the
// [Host]'s list of who has which place, whose lock is never held across a step,
// so no room waits for another.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// DefaultSeatHold is long enough for a network to change under a player.
const DefaultSeatHold = 30 * time.Second

// RoomHold is how long a seat is kept while nobody is playing on without its player. It outlasts a phone call.
const RoomHold = 15 * time.Minute

// Config describes a host.
type Config struct {
	// Name differs each time that the host starts, so that clients notice a restart.
	Name string
	// Program is the version of the program, which clients are told.
	Program string
	Schema  *protocol.Schema
	// Setup is what players' rooms play. Each has a seed of its own, counted from this one.
	Setup    model.Setup
	Settings protocol.Settings
	// OneRoom puts all players in one room, whichever they ask for.
	OneRoom bool
	// SeatHold is how long a silent player's seat is kept while a partner plays on.
	SeatHold time.Duration
	Limits   Limits
	// Observe hears each room's events in order. Those of different rooms may come at the same time.
	Observe func(*Source, protocol.Event)
}

// Conn is the host's end of a connection.
type Conn interface {
	protocol.HostConn
	Close(code uint8, reason string)
}

// Host gives out places in rooms. Its methods are safe for concurrent use,
// but for Join, Advance, Deadline and Sources, which are for a driver that has one goroutine.
type Host struct {
	config Config

	mu       sync.Mutex
	rooms    []*Room         // oldest first; replaced and never changed, so that a reader needs no copy
	opened   int             // rooms, ever
	peers    protocol.PeerID // the newest
	draining bool
	retuned  *protocol.Settings // replaces the config's; nil until Retune
}

// New returns a host whose tick 0 is at the driver's time 0. It gives what the config leaves out a default.
func New(config Config) (*Host, error) {
	if config.Schema == nil {
		return nil, errors.New("the host has no Schema")
	}
	if config.Settings == (protocol.Settings{}) {
		config.Settings, _ = config.Schema.Profile(protocol.DefaultProfile)
	}
	if config.Settings.TickRate != config.Schema.TickRate {
		return nil, fmt.Errorf("the settings are for %d ticks a second, and the game has %d", config.Settings.TickRate, config.Schema.TickRate)
	}
	config.SeatHold = cmp.Or(config.SeatHold, DefaultSeatHold)
	config.Limits = cmp.Or(config.Limits, DefaultLimits())
	if config.Observe == nil {
		config.Observe = func(*Source, protocol.Event) {}
	}
	_, err := config.Schema.Scenario(config.Setup)
	return &Host{config: config}, err
}

// Config returns the host's, with its defaults filled in.
func (h *Host) Config() Config { return h.config }

// SetProfile gives players' rooms another profile, from their next tick. Their games go on, and each client gets a new welcome.
func (h *Host) SetProfile(profile string) error {
	settings, err := h.config.Schema.Profile(profile)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.retuned = &settings
	return nil
}

func (h *Host) retunedSettings() *protocol.Settings {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.retuned
}

// Drain turns away all newcomers from now on. Whoever has a place can still come back to it.
func (h *Host) Drain() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.draining = true
}

// Draining reports whether Drain has been called.
func (h *Host) Draining() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.draining
}

func (h *Host) openRooms() []*Room {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.rooms
}

// Idle reports whether there are no rooms.
func (h *Host) Idle() bool { return len(h.openRooms()) == 0 }

// Deadline returns when the next tick of any room is due, which is never while the host is idle.
func (h *Host) Deadline() time.Duration {
	next := time.Duration(math.MaxInt64)
	for _, r := range h.openRooms() {
		next = min(next, r.Deadline())
	}
	return next
}

// Advance advances every room, oldest first.
func (h *Host) Advance(now time.Duration) {
	for _, r := range h.openRooms() {
		r.Advance(now)
	}
}

// Worlds yields what each room steps.
func (h *Host) Worlds(yield func(protocol.World) bool) {
	for _, r := range h.openRooms() {
		if r.source != nil && !yield(r.source) {
			return
		}
	}
}

// closeIfEmpty takes a room off the list, unless somebody has a place in it.
func (h *Host) closeIfEmpty(r *Room) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(r.places) > 0 {
		return false
	}
	h.rooms = slices.DeleteFunc(slices.Clone(h.rooms), func(other *Room) bool { return other == r })
	return true
}
