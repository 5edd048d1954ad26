package sim

import (
	"bytes"
	"slices"
	"time"

	"ghostfire/transport"
)

// Sizes in bytes, for QUIC as package transport configures it.
const (
	packetSize     = 1200
	packetOverhead = 19 // a short header and an authentication tag
	connectionID   = 4  // only on packets to the host
	datagramFrame  = 1
	streamFrame    = 6 // includes the message's length prefix
	// minStreamSpace is the free space that a packet must have for quic-go to add any stream data.
	minStreamSpace = 128
	// segmentSize is the number of stream bytes in a full packet.
	segmentSize = packetSize - packetOverhead - connectionID - streamFrame
)

// packetNumber numbers an endpoint's packets, starting at 1.
type packetNumber int64

type packet struct {
	number       packetNumber
	size         int
	sentAt       time.Duration
	ackEliciting bool
	ack          ack // ack.largest is nil if the packet carries no ack
	datagrams    [][]byte
	segments     []*segment
	arrival      int // its position in the order of arrival, from 1; 0 until it arrives
}

// stream holds the segments of a QUIC stream that have not been delivered yet, in order.
type stream struct{ segments []*segment }

// segment is the part of a stream message that fits in one packet.
type segment struct {
	stream  *stream
	size    int
	message []byte // the whole message; set only on its last segment
	sent    bool
	arrived bool
}

// endpoint is one side of a modelled QUIC connection. It uses the real transport's send budget. Datagrams wait for the
// congestion window, go before stream data, and may be lost. Stream messages are cut into segments, which are resent
// until they arrive. A missing segment blocks the segments after it.
type endpoint struct {
	out    *path
	other  *endpoint
	closed bool

	recovery            recovery
	acker               acker
	lossTimer, ackTimer timer
	number              packetNumber // of the last packet sent
	sentBytes           int64        // counts only ack-eliciting packets

	datagrams    [][]byte
	datagramAt   time.Duration // when the last datagram was queued
	stream       *stream
	unsent       []*segment // retransmissions come first
	backlog      int        // stream bytes that have never been sent
	flushPending bool

	onDatagram, onMessage func([]byte)
	onClose               func(code uint8, reason string)
	onReset               func() // on a client: tells the client that the connection broke
}

// connect returns the two endpoints of a new connection, given the RTT that its handshake measured.
func connect(down, up *path, roundTrip time.Duration) (host, client *endpoint) {
	host, client = newEndpoint(down, roundTrip), newEndpoint(up, roundTrip)
	host.other, client.other = client, host
	return host, client
}

// newEndpoint returns an endpoint that sends on the given path, with the handshake's RTT as its first estimate.
func newEndpoint(out *path, roundTrip time.Duration) *endpoint {
	e := &endpoint{out: out, stream: &stream{}, recovery: newRecovery(max(roundTrip, time.Microsecond))}
	e.lossTimer = timer{loop: out.loop, fire: e.onLossTimer}
	e.ackTimer = timer{loop: out.loop, fire: func() {
		e.acker.due = true
		e.flush()
	}}
	return e
}

func (e *endpoint) now() time.Duration { return e.out.loop.now }

// Budget returns how many bytes may be sent during the next interval.
func (e *endpoint) Budget(interval time.Duration) int {
	r := &e.recovery
	return r.budget.Next(e.now(), interval, transport.CongestionState{
		Window: r.reno.window, InFlight: r.inFlight, Sent: e.sentBytes, DatagramQueued: len(e.datagrams) > 0,
		SmoothedRTT: r.smoothedRTT,
	})
}

// Backlog returns the number of stream bytes that wait for their first transmission.
func (e *endpoint) Backlog() int { return e.backlog }

// SendDatagram queues a datagram, or drops it if it is too large or the queue is full. As in quic-go, the first
// datagram of a burst leaves at once in its own packet, and the rest share packets.
func (e *endpoint) SendDatagram(b []byte) {
	if len(b) > transport.MaxDatagram || len(e.datagrams) >= transport.MaxQueuedDatagrams {
		return
	}
	e.datagrams = append(e.datagrams, bytes.Clone(b))
	// A burst is the datagrams that are queued at the same instant.
	if e.datagramAt != e.now() && !e.closed && e.recovery.canSend() {
		e.transmit(true)
	}
	e.datagramAt = e.now()
	if e.hasData() {
		e.flushSoon()
	} else {
		e.flush()
	}
}

