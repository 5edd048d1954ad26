package render

import "slices"

const (
	// The widths of a card's text. With its border, a wide card fits in 80 columns.
	narrowCard, wideCard = 54, 74
	// cardMargin is the columns on each side of the text: one for the border and two blank.
	cardMargin = 3
	// minHeightForBorder is the smallest height at which the fullest card has room for its text, a border and the HUD.
	minHeightForBorder = 20
	// reservedRows is the rows above and below a card that are left for the HUD, if possible.
	reservedRows = 4
)

// card is a block of centred rows of text about a scene. If the card is too tall for its area, it drops its least important rows.
type card struct {
	*Scene
	area  canvas
	width int
	rows  []cardRow
}

type cardRow struct {
	line
	priority priority
}

// priority says how important a row of a card is.
type priority uint8

const (
	spacing priority = iota
	detail
	useful
	essential
)

// newCard returns an empty card whose text has the given width, or the area's width if that is less.
func (s *Scene) newCard(area canvas, width int) *card {
	return &card{Scene: s, area: area, width: min(width, area.width)}
}

// add adds a row made of parts, as for [line.add].
func (k *card) add(priority priority, parts ...any) {
	k.rows = append(k.rows, cardRow{slices.Clone(text(parts...)), priority})
}

// addWrapped is add for text that may need several rows.
func (k *card) addWrapped(priority priority, parts ...any) {
	for _, row := range text(parts...).wrap(k.width) {
		k.add(priority, row)
	}
}

// addLeft is add for a row that starts at the card's left edge.
func (k *card) addLeft(priority priority, parts ...any) {
	k.add(priority, text(parts...).padTo(k.width, styleText))
}

// gap adds a blank row, unless the card is empty or already ends in a blank row.
func (k *card) gap() {
	if n := len(k.rows); n > 0 && k.rows[n-1].priority != spacing {
		k.add(spacing)
	}
}

// maxWidth returns the width of the widest row.
func maxWidth(rows []cardRow) (width int) {
	for _, row := range rows {
		width = max(width, len(row.line))
	}
	return width
}

// fit drops rows until the card is no taller than the height: the lowest priority first, and within a priority from the bottom up.
func (k *card) fit(height int) {
	for priority := range essential + 1 {
		for i := len(k.rows) - 1; i >= 0 && len(k.rows) > height; i-- {
			if k.rows[i].priority == priority {
				k.rows = slices.Delete(k.rows, i, i+1)
			}
		}
	}
}

// drawText draws the rows in the middle of a canvas, without a border or a background.
func (k *card) drawText(c canvas) {
	k.fit(c.height)
	block := c.centred(k.width, len(k.rows))
	for y, row := range k.rows {
		block.writeCentred(y, row.line)
	}
}

// drawBoxed draws the card in a box in the middle of its area. If there is no room for a box, the card covers the whole area.
func (k *card) drawBoxed() {
	c, boxWidth := k.area, k.width+2*cardMargin
	if boxWidth > c.width || c.height < minHeightForBorder {
		c.clear()
		k.drawText(c)
		return
	}
	available := c.height - reservedRows
	k.fit(available - 1)
	height := len(k.rows) + 2
	if height+2 <= available {
		height += 2 // a blank row inside the top and bottom borders
	}
	c = c.centred(boxWidth, height)
	c.box(styleText)
	k.drawText(c)
}
