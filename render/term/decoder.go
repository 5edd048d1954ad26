package term

import (
	"strconv"
	"strings"
	"unicode"
)

// Key is a character in lower case, a control character, or one of the keys below.
type Key rune

// The control characters that have names.
const (
	KeyCtrlC     Key = 0x03
	KeyBackspace Key = 0x08
	KeyTab       Key = '\t'
	KeyCtrlL     Key = 0x0c
	KeyEnter     Key = '\r'
	KeyCtrlZ     Key = 0x1a
	KeyEscape    Key = 0x1b
	KeyDelete    Key = 0x7f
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

// The keys by the ways in which terminals name them.
var (
	keysByLetter = map[byte]Key{
		'A': KeyUp, 'B': KeyDown, 'C': KeyRight, 'D': KeyLeft,
		'E': KeyCentre, 'G': KeyCentre, 'F': KeyEnd, 'H': KeyHome, 'P': KeyF1,
	}
	keysByNumber = map[int]Key{1: KeyHome, 4: KeyEnd, 5: KeyPageUp, 6: KeyPageDown, 7: KeyHome, 8: KeyEnd, 11: KeyF1, 57427: KeyCentre}
	kittyKeypad  = map[int]Key{
		57400: '1', 57401: '2', 57402: '3', 57403: '4', 57404: '5', 57405: '6', 57406: '7', 57407: '8', 57408: '9',
		57414: KeyEnter, 57417: KeyLeft, 57418: KeyRight, 57419: KeyUp, 57420: KeyDown,
		57421: KeyPageUp, 57422: KeyPageDown, 57423: KeyHome, 57424: KeyEnd, 57427: KeyCentre,
	}
)

// Event is one thing that a terminal said.
type Event struct {
	Kind  EventKind
	Key   Key
	value int
}

// EventKind says what a terminal said.
type EventKind uint8

// The kinds of event. A page need only heed the exported ones.
const (
	KeyPress EventKind = iota
	KeyRepeat
	KeyRelease
	FocusLost
	ReleasesReported // the terminal has turned kitty's key events on
	positionReply    // value is the column
	statusReply
)

// decoder splits a terminal's bytes into events, wherever the reads cut them.
// tcell's own takes a release for a press and drops replies. Its zero value is ready.
type decoder struct {
	state      decoderState
	parameters []byte
	events     []Event
}

type decoderState uint8

const (
	betweenKeys decoderState = iota
	afterEscape
	inSequence   // after ESC [ or ESC O
	inConsoleKey // after ESC [ [, a function key of the Linux console
)

// maxParameters is longer than any key or reply. Longer sequences are skipped.
const maxParameters = 48

// decode returns the events that the bytes complete. They hold until the next call.
func (d *decoder) decode(data []byte) []Event {
	d.events = d.events[:0]
	for _, b := range data {
		d.step(b)
	}
	if len(data) > 0 && d.state == afterEscape {
		// Escape only closes panels, so a wrong guess is cheaper than a timer. A cut sequence still goes on.
		d.emit(Event{Key: KeyEscape})
	}
	return d.events
}

func (d *decoder) emit(e Event) { d.events = append(d.events, e) }

func (d *decoder) step(b byte) {
	state := d.state
	d.state = betweenKeys
	switch {
	case Key(b) == KeyEscape:
		d.state = afterEscape
	case b > unicode.MaxASCII: // no binding needs more than ASCII
	case state == afterEscape && (b == '[' || b == 'O'):
		d.state, d.parameters = inSequence, d.parameters[:0]
	case state == betweenKeys || state == afterEscape || b < ' ':
		d.emit(Event{Key: Key(unicode.ToLower(rune(b)))})
	case state == inConsoleKey:
		if b == 'A' {
			d.emit(Event{Key: KeyF1})
		}
	case b == '[':
		d.state = inConsoleKey
	case b < '@':
		d.state = inSequence
		if len(d.parameters) < maxParameters {
			d.parameters = append(d.parameters, b)
		}
	case len(d.parameters) < maxParameters:
		d.finishSequence(parameters(d.parameters), b)
	}
}

func (d *decoder) finishSequence(p parameters, final byte) {
	const kittyEventTypes = 2
	private := strings.HasPrefix(string(p), "?")
	switch {
	case final == 'n':
		d.emit(Event{Kind: statusReply})
	case final == 'R' && p.number(0, 0) == tagRow:
		d.emit(Event{Kind: positionReply, value: p.number(1, 0)})
	case final == 'u' && private:
		if p[1:].number(0, 0)&kittyEventTypes != 0 {
			d.emit(Event{Kind: ReleasesReported})
		}
	case private:
	case final == 'O':
		d.emit(Event{Kind: FocusLost})
	case final == 'u':
		d.emitKey(kittyKey(p), p)
	case final == '~':
		d.emitKey(keysByNumber[p.number(0, 0)], p)
	default:
		d.emitKey(keysByLetter[final], p)
	}
}

// kittyKey reads `code:shifted:base`, and returns 0 for a key such as Shift.
func kittyKey(p parameters) Key {
	code := p.number(0, 0)
	switch {
	case p.number(0, 1) == '?':
		return '?'
	case kittyKeypad[code] != 0:
		return kittyKeypad[code]
	case code > unicode.MaxASCII:
		code = p.number(0, 2) // the key in that place on a US keyboard
	}
	if code > unicode.MaxASCII {
		return 0
	}
	return Key(unicode.ToLower(rune(code)))
}

// emitKey applies the second parameter, `modifiers:event`. Shift and the locks change nothing.
func (d *decoder) emitKey(k Key, p parameters) {
	const shift, control, super = 1, 4, 8
	const repeated, released = 2, 3
	modifiers := max(0, p.number(1, 0)-1)
	e := Event{Key: k}
	switch p.number(1, 1) {
	case repeated:
		e.Kind = KeyRepeat
	case released:
		e.Kind = KeyRelease
	}
	switch {
	case k == 0:
		return
	case e.Kind == KeyRelease: // lets go, whatever else is held by now
	case modifiers&super != 0 || modifiers&(shift|control) == shift|control:
		return // a shortcut of the terminal's, such as copy
	case modifiers&control != 0 && 'a' <= k && k <= 'z':
		e.Key = k - 'a' + 1
	}
	d.emit(e)
}

// parameters is the text of a control sequence: fields split by semicolons, and their parts by colons.
type parameters string

// number returns 0 for what is missing or no number.
func (p parameters) number(field, part int) int {
	digits := nth(nth(string(p), ";", field), ":", part)
	if digits == "" {
		return 0 // common, and an error would allocate
	}
	n, err := strconv.ParseUint(digits, 10, 24)
	if err != nil {
		return 0
	}
	return int(n)
}

func nth(list, separator string, n int) string {
	for range n {
		_, list, _ = strings.Cut(list, separator)
	}
	item, _, _ := strings.Cut(list, separator)
	return item
}
