package measure

import (
	"math"

	"ghostfire/snapshot/report"
)

// tally holds what has been measured of one client, or of several together.
type tally struct {
	errors              [sortCount]errors
	stateAge, entityAge Histogram
	means               [meanCount]Mean
	counts              [countCount]int
	peaks               [peakCount]Mean // each holds one value or none
}

// errors is how far some entities were drawn from the truth, and how that changed from frame to frame.
type errors struct{ view, stutter Histogram }

func (e *errors) merge(other *errors) {
	e.view.merge(&other.view)
	e.stutter.merge(&other.stutter)
}

func (e *errors) report(metrics report.Metrics, mean, stutter report.Metric) {
	e.view.Report(metrics, mean)
	e.stutter.ReportTail(metrics, stutter)
}

// sort divides the entities, since a mean over all hides the few that a player watches.
type sort uint8

const (
	others sort = iota
	partners
	featured
	sortCount
)

const (
	downBytes = iota
	upBytes
	downPayload
	motionBits
	updateRate
	missingEntities
	handshake
	roundTrip
	jitter
	lossDown
	lossUp
	lateInputs
	tickRate
	meanCount
)

var meanNames = [meanCount]report.Metric{
	report.DownBytes, report.UpBytes, report.DownPayload, report.MotionBits, report.UpdateRate, report.MissingEntities,
	report.Handshake, report.RoundTrip, report.Jitter, report.LossDown, report.LossUp, report.LateInputs, report.TickRate,
}

const (
	silenceDown = iota
	silenceUp
	peakCount
)

var peakNames = [peakCount]report.Metric{report.SilenceDown, report.SilenceUp}

const (
	corrections = iota
	desyncs
	lostSpawns
	checksums
	healthSums
	requests
	reconnects
	countCount
)

var countNames = [countCount]report.Metric{
	report.Corrections, report.Desyncs, report.LostSpawns, report.Checksums, report.HealthChecksums,
	report.SnapshotRequests, report.Reconnects,
}

func (t *tally) merge(other *tally) {
	for i := range t.errors {
		t.errors[i].merge(&other.errors[i])
	}
	t.stateAge.merge(&other.stateAge)
	t.entityAge.merge(&other.entityAge)
	for i := range t.means {
		t.means[i].merge(other.means[i])
	}
	for i := range t.counts {
		t.counts[i] += other.counts[i]
	}
	for i, peak := range other.peaks {
		if peak.count > 0 && peak.sum >= t.peaks[i].sum {
			t.peaks[i] = peak
		}
	}
}

func (t *tally) metrics(apart *Featured) report.Metrics {
	metrics := report.Metrics{}
	for i, name := range countNames {
		metrics[name] = float64(t.counts[i])
	}
	for i, name := range meanNames {
		t.means[i].Report(metrics, name)
	}
	for i, name := range peakNames {
		t.peaks[i].Report(metrics, name)
	}
	var all errors
	for i := range t.errors {
		all.merge(&t.errors[i])
	}
	all.report(metrics, report.ViewError, report.Stutter)
	all.view.ReportTail(metrics, report.ViewErrorTail)
	t.errors[partners].report(metrics, report.PartnerError, report.PartnerStutter)
	if apart != nil {
		t.errors[featured].report(metrics, apart.Error, apart.Stutter)
	}
	t.stateAge.ReportTail(metrics, report.StateAge)
	t.entityAge.ReportTail(metrics, report.EntityAge)
	return metrics
}

// Report sets a metric to the mean, if there are any values.
func (m *Mean) Report(metrics report.Metrics, name report.Metric) {
	if m.count > 0 {
		metrics[name] = tidy(m.sum / m.count)
	}
}

// ReportTail sets a metric to the 99th percentile, if there are any values.
func (h *Histogram) ReportTail(metrics report.Metrics, name report.Metric) {
	if h.count > 0 {
		metrics[name] = tidy(h.Quantile(0.99))
	}
}

// tidy drops digits that mean nothing, and in which CPUs may differ.
func tidy(v float64) float64 { return math.Round(v*1e4) / 1e4 }
