package term

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"
	"github.com/gdamore/tcell/v2/terminfo"
)

const (
	// Kitty's keyboard protocol with releases, the question whether it is on, and focus reports.
	startKeyReports = "\x1b[>15u\x1b[?u\x1b[?1004h"
	stopKeyReports  = "\x1b[?1004l\x1b[<u"
	// The terminal holds the old picture between these two.
	beginUpdate = "\x1b[?2026h"
	endUpdate   = "\x1b[?2026l"
)

// Screen turns grids into the bytes that take a terminal from one to the next.
//
// It has tcell show a frame one ink at a time, and selects each ink itself. So
// a colour is named once a frame and not once a glyph, and it follows the
// player's terminal, where tcell would consult this process's environment.
type Screen struct {
	tcell        tcell.Screen
	tty          *memoryTty
	capabilities Capabilities
	shown        []Cell
	changed      [][]int // indexes of cells, by the ink that they are sent in
}

// NewScreen returns a screen that writes to memory. A [Terminal] has one of its own.
func NewScreen(c Capabilities) (*Screen, error) {
	tcell.SetEncodingFallback(tcell.EncodingFallbackASCII) // or it refuses to start in a Latin-1 locale
	tty := newMemoryTty()
	inner, err := tcell.NewTerminfoScreenFromTtyTerminfo(tty, colourlessEntry(c))
	if err != nil {
		return nil, err
	}
	if err := inner.Init(); err != nil {
		return nil, err
	}
	return &Screen{tcell: inner, tty: tty, capabilities: c}, nil
}

// colourlessEntry describes the terminal to tcell with no colours or attributes,
// and with none of the extensions for which tcell would choose a keyboard mode.
func colourlessEntry(c Capabilities) *terminfo.Terminfo {
	entry := &terminfo.Terminfo{
		Clear: c.entry.Clear, EnterCA: c.entry.EnterCA, ExitCA: c.entry.ExitCA,
		SetCursor: "\x1b[%i%p1%d;%p2%dH", ResetFgBg: "\x1b[m",
		DisableAutoMargin: "\x1b[?7l", EnableAutoMargin: "\x1b[?7h",
		// tcell sends HideCursor twice on each Show. Here it is an empty delay, and EnterKeypad hides the cursor.
		HideCursor: "$<0>", EnterKeypad: "\x1b[?25l", ShowCursor: "\x1b[?25h",
	}
	if c.extended {
		entry.EnterKeypad += startKeyReports
		entry.ExitKeypad = stopKeyReports
	}
	return entry
}

// Show returns the bytes of a frame, or none if it equals the last.
func (s *Screen) Show(grid *Grid, repaint bool) []byte {
	repaint = repaint || grid.Size != s.tty.size
	if repaint {
		s.tty.size = grid.Size
		s.changed = make([][]int, len(grid.Palette))
		s.shown = append(s.shown[:0], make([]Cell, len(grid.Cells))...)
	}
	if !s.findChanges(grid) && !repaint {
		return nil
	}
	if s.capabilities.extended {
		s.tty.WriteString(beginUpdate)
	}
	if repaint {
		s.paintBackground(grid.Palette[0])
	}
	for ink, cells := range s.changed {
		if len(cells) > 0 {
			s.showInk(grid, Ink(ink))
		}
	}
	copy(s.shown, grid.Cells)
	if s.capabilities.extended {
		s.tty.WriteString(endUpdate)
		return shortenMoves(s.output())
	}
	return s.output()
}

func (s *Screen) findChanges(grid *Grid) (found bool) {
	for ink := range s.changed {
		s.changed[ink] = s.changed[ink][:0]
	}
	for i, now := range grid.Cells {
		before := s.shown[i]
		if now == before {
			continue
		}
		if before.Wide {
			// Until tcell forgets it, it would hold back the cell to its right, and then send that in the wrong ink.
			s.tcell.PutStr(i%grid.Size.Columns, i/grid.Size.Columns, "  ")
		}
		if now.Glyph == SecondHalf {
			continue
		}
		ink := now.Ink
		if now.Glyph == Empty && !grid.Palette[before.Ink].FillsCell {
			// What left this cell is most likely next door, so the blank and it share one cursor move.
			ink = before.Ink
		}
		s.changed[ink] = append(s.changed[ink], i)
		found = true
	}
	return found
}

// paintBackground writes every cell, since not all terminals erase to the selected colour.
func (s *Screen) paintBackground(style Style) {
	s.tty.WriteString(style.sequence(s.capabilities.depth))
	s.tcell.Clear()
	s.tcell.Sync() // takes on the new size
	s.tcell.Clear()
	s.tcell.Show()
	for s.tcell.HasPendingEvent() {
		s.tcell.PollEvent() // its reports of resizes would pile up
	}
}

func (s *Screen) showInk(grid *Grid, ink Ink) {
	// The style sends nothing. It tells tcell that a glyph in a new ink has changed.
	style := tcell.StyleDefault.Foreground(tcell.PaletteColor(int(ink)))
	for _, i := range s.changed[ink] {
		glyph := cmp.Or(grid.Cells[i].Glyph, ' ')
		if glyph >= utf8.RuneSelf && s.tcell.CharacterSet() != "UTF-8" {
			s.tcell.RegisterRuneFallback(glyph, string(glyph)) // this process's locale is not the guest's
		}
		s.tcell.Put(i%grid.Size.Columns, i/grid.Size.Columns, string(glyph), style)
	}
	s.tty.WriteString(grid.Palette[ink].sequence(s.capabilities.depth))
	s.tcell.Show()
}

// Finish returns the bytes that restore the terminal.
func (s *Screen) Finish() []byte {
	s.tcell.Fini()
	return s.output()
}

// output hands over what has been written since the last call.
func (s *Screen) output() []byte {
	defer s.tty.Reset()
	return slices.Clone(s.tty.Bytes())
}

// memoryTty is the tcell.Tty behind a screen. Writes never block, and it has no input.
type memoryTty struct {
	bytes.Buffer
	size    Size
	drained chan struct{}
}

func newMemoryTty() *memoryTty { return &memoryTty{drained: make(chan struct{})} }

func (m *memoryTty) Read([]byte) (int, error) {
	<-m.drained
	return 0, io.EOF
}

func (m *memoryTty) Drain() error {
	close(m.drained)
	return nil
}

func (m *memoryTty) WindowSize() (tcell.WindowSize, error) {
	return tcell.WindowSize{Width: m.size.Columns, Height: m.size.Rows}, nil
}

func (m *memoryTty) Start() error        { return nil }
func (m *memoryTty) Stop() error         { return nil }
func (m *memoryTty) Close() error        { return nil }
func (m *memoryTty) NotifyResize(func()) {}
