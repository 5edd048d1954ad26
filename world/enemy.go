package world

// LookAhead is how far in advance the host computes each enemy's path: 0.44 s. Enemies therefore react with
// that delay. Paths and volleys that are sent this early reach the screen in time, as long as the round trip
// plus twice the jitter is under 400 ms.
const LookAhead Tick = 20

const (
	// exitMargin is how far outside the arena an asteroid flies before it is removed.
	exitMargin = 4 * spawnMargin
	// maxVolleys keeps the screen dodgeable. While there are this many volleys, only bosses fire.
	maxVolleys = 80
	// reloadScale sets how toughness shortens reloading: the time is scaled by reloadScale/(reloadScale+toughness).
	reloadScale = 5
)

// paths holds every actor's precomputed poses for the next LookAhead ticks. It is a ring buffer with a row for each
// tick, and each actor has a slot in every row. A tick touches only one row, which saves cache misses on a host with many rooms.
type paths struct {
	rows [LookAhead][]Pose
	free []int // the slots that no actor uses
}

// add allocates a slot for a new actor, fills its path with one pose, and returns the slot.
func (p *paths) add(pose Pose) int {
	if len(p.free) == 0 {
		for i, row := range p.rows {
			p.rows[i] = append(row, pose)
		}
		return len(p.rows[0]) - 1
	}
	slot := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	for _, row := range p.rows {
		row[slot] = pose
	}
	return slot
}

// spawnEnemy creates an enemy at from that heads for to. It enters play after LookAhead ticks.
// The pointer is valid until the next spawn.
func (g *Game) spawnEnemy(kind Kind, from, to Vec) *actor {
	rule := &kinds[kind]
	a := g.spawn(kind, from)
	a.MaxHealth, a.MaxShield = g.scaleHealth(a.MaxHealth), g.scaleHealth(a.MaxShield)
	a.Health, a.Shield = a.MaxHealth, a.MaxShield
	a.Angle = to.Sub(from).angle()
	a.Future = Pose{from, a.Angle}
	a.flight = flight{
		Pose: a.Future, heading: a.Angle, anchor: to, target: to,
		speed: perSecond(randomIn(g, rule.minSpeed, rule.maxSpeed)), spin: randomIn(g, 3*degree, 7*degree),
	}
	a.Entry = entryTickOf(g.Tick + LookAhead)
	a.attackAt = g.fightTime + randomIn(g, Second, Second+g.baseReload(rule))
	return a
}

// scaleHealth adjusts an enemy's base health or shield for the scenario's toughness and the difficulty.
func (g *Game) scaleHealth(points int32) int32 {
	return (points + points*g.toughness/2) * g.difficulty().healthPercent / 100
}

// baseReload returns a kind's mean time between volleys in the current scenario.
func (g *Game) baseReload(rule *kindRule) Tick {
	if g.rapidFire {
		return rule.reload / 2
	}
	return rule.reload
}

// scaleReload adjusts the time between an enemy's volleys for the difficulty.
func (g *Game) scaleReload(ticks Tick) Tick { return ticks * g.difficulty().reloadPercent / 100 }

// stepEnemies moves each enemy one tick along its precomputed path, extends the path by one tick, and lets the enemy attack.
func (g *Game) stepEnemies() {
	// The paths start to move LookAhead ticks before a countdown ends, so that the enemies move as soon as it ends.
	moving := g.playing() || g.Round.State == Over || g.Round.State == Countdown && g.Tick >= g.Round.Deadline-LookAhead
	row := g.paths.rows[g.Tick%LookAhead]
	for a := range g.enemies {
		if moving && g.fightTime >= a.stillUntil {
			a.flight.target = g.targetOf(a)
			kinds[a.Kind].move(&a.flight)
		}
		// The slot holds the pose for this tick. Replace it with the pose for LookAhead ticks later.
		slot := &row[a.pathSlot]
		a.Pos, a.Angle = slot.Pos, slot.Angle
		a.Future = a.flight.Pose
		*slot = a.Future
		if !a.Entry.Pending(g.Tick) {
			a.Entry = 0
		}
		if g.playing() {
			g.stepEnemyAction(a)
		}
	}
}

