package transport

import "time"

// pathState is what is known of a path at one moment. Sizes are in bytes.
type pathState struct {
	window         int // QUIC's congestion window
	inFlight       int
	sent           int64 // since the start
	datagramQueued bool
	smoothedRTT    time.Duration
	recentRTT      time.Duration // the fastest of the last few
	jitter         time.Duration
}

const (
	// packetOverhead is a short header, an authentication tag and frame headers.
	packetOverhead = 24
	// leanUpdate is let through whatever the window. QUIC's smallest window
	// carries that much at 45 Hz over a 200 ms round trip.
	leanUpdate = 200
	// leastUpdate is the smallest payload that is worth a packet's headers.
	leastUpdate = 64
	// largestUpdate fits the datagram queue, with room for some short datagrams.
	largestUpdate = (maxQueuedDatagrams - 2) * MaxDatagram

	// windowShare is the part of a small window to use. Reno cuts the window to
	// 0.7 on a loss, and all sending stops until what is in flight fits again.
	windowShare = 0.7
	// windowSlack is what to leave unused of a large window. Reno grows it only
	// while less than three packets of it are free.
	windowSlack = 2400
	// ackWait is how long a packet waits at the receiver for its ack, on average.
	ackWait = 10 * time.Millisecond

	// startRate, in bytes a second, is a full packet at 45 Hz and a little more.
	startRate = 60_000
	// leastRate keeps round trips being measured.
	leastRate = 1_500
	// queueTarget is the queueing delay to settle at: enough to keep a slow link
	// busy, and about one full packet's time at 256 kbit/s.
	queueTarget = 35 * time.Millisecond
	// jitterAllowance is how many times the jitter a round trip may exceed the
	// fastest ever seen before it counts as queueing.
	jitterAllowance = 2
	// leanPatience is how long lean updates go on while a queue stands.
	leanPatience = 500 * time.Millisecond
	// rebaseAfter is how long a queue may stand while little is in flight, before
	// the path itself is taken to have become longer.
	rebaseAfter = 2 * time.Second
)

// budget decides how many bytes to send in each update. It takes the lesser of
// two rates, because a packet can wait in two places:
//
//   - in quic-go, for the congestion window. That binds on a lossy link.
//   - in the network, at a bottleneck, whose queue Reno would fill. The ceiling
//     prevents that: it is the rate that was delivered, scaled by the target
//     round trip over the measured one, so it settles where the two are equal.
//
// It is pure, and ready at its zero value.
type budget struct {
	updated     time.Duration
	settled     int64         // bytes that had left flight by then
	delivered   float64       // bytes a second, smoothed
	ceiling     float64       // bytes a second
	baseRTT     time.Duration // with no queue
	queueingFor time.Duration
	saved       float64 // bytes carried over from updates too small to send
}

// next returns the payload bytes for the interval that starts now.
func (b *budget) next(now, interval time.Duration, path pathState) int {
	b.observe(now, path)
	if path.datagramQueued {
		return 0
	}
	lean := float64(leanUpdate + packetOverhead)
	bytes := min(max(windowRate(path)*interval.Seconds(), lean), b.ceiling*interval.Seconds())
	if b.queueingFor < leanPatience {
		bytes = max(bytes, lean)
	}
	bytes, b.saved = bytes+b.saved, 0
	if bytes < leastUpdate+packetOverhead {
		b.saved = bytes
		return 0
	}
	return payloadOf(int(bytes))
}

func windowRate(path pathState) float64 {
	usable := max(windowShare*float64(path.window), float64(path.window-windowSlack))
	return usable / (path.smoothedRTT + ackWait).Seconds()
}

// observe moves the ceiling.
func (b *budget) observe(now time.Duration, path pathState) {
	elapsed, settled := now-b.updated, path.sent-int64(path.inFlight)
	if b.ceiling == 0 {
		b.updated, b.settled, b.ceiling = now, settled, startRate
		return
	}
	if elapsed <= 0 || path.recentRTT == 0 {
		return
	}
	memory := max(path.smoothedRTT, 100*time.Millisecond)
	b.delivered += (float64(settled-b.settled) - b.delivered*elapsed.Seconds()) / (memory + elapsed).Seconds()
	b.updated, b.settled = now, settled

	longerPath := b.queueingFor > rebaseAfter && path.inFlight < 2*MaxDatagram
	if b.baseRTT == 0 || path.recentRTT < b.baseRTT || longerPath {
		b.baseRTT = path.recentRTT
	}
	target := b.baseRTT + queueTarget + jitterAllowance*path.jitter
	rate := b.delivered * min(float64(target)/float64(path.recentRTT), 2)
	if path.recentRTT > target {
		b.queueingFor += elapsed
		b.ceiling = max(rate, leastRate)
	} else {
		b.queueingFor = 0
		b.ceiling = max(rate, b.ceiling) // a sender with little to say keeps what it had
	}
}

// payloadOf returns how much payload fits in so many bytes of packets.
func payloadOf(bytes int) int {
	const packet = MaxDatagram + packetOverhead
	return min(bytes/packet*MaxDatagram+max(bytes%packet-packetOverhead, 0), largestUpdate)
}
