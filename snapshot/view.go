package snapshot

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// View is what a client draws in one frame.
type View[I, A, G comparable, L any] struct {
	Time   model.FracTick // the tick that the view shows
	Seat   model.Seat     // NoSeat for a watcher
	Self   A              // the player's avatar, as predicted
	SelfID model.EntityID // the id of its sprite, or 0
	Input  I              // the input that the player holds
	Global G
	Level  *L // the client's copy, which must not be edited; a change of level replaces the pointer
	// Sprites has the entities by rising id. An entity is missing until its first position has arrived.
	Sprites []model.Sprite
	// Events has the events that arrived since the previous frame, unless [Hooks.Event] takes them.
	Events []Event
	// Messages has the host's messages that arrived since the previous frame. Read them with [MessagesOf].
	Messages []any
	// Undelivered has the player's own messages that the host had not acked when the client lost its seat or stopped.
	Undelivered []any
	// Send is [Client.Send], for a bot to use. It is nil in [Hooks.View].
	Send func(message any) error
	// Scene is for [Hooks.View] to fill. It is kept from frame to frame.
	Scene any
}

// fill copies a view from the engine's non-generic core into v, and converts its values to the game's types.
func (v *View[I, A, G, L]) fill(from *protocol.View) {
	v.Time, v.Seat = from.Time, from.Seat
	v.Sprites, v.SelfID = from.Sprites, from.Own
	v.Scene, v.Level = from.Scene, typedLevel[L](from.Level.Value())
	v.Messages, v.Undelivered, v.Send = from.Messages, from.Undelivered, from.Send
	// These are nil for a watcher or a game without global state, which leaves zero values.
	v.Self, _ = from.Avatar.(A)
	v.Input, _ = from.Input.(I)
	v.Global, _ = from.Global.(G)
	v.Events = v.Events[:0]
	for _, e := range from.Events {
		v.Events = append(v.Events, receivedEvent(e))
	}
}

// Hooks let a client keep state of its own, such as projectiles and effects. Any hook may be nil.
// Times are on the client's clock. Hooks run under the client's lock, and must not call the [Client].
type Hooks[I, A, G comparable, L any] struct {
	// Event is called for each event that arrives, and for each projectile in a snapshot.
	Event func(now time.Duration, event Event)
	// Killed is called with the last sprite of an entity that was destroyed.
	Killed func(now time.Duration, sprite *model.Sprite)
	// Snapshot is called before a snapshot's events. Projectiles that the snapshot does not list are gone.
	Snapshot func(global G)
	// Updated is called with the tick of each update that is the newest so far.
	Updated func(tick model.Tick)
	// Predicted is called before each predicted move. After a rewind it is called again for the same ticks.
	Predicted func(now time.Duration, tick model.Tick, before A, input I)
	// Rewound is called when prediction restarts from the host's avatar.
	Rewound func(tick model.Tick, avatar A)
	// Checksum returns the value that [Projectiles.Checksum] should have on a tick.
	Checksum func(tick model.Tick) uint16
	// Animate is called once per frame, after the entities have moved.
	Animate func(now time.Duration)
	// View fills the view's Scene. It may be called several times per frame, so it must not change the hooks' state.
	View func(now time.Duration, view *View[I, A, G, L])
}

// erase wraps the hooks for the engine's non-generic core. Each wrapper converts its arguments to the game's types. A
// nil hook stays nil.
func (h Hooks[I, A, G, L]) erase() protocol.Hooks {
	erased := protocol.Hooks{Killed: h.Killed, Updated: h.Updated, Checksum: h.Checksum, Animate: h.Animate}
	if h.Event != nil {
		erased.Event = func(now time.Duration, e protocol.GameEvent) { h.Event(now, receivedEvent(e)) }
	}
	if h.Snapshot != nil {
		erased.Snapshot = func(boxed any) {
			global, _ := boxed.(G) // nil in a game without global state
			h.Snapshot(global)
		}
	}
	if h.Predicted != nil {
		erased.Predicted = func(now time.Duration, tick model.Tick, before, input any) {
			h.Predicted(now, tick, before.(A), input.(I))
		}
	}
	if h.Rewound != nil {
		erased.Rewound = func(tick model.Tick, avatar any) { h.Rewound(tick, avatar.(A)) }
	}
	if h.View != nil {
		var view View[I, A, G, L]
		erased.View = func(now time.Duration, from *protocol.View) {
			view.fill(from)
			h.View(now, &view)
			from.Scene = view.Scene
		}
	}
	return erased
}

// Replica is a client's copy of the world, as its hooks see it.
type Replica interface {
	// Seat and Settings are valid from the first snapshot on.
	Seat() model.Seat
	Settings() Settings
	// ViewTime returns the tick that a view shows at a time on the client's clock.
	ViewTime(now time.Duration) model.FracTick
	// Sprites yields each entity as the last frame showed it, by rising id.
	Sprites(yield func(*model.Sprite) bool)
	// PosAt returns where an entity is drawn some ticks before the last frame, and whether it is drawn at all.
	PosAt(id model.EntityID, ticksAgo model.FracTick) (model.Point, bool)
}

// replica implements Replica on top of the core's replica.
type replica struct{ protocol.HookedReplica }

// Seat and Settings return what the host assigned in its welcome message.
func (r replica) Seat() model.Seat   { return r.Welcome().Seat }
func (r replica) Settings() Settings { return Settings(r.Welcome().Settings) }
