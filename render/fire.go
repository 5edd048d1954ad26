package render

import (
	"cmp"
	"math"
	"slices"

	"ghostfire/world"
)

func (a arena) bullets(friendly bool) {
	for i := range a.view.Bullets {
		bullet := &a.view.Bullets[i]
		if bullet.Pattern.Friendly() != friendly {
			continue
		}
		ink := inkDanger
		if friendly {
			ink = crewLookOf(a.view, bullet.Seat).shot
		}
		a.plot(bullet.Pos, bulletGlyph(bullet.Pattern), ink)
	}
}

// aim shows where a wind-up will fire: the whole line of a beam, and the first stretch of bullets.
func (a arena) aim(w world.WindUp) {
	switch w.Pattern {
	case world.BossBeam:
		glyph, ink := ':', inkWarning
		if w.Progress > 0.6 {
			glyph, ink = '░', inkDanger
		}
		a.line(w.Origin, towards(w.Origin, w.Angle, (world.ArenaWidth+world.ArenaHeight).Pixels()), glyph, ink)
	default:
		reach := 70.0
		if w.Pattern >= world.BossFan {
			reach += world.KindBoss.Radius().Pixels()
		}
		volley := world.Volley{Pattern: w.Pattern, Angle: w.Angle}
		for i := range w.Pattern.Count() {
			_, step := volley.Bullet(i, 0)
			a.plot(w.Origin.Add(step.Scale(reach/step.Len())), ':', inkWarning)
		}
	}
}

// alert marks the enemy that winds up.
func (a arena) alert(w world.WindUp) {
	ink := inkWarning
	if w.Progress > 0.5 {
		ink = inkBanner
	}
	at := w.Origin
	byID := func(s world.Sprite, id world.EntityID) int { return cmp.Compare(s.ID, id) }
	if i, found := slices.BinarySearchFunc(a.view.Sprites, w.Owner, byID); found {
		at = a.view.Sprites[i].Pos
	}
	a.plot(at, '!', ink)
}

// beam fills each cell whose middle it burns, and its centre line however coarse the cells are.
func (a arena) beam(b world.Beam) {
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
	a.line(b.From, b.To, '█', inkDanger)
}

// columnsNear bounds the cells of a row that lie within reach of a line, given by a point and its unit normal.
func (a arena) columnsNear(on, across world.Point, reach float64, y int) (first, last int) {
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

func (a arena) laser(l world.LaserTrail) {
	ink := inkBright
	if l.Progress > 0.4 {
		ink = crewLookOf(a.view, l.Seat).shot
	}
	for i := 1; i < len(l.Points); i++ {
		way := l.Points[i].Sub(l.Points[i-1])
		angle := world.Angle(int(math.Atan2(way.Y, way.X) / math.Pi * float64(world.HalfTurn)))
		a.line(l.Points[i-1], l.Points[i], strokes[octant(angle)], ink)
	}
}

// effect keeps clear of the enemy bullets' shapes and colour, so that nobody dodges a decoration.
func (a arena) effect(e world.Effect) {
	switch e.Kind {
	case world.Spark:
		a.plot(e.Pos, '×', inkBright)
	case world.Explosion:
		radius, count := e.Radius*(0.5+1.5*e.Progress), min(32, max(8, int(e.Radius/3)))
		switch {
		case e.Progress < 0.35:
			a.ring(e.Pos, radius/2, count/2, '*', inkBright)
			a.ring(e.Pos, radius, count, '*', inkWarning)
		case e.Progress < 0.7:
			a.ring(e.Pos, radius, count, '*', inkFlame)
		default:
			a.ring(e.Pos, radius, count, '·', inkFaint)
		}
	case world.Collected:
		a.ring(e.Pos, 30+40*e.Progress, 6, '+', inkPartner)
	}
}
