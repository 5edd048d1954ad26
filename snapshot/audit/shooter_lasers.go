package audit

import (
	"math"
	"slices"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/world"
)

const (
	// sameLaser is how far from the tick that the player's own laser was guessed at the host's may be, and take its place.
	sameLaser = world.LaserCooldown / 2
	// fadeRounding is the part of a fade that a trail may fall behind by.
	fadeRounding = 0.1
)

// shownLaser is what one seat's lasers have shown.
type shownLaser struct {
	settled  world.Tick // the host's lasers up to this tick have played, or need not
	played   world.Tick // when the host fired the last one that was drawn
	progress float64    // of the trail in the last picture, or infinite for none
	start    world.Tick // the latest at which that trail can have been fired
	basis    world.Tick // the oldest word of the host's that a guess at it can rest on
	guessed  world.Tick // the last tick on which the client fired one by itself
}

func laserThing(seat world.Seat) Thing { return Thing{Kind: "laser of seat " + show(seat)} }

// checkLasers requires each laser that the client has been told of to play once, through the host's points.
func (c *Checker) checkLasers() {
	// A laser may have come and gone while nothing was drawn.
	skipped := !c.before.judged || world.Clock.MomentAt(c.Animated-c.before.animated) > world.LaserFade/2 || c.View.Moment > c.before.moment+world.LaserFade/2
	for seat := range world.Seat(world.Seats) {
		state := &c.shooter.lasers[seat]
		i := slices.IndexFunc(c.View.Lasers, func(l world.LaserTrail) bool { return l.Seat == seat })
		if i >= 0 {
			c.checkTrail(&c.View.Lasers[i], state)
		} else {
			state.progress = math.Inf(1)
		}
		if !c.before.judged && c.history.Sketchy {
			state.guessed = floor(c.View.Moment) + snapshot.InputRing // it may have, in frames that are not on hand
		}
		if skipped {
			state.settled = max(state.settled, c.known(), floor(c.View.Moment))
		}
		c.checkUnplayed(seat, state)
	}
}

func (c *Checker) checkTrail(trail *world.LaserTrail, state *shownLaser) {
	thing := laserThing(trail.Seat)
	// One that fades too slowly counts as played again.
	faded := float64(world.Clock.MomentAt(c.Animated-c.before.animated)) / world.LaserFade
	if c.history.Sketchy {
		faded = 0
	}
	restarted := c.before.judged && trail.Progress < state.progress+faded*(1-fadeRounding)
	state.progress = trail.Progress
	if restarted || !c.before.judged {
		state.start = floor(c.View.Moment) + 1
		state.basis = min(c.shooter.ship.earlier, state.start-sameLaser)
	}
	start := state.start
	guesses := trail.Seat == c.seat && c.settings.Prediction && c.settings.ClockSync
	until := c.Newest
	if guesses {
		until = max(until, start)
	}
	fired := c.lastLaser(trail.Seat, until, func(l *truth.Laser) bool { return slices.EqualFunc(l.Points, trail.Points, truth.Near) })
	switch {
	case fired != nil && (fired.Fired > state.played || !restarted):
		state.played = fired.Fired
		state.settled = max(state.settled, fired.Fired)
	case guesses && (fired == nil || !c.foreseeable(state.basis, start)):
		state.guessed = start
		if c.foreseeable(state.basis, start) {
			c.checkGuessedTrail(trail, start)
		}
	case fired != nil:
		c.found(differs(thing, "progress", "played", trail.Progress, "the one of tick %d is drawn again: a laser plays once, and fades in %d ticks", fired.Fired, world.LaserFade))
	case c.history.Has(min(start, c.Newest)-2*snapshot.CosmeticLife) || !c.history.Sketchy && c.history.Oldest == c.history.First:
		var points any = "none"
		if last := c.lastLaser(trail.Seat, until, func(*truth.Laser) bool { return true }); last != nil {
			points = last.Points
		}
		c.found(differs(thing, "points", points, trail.Points, "the host has fired no laser through those points"))
	}
}

// checkGuessedTrail takes a laser of the player's own, which leaps to the enemies where they are drawn until the host's word comes.
func (c *Checker) checkGuessedTrail(trail *world.LaserTrail, start world.Tick) {
	fired := c.lastLaser(c.seat, start, func(l *truth.Laser) bool { return l.Fired > start-sameLaser })
	switch {
	case fired == nil || !truth.Near(fired.Points[0], trail.Points[0]):
		c.found(differs(laserThing(c.seat), "exists", false, trail.Points, "the host fired none from there by tick %d, though every input reached it in time", start))
	case c.toldBriefly(fired.Fired):
		c.found(differs(laserThing(c.seat), "points", fired.Points, trail.Points, "the host's word on it has arrived"))
	}
}

// lastLaser returns a seat's last laser up to a tick that passes a test, or nil.
func (c *Checker) lastLaser(seat world.Seat, until world.Tick, test func(*truth.Laser) bool) *truth.Laser {
	for i := len(c.history.Lasers) - 1; i >= 0; i-- {
		if l := &c.history.Lasers[i]; l.Seat == seat && l.Fired <= until && test(l) {
			return l
		}
	}
	return nil
}

func (c *Checker) checkUnplayed(seat world.Seat, state *shownLaser) {
	for i := range c.history.Lasers {
		l := &c.history.Lasers[i]
		if l.Seat != seat || l.Fired <= state.settled {
			continue
		}
		predicted := seat == c.seat && c.shooter.ship.steady && c.Newest < l.Fired && l.Fired < floor(c.View.Moment)
		if !predicted && (l.Fired > c.Newest || !c.toldBriefly(l.Fired)) {
			continue
		}
		state.settled = l.Fired
		// One that the client has guessed at plays in its place, and a new round ends it.
		replaced := state.guessed > 0 && l.Fired <= state.guessed+sameLaser
		if !replaced && len(c.Arrived.Snapshots) == 0 {
			c.found(differs(laserThing(seat), "exists", l.Points, "none", "it was fired on tick %d, and the client knows of it", l.Fired))
		}
	}
}
