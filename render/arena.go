package render

import (
	"math"
	"slices"
	"unicode/utf8"

	"ghostfire/render/term"
	"ghostfire/world"
)

// arena draws a view on an area of a canvas, scaled to fill it.
type arena struct {
	canvas canvas
	area   rect
	view   *world.View
	cell   world.Point // the size of a cell in the world's pixels
}

func newArena(c *canvas, area rect, view *world.View) arena {
	return arena{*c, area, view, world.Point{
		X: world.ArenaWidth.Pixels() / float64(area.width),
		Y: world.ArenaHeight.Pixels() / float64(area.height),
	}}
}

// draw works from the bottom up: what can hurt the player lies above all but
// the player's ship, and so above the banners.
func (a arena) draw(banners ...span) {
	view := a.view
	a.bullets(true)
	for _, effect := range view.Effects {
		a.effect(effect)
	}
	for _, laser := range view.Lasers {
		a.laser(laser)
	}
	for _, windUp := range view.WindUps {
		a.aim(windUp)
	}
	ships := make([]*world.Sprite, 0, world.Seats)
	bosses := make([]*world.Sprite, 0, 1)
	for i := range view.Sprites {
		s := &view.Sprites[i]
		switch {
		case s.Kind == world.KindShip:
			ships = append(ships, s)
		case s.Kind.IsBoss():
			bosses = append(bosses, s)
		default:
			a.sprite(s)
		}
	}
	for _, boss := range bosses {
		a.sprite(boss)
	}
	for _, windUp := range view.WindUps {
		a.alert(windUp)
	}
	for i, banner := range banners {
		a.canvas.writeCentred(a.area, a.area.y+i, banner)
	}
	if view.Seat == 0 {
		slices.Reverse(ships) // the player's own comes last
	}
	for _, ship := range ships {
		a.shipTrim(ship)
	}
	for _, ship := range ships {
		a.shipHull(ship)
	}
	for _, beam := range view.Beams {
		a.beam(beam)
	}
	a.bullets(false)
	if ship := view.ShipSprite(view.Seat); ship != nil {
		a.shipHull(ship)
	}
}

func (a arena) sprite(s *world.Sprite) {
	look := &looks[s.Kind]
	if s.Entry.Pending(world.Tick(a.view.Moment)) {
		a.entryMark(s.Pos, look.ink)
		return
	}
	if look.draw != nil {
		look.draw(a, s)
		return
	}
	art, ink := []string{look.small}, look.ink
	if a.roomy() && look.large != nil {
		art = look.large
	}
	if s.Hurt {
		ink = inkFlash
	}
	width := utf8.RuneCountInString(art[0])
	// Art of an even size has its middle between two cells.
	x, y := a.locate(s.Pos.Sub(world.Point{X: float64(width-1) * a.cell.X / 2, Y: float64(len(art)-1) * a.cell.Y / 2}))
	for row, text := range art {
		a.label(x, y+row, text, ink)
		if s.Shield > 0 {
			a.set(x-1, y+row, '(', inkShield)
			a.set(x+width, y+row, ')', inkShield)
		}
	}
}

// entryMark shows where an enemy is about to enter: on the edge, for one that comes from outside.
func (a arena) entryMark(pos world.Point, ink ink) {
	x, y := a.locate(pos)
	a.set(max(a.area.x, min(a.area.x+a.area.width-1, x)), max(a.area.y, min(a.area.y+a.area.height-1, y)), '+', ink)
}

func (a arena) pointer(s *world.Sprite) { a.plot(s.Pos, arrows[octant(s.Angle)], inkBright) }

// roomy reports whether the large looks fit inside their hit circles.
func (a arena) roomy() bool { return a.cell.X <= 10 && a.cell.Y <= 22 }

// blink alternates about four times a second.
func (a arena) blink() bool { return int64(a.view.Moment)/6%2 == 0 }

// locate returns the cell of a point, which may lie outside the area.
func (a arena) locate(p world.Point) (x, y int) {
	const far = 1 << 20 // a trace may go anywhere
	if !(math.Abs(p.X) < far && math.Abs(p.Y) < far) {
		return -far, -far
	}
	return a.area.x + int(math.Floor(p.X/a.cell.X)), a.area.y + int(math.Floor(p.Y/a.cell.Y))
}

// middle returns the point in the middle of a cell.
func (a arena) middle(x, y int) world.Point {
	return world.Point{X: (float64(x-a.area.x) + 0.5) * a.cell.X, Y: (float64(y-a.area.y) + 0.5) * a.cell.Y}
}

func (a arena) set(x, y int, glyph rune, ink ink) {
	if a.area.contains(x, y) {
		a.canvas.set(x, y, glyph, ink)
	}
}

func (a arena) plot(p world.Point, glyph rune, ink ink) {
	x, y := a.locate(p)
	a.set(x, y, glyph, ink)
}

// label draws a row of art, whose spaces let through what is below.
func (a arena) label(x, y int, text string, ink ink) {
	for _, glyph := range text {
		if glyph != ' ' {
			a.set(x, y, glyph, ink)
		}
		x++
	}
}

// line draws a glyph in each cell on the way.
func (a arena) line(from, to world.Point, glyph rune, ink ink) {
	way := to.Sub(from)
	cells := math.Ceil(max(math.Abs(way.X)/a.cell.X, math.Abs(way.Y)/a.cell.Y, 1))
	for i := 0.0; i <= min(cells, 2*term.MaxColumns); i++ {
		a.plot(from.Lerp(to, i/cells), glyph, ink)
	}
}

// ring draws so many glyphs around a circle.
func (a arena) ring(centre world.Point, radius float64, count int, glyph rune, ink ink) {
	for i := range count {
		a.plot(towards(centre, world.Angle(i*2*int(world.HalfTurn)/count), radius), glyph, ink)
	}
}

// towards returns the point at a distance from p.
func towards(p world.Point, angle world.Angle, distance float64) world.Point {
	sin, cos := math.Sincos(angle.Radians())
	return p.Add(world.Point{X: cos, Y: sin}.Scale(distance))
}
