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

// row returns the row of cells that contains a pixel. Each row is two pixels high. Unlike a division, the shift
// also rounds negative values down.
func (pixel xy) row() int { return pixel.y >> 1 }

// point is a position or a distance in the world, in world units. Package world calls those units pixels, but in
// this package a pixel is always half a cell.
type point = world.Point

// worldSize is the size of the arena in world units.
var worldSize = point{X: world.ArenaWidth.Pixels(), Y: world.ArenaHeight.Pixels()}

// arena draws a view of the world on a canvas, scaled to fill the canvas.
type arena struct {
	canvas
	*world.View
	cell         point         // the size of a cell in world units
	largeSprites bool          // cells are small enough that the large sprites are no bigger than their hit circles
	ownShip      *world.Sprite // the viewer's ship, or for a watcher the first seat's; may be nil
}

// newArena returns an arena that draws a view, scaled to fill a canvas.
func newArena(c canvas, view *world.View) arena {
	return arena{c, view, c.cellSize(), c.fitsLargeSprites(), view.ShipSprite(mainSeat(view.Seat))}
}

// cellSize returns the size of a cell in world units when the arena fills the canvas.
func (c canvas) cellSize() point {
	return point{X: worldSize.X / float64(c.width), Y: worldSize.Y / float64(c.height)}
}

// fitsLargeSprites reports whether an arena that fills the canvas uses the large sprites.
func (c canvas) fitsLargeSprites() bool {
	// In world units. With larger cells, the large sprites would be bigger than their hit circles.
	const maxCellWidth, maxCellHeight = 10, 22
	cell := c.cellSize()
	return cell.X <= maxCellWidth && cell.Y <= maxCellHeight
}

