package render

import (
	"math"

	"ghostfire/world"
)

const (
	// imminent is the share of a wind-up after which its marks grow louder.
	imminent = 0.6
	// aimReach is how far from its shooter, or from a boss's edge, a volley is marked. At 80x24 it parts a fan's marks.
	aimReach = 70
)

// aim shows where a wind-up will fire: the whole line of a beam or a sniper, and the first stretch of other shots.
func (a *arena) aim(w world.WindUp) {
	end := towards(w.Origin, w.Angle, (world.ArenaWidth + world.ArenaHeight).Pixels())
	switch {
	case w.Pattern == world.BossBeam && w.Progress > imminent:
		a.line(w.Origin, end, '░', inkDanger)
	case w.Pattern == world.BossBeam:
		a.line(w.Origin, end, ':', inkDanger)
	case w.Pattern == world.Snipe && w.Progress > imminent:
		a.line(w.Origin, end, strokes[octant(w.Angle)], inkDanger)
	case w.Pattern == world.Snipe:
		a.dotted(w.Origin, end, 2, '·', inkDanger)
	case a.detailed(w.Origin):
		a.firstStretch(w)
	}
}

func (a *arena) firstStretch(w world.WindUp) {
	reach := float64(aimReach)
	if owner := a.view.Sprite(w.Owner); owner != nil && owner.Kind.IsBoss() {
		reach += owner.Kind.Radius().Pixels()
	}
	volley := world.Volley{Pattern: w.Pattern, Angle: w.Angle}
	for i := range w.Pattern.Count() {
		_, step := volley.Bullet(i, 0)
		a.plot(w.Origin.Add(step.Scale(reach/step.Len())), ':', inkDanger)
	}
}

// alert marks the enemy that winds up. A boss always does, so it has no mark.
func (a *arena) alert(w world.WindUp) {
	owner := a.view.Sprite(w.Owner)
	if owner != nil && !owner.Kind.IsBoss() {
		a.plot(owner.Pos, '!', inkWarning)
	}
}

// beam fills each cell whose middle it burns, and its centre line however coarse the cells are.
func (a *arena) beam(b world.Beam) {
	way := b.To.Sub(b.From)
	along := way.Scale(1 / way.Len())
	across := world.Point{X: -along.Y, Y: along.X}
	reach := (world.BeamRadius + world.KindShip.Radius()).Pixels()
	for y := a.area.y; y < a.area.bottom(); y++ {
		first, last := a.columnsNear(b.From, across, reach, y)
		for x := first; x <= last; x++ {
			offset := a.middle(x, y).Sub(b.From)
			if offset.Dot(along) >= 0 && math.Abs(offset.Dot(across)) <= reach {
				a.set(x, y, '▒', inkDanger)
			}
		}
	}
	a.line(b.From, b.To, '█', inkEnemyShot)
}

// columnsNear bounds the cells of a row that lie within reach of a line, given by a point and its unit normal.
func (a *arena) columnsNear(on, across world.Point, reach float64, y int) (first, last int) {
	distance := a.middle(a.area.x, y).Sub(on).Dot(across) // of the row's first cell
	perColumn := a.cell.X * across.X
	enters, leaves := (-reach-distance)/perColumn, (reach-distance)/perColumn
	left := max(0, math.Floor(min(enters, leaves)))
	right := min(float64(a.area.width-1), math.Ceil(max(enters, leaves)))
	if !(left <= right) { // or they are no numbers
		return 0, -1
	}
	return a.area.x + int(left), a.area.x + int(right)
}

func (a *arena) laser(l world.LaserTrail) {
	const fading = 0.4
	ink := inkBright
	if l.Progress > fading {
		ink = crewLookOf(a.view, l.Seat).shot
	}
	for i := 1; i < len(l.Points); i++ {
		from, to := l.Points[i-1], l.Points[i]
		a.line(from, to, strokes[octantOf(to.Sub(from))], ink)
	}
}
