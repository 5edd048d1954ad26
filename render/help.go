package render

import (
	"slices"

	"ghostfire/render/term"
	"ghostfire/world"
)

// helpRow is a sample or a key, and what it means. One that means nothing is a heading.
type helpRow struct {
	sample span
	about  string
}

// The columns of help: their widths, and where the meanings start. Each fits the narrowest window.
const (
	keysWidth, keysIndent     = term.MinColumns, 9
	legendWidth, legendIndent = 34, 7
	helpGutter                = 4
)

// drawHelp puts the legend beside the keys and the rules. A window too small for that gets pages, which it counts.
func drawHelp(c *canvas, area rect, seat world.Seat, held bool, page int) (pages int) {
	keys, rules, legend := keyRows(held), ruleRows(), legendRows(c, seat)
	left := slices.Concat(keys, []helpRow{{}}, rules)
	width, height := keysWidth+helpGutter+legendWidth, max(len(left), len(legend))
	if whole := area.centred(width, height); whole.width == width && whole.height == height {
		drawHelpRows(c, whole, keysIndent, left)
		drawHelpRows(c, rect{whole.right() - legendWidth, whole.y, legendWidth, height}, legendIndent, legend)
		return 1
	}
	var all [][]helpRow
	for _, rows := range [][]helpRow{keys, rules, legend} {
		all = slices.AppendSeq(all, slices.Chunk(rows, area.height))
	}
	rows := all[min(page, len(all)-1)]
	drawHelpRows(c, area.centred(keysWidth, len(rows)), keysIndent, rows)
	return len(all)
}

// drawLegendBeside takes the right of an area, and returns the rest. A narrow one has no room to spare.
func drawLegendBeside(c *canvas, area rect, seat world.Seat) rect {
	if area.width-legendWidth-1 < term.MinColumns {
		area.height--
		c.writeCentred(rect{area.x, area.bottom(), area.width, 1}, area.bottom(), span{"The legend needs a wider window", inkWarning})
		return area
	}
	legend := legendRows(c, seat)
	side := rect{area.right() - legendWidth, area.y, legendWidth, area.height}
	drawHelpRows(c, side.centred(legendWidth, len(legend)), legendIndent, legend)
	area.width -= legendWidth + 1
	return area
}

func drawHelpRows(c *canvas, area rect, indent int, rows []helpRow) {
	for i, row := range rows {
		gap := blanks.take(indent - textWidth(row.sample.text))
		c.write(area, area.y+i, row.sample, span{gap + row.about, inkText})
	}
}

func heading(text string) helpRow { return helpRow{sample: span{text, inkWarning}} }

func keyRow(keys, about string) helpRow { return helpRow{span{keys, inkBright}, about} }

func keyRows(held bool) []helpRow {
	movement := "fly on; Space stops. Also WASD"
	if held {
		movement = "fly while held. Also WASD"
	}
	return []helpRow{
		heading("KEYS"),
		keyRow("Arrows", movement),
		keyRow("E or X", "burst: a ring of shots"),
		keyRow("R or C", "laser: leaps between enemies"),
		keyRow("F or Z", "lock the aim; again to unlock"),
		keyRow("1 2 3 4", "Help! On me! Flank it! Nice!"),
		keyRow("P", "pause, for both players"),
		keyRow("T", "talk, when the fight is stopped"),
		keyRow("Ctrl-K", "held keys on or off (kitty)"),
	}
}

func ruleRows() []helpRow {
	return []helpRow{
		heading("RULES"),
		keyRow("Gun", "aims at the nearest threat."),
		keyRow("Shield", "refills only while you fly."),
		keyRow("Link", "fly close: you hit harder, and"),
		keyRow("", "your shields refill sooner."),
		keyRow("Revival", "fly into the ring around a"),
		keyRow("", "partner who is down."),
		keyRow("Spares", "each ship down costs one. The"),
		keyRow("", "run ends if there is none, or"),
		keyRow("", "if both of you are down."),
		keyRow("Boss", "break its shield, and it takes"),
		keyRow("", "double damage."),
	}
}

// legendRows shows the ships in the colours of a seat and its partner's.
func legendRows(c *canvas, seat world.Seat) []helpRow {
	own, partner := inksOf(max(0, seat)), inksOf(1-max(0, seat))
	you, other := "you, hit in the middle only", "your partner, no shield"
	if seat == world.NoSeat {
		you, other = "a ship with its shield", "the other, without"
	}
	shots := "▀ ▄"
	if !c.Unicode {
		shots = "o o"
	}
	rows := []helpRow{
		heading("LEGEND"),
		{span{"(▲)", own.filled}, you},
		{span{"-△-", partner.trim}, other},
		{span{"X Z", partner.trim}, "down, disconnected"},
		{span{"• •", own.trim}, "the link"},
		{span{"» «", own.trim}, "the gun's target"},
		{span{shots, inkEnemyShot}, "enemy shots: dodge"},
		{span{"!", inkWarning}, "about to fire"},
		{span{":░█", inkDanger}, "a beam: leave its line"},
	}
	for kind := range world.KindCount {
		if looks[kind].about != "" {
			rows = append(rows, legendRow(kind))
		}
	}
	return rows
}

func legendRow(kind world.Kind) helpRow {
	look := &looks[kind]
	return helpRow{span{look.small, look.ink}, look.about}
}
