package main

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"slices"

	"git.sr.ht/~sbinet/gg"
	uv "github.com/charmbracelet/ultraviolet"
	"golang.org/x/image/font/gofont/gomonobold"
	"golang.org/x/image/font/opentype"

	"ghostfire/internal/e2e/vterm"
)

// In pixels.
const (
	cellWidth, cellHeight = 10.0, 20.0
	fontSize, baseline    = 16, 15
	margin                = 20
)

type cell struct {
	glyph                  rune
	foreground, background color.Color
}

// cellsOf copies the screen's cells, with reverse video resolved to colours.
func cellsOf(s *vterm.Screen) [][]cell {
	cells := make([][]cell, s.Height())
	for y := range cells {
		for x := range s.Width() {
			shown := s.CellAt(x, y)
			c := cell{[]rune(shown.Content + " ")[0], cmp.Or[color.Color](shown.Style.Fg, color.White), cmp.Or[color.Color](shown.Style.Bg, color.Black)}
			if shown.Style.Attrs&uv.AttrReverse != 0 {
				c.foreground, c.background = c.background, c.foreground
			}
			cells[y] = append(cells[y], c)
		}
	}
	return cells
}

// paint draws the cells as a terminal would.
func paint(cells [][]cell) (image.Image, error) {
	font, err := opentype.Parse(gomonobold.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(font, &opentype.FaceOptions{Size: fontSize, DPI: 72})
	if err != nil {
		return nil, err
	}
	canvas := gg.NewContext(len(cells[0])*cellWidth+2*margin, len(cells)*cellHeight+2*margin)
	canvas.SetColor(color.Black)
	canvas.Clear()
	canvas.SetFontFace(face)
	canvas.SetLineWidth(1)
	for y, row := range cells {
		for x, c := range row {
			canvas.Push()
			canvas.Translate(margin+float64(x)*cellWidth, margin+float64(y)*cellHeight)
			canvas.SetColor(c.background)
			fillRows(canvas, 0, 1)
			canvas.SetColor(c.foreground)
			if !paintShape(canvas, c) {
				canvas.DrawString(string(c.glyph), 0, baseline)
			}
			canvas.Pop()
		}
	}
	return canvas.Image(), nil
}

// fillRows fills a cell between two fractions of its height.
func fillRows(canvas *gg.Context, from, to float64) {
	canvas.DrawRectangle(0, from*cellHeight, cellWidth, (to-from)*cellHeight)
	canvas.Fill()
}

// paintShape draws the glyphs that must fill their cells or that the font lacks. It reports whether it drew the glyph.
func paintShape(canvas *gg.Context, c cell) bool {
	switch c.glyph {
	case '█':
		fillRows(canvas, 0, 1)
	case '▀':
		fillRows(canvas, 0, 0.5)
	case '▄':
		fillRows(canvas, 0.5, 1)
	case '━':
		fillRows(canvas, 0.4, 0.6)
	default:
		return paintRotatedShape(canvas, c.glyph)
	}
	return true
}

// rotatedShapes lists the glyphs of ships and arrows, clockwise from the one that points right, with the outline of that first glyph.
var rotatedShapes = []struct {
	glyphs  []rune
	outline []gg.Point
	solid   bool
}{
	{[]rune("►◢▼◣◄◤▲◥"), hull, true},
	{[]rune("▻◿▽◺◅◸△◹"), hull, false},
	{[]rune("→↘↓↙←↖↑↗"), []gg.Point{{X: -4}, {X: 4}, {X: 1, Y: -3}, {X: 4}, {X: 1, Y: 3}, {X: 4}}, false},
}

var hull = []gg.Point{{X: 5}, {X: -4, Y: -4}, {X: -4, Y: 4}}

// paintRotatedShape draws a glyph of rotatedShapes, and reports false for any other glyph.
func paintRotatedShape(canvas *gg.Context, glyph rune) bool {
	for _, shape := range rotatedShapes {
		octant := slices.Index(shape.glyphs, glyph)
		if octant < 0 {
			continue
		}
		canvas.Translate(cellWidth/2, cellHeight/2)
		canvas.Rotate(float64(octant) * math.Pi / 4)
		for _, corner := range shape.outline {
			canvas.LineTo(corner.X, corner.Y)
		}
		if canvas.ClosePath(); shape.solid {
			canvas.FillPreserve()
		}
		canvas.Stroke()
		return true
	}
	return false
}
