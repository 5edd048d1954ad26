package render

import (
	"slices"
	"strings"

	"ghostfire/world"
)

// sprite is how a kind of entity is drawn. Its shape alone, without colour, must distinguish it from all other kinds.
type sprite struct {
	small  string // for a small arena; its width is odd
	large  bitmap // for a large arena
	word   string // a pickup's name, shown in a large arena and when the pickup is collected
	style  styleID
	legend string // if empty, the kind is left out of the legend
}

// description returns one row of text that introduces an enemy: its small sprite and its legend. A large arena gets
// only the legend, because the large sprite does not fit in a row and the small sprite would mislead.
func (s *sprite) description(largeArena bool) string {
	if largeArena {
		return s.legend
	}
	return s.small + " " + s.legend
}

// sprites has a row for every kind except ships. The bitmaps of bosses are in bossSprites.
var sprites = [world.KindCount]sprite{
	world.KindChaser: {small: `\V/`, style: styleFlame, legend: "chaser: aimed shots", large: strings.Fields(`
		#.....#
		##.#.##
		.#####.
		..###..
		...#...`)},
	world.KindWeaver: {small: "~W~", style: styleWeaver, legend: "weaver: fans of shots", large: strings.Fields(`
		.#####.
		##.#.##
		#######
		.#.#.#.
		#..#..#`)},
	world.KindOrbiter: {small: "<H>", style: styleLancer, legend: "orbiter: rings of shots", large: strings.Fields(`
		..###..
		.#...#.
		##.#.##
		.#...#.
		..###..`)},
	world.KindAsteroid: {small: "▒▓▒", style: styleRock, legend: "asteroid", large: strings.Fields(`
		..###..
		.######
		##.####
		#####.#
		.#####.
		..##...`)},
	world.KindElite: {small: `\═M═/`, style: styleBoss, legend: "elite: wide shot fans", large: strings.Fields(`
		#..###..#
		#.#####.#
		###.#.###
		#########
		#..#.#..#
		..#...#..`)},
	world.KindMite: {small: "ж", style: styleDanger, legend: "mite: rams you", large: strings.Fields(`
		#.#.#
		.###.
		#...#`)},
	world.KindBulwark: {small: "[#]", style: styleRock, legend: "bulwark: shoot its back", large: strings.Fields(`
		.#####.
		##...##
		##.#.##
		##.#.##
		##...##
		.#####.`)},
	world.KindSniper: {small: "-¤-", style: styleDanger, legend: "sniper: dodge its line", large: strings.Fields(`
		...#...
		..###..
		###.###
		..###..
		...#...`)},
	world.KindWarden:  {style: styleBoss},
	world.KindHive:    {style: styleHive},
	world.KindLancer:  {style: styleLancer},
	world.KindCore:    {style: styleCore},
	world.KindSpread:  {small: "[S]", word: "[SPREAD]", style: stylePickup, legend: "spread: more barrels"},
	world.KindRate:    {small: "[R]", word: "[RATE]", style: stylePickup, legend: "rate: faster fire"},
	world.KindPower:   {small: "[P]", word: "[POWER]", style: stylePickup, legend: "power: more damage"},
	world.KindHeal:    {small: "[+]", word: "[+HEAL]", style: stylePickup, legend: "heal: restores health"},
	world.KindBomb:    {small: "[B]", word: "[BOMB]", style: stylePickup, legend: "bomb: hits all enemies"},
	world.KindMarker:  {small: "■", style: styleBright},
	world.KindPointer: {style: styleBright},
}

// bossSprite is a boss in two sizes. A boss loses armour in each phase, and grows spikes in the last phase.
type bossSprite struct {
	small, large bitmap
	accent       styleID // for the bitmaps' accent pixels
	advice       string  // for the banner that announces the boss
}

