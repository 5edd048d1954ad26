package world

import "time"

// TickRate is the number of steps in a second.
const TickRate = 45

// Tick counts steps. It does not wrap.
type Tick int64

// Second is one second of ticks.
const Second Tick = TickRate

// Time returns when the tick is due. It is exact, so deadlines do not drift.
func (t Tick) Time() time.Duration {
	return time.Duration(t/Second)*time.Second + time.Duration(t%Second)*time.Second/TickRate
}

// TickAt returns the last tick that is due at time d.
func TickAt(d time.Duration) Tick {
	// Time rounds down by less than a nanosecond; adding it back makes TickAt its inverse.
	return Tick(d/time.Second)*Second + Tick(((d%time.Second+1)*TickRate-1)/time.Second)
}

// Moment is a time in ticks, with a fraction. Pictures stand at moments.
type Moment float64

// MomentAt converts a time to ticks.
func MomentAt(d time.Duration) Moment { return Moment(d.Seconds() * TickRate) }

// Time converts the moment to a time.
func (m Moment) Time() time.Duration {
	return time.Duration(float64(m) * float64(time.Second) / TickRate)
}

// Length is a distance in hundredths of a pixel.
type Length int32

// Px is one pixel.
const Px Length = 100

// The arena has this size on every terminal. The origin is its top left corner.
const (
	ArenaWidth  = 1280 * Px
	ArenaHeight = 720 * Px
)

// Pixels converts the length for a picture.
func (l Length) Pixels() float64 { return float64(l) * (1 / float64(Px)) }

// perSecond converts a speed in pixels a second to a length a tick.
func perSecond(pixels int) Length { return (Length(pixels)*Px + TickRate/2) / TickRate }

// Angle is a direction in 65,536ths of a turn: 0 points right, a quarter turn down.
type Angle uint16

// Parts of a turn.
const (
	HalfTurn    Angle = 1 << 15
	QuarterTurn Angle = 1 << 14
	degree      Angle = 182
)

// EntityID names an entity. Ids rise, and a game never uses one twice.
type EntityID uint64

// Seat names one of the two ships.
type Seat int32

// Seats is the number of ships.
const Seats = 2

// NoSeat stands for a watcher, or for the enemy's side.
const NoSeat Seat = -1
