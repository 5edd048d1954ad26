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

// hasExtension reports whether a path has the given file extension, ignoring case.
func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

// plotsOverTime reports whether the plot's x axis is time. That is so when one entity is followed, or when the study
// neither tries several values of a setting nor searches for the best run. Otherwise the plot shows error against
// bandwidth.
func (s *Study) plotsOverTime() bool {
	return s.Base.Entity != 0 || len(s.grid.swept) == 0 && s.Summary.Ranked == ""
}

// writePlot draws the results of the study to the file s.Plot. If the study follows one entity, the plot shows its true
// and its drawn position, over time or as a path, with entityName in the title. Otherwise the plot shows error,
// bandwidth and state age over time, or error against bandwidth.
func (s *Study) writePlot(entityName string) error {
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
		if s.PlotXY {
			panels = []panel{pathPanel("Entity "+entityName+": path", panels[0].lines, panels[1].lines)}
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

// timePanel returns a panel that plots the curves over time, for each simulation that recorded a timeline. The periods
// of injected faults are shaded.
func (s *Study) timePanel(title, unit string, curves ...curve) panel {
	p := panel{title: title, xLabel: "seconds", yLabel: unit}
	for i, job := range s.Jobs {
		if job.Timeline == nil {
			continue
		}
		for _, c := range curves {
			series := line{name: c.prefix + s.Runs[i].Name()}
			xs, ys := job.Timeline.Points(c.series)
			for k, x := range xs {
				series.points = append(series.points, plotter.XY{X: x, Y: ys[k]})
			}
			p.lines = append(p.lines, series)
		}
		for _, fault := range job.Faults {
			if shaded := (span{fault.String(), fault.At.Seconds(), fault.End().Seconds()}); !slices.Contains(p.spans, shaded) {
				p.spans = append(p.spans, shaded)
			}
		}
	}
	return p
}

// pathPanel returns a panel that plots x against y. It takes the same lines twice, as x over time and as y over time.
func pathPanel(title string, xs, ys []line) panel {
	for i, series := range ys {
		for k := range series.points {
			series.points[k].X = xs[i].points[k].Y // replaces the time
		}
	}
	return panel{title: title, xLabel: "x, px", yLabel: "y, px", lines: ys, yDown: true}
}

// tradeOffPanel returns a scatter plot of error against bandwidth, with a point for each choice of settings. The error
// is the metric of --best, or else the view error. The plot marks each bandwidth limit from --require, and circles the
// best point.
func (s *Study) tradeOffPanel() panel {
	metric := s.Summary.Ranked
	if metric == "" || metric == measure.DownBytes {
		metric = measure.ViewError
	}
	p := panel{title: "Error against bytes", xLabel: string(measure.DownBytes), yLabel: string(metric), scatter: true}
	p.lines = s.tradeOffLines(metric, nil)
	// Join the points that differ only in the first setting that has several values, unless that makes too many lines.
	if joined := s.tradeOffLines(metric, s.grid.swept); len(s.grid.swept) > 0 && len(joined) <= maxLines {
		p.lines = joined
		p.title += "; points give " + s.grid.swept[0]
	}
	for _, requirement := range s.Requirements {
		if requirement.Metric == measure.DownBytes && !math.IsInf(requirement.Limit, 0) {
			p.spans = append(p.spans, span{requirement.String(), requirement.Limit, requirement.Limit})
		}
	}
	if winner := s.ranking.top; s.Summary.Best != nil && winner.Values(metric) != nil {
		p.ring = line{name: "best: " + winner[0].Name(), points: plotter.XYs{tradeOffPoint(winner, metric)}}
	}
	return p
}

// tradeOffPoint returns the plot point for some runs: their mean downstream bandwidth as X, and a metric's mean as Y.
func tradeOffPoint(runs measure.Combination, metric measure.Metric) plotter.XY {
	return plotter.XY{X: meanOrInfinity(runs, measure.DownBytes), Y: meanOrInfinity(runs, metric)}
}

// tradeOffLines returns the lines of a plot of a metric against bandwidth. Each point is the mean of the runs that
// differ only in their seed. The slice swept names the settings that vary in the study. The points on a line differ
// only in the first of those settings, whose value labels each point. If swept is empty, there is one unlabelled line
// for each profile and link.
func (s *Study) tradeOffLines(metric measure.Metric, swept []string) (lines []line) {
	lineIndex := map[string]int{}
	for _, runs := range measure.Combine(s.Runs) {
		if runs.Values(metric) == nil || runs.Values(measure.DownBytes) == nil {
			continue
		}
		// Name the line by every varying setting but the first, so that the runs that differ only in the first share a line.
		name := runs[0].NameBy(swept[min(1, len(swept)):])
		if _, known := lineIndex[name]; !known {
			lineIndex[name] = len(lines)
			lines = append(lines, line{name: name})
		}
		series := &lines[lineIndex[name]]
		series.points = append(series.points, tradeOffPoint(runs, metric))
		if len(swept) > 0 {
			series.labels = append(series.labels, label(runs[0].Setting(swept[0]), maxNameLength))
		}
	}
	return lines
}
