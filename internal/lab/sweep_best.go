package lab

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/shooter/checks"
	"ghostfire/internal/text"
)

// Verdict is the outcome of a search for the lowest value of a metric.
type Verdict struct {
	Metric measure.Metric
	Winner *measure.Best // nil if no combination passed and measured the metric

	passed, tried int
	chosen        measure.Combination // the winner, or else the one that came nearest to passing
}

// mostSuggested keeps an error to one line.
const mostSuggested = 4

// CheckMetric refuses a name that no run can have, before any time is spent.
func CheckMetric(metric measure.Metric) error {
	known := (&measure.Run{Extras: checks.Extras}).MetricNames()
	if slices.Contains(known, metric) {
		return nil
	}
	var similar []string
	for _, name := range known {
		if strings.Contains(string(name), strings.ToLower(string(metric))) {
			similar = append(similar, string(name))
		}
	}
	if similar == nil {
		similar = []string{string(measure.ViewError), string(measure.DownBytes)}
	}
	return fmt.Errorf("there is no metric %q: try %s; --json lists them all", metric, text.List(similar, mostSuggested))
}

// Choose picks, of the combinations whose seeds all pass, that with the lowest mean. Fewer bytes settle a tie.
func Choose(runs []*measure.Run, metric measure.Metric) (*Verdict, error) {
	all := measure.Combine(runs)
	passing := slices.DeleteFunc(slices.Clone(all), func(c measure.Combination) bool { return !c.OK() })
	v := &Verdict{Metric: metric, passed: len(passing), tried: len(all)}
	if len(passing) == 0 {
		v.chosen = slices.MinFunc(all, func(a, b measure.Combination) int { return cmp.Compare(shortfall(a), shortfall(b)) })
		return v, nil
	}
	v.chosen = slices.MinFunc(passing, func(a, b measure.Combination) int {
		return cmp.Or(cmp.Compare(cost(a, metric), cost(b, metric)), cmp.Compare(cost(a, measure.DownBytes), cost(b, measure.DownBytes)))
	})
	value, measured := v.chosen.Mean(metric)
	if !measured {
		return v, nil
	}
	run := v.chosen[0]
	// It has every setting, so that it gives the same figures over any profile.
	config, err := toml.Marshal(map[string]any{"network": run.Settings})
	v.Winner = &measure.Best{
		Metric: metric, Value: value, Run: slices.Index(runs, run),
		Sync: run.Sync, Link: run.Link, Settings: run.Settings, Config: string(config),
	}
	return v, err
}

func cost(c measure.Combination, metric measure.Metric) float64 {
	if mean, measured := c.Mean(metric); measured {
		return mean
	}
	return math.Inf(1)
}

// shortfall adds up by what share of their limits the checks were missed.
func shortfall(c measure.Combination) (total float64) {
	for _, failed := range c.Failed() {
		if failed.Observed == nil {
			return math.Inf(1)
		}
		total += math.Abs(*failed.Observed-failed.Limit) / cmp.Or(math.Abs(failed.Limit), 1)
	}
	return total
}

// Write ends a report. The winner's table comes last, so that a script can cut it off.
func (v *Verdict) Write(w io.Writer) {
	name := v.chosen[0].Name()
	switch {
	case v.passed == 0:
		fmt.Fprintf(w, "The nearest is %s:\n", name)
		measure.WriteChecks(w, v.chosen.Failed())
		fmt.Fprintf(w, "\nFAIL: 0 of %d combinations pass every check\n", v.tried)
	case v.Winner == nil:
		fmt.Fprintf(w, "FAIL: %d of %d combinations pass every check, but none of them measured %s\n", v.passed, v.tried, v.Metric)
	default:
		fmt.Fprintf(w, "PASS: %d of %d combinations pass every check\n", v.passed, v.tried)
		fmt.Fprintf(w, "The best is %s: %s %s", name, v.Metric, measure.Number(v.Winner.Value))
		if bytes, measured := v.chosen.Mean(measure.DownBytes); measured && v.Metric != measure.DownBytes {
			fmt.Fprintf(w, " at %s B/s", measure.Number(bytes))
		}
		fmt.Fprintf(w, "\n\n%s", v.Winner.Config)
	}
}

// Broken reports whether a job's run failed a check that every run must pass, beyond those that were asked for.
func (j *Job) Broken(run *measure.Run) bool {
	own := run.Checks[:len(run.Checks)-len(j.Requirements)]
	return slices.ContainsFunc(own, func(c measure.Check) bool { return !c.OK })
}
