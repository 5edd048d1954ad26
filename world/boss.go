package world

// BossPhases is the number of phases in a boss fight.
const BossPhases int32 = 3

// phasePercents is the health at which each phase starts.
var phasePercents = [BossPhases]int32{100, 70, 35}

// bossRule is how a boss fights.
type bossRule struct {
	station Vec // that it circles or keeps to
	phases  [BossPhases]bossPhase
}

type bossPhase struct {
	attacks []attack // in turn
	rest    Tick     // between one attack's end and the next wind-up
	escort  group    // summoned after each run of attacks
}

// attack is one or more volleys. The first is aimed at a ship.
type attack struct {
	pattern Pattern
	ways    int   // volleys at once, evenly around; 0 is one
	repeats int   // so many more follow, repeatGap apart
	turn    Angle // each that much further round; with 0 each is aimed anew
}

const repeatGap Tick = 7

var (
	fan    = attack{pattern: BossFan}
	ring   = attack{pattern: BossRing}
	lance  = attack{pattern: BossLance}
	beam   = attack{pattern: BossBeam}
	wall   = attack{pattern: Wall}
	salvo  = attack{pattern: BossLance, repeats: 2}
	spiral = attack{pattern: Spiral, repeats: 9, turn: 11 * degree}
	unwind = attack{pattern: Spiral, repeats: 13, turn: 349 * degree}
	cross  = attack{pattern: BossBeam, ways: 4}
	star   = attack{pattern: BossBeam, ways: 6}

	// The warden circles, and mixes all its weapons.
	warden = bossRule{Vec{ArenaWidth / 2, ArenaHeight * 2 / 5}, [...]bossPhase{
		{[]attack{fan, lance, fan, beam}, Second, group{KindChaser, 2}},
		{[]attack{ring, lance, ring, beam, lance}, Second * 2 / 3, group{KindWeaver, 2}},
		{[]attack{beam, ring, fan, lance, ring, fan}, Second / 3, group{KindOrbiter, 2}},
	}}
	// The hive keeps to the top, behind walls of shots and clouds of mites.
	hive = bossRule{Vec{ArenaWidth / 2, ArenaHeight / 6}, [...]bossPhase{
		{[]attack{wall, fan}, Second * 3 / 2, group{KindMite, 5}},
		{[]attack{wall, spiral}, Second, group{KindMite, 7}},
		{[]attack{wall, wall, unwind}, Second, group{KindMite, 10}},
	}}
	// The lancer hunts the ships down, in surges.
	lancer = bossRule{Vec{ArenaWidth / 2, ArenaHeight / 2}, [...]bossPhase{
		{[]attack{lance, lance, ring}, Second * 3 / 2, group{}},
		{[]attack{salvo, ring}, Second, group{}},
		{[]attack{salvo, ring, salvo, fan}, Second * 2 / 3, group{KindMite, 4}},
	}}
	// The core sits in the middle, and parts the arena with beams.
	core = bossRule{Vec{ArenaWidth / 2, ArenaHeight / 2}, [...]bossPhase{
		{[]attack{cross, spiral, ring}, Second, group{KindBulwark, 1}},
		{[]attack{cross, unwind, salvo, wall}, Second * 2 / 3, group{KindSniper, 2}},
		{[]attack{star, spiral, salvo, cross, unwind}, Second / 3, group{KindElite, 1}},
	}}
)

const (
	exposure = 6 * Second
	// A boss summons while it has fewer escorts than fewEscorts, so that it has maxEscorts at most.
	fewEscorts, maxEscorts = 8, 18
)

// beginBossFight clears the arena for a boss.
func (g *Game) beginBossFight(kind Kind) {
	g.clearArena()
	g.spawnBoss(kind)
	g.script.bossFight, g.script.summons = true, true
}

func (g *Game) spawnBoss(kind Kind) {
	a := g.spawnEnemy(kind, Vec{ArenaWidth / 2, -kind.Radius()}, kinds[kind].boss.station)
	a.Phase, a.attackAt = 1, g.now+2*Second
}

func (g *Game) awaitBossDefeat() {
	if g.boss() != nil {
		return
	}
	for a := range g.targets {
		g.destroy(a)
	}
	g.clearArena()
	g.script.bossFight, g.script.clock = false, -afterBoss
}

func (g *Game) stepBoss(a *actor) {
	if a.Status == Exposed && g.now >= a.statusUntil {
		a.Status, a.Shield = Normal, a.MaxShield
	}
	if g.now < a.attackAt {
		return
	}
	phase := &kinds[a.Kind].boss.phases[a.Phase-1]
	next := &phase.attacks[a.attacks%len(phase.attacks)]
	g.fireAttack(a, next)
	if a.repeated < next.repeats {
		a.repeated++
		a.attackAt = g.now + repeatGap
		return
	}
	a.attacks, a.repeated = a.attacks+1, 0
	a.attackAt = max(g.now, a.lockedUntil) + g.reloadOf(phase.rest)
	if a.attacks%len(phase.attacks) == 0 && g.script.summons && g.countEnemies() < fewEscorts {
		g.summon(a, phase.escort)
	}
}

func (g *Game) fireAttack(a *actor, next *attack) {
	if a.repeated == 0 || next.turn == 0 {
		a.aim = a.flight.aim()
	} else {
		a.aim += next.turn
	}
	ways := max(1, next.ways)
	for way := ways - 1; way >= 0; way-- {
		g.announce(a, next.pattern, a.aim+Angle(way*2*int(HalfTurn)/ways))
	}
}

func (g *Game) summon(boss *actor, escort group) {
	for i := range escort.count {
		from := boss.Future.Pos.Add(polar(Angle(i*2*int(HalfTurn)/escort.count), boss.Kind.Radius()+escort.kind.Radius()))
		g.spawnEnemy(escort.kind, from, g.innerPoint())
	}
}

func (g *Game) hurtBoss(a *actor, damage int32) {
	if a.Status == Exposed {
		damage *= 2
	}
	a.absorb(damage)
	if a.Shield == 0 && a.Status != Exposed {
		a.Status, a.statusUntil = Exposed, g.now+exposure
	}
	for a.Phase < BossPhases && int64(a.Health)*100 <= int64(a.MaxHealth)*int64(phasePercents[a.Phase]) {
		a.Phase++
		a.attacks, a.repeated = 0, 0
		g.dropPickup(g.innerPoint())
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

func (g *Game) countEnemies() (n int) {
	for range g.enemies {
		n++
	}
	return n
}
