package transport

import (
	"slices"
	"time"
)

// This file has the send budget's estimators: of the RTT, of a new connection's
// safe rate, of queueing delay and of bandwidth.

const (
	// jitterSamples is how many samples the jitter is averaged over.
	jitterSamples = 16
	// jitterMargin, plus half the RTT, is the most that one sample can count as jitter.
	jitterMargin = 10 * time.Millisecond
)

// rttFilter separates the two causes of a longer RTT. A queue delays every packet, so it
// raises the minimum of the last few samples. Jitter makes neighbouring samples differ.
type rttFilter struct {
	recent [4]time.Duration // a ring buffer
	count  int
	jitter time.Duration // the mean difference between neighbouring samples, without their trend
}

// add records an RTT sample and updates the jitter.
func (f *rttFilter) add(sample time.Duration) {
	if f.count >= 2 {
		last, beforeLast := f.recent[(f.count-1)%len(f.recent)], f.recent[(f.count-2)%len(f.recent)]
		// A stall produces one huge sample, which must not count as jitter.
		step := min((sample-2*last+beforeLast).Abs()/2, min(sample, last, beforeLast)/2+jitterMargin)
		f.jitter += (step - f.jitter) / time.Duration(min(f.count-1, jitterSamples))
	}
	f.recent[f.count%len(f.recent)] = sample
	f.count++
}

// recentMin returns the smallest of the last few samples, or zero if there are none.
func (f *rttFilter) recentMin() time.Duration {
	return slices.Min(f.recent[:min(max(f.count, 1), len(f.recent))])
}

const (
	// A traffic shaper may have let the handshake through as a burst. So the initial rate is at most
	// maxStartRate, and also at most the greater of maxStartFlight per RTT and smallUpdateRate.
	maxStartRate    = 30_000
	maxStartFlight  = 3_000
	smallUpdateRate = 45 * smallPacket // at 45 Hz
	// ackRate is the traffic that the budget does not count: the acks for a peer that sends at 45 Hz.
	ackRate = 1200
	// rttTolerance is how close the smoothed RTT stays to the base RTT on a link so fast that packet size does not matter.
	rttTolerance = 2 * time.Millisecond
)

// startup limits the rate of a new connection until the base RTT is known. On a slow link
// the handshake's RTT is mostly the time needed to transmit its full-size packets, so a
// short packet has to cross the empty link first.
type startup struct {
	done         bool
	rate         float64 // a rate that the link is known to carry
	handshakeRTT time.Duration
	roundEnd     int64         // the current round trip ends when this many bytes are acked or lost
	lastBaseRTT  time.Duration // after the previous round trip; 0 during the first
}

// update ends the startup after the first round trip that does not lower the base RTT by more than the
// queueing target. The very first round trip carries whatever was sent before the first update, so it
// ends the startup only if it took as long as the handshake.
func (s *startup) update(queue *queueDetector, state CongestionState) {
	if state.ackedOrLost() < s.roundEnd {
		return
	}
	fastLink := state.SmoothedRTT-queue.baseRTT <= rttTolerance
	baseSettled := s.lastBaseRTT > 0 && s.lastBaseRTT <= queue.targetRTT(state)
	s.done = fastLink || baseSettled
	s.lastBaseRTT = queue.baseRTT
	s.roundEnd = state.Sent + 1
	if s.done {
		s.rate = safeRate(s.handshakeRTT, queue.baseRTT)
	}
}

// safeRate returns a lower bound on a link's bandwidth. The time by which the
// handshake exceeded the base RTT was enough to transmit one full packet.
func safeRate(handshakeRTT, baseRTT time.Duration) float64 {
	transmitTime := max(handshakeRTT-baseRTT, time.Microsecond)
	proven := max(packetSize/transmitTime.Seconds()-ackRate, minRate)
	return min(proven, maxStartRate, max(maxStartFlight/handshakeRTT.Seconds(), smallUpdateRate))
}

