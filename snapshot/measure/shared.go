package measure

import (
	"sync"
	"time"

	"ghostfire/snapshot"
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
func NewShared(config Config) *Shared {
	s := &Shared{}
	now := config.Now
	config.Now = func() time.Duration {
		if s.eventAt > 0 {
			return s.eventAt
		}
		return now()
	}
	s.meter = New(config)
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

// Of returns the general figures so far of the client with a number, counted from 1.
func (s *Shared) Of(number int) report.Metrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.meter.gauges[number-1].finish().metrics(s.meter.featured)
}

// Metrics returns the figures of all clients so far.
func (s *Shared) Metrics() report.Metrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.meter.Metrics()
}

// Finish returns the run as it was measured, and the kinds of message that never arrived. Later events change nothing in it.
func (s *Shared) Finish() (*report.Run, []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run, _ := s.meter.Finish()
	if len(s.meter.gauges) > 2 {
		run.Spread = s.meter.Spread()
	}
	return run, s.meter.MissingKinds()
}
