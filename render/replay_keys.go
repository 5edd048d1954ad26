package render

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

var (
	replaySpeeds = [...]float64{0.0625, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16}
	replaySteps  = map[term.Key]world.Tick{
		term.KeyLeft: -1, term.KeyRight: 1, 'h': -1, 'l': 1, ',': -world.Second, '.': world.Second,
		term.KeyPageUp: -10 * world.Second, term.KeyPageDown: 10 * world.Second, '[': -60 * world.Second, ']': 60 * world.Second,
	}
)

const maxTickDigits = 16

// replayPage is a position in a recording, and the keys that move it.
type replayPage struct {
	recording Recording
	outline   Outline
	suspects  int  // that are among its marks
	searched  bool // for them, to the end

	at       world.FracTick
	playing  bool
	backward bool
	speed    int       // an index of replaySpeeds
	movedAt  time.Time // zero until the first frame

	seeking MarkKind // what N and P jump to; MarkEvent takes any
	typed   string   // the digits of a tick
	message string   // until the next key
	layout  replayLayout
	scroll  int // notes above the first that is shown
	help    bool

	still     *Still // nil when it must be fetched
	stillTick world.Tick
	bar       []term.Cell // the timeline, for the width at which it was last drawn
}

func newReplayPage(recording Recording) *replayPage {
	outline := recording.Outline()
	return &replayPage{recording: recording, outline: outline, at: world.FracTick(outline.First), playing: true, speed: slices.Index(replaySpeeds[:], 1)}
}

func (*replayPage) WakeAt() time.Time { return time.Time{} }

func (r *replayPage) tick() world.Tick { return world.Tick(r.at) }

// takeSuspects marks those that have been found since the last call.
func (r *replayPage) takeSuspects() {
	var ticks []world.Tick
	ticks, r.searched = r.recording.Suspects()
	if len(ticks) == r.suspects {
		return
	}
	for _, tick := range ticks[r.suspects:] {
		r.outline.Marks = append(r.outline.Marks, Mark{tick, MarkSuspect})
	}
	slices.SortStableFunc(r.outline.Marks, func(a, b Mark) int { return cmp.Compare(a.Tick, b.Tick) })
	r.suspects, r.bar = len(ticks), nil
}

// advance plays on to now, and pauses at either end.
func (r *replayPage) advance(now time.Time) {
	if r.playing && !r.movedAt.IsZero() {
		// A process that was suspended carries on where it was.
		step := world.Clock.FracTickAt(min(now.Sub(r.movedAt), time.Second)) * world.FracTick(replaySpeeds[r.speed])
		if r.backward {
			step = -step
		}
		r.at += step
		if r.at < world.FracTick(r.outline.First) || r.at > world.FracTick(r.outline.Last) {
			r.pauseAt(r.tick())
		}
	}
	r.movedAt = now
}

func (r *replayPage) pauseAt(tick world.Tick) {
	r.at, r.playing = world.FracTick(max(r.outline.First, min(tick, r.outline.Last))), false
}

func (r *replayPage) Handle(e term.Event, now time.Time) term.Reaction {
	if e.Kind != term.KeyPress && e.Kind != term.KeyRepeat {
		return term.Continue
	}
	if e.Key == 'q' {
		return term.Quit
	}
	if !r.playing {
		r.movedAt = now // if this key plays, it does so from now
	}
	r.message = ""
	switch {
	case r.help:
		r.help = e.Kind == term.KeyRepeat
	case r.typeTick(e.Key), r.move(e.Key):
	default:
		r.adjust(e.Key)
	}
	return term.Redraw
}

// typeTick reports whether the key was part of a tick's number.
func (r *replayPage) typeTick(k term.Key) bool {
	typed := r.typed
	r.typed = ""
	switch {
	case '0' <= k && k <= '9':
		r.typed = (typed + string(rune(k)))[:min(len(typed)+1, maxTickDigits)]
	case typed == "":
		return false
	case k == term.KeyBackspace:
		r.typed = typed[:len(typed)-1]
	case k == term.KeyEnter:
		tick, _ := strconv.ParseInt(typed, 10, 64) // so few digits always fit
		r.pauseAt(world.Tick(tick))
		if r.tick() != world.Tick(tick) {
			r.message = "tick " + typed + " is not in the recording"
		}
	}
	return true
}

// move reports whether the key was one that seeks.
func (r *replayPage) move(k term.Key) bool {
	kind := slices.IndexFunc(markLooks[:], func(look markLook) bool { return look.key == k })
	step := replaySteps[k]
	switch {
	case step != 0:
		playing := r.playing && step != 1 && step != -1
		r.pauseAt(r.tick() + step)
		r.playing = playing
	case k == term.KeyHome:
		r.pauseAt(r.outline.First)
	case k == term.KeyEnd:
		r.pauseAt(r.outline.Last)
	case kind >= 0:
		r.seeking = MarkKind(kind)
		r.jump(1)
	case k == 'n':
		r.jump(1)
	case k == 'p':
		r.jump(-1)
	default:
		return false
	}
	return true
}

// jump goes to the nearest mark of the kind being sought, in a direction of 1 or -1.
func (r *replayPage) jump(direction int) {
	marks, where := r.outline.Marks, " after this tick"
	i := sort.Search(len(marks), func(i int) bool { return marks[i].Tick > r.tick() })
	if direction < 0 {
		i, where = sort.Search(len(marks), func(i int) bool { return marks[i].Tick >= r.tick() })-1, " before this tick"
	}
	for ; 0 <= i && i < len(marks); i += direction {
		if r.seeking == MarkEvent || marks[i].Kind == r.seeking {
			r.pauseAt(marks[i].Tick)
			r.scroll = 0
			return
		}
	}
	r.message = "no " + markLooks[r.seeking].name + where
	if r.seeking == MarkSuspect && !r.searched {
		r.message += " so far: the check is still running"
	}
}

func (r *replayPage) adjust(k term.Key) {
	switch k {
	case ' ':
		r.playing, r.backward = !r.playing, false
		if r.playing && r.tick() == r.outline.Last {
			r.at = world.FracTick(r.outline.First)
		}
	case 'b':
		r.playing, r.backward = true, true
	case term.KeyUp, '+', '=':
		r.speed = min(r.speed+1, len(replaySpeeds)-1)
	case term.KeyDown, '-':
		r.speed = max(r.speed-1, 0)
	case 'j':
		r.scroll++
	case 'k':
		r.scroll = max(0, r.scroll-1)
	case 'v':
		r.layout = (r.layout + 1) % layoutCount
		for r.still != nil && len(r.still.Panes) < 2 && (r.layout == firstPane || r.layout == secondPane) {
			r.layout++
		}
	case term.KeyTab:
		r.nextClient()
	case '?', '/', term.KeyF1: // where keys are reported without their shift, ? comes as /
		r.help = true
	}
}

func (r *replayPage) nextClient() {
	if r.outline.Clients < 2 {
		r.message = "no other client was recorded"
		return
	}
	r.recording.NextClient()
	r.outline = r.recording.Outline()
	r.still, r.bar = nil, nil
	r.suspects = 0
	r.at = max(world.FracTick(r.outline.First), min(r.at, world.FracTick(r.outline.Last)))
}
