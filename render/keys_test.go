package render

import (
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/world"
)

const releasesOn = "\x1b[?31u"

func TestKeysFlyByTheirPlace(t *testing.T) {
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

func TestQuittingTakesAnAnswer(t *testing.T) {
	for _, state := range []world.RoundState{world.Lobby, world.Playing, world.Over} {
		synctest.Test(t, func(t *testing.T) {
			g, game := newGuest(t, link{}, standard), quietGame()
			game.scene.View.Round.State = state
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

func TestOnlyKeysAreKeys(t *testing.T) {
	for _, state := range []world.RoundState{world.Lobby, world.Playing} {
		synctest.Test(t, func(t *testing.T) {
			g, game := newGuest(t, link{}, standard), quietGame()
			game.scene.View.Round.State = state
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
		pass(30*ms - keyInterval)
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
		outlastBanners()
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

func TestATickIsTypedOnAnyKeys(t *testing.T) {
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
