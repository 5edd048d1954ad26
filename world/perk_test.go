package world

import "testing"

func TestABulwarkIsHurtOnlyFromBehind(t *testing.T) {
	for offset, hurts := range map[Vec]bool{{X: 200 * Px}: false, {200 * Px, 200 * Px}: false, {Y: 200 * Px}: true, {X: -200 * Px}: true} {
		g := quiet()
		g.place(KindBulwark, Vec{ArenaWidth / 2, ArenaHeight / 4})
		g.idle(1)
		a := &g.actors[Seats]
		if g.hitEnemy(a, 10, 0, a.Pos.Add(offset)); (a.Health < a.MaxHealth) != hurts {
			t.Errorf("from %v its health is %d", offset.Point(), a.Health)
		}
	}
}

func TestLinkedShipsHitHarderAndShareABossesScore(t *testing.T) {
	g := pair()
	g.spawnBoss(KindWarden)
	g.idle(1)
	boss := g.boss()
	dealt := func() int32 {
		before := boss.Shield
		g.updateLink()
		g.hitEnemy(boss, 100, 0, Vec{})
		return before - boss.Shield
	}
	near := dealt()
	g.frame.Ships[1].Pos.X += linkReach
	if apart := dealt(); near != linkDamage || apart != 100 {
		t.Errorf("100 deals %d near and %d apart", near, apart)
	}
	g.hurtEnemy(boss, 1<<20, 0)
	if scores := g.frame.Round.Scores; scores[0] == 0 || scores[0] != scores[1] {
		t.Errorf("scores: %v", scores)
	}
}

// Each perk gets a situation, and a figure that it must raise.
func TestEveryPerkDoesWhatItSays(t *testing.T) {
	harm := func(g *Game) int32 { return g.actors[Seats].MaxShield - g.actors[Seats].Shield }
	withElite := func(offset Vec, intent Intent) func(*Game) int32 {
		return func(g *Game) int32 {
			g.place(KindElite, g.frame.Ships[0].Pos.Add(offset))
			g.idle(LookAhead)
			g.press(0, intent)
			g.idle(Second / 2)
			return harm(g)
		}
	}
	trials := map[Perk]func(*Game) int32{
		TailGunner: withElite(Vec{Y: 100 * Px}, Intent{}),
		Anchor:     withElite(Vec{Y: -100 * Px}, Intent{}),
		Arc:        withElite(Vec{X: -450 * Px}, Intent{Laser: true}),
		Blade:      withElite(Vec{X: 70 * Px}, Intent{}),
		Reprisal: func(g *Game) int32 {
			g.place(KindElite, g.frame.Ships[0].Pos.Add(Vec{X: -150 * Px}))
			g.idle(LookAhead + 1)
			g.hurtShip(0, 1, Cause{})
			g.idle(1)
			return harm(g)
		},
		Nova: func(g *Game) int32 {
			origin := g.frame.Ships[0].Pos.Add(Vec{X: -200 * Px})
			g.frame.Volleys = append(g.frame.Volleys, Volley{ID: g.nextVolleyID(), Pattern: Ring, Seat: NoSeat, Fired: g.frame.Tick, Origin: origin})
			g.press(0, Intent{Burst: true})
			return -int32(len(threats(g)))
		},
		Leech: func(g *Game) int32 {
			g.actors[0].Health = 1
			g.place(KindMite, g.frame.Ships[0].Pos.Add(Vec{Y: -100 * Px}))
			g.idle(2 * Second)
			return g.actors[0].Health
		},
		Rammer: func(g *Game) int32 {
			g.place(KindChaser, g.frame.Ships[0].Pos)
			g.idle(LookAhead + 1)
			return g.actors[0].Shield
		},
		Medic: func(g *Game) int32 {
			g.frame.Ships[1].Pos = g.frame.Ships[0].Pos
			g.down(1)
			g.idle(2)
			return g.actors[1].Health
		},
	}
	for perk := NoPerk + 1; perk < PerkCount; perk++ {
		without, with := pair(), pair()
		with.frame.Round.Seats[0].Offers[0] = perk
		with.pick(0, 0)
		if a, b := trials[perk](without), trials[perk](with); b <= a {
			t.Errorf("%v: %d with it, and %d without", perk, b, a)
		}
	}
}
