package audit

import (
	"fmt"
	"math"
	"slices"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/world"
)

// skill is a key that acts once.
type skill struct {
	name     string
	cooldown world.Tick
	pressed  func(world.Intent) bool
	wait     func(*world.Ship) world.Tick
}

var skills = [...]skill{
	{"burst", world.BurstCooldown, func(in world.Intent) bool { return in.Burst }, func(s *world.Ship) world.Tick { return s.BurstWait }},
	{"laser", world.LaserCooldown, func(in world.Intent) bool { return in.Laser }, func(s *world.Ship) world.Tick { return s.LaserWait }},
}

// play follows a player's presses to the host, and the host's hits back to the player's pictures.
type play struct {
	// presses has, for each skill, the stamp of the input that first holds each press that the host has yet to act on.
	presses [len(skills)][]world.Tick
	hits    []hit
}

type hit struct {
	tick   world.Tick
	volley world.VolleyID
	at     world.Point
}

func (p *play) steered(intent world.Intent) {
	for i := range skills {
		if skills[i].pressed(intent) {
			p.presses[i] = append(p.presses[i], truth.Never)
		}
	}
}

func (p *play) issued(stamp world.Tick) {
	for _, presses := range p.presses {
		for i := range presses {
			presses[i] = min(presses[i], stamp)
		}
	}
}

// checkPresses requires a skill to fire when a press reaches a ship that is ready, and at no other time.
func (c *connection) checkPresses(f *world.Frame) {
	used, ship := c.inputs.used, &f.Ships[c.welcome.Seat]
	if used.Tick != f.Tick {
		return
	}
	for i := range skills {
		s, presses := &skills[i], c.play.presses[i]
		thing, fired := Thing{Kind: s.name}, s.wait(ship) == s.cooldown
		if fired && len(presses) == 0 {
			c.file(differs(thing, "fired", true, "no press", "the host fired it by the input stamped %d", used.Stamp).as(Misfire))
		}
		// Where the clock has stepped back, the host may be using the input that the stamp had first.
		if !fired && used.Stamp <= c.receipts.reissued {
			continue
		}
		doubtful := len(presses) > 0 && presses[0] <= c.receipts.reissued
		left := slices.DeleteFunc(presses, func(stamp world.Tick) bool { return stamp <= used.Stamp })
		// The counter wraps, so that many presses in one gap are none.
		arrived := len(presses) - len(left)
		if !fired && !doubtful && arrived%(1<<world.CounterBits) > 0 && ship.Flying && s.wait(ship) == 0 {
			c.file(differs(thing, "fired", false, "pressed", "the ship was ready, and the host has used the input stamped %d, which follows the press", used.Stamp).as(Misfire))
		}
		c.play.presses[i] = left
	}
}

// noteHits keeps the hits on the player's ship until the picture before each is judged.
func (c *connection) noteHits(f *world.Frame) {
	for _, h := range f.Hits {
		if h.Seat == c.welcome.Seat {
			c.play.hits = append(c.play.hits, hit{f.Tick, h.Volley, f.Ships[h.Seat].Pos.Point()})
		}
	}
}

// checkHits holds the picture just judged against the hits of the tick that follows it. Unlike the check of
// volleys it goes by the host's collision, and by the promise of the wind-up.
func (c *connection) checkHits(p *Picture) {
	tick := floor(p.View.Moment) + 1
	for ; len(c.play.hits) > 0 && c.play.hits[0].tick <= tick; c.play.hits = c.play.hits[1:] {
		h := c.play.hits[0]
		v := c.room.History.Volley(h.volley)
		if h.tick < tick || v == nil || !c.welcome.Settings.SafeVolleys || !c.welcome.Settings.ClockSync || showsHit(&p.View, h) {
			continue
		}
		withinPromise := tick-p.Newest < world.WindUpTicks-ticksBetween(c.welcome.Settings.UpdateRate)
		// A removal that is known already has taken the bullet off the screen: the picture is behind the host.
		if p.Newest < h.tick && (c.checker.toldOfVolley(v) || withinPromise && v.Announced > p.Newest) {
			c.found(differs(volleyThing(v.ID, v.Pattern), "hit", fmt.Sprintf("at %s on tick %d", show(h.at), h.tick), "drew nothing there",
				"the picture before it was %d ticks ahead of its newest update, and the link had lost nothing of the volley", tick-p.Newest).as(UnexplainedHit))
		}
	}
}

// showsHit reports whether a view has a part of the volley about to touch the ship.
func showsHit(view *world.View, h hit) bool {
	reach := world.BulletRadius.Pixels() + world.KindShip.Radius().Pixels() + truth.SamePlace
	ahead := float64(world.Moment(h.tick) - view.Moment)
	burns := func(from world.Point, radians float64) bool {
		sin, cos := math.Sincos(radians)
		off := h.at.Sub(from)
		return math.Abs(off.X*sin-off.Y*cos) <= world.BeamRadius.Pixels()+reach
	}
	return slices.ContainsFunc(view.Bullets, func(b world.Bullet) bool {
		return b.Volley == h.volley && b.Pos.Add(b.Step.Scale(ahead)).Sub(h.at).Len() <= reach
	}) || slices.ContainsFunc(view.WindUps, func(w world.WindUp) bool {
		return w.Volley == h.volley && (w.Origin.Sub(h.at).Len() <= reach || w.Pattern == world.BossBeam && burns(w.Origin, w.Angle.Radians()))
	}) || slices.ContainsFunc(view.Beams, func(b world.Beam) bool {
		return b.Volley == h.volley && burns(b.From, truth.Heading(&b))
	})
}

// checkCorrection requires a late input, or the host's own doing, behind each correction of the player's ship.
func (c *connection) checkCorrection(e *snapshot.Corrected) {
	if c.welcome.Settings.ClockSync && c.receipts.reissued <= c.confirmed && c.room.History.Foreseeable(c.welcome.Seat, c.confirmed, e.Tick) {
		c.file(differs(Thing{Kind: "own ship"}, "position", e.Confirmed, e.Predicted,
			"on tick %d, though the host had every input since its word on tick %d in time", e.Tick, c.confirmed).as(UnexplainedCorrection))
	}
}
