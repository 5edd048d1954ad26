package render

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ghostfire/render/term"
	"ghostfire/world"
)

// placed is something that the arena draws at a position.
type placed struct {
	name string
	// add puts it into a view. other is a second random point, for its direction or its other end.
	add func(view *world.View, pos, other point)
	// shows reports whether a cell is part of it, not counting tails, wings and shields.
	shows func(term.Cell) bool
	// centred says that it is a body around its position, which may be hollow. Otherwise it must fill the very cell.
	centred bool
}

func inStyle(styles ...styleID) func(term.Cell) bool {
	return func(c term.Cell) bool { return c.Glyph != term.Empty && slices.Contains(styles, c.Style) }
}

func withGlyph(style styleID, glyphs string) func(term.Cell) bool {
	return func(c term.Cell) bool { return c.Style == style && strings.ContainsRune(glyphs, c.Glyph) }
}

// everythingPlaced returns both ships, each other kind of entity, each kind of shot, and the ends of lasers and beams.
func everythingPlaced() (all []placed) {
	entity := func(traits world.Traits) func(*world.View, point, point) {
		return func(view *world.View, pos, other point) {
			angle := world.Angle(other.X / worldSize.X * 2 * float64(world.HalfTurn))
			view.Sprites = append(view.Sprites, world.Sprite{ID: 1, Pos: pos, Angle: angle, Traits: traits})
		}
	}
	shots := func(pattern world.Pattern, count int) func(*world.View, point, point) {
		return func(view *world.View, pos, other point) {
			view.Bullets = slices.Repeat([]world.Bullet{{Pattern: pattern, Pos: pos, Velocity: other.Sub(pos).Scale(0.01)}}, count)
		}
	}
	for kind := range world.KindCount {
		shows := inStyle(sprites[kind].style)
		if kind.IsBoss() {
			shows = inStyle(sprites[kind].style, bossSprites[kind].accent)
		}
		if kind != world.KindShip {
			all = append(all, placed{kind.String(), entity(world.Traits{Kind: kind}), shows, true})
		}
	}
	enemyShot := withGlyph(styleEnemyShot, "o▀▄█■#")
	return append(all,
		placed{"own ship", entity(world.Traits{}), withGlyph(styleFirstHull, "@"+string(solidHulls)), false},
		placed{"partner", entity(world.Traits{Seat: 1}), withGlyph(styleSecondSeat, "&"+string(hollowHulls)), false},
		placed{"gun shot", shots(world.Gun, 1), inStyle(styleFirstShot), false},
		placed{"burst shot", shots(world.Burst, 1), inStyle(styleFirstShot), false},
		placed{"enemy shot", shots(world.Aimed, 1), enemyShot, false},
		placed{"one of many enemy shots", shots(world.Aimed, maxSmoothShots+1), enemyShot, false},
		placed{"start of a laser", func(view *world.View, pos, other point) {
			view.Lasers = []world.LaserTrail{{Points: []point{pos, other}}}
		}, inStyle(styleBright), false},
		placed{"end of a laser", func(view *world.View, pos, other point) {
			view.Lasers = []world.LaserTrail{{Points: []point{middle, other, pos}}}
		}, inStyle(styleBright), false},
		placed{"start of a beam", func(view *world.View, pos, other point) {
			view.Beams = []world.Beam{{From: pos, To: other}}
		}, inStyle(styleEnemyShot), false},
	)
}

// check returns an error unless the thing is drawn at the cell of pos. It works out that cell from the arena's
// rectangle alone, and reads the grid directly.
func (p *placed) check(grid *term.Grid, area canvas, pos point) error {
	x := area.left + int(pos.X/world.ArenaWidth.Pixels()*float64(area.width))
	y := area.top + int(pos.Y/world.ArenaHeight.Pixels()*float64(area.height))
	if !p.centred {
		if cell := grid.At(x, y); !p.shows(cell) {
			return fmt.Errorf("cell %d,%d has %q", x, y, cell.Glyph)
		}
		return nil
	}
	reach := xy{area.width / 8, area.height / 4} // beyond the largest boss
	first := xy{max(area.left, x-reach.x), max(area.top, y-reach.y)}
	last := xy{min(area.left+area.width-1, x+reach.x), min(area.top+area.height-1, y+reach.y)}
	low, high := xy{math.MaxInt, math.MaxInt}, xy{-1, -1}
	for row := first.y; row <= last.y; row++ {
		for column := first.x; column <= last.x; column++ {
			if p.shows(grid.At(column, row)) {
				low, high = xy{min(low.x, column), min(low.y, row)}, xy{max(high.x, column), max(high.y, row)}
			}
		}
	}
	// A body of even size is half a cell off. A wall may cut off one side.
	centred := func(low, at, high, first, last int) bool {
		before, after := at-low, high-at
		return before >= 0 && after >= 0 && (before >= after-1 || low == first) && (after >= before-1 || high == last)
	}
	if !centred(low.x, x, high.x, first.x, last.x) || !centred(low.y, y, high.y, first.y, last.y) {
		return fmt.Errorf("it covers %v to %v, which is not centred on cell %d,%d", low, high, x, y)
	}
	return nil
}

// Each window size and mode draws the next thing in turn, at a random position. The short test samples the sizes.
func TestEverythingIsDrawnAtItsPosition(t *testing.T) {
	const shortShare = 0.1
	random := rand.New(rand.NewPCG(1, 2))
	randomPoint := func() point { return point{X: random.Float64() * worldSize.X, Y: random.Float64() * worldSize.Y} }
	things, drawn := everythingPlaced(), 0
	var grid term.Grid
	for columns := 80; columns <= 300; columns++ {
		for rows := 24; rows <= 100; rows++ {
			if testing.Short() && random.Float64() > shortShare {
				continue
			}
			thing := &things[drawn%len(things)]
			drawn++
			for _, grid.Unicode = range []bool{false, true} {
				var view world.View
				pos := randomPoint()
				thing.add(&view, pos, randomPoint())
				grid.Reset(term.Size{Columns: columns, Rows: rows})
				drawView(newCanvas(&grid), &view)
				if err := thing.check(&grid, newCanvas(&grid).arenaArea(), pos); err != nil {
					t.Fatalf("%s at %v, in %v with Unicode %v: %v\n%s", thing.name, pos, grid.Size, grid.Unicode, err, strings.Join(gridLines(&grid), "\n"))
				}
			}
		}
	}
}
