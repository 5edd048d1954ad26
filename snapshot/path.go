package snapshot

import (
	"math"

	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/unit"
)

// An entity with a settled path is sampled where it will be. Its track is kept by the ticks of
// the updates, as any other, and is read so much later. Between two fixes it follows a cubic.

const (
	// pathRate is the most samples a second that a settled path gets. A cubic through those follows
	// a weave to a tenth of a pixel, and a poor link can lose one before the look-ahead runs out.
	pathRate = 9
	// pathBeats is how many of those beats make the longest gap, for a path that runs straight.
	pathBeats = 2
)

// maxTangent bounds a fix's velocity, in mean velocities to its neighbour. Beyond 3 a cubic doubles back.
const maxTangent = 3

// PathPace returns how often settled paths are sampled.
func PathPace(rate unit.Rate) motion.Pace {
	beat := uint32((rate.Second() + pathRate - 1) / pathRate)
	return motion.Pace{Beat: beat, MaxGap: beat * pathBeats}
}

// segment is the piece of an entity's path that is being shown. Its zero value spans nothing.
type segment struct {
	from, until unit.FracTick
	reach       unit.Tick // a new fix up to this tick changes it
	start       unit.FracTick
	// The position is a polynomial in the ticks since the start, and the angle a line.
	pos, velocity, bend, jerk unit.Point
	angle                     unit.Angle
	spin                      float64
	guessed                   bool // it runs on from the last fix
}

// follow returns where an entity's settled path has it, and where that has run out, a guess.
func (r *Replica) follow(e *entity, moment unit.FracTick) (unit.Point, unit.Angle) {
	a := &e.arc
	moment -= unit.FracTick(e.ahead)
	if moment < a.from || moment >= a.until {
		*a = e.track.arcAt(moment)
	}
	t := float64(moment - a.start)
	if a.guessed {
		guess := trajectory{pos: a.pos, velocity: a.velocity, bend: a.bend}
		return guess.at(unit.FracTick(t), r.maxAhead), a.angle
	}
	pos := a.jerk.Scale(t).Add(a.bend).Scale(t).Add(a.velocity).Scale(t).Add(a.pos)
	return pos, a.angle + unit.Angle(int32(a.spin*t))
}

// arcAt fits the arc that a moment lies in.
func (t *track) arcAt(moment unit.FracTick) segment {
	n := 0
	for n < t.count && unit.FracTick(t.back(n).tick) > moment {
		n++
	}
	if n == t.count {
		first := t.back(n - 1)
		return segment{from: unit.FracTick(math.Inf(-1)), until: unit.FracTick(first.tick), reach: first.tick, pos: first.pos, angle: first.angle}
	}
	from := t.back(n)
	a := segment{from: unit.FracTick(from.tick), until: unit.FracTick(math.Inf(1)), reach: math.MaxInt64, pos: from.pos, angle: from.angle}
	a.start = a.from
	if n > 0 {
		a.until = unit.FracTick(t.back(n - 1).tick)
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
func (t *track) bendAt(n int) unit.Point {
	return t.velocity(n-1, n).Sub(t.velocity(n, n+1)).Scale(2 / float64(t.back(n-1).tick-t.back(n+1).tick))
}

// tangents returns the velocities at the fix n back and at the next, given the mean one between them.
func (t *track) tangents(n int, chord unit.Point) (leaving, arriving unit.Point) {
	var early, late unit.Point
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

func atMost(v unit.Point, length float64) unit.Point {
	if v.Dot(v) <= length*length {
		return v
	}
	return v.Scale(length / v.Len())
}

// runOn returns the velocity and the acceleration at the fix n back, from those before it.
func (t *track) runOn(n int) (velocity, bend unit.Point) {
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
