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

// showScreen runs the interactive replay screen on the terminal.
func showScreen(ctx context.Context, pairs []*pair, fps int) error {
	terminal, err := term.OpenLocal()
	if err != nil {
		return err
	}
	defer terminal.Close()
	searching, stop := context.WithCancel(ctx)
	p := newPlayer(searching, pairs)
	defer p.searchers.Wait()
	defer stop()
	return render.Replay(ctx, terminal, p, render.Options{FPS: fps})
}

// player supplies the replay screen with the frames, notes and timeline of the current pair.
type player struct {
	pairs   []*pair
	current int
	views   [2]world.View

	ctx       context.Context
	searches  map[*pair]*search
	searchers sync.WaitGroup
}

// search is a background check of all of a pair's frames.
type search struct {
	mu    sync.Mutex
	ticks []world.Tick // on which a suspect begins
	done  bool
}

// newPlayer returns a player whose searches stop when ctx ends. Wait for its searchers before closing the recordings.
func newPlayer(ctx context.Context, pairs []*pair) *player {
	return &player{pairs: pairs, ctx: ctx, searches: map[*pair]*search{}}
}

// NextClient switches to the next pair.
func (p *player) NextClient() { p.current = (p.current + 1) % len(p.pairs) }

// Outline returns the title and the timeline of the current pair.
func (p *player) Outline() render.Outline {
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
func (p *player) Frame(tick world.Tick) render.Frame {
	in, err := p.pairs[p.current].instant(tick)
	if err != nil {
		return render.Frame{Notes: []render.Note{{Text: err.Error(), Tone: render.Alarming}}}
	}
	return render.Frame{Panes: in.panes(&p.views), Notes: in.notes()}
}

// Suspects returns the ticks of the suspects found so far in the current pair, and whether the search has finished.
// The first call for a pair starts the search.
func (p *player) Suspects() (ticks []world.Tick, done bool) {
	current := p.pairs[p.current]
	if current.checkComplete() != nil {
		return nil, true
	}
	s := p.searches[current]
	if s == nil {
		s = &search{}
		p.searches[current] = s
		clone := &pair{room: current.room.Clone(), client: current.client.Clone()}
		p.searchers.Go(func() { s.run(p.ctx, clone) })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ticks, s.done
}

// run checks all of a pair's frames. A damaged line ends the search, and is shown as a note when the user reaches its tick.
func (s *search) run(ctx context.Context, p *pair) {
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
