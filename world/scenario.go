package world

import (
	"fmt"
	"strings"
)

// Scenario says which enemies a game spawns, and when.
type Scenario uint8

// The scenarios.
const (
	Campaign  Scenario = iota // five sectors of waves and bosses, and then endless mode
	BossFight                 // the bosses, one after another
	Swarm                     // the benchmark load: a constant number of enemies
	Tour                      // causes every kind of network message within five seconds
	ScenarioCount
)

var scenarios = [ScenarioCount]struct {
	name string
	step func(*Game) // runs on each tick of the fight
}{
	Campaign:  {"campaign", (*Game).stepCampaign},
	BossFight: {"boss", (*Game).stepBossFights},
	Swarm:     {"swarm", (*Game).stepSwarm},
	Tour:      {"tour", (*Game).stepTour},
}

func (s Scenario) String() string { return scenarios[s].name }

// CanBeLost reports whether ships can go down in the scenario. Only then do the difficulty and the score matter.
func (s Scenario) CanBeLost() bool { return s == Campaign || s == BossFight }

// ParseScenario returns the scenario with the given name.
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

// Difficulty says how hard the campaign and the boss fights are.
type Difficulty int32

// The difficulties. The zero value is the default.
const (
	NormalDifficulty Difficulty = iota
	Easy
	Hard
	DifficultyCount
)

type difficultyRule struct {
	name          string
	spareLives    int32
	healthPercent int32 // scales the enemies' health and shields
	reloadPercent Tick  // scales the time between an enemy's volleys
	levelBonus    int32 // added to the level of the enemies' volleys
}

// The values were tuned with the model players in package bot's tests.
var difficulties = [DifficultyCount]difficultyRule{
	NormalDifficulty: {"normal", 4, 105, 100, 0},
	Easy:             {"easy", 4, 99, 108, -1},
	Hard:             {"hard", 3, 105, 100, 1},
}

func (d Difficulty) String() string { return difficulties[d].name }

// ParseDifficulty returns the difficulty with the given name, or the default if the name is unknown.
func ParseDifficulty(name string) Difficulty {
	for d := range DifficultyCount {
		if d.String() == name {
			return d
		}
	}
	return NormalDifficulty
}

// difficulty returns the table row of the round's difficulty.
func (g *Game) difficulty() *difficultyRule { return &difficulties[g.Round.Difficulty] }

// scenarioState holds a scenario's progress and the current strength of its enemies.
type scenarioState struct {
	stageTime   Tick // since the current stage began; negative during a break
	inBossFight bool

	volleyLevel uint8 // of the enemies' volleys
	toughness   int32 // each point adds 50% to the enemies' health and shields, and shortens their reload
	rapidFire   bool  // enemies fire twice as often, to make up for being far fewer than in Swarm
}

// setVolleyLevel sets the level of the enemies' volleys, which raises their damage and speed. The level is adjusted for
// the difficulty, and limited to the valid range.
func (g *Game) setVolleyLevel(level int32) {
	g.volleyLevel = uint8(max(0, min(MaxLevel, level+g.difficulty().levelBonus)))
}

const bossCount int32 = 4

// bossOrder lists the fights of BossFight. Each boss drops the upgrades that the campaign would have given before the next boss.
var bossOrder = [bossCount]struct {
	boss    Kind
	rewards []Kind
}{
	{KindWarden, []Kind{KindSpread, KindRate, KindPower, KindHeal}},
	{KindHive, []Kind{KindSpread, KindRate, KindPower, KindHeal}},
	{KindLancer, []Kind{KindRate, KindPower, KindHeal}},
	{KindCore, []Kind{KindHeal, KindHeal}},
}

