package sim

import (
	"slices"
	"time"
)

// The bytes of an ack frame, and of each gap that it lists.
const (
	ackSize = 6
	gapSize = 2
)

// ack names the packets that had arrived when it was made.
type ack struct {
	arrivals int
	largest  *packet
	delay    time.Duration // since that one arrived
}

func (a *ack) covers(p *packet) bool { return p.arrival > 0 && p.arrival <= a.arrivals }

// acker is the receiving half of a QUIC connection: it says when to ack.
type acker struct {
	arrivals  int
	largest   *packet
	largestAt time.Duration
	unacked   int  // packets that asked for an ack since the last one
	urgent    bool // the next packet carries one, or one goes by itself
	gaps      []gap
}

// gap is a run of missing packets.
type gap struct {
	last    packetNumber
	foundAt time.Duration
}

// arrived notes a packet. QUIC acks every second one at once, and any that comes out of turn.
func (k *acker) arrived(now time.Duration, p *packet) {
	k.arrivals++
	p.arrival = k.arrivals
	var next packetNumber = 1
	if k.largest != nil {
		next = k.largest.number + 1
	}
	if p.number >= next {
		k.largest, k.largestAt = p, now
	}
	if p.number > next {
		k.gaps = append(k.gaps, gap{p.number - 1, now})
	} else if p.number < next {
		k.gaps = slices.DeleteFunc(k.gaps, func(g gap) bool { return g.last == p.number })
	}
	if p.wantsAck {
		k.unacked++
		k.urgent = k.urgent || k.unacked >= 2 || p.number != next
	}
}

// take returns an ack and its size. It lists a gap until the other end has acked an ack of it, a round trip or so later.
func (k *acker) take(now, roundTrip time.Duration) (ack, int) {
	k.unacked, k.urgent = 0, false
	k.gaps = slices.DeleteFunc(k.gaps, func(g gap) bool { return g.foundAt < now-roundTrip-2*maxAckDelay })
	return ack{k.arrivals, k.largest, min(maxAckDelay, now-k.largestAt)}, ackSize + gapSize*len(k.gaps)
}
