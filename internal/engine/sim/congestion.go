package sim

import (
	"slices"
	"time"

	"ghostfire/transport"
)

// Constants of RFC 9002, with quic-go's values.
const (
	maxAckDelay     = 25 * time.Millisecond
	packetThreshold = 3 // a packet is lost once a packet this many numbers later is acked
	maxProbeTimeout = time.Minute
	// lostPacketTimeouts is the number of probe timeouts for which a lost packet is remembered, in case it was only
	// late.
	lostPacketTimeouts = 3
)

// recovery is QUIC's loss recovery. It tracks the packets in flight, estimates the RTT, and declares packets lost.
type recovery struct {
	reno     reno
	inFlight int
	unacked  []*packet // oldest first
	lost     []*packet // recently declared lost, oldest first

	largestAcked packetNumber
	lastSentAt   time.Duration
	lossAt       time.Duration // when the oldest packet that a later packet has overtaken will count as lost, or 0
	probes       int           // probe timeouts since the last ack

	// Once quic-go has seen reordering, it ignores packetThreshold and waits longer before it declares a loss.
	reordered             bool
	reorderWindow         time.Duration // how much longer than one RTT to wait, in eighths of an RTT
	reorderWindowRaisedAt packetNumber

	minRTT, latestRTT, smoothedRTT, rttVariation time.Duration
	budget                                       transport.Budget
}

// newRecovery returns the state for a new connection, whose RTT estimates start at the handshake's RTT.
func newRecovery(handshakeRTT time.Duration) recovery {
	r := recovery{reno: newReno(), reorderWindow: 1, minRTT: handshakeRTT, latestRTT: handshakeRTT, smoothedRTT: handshakeRTT, rttVariation: handshakeRTT / 2}
	r.budget.AddRTT(handshakeRTT)
	return r
}

// canSend reports whether the congestion window has room for another packet.
func (r *recovery) canSend() bool { return r.inFlight < r.reno.window }

// sent starts tracking a packet that the peer must ack.
func (r *recovery) sent(p *packet) {
	r.unacked = append(r.unacked, p)
	r.inFlight += p.size
	r.lastSentAt = p.sentAt
	r.reno.largestSent = p.number
}

// acknowledge processes an ack: it takes an RTT sample if the largest acked packet is new, stops tracking the acked
// packets, and grows the congestion window. It calls resend for each packet that the ack shows to be lost.
func (r *recovery) acknowledge(now time.Duration, ack *ack, resend func(*packet)) {
	if largest := ack.largest; largest.number > r.largestAcked && slices.ContainsFunc(r.unacked, ack.covers) {
		r.largestAcked = largest.number
		r.updateRTT(now-largest.sentAt, ack.delay)
	}
	r.detectSpuriousLosses(now, ack)
	inFlightBefore := r.inFlight
	r.unacked = slices.DeleteFunc(r.unacked, func(p *packet) bool {
		if !ack.covers(p) {
			return false
		}
		r.inFlight -= p.size
		r.probes = 0
		r.reno.onAcked(p.number, inFlightBefore)
		return true
	})
	r.detectLosses(now, resend)
}

// updateRTT adds an RTT sample to the estimates, as in section 5 of RFC 9002.
func (r *recovery) updateRTT(rtt, ackDelay time.Duration) {
	if rtt <= 0 {
		return
	}
	r.minRTT = min(r.minRTT, rtt)
	// Subtract the time that the peer held the ack, unless the result would be implausibly small.
	if rtt-ackDelay >= r.minRTT {
		rtt -= ackDelay
	}
	r.latestRTT = rtt
	// These are moving averages, with the RFC's weights.
	r.rttVariation += ((r.smoothedRTT - rtt).Abs() - r.rttVariation) / 4
	r.smoothedRTT += (rtt - r.smoothedRTT) / 8
	r.budget.AddRTT(rtt)
}

// detectSpuriousLosses handles packets that were declared lost and have now been acked. It undoes their effect on the
// congestion window, and widens the reorder window. It also forgets old lost packets.
func (r *recovery) detectSpuriousLosses(now time.Duration, ack *ack) {
	const maxReorderWindow = 8
	r.lost = slices.DeleteFunc(r.lost, func(p *packet) bool {
		if !ack.covers(p) {
			return p.sentAt < now-lostPacketTimeouts*r.probeTimeout()
		}
		r.reordered = true
		r.reno.onSpuriousLoss(p.number)
		// If the packet was later than the window allows, double the window, at most once for the packets in flight together.
		if p.number > r.reorderWindowRaisedAt && now-ack.delay-p.sentAt > r.lossDelay() {
			r.reorderWindow = min(2*r.reorderWindow, maxReorderWindow)
			r.reorderWindowRaisedAt = r.reno.largestSent
		}
		return true
	})
}

