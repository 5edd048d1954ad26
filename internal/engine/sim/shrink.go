package sim

import (
	"maps"
	"slices"
	"sort"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/measure"
)

// shrinker holds the smallest case so far that fails as the first did.
type shrinker struct {
	try  func(Case) *measure.Run
	best Case
	run  *measure.Run
}

// WorthShrinking returns the index of the first failure with each symptom.
func WorthShrinking(runs []*measure.Run) (indexes []int) {
	const most = 5 // shrinking takes dozens of runs
	seen := map[string]bool{"": true}
	for i, run := range runs {
		if symptom := Symptom(run); !seen[symptom] && len(indexes) < most {
			seen[symptom] = true
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Shrink returns the simplest case that it can find to fail in the same way, and that case's run.
// Try carries a case out, and returns nil if it cannot.
func Shrink(c Case, failed *measure.Run, try func(Case) *measure.Run) (Case, *measure.Run) {
	if Symptom(failed) == string(measure.Divergences) {
		return c, failed // it strikes by chance, and a smaller run has fewer chances
	}
	s := &shrinker{try, c, failed}
	s.attempt(func(c *Case) { c.Recover = false })
	s.attempt(func(c *Case) { c.Twice = false })
	// One simplification may make room for another, so go round until none is left.
	for before := []string(nil); !slices.Equal(before, s.best.Args()); {
		before = s.best.Args()
		s.shorten()
		s.dropFaults()
		s.simplify()
	}
	return s.best, s.run
}

// attempt keeps a change if the case still fails.
func (s *shrinker) attempt(change func(*Case)) bool {
	c := s.best
	c.Faults, c.Settings = slices.Clone(c.Faults), maps.Clone(c.Settings)
	change(&c)
	if slices.Equal(c.Args(), s.best.Args()) {
		return false
	}
	run := s.try(c)
	if run == nil || Symptom(run) != Symptom(s.run) {
		return false
	}
	// A run that is cut short, or has lost its faults, may fail for that alone.
	measured := func(check measure.Check) bool { return check.Observed != nil }
	for _, check := range run.Failed() {
		if !slices.ContainsFunc(s.run.Failed(), func(old measure.Check) bool { return old.Metric == check.Metric && measured(old) == measured(check) }) {
			return false
		}
	}
	s.best, s.run = c, run
	return true
}

// Symptom names the way in which a run has failed, without the particulars. It is empty for one that passed.
func Symptom(run *measure.Run) string {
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

// shorten ends the run soon after the failure. What is judged at the end needs its calm, which stays.
func (s *shrinker) shorten() {
	if s.best.Duration == 0 {
		return
	}
	if symptom := Symptom(s.run); symptom == string(measure.Clients) || symptom == string(measure.Recovery) {
		s.attempt(func(c *Case) { c.Duration = min(c.Duration, (c.Faults.End() + calmTime).Round(time.Second)) })
		return
	}
	// Each success lowers the duration, so the last is the shortest.
	sort.Search(int(s.best.Duration/time.Second), func(seconds int) bool {
		return seconds > 0 && s.attempt(func(c *Case) {
			c.Duration = time.Duration(seconds) * time.Second
			c.Faults = slices.DeleteFunc(c.Faults, func(f measure.Fault) bool { return f.At >= c.Duration })
		})
	})
}

func (s *shrinker) dropFaults() {
	if s.attempt(func(c *Case) { c.Faults = nil }) {
		return
	}
	for i := len(s.best.Faults) - 1; i >= 0; i-- {
		if !s.attempt(func(c *Case) { c.Faults = slices.Delete(c.Faults, i, i+1) }) {
			s.attempt(func(c *Case) { c.Faults[i].Length = (c.Faults[i].Length / 2).Round(grain) })
		}
	}
}

func (s *shrinker) simplify() {
	for _, name := range slices.Sorted(maps.Keys(s.best.Settings)) {
		s.attempt(func(c *Case) { delete(c.Settings, name) })
	}
	s.attempt(func(c *Case) { c.Watch = false })
	s.attempt(func(c *Case) { c.Difficulty = "" })
	if s.best.Sync != "" {
		s.attempt(func(c *Case) { c.Sync = "" })
	}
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
