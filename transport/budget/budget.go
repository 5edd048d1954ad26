// Package budget decides how many bytes a sender may put in each update, so that
// a poor link makes updates thinner instead of older.
//
// It is pure. The transport feeds it from quic-go, and the simulator from a model of that.
package budget

import "time"

// Path is what is known of a path at one moment. Sizes are in bytes.
type Path struct {
	Window         int // QUIC's congestion window
	InFlight       int
	Sent           int64 // since the start
	DatagramQueued bool
	SmoothedRTT    time.Duration
	RecentRTT      time.Duration // the fastest of the last few
	Jitter         time.Duration
}

const (
	// MaxDatagram always fits a 1,200-byte packet, which every QUIC path carries.
	MaxDatagram = 1163
	// MaxQueuedDatagrams is the length of quic-go's queue, past which it blocks.
	MaxQueuedDatagrams = 32
)

// lossy reports whether loss keeps the window so small that what looks like a queue is most likely jitter.
func (p Path) lossy() bool { return p.Window < 6*MaxDatagram }

const (
	// packetOverhead is a short header, an authentication tag and frame headers.
	packetOverhead = 24
	// leanUpdate is let through whatever the window. QUIC's smallest window
	// carries that much at 45 Hz over a 200 ms round trip.
	leanUpdate = 200
	// leastUpdate is the smallest payload that is worth a packet's headers.
	leastUpdate = 64
	// largestUpdate fits the datagram queue, with room for some short datagrams.
	largestUpdate = (MaxQueuedDatagrams - 2) * MaxDatagram

	// windowShare is the part of a small window to use. Reno cuts the window to
	// 0.7 on a loss, and all sending stops until what is in flight fits again;
	// from this share that takes a tick or two.
	windowShare = 0.85
	// windowSlack is what to leave unused of a large window. Reno grows it only
	// while less than three packets of it are free.
	windowSlack = 1200
	// ackWait is how long a packet waits at the receiver for its ack, on average.
	ackWait = 10 * time.Millisecond

	// Until more has been delivered, a path is trusted with startRate bytes a
	// second, or with startFlight bytes a round trip if that is less. On a path
	// of 64 kbit/s that flight is a queue of a third of a second.
	startRate   = 30_000
	startFlight = 3_000
	// steerTime is how soon to close the gap between the bytes in flight and their
	// target. It spans a few acks, which come in steps.
	steerTime = 100 * time.Millisecond
	// leastRate keeps round trips being measured, and leaves a path of 16 kbit/s room to drain.
	leastRate = 500
	// queueTarget is the queueing delay to settle at: enough to keep a slow link
	// busy, and about one full packet's time at 256 kbit/s.
	queueTarget = 35 * time.Millisecond
	// jitterAllowance is how many times the jitter a round trip may exceed the
	// fastest ever seen before it counts as queueing.
	jitterAllowance = 2
	// leanPatience is how long lean updates go on while a queue stands.
	leanPatience = 500 * time.Millisecond
	// forgetAfter is how long after a queue the path is trusted as at the start.
	// Without it, one hiccup would hold a quiet sender's bursts back for good.
	forgetAfter = time.Second
	// narrowMemory is how long a path that has held a queue for leanPatience gets
	// neither of those favours, each of which would fill the queue again.
	narrowMemory = 10 * time.Second
	// relapseMemory takes its place once the favours have filled the queue a second time.
	relapseMemory = 2 * time.Minute
	// drainShare is the part of a narrow path's rate to send while its queue drains, and
	// drainedShare how near to that the delivered rate falls once the queue is gone.
	drainShare, drainedShare = 0.5, 1.3
	// rebaseAfter is how long a queue may stand with little of ours in flight. Then
	// the sender all but pauses, and what remains is taken for a longer path.
	rebaseAfter = time.Second
	// fallingShare is what is left of a round trip that is still falling in that pause: the queue was ours after all.
	fallingShare = 0.9
)

// Budget decides how many bytes to send in each update. It takes the lesser of
// two rates, because a packet can wait in two places:
//
//   - in quic-go, for the congestion window. That binds on a lossy link.
//   - in the network, at a bottleneck, whose queue Reno would fill. So the bytes
//     in flight are steered to what the path delivers in a round trip with only
//     a short queue. Where there is no queue, that leaves room to grow.
//
// It is pure, and ready at its zero value. Rates are in bytes a second.
type Budget struct {
	updated   time.Duration
	settled   int64   // bytes that had left flight by then, acked or lost
	delivered float64 // the rate at which they do, smoothed
	capacity  float64 // the most delivered since a queue was last seen

	baseRTT     time.Duration // with no queue
	clearFor    time.Duration // how long there has been none
	queueFor    time.Duration // how long a queue has stood
	notOursFor  time.Duration // and how long with next to nothing in flight
	peakRTT     time.Duration // in the pause that follows
	narrowUntil time.Duration // when a queue that stood is forgotten
	narrowFor   time.Duration // how long after it
	proven      int64         // bytes settled since a queue was last seen. As in slow start, lean updates may add them to the flight
	bottleneck  float64       // the rate of a narrow path while its queue drains, and otherwise 0
	carriedOver float64       // bytes from updates that were too small to send
}

