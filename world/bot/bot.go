// Package bot plays Ghostfire from a view, with the same controls as a person.
//
// At each decision the bot tries all nine moves and takes the cheapest. A move's cost has two parts:
// how far it leaves the ship from where the bot wants to be, and how likely the ship is to be hit.
// Distances are in pixels, and a cost of 1 is as bad as a detour of one pixel.
package bot

import (
	"math"

	"ghostfire/world"
)

const (
	// decisionTicks is the time between decisions: about the reaction time of a quick person.
	decisionTicks = 9
	// turnCost is added to every move but the current move, so that the bot does not jitter.
	turnCost = 4
	// The bot fires a burst at burstCrowd enemies within crowdRange, or at one enemy within burstRange.
	burstCrowd, crowdRange, burstRange = 3, 250, 170
	// The bot fires the laser at an enemy within laserRange.
	laserRange = 360
)

// Bot dodges, collects pickups, revives its partner and stays near its partner.
// A [world.AutoAim] aims its gun, as for a person. The zero value is ready to use.
type Bot struct {
	aim       world.AutoAim
	decidedAt world.FracTick
	threats   []threat
}

// Due reports whether Play may change the input at the given time, because it is time to choose a move or to aim the
// next shot. If Play would change nothing, the caller can skip building a view.
func (b *Bot) Due(ship *world.Ship, in world.Input, now world.FracTick) bool {
	return b.decisionDue(now) || ship.Active() && b.aim.Due(ship, in.Move, now)
}

// decisionDue reports whether decisionTicks have passed since the last decision, or the clock has stepped back.
func (b *Bot) decisionDue(now world.FracTick) bool {
	return now < b.decidedAt || now >= b.decidedAt+decisionTicks
}

// Play returns the bot's next input, given a view and its current input. The bot chooses a new move and skills once
// every decisionTicks, and aims its gun before each shot.
func (b *Bot) Play(view *world.View, in world.Input) world.Input {
	if b.decisionDue(view.Time) {
		b.decidedAt = view.Time
		in = in.With(b.Decide(view, in.Move))
	}
	return b.aim.Aim(view, in)
}

// Decide chooses a move and the skills to use, given a view and the ship's current move. It tries standing still and
// all eight directions, and takes the move with the lowest cost in position and danger. If the ship cannot move, it
// answers the menu instead.
func (b *Bot) Decide(view *world.View, current world.Direction) (intent world.Intent) {
	ship, sprite := &view.Ship, view.ShipSprite(view.Seat)
	if sprite == nil || !ship.Active() {
		return MenuIntent(view)
	}
	nearby := scan(view, sprite)
	b.findThreats(view, sprite.Pos)

	lowestCost := math.Inf(1)
	for move := range world.UpRight + 1 { // Still, and then the eight directions
		velocity := move.Unit().Scale(ship.Speed().Pixels()) // in pixels per tick
		cost := nearby.positionCost(sprite.Pos.Add(velocity.Scale(decisionTicks)))
		if move != current {
			cost += turnCost
		}
		if cost < lowestCost && ship.Flying { // the danger is slow to compute, and a downed ship cannot be hit
			cost += b.dangerCost(view, sprite.Pos, velocity)
		}
		if cost < lowestCost {
			lowestCost, intent.Move = cost, move
		}
	}
	// Use each skill as soon as its cooldown is over and enemies are near enough.
	intent.Burst = ship.Flying && ship.BurstWait == 0 && (nearby.crowd >= burstCrowd || nearby.enemyDistance < burstRange)
	intent.Laser = ship.Flying && ship.LaserWait == 0 && nearby.enemyDistance < laserRange
	return intent
}

// MenuIntent returns the key to press while the fight is stopped, so that nobody waits for the bot. It picks the first
// perk on offer, signals ready, and resumes unless another player paused. A watcher presses nothing.
func MenuIntent(view *world.View) world.Intent {
	if view.Seat == world.NoSeat {
		return world.Intent{}
	}
	round := &view.Round
	player := &round.Seats[view.Seat]
	if round.State == world.PickingPerks && player.MustPick() {
		return world.Intent{Number: 1}
	}
	mayResume := round.State == world.Paused && (round.PausedBy == view.Seat || round.PausedBy == world.NoSeat)
	return world.Intent{Start: round.State.AwaitsReady() && !player.Ready || mayResume}
}

