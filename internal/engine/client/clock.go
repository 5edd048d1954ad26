package client

import (
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	// syncHistory is how many time syncs the estimates are based on: about four seconds' worth.
	syncHistory = 12
	// inputMargin is added to the input lead, to cover the rounding of timestamps and the slewing of the clock.
	inputMargin = 2 * time.Millisecond
	// initialMargin replaces inputMargin until there are enough time syncs to know the jitter.
	initialMargin = 15 * time.Millisecond
	// maxSlewError is the largest error that is corrected gradually. An estimate with a larger error steps to its target.
	maxSlewError = 250 * time.Millisecond
	// The slew rates are fractions of the elapsed time. Late inputs cause mispredictions,
	// so estimates rise quickly and fall slowly.
	slewUp, slewDown = 0.25, 0.04

	// Each moving average or decaying maximum covers about this many values.
	meanDownWindow  = 16  // updates: a third of a second
	jitterWindow    = 32  // updates
	meanUpWindow    = 6   // time syncs: two seconds
	sendDelayWindow = 128 // ticks: three seconds
)

// clock estimates the host's time. The zero value with rate set is ready to use.
//
// It works from transit times, which are the receiver's clock at arrival minus the sender's clock
// at sending. With offset as the host's clock minus the client's:
//
//	up   = uplink delay + offset      (measured by the host, and reported in time syncs)
//	down = downlink delay - offset    (measured by the client, for each update)
//
// The fastest packets have queued the least. Assuming that their delay is the same in both
// directions, offset = (min up - min down) / 2. An input sent now arrives by host time now + max up,
// so the slowest uplink transit gives the input lead directly, even if the offset is wrong.
type clock struct {
	rate    model.Rate
	periods []syncPeriod // one for each recent time sync, oldest first
	epoch   uint8        // changes when the host rebases its clock
	started bool         // a message has arrived

	periodMinDown    time.Duration // since the last time sync
	minDown          time.Duration // over all periods
	meanDown, meanUp time.Duration
	jitter           time.Duration // the mean deviation of down
	sendDelay        time.Duration // the most that the client has recently been late in sending an input

	offset slewed        // client time + offset = the host's present
	lead   slewed        // client time + lead = the host time that an input sent now is for
	now    time.Duration // the client time that the estimates have been advanced to
}

// syncPeriod holds the extreme transit times between two time syncs.
type syncPeriod struct{ minDown, minUp, maxUp time.Duration }

// slewed is an estimate that approaches its target gradually, so that the view does not jump.
type slewed struct{ value, target time.Duration }

// advance moves the value toward the target by as much as the slew rates allow in the elapsed time.
// If the gap is too large to close gradually, the value jumps to the target.
func (s *slewed) advance(elapsed time.Duration) {
	change := s.target - s.value
	if change.Abs() <= maxSlewError {
		change = max(-time.Duration(slewDown*float64(elapsed)), min(time.Duration(slewUp*float64(elapsed)), change))
	}
	s.value += change
}

// ready reports whether a time sync has arrived. Until then the client cannot tell which tick an input is for.
func (c *clock) ready() bool { return len(c.periods) > 0 }

// advance moves the clock offset and the input lead gradually toward their targets, for the time since the last call.
func (c *clock) advance(now time.Duration) {
	elapsed := max(0, now-c.now)
	c.offset.advance(elapsed)
	c.lead.advance(elapsed)
	c.now += elapsed
}

// addArrival records the arrival of a message that the host sent on the given tick, and updates the minimum, the mean
// and the jitter of the downlink's transit time. That time includes the offset between the two clocks.
// It returns how much longer the message took than the fastest recent message.
func (c *clock) addArrival(now time.Duration, tick model.Tick) time.Duration {
	down := now - c.rate.Time(tick)
	if !c.started { // the first message seeds the statistics
		c.started = true
		c.periodMinDown, c.minDown, c.meanDown = down, down, down
	}
	c.periodMinDown = min(c.periodMinDown, down)
	c.minDown = min(c.minDown, down)
	if !c.ready() {
		// Until the first time sync, assume that the fastest message had no delay.
		c.offset = slewed{-c.minDown, -c.minDown}
		c.lead = c.offset
	}
	// Clamp the deviation, so that a stall at either end does not count as jitter.
	deviation := max(-maxSlewError, min(maxSlewError, down-c.meanDown))
	// Both are moving averages: of the transit time, and of its distance from the mean.
	c.meanDown += deviation / meanDownWindow
	c.jitter += (deviation.Abs() - c.jitter) / jitterWindow
	return down - c.minDown
}

