package client

import (
	"math"

	"ghostfire/snapshot/model"
)

// An entity with a settled path is sampled where it will be. Its track is kept by the ticks of
// the updates, as any other, and is read so much later. Between two fixes it follows a cubic.

// maxTangent bounds a fix's velocity, in mean velocities to its neighbour. Beyond 3 a cubic doubles back.
const maxTangent = 3

// segment is the piece of an entity's path that is being shown. Its zero value spans nothing.
type segment struct {
	from, until model.FracTick
	reach       model.Tick // a new fix up to this tick changes it
	start       model.FracTick
	// The position is a polynomial in the ticks since the start, and the angle a line.
	pos, velocity, bend, jerk model.Point
	angle                     model.Angle
	spin                      float64
	guessed                   bool // it runs on from the last fix
}

// follow returns where an entity's settled path has it, and where that has run out, a guess.
func (r *Replica) follow(e *entity, moment model.FracTick) (model.Point, model.Angle) {
	a := &e.arc
	moment -= model.FracTick(e.ahead)
	if moment < a.from || moment >= a.until {
		*a = e.track.arcAt(moment)
	}
	t := float64(moment - a.start)
	if a.guessed {
		guess := trajectory{pos: a.pos, velocity: a.velocity, bend: a.bend}
		return guess.at(model.FracTick(t), r.maxAhead), a.angle
	}
	pos := a.jerk.Scale(t).Add(a.bend).Scale(t).Add(a.velocity).Scale(t).Add(a.pos)
	return pos, a.angle + model.Angle(int32(a.spin*t))
}

// arcAt fits the arc that a moment lies in.
func (t *track) arcAt(moment model.FracTick) segment {
	n := 0
	for n < t.count && model.FracTick(t.back(n).tick) > moment {
		n++
	}
	if n == t.count {
		first := t.back(n - 1)
		return segment{from: model.FracTick(math.Inf(-1)), until: model.FracTick(first.tick), reach: first.tick, pos: first.pos, angle: first.angle}
	}
	from := t.back(n)
	a := segment{from: model.FracTick(from.tick), until: model.FracTick(math.Inf(1)), reach: math.MaxInt64, pos: from.pos, angle: from.angle}
	a.start = a.from
	if n > 0 {
		a.until = model.FracTick(t.back(n - 1).tick)
	}
	if n > 1 {
		a.reach = t.back(n - 2).tick
	}
	if !t.joined(n - 1) {
		a.guessed = true
		a.velocity, a.bend = t.runOn(n)
		return a
	}
	span := float64(a.until - a.from)
	chord := t.velocity(n-1, n)
	leaving, arriving := t.tangents(n, chord)
	a.velocity = leaving
	a.bend = chord.Scale(3).Sub(leaving.Scale(2)).Sub(arriving).Scale(1 / span)
	a.jerk = leaving.Add(arriving).Sub(chord.Scale(2)).Scale(1 / (span * span))
	a.spin = float64(int16(t.back(n-1).angle-from.angle)) / span
	return a
}

// joined reports whether there is a fix n back, and the entity flew there from the one before.
func (t *track) joined(n int) bool { return n >= 0 && n < t.count && !t.back(n).jump }

// flew is joined, but for an entity at rest: one that sets off or stops does so at once, and not along a curve.
func (t *track) flew(n int) bool { return t.joined(n) && !t.resting(n) }

// bendAt returns the acceleration on a parabola through the fix n back and its neighbours, which must be joined.
func (t *track) bendAt(n int) model.Point {
	return t.velocity(n-1, n).Sub(t.velocity(n, n+1)).Scale(2 / float64(t.back(n-1).tick-t.back(n+1).tick))
}

// tangents returns the velocities at the fix n back and at the next, given the mean one between them.
func (t *track) tangents(n int, chord model.Point) (leaving, arriving model.Point) {
	var early, late model.Point
	switch before, after := t.flew(n), t.flew(n-2); {
	case before && after:
		early, late = t.bendAt(n), t.bendAt(n-1)
	case before:
		early = t.bendAt(n)
		late = early
	case after:
		late = t.bendAt(n - 1)
		early = late
	}
	half := float64(t.back(n-1).tick-t.back(n).tick) / 2
	limit := maxTangent * chord.Len()
	return atMost(chord.Sub(early.Scale(half)), limit), atMost(chord.Add(late.Scale(half)), limit)
}

func atMost(v model.Point, length float64) model.Point {
	if v.Dot(v) <= length*length {
		return v
	}
	return v.Scale(length / v.Len())
}

// runOn returns the velocity and the acceleration at the fix n back, from those before it.
func (t *track) runOn(n int) (velocity, bend model.Point) {
	if !t.flew(n) {
		return velocity, bend
	}
	velocity = t.velocity(n, n+1)
	if !t.flew(n + 1) {
		return velocity, bend
	}
	bend = t.bendAt(n + 1)
	return velocity.Add(bend.Scale(float64(t.back(n).tick-t.back(n+1).tick) / 2)), bend
}
