package render

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/internal/text"
	"ghostfire/render/term"
	"ghostfire/world"
)

func (g *fakeGame) enter(state world.RoundState) {
	g.change(func(s *Scene) { s.View.Round.State = state })
}

func (g *guest) escape() {
	g.press("\x1b")
	pass(escapePatience + keyInterval)
}

func wantLines(t *testing.T, game *fakeGame, want ...string) {
	t.Helper()
	game.mu.Lock()
	defer game.mu.Unlock()
	if !slices.Equal(game.lines, want) {
		t.Errorf("said %q, want %q", game.lines, want)
	}
}

func TestOnlyEnterSaysReady(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		for _, state := range []world.RoundState{world.Lobby, world.Over, world.Won} {
			game.enter(state)
			g.press(" wrep1 ")
			if slices.ContainsFunc(game.takeIntents(), func(i world.Intent) bool { return i.Start }) {
				t.Errorf("another key than Enter ends the state %v", state)
			}
			g.press("\r")
			wantIntents(t, game, world.Intent{Start: true})
		}
	})
}

func TestPPausesAndGoesOn(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		g.press("dp")
		game.enter(world.Paused)
		g.press("p")
		game.enter(world.Countdown)
		right := world.Right
		wantIntents(t, game, world.Intent{Move: right}, world.Intent{Move: right, Pause: true}, world.Intent{Move: right, Start: true}, world.Intent{})
	})
}

func TestTheNumberRowCallsAndTheKeypadFlies(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		g.press("14058")
		g.send("\x1b[233::50;;233u") // on AZERTY
		wantIntents(t, game, world.Intent{Number: 1}, world.Intent{Number: 4}, world.Intent{Number: 2})
		g.send("\x1b[57400;129u") // kitty's keypad
		wantIntents(t, game, world.Intent{Move: world.DownLeft})
	})
}

func TestHelpAndTheInviteWaitForAPause(t *testing.T) {
	for key, want := range map[string]string{"?": "RULES", "i": "the-invite"} {
		playing(t, func(t *testing.T, g *guest, game *fakeGame) {
			game.change(func(s *Scene) { s.Invite = []string{"the-invite"} })
			g.press(key)
			wantIntents(t, game, world.Intent{Pause: true})
			wantNoText(t, g.screen(), want)
			game.enter(world.Paused)
			wantText(t, g.screen(), want)
			g.escape()
			wantIntents(t, game, world.Intent{Start: true})

			// In a pause that it did not make, it ends none. If the partner does, it makes its own.
			g.press(key + key + key)
			wantIntents(t, game)
			for _, resumed := range []world.RoundState{world.Countdown, world.Picking} {
				game.enter(resumed)
				wantIntents(t, game, world.Intent{Pause: true})
				wantText(t, g.screen(), want)
				game.enter(world.Paused)

				// A partner who insists has their way.
				game.enter(resumed)
				wantIntents(t, game)
				wantNoText(t, g.screen(), want)
				game.enter(world.Paused)
				g.press(key)
			}

			// The reader's own Enter goes on for good.
			g.press("\r")
			game.enter(world.Countdown)
			wantIntents(t, game, world.Intent{Start: true})
			wantNoText(t, g.screen(), want)
		})
	}
}

func TestWhoeverCannotPauseReadsBesideTheFight(t *testing.T) {
	for _, edit := range []func(*Scene){func(s *Scene) { s.View.Seat = world.NoSeat }, func(s *Scene) { s.Bot = true }} {
		playing(t, func(t *testing.T, g *guest, game *fakeGame) {
			game.change(func(s *Scene) {
				edit(s)
				s.Invite = []string{"the-invite"}
				s.View.ShipSprite(1).Status = world.Parked
			})
			g.press("p?")
			wantText(t, g.screen(), "LEGEND", "zZz")
			g.press("i")
			wantText(t, g.screen(), "the-invite", "zZz")
			wantIntents(t, game)
		})
	}
}

func TestTheFieldTakesEveryKey(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		g.press("t")
		wantText(t, g.screen(), "pause first")
		wantNoText(t, g.screen(), "Say:")
		game.enter(world.Picking)
		g.press("tQy 1p?\te\u0301\x7f世")
		g.send("\x1b[200~ a\x1b[2Jb\r\x1b[201~")
		wantText(t, g.screen(), "Say: Qy 1p?世 ab _")
		game.change(func(*Scene) { game.tooSoon = true })
		g.press("\r")
		wantText(t, g.screen(), "Too soon")
		game.change(func(*Scene) { game.tooSoon = false })
		g.press("\rtno")
		g.escape()
		g.press("t\r")
		wantLines(t, game, "Qy 1p?世 ab")
		wantIntents(t, game)
		g.press("2")
		wantIntents(t, game, world.Intent{Number: 2})
	})
}