// addTimeSync records the host's report of the uplink's transit times, which arrived in a datagram of the given tick.
// From the recent reports it sets two new targets: the offset between the two clocks, and the lead, which is how far
// ahead an input must be stamped to reach the host in time.
func (c *clock) addTimeSync(now time.Duration, tick model.Tick, sync *protocol.TimeSync) {
	down := now - c.rate.Time(tick)
	if sync.ClockEpoch != c.epoch {
		// The host has rebased its clock, so all earlier measurements are invalid.
		c.epoch = sync.ClockEpoch
		c.periods = c.periods[:0]
		c.periodMinDown = down
	}
	if !c.ready() {
		c.meanDown = down // the averages start afresh with the first report
	}
	// The uplink transit times are truncated on the wire. They are close to -down, which supplies the high bits.
	highBits := wire.Unwrap(sync.Fastest, protocol.TimestampOf(-down), protocol.TimestampBits) - sync.Fastest
	fullTransit := func(t protocol.Timestamp) time.Duration { return time.Duration(t+highBits) * protocol.TimestampUnit }
	// Close the period since the last report, keep only the recent periods, and update the mean uplink transit time.
	if len(c.periods) == syncHistory {
		c.periods = slices.Delete(c.periods, 0, 1)
	}
	c.periods = append(c.periods, syncPeriod{c.periodMinDown, fullTransit(sync.Fastest), fullTransit(sync.Slowest)})
	c.periodMinDown = down
	count := len(c.periods)
	c.meanUp += (fullTransit(sync.Mean) - c.meanUp) / time.Duration(min(count, meanUpWindow))

	// The fastest packet in each direction gives the offset, and the slowest uplink packets give the lead.
	fastest := c.periods[0]
	maxUps := make([]time.Duration, 0, syncHistory)
	for _, period := range c.periods {
		fastest.minDown = min(fastest.minDown, period.minDown)
		fastest.minUp = min(fastest.minUp, period.minUp)
		maxUps = append(maxUps, period.maxUp)
	}
	slices.Sort(maxUps)
	c.minDown = fastest.minDown
	// up is delay + offset, and down is delay - offset. With equal delays, half their difference is the offset.
	c.offset.target = (fastest.minUp - fastest.minDown) / 2
	c.lead.target = maxUps[count-1] + initialMargin
	if count > protocol.EarlyReports {
		// Use the second slowest period, so that a single delay spike does not add lag for seconds.
		c.lead.target = maxUps[count-2] + inputMargin + c.sendDelay
	}
	// The host drops an input that is too far ahead for its buffer, so the fastest packets limit the lead.
	// They may fill only half of the buffer, because the lead falls to its target gradually.
	maxLead := c.periods[count-1].minUp + c.rate.Time(protocol.InputRing/2)
	c.lead.target = min(c.lead.target, maxLead)
	if count == 1 { // there is no earlier estimate to move from gradually
		c.offset.value, c.lead.value = c.offset.target, c.lead.target
	}
}

// addSendDelay records how late the client was in sending an input, so that the lead can
// grow to cover the delay. Timers are coarse on some systems, and late on busy systems.
// The stored value is a maximum that decays slowly.
func (c *clock) addSendDelay(late time.Duration) {
	c.sendDelay = max(late, c.sendDelay-c.sendDelay/sendDelayWindow)
}

// roundTrip returns the mean round-trip time, or 0 before the first time sync. The clock offset cancels out in the sum.
func (c *clock) roundTrip() time.Duration {
	if !c.ready() {
		return 0
	}
	return max(0, c.meanUp+c.meanDown)
}
