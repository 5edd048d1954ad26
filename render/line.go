package render

import (
	"strconv"
	"strings"

	"ghostfire/render/term"
)

// line builds a row of spans from parts of strings that exist already, so that
// the gauges of a frame make no garbage.
type line []span

// lineSpans is room for the longest row of gauges. A line made with it stays on the stack.
const lineSpans = 64

// strip is one glyph, repeated across the widest grid.
type strip string

func newStrip(glyph string) strip { return strip(strings.Repeat(glyph, term.MaxColumns)) }

func (s strip) take(cells int) string { return string(s[:max(0, cells)*len(s)/term.MaxColumns]) }

var (
	blanks  = newStrip(" ")
	dots    = newStrip("·")
	squares = newStrip("■")
	rules   = newStrip("━")
	crosses = newStrip("+")
	arcs    = newStrip(")")
)

func (l line) text(text string, ink ink) line { return append(l, span{text, ink}) }

// padded adds text, and blanks after it up to so many cells.
func (l line) padded(text string, cells int, ink ink) line {
	return l.text(text, ink).text(blanks.take(cells-textWidth(text)), ink)
}

// shortened adds as much of the text as fits in the cells.
func (l line) shortened(text string, cells int, ink ink) line {
	head, ellipsis := abridge(text, cells)
	return l.text(head, ink).text(ellipsis, ink)
}

// number adds blanks up to so many cells, and then the digits.
func (l line) number(n int32, cells int, ink ink) line {
	const symbols = "-0123456789"
	digits := strconv.AppendInt(make([]byte, 0, len("-2147483648")), int64(n), 10)
	l = l.text(blanks.take(cells-len(digits)), ink)
	for _, digit := range digits {
		l = l.text(symbols[strings.IndexByte(symbols, digit):][:1], ink)
	}
	return l
}

// bar rounds up, so that it is empty only at zero.
func (l line) bar(value, full int64, cells int, glyphs strip, ink ink) line {
	filled := 0
	if value > 0 && full > 0 {
		filled = int((min(value, full)*int64(cells)-1)/full) + 1
	}
	filled = min(filled, cells)
	return l.text(glyphs.take(filled), ink).text(dots.take(cells-filled), inkFaint)
}
