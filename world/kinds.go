package world

import "strings"

// Kind is the type of an entity.
type Kind int32

// The kinds. Each has a row in the table below, and a sprite in package render.
const (
	KindShip Kind = iota
	KindChaser
	KindWeaver
	KindOrbiter
	KindAsteroid
	KindElite
	KindMite
	KindBulwark
	KindSniper
	KindWarden
	KindHive
	KindLancer
	KindCore
	KindSpread
	KindRate
	KindPower
	KindHeal
	KindBomb
	KindMarker  // an entity from a trace, without rotation
	KindPointer // an entity from a trace, with rotation
	KindCount
)

// noKind marks an unset Kind in a table whose rows never name a ship.
const noKind = KindShip

// Role says what happens when a ship touches an entity.
type Role uint8

// The roles.
const (
	Neutral Role = iota
	Enemy
	Pickup
)

// kindRule holds the properties of a kind.
type kindRule struct {
	name           string
	radius         Length
	health, shield int32
	pickup         bool

	// The rest is for enemies, which are the kinds that have a move function.
	move               func(*enemyMotion)
	minSpeed, maxSpeed int  // in pixels per second
	frontShield        bool // it blocks attacks from the front
	weapon             Pattern
	reload             Tick // the mean time between volleys; 0 if it has no weapon
	boss               *bossRule
	score              int32
	dropPercent        int // the chance that it drops a pickup
	swarmWeight        int // its relative frequency in Swarm; 0 leaves it out
}

// A terminal cell is about 16 by 34 px, so hit circles favour the player: enemies are larger than they look, and ships are smaller.
var kinds = [KindCount]kindRule{
	KindShip: {name: "ship", radius: 8 * Px, health: 100, shield: 30},
	KindChaser: {name: "chaser", radius: 24 * Px, health: 40, move: chase, minSpeed: 90, maxSpeed: 160,
		weapon: Aimed, reload: 4 * Second, score: 100, dropPercent: 3, swarmWeight: 6},
	KindWeaver: {name: "weaver", radius: 24 * Px, health: 60, move: weave, minSpeed: 80, maxSpeed: 150,
		weapon: Fan, reload: 6 * Second, score: 150, dropPercent: 4, swarmWeight: 5},
	KindOrbiter: {name: "orbiter", radius: 24 * Px, health: 80, move: orbit, minSpeed: 110, maxSpeed: 200,
		weapon: Ring, reload: 8 * Second, score: 200, dropPercent: 5, swarmWeight: 3},
	KindAsteroid: {name: "asteroid", radius: 28 * Px, health: 80, move: tumble, minSpeed: 60, maxSpeed: 130,
		score: 50, dropPercent: 2, swarmWeight: 4},
	KindElite: {name: "elite", radius: 34 * Px, health: 240, shield: 160, move: chase, minSpeed: 60, maxSpeed: 80,
		weapon: WideFan, reload: 4 * Second, score: 600, dropPercent: 15, swarmWeight: 1},
	KindMite: {name: "mite", radius: 18 * Px, health: 14, move: chase, minSpeed: 150, maxSpeed: 190,
		score: 40, dropPercent: 1},
	KindBulwark: {name: "bulwark", radius: 34 * Px, health: 90, move: chaseWide, minSpeed: 45, maxSpeed: 60,
		frontShield: true, weapon: Fan, reload: 5 * Second, score: 500, dropPercent: 20},
	KindSniper: {name: "sniper", radius: 24 * Px, health: 70, move: hover, minSpeed: 150, maxSpeed: 180,
		weapon: Snipe, reload: 3 * Second, score: 300, dropPercent: 5},
	KindWarden: {name: "boss", radius: 80 * Px, health: 10_000, shield: 1000, move: circleStrafe, minSpeed: 60, maxSpeed: 60,
		boss: &warden, score: 5000},
	KindHive: {name: "hive", radius: 90 * Px, health: 10_000, shield: 800, move: patrol, minSpeed: 110, maxSpeed: 110,
		boss: &hive, score: 7000},
	KindLancer: {name: "lancer", radius: 60 * Px, health: 11_000, shield: 1000, move: lunge, minSpeed: 110, maxSpeed: 110,
		boss: &lancer, score: 9000},
	KindCore: {name: "core", radius: 90 * Px, health: 21_000, shield: 1500, move: hover, minSpeed: 150, maxSpeed: 150,
		boss: &core, score: 15_000},
	KindSpread:  {name: "spread", radius: pickupRadius, pickup: true},
	KindRate:    {name: "rate", radius: pickupRadius, pickup: true},
	KindPower:   {name: "power", radius: pickupRadius, pickup: true},
	KindHeal:    {name: "heal", radius: pickupRadius, pickup: true},
	KindBomb:    {name: "bomb", radius: pickupRadius, pickup: true},
	KindMarker:  {name: "marker"},
	KindPointer: {name: "pointer"},
}

func (k Kind) String() string { return kinds[k].name }

// WithArticle returns the kind's name for use in a sentence, such as "an elite" or "the Hive".
func (k Kind) WithArticle() string {
	switch rule := &kinds[k]; {
	case rule.boss != nil:
		return rule.boss.title
	case strings.ContainsAny(rule.name[:1], "aeiou"):
		return "an " + rule.name
	default:
		return "a " + rule.name
	}
}

// Role returns whether entities of this kind are enemies, pickups or neither. Only enemies have a move function.
func (k Kind) Role() Role {
	switch {
	case kinds[k].move != nil:
		return Enemy
	case kinds[k].pickup:
		return Pickup
	default:
		return Neutral
	}
}

// IsBoss reports whether the kind is a boss.
func (k Kind) IsBoss() bool { return kinds[k].boss != nil }

// Radius returns the radius of the kind's hit circle.
func (k Kind) Radius() Length { return kinds[k].radius }

// HitRadius returns how close the centre of a bullet must come to hit an entity of this kind.
func (k Kind) HitRadius() Length { return BulletRadius + k.Radius() }

// HasPrecomputedPath reports whether the host computes the kind's path LookAhead ticks in advance. It does so for every enemy.
func (k Kind) HasPrecomputedPath() bool { return k.Role() == Enemy }

// Rotates reports whether entities of this kind have an angle.
func (k Kind) Rotates() bool { return k.Role() == Enemy || k == KindShip || k == KindPointer }

// shieldArc is the angle that a front shield covers on each side of the enemy's heading.
// It leaves the flanks open, so that a partner can attack them without breaking the tether.
const shieldArc = 65 * degree

// Blocks reports whether an entity of this kind, facing the given way, has a front shield
// that stops an attack. toAttacker points from the entity to the attacker. Converting the difference
// of two angles to int16 gives the shorter way round.
func (k Kind) Blocks(facing Angle, toAttacker Vec) bool {
	return kinds[k].frontShield && abs(int64(int16(toAttacker.angle()-facing))) < int64(shieldArc)
}
