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
	for _, bossPass := range [...]bool{false, true} { // two passes: first everything else, then the bosses
		for i := range a.Sprites {
			if entity := &a.Sprites[i]; entity.Kind != world.KindShip && entity.Kind.IsBoss() == bossPass {
				a.drawEntity(entity)
			}
		}
	}
	if target := a.Sprite(a.Target); target != nil {
		a.drawTargetMark(target)
	}
}

// drawEntity draws an enemy, a pickup or an entity from a trace file. An enemy that has not entered play yet is drawn
// as a warning mark.
func (a *arena) drawEntity(entity *world.Sprite) {
	sprite := &sprites[entity.Kind]
	switch {
	case entity.Entry.Pending(world.Tick(a.Time)):
		a.drawEntryMark(entity.Pos, sprite.style)
	case entity.Kind.IsBoss():
		a.drawBoss(entity)
	case entity.Kind == world.KindPointer: // a trace entity that has a direction
		a.plot(entity.Pos, arrows[octant(entity.Angle)], sprite.style)
	case entity.Kind == world.KindBulwark: // an enemy that carries a shield in front
		a.drawFrontShield(entity)
		fallthrough
	default:
		a.drawEnemyOrPickup(entity, sprite)
	}
}

// drawEnemyOrPickup draws an ordinary enemy or a pickup, and its shield if it has any. A large arena uses the sprite's bitmap,
// or for a pickup its name, and a small arena uses one row of glyphs. An entity that was just hurt flashes.
func (a *arena) drawEnemyOrPickup(entity *world.Sprite, sprite *sprite) {
	centre, style := a.pixelAt(entity.Pos), sprite.style
	switch {
	case a.largeSprites && sprite.large != nil:
		if entity.Hurt {
			style = styleText
		}
		a.drawBitmap(sprite.large, centre, sprite.large.size(), brush{body: style})
	case a.largeSprites && sprite.word != "":
		a.drawGlyphs(centre.x-len(sprite.word)/2, centre.row(), sprite.word, style)
	default:
		if entity.Hurt {
			style = styleBright
		}
		a.drawGlyphs(centre.x-sprite.halfWidth(), centre.row(), sprite.small, style)
	}
	if entity.Shield > 0 {
		a.drawBrackets(entity.Pos, a.bracketSize(entity.Kind), shieldGlyphs, styleShield)
	}
}

// halfWidth returns how many cells the small sprite has on each side of its middle cell.
func (s *sprite) halfWidth() int { return utf8.RuneCountInString(s.small) / 2 }

// bracketSize returns the size of the brackets around an entity, in cells: x is the distance from its centre to a free
// column beside it, and y is how many rows its body covers above and below its centre.
func (a *arena) bracketSize(kind world.Kind) xy {
	var pixels xy
	switch sprite := &sprites[kind]; {
	case kind.IsBoss():
		_, pixels = a.bossBitmap(kind)
	case a.largeSprites && sprite.large != nil:
		pixels = sprite.large.size()
	default:
		return xy{sprite.halfWidth() + 1, 0} // a small sprite is one row of glyphs
	}
	// A pixel is a column wide and half a row high, so half the height is pixels.y/4 rows. The 2 leaves a gap.
	return xy{pixels.x/2 + 2, pixels.y / 4}
}

// drawFrontShield draws a curved wall on the side from which an enemy blocks shots. It samples a circle around the
// enemy, and draws the points from which a shot would be blocked.
func (a *arena) drawFrontShield(entity *world.Sprite) {
	// With these values the wall clears the body at 80x24, and has no gaps at 300x100.
	const radius, samples = 50, 96
	// Measure from the centre of a cell, so that the wall keeps its shape as the enemy moves.
	centre := a.cellCentre(a.cellAt(entity.Pos))
	for i := range samples {
		offset := towards(point{}, world.TurnFraction(i, samples), radius)
		switch {
		case !entity.Kind.Blocks(entity.Angle, world.VecOf(offset)): // the shield does not cover this side
		case a.largeSprites:
			a.setPixel(a.pixelAt(centre.Add(offset)), styleShield)
		default:
			a.plot(centre.Add(offset), '▓', styleShield) // in monochrome, a pixel would look like a shot
		}
	}
}

// drawTargetMark marks the entity that the player's gun is aiming at. An entity that is one row high gets an arrow on
// each side, and a taller entity gets four corners.
func (a *arena) drawTargetMark(entity *world.Sprite) {
	style, extent := a.skin(a.Seat).bright, a.bracketSize(entity.Kind)
	if entity.Shield > 0 {
		extent.x++ // outside the shield's brackets
	}
	if extent.y == 0 {
		a.drawBrackets(entity.Pos, extent, "»«", style)
		return
	}
	x, y := a.cellAt(entity.Pos)
	a.corners(x-extent.x, y-extent.y-1, x+extent.x, y+extent.y+1, style)
}

