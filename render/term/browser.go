package term

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"

	"github.com/gdamore/tcell/v2"
)

// Surface is what a web page draws cells on.
type Surface interface {
	Size() Size
	// SetStyles is called once, before the first frame.
	SetStyles(styles []CSSStyle)
	// Paint draws the cells that have changed, in the format of [CellBytes]. If cleared is set, all other cells are empty.
	Paint(cells []byte, cleared bool)
}

// CellBytes is the length of an encoded cell for a [Surface]. The fields are little-endian:
//
//	column (2), row (2), glyph or 0 for none (4), style (1), width in cells (1)
const CellBytes = 10

// CSSStyle is a [Style] for a web page. The colours are in CSS notation.
type CSSStyle struct {
	Glyph, Background string
	Bold              bool
}

// Browser is a terminal in a web page. The web page calls its methods to report what the user does.
// They block while the event queue is full.
type Browser struct{ *Terminal }

// OpenBrowser returns a terminal that draws on a surface and reports key releases.
func OpenBrowser(surface Surface) *Browser {
	t := newTerminal()
	t.capabilities.unicode = true
	t.surface = surface
	t.windowSize = surface.Size
	t.conn = &conn{events: make(chan Event, eventQueueLength)} // there are no bytes to read or write
	t.conn.events <- Event{Kind: ReleasesEnabled}
	return &Browser{t}
}

// Key reports a keyboard event. It returns false for a key that no [Page] can use, such as Shift.
func (b *Browser) Key(key BrowserKey) bool {
	e := key.event()
	if e.Key == 0 {
		return false
	}
	b.report(e)
	return true
}

// Paste reports pasted text, which is filtered and truncated like a terminal's paste.
func (b *Browser) Paste(text string) {
	var pasted paste
	for _, r := range text {
		pasted.add(r)
	}
	b.report(pasted.finish())
}

// Blur reports that the web page has lost the focus, and so will miss key releases.
func (b *Browser) Blur() { b.report(Event{Kind: FocusLost}) }

// Resize requests a complete frame, at the surface's current size.
func (b *Browser) Resize() { notify(b.resized) }

// report queues an event for the page, unless the terminal is closed.
func (b *Browser) report(e Event) {
	select {
	case b.conn.events <- e:
	case <-b.closed:
	}
}

// paint updates a web page to show the grid. It passes the changed cells to the surface, packed as described at
// [CellBytes], and returns their size in bytes. With repaint, it passes every cell that is not empty.
func (s *Screen) paint(surface Surface, grid *Grid, repaint bool) int {
	if s.dirty == nil { // this is the first frame, so send the palette
		var styles []CSSStyle
		for _, style := range s.palette {
			styles = append(styles, style.css())
		}
		surface.SetStyles(styles)
	}
	changed, cleared := s.diff(grid, grid.Size, repaint)
	if !changed {
		return 0
	}
	cells := s.out.bytes[:0] // reuse the last frame's buffer
	for _, positions := range s.changedByStyle {
		for _, pos := range positions {
			cell, width := grid.At(int(pos.x), int(pos.y)), byte(1)
			if cell.Wide {
				width = 2
			}
			cells = binary.LittleEndian.AppendUint16(cells, pos.x)
			cells = binary.LittleEndian.AppendUint16(cells, pos.y)
			cells = binary.LittleEndian.AppendUint32(cells, uint32(cell.Glyph))
			cells = append(cells, byte(cell.Style), width)
		}
	}
	s.out.bytes = cells
	surface.Paint(cells, cleared)
	return len(cells)
}

// css converts the style to CSS colours. It parses the style's ANSI parameters for 256 colours, which have the form
// [1;][7;]38;5;FOREGROUND[;48;5;BACKGROUND], where 1 is bold and 7 is reverse video.
func (s Style) css() CSSStyle {
	attributes, colours, _ := strings.Cut(s.Colours256, "38;5;")
	foreground, background := 7, 0                                     // silver on black
	_, _ = fmt.Sscanf(colours, "%d;48;5;%d", &foreground, &background) // the background is optional
	if strings.Contains(attributes, "7;") {
		foreground, background = background, foreground
	}
	return CSSStyle{tcell.PaletteColor(foreground).CSS(), tcell.PaletteColor(background).CSS(), strings.Contains(attributes, "1;")}
}

// BrowserKey holds the fields of a DOM KeyboardEvent.
type BrowserKey struct {
	Label string // the event's key, such as "a" or "ArrowUp"
	Code  string // the event's code, which names the physical key, such as "KeyA"; may be empty
	Kind  EventKind
}

var (
	keysByLabel = map[string]Key{
		"ArrowUp": KeyUp, "ArrowDown": KeyDown, "ArrowLeft": KeyLeft, "ArrowRight": KeyRight,
		"Home": KeyHome, "End": KeyEnd, "PageUp": KeyPageUp, "PageDown": KeyPageDown, "Clear": KeyCentre,
		"Enter": KeyEnter, "Tab": KeyTab, "Escape": KeyEscape, "Backspace": KeyBackspace, "F1": KeyF1,
	}
	punctuationByCode = map[string]Key{
		"Backquote": '`', "Minus": '-', "Equal": '=', "BracketLeft": '[', "BracketRight": ']', "Backslash": '\\',
		"Semicolon": ';', "Quote": '\'', "Comma": ',', "Period": '.', "Slash": '/',
	}
)

// event converts the browser's key to an Event. The event's Key is 0 for a key such as Shift. Event.Key is normally the
// key's label, and Event.Physical is the key at the same position on a US keyboard.
func (k BrowserKey) event() Event {
	key := keysByLabel[k.Label]
	// A label of one character is the character that the key types.
	if label := []rune(k.Label); len(label) == 1 && unicode.IsGraphic(label[0]) {
		key = Key(label[0])
	}
	event := press(key)
	if strings.HasPrefix(k.Code, "Numpad") {
		event = keypadPress(key)
	}
	event.Physical = cmp.Or(k.physical(), event.Physical)
	// Use the position where the label is no use for bindings: on the number row (AZERTY types digits only with Shift),
	// for a letter outside ASCII, and for a key with no known label.
	if event.Physical.IsDigit() || event.Char > unicode.MaxASCII || event.Key == 0 {
		event.Key = event.Physical
	}
	event.Kind = k.Kind
	if event.Kind == KeyRelease {
		event.Char = 0
	}
	return event
}

// physical returns the key at this position on a US keyboard, or 0 for a key that is the same in every layout.
func (k BrowserKey) physical() Key {
	name := strings.TrimPrefix(strings.TrimPrefix(k.Code, "Key"), "Digit")
	if len(name) == 1 { // a code such as "KeyA" or "Digit1"
		return Key(strings.ToLower(name)[0])
	}
	return punctuationByCode[k.Code]
}
