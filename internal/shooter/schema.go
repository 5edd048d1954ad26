// Package shooter connects the game in package world to the netcode engine and the renderer. It has the game's schema
// and wire formats, the adapter that the host steps, the shots and effects that a client keeps alongside its replica,
// and the [Session] that plays a live client on a terminal.
package shooter

import (
	"fmt"
	"math"
	"math/rand/v2"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/world"
	"ghostfire/world/bot"
)

// Schema is the shooter's schema for rooms that start playing on their first tick, with no lobby.
var Schema = NewSchema(world.StartAtOnce, nil)

// NewSchema returns the engine's description of the shooter, for rooms that start in the given mode. If highScore is
// not nil, it returns a room's score to beat and whether its run can set a record. The room of a smoke test always
// starts at once, and has no high score.
func NewSchema(start world.StartMode, highScore func(room int) (int32, bool)) *protocol.Schema {
	return SchemaWithWorld(func(room snapshot.Room) World {
		scenario, _ := world.ParseScenario(room.Scenario) // the engine has validated the setup
		config := world.Config{
			Scenario: scenario, Difficulty: world.ParseDifficulty(room.Difficulty), Entities: room.Entities, Seed: room.Seed,
		}
		if !room.SmokeTest {
			config.Start = start
		}
		if !room.SmokeTest && highScore != nil && config.Scenario.CanBeLost() {
			config.Best = func() (int32, bool) { return highScore(room.Number) }
		}
		return world.NewGame(config, room.Tick)
	})
}

// SchemaWithWorld returns the engine's description of the shooter: its wire formats, its prediction step, its entity
// fields and its hooks. newWorld creates each room's simulation, which may be a game or the playback of a trace.
func SchemaWithWorld(newWorld func(snapshot.Room) World) *protocol.Schema {
	game := snapshot.Game[world.Input, world.Ship, world.Round, noLevel]{
		Name:       "ghostfire",
		Version:    2, // increment it when a prediction rule changes
		TickRate:   world.TickRate,
		Players:    world.Seats,
		AvatarName: "ship",
		GlobalName: "round",
		CodeInput:  codeInput,
		CodeAvatar: codeShip,
		CodeGlobal: codeRound,
		Move: func(ship world.Ship, tick world.Tick, in world.Input, _ *noLevel) world.Ship {
			ship.Step(tick, in)
			return ship
		},
		Pose:      func(ship world.Ship) (world.Point, world.Angle) { return ship.Pos.Point(), ship.Aim.Angle() },
		Teleports: func(ship world.Ship) int { return int(ship.Resets) },
		// A client that takes over a ship continues from the ship's press counters, so that no key seems pressed.
		Adopt: func(ship world.Ship, held world.Input) world.Input {
			held.Presses = ship.Presses
			return held
		},
		Fields:        fields,
		SeatOf:        func(f *model.Fields) world.Seat { return world.Seat(f[seatField]) },
		Rotates:       func(f *model.Fields) bool { return KindOf(f).Rotates() },
		LookAhead:     world.LookAhead,
		Precomputed:   func(f *model.Fields) bool { return KindOf(f).HasPrecomputedPath() },
		Events:        events,
		Messages:      messages,
		Scenarios:     scenarios,
		DebugCommands: world.DebugCommands,
		NewHooks:      newHooks,
		NewWorld: func(room snapshot.Room, frame *engineFrame) snapshot.World[world.Input, world.Ship, world.Round, noLevel] {
			adapter := &hostWorld{world: newWorld(room), announceEarly: room.Settings.ReliableEvents}
			frame.Projectiles = adapter
			adapter.publish(frame)
			return adapter
		},
	}
	schema, err := game.Schema(nil)
	if err != nil {
		panic(err) // the game above is invalid
	}
	schema.NewBot = newBot // each bot has state of its own, which a snapshot.Bot cannot have
	schema.RandomInput = randomInput
	return schema
}

// The engine's generic types, instantiated for the shooter.
type (
	noLevel     = struct{} // the arena is an empty rectangle
	engineFrame = snapshot.Frame[world.Ship, world.Round, noLevel]
	engineView  = snapshot.View[world.Input, world.Ship, world.Round, noLevel]
	engineHooks = snapshot.Hooks[world.Input, world.Ship, world.Round, noLevel]
)

// scenarios describes each world.Scenario to the engine.
var scenarios = func() (all []model.Scenario) {
	for s := range world.ScenarioCount {
		var difficulties []string
		for d := world.Difficulty(0); s.CanBeLost() && d < world.DifficultyCount; d++ {
			difficulties = append(difficulties, d.String())
		}
		all = append(all, model.Scenario{
			Difficulties: difficulties,
			Name:         s.String(), TakesEntityCount: s == world.Swarm, ForcesResync: s == world.Tour,
			MaxEntities: func(entities int) int { return world.Config{Scenario: s, Entities: entities}.MaxEntities() },
		})
	}
	return all
}()

// newBot returns a function that plays the game: given a view, it returns the input to hold.
func newBot() func(*protocol.View) any {
	var player bot.Bot
	return func(view *protocol.View) any {
		scene := WorldView(view)
		if input := player.Play(scene, scene.Controls); input != scene.Controls {
			return input
		}
		return view.Input // unchanged; reusing the interface value avoids an allocation
	}
}

