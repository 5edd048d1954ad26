package lab

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	dotRadius = 2.5
	// logRatio is the ratio of an axis's ends from which a linear scale would crowd its low values.
	logRatio = 10
	// scatterMargin is the share of an axis left free at each end, for labels and the ring.
	scatterMargin = 0.05
)

// addPoints draws a line of a scatter panel, and returns what stands for it in the legend.
func addPoints(p *plot.Plot, line Line, pen draw.LineStyle) ([]plot.Thumbnailer, error) {
	points := make(plotter.XYs, len(line.X))
	for i := range points {
		points[i] = plotter.XY{X: line.X[i], Y: line.Y[i]}
	}
	joined, dots, err := plotter.NewLinePoints(points)
	if err != nil {
		return nil, err
	}
	dots.GlyphStyle = draw.GlyphStyle{Color: pen.Color, Radius: dotRadius, Shape: draw.CircleGlyph{}}
	p.Add(dots)
	if line.Labels == nil {
		return []plot.Thumbnailer{dots}, nil
	}
	var texts []string
	for _, text := range line.Labels {
		texts = append(texts, label(text, longestName))
	}
	labels, err := plotter.NewLabels(plotter.XYLabels{XYs: points, Labels: texts})
	if err != nil {
		return nil, err
	}
	labels.Offset = vg.Point{X: dotRadius, Y: dotRadius}
	for i := range labels.TextStyle {
		labels.TextStyle[i].Color = pen.Color
	}
	joined.LineStyle = pen
	p.Add(joined, labels)
	return []plot.Thumbnailer{joined, dots}, nil
}

// fitToPoints leaves room around them, and makes an axis logarithmic where they differ widely.
func fitToPoints(axis *plot.Axis) {
	if axis.Min > 0 && axis.Max > logRatio*axis.Min {
		room := math.Pow(axis.Max/axis.Min, scatterMargin)
		axis.Min, axis.Max = axis.Min/room, axis.Max*room
		axis.Scale = plot.LogScale{}
		axis.Tick.Marker = plot.TickerFunc(logTicks)
		return
	}
	room := (axis.Max - axis.Min) * scatterMargin
	axis.Min, axis.Max = axis.Min-room, axis.Max+room
}
