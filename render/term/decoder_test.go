package term

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// specialKeys returns presses of keys that type no character.
func specialKeys(keys ...Key) (events []Event) {
	for _, k := range keys {
		events = append(events, Event{Key: k, Physical: k})
	}
	return events
}

// typed returns presses of keys that type their own character.
func typed(text string) (events []Event) {
	for _, r := range text {
		events = append(events, Event{Key: Key(r), Physical: Key(r), Char: r})
	}
	return events
}

func keyPress(key, physical Key, char rune) []Event {
	return []Event{{Key: key, Physical: physical, Char: char}}
}
func pasted(text string) []Event { return []Event{{Kind: Paste, Text: text}} }

var decodings = []struct {
	name, input string
	want        []Event
}{
	{"characters", "w ?", typed("w ?")},
	{"a capital", "A", keyPress('a', 'a', 'A')},
	{"control keys", "\x03\t\r\x1a\x7f\b", specialKeys(keyCtrlC, KeyTab, KeyEnter, keyCtrlZ, KeyBackspace, KeyBackspace)},
	{"Enter in newline mode", "\r\n\n", specialKeys(KeyEnter, KeyEnter)},
	{"arrows in every mode", "\x1b[A\x1bOB\x9bC", specialKeys(KeyUp, KeyDown, KeyRight)},
	{"keys with Shift", "\x1b[1;2D\x1b[a\x1b[Z", specialKeys(KeyLeft, KeyUp, KeyTab)},
	{"the keypad", "\x1b[1~\x1b[5~\x1b[F\x1b[E", specialKeys(KeyHome, KeyPageUp, KeyEnd, KeyCentre)},
	{"the application keypad", "\x1bOr\x1bOp\x1bOu\x1bOk\x1bOM", slices.Concat(keyPress('2', KeyDown, '2'), typed("0"), keyPress('5', KeyCentre, '5'), typed("+"), specialKeys(KeyEnter))},
	{"function keys", "\x1bOP\x1b[[A\x1b[[B\x1b[1;2R", specialKeys(KeyF1, KeyF1)},
	{"Escape", "\x1b", specialKeys(KeyEscape)},
	{"Escape before a reply", "\x1b\x1b[0n", append(specialKeys(KeyEscape), Event{Kind: statusReply})},
	{"Alt", "\x1bw", typed("w")},
	{"other scripts", "é世", typed("é世")},
	{"Russian", "Ц", keyPress('w', 'w', 'Ц')},
	{"Latin-1", "\xe9w", typed("w")},
	{"modifyOtherKeys", "\x1b[27;5;99~\x1b[27;2;13~\x1b[27;2;63~", append(specialKeys(keyCtrlC, KeyEnter), typed("?")...)},
	{"modifyOtherKeys in its other format", "\x1b[87;2u", keyPress('w', 'w', 'W')},
	{"an endless sequence", "\x1b[" + strings.Repeat("1", 500) + "Aw", typed("w")},
	{"Ctrl-C in a broken sequence", "\x1b[1;\x03\x1b]\x03", specialKeys(keyCtrlC, keyCtrlC)},

	{"a reply between keys", "a\x1b[24;17Ra", slices.Insert(typed("aa"), 1, Event{Kind: positionReply, column: 17})},
	{"replies to other questions", "\x1b[?62;4c\x1b[>0;1;2c\x1b[?1u\x1b[?2026;2$y\x1b[8;24;80t\x1b[3;1R", []Event{{Kind: positionReply, column: 1}}},
	{"focus", "\x1b[I\x1b[O", []Event{{Kind: FocusLost}}},
	{"the mouse", "\x1b[M qy\x1b[M \xe9q\x1b[M \u00e9q\x1b[<0;5;5M\x1b[<0;5;5m\x1b[32;5;5Mw", typed("w")},
	{"strings", "\x1b]11;rgb:a/d/e\a\x1b]lМq\x1b\\\x1bP>|xterm\x1b\\\x1b_Gi=1;OK\x1b\\\x1b^q\x1b\\\x90q\x9cw", typed("w")},

	{"a paste", "\x1b[200~qy\r\x03\x1b[Aя\x1b[201~w", append(pasted("qy я"), typed("w")...)},
	{"a reply in a paste", "\x1b[200~q\x1b[0ny\x1b[201~", append([]Event{{Kind: statusReply}}, pasted("qy")...)},
	{"a long paste", "\x1b[200~" + strings.Repeat("q", 5000) + "\x1b[201~", pasted(strings.Repeat("q", maxPasteBytes))},
	{"a paste that is never closed", "\x1b[200~q", pasted("q")},
	{"a paste without brackets", "quickly\r", []Event{{Kind: Paste, Text: "quickly ", EndsInEnter: true}}},
	{"keys that a slow link delivered together", "wwwwddddssse", typed("wwwwddddssse")},

	{"kitty's flags", "\x1b[?31u", []Event{{Kind: ReleasesEnabled}}},
	{"kitty's repeat", "\x1b[119;1:2;119u", []Event{{Kind: KeyRepeat, Key: 'w', Physical: 'w', Char: 'w'}}},
	{"kitty's release", "\x1b[1;1:3A", []Event{{Kind: KeyRelease, Key: KeyUp, Physical: KeyUp}}},
	{"kitty with Shift", "\x1b[57441;2u\x1b[119:87;2;87u", keyPress('w', 'w', 'W')},
	{"kitty with Caps Lock, and no text", "\x1b[97;65u", keyPress('a', 'a', 'A')},
	{"kitty with a Greek layout", "\x1b[962::119;;962u", keyPress('w', 'w', 'ς')},
	{"a letter on AZERTY", "\x1b[113::97;;113u", keyPress('q', 'a', 'q')},
	{"a digit on AZERTY", "\x1b[233:50:50;2;50u", keyPress('2', '2', '2')},
	{"a digit on AZERTY without Shift", "\x1b[38::49;;38u", keyPress('1', '1', '&')},
	{"AltGr on AZERTY", "\x1b[40::53;;91u", keyPress('[', '5', '[')},
	{"kitty's keypad", "\x1b[57399;129;48u\x1b[57413u\x1b[57419u", append(typed("0+"), specialKeys(KeyUp)...)},
	{"kitty's keys for editing", "\x1b[27u\x1b[127;129u\x1b[13u", specialKeys(KeyEscape, KeyBackspace, KeyEnter)},
	{"an input method", "\x1b[0;;19990u\x1b[0;;19990:30028u", append(keyPress('世', 0, '世'), pasted("世界")...)},
	{"kitty's Ctrl-C, with Caps Lock and in Russian", "\x1b[99;69u\x1b[1089::99;5u", specialKeys(keyCtrlC, keyCtrlC)},
	{"kitty's copy shortcuts", "\x1b[99;6u\x1b[99;9u", nil},
	{"a release while Ctrl is down", "\x1b[119;5:3u", []Event{{Kind: KeyRelease, Key: 'w', Physical: 'w'}}},
}

