package render

import (
	"math"
	"math/rand/v2"
	"slices"

	"ghostfire/render/term"
	"ghostfire/world"
)

// xy is a position, an offset or a size on the screen. It counts cells, or else pixels: a pixel
// is the upper or the lower half of a cell, and so is about square. y grows downward.
type xy struct{ x, y int }

// point is a position or a distance in the world, in world units.
type point = world.Point

// worldSize is the size of the arena in world units.
var worldSize = point{X: world.ArenaWidth.Pixels(), Y: world.ArenaHeight.Pixels()}

// arena draws a view of the world on a canvas, scaled to fill the canvas.
type arena struct {
	canvas
	*world.View
	cell    point         // the size of a cell in world units
	large   bool          // cells are small enough that the large sprites are no bigger than their hit circles
	ownShip *world.Sprite // the viewer's ship, or for a watcher the first seat's; may be nil
}

func newArena(c canvas, view *world.View) arena {
	return arena{c, view, c.cellSize(), c.fitsLargeSprites(), view.ShipSprite(max(0, view.Seat))}
}

// cellSize returns the size of a cell in world units when the arena fills the canvas.
func (c canvas) cellSize() point {
	return point{X: worldSize.X / float64(c.width), Y: worldSize.Y / float64(c.height)}
}

// fitsLargeSprites reports whether an arena that fills the canvas uses the large sprites.
func (c canvas) fitsLargeSprites() bool {
	cell := c.cellSize()
	return cell.X <= 10 && cell.Y <= 22
}

// draw paints the layers from back to front. Anything that can hurt the player covers everything but the player's own hull.
func (a *arena) draw() {
	a.drawStars()
	a.drawTether()
	a.drawFriendlyShots()
	for _, effect := range a.Effects {
		a.drawEffect(effect)
	}
	for _, laser := range a.Lasers {
		a.drawLaser(laser)
	}
	for _, windUp := range a.WindUps {
		a.drawAim(windUp)
	}
	a.drawEnemyShotTails()
	a.drawEntities()
	for _, windUp := range a.WindUps {
		// Mark each enemy that is about to fire. A boss always is, so it gets no mark.
		if owner := a.Sprite(windUp.Owner); owner != nil && !owner.Kind.IsBoss() {
			a.plot(owner.Pos, '!', styleWarning)
		}
	}
	a.drawShips()
	for _, beam := range a.Beams {
		a.drawBeam(beam)
	}
	a.drawEnemyShots()
	if ship := a.ShipSprite(a.Seat); ship != nil {
		a.drawHull(ship)
	}
}

// drawTruth marks where the host has each entity and each enemy shot, on top of the client's view.
func (a *arena) drawTruth(truth *world.View) {
	// A mark must not cover an enemy shot or the player's hull, which the player needs for dodging.
	mark := func(p point, glyph rune, style styleID) {
		if under := a.at(a.cellAt(p)).Style; under != styleEnemyShot && under != a.skin(a.Seat).hull {
			a.plot(p, glyph, style)
		}
	}
	for _, bullet := range truth.Bullets {
		if !bullet.Pattern.Friendly() {
			mark(bullet.Pos, '·', styleShield)
		}
	}
	for _, entity := range truth.Sprites {
		mark(entity.Pos, '×', styleBanner)
	}
}

// skin returns how the viewer sees a seat.
func (a *arena) skin(seat world.Seat) skin { return skinOf(a.Seat, seat) }

// showsDetailAt reports whether shots at a point are drawn with tails and aim marks. A small arena has those
// only within about a second's flight of the player, because more would clutter the screen and overload a slow link.
func (a *arena) showsDetailAt(p point) bool {
	const radius = 190 // world units
	return a.large || a.ownShip != nil && p.Sub(a.ownShip.Pos).Len() <= radius
}

// blinkOn alternates between true and false, for a blink of about four cycles a second.
func (a *arena) blinkOn() bool { return int64(a.Time)/6%2 == 0 }

