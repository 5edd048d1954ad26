package snapshot

import (
	"slices"
	"time"

	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

// A player's inputs reach the host a little before their ticks. The host flies the avatar through
// them, and tells the other clients those steps. They then need no two samples to see a turn.

const (
	// MaxRelayedSteps is more inputs than the host holds on a poor link.
	MaxRelayedSteps = 8
	// stepOrder suits a few pixels a tick.
	stepOrder = 7
)

// step is an avatar's movement in a tick, in tenths of a pixel.
type step struct{ x, y int32 }

func stepOf(p unit.Point) step { return step{tenths(p.X), tenths(p.Y)} }

// steps is an avatar's next ones, of which the last goes on for ever. It is empty if they are unknown.
type steps []step

// relayedSteps is the steps after a tick.
type relayedSteps struct {
	tick  unit.Tick
	steps steps
}

// after returns the way that they make in so many ticks.
func (s steps) after(ticks float64) (way unit.Point) {
	for i, next := range s {
		share := min(1, ticks)
		if i == len(s)-1 {
			share = ticks
		}
		way = way.Add(pointOf(next.x, next.y).Scale(share))
		ticks -= share
	}
	return way
}

// codeCourses codes the steps of each seat but the client's own.
func codeCourses(c *wire.Coder, courses *[]steps, own unit.Seat, seats int) {
	*courses = slices.Grow((*courses)[:0], seats)[:seats]
	for seat := range unit.Seat(seats) {
		if seat == own {
			continue
		}
		var last step
		wire.List(c, (*[]step)(&(*courses)[seat]), MaxRelayedSteps, func(next *step) {
			if c.Flag(*next == last) {
				*next = last
				return
			}
			wire.Near(c, &next.x, 0, stepOrder)
			wire.Near(c, &next.y, 0, stepOrder)
			last = *next
		})
	}
}

// RelayInputs notes in a frame what is known of the next steps of this client's avatar, for the other
// senders to pass on. Call it for each sender of a room, before the Step of any.
func (s *Sender) RelayInputs(f *Frame) {
	seat := s.welcome.Seat
	if seat == unit.NoSeat || !s.settings.LookAhead || !s.settings.UpdateDue(f.Tick) {
		return
	}
	if f.relayed == nil {
		f.relayed = make([]relayedSteps, s.schema.Seats)
	}
	s.coming = s.inputs.coming(s.coming[:0], MaxRelayedSteps)
	next := s.schema.Avatar.appendSteps(f.relayed[seat].steps[:0], f.Avatars[seat], f.Tick, s.coming)
	for len(next) > 1 && next[len(next)-1] == next[len(next)-2] {
		next = next[:len(next)-1]
	}
	// A leap is for the samples to tell of: as a last step it would go on for ever.
	if slices.ContainsFunc(next, func(s step) bool { return pointOf(s.x, s.y).Len() > JumpPixels }) {
		next = next[:0]
	}
	f.relayed[seat] = relayedSteps{f.Tick, next}
}

// addCourses puts the other seats' steps in the update, if any are known.
func (s *Sender) addCourses(f *Frame) {
	if !s.settings.LookAhead {
		return
	}
	courses, known := s.message.relayed.value[:0], false
	for seat := range s.schema.Seats {
		var next steps
		if seat < len(f.relayed) && f.relayed[seat].tick == f.Tick {
			next = f.relayed[seat].steps
		}
		courses = append(courses, next)
		known = known || len(next) > 0 && unit.Seat(seat) != s.welcome.Seat
	}
	s.message.relayed.value, s.message.relayed.present = courses, known
}

// knowsCourse reports whether there are steps for a partner's avatar that start from its newest fix.
func (e *entity) knowsCourse() bool {
	return len(e.course.steps) > 0 && e.track.back(0).tick <= e.course.tick
}

// fixesKnowBetter reports whether a moment lies before the steps, and the fixes show how the avatar got there.
// Across a gap in those, the first step run backwards is the better guess.
func (e *entity) fixesKnowBetter(moment unit.FracTick) bool {
	t := &e.track
	adjacent := t.count > 1 && t.back(1).tick == t.back(0).tick-1
	return moment < unit.FracTick(e.course.tick) && (adjacent || t.resting(0))
}

// applyCourses takes those of an update, and eases each partner over to its new one.
// Steps are of no use without the place that they start from, so one whose sample was held back keeps the old.
func (r *Replica) applyCourses(now time.Duration) {
	m, moment := &r.message, r.easeMoment(now)
	for _, e := range r.entities.roster {
		if e.partner == unit.NoSeat || e.track.count == 0 || m.Tick <= e.course.tick {
			continue
		}
		if newest := e.track.back(0).tick; newest > m.Tick || newest < m.Tick && !e.track.resting(0) {
			continue
		}
		before := r.guess(e, moment)
		e.course = relayedSteps{m.Tick, append(e.course.steps[:0], m.relayed.value[e.partner]...)}
		e.ease = e.ease.Add(before.Sub(r.guess(e, moment)))
	}
}
