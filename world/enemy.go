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

// pathTable holds every actor's precomputed poses for the next LookAhead ticks. It is a ring buffer with a row for each
// tick, and each actor has a slot in every row. A tick touches only one row, which saves cache misses on a host with many rooms.
type pathTable struct {
	rows [LookAhead][]Pose
	free []int // the slots that no actor uses
}

// add allocates a slot in the table of precomputed paths for a new actor, and returns the slot. The table has a row for
// each future tick, and the slot is set to the same pose in every row. A freed slot is reused if possible.
func (p *pathTable) add(pose Pose) int {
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

// spawnEnemy creates an enemy at start that heads for destination, with its health scaled for the difficulty and a
// random speed. It enters play after LookAhead ticks, the length of its precomputed path. The pointer is valid until
// the next spawn.
func (g *Game) spawnEnemy(kind Kind, start, destination Vec) *actor {
	rule := &kinds[kind]
	enemy := g.spawn(kind, start)
	enemy.MaxHealth, enemy.MaxShield = g.scaleHealth(enemy.MaxHealth), g.scaleHealth(enemy.MaxShield)
	enemy.Health, enemy.Shield = enemy.MaxHealth, enemy.MaxShield
	enemy.Angle = destination.Sub(start).angle()
	enemy.Future = Pose{start, enemy.Angle}
	// The movement state at the end of the precomputed path. spinRate is how fast the enemy weaves or tumbles.
	enemy.futureMotion = enemyMotion{
		Pose: enemy.Future, heading: enemy.Angle, home: destination, targetPos: destination,
		speed: perSecond(randomIn(g, rule.minSpeed, rule.maxSpeed)), spinRate: randomIn(g, 3*degree, 7*degree),
	}
	enemy.Entry = entryTickOf(g.Tick + LookAhead)
	// A random delay keeps enemies that spawn together from firing together.
	enemy.attackAt = g.fightTime + randomIn(g, Second, Second+g.baseReload(rule))
	return enemy
}

// scaleHealth adjusts an enemy's base health or shield for the difficulty and for the scenario's current toughness,
// each point of which adds half the base value.
func (g *Game) scaleHealth(points int32) int32 {
	return (points + points*g.toughness/2) * g.difficulty().healthPercent / 100
}

// baseReload returns an enemy kind's mean time between volleys, which is halved in a scenario with rapid fire.
func (g *Game) baseReload(rule *kindRule) Tick {
	if g.rapidFire {
		return rule.reload / 2
	}
	return rule.reload
}

// scaleReload adjusts the time between an enemy's volleys for the difficulty.
func (g *Game) scaleReload(ticks Tick) Tick { return ticks * g.difficulty().reloadPercent / 100 }

// stepEnemies moves each enemy one tick along its path, which is precomputed LookAhead ticks in advance so that it can
// be sent to the clients early. It then extends the path by one tick, and lets the enemy attack.
func (g *Game) stepEnemies() {
	// The paths start to move LookAhead ticks before a countdown ends, so that the enemies move as soon as it ends.
	moving := g.playing() || g.Round.State == Over || g.Round.State == Countdown && g.Tick >= g.Round.Deadline-LookAhead
	row := g.paths.rows[g.Tick%LookAhead]
	for enemy := range g.enemies {
		if moving && g.fightTime >= enemy.stillUntil {
			enemy.futureMotion.targetPos = g.targetOf(enemy)
			kinds[enemy.Kind].move(&enemy.futureMotion)
		}
		// The paths are a ring buffer, and this entry holds the pose for this tick. Move the enemy to that pose, and
		// reuse the entry for the pose LookAhead ticks later.
		pose := &row[enemy.pathSlot]
		enemy.Pos, enemy.Angle = pose.Pos, pose.Angle
		enemy.Future = enemy.futureMotion.Pose
		*pose = enemy.Future
		if !enemy.Entry.Pending(g.Tick) {
			enemy.Entry = 0 // it is in play
		}
		if g.playing() {
			g.stepEnemyAction(enemy)
		}
	}
}

// stepEnemyAction runs a boss's attacks, removes an asteroid that has left the arena, or starts any other enemy's next
// volley when it has reloaded. The reload time shrinks as the scenario's toughness grows, and varies by a quarter
// either way. The volley is skipped if too many volleys are already in flight.
func (g *Game) stepEnemyAction(enemy *actor) {
	switch rule := &kinds[enemy.Kind]; {
	case rule.boss != nil:
		g.stepBoss(enemy)
	case enemy.Kind == KindAsteroid:
		enemy.removed = !enemy.Pos.inArena(exitMargin)
	case rule.reload > 0 && g.fightTime >= enemy.attackAt:
		reload := max(Second, g.scaleReload(g.baseReload(rule))*reloadScale/Tick(reloadScale+g.toughness))
		enemy.attackAt = g.fightTime + randomIn(g, reload*3/4, reload*5/4)
		if len(g.Volleys) < maxVolleys {
			g.announceVolley(enemy, rule.weapon, enemy.futureMotion.angleToTarget())
		}
	}
}

// targetOf returns the position that an enemy should chase and aim at: the nearest flying ship, or the enemy's home
// position if no ship is flying. An enemy with a front shield always follows the same ship, chosen by its id, so that
// the other ship can get behind it.
func (g *Game) targetOf(enemy *actor) Vec {
	if assigned := &g.Ships[enemy.ID%Seats]; kinds[enemy.Kind].frontShield && assigned.Flying {
		return assigned.Pos
	}
	first, second := &g.Ships[0], &g.Ships[1]
	switch motion := &enemy.futureMotion; {
	case first.Flying && (!second.Flying || motion.Pos.distanceSquared(first.Pos) <= motion.Pos.distanceSquared(second.Pos)):
		return first.Pos
	case second.Flying:
		return second.Pos
	default:
		return motion.home
	}
}

// announceVolley adds a volley that an enemy will fire after the pattern's wind-up (its warning time), unless the enemy will be
// outside the arena then. The enemy's path is precomputed, so the volley's origin is already known and clients can
// receive the volley before it is fired.
func (g *Game) announceVolley(enemy *actor, pattern Pattern, aim Angle) {
	future, rule := &enemy.futureMotion, &patterns[pattern]
	if !future.Pos.inArena(0 /* margin */) {
		return
	}
	// The origin and the angle are rounded to the precision that is sent to the clients.
	volley := Volley{
		Pattern: pattern, Level: g.volleyLevel, Seat: NoSeat, Owner: enemy.ID,
		Fired: g.Tick + rule.windUp, Origin: future.Pos.wholePixels(), Angle: Angle(aim.Coarse()) * CoarseAngleStep,
	}
	if pattern == Wall { // leave a gap to fly through, by removing adjacent bullets at a random place
		const holeMask = 1<<wallHole - 1 // wallHole set bits, one for each removed bullet
		volley.Removed = holeMask << randomIn(g, 1, rule.count-wallHole-1)
	}
	g.addVolley(volley)
	enemy.firingUntil = g.fightTime + rule.windUp
	if pattern == BossBeam {
		enemy.firingUntil += rule.lifetime
	}
	// If the wind-up is longer than the precomputed path, the enemy waits at the end of the path.
	if rule.windUp > LookAhead {
		enemy.stillUntil = enemy.firingUntil - LookAhead + 1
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

// enemyMotion is an enemy's movement state at the end of its precomputed path, LookAhead ticks in the future.
// Each of the move functions below advances an enemyMotion by one tick.
type enemyMotion struct {
	Pose
	heading    Angle  // the direction of travel, which can differ from the direction it faces
	speed      Length // per tick
	cycleAngle Angle  // of its periodic motion
	spinRate   Angle  // per tick: how fast it weaves or tumbles
	home       Vec    // the position that it circles or flies to
	targetPos  Vec    // the position that it chases and aims at
}

// chase moves an enemy for one tick, steering toward its target.
func chase(enemy *enemyMotion) { enemy.steer(enemy.angleToTarget(), chaseTurnRate) }

// chaseWide moves an enemy for one tick, steering toward its target so slowly that a ship can get behind it.
func chaseWide(enemy *enemyMotion) { enemy.steer(enemy.angleToTarget(), wideTurnRate) }

// weave moves an enemy for one tick in a sine wave around its heading, and bounces it off the edges of the arena.
func weave(enemy *enemyMotion) {
	enemy.cycleAngle += enemy.spinRate
	// sine is in fixed point: dividing by sineScale gives a factor from -1 to 1.
	enemy.advance(enemy.heading + Angle(int64(weaveAmplitude)*sine(enemy.cycleAngle)/sineScale))
	// A bounce mirrors the wave along with the heading, so that the path is a clean reflection.
	ahead := polar(enemy.heading, sineScale) // the heading as a vector; only its signs are used
	if enemy.Pos.X < 0 && ahead.X < 0 || enemy.Pos.X > ArenaWidth && ahead.X > 0 {
		enemy.heading, enemy.cycleAngle = HalfTurn-enemy.heading, enemy.cycleAngle+HalfTurn
	}
	if enemy.Pos.Y < 0 && ahead.Y < 0 || enemy.Pos.Y > ArenaHeight && ahead.Y > 0 {
		enemy.heading, enemy.cycleAngle = -enemy.heading, enemy.cycleAngle+HalfTurn
	}
}

// orbit moves an enemy for one tick so that it circles its home position. It steers at an angle to the direction of
// home that is near zero far away, a right angle at orbitRadius, and a half turn at home itself.
func orbit(enemy *enemyMotion) {
	const radiusSquared = int64(orbitRadius) * int64(orbitRadius)
	angleFromHome := int64(HalfTurn) * radiusSquared / (radiusSquared + enemy.Pos.distanceSquared(enemy.home))
	enemy.steer(enemy.home.Sub(enemy.Pos).angle()+Angle(angleFromHome), orbitTurnRate)
}

// tumble moves an asteroid for one tick in a straight line, and spins it.
func tumble(enemy *enemyMotion) {
	enemy.Pos = enemy.Pos.Add(polar(enemy.heading, enemy.speed))
	enemy.Angle += enemy.spinRate
}

// circleStrafe moves an enemy for one tick around its home position, while it turns to face its target instead of its
// direction of travel.
func circleStrafe(enemy *enemyMotion) {
	facing := enemy.Angle
	orbit(enemy)
	enemy.Angle = turnToward(facing, enemy.angleToTarget(), bossTurnRate)
}

// hover moves an enemy for one tick toward its home position, where it stops. It faces its target.
func hover(enemy *enemyMotion) { enemy.approach(enemy.home, chaseTurnRate) }

// patrol moves an enemy for one tick, swinging left and right of its home position. It faces its target.
func patrol(enemy *enemyMotion) {
	enemy.cycleAngle += patrolPhaseRate
	// The Y of polar is patrolAmplitude times the sine of the angle, which serves as the sideways offset.
	enemy.approach(enemy.home.Add(Vec{X: polar(enemy.cycleAngle, patrolAmplitude).Y}), bossTurnRate)
}

// lunge moves an enemy for one tick toward its target, at a speed that cycles from a quarter of its base speed to about
// three times its base speed. The faster it moves, the less it turns.
func lunge(enemy *enemyMotion) {
	enemy.cycleAngle += lungePhaseRate
	// boost is (1 - cos(cycleAngle)) / 2, in fixed point, where sineScale stands for 1.
	boost := (sineScale - sine(enemy.cycleAngle+QuarterTurn)) / 2
	boost = boost * boost / sineScale // from 0 to sineScale; squaring makes the peak brief
	goal := enemy.targetPos.clamped(lungeMargin)
	// The turn rate is scaled by 1 - boost, and the speed by 1/4 + 3*boost.
	enemy.heading = turnToward(enemy.heading, goal.Sub(enemy.Pos).angle(), Angle(int64(lungeTurnRate)*(sineScale-boost)/sineScale))
	enemy.Pos = enemy.Pos.Add(polar(enemy.heading, enemy.speed/4+Length(3*int64(enemy.speed)*boost/sineScale)))
	enemy.Angle = enemy.heading
}

// approach moves the enemy for one tick toward goal: at full speed from afar, and by a fixed fraction of the remaining
// distance when near. It also turns the enemy to face its target, by at most turnRate.
func (m *enemyMotion) approach(goal Vec, turnRate Angle) {
	offset := goal.Sub(m.Pos)
	step := Vec{offset.X / approachTicks, offset.Y / approachTicks}
	if !goal.within(approachTicks*m.speed, m.Pos) {
		step = polar(offset.angle(), m.speed)
	}
	m.Pos = m.Pos.Add(step)
	m.Angle = turnToward(m.Angle, m.angleToTarget(), turnRate)
}

// steer turns the heading toward goal by at most turnRate, and then moves one tick along the heading.
func (m *enemyMotion) steer(goal, turnRate Angle) {
	m.heading = turnToward(m.heading, goal, turnRate)
	m.advance(m.heading)
}

// advance faces the given direction and moves one tick that way.
func (m *enemyMotion) advance(direction Angle) {
	m.Pos, m.Angle = m.Pos.Add(polar(direction, m.speed)), direction
}

// angleToTarget returns the direction from the enemy to the position that it chases.
func (m *enemyMotion) angleToTarget() Angle { return m.targetPos.Sub(m.Pos).angle() }
