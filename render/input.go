package render

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	safetext "ghostfire/internal/text"
	"ghostfire/render/term"
	"ghostfire/world"
)

// command is what a key does, for keys other than movement keys and numbers.
type command uint8

const (
	noCommand command = iota
	commandLock
	commandBurst
	commandLaser
	commandStart
	commandPause
	commandChat
	commandHelp
	commandNetwork
	commandLink
	commandProfile
	commandTruth
	commandInvite
	commandClose
	commandQuit
)

// commands binds keys to commands. Each skill has one key next to WASD, and another for the left hand of a player who steers with the right.
var commands = map[term.Key]command{
	'f': commandLock, 'z': commandLock,
	'e': commandBurst, 'x': commandBurst,
	'r': commandLaser, 'c': commandLaser,
	term.KeyEnter: commandStart, 'p': commandPause, 't': commandChat,
	'g': commandLink, 'o': commandProfile, 'm': commandTruth,
	'?': commandHelp, '/': commandHelp, term.KeyF1: commandHelp,
	term.KeyTab: commandNetwork, 'i': commandInvite, term.KeyEscape: commandClose, 'q': commandQuit,
}

// moveKeys binds keys to directions, which are -1, 0 or 1 on each axis. The zero direction stops the ship.
var moveKeys = map[term.Key]xy{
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

// bindingKey returns the key to look up in the bindings. That is the physical key, except that a question mark counts wherever the layout has it.
func bindingKey(e term.Event) term.Key {
	if e.Char == '?' {
		return '?'
	}
	return e.Physical
}

func (d xy) isStraight() bool { return (d.x == 0) != (d.y == 0) }
func (d xy) isDiagonal() bool { return d.x != 0 && d.y != 0 }

const (
	// chordWindow is the longest time between two presses that are meant as one diagonal.
	// Two fingers land well within it, and a deliberate turn takes longer.
	chordWindow = 110 * time.Millisecond
	// repeatWindow is longer than a keyboard's auto-repeat interval, and shorter than a finger can tap.
	repeatWindow = 70 * time.Millisecond
	// releaseWindow is the longest time between two releases that are meant to be simultaneous.
	// It delays every turn out of a diagonal, so it is shorter than chordWindow.
	releaseWindow = 60 * time.Millisecond
)

// steering turns movement keys into a direction. If the terminal reports key releases, the ship flies while keys
// are held. Otherwise keys are latched: the ship keeps flying until the next key. The zero value latches.
type steering struct {
	heading  xy
	heldKeys bool // the terminal reports key releases

	// For held keys:
	held   []term.Key // oldest first
	turnAt time.Time  // if not zero, one key of a diagonal was released, and the heading changes at this time

	// For latched keys:
	last        xy // the direction of the last key
	lastAt      time.Time
	lastHeading xy // the heading that the last key set when it was first pressed
}

func (s *steering) direction() world.Direction { return world.DirectionOf(s.heading.x, s.heading.y) }

// handle updates the heading for an event. It ignores events that have nothing to do with movement.
func (s *steering) handle(e term.Event, now time.Time) {
	direction, moves := moveKeys[bindingKey(e)]
	switch {
	case e.Kind == term.ReleasesEnabled, e.Kind == term.ReleasesDisabled:
		*s = steering{heldKeys: e.Kind == term.ReleasesEnabled}
	case e.Kind == term.Wakeup && !s.turnAt.IsZero():
		s.followHeldKeys()
	case e.Kind == term.FocusLost:
		s.stop() // the releases will go to another window
	case moves && s.heldKeys:
		s.handleHeld(e, now)
	case moves && e.Kind == term.KeyPress:
		s.latch(direction, now)
	}
}

// stop stops the ship and forgets all keys.
func (s *steering) stop() { *s = steering{heldKeys: s.heldKeys} }

// handleHeld handles a press, repeat or release of a movement key on a terminal that reports releases.
func (s *steering) handleHeld(e term.Event, now time.Time) {
	i, released := slices.Index(s.held, e.Physical), e.Kind == term.KeyRelease
	if e.Kind == term.KeyRepeat && i >= 0 || released && i < 0 {
		return
	}
	if i >= 0 {
		s.held = slices.Delete(s.held, i, i+1)
	}
	switch {
	case released && s.heading.isDiagonal() && s.heldDirection().isStraight():
		s.turnAt = now.Add(releaseWindow) // the other key may be about to be released too
		return
	case released:
	case moveKeys[e.Physical] == xy{}:
		s.held = nil // the stop key also clears any key whose release was lost
	default:
		s.held = append(s.held, e.Physical)
	}
	s.followHeldKeys()
}

// followHeldKeys sets the heading from the keys that are held now.
func (s *steering) followHeldKeys() {
	s.heading = s.heldDirection()
	s.turnAt = time.Time{}
}

// heldDirection combines the held keys. On each axis, the most recently pressed key wins.
func (s *steering) heldDirection() (d xy) {
	for _, key := range s.held {
		d = xy{cmp.Or(moveKeys[key].x, d.x), cmp.Or(moveKeys[key].y, d.y)}
	}
	return d
}

// latch sets the heading to a key's direction, or to a diagonal if the key was pressed together with a perpendicular key.
func (s *steering) latch(next xy, now time.Time) {
	elapsed := now.Sub(s.lastAt)
	sum := xy{next.x + s.last.x, next.y + s.last.y}
	switch {
	case next.isStraight() && s.last.isStraight() && sum.isDiagonal() && elapsed <= chordWindow:
		s.heading, s.lastHeading = sum, sum
	case next == s.last && elapsed <= repeatWindow:
		// When two keys are held, only the second auto-repeats, and its first repeat looked like
		// a new press. This quick repeat shows that the keys are still held, so restore the diagonal.
		s.heading = s.lastHeading
	case next == s.last && s.heading != next:
		s.heading = next // either a new press or a first repeat, so remember the diagonal for now
	default:
		s.heading, s.lastHeading = next, next
	}
	s.last, s.lastAt = next, now
}

// typingPause is longer than a typist takes to find the next letter.
const typingPause = 1500 * time.Millisecond

// chatField is the line of chat that the player is typing. The zero value is closed.
type chatField struct {
	open    bool
	text    string
	tooSoon bool // the game refused the line because it came too soon after the previous line

	// A fight can start and close the field before the player notices. These fields detect that the player is still typing.
	lastKeyAt time.Time // zero once the player has finished
	lastChar  rune
}

// handle edits the line, and sends it with say on Enter. It reports whether it has consumed the event.
func (f *chatField) handle(e term.Event, now time.Time, say func(string) bool) bool {
	if e.Kind != term.KeyPress && e.Kind != term.KeyRepeat && e.Kind != term.Paste {
		return false
	}
	if !f.open {
		return f.stillTyping(now) && f.discard(e, now)
	}
	f.lastKeyAt, f.tooSoon = now, false
	switch {
	case e.Kind == term.Paste:
		f.insert(e.Text)
	case e.Key == term.KeyEscape:
		*f = chatField{}
	case e.Key == term.KeyBackspace:
		f.backspace()
	case e.Char != 0:
		f.insert(string(e.Char))
	}
	if e.EndsInEnter || e.Key == term.KeyEnter && e.Kind == term.KeyPress {
		message := strings.TrimSpace(f.text)
		f.tooSoon = message != "" && !say(message)
		if !f.tooSoon {
			*f = chatField{}
		}
	}
	return true
}

// insert appends text to the line, up to the length that the host accepts.
func (f *chatField) insert(s string) {
	f.text = safetext.Cut(f.text+safetext.Plain(s), safetext.MaxLine)
}

// backspace deletes the last visible character, together with its combining marks.
func (f *chatField) backspace() {
	for width := 0; width == 0 && f.text != ""; {
		r, size := utf8.DecodeLastRuneInString(f.text)
		f.text = f.text[:len(f.text)-size]
		_, width = printable(r)
	}
}

// interrupt closes the field and drops its line.
func (f *chatField) interrupt() { *f = chatField{lastKeyAt: f.lastKeyAt} }

// stillTyping reports whether the player may still be typing the rest of an interrupted line.
func (f *chatField) stillTyping(now time.Time) bool { return now.Sub(f.lastKeyAt) < typingPause }

// discard consumes a key of an interrupted line, so that the key cannot fire a skill or quit.
// It returns false for movement keys, because the player must be able to dodge.
func (f *chatField) discard(e term.Event, now time.Time) bool {
	_, moves := moveKeys[e.Physical]
	switch {
	case e.Kind == term.Paste, e.Key == term.KeyBackspace:
	case e.Char == 0: // a key such as Enter or Escape ends the line
		f.lastKeyAt = time.Time{}
	case !moves && e.Char != f.lastChar: // the same key again and again is a player trying to use a skill
		f.lastKeyAt, f.lastChar = now, e.Char
	}
	return !moves
}

// draw shows as much of the end of the line as fits in a row.
func (f *chatField) draw(row canvas) {
	const prompt, cursor = "Say: ", "_"
	row = row.centred(wideCard, 1)
	var advice line
	if f.tooSoon {
		advice = text(styleWarning, "  Wait, then press Enter")
	} else if row.width >= narrowCard {
		advice = text("  Enter sends, Esc cancels")
	}
	shown := text(styleBright, f.text)
	for len(shown) > row.width-len(prompt+cursor)-len(advice) || len(shown) > 0 && shown[0].Glyph == term.SecondHalf {
		shown = shown[1:]
	}
	row.write(0, 0, text(styleWarning, prompt, shown, cursor))
	row.writeRight(0, advice)
}
