package check

import (
	"math"
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// What rounding does to positions, in pixels.
const (
	// rounding is that of the wire and of a recording together: a twentieth on each axis, twice.
	rounding = 0.15
	// speedNoise and accelerationNoise are what the wire's rounding adds to a speed and to a bend that are measured between samples.
	speedNoise, accelerationNoise = 0.15, 0.04
)

// largeError is the pixels off from which a picture says little of the next.
const largeError = 25

// frameRounding is by how much a recording may have the time between two frames off.
const frameRounding = 100 * time.Microsecond

// angleRounding returns half of the wire's step. A recording adds half a degree on each side.
func (c *Checker) angleRounding() int {
	const wire, recording = 128, 2 * 92
	if c.History.FromRecording {
		return wire + recording
	}
	return wire
}

// sampleTrack is what the pictures so far have shown of an entity's samples. The client has those, and perhaps more between them.
type sampleTrack struct {
	ticks [client.TrackLength]model.Tick
	count int
	// In the last picture: its newest sample, and how far it was drawn from where it should be.
	lastTick       model.Tick
	lastError      float64
	lastOffset     model.Point // the same for a forecast, with its direction
	smoothingError float64     // of a settled path, the most that may be left of its last guess
}

// back returns the nth newest sample, from 0.
func (t *sampleTrack) back(n int) model.Tick { return t.ticks[(t.count-1-n)%client.TrackLength] }

// atOrBefore returns the newest sample that is not after a tick, and the one after that.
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

// MayJump reports whether an entity may be drawn far from its last picture, as when a long wait for its samples has just ended.
func (c *Checker) MayJump(f *TrackedEntity) bool {
	gap := max(f.samples.widestGap(0), float64(c.NewestKnownTick()-f.samples.lastTick))
	return gap > fitReach || f.samples.count < 2 || f.samples.lastError > largeError
}

// motionCheck holds positions and angles to what the room's smoothing can make of true samples.
type motionCheck struct {
	*Checker
	maxAhead float64
	// How much of the last picture's error the smoothing may still show.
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

func (m *motionCheck) check(f *TrackedEntity, s *model.Sprite) {
	if f.precomputed {
		m.checkSettled(f, s)
		return
	}
	life, t := f.Life, &f.samples
	if !m.History.Has(s.SampleTick) || s.SampleTick < life.SpawnTick || s.SampleTick >= life.DespawnTick {
		// A game may bring an id back, and the two lives' samples are then mixed.
		if s.SampleTick > m.NewestKnownTick() || m.History.Has(s.SampleTick) && m.History.Lifetime(s.ID).At(s.SampleTick) == nil {
			m.Report(NewFinding(m.SubjectOf(life), "sample", "none", s.SampleTick, "the host has sent nothing of it from that tick"))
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
		m.checkPosition(life, s, life.Pos(s.SampleTick), rounding, "with no smoothing it stands on its newest sample")
	}
	t.lastTick = s.SampleTick
}

// noteSample adds a picture's newest sample to the trail.
func (m *motionCheck) noteSample(f *TrackedEntity, s *model.Sprite) {
	t := &f.samples
	if t.count > 0 && s.SampleTick < t.lastTick {
		// A client that has lost an entity starts its settled path afresh, from the present.
		if !f.precomputed || !slices.Contains(m.Arrived.Snapshots, s.SampleTick) {
			m.Report(NewFinding(m.SubjectOf(f.Life), "sample", t.lastTick, s.SampleTick, "an older sample has replaced a newer"))
		}
		*t = sampleTrack{}
	}
	if t.count == 0 || s.SampleTick > t.lastTick {
		t.ticks[t.count%client.TrackLength] = s.SampleTick
		t.count++
	}
}

// checkFreshness allows an old sample only of an entity that had not moved from it when a newer was due.
func (m *motionCheck) checkFreshness(life *Lifetime, s *model.Sprite) {
	first := m.Delivery.motionTick
	last := first + m.Delivery.motionInterval - 1
	if last >= life.DespawnTick || !m.History.Has(last) {
		return
	}
	// The host holds the move to the samples that it has sent and had acked, and the client's may lie between those.
	reach := 2*m.Settings.Threshold + 2*rounding
	for tick := first; tick <= last; tick++ {
		turned := m.History.Schema.HasAngle(&s.Fields) && angleBetween(life.Angle(tick), life.Angle(s.SampleTick)) > 2*m.angleRounding()
		if life.Pos(tick).Sub(life.Pos(s.SampleTick)).Len() <= reach && !turned {
			return
		}
	}
	// One that has come back to where the host last had it acked may be held back until the next ack.
	for tick := max(life.SpawnTick, m.History.Oldest, s.SampleTick-protocol.AckHistory); m.Settings.Threshold > 0 && tick < s.SampleTick; tick++ {
		if life.Pos(tick).Sub(life.Pos(first)).Len() <= m.Settings.Threshold+2*rounding {
			return
		}
	}
	m.Report(NewFinding(m.SubjectOf(life), "sample", last, s.SampleTick,
		"it has moved from %s to %s, and all motion up to tick %d has arrived", Format(life.Pos(s.SampleTick)), Format(life.Pos(last)), last))
}

func angleBetween(a, b model.Angle) int { return max(int(int16(a-b)), int(int16(b-a))) }

// checkAngle takes any angle that the entity has turned through from one tick to another.
func (m *motionCheck) checkAngle(life *Lifetime, s *model.Sprite, from, until model.Tick) {
	// Nearly all are their sample's.
	if from == until && angleBetween(s.Angle, life.Angle(from)) <= m.angleRounding() || !m.History.Schema.HasAngle(&s.Fields) {
		return
	}
	var turned, least, most int
	for tick := from + 1; tick <= until; tick++ {
		turned += int(int16(life.Angle(tick) - life.Angle(tick-1)))
		least, most = min(least, turned), max(most, turned)
	}
	// Across half a turn the short way round may be the other.
	if most-least >= int(model.HalfTurn)-2*m.angleRounding() {
		return
	}
	middle := life.Angle(from) + model.Angle((least+most)/2)
	if angleBetween(s.Angle, middle) > (most-least+1)/2+m.angleRounding() {
		m.Report(NewFinding(m.SubjectOf(life), "angle", life.Angle(until), s.Angle, "the host's is of tick %d, as the client's sample is", until))
	}
}

func (m *motionCheck) checkPosition(life *Lifetime, s *model.Sprite, want model.Point, allowed float64, why string) {
	// Written so that a position that is not a number fails.
	if off := s.Pos.Sub(want).Len(); !(off <= allowed) {
		m.Report(NewFinding(m.SubjectOf(life), "position", want, s.Pos,
			"it is %.1f px off where %.1f are explained, with a sample of tick %d: %s", off, allowed, s.SampleTick, why))
	}
}

// checkChase requires the gap to the newest sample to close at the profile's rate.
func (m *motionCheck) checkChase(f *TrackedEntity, s *model.Sprite) {
	t, target := &f.samples, f.Life.Pos(s.SampleTick)
	if f.drawn && t.lastTick > 0 && m.History.Has(t.lastTick) {
		allowed := t.lastError*m.keep + 2*rounding
		for tick := t.lastTick; tick < s.SampleTick; tick++ {
			allowed += f.Life.Pos(tick + 1).Sub(f.Life.Pos(tick)).Len()
		}
		m.checkPosition(f.Life, s, target, allowed, "a chase closes in on the newest sample at chase_rate")
	}
	t.lastError = s.Pos.Sub(target).Len()
}
