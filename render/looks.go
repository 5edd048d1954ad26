package render

import (
	"math"

	"ghostfire/world"
)

// look is how a kind of entity is drawn. Its shape alone must tell it from the others.
type look struct {
	small string // at 80x24, of an odd width
	large bitmap // in a roomy arena
	word  string // a pickup's, in a roomy arena and when it is taken
	ink   ink
	about string // for the legend; empty keeps it out
}

// inOneRow introduces an enemy. Its large look does not fit, and its small one would mislead.
func (l *look) inOneRow(roomy bool) string {
	if roomy {
		return l.about
	}
	return l.small + " " + l.about
}

// Ships are in ships.go, and bosses in bosses.go.
var looks = [world.KindCount]look{
	world.KindChaser: {small: `\V/`, ink: inkFlame, about: "chaser: aimed shots", large: bitmap{
		"#     #",
		"## # ##",
		" ##### ",
		"  ###  ",
		"   #   "}},
	world.KindWeaver: {small: "~W~", ink: inkWeaver, about: "weaver: fans", large: bitmap{
		" ##### ",
		"## # ##",
		"#######",
		" # # # ",
		"#  #  #"}},
	world.KindOrbiter: {small: "<H>", ink: inkLancer, about: "orbiter: rings", large: bitmap{
		"  ###  ",
		" #   # ",
		"## # ##",
		" #   # ",
		"  ###  "}},
	world.KindAsteroid: {small: "▒▓▒", ink: inkRock, about: "asteroid", large: bitmap{
		"  ###  ",
		" ######",
		"## ####",
		"##### #",
		" ##### ",
		"  ##   "}},
	world.KindElite: {small: `\═M═/`, ink: inkBoss, about: "elite: wide fans", large: bitmap{
		"#  ###  #",
		"# ##### #",
		"### # ###",
		"#########",
		"#  # #  #",
		"  #   #  "}},
	world.KindMite: {small: "ж", ink: inkDanger, about: "mite: rams", large: bitmap{
		"# # #",
		" ### ",
		"#   #"}},
	world.KindBulwark: {small: "[#]", ink: inkRock, about: "bulwark: hit its back", large: bitmap{
		" ##### ",
		"##   ##",
		"## # ##",
		"## # ##",
		"##   ##",
		" ##### "}},
	world.KindSniper: {small: "-¤-", ink: inkDanger, about: "sniper: leave its line", large: bitmap{
		"   #   ",
		"  ###  ",
		"### ###",
		"  ###  ",
		"   #   "}},
	world.KindWarden:  {ink: inkBoss},
	world.KindHive:    {ink: inkHive},
	world.KindLancer:  {ink: inkLancer},
	world.KindCore:    {ink: inkCore},
	world.KindSpread:  {small: "[S]", word: "[SPREAD]", ink: inkPickup, about: "spread: more barrels"},
	world.KindRate:    {small: "[R]", word: "[RATE]", ink: inkPickup, about: "rate: faster fire"},
	world.KindPower:   {small: "[P]", word: "[POWER]", ink: inkPickup, about: "power: more damage"},
	world.KindHeal:    {small: "[+]", word: "[+HEAL]", ink: inkPickup, about: "heal"},
	world.KindBomb:    {small: "[B]", word: "[BOMB]", ink: inkPickup, about: "bomb: hits them all"},
	world.KindMarker:  {small: "■", ink: inkBright},
	world.KindPointer: {ink: inkBright},
}

// Glyphs for the eight directions, clockwise from the right.
type compass [8]rune

var (
	myHull      = compass{'►', '◢', '▼', '◣', '◄', '◤', '▲', '◥'}
	partnerHull = compass{'▻', '◿', '▽', '◺', '◅', '◸', '△', '◹'}
	arrows      = compass{'→', '↘', '↓', '↙', '←', '↖', '↑', '↗'}
	strokes     = compass{'-', '\\', '|', '/', '-', '\\', '|', '/'}
	nextCells   = [8]step{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}
	neighbours  = [8]step{{2, 0}, {2, 1}, {0, 1}, {-2, 1}, {-2, 0}, {-2, -1}, {0, -1}, {2, -1}} // cells are twice as tall as wide
)

// octant returns the index of the direction nearest to an angle.
func octant(angle world.Angle) int {
	const eighth = world.QuarterTurn / 2
	return int((angle + eighth/2) / eighth)
}

// octantOf is octant for a step. It runs for each bullet, so it takes no arc tangent.
func octantOf(way world.Point) int {
	const tanSixteenth = math.Sqrt2 - 1
	var nearest int // as if the step went right and down
	switch x, y := math.Abs(way.X), math.Abs(way.Y); {
	case x < tanSixteenth*y:
		nearest = 2
	case y > tanSixteenth*x:
		nearest = 1
	}
	if way.X < 0 {
		nearest = 4 - nearest
	}
	if way.Y < 0 {
		nearest = (8 - nearest) % 8
	}
	return nearest
}
