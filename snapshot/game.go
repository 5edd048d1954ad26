package snapshot

import (
	"fmt"
	"reflect"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Game describes a game to the engine. The host and its clients must use the same description.
type Game[I, A, G comparable] struct {
	// TickRate is the number of simulation steps per second, from 20 to 90.
	TickRate model.Rate
	// Players is the number of seats in a room, from 1 to 16.
	Players int
	// Move returns the avatar after one tick. The host and the client's prediction both call it,
	// so the result must depend only on the arguments.
	Move func(avatar A, tick model.Tick, input I) A
	// Pose returns an avatar's position and angle.
	Pose func(A) (model.Point, model.Angle)
	// CodeInput and CodeAvatar write or read a value, and must carry it exactly. An input may take 24 bytes, and an avatar 200.
	CodeInput  func(*wire.Coder, *I)
	CodeAvatar func(*wire.Coder, *A)
	// CodeGlobal writes or reads the global state. It may code a delta against before, which is zero in a snapshot.
	// It may be nil if G is empty.
	CodeGlobal func(c *wire.Coder, state, before *G)
	// NewWorld starts a room on the host, and fills in the room's first frame.
	NewWorld func(Room, *Frame[A, G]) World[I, A, G]

	// The remaining fields are optional.

	// Version is the game's protocol version. Raise it when a coder or Move changes, so that older clients are refused.
	Version int
	// AvatarName and GlobalName are used in reports.
	AvatarName, GlobalName string
	// Teleports returns a counter in the avatar. The world changes the counter whenever it changes the avatar
	// other than through Move, as in a respawn. The client then jumps to the new state without smoothing.
	Teleports func(A) int
	// Adopt adjusts the input of a player who takes over an avatar. An input that counts key presses
	// needs Adopt, so that the counts continue from those of the previous player.
	Adopt func(avatar A, input I) I

	// Fields describes each element of [model.Entity.Fields].
	Fields []model.Field
	// Rotates reports whether an entity's angle is sent. By default no angle is sent.
	Rotates func(*model.Fields) bool
	// SeatOf returns the seat whose avatar an entity is, or NoSeat. Set it only if the world lists the avatars' entities itself.
	SeatOf func(*model.Fields) model.Seat
	// Precomputed reports whether the world knows an entity's path LookAhead ticks in advance, and sets
	// [model.Entity.Ahead] in every frame. Clients draw such an entity exactly. LookAhead may be up to 0.8 s.
	// The result must not change during an entity's lifetime.
	Precomputed func(*model.Fields) bool
	LookAhead   model.Tick

	// Events has an [EventOf] for each type of event, up to 6.
	Events []EventType
	// NewHooks is called for each connection of a client that keeps state of its own, such as projectiles and effects.
	NewHooks func(Replica) Hooks[I, A, G]
	// Scenarios lists the game's modes. The first is the default.
	Scenarios []model.Scenario
	// DebugCommands names shortcuts to rare situations, such as the end of a round, for chaos tests to use.
	// The world must then have a method RunDebugCommand(name string).
	DebugCommands []string
}

// Bot plays in tests. It returns the input to hold after seeing a view.
type Bot[I, A, G comparable] func(*View[I, A, G]) I

// Schema validates the game, and returns it in the form that the engine's core runs, with the type parameters erased.
// The bot may be nil. [Listen], [Dial] and package sim call Schema themselves.
func (g Game[I, A, G]) Schema(bot Bot[I, A, G]) (*protocol.Schema, error) {
	if missing := g.missingField(); missing != "" {
		return nil, fmt.Errorf("invalid game: %s is not set", missing)
	}
	erased := protocol.Game{
		Version: g.Version, TickRate: g.TickRate, Seats: g.Players,
		Fields: g.Fields, SeatOf: g.SeatOf, Rotates: g.Rotates,
		LookAhead: g.LookAhead, Precomputed: g.Precomputed,
		Scenarios: g.Scenarios, DebugCommands: g.DebugCommands,
		Avatar: protocol.AvatarOf[I, A]{
			Name: g.AvatarName, CodeInput: g.CodeInput, Code: g.CodeAvatar,
			Step: g.Move, PoseOf: g.Pose, TeleportsOf: g.Teleports, Adopt: g.Adopt,
		},
		NewWorld: g.newWorld,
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
	return protocol.Define(erased)
}

// missingField returns the name of a required function that is nil, or "".
func (g *Game[I, A, G]) missingField() string {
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
	case g.NewWorld == nil:
		return "NewWorld"
	default:
		return ""
	}
}

// erase wraps the bot for the engine's non-generic core. The result converts each view to the game's types, and returns
// the bot's input. It reuses one view, so each client needs its own wrapper.
func (bot Bot[I, A, G]) erase() func(*protocol.View) any {
	var view View[I, A, G]
	return func(erased *protocol.View) any {
		view.fill(erased)
		return bot(&view)
	}
}
