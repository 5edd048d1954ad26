package snapshot

import (
	"fmt"
	"reflect"
	"regexp"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Game describes a game to the engine. The host refuses a client whose description differs from its own.
type Game[I, A, G comparable, L any] struct {
	// Name identifies the game to its peers, and names its program. It has lower-case letters, digits and underscores.
	Name string
	// TickRate is the number of simulation steps per second, from 20 to 90.
	TickRate model.Rate
	// Players is the number of seats in a room, from 1 to 16.
	Players int
	// Move returns the avatar after one tick. The host and the client's prediction both call it,
	// each with its own copy of the level. The result must depend only on the arguments, and Move must not edit the level.
	Move func(avatar A, tick model.Tick, input I, level *L) A
	// Pose returns an avatar's position and angle.
	Pose func(A) (model.Point, model.Angle)
	// CodeInput and CodeAvatar write or read a value, and must carry it exactly. An input may take 24 bytes, and an avatar 200.
	CodeInput  func(*wire.Coder, *I)
	CodeAvatar func(*wire.Coder, *A)
	// CodeGlobal writes or reads the global state. It may code a delta against before, which is zero in a snapshot.
	// It may be nil if G is empty.
	CodeGlobal func(c *wire.Coder, state, before *G)
	// CodeLevel writes or reads the level, in up to 1 MiB, and must carry it exactly. It may be nil if L is empty.
	CodeLevel func(*wire.Coder, *L)
	// NewWorld starts a room on the host, and fills in the room's first frame, which has the avatars' entities.
	NewWorld func(Room, *Frame[A, G, L]) World[I, A, G, L]

	// The remaining fields are optional.

	// Version is the game's protocol version. Raise it when Move or a step function changes, so that older clients are
	// refused. The engine notices most changes to the coders by itself.
	Version int
	// AvatarName and GlobalName are used in reports.
	AvatarName, GlobalName string
	// Teleports returns a counter in the avatar. The world changes the counter when it teleports the avatar, as in
	// a respawn. The client then jumps to the new state. For a change that should be smoothed, see [Frame.Push].
	Teleports func(A) int
	// Adopt adjusts the input of a player who takes over an avatar. An input that counts key presses
	// needs Adopt, so that the counts continue from those of the previous player.
	Adopt func(avatar A, input I) I

	// Fields describes each element of [model.Entity.Fields].
	Fields []model.Field
	// Rotates reports whether an entity's angle is sent. By default no angle is sent.
	Rotates func(*model.Fields) bool
	// Steps has the step functions of the kinds of entity that move by a rule, by the value of the field whose Role is
	// KindField.
	Steps map[int32]StepFunc[L]
	// Visible reports whether the client in a seat may see an entity. The seat is NoSeat for watchers. Nothing about a
	// hidden entity is sent. A player always sees their own avatar, and by default every client sees every entity.
	Visible func(frame *Frame[A, G, L], seat model.Seat, entity *model.Entity) bool
	// SeatOf returns the seat whose avatar an entity is, or NoSeat. Set it only if the world lists the avatars' entities itself.
	SeatOf func(*model.Fields) model.Seat
	// Precomputed reports whether the world knows an entity's path LookAhead ticks in advance, and sets
	// [model.Entity.Ahead] in every frame. Clients draw such an entity exactly. LookAhead may be up to 0.8 s.
	// The result must not change during an entity's lifetime.
	Precomputed func(*model.Fields) bool
	LookAhead   model.Tick

	// Events has an [EventOf] for each type of event, up to 6.
	Events []EventType
	// Messages has a [MessageOf] for each type of reliable message, in either direction.
	Messages []MessageType
	// NewHooks is called for each connection of a client that keeps state of its own, such as projectiles and effects.
	NewHooks func(Replica) Hooks[I, A, G, L]
	// Scenarios lists the game's modes. The first is the default.
	Scenarios []model.Scenario
	// DebugCommands names shortcuts to rare situations, such as the end of a round, for chaos tests to use.
	// The world must then have a method RunDebugCommand(name string).
	DebugCommands []string
}

// StepFunc returns the pose that an entity has on a tick, given its pose on the tick before. The engine calls it on
// the host before each step of the world, and on each client in place of extrapolation. So a client draws a shell that
// bounces off a wall where the host has it, and never inside the wall.
//
// The result must depend only on the arguments. The engine rounds it to a tenth of a pixel and a 256th of a turn.
// Keep any other state, such as a speed, in the fields. The world may still move the entity in other ways.
type StepFunc[L any] func(pose model.EntityPose, fields *model.Fields, tick model.Tick, level *L) model.EntityPose

// validName matches the names that suit a program, an environment variable and a Prometheus metric.
var validName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

// Bot plays in tests. It returns the input to hold after seeing a view. All clients share it, and some run
// concurrently, so it should keep no state: View.Input has its previous answer.
type Bot[I, A, G comparable, L any] func(*View[I, A, G, L]) I

// Schema validates the game, and returns it in the form that the engine's core runs, with the type parameters erased.
// The bot may be nil. [Listen], [Dial] and package sim call Schema themselves.
func (g Game[I, A, G, L]) Schema(bot Bot[I, A, G, L]) (*protocol.Schema, error) {
	if missing := g.missingField(); missing != "" {
		return nil, fmt.Errorf("invalid game: %s is not set", missing)
	}
	if !validName.MatchString(g.Name) {
		return nil, fmt.Errorf("invalid game: Name is %q: it must be a lower-case letter and up to 31 more letters, digits or underscores", g.Name)
	}
	erased := protocol.Game{
		Name: g.Name, Hides: g.Visible != nil, Steps: map[int32]protocol.EntityStep{},
		Version: g.Version, TickRate: g.TickRate, Seats: g.Players,
		Fields: g.Fields, SeatOf: g.SeatOf, Rotates: g.Rotates,
		LookAhead: g.LookAhead, Precomputed: g.Precomputed,
		Scenarios: g.Scenarios, DebugCommands: g.DebugCommands,
		Avatar: protocol.AvatarOf[I, A]{
			Name: g.AvatarName, CodeInput: g.CodeInput, Code: g.CodeAvatar,
			PoseOf: g.Pose, TeleportsOf: g.Teleports, Adopt: g.Adopt,
			Step: func(avatar A, tick model.Tick, input I, level any) A {
				return g.Move(avatar, tick, input, typedLevel[L](level))
			},
		},
	}
	var schema *protocol.Schema // set below, before any room opens
	erased.NewWorld = func(room protocol.RoomConfig) protocol.World { return g.newWorld(schema, room) }
	if g.CodeLevel != nil {
		erased.CodeLevel = protocol.EraseLevel(g.CodeLevel)
	}
	for kind, step := range g.Steps {
		erased.Steps[kind] = step.erase
	}
	for _, messageType := range g.Messages {
		erased.Messages = append(erased.Messages, messageType.erase())
	}
	if g.CodeGlobal != nil {
		erased.GlobalName, erased.CodeGlobal = g.GlobalName, protocol.EraseGlobal(g.CodeGlobal)
	}
	for i, eventType := range g.Events {
		// An event's type is found from its value, so no earlier entry may match the same Go type.
		if eventType == nil || eventTypeIndex(g.Events, eventType.zero()) != i {
			return nil, fmt.Errorf("invalid game: Events[%d] needs a Go type of its own", i)
		}
		erased.Events = append(erased.Events, eventType.erase())
	}
	if g.NewHooks != nil {
		erased.NewHooks = func(r protocol.HookedReplica) protocol.Hooks { return g.NewHooks(replica{r}).erase() }
	}
	if bot != nil {
		erased.NewBot = bot.erase
	}
	schema, err := protocol.Define(erased)
	return schema, err
}

// typedLevel converts a level from the engine's non-generic core to the game's type. It is nil if the game has no level.
func typedLevel[L any](level any) *L {
	typed, _ := level.(*L)
	return typed
}

// erase is the step function in the form that the engine's non-generic core calls.
func (step StepFunc[L]) erase(pose model.EntityPose, fields *model.Fields, tick model.Tick, level any) model.EntityPose {
	return step(pose, fields, tick, typedLevel[L](level))
}

// missingField returns the name of a required function that is nil, or "".
func (g *Game[I, A, G, L]) missingField() string {
	switch {
	case g.Move == nil:
		return "Move"
	case g.Pose == nil:
		return "Pose"
	case g.CodeInput == nil:
		return "CodeInput"
	case g.CodeAvatar == nil:
		return "CodeAvatar"
	case g.CodeGlobal == nil && reflect.TypeFor[G]().Size() > 0:
		return "CodeGlobal"
	case g.CodeLevel == nil && reflect.TypeFor[L]().Size() > 0:
		return "CodeLevel"
	case g.NewWorld == nil:
		return "NewWorld"
	default:
		return ""
	}
}

// erase wraps the bot for the engine's non-generic core. The result converts each view to the game's types, and returns
// the bot's input. It reuses one view, so each client needs its own wrapper.
func (bot Bot[I, A, G, L]) erase() func(*protocol.View) any {
	var view View[I, A, G, L]
	return func(erased *protocol.View) any {
		view.fill(erased)
		return bot(&view)
	}
}
