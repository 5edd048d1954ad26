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

// rank finds the lowest mean of a metric among the combinations whose seeds all pass. Fewer bytes break a tie.
func rank(runs []*measure.Run, metric measure.Metric) ranking {
	all := measure.Combine(runs)
	passing := slices.DeleteFunc(slices.Clone(all), func(c measure.Combination) bool { return !c.OK() })
	r := ranking{passed: len(passing), tried: len(all)}
	if r.passed == 0 {
		r.top = slices.MinFunc(all, func(a, b measure.Combination) int { return cmp.Compare(shortfall(a), shortfall(b)) })
		return r
	}
	r.top = slices.MinFunc(passing, func(a, b measure.Combination) int {
		return cmp.Or(cmp.Compare(cost(a, metric), cost(b, metric)), cmp.Compare(cost(a, measure.DownBytes), cost(b, measure.DownBytes)))
	})
	return r
}

// best describes the winner for the report. It returns nil if no combination both passed and measured the metric.
func (r ranking) best(runs []*measure.Run, metric measure.Metric) (*measure.Best, error) {
	value, measured := r.top.Mean(metric)
	if r.passed == 0 || !measured {
		return nil, nil
	}
	run := r.top[0]
	// The table has every setting, so it gives the same figures on top of any profile.
	config, err := toml.Marshal(map[string]any{"network": run.Settings})
	return &measure.Best{
		Metric: metric, Value: value, Run: slices.Index(runs, run),
		Sync: run.Sync, Link: run.Link, Settings: run.Settings, Config: string(config),
	}, err
}

// cost returns the mean of a metric, or infinity if it was not measured.
func cost(c measure.Combination, metric measure.Metric) float64 {
	if mean, measured := c.Mean(metric); measured {
		return mean
	}
	return math.Inf(1)
}

// shortfall measures how far a combination is from passing: the sum of each failed check's miss, relative to its limit.
func shortfall(c measure.Combination) (total float64) {
	for _, failed := range c.Failed() {
		if failed.Observed == nil {
			return math.Inf(1)
		}
		total += math.Abs(*failed.Observed-failed.Limit) / cmp.Or(math.Abs(failed.Limit), 1)
	}
	return total
}
