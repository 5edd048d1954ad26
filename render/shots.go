package render

import "ghostfire/world"

const (
	// fastShot, in pixels a tick, parts lances and snipers' shots from the rest. Their tails are longer.
	fastShot = 5.6
	// With more shots than crowdOfShots, half cells for all would fill a link of 256 kbit/s at 80x24.
	crowdOfShots = 80
)

// friendlyShots are slight strokes along their way, so that nobody dodges them.
func (a *arena) friendlyShots() {
	for i := range a.view.Bullets {
		b := &a.view.Bullets[i]
		if !b.Pattern.Friendly() {
			continue
		}
		ink := inksOf(b.Seat).shot
		x, y := a.locate(b.Pos)
		way := octantOf(b.Velocity)
		glyph := strokes[way]
		if b.Pattern == world.Burst {
			glyph = '°'
		}
		if a.roomy() {
			a.set(x-nextCells[way].x, y-nextCells[way].y, glyph, ink)
			glyph = '•'
		}
		a.set(x, y, glyph, ink)
	}
}

// enemyShots are solid, and move by half cells. In a crowd the far ones move by whole cells.
func (a *arena) enemyShots() {
	for i := range a.view.Bullets {
		b := &a.view.Bullets[i]
		if b.Pattern.Friendly() {
			continue
		}
		switch {
		case !a.canvas.Unicode:
			a.plot(b.Pos, 'o', inkEnemyShot)
		case a.roomy():
			a.largeShot(b.Pos)
		case len(a.view.Bullets) > crowdOfShots && !a.detailed(b.Pos):
			a.plot(b.Pos, '■', inkEnemyShot)
		default:
			a.light(a.dotAt(b.Pos), inkEnemyShot)
		}
	}
}

// largeShot lights the four dots nearest to a point.
func (a *arena) largeShot(p world.Point) {
	corner := a.dotAt(p.Sub(world.Point{X: a.cell.X / 2, Y: a.cell.Y / 4}))
	for i := range 4 {
		a.light(dot{corner.x + i%2, corner.y + i/2}, inkEnemyShot)
	}
}

// enemyShotTails show where the shots come from.
func (a *arena) enemyShotTails() {
	for i := range a.view.Bullets {
		b := &a.view.Bullets[i]
		switch {
		case b.Pattern.Friendly():
		case a.roomy() && a.canvas.Unicode:
			a.largeTail(b)
		case a.detailed(b.Pos):
			a.smallTail(b)
		}
	}
}

func tailLength(b *world.Bullet) int {
	if b.Velocity.Dot(b.Velocity) > fastShot*fastShot {
		return 2
	}
	return 1
}

// smallTail has the shot's ink, so that the two share a move of the cursor.
func (a *arena) smallTail(b *world.Bullet) {
	x, y := a.locate(b.Pos)
	way := octantOf(b.Velocity)
	for range tailLength(b) {
		x -= nextCells[way].x
		y -= nextCells[way].y
		a.set(x, y, strokes[way], inkEnemyShot)
	}
}

func (a *arena) largeTail(b *world.Bullet) {
	const gap = 1.5 // in dots, which just clears the shot itself
	back := b.Velocity.Scale(-a.cell.Y / 2 / b.Velocity.Len())
	for i := range tailLength(b) + 1 {
		a.light(a.dotAt(b.Pos.Add(back.Scale(gap+float64(i)))), inkEmber)
	}
}
