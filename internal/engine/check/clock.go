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
	any              bool
}

// add extends the range to include a trip time.
func (t *tripRange) add(trip time.Duration) {
	if !t.any {
		*t = tripRange{trip, trip, true}
	}
	t.fastest, t.slowest = min(t.fastest, trip), max(t.slowest, trip)
}

// clockCheck checks a client's view time and its estimate of the host's clock against bounds that it derives from the
// true trip times of the connection's messages.
type clockCheck struct {
	player bool
	up     tripRange // upstream trips since the host last sent a time sync
	lastUp time.Duration
	down   tripRange // downstream trips since the client last received a time sync
	syncs  []timeSync
	// unknownSyncs is how many more time syncs must arrive until the client has forgotten an unknown trip time.
	unknownSyncs int
	// The slowest trips of the whole connection.
	slowestUp, slowestDown time.Duration
	// rebasedAt is the host's first tick after it last rebased its clock. The estimate cannot be right until a time
	// sync from that tick or later arrives.
	rebasedAt model.Tick
	wait      time.Duration // how long the client has recently had to wait to send an input

	// How far ahead of the host's current time the client's estimate may be, and how far a player's view may be.
	estimate, lead bounds
	movedAt        time.Duration

	skew, drift time.Duration // the offset of the client's clock, and the sum of all changes to that offset
}

// bounds is an allowed range. It widens to its goals at once, but narrows only as fast as an estimate is required to
// slew.
type bounds struct{ least, most, leastGoal, mostGoal time.Duration }

// jumpToGoals sets the bounds at once to their goals, widened by a margin on each side.
func (b *bounds) jumpToGoals(margin time.Duration) {
	b.least, b.most = b.leastGoal-margin, b.mostGoal+margin
}

// move moves the bounds toward their goals.
func (b *bounds) move(elapsed time.Duration) {
	b.least = min(b.leastGoal, b.least+time.Duration(minSlewUp*float64(elapsed)))
	b.most = max(b.mostGoal, b.most-time.Duration(minSlewDown*float64(elapsed)))
}

// check returns a finding if ahead, an offset from the host's current time, is outside the bounds by more than slack.
func (b *bounds) check(field string, ahead, slack time.Duration, why string) *Finding {
	if ahead >= b.least-slack && ahead <= b.most+slack {
		return nil
	}
	return NewFinding(clockSubject, field, fmt.Sprintf("allows %.1f to %.1f ms", milliseconds(b.least), milliseconds(b.most)),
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
	c.up = tripRange{c.lastUp, c.lastUp, c.up.any}
}

// loseTrack suspends the check, because the client will use a trip time that the checker no longer knows.
func (c *clockCheck) loseTrack(tick model.Tick) {
	c.rebase(tick)
	c.unknownSyncs = longSyncWindow
}

// syncSent returns the contents of a time sync that the host is sending. It records the drift now, because the
// client's clock may drift further while the sync is in flight.
func (c *clockCheck) syncSent() timeSync {
	sync := timeSync{up: c.up, drift: c.drift}
	c.up = tripRange{}
	return sync
}

// syncReceived updates the allowed ranges of the client's clock estimate and view time when the client receives a time
// sync, which took the given trip time. It ignores a sync from before the host rebased its clock, or with no upstream
// trip to report.
func (c *clockCheck) syncReceived(now time.Duration, sentTick model.Tick, sync timeSync, trip time.Duration) {
	if sentTick < c.rebasedAt || !sync.up.any {
		return
	}
	c.move(now)
	if len(c.syncs) == 0 && c.rebasedAt > 0 {
		c.down = tripRange{trip, trip, true}
	}
	if len(c.syncs) == longSyncWindow {
		c.syncs = slices.Delete(c.syncs, 0, 1)
	}
	sync.down = c.down
	c.syncs = append(c.syncs, sync)
	c.down = tripRange{trip, trip, true}

	long, short := summarize(c.syncs), summarize(c.syncs[max(0, len(c.syncs)-shortSyncWindow):])
	// A player's view runs ahead of the host by the upstream trip, so that its inputs arrive in time.
	c.lead.leastGoal, c.lead.mostGoal = short.leastSlowestUp, long.up.slowest+leadMargin+c.wait
	// As in NTP, the client assumes equal delay in both directions, so its estimate is off by half of the difference.
	c.estimate.leastGoal = (long.up.fastest - short.down.fastest) / 2
	c.estimate.mostGoal = (short.up.fastest - long.down.fastest) / 2
	if c.unknownSyncs > 0 {
		c.unknownSyncs--
		// The client jumps to an estimate that is further off than longestWait, and slews to a nearer estimate.
		c.lead.jumpToGoals(longestWait)
		c.estimate.jumpToGoals(longestWait)
	} else if len(c.syncs) == 1 {
		c.lead.jumpToGoals(0)
		c.estimate.jumpToGoals(0)
	}
	c.move(now)
}

// syncSummary combines the trip times of several time syncs.
type syncSummary struct {
	up, down       tripRange
	leastSlowestUp time.Duration
}

// summarize combines the true trip times of several time syncs.
func summarize(syncs []timeSync) syncSummary {
	summary := syncSummary{leastSlowestUp: math.MaxInt64}
	for _, sync := range syncs {
		summary.up.add(sync.up.fastest)
		summary.up.add(sync.up.slowest)
		summary.down.add(sync.down.fastest)
		summary.leastSlowestUp = min(summary.leastSlowestUp, sync.up.slowest)
	}
	return summary
}

// move narrows both allowed ranges toward their goals, for the time since the last call.
func (c *clockCheck) move(now time.Duration) {
	c.estimate.move(now - c.movedAt)
	c.lead.move(now - c.movedAt)
	c.movedAt = now
}

// waited records how long an input waited to be issued or sent.
func (c *clockCheck) waited(wait time.Duration) { c.wait = max(c.wait, min(wait, longestWait)) }

// clockReading is a client's times in one rendered frame.
type clockReading struct {
	own time.Duration // the client's local clock
	// How far the view time, and the client's estimate of the host's time, are ahead of the host's true time.
	view, estimate time.Duration
}

// check returns a finding if the client's view time or clock estimate is outside its allowed range, or else nil. Any
// drift of the client's own clock widens the range. The last argument says whether the room uses clock sync.
func (c *clockCheck) check(now time.Duration, reading clockReading, synchronised bool) *Finding {
	c.move(now)
	if c.skew != 0 {
		c.drift += (reading.own - now - c.skew).Abs()
	}
	c.skew = reading.own - now
	slack := clockRounding + c.drift
	switch {
	case c.unknownSyncs > 0, len(c.syncs) == 0 && c.rebasedAt > 0, !synchronised && c.rebasedAt > 0 && len(c.syncs) < shortSyncWindow:
		return nil // the checker has lost track of a trip time, or the client cannot know yet that the host rebased its clock
	case len(c.syncs) == 0 || !synchronised:
		unsynced := bounds{least: -c.down.slowest}
		return unsynced.check("lead", reading.view, slack, "with no estimate of the host's clock, the view time must follow the updates that have arrived")
	}
	const why = "the allowed range comes from the true trip times of the datagrams behind the client's time syncs"
	slack -= c.syncs[0].drift
	viewBounds := &c.estimate
	if c.player {
		viewBounds = &c.lead
	}
	return cmp.Or(c.estimate.check("estimate", reading.estimate, slack, why), viewBounds.check("lead", reading.view, slack, why))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
