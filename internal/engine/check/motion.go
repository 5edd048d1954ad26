package check

import (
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

// largeError is the position error, in pixels, above which one frame says little about where the next frame draws the
// entity.
const largeError = 25

// frameRounding is the largest error in the time between two recorded frames.
const frameRounding = 100 * time.Microsecond

// angleRounding returns the tolerance for angles, in model.Angle units: half of the wire's step. A recording adds half
// a degree each for the host's angle and the client's.
func (c *Checker) angleRounding() int {
	const wire, recording = 128, 2 * 92
	if c.History.FromRecording {
		return wire + recording
	}
	return wire
}

// sampleTrack lists the ticks of an entity's samples that rendered frames have used. The client may have more samples
// between them.
type sampleTrack struct {
	ticks [client.TrackLength]model.Tick
	count int
	// The tick of the newest sample in the previous frame, and that frame's position error in pixels.
	lastTick       model.Tick
	lastError      float64
	lastOffset     model.Point // the previous frame's error as a vector, under extrapolation
	smoothingError float64     // for a precomputed path, the most error that can remain from its last extrapolation
}

// back returns the tick of the nth newest sample. The newest is 0.
func (t *sampleTrack) back(n int) model.Tick { return t.ticks[(t.count-1-n)%client.TrackLength] }

// atOrBefore returns the tick of the newest sample at or before the given tick, and the tick of the following sample.
func (t *sampleTrack) atOrBefore(tick model.Tick) (sample, next model.Tick, found bool) {
	next = t.back(0)
	for n := range min(t.count, client.TrackLength) {
		sample = t.back(n)
		if sample <= tick {
			return sample, next, true
		}
		next = sample
	}
	return 0, next, false
}

// MayJump reports whether an entity may legitimately be drawn far from its position in the previous frame, such as
// after a long gap in its samples.
func (c *Checker) MayJump(f *TrackedEntity) bool {
	gap := max(f.samples.widestGap(0), float64(c.NewestKnownTick()-f.samples.lastTick))
	return gap > fitReach || f.samples.count < 2 || f.samples.lastError > largeError
}

// motionCheck checks that positions and angles are what the room's smoothing mode can produce from correct samples.
type motionCheck struct {
	*Checker
	maxAhead float64
	// The fraction of the previous frame's error that may remain: in general, on a precomputed path, and for another
	// player's avatar.
	keep, keepPath, keepPartner float64
}

func (c *Checker) newMotionCheck() motionCheck {
	m := motionCheck{Checker: c, maxAhead: float64(protocol.MaxExtrapolation(c.rate))}
	switch c.Settings.Smoothing {
	case protocol.Extrapolate:
		m.keep = c.smoothingDecay(client.ExtrapolationSmoothing)
		m.keepPath = c.smoothingDecay(client.PrecomputedSmoothing)
		m.keepPartner = c.smoothingDecay(client.MaxPartnerSmoothing)
	case protocol.Chase:
		elapsed := c.ClientTime - c.Previous.ClientTime
		if c.History.FromRecording {
			elapsed = max(0, elapsed-frameRounding)
		}
		m.keep = math.Exp(-c.Settings.ChaseRate * elapsed.Seconds())
	case protocol.Interpolate:
		c.checkBuffer()
	default:
	}
	return m
}

// check checks one entity's sample tick, position and angle.
func (m *motionCheck) check(f *TrackedEntity, s *model.Sprite) {
	if f.precomputed {
		m.checkSettled(f, s)
		return
	}
	life, t := f.Life, &f.samples
	if !m.History.Has(s.SampleTick) || s.SampleTick < life.SpawnTick || s.SampleTick >= life.DespawnTick {
		// A game may reuse an ID, so a sample from an earlier lifetime is not an error.
		if s.SampleTick > m.NewestKnownTick() || m.History.Has(s.SampleTick) && m.History.Lifetime(s.ID).At(s.SampleTick) == nil {
			m.Report(NewFinding(m.SubjectOf(life), "sample", "none", s.SampleTick, "the host sent no sample of this entity for that tick"))
		}
		*t = sampleTrack{}
		return
	}
	m.noteSample(f, s)
	if s.SampleTick < m.Delivery.motionTick {
		m.checkFreshness(life, s)
	}
	if m.Settings.Smoothing != protocol.Interpolate {
		m.checkAngle(life, s, s.SampleTick, s.SampleTick)
	}
	switch m.Settings.Smoothing {
	case protocol.Extrapolate:
		m.checkForecast(f, s)
	case protocol.Interpolate:
		m.checkPlayback(f, s)
	case protocol.Chase:
		m.checkChase(f, s)
	default:
		m.checkPosition(life, s, life.Pos(s.SampleTick), rounding, "with no smoothing, an entity is drawn at its newest sample")
	}
	t.lastTick = s.SampleTick
}

// noteSample adds the sprite's sample tick to the entity's track, and checks that the tick has not gone backward.
func (m *motionCheck) noteSample(f *TrackedEntity, s *model.Sprite) {
	t := &f.samples
	if t.count > 0 && s.SampleTick < t.lastTick {
		// When a snapshot restores a lost entity, its precomputed path restarts at the snapshot's tick.
		if !f.precomputed || !slices.Contains(m.Arrived.Snapshots, s.SampleTick) {
			m.Report(NewFinding(m.SubjectOf(f.Life), "sample", t.lastTick, s.SampleTick, "an older sample has replaced a newer sample"))
		}
		*t = sampleTrack{}
	}
	if t.count == 0 || s.SampleTick > t.lastTick {
		t.ticks[t.count%client.TrackLength] = s.SampleTick
		t.count++
	}
}

// checkFreshness reports an outdated sample, unless the entity had not moved from that sample when a newer sample was
// due.
func (m *motionCheck) checkFreshness(life *Lifetime, s *model.Sprite) {
	first := m.Delivery.motionTick
	last := first + m.Delivery.motionInterval - 1
	if last >= life.DespawnTick || !m.History.Has(last) {
		return
	}
	// The host applies the threshold to the last sent and the last acked samples. The client's sample may lie between
	// them, so allow twice the threshold.
	reach := 2*m.Settings.Threshold + 2*rounding
	for tick := first; tick <= last; tick++ {
		turned := m.History.Schema.HasAngle(&s.Fields) && angleBetween(life.Angle(tick), life.Angle(s.SampleTick)) > 2*m.angleRounding()
		if life.Pos(tick).Sub(life.Pos(s.SampleTick)).Len() <= reach && !turned {
			return
		}
	}
	// The host may skip an entity that has returned to its last acked position, until the next ack.
	for tick := max(life.SpawnTick, m.History.Oldest, s.SampleTick-protocol.AckHistory); m.Settings.Threshold > 0 && tick < s.SampleTick; tick++ {
		if life.Pos(tick).Sub(life.Pos(first)).Len() <= m.Settings.Threshold+2*rounding {
			return
		}
	}
	m.Report(NewFinding(m.SubjectOf(life), "sample", last, s.SampleTick,
		"the sample is out of date: the entity has moved from %s to %s, and all motion up to tick %d has arrived", Format(life.Pos(s.SampleTick)), Format(life.Pos(last)), last))
}

// angleBetween returns the size of the shorter turn from a to b, in model.Angle units.
func angleBetween(a, b model.Angle) int { return max(int(int16(a-b)), int(int16(b-a))) }

// checkAngle checks that the sprite's angle lies within the arc that the entity turned through on the ticks in [from,
// until].
func (m *motionCheck) checkAngle(life *Lifetime, s *model.Sprite, from, until model.Tick) {
	// Fast path: most sprites have exactly the angle of their sample.
	if from == until && angleBetween(s.Angle, life.Angle(from)) <= m.angleRounding() || !m.History.Schema.HasAngle(&s.Fields) {
		return
	}
	var turned, least, most int
	for tick := from + 1; tick <= until; tick++ {
		turned += int(int16(life.Angle(tick) - life.Angle(tick-1)))
		least, most = min(least, turned), max(most, turned)
	}
	// Over half a turn or more the client may interpolate in the opposite direction, so any angle is possible.
	if most-least >= int(model.HalfTurn)-2*m.angleRounding() {
		return
	}
	middle := life.Angle(from) + model.Angle((least+most)/2)
	if angleBetween(s.Angle, middle) > (most-least+1)/2+m.angleRounding() {
		m.Report(NewFinding(m.SubjectOf(life), "angle", life.Angle(until), s.Angle, "the host's angle is from tick %d, the tick of the client's sample", until))
	}
}

// checkPosition reports a sprite that is more than allowed pixels from want. Why states the rule that applies.
func (m *motionCheck) checkPosition(life *Lifetime, s *model.Sprite, want model.Point, allowed float64, why string) {
	// The comparison is negated so that NaN fails.
	if off := s.Pos.Sub(want).Len(); !(off <= allowed) {
		m.Report(NewFinding(m.SubjectOf(life), "position", want, s.Pos,
			"the entity is drawn %.1f px off, but only %.1f px are allowed with a sample from tick %d: %s", off, allowed, s.SampleTick, why))
	}
}

// checkChase checks that the distance to the newest sample shrinks at least at the profile's chase rate.
func (m *motionCheck) checkChase(f *TrackedEntity, s *model.Sprite) {
	t, target := &f.samples, f.Life.Pos(s.SampleTick)
	if f.drawn && t.lastTick > 0 && m.History.Has(t.lastTick) {
		allowed := t.lastError*m.keep + 2*rounding
		for tick := t.lastTick; tick < s.SampleTick; tick++ {
			allowed += f.Life.Pos(tick + 1).Sub(f.Life.Pos(tick)).Len()
		}
		m.checkPosition(f.Life, s, target, allowed, "chase smoothing must approach the newest sample at chase_rate")
	}
	t.lastError = s.Pos.Sub(target).Len()
}
