package sim

import (
	"slices"
	"time"

	"ghostfire/transport"
)

// These are RFC 9002's, as quic-go sets them.
const (
	maxAckDelay     = 25 * time.Millisecond
	packetThreshold = 3 // a packet is lost once one that many later is acked
	maxProbeGap     = time.Minute
	// lateMemory is how many probe timeouts a lost packet is remembered for, in case it was only late.
	lateMemory = 3
)

// recovery is the sending half of a QUIC connection: what is in flight, the round trip, and which packets are lost.
type recovery struct {
	reno     reno
	inFlight int
	unacked  []*packet // oldest first, as is lost
	lost     []*packet

	largestAcked packetNumber
	lastSentAt   time.Duration
	lossAt       time.Duration // when the oldest packet behind an acked one will count as lost, or 0
	probes       int           // timeouts since the last ack

	// quic-go grows patient once it has seen reordering.
	reordered    bool
	patience     time.Duration // eighths of a round trip
	patientSince packetNumber

	least, latest, smoothed, deviation time.Duration // of the round trip
	budget                             transport.Budget
}

func newRecovery(handshake time.Duration) recovery {
	r := recovery{reno: newReno(), patience: 1, least: handshake, latest: handshake, smoothed: handshake, deviation: handshake / 2}
	r.budget.AddRTT(handshake)
	return r
}

func (r *recovery) canSend() bool { return r.inFlight < r.reno.window }

func (r *recovery) sent(p *packet) {
	r.unacked = append(r.unacked, p)
	r.inFlight += p.size
	r.lastSentAt = p.sentAt
	r.reno.largestSent = p.number
}

// acknowledge takes an ack, and passes each packet that it shows to be lost to resend.
func (r *recovery) acknowledge(now time.Duration, a *ack, resend func(*packet)) {
	if largest := a.largest; largest.number > r.largestAcked && slices.ContainsFunc(r.unacked, a.covers) {
		r.largestAcked = largest.number
		r.measure(now-largest.sentAt, a.delay)
	}
	r.forgive(now, a)
	inFlightBefore := r.inFlight
	r.unacked = slices.DeleteFunc(r.unacked, func(p *packet) bool {
		if !a.covers(p) {
			return false
		}
		r.inFlight -= p.size
		r.probes = 0
		r.reno.onAcked(p.number, inFlightBefore)
		return true
	})
	r.detectLosses(now, resend)
}

func (r *recovery) measure(trip, ackDelay time.Duration) {
	if trip <= 0 {
		return
	}
	r.least = min(r.least, trip)
	if trip-ackDelay >= r.least {
		trip -= ackDelay
	}
	r.latest = trip
	r.deviation += ((r.smoothed - trip).Abs() - r.deviation) / 4
	r.smoothed += (trip - r.smoothed) / 8
	r.budget.AddRTT(trip)
}

// forgive looks for packets that were taken for lost, and have arrived after all.
func (r *recovery) forgive(now time.Duration, a *ack) {
	const mostPatience = 8
	r.lost = slices.DeleteFunc(r.lost, func(p *packet) bool {
		if !a.covers(p) {
			return p.sentAt < now-lateMemory*r.probeTimeout()
		}
		r.reordered = true
		r.reno.onNotLost(p.number)
		if p.number > r.patientSince && now-a.delay-p.sentAt > r.lossDelay() {
			r.patience = min(2*r.patience, mostPatience)
			r.patientSince = r.reno.largestSent
		}
		return true
	})
}

func (r *recovery) lossDelay() time.Duration {
	return max(time.Millisecond, max(r.latest, r.smoothed)*(8+r.patience)/8)
}

func (r *recovery) probeTimeout() time.Duration {
	return r.smoothed + max(4*r.deviation, time.Millisecond)
}

func (r *recovery) detectLosses(now time.Duration, resend func(*packet)) {
	r.lossAt = 0
	for len(r.unacked) > 0 && r.unacked[0].number < r.largestAcked {
		p := r.unacked[0]
		overtaken := !r.reordered && r.largestAcked-p.number >= packetThreshold
		if due := p.sentAt + r.lossDelay(); due > now && !overtaken {
			r.lossAt = due
			return
		}
		r.lost = append(r.lost, p)
		r.reno.onLost(p.number)
		resend(r.giveUpOldest())
	}
}

func (r *recovery) giveUpOldest() *packet {
	p := r.unacked[0]
	r.unacked = slices.Delete(r.unacked, 0, 1)
	r.inFlight -= p.size
	return p
}

// deadline returns when to look for losses or to probe, or 0 with nothing in flight.
func (r *recovery) deadline() time.Duration {
	const maxDoublings = 16 // far past maxProbeGap, and far from an overflow
	switch {
	case len(r.unacked) == 0:
		return 0
	case r.lossAt > 0:
		return r.lossAt
	default:
		return r.lastSentAt + min(maxProbeGap, (r.probeTimeout()+maxAckDelay)<<min(r.probes, maxDoublings))
	}
}
