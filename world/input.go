package world

import "math"

// Direction is one of the eight ways to fly, or Still.
type Direction uint8

// The directions run clockwise on the screen.
const (
	Still Direction = iota
	Right
	DownRight
	Down
	DownLeft
	Left
	UpLeft
	Up
	UpRight
)

// DirectionOf returns the direction for a step of -1, 0 or 1 on each axis; y grows downward.
func DirectionOf(x, y int) Direction {
	return [3][3]Direction{{UpLeft, Up, UpRight}, {Left, Still, Right}, {DownLeft, Down, DownRight}}[y+1][x+1]
}

// Angle returns where the direction points. Still has no angle.
func (d Direction) Angle() Angle { return Angle(d-Right) * (QuarterTurn / 2) }

// Unit returns a step of one pixel in the direction, or none for Still.
func (d Direction) Unit() Point {
	const k = math.Sqrt2 / 2
	return [...]Point{{}, {X: 1}, {X: k, Y: k}, {Y: 1}, {X: -k, Y: k}, {X: -1}, {X: -k, Y: -k}, {Y: -1}, {X: k, Y: -k}}[d]
}

// Intent is what a player or a bot wants now. Move and Lock hold until the
// next intent; each of the others is a single press.
type Intent struct {
	Move  Direction
	Lock  bool // keep the aim as it is
	Burst bool
	Laser bool
	Start bool // be ready, or go on after a pause
	Pause bool
	// Number is a key from 1 to Calls, or 0. It picks that perk while perks are on offer, and otherwise makes that call.
	Number int
}

// Counter counts presses of one key, so that a repeated input presses nothing
// and a lost one is made up by the next. It wraps after CounterBits bits.
type Counter uint8

// CounterBits leaves room for more presses than fit between two inputs that arrive.
const CounterBits = 4

func (c Counter) pressed(press bool) Counter {
	if press {
		return (c + 1) % (1 << CounterBits)
	}
	return c
}

// Presses holds a counter for each key that acts once.
type Presses struct{ Burst, Laser, Start, Pause, Number Counter }

// Input is the absolute state of a player's controls on one tick.
type Input struct {
	Move    Direction
	Aim     Aim
	Lock    bool
	Number  uint8 // the last one pressed, from 0
	Presses Presses
}

// With returns the input that follows from an intent.
func (in Input) With(intent Intent) Input {
	in.Move, in.Lock = intent.Move, intent.Lock
	numbered := intent.Number >= 1 && intent.Number <= CalloutCount
	if numbered {
		in.Number = uint8(intent.Number - 1)
	}
	in.Presses = Presses{
		Burst:  in.Presses.Burst.pressed(intent.Burst),
		Laser:  in.Presses.Laser.pressed(intent.Laser),
		Start:  in.Presses.Start.pressed(intent.Start),
		Pause:  in.Presses.Pause.pressed(intent.Pause),
		Number: in.Presses.Number.pressed(numbered),
	}
	return in
}
