package term

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

// shortenMoves rewrites tcell's cursor moves, which are all absolute and make up most of a frame.
// A move within a row needs no row. It is relative only after ASCII, whose width no terminal disputes.
func shortenMoves(frame []byte) []byte {
	short := make([]byte, 0, len(frame))
	row, column := 0, 0 // of the cursor, from 1; 0 while unknown
	first, rest, more := bytes.Cut(frame, csi)
	for short = append(short, first...); more; {
		var part []byte
		part, rest, more = bytes.Cut(rest, csi)
		toRow, toColumn, text, isMove := cutMove(part)
		switch {
		case !isMove:
			short, row = append(append(short, csi...), part...), 0
			continue
		case toRow != row:
			short = fmt.Appendf(short, "\x1b[%d;%dH", toRow, toColumn)
		case column == 0 || toColumn <= column:
			short = fmt.Appendf(short, "\x1b[%dG", toColumn)
		case toColumn == column+1:
			short = append(short, "\x1b[C"...)
		default:
			short = fmt.Appendf(short, "\x1b[%dC", toColumn-column)
		}
		short = append(short, text...)
		row, column = toRow, toColumn+len(text)
		if slices.ContainsFunc(text, func(b byte) bool { return b < ' ' || b > '~' }) {
			column = 0
		}
	}
	return short
}

var csi = []byte("\x1b[")

// cutMove reads "ROW;COLUMNH" from the start of what follows a CSI.
func cutMove(part []byte) (row, column int, text []byte, ok bool) {
	place, text, found := bytes.Cut(part, []byte("H"))
	rowDigits, columnDigits, _ := bytes.Cut(place, []byte(";"))
	row, rowErr := strconv.Atoi(string(rowDigits))
	column, columnErr := strconv.Atoi(string(columnDigits))
	return row, column, text, found && rowErr == nil && columnErr == nil
}
