package truth

import (
	"slices"

	"ghostfire/world"
)

// JumpPixels is the longest step that counts as motion.
const JumpPixels = 200

// Life is an entity from its spawn to its despawn.
type Life struct {
	ID         world.EntityID
	Born, Died world.Tick // it is there from the first, and gone on the second
	Killed     bool       // as opposed to gone quietly
	Earlier    *Life      // under the same id, as a trace may have
	Traits     Versions[world.Traits]
	Health     Versions[int32]

	path  []place      // by tick since it was born, round and round
	jumps []world.Tick // on which it stood further than JumpPixels from the tick before
}

type place struct {
	pos   world.Vec
	angle world.Angle
}

// On returns the life that the id had on a tick, or nil.
func (l *Life) On(tick world.Tick) *Life {
	for l != nil && tick < l.Born {
		l = l.Earlier
	}
	if l == nil || tick >= l.Died {
		return nil
	}
	return l
}

// Pos returns where it was on a tick of its life that the history has.
func (l *Life) Pos(tick world.Tick) world.Point { return l.path[ring(tick-l.Born)].pos.Point() }

// Between returns where it was a share of the way from a tick to the next, and that step. On its last tick it stands still.
func (l *Life) Between(tick world.Tick, share float64) (pos, step world.Point) {
	pos = l.Pos(tick)
	if tick+1 < l.Died {
		step = l.Pos(tick + 1).Sub(pos)
	}
	return pos.Add(step.Scale(share)), step
}

// Angle is like Pos.
func (l *Life) Angle(tick world.Tick) world.Angle { return l.path[ring(tick-l.Born)].angle }

// Jumped reports whether it has jumped after one tick and up to another.
func (l *Life) Jumped(after, until world.Tick) bool {
	return len(l.jumps) > 0 && slices.ContainsFunc(l.jumps, func(tick world.Tick) bool { return after < tick && tick <= until })
}

// add takes the entity's next tick, and reports whether its traits are new.
func (l *Life) add(tick world.Tick, e *world.Entity) bool {
	if tick > l.Born {
		if step := e.Pos.Point().Sub(l.Pos(tick - 1)); step.Dot(step) > JumpPixels*JumpPixels {
			l.jumps = append(l.jumps, tick)
		}
	}
	if tick-l.Born < Length {
		l.path = append(l.path, place{})
	}
	l.path[ring(tick-l.Born)] = place{e.Pos, e.Angle}
	l.Health.note(tick, &e.Health)
	return l.Traits.note(tick, &e.Traits)
}

func (l *Life) prune(oldest world.Tick) {
	l.Traits.prune(oldest)
	l.Health.prune(oldest)
	l.jumps = slices.DeleteFunc(l.jumps, func(tick world.Tick) bool { return tick < oldest })
	switch {
	case l.Earlier == nil:
	case l.Earlier.Died < oldest:
		l.Earlier = nil
	default:
		l.Earlier.prune(oldest)
	}
}

// Versions is the values that something has had, oldest first.
type Versions[T comparable] []Version[T]

// Version is a value, and the tick from which it held.
type Version[T comparable] struct {
	Since world.Tick
	Value T
}

// At returns the value on a tick, or the oldest if that is earlier still.
func (v Versions[T]) At(tick world.Tick) *T { return &v[v.index(tick)].Value }

// Had returns the first tick from one to another on which the value was the given one.
func (v Versions[T]) Had(value T, from, until world.Tick) (world.Tick, bool) {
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
func (v Versions[T]) Changed(after, until world.Tick) bool { return v[v.index(until)].Since > after }

func (v Versions[T]) index(tick world.Tick) int {
	i := len(v) - 1
	for i > 0 && v[i].Since > tick {
		i--
	}
	return i
}

func (v *Versions[T]) note(tick world.Tick, value *T) (changed bool) {
	if n := len(*v); n > 0 && (*v)[n-1].Value == *value {
		return false
	}
	*v = append(*v, Version[T]{tick, *value})
	return true
}

func (v *Versions[T]) prune(oldest world.Tick) { *v = slices.Delete(*v, 0, v.index(oldest)) }
