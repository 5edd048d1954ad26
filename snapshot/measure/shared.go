package measure

import (
	"sync"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/report"
)

// Shared is a meter for real runs, where the host and each client have goroutines of their own.
type Shared struct {
	mu    sync.Mutex
	meter *Meter
	// eventAt is the time of the client's event that is being taken, or 0. The wait for the lock is no part of a trip.
	eventAt time.Duration
}

// NewShared is New for concurrent use.
func NewShared(now func() time.Duration, found func(*audit.Finding)) *Shared {
	s := &Shared{}
	s.meter = New(func() time.Duration {
		if s.eventAt > 0 {
			return s.eventAt
		}
		return now()
	}, found)
	return s
}

// Client adds a client, and returns the observer of its events. eventTime is what the client takes the time of each to be.
func (s *Shared) Client(name string, wire func() Wire, eventTime func() time.Duration) snapshot.Observer {
	s.mu.Lock()
	defer s.mu.Unlock()
	gauge := s.meter.Gauge(name)
	gauge.Wire = wire
	return func(event snapshot.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.eventAt = eventTime()
		gauge.Client(event)
		s.eventAt = 0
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

// Metrics returns the figures of all clients so far.
func (s *Shared) Metrics() report.Metrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.meter.Metrics()
}

// Finish returns the run as it was measured, and the kinds of message that never arrived. Later events change nothing in it.
func (s *Shared) Finish() (*report.Run, []snapshot.Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run, _ := s.meter.Finish()
	if len(s.meter.gauges) > 2 {
		run.Spread = s.meter.Spread()
	}
	return run, s.meter.MissingKinds()
}
