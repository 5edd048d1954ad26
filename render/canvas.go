package render

import (
	"cmp"
	"strings"
	"unicode"

	"ghostfire/render/term"
)

// rect is an area of cells.
type rect struct{ x, y, width, height int }

func (r rect) right() int  { return r.x + r.width }
func (r rect) bottom() int { return r.y + r.height }

func (r rect) contains(x, y int) bool {
	return x >= r.x && y >= r.y && x < r.right() && y < r.bottom()
}

// centred returns an area in the middle of r, cut down to fit.
func (r rect) centred(width, height int) rect {
	width, height = min(width, r.width), min(height, r.height)
	return rect{r.x + (r.width-width)/2, r.y + (r.height-height)/2, width, height}
}

// canvas draws on a grid. Whatever is drawn beyond its edges is dropped, and
// without Unicode each glyph gives way to its stand-in.
type canvas struct{ *term.Grid }

func (c *canvas) bounds() rect { return rect{0, 0, c.Size.Columns, c.Size.Rows} }

// set draws a glyph that is one cell wide.
func (c *canvas) set(x, y int, glyph rune, ink ink) { c.Put(x, y, c.cell(glyph, ink)) }

func (c *canvas) cell(glyph rune, ink ink) term.Cell {
	if !c.Unicode && glyph > unicode.MaxASCII {
		glyph = cmp.Or(standIns[glyph], '?')
	}
	return term.Cell{Glyph: glyph, Style: ink}
}

func (c *canvas) fill(area rect, glyph rune, ink ink) {
	cell := c.cell(glyph, ink)
	for y := area.y; y < area.bottom(); y++ {
		for x := area.x; x < area.right(); x++ {
			c.Put(x, y, cell)
		}
	}
}

// box empties an area and frames it.
func (c *canvas) box(area rect, ink ink) {
	c.fill(area, term.Empty, inkText)
	c.outline(area, ink)
}

// outline draws the edges of an area.
func (c *canvas) outline(area rect, ink ink) {
	c.fill(rect{area.x, area.y, area.width, 1}, '─', ink)
	c.fill(rect{area.x, area.bottom() - 1, area.width, 1}, '─', ink)
	c.fill(rect{area.x, area.y, 1, area.height}, '│', ink)
	c.fill(rect{area.right() - 1, area.y, 1, area.height}, '│', ink)
	c.set(area.x, area.y, '┌', ink)
	c.set(area.right()-1, area.y, '┐', ink)
	c.set(area.x, area.bottom()-1, '└', ink)
	c.set(area.right()-1, area.bottom()-1, '┘', ink)
}

// lines returns the glyphs, without trailing spaces.
func (c *canvas) lines() []string {
	lines := make([]string, c.Size.Rows)
	for y := range lines {
		var line strings.Builder
		for x := range c.Size.Columns {
			if cell := c.At(x, y); cell.Glyph != term.SecondHalf {
				line.WriteRune(cmp.Or(cell.Glyph, ' '))
			}
		}
		lines[y] = strings.TrimRight(line.String(), " ")
	}
	return lines
}

// standIns has the ASCII for each other glyph that the game draws.
var standIns = map[rune]rune{
	'─': '-', '│': '|', '┌': '+', '┐': '+', '└': '+', '┘': '+', '═': '=', '━': '=', '≡': '=',
	'█': '#', '▀': '"', '▄': 'm', '▓': '#', '▒': '%', '░': ':', '■': '#',
	'▁': '_', '▂': '.', '▃': ',', '▅': '=', '▆': '*', '▇': '%',
	'·': '.', '•': '.', '×': 'x', '≈': '~', '°': '\'', '…': '~',
	'†': '+', '»': '>', '«': '<', 'ж': '%', '¤': '+',
	'►': '@', '◢': '@', '▼': '@', '◣': '@', '◄': '@', '◤': '@', '▲': '@', '◥': '@',
	'▻': '&', '◿': '&', '▽': '&', '◺': '&', '◅': '&', '◸': '&', '△': '&', '◹': '&',
	'→': '>', '↘': '\\', '↓': 'v', '↙': '/', '←': '<', '↖': '\\', '↑': '^', '↗': '/',
}
