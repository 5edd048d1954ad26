package check

import (
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Lifetime is an entity from its spawn to its despawn.
type Lifetime struct {
	ID                     model.EntityID
	SpawnTick, DespawnTick model.Tick // it is there from the first, and gone on the second
	Killed                 bool       // as opposed to gone quietly
	Previous               *Lifetime  // under the same id, which a game may give out again
	Fields                 Versions[model.Fields]
	Health                 Versions[int32]
	// Ahead is for how many ticks its path is settled, and Last the newest tick that its place is known for.
	Ahead, Last model.Tick

	path  []model.EntityPose // by tick since it was born, round and round
	jumps []model.Tick       // on which it stood further than JumpPixels from the tick before
}

// At returns the life that the id had on a tick, or nil.
func (l *Lifetime) At(tick model.Tick) *Lifetime {
	for l != nil && tick < l.SpawnTick {
		l = l.Previous
	}
	if l == nil || tick >= l.DespawnTick {
		return nil
	}
	return l
}

// Has reports whether its place is known on every tick from one to another, given the history's newest.
func (l *Lifetime) Has(from, until, newest model.Tick) bool {
	// What it does in its first ticks shows only as they come.
	told := until <= newest || max(from, newest+1) >= l.SpawnTick+l.Ahead
	return l.SpawnTick <= from && until <= l.Last && from > l.Last-HistoryLength && told
}

// Pos returns where it was on a tick of its life that the history has, or where its settled path will have it.
func (l *Lifetime) Pos(tick model.Tick) model.Point {
	return l.path[historyIndex(tick-l.SpawnTick)].Pos
}

// Between returns where it was a share of the way from a tick to the next, and that step. On its last tick
// it stands still, unless its path was settled beyond that.
func (l *Lifetime) Between(tick model.Tick, share float64) (pos, step model.Point) {
	pos = l.Pos(tick)
	if tick+1 < l.DespawnTick || l.Ahead > 0 {
		step = l.Pos(tick + 1).Sub(pos)
	}
	return pos.Add(step.Scale(share)), step
}

// Angle is like Pos.
func (l *Lifetime) Angle(tick model.Tick) model.Angle {
	return l.path[historyIndex(tick-l.SpawnTick)].Angle
}

// Jumped reports whether it has jumped after one tick and up to another.
func (l *Lifetime) Jumped(after, until model.Tick) bool {
	return len(l.jumps) > 0 && slices.ContainsFunc(l.jumps, func(tick model.Tick) bool { return after < tick && tick <= until })
}

// add takes the entity's next tick, and reports whether its fields are new.
func (l *Lifetime) add(tick model.Tick, e *model.Entity) bool {
	if tick > l.SpawnTick {
		l.noteJump(tick, e.Pos)
	}
	l.put(tick, model.EntityPose{Pos: e.Pos, Angle: e.Angle})
	if l.Ahead > 0 {
		if tick > l.SpawnTick {
			l.noteJump(tick+l.Ahead, e.Ahead.Pos)
		}
		l.put(tick+l.Ahead, e.Ahead)
	}
	l.Last = tick + l.Ahead
	l.Health.record(tick, &e.Health)
	return l.Fields.record(tick, &e.Fields)
}

// deviates reports whether an entity's next tick is not as its path was settled.
func (l *Lifetime) deviates(tick model.Tick, e *model.Entity) bool {
	return l.Ahead > 0 && tick >= l.SpawnTick+l.Ahead && l.path[historyIndex(tick-l.SpawnTick)] != model.EntityPose{Pos: e.Pos, Angle: e.Angle}
}

func (l *Lifetime) noteJump(tick model.Tick, pos model.Point) {
	if step := pos.Sub(l.Pos(tick - 1)); step.Dot(step) > protocol.TeleportPixels*protocol.TeleportPixels {
		l.jumps = append(l.jumps, tick)
	}
}

func (l *Lifetime) put(tick model.Tick, at model.EntityPose) {
	if tick-l.SpawnTick == initialPathLength {
		l.path = slices.Grow(l.path, int(HistoryLength)-len(l.path))
	}
	for model.Tick(len(l.path)) <= min(tick-l.SpawnTick, HistoryLength-1) {
		l.path = append(l.path, at)
	}
	l.path[historyIndex(tick-l.SpawnTick)] = at
}

func (l *Lifetime) prune(oldest model.Tick) {
	l.Fields.prune(oldest)
	l.Health.prune(oldest)
	l.jumps = slices.DeleteFunc(l.jumps, func(tick model.Tick) bool { return tick < oldest })
	switch {
	case l.Previous == nil:
	case l.Previous.DespawnTick < oldest:
		l.Previous = nil
	default:
		l.Previous.prune(oldest)
	}
}

// Versions is the values that something has had, oldest first.
type Versions[T comparable] []Version[T]

// Version is a value, and the tick from which it held.
type Version[T comparable] struct {
	Since model.Tick
	Value T
}

// At returns the value on a tick, or the oldest if that is earlier still.
func (v Versions[T]) At(tick model.Tick) *T { return &v[v.index(tick)].Value }

// Find returns the first tick from one to another on which the value was the given one.
func (v Versions[T]) Find(value T, from, until model.Tick) (model.Tick, bool) {
	for _, version := range v[v.index(from):] {
		if version.Since > max(from, until) {
			break
		}
		if version.Value == value {
			return max(from, version.Since), true
		}
	}
	return 0, false
}

// Changed reports whether the value changed after one tick and up to another.
func (v Versions[T]) Changed(after, until model.Tick) bool { return v[v.index(until)].Since > after }

func (v Versions[T]) index(tick model.Tick) int {
	i := len(v) - 1
	for i > 0 && v[i].Since > tick {
		i--
	}
	return i
}

func (v *Versions[T]) record(tick model.Tick, value *T) (changed bool) {
	if n := len(*v); n > 0 && (*v)[n-1].Value == *value {
		return false
	}
	*v = append(*v, Version[T]{tick, *value})
	return true
}

func (v *Versions[T]) prune(oldest model.Tick) { *v = slices.Delete(*v, 0, v.index(oldest)) }
