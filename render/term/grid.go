package term

import (
	"iter"
	"math/bits"
)

// Size is the size of a terminal in cells.
type Size struct{ Columns, Rows int }

// The limits of a page's size. The pacer's tags need MinColumns. The maximums
// bound the memory of tcell's cell buffer, which takes 192 bytes a cell.
const (
	MinColumns = 40
	MinRows    = 12
	MaxColumns = 500
	MaxRows    = 200
)

var maxSize = Size{MaxColumns, MaxRows}

// FitsPage reports whether a terminal of this size is large enough for a page.
func (s Size) FitsPage() bool { return s.Columns >= MinColumns && s.Rows >= MinRows }

// Clamped returns the nearest size that a grid may have.
func (s Size) Clamped() Size { return s.within(maxSize) }

// within clamps each dimension between zero and the limit.
func (s Size) within(limit Size) Size {
	return Size{max(0, min(s.Columns, limit.Columns)), max(0, min(s.Rows, limit.Rows))}
}

// Cell is the content of one position in a grid.
type Cell struct {
	Glyph rune
	Style StyleID
	Wide  bool // the glyph also covers the next cell
}

// The values of Cell.Glyph that are not characters.
const (
	Empty      rune = 0
	SecondHalf rune = -1 // covered by the wide glyph to its left
)

// StyleID is an index into a palette. Style 0 also paints the background.
type StyleID uint8

// Style is the colour and weight of a glyph, as SGR parameters for each colour depth.
type Style struct {
	Monochrome, Colours8 string
	// Colours256 has the form [1;][7;]38;5;FOREGROUND[;48;5;BACKGROUND], where 1 is bold and 7 is reverse video.
	Colours256 string
	// FillsCell marks a style that changes the background, so that even a blank is visible. Any
	// other style may set only a weight, which must come first, and a foreground colour.
	FillsCell bool
}

// Grid is a frame being drawn. It tracks which cells have been drawn on, so that
// the cost of clearing and encoding it depends on those cells and not on its area.
type Grid struct {
	Size    Size // set by Reset
	Unicode bool // if false, the terminal can show only ASCII

	cells []Cell  // row by row
	drawn cellSet // all other cells are empty
}

// Reset empties the grid and sets its size, reusing its memory.
func (g *Grid) Reset(size Size) {
	if size == g.Size { // only the cells that were drawn on need emptying
		for i := range g.drawn.all() {
			g.cells[i] = Cell{}
		}
		clear(g.drawn)
		return
	}
	g.Size = size
	// Zeroes the cells, and allocates only if the grid has grown.
	g.cells = append(g.cells[:0], make([]Cell, size.Columns*size.Rows)...)
	g.drawn = make(cellSet, len(g.cells)/cellsPerWord+1)
}

// At returns the cell at a position, which must be inside the grid.
func (g *Grid) At(x, y int) Cell { return g.cells[y*g.Size.Columns+x] }

// Put replaces a cell, and for a wide glyph also the next cell. A glyph that does not fit in the grid is dropped.
func (g *Grid) Put(x, y int, cell Cell) {
	lastColumn := x
	if cell.Wide {
		lastColumn++
	}
	if x < 0 || y < 0 || lastColumn >= g.Size.Columns || y >= g.Size.Rows {
		return
	}
	i := y*g.Size.Columns + x
	if cell.Glyph == Empty {
		cell = Cell{} // all empty cells must compare equal
	}
	g.replace(i, cell)
	if cell.Wide {
		g.replace(i+1, Cell{Glyph: SecondHalf})
	}
}

// replace stores a cell at an index, and marks the index in the bit set of drawn cells. If the old cell was half of a
// wide glyph, the other half is erased.
func (g *Grid) replace(i int, cell Cell) {
	g.drawn[i/cellsPerWord] |= 1 << (i % cellsPerWord)
	if g.cells[i].Wide {
		g.cells[i+1] = Cell{}
	} else if g.cells[i].Glyph == SecondHalf {
		g.cells[i-1] = Cell{}
	}
	g.cells[i] = cell
}

// cellSet is a bit set of indexes into a grid's cells.
type cellSet []uint64

const cellsPerWord = 64

// all yields the indexes in increasing order.
func (s cellSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 { // each pass clears the lowest set bit
				if !yield(i*cellsPerWord + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
