// Package host is the host's state machine: rooms, seats and the tick.
//
// It has no clock, socket or goroutine. A driver tells it of peers and of what
// they send, and calls Advance at each Deadline; it answers through each peer's [Conn].
package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
	"ghostfire/snapshot/unit"
)

// maxCatchUp is how many ticks are run back to back after a stall. Beyond it
// the clock is rebased, so that no stretch of play runs unseen.
const maxCatchUp = 5

// DefaultSeatHold is long enough for a network to change under a player.
const DefaultSeatHold = 30 * time.Second

// Config describes a host.
type Config struct {
	// Name differs each time that the host starts, so that clients notice a restart.
	Name string
	// Program is the version of the program, which clients are told.
	Program string
	Schema  *snapshot.Schema
	// Setup is what players' rooms play. Each has a seed of its own, counted from this one.
	Setup    snapshot.Setup
	Settings snapshot.Settings
	// OneRoom puts all players in one room, whichever they ask for.
	OneRoom bool
	// SeatHold is how long a silent player's seat is kept.
	SeatHold time.Duration
	Limits   Limits
	Observe  func(*Who, snapshot.Event)
}

// Conn is the host's end of a connection.
type Conn interface {
	snapshot.HostConn
	Close(code uint8, reason string)
}

// Host runs rooms on one clock.
type Host struct {
	config Config
	rate   unit.Rate
	origin time.Duration // the driver's time at tick 0
	tick   unit.Tick
	work   time.Duration
	rooms  []*room         // oldest first
	opened int             // rooms, ever
	peers  snapshot.PeerID // the newest
}

// New returns a host whose tick 0 is at the driver's time 0. It gives what the config leaves out a default.
func New(config Config) (*Host, error) {
	if config.Schema == nil {
		return nil, errors.New("the host has no Schema")
	}
	if config.Settings == (snapshot.Settings{}) {
		config.Settings, _ = config.Schema.Profile(snapshot.DefaultProfile)
	}
	if config.Settings.TickRate != config.Schema.TickRate {
		return nil, fmt.Errorf("the settings are for %d ticks a second, and the game has %d", config.Settings.TickRate, config.Schema.TickRate)
	}
	config.SeatHold = cmp.Or(config.SeatHold, DefaultSeatHold)
	config.Limits = cmp.Or(config.Limits, DefaultLimits())
	if config.Observe == nil {
		config.Observe = func(*Who, snapshot.Event) {}
	}
	_, err := config.Schema.Scenario(config.Setup)
	return &Host{config: config, rate: config.Schema.TickRate}, err
}

// Idle reports whether there are no rooms, so that Advance need not be called.
func (h *Host) Idle() bool { return len(h.rooms) == 0 }

// Deadline returns when the next tick is due.
func (h *Host) Deadline() time.Duration { return h.origin + h.rate.Time(h.tick+1) }

// Advance runs the ticks that are due, and returns how many that was.
func (h *Host) Advance(now time.Duration) (ticks int) {
	if behind := h.rate.TickAt(max(0, now-h.origin)) - h.tick; behind > maxCatchUp {
		skipped := now - h.origin - h.rate.Time(h.tick+maxCatchUp)
		h.origin += skipped
		h.config.Observe(&Who{}, &snapshot.Rebased{Skipped: skipped})
		for _, r := range h.rooms {
			for _, p := range r.peers {
				p.refill() // what piled up in the stall was no flood
				p.sender.Rebase(skipped)
			}
		}
	}
	for ; h.Deadline() <= now; ticks++ {
		h.tick++
		for _, r := range h.rooms {
			r.guard(r.step)
		}
		h.rooms = slices.DeleteFunc(h.rooms, (*room).closeIfEmpty)
	}
	return ticks
}

// SetTickTime gives the time that the last tick took, which only the driver can know.
func (h *Host) SetTickTime(d time.Duration) { h.work = d }

// Stop tells every client that the host is going away.
func (h *Host) Stop() {
	for _, r := range h.rooms {
		r.end(admission.Stopped, "the host has stopped")
		r.closeIfEmpty()
	}
	h.rooms = nil
}

// Census counts what a host holds.
type Census struct{ Rooms, TrialRooms, Players, Watchers, HeldSeats, Entities int }

// Census counts what the host holds now.
func (h *Host) Census() (c Census) {
	for _, r := range h.rooms {
		if r.trial {
			c.TrialRooms++
		} else {
			c.Rooms++
		}
		c.Entities += len(r.source.Frame().Entities)
		watchers := r.watchers()
		c.Watchers += watchers
		c.Players += len(r.peers) - watchers
		for i := range r.seats {
			if s := &r.seats[i]; s.taken() && s.peer == nil {
				c.HeldSeats++
			}
		}
	}
	return c
}
