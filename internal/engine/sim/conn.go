package sim

import (
	"bytes"
	"slices"
	"time"

	"ghostfire/transport"
)

// Sizes in QUIC as the transport sets it up, in bytes.
const (
	packetSize     = 1200
	packetOverhead = 19 // a short header and an authentication tag
	connectionID   = 4  // only on packets to the host
	datagramFrame  = 1
	streamFrame    = 6 // with the message's length
	// leastStreamRoom is what must be free in a packet for quic-go to add stream data, however little.
	leastStreamRoom = 128
	// segmentSize is the stream bytes in a full packet.
	segmentSize = packetSize - packetOverhead - connectionID - streamFrame
)

// packetNumber counts one end's packets from 1.
type packetNumber int64

type packet struct {
	number    packetNumber
	size      int
	sentAt    time.Duration
	wantsAck  bool
	ack       ack // its largest is nil if there is none
	datagrams [][]byte
	segments  []*segment
	arrival   int // its place among the packets that the other end has had; 0 until then
}

type stream struct{ segments []*segment } // sent or not, and not yet delivered

type segment struct {
	stream  *stream
	size    int
	message []byte // on a message's last segment
	sent    bool
	arrived bool
}

// end is one end of a modelled QUIC connection, with the transport's own send budget on top.
//
// Datagrams wait for the congestion window, outrank the stream, and may be lost. Stream messages are
// cut into segments, which are sent again until they arrive; one that is missing holds up all behind it.
type end struct {
	out    *path
	other  *end
	closed bool

	recovery            recovery
	acker               acker
	lossAlarm, ackAlarm alarm
	number              packetNumber // of the last packet sent
	sentBytes           int64        // in packets that want an ack

	datagrams  [][]byte
	datagramAt time.Duration // when the last one was queued
	stream     *stream
	unsent     []*segment // those to send again first
	backlog    int
	waking     bool

	onDatagram, onMessage func([]byte)
	onClose               func(code uint8, reason string)
}

// connect returns both ends of a connection whose handshake has measured a round trip.
func connect(down, up *path, roundTrip time.Duration) (host, client *end) {
	host, client = newEnd(down, roundTrip), newEnd(up, roundTrip)
	host.other, client.other = client, host
	return host, client
}

func newEnd(out *path, roundTrip time.Duration) *end {
	e := &end{out: out, stream: &stream{}, recovery: newRecovery(max(roundTrip, time.Microsecond))}
	e.lossAlarm = alarm{loop: out.loop, ring: e.recover}
	e.ackAlarm = alarm{loop: out.loop, ring: func() {
		e.acker.urgent = true
		e.flush()
	}}
	return e
}

func (e *end) now() time.Duration { return e.out.loop.now }

func (e *end) Budget(interval time.Duration) int {
	r := &e.recovery
	return r.budget.Next(e.now(), interval, transport.CongestionState{
		Window: r.reno.window, InFlight: r.inFlight, Sent: e.sentBytes, DatagramQueued: len(e.datagrams) > 0,
		SmoothedRTT: r.smoothed,
	})
}

func (e *end) Backlog() int { return e.backlog }

// SendDatagram wakes QUIC at once, so the first of a burst leaves ahead of the rest, which share packets.
func (e *end) SendDatagram(b []byte) {
	if len(b) > transport.MaxDatagram || len(e.datagrams) >= transport.MaxQueuedDatagrams {
		return
	}
	e.datagrams = append(e.datagrams, bytes.Clone(b))
	if e.datagramAt != e.now() && !e.closed && e.recovery.canSend() {
		e.transmit(true)
	}
	e.datagramAt = e.now()
	if e.hasData() {
		e.wakeSoon()
	} else {
		e.flush()
	}
}

// wakeSoon sends what is queued once the caller has finished.
func (e *end) wakeSoon() {
	if e.waking {
		return
	}
	e.waking = true
	e.out.loop.at(e.now(), func() {
		e.waking = false
		e.flush()
	})
}

func (e *end) SendOnNewStream(message []byte) {
	e.stream = &stream{}
	e.unsent = nil
	e.backlog = 0
	e.Send(message)
}

