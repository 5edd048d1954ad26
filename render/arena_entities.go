package render

import (
	"math"
	"unicode/utf8"

	"ghostfire/world"
)

// shieldGlyphs are the brackets on the left and the right of a shielded entity.
const shieldGlyphs = "()"

// drawEntities draws every entity except the ships, with bosses on top, and then marks the gun's target.
func (a *arena) drawEntities() {
	for _, bosses := range [...]bool{false, true} {
		for i := range a.Sprites {
			if e := &a.Sprites[i]; e.Kind != world.KindShip && e.Kind.IsBoss() == bosses {
				a.drawEntity(e)
			}
		}
	}
	if target := a.Sprite(a.Target); target != nil {
		a.drawTargetMark(target)
	}
}

func (a *arena) drawEntity(e *world.Sprite) {
	sprite := &sprites[e.Kind]
	switch {
	case e.Entry.Pending(world.Tick(a.Time)):
		a.drawEntryMark(e.Pos, sprite.style)
	case e.Kind.IsBoss():
		a.drawBoss(e)
	case e.Kind == world.KindPointer:
		a.plot(e.Pos, arrows[octant(e.Angle)], sprite.style)
	case e.Kind == world.KindBulwark:
		a.drawFrontShield(e)
		fallthrough
	default:
		a.drawBody(e, sprite)
	}
}

// drawBody draws an ordinary enemy or a pickup, and its shield if it has any.
func (a *arena) drawBody(e *world.Sprite, sprite *sprite) {
	centre, style := a.pixelAt(e.Pos), sprite.style
	switch {
	case a.large && sprite.large != nil:
		if e.Hurt {
			style = styleText
		}
		a.drawBitmap(sprite.large, centre, sprite.large.size(), brush{body: style})
	case a.large && sprite.word != "":
		a.drawGlyphs(centre.x-len(sprite.word)/2, centre.y>>1, sprite.word, style)
	default:
		if e.Hurt {
			style = styleBright
		}
		a.drawGlyphs(centre.x-sprite.halfWidth(), centre.y>>1, sprite.small, style)
	}
	if e.Shield > 0 {
		a.drawBrackets(e.Pos, a.extent(e.Kind), shieldGlyphs, styleShield)
	}
}

// halfWidth returns how many cells the small sprite has on each side of its middle cell.
func (s *sprite) halfWidth() int { return utf8.RuneCountInString(s.small) / 2 }

// extent returns where to draw brackets around an entity: the columns from its centre to
// a free column beside it, and the rows that its body covers above and below its centre.
func (a *arena) extent(kind world.Kind) xy {
	var size xy
	switch sprite := &sprites[kind]; {
	case kind.IsBoss():
		_, size = a.bossBitmap(kind)
	case a.large && sprite.large != nil:
		size = sprite.large.size()
	default:
		return xy{sprite.halfWidth() + 1, 0}
	}
	return xy{size.x/2 + 2, size.y / 4}
}

// drawFrontShield draws a curved wall on the side from which an enemy blocks shots.
func (a *arena) drawFrontShield(e *world.Sprite) {
	// With these values the wall clears the body at 80x24, and has no gaps at 300x100.
	const radius, pieces = 50, 96
	// Measure from the centre of a cell, so that the wall keeps its shape as the enemy moves.
	centre := a.cellCentre(a.cellAt(e.Pos))
	for i := range pieces {
		offset := towards(point{}, turnFraction(i, pieces), radius)
		switch {
		case !e.Kind.Blocks(e.Angle, world.VecOf(offset)):
		case a.large:
			a.setPixel(a.pixelAt(centre.Add(offset)), styleShield)
		default:
			a.plot(centre.Add(offset), '▓', styleShield) // in monochrome, a pixel would look like a shot
		}
	}
}

// drawTargetMark marks the entity that the player's gun is aiming at.
func (a *arena) drawTargetMark(e *world.Sprite) {
	style, extent := a.skin(a.Seat).bright, a.extent(e.Kind)
	if e.Shield > 0 {
		extent.x++
	}
	if extent.y == 0 {
		a.drawBrackets(e.Pos, extent, "»«", style)
		return
	}
	x, y := a.cellAt(e.Pos)
	a.corners(x-extent.x, y-extent.y-1, x+extent.x, y+extent.y+1, style)
}

// drawEntryMark draws a cross where an enemy is about to appear, or on the nearest edge if that is outside the arena.
func (a *arena) drawEntryMark(pos point, style styleID) {
	x, y := a.cellAt(pos)
	x, y = clamp(x, 0, a.width-1), clamp(y, 0, a.height-1)
	if a.large {
		a.drawGlyphs(x-2, y, "── ──", style)
		a.set(x, y-1, '│', style)
		a.set(x, y+1, '│', style)
	}
	a.set(x, y, '+', style)
}

