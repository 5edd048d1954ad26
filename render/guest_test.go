package render

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"ghostfire/render/term"
	"ghostfire/world"
)

var largest = term.Size{Columns: term.MaxColumns, Rows: term.MaxRows}

func TestAGuestsFrameIsCappedAndCentred(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{}, term.Size{Columns: 160, Rows: 50})
		g.play(t, emptyArenaGame())
		capped := strings.Split(g.screen(), "\n")
		g.resize(term.Size{Columns: 200, Rows: 60})
		const left, top = 20, 5
		for y, got := range strings.Split(g.screen(), "\n") {
			want := ""
			if y >= top && y-top < len(capped) {
				want = strings.Repeat(" ", left) + capped[y-top]
			}
			if strings.TrimRight(got, " ") != strings.TrimRight(want, " ") {
				t.Fatalf("row %d is %q, want %q", y, got, want)
			}
		}
	})
}

// nullTerminal is a terminal that shows nothing, replies to each query, and allocates nothing.
type nullTerminal struct {
	replies chan []byte
	reply   []byte
	frames  atomic.Int32
}

func (s *nullTerminal) Write(data []byte) (int, error) {
	if frame, asks := bytes.CutSuffix(data, []byte("H\x1b[6n")); asks {
		move := frame[bytes.LastIndexByte(frame, '\x1b'):]
		s.reply = append(append(s.reply[:0], move...), 'R')
		s.frames.Add(1)
		s.replies <- s.reply
	}
	return len(data), nil
}

func (s *nullTerminal) Read(buffer []byte) (int, error) {
	reply, open := <-s.replies
	if !open {
		return 0, io.EOF
	}
	return copy(buffer, reply), nil
}

// loopingGame is a game that repeats one second of a swarm fight.
type loopingGame struct {
	views []world.View
	next  int
}

func newLoopingGame() loopingGame {
	fight, views := newSwarm(50), make([]world.View, term.DefaultFPS)
	for i := range views {
		fight.viewAt(5*time.Second+time.Duration(i)*time.Second/term.DefaultFPS, &views[i])
	}
	return loopingGame{views: views}
}

func (f *loopingGame) Steer(world.Intent) {}

func (f *loopingGame) Say(string) bool { return false }

func (f *loopingGame) Scene(s *Scene) {
	s.View = f.views[f.next%len(f.views)]
	f.next++
}

// watch plays a loopingGame on a nullTerminal until stop is called.
func watch(tb testing.TB, f loopingGame, size term.Size, resizes <-chan term.Size) (s *nullTerminal, stop func()) {
	s = &nullTerminal{replies: make(chan []byte)}
	terminal, err := term.OpenRemote(term.Remote{Stream: s, Term: "xterm-256color", Env: []string{"LANG=C.UTF-8"}, Size: size, Resizes: resizes})
	if err != nil {
		tb.Fatal(err)
	}
	atOnce := func(context.Context) (func(), bool) { return func() {}, true }
	result := make(chan error)
	go func() { result <- Play(tb.Context(), terminal, &f, Options{Turn: atOnce}) }()
	return s, func() {
		terminal.Close()
		if err := <-result; err != nil {
			tb.Error(err)
		}
		close(s.replies)
	}
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAGuestTakesLittleMemoryAndDoesNotAllocate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, resizes := newLoopingGame(), make(chan term.Size)
		before := liveBytes()
		s, stop := watch(t, f, term.Size{}, resizes)
		defer stop()
		for _, size := range []term.Size{{Columns: 65535, Rows: 1}, {Columns: 1, Rows: 65535}, {}, {Columns: 65535, Rows: 65535}} {
			resizes <- size
			pass(time.Second)
		}
		pass(graphSamples * sampleInterval)
		if held := liveBytes() - before; held > 2_000_000 {
			t.Errorf("a guest holds %d bytes", held)
		}

		s.frames.Store(0)
		if allocations := testing.AllocsPerRun(5, func() { pass(time.Second) }); allocations > 0 || s.frames.Load() < 5*term.DefaultFPS {
			t.Errorf("%.0f allocations a second, over %d frames", allocations, s.frames.Load())
		}
	})
}

// BenchmarkGuests draws for many terminals in turn, so that no terminal's memory stays in the CPU's nearest cache.
func BenchmarkGuests(b *testing.B) {
	const guests = 64
	for _, size := range []term.Size{standard, {Columns: 160, Rows: 50}} {
		b.Run(fmt.Sprintf("%dx%d", size.Columns, size.Rows), func(b *testing.B) {
			f := newLoopingGame()
			before := liveBytes()
			var frames [guests]func()
			for i := range frames {
				own := f
				screen, grid, page := xtermScreen(), &term.Grid{Unicode: true}, &gamePage{game: &own}
				frames[i] = func() {
					grid.Reset(size)
					page.Draw(grid, time.Time{}, term.Stats{})
					screen.Encode(grid, largest, false)
				}
				for range f.views {
					frames[i]()
				}
			}
			held := liveBytes() - before
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				frames[i%guests]()
			}
			b.ReportMetric(float64(held)/guests/1e6, "MB/guest")
		})
	}
}

// manualTurns grants one turn for each value that a test sends on grants.
type manualTurns struct {
	grants chan struct{}
	held   atomic.Int32
}

func (s *manualTurns) turn(ctx context.Context) (done func(), ok bool) {
	select {
	case <-s.grants:
	case <-ctx.Done(): // a turn may be granted just as the page ends
	}
	s.held.Add(1)
	return func() { s.held.Add(-1) }, true
}

