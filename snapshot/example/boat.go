package main

import (
	"math"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	pondSize = 800 // pixels, each way
	// A boat's state is in whole sixteenths of a pixel, so that the wire carries it exactly and every CPU computes the same result.
	subpixels = 16
	// fullTilt is a stick's reach on each axis.
	fullTilt = 127
	// Each tick a boat gains 1/thrust of the tilt and loses 1/drag of its speed, which tops out near 4 pixels a tick.
	thrust, drag = 16, 10
	topSpeed     = fullTilt * drag / thrust
	// respawnWrap is the value at which Boat.Respawns wraps. A client only needs to see the counter change.
	respawnWrap = 8
)

// Stick is a player's input: an analogue stick.
type Stick struct{ X, Y int }

// codeStick encodes or decodes a stick, depending on the mode of the coder.
func codeStick(c *wire.Coder, s *Stick) {
	wire.Range(c, "the stick's x", &s.X, -fullTilt, fullTilt)
	wire.Range(c, "the stick's y", &s.Y, -fullTilt, fullTilt)
}

// Boat is a player's avatar: all that a client needs to predict it.
type Boat struct {
	X, Y           int
	SpeedX, SpeedY int
	Respawns       int // a counter, which tells a client that a jump in position is intended
}

// codeBoat encodes or decodes a boat, depending on the mode of the coder.
func codeBoat(c *wire.Coder, b *Boat) {
	wire.Range(c, "the boat's x", &b.X, 0, pondSize*subpixels)
	wire.Range(c, "the boat's y", &b.Y, 0, pondSize*subpixels)
	wire.Range(c, "the boat's speed", &b.SpeedX, -topSpeed, topSpeed)
	wire.Range(c, "the boat's speed", &b.SpeedY, -topSpeed, topSpeed)
	wire.Range(c, "the boat's respawns", &b.Respawns, 0, respawnWrap-1)
}

// moveBoat advances a boat by one tick, on the host and in a client's prediction.
func moveBoat(b Boat, _ model.Tick, stick Stick) Boat {
	b.X, b.SpeedX = sail(b.X, b.SpeedX, stick.X)
	b.Y, b.SpeedY = sail(b.Y, b.SpeedY, stick.Y)
	return b
}

// sail moves a boat along one axis for one tick. The stick's tilt accelerates the boat, drag slows it, and the shore
// stops it.
func sail(pos, speed, tilt int) (newPos, newSpeed int) {
	speed += tilt/thrust - speed/drag
	pos += speed
	if pos < 0 || pos > pondSize*subpixels {
		return max(0, min(pos, pondSize*subpixels)), 0
	}
	return pos, speed
}

// boatPose returns a boat's position in pixels, and the direction in which it moves.
func boatPose(b Boat) (model.Point, model.Angle) {
	pos := model.Point{X: float64(b.X) / subpixels, Y: float64(b.Y) / subpixels}
	heading := math.Atan2(float64(b.SpeedY), float64(b.SpeedX)) / math.Pi * float64(model.HalfTurn)
	return pos, model.Angle(int(heading))
}
