package world

import "ghostfire/snapshot/model"

// TickRate is the number of steps in a second.
const TickRate = 45

// Clock converts between the game's ticks and times.
const Clock model.Rate = TickRate

// Second is one second of ticks.
const Second Tick = TickRate

// Tick counts steps.
type Tick = model.Tick

// FracTick is a time in ticks, with a fraction.
type FracTick = model.FracTick

// Point is a position or a step in a picture, in pixels.
type Point = model.Point

// Angle is a direction: 0 points right, and a quarter turn down.
type Angle = model.Angle

// EntityID names an entity. Ids rise, and a game never uses one twice.
type EntityID = model.EntityID

// Seat names one of the two ships.
type Seat = model.Seat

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

// Parts of a turn.
const (
	HalfTurn          = model.HalfTurn
	QuarterTurn       = model.QuarterTurn
	degree      Angle = 182
)

// Seats is the number of ships.
const Seats = 2

// NoSeat stands for a watcher, or for the enemy's side.
const NoSeat = model.NoSeat
