package term

import (
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"
)

// shown is the picture that the terminal has, in tcell's grid. A cell's
// foreground there is its ink, or one of the marks below.
type shown struct {
	cells tcell.CellBuffer
	texts map[rune]string // tcell takes strings, and making one for each cell would allocate
}

const (
	markEmpty      = tcell.ColorDefault
	markSecondHalf = tcell.ColorReset
	// maxTexts is several times the glyphs of a game. Only peers' names can add more.
	maxTexts = 512
)

// reset empties the picture. The grid never shrinks, so a flood of resizes makes little garbage.
func (s *shown) reset(size Size) {
	columns, rows := s.cells.Size()
	s.cells.Resize(max(columns, size.Columns), max(rows, size.Rows))
	s.cells.Fill(' ', tcell.StyleDefault.Foreground(markEmpty))
}

func (s *shown) at(x, y int) Cell {
	text, style, width := s.cells.Get(x, y)
	colour, _, _ := style.Decompose()
	switch colour {
	case markEmpty:
		return Cell{}
	case markSecondHalf:
		return Cell{Glyph: SecondHalf}
	}
	glyph, _ := utf8.DecodeRuneInString(text)
	return Cell{Glyph: glyph, Ink: Ink(colour - tcell.PaletteColor(0)), Wide: width > 1}
}

func (s *shown) put(x, y int, cell Cell) {
	switch cell.Glyph {
	case Empty:
		s.cells.Put(x, y, "", tcell.StyleDefault.Foreground(markEmpty))
	case SecondHalf:
		s.cells.Put(x, y, "", tcell.StyleDefault.Foreground(markSecondHalf))
	default:
		s.cells.Put(x, y, s.text(cell.Glyph), tcell.StyleDefault.Foreground(tcell.PaletteColor(int(cell.Ink))))
	}
}

func (s *shown) text(glyph rune) string {
	text, known := s.texts[glyph]
	if known {
		return text
	}
	if s.texts == nil || len(s.texts) >= maxTexts {
		s.texts = map[rune]string{}
	}
	s.texts[glyph] = string(glyph)
	return s.texts[glyph]
}
