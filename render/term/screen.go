package term

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"
)

const (
	// Between these two sequences, the terminal keeps displaying the previous frame.
	beginUpdate = "\x1b[?2026h"
	endUpdate   = "\x1b[?2026l"

	// In Screen.shown, a cell's foreground is the palette colour with the index of its style, or one of these markers.
	emptyMarker      = tcell.ColorDefault
	secondHalfMarker = tcell.ColorReset

	// maxCachedGlyphs is several times the number of glyphs in a game. Only players' text can add more.
	maxCachedGlyphs = 512
)

// Screen tracks what a terminal displays, and encodes each new grid as the difference from the last.
//
// It compares only the cells that this frame or the previous frame has drawn on, whereas tcell's
// own Show scans every cell. It sends the changed cells grouped by style, in palette order, so that
// each style is selected once a frame and not once a glyph.
type Screen struct {
	capabilities Capabilities
	palette      []Style
	sequences    []styleSequences // for each style of the palette
	window, size Size             // of the terminal, and of the frame that is centred in it

	shown        tcell.CellBuffer // what the terminal displays
	glyphStrings map[rune]string  // tcell takes strings, and converting each glyph would allocate
	dirty        cellSet          // the cells that may differ from the next frame; nil before the first frame
	changed      [][]position     // for each style, the cells to send in that style

	out encoder
}

// position is a cell's column and row in the frame.
type position struct{ x, y uint16 }

// NewScreen returns a screen for a terminal that has yet to display a frame.
func NewScreen(c Capabilities, palette []Style) *Screen {
	s := &Screen{capabilities: c, palette: palette, glyphStrings: map[rune]string{}, changed: make([][]position, len(palette))}
	for _, style := range palette {
		s.sequences = append(s.sequences, style.sequences(c.depth))
	}
	return s
}

// Encode returns the bytes that update the terminal to the grid, or nil if nothing has changed. With
// repaint, it sends every cell. The grid is centred in the window, which must be at least as large.
// The bytes are valid until the next call.
func (s *Screen) Encode(grid *Grid, window Size, repaint bool) []byte {
	changed, repaint := s.diff(grid, window, repaint)
	if !changed {
		return nil
	}
	// The cursor and the style are unknown at the start, since the pacer's query follows each frame.
	out := &s.out
	*out = encoder{
		bytes: out.bytes[:0], rowMoves: s.capabilities.extended,
		left: (window.Columns - s.size.Columns) / 2, top: (window.Rows - s.size.Rows) / 2,
	}
	out.write(s.capabilities.ifExtended(beginUpdate))
	if repaint {
		// Write every cell of the background, because not all terminals erase to the selected colour.
		out.write(s.sequences[0].full + stripPadding(s.capabilities.entry.Clear))
		for y := range s.size.Rows {
			out.moveTo(0, y)
			for range s.size.Columns {
				out.glyph(Cell{})
			}
		}
	}
	for style, positions := range s.changed {
		if len(positions) > 0 {
			out.selectStyle(&s.sequences[style])
		}
		for _, p := range positions {
			x, y := int(p.x), int(p.y)
			cell := grid.At(x, y)
			out.moveTo(x, y)
			// Blank both halves of a wide glyph first, or some terminals keep what was under its second
			// half. Not at the right edge, where the cursor stops and would then step back too far.
			if cell.Wide && x+2 < s.size.Columns {
				out.write("  \b\b")
			}
			out.glyph(cell)
		}
	}
	out.write(resetStyle) // for the shell, in case the link drops after this frame
	out.write(s.capabilities.ifExtended(endUpdate))
	out.bytes = slices.Grow(out.bytes, maxQueryBytes)
	return out.bytes
}

// diff records the grid as displayed, and lists the cells to send in s.changed. It reports whether there is anything
// to send, and whether the terminal must be cleared first, as it must for repaint, the first frame and a new size.
func (s *Screen) diff(grid *Grid, window Size, repaint bool) (changed, cleared bool) {
	cleared = repaint || s.dirty == nil || grid.Size != s.size || window != s.window
	if cleared {
		s.window, s.size = window, grid.Size
		s.dirty = make(cellSet, len(grid.drawn))
		// The buffer never shrinks, so that a flood of resizes makes little garbage.
		columns, rows := s.shown.Size()
		s.shown.Resize(max(columns, s.size.Columns), max(rows, s.size.Rows))
		s.shown.Fill(' ', tcell.StyleDefault)
	}
	for style := range s.changed {
		s.changed[style] = s.changed[style][:0]
	}
	for i, word := range grid.drawn {
		s.dirty[i] |= word
	}
	for i := range s.dirty.all() {
		x, y := i%s.size.Columns, i/s.size.Columns
		cell, old := grid.cells[i], s.shownAt(x, y)
		if cell == old {
			continue
		}
		s.setShown(x, y, cell)
		if cell.Glyph == SecondHalf {
			continue
		}
		if cell.Glyph == Empty && !s.palette[old.Style].FillsCell {
			// The old glyph has probably moved to the next cell. Erasing it in its own style saves a cursor move.
			cell.Style = old.Style
		}
		s.changed[cell.Style] = append(s.changed[cell.Style], position{uint16(x), uint16(y)})
		changed = true
	}
	copy(s.dirty, grid.drawn)
	return changed || cleared, cleared
}

// shownAt returns the cell that the terminal displays at a position.
func (s *Screen) shownAt(x, y int) Cell {
	text, style, width := s.shown.Get(x, y)
	colour, _, _ := style.Decompose()
	switch colour {
	case emptyMarker:
		return Cell{}
	case secondHalfMarker:
		return Cell{Glyph: SecondHalf}
	}
	glyph, _ := utf8.DecodeRuneInString(text)
	return Cell{glyph, StyleID(colour - tcell.PaletteColor(0)), width > 1}
}

