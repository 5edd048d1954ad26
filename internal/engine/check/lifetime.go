package check

import (
	"math"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Lifetime is the history of one entity from its spawn to its despawn.
type Lifetime struct {
	ID                     model.EntityID
	SpawnTick, DespawnTick model.Tick // the entity exists on the ticks in [SpawnTick, DespawnTick)
	Killed                 bool       // it despawned because it was killed
	Previous               *Lifetime  // the previous entity with this ID, since a game may reuse IDs
	Fields                 Versions[model.Fields]
	// Health is shared by all lifetimes of the ID, because a datagram names an entity only by its ID, and may overtake
	// a despawn and a spawn.
	Health *Versions[int32]
	// Ahead is how many ticks ahead the path is precomputed, or 0. Last is the newest tick with a known position.
	Ahead, Last model.Tick

	path  []model.EntityPose // a ring, indexed by ticks since the spawn
	jumps []model.Tick       // the ticks on which it moved more than protocol.TeleportPixels
	// offStepAt is the last tick on which the entity did not move as a step function says.
	offStepAt model.Tick
}

// At returns the lifetime that this entity ID had on a tick, or nil if no entity had the ID then.
func (l *Lifetime) At(tick model.Tick) *Lifetime {
	for l != nil && tick < l.SpawnTick {
		l = l.Previous
	}
	if l == nil || tick >= l.DespawnTick {
		return nil
	}
	return l
}

// pose returns the element of the ring that holds the pose for a tick.
func (l *Lifetime) pose(tick model.Tick) *model.EntityPose {
	return &l.path[historyIndex(tick-l.SpawnTick)]
}

// Pos returns the entity's position on a tick, which may be a precomputed future tick. The position must be known.
func (l *Lifetime) Pos(tick model.Tick) model.Point {
	return l.pose(tick).Pos
}

// Between interpolates the entity's position a fraction of the way from tick to the next tick, and also returns the
// move between the two ticks. On its last tick the entity stands still, unless its path is precomputed.
func (l *Lifetime) Between(tick model.Tick, fraction float64) (pos, step model.Point) {
	pos = l.Pos(tick)
	if tick+1 < l.DespawnTick || l.Ahead > 0 {
		step = l.Pos(tick + 1).Sub(pos)
	}
	return pos.Add(step.Scale(fraction)), step
}

// Angle returns the entity's angle on a tick, under the same conditions as Pos.
func (l *Lifetime) Angle(tick model.Tick) model.Angle {
	return l.pose(tick).Angle
}

// Jumped reports whether the entity teleported on a tick in (after, until].
func (l *Lifetime) Jumped(after, until model.Tick) bool {
	return slices.ContainsFunc(l.jumps, func(tick model.Tick) bool { return after < tick && tick <= until })
}

// returned reports whether the entity was at its position of tick until on an earlier tick, from the tick from onward.
func (l *Lifetime) returned(from, until model.Tick) bool {
	for tick := max(from, l.SpawnTick); tick < until; tick++ {
		if l.Pos(tick).Sub(l.Pos(until)).Len() < rounding {
			return true
		}
	}
	return false
}

// add records the entity's state on its next tick. If its path is precomputed, add also records
// its pose l.Ahead ticks in the future. A very long move is noted as a teleport.
func (l *Lifetime) add(tick model.Tick, entity *model.Entity) {
	if tick > l.SpawnTick {
		l.noteJump(tick, entity.Pos)
	}
	l.put(tick, model.EntityPose{Pos: entity.Pos, Angle: entity.Angle})
	if l.Ahead > 0 {
		if tick > l.SpawnTick {
			l.noteJump(tick+l.Ahead, entity.Ahead.Pos)
		}
		l.put(tick+l.Ahead, entity.Ahead)
	}
	l.Last = tick + l.Ahead
	l.Health.record(tick, &entity.Health)
	l.Fields.record(tick, &entity.Fields)
}

// deviates reports whether the entity's pose on its next tick differs from the pose that was precomputed for that
// tick.
func (l *Lifetime) deviates(tick model.Tick, entity *model.Entity) bool {
	return l.Ahead > 0 && tick >= l.SpawnTick+l.Ahead && *l.pose(tick) != model.EntityPose{Pos: entity.Pos, Angle: entity.Angle}
}

// noteJump records a teleport if pos is too far from the position on the previous tick.
func (l *Lifetime) noteJump(tick model.Tick, pos model.Point) {
	if step := pos.Sub(l.Pos(tick - 1)); step.Dot(step) > protocol.TeleportPixels*protocol.TeleportPixels {
		l.jumps = append(l.jumps, tick)
	}
}

// put stores the pose for a tick. While the ring is still growing, any skipped ticks get the same pose until they are
// stored.
func (l *Lifetime) put(tick model.Tick, pose model.EntityPose) {
	for model.Tick(len(l.path)) <= min(tick-l.SpawnTick, HistoryLength-1) {
		l.path = append(l.path, pose)
	}
	*l.pose(tick) = pose
}

// prune drops the data from before the given tick, in this lifetime and in the earlier lifetimes of the same ID.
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

// Versions lists the values that a variable has had, oldest first.
type Versions[T comparable] []Version[T]

// Version is a value, and the tick from which it held.
type Version[T comparable] struct {
	Since model.Tick
	Value T
}

// At returns the value on a tick. For a tick before the first version, it returns the first version.
func (v Versions[T]) At(tick model.Tick) *T { return &v[v.index(tick)].Value }

// Find returns the first tick in [from, until] on which the variable had the given value, and whether there is such a
// tick.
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

// Changed reports whether the value changed on a tick in (after, until].
func (v Versions[T]) Changed(after, until model.Tick) bool { return v[v.index(until)].Since > after }

// index returns the index of the version that held on a tick, or 0 for a tick before the first version.
func (v Versions[T]) index(tick model.Tick) int {
	i := len(v) - 1
	for i > 0 && v[i].Since > tick {
		i--
	}
	return i
}

// record adds a version if the value differs from the newest version.
func (v *Versions[T]) record(tick model.Tick, value *T) {
	if n := len(*v); n == 0 || (*v)[n-1].Value != *value {
		*v = append(*v, Version[T]{tick, *value})
	}
}

// prune drops the versions that had been replaced by the given tick.
func (v *Versions[T]) prune(oldest model.Tick) { *v = slices.Delete(*v, 0, v.index(oldest)) }

// peakMotion returns the highest speed and acceleration on the known ticks in [from, until], in pixels per tick.
func (l *Lifetime) peakMotion(from, until model.Tick) (speed, acceleration float64) {
	from = max(from, l.SpawnTick)
	var previous model.Point
	// The loop compares squared lengths, so that the roots are taken only once.
	for tick := from + 1; tick <= min(until, l.Last); tick++ {
		step := l.Pos(tick).Sub(l.Pos(tick - 1))
		speed = max(speed, step.Dot(step))
		if change := step.Sub(previous); tick > from+1 {
			acceleration = max(acceleration, change.Dot(change))
		}
		previous = step
	}
	return math.Sqrt(speed), math.Sqrt(acceleration)
}
