package monitor

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"ghostfire/internal/engine/live"
)

const (
	stallLimit     = time.Second      // how overdue a tick may be before the host counts as unhealthy
	maxScrapes     = 4                // at once, so that scrapers cannot starve the tick
	httpTimeout    = 10 * time.Second // Prometheus gives up on a scrape by then
	maxHeaderBytes = 8 << 10          // a scraper sends a few short lines
)

// Handler serves /metrics, /healthz and /readyz for a host. Call it once.
func (m *Monitor) Handler(stats func() *live.HostStats) http.Handler {
	m.addGauges(stats)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, illness(stats())) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		now := stats()
		answer(w, cmp.Or(now.Refusal, illness(now)))
	})
	return mux
}

func (m *Monitor) addGauges(stats func() *live.HostStats) {
	m.Gauge("rooms", "Rooms of players.", nil, func() int { return stats().Rooms })
	m.Gauge("smoke_rooms", "Rooms of smoke tests.", nil, func() int { return stats().SmokeTestRooms })
	m.Gauge("players", "Players who are heard, bots of smoke tests included.", nil, func() int { return stats().Players })
	m.Gauge("watchers", "Connected watchers.", nil, func() int { return stats().Watchers })
	m.Gauge("held_seats", "Seats kept for players who are not heard.", nil, func() int { return stats().HeldSeats })
	m.Gauge("entities", "Entities in all rooms.", nil, func() int { return stats().Entities })
	m.Gauge("draining", "1 once the host takes nobody new.", nil, func() int {
		if stats().Draining {
			return 1
		}
		return 0
	})
	limits := stats().Limits
	m.Limit("rooms", limits.Players.Rooms, func() int { return stats().PlayersUsed.Rooms })
	m.Limit("clients", limits.Players.Clients, func() int { return stats().PlayersUsed.Clients })
	m.Limit("load", limits.Players.Load, func() int { return stats().PlayersUsed.Load })
	m.Limit("test_rooms", limits.SmokeTests.Rooms, func() int { return stats().SmokeTestsUsed.Rooms })
	m.Limit("test_clients", limits.SmokeTests.Clients, func() int { return stats().SmokeTestsUsed.Clients })
	m.Limit("test_load", limits.SmokeTests.Load, func() int { return stats().SmokeTestsUsed.Load })
}

// illness says what is wrong with a host. It is empty if nothing is.
func illness(stats *live.HostStats) string {
	if stats.Overdue <= stallLimit {
		return ""
	}
	return fmt.Sprintf("a tick is %v overdue", stats.Overdue.Round(time.Millisecond))
}

func answer(w http.ResponseWriter, trouble string) {
	if trouble != "" {
		http.Error(w, trouble, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// Serve answers on a listener until stop is called. Should it end sooner, failed is told why.
func Serve(listener net.Listener, handler http.Handler, failed func(error)) (stop func()) {
	server := &http.Server{Handler: handler, ReadTimeout: httpTimeout, WriteTimeout: httpTimeout, MaxHeaderBytes: maxHeaderBytes}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed(err)
		}
	}()
	return func() { _ = server.Close() }
}