// stepEnemyAction starts an enemy's next volley when it has reloaded, and removes an asteroid that has left the arena.
func (g *Game) stepEnemyAction(a *actor) {
	switch rule := &kinds[a.Kind]; {
	case rule.boss != nil:
		g.stepBoss(a)
	case a.Kind == KindAsteroid:
		a.removed = !a.Pos.inArena(exitMargin)
	case rule.reload > 0 && g.fightTime >= a.attackAt:
		reload := max(Second, g.scaleReload(g.baseReload(rule))*reloadScale/Tick(reloadScale+g.toughness))
		a.attackAt = g.fightTime + randomIn(g, reload*3/4, reload*5/4)
		if len(g.Volleys) < maxVolleys {
			g.windUp(a, rule.weapon, a.flight.angleToTarget())
		}
	}
}

// targetOf returns the position of the flying ship that is nearest to an enemy, or the enemy's anchor if no ship is flying.
// An enemy with a front shield always follows the same ship, so that the other ship can get behind it.
func (g *Game) targetOf(a *actor) Vec {
	if assigned := &g.Ships[a.ID%Seats]; kinds[a.Kind].frontShield && assigned.Flying {
		return assigned.Pos
	}
	first, second := &g.Ships[0], &g.Ships[1]
	switch f := &a.flight; {
	case first.Flying && (!second.Flying || f.Pos.distanceSquared(first.Pos) <= f.Pos.distanceSquared(second.Pos)):
		return first.Pos
	case second.Flying:
		return second.Pos
	default:
		return f.anchor
	}
}

// windUp adds a volley that an enemy will fire after the pattern's wind-up, unless the enemy will be outside the arena.
// The enemy's path is already known, so the volley is complete and clients can receive it before it is fired.
func (g *Game) windUp(a *actor, pattern Pattern, aim Angle) {
	future, rule := &a.flight, &patterns[pattern]
	if !future.Pos.inArena(0) {
		return
	}
	volley := Volley{
		Pattern: pattern, Level: g.volleyLevel, Seat: NoSeat, Owner: a.ID,
		Fired: g.Tick + rule.windUp, Origin: future.Pos.wholePixels(), Angle: Angle(aim.Coarse()) << 8,
	}
	if pattern == Wall {
		volley.Removed = (1<<wallHole - 1) << randomIn(g, 1, rule.count-wallHole-1)
	}
	g.addVolley(volley)
	a.firingUntil = g.fightTime + rule.windUp
	if pattern == BossBeam {
		a.firingUntil += rule.lifetime
	}
	// If the wind-up is longer than the precomputed path, the enemy waits at the end of the path.
	if rule.windUp > LookAhead {
		a.stillUntil = a.firingUntil - LookAhead + 1
		future.Angle = volley.Angle
	}
}

// Turn rates are the most that an enemy turns in one tick.
const (
	chaseTurnRate = 3 * degree
	wideTurnRate  = degree
	orbitTurnRate = 4 * degree
	lungeTurnRate = 4 * degree
	bossTurnRate  = 2 * degree

	weaveAmplitude  = 45 * degree
	orbitRadius     = 150 * Px
	lungePhaseRate  = 2 * degree // one lunge every 4 s
	lungeMargin     = 220 * Px   // keeps the goal away from the walls, so that a lunge ends inside the arena
	patrolPhaseRate = degree / 2 // one round trip every 16 s
	patrolAmplitude = 300 * Px
	approachTicks   = 30 // near its goal, an enemy covers 1/approachTicks of the remaining distance per tick
)

// flight is an enemy's movement state at the end of its precomputed path, LookAhead ticks in the future.
// Each of the move functions below advances a flight by one tick.
type flight struct {
	Pose
	heading Angle  // the direction of travel, which can differ from the direction it faces
	speed   Length // per tick
	phase   Angle  // of its periodic motion
	spin    Angle  // per tick: how fast it weaves or tumbles
	anchor  Vec    // the position that it circles or flies to
	target  Vec    // the position that it chases and aims at
}

// chase steers toward the target.
func chase(f *flight) { f.steer(f.angleToTarget(), chaseTurnRate) }

