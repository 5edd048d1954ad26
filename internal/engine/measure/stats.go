package measure

import (
	"math"
	"time"
)

// countMetrics are the metrics that count a client's events. They are reported even when they are 0.
var countMetrics = []Metric{
	Corrections, UnexplainedCorrections, Desyncs, LostSpawns, Checksums, HealthChecksums, PositionChecksums, SnapshotRequests, Reconnects,
}

// frameStats holds the figures that are sampled on every frame or update, for one client or for several.
type frameStats struct {
	errors              [groupCount]errorStats
	stateAge, entityAge Histogram
	roundTrip, jitter   Mean
	motionBits, missing Mean
}

func (s *frameStats) merge(other *frameStats) {
	for i := range s.errors {
		s.errors[i].merge(&other.errors[i])
	}
	s.stateAge.merge(&other.stateAge)
	s.entityAge.merge(&other.entityAge)
	s.roundTrip.merge(other.roundTrip)
	s.jitter.merge(other.jitter)
	s.motionBits.merge(other.motionBits)
	s.missing.merge(other.missing)
}

// errorStats holds the position errors of a group of entities, and their stutter from frame to frame.
type errorStats struct{ view, stutter Histogram }

func (e *errorStats) merge(other *errorStats) {
	e.view.merge(&other.view)
	e.stutter.merge(&other.stutter)
}

func (e *errorStats) report(metrics Metrics, mean, stutter Metric) {
	e.view.Report(metrics, mean)
	e.stutter.ReportP99(metrics, stutter)
}

// groupID divides the entities into groups, because a mean over all entities hides errors in the few that a player
// watches.
type groupID uint8

const (
	others groupID = iota
	partners
	gameGroup
	groupCount
)

// totals accumulates the figures of several clients.
type totals struct {
	stats   frameStats
	metrics Metrics // counts and maximums
	means   map[Metric]*Mean
}

// mean returns the accumulator of a metric that is averaged over the clients.
func (t *totals) mean(name Metric) *Mean {
	if t.means[name] == nil {
		t.means[name] = &Mean{}
	}
	return t.means[name]
}

// longest raises a metric in milliseconds to d, unless it is already higher.
func (t *totals) longest(name Metric, d time.Duration) {
	t.metrics[name] = max(t.metrics[name], round4(milliseconds(d)))
}

// metricsOf returns the engine's metrics so far for the given clients together.
func (m *Meter) metricsOf(clients ...*ClientMeter) Metrics {
	metrics := Metrics{}
	t := &totals{metrics: metrics, means: map[Metric]*Mean{}}
	for _, c := range clients {
		c.addTo(t)
	}
	for name, mean := range t.means {
		mean.Report(metrics, name)
	}
	s := &t.stats
	s.roundTrip.Report(metrics, RoundTrip)
	s.jitter.Report(metrics, Jitter)
	s.motionBits.Report(metrics, MotionBits)
	s.missing.Report(metrics, MissingEntities)
	s.stateAge.ReportP99(metrics, StateAge)
	s.entityAge.ReportP99(metrics, EntityAge)
	var all errorStats
	for i := range s.errors {
		all.merge(&s.errors[i])
	}
	all.report(metrics, ViewError, Stutter)
	all.view.ReportP99(metrics, ViewErrorP99)
	s.errors[partners].report(metrics, PartnerError, PartnerStutter)
	if m.group != nil {
		s.errors[gameGroup].report(metrics, m.group.Error, m.group.Stutter)
	}
	return metrics
}

// Report sets a metric to the mean, if there are any values.
func (m *Mean) Report(metrics Metrics, name Metric) {
	if m.count > 0 {
		metrics[name] = round4(m.sum / m.count)
	}
}

// ReportP99 sets a metric to the 99th percentile, if there are any values.
func (h *Histogram) ReportP99(metrics Metrics, name Metric) {
	if h.count > 0 {
		metrics[name] = round4(h.Quantile(0.99))
	}
}

// round4 rounds to four decimals. Further digits mean nothing, and can differ between CPUs.
func round4(v float64) float64 { return math.Round(v*1e4) / 1e4 }

// A value's bucket is the top bits of its float32 form. That gives 64 buckets for each power of two, from 2^-10 to
// 2^30.
const (
	bucketShift = 17
	firstBucket = (127 - 10) << (23 - bucketShift)
	buckets     = 40 << (23 - bucketShift)
)

// Histogram records a mean, and quantiles to within 1%, in constant memory. The zero value is ready to use.
type Histogram struct {
	counts [buckets]uint32
	Mean
}

// Add records a value, which must not be negative.
func (h *Histogram) Add(v float64) {
	h.counts[max(0, min(buckets-1, int(math.Float32bits(float32(v))>>bucketShift)-firstBucket))]++
	h.Mean.Add(v)
}

// Quantile returns the value below which the given share of the values lie: the middle of that bucket, or 0 for the
// lowest bucket.
func (h *Histogram) Quantile(share float64) float64 {
	left := share * h.count
	for i, n := range h.counts {
		left -= float64(n)
		if left <= 0 && i == 0 {
			return 0
		}
		if left <= 0 {
			return float64(math.Float32frombits(uint32(i+firstBucket)<<bucketShift | 1<<(bucketShift-1)))
		}
	}
	return 0
}

func (h *Histogram) merge(other *Histogram) {
	for i, n := range other.counts {
		h.counts[i] += n
	}
	h.Mean.merge(other.Mean)
}

// Mean accumulates an arithmetic mean.
type Mean struct{ sum, count float64 }

// Add records a value.
func (m *Mean) Add(v float64) {
	m.sum += v
	m.count++
}

func (m *Mean) merge(other Mean) { m.sum, m.count = m.sum+other.sum, m.count+other.count }
