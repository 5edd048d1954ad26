package render

import (
	"math"

	"ghostfire/render/term"
	"ghostfire/world"
)

// arena draws a view on an area of a canvas, scaled to fill it.
type arena struct {
	canvas canvas
	area   rect
	view   *world.View
	cell   world.Point   // the size of a cell in the world's pixels
	own    *world.Sprite // the player's ship, or for a watcher the first; may be nil
}

func newArena(c *canvas, area rect, view *world.View) *arena {
	return &arena{*c, area, view, cellOf(area), view.ShipSprite(max(0, view.Seat))}
}

func cellOf(field rect) world.Point {
	return world.Point{
		X: world.ArenaWidth.Pixels() / float64(field.width),
		Y: world.ArenaHeight.Pixels() / float64(field.height),
	}
}

// draw works from the bottom up. What can hurt lies above all but the player's own hull.
func (a *arena) draw() {
	view := a.view
	a.sky()
	a.tether()
	a.friendlyShots()
	for _, effect := range view.Effects {
		a.effect(effect)
	}
	for _, laser := range view.Lasers {
		a.laser(laser)
	}
	for _, windUp := range view.WindUps {
		a.aim(windUp)
	}
	a.enemyShotTails()
	a.sprites()
	for _, windUp := range view.WindUps {
		a.alert(windUp)
	}
	a.ships()
	for _, beam := range view.Beams {
		a.beam(beam)
	}
	a.enemyShots()
	if ship := view.ShipSprite(view.Seat); ship != nil {
		a.shipHull(ship)
	}
}

// suitsLargeLooks reports whether those are about the size of their hit circles, or smaller.
func suitsLargeLooks(cell world.Point) bool { return cell.X <= 10 && cell.Y <= 22 }

func (a *arena) roomy() bool { return suitsLargeLooks(a.cell) }

// roomyIn reports whether drawView would use the large looks in an area.
func roomyIn(area rect) bool { return suitsLargeLooks(cellOf(fieldIn(area))) }

// detailed reports whether shots at a point show their tails and their aim. In a small arena only
// those do that are a second or so from the player: all of them would crowd the picture and a slow link.
func (a *arena) detailed(p world.Point) bool {
	const reach = 190 // pixels
	return a.roomy() || a.own != nil && p.Sub(a.own.Pos).Len() <= reach
}

// blink alternates about four times a second.
func (a *arena) blink() bool { return int64(a.view.Time)/6%2 == 0 }

// locate returns the cell of a point, which may lie outside the area.
func (a *arena) locate(p world.Point) (x, y int) {
	d := a.dotAt(p)
	return d.x, d.row()
}

// middle returns the point in the middle of a cell.
func (a *arena) middle(x, y int) world.Point {
	return world.Point{X: (float64(x-a.area.x) + 0.5) * a.cell.X, Y: (float64(y-a.area.y) + 0.5) * a.cell.Y}
}

func (a *arena) set(x, y int, glyph rune, ink ink) {
	if a.area.contains(x, y) {
		a.canvas.set(x, y, glyph, ink)
	}
}

func (a *arena) plot(p world.Point, glyph rune, ink ink) {
	x, y := a.locate(p)
	a.set(x, y, glyph, ink)
}

// label draws a row of art, whose spaces let through what is below.
func (a *arena) label(x, y int, text string, ink ink) {
	for _, glyph := range text {
		if glyph != ' ' {
			a.set(x, y, glyph, ink)
		}
		x++
	}
}

// caption writes so many rows above a point, or below it if there is no room, and stays inside the walls.
func (a *arena) caption(p world.Point, above int, spans ...span) {
	x, y := a.locate(p)
	if !a.area.contains(x, y-above) {
		above = -above
	}
	width := spansWidth(spans)
	left := max(a.area.x, min(a.area.right()-width, x-width/2))
	a.canvas.write(rect{left, a.area.y, a.area.right() - left, a.area.height}, y-above, spans...)
}

// line draws a glyph in each cell on the way.
func (a *arena) line(from, to world.Point, glyph rune, ink ink) { a.dotted(from, to, 1, glyph, ink) }

// dotted draws a glyph every so many cells on the way.
func (a *arena) dotted(from, to world.Point, gap float64, glyph rune, ink ink) {
	way := to.Sub(from)
	cells := math.Ceil(max(math.Abs(way.X)/a.cell.X, math.Abs(way.Y)/a.cell.Y, 1))
	for i := 0.0; i <= min(cells, 2*term.MaxColumns); i += gap {
		a.plot(from.Lerp(to, i/cells), glyph, ink)
	}
}

// ring draws so many glyphs around a circle.
func (a *arena) ring(centre world.Point, radius float64, count int, glyph rune, ink ink) {
	for i := range count {
		a.plot(towards(centre, partOfTurn(i, count), radius), glyph, ink)
	}
}

// brackets curves a pair of glyphs down both sides of a cell: so many columns out, and so many rows up and down.
func (a *arena) brackets(x, y int, reach step, pair [2]rune, ink ink) {
	for row := -reach.y; row <= reach.y; row++ {
		height := float64(row) / (float64(reach.y) + 0.5)
		out := int(math.Round(float64(reach.x) * (1 - height*height/4)))
		a.set(x-out, y+row, pair[0], ink)
		a.set(x+out, y+row, pair[1], ink)
	}
}

var shieldPair = [2]rune{'(', ')'}

// towards returns the point at a distance from p.
func towards(p world.Point, angle world.Angle, distance float64) world.Point {
	sin, cos := math.Sincos(angle.Radians())
	return p.Add(world.Point{X: cos, Y: sin}.Scale(distance))
}

func partOfTurn(part, parts int) world.Angle {
	return world.Angle(part * 2 * int(world.HalfTurn) / parts)
}
