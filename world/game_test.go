package world

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// randomInputs returns a generator of seeded random inputs.
func randomInputs(seed uint64) func() [Seats]Input {
	random := rand.New(rand.NewPCG(seed, 7))
	var inputs [Seats]Input
	return func() [Seats]Input {
		for seat := range inputs {
			if random.IntN(10) == 0 {
				inputs[seat] = inputs[seat].With(Intent{
					Move: Direction(random.IntN(9)), Burst: random.IntN(4) == 0, Laser: random.IntN(4) == 0, Start: true, Number: random.IntN(CalloutCount),
				})
				inputs[seat].Aim = Aim(random.Uint32())
			}
		}
		return inputs
	}
}

// stateAfter plays 40 s with random inputs, and returns the final state as text.
func stateAfter(config Config, inputSeed uint64) string {
	g, next := NewGame(config, 0), randomInputs(inputSeed)
	for range 40 * Second {
		g.Step(next())
	}
	return fmt.Sprint(g.frame, g.actors, g.runState, g.lastEntity, g.random.Uint64())
}

func TestTheSameSeedAndInputsGiveTheSameState(t *testing.T) {
	for scenario := range ScenarioCount {
		config := Config{Scenario: scenario, Entities: 50, Seed: 3}
		want := stateAfter(config, 1)
		if stateAfter(config, 1) != want {
			t.Errorf("%v: two runs differ", scenario)
		}
		if stateAfter(config, 2) == want {
			t.Errorf("%v: other inputs give the same state", scenario)
		}
		if config.Seed++; stateAfter(config, 1) == want {
			t.Errorf("%v: another seed gives the same state", scenario)
		}
	}
}

func TestNoSineIsNearARoundingEdge(t *testing.T) {
	for i := range sineSteps {
		_, fraction := math.Modf(math.Abs(sineScale * math.Sin(2*math.Pi*float64(i)/sineSteps)))
		if math.Abs(fraction-0.5) < 1e-6 {
			t.Errorf("sine %d could round differently on another CPU", i)
		}
	}
}

func TestAngleInvertsPolar(t *testing.T) {
	for a := 0; a < 1<<16; a += 64 {
		if got := polar(Angle(a), 500*Px).angle(); math.Abs(float64(int16(got-Angle(a)))) > float64(degree)/3 {
			t.Fatalf("angle %d came back as %d", a, got)
		}
	}
}

func TestTickAtInvertsTime(t *testing.T) {
	for _, start := range []Tick{1, Second * 86400 * 365 * 100} {
		for tick := start; tick < start+2*Second; tick++ {
			if Clock.TickAt(Clock.Time(tick)) != tick || Clock.TickAt(Clock.Time(tick)-time.Nanosecond) != tick-1 {
				t.Fatalf("tick %d is due at %v, which is tick %d", tick, Clock.Time(tick), Clock.TickAt(Clock.Time(tick)))
			}
		}
	}
}

func TestIdleShipsLose(t *testing.T) {
	for seed := range uint64(10) {
		g := NewGame(Config{Seed: seed}, 0)
		for g.Round.State == Playing && g.Tick < 240*Second {
			g.Step([Seats]Input{})
		}
		if round := g.Round; round.State != Over || round.Sector > 1 {
			t.Errorf("seed %d: idle ships reached wave %d, state %d", seed, round.Wave, round.State)
		}
	}
}

// emptyGame returns a game in which nothing spawns by itself, with both ships flying.
func emptyGame() *Game {
	g := NewGame(Config{}, 0)
	g.SetPlayer(0, Player{"a", Present})
	g.idle(1)
	g.stageTime = -1 << 30
	g.idle(joinGrace)
	return g
}

// idle steps the game with no keys pressed.
func (g *Game) idle(ticks Tick) {
	for range ticks {
		g.press(0, Intent{})
	}
}

// press steps the game once, with one player's intent applied.
func (g *Game) press(seat Seat, intent Intent) {
	var inputs [Seats]Input
	for i := range inputs {
		inputs[i].Presses = g.Ships[i].Presses
	}
	inputs[seat] = inputs[seat].With(intent)
	g.Step(inputs)
}

func (g *Game) shootDown(seat Seat) { g.damageShip(seat, 1000, Cause{Kind: KindElite}) }

// placeEnemy adds an enemy that faces right and stays where it is.
func (g *Game) placeEnemy(kind Kind, at Vec) {
	a := g.spawnEnemy(kind, at, at.Add(Vec{X: Px}))
	a.stillUntil, a.attackAt = 1<<30, 1<<30
}

