package world

import (
	"fmt"
	"strings"
)

// Scenario says what a game sends at the players.
type Scenario uint8

// The scenarios.
const (
	Campaign  Scenario = iota // waves that grow, and a boss after every third
	BossFight                 // bosses, one after another
	Swarm                     // the benchmark load: a steady crowd of every kind
	Tour                      // every kind of message within five seconds
	ScenarioCount
)

var scenarios = [ScenarioCount]struct {
	name   string
	direct func(*Game) // runs on each tick of play
}{
	Campaign:  {"campaign", (*Game).directCampaign},
	BossFight: {"boss", (*Game).directBossFight},
	Swarm:     {"swarm", (*Game).directSwarm},
	Tour:      {"tour", (*Game).directTour},
}

func (s Scenario) String() string { return scenarios[s].name }

// ParseScenario finds a scenario by its name.
func ParseScenario(name string) (Scenario, error) {
	var names []string
	for s := range ScenarioCount {
		if s.String() == name {
			return s, nil
		}
		names = append(names, s.String())
	}
	return 0, fmt.Errorf("unknown scenario %q: choose from %s", name, strings.Join(names, ", "))
}

// script is how far a scenario has come in this round.
type script struct {
	clock     Tick // since the wave or the loop began
	toSpawn   int
	bossFight bool

	level     uint8 // of enemy volleys
	toughness int32 // enemies have this many halves more health and shield, and reload faster
	summons   bool  // the boss calls escorts
	noDrops   bool
	immortal  bool // ships are hit, but never go down
}

const (
	wavesPerBoss = 3
	waveEntry    = 9 * Second  // a wave has flown in by then
	waveLimit    = 24 * Second // so the first boss comes within 90 s
	breather     = 3 * Second
	maxWaveSize  = 90
	maxCrowd     = 120
	maxToughness = 100
)

func (g *Game) directCampaign() {
	s, round := &g.script, &g.frame.Round
	s.clock++
	switch {
	case s.bossFight:
		g.awaitBossDefeat()
	case s.clock < 0:
	case round.Wave == 0 || s.clock == 0:
		g.beginWave()
	case s.toSpawn > 0:
		if s.clock > Second && between(g, 0, max(0, waveEntry-s.clock)) < Tick(s.toSpawn) && g.countEnemies() < maxCrowd {
			g.spawnEnemy(g.waveKind(round.Wave))
			s.toSpawn--
		}
	case g.countEnemies() > 1 && s.clock < waveLimit:
	case round.Wave%wavesPerBoss == 0:
		g.beginBossFight()
	default:
		g.beginWave()
	}
}

func (g *Game) beginWave() {
	g.frame.Round.Wave++
	wave := int(g.frame.Round.Wave)
	g.script.clock, g.script.toSpawn = 0, min(maxWaveSize, 5+3*wave+wave*wave/2)
}

// waveKind draws an enemy kind from those that a wave may hold.
func (g *Game) waveKind(wave int32) Kind {
	var chosen Kind
	shares := 0
	for kind := range KindCount {
		if rule := &kinds[kind]; rule.share > 0 && rule.firstWave <= wave {
			shares += rule.share
			if between(g, 1, shares) <= rule.share {
				chosen = kind
			}
		}
	}
	return chosen
}

// beginBossFight clears the arena for a boss.
func (g *Game) beginBossFight() {
	for a := range g.enemies {
		g.dismiss(a)
	}
	g.clearEnemyFire()
	g.spawnBoss()
	g.script.bossFight, g.script.summons = true, true
}

func (g *Game) awaitBossDefeat() {
	if g.boss() != nil {
		return
	}
	s := &g.script
	g.clearEnemyFire()
	s.toughness = min(s.toughness+1, maxToughness)
	s.bossFight = false
	s.clock = -breather
	s.level = uint8(min(s.toughness, MaxLevel))
	g.spawn(KindHeal, g.innerPoint())
	g.spawn(KindHeal, g.innerPoint())
}

func (g *Game) directBossFight() {
	g.script.clock++
	if g.script.bossFight {
		g.awaitBossDefeat()
	} else if g.script.clock >= 0 {
		g.frame.Round.Wave++
		g.beginBossFight()
	}
}

// swarmToughness lets a swarm's enemies live to fire several volleys.
const swarmToughness = 4

func (g *Game) directSwarm() {
	const lastWave = 1 << 20
	s := &g.script
	s.clock++
	s.noDrops, s.immortal = true, true
	s.toughness = swarmToughness
	g.frame.Round.Wave = 1
	if g.boss() == nil {
		g.spawnBoss()
	}
	crowd := 0
	for a := range g.enemies {
		if a.Kind != KindBoss {
			crowd++
		}
	}
	for ; crowd < g.config.Entities; crowd++ {
		if s.clock > 1 {
			g.spawnEnemy(g.waveKind(lastWave))
			continue
		}
		// The first crowd starts in the arena and ready to fire, so that the load is steady at once.
		a := g.spawnEnemyAt(g.waveKind(lastWave), Vec{between(g, 0, ArenaWidth), between(g, 0, ArenaHeight)})
		a.attackAt = g.frame.Tick + between(g, 0, Second/2)
	}
}

// tourLoop repeats, so that a client that joins late still sees all of it.
const tourLoop = 4 * Second

// tourHurtAt is after a client that came with the first tick is in, and on no tick that hurts the boss.
const tourHurtAt = Second*2/3 + 1

func (g *Game) directTour() {
	s := &g.script
	at := s.clock % tourLoop
	s.clock++
	s.immortal = true
	boss := g.boss()
	switch {
	case at == 0:
		g.frame.Round.Wave++
		g.beginBossFight()
		for kind := range KindCount {
			if kinds[kind].share > 0 {
				g.spawnEnemyAt(kind, g.innerPoint()).attackAt = g.frame.Tick + between(g, 1, Second)
			}
		}
	case at == tourHurtAt:
		// Bots dodge too well to be sure of a hit, and a ship's health must be seen to travel.
		for seat := range Seat(Seats) {
			g.hurtShip(seat, g.actors[seat].Shield+contactDamage)
		}
	case boss != nil && boss.Entry == 0 && at%(Second/3) == 0:
		// With the double damage, eight of these break the shield and pass through each phase.
		g.hurtEnemy(boss, boss.MaxHealth/12, Seat(at%Seats))
	}
}
