package transport

import (
	"math"
	"slices"
	"time"
)

// pathModel describes the network path by two figures, as BBR does: the bandwidth, which is the highest
// delivery rate seen, and the base RTT, which is the lowest RTT seen. Their product is what the path holds
// without a queue, and the send rate steers the bytes in flight toward that product times a gain.
//
// While the RTT is near the base RTT, the model probes: the gain rises above 1. When the RTT shows a queue,
// the model drains: the gain falls toward 0 until the queue is gone.
//
// Neither figure expires with time alone, because a game seldom fills its link and so has nothing better to
// measure. Each drain measures both again. The link is busy then, so the delivery rate is the bandwidth.
// And an RTT that stays the same with almost nothing in flight is no queue, so it becomes the base RTT.
type pathModel struct {
	phase    phase
	phaseFor time.Duration // since the phase began

	rtts         rttFilter
	handshakeRTT time.Duration
	baseRTT      time.Duration
	steadyRTT    time.Duration // a candidate for the base RTT
	steadyFor    time.Duration // how long the RTT has stayed near steadyRTT with little in flight

	deliveryRate float64 // the smoothed rate at which bytes are acked or lost
	peakRate     float64 // the highest delivery rate since the last drain began
	priorRate    float64 // the bandwidth before that drain
}

type phase int

const (
	// starting lasts until the base RTT is known. On a slow link the handshake's RTT is mostly
	// the time to transmit its full-size packets, so short packets must cross the empty link first.
	starting phase = iota
	probing
	draining
)

const (
	// queueLimit, plus the jitter, is the queueing delay that starts a drain. The drain ends below half of that sum,
	// so that a lasting rise to near the limit is measured once and does not start drain after drain.
	queueLimit = 20 * time.Millisecond
	// maxAckDelay is how long quic-go waits for a second packet before it acks. Its timer may be late by timerSlack.
	maxAckDelay, timerSlack = 25 * time.Millisecond, 2 * time.Millisecond
	// lowFlight is little enough in flight to measure the base RTT. Small updates put that much in flight over a 300 ms round trip.
	lowFlight = 3000
	// A steady RTT varies by at most the jitter and one part in steadyParts.
	steadyParts = 10
	// ackTime spans a few acks, which arrive in batches. The delivery rate is averaged over that time or the RTT.
	ackTime = 100 * time.Millisecond

	// peakDecay is how slowly the peak rate falls while a long queue drains. The first rates of a drain date from before the queue.
	peakDecay = 1500 * time.Millisecond
	// priorTime is how long a bandwidth must go without a queue to be kept in full through the next drain.
	priorTime = 2 * time.Second
	// maxGain bounds the prior rate by the peak rate, and the send rate by the bandwidth.
	maxGain = 2

	// probeTime is when the gain of a probe would reach 2. It grows with the cube of the time, so that it
	// overfills a slow link gently and still finds a much faster link within seconds.
	probeTime = 3500 * time.Millisecond
	// A probe stops at probeGain times the bandwidth or at quietRate, whichever is more. So a quiet sender has room for bursts.
	probeGain = 1.5
	quietRate = 30_000
	// drainTime is when the gain of a drain reaches 0.
	drainTime = 700 * time.Millisecond
	// convergeTime is how quickly the bytes in flight should reach their target.
	convergeTime = 50 * time.Millisecond
	// minRate keeps RTT samples coming, and still lets the queue of a 16 kbit/s link drain.
	minRate = 500
	// ackRate is the traffic that the budget does not count: the acks for a peer that sends at 45 Hz.
	ackRate = 1200

	// New delay may be only jitter or a spike, so small updates continue for the first smallUpdateGrace
	// of a drain. They may take smallUpdateShare of the bandwidth, which lets a real queue shrink.
	smallUpdateGrace = 500 * time.Millisecond
	smallUpdateShare = 0.7
	// lossyWindow is a congestion window that QUIC stays below only under steady loss. The delivery rate then says little about the bandwidth.
	lossyWindow = 6 * MaxDatagram
)