// pixelAt returns the pixel that contains a point. The pixel may be outside the canvas.
func (a *arena) pixelAt(p point) xy {
	const far = 1 << 20 // a trace file may hold any coordinates, even NaN
	if !(math.Abs(p.X) < far && math.Abs(p.Y) < far) {
		return xy{-far, -far}
	}
	return xy{int(math.Floor(p.X / a.cell.X)), int(math.Floor(2 * p.Y / a.cell.Y))}
}

// cellAt returns the cell that contains a point. The cell may be outside the canvas.
func (a *arena) cellAt(p point) (x, y int) {
	pixel := a.pixelAt(p)
	return pixel.x, pixel.y >> 1
}

// cellCentre returns the point in the middle of a cell.
func (a *arena) cellCentre(x, y int) point {
	return point{X: (float64(x) + 0.5) * a.cell.X, Y: (float64(y) + 0.5) * a.cell.Y}
}

// plot draws a glyph in the cell that contains a point.
func (a *arena) plot(p point, glyph rune, style styleID) {
	x, y := a.cellAt(p)
	a.set(x, y, glyph, style)
}

// setPixel fills half a cell. It keeps the cell's other half if that is filled in the same style.
func (a *arena) setPixel(pixel xy, style styleID) {
	y, halves := pixel.y>>1, 1<<(pixel.y&1)
	if old := a.at(pixel.x, y); old.Style == style {
		halves |= max(0, slices.Index(solidBlocks, old.Glyph))
	}
	a.set(pixel.x, y, solidBlocks[halves], style)
}

// drawGlyphs draws a row of glyphs that starts at a cell. Spaces are transparent.
func (a *arena) drawGlyphs(x, y int, glyphs string, style styleID) {
	for _, glyph := range glyphs {
		if glyph != ' ' {
			a.set(x, y, glyph, style)
		}
		x++
	}
}

// drawCaption centres a line some rows above a point, or as many rows below if there is no room above.
// It shifts the line sideways to keep it inside the arena.
func (a *arena) drawCaption(p point, rowsAbove int, l line) {
	x, y := a.cellAt(p)
	if !a.contains(x, y-rowsAbove) {
		rowsAbove = -rowsAbove
	}
	a.write(min(a.width-len(l), x-len(l)/2), y-rowsAbove, l)
}

// The spacings of drawLine.
const solid, dotted = 1, 2

// drawLine draws a straight line, with one glyph for every spacing cells.
func (a *arena) drawLine(from, to point, spacing float64, glyph rune, style styleID) {
	delta := to.Sub(from)
	cells := math.Ceil(max(math.Abs(delta.X)/a.cell.X, math.Abs(delta.Y)/a.cell.Y, 1))
	for i := 0.0; i <= min(cells, 2*term.MaxColumns); i += spacing {
		a.plot(from.Lerp(to, i/cells), glyph, style)
	}
}

// drawRing draws count glyphs, evenly spaced around a circle.
func (a *arena) drawRing(centre point, radius float64, count int, glyph rune, style styleID) {
	for i := range count {
		a.plot(towards(centre, turnFraction(i, count), radius), glyph, style)
	}
}

// drawBrackets draws a curved column of glyphs on each side of a point. The columns stand extent.x cells to
// the side, and run extent.y rows up and down. The two glyphs are those of the left and the right column.
func (a *arena) drawBrackets(centre point, extent xy, glyphs string, style styleID) {
	x, y := a.cellAt(centre)
	pair := []rune(glyphs)
	for row := -extent.y; row <= extent.y; row++ {
		height := float64(row) / (float64(extent.y) + 0.5)
		distance := int(math.Round(float64(extent.x) * (1 - height*height/4)))
		a.set(x-distance, y+row, pair[0], style)
		a.set(x+distance, y+row, pair[1], style)
	}
}

