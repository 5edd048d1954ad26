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
	ticks [client.TrackLength]model.Tick
	count int

	knownTick model.Tick // the newest tick for which the client has been told the entity's position
	lastError float64    // in the previous frame, in pixels
	allowance float64    // the error that recent motion justifies, in pixels
	misses    Tolerance
}

// back returns the tick of the nth newest sample. The newest is 0.
func (t *motionTrack) back(n int) model.Tick { return t.ticks[(t.count-1-n)%client.TrackLength] }

// widestGap returns the most ticks between two of the remembered samples.
func (t *motionTrack) widestGap() (gap model.Tick) {
	for n := 1; n < min(t.count, client.TrackLength); n++ {
		gap = max(gap, t.back(n-1)-t.back(n))
	}
	return gap
}

// MayJump reports whether an entity may legitimately be drawn far from its position in the previous frame, such as
// after a long gap in its samples.
func (c *Checker) MayJump(f *TrackedEntity) bool {
	t := &f.motion
	return t.count < 2 || max(t.widestGap(), c.NewestKnownTick()-t.back(0)) > fitTicks || t.lastError > largeError
}

// checkMotion checks an entity's newest sample exactly, and its drawn pose against a bound.
func (c *Checker) checkMotion(f *TrackedEntity, s *model.Sprite) {
	life, t := f.Life, &f.motion
	sentAt := s.SampleTick
	if f.precomputed {
		sentAt -= c.History.Schema.LookAhead
	}
	// A game may reuse an ID, so a sample from an earlier lifetime is not an error.
	neverExisted := !f.precomputed && c.History.Has(sentAt) && c.History.Lifetime(s.ID).At(sentAt) == nil
	if sentAt > c.NewestKnownTick() || neverExisted {
		c.Report(NewFinding(c.SubjectOf(life), "sample", "none", s.SampleTick, "the host sent no sample of this entity for that tick"))
	}
	if s.SampleTick < max(c.History.Oldest, life.SpawnTick) || s.SampleTick > life.Last {
		*t = motionTrack{}
		return
	}
	c.noteSample(f, s)
	switch {
	case f.precomputed:
		c.checkPathFreshness(f, sentAt)
	case s.SampleTick < c.Delivery.motionTick:
		c.checkFreshness(life, s)
	}
	c.checkPose(f, s, max(sentAt, c.Delivery.motionTick))
}

// noteSample adds the sprite's sample tick to the entity's track, and checks that the tick has not gone backward.
func (c *Checker) noteSample(f *TrackedEntity, s *model.Sprite) {
	t := &f.motion
	if t.count > 0 && s.SampleTick < t.back(0) {
		// When a snapshot restores a lost entity, its precomputed path restarts at the snapshot's tick.
		if !f.precomputed || !slices.Contains(c.Arrived.Snapshots, s.SampleTick) {
			c.Report(NewFinding(c.SubjectOf(f.Life), "sample", t.back(0), s.SampleTick, "an older sample has replaced a newer sample"))
		}
		*t = motionTrack{}
	}
	if t.count == 0 || s.SampleTick > t.back(0) {
		t.ticks[t.count%client.TrackLength] = s.SampleTick
		t.count++
	}
}

