package world

import (
	"cmp"
	"slices"
	"strconv"
)

// Frame is the truth of one tick. Its source reuses it on the next step.
type Frame struct {
	Tick       Tick
	Round      Round
	Entities   []Entity // by rising id
	Ships      [Seats]Ship
	Volleys    []Volley // announced or in flight, by rising id
	LastVolley VolleyID // the newest id given out

	// What happened on this tick.
	Kills     []EntityID // destroyed or collected, as opposed to gone quietly
	Removals  []Removal
	Lasers    []Laser
	ShipHits  []ShipHit
	EnemyHits []EnemyHit
}

// Entity is anything that has an id and a position.
type Entity struct {
	ID     EntityID
	Pos    Vec
	Angle  Angle
	Future Pose // of an enemy, on the tick that is Ahead from now
	Health int32
	Traits
}

// Traits is the part of an entity that changes rarely and must not be lost.
// Each field is an int32 with a row in the field table of package game.
type Traits struct {
	Kind      Kind
	Seat      Seat // of a ship; NoSeat otherwise
	MaxHealth int32
	Shield    int32
	MaxShield int32
	Phase     int32 // of a boss, from 1
	Status    Status
	Revival   int32 // of a downed ship, up to RevivalSteps
	Entry     EntryTick
}

// Hostile reports whether it is an enemy that can hit and be hit on a tick.
func (t *Traits) Hostile(tick Tick) bool { return t.Kind.Role() == Enemy && !t.Entry.Pending(tick) }

// Status is the condition of a ship or a boss.
type Status int32

// The conditions.
const (
	Normal       Status = iota
	Invulnerable        // a ship that cannot be hurt for the moment
	Downed              // a ship that waits for its partner
	Parked              // a ship whose player has lost the connection
	Exposed             // a boss whose shield is broken: it takes double damage
)

func (s Status) String() string { return nameOf(s, "normal", "safe", "downed", "parked", "exposed") }

// Flying reports whether a ship in the condition is in the fight.
func (s Status) Flying() bool { return s == Normal || s == Invulnerable }

// nameOf gives the number of a value that has no name.
func nameOf[T ~int32](value T, names ...string) string {
	if value < 0 || int(value) >= len(names) {
		return strconv.Itoa(int(value))
	}
	return names[value]
}

// FindEntity returns the entity with the given id from a list sorted by id, or nil.
func FindEntity(entities []Entity, id EntityID) *Entity {
	i, found := slices.BinarySearchFunc(entities, id, func(e Entity, id EntityID) int { return cmp.Compare(e.ID, id) })
	if !found {
		return nil
	}
	return &entities[i]
}

// ShipHit is a bullet or a beam striking a ship.
type ShipHit struct {
	Seat   Seat
	Volley VolleyID
}

// EnemyHit is a ship's bullet striking an enemy.
type EnemyHit struct {
	Shot   ShotID
	Tick   Tick
	Target EntityID
}

// Volley returns the one with the given id, or nil.
func (f *Frame) Volley(id VolleyID) *Volley {
	i, found := slices.BinarySearchFunc(f.Volleys, id, func(v Volley, id VolleyID) int { return cmp.Compare(v.ID, id) })
	if !found {
		return nil
	}
	return &f.Volleys[i]
}
