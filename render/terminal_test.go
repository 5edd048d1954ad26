package render

import (
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"ghostfire/render/term"
	"ghostfire/world"
)

const (
	startPlainKeys = "\x1b[>0u"
	stopKeyReports = "\x1b[?1004l\x1b[<u"
	endUpdate      = "\x1b[?2026l"
)

func TestEachTerminalGetsWhatItUnderstands(t *testing.T) {
	// None of this process's settings may reach a guest.
	t.Setenv("NO_COLOR", "1")
	t.Setenv("LC_ALL", "en_US.ISO-8859-1")
	t.Setenv("COLORTERM", "truecolor")
	const monochrome, colours8, colours256 = 1, 8, 256
	const utf8 = "LANG=en_US.UTF-8"
	for _, c := range []struct {
		term    string
		env     []string
		depth   int
		unicode bool
		private bool
	}{
		{"xterm-256color", []string{utf8}, colours256, true, true},
		{"xterm", []string{utf8}, colours8, true, true},
		{"xterm", []string{"COLORTERM=truecolor"}, colours256, false, true},
		{"tmux-256color", []string{"LC_CTYPE=C.utf8"}, colours256, true, true},
		{"screen", []string{utf8}, colours8, true, true},
		{"screen.xterm-256color", []string{utf8}, colours256, true, true},
		{"xterm-kitty", []string{utf8}, colours256, true, true},
		{"linux", []string{utf8}, colours8, false, false},
		{"vt100", []string{utf8}, monochrome, false, false},
		{"", nil, monochrome, false, false},
		{"../no such; terminal", []string{utf8}, colours8, true, true},
		{"xterm-256color", []string{utf8, "LC_ALL=C"}, colours256, false, true},
		{"xterm-256color", []string{"LANG=ja_JP.UTF-8"}, colours256, false, true},
		{"xterm-256color", []string{utf8, "NO_COLOR=1"}, monochrome, true, true},
	} {
		t.Run(c.term+" "+strings.Join(c.env, " "), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := newGuest(t, link{}, standard)
				start(t.Context(), g.open(t, c.term, c.env...), emptyArenaGame(), Options{})
				wantText(t, g.screen(), "WAVE", "Beware", map[bool]string{true: "(▲)", false: "(@)"}[c.unicode])

				output, depth := g.output(), monochrome
				if strings.Contains(output, "38;5;") {
					depth = colours256
				} else if regexp.MustCompile(`[\[;][34]\d(;\d+)*m`).MatchString(output) {
					depth = colours8
				}
				beyondASCII := strings.ContainsFunc(output, func(r rune) bool { return r > unicode.MaxASCII })
				private := strings.Contains(output, startPlainKeys)
				if depth != c.depth || beyondASCII != c.unicode || private != c.private {
					t.Errorf("depth %d, Unicode %v, private sequences %v", depth, beyondASCII, private)
				}
			})
		})
	}
}

func TestColoursNeverLieOnALightBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{}, standard)
		g.play(t, swarmGame())
		g.mu.Lock()
		defer g.mu.Unlock()
		for i := range standard.Columns * standard.Rows {
			if cell := g.emulator.CellAt(i%standard.Columns, i/standard.Columns); cell.Style.Bg == nil {
				t.Fatalf("cell %d has the terminal's own background", i)
			}
		}
	})
}

func TestResizingInAFight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{}, standard), swarmGame()
		terminal := g.open(t, "xterm")
		start(t.Context(), terminal, game, Options{})
		waitOutBanners()
		for _, size := range []term.Size{{Columns: 1, Rows: 1}, {Columns: 39, Rows: 30}, {Columns: 130, Rows: 40}, {Columns: term.MinColumns, Rows: term.MinRows}, {Columns: 200, Rows: 11}, standard} {
			g.resize(size)
			game.mu.Lock()
			view := game.scene.View
			game.mu.Unlock()
			if !size.FitsPage() {
				wantText(t, g.screen(), strings.TrimSpace(strings.Join(Text(&view, size), "\n")))
				continue
			}
			// The hints are the last row, so any wrap or scroll would move these rows.
			rows, want := strings.Split(g.screen(), "\n"), Text(&view, term.Size{Columns: size.Columns, Rows: size.Rows - 1})
			wantText(t, rows[size.Rows-1], "Q quit")
			if size.Rows > term.MinRows {
				wantText(t, rows[size.Rows-3], want[size.Rows-3])
			}
		}
	})
}

func TestASlowTerminalShowsFreshFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{rate: 256_000 / 8, roundTrip: 100 * ms}, standard)
		g.play(t, swarmGame())
		pass(3 * time.Second)

		frames := g.writes()[2:] // the setup sequence and the first frame clear the screen
		var ages []time.Duration // of each frame, when the next frame replaces it
		for i, p := range frames {
			if i > 0 {
				ages = append(ages, p.arrives.Sub(frames[i-1].sent))
			}
			wantNoText(t, string(p.data), "\x1b[2J")
		}
		fps := float64(len(ages)) / frames[len(ages)].arrives.Sub(frames[0].arrives).Seconds()
		age := slices.Max(ages)
		t.Logf("%.1f frames a second, %v old", fps, age.Round(ms))
		if fps < 15 || age > 250*ms {
			t.Error("want 15 frames a second, 250 ms old at most")
		}
	})
}

