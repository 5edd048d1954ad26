package lab

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"ghostfire/internal/engine/measure"
)

const (
	// MaxBaselineBytes is the report of some 20,000 runs.
	MaxBaselineBytes = 64 << 20
	// maxFigure is above any that a run measures, and keeps sums of them finite.
	maxFigure = 1e18
)

// Baseline is the runs of an earlier report.
type Baseline struct {
	combinations []measure.Combination
}

// storedRun is what is needed of a run. The first version wrote no duration and no carrier.
type storedRun struct {
	Sync, Link, Scenario, Difficulty, Target, Carrier string
	Seed                                              json.Number // a filter may have rounded it
	Seconds                                           float64     `json:"duration_s"`
	Settings                                          map[string]any
	Metrics                                           map[measure.Metric]*float64
}

// ParseBaseline reads what --json printed. Several reports may follow each other, which gives real runs a spread.
func ParseBaseline(text []byte) (*Baseline, error) {
	if len(text) > MaxBaselineBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxBaselineBytes>>20)
	}
	var runs []*measure.Run
	simulated := map[string]bool{}
	for reports := json.NewDecoder(bytes.NewReader(text)); ; {
		var stored struct{ Runs []storedRun }
		err := reports.Decode(&stored)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("it is not what --json prints: %w", err)
		}
		for _, s := range stored.Runs {
			run := s.run()
			// A simulated seed gives the same figures again, which would pass for a spread of 0.
			key := fmt.Sprint(s.Sync, s.Link, s.Scenario, s.Difficulty, s.Settings, " ", s.Seed)
			if len(run.Metrics) > 0 && !simulated[key] {
				runs = append(runs, run)
			}
			simulated[key] = s.Target == "sim"
		}
	}
	if len(runs) == 0 {
		return nil, errors.New("it has no measured runs: write it with --json, and not to the file that is being read")
	}
	return &Baseline{measure.Combine(runs)}, nil
}

func (s storedRun) run() *measure.Run {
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

// counterpart returns the earlier combination to hold a run against, or nil. Only what
// tells the earlier ones apart must be the same: the rest is the change that is being tried.
func (b *Baseline) counterpart(run *measure.Run) measure.Combination {
	candidates := slices.Clone(b.combinations)
	for _, a := range aspects() {
		first := a.of(candidates[0][0])
		if !slices.ContainsFunc(candidates, func(c measure.Combination) bool { return a.of(c[0]) != first }) {
			continue
		}
		candidates = slices.DeleteFunc(candidates, func(c measure.Combination) bool { return a.of(c[0]) != a.of(run) })
		if len(candidates) == 0 {
			return nil
		}
	}
	return slices.Concat(candidates...)
}
