package protocol

import (
	"math/rand/v2"
	"time"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Game is the untyped form of snapshot.Game, which documents the fields. [Define] validates it.
//
// Inputs, avatars, the global state and events pass through the engine as values of type any.
// Each holds the game's type, never a pointer to it, and is never modified.
type Game struct {
	Avatar
	Name     string
	TickRate model.Rate
	Seats    int // Players in snapshot.Game
	NewWorld func(RoomConfig) World

	// The remaining fields are optional.
	Version       int
	GlobalName    string
	CodeGlobal    GlobalCoder
	CodeLevel     func(*wire.Coder, *any)
	Steps         map[int32]EntityStep
	Hides         bool // the world's frames say which entities are hidden from which seats
	Messages      []MessageType
	Fields        []model.Field
	SeatOf        func(*model.Fields) model.Seat
	Rotates       func(*model.Fields) bool
	Precomputed   func(*model.Fields) bool
	LookAhead     model.Tick
	Events        []EventType
	NewHooks      func(HookedReplica) Hooks
	Scenarios     []model.Scenario
	DebugCommands []string // the world must then implement Debugger
	// NewBot returns a test player: a function that picks the input to hold after seeing a view.
	NewBot func() func(*View) any
	// RandomInput, if set, returns the next input of a player who mashes keys. By default any valid input may follow.
	RandomInput func(random *rand.Rand, held any) any
}

// RoomConfig describes the room that a world is created for.
type RoomConfig struct {
	model.Setup
	Settings  Settings
	Tick      model.Tick // of the first frame, before any step
	SmokeTest bool       // the room is for test bots, not for people
	Number    int        // counts the host's rooms from 1
}

// World simulates one room. It runs only on the host.
type World interface {
	// Step advances the world by one tick. The slice has an element for each seat.
	Step([]Player)
	// Frame returns the frame of the current tick. The world may reuse the frame in the next step.
	Frame() *Frame
}

// Player is the state of one seat on one tick.
type Player struct {
	Name     string // untrusted text
	Presence model.Presence
	Bot      bool  // the client says that it is not a person
	Input    any   // an idle input while the player is absent
	Messages []any // the player's messages that the world takes on this tick
}

// Unattended reports whether people hold seats in a room and all of them are away. Bots do not count.
func Unattended(players []Player) bool {
	someoneAway := false
	for _, p := range players {
		if p.Presence == model.Present && !p.Bot {
			return false
		}
		someoneAway = someoneAway || p.Presence == model.Away && !p.Bot
	}
	return someoneAway
}

// SettingsListener is implemented by a world that needs to know when its room's settings change.
type SettingsListener interface{ SettingsChanged(Settings) }

// Debugger is implemented by a world that can run the commands in Game.DebugCommands.
type Debugger interface{ RunDebugCommand(name string) }

// Hooks is the untyped form of snapshot.Hooks, which documents each hook. Hooks let a game keep its own state
// on a client, such as projectiles and effects. Any hook may be nil. Times are on the client's clock.
type Hooks struct {
	Event     func(now time.Duration, event GameEvent)
	Killed    func(now time.Duration, sprite *model.Sprite)
	Snapshot  func(global any)
	Updated   func(tick model.Tick)
	Predicted func(now time.Duration, tick model.Tick, before, input any)
	Rewound   func(tick model.Tick, avatar any)
	Checksum  func(tick model.Tick) uint16
	Animate   func(now time.Duration)
	View      func(now time.Duration, view *View)
}

// HookedReplica is the part of a client that hooks may call. snapshot.Replica documents the methods.
type HookedReplica interface {
	Welcome() *Welcome
	ViewTime(now time.Duration) model.FracTick
	Sprites(yield func(*model.Sprite) bool)
	PosAt(id model.EntityID, ticksAgo model.FracTick) (model.Point, bool)
}

// View is what a client draws in one frame. Filling a view again reuses its memory.
type View struct {
	Time    model.FracTick // the tick that the view shows
	Seat    model.Seat     // NoSeat for a watcher
	Sprites []model.Sprite // by rising id; the player's own sprite is at its predicted position
	Own     model.EntityID // the id of the player's own sprite, or 0
	Global  any
	Avatar  any         // the player's avatar, as predicted; nil for a watcher
	Input   any         // the input that the player holds
	Events  []GameEvent // that arrived since the previous frame, unless Hooks.Event takes them
	Scene   any         // filled by Hooks.View
	Level   *Level

	// Only a rendered frame has these fields.
	Messages    []any           // that arrived since the previous frame
	Undelivered []any           // the client's own messages that it has given up on since the previous frame
	Send        func(any) error // sends a message to the host
}

// Freezer is a world that a simulation can bring to a standstill, to check that clients converge on it.
type Freezer interface{ Freeze(frozen bool) }
