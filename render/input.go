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
	commandHostView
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
	'g': commandLink, 'o': commandProfile, 'm': commandHostView,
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

// isStraight reports whether a direction is exactly horizontal or vertical.
func (d xy) isStraight() bool { return (d.x == 0) != (d.y == 0) }

// isDiagonal reports whether a direction moves on both axes.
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
	heading         xy
	reportsReleases bool // the terminal reports key releases

	// For held keys:
	heldKeys      []term.Key // oldest first
	delayedTurnAt time.Time  // if not zero, one key of a diagonal was released, and the heading changes at this time

	// For latched keys:
	lastKeyDirection xy // the direction of the last key
	lastKeyAt        time.Time
	lastKeyHeading   xy // the heading that the last key set when it was first pressed
}

// direction returns the current heading as one of the game's directions.
func (s *steering) direction() world.Direction { return world.DirectionOf(s.heading.x, s.heading.y) }

// handle updates the heading for an event. It ignores events that have nothing to do with movement.
func (s *steering) handle(e term.Event, now time.Time) {
	keyDirection, isMoveKey := moveKeys[bindingKey(e)]
	switch {
	case e.Kind == term.ReleasesEnabled, e.Kind == term.ReleasesDisabled:
		*s = steering{reportsReleases: e.Kind == term.ReleasesEnabled}
	case e.Kind == term.Wakeup && !s.delayedTurnAt.IsZero(): // a delayed turn out of a diagonal is due
		s.followHeldKeys()
	case e.Kind == term.FocusLost:
		s.stop() // the releases will go to another window
	case isMoveKey && s.reportsReleases:
		s.handleHeld(e, now)
	case isMoveKey && e.Kind == term.KeyPress: // no release will come, so the direction lasts until the next key
		s.latch(keyDirection, now)
	}
}

// stop stops the ship and forgets all keys.
func (s *steering) stop() { *s = steering{reportsReleases: s.reportsReleases} }

// handleHeld handles a press, repeat or release of a movement key on a terminal that reports releases. It keeps the
// list of held keys in the order of pressing, and updates the heading from that list.
func (s *steering) handleHeld(e term.Event, now time.Time) {
	heldIndex := slices.Index(s.heldKeys, e.Physical)
	wasHeld, released := heldIndex >= 0, e.Kind == term.KeyRelease
	if e.Kind == term.KeyRepeat && wasHeld || released && !wasHeld {
		return // nothing has changed
	}
	if wasHeld {
		s.heldKeys = slices.Delete(s.heldKeys, heldIndex, heldIndex+1)
	}
	switch {
	case released && s.heading.isDiagonal() && s.heldDirection().isStraight():
		// Delay the turn, because the other key of the diagonal may be about to be released too.
		s.delayedTurnAt = now.Add(releaseWindow)
		return
	case released: // the key has already been removed from the list
	case moveKeys[e.Physical] == xy{}: // a stop key, such as Space
		s.heldKeys = nil // the stop key also clears any key whose release was lost
	default:
		s.heldKeys = append(s.heldKeys, e.Physical)
	}
	s.followHeldKeys()
}

// followHeldKeys sets the heading from the keys that are held now, and cancels any delayed turn.
func (s *steering) followHeldKeys() {
	s.heading = s.heldDirection()
	s.delayedTurnAt = time.Time{}
}

// heldDirection combines the held keys. On each axis, the most recently pressed key wins. The keys are listed oldest
// first, and a key's 0 on an axis keeps the earlier value.
func (s *steering) heldDirection() (direction xy) {
	for _, key := range s.heldKeys {
		direction = xy{cmp.Or(moveKeys[key].x, direction.x), cmp.Or(moveKeys[key].y, direction.y)}
	}
	return direction
}

// latch handles a movement key on a terminal that reports no key releases, where the ship keeps its heading until the
// next key. It sets the heading to the key's direction, or to a diagonal if a perpendicular key was pressed just
// before.
func (s *steering) latch(keyDirection xy, now time.Time) {
	elapsed := now.Sub(s.lastKeyAt)
	sum := xy{keyDirection.x + s.lastKeyDirection.x, keyDirection.y + s.lastKeyDirection.y}
	switch {
	case keyDirection.isStraight() && s.lastKeyDirection.isStraight() && sum.isDiagonal() && elapsed <= chordWindow:
		// Two perpendicular keys in quick succession mean a diagonal.
		s.heading, s.lastKeyHeading = sum, sum
	case keyDirection == s.lastKeyDirection && elapsed <= repeatWindow:
		// When two keys are held, only the second auto-repeats, and its first repeat looked like
		// a new press. This quick repeat shows that the keys are still held, so restore the diagonal.
		s.heading = s.lastKeyHeading
	case keyDirection == s.lastKeyDirection && s.heading != keyDirection:
		// This is either a new press or a first repeat. Go straight, but keep the diagonal in lastKeyHeading, in case
		// a quick repeat follows.
		s.heading = keyDirection
	default:
		s.heading, s.lastKeyHeading = keyDirection, keyDirection
	}
	s.lastKeyDirection, s.lastKeyAt = keyDirection, now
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

// handle edits the line, and sends it with say on Enter. It reports whether it has consumed the event. If say refuses
// the line, the field stays open. A closed field consumes only the rest of a line that a fight has interrupted.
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
	// Send the line on Enter, which may also be the end of a paste. An empty line only closes the field.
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

// backspace deletes the last visible character, together with its combining marks. The marks come last and have width
// 0, so it deletes until it has deleted a character that has a width.
func (f *chatField) backspace() {
	for width := 0; width == 0 && f.text != ""; {
		r, size := utf8.DecodeLastRuneInString(f.text)
		f.text = f.text[:len(f.text)-size]
		_, width = printable(r)
	}
}

// interrupt closes the field and drops its line. It keeps the time of the last key, so that the rest of the line can be
// discarded if the player keeps typing.
func (f *chatField) interrupt() { *f = chatField{lastKeyAt: f.lastKeyAt} }

// stillTyping reports whether the player may still be typing the rest of an interrupted line.
func (f *chatField) stillTyping(now time.Time) bool { return now.Sub(f.lastKeyAt) < typingPause }

// discard handles a key that is typed just after a fight has closed the chat field, and is therefore probably the rest
// of the chat line. It reports whether to drop the key, so that the key cannot fire a skill or quit. Movement keys are
// never dropped, because the player must be able to dodge.
func (f *chatField) discard(e term.Event, now time.Time) bool {
	_, isMoveKey := moveKeys[e.Physical]
	switch {
	case e.Kind == term.Paste, e.Key == term.KeyBackspace: // dropped, without extending the time of typing
	case e.Char == 0: // a key such as Enter or Escape ends the line
		f.lastKeyAt = time.Time{}
	case !isMoveKey && e.Char != f.lastChar:
		// The player is still typing. A repeated key does not count, because that is a player trying to use a skill.
		f.lastKeyAt, f.lastChar = now, e.Char
	}
	return !isMoveKey
}

// draw shows the chat field in a row: a prompt, as much of the end of the typed text as fits, and advice on the keys at
// the right.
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
	// Drop cells from the front until the text fits and does not start in the middle of a wide glyph.
	for len(shown) > row.width-len(prompt+cursor)-len(advice) || len(shown) > 0 && shown[0].Glyph == term.SecondHalf {
		shown = shown[1:]
	}
	row.write(0, 0, text(styleWarning, prompt, shown, cursor))
	row.writeRight(0, advice)
}
