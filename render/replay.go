package render

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	safetext "ghostfire/internal/text"
	"ghostfire/render/term"
	"ghostfire/world"
)

// Recording is what [Replay] shows. Its methods are called from one goroutine. Its text may be untrusted.
type Recording interface {
	Outline() Outline
	// Frame returns what to show for one tick. The views need to stay valid only until the next call.
	Frame(world.Tick) Frame
	// Suspects returns the first tick of each suspect difference found so far, in increasing
	// order, and whether the search has finished.
	Suspects() (ticks []world.Tick, done bool)
	// NextClient switches to another recorded client, which has its own outline.
	NextClient()
}

// Outline describes a recording as a whole.
type Outline struct {
	Title       string
	First, Last world.Tick
	Marks       []Mark // sorted by tick, all between First and Last
	Clients     int
}

// Mark is a tick that the user can jump to.
type Mark struct {
	Tick world.Tick
	Kind MarkKind
}

// MarkKind says what happened at a mark.
type MarkKind uint8

// The kinds of mark. Where marks share a cell of the timeline, the kind listed last is shown.
const (
	MarkEvent MarkKind = iota
	MarkCorrection
	MarkResync
	MarkSuspect
	MarkDesync
)

// Frame is what the replay shows for one tick.
type Frame struct {
	Panes []Pane
	Notes []Note // the most important first
}

// Pane is the view of the host or of a client. View is nil if the recording has no frame for it.
type Pane struct {
	Title string
	View  *world.View
}

// Note is a line of text about a tick.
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

// Replay shows a recording, and lets the terminal's keys move through it. It returns under the same conditions as [Play].
func Replay(ctx context.Context, t *term.Terminal, recording Recording, options Options) error {
	return options.run(ctx, t, newReplayPage(recording))
}

const (
	// The playback speed doubles or halves between these limits.
	minReplaySpeed, maxReplaySpeed = 1.0 / 16, 16
	// maxTickDigits keeps a typed tick within the range of an int64.
	maxTickDigits = 16
)

// seekKeys maps keys to the number of ticks that they move.
var seekKeys = map[term.Key]world.Tick{
	term.KeyLeft: -1, term.KeyRight: 1, 'h': -1, 'l': 1, ',': -world.Second, '.': world.Second,
	term.KeyPageUp: -10 * world.Second, term.KeyPageDown: 10 * world.Second, '[': -60 * world.Second, ']': 60 * world.Second,
}

// replayPage is the [term.Page] of a recording. It is drawn in replay_draw.go.
type replayPage struct {
	recording Recording
	Outline
	suspectCount int  // how many suspects have been added to Marks
	suspectsDone bool // the recording has finished searching for suspects

	position   world.FracTick
	playing    bool
	backward   bool
	speed      world.FracTick // a multiple of real time
	advancedAt time.Time      // zero until the first frame

	jumpKind  MarkKind // what N and P jump to; MarkEvent matches every kind
	typedTick string   // the digits of a tick that the user is typing
	message   string   // shown until the next key
	layout    replayLayout
	scroll    int // how many rows of notes are scrolled out of sight
	showHelp  bool

	frame         *Frame // cached for frameTick; nil if it must be fetched again
	frameTick     world.Tick
	timelineCache []*markStyle // for each column, its most important mark or nil; nil if it must be rebuilt
}

// newReplayPage returns a page that plays a recording from its start, at normal speed.
func newReplayPage(recording Recording) *replayPage {
	r := &replayPage{recording: recording, Outline: recording.Outline(), playing: true, speed: 1}
	r.seek(r.First)
	return r
}

// tick returns the playback position, rounded down to a whole tick.
func (r *replayPage) tick() world.Tick { return world.Tick(r.position) }

// seek moves to a tick, or to the nearest end of the recording.
func (r *replayPage) seek(tick world.Tick) { r.position = world.FracTick(clamp(tick, r.First, r.Last)) }

// pauseAt stops playback at a tick, or at the nearest end of the recording.
func (r *replayPage) pauseAt(tick world.Tick) {
	r.seek(tick)
	r.playing = false
}

// markNewSuspects adds a timeline mark for each suspect that the recording's background search has found since the last
// call. A suspect is a difference between the host and a client that lag does not explain. The cached timeline is
// discarded, so that it is rebuilt with the new marks.
func (r *replayPage) markNewSuspects() {
	ticks, done := r.recording.Suspects()
	r.suspectsDone = done
	if len(ticks) == r.suspectCount {
		return
	}
	for _, tick := range ticks[r.suspectCount:] {
		r.Marks = append(r.Marks, Mark{tick, MarkSuspect})
	}
	slices.SortStableFunc(r.Marks, func(a, b Mark) int { return cmp.Compare(a.Tick, b.Tick) })
	r.suspectCount, r.timelineCache = len(ticks), nil
}

// advance plays the recording for the time since the last frame, and pauses at either end.
func (r *replayPage) advance(now time.Time) {
	if r.playing && !r.advancedAt.IsZero() {
		// Limit the step, so that a suspended process resumes where it was.
		// The step and the position are in fractional ticks.
		step := world.Clock.FracTickAt(min(now.Sub(r.advancedAt), time.Second)) * r.speed
		if r.backward {
			step = -step
		}
		r.position += step
		if r.position < world.FracTick(r.First) || r.position > world.FracTick(r.Last) {
			r.pauseAt(r.tick())
		}
	}
	r.advancedAt = now
}