// stepBossFights runs one tick of the BossFight scenario. It drops the rewards when a boss dies, and starts the next
// fight after a break, during which stageTime is negative. Bullets get stronger every second fight, and enemies get
// tougher each time the list of bosses repeats.
func (g *Game) stepBossFights() {
	fightsStarted := g.Round.Wave
	g.stageTime++
	switch {
	case g.inBossFight:
		g.endBossFightIfWon()
		if !g.inBossFight { // the boss has just died
			for _, reward := range bossOrder[(fightsStarted-1)%bossCount].rewards {
				g.spawn(reward, g.randomPos(innerMargin))
			}
		}
	case g.stageTime >= 0: // the break is over
		g.toughness = min(maxToughness, fightsStarted/bossCount)
		g.setVolleyLevel(fightsStarted / 2)
		g.beginBossFight(bossOrder[fightsStarted%bossCount].boss)
		g.Round.Wave++
	}
}

// swarmToughness lets the enemies in Swarm live long enough to fire several volleys.
const swarmToughness = 3

// stepSwarm runs one tick of Swarm, the benchmark scenario: it spawns enemies until there are one boss and
// Config.Entities others. After the first tick, new enemies come in from the edges.
func (g *Game) stepSwarm() {
	g.stageTime++
	g.toughness = swarmToughness
	g.Round.Wave = 1
	missing := g.config.Entities - g.countEnemies()
	if g.findBoss() == nil {
		g.spawnBoss(KindWarden)
	} else {
		missing++ // the boss does not count
	}
	for range missing {
		from, to := scattered(g, 0, 0, 0) // a start on a random edge; scattered ignores its numeric arguments
		kind := g.randomSwarmKind()
		if g.stageTime > 1 {
			g.spawnEnemy(kind, from, to)
			continue
		}
		// The first enemies start inside the arena and fire early, so that the load is steady from the start.
		enemy := g.spawnEnemy(kind, g.randomPos(0 /* margin */), to)
		enemy.attackAt = g.fightTime + randomIn(g, 0, Second/2)
	}
}

// randomSwarmKind chooses a kind at random, in proportion to its swarmWeight. It needs one pass: each kind replaces the
// choice so far with the probability of its share of the weights so far.
func (g *Game) randomSwarmKind() (chosen Kind) {
	total := 0
	for kind := range KindCount {
		weight := kinds[kind].swarmWeight
		total += weight
		if weight > 0 && randomIn(g, 1, total) <= weight {
			chosen = kind
		}
	}
	return chosen
}

const (
	// Tour repeats every tourPeriod, so that a client that joins late still sees all of it.
	tourPeriod = 4 * Second
	// Tour damages the boss every tourBossHitPeriod.
	tourBossHitPeriod = Second / 3
	// tourShipHitTime is late enough for the first client to have joined, and is not a tick on which the boss is damaged.
	tourShipHitTime = 2*tourBossHitPeriod + 1
)

// stepTour runs one tick of Tour, a scenario that quickly causes every kind of network message. In each period it
// spawns a boss and one of each common enemy, and then damages the ships and the boss on a schedule.
func (g *Game) stepTour() {
	tickInPeriod := g.stageTime % tourPeriod
	g.stageTime++
	switch boss := g.findBoss(); {
	case tickInPeriod == 0:
		g.Round.Wave++
		g.beginBossFight(KindWarden)
		for kind := range KindCount {
			if kinds[kind].swarmWeight > 0 { // the common enemies are the kinds that Swarm uses
				enemy := g.spawnEnemy(kind, g.randomPos(innerMargin), g.randomPos(innerMargin))
				enemy.attackAt = g.fightTime + randomIn(g, 1, Second)
			}
		}
	case tickInPeriod == tourShipHitTime:
		// Bots may dodge every shot, so force a change in each ship's health.
		for seat := range Seat(Seats) {
			g.damageShip(seat, g.actors[seat].Shield+crashDamage, Cause{})
		}
	case boss != nil && boss.Entry == 0 && tickInPeriod%tourBossHitPeriod == 0:
		// The boss is in play. It takes double damage once its shield breaks, so eight of these hits reach every phase.
		// The two seats take turns as the attacker.
		g.damageEnemy(boss, boss.MaxHealth/12, Seat(tickInPeriod%Seats))
	}
}
