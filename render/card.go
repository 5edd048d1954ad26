package render

import (
	"slices"

	"ghostfire/render/term"
)

const (
	// The widths of a card's text. With its frame, the wide one fits in 80 columns.
	narrowCard, wideCard = 54, 74
	// A frame takes a column on each side, and leaves two blank.
	cardMargin = 3
	// framedHeight is the least in which a frame and the gauges leave the fullest card its words.
	framedHeight = 20
)

// card is a block of centred rows, which gives up the least needed where it does not fit.
type card struct {
	width int
	rows  []cardRow
}

type cardRow struct {
	spans []span
	need  need
}

// need says how late a row gives way.
type need uint8

const (
	spacing need = iota
	detail
	useful
	essential
)

func newCard(area rect, width int) card { return card{width: min(width, area.width)} }

func (k *card) add(need need, spans ...span) { k.rows = append(k.rows, cardRow{spans, need}) }

// addWrapped adds as many rows as the text takes.
func (k *card) addWrapped(need need, text string, ink ink) {
	for _, row := range wrapRows(text, k.width, ink) {
		k.add(need, row)
	}
}

// addLeft adds a row that starts at the card's left edge.
func (k *card) addLeft(need need, spans ...span) {
	k.add(need, line(spans).text(blanks.take(k.width-spansWidth(spans)), inkText)...)
}

// gap adds a blank row, unless there has just been one.
func (k *card) gap() {
	if n := len(k.rows); n > 0 && k.rows[n-1].need != spacing {
		k.add(spacing)
	}
}

// fit drops rows until so many are left: the least needed first, and of those the last.
func (k *card) fit(height int) {
	for need := spacing; need <= essential; need++ {
		for i := len(k.rows) - 1; i >= 0 && len(k.rows) > height; i-- {
			if k.rows[i].need == need {
				k.rows = slices.Delete(k.rows, i, i+1)
			}
		}
	}
}

// drawBare draws the rows in the middle of an area.
func (k card) drawBare(c *canvas, area rect) {
	k.fit(area.height)
	block := area.centred(k.width, len(k.rows))
	for i, row := range k.rows {
		c.writeCentred(block, block.y+i, row.spans...)
	}
}

// draw covers the middle of an area, in a frame. Where there is no room for that, it covers all of it.
func (k card) draw(c *canvas, area rect) {
	if k.width+2*cardMargin > area.width || area.height < framedHeight {
		c.fill(area, term.Empty, inkText)
		k.drawBare(c, area)
		return
	}
	k.fit(area.height - hudRows - 1)
	height := len(k.rows) + 2
	if height+2 <= area.height-hudRows {
		height += 2
	}
	frame := area.centred(k.width+2*cardMargin, height)
	c.box(frame, inkText)
	k.drawBare(c, frame)
}

// hudRows is how many lie above and below the arena. A card leaves them clear if it can.
const hudRows = 4
