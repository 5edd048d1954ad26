package server

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

const (
	maxTickDelay   = time.Second      // a host whose tick is later than this is unhealthy
	maxScrapes     = 4                // at one time, so that scrapers cannot starve the tick
	httpTimeout    = 10 * time.Second // Prometheus gives up on a scrape by then
	maxHeaderBytes = 8 << 10          // a scraper sends a few short lines
)

// The histograms' buckets, in seconds.
var (
	tickBuckets      = prometheus.ExponentialBuckets(0.0001, 2, 11) // from one quiet room's work to several ticks
	roundTripBuckets = prometheus.ExponentialBuckets(0.005, 2, 9)   // from a local network to 1.3 s, when a player counts as away
)

// metrics counts a host's events for Prometheus. No label holds text from a user.
type metrics struct {
	gatherer *prometheus.Registry
	registry Registry // adds the program's name as a prefix

	// These measure the host's load, so they include smoke tests.
	tickTime         prometheus.Histogram
	messages, bytes  [2]prometheus.Counter // by carrier
	joins, snapshots prometheus.Counter

	players, smokeTests alertMetrics
	playerDesyncs       atomic.Int64 // for the report at the end of a run
}

// alertMetrics are the metrics that an operator sets alerts on. Smoke tests
// inject faults and overload on purpose, so they are counted separately.
type alertMetrics struct {
	roundTrip                     prometheus.Histogram
	resumes, refusals, misbehaved prometheus.Counter
	refusalsByReason              map[host.RefusalCause]prometheus.Counter
	lostDatagrams, desyncs        prometheus.Counter
	lateTicks, stalls, roomPanics prometheus.Counter
}

// newMetrics registers the metrics that come from events. It takes the program's name and version.
func newMetrics(program, version string) *metrics {
	gatherer := prometheus.NewRegistry()
	gatherer.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	r := Registry{gatherer}.withPrefix(program + "_")
	r.withLabel("version", version).Gauge("build_info", "Always 1.", func() int { return 1 })
	m := &metrics{
		gatherer:   gatherer,
		registry:   r,
		tickTime:   r.histogram("tick_seconds", "Time that a room spends on one tick.", tickBuckets),
		joins:      r.counter("joins", "Clients that joined a room."),
		snapshots:  r.counter("snapshots", "Full snapshots sent."),
		players:    newAlertMetrics(r),
		smokeTests: newAlertMetrics(r.withPrefix("smoke_")),
	}
	for _, carrier := range []protocol.Channel{protocol.Datagram, protocol.Stream} {
		labeled := r.withLabel("carrier", carrier.String())
		m.messages[carrier] = labeled.counter("sent_messages", "Messages sent to clients.")
		m.bytes[carrier] = labeled.counter("sent_bytes", "Bytes of messages sent to clients, without QUIC's overhead.")
	}
	return m
}

// newAlertMetrics registers the metrics that indicate trouble, such as refusals and late ticks.
func newAlertMetrics(r Registry) alertMetrics {
	return alertMetrics{
		roundTrip:        r.histogram("round_trip_seconds", "Each client's round-trip time, sampled once a second.", roundTripBuckets),
		resumes:          r.counter("resumes", "Clients that reconnected to their room."),
		refusals:         r.counter("refusals", "Peers that were refused."),
		refusalsByReason: CountersByReason(r, "refusals_by_reason", "Peers that were refused.", host.RefusalCauses()),
		misbehaved:       r.counter("misbehaved_peers", "Peers disconnected for malformed or too many messages."),
		lostDatagrams:    r.counter("lost_datagrams", "Datagrams that were never acked."),
		desyncs:          r.counter("desyncs", "Snapshots that clients asked for because a checksum failed."),
		lateTicks:        r.counter("late_ticks", "Ticks that ended after the room's next tick was due."),
		stalls:           r.counter("stalls", "Times that a room fell so far behind that it skipped the lost time."),
		roomPanics:       r.counter("room_failures", "Rooms ended by a panic."),
	}
}