// drawEntryMark draws a cross where an enemy is about to appear, or on the nearest edge if that is outside the arena.
func (a *arena) drawEntryMark(pos point, style styleID) {
	x, y := a.cellAt(pos)
	x, y = clamp(x, 0, a.width-1), clamp(y, 0, a.height-1)
	if a.largeSprites {
		a.drawGlyphs(x-2, y, "── ──", style)
		a.set(x, y-1, '│', style)
		a.set(x, y+1, '│', style)
	}
	a.set(x, y, '+', style)
}

// bossBitmap returns a boss's small or large bitmap, whichever suits the arena. It also returns the size in pixels to
// scale the bitmap to, so that the boss has the same size in the world in any window.
func (a *arena) bossBitmap(kind world.Kind) (image bitmap, size xy) {
	// The bitmaps were designed for the cell sizes of windows of 80x24 and 200x56.
	image, designedCell := bossSprites[kind].small, point{X: 16, Y: 36}
	if a.largeSprites {
		image, designedCell = bossSprites[kind].large, point{X: 6.4, Y: 13.8}
	}
	// Cell sizes are in world units, so smaller cells than the designed size need more pixels.
	width := int(float64(len(image[0])) * designedCell.X / a.cell.X)
	height := int(math.Round(float64(len(image)) * designedCell.Y / a.cell.Y))
	return image, xy{width | 1, height} // round the width up to an odd number, so that there is a middle column
}

// drawBoss draws a boss: the brackets of its shield, a lance if it is the Lancer, and then its bitmap. The bitmap is
// shaded while the boss's shield is broken (Exposed).
func (a *arena) drawBoss(entity *world.Sprite) {
	if entity.Shield > 0 {
		extent := a.bracketSize(entity.Kind)
		extent.x += extent.x / 4 // so that the curve clears the boss's corners
		a.drawBrackets(entity.Pos, extent, shieldGlyphs, styleShield)
		if 2*entity.Shield > entity.MaxShield { // a shield over half full is drawn twice as thick
			extent.x++
			a.drawBrackets(entity.Pos, extent, shieldGlyphs, styleShield)
		}
	}
	if entity.Kind == world.KindLancer { // its lance shows which way it will charge
		tip := towards(entity.Pos, entity.Angle, 2*entity.Kind.Radius().Pixels())
		a.drawLine(entity.Pos, tip, solid, lineGlyphs[octant(entity.Angle)], styleBright)
		a.plot(tip, arrows[octant(entity.Angle)], styleBright)
	}
	brush := brush{body: sprites[entity.Kind].style, accent: bossSprites[entity.Kind].accent, shaded: entity.Status == world.Exposed, phase: entity.Phase}
	if entity.Hurt { // a boss is hit almost all the time, so only its accents flash
		brush.accent = styleBright
	}
	// Align the bitmap with whole cells, so that the same two pixels always share a cell and its style.
	image, size := a.bossBitmap(entity.Kind)
	x, y := a.cellAt(entity.Pos)
	top := 2 * (y - size.y/4) // in pixels, of which a row has two
	a.drawBitmap(image, xy{x, top + size.y/2}, size, brush)
}

