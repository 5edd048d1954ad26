package world

import "math"

// Vec is a position or a step.
type Vec struct{ X, Y Length }

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Point converts the position for a picture.
func (v Vec) Point() Point { return Point{v.X.Pixels(), v.Y.Pixels()} }

func (v Vec) dot(w Vec) int64 { return int64(v.X)*int64(w.X) + int64(v.Y)*int64(w.Y) }

func (v Vec) distanceSquared(w Vec) int64 { return v.Sub(w).dot(v.Sub(w)) }

func (v Vec) within(reach Length, w Vec) bool {
	return uint32(v.X-w.X+reach) <= uint32(2*reach) && v.distanceSquared(w) <= int64(reach)*int64(reach)
}

// inArena reports whether v is inside the arena grown by margin on each side.
func (v Vec) inArena(margin Length) bool {
	return v.X >= -margin && v.X <= ArenaWidth+margin && v.Y >= -margin && v.Y <= ArenaHeight+margin
}

// wholePixels rounds v down, so that a volley's origin is short and exact on the wire.
func (v Vec) wholePixels() Vec { return Vec{v.X / Px * Px, v.Y / Px * Px} }

const (
	sineSteps = 1024
	unitBits  = 14
	unit      = 1 << unitBits // the length of a unit vector
)

// sines is rounded so coarsely that CPUs which differ in the last bits of math.Sin agree on it.
var sines = func() (table [sineSteps]int32) {
	for i := range table {
		table[i] = int32(math.Round(unit * math.Sin(2*math.Pi*float64(i)/sineSteps)))
	}
	return table
}()

func (a Angle) sin() int64 { return int64(sines[(a+32)>>6]) }

// polar returns the vector of length l that points along a.
func polar(a Angle, l Length) Vec {
	return Vec{Length(((a+QuarterTurn).sin()*int64(l) + unit/2) >> unitBits), Length((a.sin()*int64(l) + unit/2) >> unitBits)}
}

// angle returns the direction of v, to a quarter of a degree.
func (v Vec) angle() Angle {
	x, y := max(int64(v.X), -int64(v.X)), max(int64(v.Y), -int64(v.Y))
	if x == 0 && y == 0 {
		return 0
	}
	// In the first octant, atan(r) is close to r·π/4 + 0.273·r·(1−r).
	r := min(x, y) * unit / max(x, y)
	a := Angle(r/2 + 2847*r*(unit-r)/(unit*unit))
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

// toward turns a the short way to goal, by no more than limit.
func (a Angle) toward(goal, limit Angle) Angle {
	return a + Angle(max(-int16(limit), min(int16(limit), int16(goal-a))))
}

// Coarse rounds the angle to the 8 bits that the wire carries.
func (a Angle) Coarse() uint8 { return uint8((a + 128) >> 8) }

// Radians converts the angle for a picture.
func (a Angle) Radians() float64 { return float64(a) * (math.Pi / float64(HalfTurn)) }

// Point is a position or a step in a picture, in pixels.
type Point struct{ X, Y float64 }

// Add returns p + q.
func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

// Sub returns p - q.
func (p Point) Sub(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

// Scale returns p times k.
func (p Point) Scale(k float64) Point { return Point{p.X * k, p.Y * k} }

// Lerp returns the point that lies the given share of the way from p to q.
func (p Point) Lerp(q Point, share float64) Point { return p.Add(q.Sub(p).Scale(share)) }

// Dot returns the dot product.
func (p Point) Dot(q Point) float64 { return p.X*q.X + p.Y*q.Y }

// Len returns the length of p.
func (p Point) Len() float64 { return math.Sqrt(p.Dot(p)) }

func (p Point) inArena() bool {
	return p.X >= 0 && p.Y >= 0 && p.X <= ArenaWidth.Pixels() && p.Y <= ArenaHeight.Pixels()
}

// Vec rounds the point to the world's precision.
func (p Point) Vec() Vec {
	return Vec{Length(math.Round(p.X * float64(Px))), Length(math.Round(p.Y * float64(Px)))}
}
