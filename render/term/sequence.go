package term

import (
	"strconv"
	"strings"
)

// The numbers that begin a sequence which ends in a tilde, and are no keys.
const (
	otherKeyMark   = 27 // xterm's modifyOtherKeys: `27;modifiers;code`
	pasteStartMark = 200
	pasteEndMark   = 201
)

// sequence is what follows ESC [ or ESC O.
type sequence struct {
	introducer byte
	parameters parameters
	final      byte
}

func (s sequence) isMark(mark int) bool { return s.final == '~' && s.parameters.number(0, 0) == mark }

// report returns what a terminal says of itself, if that is of use.
func (s sequence) report() (e Event, ok bool) {
	const kittyEventTypes = 2
	p := s.parameters
	switch {
	case s.introducer != '[':
		return e, false
	case s.final == 'n':
		return Event{Kind: statusReply}, true
	case s.final == 'R' && p.number(0, 0) > 1: // row 1 is F3
		return Event{Kind: positionReply, value: p.number(1, 0)}, true
	case s.final == 'O' && p == "":
		return Event{Kind: FocusLost}, true
	case s.final == 'u' && strings.HasPrefix(string(p), "?"):
		return Event{Kind: ReleasesReported}, p[1:].number(0, 0)&kittyEventTypes != 0
	}
	return e, false
}

// key returns an event whose Key is 0 unless the sequence is a key's.
func (s sequence) key() Event {
	p := s.parameters
	switch {
	case strings.Trim(string(p), "0123456789:;") != "": // only reports have other bytes
		return Event{}
	case s.introducer == 'O' && applicationKeypad[rune(s.final)] != 0:
		return pressOnKeypad(applicationKeypad[rune(s.final)])
	case s.final == 'u':
		return modified(kittyKey(p), p)
	case s.isMark(otherKeyMark):
		return modified(press(Key(p.number(2, 0))), p)
	case s.final == '~':
		return modified(press(keysByNumber[p.number(0, 0)]), p)
	case s.introducer == '[' && p.number(0, 0) > 1:
		return Event{}
	}
	return modified(press(keysByLetter[s.final]), p)
}

// parameters is the text of a control sequence: fields split by semicolons, and their parts by colons.
type parameters string

func (p parameters) modifiers() int { return max(0, p.number(1, 0)-1) }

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