var bossSprites = [world.KindCount]bossSprite{
	world.KindWarden: {accent: styleWarning, advice: "break its shield", small: mirrored(`
		2..###
		2#####
		.#####
		##...#
		##.o.#
		#####2
		1####.
		1.####
		3.#2#2
		3.#.#.`), large: mirrored(`
		2............
		22......#####
		22....#######
		222.#########
		.22########2#
		.22#########2
		..#########2#
		..###########
		1###...######
		1###......###
		1###..oo...##
		1###..oo...##
		1####.....###
		1.##########.
		1..########..
		11..#########
		.11...#######
		3.11..##.##.#
		3.....22.22.2
		33....2......
		.33...##.##.#
		.......######`)},
	world.KindHive: {accent: styleDanger, advice: "fly through the gaps", small: mirrored(`
		3..####
		.3##2##
		.#####2
		##1####
		####o#o
		##1#o#o
		.######
		.3#2#2#
		3.#.#.#
		..1...#`), large: mirrored(`
		...3.....######
		....3..########
		......###22###2
		3....####22###2
		.33.###########
		...###11###..##
		..####11###..##
		.##############
		###22###..###oo
		###22###..###oo
		###############
		######..###oo##
		.#####..###oo##
		..#############
		...#####11###..
		.33.####11###..
		3....##########
		.....##.####22#
		....##..##.####
		....#...#...###
		....1...2....##
		.....1...2....#`)},
	world.KindLancer: {accent: styleDanger, advice: "keep moving", small: mirrored(`
		#3..#
		#1.##
		####o
		2###o
		2.###
		.3.##
		3...#`), large: mirrored(`
		#..........#
		##...3.....#
		##1...3...##
		###1...3..##
		.###11...###
		.#####11####
		.2#########o
		.22#######oo
		..22..####oo
		..22...####o
		...2..######
		...2.###1###
		....###1..##
		.33.##1...##
		33..##.....#
		....#......#`)},
	world.KindCore: {accent: styleWarning, advice: "stay between its beams", small: mirrored(`
		3..###2
		.###11.
		.#1....
		##..###
		2..##oo
		2..##oo
		##..###
		.#1....
		.###11.
		3..###2`), large: mirrored(`
		..........###22
		.33....######22
		..33.######1111
		....####111...#
		...###11......#
		..###1.#......#
		..##1...#..####
		.###1....######
		.##1....####...
		###1....##....o
		###1...###..ooo
		221....##...ooo
		221######..oooo
		221....##...ooo
		###1...###..ooo
		###1....##....o
		.##1....####...
		.###1....######
		..##1...#..####
		..###1.#......#
		...###11......#
		....####111...#
		..33.######1111
		.33....######22
		..........###22`)},
}

// The glyphs for the eight octants, clockwise from the right.
var (
	solidHulls  = []rune("►◢▼◣◄◤▲◥")
	hollowHulls = []rune("▻◿▽◺◅◸△◹")
	arrows      = []rune("→↘↓↙←↖↑↗")
	lineGlyphs  = []rune(`-\|/-\|/`)
)

// The wings of a ship in a large arena, for each octant. Like the hulls, they differ even without colour.
var (
	solidWings = allRotations(`
		##.....
		.###...
		.#####.
		..#####
		.#####.
		.###...
		##.....`, `
		...#...
		...##..
		...##..
		######.
		.#####.
		...####
		.....##`)
	hollowWings = allRotations(`
		##.....
		#.##...
		#...##.
		#.....#
		#...##.
		#.##...
		##.....`, `
		...#...
		..#.#..
		.#..#..
		#....#.
		.##..#.
		...##.#
		.....##`)
)

// skin is how one seat's ship and shots are drawn.
type skin struct {
	hulls []rune
	wings []bitmap
	icon  string // the hull that points up
	// A seat has the same colour on every screen, in three styles. The hull is filled only for the viewer's own ship.
	hull, bright, shot styleID
}

var skins = [world.Seats]skin{
	{solidHulls, solidWings, "▲", styleFirstHull, styleFirstSeat, styleFirstShot},
	{solidHulls, solidWings, "▲", styleSecondHull, styleSecondSeat, styleSecondShot},
}

// skinOf returns the glyphs and styles in which a viewer sees a seat's ship. The viewer's own ship is solid and has a
// filled centre cell, and the partner's ship is hollow. For a watcher, the first seat's ship is solid.
func skinOf(viewer, seat world.Seat) skin {
	skin := skins[validSeat(seat)]
	if seat == viewer {
		return skin
	}
	skin.hull = skin.bright // not filled
	if seat != mainSeat(viewer) {
		skin.hulls, skin.wings, skin.icon = hollowHulls, hollowWings, "△"
	}
	return skin
}

// mainSeat returns the viewer's seat, or the first seat if the viewer is a watcher, whose seat is negative.
func mainSeat(viewer world.Seat) world.Seat { return max(0, viewer) }

// validSeat maps any value to seat 0 or 1, so that a seat from a damaged recording is safe to use as an index.
func validSeat(seat world.Seat) world.Seat { return seat & 1 }

