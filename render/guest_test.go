package render

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

var largest = term.Size{Columns: term.MaxColumns, Rows: term.MaxRows}

func TestAGuestsPictureIsCappedAndCentred(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{}, term.Size{Columns: 160, Rows: 50})
		g.play(t, quietGame())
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

// sink is a terminal that shows nothing, answers each query, and allocates nothing.
type sink struct {
	replies chan []byte
	reply   []byte
	frames  atomic.Int32
}

func (s *sink) Write(data []byte) (int, error) {
	if frame, asks := bytes.CutSuffix(data, []byte("H\x1b[6n")); asks {
		move := frame[bytes.LastIndexByte(frame, '\x1b'):]
		s.reply = append(append(s.reply[:0], move...), 'R')
		s.frames.Add(1)
		s.replies <- s.reply
	}
	return len(data), nil
}

func (s *sink) Read(buffer []byte) (int, error) {
	reply, open := <-s.replies
	if !open {
		return 0, io.EOF
	}
	return copy(buffer, reply), nil
}

// film is a game that repeats a second of a swarm.
type film struct {
	views []world.View
	next  int
}

func newFilm() film {
	fight, views := newSwarm(50), make([]world.View, term.DefaultFPS)
	for i := range views {
		fight.viewAt(5*time.Second+time.Duration(i)*time.Second/term.DefaultFPS, &views[i])
	}
	return film{views: views}
}

func (f *film) Steer(world.Intent) {}

func (f *film) Say(string) bool { return false }

func (f *film) Scene(s *Scene) {
	s.View = f.views[f.next%len(f.views)]
	f.next++
}

// watch shows a film on a sink, until stop is called.
func watch(tb testing.TB, f film, size term.Size, resizes <-chan term.Size) (s *sink, stop func()) {
	s = &sink{replies: make(chan []byte)}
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

func TestAGuestTakesLittleMemoryAndMakesNoGarbage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, resizes := newFilm(), make(chan term.Size)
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

// BenchmarkGuests draws for many terminals in turn, so that none finds its memory in the nearest cache.
func BenchmarkGuests(b *testing.B) {
	const guests = 64
	for _, size := range []term.Size{standard, {Columns: 160, Rows: 50}} {
		b.Run(fmt.Sprintf("%dx%d", size.Columns, size.Rows), func(b *testing.B) {
			f := newFilm()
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
