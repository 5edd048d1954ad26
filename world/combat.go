package world

import (
	"iter"
	"slices"
)

// This file detects collisions, and applies damage, scores and pickups.

const (
	// crashDamage is what a ship takes when it collides with an enemy.
	crashDamage = 21
	// The enemy takes bumpDamage, or ramDamage if the ship has the Rammer perk.
	bumpDamage, ramDamage = 30, 150
	// With the Blade perk, the tether deals bladeDamage every bladePeriod ticks.
	bladePeriod, bladeDamage = 9, 14
	// leechHealth is the health that a kill restores with the Leech perk.
	leechHealth = 1
	// maxScore keeps the sum of both scores within an int32, even in a swarm that runs for weeks.
	maxScore = 999_999_999
)

// collideVolleys tests every volley (a group of bullets, or a boss's beam) for hits at its position on this tick. A
// beam is not used up by a hit, and can hit both ships.
func (g *Game) collideVolleys() {
	for i := range g.Volleys {
		switch volley := &g.Volleys[i]; {
		case !volley.Armed(g.Tick) || volley.allRemoved(): // it cannot hit yet, or has no bullets left
		case volley.Pattern == BossBeam:
			for seat := range Seat(Seats) {
				if g.vulnerable(seat) && volley.beamTouches(g.Ships[seat].Pos, BeamRadius+KindShip.Radius()) {
					g.hitShipWithVolley(seat, volley)
				}
			}
		default:
			g.collideBullets(volley)
		}
	}
}

// collideBullets tests each bullet of a volley (a group of bullets fired together) for a hit on this tick. It applies
// the damage and removes the bullets that hit. It ends the volley once all its bullets have left the arena.
func (g *Game) collideBullets(volley *Volley) {
	anyInArena := false
	for bullet, pos := range volley.positions(g.Tick) {
		if !pos.inArena(0 /* margin */) {
			continue
		}
		anyInArena = true
		if g.applyBulletHit(volley, bullet, pos) {
			g.removeBullets(volley, 1<<bullet) // the mask has a bit for each bullet
		}
	}
	if !anyInArena {
		// This needs no Removal event, because clients draw no bullets outside the arena.
		volley.Removed = volley.Pattern.FullMask()
	}
}

// applyBulletHit applies the hit of one bullet of a volley, which is at pos, and reports whether it hit anything. An
// enemy's bullet damages the first vulnerable ship that it touches, and a ship's bullet the first enemy.
func (g *Game) applyBulletHit(volley *Volley, bullet int, pos Vec) bool {
	if !volley.Pattern.Friendly() {
		for seat := range Seat(Seats) {
			if pos.within(KindShip.HitRadius(), g.Ships[seat].Pos) && g.vulnerable(seat) {
				g.hitShipWithVolley(seat, volley)
				return true
			}
		}
		return false
	}
	others := g.actors[Seats:] // everything but the two ships
	for i := range others {
		if enemy := &others[i]; pos.within(enemy.Kind.HitRadius(), enemy.Pos) && !enemy.removed && enemy.Hostile(g.Tick) {
			g.EnemyHits = append(g.EnemyHits, EnemyHit{volley.ShotID(bullet), g.Tick, enemy.ID})
			g.attackEnemy(enemy, volley.damage(), volley.Seat, volley.Origin)
			return true
		}
	}
	return false
}

// collideBlade periodically damages the enemies that touch the tether, the line between two ships that are close
// together, if a player has the Blade perk. That player gets the kills.
func (g *Game) collideBlade() {
	if !g.tethered || !g.Round.HasBlade() || g.fightTime%bladePeriod != 0 {
		return
	}
	owner := Seat(1)
	if g.Round.Seats[0].Perks.Has(Blade) {
		owner = 0
	}
	for enemy := range g.enemiesInPlay {
		if enemy.Pos.within(enemy.Kind.Radius(), enemy.Pos.nearestOnSegment(g.Ships[0].Pos, g.Ships[1].Pos)) {
			g.damageEnemy(enemy, bladeDamage, owner)
		}
	}
}

