package sim

import (
	"maps"
	"slices"
	"sort"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/measure"
)

// shrinker holds the simplest case so far that fails in the same way as the original, and that case's run.
type shrinker struct {
	try  func(Case) (*measure.Run, error)
	best Case
	run  *measure.Run
}

// WorthShrinking picks the failed runs to simplify: the first run that fails in each distinct way, up to a small limit.
// It returns their indexes.
func WorthShrinking(runs []*measure.Run) (indexes []int) {
	const maxShrunk = 5               // shrinking takes dozens of runs
	seen := map[string]bool{"": true} // "" is the symptom of a run that passed
	for i, run := range runs {
		if symptom := symptomOf(run); !seen[symptom] && len(indexes) < maxShrunk {
			seen[symptom] = true
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Shrink returns the simplest case that it can find that fails in the same way as c did in failedRun, and that case's
// run. It skips any case for which simulate returns an error.
func Shrink(c Case, failedRun *measure.Run, simulate func(Case) (*measure.Run, error)) (Case, *measure.Run) {
	if symptomOf(failedRun) == string(measure.Divergences) {
		return c, failedRun // a divergence is random, and a smaller run is less likely to show it
	}
	s := &shrinker{simulate, c, failedRun}
	// First try without the optional checks of recovery and determinism.
	s.attempt(func(c *Case) { c.Recover = false })
	s.attempt(func(c *Case) { c.Twice = false })
	// One simplification may enable another, so repeat until nothing changes.
	for before := []string(nil); !slices.Equal(before, s.best.Args()); {
		before = s.best.Args()
		s.shorten()
		s.dropFaults()
		s.simplify()
	}
	return s.best, s.run
}

// attempt applies change to a copy of the best case. If the copy fails in the same way, it becomes the best case and
// attempt returns true.
func (s *shrinker) attempt(change func(*Case)) bool {
	c := s.best
	c.Faults, c.Settings = slices.Clone(c.Faults), maps.Clone(c.Settings)
	change(&c)
	if slices.Equal(c.Args(), s.best.Args()) {
		return false
	}
	run, err := s.try(c)
	if err != nil || symptomOf(run) != symptomOf(s.run) {
		return false
	}
	// Reject a run that fails a new check. It may fail only because it is too short, or has lost its faults.
	measured := func(check measure.Check) bool { return check.Observed != nil }
	for _, check := range run.Failed() {
		if !slices.ContainsFunc(s.run.Failed(), func(old measure.Check) bool { return old.Metric == check.Metric && measured(old) == measured(check) }) {
			return false
		}
	}
	s.best, s.run = c, run
	return true
}

// symptomOf returns a key that is equal for runs that fail in the same way: the class and field of the first finding,
// or else the metric of the first failed check. It returns "" if the run passed.
func symptomOf(run *measure.Run) string {
	failed := run.Failed()
	if len(failed) == 0 {
		return ""
	}
	for i := range run.Findings {
		if f := &run.Findings[i]; f.Class != check.InjectedLoss {
			return string(f.Class) + " " + f.Field
		}
	}
	return string(failed[0].Metric)
}

// shorten looks for the shortest duration that still fails. If the failed check is made at the end of the run, the run
// keeps its recovery period.
func (s *shrinker) shorten() {
	if s.best.Duration == 0 {
		return
	}
	if symptom := symptomOf(s.run); symptom == string(measure.Clients) || symptom == string(measure.Recovery) {
		s.attempt(func(c *Case) { c.Duration = min(c.Duration, (c.Faults.End() + recoveryPeriod).Round(time.Second)) })
		return
	}
	// This is a binary search. Each successful attempt lowers the duration, so the last success is the shortest.
	sort.Search(int(s.best.Duration/time.Second), func(seconds int) bool {
		return seconds > 0 && s.attempt(func(c *Case) {
			c.Duration = time.Duration(seconds) * time.Second
			c.Faults = slices.DeleteFunc(c.Faults, func(f measure.Fault) bool { return f.At >= c.Duration })
		})
	})
}

// dropFaults tries to remove all faults, and then each fault in turn. It tries to halve the length of a fault that
// must stay.
func (s *shrinker) dropFaults() {
	if s.attempt(func(c *Case) { c.Faults = nil }) {
		return
	}
	for i := len(s.best.Faults) - 1; i >= 0; i-- {
		if !s.attempt(func(c *Case) { c.Faults = slices.Delete(c.Faults, i, i+1) }) {
			s.attempt(func(c *Case) { c.Faults[i].Length = (c.Faults[i].Length / 2).Round(timeStep) })
		}
	}
}

// simplify tries to move each remaining parameter to its default or to a smaller value.
func (s *shrinker) simplify() {
	for _, name := range slices.Sorted(maps.Keys(s.best.Settings)) {
		s.attempt(func(c *Case) { delete(c.Settings, name) })
	}
	s.attempt(func(c *Case) { c.Watch = false })
	s.attempt(func(c *Case) { c.Difficulty = "" })
	s.attempt(func(c *Case) { c.Sync = "" })
	if s.best.Link != "" {
		s.attempt(func(c *Case) { c.Link = "lan" })
	}
	if s.best.Clients > 1 {
		s.attempt(func(c *Case) { c.Clients-- })
	}
	if s.best.Entities > 1 {
		s.attempt(func(c *Case) { c.Entities /= 2 })
	}
}
