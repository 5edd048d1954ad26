package render

import (
	"math"
	"math/rand/v2"

	"ghostfire/world"
)

// sky is a sector's backdrop. It stands still, so a star is sent only when something has passed over it.
type sky struct {
	ink   ink
	stars []star // a smaller window has only the first
}

type star struct {
	pos   world.Point
	glyph rune
}

const (
	// cellsPerStar is dense enough to show a pattern, and too sparse to distract.
	cellsPerStar = 40
	// maxStars fills 200x56, and bounds what the sky adds to a frame's time.
	maxStars = 260
	// strayStars is the density of stars away from a sky's pattern.
	strayStars = 0.07
)

var skies = [world.Sectors]sky{
	newSky(inkBeltSky, "·····°", func(x, y float64) float64 { return nearness(y+x/2, 0.3) }),
	newSky(inkNebulaSky, "···~~≈", func(x, y float64) float64 { return nearness(1-math.Sin(4*x+1)*math.Cos(3*y+2*x), 0.5) }),
	newSky(inkBastionSky, "···+", func(x, y float64) float64 { return nearness(math.Cos(5*x)*math.Cos(3*y), 0.04) }),
	newSky(inkGraveyardSky, "·····†", func(_, y float64) float64 { return nearness(1-y, 1.2) }),
	newSky(inkHeartSky, "···•", func(x, y float64) float64 { return nearness(math.Cos(5*math.Hypot(1.7*x, y)), 0.25) }),
}

// nearness falls from 1 at no distance to 0 at the reach.
func nearness(distance, reach float64) float64 { return max(0, 1-math.Abs(distance)/reach) }

// newSky scatters glyphs by a density, whose x and y run from -1 to 1 across the arena.
func newSky(ink ink, glyphs string, density func(x, y float64) float64) sky {
	random := rand.New(rand.NewPCG(uint64(ink), 0))
	choices := []rune(glyphs)
	s := sky{ink: ink}
	for len(s.stars) < maxStars {
		x, y := random.Float64(), random.Float64()
		if random.Float64() < strayStars+density(2*x-1, 2*y-1) {
			pos := world.Point{X: x * world.ArenaWidth.Pixels(), Y: y * world.ArenaHeight.Pixels()}
			s.stars = append(s.stars, star{pos, choices[random.IntN(len(choices))]})
		}
	}
	return s
}

// sky needs a roomy arena, and Unicode: a small one has no cell to spare for it, and ASCII no glyph.
func (a *arena) sky() {
	if !a.roomy() || !a.canvas.Unicode {
		return
	}
	s := &skies[max(0, a.view.Round.Sector-1)%world.Sectors]
	for _, star := range s.stars[:min(maxStars, a.area.width*a.area.height/cellsPerStar)] {
		a.plot(star.pos, star.glyph, s.ink)
	}
}
