package main

import (
	"math"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	tankRadius, shellRadius = 10, 3 // pixels
	shellSpeed              = 6     // pixels per tick
	// Each tick a tank gains thrust and keeps friction of its speed, so it tops out at 2.7 pixels per tick.
	thrust, friction = 0.3, 0.9
	maxSpeed         = 12 // after a knock-back
	// restingSpeed is the speed below which a coasting tank stops.
	restingSpeed = 0.05
	// respawnWrap is the value at which Tank.Respawns wraps. A client only needs to see the counter change.
	respawnWrap = 8
)

// Stick is a player's input. X and Y are -1, 0 or 1.
type Stick struct {
	X, Y int
	Fire bool
}

// codeStick writes or reads a stick, depending on the mode of the coder.
func codeStick(c *wire.Coder, s *Stick) {
	wire.Range(c, "the stick's x", &s.X, -1, 1)
	wire.Range(c, "the stick's y", &s.Y, -1, 1)
	s.Fire = c.Flag(s.Fire)
}

// Tank is a player's avatar: all that a client needs to predict it.
type Tank struct {
	X, Y           float32
	SpeedX, SpeedY float32
	Heading        model.Angle
	Respawns       int // a counter, which tells a client that a jump in position is intended
}

// codeTank writes or reads a tank, depending on the mode of the coder.
func codeTank(c *wire.Coder, t *Tank) {
	wire.Float(c, "the tank's x", &t.X, 0, columns*tileSize)
	wire.Float(c, "the tank's y", &t.Y, 0, rows*tileSize)
	wire.Float(c, "the tank's speed", &t.SpeedX, -maxSpeed, maxSpeed)
	wire.Float(c, "the tank's speed", &t.SpeedY, -maxSpeed, maxSpeed)
	wire.Fixed(c, &t.Heading, 16)
	wire.Range(c, "the tank's respawns", &t.Respawns, 0, respawnWrap-1)
}

func (t Tank) pos() model.Point { return model.Point{X: float64(t.X), Y: float64(t.Y)} }

// headings has the angle of each direction of the stick, in eighths of a turn, by Y+1 and X+1.
var headings = [3][3]model.Angle{{5, 6, 7}, {4, 0, 0}, {3, 2, 1}}

// drive advances a tank by one tick, on the host and in a client's prediction. It moves along one axis at a time, so
// that the tank slides along walls.
func drive(t Tank, _ model.Tick, stick Stick, arena *Arena) Tank {
	if stick.X != 0 || stick.Y != 0 {
		t.Heading = headings[stick.Y+1][stick.X+1] * (model.HalfTurn / 4)
	}
	t.SpeedX, t.SpeedY = accelerate(t.SpeedX, stick.X), accelerate(t.SpeedY, stick.Y)
	before := t
	if t.X += t.SpeedX; arena.blocked(t.pos(), tankRadius) {
		t.X, t.SpeedX = before.X, 0
	}
	if t.Y += t.SpeedY; arena.blocked(t.pos(), tankRadius) {
		t.Y, t.SpeedY = before.Y, 0
	}
	return t
}

// accelerate returns a tank's speed along one axis after a tick.
func accelerate(speed float32, tilt int) float32 {
	// The outer conversion rounds the product. Without it, some CPUs would fuse it with the next addition.
	speed = float32((speed + float32(tilt)*thrust) * friction)
	if max(speed, -speed) < restingSpeed {
		return 0
	}
	return speed
}

// direction returns the vector of length 1 that points along an angle.
func direction(angle model.Angle) model.Point {
	sin, cos := math.Sincos(angle.Radians())
	return model.Point{X: cos, Y: sin}
}

// flyShell is a shell's step function: the shell moves along its angle, or bounces if a wall is in the way.
func flyShell(pose model.EntityPose, _ *model.Fields, _ model.Tick, arena *Arena) model.EntityPose {
	move := direction(pose.Angle).Scale(shellSpeed)
	switch {
	case arena.blocked(pose.Pos.Add(model.Point{X: move.X}), shellRadius):
		pose.Angle = model.HalfTurn - pose.Angle
	case arena.blocked(pose.Pos.Add(move), shellRadius):
		pose.Angle = -pose.Angle
	default:
		pose.Pos = pose.Pos.Add(move)
	}
	return pose
}