func TestFramesWaitForTheirTurnAndKeysDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{}, standard), emptyArenaGame()
		turns := &manualTurns{grants: make(chan struct{})}
		result := start(t.Context(), g.open(t, "xterm"), game, Options{Turn: turns.turn})
		before := game.sceneCount()
		g.press("x")
		if keys := len(game.takeIntents()); keys != 1 {
			t.Errorf("%d keys reached the game during the wait, want 1", keys)
		}
		pass(time.Second)
		wantNoText(t, g.screen(), "WAVE")

		turns.grants <- struct{}{}
		pass(time.Second)
		wantText(t, g.screen(), "WAVE")
		if frames := game.sceneCount() - before; frames != 1 {
			t.Errorf("%d frames in one turn", frames)
		}

		g.press("qy")
		if err := <-result; err != nil || turns.held.Load() != 0 {
			t.Errorf("Play returned %v, and holds %d turns", err, turns.held.Load())
		}
	})
}

func TestAStuckTerminalHoldsNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{}, standard)
		g.stall = make(chan struct{})
		turns := &manualTurns{grants: make(chan struct{})}
		start(t.Context(), g.open(t, "xterm"), emptyArenaGame(), Options{Turn: turns.turn})
		g.stall <- struct{}{} // the setup sequence gets through, and the first frame blocks
		turns.grants <- struct{}{}
		pass(time.Second)
		if held := turns.held.Load(); held != 0 {
			t.Errorf("%d turns are held during a write", held)
		}
	})
}

// The libraries read the environment at initialisation, so the test runs itself again in a new process.
func TestTheHostsEnvironmentDoesNotReachAGuest(t *testing.T) {
	const wantedSum = "WANTED_SUM"
	var sum string
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{noReplies: true}, standard), swarmGame()
		game.scene.Notice = "Жанна and Zoé"
		g.play(t, game)
		sum = fmt.Sprintf("%x", sha256.Sum256([]byte(g.output())))
	})
	if want := os.Getenv(wantedSum); want != "" {
		if sum != want {
			t.Error("the guest received different bytes")
		}
		return
	}
	host := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	host.Env = append(os.Environ(), wantedSum+"="+sum,
		"RUNEWIDTH_EASTASIAN=1", "LANG=ja_JP.eucJP", "LC_ALL=ja_JP.eucJP", "TERM=vt100", "NO_COLOR=1",
		"COLORTERM=truecolor", "TCELL_TRUECOLOR=disable", "TCELL_ALTSCREEN=disable", "COLUMNS=50", "LINES=15")
	if output, err := host.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}

// cutSize keeps the session short, because the test replays every prefix of its output.
var cutSize = term.Size{Columns: term.MinColumns, Rows: term.MinRows}

// recordFight returns every write to a guest's terminal during a short fight, from setup to restore.
func recordFight(t *testing.T) (writes []chunk) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{}, cutSize)
		terminal := g.open(t, "xterm-kitty", "LANG=C.UTF-8")
		start(t.Context(), terminal, swarmGame(), Options{FPS: 10})
		terminal.Close()
		pass(time.Second)
		writes = g.writes()
	})
	return writes
}

// droppedTerminal is a terminal whose link has dropped. It tracks the modes that would get in a shell's way.
type droppedTerminal struct {
	*vt.Emulator
	keyFlags     int // of kitty's keyboard protocol
	focusReports bool
}

func newDroppedTerminal() *droppedTerminal {
	l := &droppedTerminal{Emulator: vt.NewEmulator(cutSize.Columns, cutSize.Rows)}
	_ = l.InputPipe().(io.Closer).Close() // discard the terminal's replies
	l.watchModes()
	return l
}

// show resets the terminal and writes the output to it.
func (l *droppedTerminal) show(output []byte) {
	_, _ = l.WriteString(ansi.ResetInitialState)
	l.keyFlags = 0
	l.focusReports = false
	_, _ = l.Write(output)
}

func (l *droppedTerminal) watchModes() {
	l.RegisterCsiHandler(ansi.Command('>', 0, 'u'), func(params ansi.Params) bool {
		l.keyFlags, _, _ = params.Param(0, 0)
		return true
	})
	l.SetCallbacks(vt.Callbacks{EnableMode: func(mode ansi.Mode) {
		l.focusReports = l.focusReports || mode == ansi.ModeFocusEvent
	}})
}

func TestALinkCutAtAnyByteLeavesAUsableShell(t *testing.T) {
	const notice = "Connection closed.\r\n" // its first letter may end a sequence that was cut
	command := "$ " + strings.Repeat("k", cutSize.Columns) + "end"
	var output []byte
	wholeFrames := map[int]bool{}
	for _, p := range recordFight(t) {
		output = append(output, p.data...)
		wholeFrames[len(output)] = strings.Contains(string(p.data), endUpdate)
	}
	l := newDroppedTerminal()
	for cut := range len(output) + 1 {
		l.show(output[:cut])
		_, _ = l.WriteString(notice + command)
		if l.keyFlags != 0 || l.focusReports {
			t.Fatalf("cut at %d: key flags %d, focus reports %v", cut, l.keyFlags, l.focusReports)
		}
		if !strings.Contains(l.String(), command[:cutSize.Columns]+"\nkkend") {
			t.Fatalf("cut at %d: the command is not shown whole:\n%s", cut, l.String())
		}
		cursor := l.CursorPosition()
		style := l.CellAt(cursor.X-1, cursor.Y).Style
		if (style.Fg == nil) != (style.Bg == nil) || style.Fg != nil && style.Fg == style.Bg {
			t.Fatalf("cut at %d: the command may be unreadable in %+v", cut, style)
		}
		if wholeFrames[cut] && (!style.IsZero() || cursor.Y != cutSize.Rows-1) {
			t.Fatalf("cut after a frame, at %d: the command is in row %d, in %+v", cut, cursor.Y, style)
		}
	}
	t.Logf("%d cuts", len(output)+1)
}
