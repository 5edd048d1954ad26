package render

import (
	"strconv"
	"strings"
	"unicode"
)

// key is a character in lower case, a control character, or one of the keys below.
type key rune

const (
	keyCtrlC  key = 0x03
	keyTab    key = '\t'
	keyCtrlL  key = 0x0c
	keyEnter  key = '\r'
	keyCtrlZ  key = 0x1a
	keyEscape key = 0x1b
)

const (
	keyUp key = unicode.MaxRune + 1 + iota
	keyDown
	keyLeft
	keyRight
	keyHome
	keyEnd
	keyPageUp
	keyPageDown
	keyCentre // 5 on the keypad
	keyF1
)

// The keys by the ways in which terminals name them.
var (
	keysByLetter = map[byte]key{
		'A': keyUp, 'B': keyDown, 'C': keyRight, 'D': keyLeft,
		'E': keyCentre, 'G': keyCentre, 'F': keyEnd, 'H': keyHome, 'P': keyF1,
	}
	keysByNumber = map[int]key{1: keyHome, 4: keyEnd, 5: keyPageUp, 6: keyPageDown, 7: keyHome, 8: keyEnd, 11: keyF1, 57427: keyCentre}
	kittyKeypad  = map[int]key{
		57400: '1', 57401: '2', 57402: '3', 57403: '4', 57404: '5', 57405: '6', 57406: '7', 57407: '8', 57408: '9',
		57414: keyEnter, 57417: keyLeft, 57418: keyRight, 57419: keyUp, 57420: keyDown,
		57421: keyPageUp, 57422: keyPageDown, 57423: keyHome, 57424: keyEnd, 57427: keyCentre,
	}
)

// event is one thing that a terminal said.
type event struct {
	kind  eventKind
	key   key
	value int
}

type eventKind uint8

const (
	keyPress eventKind = iota
	keyRepeat
	keyRelease
	focusLost
	releasesReported // the terminal has turned kitty's key events on
	positionReply    // value is the column
	statusReply
)

// decoder splits a terminal's bytes into events, wherever the reads cut them.
// tcell's own takes a release for a press and drops replies. Its zero value is ready.
type decoder struct {
	state      decoderState
	parameters []byte
	events     []event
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
func (d *decoder) decode(data []byte) []event {
	d.events = d.events[:0]
	for _, b := range data {
		d.step(b)
	}
	if len(data) > 0 && d.state == afterEscape {
		// Escape only closes panels, so a wrong guess is cheaper than a timer. A cut sequence still goes on.
		d.emit(event{key: keyEscape})
	}
	return d.events
}

func (d *decoder) emit(e event) { d.events = append(d.events, e) }

func (d *decoder) step(b byte) {
	state := d.state
	d.state = betweenKeys
	switch {
	case key(b) == keyEscape:
		d.state = afterEscape
	case b > unicode.MaxASCII: // no binding needs more than ASCII
	case state == afterEscape && (b == '[' || b == 'O'):
		d.state, d.parameters = inSequence, d.parameters[:0]
	case state == betweenKeys || state == afterEscape || b < ' ':
		d.emit(event{key: key(unicode.ToLower(rune(b)))})
	case state == inConsoleKey:
		if b == 'A' {
			d.emit(event{key: keyF1})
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
		d.emit(event{kind: statusReply})
	case final == 'R' && p.number(0, 0) == tagRow:
		d.emit(event{kind: positionReply, value: p.number(1, 0)})
	case final == 'u' && private:
		if p[1:].number(0, 0)&kittyEventTypes != 0 {
			d.emit(event{kind: releasesReported})
		}
	case private:
	case final == 'O':
		d.emit(event{kind: focusLost})
	case final == 'u':
		d.emitKey(kittyKey(p), p)
	case final == '~':
		d.emitKey(keysByNumber[p.number(0, 0)], p)
	default:
		d.emitKey(keysByLetter[final], p)
	}
}

// kittyKey reads `code:shifted:base`, and returns 0 for a key such as Shift.
func kittyKey(p parameters) key {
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
	return key(unicode.ToLower(rune(code)))
}

// emitKey applies the second parameter, `modifiers:event`. Shift and the locks change nothing.
func (d *decoder) emitKey(k key, p parameters) {
	const shift, control, super = 1, 4, 8
	modifiers := max(0, p.number(1, 0)-1)
	e := event{key: k}
	switch p.number(1, 1) {
	case 2:
		e.kind = keyRepeat
	case 3:
		e.kind = keyRelease
	}
	switch {
	case k == 0:
		return
	case e.kind == keyRelease: // lets go, whatever else is held by now
	case modifiers&super != 0 || modifiers&(shift|control) == shift|control:
		return // a shortcut of the terminal's, such as copy
	case modifiers&control != 0 && 'a' <= k && k <= 'z':
		e.key = k - 'a' + 1
	}
	d.emit(e)
}

// parameters is the text of a control sequence: fields split by semicolons, and their parts by colons.
type parameters string

// number returns 0 for what is missing or no number.
func (p parameters) number(field, part int) int {
	n, err := strconv.ParseUint(nth(nth(string(p), ";", field), ":", part), 10, 24)
	if err != nil {
		return 0
	}
	return int(n)
}

func nth(list, separator string, n int) string {
	if items := strings.Split(list, separator); n < len(items) {
		return items[n]
	}
	return ""
}
