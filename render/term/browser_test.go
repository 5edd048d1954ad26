package term

import (
	"bytes"
	"slices"
	"testing"
	"time"
)

// fakeSurface records its styles and its last frame.
type fakeSurface struct {
	styles  []CSSStyle
	cells   []byte
	cleared bool
}

func (*fakeSurface) Size() Size                    { return Size{80, 24} }
func (s *fakeSurface) SetStyles(styles []CSSStyle) { s.styles = styles }

func (s *fakeSurface) Paint(cells []byte, cleared bool) {
	s.cells = slices.Clone(cells)
	s.cleared = cleared
}

func TestSurfaceReceivesStylesAndOnlyChangedCells(t *testing.T) {
	surface := &fakeSurface{}
	grid := new(Grid)
	screen := NewScreen(Capabilities{}, []Style{{Colours256: "38;5;250"}, {Colours256: "1;7;38;5;51"}, {Colours256: "38;5;231;48;5;160"}})
	grid.Reset(Size{300, 24})
	grid.Put(0, 0, Cell{Glyph: 'a'})
	grid.Put(1, 0, Cell{Glyph: 'b'})
	screen.paint(surface, grid, false)
	styles := []CSSStyle{{"#BCBCBC", "#000000", false}, {"#000000", "#00FFFF", true}, {"#FFFFFF", "#D70000", false}}
	if !slices.Equal(surface.styles, styles) || !surface.cleared {
		t.Errorf("the first frame had %v, and cleared was %v", surface.styles, surface.cleared)
	}

	grid.Reset(grid.Size)
	grid.Put(0, 0, Cell{Glyph: 'a'})
	grid.Put(258, 3, Cell{Glyph: '日', Style: 2, Wide: true})
	screen.paint(surface, grid, false)
	want := []byte{1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 1, 3, 0, 0xe5, 0x65, 0, 0, 2, 2}
	if !bytes.Equal(surface.cells, want) || surface.cleared {
		t.Errorf("the second frame was %v, and cleared was %v", surface.cells, surface.cleared)
	}
	if sent := screen.paint(surface, grid, false); sent != 0 {
		t.Errorf("an equal frame took %d bytes", sent)
	}
	if sent := screen.paint(surface, grid, true); sent != 2*CellBytes || !surface.cleared {
		t.Errorf("a repaint took %d bytes", sent)
	}
}

func TestBrowserKeyEvents(t *testing.T) {
	for key, want := range map[BrowserKey]Event{
		{"W", "KeyW", KeyPress}:          {Key: 'w', Physical: 'w', Char: 'W'},
		{"z", "KeyW", KeyRepeat}:         {Kind: KeyRepeat, Key: 'z', Physical: 'w', Char: 'z'},
		{"&", "Digit1", KeyPress}:        {Key: '1', Physical: '1', Char: '&'},
		{"ς", "KeyW", KeyPress}:          {Key: 'w', Physical: 'w', Char: 'ς'},
		{"Dead", "KeyE", KeyRelease}:     {Kind: KeyRelease, Key: 'e', Physical: 'e'},
		{"p", "", KeyRelease}:            {Kind: KeyRelease, Key: 'p', Physical: 'p'},
		{"Home", "Numpad7", KeyPress}:    {Key: KeyHome, Physical: KeyHome},
		{"Shift", "ShiftLeft", KeyPress}: {},
		{"2", "Numpad2", KeyPress}:       {Key: '2', Physical: KeyDown, Char: '2'},
		{"F5", "F5", KeyPress}:           {},
	} {
		if got := key.event(); got != want {
			t.Errorf("%v is %+v, want %+v", key, got, want)
		}
	}
}

// eventLog is a page that records its events, and quits when it loses the focus.
type eventLog []Event

func (*eventLog) Draw(*Grid, time.Time, Stats) {}

func (*eventLog) WakeAt() time.Time { return time.Time{} }

func (l *eventLog) Handle(e Event, _ time.Time) Reaction {
	*l = append(*l, e)
	if e.Kind == FocusLost {
		return Quit
	}
	return Continue
}

func TestBrowserInputReachesThePage(t *testing.T) {
	browser := OpenBrowser(&fakeSurface{})
	defer browser.Close()
	browser.Key(BrowserKey{Label: "Shift"})
	browser.Key(BrowserKey{Label: "Enter"})
	browser.Paste("a\x1b\nb")
	browser.Blur()
	var received eventLog
	err := Run(t.Context(), browser.Terminal, &received, Config{Palette: []Style{{}}})
	want := eventLog{{Kind: ReleasesEnabled}, {Key: KeyEnter, Physical: KeyEnter}, {Kind: Paste, Text: "a b"}, {Kind: FocusLost}}
	if err != nil || !slices.Equal(received, want) {
		t.Errorf("received %+v, and %v", received, err)
	}
}
