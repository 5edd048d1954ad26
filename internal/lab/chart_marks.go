package lab

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Span marks a stretch of X, or one value of it, across a panel.
type Span struct {
	Name     string
	From, To float64
}

// Ring singles out a point.
type Ring struct {
	Name string
	X, Y float64
}

// spanRows is how many rows the names of spans take turns in, so that neighbours do not overprint.
const spanRows = 4

var (
	spanShade = color.NRGBA{A: 28}
	spanEdge  = draw.LineStyle{Color: color.Gray{Y: 90}, Width: 0.8, Dashes: []vg.Length{3, 2}}
	ringStyle = draw.GlyphStyle{Color: color.Black, Radius: 7, Shape: draw.RingGlyph{}}
)

// spans draws a panel's spans behind its lines. They do not widen its range.
type spans []Span

func (all spans) Plot(c draw.Canvas, p *plot.Plot) {
	const padding = 3
	toX, _ := p.Transforms(&c)
	for i, s := range all {
		if s.To < p.X.Min || s.From > p.X.Max {
			continue
		}
		left, right := toX(max(s.From, p.X.Min)), toX(min(s.To, p.X.Max))
		c.FillPolygon(spanShade, []vg.Point{{X: left, Y: c.Min.Y}, {X: right, Y: c.Min.Y}, {X: right, Y: c.Max.Y}, {X: left, Y: c.Max.Y}})
		c.StrokeLine2(spanEdge, left, c.Min.Y, left, c.Max.Y)

		name := label(s.Name, longestName)
		style := p.X.Tick.Label
		style.XAlign, style.YAlign = draw.XLeft, draw.YTop
		x := min(left+padding, c.Max.X-style.Width(name))
		c.FillText(style, vg.Point{X: x, Y: c.Max.Y - vg.Length(i%spanRows)*style.Height(name)}, name)
	}
}

func (r *Ring) glyph() *plotter.Scatter {
	return &plotter.Scatter{XYs: plotter.XYs{{X: r.X, Y: r.Y}}, GlyphStyle: ringStyle}
}
