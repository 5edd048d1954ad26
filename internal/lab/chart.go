package lab

import (
	"bytes"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"ghostfire/internal/text"
)

// panel is one plot of a chart. The panels of a chart are stacked, and share their range of x.
type panel struct {
	title, xLabel, yLabel string
	lines                 []line
	spans                 spans
	scatter               bool // draw each point, which must be finite, as a dot
	yDown                 bool // y grows downward, as on a screen
	ring                  line // points to circle, if any
}

// line is a named series. A point that is not finite is a gap. A name has the same colour in all panels.
type line struct {
	name   string
	points plotter.XYs
	labels []string // for the points of a scatter panel, which are joined only if they have labels
}

// span is a shaded range of x, or a single value of x.
type span struct {
	name     string
	from, to float64
}

// Sizes, in points.
const (
	plotWidth      = 720
	minPanelHeight = 210
	minChartHeight = 2 * minPanelHeight // leaves a single panel room for labels
	chartMargin    = 14
	dotRadius      = 2.5
	pngDPI         = 120
)

// Longer labels, in characters, would run off the chart or crowd out the data.
const maxNameLength, maxTitleLength = 60, 120

var (
	// colours is Okabe and Ito's palette for colour-blind readers, without its faint yellow.
	colours = []color.RGBA{
		{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
		{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255},
	}
	// dashes tell apart the lines that share a colour.
	dashes = [][]vg.Length{nil, {6, 3}, {1.5, 2}, {8, 2, 1.5, 2}}

	gridColour = color.Gray{Y: 210}
	spanShade  = color.NRGBA{A: 28}
	spanEdge   = draw.LineStyle{Color: color.Gray{Y: 90}, Width: 0.8, Dashes: []vg.Length{3, 2}}
	ringStyle  = draw.GlyphStyle{Color: color.Black, Radius: 7, Shape: draw.RingGlyph{}}
)

// drawChart returns an SVG or PNG image of the panels, each with its legend to the right. The same input gives the same bytes.
func drawChart(panels []panel, png bool) ([]byte, error) {
	var column [][]*plot.Plot // plot.Align takes rows of plots
	var legends []plot.Legend
	var legendWidth vg.Length
	panelHeight := max(minPanelHeight, minChartHeight/vg.Length(len(panels)))
	xMin, xMax := math.Inf(1), math.Inf(-1)
	styles := lineStyles{}
	// Build the plots, and find the room that the largest legend needs and the range of x that covers all panels.
	for _, panel := range panels {
		p, legend, err := panel.build(styles)
		if err != nil {
			return nil, err
		}
		column = append(column, []*plot.Plot{p})
		legends = append(legends, legend)
		size := legend.Rectangle(draw.Canvas{}).Size()
		legendWidth = max(legendWidth, size.X+chartMargin)
		panelHeight = max(panelHeight, size.Y+3*chartMargin)
		xMin, xMax = min(xMin, p.X.Min), max(xMax, p.X.Max)
	}
	// The panels are stacked, so they share one range of x.
	for i, row := range column {
		row[0].X.Min, row[0].X.Max = xMin, xMax
		fitAxis(&row[0].X, panels[i].scatter)
		fitAxis(&row[0].Y, panels[i].scatter)
	}

	width, height := plotWidth+legendWidth, vg.Length(len(panels))*panelHeight+chartMargin
	var canvas vg.CanvasWriterTo = vgsvg.New(width, height)
	if png {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(pngDPI))}
	}
	page := draw.New(canvas)
	page.SetColor(color.White) // an SVG is otherwise transparent, and illegible in a dark viewer
	page.Fill(page.Path())
	tiles := draw.Tiles{Rows: len(panels), Cols: 1, PadY: chartMargin, PadTop: chartMargin, PadBottom: chartMargin, PadLeft: chartMargin, PadRight: legendWidth + chartMargin}
	for i, row := range plot.Align(column, tiles, page) {
		area := row[0]
		column[i][0].Draw(area)
		// Draw the legend in the strip to the right of its plot.
		area.Min.X, area.Max.X = plotWidth, page.Max.X
		area.Max.Y -= chartMargin
		legends[i].Draw(area)
	}
	var image bytes.Buffer
	_, err := canvas.WriteTo(&image)
	return image.Bytes(), err
}

