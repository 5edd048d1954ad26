package measure

import "math"

// tally holds what has been measured of one client, or of several together.
type tally struct {
	errors              [sortCount]errorStats
	stateAge, entityAge Histogram
	means               [meanCount]Mean
	counts              [countCount]int
	peaks               [peakCount]Mean // each holds one value or none
}

// errorStats is how far some entities were drawn from the truth, and how that changed from frame to frame.
type errorStats struct{ view, stutter Histogram }

func (e *errorStats) merge(other *errorStats) {
	e.view.merge(&other.view)
	e.stutter.merge(&other.stutter)
}

func (e *errorStats) report(metrics Metrics, mean, stutter Metric) {
	e.view.Report(metrics, mean)
	e.stutter.ReportP99(metrics, stutter)
}

// entityGroup divides the entities, since a mean over all hides the few that a player watches.
type entityGroup uint8

const (
	others entityGroup = iota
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

var meanNames = [meanCount]Metric{
	DownBytes, UpBytes, DownPayload, MotionBits, UpdateRate, MissingEntities,
	Handshake, RoundTrip, Jitter, LossDown, LossUp, LateInputs, TickRate,
}

const (
	silenceDown = iota
	silenceUp
	peakCount
)

var peakNames = [peakCount]Metric{SilenceDown, SilenceUp}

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

var countNames = [countCount]Metric{
	Corrections, Desyncs, LostSpawns, Checksums, HealthChecksums,
	SnapshotRequests, Reconnects,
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

func (t *tally) metrics(apart *EntityGroup) Metrics {
	metrics := Metrics{}
	for i, name := range countNames {
		metrics[name] = float64(t.counts[i])
	}
	for i, name := range meanNames {
		t.means[i].Report(metrics, name)
	}
	for i, name := range peakNames {
		t.peaks[i].Report(metrics, name)
	}
	var all errorStats
	for i := range t.errors {
		all.merge(&t.errors[i])
	}
	all.report(metrics, ViewError, Stutter)
	all.view.ReportP99(metrics, ViewErrorP99)
	t.errors[partners].report(metrics, PartnerError, PartnerStutter)
	if apart != nil {
		t.errors[featured].report(metrics, apart.Error, apart.Stutter)
	}
	t.stateAge.ReportP99(metrics, StateAge)
	t.entityAge.ReportP99(metrics, EntityAge)
	return metrics
}

// Report sets a metric to the mean, if there are any values.
func (m *Mean) Report(metrics Metrics, name Metric) {
	if m.count > 0 {
		metrics[name] = tidy(m.sum / m.count)
	}
}

// ReportP99 sets a metric to the 99th percentile, if there are any values.
func (h *Histogram) ReportP99(metrics Metrics, name Metric) {
	if h.count > 0 {
		metrics[name] = tidy(h.Quantile(0.99))
	}
}

// tidy drops digits that mean nothing, and in which CPUs may differ.
func tidy(v float64) float64 { return math.Round(v*1e4) / 1e4 }
