package transport

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlog"
	"github.com/quic-go/quic-go/qlogwriter"
)

// Tap gives debugging tools a view of connections. The zero value records nothing.
// Its writer and functions are called on the connections' own goroutines, and must not block.
type Tap struct {
	// KeyLog receives the TLS secrets, in the format of SSLKEYLOGFILE.
	// Together with a packet capture they reveal the invite's secret.
	KeyLog io.Writer
	// Qlog is called for each new connection with the conventional name of its qlog file. It returns a function
	// that appends to the file, or nil to skip the connection. That function gets whole records, so it may drop
	// some, and must not keep the slice. Qlog is ignored under js/wasm.
	Qlog func(fileName string) (appendRecords func([]byte))
}

// meter follows a connection's qlog events to learn what quic-go has no method for: which bytes
// have left its queues, how many are in flight, and each RTT sample. It runs the send budget on them.
type meter struct {
	mu                     sync.Mutex
	budget                 Budget
	queuedDatagrams        int
	stream                 quic.StreamID // the newest stream that has sent anything
	streamSent             int64         // how many bytes of that stream have been put in packets
	inFlight               int
	sent                   int64         // all bytes that have ever been in flight
	latestRTT, smoothedRTT time.Duration // in the last event
}

type meterKey struct{}

// withMeter returns the context for a new QUIC connection, which holds a new meter.
func withMeter(ctx context.Context) context.Context {
	return context.WithValue(ctx, meterKey{}, &meter{})
}

// meterOf returns the meter that withMeter put in a connection's context.
func meterOf(ctx context.Context) *meter { return ctx.Value(meterKey{}).(*meter) }

// AddProducer implements qlogwriter.Trace.
func (m *meter) AddProducer() qlogwriter.Recorder { return m }

// Close implements qlogwriter.Recorder.
func (*meter) Close() error { return nil }

// RecordEvent implements qlogwriter.Recorder. It updates the counts of queued and in-flight data from one of quic-go's events.
func (m *meter) RecordEvent(event qlogwriter.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch event := event.(type) {
	case qlog.PacketSent:
		m.recordSentFrames(event.Frames)
	case qlog.MetricsUpdated:
		m.recordMetrics(event)
	case qlog.DatagramDropped:
		if event.Direction == qlog.DirectionSending {
			m.queuedDatagrams--
		}
	}
}

// recordSentFrames notes the datagrams and stream bytes that have left quic-go's queues in one packet.
func (m *meter) recordSentFrames(frames []qlog.Frame) {
	for _, frame := range frames {
		switch frame := frame.Frame.(type) {
		case *qlog.DatagramFrame:
			m.queuedDatagrams--
		case *qlog.StreamFrame:
			// Only the newest stream counts, because a new stream cancels the older streams.
			if frame.StreamID > m.stream {
				m.stream, m.streamSent = frame.StreamID, 0
			}
			if frame.StreamID == m.stream {
				// Keep the highest offset, so that retransmissions are not counted twice.
				m.streamSent = max(m.streamSent, frame.Offset+frame.Length)
			}
		}
	}
}

// recordMetrics notes the bytes in flight and any new RTT sample. The event repeats every figure
// when any figure changes, so its RTT is a new sample only if the latest or the smoothed RTT has changed.
func (m *meter) recordMetrics(event qlog.MetricsUpdated) {
	m.sent += int64(max(0, event.BytesInFlight-m.inFlight))
	m.inFlight = event.BytesInFlight
	if event.LatestRTT != m.latestRTT || event.SmoothedRTT != m.smoothedRTT {
		m.latestRTT, m.smoothedRTT = event.LatestRTT, event.SmoothedRTT
		m.budget.AddRTT(event.LatestRTT)
	}
}

// reserveDatagram counts one more datagram in quic-go's send queue. It returns false if the queue is full.
func (m *meter) reserveDatagram() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.queuedDatagrams >= MaxQueuedDatagrams {
		return false
	}
	m.queuedDatagrams++
	return true
}

// releaseDatagram undoes reserveDatagram for a datagram that quic-go did not accept.
func (m *meter) releaseDatagram() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queuedDatagrams--
}

// sentOn returns how many bytes of a stream have been put in packets. Only the newest
// stream that has sent anything is counted, so the result is 0 for a stream that has just been opened.
func (m *meter) sentOn(stream quic.StreamID) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stream != m.stream {
		return 0
	}
	return m.streamSent
}

// nextBudget runs the send budget on the meter's figures and quic-go's statistics.
func (m *meter) nextBudget(now, interval time.Duration, stats quic.ConnectionStats) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.budget.Next(now, interval, CongestionState{
		Window:         int(stats.CongestionWindow),
		InFlight:       m.inFlight,
		Sent:           m.sent,
		DatagramQueued: m.queuedDatagrams > 0,
		SmoothedRTT:    stats.SmoothedRTT,
	})
}
