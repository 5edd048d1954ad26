package check

import (
	"fmt"
	"math"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
)

// This file has the quality bounds: what a player may expect of a link. They follow from the link's true properties,
// the room's settings and the size of the world. Nothing that the sender says about its budget or backlog can excuse it.

// Tolerance lets a condition fail now and then, but not persistently. It is a leaky bucket. The zero value is ready to use.
type Tolerance struct{ level float64 }

// Exceeded counts one trial. It reports whether this trial failed, and the failures in some run of recent trials
// exceed the given share of that run by more than burst.
func (t *Tolerance) Exceeded(failed bool, share, burst float64) bool {
	if !failed {
		t.level = max(0, t.level-share)
		return false
	}
	t.level = min(t.level+1-share, burst+1)
	return t.level > burst
}

// Link is the true state of a client's network, which only the driver of a test can know.
type Link struct {
	Down, Up link.Spec
	// SteadyFor is how long the link has been unchanged, with both ends running.
	SteadyFor time.Duration
	// Disturbed is false if the link has been steady since the start of the run.
	Disturbed bool
	// Slack is the delay that a real machine's scheduler may add. It is 0 in virtual time.
	Slack time.Duration
}

const (
	// RecoveryLimit is how soon after a fault or a change of link a client must be back to normal. It allows for a
	// reconnect, and for a congestion window that grows by one packet each round trip.
	RecoveryLimit = 6 * time.Second
	// startLimit is the same from the start of a run, on a link with no loss and no rate limit.
	startLimit = 3 * time.Second

	// No bound applies to a link that is worse than any of these.
	maxLoss, maxLossAfterLoss = 0.1, 0.5
	maxRoundTrip              = 600 * time.Millisecond
	minCapacity               = 4000 // bytes per second

	// These are upper estimates of what a room needs, in bytes: per update, per entity in an update, and per second
	// for events, health and the stream.
	updateBytes, packedEntityBytes, floatEntityBytes = 100, 3, 30
	otherBytes, otherBytesPerEntity                  = 2000, 40
	// cappedOverhead is the part of snapshot_size that never carries motion.
	cappedOverhead = 48
	// headerBytes is what IP, UDP, QUIC and its acks take of a link each second.
	headerBytes = 4500
	// renoBytes is the constant in Reno's throughput, renoBytes / (RTT * sqrt(loss)), with a margin.
	renoBytes = 1000
	// headroom is how many times the estimated need a link must carry to count as ample.
	headroom = 2
	// maxQueueing is how long packets may wait on a link that is not ample.
	maxQueueing = 400 * time.Millisecond
	// starvationRounds is how many times its fair turn an entity may wait for a sample. Priorities differ by about that much.
	starvationRounds = 4
)

// expectation is what a steady link can deliver.
type expectation struct {
	bounded bool // the link is steady, and good enough for any bound to apply
	// load is the room's need, with headroom, as a share of what the link and the snapshot_size setting allow.
	// If it is at most 1, every update should be complete.
	load      float64
	datagrams float64 // per update
	loss      float64 // the greater of the two directions'
	// delay is the longest trip down, with an update's transmission time and any queueing.
	delay, roundTrip time.Duration
}

// expect works out what a link can deliver for a room with the given settings and number of entities.
func expect(l Link, settings *protocol.Settings, entities int) (e expectation) {
	e.loss = max(l.Down.MeanLoss(), l.Up.MeanLoss())
	e.delay = l.Down.Delay + l.Down.MaxJitter() + l.Slack
	e.roundTrip = e.delay + l.Up.Delay + l.Up.MaxJitter()
	capacity := math.Inf(1)
	if e.loss > 0 {
		capacity = renoBytes / (e.roundTrip.Seconds() * math.Sqrt(e.loss))
	}
	for _, rate := range []int64{l.Down.Rate, l.Up.Rate} {
		if rate > 0 {
			capacity = min(capacity, float64(rate)/8-headerBytes)
		}
	}
	settling := RecoveryLimit
	if !l.Disturbed && math.IsInf(capacity, 1) {
		settling = startLimit
	}
	erratic := max(l.Down.LossAfterLoss(), l.Up.LossAfterLoss()) > maxLossAfterLoss || !l.Down.Orderly() || !l.Up.Orderly()
	e.bounded = l.SteadyFor >= settling && e.loss <= maxLoss && !erratic && e.roundTrip <= maxRoundTrip && capacity >= minCapacity

	perUpdate := float64(updateBytes + entities*packedEntityBytes)
	if settings.Codec == protocol.Float {
		perUpdate = float64(updateBytes + entities*floatEntityBytes)
	}
	perUpdate += float64(otherBytes+entities*otherBytesPerEntity) / float64(settings.UpdateRate)
	e.datagrams = math.Ceil(perUpdate / protocol.MaxDatagram)
	e.load = headroom * perUpdate * float64(settings.UpdateRate) / capacity
	if l.Down.Rate > 0 {
		const bitsPerByte = 8
		e.delay += time.Duration(perUpdate*bitsPerByte) * time.Second / time.Duration(l.Down.Rate)
	}
	if e.load > 1 {
		e.delay += maxQueueing
	}
	if settings.SnapshotSize > 0 {
		e.load = max(e.load, headroom*perUpdate/float64(settings.SnapshotSize-cappedOverhead))
	}
	return e
}

