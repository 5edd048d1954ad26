package measure

import (
	"slices"
	"time"

	"ghostfire/snapshot/client"
	"ghostfire/world"
)

// answerLimit is how long to wait for a move to show. One that never does counts as that.
const answerLimit = 2 * time.Second

// answers times how long the player's ship takes to move as it is told. It looks at nothing but the view.
type answers struct {
	waiting []order // oldest first
	held    world.Direction
	pos     world.Point
	placed  bool
}

type order struct {
	at   time.Duration
	step world.Point
}

func (a *answers) see(e *client.Drawn, delays *mean) {
	ship := e.View.ShipSprite(e.View.Seat)
	if ship == nil || !e.View.Ship.Flying || nearWall(ship.Pos) {
		a.waiting, a.held, a.placed = a.waiting[:0], e.Move, false
		return
	}
	step := ship.Pos.Sub(a.pos)
	if a.pos = ship.Pos; !a.placed {
		step, a.placed = world.Point{}, true
	}
	for ; len(a.waiting) > 0 && e.Now > a.waiting[0].at+answerLimit; a.waiting = a.waiting[1:] {
		delays.add(milliseconds(answerLimit))
	}
	// Within about 20 degrees, which tells the eight directions apart.
	if i := slices.IndexFunc(a.waiting, func(o order) bool { return step.Dot(o.step) > 0.94*step.Len() }); i >= 0 {
		delays.add(milliseconds(e.Now - a.waiting[i].at))
		a.waiting = slices.Delete(a.waiting, 0, i+1)
	}
	if e.Move != a.held && e.Move != world.Still {
		a.waiting = append(a.waiting, order{e.Now, e.Move.Unit()})
	}
	a.held = e.Move
}

// nearWall reports whether a wall may keep the ship from moving as it is told.
func nearWall(pos world.Point) bool {
	const margin = 20
	return min(pos.X, pos.Y, world.ArenaWidth.Pixels()-pos.X, world.ArenaHeight.Pixels()-pos.Y) < margin
}
