package client

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// A player's inputs reach the host a little before their ticks. The host flies the avatar through
// them, and tells the other clients those steps. They then need no two samples to see a turn.

// knowsCourse reports whether there are steps for a partner's avatar that start from its newest fix.
func (e *entity) knowsCourse() bool {
	return len(e.course.Steps) > 0 && e.track.back(0).tick <= e.course.Tick
}

// fixesKnowBetter reports whether a moment lies before the steps, and the fixes show how the avatar got there.
// Across a gap in those, the first step run backwards is the better guess.
func (e *entity) fixesKnowBetter(moment model.FracTick) bool {
	t := &e.track
	adjacent := t.count > 1 && t.back(1).tick == t.back(0).tick-1
	return moment < model.FracTick(e.course.Tick) && (adjacent || t.resting(0))
}

// applyCourses takes those of an update, and eases each partner over to its new one.
// Steps are of no use without the place that they start from, so one whose sample was held back keeps the old.
func (r *Replica) applyCourses(now time.Duration) {
	m, moment := &r.message, r.easeMoment(now)
	for _, e := range r.entities.roster {
		if e.partner == model.NoSeat || e.track.count == 0 || m.Tick <= e.course.Tick {
			continue
		}
		if newest := e.track.back(0).tick; newest > m.Tick || newest < m.Tick && !e.track.resting(0) {
			continue
		}
		before := r.guess(e, moment)
		e.course = protocol.RelayedSteps{m.Tick, append(e.course.Steps[:0], m.Relayed.Value[e.partner]...)}
		e.ease = e.ease.Add(before.Sub(r.guess(e, moment)))
	}
}
