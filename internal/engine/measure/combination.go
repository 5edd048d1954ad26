package measure

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Combination is the runs that differ only in their seed. It is never empty.
type Combination []*Run

// Combine groups the runs that follow each other with one profile, link and settings.
func Combine(runs []*Run) (all []Combination) {
	for _, run := range runs {
		if len(all) == 0 || !all[len(all)-1][0].isLike(run) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], run)
	}
	return all
}

func (r *Run) isLike(other *Run) bool {
	same := func(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) }
	sameGame := r.Scenario == other.Scenario && r.Difficulty == other.Difficulty
	return sameGame && r.Sync == other.Sync && r.Link == other.Link && maps.EqualFunc(r.Settings, other.Settings, same)
}

// Name tells a run's combination from the others of its sweep.
func (r *Run) Name() string { return r.NameBy(r.Swept) }

// NameBy is Name with only some of the swept settings.
func (r *Run) NameBy(settings []string) string {
	words := []string{r.Sync, r.Link}
	for _, name := range settings {
		words = append(words, name+" "+r.Setting(name))
	}
	return strings.Join(words, ", ")
}

// Setting returns a setting's value as a flag takes it, or "-" if the run has none.
func (r *Run) Setting(name string) string {
	switch value := r.Settings[name].(type) {
	case nil:
		return "-"
	case float64: // as all numbers are once they have been JSON
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// OK reports whether every seed passed every check.
func (c Combination) OK() bool { return !slices.ContainsFunc(c, func(r *Run) bool { return !r.OK() }) }

// Failed returns the first failure of each check that some seed did not pass.
func (c Combination) Failed() (failed []Check) {
	for _, run := range c {
		for _, check := range run.Failed() {
			if !slices.ContainsFunc(failed, func(known Check) bool { return known.Check == check.Check }) {
				failed = append(failed, check)
			}
		}
	}
	return failed
}

// Values returns a metric of each seed that measured it.
func (c Combination) Values(name Metric) (values []float64) {
	for _, run := range c {
		if value, measured := run.Metrics[name]; measured {
			values = append(values, value)
		}
	}
	return values
}

// Mean returns a metric's mean over the seeds that measured it, and whether any did.
func (c Combination) Mean(name Metric) (float64, bool) {
	values := c.Values(name)
	if len(values) == 0 {
		return 0, false
	}
	return total(values) / float64(len(values)), true
}

func total(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
