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

	shown          tcell.CellBuffer // what the terminal displays
	glyphStrings   map[rune]string  // tcell takes strings, and converting each glyph would allocate
	dirty          cellSet          // the cells that may differ from the next frame; nil before the first frame
	changedByStyle [][]position     // for each style, the cells to send in that style

	out encoder
}

// position is a cell's column and row in the frame.
type position struct{ x, y uint16 }

// NewScreen returns a screen for a terminal that has yet to display a frame.
func NewScreen(c Capabilities, palette []Style) *Screen {
	s := &Screen{capabilities: c, palette: palette, glyphStrings: map[rune]string{}, changedByStyle: make([][]position, len(palette))}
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
	// Start with the cursor and the style unknown, because other sequences are sent between frames.
	out := &s.out
	*out = encoder{
		bytes: out.bytes[:0], canMoveInRow: s.capabilities.ignoresUnknownSequences,
		left: (window.Columns - s.size.Columns) / 2, top: (window.Rows - s.size.Rows) / 2,
	}
	out.write(s.capabilities.ifSafeToSend(beginUpdate))
	if repaint {
		// Write every cell of the background, because not all terminals erase to the selected colour.
		out.write(s.sequences[0].full + stripPadding(s.capabilities.entry.Clear))
		for y := range s.size.Rows {
			out.moveTo(0, y)
			for range s.size.Columns {
				out.writeCell(Cell{})
			}
		}
	}
	// Send the changed cells grouped by style, so that each style is selected only once.
	for style, positions := range s.changedByStyle {
		if len(positions) > 0 {
			out.selectStyle(&s.sequences[style])
		}
		for _, pos := range positions {
			x, y := int(pos.x), int(pos.y)
			cell := grid.At(x, y)
			out.moveTo(x, y)
			// Blank both halves of a wide glyph first, or some terminals keep what was under its second
			// half. Not at the right edge, where the cursor stops and would then step back too far.
			if cell.Wide && x+2 < s.size.Columns {
				out.write("  \b\b")
			}
			out.writeCell(cell)
		}
	}
	out.write(resetStyle) // for the shell, in case the link drops after this frame
	out.write(s.capabilities.ifSafeToSend(endUpdate))
	out.bytes = slices.Grow(out.bytes, maxQueryBytes) // room for the queries that the caller appends
	return out.bytes
}

// diff compares the grid with what the terminal displays, lists the cells that differ in s.changedByStyle, and records
// the grid as displayed. It reports whether there is anything to send, and whether the terminal must be cleared first.
// Clearing is needed if repaint is set, on the first frame, and after a change of size.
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
	for style := range s.changedByStyle {
		s.changedByStyle[style] = s.changedByStyle[style][:0]
	}
	// Only the cells that the previous frame or this frame drew on can differ. Both are bit sets, so take their union.
	for i, word := range grid.drawn {
		s.dirty[i] |= word
	}
	for i := range s.dirty.all() {
		x, y := i%s.size.Columns, i/s.size.Columns // cells are indexed row by row
		cell, old := grid.cells[i], s.shownAt(x, y)
		if cell == old {
			continue
		}
		s.setShown(x, y, cell)
		if cell.Glyph == SecondHalf {
			continue // it is sent with the wide glyph to its left
		}
		if cell.Glyph == Empty && !s.palette[old.Style].FillsCell {
			// The old glyph has probably moved to the next cell. Erasing it in its own style saves a cursor move.
			cell.Style = old.Style
		}
		s.changedByStyle[cell.Style] = append(s.changedByStyle[cell.Style], position{uint16(x), uint16(y)})
		changed = true
	}
	copy(s.dirty, grid.drawn) // for the next frame
	return changed || cleared, cleared
}

// shownAt returns the cell that the terminal displays at a position. The cell is stored in a tcell buffer, whose
// foreground colour encodes the index of the style, or marks an empty cell or the second half of a wide glyph.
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

// setShown records that the terminal displays a cell at a position. The cell is stored in a tcell buffer, whose
// foreground colour encodes the index of the style, or marks an empty cell or the second half of a wide glyph.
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

// glyphString returns string(glyph) from a cache, which avoids an allocation. A full cache is emptied.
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

