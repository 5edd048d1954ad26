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

// shape draws the arena alone, so that bars and labels cannot tell views apart.
func shape(view *world.View, size term.Size, unicode bool) string {
	c := canvas{&term.Grid{Unicode: unicode}}
	c.Reset(size)
	newArena(&c, c.bounds(), view).draw()
	return strings.Join(c.lines(), "\n")
}

// specimens has a view of each thing that a player must recognise.
func specimens() map[string]*world.View {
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
	sprite("safe ship", world.Traits{Status: world.Safe})
	sprite("parked ship", world.Traits{Status: world.Parked})
	sprite("downed ship", world.Traits{Status: world.Downed})
	sprite("reviving ship", world.Traits{Status: world.Downed, Revival: 2})
	sprite("hurt ship", world.Traits{}).Sprites[0].Hurt = true
	sprite("turned ship", world.Traits{}).Sprites[0].Angle = world.QuarterTurn / 2
	sprite("locked ship", world.Traits{}).Controls.Lock = true
	sprite("flying ship", world.Traits{}).Controls.Move = world.Right
	sprite("shielded elite", world.Traits{Kind: world.KindElite, Shield: 1})
	sprite("shielded boss", world.Traits{Kind: world.KindBoss, Shield: 1})
	sprite("exposed boss", world.Traits{Kind: world.KindBoss, Status: world.Exposed})
	sprite("second boss", world.Traits{Kind: world.KindBoss, Phase: 2})
	sprite("third boss", world.Traits{Kind: world.KindBoss, Phase: 3})
	sprite("turned boss", world.Traits{Kind: world.KindBoss}).Sprites[0].Angle = world.HalfTurn

	for _, pattern := range []world.Pattern{world.Gun, world.Burst, world.Aimed, world.BossLance} {
		views[pattern.String()] = &world.View{Bullets: []world.Bullet{{Pattern: pattern, Pos: middle}}}
	}
	for _, pattern := range []world.Pattern{world.Aimed, world.Fan, world.Ring, world.BossBeam} {
		views[pattern.String()+" wind-up"] = &world.View{WindUps: []world.WindUp{{Pattern: pattern, Origin: middle}}}
	}
	for name, kind := range map[string]world.EffectKind{"spark": world.Spark, "explosion": world.Explosion, "collected": world.Collected} {
		views[name] = &world.View{Effects: []world.Effect{{Kind: kind, Pos: middle, Radius: 24}}}
	}
	views["beam"] = &world.View{Beams: []world.Beam{{From: middle}}}
	views["laser"] = &world.View{Lasers: []world.LaserTrail{{Points: []world.Point{middle, {}}}}}
	return views
}

// A kind with no look draws the same as "nothing", and fails here.
func TestEverythingHasAShapeOfItsOwn(t *testing.T) {
	for _, size := range []term.Size{{Columns: 80, Rows: 20}, {Columns: 200, Rows: 50}} {
		for _, unicode := range []bool{false, true} {
			names := map[string]string{}
			for name, view := range specimens() {
				picture := shape(view, size, unicode)
				if other, taken := names[picture]; taken {
					t.Errorf("at %v, Unicode %v: %s looks like %s", size, unicode, name, other)
				}
				names[picture] = name
				wantNoText(t, picture, "?") // a glyph without a stand-in
			}
		}
	}
}

func TestOnlyMyShipCoversEnemyBullets(t *testing.T) {
	for name, view := range specimens() {
		view.Bullets = append(view.Bullets, world.Bullet{Pattern: world.Aimed, Pos: middle})
		covered := !strings.Contains(shape(view, standard, true), "●")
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

func TestEverySizeShowsTheWholeArena(t *testing.T) {
	view := quietView()
	right, bottom := world.ArenaWidth.Pixels()-1, world.ArenaHeight.Pixels()-1
	for _, corner := range []world.Point{{}, {X: right}, {Y: bottom}, {X: right, Y: bottom}} {
		view.Bullets = append(view.Bullets, world.Bullet{Pattern: world.BossLance, Pos: corner})
	}
	for _, size := range []term.Size{{Columns: term.MinColumns, Rows: term.MinRows}, standard, {Columns: 81, Rows: 25}, {Columns: 300, Rows: 100}, {Columns: 300, Rows: 14}, {Columns: 45, Rows: 100}} {
		c := canvas{&term.Grid{Unicode: true}}
		c.Reset(size)
		drawView(&c, c.bounds(), &view)
		if picture := strings.Join(c.lines(), "\n"); strings.Count(picture, "◆") != 4 {
			t.Errorf("a corner is missing at %v:\n%s", size, picture)
		}
	}
}

func TestTextIsASCIIAndFits(t *testing.T) {
	var view world.View
	newSwarm(50).viewAt(3*time.Second, &view)
	view.Round.Pilots[0] = world.Pilot{Name: "Zoë 世界", Presence: world.Present}
	for _, far := range []float64{-1e12, 1e300, math.Inf(1), math.NaN()} {
		at := world.Point{X: far, Y: far}
		view.Sprites = append(view.Sprites, world.Sprite{Pos: at, Traits: world.Traits{Kind: world.KindBoss, Phase: 99, Shield: 5}})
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