// collideShips handles the pickups and enemies that touch a ship. A collision never moves a ship, so prediction stays exact.
func (g *Game) collideShips() {
	for i := Seats; i < len(g.actors); i++ { // the ships come first in the list
		switch other := &g.actors[i]; {
		case other.removed || other.Entry != 0: // gone, or not in play yet
		case other.Kind.Role() == Pickup:
			g.stepPickup(other)
		default:
			for seat := range Seat(Seats) {
				// Only the inner part of an enemy collides, so that what looks like a near miss in a terminal is a miss.
				if !other.removed && other.Pos.within(other.Kind.Radius()*3/4, g.Ships[seat].Pos) {
					g.crash(seat, other)
				}
			}
		}
	}
}

// crash applies the damage of a collision between a seat's ship and an enemy. Both take damage, unless the ship is
// invulnerable. A ship with the Rammer perk deals more damage and takes none, except against a boss.
func (g *Game) crash(seat Seat, enemy *actor) {
	switch ship := &g.Ships[seat]; {
	case ship.Flying && ship.Perks.Has(Rammer) && !enemy.Kind.IsBoss():
		g.attackEnemy(enemy, ramDamage, seat, ship.Pos)
	case g.vulnerable(seat):
		g.damageShip(seat, crashDamage, Cause{Kind: enemy.Kind, Collision: true})
		g.attackEnemy(enemy, bumpDamage, seat, ship.Pos)
	}
}

// vulnerable reports whether a seat's ship can be damaged on this tick.
func (g *Game) vulnerable(seat Seat) bool {
	return g.Ships[seat].Flying && g.actors[seat].Status == Normal
}

// hitShipWithVolley records that an enemy's volley hit a seat's ship, and applies the damage.
func (g *Game) hitShipWithVolley(seat Seat, volley *Volley) {
	g.ShipHits = append(g.ShipHits, ShipHit{seat, volley.ID})
	g.damageShip(seat, volley.damage(), Cause{Kind: g.shooterKind(volley)})
}

// shooterKind returns the kind of the enemy that fired a volley. If that enemy is dead, it returns the first kind whose
// weapon has the volley's pattern. If no kind has such a weapon, it returns kind 0, which as a cause of damage means
// unknown.
func (g *Game) shooterKind(volley *Volley) Kind {
	if owner := FindEntity(g.Entities, volley.Owner); owner != nil {
		return owner.Kind
	}
	return Kind(max(0, slices.IndexFunc(kinds[:], func(rule kindRule) bool { return rule.weapon == volley.Pattern })))
}

// damageShip damages a seat's ship and makes it briefly invulnerable. A ship that reaches 0 health goes down and costs
// a spare life, and with no spare life left the run is lost. In a scenario that cannot be lost, the ship returns to
// full health instead.
func (g *Game) damageShip(seat Seat, damage int32, cause Cause) {
	ship := &g.actors[seat]
	ship.takeDamage(damage)
	switch {
	case ship.Health > 0: // it survives
	case !g.config.Scenario.CanBeLost():
		ship.Health = ship.MaxHealth
	case g.Round.SpareLives > 0:
		g.result.Cause = cause
		g.Round.SpareLives--
	default:
		g.result.Cause = cause
		g.outOfLives = true
	}
	ship.statusUntil, ship.hitAt = g.fightTime+hitGrace, g.fightTime
	g.updateShipStatus(ship)
}

// takeDamage subtracts damage from the shield first, and the remainder from health.
func (a *actor) takeDamage(damage int32) {
	absorbed := min(a.Shield, damage)
	a.Shield -= absorbed
	a.Health = max(0, a.Health-(damage-absorbed))
}

// heal restores a ship's health, unless the ship is down.
func (a *actor) heal(points int32) {
	if a.Health > 0 {
		a.Health = min(a.MaxHealth, a.Health+points)
	}
}

// attackEnemy applies an attack that a seat's ship made from the given position. A front shield can block the attack. The
// damage is higher while the two ships are close together (tethered).
func (g *Game) attackEnemy(enemy *actor, damage int32, attacker Seat, from Vec) {
	if enemy.Kind.Blocks(enemy.Angle, from.Sub(enemy.Pos)) {
		return
	}
	if g.tethered {
		damage = damage * tetherDamagePercent / 100
	}
	g.damageEnemy(enemy, damage, attacker)
}