// quality checks one client against the quality bounds. It outlasts the client's connections, so that reconnecting excuses nothing.
type quality struct {
	expectation
	checkedTick                        model.Tick // the newest tick whose update has been counted
	updateAge, streamDelay, lateInputs Tolerance
	missingMotion, missingEvents       Tolerance
}

// burst returns how many trials in a row may fail, given the trials per second. Loss comes in runs, and stalls QUIC's window.
func (q *quality) burst(perSecond int) float64 {
	const lossless, lossy = 0.5, 1.5 // seconds
	const least = 3
	if q.loss > 0 {
		return max(least, lossy*float64(perSecond))
	}
	return max(least, lossless*float64(perSecond))
}

// Ideal reports whether the client has had a steady, lossless and ample link for some seconds, with a round trip of
// at most the given time. A game's own quality bounds can then apply.
func (c *Client) Ideal(roundTrip time.Duration) bool {
	e := c.expected()
	return e.bounded && e.loss == 0 && e.load <= 1 && e.roundTrip <= roundTrip
}

// expected returns what the client's link can deliver now.
func (c *Client) expected() expectation {
	if c.Link == nil || c.current == nil {
		return expectation{}
	}
	return expect(c.Link(), c.Settings(), c.current.room.entities)
}

// checkQuality applies the quality bounds to a frame that has just been checked.
func (c *Client) checkQuality(conn *connection, frame *waitingFrame) {
	q, checker := &c.quality, conn.checker
	if !frame.expected.bounded {
		*q = quality{}
		return
	}
	q.expectation = frame.expected
	checker.reached |= reachedBounds
	rate, interval := c.monitor.rate, checker.Delivery.UpdateInterval()
	// Anything that the host sent by this tick has had time to arrive.
	arrivedBy := frame.hostTick - rate.TickAt(q.delay) - 1
	violated := func(tolerance *Tolerance, failed bool) bool {
		return tolerance.Exceeded(failed, 0.5, q.burst(int(rate)))
	}

	if violated(&q.updateAge, frame.UpdateTick < arrivedBy-2*interval) {
		conn.reportInFrame(NewFinding(updateSubject, "age", arrivedBy, frame.UpdateTick, "the client's newest update keeps being older than this link explains"))
	}
	// A lost packet holds up the stream for a round trip or more.
	streamBy := arrivedBy - 2*interval
	if q.loss > 0 {
		streamBy -= rate.TickAt(3 * q.roundTrip)
	}
	changed := checker.History.changedAt[historyIndex(streamBy)]
	if violated(&q.streamDelay, checker.History.Has(streamBy) && changed > frame.StreamTick) {
		conn.reportInFrame(NewFinding(Subject{Kind: "stream"}, "tick", changed, frame.StreamTick, "spawns and other reliable changes keep arriving later than this link explains"))
	}
	if q.load <= 1 {
		q.checkComplete(conn, arrivedBy)
	} else if frame.hostTick%rate.Second() == 0 {
		q.checkStarvation(conn, arrivedBy)
	}
}

// checkComplete requires the updates up to a tick to have arrived in full, except for the share that the link loses.
func (q *quality) checkComplete(conn *connection, until model.Tick) {
	const margin = 0.1
	const spillShare = 0.5 // health is due in bursts, which may spill into the next update
	d, settings := &conn.checker.Delivery, &conn.welcome.Settings
	share := margin + 2*q.loss*q.datagrams
	for tick := max(q.checkedTick+1, until-settings.TickRate.Second()); tick <= until; tick++ {
		// A snapshot takes the place of its tick's update.
		if !settings.UpdateDue(tick) || tick <= d.SnapshotTick {
			continue
		}
		burst := q.burst(settings.UpdateRate)
		if q.missingMotion.Exceeded(!d.has(tick, allMotion), share, burst) || q.missingEvents.Exceeded(!d.has(tick, allEvents), share+spillShare, burst) {
			conn.reportInFrame(NewFinding(updateSubject, "rate", fmt.Sprint(settings.UpdateRate, " complete updates a second"), "too few",
				"the link has room for every update and loses %.0f%% of packets, but over %.0f%% of the updates are missing or truncated, such as tick %d's", 100*q.loss, 100*share, tick))
		}
	}
	q.checkedTick = until
}