// bossBitmap returns the bitmap of a boss that suits the arena, and the size in pixels at which it covers the boss.
func (a *arena) bossBitmap(kind world.Kind) (image bitmap, size xy) {
	// The bitmaps were designed for the cell sizes of windows of 80x24 and 200x56.
	image, designedCell := bossSprites[kind].small, point{X: 16, Y: 36}
	if a.large {
		image, designedCell = bossSprites[kind].large, point{X: 6.4, Y: 13.8}
	}
	width := int(float64(len(image[0])) * designedCell.X / a.cell.X)
	height := int(math.Round(float64(len(image)) * designedCell.Y / a.cell.Y))
	return image, xy{width | 1, height} // an odd width has a middle column
}

func (a *arena) drawBoss(e *world.Sprite) {
	if e.Shield > 0 {
		extent := a.extent(e.Kind)
		extent.x += extent.x / 4 // so that the curve clears the boss's corners
		a.drawBrackets(e.Pos, extent, shieldGlyphs, styleShield)
		if 2*e.Shield > e.MaxShield { // a shield over half full is drawn twice as thick
			extent.x++
			a.drawBrackets(e.Pos, extent, shieldGlyphs, styleShield)
		}
	}
	if e.Kind == world.KindLancer { // its lance shows which way it will charge
		tip := towards(e.Pos, e.Angle, 2*e.Kind.Radius().Pixels())
		a.drawLine(e.Pos, tip, solid, strokes[octant(e.Angle)], styleBright)
		a.plot(tip, arrows[octant(e.Angle)], styleBright)
	}
	brush := brush{sprites[e.Kind].style, bossSprites[e.Kind].accent, e.Status == world.Exposed, e.Phase}
	if e.Hurt { // a boss is hit almost all the time, so only its accents flash
		brush.accent = styleBright
	}
	// Align the bitmap with whole cells, so that the same two pixels always share a cell and its style.
	image, size := a.bossBitmap(e.Kind)
	x, y := a.cellAt(e.Pos)
	top := 2 * (y - size.y/4)
	a.drawBitmap(image, xy{x, top + size.y/2}, size, brush)
}

// drawShips draws both ships in three layers. Within each layer, the viewer's ship covers the partner's.
func (a *arena) drawShips() {
	own := max(0, a.Seat)
	ships := make([]*world.Sprite, 0, world.Seats)
	for _, seat := range [...]world.Seat{1 - own, own} {
		if ship := a.ShipSprite(seat); ship != nil {
			ships = append(ships, ship)
		}
	}
	for _, ship := range ships {
		a.drawShipRings(ship)
		a.drawShipCaptions(ship)
	}
	for _, ship := range ships {
		a.drawWings(ship)
		a.drawShipShield(ship)
		a.drawSightAndExhaust(ship)
	}
	for _, ship := range ships {
		a.drawHull(ship)
	}
}

// drawShipRings draws a flash around a ship that was just hit, and the revival range around a ship that is down.
func (a *arena) drawShipRings(ship *world.Sprite) {
	const flashStart, flashEnd = 50, 76 // world units from the ship
	const revivalMarks = 12
	if ship.Hurt {
		for i, glyph := range strokes {
			angle := turnFraction(i, len(strokes))
			start := towards(ship.Pos, angle, flashStart)
			a.plot(start, glyph, styleDanger)
			if a.large {
				a.drawLine(start, towards(ship.Pos, angle, flashEnd), solid, glyph, styleDanger)
			}
		}
	}
	if ship.Status == world.Downed {
		a.drawRing(ship.Pos, world.RevivalRange.Pixels(), revivalMarks, '+', a.skin(ship.Seat).bright)
	}
}

// drawShipCaptions writes a ship's status and callout next to it, so that the player need not look away to the HUD.
func (a *arena) drawShipCaptions(ship *world.Sprite) {
	skin, own := a.skin(ship.Seat), ship.Seat == a.Seat
	above := 2 // rows, which clears the sight and the exhaust
	if a.large {
		above = 4
	}
	switch downed := ship.Status == world.Downed; {
	case downed && ship.Revival > 0:
		bar := text().addBar(ship.Revival, world.RevivalSteps, world.RevivalSteps, '■', skin.bright)
		a.drawCaption(ship.Pos, above, text(skin.bright, "[", bar, "]"))
	case downed && a.blinkOn():
		a.drawCaption(ship.Pos, above, text(styleAlarm, "SOS"))
	case downed:
		a.drawCaption(ship.Pos, above, text(skin.bright, "SOS"))
	case a.large && ship.Status.Flying():
		const barWidth = 7
		gauge := text().addBar(ship.Health, ship.MaxHealth, barWidth, '━', healthStyle(ship, skin.shot))
		if own {
			gauge = text(keyIfReady("E", a.Ship.BurstWait), " ", gauge, " ", keyIfReady("R", a.Ship.LaserWait))
		}
		a.drawCaption(ship.Pos, -above, gauge)
	}
	filled := skins[ship.Seat].hull
	if own && a.Round.State == world.Countdown {
		a.drawCaption(ship.Pos, above, text(filled, " YOU "))
	}
	if callout := a.Round.Seats[ship.Seat].Callout; callout != world.NoCallout {
		a.drawCaption(ship.Pos, above+1, text(filled, " ", callout.String(), " "))
	}
}