// decodeAll returns the events of reads that are gap apart, followed by a long silence.
func decodeAll(gap time.Duration, reads ...string) (events []Event) {
	var d decoder
	now := time.Unix(1, 0)
	for _, read := range reads {
		events = append(events, d.decode([]byte(read), now)...)
		now = now.Add(gap)
	}
	return append(events, d.decode(nil, now.Add(time.Minute))...)
}

func TestDecode(t *testing.T) {
	for _, c := range decodings {
		if got := decodeAll(0, c.input); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestTimeoutsEndUnfinishedSequencesAndPastes(t *testing.T) {
	for _, c := range []struct {
		gap   time.Duration
		reads []string
		want  []Event
	}{
		{escapeTimeout / 2, []string{"\x1b", "[A"}, specialKeys(KeyUp)},
		{escapeTimeout, []string{"\x1b", "[2"}, append(specialKeys(KeyEscape), typed("[2")...)},
		{sequenceTimeout, []string{"\x1b[", "2", "\x1b]", "0"}, typed("20")},
		{unbracketedPasteTimeout / 2, []string{"a long ", "q", "y"}, pasted("a long qy")},
		{unbracketedPasteTimeout, []string{"a long ", "w"}, append(pasted("a long "), typed("w")...)},
	} {
		if got := decodeAll(c.gap, c.reads...); !slices.Equal(got, c.want) {
			t.Errorf("%q, %v apart: got %v, want %v", c.reads, c.gap, got, c.want)
		}
	}
}

// FuzzDecode checks that splitting the input among reads affects only the detection of
// unbracketed pastes, and that no input can swallow a later Ctrl-C.
func FuzzDecode(f *testing.F) {
	for _, c := range decodings {
		f.Add(c.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var bytes []string
		for i := range len(input) {
			bytes = append(bytes, input[i:i+1])
		}
		whole := decodeAll(0, input, "\x03")
		cut := decodeAll(0, append(bytes, "\x03")...)
		hasPaste := slices.ContainsFunc(whole, func(e Event) bool { return e.Kind == Paste })
		if !hasPaste && !slices.Equal(cut, whole) || cut[len(cut)-1].Key != keyCtrlC || whole[len(whole)-1].Key != keyCtrlC {
			t.Errorf("byte by byte %v, at once %v", cut, whole)
		}
	})
}
