package render

import (
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

func TestSteering(t *testing.T) {
	type stroke struct {
		after time.Duration
		kind  term.EventKind
		key   term.Key
		want  world.Direction
	}
	for _, c := range []struct {
		name            string
		reportsReleases bool
		strokes         []stroke
	}{
		{"a key latches until the next", false, []stroke{
			{0, term.KeyPress, 'w', world.Up}, {300 * ms, term.KeyPress, term.KeyRight, world.Right},
			{20 * ms, term.KeyPress, 'h', world.Left}, {20 * ms, term.KeyPress, ' ', world.Still},
		}},
		{"two keys together make a diagonal, and a single key ends the diagonal", false, []stroke{
			{0, term.KeyPress, 's', world.Down}, {60 * ms, term.KeyPress, 'a', world.DownLeft}, {400 * ms, term.KeyPress, 'a', world.Left},
		}},
		{"two held keys keep their diagonal through the repeats", false, []stroke{
			{0, term.KeyPress, 'w', world.Up}, {20 * ms, term.KeyPress, 'd', world.UpRight},
			{400 * ms, term.KeyPress, 'd', world.Right}, {33 * ms, term.KeyPress, 'd', world.UpRight}, {33 * ms, term.KeyPress, 'd', world.UpRight},
		}},
		{"a key that is tapped and then held does not bring the diagonal back", false, []stroke{
			{0, term.KeyPress, 'w', world.Up}, {20 * ms, term.KeyPress, 'd', world.UpRight},
			{400 * ms, term.KeyPress, 'd', world.Right}, {400 * ms, term.KeyPress, 'd', world.Right}, {33 * ms, term.KeyPress, 'd', world.Right},
		}},
		{"diagonals have keys of their own", false, []stroke{
			{0, term.KeyPress, 'y', world.UpLeft}, {20 * ms, term.KeyPress, term.KeyPageDown, world.DownRight}, {20 * ms, term.KeyPress, 'w', world.Up},
		}},
		{"held keys add up", true, []stroke{
			{0, term.KeyPress, 'w', world.Up}, {time.Second, term.KeyPress, 'd', world.UpRight},
			{0, term.KeyRelease, 'w', world.UpRight}, {0, term.KeyRelease, 'd', world.Still},
		}},
		{"the newer of two opposite keys wins", true, []stroke{
			{0, term.KeyPress, 'a', world.Left}, {0, term.KeyPress, 'd', world.Right},
			{0, term.KeyRepeat, 'a', world.Right}, {0, term.KeyRelease, 'd', world.Left},
		}},
		{"the stop key clears a key whose release was lost", true, []stroke{
			{0, term.KeyPress, 'a', world.Left}, {0, term.KeyPress, ' ', world.Still},
		}},
	} {
		s, now := steering{reportsReleases: c.reportsReleases}, time.Unix(0, 0)
		for i, stroke := range c.strokes {
			now = now.Add(stroke.after)
			if s.handle(term.Event{Kind: stroke.kind, Physical: stroke.key}, now); s.direction() != stroke.want {
				t.Errorf("%s: stroke %d gives direction %d, want %d", c.name, i, s.direction(), stroke.want)
			}
		}
	}
}

func TestNoKeyIsBoundTwice(t *testing.T) {
	for k := range commands {
		if _, moves := moveKeys[k]; moves || k.IsDigit() {
			t.Errorf("%q is a command and also a movement key or a number", k)
		}
	}
}

const releasesOn = "\x1b[?31u"

func TestMovementKeysGoByPhysicalPosition(t *testing.T) {
	for name, keys := range map[string][2]string{
		"AZERTY in kitty":        {"\x1b[122::119;;122u", "\x1b[113::97;;113u"},
		"Russian":                {"ц", "ф"},
		"Russian with Caps Lock": {"Ц", "Ф"},
		"the application keypad": {"\x1bOx", "\x1bOt"},
		"modifyOtherKeys":        {"\x1b[27;2;87~", "\x1b[27;2;65~"},
	} {
		t.Run(name, func(t *testing.T) {
			playing(t, func(t *testing.T, g *guest, game *fakeGame) {
				g.send(keys[0])
				pass(time.Second)
				g.send(keys[1])
				wantIntents(t, game, world.Intent{Move: world.Up}, world.Intent{Move: world.Left})
			})
		})
	}
}

func TestQuittingNeedsConfirmation(t *testing.T) {
	for _, state := range []world.RoundState{world.Lobby, world.Playing, world.Over} {
		synctest.Test(t, func(t *testing.T) {
			g, game := newGuest(t, link{}, standard), emptyArenaGame()
			game.scene.Round.State = state
			result := g.play(t, game)
			g.press("qqqq")
			wantText(t, g.screen(), "Quit? Press Y")
			g.press("wy")
			wantNoText(t, g.screen(), "Quit?")
			g.press("q")
			pass(time.Minute)
			g.press("y")
			if len(result) > 0 {
				t.Fatal("the game has ended")
			}
			g.press("qy")
			if err := <-result; err != nil {
				t.Error(err)
			}
		})
	}
}

func TestPastesAndReportsAreIgnored(t *testing.T) {
	for _, state := range []world.RoundState{world.Lobby, world.Playing} {
		synctest.Test(t, func(t *testing.T) {
			g, game := newGuest(t, link{}, standard), emptyArenaGame()
			game.scene.Round.State = state
			result := g.play(t, game)
			wantText(t, g.output(), "\x1b[?2004h")
			for _, data := range []string{
				"\x1b[200~qy\x03\x1b[201~", "ghostfire join 127.0.0.1:7777/qyWx\r",
				"\x1b[M qy", "\x1b[I", "\x1b]11;rgb:d/e/a\a", "\x1bP>|qy\x1b\\", "\x1b_Gqy\x1b\\",
			} {
				g.send(data)
				pass(time.Second)
			}
			wantIntents(t, game)
			if len(result) > 0 {
				t.Error("the game has ended")
			}
		})
	}
}

func TestADiagonalOutlastsTheFirstOfTwoReleases(t *testing.T) {
	const pressBoth, releaseW, releaseD = "\x1b[119u\x1b[100u", "\x1b[119;1:3u", "\x1b[100;1:3u"
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		g.send(releasesOn + pressBoth)
		game.takeIntents()
		g.send(releaseW)
		pass(30*ms - minFrameInterval)
		g.send(releaseD)
		pass(time.Second)
		wantIntents(t, game, world.Intent{})

		g.send(pressBoth)
		game.takeIntents()
		g.send(releaseW)
		pass(60 * ms)
		wantIntents(t, game, world.Intent{Move: world.Right})
	})
}

