package measure

import (
	"slices"

	"ghostfire/internal/engine/check"
)

// FindingCheck gives a class of finding its metric, which a run must keep at 0.
type FindingCheck struct {
	Class  check.Class
	Metric Metric
	Advice string
}

var auditChecks = []FindingCheck{
	{check.Suspect, Suspects, "a client showed something that neither time, the link nor the profile explains"},
	{check.UnexplainedCorrection, UnexplainedCorrections, "a player was corrected, and no input was late"},
	{check.UnexplainedSnapshot, UnexplainedSnapshots, "a snapshot was asked for or sent, and nothing was wrong"},
}

// addFindings puts a copy of what an audit has found in the run.
func (r *Run) addFindings(outcome *check.Outcome) {
	for _, check := range slices.Concat(auditChecks, r.Extras.Checks) {
		r.Metrics[check.Metric] = float64(outcome.Counts[check.Class])
	}
	r.Findings = make([]check.Finding, len(outcome.Findings))
	for i, found := range outcome.Findings {
		r.Findings[i] = found.Clone()
		if found.Desync || found.LostSpawn {
			r.Desyncs = append(r.Desyncs, &r.Findings[i])
		}
	}
}

// FindingRequirements is what a run must meet if it has the host's truth.
func (r *Run) FindingRequirements() (requirements []Requirement) {
	for _, check := range slices.Concat(auditChecks, r.Extras.Checks) {
		requirements = append(requirements, Requirement{check.Metric, "==", 0, check.Advice})
	}
	return requirements
}
