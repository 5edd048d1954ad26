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

// skill is an ability that fires once for each key press, and then has a cooldown.
type skill struct {
	name     string
	cooldown world.Tick
	presses  func(world.Presses) world.Counter
	wait     func(*world.Ship) world.Tick
}

var skills = [...]skill{
	{"burst", world.BurstCooldown, func(p world.Presses) world.Counter { return p.Burst }, func(s *world.Ship) world.Tick { return s.BurstWait }},
	{"laser", world.LaserCooldown, func(p world.Presses) world.Counter { return p.Laser }, func(s *world.Ship) world.Tick { return s.LaserWait }},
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

func (c *checker) Observe(event protocol.Event, conn check.Connection) {
	if c.Seat == world.NoSeat {
		return
	}
	switch e := event.(type) {
	case *client.InputChanged:
		c.inputs.inputChanged(e.Before.(world.Input), e.Input.(world.Input))
	case *client.InputIssued:
		c.inputs.issued(e.Stamp)
	case *host.InputUsed:
		c.inputs.used = *e
	case *host.Stepped:
		f := shooter.WorldFrame(e.Frame)
		c.checkPresses(f, conn)
		if f.Tick%conversionCheckInterval == 0 {
			checkHostConversion(e.Frame, conn)
		}
		c.inputs.hits = appendHits(c.inputs.hits, f, c.Seat)
	}
}

func (p *inputTracker) inputChanged(before, now world.Input) {
	for i := range skills {
		if skills[i].presses(now.Presses) != skills[i].presses(before.Presses) {
			p.presses[i] = append(p.presses[i], check.Never)
		}
	}
}

// issued gives a newly issued input's stamp to the presses that have no stamp yet.
func (p *inputTracker) issued(stamp world.Tick) {
	// The first input is issued as soon as the clock is ready, and may predate the presses.
	if !p.issuing {
		p.issuing = true
		return
	}
	for _, presses := range p.presses {
		for i := range presses {
			presses[i] = min(presses[i], stamp)
		}
	}
}

// checkPresses checks that a skill fires when a press reaches a ship that is ready, and at no other time.
func (c *checker) checkPresses(f *world.Frame, conn check.Connection) {
	used, ship := c.inputs.used, &f.Ships[c.Seat]
	if used.Tick != f.Tick {
		return
	}
	for i := range skills {
		s, presses := &skills[i], c.inputs.presses[i]
		// The cooldown may stand still while the ship is not flying.
		subject, fired := check.Subject{Kind: s.name}, ship.Flying && s.wait(ship) == s.cooldown
		if fired && len(presses) == 0 {
			conn.Report(check.NewFinding(subject, "fired", true, "no press", "the host fired the skill on the input stamped %d, but the player had not pressed it", used.Stamp).WithClass(Misfire))
		}
		// After the client's clock steps back, the host may use the older of two inputs with the same stamp.
		if !fired && used.Stamp <= conn.Reissued() {
			continue
		}
		doubtful := len(presses) > 0 && presses[0] <= conn.Reissued()
		left := slices.DeleteFunc(presses, func(stamp world.Tick) bool { return stamp <= used.Stamp })
		// The press counter wraps, so a whole cycle of presses between two inputs looks like no press.
		arrived := len(presses) - len(left)
		if !fired && !doubtful && arrived%(1<<world.CounterBits) > 0 && ship.Flying && s.wait(ship) == 0 {
			conn.Report(check.NewFinding(subject, "fired", false, "pressed", "the skill did not fire, although the ship was ready and the host used the input stamped %d, which includes the press", used.Stamp).WithClass(Misfire))
		}
		c.inputs.presses[i] = left
	}
}

// appendHits appends the frame's hits on the ship in the given seat.
func appendHits(hits []hit, f *world.Frame, seat world.Seat) []hit {
	for _, h := range f.ShipHits {
		if h.Seat == seat {
			hits = append(hits, hit{f.Tick, h.Volley, f.Ships[seat].Pos.Point()})
		}
	}
	return hits
}

// checkHits checks that the frame shows each shot that hits the player's ship on the next tick. Unlike checkVolleys,
// it starts from the host's collisions. It also relies on the guarantee that a wind-up announces a volley
// world.LookAhead ticks before it can hit.
func (c *checker) checkHits() {
	tick := check.FloorTick(c.view.Time) + 1
	for ; len(c.inputs.hits) > 0 && c.inputs.hits[0].tick <= tick; c.inputs.hits = c.inputs.hits[1:] {
		h := c.inputs.hits[0]
		v := c.room.volley(h.volley)
		if h.tick < tick || v == nil || !c.Settings.ReliableEvents || !c.Settings.ClockSync || showsHit(c.view, h) {
			continue
		}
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
	reach := world.BulletRadius.Pixels() + world.KindShip.Radius().Pixels() + positionTolerance
	ahead := float64(world.FracTick(h.tick) - view.Time)
	beamHits := func(from world.Point, radians float64) bool {
		sin, cos := math.Sincos(radians)
		off := h.at.Sub(from)
		return math.Abs(off.X*sin-off.Y*cos) <= world.BeamRadius.Pixels()+reach
	}
	return slices.ContainsFunc(view.Bullets, func(b world.Bullet) bool {
		return b.Volley == h.volley && b.Pos.Add(b.Velocity.Scale(ahead)).Sub(h.at).Len() <= reach
	}) || slices.ContainsFunc(view.WindUps, func(w world.WindUp) bool {
		return w.Volley == h.volley && (w.Origin.Sub(h.at).Len() <= reach || w.Pattern == world.BossBeam && beamHits(w.Origin, w.Angle.Radians()))
	}) || slices.ContainsFunc(view.Beams, func(b world.Beam) bool {
		return b.Volley == h.volley && beamHits(b.From, heading(&b))
	})
}

// conversionCheckInterval is the ticks between checks of the host's conversion. It is shorter than any state of an entity.
const conversionCheckInterval = 4
