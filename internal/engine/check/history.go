// Package truth remembers what a room's world has lately been, to hold pictures against.
//
// A [History] keeps each thing's life and not each tick's frame, so that "when was this
// so?" is as cheap to ask as "what was there then?". It is filled from the host's
// frames, or from the views that a recording has of them.
package check

import (
	"cmp"
	"math"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// HistoryLength is the ticks that a history reaches back: the longest interpolation
	// buffer, at 2 updates a second, and as much again for a picture's wait.
	HistoryLength model.Tick = 512
	// Never is the tick of what has not happened.
	Never model.Tick = math.MaxInt64
	// initialPathLength is the ticks of a path that are allocated at once. Most entities live longer, and growing in steps is slow.
	initialPathLength = 128
	// pruneInterval is the ticks between sweeps for what is older than Length.
	pruneInterval = 64
)

// History is one room's recent past.
type History struct {
	Schema *protocol.Schema
	// Lifetimes has the newest life of each id, by rising id. Some have ended.
	Lifetimes []*Lifetime
	// Oldest and Newest are the ticks on hand. Both are 0 until the first frame.
	Oldest, Newest model.Tick
	// First is the tick of the first frame.
	First model.Tick
	// ChangedAt is the last tick on which the global state, the roster or a field changed.
	ChangedAt model.Tick
	// Deviations are the entities of the newest frame that have left their settled paths.
	Deviations []PathDeviation
	// FromRecording says that the history is from a recording, which lacks what the host did not draw.
	FromRecording bool
	// HostControlled returns what no input changes of an avatar. At first that is its count of resets.
	HostControlled func(avatar any) any

	started bool
	spare   []*Lifetime
	globals Versions[any]
	rounds  Versions[int]
	avatars [][HistoryLength]avatarState // by seat
}

// PathDeviation is an entity that is not where its path was settled to have it.
type PathDeviation struct {
	*Lifetime
	Precomputed model.Point
}

type avatarState struct {
	avatar, hostControlled any
	// lastUnpredictable is the last tick so far on which the avatar did what its player's inputs could not foretell.
	lastUnpredictable model.Tick
}

// NewHistory returns one that has no frame yet.
func NewHistory(schema *protocol.Schema) *History {
	return &History{
		Schema: schema, avatars: make([][HistoryLength]avatarState, schema.Seats),
		HostControlled: func(avatar any) any { return schema.Teleports(avatar) },
	}
}

// Has reports whether a tick is on hand.
func (h *History) Has(tick model.Tick) bool { return h.started && h.Oldest <= tick && tick <= h.Newest }

// Global returns the global state of a tick that is on hand.
func (h *History) Global(tick model.Tick) any { return *h.globals.At(tick) }

// Round is like Global.
func (h *History) Round(tick model.Tick) int { return *h.rounds.At(tick) }

// Avatar returns a seat's avatar on a tick that is on hand.
func (h *History) Avatar(seat model.Seat, tick model.Tick) any {
	return h.avatars[seat][historyIndex(tick)].avatar
}

// Predictable reports whether a seat's avatar followed from its player's own inputs, after one tick and up to another.
// It did not if an input came late, or if the host changed it.
func (h *History) Predictable(seat model.Seat, after, until model.Tick) bool {
	return h.Has(until) && h.avatars[seat][historyIndex(until)].lastUnpredictable <= after
}

// Lifetime returns the newest life of an id, or nil.
func (h *History) Lifetime(id model.EntityID) *Lifetime {
	i, found := slices.BinarySearchFunc(h.Lifetimes, id, func(l *Lifetime, id model.EntityID) int { return cmp.Compare(l.ID, id) })
	if !found {
		return nil
	}
	return h.Lifetimes[i]
}

func historyIndex(tick model.Tick) model.Tick { return tick & (HistoryLength - 1) }

// Add takes the host's next frame. Timely says for each seat whether its input was the one stamped for this tick.
func (h *History) Add(f *protocol.Frame, timely []bool) {
	if !h.started {
		h.First, h.Oldest = f.Tick, f.Tick
	}
	h.Newest = f.Tick
	h.Oldest = max(h.Oldest, f.Tick+h.Schema.LookAhead-HistoryLength+1)
	h.rounds.record(f.Tick, &f.Round)
	if h.globals.record(f.Tick, &f.Global) {
		h.ChangedAt = f.Tick
	}
	h.addAvatars(f, timely)
	h.mergeLifetimes(f)
	h.started = true
	if f.Tick%pruneInterval == 0 {
		h.prune()
	}
}

func (h *History) addAvatars(f *protocol.Frame, timely []bool) {
	for seat, avatar := range f.Avatars {
		before, now := &h.avatars[seat][historyIndex(f.Tick-1)], &h.avatars[seat][historyIndex(f.Tick)]
		*now = avatarState{avatar, h.HostControlled(avatar), before.lastUnpredictable}
		if !timely[seat] || !h.started || before.hostControlled != now.hostControlled {
			now.lastUnpredictable = f.Tick
		}
	}
}

func (h *History) mergeLifetimes(f *protocol.Frame) {
	old, merged := h.Lifetimes, h.spare[:0]
	h.Deviations = h.Deviations[:0]
	passBelow := func(id model.EntityID) {
		for ; len(old) > 0 && old[0].ID < id; old = old[1:] {
			if l := old[0]; l.DespawnTick == Never {
				l.DespawnTick, l.Killed = f.Tick, slices.Contains(f.Kills, l.ID)
				h.ChangedAt = f.Tick
			}
			merged = append(merged, old[0])
		}
	}
	for i := range f.Entities {
		e := &f.Entities[i]
		passBelow(e.ID)
		var life *Lifetime
		if len(old) > 0 && old[0].ID == e.ID {
			life, old = old[0], old[1:]
		}
		if life == nil || life.DespawnTick != Never {
			life = &Lifetime{ID: e.ID, SpawnTick: f.Tick, DespawnTick: Never, Previous: life, path: make([]model.EntityPose, 0, initialPathLength)}
			if !h.FromRecording && h.Schema.IsPrecomputed(&e.Fields) {
				life.Ahead = h.Schema.LookAhead
			}
		}
		if life.deviates(f.Tick, e) {
			h.Deviations = append(h.Deviations, PathDeviation{life, life.Pos(f.Tick)})
		}
		if life.add(f.Tick, e) {
			h.ChangedAt = f.Tick
		}
		merged = append(merged, life)
	}
	passBelow(math.MaxUint64)
	h.Lifetimes, h.spare = merged, h.Lifetimes
}

func (h *History) prune() {
	h.globals.prune(h.Oldest)
	h.rounds.prune(h.Oldest)
	h.Lifetimes = slices.DeleteFunc(h.Lifetimes, func(l *Lifetime) bool { return l.DespawnTick < h.Oldest })
	for _, l := range h.Lifetimes {
		l.prune(h.Oldest)
	}
}
