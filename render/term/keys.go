package term

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
)

// Event is a key, a paste or another input from a terminal.
type Event struct {
	Kind EventKind
	// Key identifies the key by its label. Use it for bindings that users remember by letter. For
	// a non-Latin key, and for the number row without Shift, it equals Physical.
	Key Key
	// Physical is the key at the same position on a US keyboard. Use it for bindings that users find by
	// touch. It equals Key if the terminal does not report positions. For a keypad digit it is the arrow on that key.
	Physical Key
	// Char is the character that a press or a repeat types, in its own case and script, or 0.
	Char rune
	// Text is the content of a Paste: one line of printable characters, truncated to about a kilobyte.
	Text string
	// EndsInEnter is set for an unbracketed Paste that ended in Enter. Such a paste may be
	// a typed line that a slow link has delivered in one piece.
	EndsInEnter bool

	column int // of a positionReply
}

// isPress reports whether the event is a press of the given key.
func (e Event) isPress(key Key) bool { return e.Kind == KeyPress && e.Key == key }

// EventKind is the type of an event.
type EventKind uint8

// The kinds of event. A page should ignore the kinds that it does not know.
const (
	KeyPress EventKind = iota
	KeyRepeat
	KeyRelease
	Paste // also a word from an input method
	FocusLost
	ReleasesEnabled // the terminal now reports key releases
	ReleasesDisabled
	Wakeup // the time that Page.WakeAt asked for has come
	positionReply
	statusReply
)

// Key is a lower-case character, a control character, or one of the special keys below.
type Key rune

// IsDigit reports whether the key is one of 0 to 9.
func (k Key) IsDigit() bool { return '0' <= k && k <= '9' }

const escape = 0x1b

// The control characters that have names.
const (
	KeyBackspace Key = '\b'
	KeyTab       Key = '\t'
	KeyEnter     Key = '\r'
	KeyEscape    Key = escape
	keyCtrlC     Key = 0x03
	keyCtrlK     Key = 0x0b
	keyCtrlL     Key = 0x0c
	keyCtrlZ     Key = 0x1a
)

// The special keys, which are not characters.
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

// firstKittyKeypadCode is kitty's code for 0 on the keypad.
const firstKittyKeypadCode = 57399

var (
	// keysByFinal maps the final byte of a sequence to its key.
	keysByFinal = map[byte]Key{
		'A': KeyUp, 'B': KeyDown, 'C': KeyRight, 'D': KeyLeft,
		'a': KeyUp, 'b': KeyDown, 'd': KeyLeft, 'c': KeyRight, // rxvt, with Shift
		'E': KeyCentre, 'G': KeyCentre, 'F': KeyEnd, 'H': KeyHome, 'P': KeyF1, 'Z': KeyTab,
	}
	// keysByNumber maps the first parameter of a sequence that ends in a tilde to its key.
	keysByNumber = map[int]Key{1: KeyHome, 4: KeyEnd, 5: KeyPageUp, 6: KeyPageDown, 7: KeyHome, 8: KeyEnd, 11: KeyF1, 57427: KeyCentre}
	// applicationKeypad maps the letter after ESC O to its key.
	applicationKeypad = zipKeys("pqrstuvwxyjklmnoXM", "0123456789*+,-./=\r")
	// kittyKeypad lists the keypad's keys in the order of kitty's codes, from firstKittyKeypadCode. Insert and Delete are unused.
	kittyKeypad = append([]Key("0123456789./*-+\r=,"), KeyLeft, KeyRight, KeyUp, KeyDown, KeyPageUp, KeyPageDown, KeyHome, KeyEnd, 0, 0, KeyCentre)
	// keypadArrows lists what the keypad's digits, from 0, mean without Num Lock.
	keypadArrows = [...]Key{'0', KeyEnd, KeyDown, KeyPageDown, KeyLeft, KeyCentre, KeyRight, KeyHome, KeyUp, KeyPageUp}
	// cyrillicKeys maps Russian and Ukrainian letters to their physical keys, for terminals that do not report positions.
	cyrillicKeys = zipKeys("йцукенгшщзхъфывапролджэячсмитьбюіїє", "qwertyuiop[]asdfghjkl;'zxcvbnm,.s]'")
)

// zipKeys maps each character of from to the ASCII key at the same index in to.
func zipKeys(from, to string) map[rune]Key {
	keys := map[rune]Key{}
	for i, r := range []rune(from) {
		keys[r] = Key(to[i])
	}
	return keys
}

// press returns the press event for a character or a special key whose physical position was not reported. Event.Key is
// normalised for bindings: it is lower case, and a Cyrillic letter becomes the US key at the same position. Event.Char
// keeps the character as typed.
func press(typed Key) Event {
	const del = 0x7f
	lower := unicode.ToLower(rune(typed))
	key := cmp.Or(cyrillicKeys[lower], Key(lower))
	switch key {
	case del:
		key = KeyBackspace
	case '\n':
		key = KeyEnter
	}
	e := Event{Key: key, Physical: key}
	if unicode.IsGraphic(lower) {
		e.Char = rune(typed)
	}
	return e
}

// keypadPress returns the press event for a key on the numeric keypad. For a digit, Event.Physical is the arrow on the
// same key, which distinguishes it from the digit on the number row.
func keypadPress(key Key) Event {
	e := press(key)
	if key.IsDigit() {
		e.Physical = keypadArrows[key-'0']
	}
	return e
}

