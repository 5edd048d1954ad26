package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/world"
)

// playing runs a test against a quiet game on an 80x24 xterm, in virtual time.
func playing(t *testing.T, test func(*testing.T, *guest, *fakeGame)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{}, standard), quietGame()
		g.play(t, game)
		test(t, g, game)
	})
}

func wantIntents(t *testing.T, game *fakeGame, want ...world.Intent) {
	t.Helper()
	if got := game.takeIntents(); !slices.Equal(got, want) {
		t.Errorf("steered %+v, want %+v", got, want)
	}
}

func TestKeysSteer(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		g.press("DddFEc f\r")
		wantIntents(t, game,
			world.Intent{Move: world.Right},
			world.Intent{Move: world.Right, Lock: true},
			world.Intent{Move: world.Right, Lock: true, Burst: true},
			world.Intent{Move: world.Right, Lock: true, Laser: true},
			world.Intent{Lock: true},
			world.Intent{})
	})
}

func TestAKeyShowsBeforeTheShipMoves(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, _ *fakeGame) {
		pass(2 * idleAfter)
		g.press("d")
		wantText(t, g.screen(), "≈(▲)")
		g.press("f")
		wantText(t, g.screen(), "lock ON")
	})
}

func TestReleasesMakeMovementHeld(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		outlastBanners()
		wantText(t, g.screen(), "Space stop")
		g.press("\x1b[?15u")
		pass(idleInterval)
		wantText(t, g.screen(), "while held")

		g.press("\x1b[97u\x1b[97;1:2u\x1b[97;1:3u")
		wantIntents(t, game, world.Intent{Move: world.Left}, world.Intent{})
		g.press("\x1b[101u\x1b[101;1:2u\x1b[101;1:3u")
		wantIntents(t, game, world.Intent{Burst: true})
		g.press("\x1b[A\x1b[O")
		wantIntents(t, game, world.Intent{Move: world.Up}, world.Intent{})
	})
}

func TestTitleShowsTheNotice(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		game.change(func(s *Scene) { *s = Scene{Notice: "Connecting"} })
		wantText(t, g.screen(), "GHOSTFIRE", "Connecting")
		wantNoText(t, g.screen(), "WAVE")
	})
}

func TestLobby(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		command := "ghostfire join " + strings.Repeat("k", 65)
		game.change(func(s *Scene) {
			s.View.Round.State = world.Lobby
			s.Invite = []string{command, strings.Repeat("x", 90) + " end"}
		})
		wantText(t, g.screen(), "\n"+command+"\n", "\n"+strings.Repeat("x", 10)+" end")

		pass(2 * idleAfter)
		output, scenes := g.output(), game.sceneCount()
		pass(10 * time.Second)
		if bytes, looks := len(g.output())-len(output), game.sceneCount()-scenes; bytes > 0 || looks > 50 {
			t.Errorf("10 idle seconds cost %d bytes and %d scenes", bytes, looks)
		}

		g.press("??\t\t\t")
		wantIntents(t, game)
		g.press("\r")
		wantIntents(t, game, world.Intent{Start: true})
	})
}

func TestBanners(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		partner := func(presence world.Presence) func(*world.View) {
			return func(v *world.View) { v.Round.Players[1] = world.Player{Name: "ada", Presence: presence} }
		}
		mite := world.Sprite{ID: 8, Traits: world.Traits{Kind: world.KindMite}}
		boss := world.Sprite{ID: 9, Traits: world.Traits{Kind: world.KindWarden, Phase: 1}}
		for _, c := range []struct {
			edit func(*world.View)
			want string
		}{
			{partner(world.Present), "ada joined"},
			{partner(world.Away), "ada lost the connection"},
			{partner(world.Present), "ada is back"},
			{partner(world.Vacant), "ada left: the bot takes over"},
			{func(v *world.View) { v.Round.Wave, v.Round.Stage = 2, 2 }, "WAVE 2: Scouts"},
			{func(v *world.View) { v.Round.Sector = 2 }, "SECTOR 2: The Nebula. Beware the weaver"},
			{func(v *world.View) { v.Sprites = append(v.Sprites, mite) }, "mite: rams"},
			{func(v *world.View) { v.Sprites[2] = boss }, "break its shield"},
			{func(v *world.View) { v.Sprites[2].Phase = 2 }, "BOSS PHASE 2"},
			{func(v *world.View) { v.Sprites = v.Sprites[:2] }, "THE WARDEN IS DESTROYED"},
			{func(v *world.View) { v.Sprites[1].Status = world.Downed }, "fly close to revive"},
		} {
			game.change(func(s *Scene) { c.edit(&s.View) })
			wantText(t, g.screen(), c.want)
			pass(bannerLife + idleInterval)
			wantNoText(t, g.screen(), c.want)
		}
	})
}

func TestAWatcherHasNoWeapons(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		game.change(func(s *Scene) { s.View.Seat = world.NoSeat })
		wantText(t, g.screen(), "WATCHING", "(▲)", "(△)")
		wantNoText(t, g.screen(), "burst", "Arrows")
	})
}

func TestNetworkPanelShowsBothLegs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{roundTrip: 80 * ms}, standard), quietGame()
		game.scene.Network = Network{Profile: "mobile", Ping: 123 * ms, PacketsLost: 7, LossUp: 2.5}
		for i := range 16 {
			game.scene.Network.Rates = append(game.scene.Network.Rates, Rate{fmt.Sprint("kind ", i), 100})
		}
		g.play(t, game)
		g.press("\t\t")
		pass(3 * time.Second)
		wantText(t, g.screen(), "mobile", "123 ms", "7 lost", "2.5%", "kind 15", "1.6 kB/s", "80 ms", "▇▇▇")
	})
}

func TestTextFromOthersIsOnlyText(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		rules := strings.Split(g.screen(), "\n")[1]
		for _, text := range []string{
			"\x1b]0;title\a\x1b[2J", "\u009b2J\r\n\b\xff", "a\u202eb\u200dc\u0301", strings.Repeat("世界", 40), "👩‍👩‍👧🇫🇷\ufe0f⸻",
		} {
			before := len(g.output())
			game.change(func(s *Scene) {
				s.View.Round.Players[0] = world.Player{Name: text, Presence: world.Present}
				s.Notice = text
			})
			wantNoText(t, g.output()[before:], "\x1b]", "\x1b[2J", "\a", "\u009b", "\r", "\n", "\xff", "\u202e", "\u200d")
			rows := strings.Split(g.screen(), "\n")
			if rows[1] != rules || textWidth(rows[0]) != standard.Columns || !strings.Contains(rows[0], "△ bot") {
				t.Errorf("%q broke the layout:\n%s", text, g.screen())
			}
		}
	})
}