// build returns the panel's plot and its legend. The legend is separate so that it can be drawn beside the plot.
func (panel panel) build(styles lineStyles) (*plot.Plot, plot.Legend, error) {
	p := plot.New()
	p.Title.Text = label(panel.title, maxTitleLength)
	p.X.Label.Text, p.Y.Label.Text = panel.xLabel, panel.yLabel
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(linearTicks), plot.TickerFunc(linearTicks)
	if panel.yDown {
		p.Y.Scale = plot.InvertedScale{Normalizer: p.Y.Scale}
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = gridColour, gridColour
	p.Add(grid, panel.spans)

	legend := plot.NewLegend()
	legend.Top, legend.Left = true, true
	legend.ThumbnailWidth = 30 // shows a whole dash pattern
	legend.Padding = 1
	for _, series := range panel.lines {
		name := label(series.name, maxNameLength)
		style := styles.of(series.name)
		joined := &plotter.Line{XYs: series.points, LineStyle: style}
		dots := newDots(series.points, style.Color, dotRadius)
		switch {
		case !panel.scatter:
			addSegments(p, series.points, style)
			legend.Add(name, joined)
		case series.labels == nil:
			p.Add(dots)
			legend.Add(name, dots)
		default:
			labels, err := plotter.NewLabels(plotter.XYLabels{XYs: series.points, Labels: series.labels})
			if err != nil {
				return nil, legend, err
			}
			labels.Offset = vg.Point{X: dotRadius, Y: dotRadius}
			for i := range labels.TextStyle {
				labels.TextStyle[i].Color = style.Color
			}
			p.Add(dots, joined, labels)
			legend.Add(name, joined, dots)
		}
	}
	// The ring circles the best point.
	if panel.ring.points != nil {
		ring := &plotter.Scatter{XYs: panel.ring.points, GlyphStyle: ringStyle}
		p.Add(ring)
		legend.Add(label(panel.ring.name, maxTitleLength), ring)
	}
	return p, legend, nil
}

// newDots returns a plotter that draws a filled circle at each point.
func newDots(points plotter.XYs, colour color.Color, radius vg.Length) *plotter.Scatter {
	return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: radius, Shape: draw.CircleGlyph{}}}
}

// addSegments draws a line that may have gaps. A lone point between two gaps is drawn as a small dot.
func addSegments(p *plot.Plot, points plotter.XYs, style draw.LineStyle) {
	const loneRadius = 1.5
	for _, segment := range splitAtGaps(points) {
		if len(segment) == 1 {
			p.Add(newDots(segment, style.Color, loneRadius))
		} else {
			p.Add(&plotter.Line{XYs: segment, LineStyle: style})
		}
	}
}

// splitAtGaps splits the points at each point whose Y is NaN or infinite, and returns the non-empty segments.
func splitAtGaps(points plotter.XYs) (segments []plotter.XYs) {
	start := 0
	for end := range len(points) + 1 {
		if end < len(points) && plotter.CheckFloats(points[end].Y) == nil {
			continue
		}
		if end > start {
			segments = append(segments, points[start:end])
		}
		start = end + 1
	}
	return segments
}

// spans is a plot.Plotter that shades and names each span. Spans do not widen the range of x.
type spans []span

// Plot implements plot.Plotter. For each span within the plot's range of x, it shades the span, draws a line at its
// left edge, and writes its name near the top.
func (all spans) Plot(canvas draw.Canvas, p *plot.Plot) {
	const padding = 3
	const nameRows = 4 // names rotate through this many rows, so that neighbours do not overlap
	toX, _ := p.Transforms(&canvas)
	for i, s := range all {
		if s.to < p.X.Min || s.from > p.X.Max {
			continue
		}
		left, right := toX(max(s.from, p.X.Min)), toX(min(s.to, p.X.Max))
		canvas.FillPolygon(spanShade, []vg.Point{{X: left, Y: canvas.Min.Y}, {X: right, Y: canvas.Min.Y}, {X: right, Y: canvas.Max.Y}, {X: left, Y: canvas.Max.Y}})
		canvas.StrokeLine2(spanEdge, left, canvas.Min.Y, left, canvas.Max.Y)

		name := label(s.name, maxNameLength)
		style := p.X.Tick.Label
		style.XAlign, style.YAlign = draw.XLeft, draw.YTop
		x := min(left+padding, canvas.Max.X-style.Width(name))
		canvas.FillText(style, vg.Point{X: x, Y: canvas.Max.Y - vg.Length(i%nameRows)*style.Height(name)}, name)
	}
}

