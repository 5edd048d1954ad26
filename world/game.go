package world

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
)

// Config chooses a game.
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

// MaxEntities returns about how many entities the game holds at its fullest.
func (c Config) MaxEntities() int {
	const shipsAndBoss = Seats + 1
	return shipsAndBoss + [ScenarioCount]int{Campaign: maxCrowd + maxSquad, BossFight: maxEscorts, Swarm: c.Entities, Tour: fewEscorts}[c.Scenario]
}

// Game is the host's world.
type Game struct {
	config Config
	frame  Frame
	// actors is sorted by id. The ships come first, so a seat indexes its own.
	actors     []actor
	paths      paths   // of the actors
	arrivals   []actor // spawned on this tick; kept apart so that pointers into actors hold
	departures []int   // memory for publish
	seed       *rand.PCG
	random     *rand.Rand
	lastEntity EntityID
	calledAt   [Seats]Tick
	stoppedAt  Tick // when the fight last did
	twist      string
	best       int32 // the highest team score of this game's finished runs
	unattended bool
	run
}

// run is what each round starts afresh.
type run struct {
	// now counts the ticks of fighting. Every timer of an actor or a script is on it, so that all stand still in a pause.
	now     Tick
	script  script
	result  Result
	held    []Volley // through a pause, with Fired counted from its end
	linked  bool
	picking bool // also through a pause
	lost    bool // a ship has gone down with no spare left
}

// actor is an entity with the state that only the host has.
type actor struct {
	Entity
	gone bool

	flight      flight
	lockedUntil Tick // the end of its last wind-up, or of its beam
	rootedUntil Tick // its flight stands still until then
	attackAt    Tick
	statusUntil Tick

	// Of a boss: the attacks of this phase so far, the repeats of this one, and where the last was aimed.
	attacks, repeated int
	aim               Angle

	hitAt, rechargedAt, reviving Tick // of a ship
	age                          Tick // of a pickup
}

// NewGame returns a game whose first frame has the given tick.
func NewGame(config Config, tick Tick) *Game {
	g := &Game{config: config, seed: rand.NewPCG(config.Seed, 0)}
	g.random = rand.New(g.seed)
	g.frame.Tick = tick
	g.beginRound()
	switch config.Start {
	case StartInLobby:
		g.frame.Round.State = Lobby
	case StartAfterCountdown:
		g.countDown(startCountdown)
	default:
	}
	g.publish()
	return g
}

// Frame returns the current frame.
func (g *Game) Frame() *Frame { return &g.frame }

// SetPlayer says who flies a ship from the next step on.
func (g *Game) SetPlayer(seat Seat, pilot Player) {
	if g.frame.Round.Players[seat].Presence == Vacant && pilot.Presence == Present {
		g.actors[seat].statusUntil = g.now + returnSafety // the player has yet to see what is coming
	}
	if crew := &g.frame.Round.Seats[seat]; pilot.Presence == Vacant {
		crew.Ready, crew.Chat = false, "" // they were the last player's
	}
	g.frame.Round.Players[seat] = pilot
}

// Step advances the game by one tick.
func (g *Game) Step(inputs [Seats]Input) {
	f := &g.frame
	f.Tick++
	f.Kills = f.Kills[:0]
	f.Removals = f.Removals[:0]
	f.Lasers = f.Lasers[:0]
	f.ShipHits = f.ShipHits[:0]
	f.EnemyHits = f.EnemyHits[:0]
	f.Volleys = slices.DeleteFunc(f.Volleys, func(v Volley) bool { return v.Spent() || v.LastTick() < f.Tick })

	g.takeTwist()
	g.refreshBest()
	g.advanceRound(inputs)
	if f.Round.State == Playing {
		g.now++
		scenarios[g.config.Scenario].direct(g)
	}
	for seat := range Seat(Seats) {
		g.stepShip(seat, inputs[seat])
	}
	g.updateLink()
	g.stepEnemies()
	if f.Round.State == Playing {
		g.stepVolleys()
		g.cutWithBlade()
		g.touchShips()
	}
	g.publish()
}

// Hash digests the whole state, to tell whether two runs went the same way.
func (g *Game) Hash() uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprint(h, g.frame, g.actors, g.paths, *g.seed, g.lastEntity, g.run)
	return h.Sum64()
}

func (g *Game) beginRound() {
	f, difficulty := &g.frame, g.config.Difficulty
	f.Round = Round{Number: f.Round.Number + 1, Players: f.Round.Players, Difficulty: difficulty, Best: g.best}
	g.refreshBest()
	f.Volleys = f.Volleys[:0]
	g.actors, g.paths = g.actors[:0], paths{}
	g.run = run{}
	if g.config.Scenario.CanBeLost() {
		f.Round.SpareLives = difficulties[difficulty].spares
	}
	if g.config.Scenario == Campaign {
		g.beginSector(1)
	}
	for seat := range Seat(Seats) {
		ship := &f.Ships[seat]
		// Side by side, so that they start linked.
		start := Vec{ArenaWidth/2 + linkReach*Length(2*seat-1)/3, ArenaHeight * 3 / 4}
		*ship = Ship{Pos: start, Resets: ship.Resets.pressed(true), Presses: ship.Presses}
		a := g.spawn(KindShip, start)
		a.Seat, a.Angle = seat, ship.Aim.Angle()
	}
	g.admitArrivals()
}

// spawn adds an entity, which acts from the next tick on. The pointer holds until the next spawn.
func (g *Game) spawn(kind Kind, pos Vec) *actor {
	rule := &kinds[kind]
	g.lastEntity++
	traits := Traits{Kind: kind, Seat: NoSeat, MaxHealth: rule.health, Shield: rule.shield, MaxShield: rule.shield}
	g.arrivals = append(g.arrivals, actor{Entity: Entity{ID: g.lastEntity, Pos: pos, Health: rule.health, Traits: traits}})
	return &g.arrivals[len(g.arrivals)-1]
}

func (g *Game) admitArrivals() {
	for i := range g.arrivals {
		g.paths.add(g.arrivals[i].Future)
	}
	g.actors, g.arrivals = append(g.actors, g.arrivals...), g.arrivals[:0]
}

// publish drops what left on this tick and copies the rest into the frame.
func (g *Game) publish() {
	g.admitArrivals()
	g.frame.Entities = g.frame.Entities[:0]
	kept, departures := 0, g.departures[:0]
	for i := range g.actors {
		if g.actors[i].gone {
			departures = append(departures, i)
			continue
		}
		if kept != i {
			g.actors[kept] = g.actors[i]
		}
		g.frame.Entities = append(g.frame.Entities, g.actors[i].Entity)
		kept++
	}
	g.actors, g.departures = g.actors[:kept], departures
	g.paths.drop(departures)
}

// enemies yields the live enemies.
func (g *Game) enemies(yield func(*actor) bool) {
	for i := Seats; i < len(g.actors); i++ {
		if a := &g.actors[i]; !a.gone && a.Kind.Role() == Enemy && !yield(a) {
			return
		}
	}
}

// targets yields those of them that have entered.
func (g *Game) targets(yield func(*actor) bool) {
	g.enemies(func(a *actor) bool { return a.Entry != 0 || yield(a) })
}

// between returns a random number from low to high, both included.
func between[N Tick | Length | int](g *Game, low, high N) N {
	return low + N(g.random.Int64N(int64(high-low)+1))
}
