package world

const (
	// exitMargin is how far out of the arena an asteroid flies before it is gone.
	exitMargin = 4 * entryMargin
	// maxVolleys keeps the screen dodgeable: above it, all enemies but a boss hold their fire.
	maxVolleys = 80
	// leechHealth is what a kill gives a ship with that perk.
	leechHealth = 1
)

// spawnEnemy adds one that enters at a place and heads for another. The pointer holds until the next spawn.
func (g *Game) spawnEnemy(kind Kind, from, to Vec) *actor {
	rule := &kinds[kind]
	a := g.spawn(kind, from)
	a.MaxHealth, a.MaxShield = g.toughen(a.MaxHealth), g.toughen(a.MaxShield)
	a.Health, a.Shield = a.MaxHealth, a.MaxShield
	a.Angle = to.Sub(from).angle()
	a.Future = Pose{from, a.Angle}
	a.flight = flight{
		Pose: a.Future, course: a.Angle, anchor: to, target: to,
		speed: perSecond(between(g, rule.slowest, rule.fastest)), spin: Angle(between(g, 3*int(degree), 7*int(degree))),
	}
	a.Entry = entryOn(g.frame.Tick + LookAhead)
	a.attackAt = g.now + between(g, Second, Second+g.script.eagerly(rule.reload))
	return a
}

func (g *Game) toughen(points int32) int32 {
	return (points + points*g.script.toughness/2) * difficulties[g.frame.Round.Difficulty].health / 100
}

func (s *script) eagerly(reload Tick) Tick {
	if s.eager {
		return reload / 2
	}
	return reload
}

func (g *Game) reloadOf(usual Tick) Tick {
	return usual * difficulties[g.frame.Round.Difficulty].reload / 100
}

func (g *Game) stepEnemies() {
	steering, fighting := g.steering(), g.frame.Round.State == Playing
	now := g.paths.row(g.frame.Tick)
	for i := Seats; i < len(g.actors); i++ {
		a := &g.actors[i]
		if a.gone || !a.Kind.HasPrecomputedPath() {
			continue
		}
		if steering && g.now >= a.rootedUntil {
			a.flight.target = g.preyOf(a)
			kinds[a.Kind].fly(&a.flight)
		}
		// The row's turn has come round: it gives the place of now, and takes that of Ahead ticks later.
		a.Pos, a.Angle = now[i].Pos, now[i].Angle
		a.Future = a.flight.Pose
		now[i] = a.Future
		if !a.Entry.Pending(g.frame.Tick) {
			a.Entry = 0
		}
		if fighting {
			g.act(a)
		}
	}
}

func (g *Game) act(a *actor) {
	switch rule := &kinds[a.Kind]; {
	case rule.boss != nil:
		g.stepBoss(a)
	case a.Kind == KindAsteroid:
		a.gone = !a.Pos.inArena(exitMargin)
	case rule.reload > 0 && g.now >= a.attackAt:
		// Each step of toughness takes about a sixth off, down to a second.
		const toughReload = 5
		reload := max(Second, g.reloadOf(g.script.eagerly(rule.reload))*toughReload/Tick(toughReload+g.script.toughness))
		a.attackAt = g.now + between(g, reload*3/4, reload*5/4)
		if len(g.frame.Volleys) < maxVolleys {
			g.announce(a, rule.weapon, a.flight.aim())
		}
	}
}

// preyOf returns where the nearest flying ship is, or else the enemy's anchor.
// One with a shield in front keeps to one ship, or the other could never get behind it.
func (g *Game) preyOf(a *actor) Vec {
	ships := &g.frame.Ships
	if chosen := &ships[a.ID%Seats]; kinds[a.Kind].frontShield && chosen.Flying {
		return chosen.Pos
	}
	target, nearest := a.flight.anchor, int64(-1)
	for seat := range ships {
		ship := &ships[seat]
		if d := a.flight.Pos.distanceSquared(ship.Pos); ship.Flying && (nearest < 0 || d < nearest) {
			target, nearest = ship.Pos, d
		}
	}
	return target
}

// announce starts a wind-up. The enemy's path is settled until it ends, so the volley can be told to the clients in full.
func (g *Game) announce(a *actor, pattern Pattern, aim Angle) {
	shooter, rule := &a.flight, &patterns[pattern]
	if !shooter.Pos.inArena(0) {
		return
	}
	volley := Volley{ID: g.nextVolleyID(), Pattern: pattern, Level: g.script.level, Seat: NoSeat, Owner: a.ID}
	volley.Fired = g.frame.Tick + rule.windUp
	volley.Origin = shooter.Pos.wholePixels()
	volley.Angle = Angle(aim.Coarse()) << 8
	if rule.hole > 0 {
		volley.Removed = (1<<rule.hole - 1) << between(g, 1, rule.count-rule.hole-1)
	}
	g.frame.Volleys = append(g.frame.Volleys, volley)
	a.lockedUntil = g.now + rule.windUp
	if pattern == BossBeam {
		a.lockedUntil += rule.life
	}
	// A longer wind-up outlasts the settled path, so the shooter waits at its end.
	if rule.windUp > LookAhead {
		a.rootedUntil = a.lockedUntil - LookAhead + 1
		shooter.Angle = volley.Angle
	}
}

func (g *Game) nextVolleyID() VolleyID {
	g.frame.LastVolley++
	return g.frame.LastVolley
}

// hitEnemy is hurtEnemy for a ship's weapon, which strikes from a point.
func (g *Game) hitEnemy(a *actor, damage int32, by Seat, from Vec) {
	if a.Kind.Blocks(a.Angle, from.Sub(a.Pos)) {
		return
	}
	if g.linked {
		damage = damage * linkDamage / 100
	}
	g.hurtEnemy(a, damage, by)
}

// hurtEnemy deals damage on behalf of a seat, which scores if it kills.
func (g *Game) hurtEnemy(a *actor, damage int32, by Seat) {
	rule := &kinds[a.Kind]
	if rule.boss != nil {
		g.hurtBoss(a, damage)
	} else {
		a.absorb(damage)
	}
	if a.Health > 0 {
		return
	}
	if rule.boss != nil {
		g.share(rule.score)
	} else {
		g.score(by, rule.score)
	}
	g.result.Kills[by] = min(maxScore, g.result.Kills[by]+1)
	if g.frame.Ships[by].Perks.Has(Leech) {
		g.actors[by].heal(leechHealth)
	}
	g.destroy(a)
	if between(g, 0, 99) < rule.dropPercent {
		g.dropPickup(a.Pos)
	}
}

// maxScore keeps the sum of both scores inside an int32 in a swarm that runs for weeks.
const maxScore = 999_999_999

func (g *Game) score(seat Seat, points int32) {
	score := &g.frame.Round.Scores[seat]
	*score = min(maxScore, *score+points)
}

// share splits points between the players.
func (g *Game) share(points int32) {
	for seat := range Seat(Seats) {
		g.score(seat, points/Seats)
	}
}

// destroy removes an enemy, with its beams and whatever it has yet to fire.
func (g *Game) destroy(a *actor) {
	a.gone = true
	g.frame.Kills = append(g.frame.Kills, a.ID)
	if a.lockedUntil < g.now {
		return
	}
	for i := range g.frame.Volleys {
		if v := &g.frame.Volleys[i]; v.Owner == a.ID && (v.Fired >= g.frame.Tick || v.Pattern == BossBeam) {
			g.removeBullets(v, v.Pattern.FullMask())
		}
	}
}