// damageEnemy damages an enemy. If the enemy dies, the seat gets the kill and the score, and the enemy may drop a
// pickup. Both seats share the score for a boss. The Leech perk heals the attacker for a kill.
func (g *Game) damageEnemy(enemy *actor, damage int32, attacker Seat) {
	rule := &kinds[enemy.Kind]
	if rule.boss != nil {
		g.damageBoss(enemy, damage)
	} else {
		enemy.takeDamage(damage)
	}
	switch {
	case enemy.Health > 0:
		return
	case rule.boss != nil:
		g.addTeamScore(rule.score)
	default:
		g.addScore(attacker, rule.score)
	}
	g.result.Kills[attacker] = min(maxScore, g.result.Kills[attacker]+1)
	if g.Ships[attacker].Perks.Has(Leech) {
		g.actors[attacker].heal(leechHealth)
	}
	g.destroy(enemy)
	if randomIn(g, 0, 99) < rule.dropPercent {
		g.dropPickup(enemy.Pos)
	}
}

// addScore adds points to a seat's score, up to maxScore.
func (g *Game) addScore(seat Seat, points int32) {
	score := &g.Round.Scores[seat]
	*score = min(maxScore, *score+points)
}

// addTeamScore splits points equally between the two players.
func (g *Game) addTeamScore(points int32) {
	g.addScore(0, points/Seats)
	g.addScore(1, points/Seats)
}

// destroy removes an enemy or a pickup, and records the kill for the clients. It cancels the enemy's beams, and the
// volleys that the enemy has announced but not yet fired.
func (g *Game) destroy(victim *actor) {
	victim.removed = true
	g.Kills = append(g.Kills, victim.ID)
	if victim.firingUntil >= g.fightTime { // otherwise it has nothing to cancel
		g.removeVolleys(func(volley *Volley) bool {
			return volley.Owner == victim.ID && (volley.Fired >= g.Tick || volley.Pattern == BossBeam)
		})
	}
}

// clearArena removes all enemies and their volleys, including the enemies spawned on this tick and the volleys saved
// during a pause. It records no kills.
func (g *Game) clearArena() {
	g.addSpawned()
	for enemy := range g.enemies {
		enemy.removed = true
	}
	g.clearEnemyFire()
	g.pausedVolleys = nil
}

const (
	// MaxLaserPoints is the most points in a laser's path: the ship and six enemies.
	MaxLaserPoints = 7
	// LaserFade is the number of ticks for which a laser is drawn.
	LaserFade = 14

	// A laser reaches laserRange from the ship, and then laserHopRange from each enemy that it hits.
	laserRange, laserHopRange = 380 * Px, 240 * Px
	// arcRangePercent scales both ranges with the Arc perk.
	arcRangePercent = 160
	// A laser deals laserDamage, plus laserPowerDamage for each level of Ship.Power.
	laserDamage, laserPowerDamage = 70, 20
)

// Laser is one shot of a ship's chain laser. It hits all of its targets on the same tick.
type Laser struct {
	Seat   Seat
	Fired  Tick
	Points []Vec // in whole pixels: the ship, then each target
}

// ChainLaser returns the path of a ship's laser and the enemies that it hits, in order. The laser jumps from each point
// to the nearest enemy that it has not hit yet. With no enemy in range, it fires along the ship's aim. The first jump
// has a longer reach than the rest, and the Arc perk extends them all.
func ChainLaser(ship *Ship, seat Seat, tick Tick, enemies iter.Seq2[EntityID, Vec]) (laser Laser, hit []EntityID) {
	points := []Vec{ship.Pos.wholePixels()}
	for reach := laserRange; len(points) < MaxLaserPoints; reach = laserHopRange {
		if ship.Perks.Has(Arc) {
			reach = reach * arcRangePercent / 100
		}
		// Find the nearest new enemy. Starting from the square of the reach rules out the enemies beyond the reach.
		from, nearestSquared := points[len(points)-1], int64(reach)*int64(reach)
		var target EntityID
		var targetPos Vec
		for id, pos := range enemies {
			if distanceSquared := from.distanceSquared(pos); distanceSquared < nearestSquared && !slices.Contains(hit, id) {
				nearestSquared = distanceSquared
				target, targetPos = id, pos
			}
		}
		if target == 0 { // no enemy is in reach
			break
		}
		points = append(points, targetPos.wholePixels())
		hit = append(hit, target)
	}
	if len(hit) == 0 {
		points = append(points, ship.Pos.Add(polar(ship.Aim.Angle(), laserRange)).wholePixels())
	}
	return Laser{seat, tick, points}, hit
}

