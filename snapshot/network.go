package snapshot

import (
	"time"

	"ghostfire/world"
)

// Network is the connection as a replica measures it.
type Network struct {
	Measured          bool // an echo has come back
	RoundTrip, Jitter time.Duration
	ClockOffset       time.Duration // the host's clock minus the client's
	Lead              time.Duration // how far the picture runs ahead of the host
	LossDown, LossUp  Loss
	TickTime          time.Duration // the host's work for one tick
	StreamTick        world.Tick    // of the newest stream message
	NewestTick        world.Tick
}

// Loss counts datagrams.
type Loss struct{ Sent, Lost int64 }

// Share returns the part that was lost, from 0 to 1.
func (l Loss) Share() float64 { return float64(max(0, l.Lost)) / float64(max(1, l.Sent)) }

// Add returns the sum of two counts.
func (l Loss) Add(other Loss) Loss { return Loss{l.Sent + other.Sent, l.Lost + other.Lost} }

// lossSoFar counts the gaps in the datagrams' numbers. It leaves out those before the
// first arrival, which overtook the snapshot.
func (r *Replica) lossSoFar() Loss {
	in := r.inbox
	sent := int64(in.newest - max(0, in.first-1))
	return r.downLoss.Add(Loss{sent, sent - int64(in.arrivals)})
}

// Network returns the measurements so far.
func (r *Replica) Network() Network {
	if !r.Ready() {
		return Network{}
	}
	return Network{
		Measured: r.clock.ready(), RoundTrip: r.clock.roundTrip(), Jitter: r.clock.jitter,
		ClockOffset: r.clock.offset.value, Lead: r.inputOffset() - r.clock.offset.value,
		LossDown: r.lossSoFar(), LossUp: r.upLoss, NewestTick: r.stateTick, StreamTick: r.stream.tick,
		TickTime: r.tickTime,
	}
}
