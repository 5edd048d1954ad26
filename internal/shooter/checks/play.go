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

// skill is a key that acts once.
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

// inputTracker follows a player's presses to the host, and the host's hits back to the player's pictures.
type inputTracker struct {
	// presses has, for each skill, the stamp of the input that first holds each press that the host has yet to act on.
	presses [len(skills)][]world.Tick
	issuing bool
	used    host.InputUsed
	hits    []hit // until the picture before each is judged
}

type hit struct {
	tick   world.Tick
	volley world.VolleyID
	at     world.Point
}

func (c *checker) Observe(event protocol.Event, witness check.Connection) {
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
		c.checkPresses(f, witness)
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

func (p *inputTracker) issued(stamp world.Tick) {
	// The first input is made when the clock becomes ready, too late for anything new.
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

// checkPresses requires a skill to fire when a press reaches a ship that is ready, and at no other time.
func (c *checker) checkPresses(f *world.Frame, witness check.Connection) {
	used, ship := c.inputs.used, &f.Ships[c.Seat]
	if used.Tick != f.Tick {
		return
	}
	for i := range skills {
		s, presses := &skills[i], c.inputs.presses[i]
		// The wait of a ship that does not fly may stand still.
		thing, fired := check.Subject{Kind: s.name}, ship.Flying && s.wait(ship) == s.cooldown
		if fired && len(presses) == 0 {
			witness.Report(check.NewFinding(thing, "fired", true, "no press", "the host fired it by the input stamped %d", used.Stamp).WithClass(Misfire))
		}
		// Where the clock has stepped back, the host may be using the input that the stamp had first.
		if !fired && used.Stamp <= witness.Reissued() {
			continue
		}
		doubtful := len(presses) > 0 && presses[0] <= witness.Reissued()
		left := slices.DeleteFunc(presses, func(stamp world.Tick) bool { return stamp <= used.Stamp })
		// The counter wraps, so that many presses in one gap are none.
		arrived := len(presses) - len(left)
		if !fired && !doubtful && arrived%(1<<world.CounterBits) > 0 && ship.Flying && s.wait(ship) == 0 {
			witness.Report(check.NewFinding(thing, "fired", false, "pressed", "the ship was ready, and the host has used the input stamped %d, which follows the press", used.Stamp).WithClass(Misfire))
		}
		c.inputs.presses[i] = left
	}
}

func appendHits(hits []hit, f *world.Frame, seat world.Seat) []hit {
	for _, h := range f.ShipHits {
		if h.Seat == seat {
			hits = append(hits, hit{f.Tick, h.Volley, f.Ships[seat].Pos.Point()})
		}
	}
	return hits
}

// checkHits holds the picture against the hits of the tick that follows it. Unlike the check of
// volleys it goes by the host's collision, and by the promise of the wind-up.
func (c *checker) checkHits() {
	tick := check.FloorTick(c.view.Time) + 1
	for ; len(c.inputs.hits) > 0 && c.inputs.hits[0].tick <= tick; c.inputs.hits = c.inputs.hits[1:] {
		h := c.inputs.hits[0]
		v := c.room.volley(h.volley)
		if h.tick < tick || v == nil || !c.Settings.ReliableEvents || !c.Settings.ClockSync || showsHit(c.view, h) {
			continue
		}
		withinPromise := tick-c.UpdateTick < world.LookAhead-c.Delivery.UpdateInterval()
		// A removal that is known already has taken the bullet off the screen: the picture is behind the host.
		if c.UpdateTick < h.tick && (c.volleyDelivered(v) || withinPromise && v.Announced > c.UpdateTick) {
			c.Report(check.NewFinding(volleySubject(v.ID, v.Pattern), "hit", fmt.Sprintf("at %s on tick %d", check.Format(h.at), h.tick), "drew nothing there",
				"the picture before it was %d ticks ahead of its newest update, and the link had lost nothing of the volley", tick-c.UpdateTick).WithClass(UnexplainedHit))
		}
	}
}

// showsHit reports whether a view has a part of the volley about to touch the ship.
func showsHit(view *world.View, h hit) bool {
	reach := world.BulletRadius.Pixels() + world.KindShip.Radius().Pixels() + positionTolerance
	ahead := float64(world.FracTick(h.tick) - view.Time)
	burns := func(from world.Point, radians float64) bool {
		sin, cos := math.Sincos(radians)
		off := h.at.Sub(from)
		return math.Abs(off.X*sin-off.Y*cos) <= world.BeamRadius.Pixels()+reach
	}
	return slices.ContainsFunc(view.Bullets, func(b world.Bullet) bool {
		return b.Volley == h.volley && b.Pos.Add(b.Velocity.Scale(ahead)).Sub(h.at).Len() <= reach
	}) || slices.ContainsFunc(view.WindUps, func(w world.WindUp) bool {
		return w.Volley == h.volley && (w.Origin.Sub(h.at).Len() <= reach || w.Pattern == world.BossBeam && burns(w.Origin, w.Angle.Radians()))
	}) || slices.ContainsFunc(view.Beams, func(b world.Beam) bool {
		return b.Volley == h.volley && burns(b.From, heading(&b))
	})
}
