package render

import (
	"cmp"
	"slices"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

// command is what a key other than a movement key does.
type command uint8

const (
	noCommand command = iota
	commandLock
	commandBurst
	commandLaser
	commandStart
	commandPause
	commandTalk
	commandHelp
	commandNetwork
	commandLink
	commandProfile
	commandTruth
	commandInvite
	commandClose
	commandQuit
)

// placeOf returns what the game binds a key by. Only the question mark goes by its label.
func placeOf(e term.Event) term.Key {
	if e.Char == '?' {
		return '?'
	}
	return e.Physical
}

// Each skill has a key beside WASD, and one for the left hand of those who steer with the right.
var commands = map[term.Key]command{
	'f': commandLock, 'z': commandLock,
	'e': commandBurst, 'x': commandBurst,
	'r': commandLaser, 'c': commandLaser,
	term.KeyEnter: commandStart, 'p': commandPause, 't': commandTalk,
	'g': commandLink, 'o': commandProfile, 'm': commandTruth,
	'?': commandHelp, '/': commandHelp, term.KeyF1: commandHelp,
	term.KeyTab: commandNetwork, 'i': commandInvite, term.KeyEscape: commandClose, 'q': commandQuit,
}

// numberOf returns the number of a key for a call or a pick, or 0.
func numberOf(k term.Key) int {
	if k < '1' || k > '0'+world.CalloutCount {
		return 0
	}
	return int(k - '0')
}

// step is -1, 0 or 1 on each axis; y grows downward.
type step struct{ x, y int }

var steps = map[term.Key]step{
	term.KeyUp: {0, -1}, 'w': {0, -1}, 'k': {0, -1},
	term.KeyDown: {0, 1}, 's': {0, 1}, 'j': {0, 1},
	term.KeyLeft: {-1, 0}, 'a': {-1, 0}, 'h': {-1, 0},
	term.KeyRight: {1, 0}, 'd': {1, 0}, 'l': {1, 0},
	term.KeyHome: {-1, -1}, 'y': {-1, -1},
	term.KeyPageUp: {1, -1}, 'u': {1, -1},
	term.KeyEnd: {-1, 1}, 'b': {-1, 1},
	term.KeyPageDown: {1, 1}, 'n': {1, 1},
	term.KeyCentre: {}, ' ': {},
}

func (s step) straight() bool { return (s.x == 0) != (s.y == 0) }
func (s step) diagonal() bool { return s.x != 0 && s.y != 0 }

const (
	// chordGap is the longest time between two keys that were meant together.
	// Two fingers land well within it, and a deliberate turn takes longer.
	chordGap = 110 * time.Millisecond
	// repeatGap is longer than a keyboard's repeat, and shorter than a finger's.
	repeatGap = 70 * time.Millisecond
	// liftGap is the longest time between two releases that were meant together.
	// A turn out of a diagonal is that much late, so it is shorter than chordGap.
	liftGap = 60 * time.Millisecond
)

// stick turns movement keys into a direction. Its zero value latches.
type stick struct {
	course step

	releases bool       // the terminal reports them, so the ship flies while keys are held
	held     []term.Key // oldest first
	turnAt   time.Time  // until then a diagonal outlasts the first of its keys; otherwise zero

	last   step // the last key while latching
	lastAt time.Time
	chord  step // the course that it set when it first came
}

func (s *stick) direction() world.Direction { return world.DirectionOf(s.course.x, s.course.y) }

// take heeds whichever events bear on the course.
func (s *stick) take(e term.Event, now time.Time) {
	_, moves := steps[placeOf(e)]
	switch {
	case e.Kind == term.ReleasesEnabled, e.Kind == term.ReleasesDisabled:
		*s = stick{releases: e.Kind == term.ReleasesEnabled}
	case e.Kind == term.Wakeup && !s.turnAt.IsZero():
		s.turn()
	case e.Kind == term.FocusLost:
		s.centre() // the releases go to another window
	case moves:
		s.move(e, now)
	}
}

// move takes an event of a key in steps.
func (s *stick) move(e term.Event, now time.Time) {
	if s.releases {
		s.hold(e, now)
	} else if e.Kind == term.KeyPress {
		s.latch(steps[e.Physical], now)
	}
}

func (s *stick) centre() { *s = stick{releases: s.releases} }

func (s *stick) hold(e term.Event, now time.Time) {
	held := slices.Contains(s.held, e.Physical)
	if e.Kind == term.KeyRepeat && held || e.Kind == term.KeyRelease && !held {
		return
	}
	s.held = slices.DeleteFunc(s.held, func(k term.Key) bool { return k == e.Physical })
	switch {
	case e.Kind == term.KeyRelease:
	case steps[e.Physical] == step{}:
		s.held = s.held[:0]
	default:
		s.held = append(s.held, e.Physical)
	}
	if e.Kind == term.KeyRelease && s.course.diagonal() && s.heldCourse().straight() {
		s.turnAt = now.Add(liftGap)
		return
	}
	s.turn()
}

// turn takes the course of the keys that are held.
func (s *stick) turn() {
	s.course = s.heldCourse()
	s.turnAt = time.Time{}
}

// heldCourse lets the newest key win on each axis.
func (s *stick) heldCourse() (course step) {
	for _, k := range s.held {
		course = step{cmp.Or(steps[k].x, course.x), cmp.Or(steps[k].y, course.y)}
	}
	return course
}

// latch flies the way of the last key, or between the last two if they came together.
func (s *stick) latch(next step, now time.Time) {
	gap := now.Sub(s.lastAt)
	crossing := next.straight() && s.last.straight() && (next.x == 0) != (s.last.x == 0)
	switch {
	case crossing && gap <= chordGap:
		s.course = step{next.x + s.last.x, next.y + s.last.y}
		s.chord = s.course
	case next != s.last:
		s.course, s.chord = next, next
	case gap <= repeatGap:
		// Of two held keys only the later repeats, and its first repeat looked like a new press.
		s.course = s.chord
	default:
		if s.course == next {
			s.chord = next
		}
		s.course = next
	}
	s.last, s.lastAt = next, now
}