func TestBothShipsOnOnePickupShareOneAward(t *testing.T) {
	g := emptyGame()
	g.Ships[1].Pos = g.Ships[0].Pos
	g.spawn(KindPower, g.Ships[0].Pos)
	g.idle(3)
	if ships := g.Ships; ships[0].Power != 1 || ships[1].Power != 1 || g.Round.TeamScore() != pickupScore {
		t.Errorf("power %d and %d, score %d", ships[0].Power, ships[1].Power, g.Round.TeamScore())
	}
}

func TestShieldsAreSeparateAndRechargeOnlyWhileMoving(t *testing.T) {
	g := emptyGame()
	full := g.actors[0].Shield
	g.Volleys = append(g.Volleys, Volley{ID: 1, Pattern: Aimed, Seat: NoSeat, Fired: g.Tick, Origin: g.Ships[0].Pos})
	g.idle(1)
	if hit, other := g.Entities[0], g.Entities[1]; hit.Shield >= full || hit.Status != Invulnerable || other.Shield != full {
		t.Errorf("shields %d and %d of %d, status %d", hit.Shield, other.Shield, full, hit.Status)
	}
	hurt := g.actors[0].Shield
	if g.idle(rechargeDelay + 2*rechargePeriod); g.actors[0].Shield != hurt {
		t.Errorf("the shield of a ship that sits still went from %d to %d", hurt, g.actors[0].Shield)
	}
	for range 2 * rechargePeriod {
		g.press(0, Intent{Move: Down})
	}
	if g.actors[0].Shield != full {
		t.Errorf("the shield refilled to %d of %d", g.actors[0].Shield, full)
	}
}

func TestAPartnerRevivesADownedShip(t *testing.T) {
	g := emptyGame()
	g.Ships[1].Pos.X += 2 * RevivalRange
	g.shootDown(0)
	if g.idle(3 * Second); g.Ships[0].Flying || g.Round.State != Playing {
		t.Fatal("one ship down should stay down, and not end the round")
	}
	g.Ships[1].Pos = g.Ships[0].Pos
	if g.idle(2 * Second); !g.Ships[0].Flying || g.actors[0].Health != revivedHealth {
		t.Errorf("not revived: %+v", g.actors[0].Entity)
	}
}

func TestAPlayerWhoJoinsIsBrieflyInvulnerable(t *testing.T) {
	g := emptyGame()
	g.SetPlayer(1, Player{"b", Present})
	if g.idle(Second); !g.vulnerable(0) || g.vulnerable(1) {
		t.Errorf("statuses %d and %d", g.actors[0].Status, g.actors[1].Status)
	}
}

func TestAnAwayPlayersShipTakesNoDamage(t *testing.T) {
	g := NewGame(Config{Scenario: BossFight}, 0)
	g.SetPlayer(0, Player{Presence: Away})
	if g.idle(60 * Second); g.actors[0].Health != g.actors[0].MaxHealth || g.actors[1].Health == g.actors[1].MaxHealth {
		t.Errorf("health: away %d, idle %d", g.actors[0].Health, g.actors[1].Health)
	}
}

func TestTheBossChangesPhaseAndIsExposed(t *testing.T) {
	g := emptyGame()
	g.spawnBoss(KindWarden)
	g.idle(1)
	boss := g.findBoss()
	if g.damageEnemy(boss, boss.Shield, 0); boss.Status != Exposed || boss.Health != boss.MaxHealth {
		t.Fatalf("with its shield broken: %+v", boss.Entity)
	}
	var changes []int32
	for phase := boss.Phase; boss.Health > 0; phase = boss.Phase {
		if g.damageEnemy(boss, boss.MaxHealth/200, 0); boss.Phase != phase {
			changes = append(changes, (boss.Health*100+boss.MaxHealth-1)/boss.MaxHealth)
		}
	}
	if !slices.Equal(changes, []int32{70, 35}) {
		t.Errorf("phases changed at %v percent", changes)
	}
}

