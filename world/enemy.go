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
	anchor := g.innerPoint()
	course := anchor.Sub(pos).angle()
	a.Angle = course
	a.Ahead = Place{pos, course}
	a.flight = flight{
		Place: a.Ahead, course: course, anchor: anchor, target: anchor,
		speed: perSecond(between(g, rule.slowest, rule.fastest)), spin: Angle(between(g, 3*int(degree), 7*int(degree))),
	}
	for i := range a.path {
		a.path[i] = a.Ahead
	}
	a.Entry = entryOn(g.frame.Tick + Ahead)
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
		g.fly(a)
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

// fly steers the far end of an enemy's path by where the ships are now, and moves the enemy along it.
func (g *Game) fly(a *actor) {
	tick := g.frame.Tick
	if tick > a.rootedUntil {
		a.flight.target = g.nearestShip(&a.flight)
		kinds[a.Kind].fly(&a.flight)
	}
	a.Ahead = a.flight.Place
	now := a.path.follow(tick, a.Ahead)
	a.Pos, a.Angle = now.Pos, now.Angle
	if !a.Entry.Pending(tick) {
		a.Entry = 0
	}
}

// nearestShip returns the position of the nearest flying ship, or else the flight's anchor.
func (g *Game) nearestShip(f *flight) Vec {
	target, nearest := f.anchor, int64(-1)
	for seat := range g.frame.Ships {
		ship := &g.frame.Ships[seat]
		if d := f.Pos.distanceSquared(ship.Pos); ship.Flying && (nearest < 0 || d < nearest) {
			target, nearest = ship.Pos, d
		}
	}
	return target
}

// announce starts a wind-up. The enemy's path is settled until it ends, so the volley can be told to the clients in full.
func (g *Game) announce(a *actor, pattern Pattern) {
	shooter := &a.flight
	if !shooter.Pos.inArena(0) || g.frame.Round.State != Playing {
		return
	}
	volley := Volley{ID: g.nextVolleyID(), Pattern: pattern, Level: g.script.level, Seat: NoSeat, Owner: a.ID}
	volley.Fired = g.frame.Tick + patterns[pattern].windUp
	volley.Origin = shooter.Pos.wholePixels()
	volley.Angle = Angle(shooter.target.Sub(volley.Origin).angle().Coarse()) << 8
	g.frame.Volleys = append(g.frame.Volleys, volley)
	a.lockedUntil = volley.Fired
	if pattern == BossBeam {
		a.lockedUntil = volley.End()
		a.rootedUntil = volley.End() - Ahead
		shooter.Angle = volley.Angle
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
