package client

import (
	"math"

	"ghostfire/snapshot/model"
)

const (
	// bendFade is the ticks over which an acceleration is taken to die away, since turns end.
	bendFade = 20
	// trialTicks is how far ahead courses are judged: about as far as they are used.
	trialTicks = 4
	// maxRest is the pause between trials that an entity grows into, as they take time and it seldom changes its ways.
	maxRest = 10

	// A change of velocity is a swerve from swerveRatio times the typical one, and from what rounding
	// alone can cause. The typical one takes in little of an outlier, and spans about typicalSpan samples.
	swerveRatio, swerveFloor   = 4, 0.4
	outlierRatio, outlierFloor = 2, 0.2
	typicalSpan                = 8
	// missSpan is about how many trials a style's record spans.
	missSpan = 5
)

// trajectory is a guess at how an entity goes on from a fix.
type trajectory struct {
	tick                model.Tick
	pos, velocity, bend model.Point
}

// at flies the course for so many ticks at most.
func (c *trajectory) at(moment model.FracTick, reach float64) model.Point {
	t := min(reach, float64(moment-model.FracTick(c.tick)))
	straight := c.pos.Add(c.velocity.Scale(t))
	if c.bend == (model.Point{}) {
		return straight
	}
	return straight.Add(c.bend.Scale(t * t / 2 * bendFade / (bendFade + math.Abs(t))))
}

// styles are the ways to fit a course. Clean motion suits short spans and bends;
// noisy motion suits long, straight ones. An entity uses what has served it best.
var styles = [...]struct {
	span  model.Tick // to measure velocity over; 0 stands still
	bends bool
}{{2, false}, {2, true}, {5, true}, {8, false}, {0, false}}

// extrapolator extrapolates one entity.
type extrapolator struct {
	course trajectory
	trials [len(styles)]trajectory // made a few ticks ago, to be judged by a later fix
	misses [len(styles)]float64
	best   int

	trialAt         model.Tick // 0 between trials
	rest, restUntil model.Tick

	since   model.Tick // of its last bounce or swerve: older fixes say nothing of its course
	typical float64    // how far a fix usually lies from the straight line
}

// update fits a course to a track that has a new fix.
func (f *extrapolator) update(t *track, reach float64) {
	newest := t.back(0)
	switch {
	case newest.jump:
		f.since = newest.tick
	case t.count > 2 && !t.back(1).jump:
		swerve := t.velocity(0, 1).Sub(t.velocity(1, 2)).Len()
		if swerve > swerveRatio*f.typical+swerveFloor {
			f.since = newest.tick - 1
		}
		f.typical += (min(swerve, outlierRatio*f.typical+outlierFloor) - f.typical) / typicalSpan
	}
	if f.trialAt > 0 && newest.tick >= f.trialAt+trialTicks {
		f.judge(newest, reach)
	}
	if f.trialAt == 0 && newest.tick >= f.restUntil {
		for i := range styles {
			f.trials[i] = f.fit(t, i)
		}
		f.trialAt = newest.tick
	}
	f.course = f.fit(t, f.best)
}

// judge ends a trial. One that a bounce has spoilt does not count, nor one that a gap has stretched beyond any course.
func (f *extrapolator) judge(newest *sample, reach float64) {
	fair := f.trialAt >= f.since && float64(newest.tick-f.trialAt) <= reach
	f.trialAt = 0
	if !fair {
		return
	}
	for i := range styles {
		// The root keeps one large miss from outweighing many small ones.
		miss := math.Sqrt(f.trials[i].at(model.FracTick(newest.tick), reach).Sub(newest.pos).Len())
		f.misses[i] += (miss - f.misses[i]) / missSpan
	}
	f.rest = min(f.rest+1, maxRest)
	f.restUntil = newest.tick + f.rest
	for i, miss := range f.misses {
		if miss < f.misses[f.best] {
			f.best = i
		}
	}
}

func (f *extrapolator) fit(t *track, style int) trajectory {
	newest := t.back(0)
	c := trajectory{tick: newest.tick, pos: newest.pos}
	if t.resting(0) {
		return c
	}
	middle := f.reachBack(t, 0, styles[style].span)
	if middle == 0 && styles[style].span > 0 && !newest.jump {
		middle = 1 // the swerve lies somewhere in this step, and there is nothing better yet
	}
	c.velocity = t.velocity(0, middle)
	if !styles[style].bends || middle == 0 {
		return c
	}
	if oldest := f.reachBack(t, middle, styles[style].span); oldest != middle {
		c.bend = c.velocity.Sub(t.velocity(middle, oldest)).Scale(2 / float64(newest.tick-t.back(oldest).tick))
		// The velocity was measured half a span ago.
		c.velocity = c.velocity.Add(c.bend.Scale(float64(newest.tick-t.back(middle).tick) / 2))
	}
	return c
}

// reachBack returns the first fix that lies span ticks before the one n back, or the oldest on the same course.
func (f *extrapolator) reachBack(t *track, n int, span model.Tick) int {
	goal := t.back(n).tick - span
	for n+1 < t.count && t.back(n).tick > goal && t.back(n+1).tick >= f.since {
		n++
	}
	return n
}
