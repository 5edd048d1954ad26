package record

import (
	"context"
	"sync"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/logging"
	"ghostfire/render"
	"ghostfire/render/term"
	"ghostfire/world"
)

// showScreen runs the interactive replay screen on the terminal. Before it returns, it stops the background checks and waits for them.
func showScreen(ctx context.Context, pairs []*trackPair, fps int) error {
	terminal, err := term.OpenLocal()
	if err != nil {
		return err
	}
	defer terminal.Close()
	searching, stop := context.WithCancel(ctx)
	p := newScreenSource(searching, pairs)
	defer p.searchers.Wait()
	defer stop()
	return render.Replay(ctx, terminal, p, render.Options{FPS: fps})
}

// screenSource supplies the replay screen with the frames, notes and timeline of the current pair.
type screenSource struct {
	pairs   []*trackPair
	current int
	views   [2]world.View

	ctx       context.Context
	searches  map[*trackPair]*search
	searchers sync.WaitGroup
}

// search is a background check of all of a pair's frames.
type search struct {
	mu    sync.Mutex
	ticks []world.Tick // on which a suspect begins
	done  bool
}

// newScreenSource returns the data source of the replay screen. Its background checks stop when ctx ends.
// Wait for p.searchers before closing the recordings.
func newScreenSource(ctx context.Context, pairs []*trackPair) *screenSource {
	return &screenSource{pairs: pairs, ctx: ctx, searches: map[*trackPair]*search{}}
}

// NextClient switches the screen to the next client, and from the last client to the first.
func (p *screenSource) NextClient() { p.current = (p.current + 1) % len(p.pairs) }

// Outline returns the title, the range of ticks and the timeline's marks for the client and room that are on the screen.
func (p *screenSource) Outline() render.Outline {
	current := p.pairs[p.current]
	outline := render.Outline{Title: current.title(), Clients: len(p.pairs)}
	outline.First, outline.Last = current.span()
	for _, m := range current.timeline() {
		outline.Marks = append(outline.Marks, render.Mark{Tick: m.at, Kind: markKind(m.event)})
	}
	return outline
}

// markKind returns how the timeline marks an event.
func markKind(e *Event) render.MarkKind {
	switch {
	case e.Desync:
		return render.MarkDesync
	case e.Finding != nil:
		return render.MarkSuspect
	case e.Type == logging.TypeRequested || e.Type == logging.TypeResynced || e.Type == logging.TypeEpoch:
		return render.MarkResync
	case e.Type == logging.TypeCorrected:
		return render.MarkCorrection
	default:
		return render.MarkEvent
	}
}

// Frame returns the panes and notes of a tick. A damaged line becomes a note, because the rest of the file may be readable.
func (p *screenSource) Frame(tick world.Tick) render.Frame {
	report, err := p.pairs[p.current].reportAt(tick)
	if err != nil {
		return render.Frame{Notes: []render.Note{{Text: err.Error(), Tone: render.Alarming}}}
	}
	return render.Frame{Panes: report.panes(&p.views), Notes: report.notes()}
}

// Suspects returns the ticks on which the checker has found an unexplained difference in the current client's frames, and
// whether it has checked them all. The first call for a client starts the check in the background.
func (p *screenSource) Suspects() (ticks []world.Tick, done bool) {
	current := p.pairs[p.current]
	if current.checkComplete() != nil {
		return nil, true
	}
	s := p.searches[current]
	if s == nil {
		s = &search{}
		p.searches[current] = s
		clone := &trackPair{room: current.room.Clone(), client: current.client.Clone()}
		p.searchers.Go(func() { s.run(p.ctx, clone) })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ticks, s.done
}

// run checks all frames of a client and its room, and collects the ticks on which findings begin, without repeats.
// A damaged line ends the search early; the screen shows that error when the user reaches the line's tick.
func (s *search) run(ctx context.Context, p *trackPair) {
	_ = p.findSuspects(ctx, func(f *check.Finding) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if n := len(s.ticks); n == 0 || s.ticks[n-1] < f.Tick && n < maxSuspects {
			s.ticks = append(s.ticks, f.Tick)
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.done = true
}
