package lab

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/text"
)

// maxFigure is above anything that a run measures. Ignoring larger figures keeps their sums finite.
const maxFigure = 1e18

// Baseline is the runs of an earlier report, to compare new runs with. It may be nil.
type Baseline []measure.Combination

// storedRun is the part of a stored run that a comparison needs. Reports of the first release have no duration and no carrier.
type storedRun struct {
	Sync, Link, Scenario, Difficulty, Target, Carrier string
	Seed                                              json.Number // a tool such as jq may have rounded it
	Seconds                                           float64     `json:"duration_s"`
	Settings                                          map[string]any
	Metrics                                           map[measure.Metric]*float64
}

// ParseBaseline reads the runs of an earlier --json report, and groups the runs that differ only in their seed. It
// accepts several concatenated reports, so that repeated smoke tests can show how much a metric varies. It skips runs
// that have no metrics.
func ParseBaseline(reports []byte) (Baseline, error) {
	var runs []*measure.Run
	seenSimulations := map[string]bool{}
	for decoder := json.NewDecoder(bytes.NewReader(reports)); ; {
		var stored struct{ Runs []storedRun }
		err := decoder.Decode(&stored)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("it is not what --json prints: %w", err)
		}
		for _, old := range stored.Runs {
			run := old.toRun()
			// Simulations are deterministic, so skip a repeated one: it would suggest that the metrics never vary.
			key := fmt.Sprint(old.Sync, old.Link, old.Scenario, old.Difficulty, old.Settings, " ", old.Seed)
			if len(run.Metrics) > 0 && !seenSimulations[key] {
				runs = append(runs, run)
			}
			seenSimulations[key] = old.Target == "sim"
		}
	}
	if runs == nil {
		return nil, errors.New("it has no measured runs: write it with --json, and not to the file that is being read")
	}
	return measure.Combine(runs), nil
}

// toRun converts a run that was read from JSON. It drops the metrics that are null or implausibly large.
func (s storedRun) toRun() *measure.Run {
	run := &measure.Run{
		Sync: s.Sync, Link: s.Link, Scenario: s.Scenario, Difficulty: s.Difficulty, Target: s.Target, Carrier: s.Carrier,
		Seconds: s.Seconds, Settings: s.Settings, Metrics: measure.Metrics{},
	}
	for name, value := range s.Metrics {
		if value != nil && math.Abs(*value) < maxFigure {
			run.Metrics[name] = *value
		}
	}
	return run
}

// Compare groups the runs that differ only in their seed, and compares each group with the matching runs of the
// baseline. It returns nil if there is no baseline.
func (b Baseline) Compare(runs []*measure.Run) (comparisons []measure.Comparison) {
	if b == nil {
		return nil
	}
	for _, current := range measure.Combine(runs) {
		before := b.matching(current[0])
		comparison := measure.Comparison{Name: current[0].Name(), RunsBefore: len(before), RunsNow: len(current)}
		if before != nil {
			comparison.Differences = setupDifferences(before[0], current[0])
			comparison.Changes = metricChanges(before, current)
		}
		comparisons = append(comparisons, comparison)
	}
	return comparisons
}

// parameterNames lists the ways in which two runs can be set up differently.
var parameterNames = append([]string{"scenario", "difficulty", "link", "sync"}, settingNames()...)

// parameter returns a run's scenario, link, sync setting or other parameter by name, as text. It returns "-" if the run
// has no such parameter.
func parameter(r *measure.Run, name string) string {
	fields := map[string]string{"scenario": r.Scenario, "difficulty": r.Difficulty, "link": r.Link, "sync": r.Sync, "target": r.Target, "carrier": r.Carrier}
	return cmp.Or(fields[name], r.Setting(name))
}

// matching returns the baseline's runs to compare a run with, or nil. The baseline is a list of groups of runs, and
// the runs of a group have the same parameters. For each parameter that varies between the groups, only the groups
// with the run's value are kept. A parameter that does not vary may differ from the run's value, since that
// difference is the change that the user is testing.
func (b Baseline) matching(run *measure.Run) measure.Combination {
	groups := slices.Clone(b)
	for _, name := range parameterNames {
		differsFrom := func(other *measure.Run) func(measure.Combination) bool {
			return func(group measure.Combination) bool { return parameter(group[0], name) != parameter(other, name) }
		}
		// The parameter varies if any group differs from the first run of the first group.
		if slices.ContainsFunc(groups, differsFrom(groups[0][0])) {
			groups = slices.DeleteFunc(groups, differsFrom(run))
		}
		if len(groups) == 0 {
			return nil
		}
	}
	return slices.Concat(groups...)
}

// setupDifferences describes each parameter that differs between a baseline run and a new run. It skips a parameter
// that either run lacks, whose value is "-".
func setupDifferences(before, current *measure.Run) (differences []string) {
	for _, name := range append(slices.Clip(parameterNames), "target", "carrier") {
		if oldValue, newValue := parameter(before, name), parameter(current, name); oldValue != newValue && oldValue != "-" && newValue != "-" {
			differences = append(differences, text.Plain(fmt.Sprintf("%s was %s, is %s", name, oldValue, newValue)))
		}
	}
	if before.Seconds > 0 && current.Seconds > 0 && before.Seconds != current.Seconds {
		differences = append(differences, fmt.Sprintf("duration was %v s, is %v s, so counts are not comparable", before.Seconds, current.Seconds))
	}
	return differences
}

// metricChanges compares each metric's mean in the baseline's runs with its mean in the current runs. A change is
// marked as Moved if it is larger than the metric's spread, which is its range across the seeds of either group.
func metricChanges(before, current measure.Combination) (changes []measure.Change) {
	for _, metric := range current[0].MetricNames() {
		change := measure.Change{Metric: metric, Before: roundedMean(before, metric), Now: roundedMean(current, metric)}
		if metric == measure.Speedup || change.Before == nil && change.Now == nil { // speedup only measures the machine
			continue
		}
		// A mean is nil if the metric was not measured, and the spread is nil if neither group has two seeds.
		change.Spread = widestRange(before.Values(metric), current.Values(metric))
		change.Moved = change.Before != nil && change.Now != nil && change.Spread != nil && math.Abs(roundNoise(*change.Now-*change.Before)) > *change.Spread
		changes = append(changes, change)
	}
	return changes
}

// roundedMean returns a metric's mean over some runs, or nil if none of the runs measured it.
func roundedMean(runs measure.Combination, metric measure.Metric) *float64 {
	if value, measured := runs.Mean(metric); measured {
		return new(roundNoise(value))
	}
	return nil
}

// widestRange returns the largest difference within any one of the lists, or nil if no list has two values.
func widestRange(lists ...[]float64) (widest *float64) {
	for _, values := range lists {
		if len(values) < 2 {
			continue
		}
		if width := roundNoise(slices.Max(values) - slices.Min(values)); widest == nil || width > *widest {
			widest = &width
		}
	}
	return widest
}

// roundNoise rounds to six decimals, so that floating-point error does not make equal figures differ.
func roundNoise(v float64) float64 { return math.Round(v*1e6) / 1e6 }