func TestALongLineIsCutBetweenCharacters(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		game.enter(world.Paused)
		g.press("ta")
		g.send("\x1b[200~" + strings.Repeat("世", text.MaxLine) + "\x1b[201~")
		wantText(t, g.screen(), "世_")
		g.press("\r")
		wantLines(t, game, "a"+strings.Repeat("世", (text.MaxLine-1)/len("世")))
	})
}

func TestALineThatTheFightInterruptsFiresNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{}, standard), quietGame()
		result := g.play(t, game)
		game.enter(world.Paused)
		g.press("twait")
		game.enter(world.Playing)
		wantNoText(t, g.screen(), "Say:")
		for _, letter := range "er, qy for 1 perfect exit?" {
			g.press(string(letter))
			pass(400 * ms)
		}
		for _, intent := range game.takeIntents() {
			if intent != (world.Intent{Move: intent.Move}) {
				t.Errorf("steered %+v", intent)
			}
		}
		if len(result) > 0 {
			t.Fatal("the game has ended")
		}
		wantLines(t, game)
		pass(typingGap)
		g.press("e")
		wantIntents(t, game, world.Intent{Burst: true})
	})
}

// fakeTuner counts its calls in the scene.
type fakeTuner struct{ game *fakeGame }

func (f fakeTuner) edit(change func(*Tuning)) {
	f.game.mu.Lock()
	defer f.game.mu.Unlock()
	change(&f.game.scene.Tuning)
}

func (f fakeTuner) NextLink()    { f.edit(func(t *Tuning) { t.Link += "+" }) }
func (f fakeTuner) NextProfile() { f.edit(func(t *Tuning) { t.Profile += "+" }) }
func (f fakeTuner) ToggleTruth() { f.edit(func(t *Tuning) { t.ShowsTruth = !t.ShowsTruth }) }

func TestThePanelTunesTheHostOnlyWhileItShows(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		game.change(func(s *Scene) {
			s.Tuner, s.Tuning = fakeTuner{game}, Tuning{Link: "4g", Profile: "naive"}
			s.Tuning.Truth.Sprites = []world.Sprite{{Pos: world.Point{X: 100, Y: 100}}}
		})
		g.press("gom\tgoo")
		pass(time.Second)
		wantText(t, g.screen(), "link: 4g+ ", "sync: naive++", "marks: off")
		wantNoText(t, g.screen(), "TERMINAL", "×")
		g.press("m")
		wantText(t, g.screen(), "×", "marks: on", "(▲)")
		g.press("\t")
		wantText(t, g.screen(), "TERMINAL")
		g.press("\t")
		wantNoText(t, g.screen(), "×", "TERMINAL")
	})
}

func TestThePickPagePauses(t *testing.T) {
	for _, key := range []string{"p", "?", "i"} {
		playing(t, func(t *testing.T, g *guest, game *fakeGame) {
			game.change(func(s *Scene) { *s = stoppedScene(world.Picking) })
			g.press(key)
			wantIntents(t, game, world.Intent{Pause: true})
		})
	}
}

func TestHelpThatIsTypedAheadShows(t *testing.T) {
	for _, first := range []Scene{{}, stoppedScene(world.Countdown)} {
		game := &fakeGame{scene: stoppedScene(world.Countdown)}
		page := &gamePage{game: game, scene: first}
		page.Handle(term.Event{Key: '?', Char: '?'}, time.Unix(0, 0))
		wantText(t, frameOf(page, standard), "RULES")
		if !slices.Contains(game.takeIntents(), world.Intent{Pause: true}) {
			t.Error("the countdown runs on behind help")
		}
	}
}

func TestALineInOneReadIsSentUnlessItIsInBrackets(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		game.enter(world.Paused)
		for _, chunk := range []string{"no field\r", "t", "hi there\r", "t", "\x1b[200~pasted\r\x1b[201~"} {
			g.send(chunk)
			pass(idleInterval)
		}
		wantLines(t, game, "hi there")
		wantIntents(t, game)
	})
}
