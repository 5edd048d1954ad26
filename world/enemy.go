package world

const (
	entryMargin = 30 * Px // enemies start this far outside, so that none appears on a ship
	exitMargin  = 4 * entryMargin

	// maxVolleys keeps the screen dodgeable: above it, all enemies but a boss hold their fire.
	maxVolleys = 80
)

// spawnEnemy sends an enemy in from a random edge.
func (g *Game) spawnEnemy(kind Kind) {
	pos := Vec{between(g, 0, ArenaWidth), between(g, 0, ArenaHeight)}
	switch between(g, 0, 4) {
	case 0:
		pos.X = -entryMargin
	case 1:
		pos.X = ArenaWidth + entryMargin
	case 2:
		pos.Y = ArenaHeight + entryMargin
	default:
		pos.Y = -entryMargin
	}
	g.spawnEnemyAt(kind, pos)
}

func (g *Game) spawnEnemyAt(kind Kind, pos Vec) *actor {
	rule := &kinds[kind]
	a := g.spawn(kind, pos)
	a.MaxHealth += a.MaxHealth * g.script.toughness / 2
	a.MaxShield += a.MaxShield * g.script.toughness / 2
	a.Health, a.Shield = a.MaxHealth, a.MaxShield
	a.anchor = g.innerPoint()
	a.target = a.anchor
	a.course = a.anchor.Sub(pos).angle()
	a.Angle = a.course
	a.speed = perSecond(between(g, rule.slowest, rule.fastest))
	a.spin = Angle(between(g, 3*int(degree), 7*int(degree)))
	a.attackAt = g.frame.Tick + between(g, Second, Second+rule.reload)
	return a
}

// innerPoint returns a random point that can be circled without leaving the arena.
func (g *Game) innerPoint() Vec {
	const margin = orbitRadius + 40*Px
	return Vec{between(g, margin, ArenaWidth-margin), between(g, margin, ArenaHeight-margin)}
}

func (g *Game) stepEnemies() {
	tick := g.frame.Tick
	for a := range g.enemies {
		rule := &kinds[a.Kind]
		if tick > a.lockedUntil {
			a.target = g.nearestShip(a)
		}
		if tick > a.rootedUntil {
			rule.fly(a)
		}
		switch {
		case a.Kind == KindBoss:
			g.stepBoss(a)
		case a.Kind == KindAsteroid:
			a.gone = !a.Pos.inArena(exitMargin)
		case rule.reload > 0 && tick >= a.attackAt:
			reload := max(Second, rule.reload*5/Tick(5+g.script.toughness))
			a.attackAt = tick + between(g, reload*3/4, reload*5/4)
			if len(g.frame.Volleys) < maxVolleys {
				g.announce(a, rule.weapon)
			}
		}
	}
}

// nearestShip returns the position of the nearest flying ship, or else the actor's anchor.
func (g *Game) nearestShip(a *actor) Vec {
	target, nearest := a.anchor, int64(-1)
	for seat := range g.frame.Ships {
		ship := &g.frame.Ships[seat]
		if d := a.Pos.distanceSquared(ship.Pos); ship.Flying && (nearest < 0 || d < nearest) {
			target, nearest = ship.Pos, d
		}
	}
	return target
}

// announce starts a wind-up. The enemy's path and aim are locked from here on,
// so the volley can be told to the clients in full before it is fired.
func (g *Game) announce(a *actor, pattern Pattern) {
	volley := Volley{Pattern: pattern, Level: g.script.level, Seat: NoSeat, Owner: a.ID}
	volley.Fired = g.frame.Tick + patterns[pattern].windUp
	shooter := *a
	if pattern != BossBeam {
		for range patterns[pattern].windUp {
			kinds[a.Kind].fly(&shooter)
		}
	}
	if !shooter.Pos.inArena(0) || g.frame.Round.State != Playing {
		return
	}
	volley.ID, volley.Origin = g.nextVolleyID(), shooter.Pos.wholePixels()
	volley.Angle = Angle(a.target.Sub(volley.Origin).angle().Coarse()) << 8
	g.frame.Volleys = append(g.frame.Volleys, volley)
	a.lockedUntil = volley.Fired
	if pattern == BossBeam {
		a.lockedUntil = volley.End()
		a.rootedUntil = volley.End()
		a.Angle = volley.Angle
	}
}

func (g *Game) nextVolleyID() VolleyID {
	g.frame.LastVolley++
	return g.frame.LastVolley
}

// hurtEnemy deals damage on behalf of a seat, which scores if it kills.
func (g *Game) hurtEnemy(a *actor, damage int32, by Seat) {
	if a.Kind == KindBoss {
		g.hurtBoss(a, damage)
	} else {
		a.absorb(damage)
	}
	if a.Health > 0 {
		return
	}
	g.frame.Round.Scores[by] = min(maxScore, g.frame.Round.Scores[by]+kinds[a.Kind].score)
	g.frame.Kills = append(g.frame.Kills, a.ID)
	g.dismiss(a)
	if between(g, 0, 99) < kinds[a.Kind].dropPercent {
		g.dropPickup(a.Pos)
	}
}

// maxScore keeps the sum of both scores inside an int32 in a swarm that runs for weeks.
const maxScore = 999_999_999

// dismiss removes an enemy, with its beam and whatever it has yet to fire.
func (g *Game) dismiss(a *actor) {
	a.gone = true
	if a.lockedUntil < g.frame.Tick {
		return
	}
	for i := range g.frame.Volleys {
		if v := &g.frame.Volleys[i]; v.Owner == a.ID && (v.Fired >= g.frame.Tick || v.Pattern == BossBeam) {
			g.removeBullets(v, v.Pattern.All())
		}
	}
}