func TestAStuckTerminalBlocksNeitherKeysNorClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{}, standard), emptyArenaGame()
		g.stall = make(chan struct{})
		terminal := g.open(t, "xterm")
		result := start(t.Context(), terminal, game, Options{})
		g.press(strings.Repeat("x", 200))
		if keys := len(game.takeIntents()); keys != 200 {
			t.Errorf("%d of 200 keys reached the game", keys)
		}
		g.press("qy")
		if err := <-result; err != nil {
			t.Error(err)
		}
		began := time.Now()
		terminal.Close()
		if waited := time.Since(began); waited > closeTimeout {
			t.Errorf("Close took %v", waited)
		}
	})
}

func TestFPSCapsTheFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{}, standard)
		start(t.Context(), g.open(t, "xterm"), swarmGame(), Options{FPS: 5})
		before := len(g.writes())
		pass(2 * time.Second)
		if frames := len(g.writes()) - before; frames != 10 {
			t.Errorf("%d frames in 2 s, want 10", frames)
		}
	})
}

func wantRestored(t *testing.T, g *guest) {
	t.Helper()
	pass(g.roundTrip)
	output := g.output()
	restore := output[strings.LastIndex(output, endUpdate)+1:]
	wantText(t, restore, "\x1b[?25h", "\x1b[m", "\x1b[?7h", stopKeyReports, "\x1b[?1049l")
	if g.emulator.IsAltScreen() || len(g.up) > 0 {
		t.Errorf("alternate screen %v, %d replies left for the shell", g.emulator.IsAltScreen(), len(g.up))
	}
}

func TestEveryEndingRestoresTheTerminal(t *testing.T) {
	for name, end := range map[string]func(*guest, *term.Terminal, context.CancelFunc){
		"Q":            func(g *guest, _ *term.Terminal, _ context.CancelFunc) { g.press("QY") },
		"Ctrl-C":       func(g *guest, _ *term.Terminal, _ context.CancelFunc) { g.press("\x03") },
		"kitty Ctrl-C": func(g *guest, _ *term.Terminal, _ context.CancelFunc) { g.press("\x1b[99;5u") },
		"context":      func(_ *guest, _ *term.Terminal, cancel context.CancelFunc) { cancel() },
		"Close":        func(_ *guest, terminal *term.Terminal, _ context.CancelFunc) { terminal.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, game := newGuest(t, link{roundTrip: 300 * ms}, standard), emptyArenaGame()
				game.update = func(s *Scene) { s.Round.Wave++ }
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				terminal := g.open(t, "xterm")
				result := start(ctx, terminal, game, Options{})
				end(g, terminal, cancel)
				if err := <-result; err != nil {
					t.Error(err)
				}
				terminal.Close()
				g.up <- chunk{data: []byte("ls")}
				if typed, _ := g.await(g.up); string(typed.data) != "ls" {
					t.Errorf("the shell read %q", typed.data)
				}
				wantRestored(t, g)
			})
		})
	}
}

func TestATerminalThatNeverRepliesPlaysAndClosesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{noReplies: true}, standard), emptyArenaGame()
		terminal := g.open(t, "xterm")
		start(t.Context(), terminal, game, Options{})
		pass(firstReplyTimeout)
		g.press("\t\t")
		wantText(t, g.screen(), "no reply")
		began := time.Now()
		terminal.Close()
		if waited := time.Since(began); waited > 0 {
			t.Errorf("Close took %v", waited)
		}
		wantRestored(t, g)
	})
}

func TestAPanicRestoresTheTerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{}, standard), emptyArenaGame()
		game.update = func(s *Scene) {
			if game.scenes > 2 {
				s.Sprites[0].Kind = world.KindCount
			}
		}
		defer func() {
			if recover() == nil {
				t.Error("the panic was swallowed")
			}
			wantRestored(t, g)
		}()
		_ = Play(t.Context(), g.open(t, "xterm"), game, Options{})
	})
}

type panickingReader struct{ io.Writer }

func (panickingReader) Read([]byte) (int, error) { panic("broken reader") }

func TestAPanicInTheReaderRestoresTheTerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{noReplies: true}, standard)
		terminal, err := term.OpenRemote(term.Remote{Stream: panickingReader{g}, Term: "xterm"})
		if err != nil {
			t.Fatal(err)
		}
		if err := Play(t.Context(), terminal, emptyArenaGame(), Options{}); err == nil || !strings.Contains(err.Error(), "broken reader") {
			t.Errorf("Play returned %v", err)
		}
		wantRestored(t, g)
	})
}

// synctest fails the test if a goroutine is left running.
func TestADroppedConnectionIsAnErrorAndLeaksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{}, standard)
		result := g.play(t, emptyArenaGame())
		g.disconnect()
		if err := <-result; !errors.Is(err, io.EOF) {
			t.Errorf("Play returned %v", err)
		}
	})
}
