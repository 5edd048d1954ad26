package client

import (
	"slices"
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// ackTracker records which of an epoch's datagrams have arrived, and in what order.
//
// The host encodes each datagram against a baseline, which is the decoder's state after some
// number of arrivals that the client has acked. That number identifies the baseline.
type ackTracker struct {
	ring     [protocol.AckWindow]ackEntry // indexed by sequence number
	arrivals motion.Arrival               // how many datagrams have arrived
	oldest   protocol.Seq                 // the lowest sequence number received
	newest   protocol.Seq                 // the highest sequence number received
	last     protocol.Seq                 // the sequence number received last

	unconfirmed []protocol.Seq // the latest arrivals, whose acks may not have reached the host
	baselines   []usedBaseline // of recent datagrams, by increasing tick
}

type ackEntry struct {
	seq     protocol.Seq
	arrival motion.Arrival
}

// usedBaseline is the baseline that the datagram of a tick was encoded against.
type usedBaseline struct {
	tick     model.Tick
	baseline motion.Arrival
}

// ackIndex returns a sequence number's index in ackTracker.ring. The mask is a modulo that also suits negative numbers.
func ackIndex(seq protocol.Seq) protocol.Seq { return seq & (protocol.AckWindow - 1) }

// arrival returns a datagram's position in the order of arrival, from 1, or 0 if it has not arrived.
func (t *ackTracker) arrival(seq protocol.Seq) motion.Arrival {
	if entry := &t.ring[ackIndex(seq)]; entry.seq == seq {
		return entry.arrival
	}
	return 0
}

// add records the arrival of a datagram, so that it will be acked. ackedCount is how many arrivals the host had
// acks for when it encoded the datagram.
func (t *ackTracker) add(seq protocol.Seq, tick model.Tick, ackedCount motion.Arrival) {
	if t.oldest == 0 || seq < t.oldest {
		t.oldest = seq
	}
	t.arrivals++
	t.last = seq
	t.newest = max(t.newest, seq)
	t.ring[ackIndex(seq)] = ackEntry{seq, t.arrivals}

	// Only the arrivals after the first ackedCount still need to be acked.
	t.unconfirmed = append(t.unconfirmed, seq)
	keep := int(min(t.arrivals-ackedCount, motion.Arrival(protocol.AckWindow)))
	t.unconfirmed = slices.Delete(t.unconfirmed, 0, max(0, len(t.unconfirmed)-keep))

	// Remember ackedCount for each recent tick, and for one tick that is too old to be accepted. The decoder must keep
	// the samples that late datagrams can refer to.
	if len(t.baselines) == 0 || tick > t.baselines[len(t.baselines)-1].tick {
		t.baselines = append(t.baselines, usedBaseline{tick, ackedCount})
		for len(t.baselines) > 1 && t.baselines[1].tick < tick-protocol.MaxLateness {
			t.baselines = slices.Delete(t.baselines, 0, 1)
		}
	}
}

// oldestBaseline returns the fewest acked arrivals that any datagram still to come can have been encoded against, so
// that the decoder can discard older samples. Datagrams more than MaxLateness ticks late are dropped, so the value of a
// datagram older than that is a safe bound. Until there is such a datagram, the result is 0.
func (t *ackTracker) oldestBaseline() motion.Arrival {
	if first := t.baselines[0]; first.tick < t.baselines[len(t.baselines)-1].tick-protocol.MaxLateness {
		return first.baseline
	}
	return 0
}

// fill builds the ack to send. For each sequence number, from the newest back to the oldest arrival that the host may
// not know of yet, the ack says whether that datagram has arrived.
func (t *ackTracker) fill(ack *protocol.Ack) {
	*ack = protocol.Ack{Arrivals: t.arrivals, Last: t.last, Newest: t.newest, Arrived: ack.Arrived[:0]}
	oldest := t.newest + 1
	for _, seq := range t.unconfirmed {
		oldest = min(oldest, seq)
	}
	for seq := t.newest; seq >= max(oldest, t.newest-protocol.AckWindow+1); seq-- {
		ack.Arrived = append(ack.Arrived, t.arrival(seq) > 0)
	}
}

// Network holds a replica's measurements of its connection.
type Network struct {
	Measured          bool // a time sync has arrived, so RoundTrip and ClockOffset are valid
	RoundTrip, Jitter time.Duration
	ClockOffset       time.Duration // the host's clock minus the client's
	Lead              time.Duration // how far the view runs ahead of the host
	LossDown, LossUp  Loss
	LateInputs        Loss          // the host's ticks, and how many of them ran without their input
	SilenceUp         time.Duration // the longest time for which the host received no datagram
	TickTime          time.Duration // how long the host takes to compute a tick
	HealthChecksums   int64         // how many health checksums have been compared
	PositionChecksums int64         // how many position checksums have been compared
	NewestTick        model.Tick    // of the newest update or snapshot, not counting keepalives
}

// Loss counts how many datagrams or inputs were sent, and how many of them were lost.
type Loss struct{ Sent, Lost int64 }

// Fraction returns the fraction that was lost, from 0 to 1.
func (l Loss) Fraction() float64 { return float64(max(0, l.Lost)) / float64(max(1, l.Sent)) }

// Add returns the sum of two counts.
func (l Loss) Add(other Loss) Loss { return Loss{l.Sent + other.Sent, l.Lost + other.Lost} }

// Since returns the increase since an earlier count.
func (l Loss) Since(earlier Loss) Loss { return Loss{l.Sent - earlier.Sent, l.Lost - earlier.Lost} }

// Network returns the measurements so far.
func (r *Replica) Network() Network {
	n := r.network
	n.Measured = r.clock.ready()
	n.RoundTrip = r.clock.roundTrip()
	n.Jitter = r.clock.jitter
	n.ClockOffset = r.clock.offset.value
	n.Lead = r.inputOffset() - n.ClockOffset
	n.LossDown = r.downlinkLoss()
	return n
}

// downlinkLoss returns how many datagrams the host has sent and how many were lost, from the gaps in the sequence
// numbers. Those restart with each snapshot, so it adds the total from before the last snapshot. Datagrams before the
// first arrival do not count, because they were dropped for arriving before the snapshot.
func (r *Replica) downlinkLoss() Loss {
	sent := int64(r.acks.newest - max(0, r.acks.oldest-1))
	return r.network.LossDown.Add(Loss{sent, sent - int64(r.acks.arrivals)})
}

// updateUplinkStats stores the host's measurements of the uplink, unless a newer time sync has already arrived.
func (r *Replica) updateUplinkStats(sync *protocol.TimeSync) {
	n, tick := &r.network, r.message.Tick
	if tick < r.timeSyncTick {
		return
	}
	// Late inputs are counted as a loss: Sent is the host's ticks, and Lost is the ticks that ran without their input.
	if r.timeSyncTick > 0 {
		n.LateInputs.Sent += int64(tick - r.timeSyncTick)
	}
	r.timeSyncTick = tick
	n.LateInputs.Lost = sync.LateInputs
	n.SilenceUp = r.rate.Time(sync.LongestSilence)
	sent := r.uplink.datagram.Number
	if sync.Silent { // nothing has reached the host since its last report
		// The host can count a loss only when a later datagram arrives, so assume that all recent datagrams were lost.
		n.LossUp.Lost += sent - n.LossUp.Sent
	} else {
		// The host sends only the low bits of its count.
		n.LossUp.Lost = max(0, wire.Unwrap(sync.Lost, n.LossUp.Lost, protocol.LossBits))
	}
	n.LossUp.Sent = sent
}
