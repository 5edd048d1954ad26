package sim

// These are quic-go's, in packets.
const (
	initialWindow = 32
	leastWindow   = 2
	// burstPackets is how much of the window may be free for the sender still to count as limited by it.
	burstPackets = 3
	// renoCut is what a loss leaves of the window.
	renoCut = 0.7
)

// reno models quic-go's congestion window, in bytes.
type reno struct {
	renoState
	largestSent, largestAcked packetNumber
	// A cut is undone when every loss that it was made for turns out to be a late packet.
	beforeCut renoState
	cutLosses int
}

type renoState struct {
	window     int
	slowStart  bool
	acked      int          // packets since the window last grew
	sentBefore packetNumber // the largest sent before the last cut
}

func newReno() reno {
	return reno{renoState: renoState{window: initialWindow * packetSize, slowStart: true}}
}

func (r *reno) onAcked(number packetNumber, inFlightBefore int) {
	r.largestAcked = max(r.largestAcked, number)
	recovering := r.largestAcked <= r.sentBefore
	limited := r.window-inFlightBefore <= burstPackets*packetSize || r.slowStart && inFlightBefore > r.window/2
	if recovering || !limited {
		return
	}
	r.acked++
	if r.slowStart || r.acked >= r.window/packetSize {
		r.window += packetSize
		r.acked = 0
	}
}

// onLost cuts the window once for all that was in flight together.
func (r *reno) onLost(number packetNumber) {
	if number > r.sentBefore {
		r.beforeCut, r.cutLosses = r.renoState, 0
		r.renoState = renoState{window: max(leastWindow*packetSize, int(renoCut*float64(r.window))), sentBefore: r.largestSent}
	}
	if r.causedCut(number) {
		r.cutLosses++
	}
}

func (r *reno) onNotLost(number packetNumber) {
	if r.cutLosses == 0 || !r.causedCut(number) {
		return
	}
	r.cutLosses--
	if r.cutLosses == 0 && r.window <= r.beforeCut.window {
		r.renoState = r.beforeCut
	}
}

func (r *reno) causedCut(number packetNumber) bool {
	return number > r.beforeCut.sentBefore && number <= r.sentBefore
}
