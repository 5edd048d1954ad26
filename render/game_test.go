package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	safetext "ghostfire/internal/text"
	"ghostfire/render/term"
	"ghostfire/world"
)

// playing runs a test against a game with an empty arena on an 80x24 xterm, in virtual time.
func playing(t *testing.T, test func(*testing.T, *guest, *fakeGame)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{}, standard), emptyArenaGame()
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
		waitOutBanners()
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
			s.Round.State = world.Lobby
			s.Invite = []string{command, strings.Repeat("x", 90) + " end"}
		})
		wantText(t, g.screen(), "\n"+command+"\n", "\n"+strings.Repeat("x", 10)+" end")

		pass(2 * idleAfter)
		output, scenes := g.output(), game.sceneCount()
		pass(10 * time.Second)
		if bytes, frames := len(g.output())-len(output), game.sceneCount()-scenes; bytes > 0 || frames > 50 {
			t.Errorf("10 idle seconds cost %d bytes and %d scenes", bytes, frames)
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
			pass(bannerDuration + idleInterval)
			wantNoText(t, g.screen(), c.want)
		}
	})
}

func TestAWatcherHasNoWeapons(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		game.change(func(s *Scene) { s.Seat = world.NoSeat })
		wantText(t, g.screen(), "WATCHING", "(▲)", "(△)")
		wantNoText(t, g.screen(), "burst", "Arrows")
	})
}

func TestNetworkPanelShowsTheTerminalAndTheNetwork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{roundTrip: 80 * ms}, standard), emptyArenaGame()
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

func TestUntrustedTextCannotControlTheTerminal(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		wall := strings.Split(g.screen(), "\n")[1]
		for _, untrusted := range []string{
			"\x1b]0;title\a\x1b[2J", "\u009b2J\r\n\b\xff", "a\u202eb\u200dc\u0301", strings.Repeat("世界", 40), "👩‍👩‍👧🇫🇷\ufe0f⸻",
		} {
			before := len(g.output())
			game.change(func(s *Scene) {
				s.Round.Players[0] = world.Player{Name: untrusted, Presence: world.Present}
				s.Notice = untrusted
			})
			wantNoText(t, g.output()[before:], "\x1b]", "\x1b[2J", "\a", "\u009b", "\r", "\n", "\xff", "\u202e", "\u200d")
			rows := strings.Split(g.screen(), "\n")
			if rows[1] != wall || len(text(rows[0])) != standard.Columns || !strings.Contains(rows[0], "△ bot") {
				t.Errorf("%q broke the layout:\n%s", untrusted, g.screen())
			}
		}
	})
}

func (g *fakeGame) enter(state world.RoundState) {
	g.change(func(s *Scene) { s.Round.State = state })
}

func (g *guest) escape() {
	g.press("\x1b")
	pass(escapeTimeout + minFrameInterval)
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
				t.Errorf("a key other than Enter ends the state %v", state)
			}
			g.press("\r")
			wantIntents(t, game, world.Intent{Start: true})
		}
	})
}

func TestPPausesAndResumes(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		g.press("dp")
		game.enter(world.Paused)
		g.press("p")
		game.enter(world.Countdown)
		right := world.Right
		wantIntents(t, game, world.Intent{Move: right}, world.Intent{Move: right, Pause: true}, world.Intent{Move: right, Start: true}, world.Intent{})
	})
}

func TestTheNumberRowCallsOutAndTheKeypadSteers(t *testing.T) {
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

			// Closing the overlay does not end a pause that the overlay did not start. If the partner resumes, the overlay pauses again.
			g.press(key + key + key)
			wantIntents(t, game)
			for _, resumed := range []world.RoundState{world.Countdown, world.PickingPerks} {
				game.enter(resumed)
				wantIntents(t, game, world.Intent{Pause: true})
				wantText(t, g.screen(), want)
				game.enter(world.Paused)

				// If the partner resumes a second time, the overlay closes.
				game.enter(resumed)
				wantIntents(t, game)
				wantNoText(t, g.screen(), want)
				game.enter(world.Paused)
				g.press(key)
			}

			// If the reading player presses Enter, the game resumes and the overlay closes.
			g.press("\r")
			game.enter(world.Countdown)
			wantIntents(t, game, world.Intent{Start: true})
			wantNoText(t, g.screen(), want)
		})
	}
}

