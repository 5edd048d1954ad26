package sim

import (
	"math"
	"time"

	"ghostfire/transport/link"
)

// Sizes in QUIC as the transport sets it up, in bytes.
const (
	packetSize     = 1200
	packetOverhead = 21 // a short header, an authentication tag and a frame's header
	connectionID   = 4  // only on packets to the host
	frameOverhead  = 6  // of a stream frame, with the message's length
	ackSize        = 5  // of an ack frame
	ackGapsSize    = 70 // what it would grow by if every packet were lost: it lists the recent gaps
	ipOverhead     = 28
	// largestUpdate is what QUIC's datagram queue takes at once.
	largestUpdate = 34_890
	leastUpdate   = 64
)

// queueAllowance is the queue that a sender keeps at a bottleneck, as the transport's budget does.
const queueAllowance = 35 * time.Millisecond

// path is one direction between the host and one client. All of that client's connections share it.
type path struct {
	loop     *loop
	spec     link.Spec
	link     *link.Link
	overhead int
	cut      func() bool

	bytes     uint64        // sent, whatever became of them
	busyUntil time.Duration // of a bottleneck
}

// send offers the link a packet, and reports whether any copy of it will arrive.
// QUIC drops duplicates, so only the first is delivered.
func (p *path) send(payload int, deliver func()) bool {
	size := payload + p.overhead
	p.bytes += uint64(size)
	if p.spec.Rate > 0 {
		p.busyUntil = max(p.busyUntil, p.loop.now) + time.Duration(int64(size+ipOverhead)*8*int64(time.Second)/p.spec.Rate)
	}
	arrivals, copies := p.link.Send(p.loop.now, size)
	if copies == 0 || p.cut() {
		return false
	}
	if deliver != nil {
		p.loop.at(arrivals[0], deliver)
	}
	return true
}

// budget returns the payload that the bottleneck, if there is one, can take in an interval.
func (p *path) budget(interval time.Duration) int {
	if p.spec.Rate == 0 {
		return largestUpdate
	}
	free := min(interval+queueAllowance/2, interval+queueAllowance-p.queue())
	bytes := int(free.Seconds() * float64(p.spec.Rate) / 8)
	if bytes -= (bytes/packetSize + 1) * (p.overhead + ipOverhead); bytes < leastUpdate {
		// Too little for a packet's headers to be worth it: wait until the queue is short.
		if bytes = 0; p.queue() < queueAllowance {
			bytes = leastUpdate
		}
	}
	return min(largestUpdate, bytes)
}

func (p *path) queue() time.Duration { return max(0, p.busyUntil-p.loop.now) }

// renoCapacity estimates the bytes a second that QUIC's congestion control
// sustains, by the formula of Mathis and others. Its window is two packets at least.
func renoCapacity(down, up link.Spec) float64 {
	roundTrip := (down.Delay + up.Delay + 10*time.Millisecond).Seconds()
	return packetSize * max(2, 1.22/math.Sqrt(down.MeanLoss())) / roundTrip
}
