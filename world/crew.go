package world

import "slices"

// RevivalSteps is the value of Traits.Revival at which a ship flies again.
const RevivalSteps = 5

// RevivalReach is how close a ship must fly to revive its partner.
const RevivalReach = 90 * Px

const (
	revivalStep   = Second / 4
	revivedHealth = 50
	hitSafety     = Second
	returnSafety  = 2 * Second // after joining, a revival or a lost connection
	rechargeDelay = 4 * Second
	rechargeEvery = 2 * Second
	rechargeStep  = 10
)

func (g *Game) stepShip(seat Seat, in Input) {
	f := &g.frame
	ship, a := &f.Ships[seat], &g.actors[seat]
	g.revive(a, &g.actors[1-seat])
	g.updateStatus(a)

	fired := ship.Step(f.Tick, in)
	a.Pos, a.Angle = ship.Pos, ship.Heading.Angle()
	first := len(f.Volleys)
	f.Volleys = ship.AppendVolleys(f.Volleys, seat, f.Tick, fired)
	for i := first; i < len(f.Volleys); i++ {
		f.Volleys[i].ID = g.nextVolleyID()
	}
	if fired.Laser {
		g.fireLaser(seat)
	}
	if ship.Flying && a.Shield < a.MaxShield && f.Tick >= a.rechargeAt {
		a.Shield, a.rechargeAt = min(a.MaxShield, a.Shield+rechargeStep), f.Tick+rechargeEvery
	}
}

func (g *Game) updateStatus(a *actor) {
	f := &g.frame
	switch {
	case a.Health == 0:
		a.Status = Downed
	case f.Round.Pilots[a.Seat].Presence == Away:
		a.Status, a.statusUntil = Parked, f.Tick+returnSafety
	case f.Tick < a.statusUntil:
		a.Status = Safe
	default:
		a.Status = Normal
	}
	flying := f.Round.State == Playing && (a.Status == Normal || a.Status == Safe)
	if ship := &f.Ships[a.Seat]; ship.Flying != flying {
		ship.Flying, ship.Resets = flying, ship.Resets.pressed(true)
	}
}

func (g *Game) revive(a, partner *actor) {
	if a.Health > 0 {
		return
	}
	// Progress keeps while the partner is off dodging: staying put is hard with latched keys.
	if g.frame.Ships[partner.Seat].Flying && a.Pos.within(RevivalReach, partner.Pos) {
		a.reviving++
	}
	if a.reviving == RevivalSteps*revivalStep {
		a.Health = revivedHealth
		a.reviving = 0
		a.statusUntil = g.frame.Tick + returnSafety
	}
	a.Revival = int32(a.reviving / revivalStep)
}

func (g *Game) fireLaser(seat Seat) {
	ship := &g.frame.Ships[seat]
	laser, struck := ChainLaser(ship, seat, g.frame.Tick, func(yield func(EntityID, Vec) bool) {
		g.targets(func(a *actor) bool { return yield(a.ID, a.Pos) })
	})
	g.frame.Lasers = append(g.frame.Lasers, laser)
	for a := range g.enemies {
		if slices.Contains(struck, a.ID) {
			g.hurtEnemy(a, laserDamage+10*int32(ship.Power), seat)
		}
	}
}

// DownShips takes all health from both ships, which ends a round that is being played. It is for tests of what follows.
func (g *Game) DownShips() {
	for seat := range Seat(Seats) {
		g.actors[seat].Health = 0
	}
}

// vulnerable reports whether a ship can be hurt on this tick.
func (g *Game) vulnerable(seat Seat) bool {
	return g.frame.Ships[seat].Flying && g.actors[seat].Status == Normal
}

func (g *Game) hurtShip(seat Seat, damage int32) {
	a := &g.actors[seat]
	a.absorb(damage)
	if a.Health == 0 && g.script.immortal {
		a.Health = a.MaxHealth
	}
	a.statusUntil, a.rechargeAt = g.frame.Tick+hitSafety, g.frame.Tick+rechargeDelay
	g.updateStatus(a)
}

// absorb takes damage from the shield first and then from health.
func (a *actor) absorb(damage int32) {
	shielded := min(a.Shield, damage)
	a.Shield -= shielded
	a.Health = max(0, a.Health-(damage-shielded))
}
