package term

import (
	"cmp"
	"strings"
	"unicode"
)

// BrowserKey is the fields of a DOM KeyboardEvent.
type BrowserKey struct {
	Label string // its key, such as "a" or "ArrowUp"
	Code  string // its place, such as "KeyA"; may be empty
	Kind  EventKind
}

var (
	keysByLabel = map[string]Key{
		"ArrowUp": KeyUp, "ArrowDown": KeyDown, "ArrowLeft": KeyLeft, "ArrowRight": KeyRight,
		"Home": KeyHome, "End": KeyEnd, "PageUp": KeyPageUp, "PageDown": KeyPageDown, "Clear": KeyCentre,
		"Enter": KeyEnter, "Tab": KeyTab, "Escape": KeyEscape, "Backspace": KeyBackspace, "F1": KeyF1,
	}
	punctuationPlaces = map[string]Key{
		"Backquote": '`', "Minus": '-', "Equal": '=', "BracketLeft": '[', "BracketRight": ']', "Backslash": '\\',
		"Semicolon": ';', "Quote": '\'', "Comma": ',', "Period": '.', "Slash": '/',
	}
)

// event has no Key for one such as Shift.
func (k BrowserKey) event() Event {
	named := keysByLabel[k.Label]
	if label := []rune(k.Label); len(label) == 1 && unicode.IsGraphic(label[0]) {
		named = Key(label[0])
	}
	e := press(named)
	if strings.HasPrefix(k.Code, "Numpad") {
		e = pressOnKeypad(named)
	}
	e.Place = cmp.Or(k.place(), e.Place)
	numberRow := '0' <= e.Place && e.Place <= '9' // AZERTY has its digits on Shift
	if numberRow || e.Char > unicode.MaxASCII || e.Key == 0 {
		e.Key = e.Place
	}
	e.Kind = k.Kind
	if e.Kind == KeyRelease {
		e.Char = 0
	}
	return e
}

// place is 0 for a key that is the same on every layout.
func (k BrowserKey) place() Key {
	for _, row := range []string{"Key", "Digit"} {
		if name, found := strings.CutPrefix(k.Code, row); found && len(name) == 1 {
			return Key(unicode.ToLower(rune(name[0])))
		}
	}
	return punctuationPlaces[k.Code]
}