// observe updates the metrics for one of the host's events. Trouble in a smoke test goes to separate metrics, so that it raises no alert.
func (m *metrics) observe(source *host.Source, event protocol.Event) {
	alerts := &m.players
	if source.SmokeTest {
		alerts = &m.smokeTests
	}
	switch e := event.(type) {
	case *host.Sent:
		m.messages[e.Channel].Inc()
		m.bytes[e.Channel].Add(float64(e.Bytes))
	case *host.AckedOrLost:
		countIf(alerts.lostDatagrams, !e.Acked)
	case *host.TickTimed:
		m.tickTime.Observe(e.Work.Seconds())
		alerts.lateTicks.Add(float64(e.Late))
	case *host.RTTSampled:
		alerts.roundTrip.Observe(e.RoundTrip.Seconds())
	case *host.EpochStarted:
		m.snapshots.Inc()
		countIf(alerts.desyncs, e.Cause.IsDesync())
		if e.Cause.IsDesync() && !source.SmokeTest {
			m.playerDesyncs.Add(1)
		}
	case *host.Joined:
		countIf(m.joins, !e.Resumed)
		countIf(alerts.resumes, e.Resumed)
	case *host.Left:
		countIf(alerts.misbehaved, e.Misbehaved)
	case *host.Refused:
		alerts.refusals.Inc()
		alerts.refusalsByReason[e.Cause].Inc()
	case *host.ClockRebased:
		alerts.stalls.Inc()
	case *host.RoomFailed:
		alerts.roomPanics.Inc()
	}
}

// countIf increments the counter if the condition is true.
func countIf(counter prometheus.Counter, condition bool) {
	if condition {
		counter.Inc()
	}
}

// serveMetrics opens the metrics port, if there is one, and serves it in the background.
func (s *Server) serveMetrics() error {
	if s.Config.Metrics == "" {
		return nil
	}
	listener, err := net.Listen(transport.ListenNetwork("tcp", s.Config.Metrics), s.Config.Metrics)
	if err != nil {
		return MetricsError{err}
	}
	s.metrics.registerHostGauges(s.Stats)
	for _, output := range s.Config.Outputs {
		r := s.Registry.withLabel("output", output.Name)
		r.CounterFunc("output_failures", "Writes to an output that failed.", output.Failures)
		if output.Dropped != nil {
			r.CounterFunc("output_dropped_lines", "Lines dropped because an output was too slow.", output.Dropped)
		}
	}
	server := &http.Server{Handler: s.metrics.handler(s.Stats), ReadTimeout: httpTimeout, WriteTimeout: httpTimeout, MaxHeaderBytes: maxHeaderBytes}
	s.RunInBackground(func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { _ = server.Close() })
		return fmt.Errorf("stopped serving metrics: %w", server.Serve(listener))
	})
	s.Config.Log.Info().Stringer("address", listener.Addr()).Msg("serving /metrics, /healthz and /readyz")
	return nil
}

// registerHostGauges adds the gauges that are read from the engine's statistics at each scrape.
func (m *metrics) registerHostGauges(stats func() *live.HostStats) {
	r := m.registry
	r.Gauge("rooms", "Rooms of players.", func() int { return stats().Rooms })
	r.Gauge("smoke_rooms", "Rooms of smoke tests.", func() int { return stats().SmokeTestRooms })
	r.Gauge("players", "Connected players, including the bots of smoke tests.", func() int { return stats().Players })
	r.Gauge("watchers", "Connected watchers.", func() int { return stats().Watchers })
	r.Gauge("held_seats", "Seats held for players who are away.", func() int { return stats().HeldSeats })
	r.Gauge("entities", "Entities in all rooms.", func() int { return stats().Entities })
	r.Gauge("draining", "1 while the host refuses new clients before it stops.", func() int { return oneIf(stats().Draining) })
	limits := stats().Limits
	r.quotaGauges("", limits.Players, func() host.Quota { return stats().PlayersUsed })
	r.quotaGauges("test_", limits.SmokeTests, func() host.Quota { return stats().SmokeTestsUsed })
}

