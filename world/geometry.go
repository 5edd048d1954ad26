package world

import "math"

// Vec is a position or a step.
type Vec struct{ X, Y Length }

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Point converts the position for a picture.
func (v Vec) Point() Point { return Point{X: v.X.Pixels(), Y: v.Y.Pixels()} }

func (v Vec) dot(w Vec) int64 { return int64(v.X)*int64(w.X) + int64(v.Y)*int64(w.Y) }

func (v Vec) distanceSquared(w Vec) int64 { return v.Sub(w).dot(v.Sub(w)) }

func (v Vec) within(reach Length, w Vec) bool {
	return uint32(v.X-w.X+reach) <= uint32(2*reach) && v.distanceSquared(w) <= int64(reach)*int64(reach)
}

// inArena reports whether v is inside the arena grown by margin on each side.
func (v Vec) inArena(margin Length) bool {
	return v.X >= -margin && v.X <= ArenaWidth+margin && v.Y >= -margin && v.Y <= ArenaHeight+margin
}

// clamped returns the nearest point that is at least margin inside the arena.
func (v Vec) clamped(margin Length) Vec {
	return Vec{max(margin, min(ArenaWidth-margin, v.X)), max(margin, min(ArenaHeight-margin, v.Y))}
}

// nearestOn returns the point of the line from a to b that is nearest to v.
func (v Vec) nearestOn(a, b Vec) Vec {
	line := b.Sub(a)
	whole := max(1, line.dot(line))
	part := max(0, min(whole, v.Sub(a).dot(line)))
	return a.Add(Vec{Length(int64(line.X) * part / whole), Length(int64(line.Y) * part / whole)})
}

// wholePixels rounds v down, so that a volley's origin is short and exact on the wire.
func (v Vec) wholePixels() Vec { return Vec{v.X / Px * Px, v.Y / Px * Px} }

const (
	sineSteps = 1024
	sineBits  = 14
	sineScale = 1 << sineBits // the length of a unit vector
)

// sines is rounded so coarsely that CPUs which differ in the last bits of math.Sin agree on it.
var sines = func() (table [sineSteps]int32) {
	for i := range table {
		table[i] = int32(math.Round(sineScale * math.Sin(2*math.Pi*float64(i)/sineSteps)))
	}
	return table
}()

func sine(a Angle) int64 { return int64(sines[(a+32)>>6]) }

// polar returns the vector of length l that points along a.
func polar(a Angle, l Length) Vec {
	return Vec{Length((sine((a+QuarterTurn))*int64(l) + sineScale/2) >> sineBits), Length((sine(a)*int64(l) + sineScale/2) >> sineBits)}
}

// angle returns the direction of v, to a quarter of a degree.
func (v Vec) angle() Angle {
	x, y := max(int64(v.X), -int64(v.X)), max(int64(v.Y), -int64(v.Y))
	if x == 0 && y == 0 {
		return 0
	}
	// In the first octant, atan(r) is close to r·π/4 + 0.273·r·(1−r).
	r := min(x, y) * sineScale / max(x, y)
	a := Angle(r/2 + 2847*r*(sineScale-r)/(sineScale*sineScale))
	if y > x {
		a = QuarterTurn - a
	}
	if v.X < 0 {
		a = HalfTurn - a
	}
	if v.Y < 0 {
		a = -a
	}
	return a
}

// turnToward turns a the short way to goal, by no more than limit.
func turnToward(a, goal, limit Angle) Angle {
	return a + Angle(max(-int16(limit), min(int16(limit), int16(goal-a))))
}

func inArena(p Point) bool {
	return p.X >= 0 && p.Y >= 0 && p.X <= ArenaWidth.Pixels() && p.Y <= ArenaHeight.Pixels()
}

// VecOf rounds a point to the world's precision.
func VecOf(p Point) Vec {
	return Vec{Length(math.Round(p.X * float64(Px))), Length(math.Round(p.Y * float64(Px)))}
}
