package term

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// decoder splits a terminal's input into events, however the input is divided among reads. It replaces
// tcell's decoder, which mistakes key releases for presses and drops replies. The caller supplies the
// time. The zero value is ready to use.
type decoder struct {
	state        decoderState
	introducer   byte   // the byte after ESC in the current sequence
	pending      []byte // a sequence's parameters, or the first bytes of a UTF-8 character
	mouseBytes   int    // how many bytes of a mouse report are still to come
	previousByte byte   // the last byte decoded
	lastReadAt   time.Time
	events       []Event

	paste       paste
	lastPasteAt time.Time // when the paste began or last grew
}

type decoderState uint8

const (
	betweenKeys decoderState = iota
	inCharacter              // after the first byte of a multi-byte character
	afterEscape
	inSequence    // after ESC [ or ESC O
	inConsoleKey  // after ESC [ [, which starts a function key of the Linux console
	inMouseReport // after ESC [ M, which is followed by raw bytes
	inString      // in a reply that begins with OSC, DCS, APC, PM or SOS
)

const (
	// maxParameterBytes is longer than any key or reply. Longer sequences are skipped.
	maxParameterBytes = 256
	// escapeTimeout distinguishes the Escape key from the start of a sequence, which a terminal writes all at once.
	escapeTimeout = 50 * time.Millisecond
	// sequenceTimeout drops an unfinished sequence, such as Alt-[, before it swallows the keys that follow.
	sequenceTimeout = 500 * time.Millisecond

	// maxPasteBytes is more than a line of chat needs. The rest of a paste is dropped.
	maxPasteBytes = 1024
	// minPasteVariety is how many different characters one read needs to count as an unbracketed paste.
	// Fewer may be keys that a slow link has delivered together.
	minPasteVariety = 5
	// unbracketedPasteTimeout is longer than the pauses within a paste, and shorter than a user needs to start typing again.
	unbracketedPasteTimeout = 100 * time.Millisecond
	// bracketedPasteTimeout ends a paste whose closing bracket is lost. It outlasts a few TCP retransmissions.
	bracketedPasteTimeout = 2 * time.Second
)

// decode returns the events that are completed by the data, or by the time that has passed since the
// last read. The data may be empty. The events are valid until the next call.
func (d *decoder) decode(data []byte, now time.Time) []Event {
	d.events = d.events[:0]
	// First finish any paste or escape sequence that has timed out.
	for due := d.deadline(); !due.IsZero() && !now.Before(due); due = d.deadline() {
		if d.paste.active() {
			d.finishPaste()
		} else {
			d.abandonSequence()
		}
	}
	if len(data) > 0 {
		d.lastReadAt = now
	}
	if len(data) == 1 && Key(data[0]) == keyCtrlC {
		d.finishPaste() // a Ctrl-C on its own was typed, not pasted
	}
	// Not all terminals mark pastes, so check once for each run of text between escape sequences whether it looks pasted.
	checkedForPaste := false
	for i, b := range data {
		if b == escape {
			checkedForPaste = false
		} else if !checkedForPaste && d.state == betweenKeys && !isC1Control(b) {
			checkedForPaste = true
			if !d.paste.active() && looksPasted(data[i:]) {
				d.startPaste(unbracketedPasteTimeout)
			}
		}
		d.step(b)
		d.previousByte = b
	}
	return d.events
}

// deadline returns when the unfinished paste or sequence times out, or zero if there is none.
func (d *decoder) deadline() time.Time {
	switch {
	case d.paste.active():
		return d.lastPasteAt.Add(d.paste.timeout)
	case d.state == betweenKeys:
		return time.Time{}
	case d.state == afterEscape:
		return d.lastReadAt.Add(escapeTimeout)
	}
	return d.lastReadAt.Add(sequenceTimeout)
}

// abandonSequence drops an unfinished sequence. An ESC with nothing after it was the Escape key.
func (d *decoder) abandonSequence() {
	if d.state == afterEscape {
		d.emitKey(press(KeyEscape))
	}
	d.state = betweenKeys
}

// emit adds an event to the result of the current decode call.
func (d *decoder) emit(e Event) { d.events = append(d.events, e) }

// emitKey emits a key event, unless the key is unknown or is part of a paste. A release is emitted even during a paste,
// or the key would seem to stay held.
func (d *decoder) emitKey(e Event) {
	if e.Key != 0 && (!d.paste.active() || e.Kind == KeyRelease) {
		d.emit(e)
	}
}