// draw paints the layers from back to front. Anything that can hurt the player covers everything but the
// centre cell (the hull) of the player's own ship.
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
		a.drawFireWarning(windUp)
	}
	a.drawEnemyShotTails()
	a.drawEntities()
	for _, windUp := range a.WindUps {
		// Mark each enemy that is about to fire. A boss fires constantly, so it gets no mark.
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

// drawHostPositions is a debugging aid that shows how far the client's view is from the host's. On top of the client's
// view, it marks where the host has each entity (a cross) and each enemy shot (a dot).
func (a *arena) drawHostPositions(hostView *world.View) {
	// A mark must not cover an enemy shot or the centre of the player's ship, which the player needs for dodging.
	mark := func(pos point, glyph rune, style styleID) {
		if coveredStyle := a.at(a.cellAt(pos)).Style; coveredStyle != styleEnemyShot && coveredStyle != a.skin(a.Seat).hull {
			a.plot(pos, glyph, style)
		}
	}
	for _, bullet := range hostView.Bullets {
		if !bullet.Pattern.Friendly() {
			mark(bullet.Pos, '·', styleShield)
		}
	}
	for _, entity := range hostView.Sprites {
		mark(entity.Pos, '×', styleBanner)
	}
}

// skin returns the glyphs and styles in which the viewer sees a seat's ship and shots.
func (a *arena) skin(seat world.Seat) skin { return skinOf(a.Seat, seat) }

// showsDetailAt reports whether shots at a point are drawn with tails and aim marks. A large arena always has these
// details. A small arena has them only within about a second's flight of the player, because more would clutter the
// screen and overload a slow link.
func (a *arena) showsDetailAt(pos point) bool {
	const radius = 190 // world units
	return a.largeSprites || a.ownShip != nil && pos.Sub(a.ownShip.Pos).Len() <= radius
}

// blinkOn alternates between true and false, for a blink of about four cycles a second.
func (a *arena) blinkOn() bool {
	const halfCycleTicks = 6
	return int64(a.Time)/halfCycleTicks%2 == 0
}

// pixelAt returns the screen pixel (the upper or lower half of a cell) that contains a point in the world. The pixel
// may be outside the canvas. A point that is absurdly far away, or not a number, maps to a pixel far off the screen.
func (a *arena) pixelAt(pos point) xy {
	const maxCoordinate = 1 << 20 // a trace file may hold any coordinates, even NaN
	if !(math.Abs(pos.X) < maxCoordinate && math.Abs(pos.Y) < maxCoordinate) {
		return xy{-maxCoordinate, -maxCoordinate}
	}
	// a.cell is the size of a cell in world units. A cell is one pixel wide and two pixels high.
	return xy{int(math.Floor(pos.X / a.cell.X)), int(math.Floor(2 * pos.Y / a.cell.Y))}
}

// cellAt returns the cell that contains a point. The cell may be outside the canvas.
func (a *arena) cellAt(pos point) (x, y int) {
	pixel := a.pixelAt(pos)
	return pixel.x, pixel.row()
}

// cellCentre returns the point in the middle of a cell.
func (a *arena) cellCentre(x, y int) point {
	return point{X: (float64(x) + 0.5) * a.cell.X, Y: (float64(y) + 0.5) * a.cell.Y}
}

// plot draws a glyph in the cell that contains a point.
func (a *arena) plot(pos point, glyph rune, style styleID) {
	x, y := a.cellAt(pos)
	a.set(x, y, glyph, style)
}

// setPixel fills a pixel, which is the upper or lower half of a cell, by drawing a block glyph. The cell's other half
// stays filled if it has the same style.
func (a *arena) setPixel(pixel xy, style styleID) {
	y := pixel.row()
	// halves is an index into solidBlocks. Bit 0 is the upper half, which has an even y, and bit 1 is the lower half.
	halves := 1 << (pixel.y & 1)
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
func (a *arena) drawCaption(pos point, rowsAbove int, caption line) {
	x, y := a.cellAt(pos)
	if !a.contains(x, y-rowsAbove) {
		rowsAbove = -rowsAbove
	}
	a.write(min(a.width-len(caption), x-len(caption)/2), y-rowsAbove, caption)
}

// The values of cellsPerGlyph for drawLine.
const solid, dotted = 1, 2

// drawLine draws a straight line between two points in the world. cellsPerGlyph is 1 for a solid line and 2 for a
// dotted line. It stops after twice the width of the widest screen, so that a distant end point costs little.
func (a *arena) drawLine(from, to point, cellsPerGlyph float64, glyph rune, style styleID) {
	delta := to.Sub(from)
	cells := math.Ceil(max(math.Abs(delta.X)/a.cell.X, math.Abs(delta.Y)/a.cell.Y, 1)) // the length along the longer axis
	for i := 0.0; i <= min(cells, 2*term.MaxColumns); i += cellsPerGlyph {
		a.plot(from.Lerp(to, i/cells), glyph, style)
	}
}

// drawRing draws count glyphs, evenly spaced around a circle.
func (a *arena) drawRing(centre point, radius float64, count int, glyph rune, style styleID) {
	for i := range count {
		a.plot(towards(centre, world.TurnFraction(i, count), radius), glyph, style)
	}
}

// drawBrackets draws a curved column of glyphs on each side of a point. The columns stand extent.x cells to
// the side, and run extent.y rows up and down. The two glyphs are those of the left and the right column.
func (a *arena) drawBrackets(centre point, extent xy, glyphs string, style styleID) {
	x, y := a.cellAt(centre)
	pair := []rune(glyphs)
	for row := -extent.y; row <= extent.y; row++ {
		// Follow a parabola, on which the ends of a column are up to a quarter nearer to the centre than its middle is.
		height := float64(row) / (float64(extent.y) + 0.5) // between -1 and 1
		distance := int(math.Round(float64(extent.x) * (1 - height*height/4)))
		a.set(x-distance, y+row, pair[0], style)
		a.set(x+distance, y+row, pair[1], style)
	}
}

// towards returns the point at a distance from origin in the direction of an angle.
func towards(origin point, angle world.Angle, distance float64) point {
	return origin.Add(world.UnitVector(angle).Scale(distance))
}

// octantSteps holds the offset to the neighbouring cell in each octant.
var octantSteps = [8]xy{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}

// octant returns which of eight directions is nearest to an angle, counted clockwise from the right. 0 is right, 2 is
// down, 4 is left and 6 is up.
func octant(angle world.Angle) int {
	const eighth = world.QuarterTurn / 2
	return int((angle + eighth/2) / eighth) // adding half a step rounds; angles wrap at a full turn
}

// vectorOctant returns which of eight directions is nearest to a vector: 0 is right, 2 is down, 4 is left and 6 is up.
// It runs for every bullet, so it compares slopes instead of taking an arc tangent.
func vectorOctant(v point) int {
	const slope = math.Sqrt2 - 1 // the tangent of a sixteenth of a turn
	const right, downRight, down, left, octants = 0, 1, 2, 4, 8
	// First treat both coordinates as positive, and then mirror the result for each negative coordinate.
	nearest := right
	switch x, y := math.Abs(v.X), math.Abs(v.Y); {
	case x < slope*y:
		nearest = down
	case y > slope*x:
		nearest = downRight
	}
	if v.X < 0 {
		nearest = left - nearest
	}
	if v.Y < 0 {
		nearest = (octants - nearest) % octants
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

// newStarField returns background stars at random positions, each with a random choice of the glyphs. The stars cluster
// along the curves on which pattern(x, y) is zero, where x and y run from -1 to 1 across the arena. Their density falls
// to baseStarDensity where the magnitude of pattern reaches bandWidth.
func newStarField(style styleID, glyphs string, bandWidth float64, pattern func(x, y float64) float64) (stars []star) {
	random := rand.New(rand.NewPCG(uint64(style), 0)) // a fixed seed, so that the stars are the same in every run
	choices := []rune(glyphs)
	for len(stars) < maxStars {
		x, y := random.Float64(), random.Float64()
		density := max(0, 1-math.Abs(pattern(2*x-1, 2*y-1))/bandWidth)
		if random.Float64() < baseStarDensity+density {
			stars = append(stars, star{point{X: x * worldSize.X, Y: y * worldSize.Y}, choices[random.IntN(len(choices))], style})
		}
	}
	return stars
}

// drawStars draws the background of the current sector (a level of the campaign). It draws nothing in a small arena,
// which has no cells to spare, or in ASCII, which has no suitable glyphs. Sectors count from 1, and reuse the
// backgrounds in endless mode.
func (a *arena) drawStars() {
	if !a.largeSprites || !a.grid.Unicode {
		return
	}
	stars := starFields[max(0, a.Round.Sector-1)%world.Sectors]
	for _, star := range stars[:min(maxStars, a.width*a.height/cellsPerStar)] {
		a.plot(star.pos, star.glyph, star.style)
	}
}
