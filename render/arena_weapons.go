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
		b := &a.Bullets[i]
		if !b.Pattern.Friendly() {
			continue
		}
		x, y := a.cellAt(b.Pos)
		heading := vectorOctant(b.Velocity)
		glyph, style := strokes[heading], skins[b.Seat&1].shot
		if b.Pattern == world.Burst {
			glyph = '°'
		}
		if a.large { // the stroke becomes the tail of a dot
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
		switch b := &a.Bullets[i]; {
		case b.Pattern.Friendly():
		case !a.grid.Unicode:
			a.plot(b.Pos, 'o', styleEnemyShot)
		case a.large: // the four pixels nearest to the shot
			corner := a.pixelAt(b.Pos.Sub(point{X: a.cell.X / 2, Y: a.cell.Y / 4}))
			for i := range 4 {
				a.setPixel(xy{corner.x + i%2, corner.y + i/2}, styleEnemyShot)
			}
		case len(a.Bullets) > maxSmoothShots && !a.showsDetailAt(b.Pos):
			a.plot(b.Pos, '■', styleEnemyShot)
		default:
			a.setPixel(a.pixelAt(b.Pos), styleEnemyShot)
		}
	}
}

// drawEnemyShotTails draws a tail behind enemy shots, which shows their direction and speed.
func (a *arena) drawEnemyShotTails() {
	for i := range a.Bullets {
		b := &a.Bullets[i]
		if b.Pattern.Friendly() || !a.showsDetailAt(b.Pos) {
			continue
		}
		length := 1
		if b.Velocity.Dot(b.Velocity) > fastShotSpeed*fastShotSpeed {
			length = 2
		}
		if a.large && a.grid.Unicode {
			const gap = 1.5 // pixels, which just clears the shot itself
			onePixelBack := b.Velocity.Scale(-a.cell.Y / 2 / b.Velocity.Len())
			for i := range length + 1 {
				a.setPixel(a.pixelAt(b.Pos.Add(onePixelBack.Scale(gap+float64(i)))), styleEmber)
			}
			continue
		}
		// This tail has the shot's style, so that the terminal needs only one cursor move for both.
		x, y := a.cellAt(b.Pos)
		heading := vectorOctant(b.Velocity)
		for range length {
			x -= octantSteps[heading].x
			y -= octantSteps[heading].y
			a.set(x, y, strokes[heading], styleEnemyShot)
		}
	}
}

// drawAim shows where an enemy is about to fire: the whole line of a beam or a sniper's shot, or one mark for each other shot.
func (a *arena) drawAim(w world.WindUp) {
	imminent := w.Progress > 0.6 // the line gets bolder near the end of the wind-up
	end := towards(w.Origin, w.Angle, worldSize.X+worldSize.Y)
	switch {
	case w.Pattern == world.BossBeam && imminent:
		a.drawLine(w.Origin, end, solid, '░', styleDanger)
	case w.Pattern == world.BossBeam:
		a.drawLine(w.Origin, end, solid, ':', styleDanger)
	case w.Pattern == world.Snipe && imminent:
		a.drawLine(w.Origin, end, solid, strokes[octant(w.Angle)], styleDanger)
	case w.Pattern == world.Snipe:
		a.drawLine(w.Origin, end, dotted, '·', styleDanger)
	case a.showsDetailAt(w.Origin):
		distance := 70.0 // from the enemy or from a boss's edge; enough to separate a fan's marks at 80x24
		if owner := a.Sprite(w.Owner); owner != nil && owner.Kind.IsBoss() {
			distance += owner.Kind.Radius().Pixels()
		}
		volley := world.Volley{Pattern: w.Pattern, Angle: w.Angle}
		for i := range w.Pattern.Count() {
			_, velocity := volley.Bullet(i, 0)
			a.plot(w.Origin.Add(velocity.Scale(distance/velocity.Len())), ':', styleDanger)
		}
	}
}

// drawBeam fills every cell at whose centre a ship would be hit by a boss's beam. It also draws
// the beam's centre line, which stays visible however large the cells are.
func (a *arena) drawBeam(b world.Beam) {
	delta := b.To.Sub(b.From)
	along := delta.Scale(1 / delta.Len())
	normal := point{X: -along.Y, Y: along.X}
	radius := (world.BeamRadius + world.KindShip.Radius()).Pixels()
	perColumn := a.cell.X * normal.X // how much the distance from the centre line changes in one column
	for y := range a.height {
		// Test only the columns between the two edges of the beam. If an edge is NaN, the loop does not run.
		distance := a.cellCentre(0, y).Sub(b.From).Dot(normal)
		edge1, edge2 := (-radius-distance)/perColumn, (radius-distance)/perColumn
		last := min(float64(a.width), max(edge1, edge2)+1)
		for x := max(0, math.Floor(min(edge1, edge2))); x < last; x++ {
			offset := a.cellCentre(int(x), y).Sub(b.From)
			if offset.Dot(along) >= 0 && math.Abs(offset.Dot(normal)) <= radius {
				a.set(int(x), y, '▒', styleDanger)
			}
		}
	}
	a.drawLine(b.From, b.To, solid, '█', styleEnemyShot)
}

