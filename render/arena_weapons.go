package render

import (
	"math"
	"strings"

	"ghostfire/world"
)

const (
	// fastShotSpeed, in world units a tick, separates lances and snipers' shots from other shots. Fast shots get longer tails.
	fastShotSpeed = 5.6
	// maxSmoothShots is how many shots can move by half cells at 80x24 without filling a link of 256 kbit/s.
	maxSmoothShots = 80
)

// drawFriendlyShots draws the ships' shots as thin strokes, so that nobody mistakes them for shots to dodge.
func (a *arena) drawFriendlyShots() {
	for i := range a.Bullets {
		bullet := &a.Bullets[i]
		if !bullet.Pattern.Friendly() {
			continue
		}
		x, y := a.cellAt(bullet.Pos)
		heading := vectorOctant(bullet.Velocity) // one of eight directions
		glyph, style := lineGlyphs[heading], skins[validSeat(bullet.Seat)].shot
		if bullet.Pattern == world.Burst {
			glyph = '°'
		}
		if a.largeSprites { // the stroke becomes the tail of a dot
			step := octantSteps[heading]
			a.set(x-step.x, y-step.y, glyph, style)
			glyph = '•'
		}
		a.set(x, y, glyph, style)
	}
}

// drawEnemyShots draws enemy shots as solid pixels, which move by half cells. When a small arena
// has very many shots, the shots far from the player move by whole cells to save bytes.
func (a *arena) drawEnemyShots() {
	for i := range a.Bullets {
		switch bullet := &a.Bullets[i]; {
		case bullet.Pattern.Friendly(): // a ship's shot
		case !a.grid.Unicode:
			a.plot(bullet.Pos, 'o', styleEnemyShot)
		case a.largeSprites: // the four pixels nearest to the shot
			// The top left pixel is half a pixel up and to the left. A pixel is a cell wide and half a cell high.
			corner := a.pixelAt(bullet.Pos.Sub(point{X: a.cell.X / 2, Y: a.cell.Y / 4}))
			for i := range 4 { // a square of 2 by 2
				a.setPixel(xy{corner.x + i%2, corner.y + i/2}, styleEnemyShot)
			}
		case len(a.Bullets) > maxSmoothShots && !a.showsDetailAt(bullet.Pos):
			a.plot(bullet.Pos, '■', styleEnemyShot)
		default:
			a.setPixel(a.pixelAt(bullet.Pos), styleEnemyShot)
		}
	}
}

// drawEnemyShotTails draws a tail behind enemy shots, which shows their direction and speed. A fast shot has a longer
// tail. The tail is made of half-cell pixels in a large arena with Unicode, and of line glyphs otherwise.
func (a *arena) drawEnemyShotTails() {
	for i := range a.Bullets {
		bullet := &a.Bullets[i]
		if bullet.Pattern.Friendly() || !a.showsDetailAt(bullet.Pos) {
			continue
		}
		length := 1
		if bullet.Velocity.Dot(bullet.Velocity) > fastShotSpeed*fastShotSpeed {
			length = 2
		}
		if a.largeSprites && a.grid.Unicode {
			const gap = 1.5 // pixels, which just clears the shot itself
			// In world units; a pixel is half a cell high.
			onePixelBack := bullet.Velocity.Scale(-a.cell.Y / 2 / bullet.Velocity.Len())
			for i := range length + 1 {
				a.setPixel(a.pixelAt(bullet.Pos.Add(onePixelBack.Scale(gap+float64(i)))), styleEmber)
			}
			continue
		}
		// This tail has the shot's style, so that the terminal needs only one cursor move for both.
		x, y := a.cellAt(bullet.Pos)
		heading := vectorOctant(bullet.Velocity)
		for range length {
			x -= octantSteps[heading].x
			y -= octantSteps[heading].y
			a.set(x, y, lineGlyphs[heading], styleEnemyShot)
		}
	}
}