// checkFreshness reports an outdated sample, unless the entity had not moved from that sample when a newer sample was
// due.
func (c *Checker) checkFreshness(life *Lifetime, s *model.Sprite) {
	first := c.Delivery.motionTick
	last := first + c.Delivery.motionInterval - 1
	if last >= life.DespawnTick || !c.History.Has(last) {
		return
	}
	// The host applies the threshold to the last sent and the last acked samples. The client's sample may lie between
	// them, so allow twice the threshold.
	reach := 2*c.Settings.Threshold + 2*rounding
	for tick := first; tick <= last; tick++ {
		turned := c.History.Schema.HasAngle(&s.Fields) && angleBetween(life.Angle(tick), life.Angle(s.SampleTick)) > 2*c.angleRounding()
		if life.Pos(tick).Sub(life.Pos(s.SampleTick)).Len() <= reach && !turned {
			return
		}
	}
	// The host may skip an entity that has returned to its last acked position, until the next ack.
	for tick := max(life.SpawnTick, c.History.Oldest, s.SampleTick-protocol.AckHistory); c.Settings.Threshold > 0 && tick < s.SampleTick; tick++ {
		if life.Pos(tick).Sub(life.Pos(first)).Len() <= c.Settings.Threshold+2*rounding {
			return
		}
	}
	c.Report(NewFinding(c.SubjectOf(life), "sample", last, s.SampleTick,
		"the sample is out of date: the entity has moved from %s to %s, and all motion up to tick %d has arrived", Format(life.Pos(s.SampleTick)), Format(life.Pos(last)), last))
}

// checkPathFreshness reports a precomputed path whose newest sample was sent before updates that have arrived in full.
func (c *Checker) checkPathFreshness(f *TrackedEntity, sentAt model.Tick) {
	d := &c.Delivery
	if sentAt < d.pathTick && d.pathTick > max(f.spawnKnownAt, d.SnapshotTick) && d.pathTick+d.pathInterval <= f.Life.DespawnTick {
		c.Report(NewFinding(c.SubjectOf(f.Life), "sample", d.pathTick, sentAt,
			"a precomputed path is sampled at least every %d ticks, and all motion for that long from tick %d has arrived", d.pathInterval, d.pathTick))
	}
}

// checkPose compares a sprite's position and angle with the host's. The client has been told the entity's state as of
// knownTick. Each time that tick advances counts as one chance to be right, so an outage causes no finding.
func (c *Checker) checkPose(f *TrackedEntity, s *model.Sprite, knownTick model.Tick) {
	life, t := f.Life, &f.motion
	tick := FloorTick(c.SpriteTime)
	if tick < max(life.SpawnTick, c.History.Oldest) || tick >= min(life.DespawnTick-1, c.History.Newest) {
		return
	}
	want, _ := life.Between(tick, float64(c.SpriteTime)-float64(tick))
	if c.Settings.Smoothing == protocol.NoSmoothing {
		want = life.Pos(s.SampleTick)
	}
	previousError, mayJump := t.lastError, c.MayJump(f)
	t.lastError = s.Pos.Sub(want).Len()
	t.allowance *= c.allowanceDecay
	// Most sprites are within the rounding, which spares the search through the history.
	tolerance := 2*rounding + 2*c.Settings.Threshold
	if t.lastError > tolerance+t.allowance {
		t.allowance = max(t.allowance, c.errorBound(f, s, knownTick))
	}
	gross := !mayJump && t.lastError > previousError+grossError+grossFactor*t.allowance
	if knownTick <= t.knownTick && !gross {
		return
	}
	t.knownTick = knownTick
	// An error that is being smoothed away is no fault. The comparison is negated so that NaN fails.
	misplaced := !(t.lastError <= max(tolerance+t.allowance, previousError*c.allowanceDecay))
	if !t.misses.Exceeded(misplaced || !c.angleFits(f, s), poseShare, poseBurst) && !gross {
		return
	}
	if misplaced {
		c.Report(NewFinding(c.SubjectOf(life), "position", want, s.Pos,
			"the entity is drawn far off, or keeps being drawn too far off: now by %.1f px, where its motion and a sample from tick %d allow %.1f px", t.lastError, s.SampleTick, tolerance+t.allowance))
	} else {
		c.Report(NewFinding(c.SubjectOf(life), "angle", life.Angle(tick), s.Angle, "the entity keeps being drawn at an angle that it did not have between its samples"))
	}
}

