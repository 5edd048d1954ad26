package checks

import (
	"fmt"
	"math"
	"slices"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

var inputSubject = check.Subject{Kind: "input"}

// skills lists the abilities that fire once for each key press, and then have a cooldown.
var skills = [...]struct {
	name     string
	cooldown world.Tick
}{{"burst", world.BurstCooldown}, {"laser", world.LaserCooldown}}

// pressCounters returns the press counters of a world.Input, in the order of skills.
func pressCounters(input any) [len(skills)]world.Counter {
	presses := input.(world.Input).Presses
	return [...]world.Counter{presses.Burst, presses.Laser}
}

// inputTracker tracks a player's skill presses until the host acts on them, and the host's hits on the player's ship
// until they can be checked.
type inputTracker struct {
	// presses has, for each skill, the presses that the host has not acted on. Each is the stamp of the first input
	// that contains the press, or check.Never until that input is issued.
	presses [len(skills)][]world.Tick
	issuing bool
	used    host.InputUsed
	hits    []hit // kept until the frame before each hit is checked
}

// hit is a hit on the player's ship by an enemy volley.
type hit struct {
	tick   world.Tick
	volley world.VolleyID
	at     world.Point
}

// Observe implements [check.Checks]. It follows a player's controls across reconnects, and skill presses from the
// controls to the host's simulation. It collects the host's hits on the player's ship. It does nothing for a watcher.
func (c *checker) Observe(event protocol.Event, conn check.Connection) {
	if c.Seat == world.NoSeat {
		return
	}
	switch e := event.(type) {
	case *client.Welcomed:
		c.resumed = e.Resumed
	case *client.InputChanged:
		// A resumed connection starts with the controls that were held, but takes the press counters from the host's ship.
		input, held := e.Input.(world.Input), &c.room.held[c.Seat]
		held.Presses = input.Presses
		if c.resumed && input != *held {
			conn.Report(check.NewFinding(inputSubject, "controls", *held, input, "the controls that the player holds did not survive a reconnect"))
		}
		*held, c.resumed = input, false
		// Each skill key has a counter that changes when it is pressed. The press has no stamp (the tick that its
		// input is meant for) until the next input is issued.
		for i, counter := range pressCounters(e.Input) {
			if counter != pressCounters(e.Before)[i] {
				c.inputs.presses[i] = append(c.inputs.presses[i], check.Never)
			}
		}
	case *client.InputIssued:
		c.inputs.issued(e.Stamp)
	case *host.InputUsed:
		c.inputs.used = *e
	case *host.Stepped:
		frame := shooter.WorldFrame(e.Frame)
		c.checkPresses(frame, conn)
		if frame.Tick%conversionCheckInterval == 0 {
			checkHostConversion(e.Frame, conn)
		}
		c.inputs.hits = appendHits(c.inputs.hits, frame, c.Seat)
	}
}

// issued gives a newly issued input's stamp to the presses that have no stamp yet.
func (t *inputTracker) issued(stamp world.Tick) {
	// The first input is issued as soon as the clock is ready, and may predate the presses.
	if !t.issuing {
		t.issuing = true
		return
	}
	for _, presses := range t.presses {
		for i := range presses {
			// A press without a stamp holds check.Never, the largest tick, so min changes only those presses.
			presses[i] = min(presses[i], stamp)
		}
	}
}

// checkPresses checks that a skill fires when a press reaches a ship that is ready, and at no other time.
// It also checks that no key counts as pressed before the connection's first input, which has a stamp above 0.
// An input's stamp is the tick that the input is meant for.
func (c *checker) checkPresses(frame *world.Frame, conn check.Connection) {
	used, ship := c.inputs.used, &frame.Ships[c.Seat]
	if used.Tick != frame.Tick {
		return
	}
	if used.Stamp == 0 && c.History.Has(frame.Tick-1) {
		if before := c.History.Avatar(c.Seat, frame.Tick-1).(world.Ship); ship.Presses != before.Presses {
			conn.Report(check.NewFinding(inputSubject, "presses", ship.Presses, before.Presses, "the host counted a key press before any input had arrived").WithClass(Misfire))
		}
	}
	// For each skill, presses holds the stamps of the inputs that carry the presses which the host has not used yet.
	for i, cooldownLeft := range [len(skills)]world.Tick{ship.BurstWait, ship.LaserWait} {
		skill, presses := skills[i], c.inputs.presses[i]
		// A skill has just fired if its cooldown is full, unless the ship is not flying: the cooldown may then stand still.
		subject, fired := check.Subject{Kind: skill.name}, ship.Flying && cooldownLeft == skill.cooldown
		if fired && len(presses) == 0 {
			conn.Report(check.NewFinding(subject, "fired", true, "no press", "the host fired the skill on the input stamped %d, but the player had not pressed it", used.Stamp).WithClass(Misfire))
		}
		// After the client's clock steps back, the host may use the older of two inputs with the same stamp.
		if !fired && used.Stamp <= conn.Reissued() {
			continue
		}
		// Remove the presses that the host's input includes. A press whose input was issued twice may have been lost.
		maybeReplaced := len(presses) > 0 && presses[0] <= conn.Reissued()
		pending := slices.DeleteFunc(presses, func(stamp world.Tick) bool { return stamp <= used.Stamp })
		// The press counter wraps, so a whole cycle of presses between two inputs looks like no press.
		pressesUsed := len(presses) - len(pending)
		if !fired && !maybeReplaced && pressesUsed%(1<<world.CounterBits) > 0 && ship.Flying && cooldownLeft == 0 {
			conn.Report(check.NewFinding(subject, "fired", false, "pressed", "the skill did not fire, although the ship was ready and the host used the input stamped %d, which includes the press", used.Stamp).WithClass(Misfire))
		}
		c.inputs.presses[i] = pending
	}
}

// appendHits appends the frame's hits on the ship in the given seat.
func appendHits(hits []hit, frame *world.Frame, seat world.Seat) []hit {
	for _, h := range frame.ShipHits {
		if h.Seat == seat {
			hits = append(hits, hit{frame.Tick, h.Volley, frame.Ships[seat].Pos.Point()})
		}
	}
	return hits
}

// checkHits checks that the frame shows each shot that hits the player's ship on the next tick. Unlike checkVolleys, it
// starts from the host's collisions. A missing shot is reported if its volley has reached the client, or if it should
// have: a wind-up must announce a volley world.LookAhead ticks before it can hit.
func (c *checker) checkHits() {
	tick := c.ViewTick + 1
	for ; len(c.inputs.hits) > 0 && c.inputs.hits[0].tick <= tick; c.inputs.hits = c.inputs.hits[1:] {
		h := c.inputs.hits[0]
		v := c.room.volley(h.volley)
		// Skip a hit that is already past or whose volley is forgotten. Only reliable events with clock sync promise to show every shot.
		if h.tick < tick || v == nil || !c.Settings.ReliableEvents || !c.Settings.ClockSync || showsHit(c.view, h) {
			continue
		}
		// The view is close enough to the newest update that the host should have announced the volley by that update.
		withinLookAhead := tick-c.UpdateTick < world.LookAhead-c.Delivery.UpdateInterval()
		// If the client already has the update for the hit's tick, its view is behind the host, and the removal has
		// erased the bullet.
		if c.UpdateTick < h.tick && (c.volleyDelivered(v) || withinLookAhead && v.Announced > c.UpdateTick) {
			c.Report(check.NewFinding(volleySubject(v.ID, v.Pattern), "hit", fmt.Sprintf("at %s on tick %d", check.Format(h.at), h.tick), "drew nothing there",
				"the frame before the hit did not show the shot, although it was only %d ticks ahead of the newest update and the link had lost nothing of the volley", tick-c.UpdateTick).WithClass(UnexplainedHit))
		}
	}
}

// showsHit reports whether a view draws a bullet, wind-up or beam of the hit's volley that is about to touch the ship.
func showsHit(view *world.View, h hit) bool {
	hitDistance := world.BulletRadius.Pixels() + world.KindShip.Radius().Pixels() + positionTolerance
	ticksUntilHit := float64(world.FracTick(h.tick) - view.Time)
	// The cross product gives the distance from the point of the hit to the beam's line.
	beamHits := func(from world.Point, radians float64) bool {
		sin, cos := math.Sincos(radians)
		off := h.at.Sub(from)
		return math.Abs(off.X*sin-off.Y*cos) <= world.BeamRadius.Pixels()+hitDistance
	}
	// A bullet is moved on to the hit's tick. A wind-up (the warning before a shot) counts if the shot starts on the
	// ship, or is a beam that is aimed at the ship.
	return slices.ContainsFunc(view.Bullets, func(b world.Bullet) bool {
		return b.Volley == h.volley && b.Pos.Add(b.Velocity.Scale(ticksUntilHit)).Sub(h.at).Len() <= hitDistance
	}) || slices.ContainsFunc(view.WindUps, func(w world.WindUp) bool {
		return w.Volley == h.volley && (w.Origin.Sub(h.at).Len() <= hitDistance || w.Pattern == world.BossBeam && beamHits(w.Origin, w.Angle.Radians()))
	}) || slices.ContainsFunc(view.Beams, func(b world.Beam) bool {
		return b.Volley == h.volley && beamHits(b.From, heading(&b))
	})
}

// conversionCheckInterval is the ticks between checks of the host's conversion. It is shorter than any state of an entity.
const conversionCheckInterval = 4
