package world

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
)

// Config chooses a game.
type Config struct {
	Scenario Scenario
	Entities int // the number of enemies in Swarm
	Seed     uint64
	Lobby    bool // wait for a second player, or a key, before the first round
}

// Crowd returns about how many entities the game holds at its fullest.
func (c Config) Crowd() int {
	const shipsAndBoss = Seats + 1
	return shipsAndBoss + [ScenarioCount]int{Campaign: maxWaveSize, BossFight: maxBossEscorts, Swarm: c.Entities, Tour: maxBossEscorts}[c.Scenario]
}

// Game is the host's world.
type Game struct {
	config Config
	frame  Frame
	// actors is sorted by id. The ships come first, so a seat indexes its own.
	actors     []actor
	arrivals   []actor // spawned on this tick; kept apart so that pointers into actors hold
	seed       *rand.PCG
	random     *rand.Rand
	lastEntity EntityID
	script     script
	overAt     Tick
}

// actor is an entity with the state that only the host has.
type actor struct {
	Entity
	gone bool

	flight flight
	path   path
	age    Tick

	lockedUntil Tick // the end of its last wind-up, or of its beam
	rootedUntil Tick // its flight stands still until then
	attackAt    Tick
	attacks     int
	statusUntil Tick
	rechargeAt  Tick
	reviving    Tick
}

// NewGame returns a game whose first frame has the given tick.
func NewGame(config Config, tick Tick) *Game {
	g := &Game{config: config, seed: rand.NewPCG(config.Seed, 0)}
	g.random = rand.New(g.seed)
	g.frame.Tick = tick
	if config.Lobby {
		g.frame.Round.State = Lobby
	}
	g.beginRound()
	g.publish()
	return g
}

// Frame returns the current frame.
func (g *Game) Frame() *Frame { return &g.frame }

// SetPilot says who flies a ship from the next step on.
func (g *Game) SetPilot(seat Seat, pilot Pilot) {
	if g.frame.Round.Pilots[seat].Presence == Vacant && pilot.Presence == Present {
		g.actors[seat].statusUntil = g.frame.Tick + returnSafety // the player has yet to see what is coming
	}
	g.frame.Round.Pilots[seat] = pilot
}

// Step advances the game by one tick.
func (g *Game) Step(inputs [Seats]Input) {
	f := &g.frame
	f.Tick++
	f.Kills = f.Kills[:0]
	f.Removals = f.Removals[:0]
	f.Lasers = f.Lasers[:0]
	f.Hits = f.Hits[:0]
	f.Strikes = f.Strikes[:0]
	f.Volleys = slices.DeleteFunc(f.Volleys, func(v Volley) bool { return v.Spent() || v.End() < f.Tick })

	g.advanceRound(inputs)
	for seat := range Seat(Seats) {
		g.stepShip(seat, inputs[seat])
	}
	if f.Round.State == Playing {
		scenarios[g.config.Scenario].direct(g)
	}
	g.stepEnemies()
	g.stepVolleys()
	g.touchShips()
	g.publish()
}

// Hash digests the whole state, to tell whether two runs went the same way.
func (g *Game) Hash() uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprint(h, g.frame, g.actors, *g.seed, g.lastEntity, g.script)
	return h.Sum64()
}

// restartDelay keeps a key that was pressed in the fight from skipping the score.
const restartDelay = Second

func (g *Game) advanceRound(inputs [Seats]Input) {
	round := &g.frame.Round
	pressed := false
	for seat, in := range inputs {
		pressed = pressed || in.Presses.Start != g.frame.Ships[seat].Presses.Start && round.Pilots[seat].Presence == Present
	}
	switch round.State {
	case Lobby:
		if pressed || round.Pilots[0].Presence == Present && round.Pilots[1].Presence == Present {
			round.State = Playing
		}
	case Playing:
		if g.actors[0].Health == 0 && g.actors[1].Health == 0 {
			round.State, g.overAt = Over, g.frame.Tick
		}
	case Over:
		if pressed && g.frame.Tick >= g.overAt+restartDelay {
			round.State = Playing
			g.beginRound()
		}
	}
}

func (g *Game) beginRound() {
	f := &g.frame
	f.Round = Round{Number: f.Round.Number + 1, State: f.Round.State, Pilots: f.Round.Pilots}
	f.Volleys = f.Volleys[:0]
	g.actors = g.actors[:0]
	g.script = script{}
	for seat := range Seat(Seats) {
		ship := &f.Ships[seat]
		start := Vec{ArenaWidth / 3 * Length(seat+1), ArenaHeight * 3 / 4}
		*ship = Ship{Pos: start, Heading: Up, Resets: ship.Resets.pressed(true), Presses: ship.Presses}
		a := g.spawn(KindShip, start)
		a.Seat, a.Angle = seat, Up.Angle()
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
	g.actors, g.arrivals = append(g.actors, g.arrivals...), g.arrivals[:0]
}

// publish drops what left on this tick and copies the rest into the frame.
func (g *Game) publish() {
	g.admitArrivals()
	g.frame.Entities = g.frame.Entities[:0]
	kept := 0
	for i := range g.actors {
		if g.actors[i].gone {
			continue
		}
		if kept != i {
			g.actors[kept] = g.actors[i]
		}
		g.frame.Entities = append(g.frame.Entities, g.actors[i].Entity)
		kept++
	}
	g.actors = g.actors[:kept]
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
