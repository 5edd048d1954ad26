package term

import (
	"bytes"
	"slices"
	"testing"
	"time"
)

// fakeSurface keeps its inks and its last frame.
type fakeSurface struct {
	inks  []Colours
	cells []byte
	whole bool
}

func (*fakeSurface) Size() Size               { return Size{80, 24} }
func (s *fakeSurface) SetInks(inks []Colours) { s.inks = inks }

func (s *fakeSurface) Paint(cells []byte, whole bool) {
	s.cells = slices.Clone(cells)
	s.whole = whole
}

func TestASurfaceGetsTheInksAndOnlyTheCellsThatChanged(t *testing.T) {
	surface := &fakeSurface{}
	p := painter{surface: surface}
	grid := &Grid{Palette: []Style{{Colours256: "38;5;250"}, {Colours256: "1;7;38;5;51"}, {Colours256: "38;5;231;48;5;160"}}}
	grid.Reset(Size{300, 24})
	grid.Put(0, 0, Cell{Glyph: 'a'})
	grid.Put(1, 0, Cell{Glyph: 'b'})
	p.show(grid, false)
	inks := []Colours{{"#BCBCBC", "#000000", false}, {"#000000", "#00FFFF", true}, {"#FFFFFF", "#D70000", false}}
	if !slices.Equal(surface.inks, inks) || !surface.whole {
		t.Errorf("the first frame had %v, and whole was %v", surface.inks, surface.whole)
	}

	grid.Reset(grid.Size)
	grid.Put(0, 0, Cell{Glyph: 'a'})
	grid.Put(258, 3, Cell{Glyph: '日', Ink: 2, Wide: true})
	p.show(grid, false)
	want := []byte{1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 1, 3, 0, 0xe5, 0x65, 0, 0, 2, 2}
	if !bytes.Equal(surface.cells, want) || surface.whole {
		t.Errorf("the second frame was %v, and whole was %v", surface.cells, surface.whole)
	}
	if sent := p.show(grid, false); sent != 0 {
		t.Errorf("an equal frame took %d bytes", sent)
	}
	if sent := p.show(grid, true); sent != 2*CellBytes || !surface.whole {
		t.Errorf("a repaint took %d bytes", sent)
	}
}

func TestABrowsersKeys(t *testing.T) {
	for key, want := range map[BrowserKey]Event{
		{"W", "KeyW", KeyPress}:          {Key: 'w', Place: 'w', Char: 'W'},
		{"z", "KeyW", KeyRepeat}:         {Kind: KeyRepeat, Key: 'z', Place: 'w', Char: 'z'},
		{"&", "Digit1", KeyPress}:        {Key: '1', Place: '1', Char: '&'},
		{"ς", "KeyW", KeyPress}:          {Key: 'w', Place: 'w', Char: 'ς'},
		{"Dead", "KeyE", KeyRelease}:     {Kind: KeyRelease, Key: 'e', Place: 'e'},
		{"p", "", KeyRelease}:            {Kind: KeyRelease, Key: 'p', Place: 'p'},
		{"Home", "Numpad7", KeyPress}:    {Key: KeyHome, Place: KeyHome},
		{"Shift", "ShiftLeft", KeyPress}: {},
		{"2", "Numpad2", KeyPress}:       {Key: '2', Place: KeyDown, Char: '2'},
		{"F5", "F5", KeyPress}:           {},
	} {
		if got := key.event(); got != want {
			t.Errorf("%v is %+v, want %+v", key, got, want)
		}
	}
}

// eventLog is a page that quits when it loses the focus.
type eventLog []Event

func (*eventLog) Draw(*Grid, time.Time, Stats) {}

func (l *eventLog) Handle(e Event, _ time.Time) Reaction {
	*l = append(*l, e)
	if e.Kind == FocusLost {
		return Quit
	}
	return CarryOn
}

func TestAPageHearsABrowserAsATerminalWithReleases(t *testing.T) {
	browser := OpenBrowser(&fakeSurface{})
	defer browser.Close()
	browser.Key(BrowserKey{Label: "Shift"})
	browser.Key(BrowserKey{Label: "Enter"})
	browser.Paste("a\x1b\nb")
	browser.Blur()
	var heard eventLog
	err := Run(t.Context(), browser.Terminal, &heard, Config{Palette: []Style{{}}})
	want := eventLog{{Kind: ReleasesReported}, {Key: KeyEnter, Place: KeyEnter}, {Kind: Paste, Text: "a b"}, {Kind: FocusLost}}
	if err != nil || !slices.Equal(heard, want) {
		t.Errorf("heard %+v, and %v", heard, err)
	}
}