// NewIdlePlayer returns an autopilot for a client with no keyboard. It never moves, but it answers every menu so that
// the other player does not have to wait.
func NewIdlePlayer() func(*protocol.View) any {
	// An answer takes a round trip to show. Wait for it, because a number key that is repeated after the perk menu
	// has closed would send a preset message.
	const answerGap = world.FracTick(world.Second)
	var nextAnswerAt world.FracTick
	return func(view *protocol.View) any {
		scene := WorldView(view)
		answer := bot.MenuIntent(scene)
		if answer == (world.Intent{}) || scene.Time < nextAnswerAt {
			return view.Input
		}
		nextAnswerAt = scene.Time + answerGap
		return scene.Controls.With(answer)
	}
}

// ApplyIntent applies a key press to the input that the client holds.
func ApplyIntent(c *client.Client, intent world.Intent) {
	held, _ := c.Input().(world.Input)
	c.SetInput(held.With(intent))
}

// WorldView returns the shooter's view that belongs to an engine view. It is empty until the client has joined.
func WorldView(view *protocol.View) *world.View { return sceneOf(&view.Scene) }

// sceneOf returns the shooter's view that is stored in the untyped Scene field of an engine view. It creates the view
// on first use.
func sceneOf(scene *any) *world.View {
	view, ok := (*scene).(*world.View)
	if !ok {
		view = &world.View{Seat: world.NoSeat}
		*scene = view
	}
	return view
}

// WorldFrame returns the shooter's frame from which an engine frame was made. The engine frame's World is either a
// running world or a recorded frame, and both have a Frame method.
func WorldFrame(f *protocol.Frame) *world.Frame {
	return f.World.(interface{ Frame() *world.Frame }).Frame()
}

// The index in model.Fields of each field of world.Traits.
const (
	shieldField = iota
	maxShieldField
	phaseField
	kindField
	seatField
	maxHealthField
	statusField
	revivalField
	entryField
)

// The names of the field groups whose changes the metrics count.
const (
	ShieldGroup = "shield"
	PhaseGroup  = "boss_phase"
)

var fields = []model.Field{
	shieldField:    {Name: "shield", Max: math.MaxInt32, Group: ShieldGroup, Role: model.ExtraHealthField},
	maxShieldField: {Name: "max_shield", Max: math.MaxInt32, Group: ShieldGroup},
	phaseField:     {Name: "phase", Max: world.BossPhases, Group: PhaseGroup},
	kindField:      {Name: "kind", Max: int32(world.KindCount) - 1, Constant: true, Role: model.KindField, Show: enumName[world.Kind]},
	seatField:      {Name: "seat", Min: int32(world.NoSeat), Max: world.Seats - 1, Constant: true},
	maxHealthField: {Name: "max_health", Max: math.MaxInt32, Constant: true, Role: model.MaxHealthField},
	statusField:    {Name: "status", Max: int32(world.Exposed), Group: "status", Show: enumName[world.Status]},
	revivalField:   {Name: "revival", Max: world.RevivalSteps, Group: "status"},
	entryField:     {Name: "entry", Max: world.MaxEntryTick, Group: "status"},
}

// enumName returns the name of a field's value, from the String method of the enum type T.
func enumName[T ~int32](value int32) string { return fmt.Sprint(T(value)) }

// SetFields copies an entity's traits, its rarely changing values, into the engine's array of fields. It writes in
// place because it runs for every entity on every tick, and returning a value is several times slower.
func SetFields(fields *model.Fields, traits *world.Traits) {
	fields[shieldField] = traits.Shield
	fields[maxShieldField] = traits.MaxShield
	fields[phaseField] = traits.Phase
	fields[kindField] = int32(traits.Kind)
	fields[seatField] = int32(traits.Seat)
	fields[maxHealthField] = traits.MaxHealth
	fields[statusField] = int32(traits.Status)
	fields[revivalField] = traits.Revival
	fields[entryField] = int32(traits.Entry)
}

// SetTraits copies the engine's array of fields into an entity's traits. It is the inverse of SetFields.
func SetTraits(traits *world.Traits, fields *model.Fields) {
	traits.Shield = fields[shieldField]
	traits.MaxShield = fields[maxShieldField]
	traits.Phase = fields[phaseField]
	traits.Kind = KindOf(fields)
	traits.Seat = world.Seat(fields[seatField])
	traits.MaxHealth = fields[maxHealthField]
	traits.Status = world.Status(fields[statusField])
	traits.Revival = fields[revivalField]
	traits.Entry = world.EntryTick(fields[entryField])
}

// isHittableEnemy reports whether an entity is an enemy that can be hit on a tick. It is [world.Traits.Hostile] without the
// cost of converting all fields.
func isHittableEnemy(f *model.Fields, tick world.Tick) bool {
	return KindOf(f).Role() == world.Enemy && !world.EntryTick(f[entryField]).Pending(tick)
}

// KindOf returns the kind of the entity with the given fields.
func KindOf(f *model.Fields) world.Kind { return world.Kind(f[kindField]) }

// randomInput returns the next input of a test player who presses both skill keys constantly, turns often, and now and
// then presses any other key. Uniformly random inputs would keep the game paused.
func randomInput(random *rand.Rand, current any) any {
	// The odds are per rendered frame.
	const turnOdds, numberOdds, startOdds, pauseOdds = 12, 30, 20, 900
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	held := current.(world.Input)
	intent := world.Intent{Move: held.Move, Lock: held.Lock, Burst: true, Laser: true, Start: oneIn(startOdds), Pause: oneIn(pauseOdds)}
	if oneIn(turnOdds) {
		// Pick any direction (UpRight is the last), turn the aim lock on or off, and pick any aim.
		intent.Move, intent.Lock = world.Direction(random.IntN(int(world.UpRight)+1)), oneIn(2)
		held.Aim = world.Aim(random.Uint32())
	}
	if oneIn(numberOdds) {
		intent.Number = 1 + random.IntN(world.CalloutCount)
	}
	return held.With(intent)
}
