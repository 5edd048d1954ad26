package render

import (
	"context"

	"ghostfire/render/term"
	"ghostfire/world"
)

// Recording is what [Replay] shows. Its methods are called from one goroutine, and its text may come from anyone.
type Recording interface {
	Outline() Outline
	// Still returns one tick. Its views need last only until the next call.
	Still(world.Tick) Still
	// Suspects returns the rising ticks on which those found so far begin, and whether the search is over.
	Suspects() (ticks []world.Tick, done bool)
	// NextClient turns to another client, which has its own outline.
	NextClient()
}

// Outline is a recording as a whole.
type Outline struct {
	Title       string
	First, Last world.Tick
	Marks       []Mark // by rising tick, from First to Last
	Clients     int
}

// Mark is a tick worth jumping to.
type Mark struct {
	Tick world.Tick
	Kind MarkKind
}

// MarkKind says what happened at a mark.
type MarkKind uint8

// The kinds of mark. On the timeline, a later one hides an earlier.
const (
	MarkEvent MarkKind = iota
	MarkCorrection
	MarkResync
	MarkSuspect
	MarkDesync
)

// Still is one tick of a recording.
type Still struct {
	Panes []Pane
	Notes []Note // the most important first
}

// Pane is one side's picture. Its view is nil if that side has none.
type Pane struct {
	Title string
	View  *world.View
}

// Note is a line about a tick.
type Note struct {
	Text string
	Tone Tone
}

// Tone says how much a note should stand out.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Quiet
	Notable
	Alarming
)

// Replay lets the terminal's keys step through a recording. It returns as [Play] does.
func Replay(ctx context.Context, t *term.Terminal, recording Recording, options Options) error {
	return term.Run(ctx, t, newReplayPage(recording), options.config())
}
