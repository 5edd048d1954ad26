package lab

import (
	"slices"

	"ghostfire/internal/game/check"
	"ghostfire/snapshot/report"
)

// playersMetrics are about a client's own ship.
var playersMetrics = []report.Metric{
	report.Corrections, report.UnexplainedCorrections,
	check.UnseenHits, check.UnexplainedHits, check.Misfires, check.ShotsLanded, check.PhantomShots,
}

// meaningless lists the metrics that would have the same value whatever the sync code did in this job.
func (j *Job) meaningless() []report.Metric {
	if j.Players > 0 {
		return nil
	}
	if j.Trace == nil {
		return playersMetrics
	}
	// A trace has motion, and none of the game's other messages.
	metrics := slices.Concat(playersMetrics, []report.Metric{report.MissingKinds, report.HealthChecksums})
	for _, extra := range check.Extras.Metrics {
		metrics = append(metrics, extra.Name)
	}
	return metrics
}
