package render

import (
	"math"
	"slices"

	"ghostfire/render/term"
	"ghostfire/world"
)

// dot is the upper or the lower half of a cell, which is about square. Its y counts halves.
type dot struct{ x, y int }

func (d dot) row() int  { return d.y >> 1 }
func (d dot) half() int { return d.y & 1 }

// blocks has a glyph for each set of a cell's halves: bit 0 is the upper, and bit 1 the lower.
type blocks [4]rune

var (
	solid  = blocks{term.Empty, '▀', '▄', '█'}
	shaded = blocks{term.Empty, '░', '░', '▒'}
)

// dotAt returns the dot of a point, which may lie outside the area.
func (a *arena) dotAt(p world.Point) dot {
	const far = 1 << 20 // a trace may go anywhere
	if !(math.Abs(p.X) < far && math.Abs(p.Y) < far) {
		return dot{-far, -far}
	}
	return dot{a.area.x + int(math.Floor(p.X/a.cell.X)), 2*a.area.y + int(math.Floor(2*p.Y/a.cell.Y))}
}

// light fills a dot, and keeps the cell's other one if that has the same ink.
func (a *arena) light(d dot, ink ink) {
	if !a.area.contains(d.x, d.row()) {
		return
	}
	halves := 1 << d.half()
	if old := a.canvas.At(d.x, d.row()); old.Style == ink {
		halves |= max(0, slices.Index(solid[:], old.Glyph))
	}
	a.canvas.set(d.x, d.row(), solid[halves], ink)
}

// bitmap is a picture in dots. Its rows are equally long, and made of these marks:
//
//	'#'  the body
//	'o'  the body, in its second ink
//	'1'  there in a boss's first phase only
//	'2'  there in the first two
//	'3'  there in the last only, in the second ink
type bitmap []string

// mirrored makes a bitmap from its left half, whose last column is the middle.
func mirrored(left ...string) (whole bitmap) {
	for _, row := range left {
		right := []byte(row[:len(row)-1])
		slices.Reverse(right)
		whole = append(whole, row+string(right))
	}
	return whole
}

// turned returns a square bitmap a quarter turn further clockwise.
func (b bitmap) turned() (turned bitmap) {
	for x := range b {
		row := make([]byte, len(b))
		for y := range b {
			row[len(b)-1-y] = b[y][x]
		}
		turned = append(turned, string(row))
	}
	return turned
}

func (b bitmap) size() dot { return dot{len(b[0]), len(b)} }

// row returns the marks at y, with the bitmap stretched to a height. Beyond its edges there are none.
func (b bitmap) row(y, height int) string {
	if y < 0 || y >= height {
		return ""
	}
	return b[stretched(y, height, len(b))]
}

// stretched maps the middle of one of so many dots to one of so many marks.
func stretched(i, dots, marks int) int {
	if dots == marks {
		return i
	}
	return (2*i + 1) * marks / (2 * dots)
}

// brush says how a bitmap's marks are drawn.
type brush struct {
	blocks       *blocks
	body, second ink
	phase        int32
}

func (b *brush) shows(mark byte) bool {
	switch mark {
	case ' ':
		return false
	case '1', '2':
		return b.phase <= int32(mark-'0')
	case '3':
		return b.phase >= world.BossPhases
	default:
		return true
	}
}

// stamp draws a bitmap around a dot, stretched to a size. A cell has one ink, and the second wins.
func (a *arena) stamp(art bitmap, centre, size dot, brush brush) {
	corner := dot{centre.x - size.x/2, centre.y - size.y/2}
	for y := corner.row(); 2*y < corner.y+size.y; y++ {
		rows := [2]string{art.row(2*y-corner.y, size.y), art.row(2*y+1-corner.y, size.y)}
		for x := range size.x {
			column := stretched(x, size.x, len(art[0]))
			halves, ink := 0, brush.body
			for half, row := range rows {
				if row == "" || !brush.shows(row[column]) {
					continue
				}
				halves |= 1 << half
				if row[column] == 'o' || row[column] == '3' {
					ink = brush.second
				}
			}
			if halves != 0 {
				a.set(corner.x+x, y, brush.blocks[halves], ink)
			}
		}
	}
}
