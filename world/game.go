// Package world holds the rules of Ghostfire.
//
// A [Game] turns one [Input] per seat into the next [Frame], the authoritative
// state of one tick. All game state is integer and all randomness is seeded, so
// the same seed and inputs give the same frames on every CPU.
//
// A [View] is the world as one player sees it: in pixels, and at a fractional
// tick. The renderer and the bots read views and answer with an [Intent].
//
// The host and the clients share three pure functions, which lets a client
// predict the host exactly: [Ship.Step] moves a ship, [Volley.Bullet] places a
// bullet, and [ChainLaser] chooses a laser's targets.
//
// Enemy kinds, bullet patterns, boss phases and scenarios are rows in tables.
package world

import (
	"math/rand/v2"
	"slices"
)

// Config holds the options of a game.
type Config struct {
	Scenario   Scenario
	Difficulty Difficulty
	Entities   int // the number of enemies in Swarm
	Seed       uint64
	Start      StartMode
	// Best, if set, returns the team score to beat and whether the current run can set a record.
	// It is called on every tick and must not block. Without it, a run competes with the game's earlier runs.
	Best func() (score int32, recorded bool)
}

// StartMode says how a game's first round begins.
type StartMode uint8

// The start modes.
const (
	StartAtOnce StartMode = iota
	StartAfterCountdown
	StartInLobby
)

// MaxEntities estimates the most entities that the game holds at one time. The number of enemies depends on the
// scenario.
func (c Config) MaxEntities() int {
	const shipsAndBoss = Seats + 1
	enemies := [ScenarioCount]int{Campaign: maxEnemies + maxSquadSize, BossFight: maxEscorts, Swarm: c.Entities, Tour: minEscorts}
	return shipsAndBoss + enemies[c.Scenario]
}

// Game simulates the world on the host.
type Game struct {
	frame
	runState
	config Config
	// actors is sorted by id. The ships come first, so a ship's index is its seat.
	actors []actor
	// spawned holds this tick's new actors. Appending them to actors at once would invalidate pointers into actors.
	spawned      []actor
	random       *rand.Rand
	lastEntity   EntityID
	calloutAt    [Seats]Tick // when each seat last made a callout
	stoppedAt    Tick        // when the fight last stopped
	debugCommand string      // to run on the next step
	best         int32       // the highest team score of this game's finished runs
	unattended   bool        // every person is away, so the game must stay paused
	frozen       bool        // a test holds the game paused
}

// frame lets Game embed its current Frame and also have a method of that name.
type frame = Frame

// runState is the host-only state that each new round resets.
type runState struct {
	scenarioState
	// fightTime counts the ticks spent fighting. The actors' timers use it, so they stop during a pause.
	fightTime     Tick
	paths         pathTable
	result        Result
	pausedVolleys []Volley // withdrawn by a pause; Fired is relative to the tick on which the fight resumes
	tethered      bool
	perksOnOffer  bool // perks are on offer; stays true during a pause
	outOfLives    bool // a ship went down with no spare life left
}

// actor is an entity with its host-only state. The times are in Game.fightTime.
type actor struct {
	Entity
	removed     bool // it is dropped at the end of this tick
	statusUntil Tick // when a ship stops being invulnerable, or a boss stops being exposed

	// For an enemy.
	futureMotion enemyMotion
	pathSlot     int  // its index in each row of Game.paths
	attackAt     Tick // when it starts its next wind-up
	firingUntil  Tick // when its last wind-up or beam ends
	stillUntil   Tick // its futureMotion does not advance before this time

	// For a boss.
	nextAttack  int   // an index into the attacks of its phase
	repeatsDone int   // of the current attack
	lastAim     Angle // the direction of its last volley

	// For a ship.
	hitAt, rechargedAt Tick
	revivalTicks       Tick // how long its partner has been reviving it

	// For a pickup.
	age Tick
}

// NewGame returns a game whose first frame has the given tick.
func NewGame(config Config, tick Tick) *Game {
	g := &Game{config: config, random: rand.New(rand.NewPCG(config.Seed, 0))}
	g.Tick = tick
	g.LastVolley = VolleyID(tick % volleyIDWindow) // lets a test start the ids just before they wrap on the wire
	g.beginRound()
	switch config.Start {
	case StartInLobby:
		g.Round.State = Lobby
	case StartAfterCountdown:
		g.beginCountdown(startCountdown)
	}
	g.updateEntities()
	return g
}

// Frame returns the current frame. The next Step overwrites it.
func (g *Game) Frame() *Frame { return &g.frame }

// SetPlayer sets who controls a seat's ship from the next step on. A player who takes a vacant seat is briefly
// invulnerable.
func (g *Game) SetPlayer(seat Seat, player Player) {
	// A player who joins a fight needs time to see what is coming.
	if g.Round.Players[seat].Presence == Vacant && player.Presence == Present {
		g.actors[seat].statusUntil = g.fightTime + joinGrace
	}
	// The next player must not inherit the previous player's ready flag.
	if player.Presence == Vacant {
		g.Round.Seats[seat].Ready = false
	}
	g.Round.Players[seat] = player
}

// SetUnattended says whether every human player is away. A scenario that can be lost pauses while they are.
func (g *Game) SetUnattended(unattended bool) {
	g.unattended = unattended && g.config.Scenario.CanBeLost()
}

