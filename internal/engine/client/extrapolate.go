package client

import (
	"math"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// The view is ahead of the newest sample, so the client must estimate where each entity is now.
// It has four sources, which Replica.extrapolate chooses between:
//
//   - A precomputed path has samples of the future, so it needs only interpolation (see interpolate.go).
//   - An entity whose kind has a step function is stepped forward from its newest sample, as on the host.
//   - Another player's inputs reach the host shortly before their ticks. The host relays the steps
//     that those inputs will cause, so the client sees a turn before any sample shows it.
//   - For all other entities, an extrapolator fits a trajectory to the recent samples.

const (
	// accelFadeTicks is the time after which only half of an acceleration's effect is applied, because turns do not last.
	accelFadeTicks = 20
	// trialTicks is how far ahead a trial tests the fit methods, which is about as far as the view usually extrapolates.
	trialTicks = 4
	// maxTrialPause is the longest pause between trials, in ticks. The pause grows by
	// one tick with each trial, because trials cost CPU time and the best method seldom changes.
	maxTrialPause = 10
	// errorWindow is about how many trials the moving average of a method's error covers.
	errorWindow = 5

	// A velocity change is a sharp turn if it exceeds turnRatio times the typical change plus
	// turnFloor. The floor, in pixels per tick, is more than the rounding of positions can cause.
	turnRatio, turnFloor = 4, 0.4
	// The typical change is a moving average over about typicalWindow samples. Each change is first capped
	// at outlierRatio times the average plus outlierFloor, so that a sharp turn hardly affects the average.
	outlierRatio, outlierFloor = 2, 0.2
	typicalWindow              = 8
)

// extrapolate returns an entity's estimated position at the given time, without the offset that smooths corrections.
// It follows the entity's precomputed path or its step function if it has either. For another player's avatar it uses the coming moves that
// the host has relayed. Otherwise it continues the trajectory that was fitted to the recent samples.
func (r *Replica) extrapolate(e *entity, at model.FracTick) model.Point {
	if e.lookAhead > 0 {
		pos, _ := r.followPath(e, at)
		return pos
	}
	if e.step != nil {
		return r.stepForward(e, at).Pos
	}
	// Relayed steps start from the newest sample, so a later sample makes them obsolete.
	samples := &e.track
	if len(e.relayed.Steps) == 0 || samples.back(0).tick > e.relayed.Tick {
		return e.extrapolator.trajectory.posAt(at, r.maxExtrapolation)
	}
	// Before the steps begin, the samples show how the avatar got there, unless
	// samples were lost. In that case running the first step backwards is more accurate.
	elapsed := float64(at - model.FracTick(e.relayed.Tick))
	if elapsed < 0 && (samples.count > 1 && samples.ticksBetween(0, 1) == 1 || samples.resting(0)) {
		pos, _ := samples.interpolate(at, r.settings.UpdateInterval())
		return pos
	}
	// Add up the relayed steps for the elapsed time, up to the extrapolation limit.
	return samples.back(0).pos.Add(e.relayed.Steps.Total(min(r.maxExtrapolation, elapsed)))
}

// steppedPose caches how far an entity has been stepped forward from one sample, in one level.
type steppedPose struct {
	model.EntityPose
	sampleTick, tick model.Tick
	level            *protocol.Level
}

// stepForward returns an entity's pose at the given time, by running its step function from its newest sample.
// An entity that has stopped, as in a pause, stays where it is.
func (r *Replica) stepForward(e *entity, at model.FracTick) model.EntityPose {
	newest, cached := e.track.back(0), &e.stepped
	if at <= model.FracTick(newest.tick) || e.track.resting(0) && newest.angle == e.track.back(1).angle {
		pos, _ := e.track.interpolate(at, r.settings.UpdateInterval())
		return model.EntityPose{Pos: pos, Angle: newest.angle}
	}
	at = min(at, model.FracTick(newest.tick)+model.FracTick(r.maxExtrapolation))
	tick := model.Tick(at)
	if cached.sampleTick != newest.tick || cached.level != r.level || cached.tick > tick {
		*cached = steppedPose{model.EntityPose{Pos: newest.pos, Angle: newest.angle}, newest.tick, newest.tick, r.level}
	}
	for cached.tick < tick {
		cached.tick++
		cached.EntityPose = e.step.Run(cached.EntityPose, &e.Fields, cached.tick, r.level)
	}
	next := e.step.Run(cached.EntityPose, &e.Fields, tick+1, r.level)
	return model.EntityPose{Pos: cached.Pos.Lerp(next.Pos, float64(at)-float64(tick)), Angle: cached.Angle}
}

// applyRelayedSteps stores the coming moves of the other players' avatars, from the current datagram. That changes each
// avatar's estimated position, so the change goes into its error offset, and the drawn position does not jump.
func (r *Replica) applyRelayedSteps(now time.Duration) {
	m, at := &r.message, r.correctionTime(now)
	for _, e := range r.entities.list {
		// Skip an entity that is not another player's avatar, has no position yet, or already has newer steps.
		if e.partner == model.NoSeat || e.track.count == 0 || m.Tick <= e.relayed.Tick {
			continue
		}
		// The steps start from the avatar's position on the datagram's tick. If the newest sample is not that position, keep the old steps.
		if newest := e.track.back(0).tick; newest > m.Tick || newest < m.Tick && !e.track.resting(0) {
			continue
		}
		before := r.extrapolate(e, at)
		// A datagram with no steps cancels the old steps, as when the other player has left.
		e.relayed.Tick, e.relayed.Steps = m.Tick, e.relayed.Steps[:0]
		if m.Relayed.Present {
			e.relayed.Steps = append(e.relayed.Steps, m.Relayed.Value[e.partner]...)
		}
		e.errorOffset = e.errorOffset.Add(before.Sub(r.extrapolate(e, at)))
	}
}

// trajectory is an entity's position, velocity and acceleration on a tick, in pixels and ticks.
type trajectory struct {
	tick                 model.Tick
	pos, velocity, accel model.Point
}

// posAt returns the position at the given time. The entity stops after maxTicks.
//
// After t ticks the position is pos + velocity*t + accel*t²/2, with the last term scaled by
// accelFadeTicks/(accelFadeTicks+t). The curve therefore starts as a parabola and straightens out.
func (path *trajectory) posAt(at model.FracTick, maxTicks float64) model.Point {
	t := min(maxTicks, float64(at-model.FracTick(path.tick)))
	straight := path.pos.Add(path.velocity.Scale(t))
	if path.accel == (model.Point{}) {
		return straight
	}
	return straight.Add(path.accel.Scale(t * t / 2 * accelFadeTicks / (accelFadeTicks + math.Abs(t))))
}

// fitMethods lists the ways to fit a trajectory to samples. A short window with acceleration
// follows smooth curves closely. A long window without acceleration averages out noise.
var fitMethods = [...]struct {
	window      model.Tick // the time over which velocity is measured; 0 assumes that the entity stands still
	accelerates bool
}{{2, false}, {2, true}, {5, true}, {8, false}, {0, false}}

// extrapolator fits a trajectory to one entity's samples, with the method that has recently predicted the entity best.
// To find that method it runs trials: it fits a trajectory with every method, and compares them all with a later sample.
type extrapolator struct {
	trajectory trajectory                  // the current fit
	trials     [len(fitMethods)]trajectory // the fits of the current trial
	errors     [len(fitMethods)]float64    // the moving average of each method's error
	best       int                         // the method with the lowest error

	trialStart    model.Tick // 0 between trials
	trialPause    model.Tick
	nextTrial     model.Tick
	lastTurn      model.Tick // of the last sharp turn or teleport; fits ignore older samples
	typicalChange float64    // how much the velocity usually changes between samples
}

// update fits a new trajectory after the entity has gained a newest sample. It first notes any teleport or sharp turn,
// because samples from before those would spoil the fit. From time to time it also runs a trial: it predicts the entity
// with every fit method, and a few ticks later picks the method that came closest.
func (x *extrapolator) update(t *track, maxTicks float64) {
	newest := t.back(0)
	switch {
	case newest.teleport:
		x.lastTurn = newest.tick
	case t.count > 2 && !t.back(1).teleport:
		// A sharp turn is a change of velocity far above the running mean. Outliers are capped before they enter the mean.
		change := t.velocity(0, 1).Sub(t.velocity(1, 2)).Len()
		if change > turnRatio*x.typicalChange+turnFloor {
			x.lastTurn = newest.tick - 1
		}
		x.typicalChange += (min(change, outlierRatio*x.typicalChange+outlierFloor) - x.typicalChange) / typicalWindow
	}
	// trialStart is 0 while no trial is running.
	if x.trialStart > 0 && newest.tick >= x.trialStart+trialTicks {
		x.finishTrial(newest, maxTicks)
	}
	// When the next trial is due, save every method's prediction for finishTrial to score.
	if x.trialStart == 0 && newest.tick >= x.nextTrial {
		for i := range fitMethods {
			x.trials[i] = x.fit(t, i)
		}
		x.trialStart = newest.tick
	}
	x.trajectory = x.fit(t, x.best)
}

// finishTrial scores each way of fitting a trajectory by the distance between its earlier prediction and the newest
// sample, and picks the best. It discards a trial that spans a sharp turn or that lasted longer than maxTicks,
// since no method could predict those.
func (x *extrapolator) finishTrial(newest *sample, maxTicks float64) {
	valid := x.trialStart >= x.lastTurn && float64(newest.tick-x.trialStart) <= maxTicks
	x.trialStart = 0
	if !valid {
		return
	}
	for i := range fitMethods {
		// The square root keeps one large error from outweighing many small errors.
		score := math.Sqrt(x.trials[i].posAt(model.FracTick(newest.tick), maxTicks).Sub(newest.pos).Len())
		x.errors[i] += (score - x.errors[i]) / errorWindow
	}
	// The best method seldom changes, so trials become rarer over time.
	x.trialPause = min(x.trialPause+1, maxTrialPause)
	x.nextTrial = newest.tick + x.trialPause
	// Pick the method with the lowest average error.
	for i, score := range x.errors {
		if score < x.errors[x.best] {
			x.best = i
		}
	}
}

// fit returns a trajectory that starts at the newest sample, given an index into fitMethods.
//
// The velocity is the mean over the method's window of ticks. If the method uses acceleration, that comes from
// comparing the velocity with the mean over the window before. A resting entity has neither.
func (x *extrapolator) fit(t *track, method int) trajectory {
	window := fitMethods[method].window
	// The three arguments of trajectory are samples counted back from the newest. Equal samples give no motion.
	if t.resting(0) {
		return t.trajectory(0, 0, 0)
	}
	// middle and oldest are the samples at which the two windows start, counted back from the newest sample.
	middle := x.windowStart(t, 0, window)
	if middle == 0 && window > 0 && !t.back(0).teleport {
		middle = 1 // the last step includes a sharp turn, but it is the only measure of the new velocity
	}
	oldest := middle
	if fitMethods[method].accelerates && middle > 0 {
		oldest = x.windowStart(t, middle, window)
	}
	return t.trajectory(0, middle, oldest)
}

// trajectory returns the entity's motion at the newest of three samples, from the parabola through them. The arguments
// count back from the track's newest sample. If oldest equals middle there is no acceleration, and if all three are
// equal there is no velocity either.
func (t *track) trajectory(newest, middle, oldest int) trajectory {
	start := t.back(newest)
	fitted := trajectory{tick: start.tick, pos: start.pos, velocity: t.velocity(newest, middle)}
	if oldest != middle {
		fitted.accel = t.acceleration(newest, middle, oldest)
		// The mean velocity is the velocity at the centre of its interval, so advance it by half the interval.
		fitted.velocity = fitted.velocity.Add(fitted.accel.Scale(t.ticksBetween(newest, middle) / 2))
	}
	return fitted
}

// windowStart returns the index of the newest sample that is at least windowTicks older than sample n.
// Indexes count back from the newest sample. It stops early at the oldest sample since the last sharp turn.
func (x *extrapolator) windowStart(t *track, n int, windowTicks model.Tick) int {
	start := t.back(n).tick - windowTicks
	for n+1 < t.count && t.back(n).tick > start && t.back(n+1).tick >= x.lastTurn {
		n++
	}
	return n
}

// acceleration returns the acceleration of the parabola through the three samples with the given indexes.
// That is the difference between the two mean velocities, divided by the time between the centres of their intervals.
func (t *track) acceleration(newer, middle, older int) model.Point {
	return t.velocity(newer, middle).Sub(t.velocity(middle, older)).Scale(2 / t.ticksBetween(newer, older))
}
