package render

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"ghostfire/internal/text"
	"ghostfire/render/term"
)

// span is text in one ink. Any text is safe to draw: what is not a visible
// character is dropped or replaced, so no escape sequence reaches the terminal.
type span struct {
	text string
	ink  ink
}

// printable returns what is drawn for a character, and in how many cells.
// Terminals disagree about marks and joiners, so those take none.
func printable(r rune) (glyph rune, width int) {
	switch {
	case ' ' <= r && r <= '~', standIns[r] != 0:
		return r, 1
	case unicode.In(r, unicode.Mark, unicode.Cf):
		return r, 0
	case unicode.IsSpace(r):
		return ' ', 1
	case !text.Is(r) || unicode.Is(unicode.Regional_Indicator, r):
		return '?', 1
	}
	if width := uniseg.StringWidth(string(r)); width <= 2 {
		return r, width
	}
	return '?', 1
}

func textWidth(text string) (cells int) {
	for _, r := range text {
		_, width := printable(r)
		cells += width
	}
	return cells
}

func spansWidth(spans []span) (cells int) {
	for _, s := range spans {
		cells += textWidth(s.text)
	}
	return cells
}

// cut splits text after as much as fits in the cells.
func cut(text string, cells int) (head, rest string) {
	for i, r := range text {
		_, width := printable(r)
		cells -= width
		if cells < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func shorten(text string, cells int) string {
	head, ellipsis := abridge(text, cells)
	return head + ellipsis
}

// abridge returns the text, or if that does not fit in the cells its start and an ellipsis.
func abridge(text string, cells int) (head, ellipsis string) {
	if _, rest := cut(text, cells); rest == "" {
		return text, ""
	}
	head, _ = cut(text, cells-1)
	return head, "…"
}

// wrapRows breaks text into rows of at most so many cells, at spaces where it can.
func wrapRows(text string, cells int, ink ink) (rows []span) {
	for {
		head, rest := cut(text, max(cells, 2))
		if rest == "" {
			return append(rows, span{head, ink})
		}
		if space := strings.LastIndexByte(text[:len(head)+1], ' '); space > 0 {
			head, rest = text[:space], text[space+1:]
		}
		rows = append(rows, span{head, ink})
		text = rest
	}
}

// write draws spans in row y of an area from its left edge, cut off at its right.
func (c *canvas) write(area rect, y int, spans ...span) {
	x, limit := area.x, min(area.right(), c.Size.Columns)
	if !area.contains(x, y) || !c.bounds().contains(x, y) {
		return
	}
	for _, s := range spans {
		for _, r := range s.text {
			glyph, width := printable(r)
			switch {
			case x+width > limit:
				return
			case width == 2 && c.Unicode:
				c.Put(x, y, term.Cell{Glyph: glyph, Style: s.ink, Wide: true})
			default:
				c.fill(rect{x, y, width, 1}, glyph, s.ink)
			}
			x += width
		}
	}
}

func (c *canvas) writeCentred(area rect, y int, spans ...span) {
	c.write(area.centred(spansWidth(spans), area.height), y, spans...)
}

func (c *canvas) writeRight(area rect, y int, spans ...span) {
	width := min(spansWidth(spans), area.width)
	c.write(rect{area.right() - width, area.y, width, area.height}, y, spans...)
}
