package audit

import (
	"math"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/world"
)

// What rounding does to positions, in pixels.
const (
	// rounding is that of the wire and of a recording together: a twentieth on each axis, twice.
	rounding = 0.15
	// speedNoise and bendNoise are what the wire's rounding adds to a speed and to a bend that are measured between samples.
	speedNoise, bendNoise = 0.15, 0.04
)

// frameRounding is by how much a recording may have the time between two frames off.
const frameRounding = 100 * time.Microsecond

// angleRounding returns half of the wire's step. A recording adds half a degree on each side.
func (c *Checker) angleRounding() int {
	const wire, recording = 128, 2 * 92
	if c.history.Sketchy {
		return wire + recording
	}
	return wire
}

// trailLength is as many samples as a client keeps.
const trailLength = 16

// trail is what the pictures so far have shown of an entity's samples. The client has those, and perhaps more between them.
type trail struct {
	ticks [trailLength]world.Tick
	count int
	// In the last picture: its newest sample, and how far it was drawn from where it should be.
	sampled world.Tick
	off     float64
	by      world.Point // the same for a forecast, with its direction
}

// back returns the nth newest sample, from 0.
func (t *trail) back(n int) world.Tick { return t.ticks[(t.count-1-n)%trailLength] }

// atOrBefore returns the newest sample that is not after a tick, and the one after that.
func (t *trail) atOrBefore(tick world.Tick) (sample, next world.Tick, found bool) {
	next = t.back(0)
	for n := range min(t.count, trailLength) {
		if sample = t.back(n); sample <= tick {
			return sample, next, true
		}
		next = sample
	}
	return 0, next, false
}

// motionCheck holds positions and angles to what the room's smoothing can make of true samples.
type motionCheck struct {
	*Checker
	keep float64 // how much of the last picture's error the smoothing may still show
}

func (c *Checker) newMotionCheck() motionCheck {
	m := motionCheck{Checker: c}
	switch c.settings.Smoothing {
	case snapshot.Extrapolate:
		m.keep = c.faded(snapshot.ForecastEase)
	case snapshot.Chase:
		elapsed := c.Animated - c.before.animated
		if c.history.Sketchy {
			elapsed = max(0, elapsed-frameRounding)
		}
		m.keep = math.Exp(-c.settings.ChaseRate * elapsed.Seconds())
	case snapshot.Interpolate:
		c.checkBuffer()
	default:
	}
	return m
}

func (m *motionCheck) check(f *figure, s *world.Sprite) {
	life, t := f.life, &f.trail
	if !m.history.Has(s.Sampled) || s.Sampled < life.Born || s.Sampled >= life.Died {
		// A trace may bring an id back, and the two lives' samples are then mixed.
		if s.Sampled > m.known() || m.history.Has(s.Sampled) && m.history.Life(s.ID).On(s.Sampled) == nil {
			m.found(differs(thingOf(life), "sample", "none", s.Sampled, "the host has sent nothing of it from that tick"))
		}
		*t = trail{}
		return
	}
	if t.count > 0 && s.Sampled < t.sampled {
		m.found(differs(thingOf(life), "sample", t.sampled, s.Sampled, "an older sample has replaced a newer"))
		*t = trail{}
	}
	if t.count == 0 || s.Sampled > t.sampled {
		t.ticks[t.count%trailLength] = s.Sampled
		t.count++
	}
	if s.Sampled < m.delivery.motion {
		m.checkFreshness(life, s)
	}
	if m.settings.Smoothing != snapshot.Interpolate {
		m.checkAngle(life, s, s.Sampled, s.Sampled)
	}
	switch m.settings.Smoothing {
	case snapshot.Extrapolate:
		m.checkForecast(f, s)
	case snapshot.Interpolate:
		m.checkPlayback(f, s)
	case snapshot.Chase:
		m.checkChase(f, s)
	default:
		m.checkPlace(life, s, life.Pos(s.Sampled), rounding, "with no smoothing it stands on its newest sample")
	}
	t.sampled = s.Sampled
}

// checkFreshness allows an old sample only of an entity that had not moved from it when a newer was due.
func (m *motionCheck) checkFreshness(life *truth.Life, s *world.Sprite) {
	first := m.delivery.motion
	last := first + m.delivery.motionTime - 1
	if last >= life.Died || !m.history.Has(last) {
		return
	}
	// The host holds the move to the samples that it has sent and had acked, and the client's may lie between those.
	reach := 2*m.settings.Threshold + 2*rounding
	for tick := first; tick <= last; tick++ {
		turned := s.Kind.Turns() && angleBetween(life.Angle(tick), life.Angle(s.Sampled)) > 2*m.angleRounding()
		if life.Pos(tick).Sub(life.Pos(s.Sampled)).Len() <= reach && !turned {
			return
		}
	}
	// One that has come back to where the host last had it acked may be held back until the next ack.
	for tick := max(life.Born, m.history.Oldest, s.Sampled-snapshot.AckHistory); m.settings.Threshold > 0 && tick < s.Sampled; tick++ {
		if life.Pos(tick).Sub(life.Pos(first)).Len() <= m.settings.Threshold+2*rounding {
			return
		}
	}
	m.found(differs(thingOf(life), "sample", last, s.Sampled,
		"it has moved from %s to %s, and all motion up to tick %d has arrived", show(life.Pos(s.Sampled)), show(life.Pos(last)), last))
}

func angleBetween(a, b world.Angle) int { return max(int(int16(a-b)), int(int16(b-a))) }

// checkAngle takes any angle that the entity has turned through from one tick to another.
func (m *motionCheck) checkAngle(life *truth.Life, s *world.Sprite, from, until world.Tick) {
	if !s.Kind.Turns() {
		return
	}
	var turned, least, most int
	for tick := from + 1; tick <= until; tick++ {
		turned += int(int16(life.Angle(tick) - life.Angle(tick-1)))
		least, most = min(least, turned), max(most, turned)
	}
	// Across half a turn the short way round may be the other.
	if most-least >= int(world.HalfTurn)-2*m.angleRounding() {
		return
	}
	middle := life.Angle(from) + world.Angle((least+most)/2)
	if angleBetween(s.Angle, middle) > (most-least+1)/2+m.angleRounding() {
		m.found(differs(thingOf(life), "angle", life.Angle(until), s.Angle, "the host's is of tick %d, as the client's sample is", until))
	}
}

func (m *motionCheck) checkPlace(life *truth.Life, s *world.Sprite, want world.Point, allowed float64, why string) {
	// Written so that a position that is not a number fails.
	if off := s.Pos.Sub(want).Len(); !(off <= allowed) {
		m.found(differs(thingOf(life), "position", want, s.Pos,
			"it is %.1f px off where %.1f are explained, with a sample of tick %d: %s", off, allowed, s.Sampled, why))
	}
}

// checkChase requires the gap to the newest sample to close at the profile's rate.
func (m *motionCheck) checkChase(f *figure, s *world.Sprite) {
	t, target := &f.trail, f.life.Pos(s.Sampled)
	if f.drawn && t.sampled > 0 && m.history.Has(t.sampled) {
		allowed := t.off*m.keep + 2*rounding
		for tick := t.sampled; tick < s.Sampled; tick++ {
			allowed += f.life.Pos(tick + 1).Sub(f.life.Pos(tick)).Len()
		}
		m.checkPlace(f.life, s, target, allowed, "a chase closes in on the newest sample at chase_rate")
	}
	t.off = s.Pos.Sub(target).Len()
}
