package term

import (
	"slices"
	"strings"
	"testing"
)

func presses(keys ...Key) (events []Event) {
	for _, k := range keys {
		events = append(events, Event{Key: k})
	}
	return events
}

var decodings = []struct {
	name, input string
	want        []Event
}{
	{"letters in either case", "wA ?", presses('w', 'a', ' ', '?')},
	{"control keys", "\x03\t\r\x1a", presses(KeyCtrlC, KeyTab, KeyEnter, KeyCtrlZ)},
	{"arrows in both modes", "\x1b[A\x1bOB", presses(KeyUp, KeyDown)},
	{"an arrow with Shift", "\x1b[1;2D", presses(KeyLeft)},
	{"the keypad", "\x1b[1~\x1b[5~\x1b[F\x1b[E", presses(KeyHome, KeyPageUp, KeyEnd, KeyCentre)},
	{"function keys", "\x1bOP\x1b[[A\x1b[[B\x1b[1;2R", presses(KeyF1, KeyF1)},
	{"Escape", "\x1b", presses(KeyEscape)},
	{"Alt", "\x1bw", presses('w')},
	{"other scripts", "é世w", presses('w')},
	{"replies between keys", "a\x1b[2;17Rd\x1b[0n", []Event{{Key: 'a'}, {Kind: positionReply, value: 17}, {Key: 'd'}, {Kind: statusReply}}},
	{"replies to other questions", "\x1b[?62;4c\x1b[?1u", nil},
	{"focus", "\x1b[I\x1b[O", []Event{{Kind: FocusLost}}},
	{"an endless sequence", "\x1b[" + strings.Repeat("1", 500) + "Aw", presses('w')},
	{"Ctrl-C in a broken sequence", "\x1b[1;\x03", presses(KeyCtrlC)},

	{"kitty's flags", "\x1b[?15u", []Event{{Kind: ReleasesReported}}},
	{"kitty's events", "\x1b[119u\x1b[119;1:2u\x1b[1;1:3A", []Event{{Key: 'w'}, {Kind: KeyRepeat, Key: 'w'}, {Kind: KeyRelease, Key: KeyUp}}},
	{"kitty with Shift and Caps Lock", "\x1b[57441;2u\x1b[119:87;2u\x1b[97;65u\x1b[45:63;2u", presses('w', 'a', '?')},
	{"kitty with a Russian layout", "\x1b[1094::119u", presses('w')},
	{"kitty's keypad", "\x1b[57406;129u\x1b[57419u", presses('7', KeyUp)},
	{"kitty's Ctrl-C, with Caps Lock", "\x1b[99;69u", presses(KeyCtrlC)},
	{"kitty's copy shortcuts", "\x1b[99;6u\x1b[99;9u", nil},
	{"a release while Ctrl is down", "\x1b[119;5:3u", []Event{{Kind: KeyRelease, Key: 'w'}}},
}

func TestDecode(t *testing.T) {
	for _, c := range decodings {
		if got := new(decoder).decode([]byte(c.input)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

// FuzzDecode checks that cuts between reads change nothing but guesses of
// Escape, and that no input keeps a later Ctrl-C from arriving.
func FuzzDecode(f *testing.F) {
	for _, c := range decodings {
		f.Add([]byte(c.input))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		input = append(slices.Clone(input), byte(KeyCtrlC))
		var whole, cut decoder
		var got []Event
		for i := range input {
			got = append(got, cut.decode(input[i:i+1])...)
		}
		isEscape := func(e Event) bool { return e == Event{Key: KeyEscape} }
		got, want := slices.DeleteFunc(got, isEscape), slices.DeleteFunc(whole.decode(input), isEscape)
		if !slices.Equal(got, want) || got[len(got)-1].Key != KeyCtrlC || len(cut.parameters) > maxParameters {
			t.Errorf("byte by byte %v, at once %v", got, want)
		}
	})
}
