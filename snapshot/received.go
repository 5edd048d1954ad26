package snapshot

import (
	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/unit"
)

// receivedDatagrams is the client's memory of which datagrams of an epoch have arrived, and in what order.
type receivedDatagrams struct {
	entries  [AckWindow]receivedEntry // by seq, round and round
	arrivals motion.Arrival
	first    Seq
	last     Seq
	newest   Seq

	unheard []Seq // the last arrivals, of which the host is not known to have heard
	named   []namedState
}

type receivedEntry struct {
	seq     Seq
	arrival motion.Arrival
}

// namedState is an acked state that a datagram of the given tick was coded against.
type namedState struct {
	tick  unit.Tick
	state motion.Arrival
}

// arrival returns the place of a datagram in the order of arrival, or 0 if it has not come.
func (in *receivedDatagrams) arrival(seq Seq) motion.Arrival {
	if entry := &in.entries[seq&(AckWindow-1)]; entry.seq == seq {
		return entry.arrival
	}
	return 0
}

// accept notes a datagram that was coded against the given state.
func (in *receivedDatagrams) accept(seq Seq, tick unit.Tick, state motion.Arrival) {
	if in.first == 0 || seq < in.first {
		in.first = seq
	}
	in.arrivals++
	in.last = seq
	in.newest = max(in.newest, seq)
	in.entries[seq&(AckWindow-1)] = receivedEntry{seq, in.arrivals}

	in.unheard = append(in.unheard, seq)
	if keep := int(min(in.arrivals-state, motion.Arrival(AckWindow))); keep < len(in.unheard) {
		in.unheard = in.unheard[:copy(in.unheard, in.unheard[len(in.unheard)-keep:])]
	}
	if len(in.named) == 0 || tick > in.named[len(in.named)-1].tick {
		in.named = append(in.named, namedState{tick, state})
		for len(in.named) > 1 && in.named[1].tick < tick-MaxLateness {
			in.named = in.named[:copy(in.named, in.named[1:])]
		}
	}
}

// oldestState returns a state that no datagram within MaxLateness of the newest can be coded before.
func (in *receivedDatagrams) oldestState() motion.Arrival {
	if first := in.named[0]; first.tick < in.named[len(in.named)-1].tick-MaxLateness {
		return first.state
	}
	return 0
}

func (in *receivedDatagrams) fill(a *ack) {
	*a = ack{arrivals: in.arrivals, last: in.last, newest: in.newest, arrived: a.arrived[:0]}
	oldest := in.newest + 1
	for _, seq := range in.unheard {
		oldest = min(oldest, seq)
	}
	for seq := in.newest; seq >= max(oldest, in.newest-AckWindow+1); seq-- {
		a.arrived = append(a.arrived, in.arrival(seq) > 0)
	}
}
