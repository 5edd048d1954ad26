package term

// Grid is a picture in cells.
type Grid struct {
	Size    Size
	Cells   []Cell  // row by row
	Palette []Style // by ink; the first also paints the background
	Unicode bool    // otherwise the terminal shows only ASCII
}

// Reset empties the grid and keeps its memory.
func (g *Grid) Reset(size Size) {
	g.Size = size
	g.Cells = append(g.Cells[:0], make([]Cell, size.Columns*size.Rows)...)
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
	FillsCell                        bool // so a blank in this style shows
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
		return "\x1b[m"
	}
	return "\x1b[" + background + ";" + parameters + "m"
}
