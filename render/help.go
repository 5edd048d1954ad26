package render

import (
	"slices"
	"strings"

	"ghostfire/render/term"
	"ghostfire/world"
)

// The help texts. The first line is a heading, and every other line has a key or a term in its first helpIndent columns.
const (
	keysHelp = `KEYS
Arrows   steer (or WASD); Space stops
E or X   burst: a ring of shots
R or C   laser: jumps between enemies
F or Z   lock or unlock the aim
1 2 3 4  Help! On me! Flank it! Nice!
P        pause for both players
T        chat (not during a fight)
Ctrl-K   toggle hold-to-fly (kitty)`

	touchHelp = `CONTROLS
Drag     fly; lift your finger to stop
Burst    a ring of shots
Laser    jumps between enemies
Lock     lock or unlock the aim
1 2 3 4  call out, or pick a perk
Pause    pause for both players
Talk     chat (not during a fight)`

	rulesHelp = `RULES
Gun      aims at the nearest threat.
Shield   refills only while you move.
Tether   fly close together for more
         damage and faster shields.
Revival  fly into the ring around a
         partner who is down.
Spares   a downed ship uses up a spare.
         You lose if none is left, or
         if both of you are down.
Boss     takes double damage once its
         shield is broken.`
)

const (
	// The width of the help texts, which fits the narrowest window, and the column where their explanations start.
	helpWidth, helpIndent = term.MinColumns, 9
	// The width of the legend, and the columns where its explanations start after small and after large sprites.
	legendWidth, smallLegendIndent, largeLegendIndent = 34, 7, 10
	// helpGutter is the space between columns.
	helpGutter = 4
)

// helpRow is a key, a term or a sprite, followed by its explanation.
type helpRow struct {
	term        string
	style       styleID // of the term
	explanation string
}

// helpColumn is a list of rows whose explanations all start at the same indent.
type helpColumn struct {
	width, indent int
	rows          []helpRow
}

// parseHelp splits a help text into rows. The first line is a heading. Every other line has a key or a term before the
// indent column, and its explanation from that column on.
func parseHelp(help string, indent int) []helpRow {
	lines := strings.Split(help, "\n")
	rows := []helpRow{{lines[0], styleWarning, ""}}
	for _, helpLine := range lines[1:] {
		split := min(indent, len(helpLine))
		rows = append(rows, helpRow{strings.TrimSpace(helpLine[:split]), styleBright, helpLine[split:]})
	}
	return rows
}

// draw draws the column in the middle of a canvas.
func (h helpColumn) draw(c canvas) {
	c = c.centred(h.width, len(h.rows))
	for y, row := range h.rows {
		c.write(0, y, text(row.style, row.term).padTo(h.indent, styleText).add(row.explanation))
	}
}

// controlRows returns the help for a device's controls. reportsReleases says that the terminal reports key releases.
func controlRows(device Device, reportsReleases bool) []helpRow {
	if device == Touchscreen {
		return parseHelp(touchHelp, helpIndent)
	}
	rows := parseHelp(keysHelp, helpIndent)
	if reportsReleases {
		const arrowsRow = 1
		rows[arrowsRow].explanation = "hold to fly (or WASD)"
	}
	if device == Browser {
		return rows[:len(rows)-1] // drop the last row, because a browser has no Ctrl-K
	}
	return rows
}

// drawHelp draws the controls and the rules beside the legend. If they do not all fit, it
// splits them into pages and draws the given page. It returns the number of pages.
func drawHelp(c canvas, controls []helpRow, legend []helpColumn, page int) (pageCount int) {
	rules := parseHelp(rulesHelp, helpIndent)
	// Try one page: the controls above the rules in the first column, and then the columns of the legend.
	columns := append([]helpColumn{{helpWidth, helpIndent, slices.Concat(controls, []helpRow{{}}, rules)}}, legend...)
	width, height := -helpGutter, 0 // the first column has no gutter before it
	for _, column := range columns {
		width += helpGutter + column.width
		height = max(height, len(column.rows))
	}
	if width <= c.width && height <= c.height {
		c = c.centred(width, height)
		for _, column := range columns {
			column.draw(c.sub(0, 0, column.width, len(column.rows)))
			c.left += column.width + helpGutter
		}
		return 1
	}

	// Each section starts on a new page, and takes as many pages as it needs.
	var pageRows [][]helpRow
	for _, section := range append([]helpColumn{{rows: controls}, {rows: rules}}, legend...) {
		pageRows = slices.AppendSeq(pageRows, slices.Chunk(section.rows, c.height))
	}
	helpColumn{helpWidth, helpIndent, pageRows[min(page, len(pageRows)-1)]}.draw(c)
	return len(pageRows)
}

// drawLegendBeside draws one page of the legend, which explains the sprites, at the right of a canvas. It returns the
// part of the canvas that is left for the fight, and the number of pages. On a narrow canvas it draws only a message.
func drawLegendBeside(c canvas, viewer world.Seat, page int) (fightArea canvas, pageCount int) {
	fightArea = c
	fightArea.width -= legendWidth + 1 // a blank column separates the fight from the legend
	if fightArea.width < term.MinColumns {
		c.cutBottom(1).writeCentred(0, text(styleWarning, "The legend needs a wider window"))
		return c, 1
	}
	columns := legendColumns(fightArea, viewer)
	column := columns[min(page, len(columns)-1)]
	if page+1 < len(columns) {
		column.rows = append(column.rows, helpRow{}, helpRow{"?", styleBright, "more"})
	}
	column.draw(c.sub(fightArea.width+1, 0, legendWidth, c.height))
	return fightArea, len(columns)
}

