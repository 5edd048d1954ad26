package render

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/gdamore/tcell/v2"

	"ghostfire/world"
)

func xtermScreen(tb testing.TB) *screen {
	tb.Helper()
	s, err := newScreen(detect("xterm-256color", []string{"LANG=C.UTF-8"}))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { s.finish() })
	return s
}

func TestTerminalShowsEachCanvasExactly(t *testing.T) {
	size := Size{12, 3}
	s, emulator := xtermScreen(t), vt.NewEmulator(size.Columns, size.Rows)
	_, _ = emulator.Write(s.output())
	samples := vt.NewEmulator(int(inkCount), 1)
	for ink := range inkCount {
		_, _ = samples.WriteString(ink.sequence(colours256) + "x")
	}

	random := rand.New(rand.NewPCG(1, 2))
	c := canvas{unicode: true}
	for frame := range 500 {
		c.reset(size)
		for range 6 {
			text := []string{"a", "b a", "●", "世", "界世", "a界"}[random.IntN(6)]
			area := rect{random.IntN(size.Columns), 0, size.Columns, size.Rows}
			c.write(area, random.IntN(size.Rows), span{text, []ink{inkText, inkDanger, inkAlarm}[random.IntN(3)]})
		}
		_, _ = emulator.Write(s.show(&c, false))
		for i, want := range c.cells {
			got, style := emulator.CellAt(i%size.Columns, i/size.Columns), samples.CellAt(int(want.ink), 0).Style
			if want.glyph == secondHalf {
				continue
			}
			if got.Content != string(cmp.Or(want.glyph, ' ')) || got.Style.Bg != style.Bg || want.glyph != empty && !got.Style.Equal(&style) {
				t.Fatalf("frame %d, cell %d is %+v, want %+v:\n%s\n%q", frame, i, got, want, emulator.String(), c.lines())
			}
		}
	}
}

// swarmBytes draws a swarm at 80x24 and 30 frames a second. It returns the
// bytes a second that go to a terminal, and that tcell writes for the same
// frames when it clears and redraws them in RGB.
func swarmBytes(tb testing.TB, length time.Duration) (ours, redrawn float64) {
	tb.Helper()
	tb.Setenv("NO_COLOR", "")
	tb.Setenv("LC_ALL", "C.UTF-8")
	entry := findEntry("xterm-256color")
	entry.SetFgRGB = "\x1b[38;2;%p1%d;%p2%d;%p3%dm"
	tty := newMemoryTty()
	tty.size = standard
	plain, err := tcell.NewTerminfoScreenFromTtyTerminfo(tty, &entry)
	if err != nil {
		tb.Fatal(err)
	}
	if err := plain.Init(); err != nil {
		tb.Fatal(err)
	}
	defer plain.Fini()

	const warmUp = 5 * time.Second
	s, c, fight, game := xtermScreen(tb), canvas{unicode: true}, newSwarm(50), &fakeGame{}
	page := gamePage{game: game}
	for at := time.Duration(0); at < length; at += time.Second / defaultFPS {
		fight.viewAt(warmUp+at, &game.scene.View)
		c.reset(standard)
		page.draw(&c, time.Time{}.Add(at), terminalFigures{})
		ours += float64(len(new(pacer).stamp(time.Time{}, s.show(&c, false))))

		plain.Clear()
		for i, cell := range c.cells {
			if cell.glyph != empty {
				colour := tcell.NewRGBColor(255, 64+8*int32(cell.ink), 96)
				plain.Put(i%standard.Columns, i/standard.Columns, string(cell.glyph), tcell.StyleDefault.Foreground(colour))
			}
		}
		plain.Show()
	}
	return ours / length.Seconds(), float64(tty.Len()) / length.Seconds()
}

func TestSwarmWritesFewBytes(t *testing.T) {
	if ours, redrawn := swarmBytes(t, 2*time.Second); ours > 45_000 || ours > redrawn/3 {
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
		fight.viewAt(2*time.Second+time.Second/defaultFPS, &views[1])
		for _, size := range []Size{standard, {300, 100}} {
			b.Run(fmt.Sprintf("%d/%dx%d", entities, size.Columns, size.Rows), func(b *testing.B) {
				s, c := xtermScreen(b), canvas{unicode: true}
				for i := 0; b.Loop(); i++ {
					c.reset(size)
					drawView(&c, c.bounds(), &views[i%2])
					s.show(&c, false)
				}
			})
		}
	}
}