const (
	// queueTarget is the queueing delay to aim for. It keeps a slow link busy,
	// and is nearly the time to transmit a full packet at 256 kbit/s.
	queueTarget = 30 * time.Millisecond
	// jitterAllowance is the multiple of the jitter by which the RTT may exceed the base RTT without counting as queueing.
	jitterAllowance = 2
	// emptyQueue is less than the time to transmit a short packet on a slow link.
	emptyQueue = 5 * time.Millisecond
	// longQueue is more delay above the target than the budget's own control loop ever causes.
	longQueue = 50 * time.Millisecond

	// drainAfter is how long the RTT may stay above the target with little in flight: at most lowFlight,
	// or half of the peak. Then the sender nearly stops, and the RTT that remains is the new base RTT.
	drainAfter = time.Second
	lowFlight  = 2 * MaxDatagram
	// drainingShare restarts the drain. If the RTT falls below this share of its peak, the queue is still emptying.
	drainingShare = 0.9
)

// queueDetector splits the RTT into the base RTT and queueing delay, and times each state of the queue.
type queueDetector struct {
	baseRTT  time.Duration // the RTT with no queue
	emptyRTT time.Duration // the lowest RTT since the queue was last seen to grow

	emptyFor       time.Duration // how long the RTT has not grown
	belowTargetFor time.Duration // how long the RTT has been at or below the target
	aboveTargetFor time.Duration // how long the RTT has been above the target
	noLongQueueFor time.Duration // how long the RTT has been at most longQueue above the target
	unexplainedFor time.Duration // how long the RTT has been above the target with little in flight
	peakRTT        time.Duration // during the current drain
	peakFlight     int           // since the RTT rose above the target
}

// targetRTT returns the longest RTT that does not count as queueing.
func (q *queueDetector) targetRTT(state CongestionState) time.Duration {
	return q.baseRTT + queueTarget + jitterAllowance*state.jitter
}

// mustDrain reports whether the sender must nearly stop so that the base RTT
// can be measured again. On a slow link even two packets in flight are a queue.
func (q *queueDetector) mustDrain(state CongestionState) bool {
	return q.unexplainedFor > drainAfter && !state.lossy()
}

// update compares the recent RTT with the target, and advances or resets each timer.
func (q *queueDetector) update(elapsed time.Duration, state CongestionState) {
	q.updateBaseRTT(state)
	// The test for an empty queue cannot use baseRTT, which ignores a lasting rise of less than the target.
	q.emptyFor = keepIf(state.recentRTT <= q.emptyRTT+emptyQueue, q.emptyFor+elapsed)
	if q.emptyFor == 0 || state.recentRTT < q.emptyRTT {
		q.emptyRTT = state.recentRTT
	}
	excess := state.recentRTT - q.targetRTT(state)
	q.belowTargetFor = keepIf(excess <= 0, q.belowTargetFor+elapsed)
	q.noLongQueueFor = keepIf(excess <= longQueue, q.noLongQueueFor+elapsed)
	q.aboveTargetFor = keepIf(excess > 0, q.aboveTargetFor+elapsed)
	queueing := q.aboveTargetFor > 0
	q.peakFlight = keepIf(queueing, max(q.peakFlight, state.InFlight))
	littleInFlight := state.InFlight <= max(lowFlight, q.peakFlight/2)
	q.unexplainedFor = keepIf(queueing && littleInFlight, q.unexplainedFor+elapsed)
}

// keepIf returns value while the condition holds, and zero otherwise.
func keepIf[T int | time.Duration](condition bool, value T) T {
	if condition {
		return value
	}
	return 0
}

// updateBaseRTT lowers the base RTT at once, and raises it only at the end of a drain.
func (q *queueDetector) updateBaseRTT(state CongestionState) {
	drainTime := 2 * state.recentRTT // one round trip to empty the queue, and one to measure the result
	if state.lossy() {
		drainTime = state.recentRTT
	}
	q.baseRTT = min(q.baseRTT, state.recentRTT)
	q.peakRTT = max(q.peakRTT, state.recentRTT)
	switch {
	case q.unexplainedFor <= drainAfter:
		q.peakRTT = 0
	case !state.lossy() && float64(state.recentRTT) < drainingShare*float64(q.peakRTT):
		q.unexplainedFor = drainAfter
		q.peakRTT = 0
	case q.unexplainedFor > drainAfter+drainTime:
		q.baseRTT = state.recentRTT
	}
}

