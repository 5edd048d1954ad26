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

// collideVolleys tests every bullet and beam for hits at its position on this tick.
func (g *Game) collideVolleys() {
	for i := range g.Volleys {
		switch v := &g.Volleys[i]; {
		case !v.Armed(g.Tick) || v.spent():
		case v.Pattern == BossBeam:
			for seat := range Seat(Seats) {
				if g.vulnerable(seat) && v.beamTouches(g.Ships[seat].Pos, BeamRadius+KindShip.Radius()) {
					g.hitShip(seat, v)
				}
			}
		default:
			g.collideBullets(v)
		}
	}
}

// collideBullets removes the bullets of a volley that hit something, and ends the volley once all its bullets have left the arena.
func (g *Game) collideBullets(v *Volley) {
	anyInArena := false
	for i, pos := range v.positions(g.Tick) {
		if !pos.inArena(0) {
			continue
		}
		anyInArena = true
		if g.collideBullet(v, i, pos) {
			g.removeBullets(v, 1<<i)
		}
	}
	if !anyInArena {
		// This needs no Removal event, because clients draw no bullets outside the arena.
		v.Removed = v.Pattern.FullMask()
	}
}

// collideBullet damages the first ship or enemy that a bullet touches, and reports whether the bullet hit anything.
func (g *Game) collideBullet(v *Volley, bullet int, pos Vec) bool {
	if !v.Pattern.Friendly() {
		for seat := range Seat(Seats) {
			if pos.within(KindShip.HitRadius(), g.Ships[seat].Pos) && g.vulnerable(seat) {
				g.hitShip(seat, v)
				return true
			}
		}
		return false
	}
	others := g.actors[Seats:]
	for i := range others {
		if a := &others[i]; pos.within(a.Kind.HitRadius(), a.Pos) && !a.removed && a.Hostile(g.Tick) {
			g.EnemyHits = append(g.EnemyHits, EnemyHit{v.ShotID(bullet), g.Tick, a.ID})
			g.hitEnemy(a, v.damage(), v.Seat, v.Origin)
			return true
		}
	}
	return false
}

// collideBlade damages the enemies that the tether crosses, if a player has the Blade perk.
func (g *Game) collideBlade() {
	if !g.tethered || !g.Round.HasBlade() || g.fightTime%bladePeriod != 0 {
		return
	}
	owner := Seat(1)
	if g.Round.Seats[0].Perks.Has(Blade) {
		owner = 0
	}
	for a := range g.targets {
		if a.Pos.within(a.Kind.Radius(), a.Pos.nearestOnSegment(g.Ships[0].Pos, g.Ships[1].Pos)) {
			g.damageEnemy(a, bladeDamage, owner)
		}
	}
}

// collideShips handles the pickups and enemies that touch a ship. A collision never moves a ship, so prediction stays exact.
func (g *Game) collideShips() {
	for i := Seats; i < len(g.actors); i++ {
		switch a := &g.actors[i]; {
		case a.removed || a.Entry != 0:
		case a.Kind.Role() == Pickup:
			g.stepPickup(a)
		default:
			for seat := range Seat(Seats) {
				// Only the inner part of an enemy collides, so that what looks like a near miss in a terminal is a miss.
				if !a.removed && a.Pos.within(a.Kind.Radius()*3/4, g.Ships[seat].Pos) {
					g.crash(seat, a)
				}
			}
		}
	}
}

// crash applies the damage of a collision between a seat's ship and an enemy.
func (g *Game) crash(seat Seat, enemy *actor) {
	switch ship := &g.Ships[seat]; {
	case ship.Flying && ship.Perks.Has(Rammer) && !enemy.Kind.IsBoss():
		g.hitEnemy(enemy, ramDamage, seat, ship.Pos)
	case g.vulnerable(seat):
		g.damageShip(seat, crashDamage, Cause{enemy.Kind, true})
		g.hitEnemy(enemy, bumpDamage, seat, ship.Pos)
	}
}

// vulnerable reports whether a seat's ship can be damaged on this tick.
func (g *Game) vulnerable(seat Seat) bool {
	return g.Ships[seat].Flying && g.actors[seat].Status == Normal
}

// hitShip records that an enemy's volley hit a seat's ship, and applies the damage.
func (g *Game) hitShip(seat Seat, v *Volley) {
	g.ShipHits = append(g.ShipHits, ShipHit{seat, v.ID})
	g.damageShip(seat, v.damage(), Cause{Kind: g.shooterKind(v)})
}

// shooterKind returns the kind of the enemy that fired a volley. If that enemy is dead, it infers the kind from the volley's pattern.
func (g *Game) shooterKind(v *Volley) Kind {
	if owner := FindEntity(g.Entities, v.Owner); owner != nil {
		return owner.Kind
	}
	return Kind(max(0, slices.IndexFunc(kinds[:], func(rule kindRule) bool { return rule.weapon == v.Pattern })))
}

