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

// Exceeded counts one trial, and reports whether it failed as part of a run of too many failures. It is a leaky bucket:
// each failure adds 1 to the level, and each trial drains the allowed share of failures. The result is true when a
// failure leaves the level above burst. The level is capped, so that it recovers soon after the failures stop.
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
	otherBytesPerSecond, otherBytesPerEntity         = 2000, 40
	// cappedOverhead is the part of snapshot_size that never carries motion.
	cappedOverhead = 48
	// headerBytesPerSecond is what IP, UDP, QUIC and its acks take of a link each second.
	headerBytesPerSecond = 4500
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
	boundsApply bool // the link is steady, and good enough for any bound to apply
	// load is the room's need, with headroom, as a share of what the link and the snapshot_size setting allow.
	// If it is at most 1, every update should be complete.
	load      float64
	capacity  float64 // bytes per second
	datagrams float64 // per update
	loss      float64 // the greater of the two directions'
	// delay is the longest trip down, with an update's transmission time and any queueing.
	delay, roundTrip time.Duration
}

// expect works out what a client may expect of a link, for a room with the given settings and number of entities: the
// loss, the worst delay, and the load (the room's traffic as a share of the link's capacity). The checker's quality
// bounds on lateness and missing updates follow from these figures.
func expect(l Link, settings *protocol.Settings, entities int) (e expectation) {
	// Take the worst case of loss and delay. Slack is the delay that a real machine's scheduler may add.
	e.loss = max(l.Down.MeanLoss(), l.Up.MeanLoss())
	e.delay = l.Down.Delay + l.Down.MaxJitter() + l.Slack
	e.roundTrip = e.delay + l.Up.Delay + l.Up.MaxJitter()
	// The capacity is in bytes per second. Loss limits it, by the Mathis formula for Reno congestion control.
	e.capacity = math.Inf(1)
	if e.loss > 0 {
		e.capacity = renoBytes / (e.roundTrip.Seconds() * math.Sqrt(e.loss))
	}
	// So does a rate limit, which is in bits per second, less the bytes per second that packet headers take.
	for _, bitsPerSecond := range []int64{l.Down.Rate, l.Up.Rate} {
		if bitsPerSecond > 0 {
			e.capacity = min(e.capacity, float64(bitsPerSecond)/8-headerBytesPerSecond)
		}
	}
	// The bounds apply only to a link that has been steady for long enough and is not too bad. A perfect link that no
	// fault has disturbed needs less time. Bursts of loss, reordering or a queue limit make a link erratic.
	minSteadyTime := RecoveryLimit
	if !l.Disturbed && math.IsInf(e.capacity, 1) {
		minSteadyTime = startLimit
	}
	erratic := max(l.Down.LossAfterLoss(), l.Up.LossAfterLoss()) > maxLossAfterLoss || !l.Down.Orderly() || !l.Up.Orderly()
	e.boundsApply = l.SteadyFor >= minSteadyTime && e.loss <= maxLoss && !erratic && e.roundTrip <= maxRoundTrip && e.capacity >= minCapacity
	// A fault may have closed the congestion window, which then grows by one packet in each round trip.
	if l.Disturbed {
		window := protocol.MaxDatagram * l.SteadyFor.Seconds() / e.roundTrip.Seconds()
		e.capacity = min(e.capacity, window/e.roundTrip.Seconds())
	}

	// Estimate the bytes of one update: a fixed part, each entity's sample, and a share of each second's other traffic
	// (events, health and the stream).
	bytesPerUpdate := float64(updateBytes + entities*packedEntityBytes)
	if settings.Codec == protocol.Float {
		bytesPerUpdate = float64(updateBytes + entities*floatEntityBytes)
	}
	bytesPerUpdate += float64(otherBytesPerSecond+entities*otherBytesPerEntity) / float64(settings.UpdateRate)
	e.datagrams = math.Ceil(bytesPerUpdate / protocol.MaxDatagram)
	// Multiply the need by a safety factor, so that a load of up to 1 leaves ample room.
	e.load = headroom * bytesPerUpdate * float64(settings.UpdateRate) / e.capacity
	// Add the time to transmit an update, and the time in the queue if the link is overloaded.
	if l.Down.Rate > 0 {
		const bitsPerByte = 8
		e.delay += time.Duration(bytesPerUpdate*bitsPerByte) * time.Second / time.Duration(l.Down.Rate)
	}
	if e.load > 1 {
		e.delay += maxQueueing
	}
	// A cap on the size of an update, less the part that carries no motion, can be a tighter limit than the link.
	if settings.SnapshotSize > 0 {
		e.load = max(e.load, headroom*bytesPerUpdate/float64(settings.SnapshotSize-cappedOverhead))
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
	return e.boundsApply && e.loss == 0 && e.load <= 1 && e.roundTrip <= roundTrip
}

// expected returns what the client's link can deliver now.
func (c *Client) expected() expectation {
	if c.Link == nil || c.current == nil {
		return expectation{}
	}
	e := expect(c.Link(), c.Settings(), c.current.room.Entities)
	// A large level takes the whole link while it is sent, so it counts as a fault of that length.
	if transfer := c.current.levelTransfer; transfer.bytes > 0 {
		elapsed := c.monitor.now() - transfer.startedAt - RecoveryLimit
		e.boundsApply = e.boundsApply && elapsed.Seconds() > headroom*float64(transfer.bytes)/e.capacity
	}
	return e
}

// checkQuality checks, for a frame that has just been rendered and checked, that the client gets as much as its link
// can deliver: updates and stream messages on time, and either complete updates or a fair share of samples. It does
// nothing but reset its counts while the link is too bad or too recently changed for any bound to apply.
func (c *Client) checkQuality(conn *connection, frame *waitingFrame) {
	q, checker := &c.quality, conn.checker
	if !frame.expected.boundsApply {
		*q = quality{}
		return
	}
	q.expectation = frame.expected
	checker.reached |= reachedBounds
	rate, interval := c.monitor.rate, checker.Delivery.UpdateInterval()
	// Anything that the host sent by this tick has had time to arrive.
	arrivedBy := frame.hostTick - rate.TickAt(q.delay) - 1
	// A bound is violated if it keeps failing in more than half of the frames.
	violated := func(tolerance *Tolerance, failed bool) bool {
		return tolerance.Exceeded(failed, 0.5, q.burst(int(rate)))
	}

	// The newest update may be two update intervals older than the link's delay explains.
	if violated(&q.updateAge, frame.UpdateTick < arrivedBy-2*interval) {
		conn.reportInFrame(NewFinding(updateSubject, "age", arrivedBy, frame.UpdateTick, "the client's newest update keeps being older than this link explains"))
	}
	// A lost packet holds up the stream for a round trip or more.
	streamBy := arrivedBy - 2*interval
	if q.loss > 0 {
		streamBy -= rate.TickAt(3 * q.roundTrip)
	}
	// The client must have the reliable state of the last update by then. A change that is undone between two updates is never sent.
	for !checker.Settings.UpdateDue(streamBy) {
		streamBy--
	}
	history := checker.History
	knownTick := max(frame.StreamTick, history.Oldest)
	behind := knownTick < streamBy && history.Has(streamBy) && history.streamStateDiffers(knownTick, streamBy)
	if violated(&q.streamDelay, behind) {
		conn.reportInFrame(NewFinding(Subject{Kind: "stream"}, "tick", streamBy, frame.StreamTick, "spawns and other reliable changes keep arriving later than this link explains"))
	}
	// An ample link must deliver complete updates. On a slower link, check once a second that no entity is starved.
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
	delivery, settings := &conn.checker.Delivery, &conn.welcome.Settings
	// An update is incomplete if any of its datagrams is lost. Allow twice that chance, plus a margin.
	allowedShare := margin + 2*q.loss*q.datagrams
	// Count each update once, and look back at most a second.
	for tick := max(q.checkedTick+1, until-settings.TickRate.Second()); tick <= until; tick++ {
		// A snapshot takes the place of its tick's update.
		if !settings.UpdateDue(tick) || tick <= delivery.SnapshotTick {
			continue
		}
		burst := q.burst(settings.UpdateRate)
		if q.missingMotion.Exceeded(!delivery.has(tick, allMotion), allowedShare, burst) || q.missingEvents.Exceeded(!delivery.has(tick, allEvents), allowedShare+spillShare, burst) {
			conn.reportInFrame(NewFinding(updateSubject, "rate", fmt.Sprint(settings.UpdateRate, " complete updates a second"), "too few",
				"the link has room for every update and loses %.0f%% of packets, but over %.0f%% of the updates are missing or truncated, such as tick %d's", 100*q.loss, 100*allowedShare, tick))
		}
	}
	q.checkedTick = until
}

// checkStarvation requires each moving entity to get its share of a link that cannot carry every update in full.
func (q *quality) checkStarvation(conn *connection, arrivedBy model.Tick) {
	c := conn.checker
	// An entity's fair wait for a sample, in ticks, is the longest normal interval plus the updates that it takes to
	// send every entity once. It may wait several times that long.
	fairWait := float64(c.Delivery.pathInterval) + q.load*float64(c.Delivery.UpdateInterval())
	rounds := float64(starvationRounds)
	if q.loss > 0 {
		rounds *= 2 // an entity whose sample is lost waits for another turn
	}
	// Each moving entity needs a sample from this tick or later. Skip the check if a snapshot came since.
	oldestAllowed := arrivedBy - model.Tick(rounds*fairWait)
	if oldestAllowed < c.Delivery.SnapshotTick || !c.History.Has(oldestAllowed) {
		return
	}
	for _, entity := range c.Entities {
		life := entity.Life
		// Skip entities with no sample yet, with a recent enough sample, or that have despawned. back(0) is the newest
		// sample's tick.
		if entity.motion.count == 0 || entity.motion.back(0) >= oldestAllowed || life.DespawnTick != Never {
			continue
		}
		// The host need not send a move that is within the threshold.
		if moved := life.Pos(oldestAllowed).Sub(life.Pos(max(entity.motion.back(0), c.History.Oldest))).Len(); moved > 2*c.Settings.Threshold+1 {
			conn.reportInFrame(NewFinding(c.SubjectOf(life), "sample", oldestAllowed, entity.motion.back(0), "the entity moves, and has gone without a sample for longer than this link explains"))
		}
	}
}

// checkInputOnTime requires inputs to reach the host in time for their ticks, except for the share that the link loses.
func (c *Client) checkInputOnTime(conn *connection, e *host.InputUsed) {
	const margin = 0.15 // for jitter
	q := &c.quality
	// The rule needs clock sync, the client's current connection, and a link that is steady and does not queue.
	queueing := q.load > 1 && q.loss == 0
	if !q.boundsApply || !conn.welcome.Settings.ClockSync || queueing || conn != c.current || !c.expected().boundsApply {
		return
	}
	// An input is late if the tick that it was meant for (its stamp) is not the tick on which the host used it.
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
// the host has no input buffered and must guess. Given a new update, it checks the previous update's steps, whose outcome is known by now.
func (c *connection) checkRelayedSteps(m *protocol.Message) {
	const wrongShare, wrongBurst = 0.5, 20
	history := c.room.History
	for seat, steps := range m.Relayed.Value {
		relay := &c.relays[seat]
		// Compare the first step that was relayed last time with the move that the avatar then made.
		if relay.tick < m.Tick && history.Has(relay.tick) {
			from, _ := history.Schema.Pose(history.Avatar(model.Seat(seat), relay.tick))
			to, _ := history.Schema.Pose(history.Avatar(model.Seat(seat), relay.tick+1))
			if relay.wrong.Exceeded(to.Sub(from).Sub(relay.step).Len() > 2*rounding, wrongShare, wrongBurst) {
				c.Report(NewFinding(updateSubject, "relayed_step", to.Sub(from), relay.step, "the host keeps relaying steps that the avatar of seat %d does not take", seat))
			}
		}
		// Remember this update's first step for the next call. Never means that there is none.
		relay.tick, relay.step = m.Tick, steps.Total(1)
		if len(steps) == 0 || c.room.unbufferedAt[seat] == m.Tick {
			relay.tick = Never
		}
	}
}

// checkConverged requires every entity to be drawn exactly where the host has it, once the world has stood still for
// long enough and all motion since then has arrived. A single wrong frame is a finding.
func (c *connection) checkConverged(frame *waitingFrame) {
	const settleTime = 1500 * time.Millisecond // ten times the slowest error smoothing
	checker := c.checker
	settings, history := &checker.Settings, checker.History
	// The client knows that the world is at rest once two full rounds of samples have arrived since the last move.
	if c.restKnownAt < history.movedAt && checker.Delivery.motionTick > history.movedAt+2*checker.Delivery.pathInterval {
		c.restKnownAt = frame.hostTick
	}
	// Error smoothing then needs settleTime to finish.
	settled := c.restKnownAt >= history.movedAt && min(frame.hostTick, FloorTick(frame.SpriteTime)) > c.restKnownAt+c.monitor.rate.TickAt(settleTime)
	const slowestChase = 10 // a lower chase_rate needs longer than settleTime
	slowChase := settings.Smoothing == protocol.Chase && settings.ChaseRate < slowestChase
	if slowChase || !history.Has(frame.StreamTick) || !settled {
		return
	}
	checker.reached |= reachedConvergence
	// Compare each drawn, live entity, except the player's own avatar. The comparison is negated so that NaN fails.
	for _, entity := range checker.Entities {
		if entity.Sprite < 0 || entity.Life.DespawnTick != Never {
			continue
		}
		want, got := entity.Life.Pos(history.Newest), frame.View.Sprites[entity.Sprite].Pos
		if entity != checker.own && !(got.Sub(want).Len() <= 2*rounding+2*settings.Threshold) {
			c.reportInFrame(NewFinding(checker.SubjectOf(entity.Life), "position", want, got, "nothing has moved since tick %d, so the client must show the host's position", history.movedAt))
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
	reachedMessages
	reachedSteps
	reachedHidden
)

var checkNames = []string{"prediction check", "event delivery check", "quality bounds", "convergence check", "message check", "step function check", "visibility check"}

// unusedChecks returns the checks that cannot apply to a game, so that its reports do not list them as missing.
func unusedChecks(schema *protocol.Schema) (unused reachedChecks) {
	for check, used := range map[reachedChecks]bool{
		reachedEvents: len(schema.Events) > 0, reachedMessages: len(schema.Messages) > 0, reachedSteps: len(schema.Steps) > 0, reachedHidden: schema.Hides,
	} {
		if !used {
			unused |= check
		}
	}
	return unused
}

// missing returns the names of the checks that are not in the set.
func (r reachedChecks) missing() (names []string) {
	for i, name := range checkNames {
		if r&(1<<i) == 0 {
			names = append(names, name)
		}
	}
	return names
}