// keyIfReady returns a skill's key if the skill's cooldown is over, and a space otherwise.
func keyIfReady(key string, cooldownLeft world.Tick) string {
	if cooldownLeft > 0 {
		return " "
	}
	return key
}

// drawWings draws the bitmap around a ship's hull. Only a large arena has room for it.
func (a *arena) drawWings(ship *world.Sprite) {
	if !a.large {
		return
	}
	skin := a.skin(ship.Seat)
	brush := brush{body: skin.shot}
	switch {
	case !ship.Status.Flying():
		brush.shaded = true
	case ship.Hurt:
		brush.body = styleDanger
	case ship.Seat == a.Seat:
		brush.body = skin.bright
	}
	image := skin.wings[octant(ship.Angle)]
	a.drawBitmap(image, a.pixelAt(ship.Pos), image.size(), brush)
}

// shipExtent is extent for a ship.
func (a *arena) shipExtent() xy {
	if a.large {
		return xy{6, 1}
	}
	return xy{1, 0}
}

// drawShipShield draws brackets beside a ship. Their glyphs show the state of the ship and of its shield.
func (a *arena) drawShipShield(ship *world.Sprite) {
	skin := a.skin(ship.Seat)
	glyphs, style := shieldGlyphs, skin.hull
	if a.large {
		style = skin.shot
	}
	switch {
	case ship.Status == world.Downed:
		return
	case ship.Status == world.Parked:
		glyphs, style = "zz", styleFaint
	case ship.Hurt:
		glyphs, style = "**", styleAlarm
	case ship.Status == world.Invulnerable:
		glyphs = "{}"
		if a.blinkOn() {
			style = styleBright
		}
	case ship.Shield > 0:
	case a.large:
		return
	default:
		glyphs = "--"
	}
	a.drawBrackets(ship.Pos, a.shipExtent(), glyphs, style)
}

// drawSightAndExhaust shows where a ship aims, and for the viewer's ship which way it is being steered.
func (a *arena) drawSightAndExhaust(ship *world.Sprite) {
	own, aim, style := ship.Seat == a.Seat, octant(ship.Angle), a.skin(ship.Seat).bright
	switch {
	case !ship.Status.Flying():
	case own && a.Controls.Lock:
		a.plotBeside(ship, aim, '+', style)
	case !a.large: // in a large arena, the wings show the aim
		a.plotBeside(ship, aim, arrows[aim], style)
	}
	// The exhaust follows the keys and not the velocity, so a key press shows before the ship has moved.
	if move := a.Controls.Move; own && move != world.Still && ship.Status != world.Parked {
		glyph := '≈'
		if ship.Status == world.Downed {
			glyph = '~'
		}
		a.plotBeside(ship, octant(move.Angle()+world.HalfTurn), glyph, styleFlame)
	}
}

// plotBeside draws a glyph in the first free cell next to a ship, in the direction of an octant.
func (a *arena) plotBeside(ship *world.Sprite, octant int, glyph rune, style styleID) {
	distance := xy{2, 1} // cells are twice as tall as they are wide
	if a.large {
		distance = xy{5, 3}
	}
	x, y := a.cellAt(ship.Pos)
	step := octantSteps[octant]
	a.set(x+step.x*distance.x, y+step.y*distance.y, glyph, style)
}

// drawHull draws the one cell in which a ship can be hit. The hull points where the ship aims.
func (a *arena) drawHull(ship *world.Sprite) {
	skin := a.skin(ship.Seat)
	glyph, style := skin.hulls[octant(ship.Angle)], skin.hull
	switch {
	case ship.Status == world.Downed:
		glyph = 'X'
	case ship.Status == world.Parked:
		glyph = 'Z'
	case ship.Hurt:
		style = styleAlarm
	}
	a.plot(ship.Pos, glyph, style)
}

// drawTether joins tethered ships with a line, half in each ship's colour. The Blade perk makes the line solid.
func (a *arena) drawTether() {
	if !a.Tethered() {
		return
	}
	middle := a.ShipSprite(0).Pos.Lerp(a.ShipSprite(1).Pos, 0.5)
	for seat := range world.Seat(world.Seats) {
		end, style := a.ShipSprite(seat).Pos, skins[seat].bright
		if a.Round.HasBlade() {
			a.drawLine(end, middle, solid, '≡', style)
		} else {
			a.drawLine(end, middle, dotted, '•', style)
		}
	}
}
