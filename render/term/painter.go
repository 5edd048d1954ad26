package term

import (
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/gdamore/tcell/v2"
)

// CellBytes is the length of a cell for a [Surface]. Its fields are little-endian:
//
//	column (2), row (2), glyph or 0 for none (4), ink (1), width in cells (1)
const CellBytes = 10

// painter hands a surface the cells that differ from the last frame's.
type painter struct {
	surface Surface
	screen  Screen // finds them
	cells   []byte
}

// show returns the number of bytes that it has passed on.
func (p *painter) show(grid *Grid, repaint bool) int {
	first := p.screen.inks == nil
	if first {
		p.surface.SetInks(coloursOf(grid.Palette))
	}
	whole := first || repaint || grid.Size != p.screen.size
	if whole {
		p.screen.reset(grid, grid.Size)
	}
	if !p.screen.findChanges(grid) && !whole {
		return 0
	}
	p.cells = p.cells[:0]
	for _, places := range p.screen.changed {
		for _, at := range places {
			p.add(at, grid.At(int(at.x), int(at.y)))
		}
	}
	p.surface.Paint(p.cells, whole)
	return len(p.cells)
}

func (p *painter) add(at place, cell Cell) {
	width := byte(1)
	if cell.Wide {
		width = 2
	}
	p.cells = binary.LittleEndian.AppendUint16(p.cells, at.x)
	p.cells = binary.LittleEndian.AppendUint16(p.cells, at.y)
	p.cells = binary.LittleEndian.AppendUint32(p.cells, uint32(cell.Glyph))
	p.cells = append(p.cells, byte(cell.Ink), width)
}

// Colours is a style as a browser needs it. The colours are in CSS's notation.
type Colours struct {
	Glyph, Background string
	Bold              bool
}

func coloursOf(palette []Style) (inks []Colours) {
	for _, style := range palette {
		inks = append(inks, style.colours())
	}
	return inks
}

// colours reads the parameters for 256 colours.
func (s Style) colours() Colours {
	const bold, reverse, foreground, background = "1", "7", "38", "48"
	c := Colours{Glyph: tcell.ColorSilver.CSS(), Background: tcell.ColorBlack.CSS()}
	reversed := false
	for rest := strings.Split(s.Colours256, ";"); len(rest) > 0; rest = rest[1:] {
		switch rest[0] {
		case bold:
			c.Bold = true
		case reverse:
			reversed = true
		case foreground:
			rest = rest[2:]
			c.Glyph = paletteColour(rest[0])
		case background:
			rest = rest[2:]
			c.Background = paletteColour(rest[0])
		}
	}
	if reversed {
		c.Glyph, c.Background = c.Background, c.Glyph
	}
	return c
}

func paletteColour(number string) string {
	index, _ := strconv.Atoi(number) // a palette is the program's own
	return tcell.PaletteColor(index).CSS()
}
