package render

import (
	"cmp"
	"slices"
	"strconv"
	"unicode"

	"github.com/rivo/uniseg"

	safetext "ghostfire/internal/text"
	"ghostfire/render/term"
)

// line is a row of styled text with one element for each cell, so its length is its width. Any
// string is safe to add: characters that are not visible are dropped or replaced, so no escape
// sequence can reach the terminal. Like append, the methods may reuse the memory of their receiver.
type line []term.Cell

// lineCapacity is room for the widest row of the HUD.
const lineCapacity = maxHUDWidth + 8

// text returns a new line of styled cells. Each part is a string, an int32, another line, or a styleID for the parts
// after it. The line stays on the stack unless the caller stores or returns it, which is how the HUD avoids allocating.
func text(parts ...any) line { return make(line, 0, lineCapacity).add(parts...) }

// add appends parts to the line. A part is a string, an int32 to be written in decimal, another line,
// or a styleID that applies to the strings and numbers after it. Each call starts in styleText.
func (l line) add(parts ...any) line {
	style := styleText
	for _, part := range parts {
		switch part := part.(type) {
		case styleID:
			style = part
		case string:
			l = l.addString(part, style)
		case int32:
			digits := strconv.AppendInt(make([]byte, 0, len("-2147483648")), int64(part), 10)
			l = l.addString(string(digits), style)
		case line:
			l = append(l, part...)
		default:
			panic("render: unsupported part of a line")
		}
	}
	return l
}

// addString appends a cell for each visible character of s. A character that is two cells wide is followed by a
// placeholder cell, so that the length of the line equals its width on the screen.
func (l line) addString(s string, style styleID) line {
	for _, r := range s {
		glyph, width := printable(r)
		if width > 0 {
			l = append(l, term.Cell{Glyph: glyph, Style: style, Wide: width > 1})
		}
		l = l.addRepeated(term.SecondHalf, width-1, style) // adds nothing unless the width is 2
	}
	return l
}

// addRepeated appends a glyph count times. The count may be negative.
func (l line) addRepeated(glyph rune, count int, style styleID) line {
	for range count {
		l = append(l, term.Cell{Glyph: glyph, Style: style})
	}
	return l
}

// padTo appends spaces until the line has at least the given width.
func (l line) padTo(width int, style styleID) line { return l.addRepeated(' ', width-len(l), style) }

// addRight appends a string or a number, right-aligned in a field of at least the given width.
func (l line) addRight(value any, width int, style styleID) line {
	field := text(style, value)
	return l.addRepeated(' ', width-len(field), style).add(field)
}

// addShortened appends a string. If the string is wider than the given width, its end is replaced with an ellipsis.
func (l line) addShortened(s string, width int, style styleID) line {
	field := text(style, s)
	if len(field) > width {
		field = field.cut(width-1).add(style, "…")
	}
	return l.add(field)
}

// addBar appends a bar of the given width that is filled in the proportion value/maxValue, and padded with dots. It
// rounds up, so that the bar is empty only when the value is zero.
func (l line) addBar(value, maxValue int32, width int, glyph rune, style styleID) line {
	filled := 0
	if value > 0 && maxValue > 0 {
		filled = min(width, (int(value)*width-1)/int(maxValue)+1) // value*width/maxValue, rounded up
	}
	return l.addRepeated(glyph, filled, style).addRepeated('·', width-filled, styleFaint)
}

// cut returns as much of the line as fits in the width, without splitting a wide glyph.
func (l line) cut(width int) line {
	width = clamp(width, 0, len(l))
	if width > 0 && l[width-1].Wide {
		width--
	}
	return l[:width]
}

// wrap breaks a copy of the line into rows of at most the given width, at spaces where possible. The space at a break
// is dropped.
func (l line) wrap(width int) (rows []line) {
	rest := slices.Clone(l)
	width = max(width, 2) // so that a wide glyph fits
	for len(rest) > width {
		rowEnd := len(rest.cut(width))
		nextRowStart := rowEnd
		// Look back for the last space. Without a space, the row ends in the middle of a word.
		for i := rowEnd; i > 0; i-- {
			if rest[i].Glyph == ' ' {
				rowEnd, nextRowStart = i, i+1
				break
			}
		}
		rows = append(rows, slices.Clip(rest[:rowEnd]))
		rest = rest[nextRowStart:]
	}
	return append(rows, rest)
}

// printable returns the glyph to draw for a character, and the glyph's width in cells. Terminals disagree about
// combining marks and joiners, so those have width 0 and are not drawn. Any other character that is unsafe, or whose
// width terminals disagree about, becomes a question mark.
func printable(r rune) (glyph rune, width int) {
	switch {
	case ' ' <= r && r <= '~', asciiFallbacks[r] != 0: // ASCII, or one of the game's own glyphs
		return r, 1
	case unicode.In(r, unicode.Mark, unicode.Cf): // Cf is the invisible formatting characters
		return r, 0
	case unicode.IsSpace(r):
		return ' ', 1
	}
	width = uniseg.StringWidth(string(r))
	if width > 2 || !safetext.Is(r) || unicode.Is(unicode.Regional_Indicator, r) { // regional indicators pair up into flags
		return '?', 1
	}
	return r, width
}

// clamp limits a value to the range from low to high. If that range is empty, it returns low.
func clamp[T cmp.Ordered](value, low, high T) T { return max(low, min(value, high)) }
