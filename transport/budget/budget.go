// Package budget decides how many bytes a sender may put in each update, so that
// a poor link makes updates thinner instead of older.
//
// It is pure. The transport feeds it from quic-go, and the simulator from a model of that.
// Rates are in bytes a second.
package budget

import "time"

const (
	// packetOverhead is a short header, an authentication tag and frame headers.
	packetOverhead = 24
	// leanUpdate is let through whatever the window. QUIC's smallest window
	// carries that much at 45 Hz over a 200 ms round trip.
	leanUpdate = 200
	leanPacket = leanUpdate + packetOverhead
	// leastPacket holds the smallest payload that is worth its headers.
	leastPacket = 64 + packetOverhead
	// gatherTime is how much of a slow link's time one packet may take.
	gatherTime = 50 * time.Millisecond
	// largestUpdate fits the datagram queue, with room for some short datagrams.
	largestUpdate = (MaxQueuedDatagrams - 2) * MaxDatagram

	// steerTime is how soon to close the gap between the bytes in flight and their
	// target. It spans a few acks, which come in steps.
	steerTime = 100 * time.Millisecond
	// leastRate keeps round trips being measured, and leaves a path of 16 kbit/s room to drain.
	leastRate = 500
	// Lean updates go on for leanPatience while a queue stands, and up to leanFlight:
	// what they put in flight over a round trip of 300 ms.
	leanPatience = 500 * time.Millisecond
	leanFlight   = 3000
)

// Budget decides how many bytes to send in each update. It takes the lesser of
// two rates, because a packet can wait in two places:
//
//   - in quic-go, for the congestion window. That binds on a lossy link.
//   - in the network, at a bottleneck, whose queue Reno would fill. So the bytes
//     in flight are steered to what the path delivers in a round trip with only
//     a short queue. Where there is no queue, that leaves room to grow.
//
// It is ready at its zero value.
type Budget struct {
	start    start
	queue    queue
	capacity capacity

	updated time.Duration
	last    Path    // as it was then
	credit  float64 // bytes granted and not yet sent, which make up an update that would be too small
}

// Next returns the payload bytes for the interval that starts now.
func (b *Budget) Next(now, interval time.Duration, path Path) int {
	b.observe(now, path)
	if path.DatagramQueued {
		return 0
	}
	byWindow := max(path.windowRate()*interval.Seconds(), leanPacket)
	byPath := max(b.pathRate(path, interval)*interval.Seconds(), b.floor(path, interval))
	bytes := min(byWindow, byPath)
	least := b.worthSending(bytes / interval.Seconds())
	bytes = max(bytes, min(b.credit+bytes, least))
	b.credit = bytes
	if bytes < least {
		return 0
	}
	return payloadOf(int(bytes))
}

// worthSending is the smallest packet to grant. On a slow link fewer and fuller ones lose less to headers.
func (b *Budget) worthSending(rate float64) float64 {
	if b.capacity.ramping {
		return leastPacket // waiting would hide how much more the path carries
	}
	return min(max(rate*gatherTime.Seconds(), leastPacket), leanPacket)
}

func (b *Budget) pathRate(path Path, interval time.Duration) float64 {
	if b.queue.needsPause(path) {
		return leastRate
	}
	capacity := b.capacity.estimate()
	room := capacity*(b.queue.targetRTT(path)+ackWait).Seconds() - float64(path.InFlight)
	rate := capacity + room/max(steerTime, interval).Seconds()
	if !b.start.over {
		rate = min(rate, b.start.rate)
	}
	return max(rate, leastRate)
}

// floor is the bytes that pass whatever the steering says, since a queue that has only just come may be jitter.
func (b *Budget) floor(path Path, interval time.Duration) float64 {
	switch {
	case b.queue.stoodFor >= leanPatience:
		return 0
	case path.lossy():
		return leanPacket
	case path.InFlight >= leanFlight:
		return 0
	default:
		return min(leanPacket, min(b.start.rate, b.capacity.trust.rate)*interval.Seconds())
	}
}

func (b *Budget) observe(now time.Duration, path Path) {
	if b.queue.baseRTT == 0 {
		b.start = newStart(path)
		b.queue = queue{baseRTT: path.RecentRTT, calmFor: calmAfter}
		b.capacity.rate = b.start.rate
	} else {
		b.advance(now-b.updated, path)
	}
	b.updated = now
	b.last = path
}

func (b *Budget) advance(elapsed time.Duration, path Path) {
	b.credit = max(0, b.credit-float64(path.Sent-b.last.Sent))
	b.queue.observe(elapsed, path)
	b.capacity.measure(path.settled()-b.last.settled(), elapsed, path)
	b.capacity.update(elapsed, &b.queue, path)
	if b.start.over {
		return
	}
	b.start.observe(&b.queue, path)
	if b.start.over {
		b.capacity.begin(b.start.rate)
	}
}

// payloadOf returns how much payload fits in so many bytes of packets.
func payloadOf(bytes int) int {
	const packet = MaxDatagram + packetOverhead
	return min(bytes/packet*MaxDatagram+max(bytes%packet-packetOverhead, 0), largestUpdate)
}