// lossDelay returns how long after it was sent a packet counts as lost, if a later packet has been acked. That is one
// RTT plus the reorder window, which is in eighths of an RTT.
func (r *recovery) lossDelay() time.Duration {
	return max(time.Millisecond, max(r.latestRTT, r.smoothedRTT)*(8+r.reorderWindow)/8)
}

// probeTimeout returns how long to wait for an ack before probing, without the peer's ack delay or any backoff.
func (r *recovery) probeTimeout() time.Duration {
	return r.smoothedRTT + max(4*r.rttVariation, time.Millisecond)
}

// detectLosses declares unacked packets lost if later packets have overtaken them by enough time or enough packets,
// and calls resend for each. It sets lossAt if a packet may still turn out lost.
func (r *recovery) detectLosses(now time.Duration, resend func(*packet)) {
	r.lossAt = 0
	for len(r.unacked) > 0 && r.unacked[0].number < r.largestAcked {
		p := r.unacked[0]
		// Once the path is known to reorder packets, only time counts.
		lostByCount := !r.reordered && r.largestAcked-p.number >= packetThreshold
		if lostByTimeAt := p.sentAt + r.lossDelay(); lostByTimeAt > now && !lostByCount {
			r.lossAt = lostByTimeAt
			return
		}
		r.lost = append(r.lost, p)
		r.reno.onLost(p.number)
		resend(r.dropOldest())
	}
}

// dropOldest stops waiting for the oldest unacked packet, and returns it.
func (r *recovery) dropOldest() *packet {
	p := r.unacked[0]
	r.unacked = slices.Delete(r.unacked, 0, 1)
	r.inFlight -= p.size
	return p
}

// deadline returns when the loss timer should fire, or 0 if nothing is in flight. Unless a packet is about to count as
// lost, that is the probe timeout, doubled for each probe that has had no answer.
func (r *recovery) deadline() time.Duration {
	const maxDoublings = 16 // enough to exceed maxProbeTimeout, and too few to overflow
	switch {
	case len(r.unacked) == 0:
		return 0
	case r.lossAt > 0:
		return r.lossAt
	default:
		return r.lastSentAt + min(maxProbeTimeout, (r.probeTimeout()+maxAckDelay)<<min(r.probes, maxDoublings))
	}
}

// Congestion control constants, with quic-go's values. The windows are in packets.
const (
	initialWindow = 32
	minWindow     = 2
	// A sender counts as limited by the window while at most burstPackets of the window are free.
	burstPackets = 3
	// renoBeta is the factor by which a loss shrinks the window.
	renoBeta = 0.7
)

// reno models quic-go's NewReno congestion controller. The window is in bytes.
type reno struct {
	renoState
	largestSent, largestAcked packetNumber
	// The last cut of the window is undone if all of the cutLosses packets that caused it turn out to have been only
	// late.
	beforeCut renoState
	cutLosses int
}

type renoState struct {
	window     int
	slowStart  bool
	acked      int          // packets since the window last grew
	sentBefore packetNumber // the largest packet number sent before the last cut
}

// newReno returns a controller in slow start.
func newReno() reno {
	return reno{renoState: renoState{window: initialWindow * packetSize, slowStart: true}}
}

// onAcked grows the window: by a packet for each ack in slow start, and otherwise by a packet for each window of acks.
// The window does not grow during recovery, or while the sender is not using it.
func (r *reno) onAcked(number packetNumber, inFlightBefore int) {
	r.largestAcked = max(r.largestAcked, number)
	// Recovery lasts until a packet that was sent after the last cut of the window is acked.
	recovering := r.largestAcked <= r.sentBefore
	// The sender is using the window if the window is nearly full, or over half full in slow start.
	usingWindow := r.window-inFlightBefore <= burstPackets*packetSize || r.slowStart && inFlightBefore > r.window/2
	if recovering || !usingWindow {
		return
	}
	r.acked++
	if r.slowStart || r.acked >= r.window/packetSize {
		r.window += packetSize
		r.acked = 0
	}
}

// onLost cuts the window, at most once for the packets that were in flight together.
func (r *reno) onLost(number packetNumber) {
	if number > r.sentBefore {
		r.beforeCut, r.cutLosses = r.renoState, 0
		r.renoState = renoState{window: max(minWindow*packetSize, int(renoBeta*float64(r.window))), sentBefore: r.largestSent}
	}
	if r.causedCut(number) {
		r.cutLosses++
	}
}

// onSpuriousLoss records that a packet that was declared lost has arrived. It undoes the last cut if no real loss
// remains.
func (r *reno) onSpuriousLoss(number packetNumber) {
	if r.cutLosses == 0 || !r.causedCut(number) {
		return
	}
	r.cutLosses--
	if r.cutLosses == 0 && r.window <= r.beforeCut.window {
		r.renoState = r.beforeCut
	}
}

// causedCut reports whether a packet was sent between the previous cut and the last cut, so that its loss counts
// towards the last cut.
func (r *reno) causedCut(number packetNumber) bool {
	return number > r.beforeCut.sentBefore && number <= r.sentBefore
}