func TestViewersWhoCannotPauseSeeOverlaysBesideTheFight(t *testing.T) {
	for _, edit := range []func(*Scene){func(s *Scene) { s.Seat = world.NoSeat }, func(s *Scene) { s.Bot = true }} {
		playing(t, func(t *testing.T, g *guest, game *fakeGame) {
			game.change(func(s *Scene) {
				edit(s)
				s.Invite = []string{"the-invite"}
				s.ShipSprite(1).Status = world.Parked
			})
			g.press("p?")
			wantText(t, g.screen(), "LEGEND", "zZz")
			g.press("i")
			wantText(t, g.screen(), "the-invite", "zZz")
			wantIntents(t, game)
		})
	}
}

func TestTheChatFieldConsumesEveryKey(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		g.press("t")
		wantText(t, g.screen(), "pause first")
		wantNoText(t, g.screen(), "Say:")
		game.enter(world.PickingPerks)
		g.press("tQy 1p?\te\u0301\x7f世")
		g.send("\x1b[200~ a\x1b[2Jb\r\x1b[201~")
		wantText(t, g.screen(), "Say: Qy 1p?世 ab _")
		game.change(func(*Scene) { game.tooSoon = true })
		g.press("\r")
		wantText(t, g.screen(), "Wait, then press Enter")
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
		g.send("\x1b[200~" + strings.Repeat("世", safetext.MaxLine) + "\x1b[201~")
		wantText(t, g.screen(), "世_")
		g.press("\r")
		wantLines(t, game, "a"+strings.Repeat("世", (safetext.MaxLine-1)/len("世")))
	})
}

func TestALineThatTheFightInterruptsFiresNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{}, standard), emptyArenaGame()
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
		pass(typingPause)
		g.press("e")
		wantIntents(t, game, world.Intent{Burst: true})
	})
}

// fakeTuner records its calls in the scene's Tuning.
type fakeTuner struct{ game *fakeGame }

func (f fakeTuner) edit(change func(*Tuning)) {
	f.game.mu.Lock()
	defer f.game.mu.Unlock()
	change(&f.game.scene.Tuning)
}

func (f fakeTuner) NextLink()       { f.edit(func(t *Tuning) { t.Link += "+" }) }
func (f fakeTuner) NextProfile()    { f.edit(func(t *Tuning) { t.Profile += "+" }) }
func (f fakeTuner) ToggleHostView() { f.edit(func(t *Tuning) { t.ShowsHostView = !t.ShowsHostView }) }

func TestTuningKeysWorkOnlyWhileThePanelIsOpen(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		game.change(func(s *Scene) {
			s.Tuner, s.Tuning = fakeTuner{game}, Tuning{Link: "4g", Profile: "naive"}
			s.Tuning.HostView.Sprites = []world.Sprite{{Pos: world.Point{X: 100, Y: 100}}}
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

func TestThePerkMenuCanBePaused(t *testing.T) {
	for _, key := range []string{"p", "?", "i"} {
		playing(t, func(t *testing.T, g *guest, game *fakeGame) {
			game.change(func(s *Scene) { *s = sceneInState(world.PickingPerks) })
			g.press(key)
			wantIntents(t, game, world.Intent{Pause: true})
		})
	}
}

func TestHelpOpensIfItsKeyComesBeforeTheFirstFrame(t *testing.T) {
	for _, first := range []Scene{{}, sceneInState(world.Countdown)} {
		game := &fakeGame{scene: sceneInState(world.Countdown)}
		page := &gamePage{game: game, Scene: first}
		page.Handle(term.Event{Key: '?', Char: '?'}, time.Unix(0, 0))
		wantText(t, renderPage(page, standard), "RULES")
		if !slices.Contains(game.takeIntents(), world.Intent{Pause: true}) {
			t.Error("the countdown runs on behind help")
		}
	}
}

func TestEnterSendsAnUnbracketedPasteButNotABracketedPaste(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		game.enter(world.Paused)
		for _, input := range []string{"no field\r", "t", "hi there\r", "t", "\x1b[200~pasted\r\x1b[201~"} {
			g.send(input)
			pass(idleInterval)
		}
		wantLines(t, game, "hi there")
		wantIntents(t, game)
	})
}