// emitCharacter adds a character to the current paste, or emits it as a key press if there is no paste.
func (d *decoder) emitCharacter(r rune) {
	if d.paste.active() {
		d.paste.add(r)
		d.lastPasteAt = d.lastReadAt
	}
	d.emitKey(press(Key(r))) // does nothing during a paste
}

// step advances the state machine that splits the input into characters and escape sequences by one byte.
func (d *decoder) step(b byte) {
	const stringTerminator = 0x9c // the 8-bit form of ESC \, unless it continues a UTF-8 character
	const firstLeadByte = 0xc2    // of a multi-byte UTF-8 character
	switch {
	case b == escape: // always starts a new sequence
		d.abandonSequence()
		d.state = afterEscape
	case d.state == inString && Key(b) != keyCtrlC: // skip a terminal's text reply up to its terminator
		if b == '\a' || b == stringTerminator && d.previousByte < utf8.RuneSelf { // BEL also ends the reply
			d.state = betweenKeys
		}
	case d.state == betweenKeys, b < ' ', d.state == inCharacter && utf8.RuneStart(b):
		// A control character, or the start of another UTF-8 character, drops whatever was unfinished.
		d.startKey(b)
	case d.state == inCharacter:
		d.stepCharacter(b)
	case d.state == afterEscape:
		if !d.startSequence(b) {
			d.startKey(b) // a key pressed with Alt
		}
	case d.state == inMouseReport: // skip it
		// In xterm's mode 1005, a large coordinate takes two bytes of UTF-8. The second byte is not counted.
		if utf8.RuneStart(b) || d.previousByte < firstLeadByte {
			d.mouseBytes--
		}
		if d.mouseBytes == 0 {
			d.state = betweenKeys
		}
	case d.state == inConsoleKey: // a function key of the Linux console, of which only F1 is used
		d.state = betweenKeys
		if b == 'A' {
			d.emitKey(press(KeyF1))
		}
	default: // after ESC [ or ESC O
		d.stepSequence(b)
	}
}

// isC1Control reports whether a byte outside a UTF-8 character is an 8-bit control, which is short for ESC and a letter.
func isC1Control(b byte) bool { return 0x80 <= b && b < 0xa0 }

// startKey handles a byte that is not part of an earlier character or sequence. It emits an ASCII character at once,
// and otherwise starts a UTF-8 character or the escape sequence that an 8-bit control stands for.
func (d *decoder) startKey(b byte) {
	const c1Offset = 0x40 // an 8-bit control minus this offset is the byte that would follow ESC
	d.state = betweenKeys
	switch {
	case b == '\n' && d.previousByte == '\r': // in newline mode, Enter sends both
	case b < utf8.RuneSelf:
		d.emitCharacter(rune(b))
	case isC1Control(b):
		d.startSequence(b - c1Offset)
	default:
		d.state = inCharacter
		d.pending = append(d.pending[:0], b)
	}
}

// stepCharacter handles a continuation byte of a UTF-8 character. An invalid character is dropped.
func (d *decoder) stepCharacter(b byte) {
	d.pending = append(d.pending, b)
	if !utf8.FullRune(d.pending) {
		return
	}
	d.state = betweenKeys
	if r, _ := utf8.DecodeRune(d.pending); r != utf8.RuneError {
		d.emitCharacter(r)
	}
}

// startSequence handles the byte after ESC, which says what kind of escape sequence follows. It returns false if the
// byte starts no sequence.
func (d *decoder) startSequence(introducer byte) bool {
	switch introducer {
	case '[', 'O': // a key or a report, with parameters
		d.state = inSequence
		d.introducer = introducer
		d.pending = d.pending[:0]
	case ']', 'P', '_', '^', 'X': // a text reply from the terminal, which is skipped
		d.state = inString
	case '\\': // ends a string
		d.state = betweenKeys
	default:
		return false
	}
	return true
}

