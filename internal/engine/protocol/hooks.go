package protocol

import (
	"time"

	"ghostfire/snapshot/model"
)

// Hooks are how a game keeps what only it knows of, beside a replica: shots, ghosts, effects. Each may be nil.
// Times are on the client's own clock.
type Hooks struct {
	// Event hears of one that has arrived, or that a snapshot lists.
	Event func(now time.Duration, event GameEvent)
	// Killed hears of an entity that was destroyed, as the last frame had it.
	Killed func(now time.Duration, sprite *model.Sprite)
	// Snapshot comes before the events of one. The subjects that it does not list are gone.
	Snapshot func(global any)
	// Updated hears of the tick of each update that is the newest yet.
	Updated func(tick model.Tick)

	// Predicted hears of each step of the player's avatar before it is made. After a rewind it hears of the same ticks again.
	Predicted func(now time.Duration, tick model.Tick, before, input any)
	// Rewound hears that prediction starts again from the host's avatar of a tick.
	Rewound func(tick model.Tick, avatar any)

	// Checksum returns what [Subjects.Sum] must be on a tick.
	Checksum func(tick model.Tick) uint16
	// Animate comes once for each frame, after the entities have moved.
	Animate func(now time.Duration)
	// View adds the game's own part to a view, as its Scene. It must change nothing that a later view would show.
	View func(now time.Duration, view *View)
}

// HookedReplica is what a game's hooks may ask of their replica.
type HookedReplica interface {
	Welcome() *Welcome
	ViewTime(now time.Duration) model.FracTick
	Sprites(yield func(*model.Sprite) bool)
	PosAt(id model.EntityID, ticksAgo model.FracTick) (model.Point, bool)
}
