package lab

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Line is a named series. A point that is not finite is a gap.
// A name keeps its colour in all panels, and is never read as markup.
type Line struct {
	Name string
	X, Y []float64
	// Labels, in a scatter panel, stand beside the points. Only points that have them are joined.
	Labels []string
}

// Panel is one chart. Panels with the same XLabel share their range of X.
type Panel struct {
	Title, XLabel, YLabel string
	Lines                 []Line
	Spans                 []Span
	Ring                  *Ring // or nil
	// Scatter draws each point, which must be finite, as a dot.
	Scatter bool
}

// Sizes, in points.
const (
	plotWidth      = 720
	minPanelHeight = 210
	minHeight      = 2 * minPanelHeight // a lone panel has room for labels
	pageMargin     = 14
	pngDPI         = 120
)

// ChartFormat returns "svg" or "png", by the extension of path.
func ChartFormat(path string) (string, error) {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if format != "svg" && format != "png" {
		return "", fmt.Errorf("the name of a chart must end in .svg or .png, but it is %q", path)
	}
	return format, nil
}

// WriteChart draws the panels one above the other, each with its legend to the right.
// The same input gives the same bytes.
func WriteChart(w io.Writer, format string, panels []Panel) error {
	if len(panels) == 0 {
		return errors.New("a chart needs at least one panel")
	}
	grid, legends, err := layOut(panels)
	if err != nil {
		return err
	}
	var legendWidth, panelHeight vg.Length = 0, max(minPanelHeight, minHeight/vg.Length(len(panels)))
	for _, legend := range legends {
		size := legend.Rectangle(draw.Canvas{}).Size()
		legendWidth, panelHeight = max(legendWidth, size.X+pageMargin), max(panelHeight, size.Y+3*pageMargin)
	}
	picture, err := newPicture(format, plotWidth+legendWidth, vg.Length(len(panels))*panelHeight+pageMargin)
	if err != nil {
		return err
	}
	page := draw.New(picture)
	page.SetColor(grid[0][0].BackgroundColor) // an SVG is otherwise transparent, and illegible in a dark viewer
	page.Fill(page.Path())
	tiles := draw.Tiles{Rows: len(panels), Cols: 1, PadY: pageMargin, PadTop: pageMargin, PadBottom: pageMargin, PadLeft: pageMargin, PadRight: legendWidth + pageMargin}
	for i, row := range plot.Align(grid, tiles, page) {
		grid[i][0].Draw(row[0])
		beside := row[0]
		beside.Min.X, beside.Max.X = plotWidth, page.Max.X
		beside.Max.Y -= pageMargin
		legends[i].Draw(beside)
	}
	_, err = picture.WriteTo(w)
	return err
}

func newPicture(format string, width, height vg.Length) (vg.CanvasWriterTo, error) {
	switch format {
	case "svg":
		return vgsvg.New(width, height), nil
	case "png":
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(pngDPI))}, nil
	}
	return nil, fmt.Errorf("the format of a chart must be svg or png, but it is %q", format)
}
