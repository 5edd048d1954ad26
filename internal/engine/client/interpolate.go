package client

import (
	"math"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// There are two kinds of interpolation. With the Interpolate setting, entities are shown a few
// updates in the past, on straight lines between their samples. An entity with a precomputed path is
// sampled ahead of time, so it is shown in the present, on a cubic curve through its samples.

const (
	// MaxCoast is how many ticks an interpolated entity keeps moving after its newest sample.
	// It covers the gaps between the samples of distant entities, which are sent less often.
	MaxCoast = 9
	// bufferSlew is the fraction by which playback may speed up or slow down to resize the buffer. It is too small to notice.
	bufferSlew = 0.05
	// likelyLossRun is the probability above which a run of lost updates is worth buffering for.
	likelyLossRun = 0.015
	// lossPeriod is the length of the periods over which recent loss is measured.
	lossPeriod = 5 * time.Second
	// maxTangent limits the speed at each end of a cubic segment, as a multiple of the
	// segment's mean speed. Above 3 the curve can overshoot and move backwards.
	maxTangent = 3
)

// interpolate returns the position and angle at the given time, on a straight line between the two samples around
// that time. After the newest sample, the entity keeps its velocity for MaxCoast ticks.
func (t *track) interpolate(at, ticksPerUpdate model.FracTick) (model.Point, model.Angle) {
	n := min(t.countAfter(at), t.count-1) // the sample before that time, counted back from the newest
	from := t.back(n)
	elapsed := float64(at - model.FracTick(from.tick))
	switch {
	case elapsed <= 0, t.back(max(0, n-1)).teleport:
		// There is no earlier sample, or the step to follow is a teleport.
		return from.pos, from.angle
	case n == 0: // there is no later sample
		return from.pos.Add(t.velocity(0, 1).Scale(min(elapsed, MaxCoast))), from.angle
	}
	to := t.back(n - 1)
	span := float64(to.tick - from.tick)
	if restingTicks := span - float64(ticksPerUpdate); t.resting(n) && restingTicks > 0 {
		// No samples are sent for a resting entity, so it started moving within the last update interval.
		elapsed, span = max(0, elapsed-restingTicks), span-restingTicks
	}
	fraction := elapsed / span
	// The conversion to int16 picks the shorter way around the circle.
	return from.pos.Lerp(to.pos, fraction), from.angle + model.Angle(int32(float64(int16(to.angle-from.angle))*fraction))
}

// adaptBuffer moves the interpolation delay gradually toward the delay that the link currently needs.
func (r *Replica) adaptBuffer(now, elapsed time.Duration) {
	a, loss := &r.animation, r.downlinkLoss()
	// Measure loss from the start of the previous period, so that it always covers at least one whole period.
	if now >= a.lossPeriodStart+lossPeriod {
		a.lossAtPreviousPeriod, a.lossAtPeriod = a.lossAtPeriod, loss
		a.lossPeriodStart = now
	}
	interval := r.rate.FracTime(r.settings.UpdateInterval())
	target := targetBuffer(r.clock.roundTrip()/2, r.clock.jitter, interval, loss.Since(a.lossAtPreviousPeriod).Fraction())
	// The buffer is counted in updates. Limit its change, so that playback speeds up or slows down only slightly.
	maxChange := bufferSlew * float64(elapsed) / float64(interval)
	a.buffer += max(-maxChange, min(maxChange, target-a.buffer))
}

// targetBuffer returns how many updates playback should run behind the host, so that the next sample has usually
// arrived. That is one update, plus the one-way delay and twice the jitter, plus the longest likely run of losses.
func targetBuffer(delay, jitter, interval time.Duration, loss float64) float64 {
	updates := 1 + float64(delay+2*jitter)/float64(interval)
	// The probability of losing n updates in a row is loss to the power of n.
	for chance := loss; chance > likelyLossRun && updates < protocol.MaxBuffer; chance *= loss {
		updates++
	}
	return max(protocol.MinBuffer, min(protocol.MaxBuffer, updates))
}

// segment is the piece of a precomputed path between two samples. The zero value covers no time.
//
// At t ticks after from, the position is pos + velocity*t + c2*t² + c3*t³, and the angle is angle + turnRate*t.
type segment struct {
	from, until model.FracTick
	dependsUpTo model.Tick // a new sample on or before this tick invalidates the segment

	trajectory
	c2, c3   model.Point
	angle    model.Angle
	turnRate float64

	// If there is no next sample to move to, the segment follows its trajectory, and c2 and c3 are unused.
	extrapolated bool
}

// followPath returns the position and angle at the given time of an entity whose path the host sends in advance.
// It caches the curve between the two samples around that time. Beyond the last sample it extrapolates.
func (r *Replica) followPath(e *entity, at model.FracTick) (model.Point, model.Angle) {
	s := &e.segment
	at -= model.FracTick(e.lookAhead) // the track is indexed by the ticks on which the samples were sent
	if at < s.from || at >= s.until {
		*s = e.track.segmentAt(at)
	}
	if s.extrapolated {
		return s.posAt(at, r.maxExtrapolation), s.angle
	}
	t := float64(at - s.from)
	// The cubic pos + velocity*t + c2*t² + c3*t³, in Horner form.
	pos := s.c3.Scale(t).Add(s.c2).Scale(t).Add(s.velocity).Scale(t).Add(s.pos)
	return pos, s.angle + model.Angle(int32(s.turnRate*t))
}

// segmentAt returns the piece of path that contains the given time. Between two samples it is a cubic Hermite
// curve: the cubic that passes through both samples with the velocities that tangents estimates there.
func (t *track) segmentAt(at model.FracTick) segment {
	n := t.countAfter(at) // the piece runs from sample n to sample n-1, counted back from the newest
	if n == t.count {
		// Until the time of the oldest sample, the entity waits there.
		oldest := t.back(n - 1)
		return segment{from: at, until: model.FracTick(oldest.tick), dependsUpTo: oldest.tick, trajectory: trajectory{pos: oldest.pos}, angle: oldest.angle}
	}
	from := t.back(n)
	// The piece is cached. It lasts until the next sample, and a new sample on or before dependsUpTo invalidates it.
	s := segment{from: model.FracTick(from.tick), until: math.MaxFloat64, dependsUpTo: math.MaxInt64, angle: from.angle}
	if n > 0 {
		s.until = model.FracTick(t.back(n - 1).tick)
	}
	if n > 1 {
		s.dependsUpTo = t.back(n - 2).tick // the tangent at the end uses the sample after the end
	}
	if n == 0 || t.back(n-1).teleport {
		// There is no sample to move to, so continue the motion.
		s.extrapolated = true
		s.trajectory = t.motionAt(n)
		return s
	}
	span := float64(s.until - s.from)
	meanVelocity := t.velocity(n-1, n)
	startVelocity, endVelocity := t.tangents(n, meanVelocity)
	// The Hermite coefficients of pos + velocity*t + c2*t² + c3*t³, from the mean velocity and the two end velocities.
	s.pos, s.velocity = from.pos, startVelocity
	s.c2 = meanVelocity.Scale(3).Sub(startVelocity.Scale(2)).Sub(endVelocity).Scale(1 / span)
	s.c3 = startVelocity.Add(endVelocity).Sub(meanVelocity.Scale(2)).Scale(1 / (span * span))
	s.turnRate = float64(int16(t.back(n-1).angle-from.angle)) / span // int16 picks the shorter way around
	return s
}

// movedTo reports whether sample n exists and the entity moved there continuously from the previous sample.
// Curves are fitted only to such steps: an entity starts and stops abruptly, so a rest says nothing about the curve.
func (t *track) movedTo(n int) bool {
	return n >= 0 && n < t.count && !t.back(n).teleport && !t.resting(n)
}

// tangents returns the velocities at the start and the end of the segment from sample n to sample n-1, given its mean velocity.
//
// The mean is the velocity at the centre of the segment, so each end differs from it by half the segment's duration times
// the acceleration at that end. An end without a usable neighbouring sample takes the other end's acceleration.
// Both speeds are limited, so that the curve cannot overshoot. Samples are counted back from the newest.
func (t *track) tangents(n int, mean model.Point) (start, end model.Point) {
	var startAccel, endAccel model.Point
	hasBefore, hasAfter := t.movedTo(n), t.movedTo(n-2)
	if hasBefore {
		startAccel = t.acceleration(n-1, n, n+1)
		endAccel = startAccel
	}
	if hasAfter {
		endAccel = t.acceleration(n-2, n-1, n)
	}
	if !hasBefore {
		startAccel = endAccel
	}
	halfSpan := t.ticksBetween(n-1, n) / 2
	maxSpeed := maxTangent * mean.Len()
	return clampLength(mean.Sub(startAccel.Scale(halfSpan)), maxSpeed), clampLength(mean.Add(endAccel.Scale(halfSpan)), maxSpeed)
}

// clampLength returns v, shortened if necessary to the given length.
func clampLength(v model.Point, length float64) model.Point {
	if v.Dot(v) <= length*length {
		return v
	}
	return v.Scale(length / v.Len())
}

// motionAt estimates the entity's motion at sample n, counted back from the newest. It uses up to two earlier samples,
// as long as the entity moved continuously between them.
func (t *track) motionAt(n int) trajectory {
	switch {
	case !t.movedTo(n):
		return t.trajectory(n, n, n) // at rest
	case !t.movedTo(n + 1):
		return t.trajectory(n, n+1, n+1) // a constant velocity
	default:
		return t.trajectory(n, n+1, n+2)
	}
}
