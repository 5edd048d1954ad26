package transport

import (
	"context"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlog"
	"github.com/quic-go/quic-go/qlogwriter"

	"ghostfire/transport/budget"
)

// meter learns from a connection's trace what quic-go has no method for: which
// bytes have left its queues, how many are in flight, and each round trip.
type meter struct {
	mu                     sync.Mutex
	queuedDatagrams        int
	stream                 quic.StreamID // the newest that has sent anything
	streamSent             int64
	inFlight               int
	sent                   int64 // all that has been in flight
	trips                  budget.RoundTrips
	latestRTT, smoothedRTT time.Duration // as the last event had them
}

type meterKey struct{}

// withMeter returns the context for a new QUIC connection, and its meter.
func withMeter(ctx context.Context) (context.Context, *meter) {
	m := &meter{}
	return context.WithValue(ctx, meterKey{}, m), m
}

func meterOf(ctx context.Context) *meter { return ctx.Value(meterKey{}).(*meter) }

// AddProducer implements qlogwriter.Trace.
func (m *meter) AddProducer() qlogwriter.Recorder { return m }

// Close implements qlogwriter.Recorder.
func (*meter) Close() error { return nil }

// RecordEvent implements qlogwriter.Recorder.
func (m *meter) RecordEvent(event qlogwriter.Event) {
	switch event := event.(type) {
	case qlog.PacketSent:
		m.recordFrames(event.Frames)
	case qlog.MetricsUpdated:
		m.recordMetrics(event)
	case qlog.DatagramDropped:
		if event.Direction == qlog.DirectionSending {
			m.releaseDatagram()
		}
	}
}

func (m *meter) recordFrames(frames []qlog.Frame) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, frame := range frames {
		switch frame := frame.Frame.(type) {
		case *qlog.DatagramFrame:
			m.queuedDatagrams--
		case *qlog.StreamFrame:
			if frame.StreamID > m.stream {
				m.stream, m.streamSent = frame.StreamID, 0
			}
			if frame.StreamID == m.stream {
				m.streamSent = max(m.streamSent, frame.Offset+frame.Length)
			}
		}
	}
}

// recordMetrics reads an event that repeats every figure whenever one has changed.
// So a round trip is a new sample only if it, or the mean that it feeds, has moved.
func (m *meter) recordMetrics(event qlog.MetricsUpdated) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent += int64(max(0, event.BytesInFlight-m.inFlight))
	m.inFlight = event.BytesInFlight
	if event.LatestRTT != m.latestRTT || event.SmoothedRTT != m.smoothedRTT {
		m.latestRTT, m.smoothedRTT = event.LatestRTT, event.SmoothedRTT
		m.trips.Add(event.LatestRTT)
	}
}

// reserveDatagram claims a place in quic-go's queue, if one is free.
func (m *meter) reserveDatagram() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.queuedDatagrams >= budget.MaxQueuedDatagrams {
		return false
	}
	m.queuedDatagrams++
	return true
}

func (m *meter) releaseDatagram() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queuedDatagrams--
}

// sentOn returns how much of the newest stream has been put in packets.
func (m *meter) sentOn(stream quic.StreamID) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stream != m.stream {
		return 0
	}
	return m.streamSent
}

// path completes quic-go's own figures.
func (m *meter) path(stats quic.ConnectionStats) budget.Path {
	m.mu.Lock()
	defer m.mu.Unlock()
	return budget.Path{
		Window:         int(stats.CongestionWindow),
		InFlight:       m.inFlight,
		Sent:           m.sent,
		DatagramQueued: m.queuedDatagrams > 0,
		SmoothedRTT:    stats.SmoothedRTT,
		RecentRTT:      m.trips.Fastest(),
		Jitter:         m.trips.Jitter(),
	}
}
