package measure

import (
	"sync"
	"time"

	"ghostfire/internal/host"
	"ghostfire/internal/report"
	"ghostfire/snapshot"
)

// Shared is a meter for real runs, where the host and each client have goroutines of their own.
type Shared struct {
	mu    sync.Mutex
	meter *Meter
}

// NewShared is New for concurrent use.
func NewShared(now func() time.Duration) *Shared { return &Shared{meter: New(now)} }

// Client adds a client, and returns the observer of its events.
func (s *Shared) Client(name string, wire func() Wire) snapshot.Observer {
	s.mu.Lock()
	defer s.mu.Unlock()
	gauge := s.meter.Gauge(name)
	gauge.Wire = wire
	return func(event snapshot.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		gauge.Client(event)
	}
}

// Host takes one of the host's events.
func (s *Shared) Host(who *host.Who, event snapshot.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.meter.Host(who, event)
}

// Of returns one client's figures so far.
func (s *Shared) Of(name string) report.Metrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.meter.byName[name].finish().metrics()
}

// Read returns a run with the figures so far, and the kinds of message that have yet to arrive.
func (s *Shared) Read() (*report.Run, []snapshot.Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := &report.Run{Metrics: s.meter.Metrics(), Checks: []report.Check{}}
	if len(s.meter.gauges) > 2 {
		run.Spread = s.meter.Spread()
	}
	return run, s.meter.MissingKinds()
}
