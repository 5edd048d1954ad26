package lab

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"ghostfire/internal/text"
)

// colours is Okabe and Ito's palette for colour-blind readers, without its faint yellow.
var colours = [...]color.RGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255},
}

// dashes tell apart the lines that share a colour.
var dashes = [...][]vg.Length{nil, {6, 3}, {1.5, 2}, {8, 2, 1.5, 2}}

// penCase numbers the names of lines in the order in which they first appear.
type penCase map[string]int

func (c penCase) penFor(name string) draw.LineStyle {
	n, known := c[name]
	if !known {
		n = len(c)
		c[name] = n
	}
	return draw.LineStyle{Color: colours[n%len(colours)], Width: 1.2, Dashes: dashes[n/len(colours)%len(dashes)]}
}

// Longer labels, in characters, would run off the picture or crowd out the data.
const (
	longestName  = 60
	longestTitle = 120
)

// label makes a user's text one line of characters that XML allows. It shortens in the middle,
// since similar names tend to differ at their ends.
func label(name string, longest int) string {
	runes := []rune(text.Plain(name))
	if len(runes) <= longest {
		return string(runes)
	}
	return string(runes[:longest/2]) + "…" + string(runes[len(runes)-longest/2+1:])
}
