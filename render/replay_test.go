package render

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

// fakeRecording runs from tick 1000 to 10000, and has two clients.
type fakeRecording struct {
	view   world.View
	client int
}

func (*fakeRecording) Outline() Outline {
	return Outline{Title: "a test", First: 1000, Last: 10_000, Clients: 2, Marks: []Mark{
		{1100, MarkCorrection}, {2000, MarkEvent}, {5000, MarkDesync}, {6000, MarkResync}, {7000, MarkCorrection},
	}}
}

func (*fakeRecording) Suspects() ([]world.Tick, bool) { return []world.Tick{3000, 8000}, true }

func (r *fakeRecording) NextClient() { r.client++ }

func (r *fakeRecording) Frame(tick world.Tick) Frame {
	frame := Frame{Panes: []Pane{{"HOST", &r.view}, {fmt.Sprint("CLIENT ", r.client), &r.view}}}
	for i := range 30 {
		frame.Notes = append(frame.Notes, Note{Text: fmt.Sprintf("note %d about %d.", i, tick)})
	}
	return frame
}

func replaying(t *testing.T, test func(*testing.T, *guest)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		g, result := newGuest(t, link{}, standard), make(chan error, 1)
		terminal := g.open(t, "xterm-256color", "LANG=en_US.UTF-8")
		go func() { result <- Replay(t.Context(), terminal, &fakeRecording{view: emptyArenaView()}, Options{}) }()
		pass(idleInterval)
		test(t, g)
		if g.press("q"); <-result != nil {
			t.Error("quitting failed")
		}
	})
}

func TestReplayKeysSeek(t *testing.T) {
	replaying(t, func(t *testing.T, g *guest) {
		for _, step := range []struct {
			keys    string
			tick    int
			message string
		}{
			{"\x1b[H", 1000, ""}, {"\x1b[D", 1000, ""}, {"\x1b[C\x1b[C\x1b[C\x1b[D", 1002, ""}, {"..,", 1047, ""}, {"\x1b[6~", 1497, ""},
			{"d", 5000, ""}, {"n", 5000, "no desync after"}, {"r", 6000, ""}, {"c", 7000, ""}, {"p", 1100, ""}, {"e", 2000, ""}, {"n", 3000, ""},
			{"s", 8000, ""}, {"n", 8000, "no suspect after"}, {"p", 3000, ""},
			{"43219\x7f\r", 4321, ""}, {"5\r", 1000, "tick 5 is not in"}, {"\x1b[F]", 10_000, ""},
		} {
			g.press(step.keys)
			wantText(t, g.screen(), fmt.Sprintf("PAUSED 1x  tick %d of", step.tick), fmt.Sprintf("note 0 about %d.", step.tick), step.message)
		}
	})
}

func TestReplayPlaysAtItsSpeedBothWays(t *testing.T) {
	replaying(t, func(t *testing.T, g *guest) {
		g.press("2000\r++ ")
		pass(time.Second)
		wantText(t, g.screen(), "PLAYING 4x  tick 218")
		g.press("b")
		pass(10 * time.Second)
		wantText(t, g.screen(), "PAUSED 4x  tick 1000 of")
	})
}

func TestReplayLayoutsFitAnyTerminal(t *testing.T) {
	replaying(t, func(t *testing.T, g *guest) {
		wantText(t, g.screen(), "HOST", "CLIENT 0", "J more")
		g.press("\t")
		wantText(t, g.screen(), "CLIENT 1")
		g.press("v")
		wantNoText(t, g.screen(), "CLIENT")
		g.press("v")
		wantNoText(t, g.screen(), "HOST")
		g.press("vjjjjjjjjjjjjjjjjjjjj")
		wantText(t, g.screen(), "note 9 ", "note 29 ")
		wantNoText(t, g.screen(), "CLIENT", "J more")
		g.press("?")
		wantText(t, g.screen(), "the next correction, resync, suspect")
		g.press("xv")
		for _, size := range []term.Size{{Columns: term.MinColumns, Rows: term.MinRows}, {Columns: 300, Rows: term.MinRows}, {Columns: term.MinColumns, Rows: 100}, {Columns: 300, Rows: 100}} {
			g.resize(size)
			wantText(t, g.screen(), "CLIENT 1", "note ", "Q quit")
		}
	})
}
