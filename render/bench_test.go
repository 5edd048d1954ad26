package render

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/gdamore/tcell/v2/terminfo"

	"ghostfire/render/term"
	"ghostfire/world"
)

func xtermScreen() *term.Screen {
	return term.NewScreen(term.Detect("xterm-256color", []string{"LANG=C.UTF-8"}), palette)
}

// bufferTty is a terminal of the standard size that keeps what is written to it.
type bufferTty struct {
	bytes.Buffer
	drained chan struct{}
}

func (b *bufferTty) Read([]byte) (int, error) {
	<-b.drained
	return 0, io.EOF
}

func (b *bufferTty) Drain() error {
	close(b.drained)
	return nil
}

func (*bufferTty) WindowSize() (tcell.WindowSize, error) {
	return tcell.WindowSize{Width: standard.Columns, Height: standard.Rows}, nil
}

func (*bufferTty) Start() error        { return nil }
func (*bufferTty) Stop() error         { return nil }
func (*bufferTty) Close() error        { return nil }
func (*bufferTty) NotifyResize(func()) {}

// swarmBytes draws a swarm at 80x24 and 30 frames a second. It returns the
// bytes a second that this package sends to a terminal, and the bytes a second
// that tcell writes when it clears and redraws the same frames in RGB.
func swarmBytes(tb testing.TB, length time.Duration) (ours, redrawn float64) {
	tb.Helper()
	tb.Setenv("NO_COLOR", "")
	tb.Setenv("LC_ALL", "C.UTF-8")
	known, err := terminfo.LookupTerminfo("xterm-256color")
	if err != nil {
		tb.Fatal(err)
	}
	entry := *known
	entry.SetFgRGB = "\x1b[38;2;%p1%d;%p2%d;%p3%dm"
	tty := &bufferTty{drained: make(chan struct{})}
	plain, err := tcell.NewTerminfoScreenFromTtyTerminfo(tty, &entry)
	if err != nil {
		tb.Fatal(err)
	}
	if err := plain.Init(); err != nil {
		tb.Fatal(err)
	}
	defer plain.Fini()

	const queryBytes = 2 * len("\x1b[999;1H\x1b[6n") // what the pacer adds to a frame, at most
	const warmUp = 5 * time.Second
	s, grid, fight, game := xtermScreen(), &term.Grid{Unicode: true}, newSwarm(50), &fakeGame{}
	page := gamePage{game: game}
	for at := time.Duration(0); at < length; at += time.Second / term.DefaultFPS {
		fight.viewAt(warmUp+at, &game.scene.View)
		grid.Reset(standard)
		page.Draw(grid, time.Time{}.Add(at), term.Stats{})
		ours += float64(len(s.Encode(grid, standard, false)) + queryBytes)

		plain.Clear()
		for i := range standard.Columns * standard.Rows {
			if cell := grid.At(i%standard.Columns, i/standard.Columns); cell.Glyph != term.Empty {
				colour := tcell.NewRGBColor(255, 64+8*int32(cell.Style), 96)
				plain.Put(i%standard.Columns, i/standard.Columns, string(cell.Glyph), tcell.StyleDefault.Foreground(colour))
			}
		}
		plain.Show()
	}
	return ours / length.Seconds(), float64(tty.Len()) / length.Seconds()
}

func TestSwarmWritesFewBytes(t *testing.T) {
	if ours, redrawn := swarmBytes(t, 2*time.Second); ours > 30_000 || ours > redrawn/3 {
		t.Errorf("%.0f B/s, against %.0f for clearing and redrawing", ours, redrawn)
	}
}

func BenchmarkSwarmBytes(b *testing.B) {
	var ours, redrawn float64
	for b.Loop() {
		ours, redrawn = swarmBytes(b, time.Minute)
	}
	b.ReportMetric(ours/1000, "kB/s")
	b.ReportMetric(redrawn/1000, "redraw-kB/s")
	b.ReportMetric(ours/redrawn, "ratio")
}

func BenchmarkFrame(b *testing.B) {
	for _, entities := range []int{50, 500, 5000} {
		var views [2]world.View
		fight := newSwarm(entities)
		fight.viewAt(2*time.Second, &views[0])
		fight.viewAt(2*time.Second+time.Second/term.DefaultFPS, &views[1])
		for _, size := range []term.Size{standard, {Columns: 300, Rows: 100}} {
			b.Run(fmt.Sprintf("%d/%dx%d", entities, size.Columns, size.Rows), func(b *testing.B) {
				s, grid := xtermScreen(), &term.Grid{Unicode: true}
				frame := func(view *world.View) int {
					grid.Reset(size)
					drawView(newCanvas(grid), view)
					return len(s.Encode(grid, size, false))
				}
				frame(&views[1]) // the first frame paints the background
				written := 0
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					written += frame(&views[i%2])
				}
				b.ReportMetric(float64(written)/float64(b.N), "B/frame")
			})
		}
	}
}