// fireLaser fires a seat's laser and damages the enemies on its path. Each enemy is attacked from the previous point of
// the path, which matters for front shields. Power upgrades and the Arc perk increase the damage.
func (g *Game) fireLaser(seat Seat) {
	ship := &g.Ships[seat]
	// The last argument yields the id and the position of each enemy in play.
	laser, hit := ChainLaser(ship, seat, g.Tick, func(yield func(EntityID, Vec) bool) {
		g.enemiesInPlay(func(enemy *actor) bool { return yield(enemy.ID, enemy.Pos) })
	})
	g.Lasers = append(g.Lasers, laser)
	damage := laserDamage + laserPowerDamage*int32(ship.Power)
	if ship.Perks.Has(Arc) {
		damage *= 2
	}
	for enemy := range g.enemiesInPlay {
		if hop := slices.Index(hit, enemy.ID); hop >= 0 {
			g.attackEnemy(enemy, damage, seat, laser.Points[hop]) // Points[0] is the ship, so this is the previous point
		}
	}
}

const (
	pickupRadius = 40 * Px
	// Weapon upgrades last longer than enemy drops, because the balance assumes that the players collect every upgrade.
	dropLifetime, upgradeLifetime = 14 * Second, 60 * Second
	pickupScore                   = 100
	healAmount                    = 25
	bombDamage                    = 120
)

// drops lists the pickups that enemies drop. A kind that is listed twice is twice as likely.
var drops = []Kind{KindHeal, KindHeal, KindBomb}

// dropPickup spawns a random heal or bomb near a position. The Swarm scenario is a benchmark and has no drops, so that
// its load stays steady.
func (g *Game) dropPickup(near Vec) {
	if g.config.Scenario != Swarm {
		g.spawn(drops[randomIn(g, 0, len(drops)-1)], near.clamped(pickupRadius))
	}
}

// stepPickup collects a pickup if a ship touches it. Otherwise it ages the pickup by a tick, and removes the pickup
// when it expires. The pickups that enemies drop expire sooner than weapon upgrades do.
func (g *Game) stepPickup(pickup *actor) {
	for seat := range Seat(Seats) {
		if ship := &g.Ships[seat]; ship.Active() && pickup.Pos.within(pickupRadius, ship.Pos) {
			g.destroy(pickup)
			g.applyPickup(pickup.Kind, seat)
			return
		}
	}
	pickup.age++
	pickup.removed = pickup.age > upgradeLifetime || pickup.age > dropLifetime && slices.Contains(drops, pickup.Kind)
}

// applyPickup scores a collected pickup and applies its effect. An upgrade or a heal goes to both ships. A bomb removes
// all enemy bullets and damages all enemies, and the collector gets the kills.
func (g *Game) applyPickup(kind Kind, collector Seat) {
	g.addTeamScore(pickupScore)
	if kind == KindBomb {
		g.clearEnemyFire()
		for enemy := range g.enemiesInPlay {
			g.damageEnemy(enemy, bombDamage, collector)
		}
	}
	for seat := range Seats {
		switch ship := &g.Ships[seat]; kind {
		case KindSpread:
			ship.Spread = min(ship.Spread+1, MaxSpread)
		case KindRate:
			ship.Rate = min(ship.Rate+1, MaxLevel)
		case KindPower:
			ship.Power = min(ship.Power+1, MaxLevel)
		case KindHeal:
			g.actors[seat].heal(healAmount)
		}
	}
}
