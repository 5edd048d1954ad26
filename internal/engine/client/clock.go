package client

import (
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	// clockMemory is the echoes to trust: about four seconds.
	clockMemory = 12
	// inputMargin covers the stamps' rounding and a slewing clock.
	inputMargin = 2 * time.Millisecond
	// earlyMargin is added until there are enough echoes to know the jitter.
	earlyMargin = 15 * time.Millisecond
	// An estimate that is off by more than stepLimit jumps; otherwise it slews.
	stepLimit = 250 * time.Millisecond
	// Slews are shares of the passing time. Late inputs cost corrections, so the lead grows fast and shrinks slowly.
	slewUp, slewDown = 0.25, 0.04
	// Each running mean spans about so many of its values: a third of a second of trips down, twice that for
	// their jitter, two seconds of echoes, and three of the client's own late wake-ups.
	meanDownSpan, jitterSpan, meanUpSpan, oversleepSpan = 16, 32, 6, 128
)

// clock estimates the host's time on the client. It needs only its rate.
//
// A trip up is the host's time of arrival minus the client's of sending, and a trip
// down the reverse. Each is a delay, plus or minus the offset between the clocks.
// The fastest each way are the least disturbed, so they give the offset. The slow
// trips up say how far ahead inputs must be stamped, whatever the offset is.
type clock struct {
	rate  model.Rate
	spans []clockSpan // one for each echo, oldest first
	era   uint8

	fastestDown      time.Duration // since the last echo
	bestDown         time.Duration // in memory
	meanDown, jitter time.Duration
	meanUp           time.Duration
	oversleep        time.Duration // the most that the client has lately been late for a tick
	heard            bool

	offset, lead slewed // add to the client's time for the host's present, and for the input's tick
	slewedAt     time.Duration
}

type clockSpan struct{ fastestDown, fastestUp, slowestUp time.Duration }

// slewed follows a target without jumping.
type slewed struct{ value, target time.Duration }

func (s *slewed) follow(elapsed time.Duration) {
	gap := s.target - s.value
	if gap.Abs() <= stepLimit {
		gap = max(-time.Duration(slewDown*float64(elapsed)), min(time.Duration(slewUp*float64(elapsed)), gap))
	}
	s.value += gap
}

// ready reports whether an echo has come, so that inputs can be stamped.
func (c *clock) ready() bool { return len(c.spans) > 0 }

// advance slews the estimates up to now.
func (c *clock) advance(now time.Duration) {
	elapsed := max(0, now-c.slewedAt)
	c.offset.follow(elapsed)
	c.lead.follow(elapsed)
	c.slewedAt += elapsed
}

// hear takes the arrival of a message from a tick, and returns how much slower it was than the fastest.
func (c *clock) hear(now time.Duration, tick model.Tick) time.Duration {
	down := now - c.rate.Time(tick)
	if !c.heard {
		c.heard = true
		c.fastestDown, c.bestDown = down, down
		c.meanDown = down
	}
	c.fastestDown, c.bestDown = min(c.fastestDown, down), min(c.bestDown, down)
	if !c.ready() {
		c.offset, c.lead = slewed{-c.bestDown, -c.bestDown}, slewed{-c.bestDown, -c.bestDown}
	}
	// A stall at either end is no jitter, so one sample has a bounded say.
	surprise := max(-stepLimit, min(stepLimit, down-c.meanDown))
	c.meanDown += surprise / meanDownSpan
	c.jitter += (surprise.Abs() - c.jitter) / jitterSpan
	return down - c.bestDown
}

// hearEcho takes an echo that arrived now, in a datagram of the given tick.
func (c *clock) hearEcho(now time.Duration, tick model.Tick, e *protocol.TimeSync) {
	down := now - c.rate.Time(tick)
	if e.ClockEpoch != c.era || !c.ready() {
		if e.ClockEpoch != c.era {
			c.fastestDown = down
		}
		c.era = e.ClockEpoch
		c.spans = c.spans[:0]
		c.meanDown = down
	}
	shift := wire.Unwrap(e.Fastest, protocol.TimestampOf(-down), protocol.TimestampBits) - e.Fastest
	trip := func(s protocol.Timestamp) time.Duration { return time.Duration(s+shift) * protocol.TimestampUnit }
	if len(c.spans) == clockMemory {
		c.spans = slices.Delete(c.spans, 0, 1)
	}
	c.spans = append(c.spans, clockSpan{c.fastestDown, trip(e.Fastest), trip(e.Slowest)})
	c.fastestDown = down
	c.meanUp += (trip(e.Mean) - c.meanUp) / time.Duration(min(len(c.spans), meanUpSpan))

	best := c.spans[0]
	slowest := make([]time.Duration, 0, clockMemory)
	for _, span := range c.spans {
		best.fastestDown = min(best.fastestDown, span.fastestDown)
		best.fastestUp = min(best.fastestUp, span.fastestUp)
		slowest = append(slowest, span.slowestUp)
	}
	slices.Sort(slowest)
	c.bestDown = best.fastestDown
	c.offset.target = (best.fastestUp - best.fastestDown) / 2
	c.lead.target = slowest[len(slowest)-1] + earlyMargin
	if len(slowest) > protocol.EarlyReports {
		// The second slowest, so that one hiccup does not add lag for seconds.
		c.lead.target = slowest[len(slowest)-2] + inputMargin + c.oversleep
	}
	if len(c.spans) == 1 {
		c.offset.value, c.lead.value = c.offset.target, c.lead.target
	}
}

// woke takes how long after its time an input was made. Timers are coarse on some systems, and late on busy ones.
func (c *clock) woke(late time.Duration) {
	c.oversleep = max(late, c.oversleep-c.oversleep/oversleepSpan)
}

// roundTrip is the mean; the offset cancels.
func (c *clock) roundTrip() time.Duration {
	if !c.ready() {
		return 0
	}
	return max(0, c.meanUp+c.meanDown)
}
