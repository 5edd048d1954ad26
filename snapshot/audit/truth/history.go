// Package truth remembers what a room's world has lately been, to hold pictures against.
//
// A [History] keeps each thing's life and not each tick's frame, so that "when was this
// so?" is as cheap to ask as "what was there then?". It is filled from the host's
// frames, or from the views that a recording has of them.
package truth

import (
	"cmp"
	"math"
	"slices"

	"ghostfire/world"
)

const (
	// Length is the ticks that a history reaches back: the longest interpolation
	// buffer, at 2 updates a second, and as much again for a picture's wait.
	Length world.Tick = 512
	// Never is the tick of what has not happened.
	Never world.Tick = math.MaxInt64
	// pruneGap is the ticks between sweeps for what is older than Length.
	pruneGap = 64
)

// History is one room's recent past. Its zero value is ready.
type History struct {
	// Lives has the newest life of each id, by rising id. Some have ended.
	Lives []*Life
	// Oldest and Newest are the ticks on hand. Both are 0 until the first frame.
	Oldest, Newest world.Tick
	// First is the tick of the first frame.
	First world.Tick
	// ChangedAt is the last tick on which the round, the roster or a trait changed.
	ChangedAt world.Tick
	// Sketchy says that the history is from a recording, which lacks what the host did not draw.
	Sketchy bool

	started bool
	spare   []*Life
	rounds  Versions[world.Round]
	ships   [world.Seats][Length]shipState
	shots
}

type shipState struct {
	ship world.Ship
	// surprisedAt is the last tick so far on which the ship did what its player's inputs could not foretell.
	surprisedAt world.Tick
}

// Add takes the host's next frame. Timely says for each seat whether its input was the one stamped for this tick.
func (h *History) Add(f *world.Frame, timely [world.Seats]bool) {
	h.addEntities(f, timely)
	h.addVolleys(f)
}

// AddView takes a recorded frame. The view has what was drawn of the volleys and lasers, which the frame lacks.
func (h *History) AddView(f *world.Frame, timely [world.Seats]bool, view *world.View) {
	h.Sketchy = true
	h.addEntities(f, timely)
	h.addDrawnShots(f.Tick, view)
}

// Has reports whether a tick is on hand.
func (h *History) Has(tick world.Tick) bool { return h.started && h.Oldest <= tick && tick <= h.Newest }

// Round returns the scoreboard of a tick that is on hand.
func (h *History) Round(tick world.Tick) *world.Round { return h.rounds.At(tick) }

// Ship returns a seat's ship on a tick that is on hand.
func (h *History) Ship(seat world.Seat, tick world.Tick) *world.Ship {
	return &h.ships[seat][ring(tick)].ship
}

// Foreseeable reports whether a seat's ship followed from its player's own inputs, after one tick and up to another.
// It did not if an input came late, or if the host stopped, moved or upgraded the ship.
func (h *History) Foreseeable(seat world.Seat, after, until world.Tick) bool {
	return h.Has(until) && h.ships[seat][ring(until)].surprisedAt <= after
}

// Life returns the newest life of an id, or nil.
func (h *History) Life(id world.EntityID) *Life {
	i, found := slices.BinarySearchFunc(h.Lives, id, func(l *Life, id world.EntityID) int { return cmp.Compare(l.ID, id) })
	if !found {
		return nil
	}
	return h.Lives[i]
}

func ring(tick world.Tick) world.Tick { return tick & (Length - 1) }

func (h *History) addEntities(f *world.Frame, timely [world.Seats]bool) {
	if !h.started {
		h.First, h.Oldest = f.Tick, f.Tick
	}
	h.Newest = f.Tick
	h.Oldest = max(h.Oldest, f.Tick-Length+1)
	if h.rounds.note(f.Tick, &f.Round) {
		h.ChangedAt = f.Tick
	}
	h.addShips(f, timely)
	h.mergeLives(f)
	h.started = true
	if f.Tick%pruneGap == 0 {
		h.prune()
	}
}

func (h *History) addShips(f *world.Frame, timely [world.Seats]bool) {
	for seat := range f.Ships {
		before, now := &h.ships[seat][ring(f.Tick-1)], &h.ships[seat][ring(f.Tick)]
		*now = shipState{f.Ships[seat], before.surprisedAt}
		if !timely[seat] || !h.started || hostsSay(&before.ship) != hostsSay(&now.ship) {
			now.surprisedAt = f.Tick
		}
	}
}

// hostsSay returns the part of a ship that no input changes.
func hostsSay(s *world.Ship) world.Ship {
	return world.Ship{Flying: s.Flying, Resets: s.Resets, Spread: s.Spread, Rate: s.Rate, Power: s.Power}
}

func (h *History) mergeLives(f *world.Frame) {
	old, merged := h.Lives, h.spare[:0]
	passBelow := func(id world.EntityID) {
		for ; len(old) > 0 && old[0].ID < id; old = old[1:] {
			if l := old[0]; l.Died == Never {
				l.Died, l.Killed = f.Tick, slices.Contains(f.Kills, l.ID)
				h.ChangedAt = f.Tick
			}
			merged = append(merged, old[0])
		}
	}
	for i := range f.Entities {
		e := &f.Entities[i]
		passBelow(e.ID)
		var life *Life
		if len(old) > 0 && old[0].ID == e.ID {
			life, old = old[0], old[1:]
		}
		if life == nil || life.Died != Never {
			life = &Life{ID: e.ID, Born: f.Tick, Died: Never, Earlier: life}
		}
		if life.add(f.Tick, e) {
			h.ChangedAt = f.Tick
		}
		merged = append(merged, life)
	}
	passBelow(math.MaxUint64)
	h.Lives, h.spare = merged, h.Lives
}

func (h *History) prune() {
	h.rounds.prune(h.Oldest)
	h.Lives = slices.DeleteFunc(h.Lives, func(l *Life) bool { return l.Died < h.Oldest })
	for _, l := range h.Lives {
		l.prune(h.Oldest)
	}
	h.pruneShots(h.Oldest)
}
