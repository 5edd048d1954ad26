package world

import "slices"

const (
	pickupRadius = 40 * Px
	// A weapon lies longer than a drop, as the run is tuned for a crew that has them all.
	dropLife, weaponLife = 14 * Second, 60 * Second
	pickupScore          = 100
	healAmount           = 25
	bombDamage           = 120
)

// drops lists a kind once for each share of the drops that it has.
var drops = [...]Kind{KindHeal, KindHeal, KindBomb}

func (g *Game) dropPickup(near Vec) {
	if g.config.Scenario != Swarm {
		g.spawn(drops[between(g, 0, len(drops)-1)], near.clamped(pickupRadius))
	}
}

// stepPickup gives the pickup to both ships if one touches it, or lets it age.
func (g *Game) stepPickup(a *actor) {
	for seat := range Seat(Seats) {
		if g.frame.Ships[seat].Active() && a.Pos.within(pickupRadius, g.actors[seat].Pos) {
			g.destroy(a)
			g.award(a.Kind, seat)
			return
		}
	}
	a.age++
	a.gone = a.age > weaponLife || a.age > dropLife && slices.Contains(drops[:], a.Kind)
}

func (g *Game) award(kind Kind, finder Seat) {
	g.share(pickupScore)
	if kind == KindBomb {
		g.clearEnemyFire()
		for enemy := range g.targets {
			g.hurtEnemy(enemy, bombDamage, finder)
		}
	}
	for seat := range Seat(Seats) {
		switch ship := &g.frame.Ships[seat]; kind {
		case KindSpread:
			ship.Spread = min(ship.Spread+1, MaxSpread)
		case KindRate:
			ship.Rate = min(ship.Rate+1, MaxLevel)
		case KindPower:
			ship.Power = min(ship.Power+1, MaxLevel)
		case KindHeal:
			g.actors[seat].heal(healAmount)
		default:
		}
	}
}
