package term

import "strings"

// Grid is a picture in cells. It notes which are drawn on, so that emptying
// and showing it cost those and not its area.
type Grid struct {
	Size    Size    // set by Reset
	Palette []Style // by ink; the first also paints the background. A screen reads it once.
	Unicode bool    // otherwise the terminal shows only ASCII

	cells []Cell  // row by row
	drawn cellSet // all others are empty
}

// Reset empties the grid and keeps its memory.
func (g *Grid) Reset(size Size) {
	if size == g.Size {
		for i := range g.drawn.all() {
			g.cells[i] = Cell{}
		}
	} else {
		g.cells = zeroed(g.cells, size.Columns*size.Rows)
	}
	g.Size = size
	g.drawn = g.drawn.emptied(len(g.cells))
}

// At returns a cell that lies inside the grid.
func (g *Grid) At(x, y int) Cell { return g.cells[y*g.Size.Columns+x] }

// Put replaces a cell, and for a wide glyph also the next. What does not fit is dropped.
func (g *Grid) Put(x, y int, cell Cell) {
	last := x
	if cell.Wide {
		last++
	}
	if x < 0 || y < 0 || last >= g.Size.Columns || y >= g.Size.Rows {
		return
	}
	i := y*g.Size.Columns + x
	g.vacate(i)
	if cell.Wide {
		g.vacate(i + 1)
		g.cells[i+1] = Cell{Glyph: SecondHalf}
	}
	if cell.Glyph == Empty {
		cell = Cell{} // it has no ink
	}
	g.cells[i] = cell
}

// vacate readies a cell for a new glyph. If it holds half of a wide one, the other half goes too.
func (g *Grid) vacate(i int) {
	g.drawn.add(i)
	if g.cells[i].Wide {
		g.cells[i+1] = Cell{}
	} else if g.cells[i].Glyph == SecondHalf {
		g.cells[i-1] = Cell{}
	}
}

// Cell is one place in a grid.
type Cell struct {
	Glyph rune
	Ink   Ink
	Wide  bool
}

// Glyphs that are no characters.
const (
	Empty      rune = 0
	SecondHalf rune = -1 // of the wide glyph to its left
)

// Ink is an index of a palette. A frame is sent in the order of its inks.
type Ink uint8

// Style is the colour and weight of a glyph, as SGR parameters for each depth of colour.
type Style struct {
	Monochrome, Colours8, Colours256 string
	FillsCell                        bool // so a blank in this style shows. Any other sets only a weight, which comes first, and a colour
}

// sequence returns what selects the style, whichever was selected before.
// It paints on black, so that the colours also read on a light terminal.
func (s Style) sequence(depth colourDepth) string {
	background, parameters := "0", s.Monochrome
	switch depth {
	case colours8:
		background, parameters = "0;40", s.Colours8
	case colours256:
		background, parameters = "0;48;5;16", s.Colours256
	}
	if parameters == "" {
		return plainStyle
	}
	return "\x1b[" + background + ";" + parameters + "m"
}

// recolouring returns what selects the style after one that does not fill its cell.
func (s Style) recolouring(depth colourDepth) recolouring {
	var parameters string
	switch depth {
	case colours8:
		parameters = s.Colours8
	case colours256:
		parameters = s.Colours256
	}
	if parameters == "" {
		return recolouring{afterPlain: s.sequence(depth), afterWeighted: s.sequence(depth)}
	}
	const normalWeight = "22;"
	weighted := strings.HasPrefix(parameters, "1;") || strings.HasPrefix(parameters, "2;")
	return recolouring{"\x1b[" + parameters + "m", "\x1b[" + normalWeight + parameters + "m", weighted}
}

// recolouring selects a style and leaves the background as it is.
type recolouring struct {
	afterPlain, afterWeighted string
	weighted                  bool // the style is bold or dim
}
