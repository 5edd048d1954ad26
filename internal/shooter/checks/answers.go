package checks

import (
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

// maxInputDelay is how long to wait for a move to show. A move that never shows counts as this delay.
const maxInputDelay = 2 * time.Second

// sameDirection is the cosine of 20 degrees, which is narrow enough to tell the eight directions apart.
const sameDirection = 0.94

// inputDelayMeter measures the time from a change of the movement input until the rendered ship moves in the new
// direction.
type inputDelayMeter struct {
	waiting []moveCommand // oldest first
	held    world.Direction
	pos     world.Point
	placed  bool
}

// moveCommand is a change of direction that has not shown on screen yet. Step is the direction as a unit vector.
type moveCommand struct {
	at   time.Duration
	step world.Point
}

// observe handles one rendered frame. It adds to delays, in milliseconds, the delay of each command that shows in this
// frame or has timed out.
func (m *inputDelayMeter) observe(e *client.Rendered, delays *measure.Mean) {
	view, move := shooter.WorldView(e.View), e.Input.(world.Input).Move
	ship := view.ShipSprite(view.Seat)
	if ship == nil || !view.Ship.Flying || nearWall(ship.Pos) {
		*m = inputDelayMeter{waiting: m.waiting[:0], held: move}
		return
	}
	step := ship.Pos.Sub(m.pos)
	m.pos = ship.Pos
	if !m.placed {
		step, m.placed = world.Point{}, true
	}
	for ; len(m.waiting) > 0 && e.Now > m.waiting[0].at+maxInputDelay; m.waiting = m.waiting[1:] {
		delays.Add(maxInputDelay.Seconds() * 1000)
	}
	if i := slices.IndexFunc(m.waiting, func(o moveCommand) bool { return step.Dot(o.step) > sameDirection*step.Len() }); i >= 0 {
		delays.Add((e.Now - m.waiting[i].at).Seconds() * 1000)
		m.waiting = slices.Delete(m.waiting, 0, i+1)
	}
	if move != m.held && move != world.Still {
		m.waiting = append(m.waiting, moveCommand{e.Now, move.Unit()})
	}
	m.held = move
}

// nearWall reports whether the ship is so near a wall that the wall may block a move.
func nearWall(pos world.Point) bool {
	const margin = 20
	return min(pos.X, pos.Y, world.ArenaWidth.Pixels()-pos.X, world.ArenaHeight.Pixels()-pos.Y) < margin
}