// Next returns the payload bytes for the interval that starts now.
func (b *Budget) Next(now, interval time.Duration, path Path) int {
	b.observe(now, path)
	if path.DatagramQueued {
		return 0
	}
	const lean = leanUpdate + packetOverhead
	bytes := min(max(windowRate(path)*interval.Seconds(), lean), b.pathRate(path, interval)*interval.Seconds())
	if b.queueFor < leanPatience && now >= b.narrowUntil && int64(path.InFlight) < startFlight+b.proven {
		bytes = max(bytes, lean)
	}
	bytes, b.carriedOver = bytes+b.carriedOver, 0
	if bytes < leastUpdate+packetOverhead {
		b.carriedOver = bytes
		return 0
	}
	return payloadOf(int(bytes))
}

func windowRate(path Path) float64 {
	usable := max(windowShare*float64(path.Window), float64(path.Window-windowSlack))
	return usable / (path.SmoothedRTT + ackWait).Seconds()
}

func (b *Budget) pathRate(path Path, interval time.Duration) float64 {
	if b.notOursFor > rebaseAfter && !path.lossy() {
		return leastRate // on a slow link even two packets are a queue
	}
	room := b.capacity*(b.targetRTT(path)+ackWait).Seconds() - float64(path.InFlight)
	rate := b.capacity + room/max(steerTime, interval).Seconds()
	if b.bottleneck > 0 {
		rate = min(rate, b.drainRate())
	}
	return max(rate, leastRate)
}

func (b *Budget) drainRate() float64 { return max(drainShare*b.bottleneck, leastRate) }

// drain follows the one time that a narrow path is let run empty. Until then every round trip,
// the handshake's too, has had some of our own bytes ahead of it, and would pass for the path's length.
func (b *Budget) drain() {
	b.bottleneck = max(b.bottleneck, b.delivered)
	if b.delivered < drainedShare*b.drainRate() {
		b.capacity = max(b.capacity, b.bottleneck/drainedShare)
		b.bottleneck = 0
	}
}

// targetRTT is the longest round trip that does not count as queueing.
func (b *Budget) targetRTT(path Path) time.Duration {
	return b.baseRTT + queueTarget + jitterAllowance*path.Jitter
}

func (b *Budget) observe(now time.Duration, path Path) {
	elapsed, settled := now-b.updated, path.Sent-int64(path.InFlight)
	if b.baseRTT == 0 {
		b.updated = now
		b.settled = settled
		b.baseRTT = path.RecentRTT
		b.capacity = startCapacity(path)
		return
	}
	memory := max(path.SmoothedRTT, steerTime)
	b.delivered += (float64(settled-b.settled) - b.delivered*elapsed.Seconds()) / (memory + elapsed).Seconds()
	b.proven += settled - b.settled
	b.updated, b.settled = now, settled

	if now >= b.narrowUntil {
		b.bottleneck = 0
	} else if b.bottleneck > 0 {
		b.drain()
	}

	pause := 2 * path.RecentRTT // one trip to drain, and one to see it
	if path.lossy() {
		pause, b.narrowUntil = path.RecentRTT, 0
	}
	b.baseRTT = min(b.baseRTT, path.RecentRTT)
	b.peakRTT = max(b.peakRTT, path.RecentRTT)
	switch {
	case b.notOursFor <= rebaseAfter:
		b.peakRTT = 0
	case !path.lossy() && float64(path.RecentRTT) < fallingShare*float64(b.peakRTT):
		b.notOursFor, b.peakRTT = rebaseAfter, 0
	case b.notOursFor > rebaseAfter+pause:
		b.baseRTT = path.RecentRTT
		if b.narrowFor < relapseMemory {
			b.narrowUntil = min(b.narrowUntil, now)
		}
	}
	if path.RecentRTT <= b.targetRTT(path) {
		b.queueFor, b.notOursFor = 0, 0
		b.capacity = max(b.capacity, b.delivered) // a sender with little to say keeps what it had
		b.clearFor += elapsed
		if b.clearFor > forgetAfter+path.SmoothedRTT && now >= b.narrowUntil {
			b.capacity = max(b.capacity, startCapacity(path))
		}
		return
	}
	b.capacity = b.delivered
	b.clearFor, b.proven = 0, 0
	b.queueFor += elapsed
	// A path that was narrow a moment ago gets no second half second to fill its queue in.
	wasNarrow := b.narrowUntil > 0 && now < b.narrowUntil+relapseMemory
	if !path.lossy() && (b.queueFor >= leanPatience || b.queueFor >= steerTime && wasNarrow) {
		if now >= b.narrowUntil {
			b.bottleneck, b.narrowFor = b.delivered, narrowMemory
			if wasNarrow {
				b.narrowFor = relapseMemory
			}
		}
		b.narrowUntil = now + b.narrowFor
	}
	b.notOursFor += elapsed
	if path.InFlight > 2*MaxDatagram {
		b.notOursFor = 0
	}
}

func startCapacity(path Path) float64 {
	return min(startRate, startFlight/path.SmoothedRTT.Seconds())
}

// payloadOf returns how much payload fits in so many bytes of packets.
func payloadOf(bytes int) int {
	const packet = MaxDatagram + packetOverhead
	return min(bytes/packet*MaxDatagram+max(bytes%packet-packetOverhead, 0), largestUpdate)
}
