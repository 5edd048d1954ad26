package term

import (
	"cmp"
	"unicode"
)

// The keys by the ways in which terminals name them.
var (
	keysByLetter = map[byte]Key{
		'A': KeyUp, 'B': KeyDown, 'C': KeyRight, 'D': KeyLeft,
		'a': KeyUp, 'b': KeyDown, 'd': KeyLeft, 'c': KeyRight, // rxvt's, with Shift
		'E': KeyCentre, 'G': KeyCentre, 'F': KeyEnd, 'H': KeyHome, 'P': KeyF1, 'Z': KeyTab,
	}
	keysByNumber = map[int]Key{1: KeyHome, 4: KeyEnd, 5: KeyPageUp, 6: KeyPageDown, 7: KeyHome, 8: KeyEnd, 11: KeyF1, 57427: KeyCentre}
	// applicationKeypad has the letters that follow ESC O.
	applicationKeypad = pairKeys("pqrstuvwxyjklmnoXM", "0123456789*+,-./=\r")
	kittyKeypad       = map[rune]Key{
		57399: '0', 57400: '1', 57401: '2', 57402: '3', 57403: '4', 57404: '5', 57405: '6', 57406: '7', 57407: '8', 57408: '9',
		57409: '.', 57410: '/', 57411: '*', 57412: '-', 57413: '+', 57414: KeyEnter, 57415: '=', 57416: ',',
		57417: KeyLeft, 57418: KeyRight, 57419: KeyUp, 57420: KeyDown,
		57421: KeyPageUp, 57422: KeyPageDown, 57423: KeyHome, 57424: KeyEnd, 57427: KeyCentre,
	}
	keypadPlaces = map[Key]Key{
		'7': KeyHome, '8': KeyUp, '9': KeyPageUp, '4': KeyLeft, '5': KeyCentre, '6': KeyRight, '1': KeyEnd, '2': KeyDown, '3': KeyPageDown,
	}
	// cyrillicPlaces serves terminals that name no places. It has the Russian layout, and Ukrainian's own letters.
	cyrillicPlaces = pairKeys("йцукенгшщзхъфывапролджэячсмитьбюіїє", "qwertyuiop[]asdfghjkl;'zxcvbnm,.s]'")
)

func pairKeys(names, keys string) map[rune]Key {
	pairs := map[rune]Key{}
	for i, name := range []rune(names) {
		pairs[name] = Key(keys[i])
	}
	return pairs
}

// The bits of a sequence's modifiers, as xterm and kitty number them.
const (
	shiftHeld   = 1
	controlHeld = 4
	superHeld   = 8
	capsLockOn  = 64
)

// press returns the event of a character, or of a named key, of which nothing more is known.
func press(k Key) Event {
	const del = 0x7f
	e := Event{Key: Key(unicode.ToLower(rune(k)))}
	if unicode.IsGraphic(rune(k)) {
		e.Char = rune(k)
	}
	switch e.Key {
	case del:
		e.Key = KeyBackspace
	case '\n':
		e.Key = KeyEnter
	}
	e.Key = cmp.Or(cyrillicPlaces[rune(e.Key)], e.Key)
	e.Place = e.Key
	return e
}

// pressOnKeypad gives a digit the place that it has without Num Lock, which tells it from the number row's.
func pressOnKeypad(k Key) Event {
	e := press(k)
	e.Place = cmp.Or(keypadPlaces[k], e.Place)
	return e
}

// kittyKey reads `code:shifted:base;modifiers:event;text`. Its Key is 0 for a key such as Shift.
func kittyKey(p parameters) Event {
	code := rune(p.number(0, 0))
	if k := kittyKeypad[code]; k != 0 {
		return pressOnKeypad(k)
	}
	if unicode.Is(unicode.Co, code) {
		return Event{}
	}
	typed := kittyCharacter(p)
	e := press(Key(typed))
	e.Place = cmp.Or(Key(p.number(0, 2)), press(Key(code)).Place)
	numberRow := '0' <= e.Place && e.Place <= '9' && typed == code // AZERTY has its digits on Shift
	if e.Place != 0 && (numberRow || typed > unicode.MaxASCII) {
		e.Key = e.Place
	}
	return e
}

// kittyCharacter works out what a key types, if the terminal does not say.
func kittyCharacter(p parameters) rune {
	code := rune(p.number(0, 0))
	shifted := rune(p.number(0, 1))
	switch text := rune(p.number(2, 0)); {
	case text != 0:
		return text
	case shifted != 0:
		return shifted
	case p.modifiers()&(shiftHeld|capsLockOn) != 0:
		return unicode.ToUpper(code)
	}
	return code
}

// modified applies the second parameter, `modifiers:event`. Its Key is 0 for what is not ours to take.
func modified(e Event, p parameters) Event {
	const repeated, released = 2, 3
	switch p.number(1, 1) {
	case repeated:
		e.Kind = KeyRepeat
	case released:
		e.Kind = KeyRelease
	}
	modifiers := p.modifiers()
	switch {
	case e.Kind == KeyRelease: // lets go, whatever else is held by now
		e.Char = 0
	case modifiers&superHeld != 0, modifiers&(shiftHeld|controlHeld) == shiftHeld|controlHeld:
		return Event{} // a shortcut of the terminal's, such as copy
	case modifiers&controlHeld != 0:
		return withControl(e)
	}
	return e
}

// withControl gives a key the meaning that it has with Ctrl in a plain terminal.
func withControl(e Event) Event {
	const controlBits = 0x1f
	e.Char = 0
	if 'a' <= e.Key && e.Key <= 'z' || e.Key == '[' {
		e.Key &= controlBits
		e.Place = e.Key
	}
	return e
}