// WakeAt returns zero, because the replay has no timers.
func (*replayPage) WakeAt() time.Time { return time.Time{} }

// Handle applies a key press or repeat. Q quits, any key closes the help, and a digit starts typing a tick to go to.
func (r *replayPage) Handle(e term.Event, now time.Time) term.Reaction {
	if e.Kind != term.KeyPress && e.Kind != term.KeyRepeat {
		return term.Continue
	}
	if e.Key == 'q' {
		return term.Quit
	}
	if !r.playing {
		r.advancedAt = now // if this key starts playback, playback starts from now
	}
	r.message = ""
	switch {
	case r.showHelp:
		r.showHelp = e.Kind == term.KeyRepeat // holding the help key must not close the help
	case r.typedTick != "" || e.Key.IsDigit():
		r.typeTick(e.Key)
	default:
		r.handleKey(e.Key)
	}
	return term.Redraw
}

// typeTick handles a key while the user types a tick number. Enter goes to that tick, and any unrelated key cancels.
func (r *replayPage) typeTick(key term.Key) {
	typed := r.typedTick
	r.typedTick = ""
	switch {
	case key.IsDigit():
		r.typedTick = safetext.Cut(typed+string(rune(key)), maxTickDigits)
	case key == term.KeyBackspace:
		r.typedTick = typed[:len(typed)-1]
	case key == term.KeyEnter:
		tick, _ := strconv.ParseInt(typed, 10, 64) // maxTickDigits digits always fit
		r.pauseAt(world.Tick(tick))
		if r.tick() != world.Tick(tick) {
			r.message = "tick " + typed + " is not in the recording"
		}
	}
}

// handleKey handles the keys that seek, control playback or change the layout.
func (r *replayPage) handleKey(key term.Key) {
	if step := seekKeys[key]; step != 0 {
		r.seek(r.tick() + step)
		r.playing = r.playing && step != 1 && step != -1 // a step of one tick pauses
	}
	// Each kind of timeline mark has a key that jumps to the next mark of that kind.
	for kind, mark := range markStyles {
		if mark.key == key {
			r.jumpKind = MarkKind(kind)
			r.jump(true /* forward */)
		}
	}
	switch key {
	case term.KeyHome:
		r.pauseAt(r.First)
	case term.KeyEnd:
		r.pauseAt(r.Last)
	case 'n', 'p':
		r.jump(key == 'n' /* forward */)
	case ' ': // pause or play; at the end, play again from the start
		r.playing, r.backward = !r.playing, false
		if r.playing && r.tick() == r.Last {
			r.seek(r.First)
		}
	case 'b': // play backward
		r.playing, r.backward = true, true
	case term.KeyUp, '+', '=':
		r.speed = min(r.speed*2, maxReplaySpeed)
	case term.KeyDown, '-':
		r.speed = max(r.speed/2, minReplaySpeed)
	case 'j': // J and K scroll the notes
		r.scroll++
	case 'k':
		r.scroll = max(0, r.scroll-1)
	case 'v':
		r.layout = (r.layout + 1) % layoutCount
		if r.layout != allPanes && r.frame != nil && len(r.frame.Panes) < 2 {
			r.layout = notesOnly // skip the layouts that choose between two panes
		}
	case term.KeyTab:
		r.nextClient()
	case '?', '/', term.KeyF1: // a terminal that reports keys without Shift sends ? as /
		r.showHelp = true
	}
}

// jump pauses at the next or the previous timeline mark of the kind r.jumpKind, where MarkEvent matches every kind. If
// there is no such mark, it sets a message that says so.
func (r *replayPage) jump(forward bool) {
	// wantedOrder is the result of comparing a mark's tick with the current tick: -1 for earlier, 1 for later.
	marks, wantedOrder, where := slices.Backward(r.Marks), -1, " before this tick"
	if forward {
		marks, wantedOrder, where = slices.All(r.Marks), 1, " after this tick"
	}
	for _, mark := range marks {
		if cmp.Compare(mark.Tick, r.tick()) == wantedOrder && (r.jumpKind == MarkEvent || mark.Kind == r.jumpKind) {
			r.pauseAt(mark.Tick)
			r.scroll = 0
			return
		}
	}
	r.message = "no " + markStyles[r.jumpKind].name + where
	if r.jumpKind == MarkSuspect && !r.suspectsDone {
		r.message += " so far: the check is still running"
	}
}

// nextClient switches the replay to the next recorded client, and discards what was cached for the previous client. It
// stays at the same tick, or moves to the nearest tick that the new client's recording has.
func (r *replayPage) nextClient() {
	if r.Clients < 2 {
		r.message = "no other client was recorded"
		return
	}
	r.recording.NextClient()
	r.Outline = r.recording.Outline()
	r.frame, r.timelineCache = nil, nil
	r.suspectCount = 0
	r.position = clamp(r.position, world.FracTick(r.First), world.FracTick(r.Last))
}
