package lab

import (
	"fmt"
	"math"
	"slices"

	"ghostfire/internal/engine/measure"
)

// curve is one of a timeline's, and what stands before its run's name.
type curve struct {
	measure.Curve
	prefix string
}

// OverTime draws error, bandwidth and state age, of the jobs that have a timeline.
func OverTime(jobs []*Job, runs []*measure.Run) []Panel {
	return []Panel{
		timePanel(jobs, runs, "Mean view error", "px", curve{Curve: measure.ErrorPixels}),
		timePanel(jobs, runs, "Bandwidth to the client", "bytes a second", curve{Curve: measure.BytesPerSecond}),
		timePanel(jobs, runs, "State age", "ms", curve{Curve: measure.AgeMilliseconds}),
	}
}

// EntityOverTime draws the true and the drawn position of the entity that the timelines followed.
func EntityOverTime(jobs []*Job, runs []*measure.Run, name string) ([]Panel, error) {
	panels := []Panel{
		timePanel(jobs, runs, "Entity "+name+": x", "px", curve{measure.TrueX, "true: "}, curve{measure.DrawnX, "drawn: "}),
		timePanel(jobs, runs, "Entity "+name+": y", "px", curve{measure.TrueY, "true: "}, curve{measure.DrawnY, "drawn: "}),
	}
	isDrawn := func(line Line) bool {
		return slices.ContainsFunc(line.Y, func(y float64) bool { return !math.IsNaN(y) })
	}
	if !slices.ContainsFunc(panels[0].Lines, isDrawn) {
		return nil, fmt.Errorf("the entity %q was never drawn after the first second, so there is nothing to plot", name)
	}
	return panels, nil
}

func timePanel(jobs []*Job, runs []*measure.Run, title, unit string, curves ...curve) Panel {
	p := Panel{Title: title, XLabel: "seconds", YLabel: unit}
	for i, job := range jobs {
		if job.Timeline == nil {
			continue
		}
		for _, c := range curves {
			x, y := job.Timeline.Points(c.Curve)
			p.Lines = append(p.Lines, Line{Name: c.prefix + runs[i].Name(), X: x, Y: y})
		}
		for _, f := range job.Faults {
			if span := (Span{Name: f.String(), From: f.At.Seconds(), To: f.End().Seconds()}); !slices.Contains(p.Spans, span) {
				p.Spans = append(p.Spans, span)
			}
		}
	}
	return p
}

// mostSeries is as many as have a colour and a dash of their own that a reader can tell apart.
const mostSeries = 14

// ErrorAgainstBytes draws a point for each combination, with the bounds on bytes and the winner. The verdict may be nil.
func ErrorAgainstBytes(jobs []*Job, runs []*measure.Run, verdict *Verdict) ([]Panel, error) {
	metric := measure.ViewError
	if verdict != nil && verdict.Metric != measure.DownBytes {
		metric = verdict.Metric
	}
	p := Panel{Title: "Error against bytes", XLabel: string(measure.DownBytes), YLabel: string(metric), Scatter: true}
	measured := slices.DeleteFunc(measure.Combine(runs), func(c measure.Combination) bool {
		return c.Values(metric) == nil || c.Values(measure.DownBytes) == nil
	})
	if len(measured) == 0 {
		return nil, fmt.Errorf("no run measured %s, so there is nothing to plot", metric)
	}
	// A line follows the first swept setting. If that makes too many, a profile's points stand alone.
	if swept := runs[0].Swept; len(swept) > 0 {
		p.Lines = series(measured, metric, swept[1:], swept[0])
		p.Title += "; points give " + swept[0]
	}
	if len(p.Lines) == 0 || len(p.Lines) > mostSeries {
		p.Lines = series(measured, metric, nil, "")
		p.Title = "Error against bytes"
	}
	for _, r := range jobs[0].Requirements {
		if r.Metric == measure.DownBytes && !math.IsInf(r.Limit, 0) {
			p.Spans = append(p.Spans, Span{Name: r.String(), From: r.Limit, To: r.Limit})
		}
	}
	if verdict != nil && verdict.Winner != nil && verdict.chosen.Values(metric) != nil {
		p.Ring = &Ring{Name: "best: " + verdict.chosen[0].Name(), X: cost(verdict.chosen, measure.DownBytes), Y: cost(verdict.chosen, metric)}
	}
	return []Panel{p}, nil
}

// series gathers the points that share a profile, a link and some settings. With a setting to follow, they are joined and labelled.
func series(all []measure.Combination, metric measure.Metric, shared []string, followed string) (lines []Line) {
	places := map[string]int{}
	for _, c := range all {
		name := c[0].NameBy(shared)
		if _, known := places[name]; !known {
			places[name] = len(lines)
			lines = append(lines, Line{Name: name})
		}
		line := &lines[places[name]]
		line.X = append(line.X, cost(c, measure.DownBytes))
		line.Y = append(line.Y, cost(c, metric))
		if followed != "" {
			line.Labels = append(line.Labels, c[0].Setting(followed))
		}
	}
	return lines
}
