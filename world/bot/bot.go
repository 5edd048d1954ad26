// Package bot plays Ghostfire from a view, with the intents that a person has.
package bot

import (
	"math"

	"ghostfire/world"
)

const (
	// reaction is the time between decisions, in ticks: about that of a quick person.
	reaction = 9
	// stride is a ship's movement in a tick, in pixels.
	stride = float64(world.ShipSpeed) / world.TickRate
	// lookahead is how many ticks of a move are checked for danger.
	lookahead = 18
	// sight is the distance beyond which nothing can reach the ship within the lookahead.
	sight = 260
)

// Bot dodges, aims, collects and revives. Its zero value is ready.
type Bot struct {
	intent    world.Intent
	decidedAt world.Moment
	threats   []threat
}

// threat is a circle that moves in a straight line, relative to the ship.
type threat struct {
	offset, step world.Point
	radius       float64
}

// Steer returns what the bot wants, given what it sees.
func (b *Bot) Steer(view *world.View) world.Intent {
	if view.Moment >= b.decidedAt && view.Moment < b.decidedAt+reaction {
		return world.Intent{Move: b.intent.Move, Lock: b.intent.Lock}
	}
	b.decidedAt = view.Moment
	ship := view.ShipSprite(view.Seat)
	if ship == nil || !view.Ship.Flying {
		b.intent = world.Intent{Start: view.Round.State == world.Over}
		return b.intent
	}
	s := survey(view, ship)
	b.noteThreats(view, ship.Pos)

	best, choice := math.Inf(1), world.Intent{}
	for move := world.Still; move <= world.UpRight; move++ {
		for _, lock := range [...]bool{false, true} {
			heading := view.Ship.Heading
			if !lock && move != world.Still {
				heading = move
			}
			cost := s.cost(ship.Pos.Add(move.Unit().Scale(stride*reaction)), heading.Unit())
			if move != b.intent.Move {
				cost += 4 // against dithering
			}
			if cost < best {
				cost += b.danger(view, ship.Pos, move.Unit().Scale(stride))
			}
			if cost < best {
				best, choice = cost, world.Intent{Move: move, Lock: lock}
			}
		}
	}
	b.intent = choice
	b.intent.Burst = view.Ship.BurstWait == 0 && (s.close >= 3 || s.target != nil && s.distance < 170)
	b.intent.Laser = view.Ship.LaserWait == 0 && s.target != nil && s.distance < 360
	return b.intent
}

func (b *Bot) noteThreats(view *world.View, ship world.Point) {
	b.threats = b.threats[:0]
	note := func(pos, step world.Point, radius float64) {
		if offset := pos.Sub(ship); offset.Dot(offset) < (sight+radius)*(sight+radius) {
			b.threats = append(b.threats, threat{offset, step, radius})
		}
	}
	for i := range view.Bullets {
		if bullet := &view.Bullets[i]; bullet.Seat == world.NoSeat {
			note(bullet.Pos, bullet.Step, 24)
		}
	}
	// In a crush there is no way out anyway, and the search stays cheap.
	const maxThreats = 96
	for i := 0; i < len(view.Sprites) && len(b.threats) < maxThreats; i++ {
		if s := &view.Sprites[i]; s.Kind.Role() == world.Enemy {
			note(s.Pos, world.Point{}, s.Kind.Radius().Pixels()+35)
		}
	}
}

// danger returns the cost of flying on by step on each tick.
func (b *Bot) danger(view *world.View, ship, step world.Point) (cost float64) {
	for _, t := range b.threats {
		closing := t.step.Sub(step)
		when := max(2, min(lookahead, -t.offset.Dot(closing)/(closing.Dot(closing)+1e-9)))
		if miss := t.offset.Add(closing.Scale(when)); miss.Dot(miss) < t.radius*t.radius {
			cost += 4000 * (1.2 - miss.Len()/t.radius) / (when + 6)
		}
	}
	ahead := ship.Add(step.Scale(lookahead / 2))
	for _, w := range view.WindUps {
		if w.Pattern == world.BossBeam {
			sin, cos := math.Sincos(w.Angle.Radians())
			cost += beamDanger(ahead.Sub(w.Origin), world.Point{X: cos, Y: sin})
		}
	}
	for _, beam := range view.Beams {
		along := beam.To.Sub(beam.From)
		cost += 2 * beamDanger(ahead.Sub(beam.From), along.Scale(1/along.Len()))
	}
	return cost
}

func beamDanger(offset, along world.Point) float64 {
	if offset.Dot(along) < 0 {
		return 0
	}
	return 6 * max(0, 3*world.BeamRadius.Pixels()-across(offset, along))
}

// across returns how far offset lies from the line along a unit vector.
func across(offset, along world.Point) float64 {
	return math.Abs(offset.X*along.Y - offset.Y*along.X)
}
