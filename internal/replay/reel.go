package replay

import (
	"context"
	"sync"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/logging"
	"ghostfire/internal/record"
	"ghostfire/render"
	"ghostfire/world"
)

// reel serves the replay screen.
type reel struct {
	pairs   []*pair
	current int
	views   [2]world.View

	ctx      context.Context
	searches map[*pair]*search
	running  sync.WaitGroup
}

// search is the check of one pair, which runs while its first ticks are already being looked at.
type search struct {
	mu    sync.Mutex
	ticks []world.Tick
	done  bool
}

// newReel returns a reel whose searches end with the context. Wait for them before the recordings are closed.
func newReel(ctx context.Context, pairs []*pair) *reel {
	return &reel{pairs: pairs, ctx: ctx, searches: map[*pair]*search{}}
}

func (r *reel) Outline() render.Outline {
	p := r.pairs[r.current]
	outline := render.Outline{Title: p.title(), Clients: len(r.pairs)}
	outline.First, outline.Last = p.span()
	for _, m := range p.timeline() {
		outline.Marks = append(outline.Marks, render.Mark{Tick: m.at, Kind: markKind(m.event)})
	}
	return outline
}

func (r *reel) Suspects() (ticks []world.Tick, done bool) {
	p := r.pairs[r.current]
	if p.room == nil || p.client == nil {
		return nil, true
	}
	if r.searches[p] == nil {
		s, own := &search{}, &pair{room: p.room.Clone(), client: p.client.Clone()}
		r.searches[p] = s
		r.running.Go(func() { s.run(r.ctx, own) })
	}
	s := r.searches[p]
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ticks, s.done
}

func (s *search) run(ctx context.Context, p *pair) {
	// A damaged line ends the search, and shows as a note when its tick is reached.
	_ = p.suspects(ctx, func(f *check.Finding) {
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

func (r *reel) NextClient() { r.current = (r.current + 1) % len(r.pairs) }

// Still shows a damaged line as a note, since the rest of the file may be sound.
func (r *reel) Still(tick world.Tick) render.Still {
	in, err := r.pairs[r.current].instant(tick)
	if err != nil {
		return render.Still{Notes: []render.Note{{Text: err.Error(), Tone: render.Alarming}}}
	}
	return render.Still{Panes: in.panes(&r.views), Notes: in.notes()}
}

func markKind(e *record.Event) render.MarkKind {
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
