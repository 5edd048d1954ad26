package render

import (
	"math"
	"strings"
	"testing"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

var middle = world.Point{X: 648, Y: 378}

// The arenas of 80x24 and of about 200x56.
var smallArena, largeArena = term.Size{Columns: 80, Rows: 20}, term.Size{Columns: 200, Rows: 50}

// drawArena draws a view without the HUD, so that only the arena can distinguish two views.
func drawArena(view *world.View, size term.Size, unicode bool) *arena {
	a := newArena(newCanvas(newGrid(size, unicode)), view)
	a.draw()
	return &a
}

// shape returns the glyphs of a view's arena, without their styles.
func shape(view *world.View, size term.Size, unicode bool) string {
	return strings.Join(gridLines(drawArena(view, size, unicode).grid), "\n")
}

// cellsWithStyle returns the cells that have a glyph in a style.
func (a *arena) cellsWithStyle(style styleID) (cells []xy) {
	for i := range a.width * a.height {
		x, y := i%a.width, i/a.width
		if cell := a.at(x, y); cell.Glyph != term.Empty && cell.Style == style {
			cells = append(cells, xy{x, y})
		}
	}
	return cells
}

// distinctViews returns a view of each thing that a player must be able to tell from all others.
func distinctViews() map[string]*world.View {
	views := map[string]*world.View{"nothing": {}}
	sprite := func(name string, traits world.Traits) *world.View {
		views[name] = &world.View{Sprites: []world.Sprite{{ID: 1, Pos: middle, Traits: traits}}}
		return views[name]
	}
	for kind := range world.KindCount {
		sprite(kind.String(), world.Traits{Kind: kind})
	}
	sprite("partner", world.Traits{Seat: 1})
	sprite("shielded ship", world.Traits{Shield: 1})
	sprite("safe ship", world.Traits{Status: world.Invulnerable})
	sprite("parked ship", world.Traits{Status: world.Parked})
	sprite("downed ship", world.Traits{Status: world.Downed})
	sprite("reviving ship", world.Traits{Status: world.Downed, Revival: 2})
	sprite("hurt ship", world.Traits{}).Sprites[0].Hurt = true
	sprite("turned ship", world.Traits{}).Sprites[0].Angle = world.QuarterTurn / 2
	sprite("locked ship", world.Traits{}).Controls.Lock = true
	sprite("flying ship", world.Traits{}).Controls.Move = world.Right
	sprite("shielded elite", world.Traits{Kind: world.KindElite, Shield: 1})
	sprite("crawling ship", world.Traits{Status: world.Downed}).Controls.Move = world.Right
	sprite("calling ship", world.Traits{}).Round.Seats[0].Callout = 1
	sprite("target", world.Traits{Kind: world.KindChaser}).Target = 1
	sprite("turned lancer", world.Traits{Kind: world.KindLancer}).Sprites[0].Angle = world.HalfTurn
	for kind := range world.KindCount {
		if kind.IsBoss() {
			sprite("shielded "+kind.String(), world.Traits{Kind: kind, Shield: 1})
			sprite("exposed "+kind.String(), world.Traits{Kind: kind, Status: world.Exposed})
			sprite("second "+kind.String(), world.Traits{Kind: kind, Phase: 2})
			sprite("third "+kind.String(), world.Traits{Kind: kind, Phase: 3})
		}
	}
	pair := func(name string) *world.View {
		view := sprite(name, world.Traits{})
		view.Sprites = append(view.Sprites, world.Sprite{ID: 2, Pos: middle.Add(world.Point{X: 200}), Traits: world.Traits{Seat: 1}})
		return view
	}
	pair("tethered ships")
	pair("a blade").Round.Seats[0].Perks = 1 << world.Blade
	pair("paused ships").Round.State = world.Paused

	for _, pattern := range []world.Pattern{world.Gun, world.Burst, world.Aimed} {
		views[pattern.String()] = &world.View{Bullets: []world.Bullet{{Pattern: pattern, Pos: middle}}}
	}
	for _, pattern := range []world.Pattern{world.Aimed, world.Fan, world.Ring, world.Snipe, world.BossBeam} {
		sprite(pattern.String()+" wind-up", world.Traits{}).WindUps = []world.WindUp{{Pattern: pattern, Origin: middle}}
	}
	for name, kind := range map[string]world.EffectKind{"spark": world.Spark, "explosion": world.Explosion, "collected": world.Collected} {
		views[name] = &world.View{Effects: []world.Effect{{Kind: kind, Pos: middle, Radius: 24}}}
	}
	views["boss's death"] = &world.View{Effects: []world.Effect{{Kind: world.Explosion, EntityKind: world.KindCore, Pos: middle, Radius: 24}}}
	views["beam"] = &world.View{Beams: []world.Beam{{From: middle}}}
	views["laser"] = &world.View{Lasers: []world.LaserTrail{{Points: []world.Point{middle, {}}}}}
	return views
}

// A kind without a sprite looks the same as "nothing", and so fails this test.
func TestEverythingHasAShapeOfItsOwn(t *testing.T) {
	for _, size := range []term.Size{smallArena, largeArena} {
		for _, unicode := range []bool{false, true} {
			names := map[string]string{}
			for name, view := range distinctViews() {
				frame := shape(view, size, unicode)
				if other, taken := names[frame]; taken {
					t.Errorf("at %v, Unicode %v: %s looks like %s", size, unicode, name, other)
				}
				names[frame] = name
				wantNoText(t, frame, "?") // a glyph without an ASCII fallback
			}
		}
	}
}

func TestOnlyMyShipCoversEnemyBullets(t *testing.T) {
	for name, view := range distinctViews() {
		view.Bullets = append(view.Bullets, world.Bullet{Pattern: world.Aimed, Pos: middle})
		a := drawArena(view, standard, true)
		covered := a.at(a.cellAt(middle)).Style != styleEnemyShot
		if mine := view.ShipSprite(view.Seat) != nil; covered != mine {
			t.Errorf("%s covers a bullet: %v", name, covered)
		}
	}
}

func TestMyShieldDoesNotHideMyPartner(t *testing.T) {
	view := &world.View{Sprites: []world.Sprite{
		{ID: 1, Pos: middle, Traits: world.Traits{Shield: 1}},
		{ID: 2, Pos: middle.Add(world.Point{X: 16}), Traits: world.Traits{Seat: 1}},
	}}
	wantText(t, shape(view, standard, true), "(►▻")
}

func TestAShotMovesByHalfCells(t *testing.T) {
	for _, size := range []term.Size{smallArena, largeArena} {
		const rows = 3
		frames := map[string]bool{}
		for half := range 2 * rows {
			pos := world.Point{X: middle.X, Y: float64(10+half)*world.ArenaHeight.Pixels()/float64(2*size.Rows) + 1}
			frames[shape(&world.View{Bullets: []world.Bullet{{Pattern: world.Aimed, Pos: pos}}}, size, true)] = true
		}
		if len(frames) != 2*rows {
			t.Errorf("at %v a shot has %d positions in %d rows", size, len(frames), rows)
		}
	}
}

func TestWithManyShotsOnlyNearShotsMoveByHalfCells(t *testing.T) {
	view := &world.View{Sprites: []world.Sprite{{ID: 1, Pos: middle}}}
	for range maxSmoothShots {
		view.Bullets = append(view.Bullets, world.Bullet{Pattern: world.Aimed})
	}
	wantNoText(t, shape(view, smallArena, true), "■")
	view.Bullets = append(view.Bullets, world.Bullet{Pattern: world.Aimed, Pos: middle.Add(world.Point{X: 100})})
	wantText(t, shape(view, smallArena, true), "■", "▄")
}

func TestAShotShowsItsDirection(t *testing.T) {
	for _, size := range []term.Size{smallArena, largeArena} {
		for _, unicode := range []bool{false, true} {
			frames := map[string]bool{}
			for way := range arrows {
				step := towards(world.Point{}, world.TurnFraction(way, len(arrows)), 4)
				if got := vectorOctant(step); got != way {
					t.Errorf("%v lies in octant %d, want %d", step, got, way)
				}
				frames[shape(&world.View{
					Sprites: []world.Sprite{{ID: 1, Pos: middle.Add(world.Point{X: 150})}},
					Bullets: []world.Bullet{{Pattern: world.Aimed, Pos: middle, Velocity: step}},
				}, size, unicode)] = true
			}
			if len(frames) != len(arrows) {
				t.Errorf("at %v, Unicode %v: only %d directions differ", size, unicode, len(frames))
			}
		}
	}
}

func TestABulwarksWallStandsWhereItBlocks(t *testing.T) {
	for _, size := range []term.Size{smallArena, largeArena} {
		for way := range arrows {
			facing := world.TurnFraction(way, len(arrows))
			view := &world.View{Sprites: []world.Sprite{{ID: 1, Pos: middle, Angle: facing, Traits: world.Traits{Kind: world.KindBulwark}}}}
			a := drawArena(view, size, true)
			wall := a.cellsWithStyle(styleShield)
			if len(wall) < 3 {
				t.Errorf("at %v, facing %d: a wall of %d cells", size, way, len(wall))
			}
			for _, cell := range wall {
				if a.cellCentre(cell.x, cell.y).Sub(middle).Dot(towards(world.Point{}, facing, 1)) < 0 {
					t.Errorf("at %v, facing %d: a wall behind it:\n%s", size, way, shape(view, size, true))
				}
			}
		}
	}
}

func TestASeatHasOneColourOnEveryScreen(t *testing.T) {
	colour := func(viewer, seat world.Seat) string {
		view := emptyArenaView()
		view.Seat = viewer
		a := drawArena(&view, smallArena, true)
		style := palette[a.at(a.cellAt(view.ShipSprite(seat).Pos)).Style].Colours256
		return style[strings.LastIndex(style, ";"):]
	}
	for seat := range world.Seat(world.Seats) {
		own := colour(seat, seat)
		if colour(1-seat, seat) != own || colour(world.NoSeat, seat) != own || colour(seat, 1-seat) == own {
			t.Errorf("seat %d has no colour of its own", seat)
		}
	}
}

func TestThePartnersLargeShipIsHollow(t *testing.T) {
	for way := range arrows {
		filled := func(seat world.Seat) int {
			ship := world.Sprite{ID: 1, Pos: middle, Angle: world.TurnFraction(way, len(arrows)), Traits: world.Traits{Seat: seat}}
			a := drawArena(&world.View{Sprites: []world.Sprite{ship}}, largeArena, true)
			x, y := a.cellAt(middle)
			return strings.Count(string([]rune{a.at(x-1, y).Glyph, a.at(x+1, y).Glyph}), "█")
		}
		if filled(1) > 0 || way%2 == 0 && filled(0) == 0 {
			t.Errorf("in octant %d, %d blocks flank my hull and %d my partner's", way, filled(0), filled(1))
		}
	}
}

func TestEachSectorHasItsOwnFixedStars(t *testing.T) {
	frames := map[string]bool{}
	for sector := range int32(2 * world.Sectors) {
		view := world.View{Time: world.FracTick(sector * 7), Round: world.Round{Sector: 1 + sector}}
		frames[shape(&view, largeArena, true)] = true
	}
	if len(frames) != world.Sectors {
		t.Errorf("%d different star fields in two passes through the sectors", len(frames))
	}
}

func TestBitmapsAreRectangles(t *testing.T) {
	for kind := range world.KindCount {
		for _, art := range []bitmap{sprites[kind].large, bossSprites[kind].small, bossSprites[kind].large} {
			for _, row := range art {
				if len(row) != len(art[0]) {
					t.Errorf("%v has a ragged row: %q", kind, row)
				}
			}
		}
	}
}

func TestEverySizeShowsTheWholeArena(t *testing.T) {
	view, empty := emptyArenaView(), emptyArenaView()
	right, bottom := world.ArenaWidth.Pixels()-1, world.ArenaHeight.Pixels()-1
	for _, corner := range []world.Point{{}, {X: right}, {Y: bottom}, {X: right, Y: bottom}} {
		view.Bullets = append(view.Bullets, world.Bullet{Pattern: world.BossLance, Pos: corner})
	}
	for _, size := range []term.Size{{Columns: term.MinColumns, Rows: term.MinRows}, standard, {Columns: 81, Rows: 25}, {Columns: 300, Rows: 100}, {Columns: 300, Rows: 14}, {Columns: 45, Rows: 100}} {
		if frame := strings.Join(Text(&view, size), "\n"); strings.Count(frame, "o")-strings.Count(strings.Join(Text(&empty, size), ""), "o") != 4 {
			t.Errorf("a corner is missing at %v:\n%s", size, frame)
		}
	}
}

func TestTextIsASCIIAndFits(t *testing.T) {
	var view world.View
	newSwarm(50).viewAt(3*time.Second, &view)
	view.Round.Players[0] = world.Player{Name: "Zoë 世界", Presence: world.Present}
	for _, far := range []float64{-1e12, 1e300, math.Inf(1), math.NaN()} {
		at := world.Point{X: far, Y: far}
		view.Sprites = append(view.Sprites, world.Sprite{Pos: at, Traits: world.Traits{Kind: world.KindWarden, Phase: 99, Shield: 5}})
		view.Lasers = append(view.Lasers, world.LaserTrail{Points: []world.Point{middle, at}})
	}
	for _, size := range []term.Size{{}, {Columns: 1, Rows: 1}, {Columns: 0, Rows: 9}, {Columns: 39, Rows: 11}, {Columns: 40, Rows: 12}, standard, {Columns: 300, Rows: 100}} {
		lines := Text(&view, size)
		if len(lines) != size.Rows {
			t.Errorf("%d lines at %v", len(lines), size)
		}
		for _, line := range lines {
			if len(line) > size.Columns || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' }) {
				t.Errorf("at %v: %q", size, line)
			}
		}
	}
}
