package check

import (
	"math"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// onPath is the pixels within which a settled path needs no explanation: rounding, and a curve through rounded samples.
const onPath = 2 * rounding

// checkPromises requires the game to keep the paths that it has settled. The fault is the host's, and strikes every client.
func (c *connection) checkPromises() {
	history := c.room.History
	for _, stray := range history.Deviations {
		c.Report(NewFinding(c.checker.SubjectOf(stray.Lifetime), "path", stray.Pos(history.Newest), stray.Precomputed,
			"its place or its angle is not what the frame of tick %d gave as Ahead", history.Newest-stray.Ahead))
	}
}

// checkSettled holds an entity whose path is sent ahead to the truth itself, unless the link has left it to guess.
func (m *motionCheck) checkSettled(f *TrackedEntity, s *model.Sprite) {
	life, t, ahead := f.Life, &f.samples, m.History.Schema.LookAhead
	if s.SampleTick > m.NewestKnownTick()+ahead {
		m.Report(NewFinding(m.SubjectOf(life), "sample", "none", s.SampleTick, "the host sent no sample of this entity for that tick"))
	}
	m.noteSample(f, s)
	if due := m.Delivery.pathTick; s.SampleTick < due+ahead && due > max(f.spawnKnownAt, m.Delivery.SnapshotTick) && due+m.Delivery.pathInterval <= life.DespawnTick {
		m.Report(NewFinding(m.SubjectOf(life), "sample", due+ahead, s.SampleTick,
			"its path is due a sample within %d ticks, and all motion of those from tick %d has arrived", m.Delivery.pathInterval, due))
	}
	m.checkPath(f, s)
	t.lastTick = s.SampleTick
}

func (m *motionCheck) checkPath(f *TrackedEntity, s *model.Sprite) {
	life, t := f.Life, &f.samples
	want, known := m.truthAt(life, m.SpriteTime)
	if !known {
		t.smoothingError = math.Inf(1)
		return
	}
	byBefore, offBefore := t.lastOffset, t.lastError
	t.lastOffset = s.Pos.Sub(want)
	t.lastError = t.lastOffset.Len()
	// A first picture, or one whose clock has stepped, may hold an ease that no other has shown.
	unexplained := t.lastTick == 0 || math.IsInf(t.smoothingError, 1) || m.View.Time < m.Previous.Time
	eased := t.smoothingError * m.keepPath
	// By the last picture's samples it would be a guess by now, so it may be that, or easing away from it.
	guessed := model.FracTick(t.lastTick) < m.SpriteTime
	t.smoothingError = eased
	if guessed || unexplained || m.inHole(t) {
		t.smoothingError = t.lastError
	}
	if !guessed {
		m.checkTurning(f, s)
	}
	if unexplained {
		return
	}
	if m.Frames == 1 && offBefore > easeWorthChecking && t.lastTick < s.SampleTick && m.SpriteTime < model.FracTick(s.SampleTick) {
		m.checkEase(f, s, want.Add(byBefore.Scale(m.keepPath)), m.curveError(f))
	}
	if t.lastError <= onPath+eased {
		return
	}
	allowed, why := eased+m.curveError(f), "a settled path runs along the host's"
	if guessed {
		allowed += (1 + m.keepPath) * m.runOnError(f)
		why = "beyond its samples it is off only as far as it swerves"
	}
	m.checkPosition(life, s, want, allowed, why)
}

// inHole reports whether samples are missing around the picture. One that comes late then bends the curve, and that is eased.
func (m *motionCheck) inHole(t *sampleTrack) bool {
	from, until, found := t.atOrBefore(FloorTick(m.SpriteTime))
	return found && until-from > m.Delivery.pathInterval
}

// checkTurning holds the angle to those between the samples on either side.
func (m *motionCheck) checkTurning(f *TrackedEntity, s *model.Sprite) {
	tick := FloorTick(m.SpriteTime)
	before, after := f.Life.Angle(tick), f.Life.Angle(tick+1)
	if angleBetween(s.Angle, before) <= angleBetween(after, before)+m.angleRounding() {
		return // as nearly all are
	}
	if from, until, found := f.samples.atOrBefore(tick); found && m.knows(f.Life, from, until) {
		m.checkAngle(f.Life, s, from, until)
	}
}

func (m *motionCheck) knows(life *Lifetime, from, until model.Tick) bool {
	return from >= m.History.Oldest && life.Has(from, until, m.History.Newest) && !life.Jumped(from, until)
}

// curveError returns how far from the path a cubic through its samples may lie, with the ease of its last refit.
// The path and the cubic each stay within bend·gap²/8 of the chord, if bend is the most around those samples.
func (m *motionCheck) curveError(f *TrackedEntity) float64 {
	t := &f.samples
	// The piece before may still be easing into this one.
	from, _, found := t.atOrBefore(FloorTick(m.Previous.Time) - 1)
	before, _, hasBefore := t.atOrBefore(from - 1)
	_, until, _ := t.atOrBefore(FloorTick(m.SpriteTime))
	_, after, _ := t.atOrBefore(until)
	if !found || !hasBefore || !m.knows(f.Life, before, after) {
		return math.Inf(1)
	}
	gap, motion := t.widestGapIn(from, until), m.rangeOf(f.Life, before, after)
	if m.mayJump(motion, t.widestGapIn(before, after)) {
		return math.Inf(1)
	}
	// A snapshot's sample may lie a tick from another, which makes the most of their rounding.
	return onPath + gap*speedNoise/4 + motion.bend*gap*gap/4
}

// mayJump reports whether a client may take the flight between two samples for a jump.
func (m *motionCheck) mayJump(motion motionRange, gap float64) bool {
	return motion.speed*min(gap, float64(m.History.Schema.LookAhead)) > protocol.TeleportPixels
}

// runOnError returns how far off a parabola through the last picture's three newest samples may be by now.
func (m *motionCheck) runOnError(f *TrackedEntity) float64 {
	t := &f.samples
	second, _, _ := t.atOrBefore(t.lastTick - 1)
	third, _, found := t.atOrBefore(second - 1)
	until := FloorTick(m.SpriteTime) + 1
	if !found || !m.knows(f.Life, third, until) {
		return math.Inf(1)
	}
	motion, lead := m.rangeOf(f.Life, third, until), float64(until-t.lastTick)
	allowed := noiseAhead(lead) + motion.bend*lead*(float64(t.lastTick-second)+lead)
	if m.mayJump(motion, t.widestGapIn(third, t.lastTick)) {
		return allowed + motion.speed*lead
	}
	return allowed + motion.speed*max(0, lead-m.maxAhead)
}