// setShown records that the terminal displays a cell at a position.
func (s *Screen) setShown(x, y int, cell Cell) {
	text, colour := "", emptyMarker
	switch cell.Glyph {
	case Empty:
	case SecondHalf:
		colour = secondHalfMarker
	default:
		text, colour = s.glyphString(cell.Glyph), tcell.PaletteColor(int(cell.Style))
	}
	s.shown.Put(x, y, text, tcell.StyleDefault.Foreground(colour))
}

// glyphString returns string(glyph) from a cache.
func (s *Screen) glyphString(glyph rune) string {
	text := s.glyphStrings[glyph]
	if text == "" {
		if len(s.glyphStrings) >= maxCachedGlyphs {
			clear(s.glyphStrings)
		}
		text = string(glyph)
		s.glyphStrings[glyph] = text
	}
	return text
}

// styleSequences holds the escape sequences that select a style. Which sequence is shortest depends on the previous style.
type styleSequences struct {
	full          string // works after any style
	afterPlain    string // after a style that has set only a foreground colour
	afterWeighted string // after a style that has also set bold or dim
	weighted      bool   // this style is bold or dim
	fillsCell     bool
}

// sequences returns the style's escape sequences for a colour depth. In colour, the
// background is black, so that the colours are also readable on a light terminal.
func (s Style) sequences(depth colourDepth) styleSequences {
	const normalWeight = "22;"
	parameters := []string{s.Monochrome, s.Colours8, s.Colours256}[depth]
	resetToBlack := []string{"0;", "0;40;", "0;48;5;16;"}[depth]
	sgr := func(prefix string) string {
		switch {
		case parameters == "":
			return resetStyle
		case depth == monochrome:
			prefix = resetToBlack // there is no colour to keep
		}
		return "\x1b[" + prefix + parameters + "m"
	}
	weighted := strings.HasPrefix(parameters, "1;") || strings.HasPrefix(parameters, "2;")
	return styleSequences{sgr(resetToBlack), sgr(""), sgr(normalWeight), weighted, s.FillsCell}
}

// encoder writes the bytes of one frame. Cursor moves make up most of those bytes, so
// the encoder tracks the cursor and uses the shortest move that is safe.
type encoder struct {
	bytes       []byte
	rowMoves    bool            // the terminal supports moves within a row
	left, top   int             // the frame's offset in the window
	row, column int             // of the cursor, counted from 1; 0 if unknown
	mayDrift    bool            // a non-ASCII glyph was written since the last move, and a terminal may give it another width
	lastGlyph   rune            // the glyph that bytes ends with, or 0 after an escape sequence
	style       *styleSequences // the selected style; nil if unknown
}

// write appends a sequence that leaves the cursor where it is.
func (e *encoder) write(sequence string) {
	e.bytes = append(e.bytes, sequence...)
	e.lastGlyph = 0
}

// selectStyle switches to a style with the shortest sequence that works after the current style.
func (e *encoder) selectStyle(style *styleSequences) {
	switch {
	case e.style != nil && e.style.full == style.full: // with few colours, many styles are the same
	case e.style == nil || e.style.fillsCell:
		e.write(style.full)
	case e.style.weighted:
		e.write(style.afterWeighted)
	default:
		e.write(style.afterPlain)
	}
	e.style = style
	if e.mayDrift {
		e.column = 0 // forces an absolute move
	}
}

// moveTo moves the cursor to a cell of the frame.
func (e *encoder) moveTo(x, y int) {
	row, column := e.top+y+1, e.left+x+1
	switch {
	case row == e.row && column == e.column:
		return
	case row != e.row || !e.rowMoves:
		e.bytes = appendMove(e.bytes, row, column)
	case e.mayDrift || column < e.column:
		e.bytes = appendNumbered(e.bytes, "\x1b[", column, "G")
	case column == e.column+1:
		e.write("\x1b[C")
	default:
		e.bytes = appendNumbered(e.bytes, "\x1b[", column-e.column, "C")
	}
	e.row, e.column = row, column
	e.mayDrift = false
	e.lastGlyph = 0
}

// glyph draws a cell at the cursor.
func (e *encoder) glyph(cell Cell) {
	glyph := cmp.Or(cell.Glyph, ' ')
	// A non-ASCII glyph can overhang a neighbouring blank and leave a trail, because xterm clips only at
	// the ends of a run of text. A NUL ends the run, and is otherwise ignored.
	if glyph == ' ' && e.lastGlyph >= utf8.RuneSelf || e.lastGlyph == ' ' && glyph >= utf8.RuneSelf {
		e.write("\x00")
	}
	e.bytes = utf8.AppendRune(e.bytes, glyph)
	e.lastGlyph = glyph
	e.column++
	if glyph >= utf8.RuneSelf {
		e.mayDrift = true
	}
	if cell.Wide {
		e.column = 0 // terminals disagree about where the cursor is now
	}
}

// appendMove appends the sequence that moves the cursor to a row and column, both counted from 1.
func appendMove(dst []byte, row, column int) []byte {
	dst = appendNumbered(dst, "\x1b[", row, ";")
	return appendNumbered(dst, "", column, "H")
}

// appendNumbered appends a decimal number between a prefix and a suffix.
func appendNumbered(dst []byte, prefix string, n int, suffix string) []byte {
	dst = strconv.AppendInt(append(dst, prefix...), int64(n), 10)
	return append(dst, suffix...)
}