// update refreshes the estimates of the path's bandwidth and base (queue-free) RTT, given the bytes that were delivered
// (acked or lost) in the elapsed time. It switches between probing for more bandwidth and draining a queue.
func (m *pathModel) update(elapsed time.Duration, delivered int, state CongestionState) {
	rtt := m.rtts.recentMin()
	// The first call only records the handshake's RTT.
	if m.handshakeRTT == 0 {
		m.handshakeRTT = rtt
		m.baseRTT = rtt
		return
	}
	m.baseRTT = min(m.baseRTT, rtt)
	// This is an exponential moving average, over the smoothed RTT or ackTime, whichever is longer.
	m.deliveryRate += (float64(delivered) - m.deliveryRate*elapsed.Seconds()) / (max(state.SmoothedRTT, ackTime) + elapsed).Seconds()
	m.phaseFor += elapsed
	m.steadyFor += elapsed
	// Time how long the RTT has been steady, outside a probe and with little in flight.
	rttChanged := (rtt - m.steadyRTT).Abs() > rtt/steadyParts+m.rtts.jitter
	if rttChanged || m.phase == probing || state.InFlight > lowFlight {
		m.steadyRTT = rtt
		m.steadyFor = 0
	}

	// An RTT that stays steady for settleTime includes no queue.
	settleTime := 2 * rtt // one round trip to empty any queue, and one to measure the result
	if m.phase == starting && m.peakRate > 0 && m.handshakeRTT-rtt < queueLimit/2 {
		settleTime = rtt // the first packets were no quicker than the handshake, so the link is fast and has no queue
	}
	queueDelay := rtt - m.baseRTT
	drainLimit := queueLimit + m.rtts.jitter
	// The peer delays the ack of a lone packet, and QUIC leaves that delay in an RTT that is near the minimum.
	mayBeAckDelay := elapsed > maxAckDelay && queueDelay <= maxAckDelay+timerSlack
	switch {
	// The RTT is steady while the sender holds back, so it is the new base RTT.
	case m.steadyFor > settleTime && !m.allowsSmallUpdates():
		if m.phase == starting {
			// The handshake's extra RTT was the time to transmit a full packet, which gives a first bandwidth.
			m.peakRate = max(m.peakRate, safeRate(m.handshakeRTT-m.baseRTT))
		}
		m.baseRTT = rtt
		m.enter(probing)
		// A queue has formed. Measure the bandwidth again, and trust the old figure by how long it went without a queue.
	case m.phase == probing && queueDelay > drainLimit && !mayBeAckDelay:
		m.priorRate = m.bandwidth() * min(m.phaseFor.Seconds()/priorTime.Seconds(), 1)
		m.peakRate = 0
		m.enter(draining)
		// The queue is gone.
	case m.phase == draining && queueDelay < drainLimit/2:
		m.enter(probing)
		// The queue persists, so the peak rate is probably too high. Let it decay.
	case m.phase == draining && state.InFlight > lowFlight:
		m.peakRate /= 1 + elapsed.Seconds()/peakDecay.Seconds()
	}
	m.peakRate = max(m.peakRate, m.deliveryRate)
}

func (m *pathModel) enter(next phase) {
	m.phase = next
	m.phaseFor = 0
}

// allowsSmallUpdates reports whether the sender may send small updates above its target.
func (m *pathModel) allowsSmallUpdates() bool {
	return m.phase == probing || m.phase == draining && m.phaseFor < smallUpdateGrace
}

// bandwidth returns the estimated bandwidth of the bottleneck. After a delay spike or a change to a longer path,
// the delayed packets arrive at nearly the prior rate, so that rate still holds. On a link that has narrowed they do not.
func (m *pathModel) bandwidth() float64 {
	return min(max(m.priorRate, m.peakRate), maxGain*m.peakRate)
}