// flushSoon schedules a flush for after the current event, so that data queued during the event shares packets.
func (e *endpoint) flushSoon() {
	if e.flushPending {
		return
	}
	e.flushPending = true
	e.out.loop.at(e.now(), func() {
		e.flushPending = false
		e.flush()
	})
}

// SendOnNewStream cancels the current stream, with all of its undelivered data, and sends the message on a new stream.
func (e *endpoint) SendOnNewStream(message []byte) {
	e.stream = &stream{}
	e.unsent = nil
	e.backlog = 0
	e.Send(message)
}

// Send queues a reliable message on the current stream, cut into segments that each fit in a packet.
func (e *endpoint) Send(message []byte) {
	for remaining := len(message); remaining > 0; remaining -= segmentSize {
		seg := &segment{stream: e.stream, size: min(remaining, segmentSize)}
		// Segments only model sizes. The last segment carries the whole message.
		if remaining <= segmentSize {
			seg.message = bytes.Clone(message)
		}
		e.stream.segments = append(e.stream.segments, seg)
		e.unsent = append(e.unsent, seg)
	}
	e.backlog += len(message)
	e.flushSoon()
}

func (e *endpoint) hasData() bool { return len(e.datagrams) > 0 || len(e.unsent) > 0 }

// flush sends as much data as the congestion window allows, sends an ack if one is due, and resets the loss timer.
func (e *endpoint) flush() {
	if e.closed {
		return
	}
	for e.hasData() && e.recovery.canSend() {
		e.transmit(true)
	}
	if e.acker.due {
		e.transmit(false) // only an ack
	}
	if due := e.recovery.deadline(); due > 0 {
		e.lossTimer.set(due)
	} else {
		e.lossTimer.stop()
	}
}

// transmit sends one packet. If withData is true it holds as much queued data as fits, and otherwise only an ack.
func (e *endpoint) transmit(withData bool) {
	e.number++
	p := &packet{number: e.number, size: e.out.overhead, sentAt: e.now(), ackEliciting: withData}
	// An ack that is not due yet is bundled with stream data, but not with a datagram.
	if e.acker.due || e.acker.unacked > 0 && len(e.unsent) > 0 {
		var size int
		p.ack, size = e.acker.take(e.now(), e.recovery.smoothedRTT)
		p.size += size
		e.ackTimer.stop()
	}
	if withData {
		e.pack(p)
		e.recovery.sent(p)
		e.sentBytes += int64(p.size)
	}
	// The packet reaches the other endpoint unless the simulated link drops it.
	e.out.send(p.size, func() { e.other.receive(p) })
}

// pack moves queued datagrams, and then stream segments, into p until it is full.
func (e *endpoint) pack(p *packet) {
	taken := 0
	for ; taken < len(e.datagrams) && p.size+datagramFrame+len(e.datagrams[taken]) <= packetSize; taken++ {
		p.size += datagramFrame + len(e.datagrams[taken])
	}
	p.datagrams, e.datagrams = e.datagrams[:taken:taken], e.datagrams[taken:]
	for len(e.unsent) > 0 && p.size+max(streamFrame+e.unsent[0].size, minStreamSpace) <= packetSize {
		seg := e.unsent[0]
		e.unsent = e.unsent[1:]
		p.segments = append(p.segments, seg)
		p.size += streamFrame + seg.size
		// The backlog counts only bytes that have never been sent.
		if !seg.sent {
			seg.sent = true
			e.backlog -= seg.size
		}
	}
}

// resend queues a lost packet's segments again, ahead of the segments that have never been sent. It skips the segments
// of a cancelled stream.
func (e *endpoint) resend(p *packet) {
	for _, seg := range p.segments {
		if seg.stream != e.stream {
			continue
		}
		firstNew := slices.IndexFunc(e.unsent, func(seg *segment) bool { return !seg.sent })
		if firstNew < 0 {
			firstNew = len(e.unsent)
		}
		e.unsent = slices.Insert(e.unsent, firstNew, seg)
	}
}

