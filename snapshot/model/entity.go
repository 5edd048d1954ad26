package model

import "time"

// Entity is an object in the host's world. The engine sends it to every client that may see it, where it
// appears as a [Sprite].
type Entity struct {
	ID    EntityID // assigned by the frame's Spawn method
	Pos   Point    // sent to the nearest tenth of a pixel
	Angle Angle    // sent in 256ths of a turn, and only if the entity rotates or has a step function
	// Health is a count that changes too often to be a field. A change is sent ten times per second until it is acked.
	// It must not be negative.
	Health int32
	Fields Fields // state that changes rarely, such as the entity's kind or team
	// Ahead is needed only if the game's Precomputed function is true for this entity. It is where the entity will be,
	// if it survives, after the game's LookAhead ticks.
	Ahead EntityPose
}

// EntityPose is a position and an angle.
type EntityPose struct {
	Pos   Point
	Angle Angle
}

// Fields holds an entity's value for each [Field] that the game lists, in the same order. The unused elements must
// stay 0.
type Fields [12]int32

// Field describes one element of [Fields]: a value that changes rarely and must not be lost. Changes are sent reliably
// and in order.
type Field struct {
	Name     string // used in errors and reports
	Min, Max int32  // the allowed values, inclusive; any other value ends the room with an error
	// Group names a set of fields that are sent together when any of them changes. The default is "fields". A game may
	// have four groups.
	Group string
	// Constant says that the value never changes after the entity is spawned, so it is sent only once.
	Constant bool
	Role     Role // optional
	// Show, if set, formats a value for reports.
	Show func(int32) string
}

// Role gives a field a meaning for the engine. The zero value means that the engine only syncs the field. No two
// fields may have the same role.
type Role uint8

// The roles of a field.
const (
	_ Role = iota
	// KindField says what kind of entity this is. Reports use it to describe the entity.
	KindField
	// MaxHealthField is the entity's full health, or 0 for an entity without health. A spawn at full health takes
	// fewer bits.
	MaxHealthField
	// ExtraHealthField is a second pool of health, such as armour. As with health, a decrease sets [Sprite.HurtAt],
	// and the float codec resends the value, with the rest of its group, even when it has not changed.
	ExtraHealthField
)

// Sprite is a client's view of an [Entity], with the position and the angle at which to draw it.
type Sprite struct {
	ID     EntityID
	Pos    Point
	Angle  Angle
	Health int32
	Fields Fields
	// SampleTick is the tick of the newest position received. For a precomputed path it may be in the future.
	SampleTick Tick
	// HurtAt is when the entity last lost health or extra health, on the client's clock. It is 0 if that has not
	// happened.
	HurtAt time.Duration
}

// EntityID identifies an entity within its room. IDs start at 1.
type EntityID uint64

// EventMode says how a type of event is delivered. The host resends an event until it is acked, so a client can
// receive it more than once. Only Deduplicated hides those repeats from the game.
type EventMode uint8

// The modes of an event type.
const (
	// Deduplicated events reach the game at most once. An event is lost if it expires, or if a snapshot is sent,
	// before it arrives.
	Deduplicated EventMode = iota
	// Repeating events may reach the game several times. They are a few bits smaller than deduplicated events.
	Repeating
	// CreatesProjectile events announce a projectile, such as a bullet, whose flight each client then computes for
	// itself. Snapshots include such an event for every live projectile.
	CreatesProjectile
	// UpdatesProjectile events change or remove a projectile.
	UpdatesProjectile
)

// ProjectileID identifies a projectile within its room. The game assigns the IDs in rising order, starting at 1.
type ProjectileID uint64
