package measure

import (
	"sync"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
)

// SharedMeter is a Meter that is safe for concurrent use. Real runs need it, because the host and each client have
// their own goroutines.
type SharedMeter struct {
	mu    sync.Mutex
	meter *Meter
	// eventAt is the time of the client event that is being recorded, or 0. It replaces the clock, so that waiting for
	// the lock does not count as latency.
	eventAt time.Duration
}

// NewSharedMeter returns a shared meter with no clients yet. While the meter records a client's event, its clock reads
// the time of that event, so that waiting for the meter's lock does not count as latency.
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

// AddClient adds a client, and returns the observer for its events. eventTime returns the client's own time for the
// event that is being observed.
func (s *SharedMeter) AddClient(name string, wire func() WireStats, eventTime func() time.Duration) protocol.Observer {
	s.mu.Lock()
	defer s.mu.Unlock()
	client := s.meter.AddClient(name, wire)
	return func(event protocol.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.eventAt = eventTime()
		client.Observe(event)
		s.eventAt = 0
	}
}

// ObserveHost is [Meter.ObserveHost] with the lock held.
func (s *SharedMeter) ObserveHost(source *host.Source, event protocol.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.meter.ObserveHost(source, event)
}

// ClientMetrics returns the engine's metrics so far for one client. Clients are counted from 1.
func (s *SharedMeter) ClientMetrics(number int) Metrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.meter.metricsOf(s.meter.clients[number-1])
}

// Metrics returns the metrics so far of all clients together.
func (s *SharedMeter) Metrics() Metrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.meter.Metrics()
}

// Finish returns the measured run, and the kinds of message that never arrived. With more than two clients, the run
// also has percentiles across the clients. Later events do not change the run.
func (s *SharedMeter) Finish() (*Run, []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run, _ := s.meter.Finish()
	if len(s.meter.clients) > 2 {
		run.Spread = s.meter.spread()
	}
	return run, s.meter.missingKinds()
}
