// Package monitor serves a host's Prometheus metrics and its probes.
package monitor

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
)

// Each bucket of a histogram is twice the last.
const (
	firstTickBucket = 0.0001 // seconds, about the work of one quiet room
	tickBuckets     = 11     // up to 0.1 s, which is several ticks
	firstTripBucket = 0.005  // seconds, a local network
	tripBuckets     = 9      // up to 1.3 s, when a ship has been parked
)

// Monitor counts a host's events. No label holds a user's text.
type Monitor struct {
	// Desyncs is the players', which a run's report gives too.
	Desyncs atomic.Int64

	registry *prometheus.Registry
	factory  promauto.Factory

	// The host's load is of everyone.
	tickTime         prometheus.Histogram
	messages, bytes  [2]prometheus.Counter // by carrier
	joins, snapshots prometheus.Counter

	players, tests troubles
}

// troubles is what an operator sets alerts on. Smoke tests plant faults and overload, so they have a set of their own.
type troubles struct {
	roundTrip                          prometheus.Histogram
	resumes, refusals, misbehaved      prometheus.Counter
	refusalsBy                         map[host.RefusalCause]prometheus.Counter
	lost, desyncs, late, stalls, fails prometheus.Counter
}

// New returns a monitor with every count at zero, for a version of the program.
func New(version string) *Monitor {
	m := &Monitor{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.factory = promauto.With(prometheus.WrapRegistererWithPrefix("ghostfire_", m.registry))
	m.Gauge("build_info", "Always 1.", prometheus.Labels{"version": version}, func() int { return 1 })
	m.tickTime = m.histogram("tick_seconds", "A room's work for one tick.", firstTickBucket, tickBuckets)
	for _, carrier := range []protocol.Channel{protocol.Datagram, protocol.Stream} {
		labels := prometheus.Labels{"carrier": carrier.String()}
		m.messages[carrier] = m.Counter("sent_messages", "Messages sent to clients.", labels)
		m.bytes[carrier] = m.Counter("sent_bytes", "Bytes of those messages, without QUIC's.", labels)
	}
	m.joins = m.Counter("joins", "Clients that got a new place.", nil)
	m.snapshots = m.Counter("snapshots", "Snapshots sent.", nil)
	m.players = m.newTroubles("")
	m.tests = m.newTroubles("smoke_")
	return m
}

func (m *Monitor) newTroubles(prefix string) troubles {
	t := troubles{
		roundTrip:  m.histogram(prefix+"round_trip_seconds", "Each client's round trip, once a second.", firstTripBucket, tripBuckets),
		resumes:    m.Counter(prefix+"resumes", "Clients that got their place back.", nil),
		refusals:   m.Counter(prefix+"refusals", "Peers turned away.", nil),
		refusalsBy: map[host.RefusalCause]prometheus.Counter{},
		misbehaved: m.Counter(prefix+"misbehaved_peers", "Peers closed for malformed or too many messages.", nil),
		lost:       m.Counter(prefix+"lost_datagrams", "Datagrams that were never acked.", nil),
		desyncs:    m.Counter(prefix+"desyncs", "Snapshots that clients asked for because a checksum failed.", nil),
		late:       m.Counter(prefix+"late_ticks", "Ticks of a room that ended after the next was due.", nil),
		stalls:     m.Counter(prefix+"stalls", "Times that a room fell so far behind that it rebased its clock.", nil),
		fails:      m.Counter(prefix+"room_failures", "Rooms ended by a panic.", nil),
	}
	for _, cause := range host.RefusalCauses() {
		t.refusalsBy[cause] = m.Counter(prefix+"refusals_by_reason", "Peers turned away.", prometheus.Labels{"reason": string(cause)})
	}
	return t
}

// Counter adds a counter. Its name gets the prefix of all, and _total.
func (m *Monitor) Counter(name, help string, labels prometheus.Labels) prometheus.Counter {
	return m.factory.NewCounter(prometheus.CounterOpts{Name: name + "_total", Help: help, ConstLabels: labels})
}

// CountOf adds a counter that something else keeps.
func (m *Monitor) CountOf(name, help string, labels prometheus.Labels, read func() int64) {
	options := prometheus.CounterOpts{Name: name + "_total", Help: help, ConstLabels: labels}
	m.factory.NewCounterFunc(options, func() float64 { return float64(read()) })
}

// Gauge adds a gauge.
func (m *Monitor) Gauge(name, help string, labels prometheus.Labels, read func() int) {
	m.factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(read()) })
}

// Limit adds the gauges of one of the host's limits.
func (m *Monitor) Limit(name string, limit int, used func() int) {
	labels := prometheus.Labels{"limit": name}
	m.Gauge("limit", "What a limit allows.", labels, func() int { return limit })
	m.Gauge("limit_used", "How much of that is taken.", labels, used)
}

func (m *Monitor) histogram(name, help string, first float64, buckets int) prometheus.Histogram {
	return m.factory.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(first, 2, buckets)})
}

// Host takes one of the host's events.
func (m *Monitor) Host(who *host.Source, event protocol.Event) {
	t := &m.players
	if who.SmokeTest {
		t = &m.tests
	}
	switch e := event.(type) {
	case *host.Sent:
		m.messages[e.Channel].Inc()
		m.bytes[e.Channel].Add(float64(e.Bytes))
	case *host.AckedOrLost:
		countIf(t.lost, !e.Acked)
	case *host.TickTimed:
		m.tickTime.Observe(e.Work.Seconds())
		t.late.Add(float64(e.Late))
	case *host.RTTSampled:
		t.roundTrip.Observe(e.RoundTrip.Seconds())
	case *host.EpochStarted:
		m.snapshots.Inc()
		countIf(t.desyncs, e.Cause.IsDesync())
		if e.Cause.IsDesync() && !who.SmokeTest {
			m.Desyncs.Add(1)
		}
	case *host.Joined:
		countIf(m.joins, !e.Resumed)
		countIf(t.resumes, e.Resumed)
	case *host.Left:
		countIf(t.misbehaved, e.Misbehaved)
	case *host.Refused:
		t.refusals.Inc()
		t.refusalsBy[e.Cause].Inc()
	case *host.ClockRebased:
		t.stalls.Inc()
	case *host.RoomFailed:
		t.fails.Inc()
	}
}

func countIf(counter prometheus.Counter, happened bool) {
	if happened {
		counter.Inc()
	}
}
