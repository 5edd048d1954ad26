package world

import "strings"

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
	KindMite
	KindBulwark
	KindSniper
	KindWarden // the warden
	KindHive
	KindLancer
	KindCore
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
	title            string // of a boss
	role             Role
	radius           Length
	turns            bool // it has a rotation
	frontShield      bool // it can be hurt only from behind
	health, shield   int32
	slowest, fastest int // px/s
	fly              func(*flight)
	weapon           Pattern
	reload           Tick // mean time between volleys; 0 for the unarmed
	boss             *bossRule
	score            int32
	dropPercent      int
	share            int // its weight in a swarm; 0 keeps it out
}

// Enemies are larger than they look and ships smaller, since a terminal cell is about 16 by 34 px.
var kinds = [KindCount]kindRule{
	KindShip: {name: "ship", radius: 8 * Px, turns: true, health: 100, shield: 30},
	KindChaser: {name: "chaser", role: Enemy, radius: 24 * Px, turns: true, health: 40, slowest: 90, fastest: 160,
		fly: chase, weapon: Aimed, reload: 4 * Second, score: 100, dropPercent: 3, share: 6},
	KindWeaver: {name: "weaver", role: Enemy, radius: 24 * Px, turns: true, health: 60, slowest: 80, fastest: 150,
		fly: weave, weapon: Fan, reload: 6 * Second, score: 150, dropPercent: 4, share: 5},
	KindOrbiter: {name: "orbiter", role: Enemy, radius: 24 * Px, turns: true, health: 80, slowest: 110, fastest: 200,
		fly: orbit, weapon: Ring, reload: 8 * Second, score: 200, dropPercent: 5, share: 3},
	KindAsteroid: {name: "asteroid", role: Enemy, radius: 28 * Px, turns: true, health: 80, slowest: 60, fastest: 130,
		fly: tumble, score: 50, dropPercent: 2, share: 4},
	KindElite: {name: "elite", role: Enemy, radius: 34 * Px, turns: true, health: 240, shield: 160, slowest: 60, fastest: 80,
		fly: chase, weapon: WideFan, reload: 4 * Second, score: 600, dropPercent: 15, share: 1},
	KindMite: {name: "mite", role: Enemy, radius: 18 * Px, turns: true, health: 14, slowest: 150, fastest: 190,
		fly: chase, score: 40, dropPercent: 1},
	KindBulwark: {name: "bulwark", role: Enemy, radius: 34 * Px, turns: true, frontShield: true, health: 90, slowest: 45, fastest: 60,
		fly: loom, weapon: Fan, reload: 5 * Second, score: 500, dropPercent: 20},
	KindSniper: {name: "sniper", role: Enemy, radius: 24 * Px, turns: true, health: 70, slowest: 150, fastest: 180,
		fly: perch, weapon: Snipe, reload: 3 * Second, score: 300, dropPercent: 5},
	KindWarden: {name: "boss", title: "the Warden", role: Enemy, radius: 80 * Px, turns: true, health: 10_000, shield: 1000, slowest: 60, fastest: 60,
		fly: patrol, boss: &warden, score: 5000},
	KindHive: {name: "hive", title: "the Hive", role: Enemy, radius: 90 * Px, turns: true, health: 10_000, shield: 800, slowest: 110, fastest: 110,
		fly: pace, boss: &hive, score: 7000},
	KindLancer: {name: "lancer", title: "the Lancer", role: Enemy, radius: 60 * Px, turns: true, health: 11_000, shield: 1000, slowest: 110, fastest: 110,
		fly: surge, boss: &lancer, score: 9000},
	KindCore: {name: "core", title: "the Core", role: Enemy, radius: 90 * Px, turns: true, health: 21_000, shield: 1500, slowest: 150, fastest: 150,
		fly: perch, boss: &core, score: 15_000},
	KindSpread:  {name: "spread", role: Pickup, radius: pickupRadius},
	KindRate:    {name: "rate", role: Pickup, radius: pickupRadius},
	KindPower:   {name: "power", role: Pickup, radius: pickupRadius},
	KindHeal:    {name: "heal", role: Pickup, radius: pickupRadius},
	KindBomb:    {name: "bomb", role: Pickup, radius: pickupRadius},
	KindMarker:  {name: "marker"},
	KindPointer: {name: "pointer", turns: true},
}

func (k Kind) String() string { return kinds[k].name }

// WithArticle names the kind in a sentence.
func (k Kind) WithArticle() string {
	switch rule := &kinds[k]; {
	case rule.title != "":
		return rule.title
	case strings.ContainsAny(rule.name[:1], "aeiou"):
		return "an " + rule.name
	default:
		return "a " + rule.name
	}
}

// Role returns what touching the kind does.
func (k Kind) Role() Role { return kinds[k].role }

// IsBoss reports whether the kind has phases.
func (k Kind) IsBoss() bool { return kinds[k].boss != nil }

// Radius returns the size of the kind's hit circle.
func (k Kind) Radius() Length { return kinds[k].radius }

// HitRadius returns how close a bullet must come to strike the kind.
func (k Kind) HitRadius() Length { return BulletRadius + kinds[k].radius }

// HasPrecomputedPath reports whether the kind's path is settled Ahead.
func (k Kind) HasPrecomputedPath() bool { return kinds[k].fly != nil }

// Rotates reports whether the kind has a rotation.
func (k Kind) Rotates() bool { return kinds[k].turns }

// shieldArc is how far round from its front, to each side, a shield covers. The flanks are open, to a partner who is still linked.
const shieldArc = 65 * degree

// Blocks reports whether one of the kind that faces a way takes no harm from what comes from an offset.
func (k Kind) Blocks(facing Angle, offset Vec) bool {
	if !kinds[k].frontShield {
		return false
	}
	off := int(int16(offset.angle() - facing))
	return max(off, -off) < int(shieldArc)
}
