package protocol

import "ghostfire/snapshot/model"

// Game is what a game tells the engine of itself. [Define] checks it.
//
// Inputs, avatars, the global state and events pass through the engine as values of type any. Each holds
// the type that is named here, never a pointer to it, and nothing changes it afterwards.
type Game struct {
	// Version is the game's own. Raise it when a coder or a rule changes, and older peers are refused.
	Version  int
	TickRate model.Rate
	Seats    int
	Avatar
	// NewWorld starts a room's world on the host.
	NewWorld func(RoomConfig) World

	// The rest is optional.
	GlobalName string
	CodeGlobal GlobalCoder
	Fields     []model.Field // of every entity, in the order of [Entity.Fields]
	// SeatOf says whose avatar an entity is, or NoSeat. Without it, the avatars have the first ids: 1 for seat 0, and so on.
	SeatOf func(*model.Fields) model.Seat
	// Rotates says whether an entity has an angle. Without it none has.
	Rotates func(*model.Fields) bool
	// LookAhead is for how many ticks the paths of some entities are settled, up to [MaxExtrapolation], and Settled says
	// which those are, the same for all of an entity's life. Frames must give their [Entity.Ahead].
	LookAhead   model.Tick
	Precomputed func(*model.Fields) bool
	Events      []EventType // each an [EventOf]; an event names its own by the index here
	// NewHooks gives a replica what only this game keeps and draws.
	NewHooks func(HookedReplica) Hooks
	// NewBot returns a player for tests, which answers each frame with an input.
	NewBot    func() func(*View) any
	Scenarios []model.Scenario
	// DebugCommands names turns of the game that bots seldom reach, such as its end, for chaos to bring about. The source must be a [Twister].
	DebugCommands []string
}

const RoleCount = model.ExtraHealthField + 1

// RoomConfig is what a source is made for.
type RoomConfig struct {
	model.Setup
	Settings  Settings
	Tick      model.Tick // of its first frame, before any step
	SmokeTest bool       // it is a smoke test's
	Number    int        // counts the host's rooms from 1
}

// World is a room's world. Only the host has one.
type World interface {
	// Step moves on by one tick, with a pilot for each seat.
	Step([]Player)
	// Frame returns the current tick's. The source may reuse it on the next step.
	Frame() *Frame
}

// Player is who has a seat on a tick, and what they hold.
type Player struct {
	Name     string // text from a user
	Presence model.Presence
	Bot      bool   // the client says that no person steers it
	Input    any    // an idle one if nobody is there
	Chat     string // text from a user: a line of [Replica.Say] that has arrived since the last tick
}

// Unattended reports whether a room has people in its seats and all of them are away. A game should then pause.
func Unattended(pilots []Player) bool {
	away := false
	for _, p := range pilots {
		if p.Presence == model.Present && !p.Bot {
			return false
		}
		away = away || p.Presence == model.Away && !p.Bot
	}
	return away
}

// SettingsListener is a world that heeds its room's settings, and so must hear when they change.
type SettingsListener interface{ SettingsChanged(Settings) }

// Debugger is a source in which a simulation can bring about [Game.Twists], as faults.
type Debugger interface{ RunDebugCommand(name string) }