// sendRate returns the bytes per second to send in the next interval, so as to use the path without building a queue.
// smallRate is the rate of one small game update in each interval.
func (m *pathModel) sendRate(interval time.Duration, smallRate float64, state CongestionState) float64 {
	bandwidth := m.bandwidth()
	var targetRate float64
	switch m.phase {
	case starting:
		return safeRate(m.handshakeRTT)
	case probing:
		// Aim above the bandwidth, gently at first and then faster, up to a cap.
		gain := 1 + math.Pow(m.phaseFor.Seconds()/probeTime.Seconds(), 3)
		targetRate = min(gain*bandwidth, max(probeGain*bandwidth, quietRate))
	case draining:
		// Aim below the bandwidth, falling to zero over drainTime.
		targetRate = m.peakRate * (1 - m.phaseFor.Seconds()/drainTime.Seconds())
		bandwidth = max(bandwidth, m.priorRate) // the peak rate is still being measured
	}
	// The bandwidth-delay product is the bytes to keep in flight. Send at the delivery rate, plus a correction
	// that closes the gap to that product within convergeTime.
	targetFlight := targetRate * (m.baseRTT + queueLimit + m.rtts.jitter + meanAckDelay).Seconds()
	rate := m.deliveryRate + (targetFlight-float64(state.InFlight))/max(convergeTime, interval).Seconds()
	rate = max(min(rate, maxGain*targetRate), minRate)

	// Raise the rate to keep small updates flowing, unless they could prolong a queue.
	switch {
	case !m.allowsSmallUpdates():
		return rate
	case state.Window < lossyWindow: // under steady loss, the bandwidth estimate is unreliable
		return max(rate, smallRate)
	case state.InFlight < lowFlight: // the path is nearly empty
		return max(rate, min(smallRate, smallUpdateShare*bandwidth))
	default:
		return rate
	}
}

// safeRate returns a rate that a link is sure to carry, given that it took at most transmitTime to transmit
// one full packet. A traffic shaper may have let that packet through as a burst, so the rate is capped.
func safeRate(transmitTime time.Duration) float64 {
	return min(max(packetSize/max(transmitTime, time.Microsecond).Seconds()-ackRate, minRate), quietRate)
}

const (
	// jitterSamples is how many samples the jitter is averaged over.
	jitterSamples = 16
	// jitterCap, plus the RTT, is the most that one sample can count as jitter.
	jitterCap = 20 * time.Millisecond
)

// rttFilter separates the two causes of a longer RTT. A queue delays every packet, so it
// raises the minimum of the last few samples. Jitter makes neighbouring samples differ.
type rttFilter struct {
	recent [4]time.Duration // newest first
	count  int
	// jitter is the mean second difference of the samples, which a steadily growing queue does not raise.
	// It is about the width of their spread.
	jitter time.Duration
}

// add records an RTT sample and updates the running average of the jitter.
func (f *rttFilter) add(sample time.Duration) {
	copy(f.recent[1:], f.recent[:])
	f.recent[0] = sample
	f.count++
	if f.count > 2 {
		// Use the second difference of the last three samples, so that a steadily growing queue is not jitter.
		variation := (sample - 2*f.recent[1] + f.recent[2]).Abs()
		// A stall produces one huge sample, which must not count in full. The cap grows with the RTT, since long paths vary more.
		variation = min(variation, slices.Min(f.recent[:3])+jitterCap)
		// This is a plain mean until there are jitterSamples values, and then a moving average.
		f.jitter += (variation - f.jitter) / time.Duration(min(f.count-2, jitterSamples))
	}
}

// recentMin returns the smallest of the last few samples, or zero if there are none.
func (f *rttFilter) recentMin() time.Duration {
	return slices.Min(f.recent[:min(max(f.count, 1), len(f.recent))])
}
