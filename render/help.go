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

// helpColumn is rows, whose meanings start at an indent.
type helpColumn struct {
	width, indent int
	rows          []helpRow
}

// Each column of help fits the narrowest window.
const (
	keysWidth, keysIndent = term.MinColumns, 9
	helpGutter            = 4
)

// drawHelp puts the legend beside the keys and the rules. A window too small for that gets pages, which it counts.
func drawHelp(c *canvas, area rect, keys []helpRow, legend []helpColumn, page int) (pages int) {
	left := helpColumn{keysWidth, keysIndent, slices.Concat(keys, []helpRow{{}}, ruleRows())}
	if drawSideBySide(c, area, append([]helpColumn{left}, legend...)) {
		return 1
	}
	parts := [][]helpRow{keys, ruleRows()}
	for _, column := range legend {
		parts = append(parts, column.rows)
	}
	var all [][]helpRow
	for _, rows := range parts {
		all = slices.AppendSeq(all, slices.Chunk(rows, area.height))
	}
	rows := all[min(page, len(all)-1)]
	drawHelpRows(c, area.centred(keysWidth, len(rows)), keysIndent, rows)
	return len(all)
}

// drawSideBySide draws nothing unless all columns fit.
func drawSideBySide(c *canvas, area rect, columns []helpColumn) (fits bool) {
	width, height := -helpGutter, 0
	for _, column := range columns {
		width += helpGutter + column.width
		height = max(height, len(column.rows))
	}
	if width > area.width || height > area.height {
		return false
	}
	place := area.centred(width, height)
	for _, column := range columns {
		place.width = column.width
		drawHelpRows(c, place, column.indent, column.rows)
		place.x += column.width + helpGutter
	}
	return true
}

// drawLegendBeside takes the right of an area for one column, and returns the rest. A narrow one has no room to spare.
func drawLegendBeside(c *canvas, area rect, seat world.Seat, page int) (rest rect, pages int) {
	rest = area
	rest.width -= legendWidth + 1
	if rest.width < term.MinColumns {
		area.height--
		c.writeCentred(rect{area.x, area.bottom(), area.width, 1}, area.bottom(), span{"The legend needs a wider window", inkWarning})
		return area, 1
	}
	columns := legendColumns(c, seat, roomyIn(rest))
	column := columns[min(page, len(columns)-1)]
	if page+1 < len(columns) {
		column.rows = append(column.rows, helpRow{}, keyRow("?", "more"))
	}
	side := rect{area.right() - legendWidth, area.y, legendWidth, area.height}
	drawHelpRows(c, side.centred(legendWidth, len(column.rows)), column.indent, column.rows)
	return rest, len(columns)
}

func drawHelpRows(c *canvas, area rect, indent int, rows []helpRow) {
	for i, row := range rows {
		gap := blanks.take(indent - textWidth(row.sample.text))
		c.write(area, area.y+i, row.sample, span{gap + row.about, inkText})
	}
}

func heading(text string) helpRow { return helpRow{sample: span{text, inkWarning}} }

func keyRow(keys, about string) helpRow { return helpRow{span{keys, inkBright}, about} }

func touchRows() []helpRow {
	return []helpRow{
		heading("CONTROLS"),
		keyRow("Drag", "fly; lift the finger to stop"),
		keyRow("Burst", "a ring of shots"),
		keyRow("Laser", "leaps between enemies"),
		keyRow("Lock", "the aim; again to unlock"),
		keyRow("1 2 3 4", "call out, or pick a perk"),
		keyRow("Pause", "for both players"),
		keyRow("Talk", "when the fight is stopped"),
	}
}

func keyRows(device Device, held bool) []helpRow {
	if device == Touchscreen {
		return touchRows()
	}
	movement := "fly on; Space stops. Also WASD"
	if held {
		movement = "fly while held. Also WASD"
	}
	rows := []helpRow{
		heading("KEYS"),
		keyRow("Arrows", movement),
		keyRow("E or X", "burst: a ring of shots"),
		keyRow("R or C", "laser: leaps between enemies"),
		keyRow("F or Z", "lock the aim; again to unlock"),
		keyRow("1 2 3 4", "Help! On me! Flank it! Nice!"),
		keyRow("P", "pause, for both players"),
		keyRow("T", "talk, when the fight is stopped"),
	}
	if device == Terminal {
		rows = append(rows, keyRow("Ctrl-K", "held keys on or off (kitty)"))
	}
	return rows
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