// sequences returns the escape sequences that select the style at a colour depth: a full sequence that works after any
// style, and two shorter sequences that rely on the previous style. In colour, the background is black, so that the
// colours are also readable on a light terminal.
func (s Style) sequences(depth colourDepth) styleSequences {
	const bold, dim, normalWeight = "1;", "2;", "22;"
	// Both lists are indexed by the depth. In the ANSI (SGR) parameters, 0 resets the style, and 40 and 48;5;16 select
	// a black background.
	parameters := []string{s.Monochrome, s.Colours8, s.Colours256}[depth]
	resetToBlack := []string{"0;", "0;40;", "0;48;5;16;"}[depth]
	withPrefix := func(prefix string) string {
		switch {
		case parameters == "":
			return resetStyle
		case depth == monochrome:
			prefix = resetToBlack // there is no colour to keep
		}
		return "\x1b[" + prefix + parameters + "m"
	}
	weighted := strings.HasPrefix(parameters, bold) || strings.HasPrefix(parameters, dim)
	return styleSequences{
		full: withPrefix(resetToBlack), afterPlain: withPrefix(""), afterWeighted: withPrefix(normalWeight),
		weighted: weighted, fillsCell: s.FillsCell,
	}
}

// encoder writes the bytes of one frame. Cursor moves make up most of those bytes, so
// the encoder tracks the cursor and uses the shortest move that is safe.
type encoder struct {
	bytes          []byte
	canMoveInRow   bool            // the terminal supports moves within a row
	left, top      int             // the frame's offset in the window
	row, column    int             // of the cursor, counted from 1; 0 if unknown
	columnMayBeOff bool            // a non-ASCII glyph was written since the last move, and a terminal may give it another width
	lastGlyph      rune            // the glyph that bytes ends with, or 0 after an escape sequence
	style          *styleSequences // the selected style; nil if unknown
}

// unknownColumn is the value of encoder.column when the cursor may be anywhere in its row.
const unknownColumn = 0

// write appends a sequence that leaves the cursor where it is.
func (e *encoder) write(sequence string) {
	e.bytes = append(e.bytes, sequence...)
	e.lastGlyph = 0
}

// selectStyle switches to a style with the shortest sequence that works after the current style.
func (e *encoder) selectStyle(style *styleSequences) {
	switch {
	case e.style != nil && e.style.full == style.full: // with few colours, many styles are the same
	case e.style == nil || e.style.fillsCell: // the background must be reset
		e.write(style.full)
	case e.style.weighted: // bold or dim must be turned off
		e.write(style.afterWeighted)
	default:
		e.write(style.afterPlain)
	}
	e.style = style
	if e.columnMayBeOff { // the terminal may have given a recent glyph another width, so force an absolute move
		e.column = unknownColumn
	}
}

// moveTo moves the cursor to a cell of the frame, with the shortest escape sequence that is safe.
func (e *encoder) moveTo(x, y int) {
	row, column := e.top+y+1, e.left+x+1 // in the window, where the terminal counts from 1
	switch {
	case row == e.row && column == e.column:
		return
	case row != e.row || !e.canMoveInRow: // to an absolute row and column
		e.bytes = appendMove(e.bytes, row, column)
	case e.columnMayBeOff || column < e.column: // to an absolute column
		e.bytes = appendNumbered(e.bytes, "\x1b[", column, "G")
	case column == e.column+1: // one cell to the right
		e.write("\x1b[C")
	default: // several cells to the right
		e.bytes = appendNumbered(e.bytes, "\x1b[", column-e.column, "C")
	}
	e.row, e.column = row, column
	e.columnMayBeOff = false
	e.lastGlyph = 0
}

// writeCell writes a cell's glyph at the cursor, or a space for an empty cell, and tracks where that leaves the cursor.
func (e *encoder) writeCell(cell Cell) {
	glyph := cmp.Or(cell.Glyph, ' ')
	// A non-ASCII glyph can overhang a neighbouring blank and leave a trail, because xterm clips only at
	// the ends of a run of text. A NUL ends the run, and is otherwise ignored.
	// RuneSelf is the first non-ASCII rune.
	if glyph == ' ' && e.lastGlyph >= utf8.RuneSelf || e.lastGlyph == ' ' && glyph >= utf8.RuneSelf {
		e.write("\x00")
	}
	e.bytes = utf8.AppendRune(e.bytes, glyph)
	e.lastGlyph = glyph
	e.column++
	if glyph >= utf8.RuneSelf {
		e.columnMayBeOff = true // a terminal may give a glyph outside ASCII another width
	}
	if cell.Wide {
		e.column = unknownColumn // terminals disagree about where the cursor is now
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