const (
	// probeAfter is how long after queueing ends the budget probes for bandwidth again.
	// Otherwise one delay spike would limit the bursts of a quiet sender forever.
	probeAfter = time.Second
	// probeGain multiplies the delivery rate while probing.
	probeGain = 1.5
	// fastLinkRate is the safe rate that a new connection needs to start probing at once. On a slower
	// link an overshoot takes long to drain, so probing waits until the queue has stayed empty.
	fastLinkRate = 8000

	// stableAfter is how long a link must go without a long queue to count as stable.
	stableAfter = 1500 * time.Millisecond
	// maxSpike is how long the stable rate is remembered after the link becomes unstable. A delay
	// spike is over by then, while a link that has lost bandwidth is not yet stable again.
	maxSpike = 2 * time.Second
	// stableRateDecay is how slowly the stable rate follows a falling bandwidth, so that the start of a spike hardly lowers it.
	stableRateDecay = 4 * time.Second
	// spikeShare is the lowest share of its bandwidth that a link delivers at the end of a spike, when it releases the delayed packets.
	spikeShare = 0.5
)

// bandwidthEstimator estimates the bandwidth of the bottleneck.
//
// While packets are delayed, a short spike looks like a loss of bandwidth. So the estimate
// falls in both cases, and then returns to the last stable rate to find out which it was.
type bandwidthEstimator struct {
	rate         float64 // the highest delivery rate since the last queueing
	deliveryRate float64 // the smoothed rate at which bytes are acked or lost
	fastLink     bool    // whether the startup found at least fastLinkRate
	probing      bool    // whether the estimate is raised above the delivery rate, to find more bandwidth

	stableRate  float64       // the last bandwidth measured without a long queue
	unstableFor time.Duration // since the link was last stable
	spikePeak   float64       // the highest delivery rate through a long queue in that time
}

// endStartup raises the estimate to the safe rate that the startup found, and starts probing if the link is fast.
func (e *bandwidthEstimator) endStartup(rate float64) {
	e.rate = max(e.rate, rate)
	e.fastLink = rate >= fastLinkRate
	e.probing = e.fastLink
}

// estimate returns the bandwidth that the budget should assume.
func (e *bandwidthEstimator) estimate() float64 {
	if e.probing {
		return max(e.rate, probeGain*e.deliveryRate)
	}
	return e.rate
}

// update takes the bytes that were acked or lost in the elapsed time. During queueing the estimate
// is the delivery rate. Otherwise it only rises, so a sender with little to send keeps its estimate.
func (e *bandwidthEstimator) update(bytes int64, elapsed time.Duration, queue *queueDetector, state CongestionState) {
	smoothing := max(state.SmoothedRTT, convergeTime)
	e.deliveryRate += (float64(bytes) - e.deliveryRate*elapsed.Seconds()) / (smoothing + elapsed).Seconds()
	e.updateStableRate(elapsed, queue)
	if queue.aboveTargetFor > 0 {
		e.rate = e.deliveryRate
		e.probing = false
		return
	}
	e.rate = max(e.rate, e.deliveryRate)
	if e.unstableFor <= maxSpike { // the queueing may have been only a spike
		e.rate = max(e.rate, min(e.stableRate, e.spikePeak/spikeShare))
	}
	if queue.belowTargetFor > probeAfter+state.SmoothedRTT {
		e.rate = max(e.rate, e.stableRate)
		e.probing = e.fastLink || queue.emptyFor > probeAfter
	}
}

// updateStableRate tracks the estimate while the link is stable, and forgets it when a long queue outlasts maxSpike.
func (e *bandwidthEstimator) updateStableRate(elapsed time.Duration, queue *queueDetector) {
	e.unstableFor = keepIf(queue.noLongQueueFor < stableAfter, e.unstableFor+elapsed)
	hasLongQueue := queue.noLongQueueFor == 0
	switch {
	case e.unstableFor == 0:
		decayed := e.stableRate * stableRateDecay.Seconds() / (stableRateDecay + elapsed).Seconds()
		e.stableRate = max(e.rate, decayed, min(e.stableRate, maxStartRate))
		e.spikePeak = 0
	case hasLongQueue && e.unstableFor > maxSpike:
		e.stableRate = 0
	case hasLongQueue:
		e.spikePeak = max(e.spikePeak, e.deliveryRate)
	}
}
