package check

import (
	"math"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// What the smoothing that guesses ahead is allowed, in ticks.
const (
	// fitReach is how far back from its newest sample a course may look, with dense samples.
	fitReach = 10
	// styleMemory is how long rough motion may go on deciding how an entity's course is fitted.
	styleMemory = 360
	// stillRatio is the speed, in changes of speed, up to which standing still can be the best guess.
	stillRatio = 8
)

// easeWorthChecking is the error, in pixels, from which its easing stands out from a new course's own error.
const easeWorthChecking = 20

// motionRange is the most that an entity's motion came to over some ticks, in pixels.
type motionRange struct {
	speed float64 // a tick
	bend  float64 // the change of that in a tick
}

// rangeOf leaves out the ticks that are not on hand.
func (c *Checker) rangeOf(life *Lifetime, from, until model.Tick) motionRange {
	from, until = max(from, life.SpawnTick, c.History.Oldest), min(until, life.Last)
	var speed, bend float64 // squared
	var last model.Point
	pos := life.Pos(from)
	for tick := from + 1; tick <= until; tick++ {
		next := life.Pos(tick)
		step := next.Sub(pos)
		if square := step.Dot(step); square > speed {
			speed = square
		}
		if change := step.Sub(last); tick > from+1 && change.Dot(change) > bend {
			bend = change.Dot(change)
		}
		pos, last = next, step
	}
	return motionRange{math.Sqrt(speed), math.Sqrt(bend)}
}

// truthAt returns where an entity was at a moment between two ticks, if that is on hand.
func (c *Checker) truthAt(life *Lifetime, at model.FracTick) (model.Point, bool) {
	tick := FloorTick(at)
	if tick < max(life.SpawnTick, c.History.Oldest) || tick >= min(life.DespawnTick-1, c.History.Newest) {
		return model.Point{}, false
	}
	pos, _ := life.Between(tick, float64(at)-float64(tick))
	return pos, true
}

// noiseAhead is how far off a guess at straight and steady motion may be, so many ticks ahead.
func noiseAhead(lead float64) float64 { return rounding + lead*(speedNoise+lead*accelerationNoise) }

// checkForecast allows a guess to be off only by as much as the entity has really swerved.
// So one that flies straight is held to about a pixel, and a partner who dodges is not.
func (m *motionCheck) checkForecast(f *TrackedEntity, s *model.Sprite) {
	life, t := f.Life, &f.samples
	offBefore, byBefore := t.lastError, t.lastOffset
	want, known := m.truthAt(life, m.SpriteTime)
	if !known {
		t.lastError = math.Inf(1)
		return
	}
	t.lastOffset = s.Pos.Sub(want)
	t.lastError = t.lastOffset.Len()
	// Most guesses pass here, which spares the look back.
	if t.lastError <= noiseAhead(min(m.maxAhead, math.Abs(float64(m.SpriteTime)-float64(s.SampleTick)))) || t.lastTick == 0 || math.IsInf(offBefore, 1) {
		return
	}
	keep := m.keep
	if f.partner != model.NoSeat {
		if m.mayHaveBeenMisled(f, t.lastTick) || m.mayHaveBeenMisled(f, s.SampleTick) {
			return
		}
		keep = m.keepPartner
	}
	if m.Frames == 1 && offBefore > easeWorthChecking && f.partner == model.NoSeat {
		m.checkEase(f, s, want.Add(byBefore.Scale(keep)), m.guessError(f, s.SampleTick, m.maxAhead, true))
	}
	// The course of the last picture may still be easing into this one.
	eased := offBefore * keep
	allowed := func(still bool) float64 {
		return eased + (1+keep)*m.guessError(f, t.lastTick, m.maxAhead, still)
	}
	if t.lastError > eased && m.followsCourse(f) {
		m.checkPosition(life, s, want, eased+(1+keep)*m.courseError(f), "a partner flies on by the steps that the host has told of")
		return
	}
	if t.lastError <= eased || t.lastError <= allowed(false) {
		return
	}
	m.checkPosition(life, s, want, allowed(true), "a forecast is off only as far as the entity swerves")
}

// followsCourse reports whether each update since the last picture's has come whole, with a partner's place and its next steps.
func (m *motionCheck) followsCourse(f *TrackedEntity) bool {
	told := f.samples.lastTick
	// A recording does not show which inputs the partner took back after the host had told of them.
	if !m.Settings.LookAhead || m.History.FromRecording || f.partner == model.NoSeat || told != m.Previous.UpdateTick || f.samples.back(0) != m.UpdateTick {
		return false
	}
	if len(m.Arrived.Snapshots) > 0 {
		return false // its samples come with no steps
	}
	if min(m.SpriteTime, m.Previous.Time) < model.FracTick(m.UpdateTick) {
		return false // before the steps, the samples place it
	}
	for tick := told; tick <= m.UpdateTick; tick = m.Delivery.nextUpdate(tick + 1) {
		if !m.Delivery.has(tick, allMotion) {
			return false
		}
	}
	return m.History.Has(told-1) && m.History.Predictable(f.partner, told-1, m.UpdateTick)
}

// courseError returns how far off the last of those steps may take it.
func (m *motionCheck) courseError(f *TrackedEntity) float64 {
	// Before a step back of the clock, the frames since the last picture ran on.
	furthest := max(m.SpriteTime, m.Previous.Time+m.rate.FracTickAt(m.ClientTime-m.Previous.ClientTime))
	told, until := f.samples.lastTick, max(FloorTick(furthest), m.UpdateTick)+1
	if until > f.Life.Last {
		return math.Inf(1)
	}
	motion, lead := m.rangeOf(f.Life, told-1, until), float64(until-told)
	return noiseAhead(lead) + motion.bend*lead*lead + motion.speed*max(0, lead-m.maxAhead)
}

// mayHaveBeenMisled reports whether the host may have told of a partner's coming steps on a tick, and then stopped the avatar or lost its player.
func (m *motionCheck) mayHaveBeenMisled(f *TrackedEntity, told model.Tick) bool {
	h := m.History
	if !m.Settings.LookAhead || !h.Has(told) {
		return false
	}
	return h.Predictable(f.partner, told-1, told) && !h.Predictable(f.partner, told, min(FloorTick(m.SpriteTime)+1, told+protocol.MaxRelayedSteps))
}

// checkEase requires what is left of a large error to lie on the side that it was on, from one frame to the next.
// The new guess may itself be off by so much.
func (m *motionCheck) checkEase(f *TrackedEntity, s *model.Sprite, want model.Point, guess float64) {
	// A course may point the other way, and bend further still.
	const wrongCourse = 4
	t := &f.samples
	if t.lastError <= guess {
		return
	}
	elapsed := math.Abs(float64(m.View.Time-m.Previous.Time)) + 1
	speed := m.rangeOf(f.Life, t.lastTick-fitReach, FloorTick(m.SpriteTime)).speed
	m.checkPosition(f.Life, s, want, guess+wrongCourse*speed*elapsed, "a correction eases from where the entity was drawn")
}

// guessError returns how far off a course that is fitted at a sample, or a later one, may be now.
// The client flies a course for so many ticks at most. With still, it may have guessed that the entity stands.
func (m *motionCheck) guessError(f *TrackedEntity, sampled model.Tick, reach float64, still bool) float64 {
	life, t := f.Life, &f.samples
	oldest, _, found := t.atOrBefore(sampled - fitReach)
	if found {
		// A bend takes a third sample.
		if second, _, _ := t.atOrBefore(sampled - fitReach/2); second == oldest {
			oldest, _, found = t.atOrBefore(oldest - 1)
		}
	}
	if !found {
		oldest = life.SpawnTick
	}
	tick := FloorTick(m.SpriteTime)
	from, until := min(oldest, tick), max(t.back(0), tick+1)
	if life.Jumped(from, until) || !found && life.Previous != nil || from < m.History.Oldest || from == m.History.Oldest && !found {
		return math.Inf(1)
	}
	motion := m.rangeOf(life, from, until)
	behind := float64(t.back(0)) - float64(m.SpriteTime)
	lead := max(float64(m.SpriteTime)-float64(sampled), behind) + 1
	span := float64(until - from)

	allowed := noiseAhead(lead) + motion.bend*lead*(span+lead)
	// It takes two samples to know a speed, and one that is far from the last is taken for a jump.
	blind := sampled <= t.back(min(t.count, client.TrackLength)-1) || motion.speed*t.widestGap(from) > protocol.TeleportPixels
	if still && !blind {
		blind = motion.speed <= stillRatio*(accelerationNoise+m.rangeOf(life, tick-styleMemory, until).bend)
	}
	if blind {
		return allowed + motion.speed*lead
	}
	return allowed + motion.speed*max(0, lead-reach)
}

// widestGap returns the most ticks between two samples since a tick.
func (t *sampleTrack) widestGap(since model.Tick) float64 { return t.widestGapIn(since, Never) }

// widestGapIn is the same up to another.
func (t *sampleTrack) widestGapIn(since, until model.Tick) float64 {
	var widest model.Tick
	for n := 0; n+1 < min(t.count, client.TrackLength) && t.back(n) > since; n++ {
		if t.back(n+1) < until {
			widest = max(widest, t.back(n)-t.back(n+1))
		}
	}
	return float64(widest)
}