// Where the bot wants to be. Each weight is the cost of one pixel of deviation.
const (
	// The bot fetches a heal or a bomb only within dropRange. It crosses the whole arena for an upgrade or a revival.
	dropRange, goalWeight = 450, 2
	// The bot stays wallClearance from the edges of the arena.
	wallClearance = 70
	// The bot stays enemyClearance from the edge of the nearest enemy.
	enemyClearance, enemyWeight = 260, 0.15
	// The bot stays partnerClearance from its partner, so that it does not hide the partner's ship.
	partnerClearance, partnerWeight = 90, 0.4
	// The bot stays within tetherFraction of the tether's range, which leaves room to dodge without breaking the tether.
	tetherFraction, tetherWeight = 0.7, 0.25
	// flankWeight pushes the bot around an enemy's front shield.
	flankWeight = 0.4
)

// surroundings holds the parts of a view that decide where the bot wants to be.
type surroundings struct {
	enemy          *world.Sprite // the nearest enemy, or nil
	enemyDistance  float64       // to that enemy's edge
	crowd          int           // the number of enemies within crowdRange
	goal           *world.Sprite // the partner if either ship is down; otherwise a pickup, or nil
	partner        *world.Sprite // nil unless both ships are flying
	tetherDistance float64       // the furthest that the bot wants to be from its partner
}

// scan finds what decides where the bot wants its ship to be: the nearest enemy, the number of enemies nearby, the
// partner, and a goal to fly to. The goal is the partner if either ship is down, and otherwise the nearest pickup that
// is worth fetching.
func scan(view *world.View, ship *world.Sprite) surroundings {
	found := surroundings{enemyDistance: math.Inf(1), tetherDistance: tetherFraction * view.Round.TetherRange().Pixels()}
	partner := view.ShipSprite(world.PartnerOf(view.Seat))
	pickupDistance := math.Inf(1)
	for i := range view.Sprites {
		sprite := &view.Sprites[i]
		distance := sprite.Pos.Sub(ship.Pos).Len()
		switch {
		case sprite.Hostile(world.Tick(view.Time)):
			if distance < crowdRange {
				found.crowd++
			}
			distance -= sprite.Kind.Radius().Pixels() // measure to the enemy's edge
			if distance < found.enemyDistance {
				found.enemy, found.enemyDistance = sprite, distance
			}
		case sprite.Kind.Role() == world.Pickup && distance < pickupDistance && worthFetching(sprite, distance, partner):
			found.goal, pickupDistance = sprite, distance
		}
	}
	switch {
	case partner == nil:
	case partner.Status == world.Downed || ship.Status == world.Downed:
		found.goal = partner
	case partner.Status.Flying():
		found.partner = partner
	}
	return found
}

// worthFetching reports whether the bot should fly to a pickup at the given distance.
// It always fetches an upgrade. It fetches a heal or a bomb only if that is in range and the partner is not nearer.
func worthFetching(pickup *world.Sprite, distance float64, partner *world.Sprite) bool {
	if pickup.Kind != world.KindHeal && pickup.Kind != world.KindBomb {
		return true
	}
	partnerIsNearer := partner != nil && partner.Status.Flying() && partner.Pos.Sub(pickup.Pos).Len() < distance
	return distance < dropRange && !partnerIsNearer
}

// positionCost returns how bad it is for the ship to be at pos. The cost grows near the walls and far from the goal,
// and with the deviation from the preferred distances to the partner and to the nearest enemy. Being in front of an
// enemy's shield costs extra.
func (s *surroundings) positionCost(pos world.Point) float64 {
	width, height := world.ArenaWidth.Pixels(), world.ArenaHeight.Pixels()
	cost := max(0, wallClearance-min(pos.X, width-pos.X)) + max(0, wallClearance-min(pos.Y, height-pos.Y))
	if s.goal != nil {
		cost += goalWeight * s.goal.Pos.Sub(pos).Len()
	}
	if s.partner != nil {
		apart := s.partner.Pos.Sub(pos).Len()
		cost += tetherWeight*max(0, apart-s.tetherDistance) + partnerWeight*max(0, partnerClearance-apart)
	}
	if s.enemy == nil {
		return cost
	}
	offset := pos.Sub(s.enemy.Pos)
	if s.enemy.Blocks(pos) {
		// The dot product is how far in front of the enemy the position is.
		cost += flankWeight * offset.Dot(world.UnitVector(s.enemy.Angle))
	}
	return cost + enemyWeight*math.Abs(offset.Len()-enemyClearance-s.enemy.Kind.Radius().Pixels())
}