// sequenceKey decodes the key in an escape sequence, given its parameters and its final byte. The sequence began with
// ESC [ if csi is set, or else with ESC O. The event's Key is 0 if the sequence is not a key.
func sequenceKey(csi bool, params parameters, final byte) Event {
	const modifyOtherKeys = 27 // xterm sends `27;modifiers;code~`
	keypadKey, firstNumber := applicationKeypad[rune(final)], params.number(codeField, 0)
	var e Event
	switch {
	case strings.Trim(string(params), "0123456789:;") != "": // other parameter bytes mean a report, not a key
	case !csi && keypadKey != 0: // the numeric keypad in application mode
		return keypadPress(keypadKey)
	case final == 'u': // kitty's keyboard protocol
		e = kittyKey(params)
	case final == '~' && firstNumber == modifyOtherKeys:
		e = press(Key(params.number(textField, 0)))
	case final == '~': // the number names the key, as in ESC [ 5 ~ for Page Up
		e = press(keysByNumber[firstNumber])
	case !csi || firstNumber <= 1: // the final byte names the key; a larger number means a report
		e = press(keysByFinal[final])
	}
	return applyModifiers(e, params)
}

// The bits of a sequence's modifiers, as xterm and kitty number them.
const (
	modShift    = 1
	modCtrl     = 4
	modSuper    = 8
	modCapsLock = 64
)

// kittyKey decodes a key in kitty's keyboard protocol, whose parameters are
// `code:shifted:physical;modifiers:event;text`. Only the code is always present. The event's Key is 0 for a key such as
// Shift.
func kittyKey(params parameters) Event {
	code := params.number(codeField, 0)
	if keypadIndex := code - firstKittyKeypadCode; keypadIndex >= 0 && keypadIndex < len(kittyKeypad) {
		return keypadPress(kittyKeypad[keypadIndex])
	}
	if unicode.Is(unicode.Co, rune(code)) { // kitty's other special keys are in the private use area
		return Event{}
	}
	// If the terminal sends neither the text nor the shifted key, work out what the key types.
	guess := rune(code)
	if params.modifiers()&(modShift|modCapsLock) != 0 {
		guess = unicode.ToUpper(guess)
	}
	typed := cmp.Or(params.number(textField, 0), params.number(codeField, shiftedPart), int(guess))
	e := press(Key(typed))
	// Physical is the key at the same position on a US keyboard. If the terminal omits it, derive it from the code.
	e.Physical = cmp.Or(Key(params.number(codeField, physicalPart)), press(Key(code)).Physical)
	// Bind by position for letters outside ASCII, and for the number row, where AZERTY types digits only with Shift.
	unshiftedDigit := e.Physical.IsDigit() && typed == code
	if e.Physical != 0 && (unshiftedDigit || typed > unicode.MaxASCII) {
		e.Key = e.Physical
	}
	return e
}

// applyModifiers applies a sequence's second parameter, `modifiers:event`, to a key press. The press may become a
// repeat or a release, and with Ctrl a letter becomes its control character. It returns a zero event for the terminal's
// own shortcuts, such as Ctrl-Shift-C.
func applyModifiers(e Event, params parameters) Event {
	const repeated, released = 2, 3
	const controlMask = 0x1f // turns a letter into its control character
	switch params.number(modifiersField, eventPart) {
	case repeated:
		e.Kind = KeyRepeat
	case released: // a release counts whatever modifiers are held by now
		e.Kind = KeyRelease
		e.Char = 0
		return e
	}
	switch modifiers := params.modifiers(); {
	case modifiers&modSuper != 0, modifiers&(modShift|modCtrl) == modShift|modCtrl: // Super, or both Shift and Ctrl
		return Event{}
	case modifiers&modCtrl != 0:
		e.Char = 0
		if 'a' <= e.Key && e.Key <= 'z' || e.Key == '[' { // Ctrl-[ is Escape
			e.Key &= controlMask
			e.Physical = e.Key
		}
	}
	return e
}

// parameters is the parameter text of a control sequence. Semicolons separate its fields, and colons the parts of a field.
type parameters string

// The indexes of the fields of a key's parameters, `code:shifted:physical;modifiers:event;text`, and of their parts.
const (
	codeField, modifiersField, textField = 0, 1, 2
	shiftedPart, physicalPart            = 1, 2 // of codeField
	eventPart                            = 1    // of modifiersField
)

// modifiers returns the bits of the modifier keys that are held. Terminals send the bits plus 1, or nothing.
func (p parameters) modifiers() int { return max(0, p.number(modifiersField, 0)-1) }

// number returns one number from parameters such as "97:65;2", where semicolons separate the fields and colons separate
// the parts of a field. Both indexes count from 0. It returns 0 if the part is missing, too large or not a number.
func (p parameters) number(field, part int) int {
	digits := nth(nth(string(p), ";", field), ":", part)
	const maxBits = 24                                            // enough for any Unicode character
	n, err := strconv.ParseUint(cmp.Or(digits, "0"), 10, maxBits) // missing parts are common, and an error would allocate
	if err != nil {
		return 0
	}
	return int(n)
}

// nth returns item n of a separated list, counted from 0, or "" if the list is shorter.
func nth(list, separator string, n int) string {
	for range n {
		_, list, _ = strings.Cut(list, separator)
	}
	item, _, _ := strings.Cut(list, separator)
	return item
}
