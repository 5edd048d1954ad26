package render

import (
	"cmp"
	"strings"
	"unicode"

	"ghostfire/render/term"
)

// canvas is a rectangular part of a grid. Its methods take coordinates relative to its top left
// corner, and drop whatever lies outside it. If the grid is not Unicode, glyphs are replaced with ASCII.
//
// The methods that run for every cell have pointer receivers, because copying the canvas is measurably slower.
type canvas struct {
	grid                     *term.Grid
	left, top, width, height int
}

// newCanvas returns a canvas that covers a whole grid.
func newCanvas(grid *term.Grid) canvas { return canvas{grid, 0, 0, grid.Size.Columns, grid.Size.Rows} }

// sub returns a canvas at a position relative to c. It may extend beyond c.
func (c canvas) sub(x, y, width, height int) canvas {
	return canvas{c.grid, c.left + x, c.top + y, width, height}
}

// rows returns a canvas as wide as c that starts at row y.
func (c canvas) rows(y, height int) canvas { return c.sub(0, y, c.width, height) }

// cutBottom removes rows from the bottom of c, and returns them as a canvas.
func (c *canvas) cutBottom(height int) canvas {
	c.height -= height
	return c.rows(c.height, height)
}

// centred returns a canvas in the middle of c, reduced to fit if necessary.
func (c canvas) centred(width, height int) canvas {
	width, height = min(width, c.width), min(height, c.height)
	return c.sub((c.width-width)/2, (c.height-height)/2, width, height)
}

// contains reports whether a position, relative to the top left corner, is inside the canvas.
func (c *canvas) contains(x, y int) bool { return x >= 0 && y >= 0 && x < c.width && y < c.height }

// at returns a cell, or an empty cell for a position outside the canvas.
func (c *canvas) at(x, y int) term.Cell {
	if !c.contains(x, y) {
		return term.Cell{}
	}
	return c.grid.At(c.left+x, c.top+y)
}

// set draws a glyph that is one cell wide, unless the position is outside the canvas. On a terminal without Unicode it
// draws an ASCII substitute.
func (c *canvas) set(x, y int, glyph rune, style styleID) {
	if !c.contains(x, y) {
		return
	}
	if !c.grid.Unicode && glyph > unicode.MaxASCII {
		glyph = cmp.Or(asciiFallbacks[glyph], '?')
	}
	c.grid.Put(c.left+x, c.top+y, term.Cell{Glyph: glyph, Style: style})
}

// fill draws the same glyph in every cell of the canvas.
func (c canvas) fill(glyph rune, style styleID) {
	for y := range c.height {
		for x := range c.width {
			c.set(x, y, glyph, style)
		}
	}
}

// clear empties every cell of the canvas.
func (c canvas) clear() { c.fill(term.Empty, styleText) }

// box clears the canvas and draws a border along its edges.
func (c canvas) box(style styleID) {
	c.clear()
	c.border(style)
}

// border draws lines along the edges of the canvas.
func (c canvas) border(style styleID) {
	c.rows(0, 1).fill('─', style)
	c.rows(c.height-1, 1).fill('─', style)
	c.sub(0, 0, 1, c.height).fill('│', style)
	c.sub(c.width-1, 0, 1, c.height).fill('│', style)
	c.corners(0, 0, c.width-1, c.height-1, style)
}

// corners draws the four corners of a rectangle.
func (c canvas) corners(left, top, right, bottom int, style styleID) {
	c.set(left, top, '┌', style)
	c.set(right, top, '┐', style)
	c.set(left, bottom, '└', style)
	c.set(right, bottom, '┘', style)
}

// write draws as much of a line as fits in row y. It starts at column x, or at column 0 if x is negative. A wide glyph
// takes two cells of the line: the glyph itself, and then a term.SecondHalf placeholder.
func (c canvas) write(x, y int, content line) {
	x = max(0, x)
	for i, cell := range content.cut(c.width - x) {
		switch {
		case cell.Glyph == term.SecondHalf && c.grid.Unicode: // already drawn with the first half
		case cell.Glyph == term.SecondHalf: // in ASCII, a wide glyph becomes two question marks
			c.set(x+i, y, '?', cell.Style)
		case cell.Wide && c.grid.Unicode && c.contains(x, y): // set handles only narrow glyphs
			c.grid.Put(c.left+x+i, c.top+y, cell)
		default:
			c.set(x+i, y, cell.Glyph, cell.Style)
		}
	}
}

// writeCentred draws a line in the middle of row y.
func (c canvas) writeCentred(y int, l line) { c.write((c.width-len(l))/2, y, l) }

// writeRight draws a line at the right end of row y.
func (c canvas) writeRight(y int, l line) { c.write(c.width-len(l), y, l) }

// gridLines returns a grid's rows as text, without trailing spaces. It skips the placeholder cell that follows each
// wide glyph.
func gridLines(grid *term.Grid) (lines []string) {
	for y := range grid.Size.Rows {
		var row []rune
		for x := range grid.Size.Columns {
			if glyph := grid.At(x, y).Glyph; glyph != term.SecondHalf {
				row = append(row, cmp.Or(glyph, ' ')) // an empty cell has glyph 0
			}
		}
		lines = append(lines, strings.TrimRight(string(row), " "))
	}
	return lines
}

// asciiFallbacks maps each non-ASCII glyph that the game draws to its ASCII replacement.
var asciiFallbacks = parseGlyphPairs(`
	─- │| ┌+ ┐+ └+ ┘+ ═= ━= ≡=
	█# ▀" ▄m ▓# ▒% ░: ■#
	▁_ ▂. ▃, ▅= ▆* ▇%
	·. •. ×x ≈~ °' …~ †+ »> «< ж% ¤+
	►@ ◢@ ▼@ ◣@ ◄@ ◤@ ▲@ ◥@
	▻& ◿& ▽& ◺& ◅& ◸& △& ◹&
	→> ↘\ ↓v ↙/ ←< ↖\ ↑^ ↗/`)

// parseGlyphPairs splits text into words of two characters, and maps the first character of each word to the second.
func parseGlyphPairs(text string) map[rune]rune {
	pairs := map[rune]rune{}
	for word := range strings.FieldsSeq(text) {
		pair := []rune(word)
		pairs[pair[0]] = pair[1]
	}
	return pairs
}
