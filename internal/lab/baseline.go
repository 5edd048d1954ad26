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

// ParseBaseline reads the output of --json. It accepts several reports in a row, so that smoke tests can have a spread.
func ParseBaseline(reports []byte) (Baseline, error) {
	var runs []*measure.Run
	simulated := map[string]bool{}
	for decoder := json.NewDecoder(bytes.NewReader(reports)); ; {
		var stored struct{ Runs []storedRun }
		err := decoder.Decode(&stored)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("it is not what --json prints: %w", err)
		}
		for _, s := range stored.Runs {
			run := s.toRun()
			// Skip a repeated simulation: its identical figures would look like a spread of 0.
			key := fmt.Sprint(s.Sync, s.Link, s.Scenario, s.Difficulty, s.Settings, " ", s.Seed)
			if len(run.Metrics) > 0 && !simulated[key] {
				runs = append(runs, run)
			}
			simulated[key] = s.Target == "sim"
		}
	}
	if runs == nil {
		return nil, errors.New("it has no measured runs: write it with --json, and not to the file that is being read")
	}
	return measure.Combine(runs), nil
}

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

// Compare compares each combination of the runs with the matching runs of the baseline.
func (b Baseline) Compare(runs []*measure.Run) (all []measure.Comparison) {
	if b == nil {
		return nil
	}
	for _, now := range measure.Combine(runs) {
		before := b.matching(now[0])
		c := measure.Comparison{Name: now[0].Name(), RunsBefore: len(before), RunsNow: len(now)}
		if before != nil {
			c.Differences = setupDifferences(before[0], now[0])
			c.Changes = metricChanges(before, now)
		}
		all = append(all, c)
	}
	return all
}

// parameterNames lists the ways in which two runs can be set up differently.
var parameterNames = append([]string{"scenario", "difficulty", "link", "sync"}, SettingNames()...)

// parameter returns the value of one of a run's parameters, or "-" if the run has none.
func parameter(r *measure.Run, name string) string {
	fields := map[string]string{"scenario": r.Scenario, "difficulty": r.Difficulty, "link": r.Link, "sync": r.Sync, "target": r.Target, "carrier": r.Carrier}
	return cmp.Or(fields[name], r.Setting(name))
}

// matching returns the baseline's runs to compare a run with, or nil. Only the parameters that vary within
// the baseline must match. A difference in any other parameter is the change that the user is trying out.
func (b Baseline) matching(run *measure.Run) measure.Combination {
	candidates := slices.Clone(b)
	for _, name := range parameterNames {
		want := parameter(candidates[0][0], name)
		differs := func(c measure.Combination) bool { return parameter(c[0], name) != want }
		if !slices.ContainsFunc(candidates, differs) {
			continue
		}
		want = parameter(run, name)
		if candidates = slices.DeleteFunc(candidates, differs); len(candidates) == 0 {
			return nil
		}
	}
	return slices.Concat(candidates...)
}

// setupDifferences describes each parameter that differs between two runs.
func setupDifferences(before, now *measure.Run) (differences []string) {
	for _, name := range append(slices.Clip(parameterNames), "target", "carrier") {
		if was, is := parameter(before, name), parameter(now, name); was != is && was != "-" && is != "-" {
			differences = append(differences, text.Plain(fmt.Sprintf("%s was %s, is %s", name, was, is)))
		}
	}
	if before.Seconds > 0 && now.Seconds > 0 && before.Seconds != now.Seconds {
		differences = append(differences, fmt.Sprintf("duration was %v s, is %v s, so counts are not comparable", before.Seconds, now.Seconds))
	}
	return differences
}

// metricChanges compares the mean of each metric. A metric has moved if its mean changed by more than its spread.
func metricChanges(before, now measure.Combination) (all []measure.Change) {
	for _, metric := range now[0].MetricNames() {
		c := measure.Change{Metric: metric, Before: roundedMean(before, metric), Now: roundedMean(now, metric)}
		if metric == measure.Speedup || c.Before == nil && c.Now == nil { // speedup only measures the machine
			continue
		}
		c.Spread = widestRange(before.Values(metric), now.Values(metric))
		c.Moved = c.Before != nil && c.Now != nil && c.Spread != nil && math.Abs(roundNoise(*c.Now-*c.Before)) > *c.Spread
		all = append(all, c)
	}
	return all
}

// roundedMean returns the mean of a metric, or nil if it was not measured.
func roundedMean(c measure.Combination, metric measure.Metric) *float64 {
	if value, measured := c.Mean(metric); measured {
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
