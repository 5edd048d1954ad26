package world

// RevivalSteps is the value of Traits.Revival at which a ship flies again.
const RevivalSteps = 5

// RevivalRange is how close a ship must fly to revive its partner.
const RevivalRange = 90 * Px

const (
	revivalStep   = Second / 4
	revivedHealth = 50
	hitSafety     = Second
	returnSafety  = 2 * Second // after joining, a revival or a lost connection
	// A shield refills after so long without a hit, which is less while the ships are linked.
	rechargeDelay, linkedRechargeDelay = 4 * Second, 2 * Second
	rechargeEvery                      = 2 * Second
	rechargeStep                       = 10
	// novaReach is how far around a burst that perk clears.
	novaReach = 300 * Px
	// A reprisal kills what is light.
	reprisalReach, reprisalDamage = 200 * Px, 120
)

func (g *Game) stepShip(seat Seat, in Input) {
	f := &g.frame
	ship, a := &f.Ships[seat], &g.actors[seat]
	g.revive(a, 1-seat)
	g.updateStatus(a)

	fired := ship.Step(f.Tick, in)
	a.Pos, a.Angle = ship.Pos, ship.Aim.Angle()
	first := len(f.Volleys)
	f.Volleys = ship.AppendVolleys(f.Volleys, seat, f.Tick, fired)
	for i := first; i < len(f.Volleys); i++ {
		f.Volleys[i].ID = g.nextVolleyID()
	}
	if fired.Burst && ship.Perks.Has(Nova) {
		g.clearFireAround(ship.Pos, novaReach)
	}
	if ship.Flying && ship.Perks.Has(Reprisal) && g.now == a.hitAt+1 {
		g.retaliate(seat)
	}
	if fired.Laser {
		g.fireLaser(seat)
	}
	// The engine charges the shield, so that sitting still is no way to win.
	if ship.Flying && in.Move != Still {
		g.recharge(a)
	}
}

func (g *Game) retaliate(seat Seat) {
	centre := g.frame.Ships[seat].Pos
	for enemy := range g.targets {
		if enemy.Pos.within(reprisalReach, centre) {
			g.hurtEnemy(enemy, reprisalDamage, seat)
		}
	}
}

func (g *Game) recharge(a *actor) {
	delay := rechargeDelay
	if g.linked {
		delay = linkedRechargeDelay
	}
	if a.Shield < a.MaxShield && g.now >= a.hitAt+delay && g.now >= a.rechargedAt+rechargeEvery {
		a.Shield, a.rechargedAt = min(a.MaxShield, a.Shield+rechargeStep), g.now
	}
}

func (g *Game) updateStatus(a *actor) {
	f := &g.frame
	away := f.Round.Players[a.Seat].Presence == Away
	switch {
	case a.Health == 0:
		a.Status = Downed
	case away:
		a.Status, a.statusUntil = Parked, g.now+returnSafety
	case g.now < a.statusUntil:
		a.Status = Invulnerable
	default:
		a.Status = Normal
	}
	fighting := f.Round.State == Playing && !away
	flying, crawling := fighting && a.Status.Flying(), fighting && a.Status == Downed
	if ship := &f.Ships[a.Seat]; ship.Flying != flying || ship.Crawling != crawling {
		ship.Flying, ship.Crawling = flying, crawling
		ship.Resets = ship.Resets.pressed(true)
	}
}

func (g *Game) revive(a *actor, by Seat) {
	helper := &g.frame.Ships[by]
	if a.Health > 0 || g.lost || g.frame.Round.State != Playing || !helper.Flying || !a.Pos.within(RevivalRange, helper.Pos) {
		return
	}
	// Progress keeps while the partner is off dodging: staying put is hard with latched keys.
	a.reviving++
	switch {
	case helper.Perks.Has(Medic):
		a.Health = a.MaxHealth
	case a.reviving == RevivalSteps*revivalStep:
		a.Health = revivedHealth
	}
	if a.Health > 0 {
		a.reviving = 0
		a.statusUntil = g.now + returnSafety
		g.result.Revivals[by]++
	}
	a.Revival = int32(a.reviving / revivalStep)
}

// vulnerable reports whether a ship can be hurt on this tick.
func (g *Game) vulnerable(seat Seat) bool {
	return g.frame.Ships[seat].Flying && g.actors[seat].Status == Normal
}

func (g *Game) hurtShip(seat Seat, damage int32, cause Cause) {
	round, a := &g.frame.Round, &g.actors[seat]
	a.absorb(damage)
	switch {
	case a.Health > 0:
	case !g.config.Scenario.CanBeLost():
		a.Health = a.MaxHealth
	default:
		g.result.Cause = cause
		g.lost = g.lost || round.SpareLives == 0
		round.SpareLives = max(0, round.SpareLives-1)
	}
	a.statusUntil, a.hitAt = g.now+hitSafety, g.now
	g.updateStatus(a)
}

// absorb takes damage from the shield first and then from health.
func (a *actor) absorb(damage int32) {
	shielded := min(a.Shield, damage)
	a.Shield -= shielded
	a.Health = max(0, a.Health-(damage-shielded))
}

// heal does nothing for a ship that is down.
func (a *actor) heal(points int32) {
	if a.Health > 0 {
		a.Health = min(a.MaxHealth, a.Health+points)
	}
}
