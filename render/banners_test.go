package render

import (
	"strings"
	"testing"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

func TestBannersAndTheFightKeepClearOfEachOther(t *testing.T) {
	scene := Scene{View: quietView()}
	boss := world.Sprite{ID: 9, Pos: world.Point{X: middle.X, Y: 20}, Traits: world.Traits{Kind: world.KindWarden, Phase: 1}}
	scene.View.Sprites = append(scene.View.Sprites, boss)
	for _, size := range pageSizes {
		picture := pictureOf(scene, size)
		arena := Text(&scene.View, term.Size{Columns: size.Columns, Rows: size.Rows - 1})
		wantText(t, picture, "THE WARDEN: break its shield")
		if size != smallest {
			wantText(t, picture, strings.Join(arena, "\n"))
		}
	}
}

func TestBannersTakeTurnsAndAlarmsGoFirst(t *testing.T) {
	var b banners
	b.add(strings.Repeat("a", 50), inkBanner)
	b.add(strings.Repeat("b", 50), inkBanner)
	b.add(strings.Repeat("c", 50), inkAlarm)
	for turn, want := range []string{"ccc", "aaa", "bbb"} {
		c := canvas{new(term.Grid)}
		c.Reset(standard)
		b.draw(&c, rect{0, 0, standard.Columns, 1}, time.Unix(0, 0).Add(time.Duration(turn)*bannerLife))
		wantText(t, c.lines()[0], want)
	}
}

func TestANewEnemysBannerHasNoWrongShape(t *testing.T) {
	scene := Scene{View: quietView()}
	scene.View.Sprites = append(scene.View.Sprites, world.Sprite{ID: 9, Traits: world.Traits{Kind: world.KindWeaver}})
	wantText(t, pictureOf(scene, large), "NEW  weaver")
}

func TestAFrameWithABannerAllocatesNothing(t *testing.T) {
	scene := stoppedScene(world.Playing)
	scene.View.Round.Players[1].Name = "ada"
	page, grid := &gamePage{game: &fakeGame{scene: scene}}, new(term.Grid)
	frame := func() {
		grid.Reset(standard)
		page.Draw(grid, time.Unix(0, 0), term.Stats{})
	}
	if garbage := testing.AllocsPerRun(10, frame); garbage > 0 || len(page.banners.queue) == 0 {
		t.Errorf("%v allocations with %d banners", garbage, len(page.banners.queue))
	}
}
