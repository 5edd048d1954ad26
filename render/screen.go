package render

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

// screen turns canvases into the bytes that take a terminal from one to the next.
//
// It has tcell show a frame one ink at a time, and selects each ink itself. So
// a colour is named once a frame and not once a glyph, and it follows the
// player's terminal, where tcell would consult this process's environment.
type screen struct {
	tcell        tcell.Screen
	tty          *memoryTty
	capabilities capabilities
	shown        []cell
	changed      [inkCount][]int // indexes of cells, by the ink that they are sent in
}

func newScreen(c capabilities) (*screen, error) {
	tcell.SetEncodingFallback(tcell.EncodingFallbackASCII) // or it refuses to start in a Latin-1 locale
	tty := newMemoryTty()
	inner, err := tcell.NewTerminfoScreenFromTtyTerminfo(tty, colourlessEntry(c))
	if err != nil {
		return nil, err
	}
	if err := inner.Init(); err != nil {
		return nil, err
	}
	return &screen{tcell: inner, tty: tty, capabilities: c}, nil
}

// colourlessEntry describes the terminal to tcell with no colours or attributes,
// and with none of the extensions for which tcell would choose a keyboard mode.
func colourlessEntry(c capabilities) *terminfo.Terminfo {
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

// show returns the bytes of a frame, or none if it equals the last.
func (s *screen) show(c *canvas, repaint bool) []byte {
	repaint = repaint || c.size != s.tty.size
	if repaint {
		s.tty.size = c.size
		s.shown = append(s.shown[:0], make([]cell, len(c.cells))...)
	}
	if !s.findChanges(c) && !repaint {
		return nil
	}
	if s.capabilities.extended {
		s.tty.WriteString(beginUpdate)
	}
	if repaint {
		s.paintBackground()
	}
	for ink := range inkCount {
		if len(s.changed[ink]) > 0 {
			s.showInk(c, ink)
		}
	}
	if s.capabilities.extended {
		s.tty.WriteString(endUpdate)
	}
	copy(s.shown, c.cells)
	if s.capabilities.extended {
		return shortenMoves(s.output())
	}
	return s.output()
}

func (s *screen) findChanges(c *canvas) (found bool) {
	for ink := range s.changed {
		s.changed[ink] = s.changed[ink][:0]
	}
	for i, now := range c.cells {
		before := s.shown[i]
		if now == before {
			continue
		}
		if before.wide {
			// Until tcell forgets it, it would hold back the cell to its right, and then send that in the wrong ink.
			s.tcell.PutStr(i%c.size.Columns, i/c.size.Columns, "  ")
		}
		if now.glyph == secondHalf {
			continue
		}
		ink := now.ink
		if now.glyph == empty && !before.ink.fillsCell() {
			// What left this cell is most likely next door, so the blank and it share one cursor move.
			ink = before.ink
		}
		s.changed[ink], found = append(s.changed[ink], i), true
	}
	return found
}

// paintBackground writes every cell, since not all terminals erase to the selected colour.
func (s *screen) paintBackground() {
	s.tty.WriteString(inkText.sequence(s.capabilities.depth))
	s.tcell.Clear()
	s.tcell.Sync() // takes on the new size
	s.tcell.Clear()
	s.tcell.Show()
	for s.tcell.HasPendingEvent() {
		s.tcell.PollEvent() // its reports of resizes would pile up
	}
}

func (s *screen) showInk(c *canvas, ink ink) {
	// The style sends nothing. It tells tcell that a glyph in a new ink has changed.
	style := tcell.StyleDefault.Foreground(tcell.PaletteColor(int(ink)))
	for _, i := range s.changed[ink] {
		glyph := cmp.Or(c.cells[i].glyph, ' ')
		if glyph >= utf8.RuneSelf && s.tcell.CharacterSet() != "UTF-8" {
			s.tcell.RegisterRuneFallback(glyph, string(glyph)) // this process's locale is not the guest's
		}
		s.tcell.Put(i%c.size.Columns, i/c.size.Columns, string(glyph), style)
	}
	s.tty.WriteString(ink.sequence(s.capabilities.depth))
	s.tcell.Show()
}

// finish returns the bytes that restore the terminal.
func (s *screen) finish() []byte {
	s.tcell.Fini()
	return s.output()
}

// output hands over what has been written since the last call.
func (s *screen) output() []byte {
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