// damageShip damages a seat's ship and makes it briefly invulnerable. A ship that reaches 0 health goes down
// and costs a spare life. In a scenario that cannot be lost, the ship returns to full health instead.
func (g *Game) damageShip(seat Seat, damage int32, cause Cause) {
	a := &g.actors[seat]
	a.takeDamage(damage)
	switch {
	case a.Health > 0:
	case !g.config.Scenario.CanBeLost():
		a.Health = a.MaxHealth
	case g.Round.SpareLives > 0:
		g.result.Cause = cause
		g.Round.SpareLives--
	default:
		g.result.Cause = cause
		g.outOfLives = true
	}
	a.statusUntil, a.hitAt = g.fightTime+hitGrace, g.fightTime
	g.updateShipStatus(a)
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

// hitEnemy applies an attack that a seat's ship made from the given position.
// A front shield can block the attack, and the tether increases its damage.
func (g *Game) hitEnemy(a *actor, damage int32, by Seat, from Vec) {
	if a.Kind.Blocks(a.Angle, from.Sub(a.Pos)) {
		return
	}
	if g.tethered {
		damage = damage * tetherDamagePercent / 100
	}
	g.damageEnemy(a, damage, by)
}

// damageEnemy damages an enemy. If the enemy dies, the seat gets the kill and the score, and the enemy may drop a pickup.
// Both seats share the score for a boss.
func (g *Game) damageEnemy(a *actor, damage int32, by Seat) {
	rule := &kinds[a.Kind]
	if rule.boss != nil {
		g.damageBoss(a, damage)
	} else {
		a.takeDamage(damage)
	}
	switch {
	case a.Health > 0:
		return
	case rule.boss != nil:
		g.addTeamScore(rule.score)
	default:
		g.addScore(by, rule.score)
	}
	g.result.Kills[by] = min(maxScore, g.result.Kills[by]+1)
	if g.Ships[by].Perks.Has(Leech) {
		g.actors[by].heal(leechHealth)
	}
	g.destroy(a)
	if randomIn(g, 0, 99) < rule.dropPercent {
		g.dropPickup(a.Pos)
	}
}

func (g *Game) addScore(seat Seat, points int32) {
	score := &g.Round.Scores[seat]
	*score = min(maxScore, *score+points)
}

// addTeamScore splits points equally between the two players.
func (g *Game) addTeamScore(points int32) {
	g.addScore(0, points/Seats)
	g.addScore(1, points/Seats)
}

// destroy removes an enemy or a pickup and records the kill. It cancels the enemy's beams and the volleys that it has not fired yet.
func (g *Game) destroy(a *actor) {
	a.removed = true
	g.Kills = append(g.Kills, a.ID)
	if a.firingUntil >= g.fightTime {
		g.removeVolleys(func(v *Volley) bool { return v.Owner == a.ID && (v.Fired >= g.Tick || v.Pattern == BossBeam) })
	}
}

// clearArena removes all enemies and their volleys. It records no kills.
func (g *Game) clearArena() {
	g.addSpawned()
	for a := range g.enemies {
		a.removed = true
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

// ChainLaser returns the path of a ship's laser and the enemies that it hits, in order. The laser jumps
// from each point to the nearest enemy that it has not hit yet. With no enemy in range, it fires along the ship's aim.
func ChainLaser(ship *Ship, seat Seat, tick Tick, enemies iter.Seq2[EntityID, Vec]) (Laser, []EntityID) {
	points := []Vec{ship.Pos.wholePixels()}
	var hit []EntityID
	for reach := laserRange; len(points) < MaxLaserPoints; reach = laserHopRange {
		if ship.Perks.Has(Arc) {
			reach = reach * arcRangePercent / 100
		}
		from, nearest := points[len(points)-1], int64(reach)*int64(reach)
		var target EntityID
		var targetPos Vec
		for id, pos := range enemies {
			if d := from.distanceSquared(pos); d < nearest && !slices.Contains(hit, id) {
				nearest = d
				target, targetPos = id, pos
			}
		}
		if target == 0 {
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

// fireLaser fires a seat's laser and damages the enemies on its path.
func (g *Game) fireLaser(seat Seat) {
	ship := &g.Ships[seat]
	laser, hit := ChainLaser(ship, seat, g.Tick, func(yield func(EntityID, Vec) bool) {
		g.targets(func(a *actor) bool { return yield(a.ID, a.Pos) })
	})
	g.Lasers = append(g.Lasers, laser)
	damage := laserDamage + laserPowerDamage*int32(ship.Power)
	if ship.Perks.Has(Arc) {
		damage *= 2
	}
	for a := range g.targets {
		if hop := slices.Index(hit, a.ID); hop >= 0 {
			g.hitEnemy(a, damage, seat, laser.Points[hop])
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

// dropPickup spawns a random drop near a position. Swarm has no drops, so that its load stays steady.
func (g *Game) dropPickup(near Vec) {
	if g.config.Scenario != Swarm {
		g.spawn(drops[randomIn(g, 0, len(drops)-1)], near.clamped(pickupRadius))
	}
}

// stepPickup collects a pickup if a ship touches it. Otherwise it ages the pickup, and removes it when it expires.
func (g *Game) stepPickup(a *actor) {
	for seat := range Seat(Seats) {
		if ship := &g.Ships[seat]; ship.Active() && a.Pos.within(pickupRadius, ship.Pos) {
			g.destroy(a)
			g.applyPickup(a.Kind, seat)
			return
		}
	}
	a.age++
	a.removed = a.age > upgradeLifetime || a.age > dropLifetime && slices.Contains(drops, a.Kind)
}

// applyPickup gives a pickup's effect to both ships. The collector gets the kills of a bomb.
func (g *Game) applyPickup(kind Kind, collector Seat) {
	g.addTeamScore(pickupScore)
	if kind == KindBomb {
		g.clearEnemyFire()
		for enemy := range g.targets {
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
		default:
		}
	}
}
