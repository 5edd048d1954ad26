package bot

import (
	"math"

	"ghostfire/world"
)

// Distances are in pixels, and costs in pixels' worth of a detour.
const (
	// lookahead is how many ticks of a move are checked for danger.
	lookahead = 18
	// sight is the distance beyond which nothing can reach the ship within the lookahead.
	sight = 260
	// bulletBerth and bodyBerth are how wide of a bullet, and of an enemy's edge, it likes to pass.
	bulletBerth, bodyBerth = 24, 35
	// maxThreats keeps the search cheap in a crush, where there is no way out anyway.
	maxThreats = 96
	// A hit costs hitCost, divided by the ticks until it comes and urgencyTicks more. A graze costs grazeShare of that.
	hitCost, urgencyTicks, grazeShare = 4000, 6, 0.2
	// beamCost is for each pixel within a beam's berth.
	beamCost = 6
	// soonest is the first tick on which a move can have made a difference.
	soonest = 2
)

// threat is a circle that moves in a straight line, relative to the ship.
type threat struct {
	offset, step world.Point
	radius       float64
}

func (b *Bot) noteThreats(view *world.View, ship world.Point) {
	b.threats = b.threats[:0]
	note := func(pos, step world.Point, radius float64) {
		if offset := pos.Sub(ship); offset.Dot(offset) < (sight+radius)*(sight+radius) {
			b.threats = append(b.threats, threat{offset, step, radius})
		}
	}
	for i := range view.Bullets {
		if bullet := &view.Bullets[i]; bullet.Seat == world.NoSeat && !overlooks(view.Seat, bullet.Volley) {
			note(bullet.Pos, bullet.Velocity, bulletBerth)
		}
	}
	for i := 0; i < len(view.Sprites) && len(b.threats) < maxThreats; i++ {
		if s := &view.Sprites[i]; s.Kind.Role() == world.Enemy {
			note(s.Pos, world.Point{}, s.Kind.Radius().Pixels()+bodyBerth)
		}
	}
}

// overlooks makes the bot a fair partner, who needs reviving now and then. Each seat misses other volleys.
func overlooks(seat world.Seat, volley world.VolleyID) bool {
	const odds = 7
	return (volley+world.VolleyID(seat))%odds == 0
}

// danger returns the cost of flying on by step on each tick.
func (b *Bot) danger(view *world.View, ship, step world.Point) (cost float64) {
	for _, t := range b.threats {
		closing := t.step.Sub(step)
		when := max(soonest, min(lookahead, -t.offset.Dot(closing)/(closing.Dot(closing)+math.SmallestNonzeroFloat32)))
		if miss := t.offset.Add(closing.Scale(when)); miss.Dot(miss) < t.radius*t.radius {
			cost += hitCost * (1 + grazeShare - miss.Len()/t.radius) / (when + urgencyTicks)
		}
	}
	ahead := ship.Add(step.Scale(lookahead / 2))
	for _, w := range view.WindUps {
		// These are too quick to dodge once they are fired.
		if w.Pattern == world.BossBeam || w.Pattern == world.Snipe {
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
	across := math.Abs(offset.X*along.Y - offset.Y*along.X)
	return beamCost * max(0, 3*world.BeamRadius.Pixels()-across)
}
