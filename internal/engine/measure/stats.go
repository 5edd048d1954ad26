package measure

import (
	"math"
	"time"
)

// countMetrics are the metrics that count a client's events. They are reported even when they are 0.
var countMetrics = []Metric{
	Corrections, Pushes, UnexplainedCorrections, Desyncs, LostSpawns, Checksums, HealthChecksums, PositionChecksums, SnapshotRequests, Reconnects,
}

// frameStats holds the figures that are sampled on every frame or update, for one client or for several.
type frameStats struct {
	errors              [groupCount]errorStats
	stateAge, entityAge Histogram
	roundTrip, jitter   Mean
	motionBits, missing Mean
}

// merge adds all of other's samples to s.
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
type errorStats struct{ position, stutter Histogram }

// merge adds all of other's samples to e.
func (e *errorStats) merge(other *errorStats) {
	e.position.merge(&other.position)
	e.stutter.merge(&other.stutter)
}

// report stores the mean position error and the 99th percentile of the stutter in metrics, under the given names.
func (e *errorStats) report(metrics Metrics, errorName, stutterName Metric) {
	e.position.Report(metrics, errorName)
	e.stutter.ReportP99(metrics, stutterName)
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

// recordMax raises a metric in milliseconds to d, unless it is already higher.
func (t *totals) recordMax(name Metric, d time.Duration) {
	t.metrics[name] = max(t.metrics[name], round4(milliseconds(d)))
}

// metricsOf returns the engine's metrics so far for the given clients together.
func (m *Meter) metricsOf(clients ...*ClientMeter) Metrics {
	metrics := Metrics{}
	total := &totals{metrics: metrics, means: map[Metric]*Mean{}}
	for _, c := range clients {
		c.addTo(total)
	}
	// Counts and maximums are already in metrics. Add the means over the clients, and then the figures sampled per
	// frame.
	for name, mean := range total.means {
		mean.Report(metrics, name)
	}
	stats := &total.stats
	stats.roundTrip.Report(metrics, RoundTrip)
	stats.jitter.Report(metrics, Jitter)
	stats.motionBits.Report(metrics, MotionBits)
	stats.missing.Report(metrics, MissingEntities)
	stats.stateAge.ReportP99(metrics, StateAge)
	stats.entityAge.ReportP99(metrics, EntityAge)
	// Report the position errors of all entities together, then of the other players' avatars, then of the game's own
	// group.
	var all errorStats
	for i := range stats.errors {
		all.merge(&stats.errors[i])
	}
	all.report(metrics, ViewError, Stutter)
	all.position.ReportP99(metrics, ViewErrorP99)
	stats.errors[partners].report(metrics, PartnerError, PartnerStutter)
	if m.group != nil {
		stats.errors[gameGroup].report(metrics, m.group.Error, m.group.Stutter)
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

// A value's bucket is the exponent and the top mantissa bits of its float32 form, so the buckets are logarithmic.
const (
	float32Bias, float32MantissaBits = 127, 23
	minExponent, maxExponent         = -10, 30 // the buckets cover 2^-10 to 2^30
	precisionBits                    = 6       // 64 buckets for each power of two

	bucketShift = float32MantissaBits - precisionBits
	halfBucket  = 1 << (bucketShift - 1)
	firstBucket = (float32Bias + minExponent) << precisionBits
	buckets     = (maxExponent - minExponent) << precisionBits
)

// Histogram records a mean, and quantiles to within 1%, in constant memory. The zero value is ready to use.
type Histogram struct {
	counts [buckets]uint32
	Mean
}

// Add records a value, which must not be negative. The top bits of a positive float32 grow with its logarithm, so they
// select the bucket. Values beyond the histogram's range go into the first or the last bucket.
func (h *Histogram) Add(v float64) {
	bucket := int(math.Float32bits(float32(v))>>bucketShift) - firstBucket
	h.counts[max(0, min(buckets-1, bucket))]++
	h.Mean.Add(v)
}

// Quantile returns the value below which the given share of the values lie. It finds the bucket that holds that value,
// and returns the bucket's middle. A bucket's number is the top bits of a float32, so shifting it back gives the value.
// The lowest bucket also holds the zeros, so its value is 0.
func (h *Histogram) Quantile(share float64) float64 {
	remaining := share * h.count
	for bucket, count := range h.counts {
		remaining -= float64(count)
		if remaining <= 0 && bucket == 0 {
			return 0
		}
		if remaining <= 0 {
			return float64(math.Float32frombits(uint32(bucket+firstBucket)<<bucketShift | halfBucket))
		}
	}
	return 0
}

// merge adds all of other's values to h.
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

// merge adds all of other's values to m.
func (m *Mean) merge(other Mean) { m.sum, m.count = m.sum+other.sum, m.count+other.count }
