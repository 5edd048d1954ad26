package check

import (
	"cmp"
	"math"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// HistoryLength is how many ticks a history keeps. That covers the longest interpolation buffer at 2 updates a
	// second, and as much again for a frame that waits to be checked. It must be a power of two.
	HistoryLength model.Tick = 512
	// Never is the tick of something that has not happened.
	Never model.Tick = math.MaxInt64
	// initialPathLength is how many ticks of a new entity's path are allocated. The path then grows once to full size,
	// because growing in small steps is slow.
	initialPathLength = 128
	// pruneInterval is the number of ticks between removals of data older than HistoryLength.
	pruneInterval = 64
)

// History is one room's recent state on the host, filled from the host's frames or from a recording. It is stored by
// entity rather than by tick, so that it is cheap to find when an entity had a given value.
type History struct {
	Schema *protocol.Schema
	// Lifetimes has the newest lifetime of each entity ID, sorted by ID. It includes recently despawned entities.
	Lifetimes []*Lifetime
	// Oldest and Newest are the range of ticks that the history has. Both are 0 until the first frame.
	Oldest, Newest model.Tick
	// First is the tick of the first frame.
	First model.Tick
	// Deviations lists the entities in the newest frame that have left their precomputed paths.
	Deviations []PathDeviation
	// FromRecording reports that the history comes from a recording, which has only the visible part of the host's
	// state.
	FromRecording bool
	// HostControlled returns the part of an avatar that only the host changes, as a comparable value. The default
	// returns the avatar's teleport count.
	HostControlled func(avatar any) any

	started bool
	spare   []*Lifetime
	movedAt model.Tick // the last tick on which any entity moved or spawned
	// changedAt has, for each tick, the last tick up to then on which something changed that the stream carries.
	changedAt [HistoryLength]model.Tick
	globals   Versions[any]
	rounds    Versions[int]
	avatars   [][HistoryLength]avatarState // by seat
}

// PathDeviation is an entity that is not at its precomputed position.
type PathDeviation struct {
	*Lifetime
	Precomputed model.Point
}

type avatarState struct {
	avatar, hostControlled any
	// lastUnpredictable is the latest tick on which the avatar's state did not follow from its player's inputs alone.
	lastUnpredictable model.Tick
}

// NewHistory returns an empty history.
func NewHistory(schema *protocol.Schema) *History {
	return &History{
		Schema: schema, avatars: make([][HistoryLength]avatarState, schema.Seats),
		HostControlled: func(avatar any) any { return schema.Teleports(avatar) },
	}
}

// Has reports whether the history has the given tick.
func (h *History) Has(tick model.Tick) bool { return h.started && h.Oldest <= tick && tick <= h.Newest }

// Global returns the global state on a tick, which the history must have.
func (h *History) Global(tick model.Tick) any { return *h.globals.At(tick) }

// Round returns the round number on a tick, which the history must have.
func (h *History) Round(tick model.Tick) int { return *h.rounds.At(tick) }

// Avatar returns a seat's avatar on a tick, which the history must have.
func (h *History) Avatar(seat model.Seat, tick model.Tick) any {
	return h.avatars[seat][historyIndex(tick)].avatar
}

// Predictable reports whether a seat's avatar followed from its player's inputs alone on every tick in (after, until].
// It is false if an input arrived late, or if the host changed the avatar.
func (h *History) Predictable(seat model.Seat, after, until model.Tick) bool {
	return h.Has(until) && h.avatars[seat][historyIndex(until)].lastUnpredictable <= after
}

// Lifetime returns the newest lifetime of an entity ID, or nil.
func (h *History) Lifetime(id model.EntityID) *Lifetime {
	i, found := slices.BinarySearchFunc(h.Lifetimes, id, func(l *Lifetime, id model.EntityID) int { return cmp.Compare(l.ID, id) })
	if !found {
		return nil
	}
	return h.Lifetimes[i]
}

func historyIndex(tick model.Tick) model.Tick { return tick & (HistoryLength - 1) }

// Add records the host's next frame. For each seat, inputOnTime says whether the host used the input stamped for this
// tick.
func (h *History) Add(f *protocol.Frame, inputOnTime []bool) {
	if !h.started {
		h.First, h.Oldest = f.Tick, f.Tick
	}
	h.changedAt[historyIndex(f.Tick)] = h.changedAt[historyIndex(h.Newest)]
	h.Newest = f.Tick
	h.Oldest = max(h.Oldest, f.Tick+h.Schema.LookAhead-HistoryLength+1)
	h.rounds.record(f.Tick, &f.Round)
	if h.globals.record(f.Tick, &f.Global) {
		h.changedAt[historyIndex(f.Tick)] = f.Tick
	}
	h.addAvatars(f, inputOnTime)
	h.mergeLifetimes(f)
	h.started = true
	if f.Tick%pruneInterval == 0 {
		h.prune()
	}
}

func (h *History) addAvatars(f *protocol.Frame, inputOnTime []bool) {
	for seat, avatar := range f.Avatars {
		before, now := &h.avatars[seat][historyIndex(f.Tick-1)], &h.avatars[seat][historyIndex(f.Tick)]
		*now = avatarState{avatar, h.HostControlled(avatar), before.lastUnpredictable}
		if !inputOnTime[seat] || !h.started || before.hostControlled != now.hostControlled {
			now.lastUnpredictable = f.Tick
		}
	}
}

// mergeLifetimes updates h.Lifetimes from a frame's entities: it starts a lifetime for each new entity, extends the
// existing lifetimes, and ends the lifetimes of missing entities. Both lists are sorted by ID.
func (h *History) mergeLifetimes(f *protocol.Frame) {
	old, merged := h.Lifetimes, h.spare[:0]
	h.Deviations = h.Deviations[:0]
	despawnBelow := func(id model.EntityID) {
		for ; len(old) > 0 && old[0].ID < id; old = old[1:] {
			if l := old[0]; l.DespawnTick == Never {
				l.DespawnTick, l.Killed = f.Tick, slices.Contains(f.Kills, l.ID)
				h.changedAt[historyIndex(f.Tick)] = f.Tick
			}
			merged = append(merged, old[0])
		}
	}
	for i := range f.Entities {
		e := &f.Entities[i]
		despawnBelow(e.ID)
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
		if life.SpawnTick == f.Tick || life.Pos(f.Tick-1) != e.Pos || life.Ahead > 0 && e.Ahead.Pos != e.Pos {
			h.movedAt = f.Tick
		}
		if life.add(f.Tick, e) {
			h.changedAt[historyIndex(f.Tick)] = f.Tick
		}
		merged = append(merged, life)
	}
	despawnBelow(math.MaxUint64)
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