// oneIf returns 1 for true and 0 for false.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// handler serves /metrics and the probes. /healthz fails while a tick is
// overdue, and /readyz also fails while a new player would be refused.
func (m *metrics) handler(stats func() *live.HostStats) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.gatherer, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answerProbe(w, "", stats().Overdue) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		now := stats()
		answerProbe(w, now.Refusal, now.Overdue)
	})
	return mux
}

// answerProbe answers a health probe with "ok". It answers 503 and the reason instead if the host would refuse
// a new player (refusal is not empty), or if a tick is later than maxTickDelay.
func answerProbe(w http.ResponseWriter, refusal string, tickDelay time.Duration) {
	if refusal == "" && tickDelay <= maxTickDelay {
		fmt.Fprintln(w, "ok")
		return
	}
	http.Error(w, cmp.Or(refusal, fmt.Sprintf("a tick is %v overdue", tickDelay.Round(time.Millisecond))), http.StatusServiceUnavailable)
}

// Registry creates Prometheus metrics and registers them.
type Registry struct{ prometheus.Registerer }

// withPrefix returns a registry that adds a prefix to the name of each metric.
func (r Registry) withPrefix(prefix string) Registry {
	return Registry{prometheus.WrapRegistererWithPrefix(prefix, r)}
}

// withLabel returns a registry that adds a constant label to each metric.
func (r Registry) withLabel(name, value string) Registry {
	return Registry{prometheus.WrapRegistererWith(prometheus.Labels{name: value}, r)}
}

// counter registers a counter called name_total.
func (r Registry) counter(name, help string) prometheus.Counter {
	return promauto.With(r).NewCounter(prometheus.CounterOpts{Name: name + "_total", Help: help})
}

// CountersByReason registers one counter for each value of the label "reason".
func CountersByReason[Reason ~string](r Registry, name, help string, reasons []Reason) map[Reason]prometheus.Counter {
	counters := map[Reason]prometheus.Counter{}
	for _, reason := range reasons {
		counters[reason] = r.withLabel("reason", string(reason)).counter(name, help)
	}
	return counters
}

// CounterFunc registers a counter called name_total whose value is read at each scrape.
func (r Registry) CounterFunc(name, help string, read func() int64) {
	promauto.With(r).NewCounterFunc(prometheus.CounterOpts{Name: name + "_total", Help: help}, func() float64 { return float64(read()) })
}

// Gauge registers a gauge whose value is read at each scrape.
func (r Registry) Gauge(name, help string, read func() int) {
	promauto.With(r).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}

// histogram registers a histogram with the given upper bounds of its buckets.
func (r Registry) histogram(name, help string, buckets []float64) prometheus.Histogram {
	return promauto.With(r).NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
}

// LimitGauges registers two gauges for one of the host's limits: its value, and how much of it is in use.
func (r Registry) LimitGauges(name string, limit int, used func() int) {
	r = r.withLabel("limit", name)
	r.Gauge("limit", "The value of a limit.", func() int { return limit })
	r.Gauge("limit_used", "How much of a limit is in use.", used)
}

// quotaGauges registers the gauges for a quota's limits on rooms, clients and load, with a prefix on each limit's name.
func (r Registry) quotaGauges(prefix string, limit host.Quota, used func() host.Quota) {
	r.LimitGauges(prefix+"rooms", limit.Rooms, func() int { return used().Rooms })
	r.LimitGauges(prefix+"clients", limit.Clients, func() int { return used().Clients })
	r.LimitGauges(prefix+"load", limit.Load, func() int { return used().Load })
}