// drawFireWarning warns where an enemy is about to fire. For a beam or a sniper's shot it draws the whole line of fire. For any
// other volley it draws one mark near the enemy in the direction of each bullet.
func (a *arena) drawFireWarning(windUp world.WindUp) {
	imminent := windUp.Progress > 0.6 // the line gets bolder near the end of the wind-up
	beyondArena := towards(windUp.Origin, windUp.Angle, worldSize.X+worldSize.Y)
	switch {
	case windUp.Pattern == world.BossBeam && imminent:
		a.drawLine(windUp.Origin, beyondArena, solid, '░', styleDanger)
	case windUp.Pattern == world.BossBeam:
		a.drawLine(windUp.Origin, beyondArena, solid, ':', styleDanger)
	case windUp.Pattern == world.Snipe && imminent:
		a.drawLine(windUp.Origin, beyondArena, solid, lineGlyphs[octant(windUp.Angle)], styleDanger)
	case windUp.Pattern == world.Snipe:
		a.drawLine(windUp.Origin, beyondArena, dotted, '·', styleDanger)
	case a.showsDetailAt(windUp.Origin):
		distance := 70.0 // from the enemy or from a boss's edge; enough to separate a fan's marks at 80x24
		if owner := a.Sprite(windUp.Owner); owner != nil && owner.Kind.IsBoss() {
			distance += owner.Kind.Radius().Pixels()
		}
		// The volley has not been fired yet, so build a temporary volley to get the direction of each bullet.
		volley := world.Volley{Pattern: windUp.Pattern, Angle: windUp.Angle}
		for i := range windUp.Pattern.Count() {
			_, velocity := volley.Bullet(i, 0)
			a.plot(windUp.Origin.Add(velocity.Scale(distance/velocity.Len())), ':', styleDanger)
		}
	}
}

// drawBeam fills every cell at whose centre a ship would be hit by a boss's beam. It also draws
// the beam's centre line, which stays visible however large the cells are.
func (a *arena) drawBeam(beam world.Beam) {
	delta := beam.To.Sub(beam.From)
	along := delta.Scale(1 / delta.Len())    // the beam's direction, as a unit vector
	normal := point{X: -along.Y, Y: along.X} // perpendicular to the beam
	radius := (world.BeamRadius + world.KindShip.Radius()).Pixels()
	perColumn := a.cell.X * normal.X // how much the distance from the centre line changes in one column
	for y := range a.height {
		// Test only the columns between the two edges of the beam. If an edge is NaN, the loop does not run.
		distance := a.cellCentre(0, y).Sub(beam.From).Dot(normal) // signed, from the centre line to column 0
		edgeColumn1, edgeColumn2 := (-radius-distance)/perColumn, (radius-distance)/perColumn
		last := min(float64(a.width), max(edgeColumn1, edgeColumn2)+1)
		for x := max(0, math.Floor(min(edgeColumn1, edgeColumn2))); x < last; x++ {
			offset := a.cellCentre(int(x), y).Sub(beam.From)
			// The cell must be ahead of the start of the beam, and within the radius of its centre line.
			if offset.Dot(along) >= 0 && math.Abs(offset.Dot(normal)) <= radius {
				a.set(int(x), y, '▒', styleDanger)
			}
		}
	}
	a.drawLine(beam.From, beam.To, solid, '█', styleEnemyShot)
}

// drawLaser draws a ship's laser, bright at first and then in the ship's colour.
func (a *arena) drawLaser(laser world.LaserTrail) {
	const brightFraction = 0.4
	style := styleBright
	if laser.Progress > brightFraction {
		style = a.skin(laser.Seat).shot
	}
	for i := 1; i < len(laser.Points); i++ {
		from, to := laser.Points[i-1], laser.Points[i]
		a.drawLine(from, to, solid, lineGlyphs[vectorOctant(to.Sub(from))], style)
	}
}

