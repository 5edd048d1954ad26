package world

import (
	"math"

	"ghostfire/snapshot/model"
)

// Units that the game shares with the engine.
type (
	// Tick counts simulation steps.
	Tick = model.Tick
	// FracTick is a time in ticks, with a fraction.
	FracTick = model.FracTick
	// Point is a position or an offset in a view, in pixels.
	Point = model.Point
	// Angle is a direction: 0 points right, and a quarter turn points down.
	Angle = model.Angle
	// EntityID identifies an entity. Ids increase, and a game never reuses an id.
	EntityID = model.EntityID
	// Seat identifies one of the two ships.
	Seat = model.Seat
)

const (
	// TickRate is the number of ticks in a second.
	TickRate = 45
	// Clock converts between the game's ticks and durations.
	Clock model.Rate = TickRate
	// Second is one second, in ticks.
	Second Tick = TickRate

	// Seats is the number of ships.
	Seats = 2
	// NoSeat is the seat of a watcher, an enemy or an enemy's bullet.
	NoSeat = model.NoSeat
)

// PartnerOf returns the other of the two seats.
func PartnerOf(seat Seat) Seat { return 1 - seat }

// Fractions of a full turn.
const (
	HalfTurn    = model.HalfTurn
	QuarterTurn = HalfTurn / 2
	degree      = HalfTurn / 180
	// CoarseAngleStep is 1/256 of a turn, the precision of an aim and of a volley's angle.
	CoarseAngleStep = HalfTurn / 128
)

// Length is a distance in hundredths of a pixel.
type Length int32

// Px is one pixel. The arena has the same size on every terminal, and its origin is the top left corner.
const (
	Px          Length = 100
	ArenaWidth         = 1280 * Px
	ArenaHeight        = 720 * Px
)

// Pixels returns the length in pixels.
func (l Length) Pixels() float64 { return float64(l) * (1 / float64(Px)) }

// perSecond converts a speed in pixels per second to a length per tick, rounded to the nearest unit.
func perSecond(pixels int) Length { return (Length(pixels)*Px + TickRate/2) / TickRate }

// Vec is a position or an offset in the simulation's integer coordinates.
type Vec struct{ X, Y Length }

// Pose is a position and a rotation.
type Pose struct {
	Pos   Vec
	Angle Angle
}

// VecOf converts a point in pixels to the simulation's integer coordinates, which count hundredths of a pixel.
func VecOf(p Point) Vec {
	return Vec{Length(math.Round(p.X * float64(Px))), Length(math.Round(p.Y * float64(Px)))}
}

// Point converts v to pixels.
func (v Vec) Point() Point { return Point{X: v.X.Pixels(), Y: v.Y.Pixels()} }

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// dot returns the dot product of v and w.
func (v Vec) dot(w Vec) int64 { return int64(v.X)*int64(w.X) + int64(v.Y)*int64(w.Y) }

// distanceSquared returns the square of the distance from v to w.
func (v Vec) distanceSquared(w Vec) int64 { return v.Sub(w).dot(v.Sub(w)) }

// within reports whether v is at most distance from w. It first tests whether the difference in X is between -distance
// and distance, which rejects most pairs cheaply. That test is one unsigned comparison, in which a negative value
// counts as very large.
func (v Vec) within(distance Length, w Vec) bool {
	return uint32(v.X-w.X+distance) <= uint32(2*distance) && v.distanceSquared(w) <= int64(distance)*int64(distance)
}

// inArena reports whether v is inside the arena, or outside it by at most margin.
func (v Vec) inArena(margin Length) bool {
	return v.X >= -margin && v.X <= ArenaWidth+margin && v.Y >= -margin && v.Y <= ArenaHeight+margin
}

// pointInArena reports whether p is inside the arena.
func pointInArena(p Point) bool {
	return p.X >= 0 && p.Y >= 0 && p.X <= ArenaWidth.Pixels() && p.Y <= ArenaHeight.Pixels()
}