// Step advances the game by one tick. It clears the last tick's events and drops the finished volleys, handles the
// menus, runs the scenario, moves the ships and the enemies, and then resolves collisions. The scenario and the
// collisions run only while the fight is in progress.
func (g *Game) Step(inputs [Seats]Input) {
	g.Tick++
	g.Kills = g.Kills[:0]
	g.Removals = g.Removals[:0]
	g.Lasers = g.Lasers[:0]
	g.ShipHits = g.ShipHits[:0]
	g.EnemyHits = g.EnemyHits[:0]
	g.Volleys = slices.DeleteFunc(g.Volleys, func(v Volley) bool { return v.allRemoved() || v.LastTick() < g.Tick })

	g.runDebugCommand()
	g.refreshBest()
	g.stepRound(inputs)
	if g.playing() {
		g.fightTime++
		scenarios[g.config.Scenario].step(g)
	}
	for seat, in := range inputs {
		g.stepShip(Seat(seat), in)
	}
	g.updateTether()
	g.stepEnemies()
	if g.playing() {
		g.collideVolleys()
		g.collideBlade()
		g.collideShips()
	}
	g.updateEntities()
}

// playing reports whether the fight is in progress.
func (g *Game) playing() bool { return g.Round.State == Playing }

// beginRound starts a new round with an empty arena and two new ships. The players keep their seats.
func (g *Game) beginRound() {
	g.Round = Round{Number: g.Round.Number + 1, Players: g.Round.Players, Difficulty: g.config.Difficulty, Best: g.best}
	g.refreshBest()
	g.Volleys = nil
	g.actors = nil
	g.runState = runState{}
	if g.config.Scenario.CanBeLost() {
		g.Round.SpareLives = g.difficulty().spareLives
	}
	if g.config.Scenario == Campaign {
		g.beginSector(1)
	}
	for seat := range Seat(Seats) {
		ship := &g.Ships[seat]
		// The ships start side by side, close enough for the tether's bonus. 2*seat-1 is -1 or 1.
		start := Vec{ArenaWidth/2 + tetherRange*Length(2*seat-1)/3, ArenaHeight * 3 / 4}
		// Keep the counts of key presses, because a changed count would look like a press. Incrementing Resets tells
		// the client that the host has moved the ship on purpose.
		*ship = Ship{Pos: start, Resets: ship.Resets, Presses: ship.Presses}
		ship.Resets.incrementIf(true)
		entity := g.spawn(KindShip, start)
		entity.Seat, entity.Angle = seat, ship.Aim.Angle()
	}
	g.addSpawned()
}

// spawn creates an entity, which acts from the next tick on. The pointer is valid until the next spawn.
func (g *Game) spawn(kind Kind, pos Vec) *actor {
	rule := &kinds[kind]
	g.lastEntity++
	traits := Traits{Kind: kind, Seat: NoSeat, MaxHealth: rule.health, Shield: rule.shield, MaxShield: rule.shield}
	g.spawned = append(g.spawned, actor{Entity: Entity{ID: g.lastEntity, Pos: pos, Health: rule.health, Traits: traits}})
	return &g.spawned[len(g.spawned)-1]
}

// addSpawned moves this tick's new actors to the main list, and gives each a slot in the table of precomputed paths.
func (g *Game) addSpawned() {
	for _, newActor := range g.spawned {
		newActor.pathSlot = g.paths.add(newActor.Future)
		g.actors = append(g.actors, newActor)
	}
	g.spawned = g.spawned[:0]
}

// updateEntities ends a tick: it adds the new actors, drops the removed actors, and copies the rest into the frame. A
// removed actor's slot in the table of precomputed paths is freed.
func (g *Game) updateEntities() {
	g.addSpawned()
	g.Entities = g.Entities[:0]
	for i := range g.actors {
		if a := &g.actors[i]; a.removed {
			g.paths.free = append(g.paths.free, a.pathSlot)
		} else {
			g.Entities = append(g.Entities, a.Entity)
		}
	}
	if len(g.Entities) < len(g.actors) {
		g.actors = slices.DeleteFunc(g.actors, func(a actor) bool { return a.removed })
	}
}

// enemies yields the live enemies.
func (g *Game) enemies(yield func(*actor) bool) {
	for i := range g.actors {
		if a := &g.actors[i]; !a.removed && a.Kind.Role() == Enemy && !yield(a) {
			return
		}
	}
}

// enemiesInPlay yields the live enemies that have entered play, and so can be hit. An enemy's Entry is not 0 while it
// is still only a warning mark.
func (g *Game) enemiesInPlay(yield func(*actor) bool) {
	// Returning true without calling yield skips an enemy.
	g.enemies(func(a *actor) bool { return a.Entry != 0 || yield(a) })
}

// countEnemies returns the number of live enemies, including any that have not entered play yet.
func (g *Game) countEnemies() (n int) {
	for range g.enemies {
		n++
	}
	return n
}

// randomIn returns a random number from low to high, inclusive.
func randomIn[N ~int | ~int32 | ~int64 | ~uint8 | ~uint16](g *Game, low, high N) N {
	return low + N(g.random.Int64N(int64(high-low)+1))
}

// volleyIDWindow is the range of the short volley ids on the wire. A game's first id follows its first tick, so that a
// test which starts its clock just before a wrap does the same for volley ids.
const volleyIDWindow = 1 << 12

// Freeze holds the game paused, whatever its scenario, for tests of convergence.
func (g *Game) Freeze(frozen bool) { g.frozen = frozen }

// mustStayPaused reports whether no key may start or resume the fight, because every player is away or a test has
// frozen the game.
func (g *Game) mustStayPaused() bool { return g.unattended || g.frozen }
