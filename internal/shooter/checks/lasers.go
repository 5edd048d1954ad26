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
	// sameLaserTicks is how far from the tick that the player's own laser was guessed at the host's may be, and take its place.
	sameLaserTicks = world.LaserCooldown / 2
	// fadeRounding is the part of a fade that a trail may fall behind by.
	fadeRounding = 0.1
)

// shownLaser is what one seat's lasers have shown.
type shownLaser struct {
	checkedUntil world.Tick // the host's lasers up to this tick have played, or need not
	played       world.Tick // when the host fired the last one that was drawn
	progress     float64    // of the trail in the last picture, or infinite for none
	start        world.Tick // the latest at which that trail can have been fired
	basis        world.Tick // the oldest word of the host's that a guess at it can rest on
	predicted    world.Tick // the last tick on which the client fired one by itself
}

func laserSubject(seat world.Seat) check.Subject {
	return check.Subject{Kind: "laser of seat " + check.Format(seat), MessageKind: "laser"}
}

// checkLasers requires each laser that the client has been told of to play once, through the host's points.
func (c *checker) checkLasers() {
	// A laser may have come and gone while nothing was drawn.
	skipped := !c.Previous.Checked || world.Clock.FracTickAt(c.ClientTime-c.Previous.ClientTime) > world.LaserFade/2 || c.view.Time > c.Previous.Time+world.LaserFade/2
	for seat := range world.Seat(world.Seats) {
		state := &c.lasers[seat]
		i := slices.IndexFunc(c.view.Lasers, func(l world.LaserTrail) bool { return l.Seat == seat })
		if i >= 0 {
			c.checkTrail(&c.view.Lasers[i], state)
		} else {
			state.progress = math.Inf(1)
		}
		if !c.Previous.Checked && c.History.FromRecording {
			state.predicted = check.FloorTick(c.view.Time) + protocol.InputRing // it may have, in frames that are not on hand
		}
		if skipped {
			state.checkedUntil = max(state.checkedUntil, c.NewestKnownTick(), check.FloorTick(c.view.Time))
		}
		c.checkUnplayed(seat, state)
	}
}

func (c *checker) checkTrail(trail *world.LaserTrail, state *shownLaser) {
	thing := laserSubject(trail.Seat)
	// One that fades too slowly counts as played again.
	faded := float64(world.Clock.FracTickAt(c.ClientTime-c.Previous.ClientTime)) / world.LaserFade
	if c.History.FromRecording {
		faded = 0
	}
	restarted := c.Previous.Checked && trail.Progress < state.progress+faded*(1-fadeRounding)
	state.progress = trail.Progress
	if restarted || !c.Previous.Checked {
		state.start = check.FloorTick(c.view.Time) + 1
		state.basis = min(c.Avatar.PreviousConfirmed, state.start-sameLaserTicks)
	}
	start := state.start
	guesses := trail.Seat == c.Seat && c.Settings.Prediction && c.Settings.ClockSync
	until := c.UpdateTick
	if guesses {
		until = max(until, start)
	}
	fired := c.lastLaser(trail.Seat, until, func(l *hostLaser) bool { return slices.EqualFunc(l.Points, trail.Points, near) })
	switch {
	case fired != nil && (fired.Fired > state.played || !restarted):
		state.played = fired.Fired
		state.checkedUntil = max(state.checkedUntil, fired.Fired)
	case guesses && (fired == nil || !c.Predictable(state.basis, start)):
		state.predicted = start
		// Beyond its reach a prediction is of an earlier tick than the picture.
		if c.Predictable(state.basis, start) && start <= c.Delivery.AvatarTick+c.Settings.MaxPrediction() {
			c.checkPredictedTrail(trail, start)
		}
	case fired != nil:
		c.Report(check.NewFinding(thing, "progress", "played", trail.Progress, "the one of tick %d is drawn again: a laser plays once, and fades in %d ticks", fired.Fired, world.LaserFade))
	case c.History.Has(min(start, c.UpdateTick)-2*shooter.CosmeticLifetime) || !c.History.FromRecording && c.History.Oldest == c.History.First:
		var points any = "none"
		if last := c.lastLaser(trail.Seat, until, func(*hostLaser) bool { return true }); last != nil {
			points = last.Points
		}
		c.Report(check.NewFinding(thing, "points", points, trail.Points, "the host has fired no laser through those points"))
	}
}

// checkPredictedTrail takes a laser of the player's own, which leaps to the enemies where they are drawn until the host's word comes.
func (c *checker) checkPredictedTrail(trail *world.LaserTrail, start world.Tick) {
	fired := c.lastLaser(c.Seat, start, func(l *hostLaser) bool { return l.Fired > start-sameLaserTicks })
	switch {
	case fired == nil || !near(fired.Points[0], trail.Points[0]):
		c.Report(check.NewFinding(laserSubject(c.Seat), "exists", false, trail.Points, "the host fired none from there by tick %d, though every input reached it in time", start))
	case c.cosmeticEventDelivered(fired.Fired):
		c.Report(check.NewFinding(laserSubject(c.Seat), "points", fired.Points, trail.Points, "the host's word on it has arrived"))
	}
}

// lastLaser returns a seat's last laser up to a tick that passes a test, or nil.
func (c *checker) lastLaser(seat world.Seat, until world.Tick, test func(*hostLaser) bool) *hostLaser {
	for i := len(c.room.Lasers) - 1; i >= 0; i-- {
		if l := &c.room.Lasers[i]; l.Seat == seat && l.Fired <= until && test(l) {
			return l
		}
	}
	return nil
}

func (c *checker) checkUnplayed(seat world.Seat, state *shownLaser) {
	for i := range c.room.Lasers {
		l := &c.room.Lasers[i]
		if l.Seat != seat || l.Fired <= state.checkedUntil {
			continue
		}
		predicted := seat == c.Seat && c.Avatar.Steady && c.UpdateTick < l.Fired && l.Fired < check.FloorTick(c.view.Time)
		if !predicted && (l.Fired > c.UpdateTick || !c.cosmeticEventDelivered(l.Fired)) {
			continue
		}
		state.checkedUntil = l.Fired
		// One that the client has guessed at plays in its place, and a new round ends it.
		replaced := state.predicted > 0 && l.Fired <= state.predicted+sameLaserTicks
		if !replaced && len(c.Arrived.Snapshots) == 0 {
			c.Report(check.NewFinding(laserSubject(seat), "exists", l.Points, "none", "it was fired on tick %d, and the client knows of it", l.Fired))
		}
	}
}
