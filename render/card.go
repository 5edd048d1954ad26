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
	// borderRows is the top and the bottom border.
	borderRows = 2
)

// textCard is a block of centred rows of text about a scene. If the card is too tall for its area, it drops its least important rows.
type textCard struct {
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
	priorityBlank priority = iota
	priorityLow
	priorityMedium
	priorityHigh
)

// newCard returns an empty card, a block of centred text such as a menu, to be drawn in the given area. Its text has
// the given width, or the area's width if that is less.
func (s *Scene) newCard(area canvas, width int) *textCard {
	return &textCard{Scene: s, area: area, width: min(width, area.width)}
}

// add appends a row to the card. The parts are strings, numbers, lines and styles, as for [line.add]. If the card is
// too tall, the rows with the lowest priority are dropped.
func (card *textCard) add(priority priority, parts ...any) {
	card.rows = append(card.rows, cardRow{slices.Clone(text(parts...)), priority})
}

// addWrapped appends text to the card, wrapped into as many rows as the card's width requires.
func (card *textCard) addWrapped(priority priority, parts ...any) {
	for _, row := range text(parts...).wrap(card.width) {
		card.add(priority, row)
	}
}

// addLeft appends a left-aligned row to the card. Rows are centred, so it pads the row to the card's full width.
func (card *textCard) addLeft(priority priority, parts ...any) {
	card.add(priority, text(parts...).padTo(card.width, styleText))
}

// gap adds a blank row, unless the card is empty or already ends in a blank row.
func (card *textCard) gap() {
	if n := len(card.rows); n > 0 && card.rows[n-1].priority != priorityBlank {
		card.add(priorityBlank)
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
func (card *textCard) fit(height int) {
	for priority := range priorityHigh + 1 {
		for i := len(card.rows) - 1; i >= 0 && len(card.rows) > height; i-- {
			if card.rows[i].priority == priority {
				card.rows = slices.Delete(card.rows, i, i+1)
			}
		}
	}
}

// drawText draws the rows in the middle of a canvas, without a border or a background. It first drops the least
// important rows if they do not all fit.
func (card *textCard) drawText(c canvas) {
	card.fit(c.height)
	block := c.centred(card.width, len(card.rows))
	for y, row := range card.rows {
		block.writeCentred(y, row.line)
	}
}

// drawBoxed draws the card in a box in the middle of its area. If there is no room for a box, the card covers the whole area.
func (card *textCard) drawBoxed() {
	c, boxWidth := card.area, card.width+2*cardMargin // the margins include the border
	if boxWidth > c.width || c.height < minHeightForBorder {
		c.clear()
		card.drawText(c)
		return
	}
	// Leave some rows free for the HUD, and drop the least important rows of text to fit.
	available := c.height - reservedRows
	card.fit(available - 1) // the border may cover one reserved row
	height := len(card.rows) + borderRows
	if height+2 <= available {
		height += 2 // a blank row inside the top and bottom borders
	}
	c = c.centred(boxWidth, height)
	c.box(styleText)
	card.drawText(c)
}