// checkStarvation requires each moving entity to get its share of a link that cannot carry every update in full.
func (q *quality) checkStarvation(conn *connection, arrivedBy model.Tick) {
	c := conn.checker
	turn := float64(c.Delivery.pathInterval) + q.load*float64(c.Delivery.UpdateInterval())
	rounds := float64(starvationRounds)
	if q.loss > 0 {
		rounds *= 2 // an entity whose sample is lost waits for another turn
	}
	oldest := arrivedBy - model.Tick(rounds*turn)
	if oldest < c.Delivery.SnapshotTick || !c.History.Has(oldest) {
		return
	}
	for _, f := range c.Entities {
		life := f.Life
		if f.motion.count == 0 || f.motion.back(0) >= oldest || life.DespawnTick != Never {
			continue
		}
		if moved := life.Pos(oldest).Sub(life.Pos(max(f.motion.back(0), c.History.Oldest))).Len(); moved > 2*c.Settings.Threshold+1 {
			conn.reportInFrame(NewFinding(c.SubjectOf(life), "sample", oldest, f.motion.back(0), "the entity moves, and has gone without a sample for longer than this link explains"))
		}
	}
}

// checkInputOnTime requires inputs to reach the host in time for their ticks, except for the share that the link loses.
func (c *Client) checkInputOnTime(conn *connection, e *host.InputUsed) {
	const margin = 0.15 // for jitter
	q := &c.quality
	queueing := q.load > 1 && q.loss == 0
	if !q.bounded || !conn.welcome.Settings.ClockSync || queueing || conn != c.current || !c.expected().bounded {
		return
	}
	if q.lateInputs.Exceeded(e.Stamp != e.Tick, margin+2*q.loss, q.burst(int(conn.monitor.rate))) {
		conn.Report(NewFinding(inputSubject, "late", e.Tick, e.Stamp, "inputs keep reaching the host after their ticks, more often than this link explains"))
	}
}

// relayCheck is the state of checkRelayedSteps for one seat.
type relayCheck struct {
	tick  model.Tick  // of the last update that relayed steps
	step  model.Point // the first of those steps
	wrong Tolerance
}

// checkRelayedSteps requires the steps that the host relays for other players' avatars to come true, as they do unless
// an input is late. Given a new update, it checks the previous update's steps, whose outcome is known by now.
func (c *connection) checkRelayedSteps(m *protocol.Message) {
	const wrongShare, wrongBurst = 0.5, 20
	history := c.room.History
	for seat, steps := range m.Relayed.Value {
		r := &c.relays[seat]
		if r.tick < m.Tick && history.Has(r.tick) {
			from, _ := history.Schema.Pose(history.Avatar(model.Seat(seat), r.tick))
			to, _ := history.Schema.Pose(history.Avatar(model.Seat(seat), r.tick+1))
			if r.wrong.Exceeded(to.Sub(from).Sub(r.step).Len() > 2*rounding, wrongShare, wrongBurst) {
				c.Report(NewFinding(updateSubject, "relayed_step", to.Sub(from), r.step, "the host keeps relaying steps that the avatar of seat %d does not take", seat))
			}
		}
		r.tick, r.step = m.Tick, steps.Total(1)
		if len(steps) == 0 {
			r.tick = Never
		}
	}
}

// checkConverged requires every entity to be drawn exactly where the host has it, once the world has stood still for
// long enough and all motion since then has arrived. This rule has no tolerance.
func (c *connection) checkConverged(frame *waitingFrame) {
	const settleTime = 1500 * time.Millisecond // ten times the slowest error smoothing
	checker := c.checker
	settings, history := &checker.Settings, checker.History
	if c.restKnownAt < history.movedAt && checker.Delivery.motionTick > history.movedAt+2*checker.Delivery.pathInterval {
		c.restKnownAt = frame.hostTick
	}
	settled := c.restKnownAt >= history.movedAt && min(frame.hostTick, FloorTick(frame.SpriteTime)) > c.restKnownAt+c.monitor.rate.TickAt(settleTime)
	const slowestChase = 10 // a lower chase_rate needs longer than settleTime
	slow := settings.Smoothing == protocol.Chase && settings.ChaseRate < slowestChase
	if slow || !history.Has(frame.StreamTick) || !settled {
		return
	}
	checker.reached |= reachedConvergence
	for _, f := range checker.Entities {
		if f.Sprite < 0 || f.Life.DespawnTick != Never {
			continue
		}
		want, got := f.Life.Pos(history.Newest), frame.View.Sprites[f.Sprite].Pos
		if f != checker.own && !(got.Sub(want).Len() <= 2*rounding+2*settings.Threshold) {
			c.reportInFrame(NewFinding(checker.SubjectOf(f.Life), "position", want, got, "nothing has moved since tick %d, so the client must show the host's position", history.movedAt))
		}
	}
}

// reachedChecks is a set of the checks that apply only in some runs.
type reachedChecks uint8

const (
	reachedPrediction reachedChecks = 1 << iota
	reachedEvents
	reachedBounds
	reachedConvergence
)

var checkNames = []string{"prediction check", "event delivery check", "quality bounds", "convergence check"}

// missing returns the names of the checks that are not in the set.
func (r reachedChecks) missing() (names []string) {
	for i, name := range checkNames {
		if r&(1<<i) == 0 {
			names = append(names, name)
		}
	}
	return names
}
