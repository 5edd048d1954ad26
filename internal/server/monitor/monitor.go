// Package monitor serves a host's Prometheus metrics and its health check.
package monitor

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"ghostfire/snapshot"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/live"
)

const (
	stallLimit     = time.Second      // how overdue a tick may be before the host counts as unhealthy
	firstBucket    = 0.0001           // seconds, about the work of one quiet room
	tickBuckets    = 11               // each twice the last, up to 0.1 s, which is several ticks
	maxScrapes     = 4                // at once, so that scrapers cannot starve the tick
	httpTimeout    = 10 * time.Second // Prometheus gives up on a scrape by then
	maxHeaderBytes = 8 << 10          // a scraper sends a few short lines
)

// Monitor counts a host's events. No label holds a user's text.
type Monitor struct {
	Desyncs atomic.Int64 // which a run's report gives too

	registry *prometheus.Registry
	factory  promauto.Factory

	tickTime                             prometheus.Histogram
	messages, bytes                      [2]prometheus.Counter // by carrier
	joins, resumes, refusals, misbehaved prometheus.Counter
	snapshots, lost, stalls, failures    prometheus.Counter
}

// New returns a monitor with every count at zero.
func New() *Monitor {
	m := &Monitor{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.factory = promauto.With(prometheus.WrapRegistererWithPrefix("ghostfire_", m.registry))
	counter := func(name, help string, labels prometheus.Labels) prometheus.Counter {
		return m.factory.NewCounter(prometheus.CounterOpts{Name: name + "_total", Help: help, ConstLabels: labels})
	}
	m.tickTime = m.factory.NewHistogram(prometheus.HistogramOpts{
		Name: "tick_seconds", Help: "The host's work for one tick.", Buckets: prometheus.ExponentialBuckets(firstBucket, 2, tickBuckets),
	})
	for _, carrier := range []snapshot.Carrier{snapshot.Datagram, snapshot.Stream} {
		labels := prometheus.Labels{"carrier": carrier.String()}
		m.messages[carrier] = counter("sent_messages", "Messages sent to clients.", labels)
		m.bytes[carrier] = counter("sent_bytes", "Bytes of those messages, without QUIC's.", labels)
	}
	m.lost = counter("lost_datagrams", "Datagrams that were never acked.", nil)
	m.joins = counter("joins", "Clients that got a new place.", nil)
	m.resumes = counter("resumes", "Players who got their seat back.", nil)
	m.refusals = counter("refusals", "Peers turned away, for a wrong secret or a limit.", nil)
	m.misbehaved = counter("misbehaved_peers", "Peers closed for malformed or too many messages.", nil)
	m.snapshots = counter("snapshots", "Snapshots sent.", nil)
	m.factory.NewCounterFunc(prometheus.CounterOpts{Name: "desyncs_total", Help: "Snapshots that clients asked for because a checksum failed."},
		func() float64 { return float64(m.Desyncs.Load()) })
	m.stalls = counter("stalls", "Times that the host fell so far behind that it rebased its clock.", nil)
	m.failures = counter("room_failures", "Rooms ended by a panic.", nil)
	return m
}

// Ticked takes the time of one tick's work.
func (m *Monitor) Ticked(work time.Duration) { m.tickTime.Observe(work.Seconds()) }

// Host takes one of the host's events.
func (m *Monitor) Host(_ *host.Who, event snapshot.Event) {
	countIf := func(counter prometheus.Counter, happened bool) {
		if happened {
			counter.Inc()
		}
	}
	switch e := event.(type) {
	case *snapshot.Sent:
		m.messages[e.Carrier].Inc()
		m.bytes[e.Carrier].Add(float64(e.Bytes))
	case *snapshot.Settled:
		countIf(m.lost, !e.Acked)
	case *snapshot.Opened:
		m.snapshots.Inc()
		if e.Cause.IsDesync() {
			m.Desyncs.Add(1)
		}
	case *snapshot.Joined:
		countIf(m.joins, !e.Resumed)
		countIf(m.resumes, e.Resumed)
	case *snapshot.Left:
		countIf(m.misbehaved, e.Misbehaved)
	case *snapshot.Refused:
		m.refusals.Inc()
	case *snapshot.Rebased:
		m.stalls.Inc()
	case *snapshot.RoomFailed:
		m.failures.Inc()
	}
}

// Handler serves /metrics and /healthz for a host. Call it once.
func (m *Monitor) Handler(stats func() *live.HostStats, clock live.Clock) http.Handler {
	gauge := func(name, help string, read func(*live.HostStats) int) {
		m.factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read(stats())) })
	}
	gauge("rooms", "Rooms of players.", func(s *live.HostStats) int { return s.Rooms })
	gauge("smoke_rooms", "Rooms of smoke tests.", func(s *live.HostStats) int { return s.TrialRooms })
	gauge("players", "Connected players, bots of smoke tests included.", func(s *live.HostStats) int { return s.Players })
	gauge("watchers", "Connected watchers.", func(s *live.HostStats) int { return s.Watchers })
	gauge("held_seats", "Seats kept for players who lost their connection.", func(s *live.HostStats) int { return s.HeldSeats })
	gauge("entities", "Entities in all rooms.", func(s *live.HostStats) int { return s.Entities })
	m.factory.NewCounterFunc(prometheus.CounterOpts{Name: "late_ticks_total", Help: "Ticks that ended after the next was due."},
		func() float64 { return float64(stats().LateTicks) })

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		next := stats().NextTick
		if next > 0 && clock()-next > stallLimit {
			http.Error(w, fmt.Sprintf("the tick is %v overdue", (clock()-next).Round(time.Millisecond)), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

// Serve answers on a listener until the returned function is called.
func Serve(listener net.Listener, handler http.Handler) (stop func()) {
	server := &http.Server{Handler: handler, ReadTimeout: httpTimeout, WriteTimeout: httpTimeout, MaxHeaderBytes: maxHeaderBytes}
	go func() { _ = server.Serve(listener) }() // it returns only once it is closed
	return func() { _ = server.Close() }
}
