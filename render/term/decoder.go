package term

import (
	"time"
	"unicode/utf8"
)

// decoder splits a terminal's bytes into events, wherever the reads cut them.
// tcell's own takes a release for a press and drops replies. It reads no clock,
// and its zero value is ready.
type decoder struct {
	state      decoderState
	introducer byte   // of the sequence
	pending    []byte // a sequence's parameters, or the start of a character
	mouseBytes int    // still to come
	previous   byte
	now        time.Time // of the last read
	paste      paste
	events     []Event
}

type decoderState uint8

const (
	betweenKeys decoderState = iota
	inCharacter              // after the first byte of several
	afterEscape
	inSequence    // after ESC [ or ESC O
	inConsoleKey  // after ESC [ [, a function key of the Linux console
	inMouseReport // after ESC [ M, which raw bytes follow
	inString      // a reply that begins with OSC, DCS, APC, PM or SOS
)

const (
	// maxParameters is longer than any key or reply. Longer sequences are skipped.
	maxParameters = 256
	// escapePatience tells the Escape key from the start of a sequence, which a terminal writes in one piece.
	escapePatience = 50 * time.Millisecond
	// sequencePatience drops what never ends, such as Alt-[, before it swallows the keys that follow.
	sequencePatience = 500 * time.Millisecond
)

// decode returns the events that the bytes complete. They hold until the next call.
func (d *decoder) decode(data []byte, now time.Time) []Event {
	d.expire(now)
	if len(data) == 0 {
		return d.events
	}
	d.now = now
	if len(data) == 1 && Key(data[0]) == KeyCtrlC {
		d.closePaste() // this one was typed
	}
	judged := false // whether the text up to the next sequence is a paste
	for i, b := range data {
		if Key(b) == KeyEscape {
			judged = false
		} else if !judged && d.state == betweenKeys && !isEightBitControl(b) {
			judged = true
			d.judge(data[i:])
		}
		d.step(b)
		d.previous = b
	}
	return d.events
}

// deadline returns when expire has something to end, or zero.
func (d *decoder) deadline() time.Time {
	switch {
	case d.paste.isOpen():
		return d.paste.endsAt()
	case d.state == betweenKeys:
		return time.Time{}
	case d.state == afterEscape:
		return d.now.Add(escapePatience)
	}
	return d.now.Add(sequencePatience)
}

// expire returns the events that silence completes. They hold until the next call.
func (d *decoder) expire(now time.Time) []Event {
	d.events = d.events[:0]
	for due := d.deadline(); !due.IsZero() && !now.Before(due); due = d.deadline() {
		if d.paste.isOpen() {
			d.closePaste()
		} else {
			d.abandon()
		}
	}
	return d.events
}

// abandon ends what has begun. An ESC that began nothing was the key.
func (d *decoder) abandon() {
	if d.state == afterEscape {
		d.emitKey(press(KeyEscape))
	}
	d.state = betweenKeys
}

func (d *decoder) emit(e Event) { d.events = append(d.events, e) }

func (d *decoder) emitKey(e Event) {
	pasted := d.paste.isOpen() && e.Kind != KeyRelease
	if e.Key != 0 && !pasted {
		d.emit(e)
	}
}

func (d *decoder) judge(text []byte) {
	if !d.paste.isOpen() && isBurst(text) {
		d.paste.open(burstGap, d.now)
	}
}

func (d *decoder) closePaste() {
	if d.paste.isOpen() {
		d.emit(d.paste.close())
	}
}

func (d *decoder) step(b byte) {
	switch {
	case Key(b) == KeyEscape:
		d.abandon()
		d.state = afterEscape
	case d.state == inString && Key(b) != KeyCtrlC:
		d.stepString(b)
	case d.state == betweenKeys, b < ' ':
		d.begin(b)
	case d.state == inCharacter:
		d.stepCharacter(b)
	case d.state == afterEscape:
		d.introduce(b)
	case d.state == inMouseReport:
		d.stepMouseReport(b)
	case d.state == inConsoleKey:
		d.state = betweenKeys
		if b == 'A' {
			d.emitKey(press(KeyF1))
		}
	default:
		d.stepSequence(b)
	}
}