// chaseWide steers toward the target, but turns so slowly that a ship can get behind the enemy.
func chaseWide(f *flight) { f.steer(f.angleToTarget(), wideTurnRate) }

// weave flies in a sine wave around its heading, and bounces off the edges of the arena.
func weave(f *flight) {
	f.phase += f.spin
	f.advance(f.heading + Angle(int64(weaveAmplitude)*sine(f.phase)/sineScale))
	// A bounce mirrors the phase along with the heading, so that the path is a clean reflection.
	ahead := polar(f.heading, sineScale)
	if f.Pos.X < 0 && ahead.X < 0 || f.Pos.X > ArenaWidth && ahead.X > 0 {
		f.heading, f.phase = HalfTurn-f.heading, f.phase+HalfTurn
	}
	if f.Pos.Y < 0 && ahead.Y < 0 || f.Pos.Y > ArenaHeight && ahead.Y > 0 {
		f.heading, f.phase = -f.heading, f.phase+HalfTurn
	}
}

// orbit circles the anchor. From far away it steers at the anchor, and at orbitRadius it steers at right angles to the anchor.
func orbit(f *flight) {
	const radiusSquared = int64(orbitRadius) * int64(orbitRadius)
	offset := int64(HalfTurn) * radiusSquared / (radiusSquared + f.Pos.distanceSquared(f.anchor))
	f.steer(f.anchor.Sub(f.Pos).angle()+Angle(offset), orbitTurnRate)
}

// tumble flies in a straight line while it spins.
func tumble(f *flight) {
	f.Pos = f.Pos.Add(polar(f.heading, f.speed))
	f.Angle += f.spin
}

// circleStrafe circles the anchor while it faces the target.
func circleStrafe(f *flight) {
	facing := f.Angle
	orbit(f)
	f.Angle = turnToward(facing, f.angleToTarget(), bossTurnRate)
}

// hover flies to the anchor and stops there, facing the target.
func hover(f *flight) { f.approach(f.anchor, chaseTurnRate) }

// patrol moves left and right of the anchor, facing the target.
func patrol(f *flight) {
	f.phase += patrolPhaseRate
	f.approach(f.anchor.Add(Vec{X: polar(f.phase, patrolAmplitude).Y}), bossTurnRate)
}

// lunge chases the target at a speed that cycles from a quarter of f.speed to about three times f.speed.
// The faster it moves, the less it turns.
func lunge(f *flight) {
	f.phase += lungePhaseRate
	boost := (sineScale - sine(f.phase+QuarterTurn)) / 2
	boost = boost * boost / sineScale // from 0 to sineScale; squaring makes the peak brief
	goal := f.target.clamped(lungeMargin)
	f.heading = turnToward(f.heading, goal.Sub(f.Pos).angle(), Angle(int64(lungeTurnRate)*(sineScale-boost)/sineScale))
	f.Pos = f.Pos.Add(polar(f.heading, f.speed/4+Length(3*int64(f.speed)*boost/sineScale)))
	f.Angle = f.heading
}

// approach moves toward goal and slows down near it. It also turns to face the target, by at most turnRate.
func (f *flight) approach(goal Vec, turnRate Angle) {
	offset := goal.Sub(f.Pos)
	step := Vec{offset.X / approachTicks, offset.Y / approachTicks}
	if !goal.within(approachTicks*f.speed, f.Pos) {
		step = polar(offset.angle(), f.speed)
	}
	f.Pos = f.Pos.Add(step)
	f.Angle = turnToward(f.Angle, f.angleToTarget(), turnRate)
}

// steer turns the heading toward goal by at most turnRate, and then moves one tick along the heading.
func (f *flight) steer(goal, turnRate Angle) {
	f.heading = turnToward(f.heading, goal, turnRate)
	f.advance(f.heading)
}

// advance faces the given direction and moves one tick that way.
func (f *flight) advance(direction Angle) {
	f.Pos, f.Angle = f.Pos.Add(polar(direction, f.speed)), direction
}

func (f *flight) angleToTarget() Angle { return f.target.Sub(f.Pos).angle() }
