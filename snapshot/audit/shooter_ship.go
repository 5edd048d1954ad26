package audit

import (
	"math"

	"ghostfire/snapshot"
	"ghostfire/world"
)

// shooter is what the checks of the shooter's own things remember.
type shooter struct {
	ship    ownShip
	volleys volleyCheck
	lasers  [world.Seats]shownLaser
	deaths  []death
	targets [2][]target // in this picture, and in the last
}

type ownShip struct {
	judged    bool // in the last picture
	steady    bool // its prediction neither held nor caught up
	confirmed world.Tick
	earlier   world.Tick // confirmed, in the last picture
	issued    world.Tick // the furthest that its inputs can have got before its clock last stepped back
	off       float64
}

const (
	shipStride = float64(world.ShipSpeed) / world.TickRate
	// leastClockStep is more ticks than a clock that slews can lose between two pictures.
	leastClockStep = 0.2
	// easeDelay is the ticks after which a word of the host's can still add to the ease of the player's ship.
	easeDelay = 3
)

func (c *Checker) checkShooter() {
	if c.seat != world.NoSeat {
		c.checkShip()
	}
	c.checkVolleys()
	c.checkLasers()
	c.checkEffects()
}

// predicts reports whether a sprite is the player's own ship, moved by prediction.
func (c *Checker) predicts(s *world.Sprite) bool {
	return c.settings.Prediction && c.seat != world.NoSeat && s.Seat == c.seat
}

// foreseeable reports whether the client could know its own ship on a tick, from the host's word on an earlier one.
func (c *Checker) foreseeable(after, until world.Tick) bool {
	return c.settings.ClockSync && c.Reissued <= after && c.history.Foreseeable(c.seat, after, until)
}

// furthestPredicted returns the tick at which prediction holds.
func (c *Checker) furthestPredicted() world.Tick {
	return c.delivery.ship + c.settings.PredictionReach()
}

// checkShip holds the player's own ship to the host's exactly, unless an input came late or the host stepped in.
func (c *Checker) checkShip() {
	state, confirmed := &c.shooter.ship, c.delivery.ship
	was := *state
	*state = ownShip{confirmed: confirmed, earlier: was.confirmed, issued: was.issued}

	// The input of the picture's tick may be a moment from being made, or one further if the clock is behind.
	tick := floor(c.View.Moment)
	expected := c.before.moment + world.Clock.MomentAt(c.Animated-c.before.animated)
	if !c.before.judged {
		state.issued = tick + 2 // a smaller step back takes no input back
	} else if c.View.Moment < expected-leastClockStep && !c.history.Sketchy {
		state.issued = floor(expected)
	}
	last := min(max(tick, confirmed+1, state.issued), c.furthestPredicted())
	first := min(max(tick-1, confirmed), last)
	woke := !c.before.judged || c.View.Moment > c.before.moment+2
	if woke {
		first = confirmed
	}
	// A recording has too little of the ship to tell its tick by, so only a picture that leaves no doubt counts.
	if c.history.Sketchy {
		first = last
		if last > tick && c.settings.Prediction || confirmed < c.Newest {
			return
		}
	}
	// So far ahead, the inputs that follow the host's word have been overwritten.
	if c.settings.Prediction && tick+1 >= confirmed+snapshot.InputRing {
		return
	}
	if confirmed == 0 || !c.history.Has(confirmed) || c.settings.Prediction && !c.foreseeable(confirmed, last) {
		return
	}
	sprite := c.View.ShipSprite(c.seat)
	if sprite == nil {
		return
	}
	place, agrees := c.nearestPrediction(sprite, first, last)
	if !agrees {
		c.reportShip(sprite, max(first, min(tick, last)))
		return
	}
	if !c.settings.Prediction {
		return
	}
	state.judged = c.foreseeable(confirmed-easeDelay, last)
	state.off = sprite.Pos.Sub(place).Len()
	state.steady = !woke && confirmed < tick && tick+1 < c.furthestPredicted()
	allowed := was.off*c.faded(snapshot.ShipEase) + 2*rounding
	if !was.steady || !state.steady {
		allowed += shipStride * float64(confirmed-was.confirmed+2)
	}
	if was.judged && !(state.off <= allowed) {
		c.foundInOwn(differs(entity(sprite.ID, sprite.Kind), "position", place, sprite.Pos,
			"it is the player's own, and %.1f px off, though every input since tick %d reached the host in time", state.off, confirmed))
	}
}

// nearestPrediction looks for the ticks on which the host's ship was the view's, and returns where the nearest would be drawn.
func (c *Checker) nearestPrediction(sprite *world.Sprite, first, last world.Tick) (place world.Point, agrees bool) {
	life, nearest := c.history.Life(sprite.ID), math.Inf(1)
	for tick := first; tick <= last; tick++ {
		ship := *c.history.Ship(c.seat, tick)
		if life.On(tick) == nil || !c.sameShip(ship) {
			continue
		}
		// Between two inputs the ship flies on by the controls as they are now.
		next := ship
		next.Step(tick+1, c.View.Controls)
		step := next.Pos.Sub(ship.Pos).Point()
		share := max(0, min(1, float64(c.View.Moment)-float64(tick)))
		if tick == c.furthestPredicted() {
			share, next = 0, ship
		}
		at := life.Pos(tick).Add(step.Scale(share))
		turned := c.View.Ship.Heading == next.Heading && sprite.Angle == next.Heading.Angle()
		if off := sprite.Pos.Sub(at).Len(); (turned || !c.settings.Prediction || c.history.Sketchy) && (!agrees || off < nearest) {
			place, nearest, agrees = at, off, true
		}
	}
	return place, agrees
}

// sameShip leaves the heading to its caller if prediction turns it.
func (c *Checker) sameShip(host world.Ship) bool {
	shown := c.View.Ship
	if c.settings.Prediction {
		shown.Heading = host.Heading
	}
	return shown == host
}

func (c *Checker) reportShip(sprite *world.Sprite, tick world.Tick) {
	const why = "it is the player's own ship on tick %d, which follows from the host's word on tick %d and from inputs that came in time"
	thing, host := entity(sprite.ID, sprite.Kind), *c.history.Ship(c.seat, tick)
	differences := snapshot.Differences(0, host, c.View.Ship)
	for _, d := range differences {
		if d.Field == "pos" {
			d.Host, d.Client = show(host.Pos.Point()), show(c.View.Ship.Pos.Point())
		}
		c.foundInOwn(differs(thing, d.Field, d.Host, d.Client, why, tick, c.delivery.ship))
	}
	if len(differences) == 0 {
		c.foundInOwn(differs(thing, "angle", host.Heading.Angle(), sprite.Angle, why, tick, c.delivery.ship))
	}
}

func (c *Checker) foundInOwn(f *Finding) {
	f.own = true
	c.found(f)
}
