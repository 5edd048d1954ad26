package lab

import (
	"slices"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/shooter/checks"
)

// playersMetrics are about a client's own ship.
var playersMetrics = []measure.Metric{
	measure.Corrections, measure.UnexplainedCorrections,
	checks.UnseenHits, checks.UnexplainedHits, checks.Misfires, checks.ShotsLanded, checks.PhantomShots,
}

// meaningless lists the metrics that would have the same value whatever the sync code did in this job.
func (j *Job) meaningless() []measure.Metric {
	if j.Players > 0 {
		return nil
	}
	if j.Trace == nil {
		return playersMetrics
	}
	// A trace has motion, and none of the game's other messages.
	metrics := slices.Concat(playersMetrics, []measure.Metric{measure.MissingKinds, measure.HealthChecksums})
	for _, extra := range checks.Extras.Metrics {
		metrics = append(metrics, extra.Name)
	}
	return metrics
}