// How the bot dodges.
const (
	// A move is checked for danger from firstTick, when it can first make a difference, to lastTick.
	firstTick, lastTick = 2, 18
	// Nothing beyond threatRange can reach the ship by lastTick.
	threatRange = 260
	// The bot tries to pass this far from a bullet, and from the edge of an enemy.
	bulletClearance, bodyClearance = 24, 35
	// maxThreats keeps the search cheap in a dense crowd, where the bot cannot escape anyway.
	maxThreats = 96
	// A direct hit costs about hitCost/(ticks until the hit + urgencyTicks). A graze costs grazeFraction of that.
	hitCost, urgencyTicks, grazeFraction = 4000, 6, 0.2
	// beamWeight is the cost of each pixel by which the ship is too near a beam.
	beamWeight = 6
	// The bot ignores one volley in ignoreOdds, so that it sometimes needs reviving, as a person does.
	ignoreOdds = 7
)

// threat is a circle to avoid, which moves in a straight line. The offset is from the ship.
type threat struct {
	offset, velocity world.Point
	radius           float64
}

// findThreats fills b.threats with the enemies and the enemy bullets near the ship. It overlooks some volleys on
// purpose, so that the bot sometimes gets hit as a person does. Enemies are treated as standing still.
func (b *Bot) findThreats(view *world.View, shipPos world.Point) {
	b.threats = b.threats[:0]
	add := func(pos, velocity world.Point, radius float64) {
		if offset := pos.Sub(shipPos); offset.Dot(offset) < (threatRange+radius)*(threatRange+radius) {
			b.threats = append(b.threats, threat{offset, velocity, radius})
		}
	}
	for i := range view.Bullets {
		bullet := &view.Bullets[i]
		// Adding the seat makes two bots ignore different volleys.
		ignored := (bullet.Volley+world.VolleyID(view.Seat))%ignoreOdds == 0
		if bullet.Seat == world.NoSeat && !ignored { // a bullet without a seat is an enemy's
			add(bullet.Pos, bullet.Velocity, bulletClearance)
		}
	}
	for i := 0; i < len(view.Sprites) && len(b.threats) < maxThreats; i++ {
		if enemy := &view.Sprites[i]; enemy.Kind.Role() == world.Enemy {
			add(enemy.Pos, world.Point{}, enemy.Kind.Radius().Pixels()+bodyClearance)
		}
	}
}

// dangerCost returns the cost of the hits that the ship risks if it flies with the given velocity. A threat costs more
// the closer and the sooner it would pass. Being in the line of a beam, or of a beam or sniper shot that is about to be
// fired, also costs.
func (b *Bot) dangerCost(view *world.View, shipPos, velocity world.Point) (cost float64) {
	for _, threat := range b.threats {
		relativeVelocity := threat.velocity.Sub(velocity)
		// Find when the threat passes closest to the ship, within the ticks that are checked. The tiny term avoids
		// dividing by zero.
		ticksToClosest := max(firstTick, min(lastTick, -threat.offset.Dot(relativeVelocity)/(relativeVelocity.Dot(relativeVelocity)+math.SmallestNonzeroFloat32)))
		// miss is the offset from the ship to the threat at that time. The cost is highest for a direct hit, and falls
		// to grazeFraction at the edge of the threat's radius.
		if miss := threat.offset.Add(relativeVelocity.Scale(ticksToClosest)); miss.Dot(miss) < threat.radius*threat.radius {
			cost += hitCost * (1 + grazeFraction - miss.Len()/threat.radius) / (ticksToClosest + urgencyTicks)
		}
	}
	ahead := shipPos.Add(velocity.Scale(lastTick / 2)) // halfway through the time that is checked
	for _, windUp := range view.WindUps {
		// Beams and sniper shots are too fast to dodge after they are fired.
		if windUp.Pattern == world.BossBeam || windUp.Pattern == world.Snipe {
			cost += beamCost(ahead.Sub(windUp.Origin), world.UnitVector(windUp.Angle))
		}
	}
	for _, beam := range view.Beams {
		along := beam.To.Sub(beam.From)
		cost += 2 * beamCost(ahead.Sub(beam.From), along.Scale(1/along.Len())) // twice as bad as a warning
	}
	return cost
}

// beamCost returns the cost of being at offset from the start of a beam that points along the unit vector direction.
// The cost is 0 behind the start, and grows toward the centre line from three times the beam's radius away.
func beamCost(offset, direction world.Point) float64 {
	if offset.Dot(direction) < 0 {
		return 0
	}
	across := math.Abs(offset.X*direction.Y - offset.Y*direction.X) // a cross product: the distance from the centre line
	return beamWeight * max(0, 3*world.BeamRadius.Pixels()-across)
}
