// Package game binds the shooter to the engine: its schema and coders, its source of
// frames on the host, and the shots and effects that a client keeps beside its replica.
package shooter

import (
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/world"
	"ghostfire/world/bot"
)

// Schema is the shooter, in rooms whose fight is on from the first tick.
var Schema = NewSchema(world.StartAtOnce, nil)

// NewSchema returns the shooter for rooms that open in a way. Those of smoke tests still open at once.
// Best, if set, is world.Config.Best for the room with a given number.
func NewSchema(opening world.StartMode, best func(room int) (int32, bool)) *protocol.Schema {
	return SchemaWithWorld(func(room snapshot.Room) World {
		config := worldConfig(room.Setup)
		if !room.SmokeTest {
			config.Start = opening
		}
		if !room.SmokeTest && best != nil && config.Scenario.CanBeLost() {
			config.Best = func() (int32, bool) { return best(room.Number) }
		}
		return world.NewGame(config, room.Tick)
	})
}

// SchemaWithWorld returns the shooter's schema for rooms that step another world, such as a trace.
func SchemaWithWorld(newWorld func(snapshot.Room) World) *protocol.Schema {
	game := snapshot.Game[world.Input, world.Ship, world.Round]{
		Version:    2, // raise it when a coder here or a rule of prediction changes
		TickRate:   world.TickRate,
		Players:    world.Seats,
		AvatarName: "ship",
		GlobalName: "round",
		CodeInput:  codeInput,
		CodeAvatar: codeShip,
		CodeGlobal: codeRound,
		Move: func(ship world.Ship, tick world.Tick, in world.Input) world.Ship {
			ship.Step(tick, in)
			return ship
		},
		Pose:      func(ship world.Ship) (world.Point, world.Angle) { return ship.Pos.Point(), ship.Aim.Angle() },
		Teleports: func(ship world.Ship) int { return int(ship.Resets) },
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
		Scenarios:     scenarios,
		DebugCommands: world.DebugCommands,
		NewHooks:      newHooks,
		NewWorld: func(room snapshot.Room, frame *engineFrame) snapshot.World[world.Input, world.Ship, world.Round] {
			s := &hostWorld{world: newWorld(room), announceEarly: room.Settings.ReliableEvents}
			frame.Projectiles = s
			s.publish(frame)
			return s
		},
	}
	schema, err := game.Schema(nil)
	if err != nil {
		panic(err) // the game above is invalid
	}
	schema.NewBot = newBot // each bot has state of its own, which a snapshot.Bot cannot have
	return schema
}

// The engine's types, for the shooter.
type (
	engineFrame = snapshot.Frame[world.Ship, world.Round]
	engineView  = snapshot.View[world.Input, world.Ship, world.Round]
	engineHooks = snapshot.Hooks[world.Input, world.Ship, world.Round]
)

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

// worldConfig returns the game of a setup that the schema has passed.
func worldConfig(setup model.Setup) world.Config {
	scenario, _ := world.ParseScenario(setup.Scenario)
	return world.Config{Scenario: scenario, Difficulty: world.ParseDifficulty(setup.Difficulty), Entities: setup.Entities, Seed: setup.Seed}
}

func newBot() func(*protocol.View) any {
	var pilot bot.Bot
	return func(view *protocol.View) any {
		picture := WorldView(view)
		if input := pilot.Play(picture, picture.Controls); input != picture.Controls {
			return input
		}
		return view.Input // which spares an allocation
	}
}

// NewIdlePlayer returns an autopilot for a player with no keys. It flies nowhere, and keeps nobody waiting.
func NewIdlePlayer() func(*protocol.View) any {
	// An answer takes a round trip to show, and a second pick would be a call.
	const answerGap = world.FracTick(world.Second)
	var answerAt world.FracTick
	return func(view *protocol.View) any {
		picture := WorldView(view)
		answer := bot.MenuIntent(picture)
		if answer == (world.Intent{}) || picture.Time < answerAt {
			return view.Input
		}
		answerAt = picture.Time + answerGap
		return picture.Controls.With(answer)
	}
}

// ApplyIntent passes a key's intent to a client.
func ApplyIntent(c *client.Client, intent world.Intent) {
	held, _ := c.Input().(world.Input)
	c.SetInput(held.With(intent))
}

// WorldView returns the shooter's view, of which the engine's is a part. It is empty until the client is in.
func WorldView(view *protocol.View) *world.View { return sceneOf(&view.Scene) }

// sceneOf returns the shooter's view that a scene holds, and creates it on first use.
func sceneOf(scene *any) *world.View {
	view, ok := (*scene).(*world.View)
	if !ok {
		view = &world.View{Seat: world.NoSeat}
		*scene = view
	}
	return view
}

// WorldFrame returns the shooter's frame, of which the engine's is a part.
func WorldFrame(f *protocol.Frame) *world.Frame {
	return f.World.(interface{ Frame() *world.Frame }).Frame()
}
