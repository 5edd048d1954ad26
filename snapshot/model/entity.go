package model

import "time"

// Entity is anything that has an id and a position.
type Entity struct {
	ID    EntityID
	Pos   Point // sent to a tenth of a pixel
	Angle Angle // sent to 8 bits
	// Health is for a count that changes too often for the stream. It is sent ten times a second, until it is acked.
	Health int32
	Fields Fields
	// Ahead is where an entity with a settled path will be on the tick that is [Game.LookAhead] from now, if it lives.
	Ahead EntityPose
}

// EntityPose is a position and an angle.
type EntityPose struct {
	Pos   Point
	Angle Angle
}

// Fields holds an entity's value for each of [Game.Fields]. The rest stay 0.
type Fields [12]int32

// Field is a value of each entity that changes rarely and must not be lost. It goes on the stream.
type Field struct {
	Name     string
	Min, Max int32
	// Group names the fields that travel together; "fields" if empty.
	Group string
	// Constant says that it never changes in an entity's life, so that it travels only in the spawn.
	Constant bool
	Role     Role
	// Show, if set, puts a value in words for a finding.
	Show func(int32) string
}

// Role is what the engine makes of a field besides syncing it. One field at most has each but PlainField.
type Role uint8

// The roles.
const (
	_                Role = iota
	KindField             // it says what an entity is, in findings
	MaxHealthField        // health is 0 where it is 0, and mostly starts at it
	ExtraHealthField      // a fall is a hurt, as with health, and the float codec repeats its group
)

// Sprite is an entity as it is drawn.
type Sprite struct {
	ID         EntityID
	Pos        Point
	Angle      Angle
	Health     int32
	Fields     Fields
	SampleTick Tick          // that its newest sample is of; for a settled path that may be still to come
	HurtAt     time.Duration // when it last lost health or shield, or 0
}
