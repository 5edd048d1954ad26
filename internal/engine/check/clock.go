package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"ghostfire/snapshot/model"
)

// What a client's estimate of the host's clock is allowed.
const (
	// An estimate may rest on as many echoes as the first, and must heed as many as the second.
	longSyncWindow, shortSyncWindow = 16, 6
	// clockRounding is that of stamps, and of the timers of a real run.
	clockRounding = 2 * time.Millisecond
	// leadMargin is the most that a player adds to the slowest trip up.
	leadMargin = 20 * time.Millisecond
	// An estimate that is off closes in by at least these shares of the passing time.
	minSlewUp, minSlewDown = 0.2, 0.03
	// waitDecayInputs is the inputs over which a wait to send one is forgotten, and longestWait the most of it that counts.
	waitDecayInputs = 200
	longestWait     = 250 * time.Millisecond
)

// tripRange is the fastest and the slowest of some trips. Its zero value has none.
type tripRange struct {
	fastest, slowest time.Duration
	any              bool
}

func (t *tripRange) add(trip time.Duration) {
	if !t.any {
		*t = tripRange{trip, trip, true}
	}
	t.fastest, t.slowest = min(t.fastest, trip), max(t.slowest, trip)
}

// clockCheck holds a picture's moment to what the true trips of the connection's messages can justify.
type clockCheck struct {
	player bool
	up     tripRange // since the host last echoed
	lastUp time.Duration
	down   tripRange // since the client last had an echo
	syncs  []timeSync
	// rebasedAt is the host's first tick after it last rebased its clock. No estimate is right before an echo of that.
	rebasedAt model.Tick
	wait      time.Duration // for which the client has lately had to hold an input

	// How far ahead of the host's present the client's estimate of it may stand, and a player's picture.
	estimate, lead bounds
	movedAt        time.Duration

	skew, drift time.Duration // of the client's clock: how far it is off, and how much that has changed in all
}

// bounds close in on their goals no faster than an estimate must slew.
type bounds struct{ least, most, leastGoal, mostGoal time.Duration }

func (b *bounds) setGoals(least, most time.Duration, first bool) {
	b.leastGoal, b.mostGoal = least, most
	if first {
		b.least, b.most = least, most
	}
}

func (b *bounds) move(elapsed time.Duration) {
	b.least = min(b.leastGoal, b.least+time.Duration(minSlewUp*float64(elapsed)))
	b.most = max(b.mostGoal, b.most-time.Duration(minSlewDown*float64(elapsed)))
}

// check returns a finding if something stands outside the bounds, ahead of the host's present.
func (b *bounds) check(field string, ahead, slack time.Duration, why string) *Finding {
	if ahead >= b.least-slack && ahead <= b.most+slack {
		return nil
	}
	return NewFinding(clockSubject, field, fmt.Sprintf("explains %.1f to %.1f ms", milliseconds(b.least), milliseconds(b.most)),
		fmt.Sprintf("%.1f ms", milliseconds(ahead)), "that is how far it stands ahead of the host's present; %s", why)
}

type timeSync struct {
	up, down tripRange
	drift    time.Duration
}

func (c *clockCheck) rebase(tick model.Tick) {
	c.rebasedAt, c.syncs = tick, c.syncs[:0]
	// The host keeps only the last trip, as the others may have waited out its stall.
	c.up = tripRange{c.lastUp, c.lastUp, c.up.any}
}

// syncSent returns what an echo that the host is sending tells of. The clock may wander on before it is heard.
func (c *clockCheck) syncSent() timeSync {
	e := timeSync{up: c.up, drift: c.drift}
	c.up = tripRange{}
	return e
}

// syncReceived takes an echo that the host sent on a tick.
func (c *clockCheck) syncReceived(now time.Duration, tick model.Tick, e timeSync, down time.Duration) {
	if tick < c.rebasedAt || !e.up.any {
		return
	}
	c.move(now)
	if len(c.syncs) == 0 && c.rebasedAt > 0 {
		c.down = tripRange{down, down, true}
	}
	if len(c.syncs) == longSyncWindow {
		c.syncs = slices.Delete(c.syncs, 0, 1)
	}
	e.down = c.down
	c.syncs = append(c.syncs, e)
	c.down = tripRange{down, down, true}

	long, short := summarize(c.syncs), summarize(c.syncs[max(0, len(c.syncs)-shortSyncWindow):])
	first := len(c.syncs) == 1
	c.lead.setGoals(short.leastSlowestUp, long.up.slowest+leadMargin+c.wait, first)
	// As in NTP, the two ways are taken to be alike, so the estimate is off by half of their difference.
	c.estimate.setGoals((long.up.fastest-short.down.fastest)/2, (short.up.fastest-long.down.fastest)/2, first)
	c.move(now)
}

type syncSummary struct {
	up, down       tripRange
	leastSlowestUp time.Duration
}

func summarize(echoes []timeSync) syncSummary {
	s := syncSummary{leastSlowestUp: math.MaxInt64}
	for _, e := range echoes {
		s.up.add(e.up.fastest)
		s.up.add(e.up.slowest)
		s.down.add(e.down.fastest)
		s.leastSlowestUp = min(s.leastSlowestUp, e.up.slowest)
	}
	return s
}

func (c *clockCheck) move(now time.Duration) {
	c.estimate.move(now - c.movedAt)
	c.lead.move(now - c.movedAt)
	c.movedAt = now
}

// waited takes how long an input waited to be made or sent.
func (c *clockCheck) waited(wait time.Duration) { c.wait = max(c.wait, min(wait, longestWait)) }

// clockReading is a client's idea of the time in one frame.
type clockReading struct {
	own time.Duration // what its own clock read
	// How far ahead of the host's present its picture stood, and its estimate of that present.
	view, estimate time.Duration
}

func (c *clockCheck) check(now time.Duration, r clockReading, synchronised bool) *Finding {
	c.move(now)
	if c.skew != 0 {
		c.drift += (r.own - now - c.skew).Abs()
	}
	c.skew = r.own - now
	slack := clockRounding + c.drift
	switch {
	case len(c.syncs) == 0 && c.rebasedAt > 0, !synchronised && c.rebasedAt > 0 && len(c.syncs) < shortSyncWindow:
		return nil
	case len(c.syncs) == 0 || !synchronised:
		free := bounds{least: -c.down.slowest}
		return free.check("lead", r.view, slack, "with no estimate of the host's clock, the picture can only run on from the updates that it has")
	}
	const why = "the bounds follow from the true trips of the datagrams that its echoes tell of"
	slack -= c.syncs[0].drift
	picture := &c.estimate
	if c.player {
		picture = &c.lead
	}
	return cmp.Or(c.estimate.check("estimate", r.estimate, slack, why), picture.check("lead", r.view, slack, why))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
