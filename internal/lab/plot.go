package lab

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"

	"ghostfire/internal/engine/measure"
)

// maxLines is how many lines a reader can tell apart by colour and dash.
const maxLines = 14

// CheckPlotName returns an error unless a path ends in .svg or .png.
func CheckPlotName(path string) error {
	if !hasExtension(path, ".svg") && !hasExtension(path, ".png") {
		return fmt.Errorf("the name of a chart must end in .svg or .png, but it is %q", path)
	}
	return nil
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

// plotsOverTime reports whether the plot shows each combination's first seed over time, instead of error against bytes.
func (s *Study) plotsOverTime() bool {
	return s.Base.Entity != 0 || len(s.grid.swept) == 0 && s.Summary.Ranked == ""
}

// WritePlot draws a study that has been run to the file s.Plot. EntityName is what the user calls s.Base.Entity.
func (s *Study) WritePlot(entityName string) error {
	var panels []panel
	switch {
	case s.Base.Entity != 0:
		panels = []panel{
			s.timePanel("Entity "+entityName+": x", "px", curve{"true: ", measure.TrueX}, curve{"drawn: ", measure.DrawnX}),
			s.timePanel("Entity "+entityName+": y", "px", curve{"true: ", measure.TrueY}, curve{"drawn: ", measure.DrawnY}),
		}
		if !slices.ContainsFunc(panels[0].lines, func(l line) bool { return splitAtGaps(l.points) != nil }) {
			return fmt.Errorf("the entity %q was never drawn after the first second, so there is nothing to plot", entityName)
		}
	case s.plotsOverTime():
		panels = []panel{
			s.timePanel("Mean view error", "px", curve{"", measure.ErrorPixels}),
			s.timePanel("Bandwidth to the client", "bytes a second", curve{"", measure.BytesPerSecond}),
			s.timePanel("State age", "ms", curve{"", measure.AgeMilliseconds}),
		}
	default:
		panels = []panel{s.tradeOffPanel()}
		if panels[0].lines == nil {
			return fmt.Errorf("no run measured %s, so there is nothing to plot", panels[0].yLabel)
		}
	}
	image, err := drawChart(panels, hasExtension(s.Plot, ".png"))
	if err != nil {
		return err
	}
	return os.WriteFile(s.Plot, image, 0o666)
}

// curve selects a series from a timeline. Its prefix goes before the run's name in the legend.
type curve struct {
	prefix string
	series measure.Curve
}

// timePanel plots curves over time for every job that has a timeline, and shades the faults.
func (s *Study) timePanel(title, unit string, curves ...curve) panel {
	p := panel{title: title, xLabel: "seconds", yLabel: unit}
	for i, job := range s.Jobs {
		if job.Timeline == nil {
			continue
		}
		for _, c := range curves {
			l := line{name: c.prefix + s.Runs[i].Name()}
			xs, ys := job.Timeline.Points(c.series)
			for k, x := range xs {
				l.points = append(l.points, plotter.XY{X: x, Y: ys[k]})
			}
			p.lines = append(p.lines, l)
		}
		for _, f := range job.Faults {
			if shaded := (span{f.String(), f.At.Seconds(), f.End().Seconds()}); !slices.Contains(p.spans, shaded) {
				p.spans = append(p.spans, shaded)
			}
		}
	}
	return p
}

// tradeOffPanel plots each combination's error against its bytes, and marks the limits on bytes and the winner.
func (s *Study) tradeOffPanel() panel {
	metric := s.Summary.Ranked
	if metric == "" || metric == measure.DownBytes {
		metric = measure.ViewError
	}
	p := panel{title: "Error against bytes", xLabel: string(measure.DownBytes), yLabel: string(metric), scatter: true}
	p.lines = s.tradeOffLines(metric, nil)
	// Join the points along the first swept setting, unless that makes too many lines.
	if joined := s.tradeOffLines(metric, s.grid.swept); len(s.grid.swept) > 0 && len(joined) <= maxLines {
		p.lines = joined
		p.title += "; points give " + s.grid.swept[0]
	}
	for _, r := range s.Requirements {
		if r.Metric == measure.DownBytes && !math.IsInf(r.Limit, 0) {
			p.spans = append(p.spans, span{r.String(), r.Limit, r.Limit})
		}
	}
	if winner := s.ranking.top; s.Summary.Best != nil && winner.Values(metric) != nil {
		p.ring = line{name: "best: " + winner[0].Name(), points: plotter.XYs{tradeOffPoint(winner, metric)}}
	}
	return p
}

func tradeOffPoint(c measure.Combination, metric measure.Metric) plotter.XY {
	return plotter.XY{X: cost(c, measure.DownBytes), Y: cost(c, metric)}
}

// tradeOffLines groups the measured combinations into lines. The combinations on a line share their profile,
// their link and all the swept settings but the first, whose value labels each point.
func (s *Study) tradeOffLines(metric measure.Metric, swept []string) (lines []line) {
	indexes := map[string]int{}
	for _, c := range measure.Combine(s.Runs) {
		if c.Values(metric) == nil || c.Values(measure.DownBytes) == nil {
			continue
		}
		name := c[0].NameBy(swept[min(1, len(swept)):])
		if _, known := indexes[name]; !known {
			indexes[name] = len(lines)
			lines = append(lines, line{name: name})
		}
		l := &lines[indexes[name]]
		l.points = append(l.points, tradeOffPoint(c, metric))
		if len(swept) > 0 {
			l.labels = append(l.labels, label(c[0].Setting(swept[0]), maxNameLength))
		}
	}
	return lines
}