// bitmap is an image whose pixels are half a cell high. Its rows are equally long, and consist of these characters:
//
//	.  transparent
//	#  the body
//	o  an accent, drawn in a second style
//	1  the body, only in a boss's first phase
//	2  the body, only in a boss's first two phases
//	3  an accent, only in a boss's last phase
type bitmap []string

const clearPixel, accentPixel, spikePixel = '.', 'o', '3'

// mirrored parses the left half of a bitmap and adds the right half. The last column given becomes the middle column.
func mirrored(leftHalf string) (whole bitmap) {
	for row := range strings.FieldsSeq(leftHalf) {
		right := []byte(row)
		slices.Reverse(right)
		whole = append(whole, row+string(right[1:]))
	}
	return whole
}

// allRotations returns a square bitmap for each of eight directions, clockwise from the right. It parses the first two
// bitmaps, and makes each of the other six by turning the bitmap two places earlier by a quarter.
func allRotations(right, downRight string) []bitmap {
	all := []bitmap{strings.Fields(right), strings.Fields(downRight)}
	for i := range 6 {
		all = append(all, all[i].rotated())
	}
	return all
}

// rotated returns a square bitmap turned clockwise by a quarter.
func (b bitmap) rotated() bitmap {
	rotated := make(bitmap, len(b))
	for _, row := range b {
		for x, pixel := range row {
			rotated[x] = string(pixel) + rotated[x] // column x, read from the bottom up, becomes row x
		}
	}
	return rotated
}

// size returns the width and the height of the bitmap in pixels.
func (b bitmap) size() xy { return xy{len(b[0]), len(b)} }

// scaledRow returns row y of the bitmap when it is scaled to a height, or "" if y is outside that height.
func (b bitmap) scaledRow(y, height int) string {
	if y < 0 || y >= height {
		return ""
	}
	return b[rescale(y, height, len(b))]
}

// rescale converts an index in a row of fromCount pixels to the index of the same place in a row of toCount pixels. It
// scales the centre of the pixel, i + 1/2, in integer arithmetic.
func rescale(i, fromCount, toCount int) int {
	if fromCount == toCount {
		return i // the usual case, which needs no division
	}
	return (2*i + 1) * toCount / (2 * fromCount)
}

// Glyphs for the four combinations of a cell's two pixels. In the index, bit 0 is the upper pixel and bit 1 the lower.
var (
	solidBlocks  = []rune("\x00▀▄█")
	shadedBlocks = []rune("\x00░░▒")
)

// brush says how a bitmap is drawn.
type brush struct {
	body, accent styleID
	shaded       bool  // use shadedBlocks instead of solidBlocks
	phase        int32 // of a boss
}

// shows reports whether a character of a bitmap is drawn. A dot is transparent. The digits mark the parts of a boss
// that change with its phase: 1 and 2 are armour that lasts through that phase, and 3 appears only in the last phase.
func (b brush) shows(pixel byte) bool {
	switch pixel {
	case '1', '2':
		return b.phase <= int32(pixel-'0')
	case spikePixel:
		return b.phase >= world.BossPhases
	}
	return pixel != clearPixel
}

// drawBitmap draws a bitmap scaled to a size and centred on a pixel. A pixel is the upper or lower half of a cell, so
// each row of cells shows two rows of the bitmap as block glyphs. A cell can have only one style, so a cell with both a
// body pixel and an accent pixel gets the accent style.
func (c *canvas) drawBitmap(image bitmap, centre, size xy, brush brush) {
	blocks := solidBlocks
	if brush.shaded {
		blocks = shadedBlocks
	}
	// corner is the top left pixel. y counts rows of cells, and row y shows the pixel rows 2*y and 2*y+1.
	corner := xy{centre.x - size.x/2, centre.y - size.y/2}
	for y := corner.row(); 2*y < corner.y+size.y; y++ {
		rows := [2]string{image.scaledRow(2*y-corner.y, size.y), image.scaledRow(2*y+1-corner.y, size.y)}
		for x := range size.x {
			column := rescale(x, size.x, len(image[0]))
			halves, style := 0, brush.body // halves has bit 0 for the upper pixel and bit 1 for the lower
			for half, row := range rows {
				if row == "" || !brush.shows(row[column]) {
					continue
				}
				halves |= 1 << half
				if row[column] == accentPixel || row[column] == spikePixel {
					style = brush.accent
				}
			}
			if halves != 0 {
				c.set(corner.x+x, y, blocks[halves], style)
			}
		}
	}
}
