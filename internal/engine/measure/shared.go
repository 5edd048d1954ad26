package measure

import (
	"sync"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
)

// SharedMeter is a meter for real runs, where the host and each client have goroutines of their own.
type SharedMeter struct {
	mu    sync.Mutex
	meter *Meter
	// eventAt is the time of the client's event that is being taken, or 0. The wait for the lock is no part of a trip.
	eventAt time.Duration
}

// NewSharedMeter is New for concurrent use.
func NewSharedMeter(config MeterConfig) *SharedMeter {
	s := &SharedMeter{}
	now := config.Now
	config.Now = func() time.Duration {
		if s.eventAt > 0 {
			return s.eventAt
		}
		return now()
	}
	s.meter = NewMeter(config)
	return s
}

// AddClient adds a client, and returns the observer of its events. eventTime is what the client takes the time of each to be.
func (s *SharedMeter) AddClient(name string, wire func() WireStats, eventTime func() time.Duration) protocol.Observer {
	s.mu.Lock()
	defer s.mu.Unlock()
	gauge := s.meter.AddClient(name)
	gauge.Wire = wire
	return func(event protocol.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.eventAt = eventTime()
		gauge.Observe(event)
		s.eventAt = 0
	}
}

// ObserveHost takes one of the host's events.
func (s *SharedMeter) ObserveHost(who *host.Source, event protocol.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.meter.ObserveHost(who, event)
}

// ClientMetrics returns the general figures so far of the client with a number, counted from 1.
func (s *SharedMeter) ClientMetrics(number int) Metrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.meter.gauges[number-1].finish().metrics(s.meter.featured)
}

// Metrics returns the figures of all clients so far.
func (s *SharedMeter) Metrics() Metrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.meter.Metrics()
}

// Finish returns the run as it was measured, and the kinds of message that never arrived. Later events change nothing in it.
func (s *SharedMeter) Finish() (*Run, []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run, _ := s.meter.Finish()
	if len(s.meter.gauges) > 2 {
		run.Spread = s.meter.Spread()
	}
	return run, s.meter.MissingKinds()
}
