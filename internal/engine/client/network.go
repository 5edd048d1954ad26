package client

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Network is the connection as a replica measures it.
type Network struct {
	Measured          bool // an echo has come back
	RoundTrip, Jitter time.Duration
	ClockOffset       time.Duration // the host's clock minus the client's
	Lead              time.Duration // how far the picture runs ahead of the host
	LossDown, LossUp  Loss
	LateInputs        Loss          // of the host's ticks, those that it stepped without their input
	SilenceUp         time.Duration // the longest that the host has gone without a datagram
	TickTime          time.Duration // the host's work for one tick
	StreamTick        model.Tick    // of the newest stream message
	TableChecksums    int64         // checksums of the roster that have been compared
	HealthChecksums   int64         // checksums of health that have been compared
	NewestTick        model.Tick
}

// Loss counts datagrams, or inputs.
type Loss struct{ Sent, Lost int64 }

// Fraction returns the part that was lost, from 0 to 1.
func (l Loss) Fraction() float64 { return float64(max(0, l.Lost)) / float64(max(1, l.Sent)) }

// Add returns the sum of two counts.
func (l Loss) Add(other Loss) Loss { return Loss{l.Sent + other.Sent, l.Lost + other.Lost} }

// Since returns what has been counted after an earlier count.
func (l Loss) Since(earlier Loss) Loss { return Loss{l.Sent - earlier.Sent, l.Lost - earlier.Lost} }

// echoed is what the host has said of the way up. Its zero value is ready.
type echoed struct {
	tick             model.Tick // of the newest echo
	loss, lateInputs Loss
	longestSilence   model.Tick
}

// hear takes an echo of the given tick, which arrived when the client had sent so many datagrams.
func (u *echoed) hear(tick model.Tick, e *protocol.TimeSync, sent int64) {
	if tick < u.tick {
		return
	}
	if u.tick > 0 {
		u.lateInputs.Sent += int64(tick - u.tick)
	}
	u.tick = tick
	u.lateInputs.Lost = e.LateInputs
	u.longestSilence = e.LongestSilence
	if e.Silent {
		// A gap shows on the host only once a later datagram arrives, and none may.
		u.loss.Lost += sent - u.loss.Sent
	} else {
		u.loss.Lost = max(0, wire.Unwrap(e.Lost, u.loss.Lost, protocol.LossBits))
	}
	u.loss.Sent = sent
}

// counts is what a replica has measured. Its zero value is ready.
type counts struct {
	applied    int64
	rosterSums int64
	healthSums int64      // compared so far
	stateTick  model.Tick // of the newest message that was not bare
	lossDown   Loss       // of earlier epochs
	tickTime   time.Duration
	echoed     echoed
}

// lossSoFar counts the gaps in the datagrams' numbers. It leaves out those before the
// first arrival, which overtook the snapshot.
func (r *Replica) lossSoFar() Loss {
	in := r.received
	sent := int64(in.newest - max(0, in.first-1))
	return r.counts.lossDown.Add(Loss{sent, sent - int64(in.arrivals)})
}

// Network returns the measurements so far.
func (r *Replica) Network() Network {
	if !r.Ready() {
		return Network{}
	}
	return Network{
		Measured: r.clock.ready(), RoundTrip: r.clock.roundTrip(), Jitter: r.clock.jitter,
		ClockOffset: r.clock.offset.value, Lead: r.inputOffset() - r.clock.offset.value,
		LossDown: r.lossSoFar(), LossUp: r.counts.echoed.loss, NewestTick: r.counts.stateTick, StreamTick: r.stream.Tick,
		TableChecksums: r.counts.rosterSums, HealthChecksums: r.counts.healthSums, TickTime: r.counts.tickTime, LateInputs: r.counts.echoed.lateInputs, SilenceUp: r.rate.Time(r.counts.echoed.longestSilence),
	}
}
