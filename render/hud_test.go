package render

import (
	"strings"
	"testing"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

// lateGameView returns a view with the longest names and the largest numbers of a run.
func lateGameView() world.View {
	view := emptyArenaView()
	round := &view.Round
	round.Sector, round.Stage, round.SpareLives = 4, 3, 2
	round.Scores, round.Best = [world.Seats]int32{100_000, 23_456}, 234_567
	round.Seats[0].Perks = 1<<world.TailGunner | 1<<world.Reprisal | 1<<world.Medic | 1<<world.Blade
	return view
}

func TestTheHUDShowsTheWholeStateOfARun(t *testing.T) {
	view := lateGameView()
	small := strings.Join(Text(&view, standard), "\n")
	wantText(t, small, "4 The Graveyard", "WAVE 3/6 Scavengers", "SPARES 2", "SCORE 123456", "BEST 234567", "Tai", "Rep", "Med", "Bla")
	large := strings.Join(Text(&view, term.Size{Columns: 200, Rows: 56}), "\n")
	wantText(t, large, "Tail gun Reprisal Medic Blade")

	view.Sprites = append(view.Sprites, world.Sprite{ID: 9, Traits: world.Traits{Kind: world.KindLancer, Phase: 2, Status: world.Exposed}})
	wantText(t, Text(&view, standard)[1], "THE LANCER 2/3", "EXPOSED", "SPARES 2", "SCORE 123456")
}

func TestAHitFlashesTheWallsOfItsPlayerOnly(t *testing.T) {
	view := emptyArenaView()
	view.ShipSprite(0).Hurt = true
	for seat, want := range []styleID{styleAlarm, styleFaint} {
		view.Seat = world.Seat(seat)
		c := newCanvas(newGrid(standard, false))
		drawView(c, &view)
		if got := c.at(standard.Columns/2, 1).Style; got != want {
			t.Errorf("seat %d sees style %d, want %d", seat, got, want)
		}
	}
}

func TestTheWaveStaysWithinItsBounds(t *testing.T) {
	view := lateGameView()
	view.Round.Stage = view.Round.Stages() + 1
	wantText(t, Text(&view, standard)[1], "WAVE 6/6")
	view.Round.Sector, view.Round.Wave = 0, 0
	wantText(t, Text(&view, standard)[1], "WAVE 1 ")
}

func TestBannersDoNotOverlapTheArena(t *testing.T) {
	scene := Scene{View: emptyArenaView()}
	boss := world.Sprite{ID: 9, Pos: world.Point{X: middle.X, Y: 20}, Traits: world.Traits{Kind: world.KindWarden, Phase: 1}}
	scene.Sprites = append(scene.Sprites, boss)
	for _, size := range pageSizes {
		frame := renderScene(scene, size)
		arena := Text(&scene.View, term.Size{Columns: size.Columns, Rows: size.Rows - 1})
		wantText(t, frame, "THE WARDEN: break its shield")
		if size != smallest {
			wantText(t, frame, strings.Join(arena, "\n"))
		}
	}
}

func TestBannersTakeTurnsAndAlarmsGoFirst(t *testing.T) {
	var b banners
	b.add(styleBanner, strings.Repeat("a", 50))
	b.add(styleBanner, strings.Repeat("b", 50))
	b.add(styleAlarm, strings.Repeat("c", 50))
	for turn, want := range []string{"ccc", "aaa", "bbb"} {
		grid := newGrid(standard, false)
		b.draw(newCanvas(grid).rows(0, 1), time.Unix(0, 0).Add(time.Duration(turn)*bannerDuration))
		wantText(t, gridLines(grid)[0], want)
	}
}

func TestNewEnemyBannerOmitsTheSmallSpriteInALargeArena(t *testing.T) {
	scene := Scene{View: emptyArenaView()}
	scene.Sprites = append(scene.Sprites, world.Sprite{ID: 9, Traits: world.Traits{Kind: world.KindWeaver}})
	wantText(t, renderScene(scene, large), "NEW  weaver")
}

func TestAFrameWithABannerAllocatesNothing(t *testing.T) {
	scene := sceneInState(world.Playing)
	scene.Round.Players[1].Name = "ada"
	page, grid := &gamePage{game: &fakeGame{scene: scene}}, new(term.Grid)
	frame := func() {
		grid.Reset(standard)
		page.Draw(grid, time.Unix(0, 0), term.Stats{})
	}
	if allocations := testing.AllocsPerRun(10, frame); allocations > 0 || len(page.banners.queue) == 0 {
		t.Errorf("%v allocations with %d banners", allocations, len(page.banners.queue))
	}
}
