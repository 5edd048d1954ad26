package world

// Kind says what an entity is.
type Kind int32

// The kinds. Each has a row in the table below, and a look in package render.
const (
	KindShip Kind = iota
	KindChaser
	KindWeaver
	KindOrbiter
	KindAsteroid
	KindElite
	KindBoss
	KindSpread
	KindRate
	KindPower
	KindHeal
	KindBomb
	KindMarker  // from a trace, without rotation
	KindPointer // from a trace, with rotation
	KindCount
)

// Role groups the kinds by what touching one does.
type Role uint8

// The roles.
const (
	Neutral Role = iota
	Enemy
	Pickup
)

type kindRule struct {
	name             string
	role             Role
	radius           Length
	turns            bool // it has a rotation
	health, shield   int32
	slowest, fastest int // px/s
	fly              func(*flight)
	weapon           Pattern
	reload           Tick // mean time between volleys; 0 for the unarmed
	score            int32
	dropPercent      int
	firstWave        int32 // of the campaign
	share            int   // its weight in a wave; 0 keeps it out of waves
}

// Enemies are larger than they look and ships smaller, since a terminal cell is about 16 by 34 px.
var kinds = [KindCount]kindRule{
	KindShip: {name: "ship", radius: 8 * Px, turns: true, health: 100, shield: 30},
	KindChaser: {name: "chaser", role: Enemy, radius: 24 * Px, turns: true, health: 20, slowest: 90, fastest: 160,
		fly: chase, weapon: Aimed, reload: 4 * Second, score: 100, dropPercent: 12, firstWave: 1, share: 6},
	KindWeaver: {name: "weaver", role: Enemy, radius: 24 * Px, turns: true, health: 30, slowest: 80, fastest: 150,
		fly: weave, weapon: Fan, reload: 6 * Second, score: 150, dropPercent: 14, firstWave: 2, share: 5},
	KindOrbiter: {name: "orbiter", role: Enemy, radius: 24 * Px, turns: true, health: 40, slowest: 110, fastest: 200,
		fly: orbit, weapon: Ring, reload: 8 * Second, score: 200, dropPercent: 20, firstWave: 3, share: 3},
	KindAsteroid: {name: "asteroid", role: Enemy, radius: 28 * Px, turns: true, health: 40, slowest: 60, fastest: 130,
		fly: tumble, score: 50, dropPercent: 10, firstWave: 1, share: 4},
	KindElite: {name: "elite", role: Enemy, radius: 34 * Px, turns: true, health: 120, shield: 80, slowest: 60, fastest: 80,
		fly: chase, weapon: WideFan, reload: 4 * Second, score: 600, dropPercent: 100, firstWave: 3, share: 1},
	KindBoss: {name: "boss", role: Enemy, radius: 80 * Px, turns: true, health: 6000, shield: 600, slowest: 60, fastest: 60,
		fly: patrol, score: 5000, dropPercent: 100},
	KindSpread:  {name: "spread", role: Pickup, radius: pickupRadius},
	KindRate:    {name: "rate", role: Pickup, radius: pickupRadius},
	KindPower:   {name: "power", role: Pickup, radius: pickupRadius},
	KindHeal:    {name: "heal", role: Pickup, radius: pickupRadius},
	KindBomb:    {name: "bomb", role: Pickup, radius: pickupRadius},
	KindMarker:  {name: "marker"},
	KindPointer: {name: "pointer", turns: true},
}

func (k Kind) String() string { return kinds[k].name }

// Role returns what touching the kind does.
func (k Kind) Role() Role { return kinds[k].role }

// Radius returns the size of the kind's hit circle.
func (k Kind) Radius() Length { return kinds[k].radius }

// Settled reports whether the kind's path is settled Ahead.
func (k Kind) Settled() bool { return kinds[k].fly != nil }

// Reach returns how close a bullet must come to strike the kind.
func (k Kind) Reach() Length { return BulletRadius + kinds[k].radius }

// Turns reports whether the kind has a rotation.
func (k Kind) Turns() bool { return kinds[k].turns }