// onLossTimer runs when acks are overdue. It declares packets lost if a later packet has been acked. Otherwise this is
// a probe timeout, and it sends two probe packets regardless of the congestion window.
func (e *endpoint) onLossTimer() {
	const probePackets = 2
	r := &e.recovery
	switch {
	case e.closed:
	case r.lossAt > 0:
		r.detectLosses(e.now(), e.resend)
	default:
		r.probes++
		for range probePackets {
			// Give up at least one old packet for each probe, and more until there is data to put in the probe.
			for first := true; len(r.unacked) > 0 && (first || !e.hasData()); first = false {
				e.resend(r.dropOldest())
			}
			e.transmit(true)
		}
	}
	e.flush()
}

// receive handles an arriving packet: it processes the packet's ack, schedules an ack in return, and delivers the
// data.
func (e *endpoint) receive(p *packet) {
	if e.closed {
		return
	}
	e.acker.arrived(e.now(), p)
	if p.ack.largest != nil {
		e.recovery.acknowledge(e.now(), &p.ack, e.resend)
		p.ack = ack{} // otherwise every packet would keep all earlier packets from being collected
	}
	// An ack that is not due at once is sent after at most maxAckDelay.
	if p.ackEliciting && !e.acker.due {
		e.ackTimer.set(e.now() + maxAckDelay)
	}
	e.flush()
	for _, s := range p.segments {
		s.arrived = true
		e.deliver(s.stream)
	}
	for _, b := range p.datagrams {
		e.onDatagram(b)
	}
}

// deliver passes the complete messages at the front of the stream to onMessage, unless the sender has cancelled the
// stream.
func (e *endpoint) deliver(s *stream) {
	for s == e.other.stream && len(s.segments) > 0 && s.segments[0].arrived {
		message := s.segments[0].message
		s.segments = s.segments[1:]
		if message != nil {
			e.onMessage(message)
		}
	}
}

// Close closes the connection and sends one close packet. If that packet is lost, the peer has to time out.
func (e *endpoint) Close(code uint8, reason string) {
	if e.closed {
		return
	}
	e.closed = true
	e.out.send(e.out.overhead+len(reason), func() {
		if !e.other.closed {
			e.other.closed = true
			e.other.onClose(code, reason)
		}
	})
}

// Sizes in bytes of an ack frame, and of each gap that it lists.
const (
	ackSize = 6
	gapSize = 2
)

// ack acknowledges all packets that had arrived when it was sent. It holds their count instead of a list of ranges.
type ack struct {
	arrivals int
	largest  *packet
	delay    time.Duration // since the largest packet arrived
}

// covers reports whether the ack acknowledges p.
func (a *ack) covers(p *packet) bool { return p.arrival > 0 && p.arrival <= a.arrivals }

// acker tracks the packets that an endpoint has received, and decides when to acknowledge them.
type acker struct {
	arrivals  int
	largest   *packet
	largestAt time.Duration
	unacked   int  // ack-eliciting packets received since the last ack
	due       bool // an ack must be sent now, by itself if there is no data
	gaps      []gap
}

// gap is a range of missing packet numbers.
type gap struct {
	last    packetNumber
	foundAt time.Duration
}

// arrived records a received packet, and any gap in the packet numbers that it opens or fills. An ack becomes due after
// every second ack-eliciting packet, and after an ack-eliciting packet that arrives out of order.
func (a *acker) arrived(now time.Duration, p *packet) {
	// Number the packets in order of arrival, so that an ack can tell which packets it covers.
	a.arrivals++
	p.arrival = a.arrivals
	var expected packetNumber = 1
	if a.largest != nil {
		expected = a.largest.number + 1
	}
	if p.number >= expected {
		a.largest, a.largestAt = p, now
	}
	if p.number > expected {
		a.gaps = append(a.gaps, gap{last: p.number - 1, foundAt: now})
	} else if p.number < expected {
		a.gaps = slices.DeleteFunc(a.gaps, func(g gap) bool { return g.last == p.number })
	}
	if p.ackEliciting {
		a.unacked++
		a.due = a.due || a.unacked >= 2 || p.number != expected
	}
}

// take returns the ack to send now, and its size in bytes. A gap adds to the size for about a round trip, by which
// time the peer has acknowledged an ack that listed the gap.
func (a *acker) take(now, roundTrip time.Duration) (ack, int) {
	a.unacked, a.due = 0, false
	a.gaps = slices.DeleteFunc(a.gaps, func(g gap) bool { return g.foundAt < now-roundTrip-2*maxAckDelay })
	return ack{a.arrivals, a.largest, min(maxAckDelay, now-a.largestAt)}, ackSize + gapSize*len(a.gaps)
}
