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
	home   Vec // the position that it circles or stays near
	phases [BossPhases]bossPhase
}

type bossPhase struct {
	attacks []attack // used in order, and then again from the start
	rest    Tick     // from the end of one attack to the next wind-up
	escort  group    // summoned after the last of the attacks
}

// attack is one or more volleys. The first volley is aimed at a ship.
type attack struct {
	pattern    Pattern
	directions int   // the number of volleys fired at once, evenly spaced around the boss; 0 means 1
	repeats    int   // how many more times it fires, repeatGap apart
	turn       Angle // added to the aim for each repeat; 0 means that each repeat aims at a ship again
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
	fourBeams     = attack{pattern: BossBeam, directions: 4}
	sixBeams      = attack{pattern: BossBeam, directions: 6}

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
	boss := g.spawnEnemy(kind, Vec{ArenaWidth / 2, -kind.Radius()}, kinds[kind].boss.home)
	boss.Phase, boss.attackAt = 1, g.fightTime+2*Second // phases count from 1
}

// endBossFightIfWon destroys the escorts and starts a short break, once the boss is dead.
func (g *Game) endBossFightIfWon() {
	if g.findBoss() != nil {
		return
	}
	for escort := range g.enemiesInPlay {
		g.destroy(escort)
	}
	g.clearArena()
	g.inBossFight, g.stageTime = false, -bossBreak // stageTime counts up to 0 during the break
}

// stepBoss runs one tick of a boss's behaviour. It restores a broken shield once the boss has been exposed for long
// enough, and fires the next attack when the attack is due. Each phase has a list of attacks, and an attack may repeat
// before the boss rests and moves on. After the last attack of the list, the boss summons escorts if there are few
// enemies, except in the Swarm benchmark.
func (g *Game) stepBoss(boss *actor) {
	if boss.Status == Exposed && g.fightTime >= boss.statusUntil {
		boss.Status, boss.Shield = Normal, boss.MaxShield
	}
	if g.fightTime < boss.attackAt {
		return
	}
	phase := &kinds[boss.Kind].boss.phases[boss.Phase-1]
	attack := &phase.attacks[boss.nextAttack]
	g.fireAttack(boss, attack)
	if boss.repeatsDone < attack.repeats {
		boss.repeatsDone++
		boss.attackAt = g.fightTime + repeatGap
		return
	}
	// The attack is finished. The rest begins once its last warning or beam has ended.
	boss.nextAttack, boss.repeatsDone = (boss.nextAttack+1)%len(phase.attacks), 0
	boss.attackAt = max(g.fightTime, boss.firingUntil) + g.scaleReload(phase.rest)
	if boss.nextAttack == 0 && g.config.Scenario != Swarm && g.countEnemies() < minEscorts {
		g.summon(boss, phase.escort)
	}
}

// fireAttack starts the volleys of one repeat of a boss's attack. The first repeat aims at a ship. Later repeats turn
// by the attack's fixed angle, or aim at a ship again if it has none. An attack may fire in several directions at once,
// evenly spaced around the boss.
func (g *Game) fireAttack(boss *actor, attack *attack) {
	if boss.repeatsDone == 0 || attack.turn == 0 {
		boss.lastAim = boss.futureMotion.angleToTarget()
	} else {
		boss.lastAim += attack.turn
	}
	directions := max(1, attack.directions)
	// The aimed volley goes last, because the boss turns to face its last volley.
	for i := directions - 1; i >= 0; i-- {
		g.announceVolley(boss, attack.pattern, boss.lastAim+TurnFraction(i, directions))
	}
}

// summon spawns a boss's escorts in a circle around the boss. The escorts enter play after a delay, so the circle is
// centred on where the boss will be then (boss.Future). Each escort heads for a random position.
func (g *Game) summon(boss *actor, escort group) {
	for i := range escort.count {
		offset := polar(TurnFraction(i, escort.count), boss.Kind.Radius()+escort.kind.Radius())
		g.spawnEnemy(escort.kind, boss.Future.Pos.Add(offset), g.randomPos(innerMargin))
	}
}

// damageBoss damages a boss. Breaking its shield exposes the boss to double damage for a while. Whenever its health
// falls to the threshold of the next phase, it starts that phase's attacks and a pickup drops.
func (g *Game) damageBoss(boss *actor, damage int32) {
	if boss.Status == Exposed {
		damage *= 2
	}
	boss.takeDamage(damage)
	if boss.Shield == 0 && boss.Status != Exposed {
		boss.Status, boss.statusUntil = Exposed, g.fightTime+exposedTime
	}
	// Phases count from 1, so phasePercents[boss.Phase] is the threshold of the next phase.
	for boss.Phase < BossPhases && int64(boss.Health)*100 <= int64(boss.MaxHealth)*phasePercents[boss.Phase] {
		boss.Phase++
		boss.nextAttack, boss.repeatsDone = 0, 0
		g.dropPickup(g.randomPos(innerMargin))
	}
}

// findBoss returns the live boss, or nil.
func (g *Game) findBoss() *actor {
	for enemy := range g.enemies {
		if enemy.Kind.IsBoss() {
			return enemy
		}
	}
	return nil
}