func (e *end) Send(message []byte) {
	for left := len(message); left > 0; left -= segmentSize {
		s := &segment{stream: e.stream, size: min(left, segmentSize)}
		if left <= segmentSize {
			s.message = bytes.Clone(message)
		}
		e.stream.segments = append(e.stream.segments, s)
		e.unsent = append(e.unsent, s)
	}
	e.backlog += len(message)
	e.wakeSoon()
}

func (e *end) hasData() bool { return len(e.datagrams) > 0 || len(e.unsent) > 0 }

// flush sends what the window allows, and an ack if one is due.
func (e *end) flush() {
	if e.closed {
		return
	}
	for e.hasData() && e.recovery.canSend() {
		e.transmit(true)
	}
	if e.acker.urgent {
		e.transmit(false)
	}
	if due := e.recovery.deadline(); due > 0 {
		e.lossAlarm.set(due)
	} else {
		e.lossAlarm.stop()
	}
}

// transmit sends one packet: an ack alone, or as much data as fits.
func (e *end) transmit(data bool) {
	e.number++
	p := &packet{number: e.number, size: e.out.overhead, sentAt: e.now(), wantsAck: data}
	// An ack that is not yet due rides with stream data, but not with a datagram.
	if e.acker.urgent || e.acker.unacked > 0 && len(e.unsent) > 0 {
		var size int
		p.ack, size = e.acker.take(e.now(), e.recovery.smoothed)
		p.size += size
		e.ackAlarm.stop()
	}
	if data {
		e.pack(p)
		e.recovery.sent(p)
		e.sentBytes += int64(p.size)
	}
	e.out.send(p.size, func() { e.other.receive(p) })
}

func (e *end) pack(p *packet) {
	taken := 0
	for ; taken < len(e.datagrams) && p.size+datagramFrame+len(e.datagrams[taken]) <= packetSize; taken++ {
		p.size += datagramFrame + len(e.datagrams[taken])
	}
	p.datagrams, e.datagrams = e.datagrams[:taken:taken], e.datagrams[taken:]
	for len(e.unsent) > 0 && p.size+max(streamFrame+e.unsent[0].size, leastStreamRoom) <= packetSize {
		s := e.unsent[0]
		e.unsent = e.unsent[1:]
		p.segments = append(p.segments, s)
		p.size += streamFrame + s.size
		if !s.sent {
			s.sent = true
			e.backlog -= s.size
		}
	}
}

// resend queues the stream data of a packet that is taken for lost.
func (e *end) resend(p *packet) {
	for _, s := range p.segments {
		if s.stream != e.stream {
			continue
		}
		firstNew := slices.IndexFunc(e.unsent, func(s *segment) bool { return !s.sent })
		if firstNew < 0 {
			firstNew = len(e.unsent)
		}
		e.unsent = slices.Insert(e.unsent, firstNew, s)
	}
}

// recover runs when acks are overdue. With no later packet to show a loss, QUIC sends two probes, whatever the window.
func (e *end) recover() {
	const probePackets = 2
	r := &e.recovery
	switch {
	case e.closed:
	case r.lossAt > 0:
		r.detectLosses(e.now(), e.resend)
	default:
		r.probes++
		for range probePackets {
			for first := true; len(r.unacked) > 0 && (first || !e.hasData()); first = false {
				e.resend(r.giveUpOldest())
			}
			e.transmit(true)
		}
	}
	e.flush()
}

func (e *end) receive(p *packet) {
	if e.closed {
		return
	}
	e.acker.arrived(e.now(), p)
	if p.ack.largest != nil {
		e.recovery.acknowledge(e.now(), &p.ack, e.resend)
		p.ack = ack{} // or each packet would keep all before it alive
	}
	if p.wantsAck && !e.acker.urgent {
		e.ackAlarm.set(e.now() + maxAckDelay)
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

// deliver hands over the messages that are whole and next in turn, unless the stream has been cancelled.
func (e *end) deliver(s *stream) {
	for s == e.other.stream && len(s.segments) > 0 && s.segments[0].arrived {
		message := s.segments[0].message
		s.segments = s.segments[1:]
		if message != nil {
			e.onMessage(message)
		}
	}
}

// Close tells the other end once. If that is lost, the other end is left to its own timers.
func (e *end) Close(code uint8, reason string) {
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