// drawShips draws both ships in three layers: rings and captions, then bodies, and then centre cells. Within each
// layer, the viewer's ship covers the partner's.
func (a *arena) drawShips() {
	own := mainSeat(a.Seat)
	ships := make([]*world.Sprite, 0, world.Seats)
	for _, seat := range [...]world.Seat{world.PartnerOf(own), own} {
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

// drawShipRings draws a flash of eight rays around a ship that was just hit. Around a ship that is down, it draws the
// circle within which the partner can revive the ship.
func (a *arena) drawShipRings(ship *world.Sprite) {
	const flashStart, flashEnd = 50, 76 // world units from the ship
	const revivalMarks = 12
	if ship.Hurt {
		for i, glyph := range lineGlyphs {
			angle := world.TurnFraction(i, len(lineGlyphs))
			start := towards(ship.Pos, angle, flashStart)
			a.plot(start, glyph, styleDanger)
			if a.largeSprites {
				a.drawLine(start, towards(ship.Pos, angle, flashEnd), solid, glyph, styleDanger)
			}
		}
	}
	if ship.Status == world.Downed {
		a.drawRing(ship.Pos, world.RevivalRange.Pixels(), revivalMarks, '+', a.skin(ship.Seat).bright)
	}
}

// drawShipCaptions writes a ship's status next to it, so that the player need not look away to the HUD: revival
// progress or SOS above a downed ship, and a health bar below a flying ship. It also labels the viewer's ship during a
// countdown, and shows the player's preset message (callout).
func (a *arena) drawShipCaptions(ship *world.Sprite) {
	skin, own := a.skin(ship.Seat), ship.Seat == a.Seat
	rowsAbove := 2 // clears the aim marker and the exhaust
	if a.largeSprites {
		rowsAbove = 4
	}
	switch downed := ship.Status == world.Downed; {
	case downed && ship.Revival > 0:
		bar := text().addBar(ship.Revival, world.RevivalSteps, world.RevivalSteps, '■', skin.bright)
		a.drawCaption(ship.Pos, rowsAbove, text(skin.bright, "[", bar, "]"))
	case downed && a.blinkOn():
		a.drawCaption(ship.Pos, rowsAbove, text(styleAlarm, "SOS"))
	case downed:
		a.drawCaption(ship.Pos, rowsAbove, text(skin.bright, "SOS"))
	case a.largeSprites && ship.Status.Flying():
		const barWidth = 7
		gauge := text().addBar(ship.Health, ship.MaxHealth, barWidth, '━', healthStyle(ship, skin.shot))
		if own { // add the key of each skill that is ready
			gauge = text(keyIfReady("E", a.Ship.BurstWait), " ", gauge, " ", keyIfReady("R", a.Ship.LaserWait))
		}
		a.drawCaption(ship.Pos, -rowsAbove, gauge) // negative, so below the ship
	}
	labelStyle := skins[ship.Seat].hull
	if own && a.Round.State == world.Countdown {
		a.drawCaption(ship.Pos, rowsAbove, text(labelStyle, " YOU "))
	}
	if callout := a.Round.Seats[ship.Seat].Callout; callout != world.NoCallout {
		a.drawCaption(ship.Pos, rowsAbove+1, text(labelStyle, " ", callout.String(), " "))
	}
}

// keyIfReady returns a skill's key if the skill's cooldown is over, and a space otherwise.
func keyIfReady(key string, cooldownLeft world.Tick) string {
	if cooldownLeft > 0 {
		return " "
	}
	return key
}

// drawWings draws a ship's body, the bitmap around its centre cell, turned to where the ship aims. Only a large arena
// has room for the bitmap.
func (a *arena) drawWings(ship *world.Sprite) {
	if !a.largeSprites {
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

// shipBracketSize returns the size of the brackets around a ship, in cells: x is their distance from its centre, and y is
// how many rows they run above and below it.
func (a *arena) shipBracketSize() xy {
	if a.largeSprites {
		return xy{6, 1}
	}
	return xy{1, 0}
}

// drawShipShield draws brackets beside a ship. Their glyphs show the state of the ship and of its shield.
func (a *arena) drawShipShield(ship *world.Sprite) {
	skin := a.skin(ship.Seat)
	glyphs, style := shieldGlyphs, skin.hull
	if a.largeSprites {
		style = skin.shot
	}
	switch {
	case ship.Status == world.Downed:
		return
	case ship.Status == world.Parked: // its player is disconnected
		glyphs, style = "zz", styleFaint
	case ship.Hurt:
		glyphs, style = "**", styleAlarm
	case ship.Status == world.Invulnerable:
		glyphs = "{}"
		if a.blinkOn() {
			style = styleBright
		}
	case ship.Shield > 0: // keep the shield's brackets
	case a.largeSprites: // no shield, and the bitmap already shows the wings
		return
	default: // no shield, so draw bare wings
		glyphs = "--"
	}
	a.drawBrackets(ship.Pos, a.shipBracketSize(), glyphs, style)
}

// drawSightAndExhaust draws a marker on the side to which a ship aims, which is a cross if the aim is locked. For the
// viewer's ship it also draws an exhaust, opposite the direction in which the ship is steered.
func (a *arena) drawSightAndExhaust(ship *world.Sprite) {
	own, aim, style := ship.Seat == a.Seat, octant(ship.Angle), a.skin(ship.Seat).bright // aim is one of eight directions
	switch {
	case !ship.Status.Flying(): // no marker
	case own && a.Controls.Lock:
		a.plotBeside(ship, aim, '+', style)
	case !a.largeSprites: // in a large arena, the wings show the aim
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

// plotBeside draws a glyph just outside a ship's sprite, in one of eight directions that are counted clockwise from the
// right.
func (a *arena) plotBeside(ship *world.Sprite, direction int, glyph rune, style styleID) {
	distance := xy{2, 1} // in cells, which are twice as tall as they are wide
	if a.largeSprites {
		distance = xy{5, 3}
	}
	x, y := a.cellAt(ship.Pos)
	step := octantSteps[direction] // -1, 0 or 1 on each axis
	a.set(x+step.x*distance.x, y+step.y*distance.y, glyph, style)
}

// drawHull draws a ship's centre cell, the only cell in which it can be hit. The glyph points where the ship aims. It
// is X for a downed ship, and Z for a ship whose player is disconnected.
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

// drawTether draws the tether, a dotted line that joins the two ships while they are close enough to get a bonus. Each
// half has its ship's colour. With the Blade perk, which makes the tether damage enemies, the line is solid.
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
