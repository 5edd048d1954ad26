package render

import (
	"math"

	"ghostfire/world"
)

// The cells that a boss's two bitmaps were drawn for: those of 80x24 and of 200x56.
var (
	smallArtCell = world.Point{X: 16, Y: 36}
	largeArtCell = world.Point{X: 6.4, Y: 13.8}
)

// bossArt returns the bitmap that suits the arena, and the size at which it covers the boss.
func (a *arena) bossArt(kind world.Kind) (art bitmap, size dot) {
	art, drawnFor := bossLooks[kind].small, smallArtCell
	if a.roomy() {
		art, drawnFor = bossLooks[kind].large, largeArtCell
	}
	width := int(float64(art.size().x) * drawnFor.X / a.cell.X)
	height := int(math.Round(float64(art.size().y) * drawnFor.Y / a.cell.Y))
	return art, dot{width | 1, height} // an odd width has a middle
}

func (a *arena) boss(s *world.Sprite) {
	x, y := a.locate(s.Pos)
	if s.Shield > 0 {
		a.bossShield(s, x, y)
	}
	if s.Kind == world.KindLancer {
		a.lance(s)
	}
	brush := brush{&solid, looks[s.Kind].ink, bossLooks[s.Kind].glow, s.Phase}
	if s.Status == world.Exposed {
		brush.blocks = &shaded
	}
	// It is hit almost all the time, so only its glowing parts flash.
	if s.Hurt {
		brush.second = inkBright
	}
	// It moves by whole cells, so that a cell's two dots keep to one ink.
	art, size := a.bossArt(s.Kind)
	top := 2 * (y - size.y/4)
	a.stamp(art, dot{x, top + size.y/2}, size, brush)
}

// bossShield doubles the brackets while the shield is over half full.
func (a *arena) bossShield(s *world.Sprite, x, y int) {
	reach := a.clearOf(s)
	reach.x += reach.x / 4 // so that the curve clears the corners
	a.brackets(x, y, reach, shieldPair, inkShield)
	if 2*s.Shield > s.MaxShield {
		reach.x++
		a.brackets(x, y, reach, shieldPair, inkShield)
	}
}

// lance points where the lancer will surge.
func (a *arena) lance(s *world.Sprite) {
	const radii = 2
	tip := towards(s.Pos, s.Angle, radii*s.Kind.Radius().Pixels())
	a.line(s.Pos, tip, strokes[octant(s.Angle)], inkBright)
	a.plot(tip, arrows[octant(s.Angle)], inkBright)
}
