package budget

import "time"

const (
	// handshakePacket is what QUIC pads its first packets to.
	handshakePacket = 1200
	// However wide a new path seems, a shaper may have let the handshake through as a burst. So it is
	// trusted with startRate at most, and if it is long with startFlight a round trip, or with leanRate.
	startRate   = 30_000
	startFlight = 3_000
	leanRate    = 45 * leanPacket // lean updates at 45 Hz
	// unseenRate is taken from a slow path by what the budget does not count: acks for a peer that sends at 45 Hz.
	unseenRate = 1200
	// evenSpread is how near the mean round trip stays to the least when a packet's size makes no difference.
	evenSpread = 2 * time.Millisecond
)

// start leaves a new path empty until a short packet has crossed it. On a slow link the
// handshake's round trip is mostly the time that its full packets take to send, and would
// pass for the path's length.
type start struct {
	over      bool
	rate      float64 // that the path is sure to carry
	handshake time.Duration
	roundEnd  int64         // a round is over once so many bytes have settled
	lastBase  time.Duration // the path's length after the last round; 0 in the first
}

func newStart(path Path) start {
	return start{rate: sureRate(path.RecentRTT, 0), handshake: path.RecentRTT, roundEnd: path.Sent}
}

// observe ends the start with the first round that finds the path no shorter. The very first carries
// whatever was sent before the first update, so it counts only if it took just as long as the handshake.
func (s *start) observe(q *queue, path Path) {
	if path.settled() < s.roundEnd {
		return
	}
	even := path.SmoothedRTT-q.baseRTT <= evenSpread
	noShorter := s.lastBase > 0 && s.lastBase <= q.targetRTT(path)
	s.over = even || noShorter
	s.lastBase = q.baseRTT
	s.roundEnd = path.Sent + 1
	if s.over {
		s.rate = sureRate(s.handshake, q.baseRTT)
	}
}

// sureRate is what a path is sure to carry, if its round trip is at least length.
// The rest of the handshake's time was enough to send a full packet.
func sureRate(handshake, length time.Duration) float64 {
	sending := max(handshake-length, time.Microsecond)
	proven := max(handshakePacket/sending.Seconds()-unseenRate, leastRate)
	return min(proven, startRate, max(startFlight/handshake.Seconds(), leanRate))
}
