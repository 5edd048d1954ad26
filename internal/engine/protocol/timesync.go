package protocol

import (
	"time"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Timestamp is a time in stampUnits. On the wire it wraps after 105 s.
type Timestamp int64

const (
	TimestampUnit = 100 * time.Microsecond
	TimestampBits = 20
	LossBits      = 10

	// The first reports come quickly, so that a player can fly within a round trip or two.
	EarlyReports = 6
)

func TimestampOf(d time.Duration) Timestamp { return Timestamp(d / TimestampUnit) }

// TimeSync reports on a client's recent datagrams. A trip is the host's time of
// arrival minus the client's stamp: the delay plus the offset between the clocks.
type TimeSync struct {
	LateInputs     int64      // ticks stepped without their input, since the start
	LongestSilence model.Tick // without a datagram, since the start; it may not have ended

	// Silent says that nothing has arrived lately, so that what follows is left out.
	Silent                 bool
	ClockEpoch             uint8 // changes when the host rebases its clock
	Fastest, Mean, Slowest Timestamp
	Lost                   int64 // since the start
	TickTime               time.Duration
}

func (e *TimeSync) Code(c *wire.Coder) {
	wire.Uint(c, &e.LateInputs, 2, int64(maxTick))
	wire.Uint(c, &e.LongestSilence, 2, maxTick)
	e.Silent = c.Flag(e.Silent)
	if e.Silent {
		return
	}
	wire.Fixed(c, &e.ClockEpoch, 3)
	toMean, toSlowest := e.Mean-e.Fastest, e.Slowest-e.Mean
	wire.Fixed(c, &e.Fastest, TimestampBits)
	wire.Uint(c, &toMean, 7, 1<<TimestampBits)
	wire.Uint(c, &toSlowest, 7, 1<<TimestampBits)
	e.Mean, e.Slowest = e.Fastest+toMean, e.Fastest+toMean+toSlowest
	wire.Fixed(c, &e.Lost, LossBits)
	const grain = 10 * time.Microsecond
	grains := min(e.TickTime, time.Second) / grain
	wire.Uint(c, &grains, 4, time.Second/grain)
	e.TickTime = grains * grain
}
