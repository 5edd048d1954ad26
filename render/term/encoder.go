package term

import (
	"cmp"
	"strconv"
	"unicode/utf8"
)

// encoder writes the bytes of a frame. Moves make up most of them, so it
// follows the cursor and takes the shortest that is safe.
type encoder struct {
	bytes       []byte
	shortMoves  bool // the terminal can move within a row
	row, column int  // of the cursor, from 1; 0 while unknown
	drifting    bool // since the last move, a glyph has passed whose width a terminal may dispute
	last        rune // the glyph that the bytes end with, or 0
}

// begin starts a frame in the memory of the last. The pacer's query has moved the cursor since.
func (e *encoder) begin() {
	e.bytes = e.bytes[:0]
	e.row = 0
}

// write adds a sequence that leaves the cursor where it is.
func (e *encoder) write(sequence string) {
	e.bytes = append(e.bytes, sequence...)
	e.last = 0
}

// moveTo takes a place counted from 0.
func (e *encoder) moveTo(x, y int) {
	row, column := y+1, x+1
	switch {
	case row == e.row && column == e.column:
		return
	case row != e.row || !e.shortMoves:
		e.bytes = appendMove(e.bytes, row, column)
	case e.drifting || column < e.column:
		e.command(column, 'G')
	case column == e.column+1:
		e.write("\x1b[C")
	default:
		e.command(column-e.column, 'C')
	}
	e.row, e.column = row, column
	e.drifting = false
	e.last = 0
}

// distrust makes the next glyph find its column anew, if that is in doubt.
func (e *encoder) distrust() {
	if e.drifting {
		e.column = 0
	}
}

// glyph draws a cell at the cursor. To wipe is to blank both halves of a wide one first.
func (e *encoder) glyph(cell Cell, wipe bool) {
	if wipe {
		e.write("  \b\b") // some terminals would keep what the second half covers
	}
	glyph := cmp.Or(cell.Glyph, ' ')
	if stains(e.last, glyph) || stains(glyph, e.last) {
		e.write(runBreak)
	}
	e.bytes = utf8.AppendRune(e.bytes, glyph)
	e.last = glyph
	e.column++
	if cell.Glyph >= utf8.RuneSelf {
		e.drifting = true
	}
	if cell.Wide {
		e.distrust()
	}
}

// runBreak is a byte that terminals ignore. xterm clips a run of text as a whole, and ends one here.
const runBreak = "\x00"

// stains reports whether a glyph may overhang a blank in its run, where nothing would wipe the stain.
func stains(glyph, neighbour rune) bool { return glyph >= utf8.RuneSelf && neighbour == ' ' }

func (e *encoder) command(parameter int, final byte) {
	e.write("\x1b[")
	e.bytes = strconv.AppendInt(e.bytes, int64(parameter), 10)
	e.bytes = append(e.bytes, final)
}

// appendMove takes a place counted from 1.
func appendMove(bytes []byte, row, column int) []byte {
	bytes = append(bytes, "\x1b["...)
	bytes = strconv.AppendInt(bytes, int64(row), 10)
	bytes = append(bytes, ';')
	bytes = strconv.AppendInt(bytes, int64(column), 10)
	return append(bytes, 'H')
}
