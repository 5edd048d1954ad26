package report

import "ghostfire/snapshot/audit"

// auditChecks gives each class of finding its metric, which a run must keep at 0.
var auditChecks = [...]struct {
	class  audit.Class
	metric Metric
	advice string
}{
	{audit.Suspect, Suspects, "a client showed something that neither time, the link nor the profile explains"},
	{audit.UnexplainedCorrection, UnexplainedCorrections, "a ship was corrected, and no input was late"},
	{audit.UnexplainedHit, UnexplainedHits, "a ship was hit by something that was not drawn there, and the link was not to blame"},
	{audit.UnexplainedSnapshot, UnexplainedSnapshots, "a snapshot was asked for or sent, and nothing was wrong"},
	{audit.Misfire, Misfires, "a skill did not fire when it was pressed and ready, or fired unpressed"},
}

// AddAudit puts a copy of what an audit has found in the run.
func (r *Run) AddAudit(outcome *audit.Outcome) {
	for _, check := range auditChecks {
		r.Metrics[check.metric] = float64(outcome.Counts[check.class])
	}
	r.Findings = make([]audit.Finding, len(outcome.Findings))
	for i, found := range outcome.Findings {
		r.Findings[i] = found.Clone()
		if found.Desync || found.Lost {
			r.Desyncs = append(r.Desyncs, &r.Findings[i])
		}
	}
}

// AuditRequirements is what a run must meet if it has the host's truth.
func AuditRequirements() (requirements []Requirement) {
	for _, check := range auditChecks {
		requirements = append(requirements, Requirement{check.metric, "==", 0, check.advice})
	}
	return requirements
}
