package client

import (
	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// receivedDatagrams is the client's memory of which datagrams of an epoch have arrived, and in what order.
type receivedDatagrams struct {
	entries  [protocol.AckWindow]receivedEntry // by seq, round and round
	arrivals motion.Arrival
	first    protocol.Seq
	last     protocol.Seq
	newest   protocol.Seq

	unheard []protocol.Seq // the last arrivals, of which the host is not known to have heard
	named   []namedState
}

type receivedEntry struct {
	seq     protocol.Seq
	arrival motion.Arrival
}

// namedState is an acked state that a datagram of the given tick was coded against.
type namedState struct {
	tick  model.Tick
	state motion.Arrival
}

// arrival returns the place of a datagram in the order of arrival, or 0 if it has not come.
func (in *receivedDatagrams) arrival(seq protocol.Seq) motion.Arrival {
	if entry := &in.entries[seq&(protocol.AckWindow-1)]; entry.seq == seq {
		return entry.arrival
	}
	return 0
}

// accept notes a datagram that was coded against the given state.
func (in *receivedDatagrams) accept(seq protocol.Seq, tick model.Tick, state motion.Arrival) {
	if in.first == 0 || seq < in.first {
		in.first = seq
	}
	in.arrivals++
	in.last = seq
	in.newest = max(in.newest, seq)
	in.entries[seq&(protocol.AckWindow-1)] = receivedEntry{seq, in.arrivals}

	in.unheard = append(in.unheard, seq)
	if keep := int(min(in.arrivals-state, motion.Arrival(protocol.AckWindow))); keep < len(in.unheard) {
		in.unheard = in.unheard[:copy(in.unheard, in.unheard[len(in.unheard)-keep:])]
	}
	if len(in.named) == 0 || tick > in.named[len(in.named)-1].tick {
		in.named = append(in.named, namedState{tick, state})
		for len(in.named) > 1 && in.named[1].tick < tick-protocol.MaxLateness {
			in.named = in.named[:copy(in.named, in.named[1:])]
		}
	}
}

// oldestState returns a state that no datagram within MaxLateness of the newest can be coded before.
func (in *receivedDatagrams) oldestState() motion.Arrival {
	if first := in.named[0]; first.tick < in.named[len(in.named)-1].tick-protocol.MaxLateness {
		return first.state
	}
	return 0
}

func (in *receivedDatagrams) fill(a *protocol.Ack) {
	*a = protocol.Ack{Arrivals: in.arrivals, Last: in.last, Newest: in.newest, Arrived: a.Arrived[:0]}
	oldest := in.newest + 1
	for _, seq := range in.unheard {
		oldest = min(oldest, seq)
	}
	for seq := in.newest; seq >= max(oldest, in.newest-protocol.AckWindow+1); seq-- {
		a.Arrived = append(a.Arrived, in.arrival(seq) > 0)
	}
}