// drawLaser draws a ship's laser, bright at first and then in the ship's colour.
func (a *arena) drawLaser(l world.LaserTrail) {
	const fadesAfter = 0.4
	style := styleBright
	if l.Progress > fadesAfter {
		style = a.skin(l.Seat).shot
	}
	for i := 1; i < len(l.Points); i++ {
		from, to := l.Points[i-1], l.Points[i]
		a.drawLine(from, to, solid, strokes[vectorOctant(to.Sub(from))], style)
	}
}

// drawEffect draws a decoration. No effect uses the shape or the style of enemy shots, so that nobody tries to dodge it.
func (a *arena) drawEffect(e world.Effect) {
	switch {
	case e.Kind == world.Spark:
		a.plot(e.Pos, '×', styleText)
	case e.Kind == world.Collected:
		const sparks, rowsToRise = 12, 2
		a.drawRing(e.Pos, e.Radius*(1+2*e.Progress), sparks, '+', styleSecondSeat)
		name := strings.Trim(sprites[e.EntityKind].word, "[]") // with brackets it would look like another pickup
		a.drawCaption(e.Pos, a.shipExtent().y+2+int(rowsToRise*e.Progress), text(styleBright, name))
	case e.EntityKind.IsBoss():
		a.drawBossExplosion(e)
	default:
		a.drawExplosion(e.Pos, e.Radius, e.Progress)
	}
}

// explosionStages are shown in turn, each for an equal time. There are only a few, because each stage sends and erases a ring of cells.
var explosionStages = [...]struct {
	glyph rune
	style styleID
	scale float64 // the ring's radius, relative to the radius of what exploded
}{{'*', styleWarning, 0.8}, {'*', styleFlame, 1.5}, {'·', styleRock, 2}}

// drawExplosion draws a growing ring of sparks. Progress runs from 0 to 1.
func (a *arena) drawExplosion(centre point, radius, progress float64) {
	i := stageAt(progress, len(explosionStages))
	stage, sparks := explosionStages[i], 6
	radius *= stage.scale
	if a.large {
		sparks = 14
		a.drawRing(centre, radius/2, sparks/2, stage.glyph, stage.style)
	}
	if i == 0 {
		a.plot(centre, '▓', stage.style)
	}
	a.drawRing(centre, radius, sparks, stage.glyph, stage.style)
}

// stageAt divides the range from 0 to 1 into equal stages, and returns the stage of a progress. Beyond 1 it returns the last stage.
func stageAt(progress float64, stages int) int { return min(stages-1, int(progress*float64(stages))) }

// flames lists the appearance of a shock wave from hottest to coolest.
var flames = [...]struct {
	glyph rune
	style styleID
}{{'▓', styleWarning}, {'▒', styleWarning}, {'▒', styleFlame}, {'░', styleFlame}, {'░', styleCore}}

// drawBossExplosion draws a fireball that thins into a shock wave and crosses the arena, with small explosions around its centre.
func (a *arena) drawBossExplosion(e world.Effect) {
	const (
		steps      = 16  // the wave moves in steps, because each step sends all of its cells again
		explosions = 7   // the small explosions
		maxRadius  = 560 // world units
	)
	progress := math.Floor(e.Progress*steps) / steps
	radius := e.Radius + (maxRadius-e.Radius)*progress*progress
	thickness := max(e.Radius*(1-progress)*(1-progress), a.cell.Y/2)
	corner := point{X: radius, Y: radius}
	left, top := a.cellAt(e.Pos.Sub(corner))
	right, bottom := a.cellAt(e.Pos.Add(corner))
	for y := max(top, 0); y <= min(bottom, a.height); y++ {
		for x := max(left, 0); x <= min(right, a.width); x++ {
			// The wave cools with time, and from its front (depth 0) to its back (depth 1).
			if depth := (radius - a.cellCentre(x, y).Sub(e.Pos).Len()) / thickness; depth >= 0 && depth < 1 {
				flame := flames[stageAt(progress+depth/2, len(flames))]
				a.set(x, y, flame.glyph, flame.style)
			}
		}
	}
	for i := range explosions {
		// Each small explosion starts halfway through the previous explosion, on the opposite side.
		if age := (e.Progress*(explosions+1) - float64(i)) / 2; age >= 0 && age < 1 {
			a.drawExplosion(towards(e.Pos, turnFraction(3*i, explosions), e.Radius), e.Radius/2, age)
		}
	}
}
