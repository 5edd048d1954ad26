package render

import (
	"cmp"
	"strings"
	"unicode"
)

// cell is one place on a canvas.
type cell struct {
	glyph rune
	ink   ink
	wide  bool
}

// Glyphs that are no characters.
const (
	empty      rune = 0
	secondHalf rune = -1 // of the wide glyph to its left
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

// canvas is a picture in cells. Whatever is drawn beyond its edges is dropped.
type canvas struct {
	size    Size
	cells   []cell
	unicode bool // otherwise each glyph gives way to its stand-in
}

// reset empties the canvas and keeps its memory.
func (c *canvas) reset(size Size) {
	c.size = size
	c.cells = append(c.cells[:0], make([]cell, size.Columns*size.Rows)...)
}

func (c *canvas) bounds() rect { return rect{0, 0, c.size.Columns, c.size.Rows} }

// set draws a glyph that is one cell wide.
func (c *canvas) set(x, y int, glyph rune, ink ink) {
	if !c.unicode && glyph > unicode.MaxASCII {
		glyph = cmp.Or(standIns[glyph], '?')
	}
	c.put(x, y, cell{glyph: glyph, ink: ink})
}

// put replaces a cell. If that was half of a wide glyph, the other half goes too.
func (c *canvas) put(x, y int, next cell) {
	if !c.bounds().contains(x, y) {
		return
	}
	i := y*c.size.Columns + x
	if c.cells[i].wide {
		c.cells[i+1] = cell{}
	} else if c.cells[i].glyph == secondHalf {
		c.cells[i-1] = cell{}
	}
	c.cells[i] = next
}

func (c *canvas) fill(area rect, glyph rune, ink ink) {
	for y := area.y; y < area.bottom(); y++ {
		for x := area.x; x < area.right(); x++ {
			c.set(x, y, glyph, ink)
		}
	}
}

// box empties an area and frames it.
func (c *canvas) box(area rect, ink ink) {
	c.fill(area, '─', ink)
	c.fill(rect{area.x, area.y + 1, area.width, area.height - 2}, '│', ink)
	c.fill(rect{area.x + 1, area.y + 1, area.width - 2, area.height - 2}, empty, inkText)
	c.set(area.x, area.y, '┌', ink)
	c.set(area.right()-1, area.y, '┐', ink)
	c.set(area.x, area.bottom()-1, '└', ink)
	c.set(area.right()-1, area.bottom()-1, '┘', ink)
}

// lines returns the glyphs, without trailing spaces.
func (c *canvas) lines() []string {
	lines := make([]string, c.size.Rows)
	for y := range lines {
		var line strings.Builder
		for _, cell := range c.cells[y*c.size.Columns:][:c.size.Columns] {
			if cell.glyph != secondHalf {
				line.WriteRune(cmp.Or(cell.glyph, ' '))
			}
		}
		lines[y] = strings.TrimRight(line.String(), " ")
	}
	return lines
}

// standIns has the ASCII for each other glyph that the game draws.
var standIns = map[rune]rune{
	'─': '-', '│': '|', '┌': '+', '┐': '+', '└': '+', '┘': '+', '╱': '/', '╲': '\\', '═': '=',
	'█': '#', '▀': '"', '▄': 'm', '▓': '#', '▒': '%', '░': ':', '■': '#',
	'▁': '_', '▂': '.', '▃': ',', '▅': '=', '▆': '*', '▇': '%',
	'●': 'o', '◆': '0', '·': '.', '•': '.', '×': 'x', '≈': '~', '°': '\'', '…': '~',
	'►': '@', '◢': '@', '▼': '@', '◣': '@', '◄': '@', '◤': '@', '▲': '@', '◥': '@',
	'▻': '&', '◿': '&', '▽': '&', '◺': '&', '◅': '&', '◸': '&', '△': '&', '◹': '&',
	'→': '>', '↘': '\\', '↓': 'v', '↙': '/', '←': '<', '↖': '\\', '↑': '^', '↗': '/',
}