// stepSequence handles a byte after ESC [ or ESC O. It collects parameters until the final byte.
func (d *decoder) stepSequence(b byte) {
	justAfterCSI := d.introducer == '[' && len(d.pending) == 0 // CSI is ESC [
	hasRoom := len(d.pending) < maxParameterBytes
	switch {
	case b < '@': // a parameter byte; the final byte is '@' or above
		if hasRoom {
			d.pending = append(d.pending, b)
		}
	case justAfterCSI && b == '[': // a function key of the Linux console
		d.state = inConsoleKey
	case justAfterCSI && b == 'M': // a mouse report, which is skipped
		d.state = inMouseReport
		d.mouseBytes = 3 // the button, column and row
	default:
		d.state = betweenKeys
		if hasRoom { // an overlong sequence is dropped
			d.finishSequence(parameters(d.pending), b)
		}
	}
}

// finishSequence handles a complete escape sequence, given its parameters and its final byte. The sequence is a report
// from the terminal, the start or end of a paste, or a key.
func (d *decoder) finishSequence(params parameters, final byte) {
	const pasteStart, pasteEnd = 200, 201
	const kittyReleasesFlag = 2
	csi := d.introducer == '[' // otherwise the sequence began with ESC O
	firstNumber := params.number(codeField, 0)
	switch {
	case csi && final == 'n': // the reply to a status query
		d.emit(Event{Kind: statusReply})
	case csi && final == 'R' && firstNumber > 1: // the cursor's row and column; with row 1, it is the F3 key
		const columnField = 1
		d.emit(Event{Kind: positionReply, column: params.number(columnField, 0)})
	case csi && final == 'O' && params == "":
		d.emit(Event{Kind: FocusLost})
	case csi && final == 'u' && strings.HasPrefix(string(params), "?") && params[1:].number(0, 0)&kittyReleasesFlag != 0:
		// The terminal reports which features of kitty's keyboard protocol are on.
		d.emit(Event{Kind: ReleasesEnabled})
	case final == '~' && firstNumber == pasteStart:
		d.startPaste(bracketedPasteTimeout)
	case final == '~' && firstNumber == pasteEnd:
		d.finishPaste()
	case final == 'u' && params.number(textField, 1) != 0: // the text has a second character
		// One kitty key event has typed several characters, as an input method does.
		var word paste
		for part := 0; params.number(textField, part) != 0; part++ {
			word.add(rune(params.number(textField, part)))
		}
		d.emit(word.finish())
	default:
		d.emitKey(sequenceKey(csi, params, final))
	}
}

// startPaste treats the characters that follow as a paste, until there is a pause as long as the timeout.
func (d *decoder) startPaste(timeout time.Duration) {
	d.paste.timeout = timeout
	d.lastPasteAt = d.lastReadAt
}

// finishPaste emits the current paste as one event. It does nothing if no paste is in progress.
func (d *decoder) finishPaste() {
	if d.paste.active() {
		d.emit(d.paste.finish())
	}
}

// looksPasted reports whether the text up to the next ESC has more different characters than a user types at once. It
// counts only printable characters.
func looksPasted(data []byte) bool {
	text, _, _ := bytes.Cut(data, []byte{escape})
	seen := make([]rune, 0, minPasteVariety)
	for _, r := range string(text) {
		if r >= ' ' && len(seen) < minPasteVariety && !slices.Contains(seen, r) {
			seen = append(seen, r)
		}
	}
	return len(seen) == minPasteVariety
}

// paste collects pasted text.
type paste struct {
	timeout     time.Duration // the pause that ends the paste; 0 if no paste is active
	text        []byte
	endsInEnter bool
}

// active reports whether a paste is in progress.
func (p *paste) active() bool { return p.timeout > 0 }

// add appends a character to the pasted text, and records whether that character is Enter. White space becomes a space.
// Control characters, and any text beyond maxPasteBytes, are dropped.
func (p *paste) add(r rune) {
	p.endsInEnter = r == '\r' || r == '\n'
	if unicode.IsSpace(r) {
		r = ' '
	}
	if unicode.IsGraphic(r) && len(p.text)+utf8.RuneLen(r) <= maxPasteBytes {
		p.text = utf8.AppendRune(p.text, r)
	}
}

// finish returns the Paste event and resets the paste. A final Enter is reported only if the terminal did not mark the
// paste, because such text may be a typed line that a slow link has delivered in one piece.
func (p *paste) finish() Event {
	e := Event{Kind: Paste, Text: string(p.text), EndsInEnter: p.endsInEnter && p.timeout == unbracketedPasteTimeout}
	*p = paste{}
	return e
}
