package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"ghostfire/snapshot/model"
)

// The tolerances for a client's estimate of the host's clock.
const (
	// An estimate may still use the last longSyncWindow time syncs, and must reflect the last shortSyncWindow.
	longSyncWindow, shortSyncWindow = 16, 6
	// clockRounding allows for the rounding of timestamps, and for timer error in a real-time run.
	clockRounding = 2 * time.Millisecond
	// leadMargin is the largest safety margin that a player's client adds to the slowest upstream trip.
	leadMargin = 20 * time.Millisecond
	// The lead need not exceed the fastest upstream trip by more than maxTripSpread. The client limits its lead to half
	// of the host's input buffer, which holds over a second.
	maxTripSpread = 500 * time.Millisecond
	// A wrong estimate must slew toward the right value by at least these fractions of the elapsed time.
	minSlewUp, minSlewDown = 0.2, 0.03
	// waitDecayInputs is the time constant, in inputs, with which a past wait to send an input stops counting.
	// longestWait caps the wait that counts.
	waitDecayInputs = 200
	longestWait     = 250 * time.Millisecond
)

// tripRange is the fastest and the slowest of a set of one-way trip times. The zero value is the empty set.
type tripRange struct {
	fastest, slowest time.Duration
	nonEmpty         bool
}

// add extends the range to include a trip time.
func (t *tripRange) add(trip time.Duration) {
	if !t.nonEmpty {
		*t = tripRange{trip, trip, true} // the first trip is both the fastest and the slowest, and the set is no longer empty
	}
	t.fastest, t.slowest = min(t.fastest, trip), max(t.slowest, trip)
}

// clockCheck checks a client's view time and its estimate of the host's clock against bounds that it derives from the
// true trip times of the connection's messages.
type clockCheck struct {
	player    bool
	upTrips   tripRange // upstream trips since the host last sent a time sync
	lastUp    time.Duration
	downTrips tripRange // downstream trips since the client last received a time sync
	syncs     []timeSync
	// syncsUntilKnown is how many more time syncs must arrive until the client has forgotten an unknown trip time.
	syncsUntilKnown int
	// The slowest trips of the whole connection.
	slowestUp, slowestDown time.Duration
	// rebasedAt is the host's first tick after it last rebased its clock. The estimate cannot be right until a time
	// sync from that tick or later arrives.
	rebasedAt model.Tick
	inputWait time.Duration // how long the client has recently had to wait to send an input

	// How far ahead of the host's current time the client's estimate may be, and how far a player's view may be.
	estimate, lead bounds
	movedAt        time.Duration

	skew, drift time.Duration // the offset of the client's clock, and the sum of all changes to that offset
}

// bounds is an allowed range. It widens to its goals at once, but narrows only as fast as an estimate is required to
// slew.
type bounds struct{ lower, upper, lowerGoal, upperGoal time.Duration }

// jumpToGoals sets the bounds at once to their goals, widened by a margin on each side.
func (b *bounds) jumpToGoals(margin time.Duration) {
	b.lower, b.upper = b.lowerGoal-margin, b.upperGoal+margin
}

// move moves the bounds toward their goals.
func (b *bounds) move(elapsed time.Duration) {
	b.lower = min(b.lowerGoal, b.lower+time.Duration(minSlewUp*float64(elapsed)))
	b.upper = max(b.upperGoal, b.upper-time.Duration(minSlewDown*float64(elapsed)))
}

// check returns a finding if ahead, an offset from the host's current time, is outside the bounds by more than slack.
func (b *bounds) check(field string, ahead, slack time.Duration, why string) *Finding {
	if ahead >= b.lower-slack && ahead <= b.upper+slack {
		return nil
	}
	return NewFinding(clockSubject, field, fmt.Sprintf("allows %.1f to %.1f ms", milliseconds(b.lower), milliseconds(b.upper)),
		fmt.Sprintf("%.1f ms", milliseconds(ahead)), "the values are offsets ahead of the host's current time; %s", why)
}

// timeSync is what a client can learn from one time sync: the true trip times since the previous sync. Drift is
// clockCheck.drift when the host sent the sync.
type timeSync struct {
	up, down tripRange
	drift    time.Duration
}

// rebase discards the time syncs so far, because the host rebased its clock before the given tick.
func (c *clockCheck) rebase(tick model.Tick) {
	c.rebasedAt, c.syncs = tick, c.syncs[:0]
	// The host keeps only the last trip time, because earlier trips may include its own stall.
	c.upTrips = tripRange{c.lastUp, c.lastUp, c.upTrips.nonEmpty}
}

// loseTrack suspends the check, because the client will use a trip time that the checker no longer knows.
func (c *clockCheck) loseTrack(tick model.Tick) {
	c.rebase(tick)
	c.syncsUntilKnown = longSyncWindow
}

// syncSent returns the contents of a time sync that the host is sending. It records the drift now, because the
// client's clock may drift further while the sync is in flight.
func (c *clockCheck) syncSent() timeSync {
	sync := timeSync{up: c.upTrips, drift: c.drift}
	c.upTrips = tripRange{}
	return sync
}

