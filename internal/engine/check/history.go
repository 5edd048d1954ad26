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
	// aboveAllIDs ends a merge of two lists that are sorted by entity ID.
	aboveAllIDs model.EntityID = math.MaxUint64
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
	// deviations lists the entities in the newest frame that have left their precomputed paths.
	deviations []pathDeviation
	// FromRecording reports that the history comes from a recording, which has only the visible part of the host's
	// state.
	FromRecording bool
	// HostControlled returns the part of an avatar that only the host changes, as a comparable value. The default
	// returns the avatar's teleport count.
	HostControlled func(avatar any) any

	started bool
	spare   []*Lifetime
	movedAt model.Tick // the last tick on which any entity moved or spawned
	globals Versions[any]
	levels  Versions[*protocol.Level]
	avatars [][HistoryLength]avatarState // by seat
}

// pathDeviation is an entity that is not at its precomputed position.
type pathDeviation struct {
	*Lifetime
	precomputed model.Point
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

// streamStateDiffers reports whether two ticks differ in what the stream carries: the global state, which entities
// exist, and their fields.
func (h *History) streamStateDiffers(from, to model.Tick) bool {
	for _, life := range h.Lifetimes {
		before, after := life.At(from), life.At(to)
		if (before == nil) != (after == nil) {
			return true
		}
		if before != nil && *before.Fields.At(from) != *after.Fields.At(to) {
			return true
		}
	}
	return *h.globals.At(from) != *h.globals.At(to)
}

// historyIndex returns a tick's index in a ring of HistoryLength elements.
func historyIndex(tick model.Tick) model.Tick { return tick & (HistoryLength - 1) }

// Add records the host's next frame. For each seat, inputOnTime says whether the host used the input stamped for this
// tick.
func (h *History) Add(frame *protocol.Frame, inputOnTime []bool) {
	if !h.started {
		h.First, h.Oldest = frame.Tick, frame.Tick
	}
	h.Newest = frame.Tick
	// The rings also hold LookAhead future ticks of precomputed paths, which leaves less room for the past.
	h.Oldest = max(h.Oldest, frame.Tick+h.Schema.LookAhead-HistoryLength+1)
	h.addAvatars(frame, inputOnTime)
	h.levels.record(frame.Tick, &frame.Level)
	h.globals.record(frame.Tick, &frame.Global)
	h.mergeLifetimes(frame)
	h.started = true
	if frame.Tick%pruneInterval == 0 {
		h.prune()
	}
}

// addAvatars records each seat's avatar for the frame's tick, and whether a client could have predicted it: it could
// not if the input was late, or if the host changed the avatar.
func (h *History) addAvatars(frame *protocol.Frame, inputOnTime []bool) {
	for seat, avatar := range frame.Avatars {
		before, now := &h.avatars[seat][historyIndex(frame.Tick-1)], &h.avatars[seat][historyIndex(frame.Tick)]
		*now = avatarState{avatar, h.HostControlled(avatar), before.lastUnpredictable}
		// On the first tick, before.hostControlled is nil, so it differs too.
		if !inputOnTime[seat] || before.hostControlled != now.hostControlled || frame.PushedAt[seat] == frame.Tick {
			now.lastUnpredictable = frame.Tick
		}
	}
}

// mergeLifetimes updates h.Lifetimes from a frame's entities: it starts a lifetime for each new entity, extends the
// existing lifetimes, and ends the lifetimes of missing entities. Both lists are sorted by ID.
func (h *History) mergeLifetimes(frame *protocol.Frame) {
	old, merged := h.Lifetimes, h.spare[:0]
	h.deviations = h.deviations[:0]
	// Below the given ID, an old lifetime that is left over is missing from the frame. It ends, but stays listed.
	despawnBelow := func(id model.EntityID) {
		for ; len(old) > 0 && old[0].ID < id; old = old[1:] {
			if ended := old[0]; ended.DespawnTick == Never {
				ended.DespawnTick, ended.Killed = frame.Tick, slices.Contains(frame.Kills, ended.ID)
			}
			merged = append(merged, old[0])
		}
	}
	for i := range frame.Entities {
		entity := &frame.Entities[i]
		despawnBelow(entity.ID)
		var life *Lifetime
		if len(old) > 0 && old[0].ID == entity.ID {
			life, old = old[0], old[1:]
		}
		// The ID is new, or is being reused after a despawn.
		if life == nil || life.DespawnTick != Never {
			life = &Lifetime{ID: entity.ID, SpawnTick: frame.Tick, DespawnTick: Never, Previous: life, Health: &Versions[int32]{}}
			if life.Previous != nil {
				life.Health = life.Previous.Health
			}
			if !h.FromRecording && h.Schema.IsPrecomputed(&entity.Fields) {
				life.Ahead = h.Schema.LookAhead
			}
		}
		// Note an entity that has left the path that was precomputed for it.
		if life.deviates(frame.Tick, entity) {
			h.deviations = append(h.deviations, pathDeviation{life, life.Pos(frame.Tick)})
		}
		// The world is not at rest if an entity has spawned, has moved, or is about to move along its precomputed path.
		if life.SpawnTick == frame.Tick || life.Pos(frame.Tick-1) != entity.Pos || life.Ahead > 0 && entity.Ahead.Pos != entity.Pos {
			h.movedAt = frame.Tick
		}
		if !h.followsStep(life, frame.Tick, entity) {
			life.offStepAt = frame.Tick
		}
		life.add(frame.Tick, entity)
		merged = append(merged, life)
	}
	despawnBelow(aboveAllIDs)
	h.Lifetimes, h.spare = merged, h.Lifetimes
}

// prune drops the state and the lifetimes that ended before h.Oldest.
func (h *History) prune() {
	h.globals.prune(h.Oldest)
	h.levels.prune(h.Oldest)
	h.Lifetimes = slices.DeleteFunc(h.Lifetimes, func(l *Lifetime) bool { return l.DespawnTick < h.Oldest })
	for _, l := range h.Lifetimes {
		l.prune(h.Oldest)
	}
}