// lineStyles numbers the names of lines in the order in which they first appear.
type lineStyles map[string]int

// of returns the colour and dash pattern for a line's name. A new name gets the next colour. When the colours run out,
// they are reused with the next dash pattern.
func (s lineStyles) of(name string) draw.LineStyle {
	if _, known := s[name]; !known {
		s[name] = len(s)
	}
	n := s[name]
	return draw.LineStyle{Color: colours[n%len(colours)], Width: 1.2, Dashes: dashes[n/len(colours)%len(dashes)]}
}

// label turns a user's text into one printable line of at most maxLength characters. It shortens a long text in the
// middle, since similar names tend to differ at their ends.
func label(name string, maxLength int) string {
	runes := []rune(text.Plain(name))
	if len(runes) <= maxLength {
		return string(runes)
	}
	return string(runes[:maxLength/2]) + "…" + string(runes[len(runes)-maxLength/2+1:])
}

// fitAxis widens an axis whose values are all equal. In a scatter panel it also
// leaves room around the points, and uses a log scale if they differ widely.
func fitAxis(axis *plot.Axis, scatter bool) {
	const (
		logRatio      = 10   // above this ratio of the ends, a linear scale would crowd the low values
		marginShare   = 0.05 // of the axis, left free at each end for labels and markers
		roundingError = 1e-9 // relative to the size of the values
	)
	// No tick marks fit between values that differ only by rounding, so add 1% at each end, or at least 1.
	if size := math.Abs(axis.Max); axis.Min <= axis.Max && axis.Max-axis.Min <= roundingError*max(size, 1) {
		margin := max(size/100, 1)
		axis.Min, axis.Max = axis.Min-margin, axis.Max+margin
	}
	switch {
	case !scatter:
	case axis.Min > 0 && axis.Max > logRatio*axis.Min:
		margin := math.Pow(axis.Max/axis.Min, marginShare)
		axis.Min, axis.Max = axis.Min/margin, axis.Max*margin
		axis.Scale = plot.LogScale{}
		axis.Tick.Marker = plot.TickerFunc(logTicks)
	default:
		margin := (axis.Max - axis.Min) * marginShare
		axis.Min, axis.Max = axis.Min-margin, axis.Max+margin
	}
}

// linearTicks returns the tick marks for an axis from low to high. Their spacing is the smallest of 1, 2 or 5 times a
// power of ten that gives at most maxSteps steps. The plot library's default of about three marks is too few to read a
// value from.
func linearTicks(low, high float64) (ticks []plot.Tick) {
	const maxSteps = 8
	minStep := high/maxSteps - low/maxSteps // divided first, so that the difference cannot overflow
	// Start from the power of ten at or below minStep, and multiply it up. The exponent sets the labels' decimals.
	exponent := int(math.Floor(math.Log10(minStep)))
	step := math.Pow10(exponent)
	switch ratio := minStep / step; {
	case ratio > 5:
		step *= 10
		exponent++
	case ratio > 2:
		step *= 5
	case ratio > 1:
		step *= 2
	}
	for n := int64(math.Ceil(low / step)); float64(n)*step <= high; n++ {
		ticks = append(ticks, newTick(float64(n)*step, exponent))
	}
	return ticks
}

// logTicks puts ticks at 1, 2 and 5 times each power of ten.
func logTicks(low, high float64) (ticks []plot.Tick) {
	for exponent := int(math.Floor(math.Log10(low))); math.Pow10(exponent) <= high; exponent++ {
		for _, digit := range []float64{1, 2, 5} {
			if value := digit * math.Pow10(exponent); value >= low && value <= high {
				ticks = append(ticks, newTick(value, exponent))
			}
		}
	}
	return ticks
}

// newTick labels a value with enough decimals to show multiples of 10^exponent.
func newTick(value float64, exponent int) plot.Tick {
	return plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'f', max(0, -exponent), 64)}
}
