package replay

import (
	"ghostfire/internal/record"
	"ghostfire/render"
	"ghostfire/world"
)

// reel serves the replay screen.
type reel struct {
	pairs   []*pair
	current int
	views   [2]world.View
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
	case e.Type == record.TypeRequested || e.Type == record.TypeResynced || e.Type == record.TypeEpoch:
		return render.MarkResync
	case e.Type == record.TypeCorrected:
		return render.MarkCorrection
	default:
		return render.MarkEvent
	}
}
