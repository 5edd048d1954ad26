package client

import (
	"math"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// The view is ahead of the newest sample, so the client must estimate where each entity is now.
// It has three sources, which Replica.extrapolate chooses between:
//
//   - A precomputed path has samples of the future, so it needs only interpolation (see interpolate.go).
//   - Another player's inputs reach the host shortly before their ticks. The host relays the steps
//     that those inputs will cause, so the client sees a turn before any sample shows it.
//   - For all other entities, an extrapolator fits a trajectory to the recent samples.

const (
	// accelFadeTicks is the time after which only half of an acceleration's effect is applied, because turns do not last.
	accelFadeTicks = 20
	// trialTicks is how far ahead a trial tests the styles, which is about as far as the view usually extrapolates.
	trialTicks = 4
	// maxTrialPause is the longest pause between trials, in ticks. The pause grows by
	// one tick with each trial, because trials cost CPU time and the best style seldom changes.
	maxTrialPause = 10
	// errorWindow is about how many trials the moving average of a style's error covers.
	errorWindow = 5

	// A velocity change is a sharp turn if it exceeds turnRatio times the typical change plus
	// turnFloor. The floor, in pixels per tick, is more than the rounding of positions can cause.
	turnRatio, turnFloor = 4, 0.4
	// The typical change is a moving average over about typicalWindow samples. Each change is first capped
	// at outlierRatio times the average plus outlierFloor, so that a sharp turn hardly affects the average.
	outlierRatio, outlierFloor = 2, 0.2
	typicalWindow              = 8
)

// extrapolate returns an entity's estimated position at the given time, without its error offset.
func (r *Replica) extrapolate(e *entity, at model.FracTick) model.Point {
	if e.lookAhead > 0 {
		pos, _ := r.followPath(e, at)
		return pos
	}
	// Relayed steps start from the newest sample, so a later sample makes them obsolete.
	t := &e.track
	if len(e.relayed.Steps) == 0 || t.back(0).tick > e.relayed.Tick {
		return e.extrapolator.trajectory.at(at, r.maxExtrapolation)
	}
	// Before the steps begin, the samples show how the avatar got there, unless
	// samples were lost. In that case running the first step backwards is more accurate.
	elapsed := float64(at - model.FracTick(e.relayed.Tick))
	if elapsed < 0 && (t.count > 1 && t.ticksBetween(0, 1) == 1 || t.resting(0)) {
		pos, _ := t.interpolate(at, r.settings.UpdateInterval())
		return pos
	}
	return t.back(0).pos.Add(e.relayed.Steps.Total(min(r.maxExtrapolation, elapsed)))
}

// applyRelayedSteps stores the other players' steps from the current datagram,
// and adds the resulting change in each avatar's position to its error offset.
func (r *Replica) applyRelayedSteps(now time.Duration) {
	m, at := &r.message, r.correctionTime(now)
	for _, e := range r.entities.list {
		if e.partner == model.NoSeat || e.track.count == 0 || m.Tick <= e.relayed.Tick {
			continue
		}
		// The steps start from the avatar's position on the datagram's tick. If the newest sample is not that position, keep the old steps.
		if newest := e.track.back(0).tick; newest > m.Tick || newest < m.Tick && !e.track.resting(0) {
			continue
		}
		before := r.extrapolate(e, at)
		e.relayed = protocol.RelayedSteps{Tick: m.Tick, Steps: append(e.relayed.Steps[:0], m.Relayed.Value[e.partner]...)}
		e.errorOffset = e.errorOffset.Add(before.Sub(r.extrapolate(e, at)))
	}
}

// trajectory is an entity's position, velocity and acceleration on a tick, in pixels and ticks.
type trajectory struct {
	tick                 model.Tick
	pos, velocity, accel model.Point
}

// at returns the position at the given time. The entity stops after maxTicks.
//
// After t ticks the position is pos + velocity*t + accel*t²/2, with the last term scaled by
// accelFadeTicks/(accelFadeTicks+t). The curve therefore starts as a parabola and straightens out.
func (j *trajectory) at(at model.FracTick, maxTicks float64) model.Point {
	t := min(maxTicks, float64(at-model.FracTick(j.tick)))
	straight := j.pos.Add(j.velocity.Scale(t))
	if j.accel == (model.Point{}) {
		return straight
	}
	return straight.Add(j.accel.Scale(t * t / 2 * accelFadeTicks / (accelFadeTicks + math.Abs(t))))
}

// styles lists the ways to fit a trajectory to samples. A short window with acceleration
// follows smooth curves closely. A long window without acceleration averages out noise.
var styles = [...]struct {
	window      model.Tick // the time over which velocity is measured; 0 assumes that the entity stands still
	accelerates bool
}{{2, false}, {2, true}, {5, true}, {8, false}, {0, false}}

// extrapolator fits a trajectory to one entity's samples, in the style that has recently predicted the entity best.
// To find that style it runs trials: it fits a trajectory in every style, and compares them all with a later sample.
type extrapolator struct {
	trajectory trajectory              // the current fit
	trials     [len(styles)]trajectory // the fits of the current trial
	errors     [len(styles)]float64    // the moving average of each style's error
	best       int                     // the style with the lowest error

	trialStart    model.Tick // 0 between trials
	trialPause    model.Tick
	nextTrial     model.Tick
	lastTurn      model.Tick // of the last sharp turn or teleport; fits ignore older samples
	typicalChange float64    // how much the velocity usually changes between samples
}

// update fits a new trajectory after the track has gained a newest sample. It also detects sharp turns and runs the trials.
func (x *extrapolator) update(t *track, maxTicks float64) {
	newest := t.back(0)
	switch {
	case newest.teleport:
		x.lastTurn = newest.tick
	case t.count > 2 && !t.back(1).teleport:
		change := t.velocity(0, 1).Sub(t.velocity(1, 2)).Len()
		if change > turnRatio*x.typicalChange+turnFloor {
			x.lastTurn = newest.tick - 1
		}
		x.typicalChange += (min(change, outlierRatio*x.typicalChange+outlierFloor) - x.typicalChange) / typicalWindow
	}
	if x.trialStart > 0 && newest.tick >= x.trialStart+trialTicks {
		x.finishTrial(newest, maxTicks)
	}
	if x.trialStart == 0 && newest.tick >= x.nextTrial {
		for i := range styles {
			x.trials[i] = x.fit(t, i)
		}
		x.trialStart = newest.tick
	}
	x.trajectory = x.fit(t, x.best)
}

// finishTrial scores each style by the distance between its prediction and the newest sample, and picks the best style.
// It discards a trial that spans a sharp turn or that lasted longer than maxTicks, since no style could predict those.
func (x *extrapolator) finishTrial(newest *sample, maxTicks float64) {
	valid := x.trialStart >= x.lastTurn && float64(newest.tick-x.trialStart) <= maxTicks
	x.trialStart = 0
	if !valid {
		return
	}
	for i := range styles {
		// The square root keeps one large error from outweighing many small errors.
		score := math.Sqrt(x.trials[i].at(model.FracTick(newest.tick), maxTicks).Sub(newest.pos).Len())
		x.errors[i] += (score - x.errors[i]) / errorWindow
	}
	x.trialPause = min(x.trialPause+1, maxTrialPause)
	x.nextTrial = newest.tick + x.trialPause
	for i, score := range x.errors {
		if score < x.errors[x.best] {
			x.best = i
		}
	}
}

// fit returns a trajectory that starts at the newest sample, in the given style.
//
// The velocity is the mean over the last window. If the style accelerates, the
// acceleration comes from comparing that velocity with the mean over the window before.
func (x *extrapolator) fit(t *track, style int) trajectory {
	newest, window := t.back(0), styles[style].window
	j := trajectory{tick: newest.tick, pos: newest.pos}
	if t.resting(0) {
		return j
	}
	middle := x.windowStart(t, 0, window)
	if middle == 0 && window > 0 && !newest.teleport {
		middle = 1 // the last step includes a sharp turn, but it is the only measure of the new velocity
	}
	j.velocity = t.velocity(0, middle)
	if !styles[style].accelerates || middle == 0 {
		return j
	}
	if oldest := x.windowStart(t, middle, window); oldest != middle {
		j.accel = t.acceleration(0, middle, oldest)
		// The mean velocity is the velocity at the centre of the window, so advance it by half a window.
		j.velocity = j.velocity.Add(j.accel.Scale(t.ticksBetween(0, middle) / 2))
	}
	return j
}

// windowStart returns the index of the newest sample that is at least window ticks older than sample n.
// It stops early at the oldest sample since the last sharp turn.
func (x *extrapolator) windowStart(t *track, n int, window model.Tick) int {
	start := t.back(n).tick - window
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
