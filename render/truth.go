package render

import "ghostfire/world"

// drawTruth marks where the host has each entity and each enemy shot, over the arena that drawView has put in an area.
func drawTruth(c *canvas, area rect, view, truth *world.View) {
	a := newArena(c, fieldIn(area), view)
	for i := range truth.Bullets {
		if bullet := &truth.Bullets[i]; !bullet.Pattern.Friendly() {
			a.markTruth(bullet.Pos, '·', inkShield)
		}
	}
	for i := range truth.Sprites {
		a.markTruth(truth.Sprites[i].Pos, '×', inkBanner)
	}
}

// markTruth covers nothing that the player must see to dodge.
func (a *arena) markTruth(pos world.Point, glyph rune, ink ink) {
	x, y := a.locate(pos)
	if !a.area.contains(x, y) {
		return
	}
	if under := a.canvas.At(x, y).Style; under != inkEnemyShot && under != inksOf(a.view.Seat).filled {
		a.set(x, y, glyph, ink)
	}
}
