package term

import "unicode"

// Event is one thing that a terminal said.
type Event struct {
	Kind EventKind
	// Key names the key by its label, for keys that are remembered by their letter. A key of
	// another script goes by its place, and so does the number row without Shift.
	Key Key
	// Place is the key that lies there on a US keyboard, for keys that are found by touch.
	// It equals Key where the terminal does not tell. A digit of the keypad has the place of its arrow.
	Place Key
	// Char is what a press or a repeat types, in its own case and script, or 0.
	Char rune
	// Text is that of a Paste: printable characters on one line, at most MaxPasteBytes.
	Text string
	// Entered says that a Paste without brackets ended in Enter. It may be a typed line that a link held back.
	Entered bool

	value int
}

// EventKind says what a terminal said.
type EventKind uint8

// The kinds of event. A page need only heed the exported ones.
const (
	KeyPress EventKind = iota
	KeyRepeat
	KeyRelease
	Paste // or a word from an input method
	FocusLost
	ReleasesReported // the terminal has turned kitty's key events on
	ReleasesStopped
	Woken         // the time that a [Sleeper] asked for has come
	positionReply // value is the column
	statusReply
)

// Key is a character in lower case, a control character, or one of the keys below.
type Key rune

// The control characters that have names.
const (
	KeyCtrlC     Key = 0x03
	KeyBackspace Key = 0x08
	KeyTab       Key = '\t'
	KeyCtrlK     Key = 0x0b
	KeyCtrlL     Key = 0x0c
	KeyEnter     Key = '\r'
	KeyCtrlZ     Key = 0x1a
	KeyEscape    Key = 0x1b
)

// The keys that are no characters.
const (
	KeyUp Key = unicode.MaxRune + 1 + iota
	KeyDown
	KeyLeft
	KeyRight
	KeyHome
	KeyEnd
	KeyPageUp
	KeyPageDown
	KeyCentre // 5 on the keypad
	KeyF1
)
