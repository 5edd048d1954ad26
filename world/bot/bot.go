// Package bot plays Ghostfire from a view, with the controls that a person has.
package bot

import (
	"math"

	"ghostfire/world"
)

const (
	// reaction is the time between decisions, in ticks: about that of a quick person.
	reaction = 9
	// dithering is the cost of changing course, in pixels of the other costs.
	dithering = 4
	// A burst is worth it with so many enemies close, or one within burstRange; a laser with one within laserRange.
	burstCrowd, burstRange, laserRange = 3, 170, 360
)

// Bot dodges, collects, revives and keeps to its partner. A [world.Gunner] aims for it, as for a person. Its zero value is ready.
type Bot struct {
	gunner    world.AutoAim
	decidedAt world.FracTick
	threats   []threat
}

// Due reports whether Play would do anything at a moment, which spares making a view on most ticks.
func (b *Bot) Due(ship *world.Ship, held world.Input, at world.FracTick) bool {
	return b.decisionDue(at) || ship.Active() && b.gunner.Due(ship, held.Move, at)
}

func (b *Bot) decisionDue(at world.FracTick) bool {
	return at < b.decidedAt || at >= b.decidedAt+reaction
}

// Play returns the controls that the bot holds after seeing a view.
func (b *Bot) Play(view *world.View, held world.Input) world.Input {
	if b.decisionDue(view.Time) {
		b.decidedAt = view.Time
		held = held.With(b.Decide(view, held.Move))
	}
	return b.gunner.Aim(view, held)
}

// Decide returns what the bot wants, given what it sees and how it is moving.
func (b *Bot) Decide(view *world.View, moving world.Direction) world.Intent {
	ship := view.ShipSprite(view.Seat)
	if ship == nil || !view.Ship.Active() {
		return MenuIntent(view)
	}
	s := survey(view, ship)
	b.noteThreats(view, ship.Pos)

	var intent world.Intent
	best, stride := math.Inf(1), view.Ship.Speed().Pixels()
	for move := world.Still; move <= world.UpRight; move++ {
		step := move.Unit().Scale(stride)
		cost := s.cost(ship.Pos.Add(step.Scale(reaction)))
		if move != moving {
			cost += dithering
		}
		if cost < best && view.Ship.Flying {
			cost += b.danger(view, ship.Pos, step)
		}
		if cost < best {
			best, intent.Move = cost, move
		}
	}
	intent.Burst = view.Ship.Flying && view.Ship.BurstWait == 0 && (s.close >= burstCrowd || s.distance < burstRange)
	intent.Laser = view.Ship.Flying && view.Ship.LaserWait == 0 && s.distance < laserRange
	return intent
}

// MenuIntent keeps nobody waiting while the fight is stopped. It does not end another player's pause.
func MenuIntent(view *world.View) world.Intent {
	round := &view.Round
	if view.Seat == world.NoSeat {
		return world.Intent{}
	}
	crew := &round.Seats[view.Seat]
	if round.State == world.Picking && crew.Picked == world.NoPerk && crew.Offers[0] != world.NoPerk {
		return world.Intent{Number: 1}
	}
	mayResume := round.State == world.Paused && (round.PausedBy == view.Seat || round.PausedBy == world.NoSeat)
	return world.Intent{Start: round.State.AwaitsReady() && !crew.Ready || mayResume}
}