// towards returns the point at a distance from p in the direction of an angle.
func towards(p point, angle world.Angle, distance float64) point {
	sin, cos := math.Sincos(angle.Radians())
	return p.Add(point{X: cos, Y: sin}.Scale(distance))
}

// turnFraction returns the angle that is i/n of a full turn.
func turnFraction(i, n int) world.Angle { return world.Angle(i * 2 * int(world.HalfTurn) / n) }

// octantSteps holds the offset to the neighbouring cell in each octant.
var octantSteps = [8]xy{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}

// octant returns which of eight directions is nearest to an angle, counted clockwise from the right.
func octant(angle world.Angle) int {
	const eighth = world.QuarterTurn / 2
	return int((angle + eighth/2) / eighth)
}

// vectorOctant is octant for the direction of a vector. It runs for every bullet, so it avoids an arc tangent.
func vectorOctant(v point) int {
	const slope = math.Sqrt2 - 1 // the tangent of a sixteenth of a turn
	var nearest int              // first as if the vector pointed right and down
	switch x, y := math.Abs(v.X), math.Abs(v.Y); {
	case x < slope*y:
		nearest = 2
	case y > slope*x:
		nearest = 1
	}
	if v.X < 0 {
		nearest = 4 - nearest
	}
	if v.Y < 0 {
		nearest = (8 - nearest) % 8
	}
	return nearest
}

// star is one glyph of a sector's background. Stars never move, so a star is sent again only after something has covered it.
type star struct {
	pos   point
	glyph rune
	style styleID
}

const (
	// cellsPerStar is dense enough to show a pattern, and sparse enough not to distract.
	cellsPerStar = 40
	// maxStars is enough for a window of 200x56, and limits the time that stars add to a frame.
	maxStars = 260
	// baseStarDensity is the density of stars outside a sector's pattern.
	baseStarDensity = 0.07
)

// starFields holds each sector's stars. A smaller window shows only the first stars of the list.
var starFields = [world.Sectors][]star{
	newStarField(styleBeltSky, "·····°", 0.3, func(x, y float64) float64 { return y + x/2 }),
	newStarField(styleNebulaSky, "···~~≈", 0.5, func(x, y float64) float64 { return 1 - math.Sin(4*x+1)*math.Cos(3*y+2*x) }),
	newStarField(styleBastionSky, "···+", 0.04, func(x, y float64) float64 { return math.Cos(5*x) * math.Cos(3*y) }),
	newStarField(styleGraveyardSky, "·····†", 1.2, func(_, y float64) float64 { return 1 - y }),
	newStarField(styleHeartSky, "···•", 0.25, func(x, y float64) float64 { return math.Cos(5 * math.Hypot(1.7*x, y)) }),
}

// newStarField scatters random glyphs. They are densest where the pattern is zero, and fall to the base density
// where its magnitude reaches spread. The pattern's x and y run from -1 to 1 across the arena.
func newStarField(style styleID, glyphs string, spread float64, pattern func(x, y float64) float64) (stars []star) {
	random := rand.New(rand.NewPCG(uint64(style), 0))
	choices := []rune(glyphs)
	for len(stars) < maxStars {
		x, y := random.Float64(), random.Float64()
		density := max(0, 1-math.Abs(pattern(2*x-1, 2*y-1))/spread)
		if random.Float64() < baseStarDensity+density {
			stars = append(stars, star{point{X: x * worldSize.X, Y: y * worldSize.Y}, choices[random.IntN(len(choices))], style})
		}
	}
	return stars
}

// drawStars draws the sector's background. A small arena has no cells to spare for stars, and ASCII has no suitable glyphs.
func (a *arena) drawStars() {
	if !a.large || !a.grid.Unicode {
		return
	}
	stars := starFields[max(0, a.Round.Sector-1)%world.Sectors]
	for _, star := range stars[:min(maxStars, a.width*a.height/cellsPerStar)] {
		a.plot(star.pos, star.glyph, star.style)
	}
}
