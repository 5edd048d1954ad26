package world

import "testing"

func TestABulwarkBlocksOnlyAttacksFromTheFront(t *testing.T) {
	for offset, hurts := range map[Vec]bool{{X: 200 * Px}: false, {200 * Px, 200 * Px}: false, {Y: 200 * Px}: true, {X: -200 * Px}: true} {
		g := emptyGame()
		g.placeEnemy(KindBulwark, Vec{ArenaWidth / 2, ArenaHeight / 4})
		g.idle(1)
		a := &g.actors[Seats]
		if g.attackEnemy(a, 10, 0, a.Pos.Add(offset)); (a.Health < a.MaxHealth) != hurts {
			t.Errorf("from %v its health is %d", offset.Point(), a.Health)
		}
	}
}

func TestTetheredShipsDealMoreDamageAndBothScoreForABoss(t *testing.T) {
	g := twoPlayerGame()
	g.spawnBoss(KindWarden)
	g.idle(1)
	boss := g.findBoss()
	dealt := func() int32 {
		before := boss.Shield
		g.updateTether()
		g.attackEnemy(boss, 100, 0, Vec{})
		return before - boss.Shield
	}
	near := dealt()
	g.Ships[1].Pos.X += tetherRange
	if apart := dealt(); near != tetherDamagePercent || apart != 100 {
		t.Errorf("a hit of 100 deals %d when tethered and %d when apart", near, apart)
	}
	g.damageEnemy(boss, 1<<20, 0)
	if scores := g.Round.Scores; scores[0] == 0 || scores[0] != scores[1] {
		t.Errorf("scores: %v", scores)
	}
}

// Each perk has a scene that returns a number, which must be higher with the perk than without it.
func TestEveryPerkDoesWhatItSays(t *testing.T) {
	shieldLost := func(g *Game) int32 { return g.actors[Seats].MaxShield - g.actors[Seats].Shield }
	withElite := func(offset Vec, intent Intent) func(*Game) int32 {
		return func(g *Game) int32 {
			g.placeEnemy(KindElite, g.Ships[0].Pos.Add(offset))
			g.idle(LookAhead)
			g.press(0, intent)
			g.idle(Second / 2)
			return shieldLost(g)
		}
	}
	measures := map[Perk]func(*Game) int32{
		TailGunner: withElite(Vec{Y: 100 * Px}, Intent{}),
		Anchor:     withElite(Vec{Y: -100 * Px}, Intent{}),
		Arc:        withElite(Vec{X: -450 * Px}, Intent{Laser: true}),
		Blade:      withElite(Vec{X: 70 * Px}, Intent{}),
		Reprisal: func(g *Game) int32 {
			g.placeEnemy(KindElite, g.Ships[0].Pos.Add(Vec{X: -150 * Px}))
			g.idle(LookAhead + 1)
			g.damageShip(0, 1, Cause{})
			g.idle(1)
			return shieldLost(g)
		},
		Nova: func(g *Game) int32 {
			origin := g.Ships[0].Pos.Add(Vec{X: -200 * Px})
			g.addVolley(Volley{Pattern: Ring, Seat: NoSeat, Fired: g.Tick, Origin: origin})
			g.press(0, Intent{Burst: true})
			return -int32(len(enemyBullets(g)))
		},
		Leech: func(g *Game) int32 {
			g.actors[0].Health = 1
			g.placeEnemy(KindMite, g.Ships[0].Pos.Add(Vec{Y: -100 * Px}))
			g.idle(2 * Second)
			return g.actors[0].Health
		},
		Rammer: func(g *Game) int32 {
			g.placeEnemy(KindChaser, g.Ships[0].Pos)
			g.idle(LookAhead + 1)
			return g.actors[0].Shield
		},
		Medic: func(g *Game) int32 {
			g.Ships[1].Pos = g.Ships[0].Pos
			g.shootDown(1)
			g.idle(2)
			return g.actors[1].Health
		},
	}
	for perk := NoPerk + 1; perk < PerkCount; perk++ {
		without, with := twoPlayerGame(), twoPlayerGame()
		with.Round.Seats[0].Offers[0] = perk
		with.pickPerk(0, 0)
		if a, b := measures[perk](without), measures[perk](with); b <= a {
			t.Errorf("%v: %d with it, and %d without", perk, b, a)
		}
	}
}