// syncReceived runs when the client receives a time sync, which took the given trip time. From the true trip times of
// the recent syncs it derives two allowed ranges: c.estimate, for the error in the client's estimate of the host's
// clock, and c.lead, for how far a player's view runs ahead of the host. Each range has goals (its new lower and upper
// limits), toward which it narrows gradually. A sync from before the host rebased (reset) its clock, or with no
// upstream trip to report, is ignored.
func (c *clockCheck) syncReceived(now time.Duration, sentTick model.Tick, sync timeSync, trip time.Duration) {
	if sentTick < c.rebasedAt || !sync.up.nonEmpty {
		return
	}
	c.narrowRanges(now) // catch up with the old goals before they change
	// Downstream trips from before a rebase are void, so keep only this trip: {fastest, slowest, not empty}.
	if len(c.syncs) == 0 && c.rebasedAt > 0 {
		c.downTrips = tripRange{trip, trip, true}
	}
	// Add the sync to the window, with the downstream trips since the previous sync.
	if len(c.syncs) == longSyncWindow {
		c.syncs = slices.Delete(c.syncs, 0, 1)
	}
	sync.down = c.downTrips
	c.syncs = append(c.syncs, sync)
	c.downTrips = tripRange{trip, trip, true} // start collecting the trips for the next sync

	// The client may still use any sync of the long window, and must have taken in the syncs of the short window.
	long, short := summarize(c.syncs), summarize(c.syncs[max(0, len(c.syncs)-shortSyncWindow):])
	// A player's view runs ahead of the host by the upstream trip, so that its inputs arrive in time. It must cover at
	// least the best recent sync's slowest trip, and at most the slowest trip, a margin and any wait to send an input.
	c.lead.lowerGoal = min(short.leastSlowestUp, short.up.fastest+maxTripSpread)
	c.lead.upperGoal = long.up.slowest + leadMargin + c.inputWait
	// As in NTP, the client assumes equal delay in both directions, so its estimate is off by half of the difference.
	c.estimate.lowerGoal = (long.up.fastest - short.down.fastest) / 2
	c.estimate.upperGoal = (short.up.fastest - long.down.fastest) / 2
	// Skip the gradual narrowing while the client uses a trip time that the checker missed, and for the first sync.
	if c.syncsUntilKnown > 0 {
		c.syncsUntilKnown--
		// The client jumps to an estimate that is further off than longestWait, and slews to a nearer estimate.
		c.lead.jumpToGoals(longestWait)
		c.estimate.jumpToGoals(longestWait)
	} else if len(c.syncs) == 1 {
		c.lead.jumpToGoals(0)
		c.estimate.jumpToGoals(0)
	}
	c.narrowRanges(now) // no time has passed, so this only widens the ranges to include the new goals
}

// syncSummary combines the trip times of several time syncs.
type syncSummary struct {
	up, down       tripRange
	leastSlowestUp time.Duration
}

// summarize combines the true trip times of several time syncs.
func summarize(syncs []timeSync) syncSummary {
	// leastSlowestUp is the minimum, over the syncs, of each sync's slowest upstream trip.
	summary := syncSummary{leastSlowestUp: math.MaxInt64}
	for _, sync := range syncs {
		summary.up.add(sync.up.fastest)
		summary.up.add(sync.up.slowest)
		summary.down.add(sync.down.fastest)
		summary.leastSlowestUp = min(summary.leastSlowestUp, sync.up.slowest)
	}
	return summary
}

// narrowRanges narrows both allowed ranges toward their goals, for the time since the last call.
func (c *clockCheck) narrowRanges(now time.Duration) {
	c.estimate.move(now - c.movedAt)
	c.lead.move(now - c.movedAt)
	c.movedAt = now
}

// waited records how long an input waited to be issued or sent.
func (c *clockCheck) waited(wait time.Duration) {
	c.inputWait = max(c.inputWait, min(wait, longestWait))
}

// clockReading is a client's times in one rendered frame.
type clockReading struct {
	own time.Duration // the client's local clock
	// How far the view time, and the client's estimate of the host's time, are ahead of the host's true time.
	view, estimate time.Duration
}

// check returns a finding if the client's view time or clock estimate is outside its allowed range, or else nil. Any
// drift of the client's own clock widens the range. The last argument says whether the room uses clock sync.
func (c *clockCheck) check(now time.Duration, reading clockReading, synchronised bool) *Finding {
	c.narrowRanges(now)
	// Sum every change in the offset of the client's own clock from true time. The drift widens the allowed ranges.
	if c.skew != 0 {
		c.drift += (reading.own - now - c.skew).Abs()
	}
	c.skew = reading.own - now
	slack := clockRounding + c.drift
	switch {
	case c.syncsUntilKnown > 0, len(c.syncs) == 0 && c.rebasedAt > 0, !synchronised && c.rebasedAt > 0 && len(c.syncs) < shortSyncWindow:
		return nil // the checker has lost track of a trip time, or the client cannot know yet that the host rebased its clock
	case len(c.syncs) == 0 || !synchronised:
		// With no estimate, the view may trail the host by the slowest downstream trip, and may never lead.
		unsynced := bounds{lower: -c.downTrips.slowest}
		return unsynced.check("lead", reading.view, slack, "with no estimate of the host's clock, the view time must follow the updates that have arrived")
	}
	const why = "the allowed range comes from the true trip times of the datagrams behind the client's time syncs"
	// Drift from before the oldest sync in use is no excuse.
	slack -= c.syncs[0].drift
	// A watcher's view follows the clock estimate, and a player's view runs ahead of it.
	viewBounds := &c.estimate
	if c.player {
		viewBounds = &c.lead
	}
	return cmp.Or(c.estimate.check("estimate", reading.estimate, slack, why), viewBounds.check("lead", reading.view, slack, why))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
