package transport

import "time"

// In the send budget, sizes are in bytes and rates are in bytes per second.
const (
	// packetOverhead is a short header, an authentication tag and frame headers.
	packetOverhead = 24
	// smallUpdate is allowed however small the congestion window is. QUIC's minimum
	// window carries that much at 45 Hz over a 200 ms round trip.
	smallUpdate = 200
	smallPacket = smallUpdate + packetOverhead
	// minPacket holds the smallest payload that is worth its headers.
	minPacket = 64 + packetOverhead
	// maxPacketTime is how long the budget may accumulate to fill one packet on a slow link.
	maxPacketTime = 50 * time.Millisecond
	// maxUpdate fits the datagram queue, with room for some short datagrams.
	maxUpdate = (MaxQueuedDatagrams - 2) * MaxDatagram

	// convergeTime is how quickly the bytes in flight should reach their target.
	// It spans a few acks, because acks arrive in batches.
	convergeTime = 100 * time.Millisecond
	// minRate keeps RTT samples coming, and still lets the queue of a 16 kbit/s link drain.
	minRate = 500
	// Small updates continue for the first smallUpdateGrace of queueing, while less than
	// smallUpdateFlight is in flight. They put that much in flight over a 300 ms round trip.
	smallUpdateGrace  = 500 * time.Millisecond
	smallUpdateFlight = 3000

	// lossyWindow is a congestion window that QUIC stays below only under steady loss.
	lossyWindow = 6 * MaxDatagram
	// windowShare is the part of a small window to use. Reno cuts the window to 0.7 on
	// a loss, and sending stops until the bytes in flight fit again. From this share
	// that takes a tick or two.
	windowShare = 0.85
	// windowSlack is how much of a large window to leave unused. Reno grows the
	// window only while less than three packets of it are free.
	windowSlack = 1200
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

	recentRTT, jitter time.Duration // Next fills these in from the RTT samples
}

// ackedOrLost returns the total of bytes that are no longer in flight.
func (s CongestionState) ackedOrLost() int64 { return s.Sent - int64(s.InFlight) }

// lossy reports whether loss keeps the window too small to fill a queue, so that extra delay is probably jitter.
func (s CongestionState) lossy() bool { return s.Window < lossyWindow }

// windowRate returns the rate that the congestion window allows.
func (s CongestionState) windowRate() float64 {
	usable := max(windowShare*float64(s.Window), float64(s.Window-windowSlack))
	return usable / (s.SmoothedRTT + meanAckDelay).Seconds()
}

// Budget is the algorithm behind [Conn.Budget]. It does no I/O and reads no clock, and is
// exported so that a simulator can run it on a model of QUIC. The zero value is ready to use.
//
// It allows the lower of two rates, because a packet can wait in two places:
//
//   - In quic-go, for the congestion window. This is the limit on a lossy link.
//   - In the queue of the network's bottleneck, which Reno would fill. The budget keeps the bytes
//     in flight near the bandwidth times the RTT with a short queue. This is the limit on a slow link.
type Budget struct {
	rtts      rttFilter
	startup   startup
	queue     queueDetector
	bandwidth bandwidthEstimator

	lastTime  time.Duration   // of the previous call to Next
	lastState CongestionState // in the previous call to Next
	credit    float64         // bytes granted but not yet sent, saved up while each grant is too small for a packet
}

// AddRTT records a sample of the round-trip time. The first sample, from the handshake, must come before Next is called.
func (b *Budget) AddRTT(sample time.Duration) { b.rtts.add(sample) }

// Next returns how many bytes of payload may be sent during the interval that starts now.
func (b *Budget) Next(now, interval time.Duration, state CongestionState) int {
	state.recentRTT = b.rtts.recentMin()
	state.jitter = b.rtts.jitter
	b.observe(now, state)
	if state.DatagramQueued {
		return 0
	}
	windowLimit := max(state.windowRate()*interval.Seconds(), smallPacket)
	bottleneckLimit := max(b.bottleneckRate(state, interval)*interval.Seconds(), b.guaranteed(state, interval))
	bytes := min(windowLimit, bottleneckLimit)
	smallest := b.smallestPacket(bytes / interval.Seconds())
	bytes = max(bytes, min(b.credit+bytes, smallest))
	b.credit = bytes
	if bytes < smallest {
		return 0
	}
	return payloadOf(int(bytes))
}

// smallestPacket returns the size of the smallest packet worth sending at a rate.
// On a slow link, fewer and fuller packets spend less on headers.
func (b *Budget) smallestPacket(rate float64) float64 {
	if b.bandwidth.probing {
		return minPacket // holding data back would hide how much more the link can carry
	}
	return min(max(rate*maxPacketTime.Seconds(), minPacket), smallPacket)
}

// bottleneckRate returns the send rate that moves the bytes in flight toward their
// target, which is the estimated bandwidth times the target RTT.
func (b *Budget) bottleneckRate(state CongestionState, interval time.Duration) float64 {
	if b.queue.mustDrain(state) {
		return minRate
	}
	bandwidth := b.bandwidth.estimate()
	belowTarget := bandwidth*(b.queue.targetRTT(state)+meanAckDelay).Seconds() - float64(state.InFlight)
	rate := bandwidth + belowTarget/max(convergeTime, interval).Seconds()
	if !b.startup.done {
		rate = min(rate, b.startup.rate)
	}
	return max(rate, minRate)
}

// guaranteed returns the bytes that may be sent even if bottleneckRate allows fewer.
// Delay that has only just appeared may be jitter, so it does not stop small updates.
func (b *Budget) guaranteed(state CongestionState, interval time.Duration) float64 {
	switch {
	case b.queue.aboveTargetFor >= smallUpdateGrace:
		return 0
	case state.lossy():
		return smallPacket
	case state.InFlight >= smallUpdateFlight:
		return 0
	default:
		return min(smallPacket, min(b.startup.rate, b.bandwidth.stableRate)*interval.Seconds())
	}
}

// observe initializes the estimators on the first call, and updates them on later calls.
func (b *Budget) observe(now time.Duration, state CongestionState) {
	if b.queue.baseRTT == 0 {
		b.startup = startup{rate: safeRate(state.recentRTT, 0), handshakeRTT: state.recentRTT, roundEnd: state.Sent}
		b.queue = queueDetector{baseRTT: state.recentRTT, noLongQueueFor: stableAfter}
		b.bandwidth.rate = b.startup.rate
	} else {
		b.update(now-b.lastTime, state)
	}
	b.lastTime = now
	b.lastState = state
}

// update feeds the estimators with what has changed since the previous call to Next.
func (b *Budget) update(elapsed time.Duration, state CongestionState) {
	b.credit = max(0, b.credit-float64(state.Sent-b.lastState.Sent))
	b.queue.update(elapsed, state)
	b.bandwidth.update(state.ackedOrLost()-b.lastState.ackedOrLost(), elapsed, &b.queue, state)
	if b.startup.done {
		return
	}
	b.startup.update(&b.queue, state)
	if b.startup.done {
		b.bandwidth.endStartup(b.startup.rate)
	}
}

// payloadOf returns how much datagram payload fits in the given bytes of packets.
func payloadOf(bytes int) int {
	const fullPacket = MaxDatagram + packetOverhead
	return min(bytes/fullPacket*MaxDatagram+max(bytes%fullPacket-packetOverhead, 0), maxUpdate)
}
