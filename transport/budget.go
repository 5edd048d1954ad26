package transport

import "time"

// In the send budget, sizes are in bytes and rates are in bytes per second.
const (
	// packetOverhead is a short header, an authentication tag and frame headers.
	packetOverhead = 24
	// smallPacket holds an update of 200 bytes, which is allowed however small the congestion
	// window is. QUIC's minimum window carries that much at 45 Hz over a 200 ms round trip.
	smallPacket = 200 + packetOverhead
	// minPacket holds the smallest payload that is worth its headers.
	minPacket = 64 + packetOverhead
	// maxPacketTime is how long the budget may accumulate to fill one packet on a slow link.
	maxPacketTime = 50 * time.Millisecond
	// maxUpdate fits the datagram queue, with room for some short datagrams.
	maxUpdate = (MaxQueuedDatagrams - 2) * MaxDatagram

	// windowShare is the part of a small window to use. Reno cuts the window to 0.7 on
	// a loss, and sending stops until the bytes in flight fit again. From this share
	// that takes a tick or two.
	windowShare = 0.85
	// meanAckDelay is how long the receiver waits, on average, before it acks a packet.
	meanAckDelay = 10 * time.Millisecond
)

// CongestionState is what QUIC's congestion control knows about a connection. It is the input of [Budget.Next].
type CongestionState struct {
	Window         int   // the congestion window, in bytes
	InFlight       int   // bytes sent and neither acked nor lost
	Sent           int64 // all bytes ever sent, except in ack-only packets
	DatagramQueued bool  // whether an earlier datagram is still waiting to be sent
	SmoothedRTT    time.Duration
}

// usableWindow returns how many bytes to keep in flight at most. It leaves only one packet of a
// large window unused, because Reno grows the window only while less than three packets are free.
func (s CongestionState) usableWindow() float64 {
	return max(windowShare*float64(s.Window), float64(s.Window-packetSize))
}

// Budget is the algorithm behind [Conn.Budget]. It does no I/O and reads no clock, and is
// exported so that a simulator can run it on a model of QUIC. The zero value is ready to use.
//
// It allows the lower of two rates, because a packet can wait in two places:
//
//   - In quic-go, for the congestion window. This is the limit on a lossy link.
//   - In the queue of the network's bottleneck, which Reno would fill. This is the limit on a slow link.
type Budget struct {
	path      pathModel
	lastTime  time.Duration   // of the previous call to Next
	lastState CongestionState // in the previous call to Next
	credit    float64         // bytes granted but not yet sent
}

// AddRTT records a sample of the round-trip time. The first sample, from the handshake, must come before Next is called.
func (b *Budget) AddRTT(sample time.Duration) { b.path.rtts.add(sample) }

// Next returns how many bytes of payload may be sent during the interval that starts now, without building a queue.
// It works as a token bucket: b.credit grows at the allowed rate, and shrinks by the bytes that are sent.
func (b *Budget) Next(now, interval time.Duration, state CongestionState) int {
	// Account for the last interval. Bytes that are no longer in flight have been acked or lost.
	sent := int(state.Sent - b.lastState.Sent)
	b.path.update(now-b.lastTime, sent+b.lastState.InFlight-state.InFlight, state)
	b.credit = max(0, b.credit-float64(sent))
	b.lastTime = now
	b.lastState = state
	// Allow nothing while an earlier datagram is still waiting to leave.
	if state.DatagramQueued {
		return 0
	}

	// Take the lower of the path's rate and the congestion window's rate. The window always allows a small packet per interval.
	smallRate := smallPacket / interval.Seconds()
	windowRate := state.usableWindow() / (state.SmoothedRTT + meanAckDelay).Seconds()
	rate := min(b.path.sendRate(interval, smallRate, state), max(windowRate, smallRate))
	newCredit := rate * interval.Seconds()
	// Wait until the credit covers a worthwhile packet. On a slow link, fewer and fuller packets spend less on headers.
	minCredit := min(max(rate*maxPacketTime.Seconds(), minPacket), smallPacket)
	maxCredit := minCredit
	if rate > smallRate {
		// Updates vary in size, so a large update may use what the previous update left, if the congestion window has room.
		maxCredit = min(2*newCredit, max(windowRate*interval.Seconds(), state.usableWindow()-float64(state.InFlight)))
	}
	b.credit = max(newCredit, min(b.credit+newCredit, maxCredit))
	if b.credit < minCredit {
		return 0
	}
	return payloadOf(int(b.credit))
}

// payloadOf returns how much datagram payload fits in the given bytes of packets.
func payloadOf(bytes int) int {
	const fullPacket = MaxDatagram + packetOverhead
	return min(bytes/fullPacket*MaxDatagram+max(bytes%fullPacket-packetOverhead, 0), maxUpdate)
}