// errorBound returns how far off a client may draw an entity. The bound depends only on the entity's true speed and
// acceleration, on the age and the spacing of its samples, and on the room's settings.
func (c *Checker) errorBound(f *TrackedEntity, s *model.Sprite, knownTick model.Tick) float64 {
	tick, gap := FloorTick(c.SpriteTime), f.motion.widestGap()
	sampled := max(s.SampleTick, knownTick)
	age := float64(c.SpriteTime) - float64(sampled)
	lookBack := 2*gap + fitTicks
	speed, acceleration := f.Life.peakMotion(max(c.History.Oldest, min(tick, sampled)-lookBack), max(tick+1, min(sampled, tick+lookBack)))
	spacing, horizon := float64(gap), max(age, float64(gap))+1
	switch {
	case speed == 0, c.Settings.Smoothing == protocol.NoSmoothing:
		return 0
	case c.Settings.Smoothing == protocol.Chase:
		return speed * (math.Abs(age) + spacing + 1 + float64(c.rate)/c.Settings.ChaseRate)
	case speed*spacing > protocol.TeleportPixels, age > 0 && gap > fitTicks:
		// The samples are too sparse to give a velocity, so the client may hold the entity still.
		return 2*speed*horizon + acceleration*horizon*horizon
	case age <= 0:
		// A path and a curve through its samples each stay within acceleration * spacing^2 / 8 of the chord.
		return spacing*speedNoise/4 + acceleration*spacing*spacing/4
	}
	reach := float64(protocol.MaxExtrapolation(c.rate))
	if c.Settings.Smoothing == protocol.Interpolate {
		reach = client.MaxCoast
	}
	noise := horizon * (speedNoise + horizon*accelerationNoise)
	return noise + acceleration*horizon*(horizon+float64(lookBack)) + speed*max(0, age-reach)
}

// angleFits reports whether a sprite has its sample's angle or, between samples, an angle that the entity turned through there.
func (c *Checker) angleFits(f *TrackedEntity, s *model.Sprite) bool {
	life, tick := f.Life, FloorTick(c.SpriteTime)
	if !c.History.Schema.HasAngle(&s.Fields) {
		return true
	}
	if !f.precomputed && c.Settings.Smoothing != protocol.Interpolate || tick >= s.SampleTick {
		return angleBetween(s.Angle, life.Angle(s.SampleTick)) <= c.angleRounding()
	}
	off := angleBetween(s.Angle, life.Angle(tick)) - c.angleRounding()
	if off <= 0 {
		return true
	}
	gap := f.motion.widestGap()
	for t := max(tick-gap, life.SpawnTick, c.History.Oldest); t < min(tick+gap, s.SampleTick); t++ {
		off -= angleBetween(life.Angle(t), life.Angle(t+1))
	}
	return off <= 0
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

// angleBetween returns the size of the shorter turn from a to b, in model.Angle units.
func angleBetween(a, b model.Angle) int { return max(int(int16(a-b)), int(int16(b-a))) }

// checkBuffer checks that interpolation runs within its stated range behind a view that shows the host's present.
func (c *Checker) checkBuffer() {
	const slack = 0.2 // updates, for a recording's rounding
	if c.Settings.Smoothing != protocol.Interpolate || c.Seat != model.NoSeat && c.Settings.ClockSync {
		return
	}
	updates := float64(c.View.Time-c.SpriteTime) * float64(c.Settings.UpdateRate) / float64(c.rate)
	if updates < protocol.MinBuffer-slack || updates > protocol.MaxBuffer+slack {
		c.Report(NewFinding(clockSubject, "buffer", fmt.Sprintf("%d to %d updates", protocol.MinBuffer, protocol.MaxBuffer),
			fmt.Sprintf("%.1f", updates), "the interpolation buffer must stay within that range"))
	}
}

// checkPaths reports entities that the host's world has moved off their precomputed paths.
func (c *connection) checkPaths() {
	history := c.room.History
	for _, d := range history.Deviations {
		c.Report(NewFinding(c.checker.SubjectOf(d.Lifetime), "path", d.Pos(history.Newest), d.Precomputed,
			"the entity's position or angle differs from what the frame of tick %d gave as Ahead", history.Newest-d.Ahead))
	}
}
