package render

import "ghostfire/world"

// look is how a kind of entity is drawn. Its shape alone must tell it from the others.
type look struct {
	small string   // at 80x24; the legend shows this one
	large []string // where cells are half that size or less; nil keeps the small one
	ink   ink
	about string // for the legend; empty keeps it out

	// draw replaces the art for a kind that needs more than a fixed shape.
	draw func(arena, *world.Sprite)
}

var looks = [world.KindCount]look{
	world.KindShip: {small: "▲", ink: inkMine}, // see ships.go
	world.KindChaser: {small: `\V/`, ink: inkFlame, about: "chaser: aimed shots", large: []string{
		`\\ //`,
		` \V/ `}},
	world.KindWeaver: {small: "~W~", ink: inkWeaver, about: "weaver: fans", large: []string{
		`/\_/\`,
		`~\W/~`}},
	world.KindOrbiter: {small: "<H>", ink: inkShield, about: "orbiter: rings", large: []string{
		` /─\ `,
		`<═H═>`,
		` \─/ `}},
	world.KindAsteroid: {small: "▒▓▒", ink: inkRock, about: "asteroid", large: []string{
		` ▒▓▒░ `,
		`▒▓▓▒▓▒`,
		` ░▒▓▒ `}},
	world.KindElite: {small: "╲═M═╱", ink: inkBoss, about: "elite: wide fans", large: []string{
		`╲ ▄▄▄ ╱`,
		`═██M██═`,
		`╱ ▀▀▀ ╲`}},
	world.KindMite:    {small: "%", ink: inkFlame, about: "mite: rams"},
	world.KindBulwark: {small: "[#]", ink: inkRock, about: "bulwark: hit its back"},
	world.KindSniper:  {small: "-+-", ink: inkWeaver, about: "sniper: fast shots"},
	world.KindHive:    {small: "=H=", ink: inkBoss, draw: arena.boss},
	world.KindLancer:  {small: "▄L▄", ink: inkBoss, draw: arena.boss},
	world.KindCore:    {small: "█C█", ink: inkBoss, draw: arena.boss},
	world.KindBoss:    {small: "▄█▄", ink: inkBoss, draw: arena.boss},
	world.KindSpread:  {small: "[S]", ink: inkPickup, about: "spread: more barrels", large: []string{"[SPREAD]"}},
	world.KindRate:    {small: "[R]", ink: inkPickup, about: "rate: faster fire", large: []string{"[RATE]"}},
	world.KindPower:   {small: "[P]", ink: inkPickup, about: "power: more damage", large: []string{"[POWER]"}},
	world.KindHeal:    {small: "[+]", ink: inkPickup, about: "heal", large: []string{"[+HEAL]"}},
	world.KindBomb:    {small: "[B]", ink: inkPickup, about: "bomb: hits them all", large: []string{"[BOMB]"}},
	world.KindMarker:  {small: "■", ink: inkBright},
	world.KindPointer: {small: "↑", ink: inkBright, draw: arena.pointer},
}

// Glyphs for the eight directions, clockwise from the right.
type compass [8]rune

var (
	myHull      = compass{'►', '◢', '▼', '◣', '◄', '◤', '▲', '◥'}
	partnerHull = compass{'▻', '◿', '▽', '◺', '◅', '◸', '△', '◹'}
	arrows      = compass{'→', '↘', '↓', '↙', '←', '↖', '↑', '↗'}
	strokes     = compass{'─', '╲', '│', '╱', '─', '╲', '│', '╱'}
	neighbours  = [8]step{{2, 0}, {2, 1}, {0, 1}, {-2, 1}, {-2, 0}, {-2, -1}, {0, -1}, {2, -1}} // cells are twice as tall as wide
)

// octant returns the index of the direction nearest to an angle.
func octant(angle world.Angle) int {
	const eighth = world.QuarterTurn / 2
	return int((angle + eighth/2) / eighth)
}

// bulletGlyph is round and heavy for what hurts the players, and slight for their own fire.
func bulletGlyph(pattern world.Pattern) rune {
	switch {
	case pattern == world.BossLance:
		return '◆'
	case pattern == world.Burst:
		return '°'
	case pattern.Friendly():
		return '•'
	default:
		return '●'
	}
}