func TestAGuestTurnsHeldKeysOnAndOff(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, _ *fakeGame) {
		waitOutBanners()
		g.press("\x0b")
		pass(idleInterval)
		wantText(t, g.output(), "\x1b[<u\x1b[>31u\x1b[?u")
		g.send(releasesOn)
		pass(idleInterval)
		wantText(t, g.screen(), "while held")
		g.send("\x1b[107;5u")
		pass(idleInterval)
		wantText(t, g.output(), "\x1b[<u\x1b[>0u")
		wantText(t, g.screen(), "Space stop")
	})
}

func TestEscapeAndABracketAreTwoKeys(t *testing.T) {
	replaying(t, func(t *testing.T, g *guest) {
		g.press("9000\r")
		pass(time.Second) // so that no reply to a frame comes between the two
		g.press("\x1b")
		pass(600 * ms)
		g.press("[")
		wantText(t, g.screen(), "tick 6300 of")
		g.press("2000\r")
		wantText(t, g.screen(), "tick 2000 of")
	})
}

func TestATickCanBeTypedOnAnyKeyboard(t *testing.T) {
	for name, keys := range map[string]string{
		"kitty's keypad":         "\x1b[57401;129u\x1b[57400;129u\x1b[57399;129u\x1b[57402;129u\x1b[57414;129u",
		"the application keypad": "\x1bOr\x1bOq\x1bOp\x1bOs\x1bOM",
		"AZERTY":                 "\x1b[233::50;;233u\x1b[38:49:49;2;49u\x1b[224::48u\x1b[34::51;;34u\x1b[13u",
	} {
		t.Run(name, func(t *testing.T) {
			replaying(t, func(t *testing.T, g *guest) {
				g.send(keys)
				wantText(t, g.screen(), "tick 2103 of")
			})
		})
	}
}