// A volley is sent when its wind-up starts, so the shooter must then be at the volley's origin when it ends.
func TestAnnouncedVolleysStartWhereTheShooterIsOrAreCancelled(t *testing.T) {
	g, next := NewGame(Config{Scenario: Swarm, Entities: 50}, 0), randomInputs(1)
	fired, cancelled := 0, 0
	announced := map[VolleyID]Tick{}
	for range 60 * Second {
		g.Step(next())
		for _, v := range g.Volleys {
			if _, known := announced[v.ID]; !known {
				announced[v.ID] = g.Tick
			}
			shooter := FindEntity(g.Entities, v.Owner)
			switch {
			case v.Pattern.Friendly() || v.Fired < g.Tick:
			case shooter == nil && v.allRemoved():
				cancelled++
			case shooter == nil:
				t.Fatalf("volley %d outlived its shooter", v.ID)
			case v.Fired == g.Tick:
				if fired++; shooter.Pos.wholePixels() != v.Origin || v.Fired-announced[v.ID] < LookAhead {
					t.Fatalf("volley %+v, announced on tick %d, shooter at %v", v, announced[v.ID], shooter.Pos)
				}
			}
		}
	}
	if fired < 100 || cancelled == 0 {
		t.Errorf("%d fired, %d cancelled", fired, cancelled)
	}
}

func TestEnemiesFollowTheirPrecomputedPaths(t *testing.T) {
	for scenario := range ScenarioCount {
		g, next := NewGame(Config{Scenario: scenario, Entities: 50}, 0), randomInputs(1)
		type when struct {
			id   EntityID
			tick Tick
		}
		predicted, compared := map[when]Pose{}, 0
		for range 40 * Second {
			g.Step(next())
			for _, e := range g.Entities {
				now := when{e.ID, g.Tick}
				if want, known := predicted[now]; known && want != (Pose{e.Pos, e.Angle}) {
					t.Fatalf("%v: %+v was precomputed to be at %+v", scenario, e, want)
				} else if known {
					compared++
				}
				delete(predicted, now)
				if e.Kind.HasPrecomputedPath() {
					predicted[when{e.ID, now.tick + LookAhead}] = e.Future
				}
			}
		}
		if compared < 1000 {
			t.Errorf("%v: only %d poses were compared", scenario, compared)
		}
	}
}

func TestANewEnemyNeitherHitsNorIsHitUntilItEnters(t *testing.T) {
	g := emptyGame()
	g.idle(3 * Second)
	g.placeEnemy(KindElite, g.Ships[0].Pos)
	undamaged := func() (ship, enemy bool) {
		return g.actors[0].Shield == g.actors[0].MaxShield, g.actors[Seats].Shield == g.actors[Seats].MaxShield
	}
	for range LookAhead - 1 {
		g.Step([Seats]Input{Input{}.With(Intent{Laser: true, Burst: true})})
	}
	if ship, enemy := undamaged(); !ship || !enemy || !g.actors[Seats].Entry.Pending(g.Tick) {
		t.Fatalf("before it enters: %+v and %+v", g.actors[0].Entity, g.actors[Seats].Entity)
	}
	g.idle(1)
	if ship, enemy := undamaged(); ship || enemy || g.actors[Seats].Entry != 0 {
		t.Errorf("as it enters: %+v and %+v", g.actors[0].Entity, g.actors[Seats].Entity)
	}
}

func TestEntryTickIsPendingUntilItsTickAcrossWraps(t *testing.T) {
	for enters := LookAhead; enters < 3*MaxEntryTick; enters++ {
		if e := entryTickOf(enters); !e.Pending(enters-LookAhead) || !e.Pending(enters-1) || e.Pending(enters) || e.Pending(enters+10*Second) {
			t.Fatalf("tick %d", enters)
		}
	}
}

func TestTheLaserChains(t *testing.T) {
	g := emptyGame()
	at := g.Ships[0].Pos
	for _, x := range []Length{300, 500, 790} {
		g.placeEnemy(KindElite, at.Add(Vec{X: x * Px}))
	}
	g.idle(LookAhead)
	g.Step([Seats]Input{Input{}.With(Intent{Laser: true})})
	var shields []bool
	for a := range g.enemies {
		shields = append(shields, a.Shield < a.MaxShield)
	}
	if !slices.Equal(shields, []bool{true, true, false}) || len(g.Lasers[0].Points) != 3 {
		t.Errorf("struck %v, laser %v", shields, g.Lasers)
	}
}

func TestEveryKindHasARow(t *testing.T) {
	for kind, rule := range kinds {
		if rule.name == "" || Kind(kind) != KindShip && (rule.move == nil) != (rule.health == 0) {
			t.Errorf("kind %d needs a name, and an enemy needs both a move function and health", kind)
		}
	}
	for pattern, rule := range patterns {
		if rule.count < 1 || rule.count > 32 || !Pattern(pattern).Friendly() && rule.windUp < LookAhead {
			t.Errorf("pattern %d needs 1 to 32 bullets, and an enemy's needs a wind-up", pattern)
		}
	}
}
