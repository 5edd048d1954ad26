package world

const (
	pickupRadius = 40 * Px
	pickupLife   = 14 * Second
	pickupScore  = 50
	healAmount   = 40
	bombDamage   = 60
)

// drops lists a kind once for each share of the drops that it has.
var drops = [...]Kind{KindSpread, KindRate, KindPower, KindHeal, KindHeal, KindBomb}

func (g *Game) dropPickup(near Vec) {
	const margin = pickupRadius
	pos := Vec{max(margin, min(ArenaWidth-margin, near.X)), max(margin, min(ArenaHeight-margin, near.Y))}
	if !g.script.noDrops {
		g.spawn(drops[between(g, 0, len(drops)-1)], pos)
	}
}

// stepPickup gives the pickup to the nearest ship that touches it, or lets it age.
func (g *Game) stepPickup(a *actor) {
	claimant, nearest := NoSeat, int64(pickupRadius)*int64(pickupRadius)
	for seat := range Seat(Seats) {
		if d := a.Pos.distanceSquared(g.actors[seat].Pos); d < nearest && g.frame.Ships[seat].Flying {
			claimant, nearest = seat, d
		}
	}
	a.age++
	a.gone = claimant != NoSeat || a.age > pickupLife
	if claimant != NoSeat {
		g.frame.Kills = append(g.frame.Kills, a.ID)
		g.award(a.Kind, claimant)
	}
}

func (g *Game) award(kind Kind, seat Seat) {
	ship, a := &g.frame.Ships[seat], &g.actors[seat]
	g.frame.Round.Scores[seat] += pickupScore
	switch kind {
	case KindSpread:
		ship.Spread = min(ship.Spread+1, uint8(QuintupleGun-Gun))
	case KindRate:
		ship.Rate = min(ship.Rate+1, MaxLevel)
	case KindPower:
		ship.Power = min(ship.Power+1, MaxLevel)
	case KindHeal:
		a.Health = min(a.MaxHealth, a.Health+healAmount)
	case KindBomb:
		g.clearEnemyFire()
		for enemy := range g.targets {
			g.hurtEnemy(enemy, bombDamage, seat)
		}
	default:
	}
}

func (g *Game) clearEnemyFire() {
	for i := range g.frame.Volleys {
		if v := &g.frame.Volleys[i]; !v.Pattern.Friendly() {
			g.removeBullets(v, v.Pattern.All())
		}
	}
}