// clamped returns the nearest position that is at least margin inside the arena. A negative margin allows positions
// that far outside the arena.
func (v Vec) clamped(margin Length) Vec {
	return Vec{max(margin, min(ArenaWidth-margin, v.X)), max(margin, min(ArenaHeight-margin, v.Y))}
}

// nearestOnSegment returns the position on the line segment from a to b that is nearest to v.
func (v Vec) nearestOnSegment(a, b Vec) Vec {
	line := b.Sub(a)
	lengthSquared := max(1, line.dot(line))
	// projection/lengthSquared is how far along the segment the nearest position is, from 0 at a to 1 at b.
	projection := max(0, min(lengthSquared, v.Sub(a).dot(line)))
	return a.Add(Vec{Length(int64(line.X) * projection / lengthSquared), Length(int64(line.Y) * projection / lengthSquared)})
}

// wholePixels truncates v to whole pixels, which the wire carries exactly and in fewer bits.
func (v Vec) wholePixels() Vec { return Vec{v.X / Px * Px, v.Y / Px * Px} }

const (
	sineSteps = 1024
	sineBits  = 14
	sineScale = 1 << sineBits // 1.0 in fixed point
)

// sines is a table of fixed-point sines. The values are rounded coarsely enough
// that CPUs which differ in the last bits of math.Sin build the same table.
var sines = func() (table [sineSteps]int32) {
	for i := range table {
		table[i] = int32(math.Round(sineScale * math.Sin(2*math.Pi*float64(i)/sineSteps)))
	}
	return table
}()

// sine returns the sine of an angle in fixed point, where sineScale stands for 1. It rounds the angle to the nearest
// entry of a table, so that every CPU gets the same result.
func sine(a Angle) int64 {
	const anglePerEntry = HalfTurn / (sineSteps / 2)
	return int64(sines[(a+anglePerEntry/2)/anglePerEntry])
}

// polar returns the vector with the given direction and length. The sine of the direction plus a quarter turn is its
// cosine. The sines are fixed-point numbers, so each product is rounded and shifted back to a length.
func polar(direction Angle, length Length) Vec {
	return Vec{Length((sine(direction+QuarterTurn)*int64(length) + sineScale/2) >> sineBits), Length((sine(direction)*int64(length) + sineScale/2) >> sineBits)}
}

// angle returns the direction of v, accurate to a quarter of a degree. It is atan2 in integers.
func (v Vec) angle() Angle {
	x, y := abs(int64(v.X)), abs(int64(v.Y))
	if x == 0 && y == 0 {
		return 0
	}
	// In the first octant, atan(r) is close to r·π/4 + 0.273·r·(1−r) radians, where r is the slope, from 0 to 1.
	// The slope is in fixed point, where sineScale stands for 1. An Angle has 65536 units in a turn, which makes the
	// first term slope/2. The later steps mirror the result into the correct octant.
	const curvature = 2847 // 0.273 radians, as an Angle
	slope := min(x, y) * sineScale / max(x, y)
	angle := Angle(slope/2 + curvature*slope*(sineScale-slope)/(sineScale*sineScale))
	if y > x {
		angle = QuarterTurn - angle
	}
	if v.X < 0 {
		angle = HalfTurn - angle
	}
	if v.Y < 0 {
		angle = -angle
	}
	return angle
}

// turnToward rotates an angle toward goal by the shorter way, by at most limit. Angles wrap at 16 bits, so a difference
// converted to int16 is the shorter way round, with its sign.
func turnToward(angle, goal, limit Angle) Angle {
	return angle + Angle(max(-int16(limit), min(int16(limit), int16(goal-angle))))
}

// UnitVector returns the vector of length 1 that points in a direction. It uses floating point, so it is for drawing
// and for bots, and not for the simulation.
func UnitVector(a Angle) Point {
	sin, cos := math.Sincos(a.Radians())
	return Point{X: cos, Y: sin}
}

// TurnFraction returns the angle that is i/n of a full turn.
func TurnFraction(i, n int) Angle { return Angle(i * 2 * int(HalfTurn) / n) }

// abs returns the absolute value of n.
func abs(n int64) int64 { return max(n, -n) }
