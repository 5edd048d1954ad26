package world

// BossPhases is the number of phases in a boss fight.
const BossPhases int32 = 3

// phasePercents holds the percentage of its health at which a boss starts each phase.
var phasePercents = [BossPhases]int64{100, 70, 35}

const (
	// repeatGap is the time between the repeats of one attack.
	repeatGap Tick = 7
	// exposedTime is how long a boss takes double damage after its shield breaks.
	exposedTime = 6 * Second
	// A boss summons escorts only while there are fewer than minEscorts enemies, so it never has more than maxEscorts.
	minEscorts, maxEscorts = 8, 18
)

// bossRule says how a boss fights.
type bossRule struct {
	title  string
	anchor Vec // the position that it circles or stays near
	phases [BossPhases]bossPhase
}

type bossPhase struct {
	attacks []attack // used in order, and then again from the start
	rest    Tick     // from the end of one attack to the next wind-up
	escort  group    // summoned after the last of the attacks
}

// attack is one or more volleys. The first volley is aimed at a ship.
type attack struct {
	pattern Pattern
	ways    int   // the number of volleys fired at once, evenly spaced around the boss; 0 means 1
	repeats int   // how many more times it fires, repeatGap apart
	turn    Angle // added to the aim for each repeat; 0 means that each repeat aims at a ship again
}

var (
	fan           = attack{pattern: BossFan}
	ring          = attack{pattern: BossRing}
	lance         = attack{pattern: BossLance}
	beam          = attack{pattern: BossBeam}
	wall          = attack{pattern: Wall}
	salvo         = attack{pattern: BossLance, repeats: 2}
	spiral        = attack{pattern: Spiral, repeats: 9, turn: 11 * degree}
	reverseSpiral = attack{pattern: Spiral, repeats: 13, turn: 349 * degree}
	fourBeams     = attack{pattern: BossBeam, ways: 4}
	sixBeams      = attack{pattern: BossBeam, ways: 6}

	arenaCentre = Vec{ArenaWidth / 2, ArenaHeight / 2}

	// The Warden circles, and alternates between several weapons.
	warden = bossRule{"the Warden", Vec{ArenaWidth / 2, ArenaHeight * 2 / 5}, [...]bossPhase{
		{[]attack{fan, lance, fan, beam}, Second, group{KindChaser, 2}},
		{[]attack{ring, lance, ring, beam, lance}, Second * 2 / 3, group{KindWeaver, 2}},
		{[]attack{beam, ring, fan, lance, ring, fan}, Second / 3, group{KindOrbiter, 2}},
	}}
	// The Hive stays at the top, fires walls of bullets and summons many mites.
	hive = bossRule{"the Hive", Vec{ArenaWidth / 2, ArenaHeight / 6}, [...]bossPhase{
		{[]attack{wall, fan}, Second * 3 / 2, group{KindMite, 5}},
		{[]attack{wall, spiral}, Second, group{KindMite, 7}},
		{[]attack{wall, wall, reverseSpiral}, Second, group{KindMite, 10}},
	}}
	// The Lancer lunges at the ships.
	lancer = bossRule{"the Lancer", arenaCentre, [...]bossPhase{
		{[]attack{lance, lance, ring}, Second * 3 / 2, group{}},
		{[]attack{salvo, ring}, Second, group{}},
		{[]attack{salvo, ring, salvo, fan}, Second * 2 / 3, group{KindMite, 4}},
	}}
	// The Core stays in the middle, and divides the arena with beams.
	core = bossRule{"the Core", arenaCentre, [...]bossPhase{
		{[]attack{fourBeams, spiral, ring}, Second, group{KindBulwark, 1}},
		{[]attack{fourBeams, reverseSpiral, salvo, wall}, Second * 2 / 3, group{KindSniper, 2}},
		{[]attack{sixBeams, spiral, salvo, fourBeams, reverseSpiral}, Second / 3, group{KindElite, 1}},
	}}
)

// beginBossFight clears the arena and spawns a boss.
func (g *Game) beginBossFight(kind Kind) {
	g.clearArena()
	g.spawnBoss(kind)
	g.inBossFight = true
}

// spawnBoss creates a boss just above the arena. It first attacks after two seconds.
func (g *Game) spawnBoss(kind Kind) {
	a := g.spawnEnemy(kind, Vec{ArenaWidth / 2, -kind.Radius()}, kinds[kind].boss.anchor)
	a.Phase, a.attackAt = 1, g.fightTime+2*Second
}

// endBossFightIfWon destroys the escorts and starts a short break, once the boss is dead.
func (g *Game) endBossFightIfWon() {
	if g.boss() != nil {
		return
	}
	for a := range g.targets {
		g.destroy(a)
	}
	g.clearArena()
	g.inBossFight, g.stageTime = false, -bossBreak
}

// stepBoss restores a boss's shield when its exposed time ends, and fires its next attack when that is due.
// After the last attack of the phase's list, the boss summons escorts, except in Swarm.
func (g *Game) stepBoss(a *actor) {
	if a.Status == Exposed && g.fightTime >= a.statusUntil {
		a.Status, a.Shield = Normal, a.MaxShield
	}
	if g.fightTime < a.attackAt {
		return
	}
	phase := &kinds[a.Kind].boss.phases[a.Phase-1]
	next := &phase.attacks[a.nextAttack]
	g.fireAttack(a, next)
	if a.repeatsDone < next.repeats {
		a.repeatsDone++
		a.attackAt = g.fightTime + repeatGap
		return
	}
	a.nextAttack, a.repeatsDone = (a.nextAttack+1)%len(phase.attacks), 0
	a.attackAt = max(g.fightTime, a.firingUntil) + g.scaleReload(phase.rest)
	if a.nextAttack == 0 && g.config.Scenario != Swarm && g.countEnemies() < minEscorts {
		g.summon(a, phase.escort)
	}
}

// fireAttack aims one repeat of a boss's attack, and starts the wind-up of its volleys.
func (g *Game) fireAttack(a *actor, next *attack) {
	if a.repeatsDone == 0 || next.turn == 0 {
		a.lastAim = a.flight.angleToTarget()
	} else {
		a.lastAim += next.turn
	}
	ways := max(1, next.ways)
	// The aimed volley goes last, because the boss turns to face its last volley.
	for way := ways - 1; way >= 0; way-- {
		g.windUp(a, next.pattern, a.lastAim+TurnFraction(way, ways))
	}
}

// summon spawns escorts in a circle around a boss.
func (g *Game) summon(boss *actor, escort group) {
	for i := range escort.count {
		offset := polar(TurnFraction(i, escort.count), boss.Kind.Radius()+escort.kind.Radius())
		g.spawnEnemy(escort.kind, boss.Future.Pos.Add(offset), g.randomPos(innerMargin))
	}
}

// damageBoss damages a boss. Breaking its shield exposes the boss, and each phase change drops a pickup.
func (g *Game) damageBoss(a *actor, damage int32) {
	if a.Status == Exposed {
		damage *= 2
	}
	a.takeDamage(damage)
	if a.Shield == 0 && a.Status != Exposed {
		a.Status, a.statusUntil = Exposed, g.fightTime+exposedTime
	}
	for a.Phase < BossPhases && int64(a.Health)*100 <= int64(a.MaxHealth)*phasePercents[a.Phase] {
		a.Phase++
		a.nextAttack, a.repeatsDone = 0, 0
		g.dropPickup(g.randomPos(innerMargin))
	}
}

// boss returns the live boss, or nil.
func (g *Game) boss() *actor {
	for a := range g.enemies {
		if a.Kind.IsBoss() {
			return a
		}
	}
	return nil
}
