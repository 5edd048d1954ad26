package world

// bossPhase is one stage of a boss fight.
type bossPhase struct {
	percent int32     // the phase starts when health falls to this
	attacks []Pattern // in turn
	rest    Tick      // between one attack's end and the next wind-up
	escort  Kind      // summoned in pairs after each run of attacks
}

var bossPhases = [...]bossPhase{
	{100, []Pattern{BossFan, BossLance, BossFan, BossBeam}, Second, KindChaser},
	{70, []Pattern{BossRing, BossLance, BossRing, BossBeam, BossLance}, Second * 2 / 3, KindWeaver},
	{35, []Pattern{BossBeam, BossRing, BossFan, BossLance, BossRing, BossFan}, Second / 3, KindOrbiter},
}

// BossPhases is the number of phases in a boss fight.
const BossPhases = int32(len(bossPhases))

const (
	exposure       = 6 * Second
	maxBossEscorts = 8
)

func (g *Game) spawnBoss() {
	a := g.spawnEnemyAt(KindBoss, Vec{ArenaWidth / 2, -KindBoss.Radius()})
	a.flight.anchor = Vec{ArenaWidth / 2, ArenaHeight * 2 / 5}
	a.Phase, a.attackAt = 1, g.frame.Tick+2*Second
}

func (g *Game) stepBoss(a *actor) {
	tick := g.frame.Tick
	if a.Status == Exposed && tick >= a.statusUntil {
		a.Status, a.Shield = Normal, a.MaxShield
	}
	if tick < a.attackAt {
		return
	}
	phase := &bossPhases[a.Phase-1]
	g.announce(a, phase.attacks[a.attacks%len(phase.attacks)])
	a.attacks++
	a.attackAt = max(tick, a.lockedUntil) + phase.rest
	if a.attacks%len(phase.attacks) == 0 && g.script.summons && g.countEnemies() < maxBossEscorts {
		g.spawnEnemyAt(phase.escort, a.Pos)
		g.spawnEnemyAt(phase.escort, a.Pos)
	}
}

func (g *Game) hurtBoss(a *actor, damage int32) {
	if a.Status == Exposed {
		damage *= 2
	}
	a.absorb(damage)
	if a.Shield == 0 && a.Status != Exposed {
		a.Status, a.statusUntil = Exposed, g.frame.Tick+exposure
	}
	for a.Phase < BossPhases && a.Health*100 <= a.MaxHealth*bossPhases[a.Phase].percent {
		a.Phase, a.attacks = a.Phase+1, 0
		g.dropPickup(g.innerPoint())
	}
}

// boss returns the live boss, or nil.
func (g *Game) boss() *actor {
	for a := range g.enemies {
		if a.Kind == KindBoss {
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
