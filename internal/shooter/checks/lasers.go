package checks

import (
	"math"
	"slices"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

const (
	// sameLaserTicks is how many ticks apart a predicted laser and the host's laser can be and still count as the same
	// laser.
	sameLaserTicks = world.LaserCooldown / 2
	// fadeRounding is the fraction by which a laser's trail may fade too slowly.
	fadeRounding = 0.1
)

// shownLaser tracks how one seat's lasers have been drawn.
type shownLaser struct {
	checkedUntil world.Tick // the host's lasers up to this tick have been drawn, or need not be
	played       world.Tick // the tick on which the host fired the last laser that was drawn
	progress     float64    // the trail's progress in the previous frame, or +Inf if there was no trail
	start        world.Tick // the latest tick on which that trail can have been fired
	basis        world.Tick // the oldest confirmed tick from which that trail can have been predicted
	predicted    world.Tick // the last tick on which the client predicted a laser
}

// laserSubject returns the subject for a finding about a seat's laser.
func laserSubject(seat world.Seat) check.Subject {
	return check.Subject{Kind: "laser of seat " + check.Format(seat), MessageKind: "laser"}
}

// checkLasers checks that each laser that has reached the client is drawn exactly once, through the host's points.
func (c *checker) checkLasers() {
	// A laser can start and fade out during a long gap between frames.
	longGap := !c.Previous.Checked || max(world.Clock.FracTickAt(c.Elapsed), c.view.Time-c.Previous.Time) > world.LaserFade/2
	for seat := range world.Seat(world.Seats) {
		state := &c.lasers[seat]
		i := slices.IndexFunc(c.view.Lasers, func(l world.LaserTrail) bool { return l.Seat == seat })
		if i >= 0 {
			c.checkTrail(&c.view.Lasers[i], state)
		} else {
			// No laser is drawn, so the next laser to be drawn counts as newly started.
			state.progress = math.Inf(1)
		}
		if !c.Previous.Checked && c.History.FromRecording {
			state.predicted = c.ViewTick + protocol.InputRing // the client may have predicted a laser before the first recorded frame
		}
		// Lasers fired up to checkedUntil need not be drawn. Excuse those that a long gap may have hidden, and those
		// that are too old for the client to show.
		if longGap {
			state.checkedUntil = max(state.checkedUntil, c.NewestKnownTick(), c.ViewTick)
		}
		state.checkedUntil = max(state.checkedUntil, c.ViewTick-shooter.MaxLaserDelay)
		c.checkUnplayed(seat, state)
	}
}

// checkTrail checks that a drawn laser either matches a laser that the host fired, or is a valid prediction of the
// player's own laser.
func (c *checker) checkTrail(trail *world.LaserTrail, state *shownLaser) {
	subject := laserSubject(trail.Seat)
	// A trail's progress runs from 0 to 1 as it fades. If it has grown by less than the elapsed time implies, a new
	// laser has started. A recording's frame times are not exact, so there only a fall in the progress counts.
	expectedFade := float64(world.Clock.FracTickAt(c.Elapsed)) / world.LaserFade
	if c.History.FromRecording {
		expectedFade = 0
	}
	restarted := c.Previous.Checked && trail.Progress < state.progress+expectedFade*(1-fadeRounding)
	state.progress = trail.Progress
	if restarted || !c.Previous.Checked {
		// Note the latest tick on which this laser can have been fired, and the tick from which it would have been predicted.
		state.start = c.ViewTick + 1
		state.basis = min(c.Avatar.PreviousConfirmed, state.start-sameLaserTicks)
	}
	start := state.start
	// Find the host's newest laser through the same points, among those that the client can know of: up to its newest
	// update, or up to the trail's start if it predicts this seat's lasers.
	clientPredicts := trail.Seat == c.Seat && c.Settings.Prediction && c.Settings.ClockSync
	latestFiring := c.UpdateTick
	if clientPredicts {
		latestFiring = max(latestFiring, start)
	}
	matching := c.lastLaser(trail.Seat, latestFiring, func(l *hostLaser) bool { return slices.EqualFunc(l.Points, trail.Points, near) })
	switch {
	case matching != nil && (matching.Fired > state.played || !restarted):
		// The trail is a laser of the host's that is new, or is still fading.
		state.played = matching.Fired
		state.checkedUntil = max(state.checkedUntil, matching.Fired)
	case clientPredicts && (matching == nil || !c.Predictable(state.basis, start)):
		state.predicted = start // the trail is the client's prediction
		// Beyond the prediction limit, the predicted tick is earlier than the view's tick, so the trail cannot be
		// matched.
		if c.Predictable(state.basis, start) && start <= c.FurthestPredicted() {
			c.checkPredictedTrail(trail, start)
		}
	case matching != nil:
		c.Suspect(subject, "progress", "played", trail.Progress, "the laser fired on tick %d is drawn again, but a laser plays once and fades in %d ticks", matching.Fired, world.LaserFade)
	case c.History.Has(min(start, c.UpdateTick)-2*shooter.CosmeticLifetime) || !c.History.FromRecording && c.History.Oldest == c.History.First:
		// The history goes back far enough to have any laser that the client could be drawing.
		var points any = "none"
		if last := c.lastLaser(trail.Seat, latestFiring, func(*hostLaser) bool { return true }); last != nil {
			points = last.Points
		}
		c.Suspect(subject, "points", points, trail.Points, "the host has fired no laser through those points")
	}
}

// checkPredictedTrail checks the player's own predicted laser. Until the host's laser arrives, the prediction chains
// to the enemies as drawn, so only its first point must match the host's.
func (c *checker) checkPredictedTrail(trail *world.LaserTrail, start world.Tick) {
	fired := c.lastLaser(c.Seat, start, func(l *hostLaser) bool { return l.Fired > start-sameLaserTicks })
	switch {
	case fired == nil || !near(fired.Points[0], trail.Points[0]):
		c.Suspect(laserSubject(c.Seat), "exists", false, trail.Points, "the host fired no laser from that position by tick %d, although every input reached it in time", start)
	case c.cosmeticEventDelivered(fired.Fired):
		c.Suspect(laserSubject(c.Seat), "points", fired.Points, trail.Points, "the client still draws its predicted laser, although the host's laser has arrived")
	}
}

// lastLaser returns the seat's latest matching laser that the host fired on or before the given tick, or nil.
func (c *checker) lastLaser(seat world.Seat, until world.Tick, matches func(*hostLaser) bool) *hostLaser {
	for _, laser := range slices.Backward(c.room.Lasers) {
		if laser.Seat == seat && laser.Fired <= until && matches(laser) {
			return laser
		}
	}
	return nil
}

// checkUnplayed reports each of a seat's lasers that the client has received or should have predicted, but has not
// drawn.
func (c *checker) checkUnplayed(seat world.Seat, state *shownLaser) {
	for _, laser := range c.room.Lasers {
		if laser.Seat != seat || laser.Fired <= state.checkedUntil {
			continue
		}
		predicted := c.mustPredict(seat, laser.Fired)
		// The laser is not due yet if the client need not predict it and its event may not have arrived.
		if !predicted && (laser.Fired > c.UpdateTick || !c.cosmeticEventDelivered(laser.Fired)) {
			continue
		}
		state.checkedUntil = laser.Fired
		// A predicted laser plays instead of the host's laser, and a snapshot for a new round cancels it.
		replaced := state.predicted > 0 && laser.Fired <= state.predicted+sameLaserTicks
		if !replaced && len(c.Arrived.Snapshots) == 0 {
			c.Suspect(laserSubject(seat), "exists", laser.Points, "none", "the laser fired on tick %d was never drawn, although the client received it or should have predicted it", laser.Fired)
		}
	}
}
