package lab

import (
	"cmp"
	"math"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"ghostfire/internal/engine/measure"
)

// ranking is the outcome of a search for the lowest value of a metric.
type ranking struct {
	passed, tried int                 // combinations
	top           measure.Combination // the winner or, if none passed, the combination that came nearest
}

// rank groups the runs into combinations, each of which has one choice of settings with several seeds. Among the
// combinations that pass every check, it picks the lowest mean of the metric, and breaks a tie by fewer bytes sent. If
// none passes, it picks the combination that came nearest to passing.
func rank(runs []*measure.Run, metric measure.Metric) ranking {
	all := measure.Combine(runs)
	passing := slices.DeleteFunc(slices.Clone(all), func(c measure.Combination) bool { return !c.OK() })
	result := ranking{passed: len(passing), tried: len(all)}
	if result.passed == 0 {
		result.top = slices.MinFunc(all, func(a, b measure.Combination) int { return cmp.Compare(shortfall(a), shortfall(b)) })
		return result
	}
	result.top = slices.MinFunc(passing, func(a, b measure.Combination) int {
		return cmp.Or(cmp.Compare(meanOrInfinity(a, metric), meanOrInfinity(b, metric)), cmp.Compare(meanOrInfinity(a, measure.DownBytes), meanOrInfinity(b, measure.DownBytes)))
	})
	return result
}

// best returns the report's entry for the winning settings, including a TOML settings file for them. It returns nil if
// no settings passed the checks, or if the winner did not measure the metric.
func (r ranking) best(runs []*measure.Run, metric measure.Metric) (*measure.Best, error) {
	value, measured := r.top.Mean(metric)
	if r.passed == 0 || !measured {
		return nil, nil
	}
	run := r.top[0]
	// The file lists every setting, so it gives the same results whichever profile it is used with.
	config, err := toml.Marshal(map[string]any{"network": run.Settings})
	return &measure.Best{
		Metric: metric, Value: value, Run: slices.Index(runs, run),
		Sync: run.Sync, Link: run.Link, Settings: run.Settings, Config: string(config),
	}, err
}

// meanOrInfinity returns a metric's mean over some runs. If none measured it, the result is infinity, so that the runs rank last.
func meanOrInfinity(runs measure.Combination, metric measure.Metric) float64 {
	if mean, measured := runs.Mean(metric); measured {
		return mean
	}
	return math.Inf(1)
}

// shortfall measures how far some runs are from passing. It sums the distance of each failed check's value from its
// limit, divided by that limit unless the limit is 0. A check whose metric was not measured is infinitely far.
func shortfall(runs measure.Combination) (total float64) {
	for _, failed := range runs.Failed() {
		if failed.Observed == nil {
			return math.Inf(1)
		}
		total += math.Abs(*failed.Observed-failed.Limit) / cmp.Or(math.Abs(failed.Limit), 1)
	}
	return total
}