// legendColumns returns the legend, which lists each sprite with its meaning: the ships, the other marks, and then the
// enemies and pickups. It uses the sprites that a fight on this canvas would use. With large sprites, the enemies get a
// second column.
func legendColumns(c canvas, viewer world.Seat) []helpColumn {
	ownSeat := mainSeat(viewer)
	own, partner, watching := skins[ownSeat], skins[world.PartnerOf(ownSeat)], viewer == world.NoSeat
	shotGlyphs, targetGlyphs, large := "▀ ▄", "» «", c.hasLargeArena()
	if !c.grid.Unicode {
		shotGlyphs = "o o"
	}
	// The two ships.
	rows := []helpRow{{"LEGEND", styleWarning, ""}}
	if large {
		targetGlyphs = "┌ ┐"
		ownLabel, partnerLabel := "you", "your partner"
		if watching {
			ownLabel, partnerLabel = "a ship", "the other ship"
		}
		up := octant(world.Up.Angle())
		rows = appendBitmapRows(rows, solidWings[up], solidHulls[up], own.bright, ownLabel)
		rows = appendBitmapRows(rows, hollowWings[up], hollowHulls[up], partner.bright, partnerLabel)
		rows = append(rows, helpRow{"▲ △", own.bright, "only this cell gets hit"}, helpRow{"( )", own.shot, "a shield"})
	} else {
		ownLabel, partnerLabel := "you (only centre gets hit)", "your partner, no shield"
		if watching {
			ownLabel, partnerLabel = "a ship with its shield", "the other ship, no shield"
		}
		rows = append(rows, helpRow{"(▲)", own.hull, ownLabel}, helpRow{"-△-", partner.bright, partnerLabel})
	}
	// The other marks.
	rows = append(rows, []helpRow{
		{"X Z", partner.bright, "down, disconnected"},
		{"• •", own.bright, "the tether"},
		{targetGlyphs, own.bright, "the gun's target"},
		{shotGlyphs, styleEnemyShot, "enemy shots: dodge"},
		{"!", styleWarning, "enemy about to fire"},
		{":░█", styleDanger, "a beam: get out of it"},
	}...)
	// The enemies and the pickups.
	var largeEnemies []helpRow
	for _, sprite := range sprites {
		switch {
		case sprite.legend == "": // not listed
		case !large:
			rows = append(rows, helpRow{sprite.small, sprite.style, sprite.legend})
		case sprite.large == nil: // a pickup
			rows = append(rows, helpRow{sprite.word, sprite.style, sprite.legend})
		default:
			largeEnemies = appendBitmapRows(largeEnemies, sprite.large, term.Empty, sprite.style, sprite.legend)
		}
	}
	if large {
		return []helpColumn{{legendWidth, largeLegendIndent, rows}, {legendWidth, largeLegendIndent, largeEnemies}}
	}
	return []helpColumn{{legendWidth, smallLegendIndent, rows}}
}

// appendBitmapRows appends a bitmap to the legend, with its explanation beside its middle row, and then a blank row. It
// converts the bitmap to text by drawing it on a scratch grid, whose cells are two pixels high. Unless centreGlyph is
// term.Empty, it is drawn in the bitmap's middle cell.
func appendBitmapRows(rows []helpRow, image bitmap, centreGlyph rune, style styleID, explanation string) []helpRow {
	size := image.size() // in pixels, so the middle row of cells is size.y/4
	grid := &term.Grid{Unicode: true}
	grid.Reset(term.Size{Columns: size.x, Rows: (size.y + 1) / 2})
	c := newCanvas(grid)
	c.drawBitmap(image, xy{size.x / 2, size.y / 2}, size, brush{})
	if centreGlyph != term.Empty {
		c.set(size.x/2, size.y/4, centreGlyph, style)
	}
	middleRow := len(rows) + size.y/4
	for _, glyphs := range gridLines(grid) {
		rows = append(rows, helpRow{glyphs, style, ""})
	}
	rows[middleRow].explanation = explanation
	return append(rows, helpRow{})
}

// hint is a key and what it does, separated by a bar, as in "Q| quit". The key is highlighted and the bar is not drawn.
type hint = string

// addHints appends key hints such as "Q| quit" to an empty line, and highlights the key before each bar. It drops hints
// from the front until the rest fit in the width, but always keeps the last hint.
func (l line) addHints(hints []hint, width int) line {
	for i, hint := range hints {
		if i > 0 {
			l = l.add("  ")
		}
		key, action, _ := strings.Cut(hint, "|")
		l = l.add(styleBright, key, styleText, action)
	}
	if len(l) > width && len(hints) > 1 {
		return l[:0].addHints(hints[1:], width) // start again without the first hint
	}
	return l
}

// drawHints centres hints in the first row of the canvas.
func (c canvas) drawHints(hints ...hint) { c.writeCentred(0, text().addHints(hints, c.width)) }
