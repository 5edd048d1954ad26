package world

import (
	"fmt"
	"strings"
)

// Scenario says what a game sends at the players.
type Scenario uint8

// The scenarios.
const (
	Campaign  Scenario = iota // five sectors of waves and bosses, and then for ever
	BossFight                 // bosses, one after another
	Swarm                     // the benchmark load: a steady crowd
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

// CanBeLost reports whether the scenario can be lost, and so has a difficulty and a score worth keeping.
func (s Scenario) CanBeLost() bool { return s == Campaign || s == BossFight }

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
	bossFight bool

	level     uint8 // of enemy volleys
	toughness int32 // enemies have this many halves more health and shield, and reload faster
	eager     bool  // enemies fire twice as often as in a swarm, as they are far fewer
	summons   bool  // the boss calls escorts
}

// The boss fights come in this order, and each leaves the weapons that the campaign would have given by the next.
var bossOrder = [...]struct {
	boss   Kind
	prizes []Kind
}{
	{KindWarden, []Kind{KindSpread, KindRate, KindPower, KindHeal}},
	{KindHive, []Kind{KindSpread, KindRate, KindPower, KindHeal}},
	{KindLancer, []Kind{KindRate, KindPower, KindHeal}},
	{KindCore, []Kind{KindHeal, KindHeal}},
}

func (g *Game) directBossFight() {
	s, round := &g.script, &g.frame.Round
	s.clock++
	switch {
	case s.bossFight:
		if g.awaitBossDefeat(); !s.bossFight {
			for _, prize := range bossOrder[int(round.Wave-1)%len(bossOrder)].prizes {
				g.spawn(prize, g.innerPoint())
			}
		}
	case s.clock >= 0:
		s.toughness = min(maxToughness, round.Wave/int32(len(bossOrder)))
		g.setLevel(round.Wave / 2)
		g.beginBossFight(bossOrder[int(round.Wave)%len(bossOrder)].boss)
		round.Wave++
	}
}

// swarmToughness lets a swarm's enemies live to fire several volleys.
const swarmToughness = 3

func (g *Game) directSwarm() {
	s := &g.script
	s.clock++
	s.toughness = swarmToughness
	g.frame.Round.Wave = 1
	crowd, hasBoss := 0, false
	for a := range g.enemies {
		if a.Kind.IsBoss() {
			hasBoss = true
		} else {
			crowd++
		}
	}
	if !hasBoss {
		g.spawnBoss(KindWarden)
	}
	for ; crowd < g.config.Entities; crowd++ {
		from, to := scattered(g, 0, 0, 0)
		if s.clock > 1 {
			g.spawnEnemy(g.swarmKind(), from, to)
			continue
		}
		// The first crowd starts in the arena and ready to fire, so that the load is steady at once.
		a := g.spawnEnemy(g.swarmKind(), Vec{between(g, 0, ArenaWidth), between(g, 0, ArenaHeight)}, to)
		a.attackAt = g.now + between(g, 0, Second/2)
	}
}

// swarmKind draws one by their shares.
func (g *Game) swarmKind() (chosen Kind) {
	shares := 0
	for kind := range KindCount {
		if share := kinds[kind].share; share > 0 {
			shares += share
			if between(g, 1, shares) <= share {
				chosen = kind
			}
		}
	}
	return chosen
}

// tourLoop repeats, so that a client that joins late still sees all of it.
const tourLoop = 4 * Second

// tourHurtAt is after a client that came with the first tick is in, and on no tick that hurts the boss.
const tourHurtAt = Second*2/3 + 1

func (g *Game) directTour() {
	s := &g.script
	at := s.clock % tourLoop
	s.clock++
	boss := g.boss()
	switch {
	case at == 0:
		g.frame.Round.Wave++
		g.beginBossFight(KindWarden)
		for kind := range KindCount {
			if kinds[kind].share > 0 {
				g.spawnEnemy(kind, g.innerPoint(), g.innerPoint()).attackAt = g.now + between(g, 1, Second)
			}
		}
	case at == tourHurtAt:
		// Bots dodge too well to be sure of a hit, and a ship's health must be seen to travel.
		for seat := range Seat(Seats) {
			g.hurtShip(seat, g.actors[seat].Shield+contactDamage, Cause{})
		}
	case boss != nil && boss.Entry == 0 && at%(Second/3) == 0:
		// With the double damage, eight of these break the shield and pass through each phase.
		g.hurtEnemy(boss, boss.MaxHealth/12, Seat(at%Seats))
	}
}
