package cli

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"

	"ghostfire/internal/lab/chart"
	"ghostfire/snapshot/measure"
)

// plot draws the first seed of each combination, as the first client had it.
func (s *study) plot() error {
	type curve struct {
		measure.Curve
		prefix string
	}
	panel := func(title, unit string, curves ...curve) chart.Panel {
		p := chart.Panel{Title: title, XLabel: "seconds", YLabel: unit}
		for _, run := range s.runs {
			for _, c := range curves {
				if run.Timeline != nil {
					x, y := run.Timeline.Points(c.Curve)
					p.Lines = append(p.Lines, chart.Line{Name: fmt.Sprintf("%s%s, %s", c.prefix, run.Settings.Profile, run.Link), X: x, Y: y})
				}
			}
		}
		return p
	}
	panels := []chart.Panel{
		panel("Mean view error", "px", curve{Curve: measure.ErrorPixels}),
		panel("Bandwidth to the client", "bytes a second", curve{Curve: measure.BytesPerSecond}),
		panel("State age", "ms", curve{Curve: measure.AgeMilliseconds}),
	}
	if name := s.flags.observe.entity; s.entity != 0 {
		panels = []chart.Panel{
			panel("Entity "+name+": x", "px", curve{measure.TrueX, "true: "}, curve{measure.DrawnX, "drawn: "}),
			panel("Entity "+name+": y", "px", curve{measure.TrueY, "true: "}, curve{measure.DrawnY, "drawn: "}),
		}
		isDrawn := func(line chart.Line) bool {
			return slices.ContainsFunc(line.Y, func(y float64) bool { return !math.IsNaN(y) })
		}
		if !slices.ContainsFunc(panels[0].Lines, isDrawn) {
			return fmt.Errorf("the entity %q was never drawn after the first second, so there is nothing to plot", name)
		}
	}
	var picture bytes.Buffer
	if err := chart.Write(&picture, s.format, panels); err != nil {
		return err
	}
	return os.WriteFile(s.flags.plot, picture.Bytes(), 0o666)
}