// isEightBitControl reports whether a byte outside a character stands for ESC and a letter.
func isEightBitControl(b byte) bool { return 0x80 <= b && b < 0xa0 }

func (d *decoder) begin(b byte) {
	const eightBitOffset = 0x40
	d.state = betweenKeys
	switch {
	case b == '\n' && d.previous == '\r': // one Enter, in newline mode
	case b < utf8.RuneSelf:
		d.character(rune(b))
	case isEightBitControl(b):
		d.open(b - eightBitOffset)
	default:
		d.state = inCharacter
		d.pending = append(d.pending[:0], b)
	}
}

func (d *decoder) stepCharacter(b byte) {
	if utf8.RuneStart(b) {
		d.begin(b) // the character before it was no UTF-8
		return
	}
	d.pending = append(d.pending, b)
	if !utf8.FullRune(d.pending) {
		return
	}
	d.state = betweenKeys
	if r, _ := utf8.DecodeRune(d.pending); r != utf8.RuneError {
		d.character(r)
	}
}

func (d *decoder) character(r rune) {
	if d.paste.isOpen() {
		d.paste.add(r, d.now)
	}
	d.emitKey(press(Key(r)))
}

// introduce takes the byte after an ESC. If it opens nothing, it is a key with Alt.
func (d *decoder) introduce(b byte) {
	if !d.open(b) {
		d.begin(b)
	}
}

// open reports whether ESC and this byte are a control.
func (d *decoder) open(introducer byte) bool {
	switch introducer {
	case '[', 'O':
		d.state = inSequence
		d.introducer = introducer
		d.pending = d.pending[:0]
	case ']', 'P', '_', '^', 'X':
		d.state = inString
	case '\\': // ends a string
		d.state = betweenKeys
	default:
		return false
	}
	return true
}

func (d *decoder) stepString(b byte) {
	const eightBitEnd = 0x9c // unless it is part of a character
	if b == '\a' || b == eightBitEnd && d.previous < utf8.RuneSelf {
		d.state = betweenKeys
	}
}

func (d *decoder) stepMouseReport(b byte) {
	const firstOfTwoBytes = 0xc2 // in UTF-8, which xterm's mode 1005 uses for far cells
	if utf8.RuneStart(b) || d.previous < firstOfTwoBytes {
		d.mouseBytes--
	}
	if d.mouseBytes == 0 {
		d.state = betweenKeys
	}
}

func (d *decoder) stepSequence(b byte) {
	bare := d.introducer == '[' && len(d.pending) == 0
	switch {
	case b < '@':
		if len(d.pending) < maxParameters {
			d.pending = append(d.pending, b)
		}
	case bare && b == '[':
		d.state = inConsoleKey
	case bare && b == 'M':
		d.state = inMouseReport
		d.mouseBytes = len("bxy")
	default:
		d.state = betweenKeys
		if len(d.pending) < maxParameters {
			d.finish(sequence{d.introducer, parameters(d.pending), b})
		}
	}
}

func (d *decoder) finish(s sequence) {
	report, reported := s.report()
	switch {
	case reported:
		d.emit(report)
	case s.isMark(pasteStartMark):
		d.paste.open(bracketPatience, d.now)
	case s.isMark(pasteEndMark):
		d.closePaste()
	case s.final == 'u' && s.parameters.number(2, 1) != 0:
		d.finishWord(s.parameters)
	default:
		d.emitKey(s.key())
	}
}

// finishWord takes a key of kitty's that types several characters, as an input method's does.
func (d *decoder) finishWord(p parameters) {
	var word paste
	for part := 0; p.number(2, part) != 0; part++ {
		word.add(rune(p.number(2, part)), d.now)
	}
	d.emit(word.close())
}