// drawEffect draws a short animation: the spark of a hit, a ring and a rising name for a collected pickup, or an
// explosion. No effect uses the shape or the style of enemy shots, so that nobody tries to dodge it. The effect's
// Progress runs from 0 to 1.
func (a *arena) drawEffect(effect world.Effect) {
	switch {
	case effect.Kind == world.Spark:
		a.plot(effect.Pos, '×', styleText)
	case effect.Kind == world.Collected:
		const sparks, rowsToRise = 12, 2
		// The ring grows to three times the pickup's radius, and the name starts two rows above a ship's shield.
		a.drawRing(effect.Pos, effect.Radius*(1+2*effect.Progress), sparks, '+', styleSecondSeat)
		name := strings.Trim(sprites[effect.EntityKind].word, "[]") // with brackets it would look like another pickup
		a.drawCaption(effect.Pos, a.shipBracketSize().y+2+int(rowsToRise*effect.Progress), text(styleBright, name))
	case effect.EntityKind.IsBoss():
		a.drawBossExplosion(effect)
	default:
		a.drawExplosion(effect.Pos, effect.Radius, effect.Progress)
	}
}

// explosionStages are shown in turn, each for an equal time. There are only a few, because each stage sends and erases a ring of cells.
var explosionStages = [...]struct {
	glyph rune
	style styleID
	scale float64 // the ring's radius, relative to the radius of what exploded
}{{'*', styleWarning, 0.8}, {'*', styleFlame, 1.5}, {'·', styleRock, 2}}

// drawExplosion draws a growing ring of sparks. Progress runs from 0 to 1. The first stage also has a flash in the
// centre, and a large arena gets a second, inner ring.
func (a *arena) drawExplosion(centre point, radius, progress float64) {
	stageIndex := stageAt(progress, len(explosionStages))
	stage, sparks := explosionStages[stageIndex], 6
	radius *= stage.scale
	if a.largeSprites {
		sparks = 14
		a.drawRing(centre, radius/2, sparks/2, stage.glyph, stage.style)
	}
	if stageIndex == 0 {
		a.plot(centre, '▓', stage.style)
	}
	a.drawRing(centre, radius, sparks, stage.glyph, stage.style)
}

// stageAt divides an animation into equal stages, and returns the index of the stage for a progress from 0 to 1. Beyond
// 1 it returns the last stage.
func stageAt(progress float64, stageCount int) int {
	return min(stageCount-1, int(progress*float64(stageCount)))
}

// flames lists the appearance of a shock wave from hottest to coolest.
var flames = [...]struct {
	glyph rune
	style styleID
}{{'▓', styleWarning}, {'▒', styleWarning}, {'▒', styleFlame}, {'░', styleFlame}, {'░', styleCore}}

// drawBossExplosion draws a fireball that thins into a shock wave and crosses the arena, with small explosions around its centre.
func (a *arena) drawBossExplosion(effect world.Effect) {
	const (
		steps      = 16  // the wave moves in steps, because each step sends all of its cells again
		explosions = 7   // the small explosions
		maxRadius  = 560 // world units
	)
	// Progress runs from 0 to 1. The wave starts at the boss's radius, speeds up, and thins to half a cell's height.
	progress := math.Floor(effect.Progress*steps) / steps
	radius := effect.Radius + (maxRadius-effect.Radius)*progress*progress
	thickness := max(effect.Radius*(1-progress)*(1-progress), a.cell.Y/2)
	// Visit only the cells in the square that encloses the wave.
	corner := point{X: radius, Y: radius}
	left, top := a.cellAt(effect.Pos.Sub(corner))
	right, bottom := a.cellAt(effect.Pos.Add(corner))
	for y := max(top, 0); y <= min(bottom, a.height); y++ {
		for x := max(left, 0); x <= min(right, a.width); x++ {
			// The wave cools with time, and from its front (depth 0) to its back (depth 1).
			if depth := (radius - a.cellCentre(x, y).Sub(effect.Pos).Len()) / thickness; depth >= 0 && depth < 1 {
				flame := flames[stageAt(progress+depth/2, len(flames))]
				a.set(x, y, flame.glyph, flame.style)
			}
		}
	}
	for i := range explosions {
		// Each small explosion starts halfway through the previous explosion, three sevenths of a turn further round.
		if age := (effect.Progress*(explosions+1) - float64(i)) / 2; age >= 0 && age < 1 {
			a.drawExplosion(towards(effect.Pos, world.TurnFraction(3*i, explosions), effect.Radius), effect.Radius/2, age)
		}
	}
}
