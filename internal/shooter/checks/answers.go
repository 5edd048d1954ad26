package checks

import (
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

// maxInputDelay is how long to wait for a move to show. One that never does counts as that.
const maxInputDelay = 2 * time.Second

// sameDirection is the cosine of 20 degrees, which tells the eight directions apart.
const sameDirection = 0.94

// inputDelayMeter times how long the player's ship takes to move as it is told. It looks at nothing but the view.
type inputDelayMeter struct {
	waiting []moveCommand // oldest first
	held    world.Direction
	pos     world.Point
	placed  bool
}

type moveCommand struct {
	at   time.Duration
	step world.Point
}

func (a *inputDelayMeter) observe(e *client.Rendered, delays *measure.Mean) {
	view, move := shooter.WorldView(e.View), e.Input.(world.Input).Move
	ship := view.ShipSprite(view.Seat)
	if ship == nil || !view.Ship.Flying || nearWall(ship.Pos) {
		*a = inputDelayMeter{waiting: a.waiting[:0], held: move}
		return
	}
	step := ship.Pos.Sub(a.pos)
	a.pos = ship.Pos
	if !a.placed {
		step, a.placed = world.Point{}, true
	}
	for ; len(a.waiting) > 0 && e.Now > a.waiting[0].at+maxInputDelay; a.waiting = a.waiting[1:] {
		delays.Add(maxInputDelay.Seconds() * 1000)
	}
	if i := slices.IndexFunc(a.waiting, func(o moveCommand) bool { return step.Dot(o.step) > sameDirection*step.Len() }); i >= 0 {
		delays.Add((e.Now - a.waiting[i].at).Seconds() * 1000)
		a.waiting = slices.Delete(a.waiting, 0, i+1)
	}
	if move != a.held && move != world.Still {
		a.waiting = append(a.waiting, moveCommand{e.Now, move.Unit()})
	}
	a.held = move
}

// nearWall reports whether a wall may keep the ship from moving as it is told.
func nearWall(pos world.Point) bool {
	const margin = 20
	return min(pos.X, pos.Y, world.ArenaWidth.Pixels()-pos.X, world.ArenaHeight.Pixels()-pos.Y) < margin
}
