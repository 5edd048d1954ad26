package check

import (
	"fmt"
	"math"
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// The tolerances for rounded positions, in pixels.
const (
	// rounding covers the wire and a recording together, each of which rounds by up to 0.05 px on each axis.
	rounding = 0.15
	// speedNoise and accelerationNoise are the errors that the wire's rounding adds to a speed and an acceleration
	// that are measured between samples.
	speedNoise, accelerationNoise = 0.15, 0.04
)

const (
	// fitTicks is how far back from its newest sample a client may look to estimate an entity's velocity.
	fitTicks = 10
	// errorMemory is the time constant with which an error that was once justified stops being allowed.
	// It is longer than that of any error smoothing.
	errorMemory = 250 * time.Millisecond
	// A drawn pose may be out of bounds after a quarter of an entity's updates, plus a burst of poseBurst updates.
	// The burst covers a new entity, a sharp turn or a step of the clock.
	poseShare, poseBurst = 0.25, 20
	// An error that grows in one frame by grossError pixels, plus grossFactor times its bound, is reported at once.
	grossError, grossFactor = 100, 4
	// largeError is the position error, in pixels, above which one frame says little about the next frame.
	largeError = 25
)

// motionTrack is what the checker remembers of an entity's drawn motion.
type motionTrack struct {
	// ticks is a ring of the ticks of the samples that rendered frames have used. The client may have more samples between them.
	ticks     [client.TrackLength]model.Tick
	count     int
	widestGap model.Tick // the most ticks between two neighbours in the ring

	knownTick model.Tick // the newest tick for which the client has been told the entity's position
	lastError float64    // in the previous frame, in pixels
	allowance float64    // the error that recent motion justifies, in pixels
	misses    Tolerance

	// These are for checkStepped.
	exact       bool       // the client could compute the exact position in the previous frame
	exactSample model.Tick // the last sample that was checked
	stepMisses  Tolerance
}

// back returns the tick of the nth newest sample. The newest is 0.
func (t *motionTrack) back(n int) model.Tick { return t.ticks[(t.count-1-n)%client.TrackLength] }

// add remembers the tick of a newer sample.
func (t *motionTrack) add(tick model.Tick) {
	t.ticks[t.count%client.TrackLength] = tick
	t.count++
	t.widestGap = 0
	for n := 1; n < min(t.count, client.TrackLength); n++ {
		t.widestGap = max(t.widestGap, t.back(n-1)-t.back(n))
	}
}

// MayJump reports whether an entity may legitimately be drawn far from its position in the previous frame, such as
// after a long gap in its samples.
func (c *Checker) MayJump(entity *TrackedEntity) bool {
	track := &entity.motion
	return track.count < 2 || max(track.widestGap, c.NewestKnownTick()-track.back(0)) > fitTicks || track.lastError > largeError
}

// checkMotion checks that an entity's newest sample is a sample that the host sent and is not out of date, and that the
// entity is drawn near enough to the host's pose.
func (c *Checker) checkMotion(entity *TrackedEntity, sprite *model.Sprite) {
	life, track := entity.Life, &entity.motion
	sentAt := sprite.SampleTick
	// sentAt is the tick on which the host sent the sample.
	if entity.precomputed { // such a path is sampled ahead of time
		sentAt -= c.History.Schema.LookAhead
	}
	// A game may reuse an ID, so a sample from an earlier lifetime is not an error.
	neverExisted := !entity.precomputed && c.History.Has(sentAt) && c.History.Lifetime(sprite.ID).At(sentAt) == nil
	if sentAt > c.NewestKnownTick() || neverExisted {
		c.Suspect(c.SubjectOf(life), "sample", "none", sprite.SampleTick, "the host sent no sample of this entity for that tick")
	}
	if sprite.SampleTick < max(c.History.Oldest, life.SpawnTick) || sprite.SampleTick > life.Last {
		*track = motionTrack{}
		return // the history has no position to compare with
	}
	c.noteSample(entity, sprite)
	// Check that the sample is fresh enough. knownTick is the tick up to which all due samples have arrived.
	knownTick := c.Delivery.motionTick
	switch {
	case entity.precomputed:
		c.checkPathFreshness(entity, sentAt)
		knownTick = c.Delivery.pathTick
	case sprite.SampleTick < c.Delivery.motionTick:
		c.checkFreshness(life, sprite)
	}
	c.checkPose(entity, sprite, max(sentAt, knownTick))
}

// noteSample adds the sprite's sample tick to the entity's track, and checks that the tick has not gone backward.
func (c *Checker) noteSample(entity *TrackedEntity, sprite *model.Sprite) {
	track := &entity.motion
	if track.count > 0 && sprite.SampleTick < track.back(0) {
		// When a snapshot restores a lost entity, its precomputed path restarts at the snapshot's tick.
		if !entity.precomputed || !slices.Contains(c.Arrived.Snapshots, sprite.SampleTick) {
			c.Suspect(c.SubjectOf(entity.Life), "sample", track.back(0), sprite.SampleTick, "an older sample has replaced a newer sample")
		}
		*track = motionTrack{}
	}
	if track.count == 0 || sprite.SampleTick > track.back(0) {
		track.add(sprite.SampleTick)
	}
}

// checkFreshness reports an outdated sample, unless the entity had not moved from that sample when a newer sample was
// due.
func (c *Checker) checkFreshness(life *Lifetime, sprite *model.Sprite) {
	// Every update from first to last has arrived in full, and the entity was due a sample in that range.
	first := c.Delivery.motionTick
	last := first + c.Delivery.motionInterval - 1
	if last >= life.DespawnTick || !c.History.Has(last) {
		return
	}
	// The host applies the threshold to the last sent and the last acked samples. The client's sample may lie between
	// them, so allow twice the threshold.
	unsentDistance := 2*c.Settings.Threshold + 2*rounding
	for tick := first; tick <= last; tick++ {
		turned := c.History.Schema.HasAngle(&sprite.Fields) && angleBetween(life.Angle(tick), life.Angle(sprite.SampleTick)) > 2*c.angleRounding()
		if life.Pos(tick).Sub(life.Pos(sprite.SampleTick)).Len() <= unsentDistance && !turned {
			return
		}
	}
	// The host may skip an entity that has returned to its last acked position, until the next ack.
	for tick := max(life.SpawnTick, c.History.Oldest, sprite.SampleTick-protocol.AckHistory); c.Settings.Threshold > 0 && tick < sprite.SampleTick; tick++ {
		if life.Pos(tick).Sub(life.Pos(first)).Len() <= c.Settings.Threshold+2*rounding {
			return
		}
	}
	c.Suspect(c.SubjectOf(life), "sample", last, sprite.SampleTick,
		"the sample is out of date: the entity has moved from %s to %s, and all motion up to tick %d has arrived", Format(life.Pos(sprite.SampleTick)), Format(life.Pos(last)), last)
}

// checkPathFreshness reports a precomputed path whose newest sample was sent before updates that have arrived in full.
func (c *Checker) checkPathFreshness(entity *TrackedEntity, sentAt model.Tick) {
	delivery := &c.Delivery
	if sentAt < delivery.pathTick && delivery.pathTick > max(entity.spawnKnownAt, delivery.SnapshotTick) && delivery.pathTick+delivery.pathInterval <= entity.Life.DespawnTick {
		c.Suspect(c.SubjectOf(entity.Life), "sample", delivery.pathTick, sentAt,
			"a precomputed path is sampled at least every %d ticks, and all motion for that long from tick %d has arrived", delivery.pathInterval, delivery.pathTick)
	}
}

// checkPose compares a sprite's position and angle with the host's. The client has been told the entity's state as of
// knownTick. Each time that tick advances counts as one chance to be right, so an outage causes no finding.
func (c *Checker) checkPose(entity *TrackedEntity, sprite *model.Sprite, knownTick model.Tick) {
	life, track := entity.Life, &entity.motion
	tick := FloorTick(c.SpriteTime)
	if tick < max(life.SpawnTick, c.History.Oldest) || tick >= min(life.DespawnTick-1, c.History.Newest) {
		return
	}
	// A client that has just learnt of an entity, and draws the past, can only show the entity at its first sample.
	if !entity.precomputed && track.count <= client.TrackLength && tick < track.ticks[0] {
		return
	}
	// Measure the error from the true position at the drawn time. Without smoothing, the sample itself is drawn.
	want, _ := life.Between(tick, float64(c.SpriteTime)-float64(tick))
	if c.Settings.Smoothing == protocol.NoSmoothing {
		want = life.Pos(sprite.SampleTick)
	}
	previousError, mayJump := track.lastError, c.MayJump(entity)
	track.lastError = sprite.Pos.Sub(want).Len()
	c.checkStepped(entity, sprite, want, previousError)
	// The allowance is the error that the entity's recent motion justifies. It decays unless new motion renews it.
	track.allowance *= c.allowanceDecay
	// Most sprites are within the rounding, which spares the search through the history.
	tolerance := 2*rounding + 2*c.Settings.Threshold
	if track.lastError > tolerance+track.allowance {
		track.allowance = max(track.allowance, c.errorBound(entity, sprite, knownTick))
	}
	// A sudden, very large error is reported at once. Any other error must persist.
	grossJump := !mayJump && track.lastError > previousError+grossError+grossFactor*track.allowance
	if knownTick <= track.knownTick && !grossJump {
		return
	}
	track.knownTick = knownTick
	// An error that is being smoothed away is no fault. The comparison is negated so that NaN fails.
	misplaced := !(track.lastError <= max(tolerance+track.allowance, previousError*c.allowanceDecay))
	if !track.misses.Exceeded(misplaced || !c.angleFits(entity, sprite), poseShare, poseBurst) && !grossJump {
		return
	}
	if misplaced {
		c.Suspect(c.SubjectOf(life), "position", want, sprite.Pos,
			"the entity is drawn far off, or keeps being drawn too far off: now by %.1f px, where its motion and a sample from tick %d allow %.1f px", track.lastError, sprite.SampleTick, tolerance+track.allowance)
	} else {
		c.Suspect(c.SubjectOf(life), "angle", life.Angle(tick), sprite.Angle, "the entity keeps being drawn at an angle that it did not have between its samples")
	}
}

// errorBound returns how far off, in pixels, a client may draw an entity whose state it was last told for knownTick.
// The bound depends only on the entity's true speed and acceleration, on the age and the spacing of its samples, and on
// the room's settings.
func (c *Checker) errorBound(entity *TrackedEntity, sprite *model.Sprite, knownTick model.Tick) float64 {
	tick, widestGap := FloorTick(c.SpriteTime), entity.motion.widestGap
	newestKnown := max(sprite.SampleTick, knownTick)
	age := float64(c.SpriteTime) - float64(newestKnown)
	// Find the entity's peak motion over all ticks whose samples the client may have used: two gaps and a velocity fit.
	lookBack := 2*widestGap + fitTicks
	speed, acceleration := entity.Life.peakMotion(max(c.History.Oldest, min(tick, newestKnown)-lookBack), max(tick+1, min(newestKnown, tick+lookBack)))
	spacing := float64(widestGap)
	horizon := max(age, spacing) + 1 // how many ticks the client may have to guess
	switch {
	case speed == 0, c.Settings.Smoothing == protocol.NoSmoothing:
		return 0
	case c.Settings.Smoothing == protocol.Chase:
		// The sprite trails its newest sample by the time constant of the chase.
		return speed * (math.Abs(age) + spacing + 1 + float64(c.rate)/c.Settings.ChaseRate)
	case speed*spacing > protocol.TeleportPixels, age > 0 && widestGap > fitTicks:
		// The samples are too sparse to give a velocity, so the client may hold the entity still.
		// The bound is twice the distance that the entity can travel, v*t + a*t*t/2.
		return 2*speed*horizon + acceleration*horizon*horizon
	case age <= 0:
		// The client interpolates. A path and a curve through its samples each stay within acceleration * spacing^2 / 8 of the chord.
		return spacing*speedNoise/4 + acceleration*spacing*spacing/4
	}
	// The client extrapolates: rounding and acceleration add error over time, and after a limit the sprite stops.
	maxExtrapolation := float64(protocol.MaxExtrapolation(c.rate))
	if c.Settings.Smoothing == protocol.Interpolate {
		maxExtrapolation = client.MaxCoast
	}
	// The terms are the rounding of the fitted motion, the change of velocity since the fit, and the travel after the
	// stop.
	noise := horizon * (speedNoise + horizon*accelerationNoise)
	return noise + acceleration*horizon*(horizon+float64(lookBack)) + speed*max(0, age-maxExtrapolation)
}

// angleFits reports whether a sprite's angle is acceptable. It must be the angle of the newest sample, unless the
// client interpolates between samples. It may then be off by as much as the entity turned between the nearby samples.
func (c *Checker) angleFits(entity *TrackedEntity, sprite *model.Sprite) bool {
	life, tick := entity.Life, FloorTick(c.SpriteTime)
	// A step function computes the angle too, and a wrong angle then shows in the position.
	if schema := c.History.Schema; !schema.HasAngle(&sprite.Fields) || c.Settings.Smoothing == protocol.Extrapolate && schema.StepOf(&sprite.Fields) != nil {
		return true
	}
	// The client interpolates only a precomputed path or in Interpolate mode, and only before its newest sample.
	if !entity.precomputed && c.Settings.Smoothing != protocol.Interpolate || tick >= sprite.SampleTick {
		return angleBetween(sprite.Angle, life.Angle(sprite.SampleTick)) <= c.angleRounding()
	}
	excess := angleBetween(sprite.Angle, life.Angle(tick)) - c.angleRounding()
	if excess <= 0 {
		return true
	}
	// Subtract all the turning within one sample gap on either side of the drawn tick.
	gap := entity.motion.widestGap
	for t := max(tick-gap, life.SpawnTick, c.History.Oldest); t < min(tick+gap, sprite.SampleTick); t++ {
		excess -= angleBetween(life.Angle(t), life.Angle(t+1))
	}
	return excess <= 0
}

// angleRounding returns the tolerance for angles, in model.Angle units: half of the wire's step. A recording adds half
// a degree each for the host's angle and the client's.
func (c *Checker) angleRounding() int {
	const wire, recording = 128, 2 * 92
	if c.History.FromRecording {
		return wire + recording
	}
	return wire
}

// angleBetween returns the size of the shorter turn from a to b, in model.Angle units. Angles wrap at 16 bits, so their
// difference as an int16 is the signed turn.
func angleBetween(a, b model.Angle) int { return int(min(a-b, b-a)) }

// checkBuffer checks that interpolated entities are drawn between MinBuffer and MaxBuffer updates behind the view time.
// It skips a player with clock sync, whose view time runs ahead of the host.
func (c *Checker) checkBuffer() {
	const slack = 0.2 // updates, for a recording's rounding
	if c.Settings.Smoothing != protocol.Interpolate || c.Seat != model.NoSeat && c.Settings.ClockSync {
		return
	}
	// Convert the delay from ticks to updates.
	updates := float64(c.View.Time-c.SpriteTime) * float64(c.Settings.UpdateRate) / float64(c.rate)
	if updates < protocol.MinBuffer-slack || updates > protocol.MaxBuffer+slack {
		c.Suspect(clockSubject, "buffer", fmt.Sprintf("%d to %d updates", protocol.MinBuffer, protocol.MaxBuffer),
			fmt.Sprintf("%.1f", updates), "the interpolation buffer must stay within that range")
	}
}

// checkPaths reports entities that the host's world has moved off their precomputed paths.
func (c *connection) checkPaths() {
	history := c.room.History
	for _, deviation := range history.deviations {
		c.Report(NewFinding(c.checker.SubjectOf(deviation.Lifetime), "path", deviation.Pos(history.Newest), deviation.precomputed,
			"the entity's position or angle differs from what the frame of tick %d gave as Ahead", history.Newest-deviation.Ahead))
	}
}
