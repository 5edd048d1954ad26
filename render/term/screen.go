package term

import "slices"

// The terminal holds the old picture between these two.
const (
	beginUpdate = "\x1b[?2026h"
	endUpdate   = "\x1b[?2026l"
)

// Screen turns grids into the bytes that take a terminal from one to the next.
//
// It looks only at the cells that this frame or the last has drawn on, where
// tcell's own Show would scan them all. It sends those that changed one ink at a
// time, so a colour is named once a frame and not once a glyph.
type Screen struct {
	capabilities Capabilities
	window, size Size // of the terminal, and of the picture in its middle
	shown        shown
	stale        cellSet       // the cells that may differ from the next frame's
	inks         []string      // the sequences that select them
	recolourings []recolouring // shorter ones, for while onBlack
	selected     string        // the one of inks that is in force
	onBlack      bool          // the selected ink differs from the background's only in colour and weight
	weighted     bool          // it is bold or dim
	changed      [][]place
	out          encoder
}

// place is a cell's column and row in the picture.
type place struct{ x, y uint16 }

// NewScreen returns a screen that writes to memory. A [Terminal] has one of its own.
func NewScreen(c Capabilities) *Screen {
	return &Screen{capabilities: c, out: encoder{shortMoves: c.extended}}
}

// Show returns the bytes of a frame, or none if it equals the last. They hold
// until the next call. The grid stands in the middle of a window that is no smaller.
func (s *Screen) Show(grid *Grid, window Size, repaint bool) []byte {
	repaint = repaint || s.inks == nil || grid.Size != s.size || window != s.window
	if repaint {
		s.reset(grid, window)
	}
	if !s.findChanges(grid) && !repaint {
		return nil
	}
	s.out.begin()
	s.selected = ""
	s.onBlack = false
	s.out.write(s.capabilities.ifExtended(beginUpdate))
	if repaint {
		s.paintBackground()
	}
	for ink, places := range s.changed {
		if len(places) > 0 {
			s.showInk(grid, Ink(ink))
		}
	}
	s.out.write(plainStyle) // for the shell, should this frame be the last
	s.out.write(s.capabilities.ifExtended(endUpdate))
	s.out.bytes = slices.Grow(s.out.bytes, maxStampBytes)
	return s.out.bytes
}

func (s *Screen) reset(grid *Grid, window Size) {
	s.window, s.size = window, grid.Size
	s.shown.reset(grid.Size)
	s.stale = s.stale.emptied(len(grid.cells))
	if s.inks == nil {
		s.changed = make([][]place, len(grid.Palette))
		for _, style := range grid.Palette {
			s.inks = append(s.inks, style.sequence(s.capabilities.depth))
			s.recolourings = append(s.recolourings, style.recolouring(s.capabilities.depth))
		}
	}
}

// findChanges takes on the grid, and files the cells that changed by the ink that they are sent in.
func (s *Screen) findChanges(grid *Grid) (found bool) {
	for ink := range s.changed {
		s.changed[ink] = s.changed[ink][:0]
	}
	s.stale.addAll(grid.drawn)
	for i := range s.stale.all() {
		x, y := i%s.size.Columns, i/s.size.Columns
		now, before := grid.cells[i], s.shown.at(x, y)
		if now == before {
			continue
		}
		s.shown.put(x, y, now)
		if now.Glyph == SecondHalf {
			continue
		}
		ink := now.Ink
		if now.Glyph == Empty && !grid.Palette[before.Ink].FillsCell {
			// What left this cell is most likely next door, so the blank and it share one cursor move.
			ink = before.Ink
		}
		s.changed[ink] = append(s.changed[ink], place{uint16(x), uint16(y)})
		found = true
	}
	copy(s.stale, grid.drawn)
	return found
}

// paintBackground writes every cell of the picture, since not all terminals erase to the selected colour.
func (s *Screen) paintBackground() {
	s.out.write(s.inks[0])
	s.out.write(unpadded(s.capabilities.entry.Clear))
	for y := range s.size.Rows {
		s.moveTo(0, y)
		for range s.size.Columns {
			s.out.glyph(Cell{}, false)
		}
	}
}

func (s *Screen) showInk(grid *Grid, ink Ink) {
	s.selectInk(grid.Palette, ink)
	s.out.distrust()
	for _, p := range s.changed[ink] {
		x, y := int(p.x), int(p.y)
		cell := grid.At(x, y)
		s.moveTo(x, y)
		// At the right edge the cursor stops, and would step back too far.
		s.out.glyph(cell, cell.Wide && x+2 < s.size.Columns)
	}
}

func (s *Screen) selectInk(palette []Style, ink Ink) {
	switch {
	case s.inks[ink] == s.selected: // with few colours, many inks look alike
	case s.onBlack && s.weighted:
		s.out.write(s.recolourings[ink].afterWeighted)
	case s.onBlack:
		s.out.write(s.recolourings[ink].afterPlain)
	default:
		s.out.write(s.inks[ink])
	}
	s.selected = s.inks[ink]
	s.onBlack = !palette[ink].FillsCell
	s.weighted = s.recolourings[ink].weighted
}

func (s *Screen) moveTo(x, y int) {
	s.out.moveTo(x+(s.window.Columns-s.size.Columns)/2, y+(s.window.Rows-s.size.Rows)/2)
}
