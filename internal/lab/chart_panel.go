package lab

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// layOut returns a grid of one column, and a legend for each of its rows.
func layOut(panels []Panel) ([][]*plot.Plot, []plot.Legend, error) {
	grid := make([][]*plot.Plot, len(panels))
	legends := make([]plot.Legend, len(panels))
	pens := penCase{}
	for i, panel := range panels {
		p := newPlot(panel)
		grid[i], legends[i] = []*plot.Plot{p}, newLegend()
		for _, line := range panel.Lines {
			thumbnails, err := panel.addLine(p, line, pens.penFor(line.Name))
			if err != nil {
				return nil, nil, err
			}
			if line.Name != "" {
				legends[i].Add(label(line.Name, longestName), thumbnails...)
			}
		}
		if panel.Ring != nil {
			p.Add(panel.Ring.glyph())
			legends[i].Add(label(panel.Ring.Name, longestTitle), panel.Ring.glyph())
		}
	}
	for i, row := range grid {
		for j, other := range grid {
			if panels[i].XLabel == panels[j].XLabel {
				row[0].X.Min, row[0].X.Max = min(row[0].X.Min, other[0].X.Min), max(row[0].X.Max, other[0].X.Max)
			}
		}
	}
	for i, row := range grid {
		for _, axis := range []*plot.Axis{&row[0].X, &row[0].Y} {
			widenIfFlat(axis)
			if panels[i].Scatter {
				fitToPoints(axis)
			}
		}
	}
	return grid, legends, nil
}

// addLine draws a line, and returns what stands for it in the legend.
func (panel Panel) addLine(p *plot.Plot, line Line, pen draw.LineStyle) ([]plot.Thumbnailer, error) {
	if len(line.X) != len(line.Y) {
		return nil, fmt.Errorf("the line %q has %d values of x and %d of y", line.Name, len(line.X), len(line.Y))
	}
	if panel.Scatter {
		return addPoints(p, line, pen)
	}
	for _, run := range unbrokenRuns(line) {
		p.Add(stroke(run, pen))
	}
	return []plot.Thumbnailer{&plotter.Line{LineStyle: pen}}, nil
}

func newPlot(panel Panel) *plot.Plot {
	p := plot.New()
	p.Title.Text = label(panel.Title, longestTitle)
	p.X.Label.Text = label(panel.XLabel, longestTitle)
	p.Y.Label.Text = label(panel.YLabel, longestName)
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(roundTicks), plot.TickerFunc(roundTicks)
	rules := plotter.NewGrid()
	rules.Vertical.Color, rules.Horizontal.Color = color.Gray{Y: 210}, color.Gray{Y: 210}
	p.Add(rules, spans(panel.Spans))
	return p
}

func newLegend() plot.Legend {
	legend := plot.NewLegend()
	legend.Top, legend.Left = true, true
	legend.ThumbnailWidth = 30 // shows a whole dash pattern
	legend.Padding = 1
	return legend
}

// widenIfFlat gives room to values that differ only by rounding, between which no ticks can be placed.
func widenIfFlat(axis *plot.Axis) {
	if size := math.Abs(axis.Max); axis.Min <= axis.Max && axis.Max-axis.Min <= 1e-9*max(size, 1) {
		room := max(size/100, 1)
		axis.Min, axis.Max = axis.Min-room, axis.Max+room
	}
}

func unbrokenRuns(line Line) []plotter.XYs {
	var runs []plotter.XYs
	broken := true
	for i, x := range line.X {
		if plotter.CheckFloats(x, line.Y[i]) != nil {
			broken = true
			continue
		}
		if broken {
			runs, broken = append(runs, nil), false
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], plotter.XY{X: x, Y: line.Y[i]})
	}
	return runs
}

// stroke draws a lone point as a dot, since a line would not show it.
func stroke(run plotter.XYs, pen draw.LineStyle) plot.Plotter {
	if len(run) == 1 {
		return &plotter.Scatter{XYs: run, GlyphStyle: draw.GlyphStyle{Color: pen.Color, Radius: 1.5, Shape: draw.CircleGlyph{}}}
	}
	return &plotter.Line{XYs: run, LineStyle: pen}
}
