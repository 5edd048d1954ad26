package sim

import (
	"bytes"
	"time"
)

const (
	// segmentSize is the stream bytes in a full packet.
	segmentSize = packetSize - packetOverhead - frameOverhead
	// lossDelay is how much longer than a round trip QUIC takes to call a packet lost.
	lossDelay = 30 * time.Millisecond
	// maxProbeGap bounds the back-off of retransmissions in an outage.
	maxProbeGap = 8 * time.Second
)

// end is one end of a modelled QUIC connection. Datagrams may be lost. Stream
// messages are cut into segments, which are sent again until they arrive, and
// one that is missing holds up all behind it.
type end struct {
	out, back *path
	other     *end
	closed    bool
	unacked   int // packets received since the last ack
	// The numbers of the last packet sent and of the highest received.
	sent, highest int

	stream  *stream
	unsent  []*segment
	backlog int

	onDatagram, onMessage func([]byte)
	onClose               func(code uint8, reason string)
	onDrop                func() // a datagram was lost
}

type stream struct{ segments []*segment } // sent or not, and not yet delivered

type segment struct {
	stream  *stream
	size    int
	message []byte // on a message's last segment
	arrived bool
	tries   int
}

func connect(down, up *path) (host, client *end) {
	host, client = &end{out: down, back: up, stream: &stream{}}, &end{out: up, back: down, stream: &stream{}}
	host.other, client.other = client, host
	return host, client
}

func (e *end) Budget(interval time.Duration) int { return e.out.budget(interval) }
func (e *end) Backlog() int                      { return e.backlog }

func (e *end) SendOnNewStream(message []byte) {
	e.stream, e.unsent, e.backlog = &stream{}, nil, 0
	e.Send(message)
}

func (e *end) Send(message []byte) {
	if len(e.unsent) == 0 {
		// Not at once: datagrams of the same tick outrank it.
		e.out.loop.at(e.out.loop.now, e.flush)
	}
	for left := len(message); left > 0; left -= segmentSize {
		s := &segment{stream: e.stream, size: min(left, segmentSize)}
		if left <= segmentSize {
			s.message = bytes.Clone(message)
		}
		e.stream.segments, e.unsent = append(e.stream.segments, s), append(e.unsent, s)
	}
	e.backlog += len(message)
}

func (e *end) flush() {
	for len(e.unsent) > 0 {
		if wait := e.out.queue() - queueAllowance; wait > 0 {
			e.out.loop.at(e.out.loop.now+wait, e.flush)
			return
		}
		e.transmit(nil, e.takeUnsent())
	}
}

func (e *end) takeUnsent() *segment {
	s := e.unsent[0]
	e.unsent, e.backlog = e.unsent[1:], e.backlog-s.size
	return s
}

func (e *end) SendDatagram(b []byte) {
	if !e.transmit(bytes.Clone(b), nil) && e.onDrop != nil {
		e.onDrop()
	}
}

// transmit sends a packet with a datagram or a segment. QUIC wakes for each, so they seldom share one.
func (e *end) transmit(datagram []byte, s *segment) (arrives bool) {
	if e.closed {
		return false
	}
	size := len(datagram)
	if s != nil {
		size += s.size + frameOverhead
	}
	e.sent++
	number := e.sent
	arrives = e.out.send(size, func() { e.other.receive(number, datagram, s) })
	if !arrives && s != nil {
		// Later packets show the loss within a round trip. Only an outage makes QUIC back off.
		wait := (e.out.spec.Delay+e.back.spec.Delay)*9/8 + lossDelay
		if e.out.cut() {
			wait, s.tries = min(maxProbeGap, wait<<min(s.tries, 8)), s.tries+1
		}
		e.out.loop.at(e.out.loop.now+wait, func() {
			if s.stream == e.stream {
				e.transmit(nil, s)
			}
		})
	}
	return arrives
}

func (e *end) receive(number int, datagram []byte, s *segment) {
	if e.closed {
		return
	}
	// QUIC acks every second packet at once, in a packet of its own, and any that comes out of turn.
	if e.unacked++; e.unacked == 2 || number != e.highest+1 {
		e.unacked = 0
		e.out.send(ackSize-2+int(ackGapsSize*e.back.spec.MeanLoss()), nil)
	}
	e.highest = max(e.highest, number)
	if s != nil && s.stream == e.other.stream {
		s.arrived = true
		for st := s.stream; len(st.segments) > 0 && st.segments[0].arrived; {
			message := st.segments[0].message
			if st.segments = st.segments[1:]; message != nil {
				e.onMessage(message)
			}
		}
	}
	if datagram != nil {
		e.onDatagram(datagram)
	}
}

// Close tells the other end once. If that is lost, the other end is left to its own timers.
func (e *end) Close(code uint8, reason string) {
	if e.closed {
		return
	}
	e.closed = true
	e.out.send(len(reason), func() {
		if !e.other.closed {
			e.other.closed = true
			e.other.onClose(code, reason)
		}
	})
}
