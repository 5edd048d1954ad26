package render

import (
	"fmt"

	"ghostfire/render/term"
)

var logo = [...]span{
	{"▄████ ██ ██ ▄███▄ ▄████ ██████ █████ ██ ████▄ █████", inkBright},
	{"██    ██▄██ ██ ██ ██▄▄    ██   ██▄▄  ██ ██ ██ ██▄▄ ", inkFirstSeat},
	{"██ ██ ██▀██ ██ ██  ▀▀██   ██   ██▀▀  ██ ████▀ ██▀▀ ", inkShield},
	{"▀████ ██ ██ ▀███▀ ████▀   ██   ██    ██ ██ ██ █████", inkWeaver},
}

var asciiLogo = [len(logo)]span{
	{`  ___ _  _  ___  ___ _____ ___ ___ ___ ___ `, inkBright},
	{` / __| || |/ _ \/ __|_   _| __|_ _| _ \ __|`, inkFirstSeat},
	{`| (_ | __ | (_) \__ \ | | | _| | ||   / _| `, inkShield},
	{` \___|_||_|\___/|___/ |_| |_| |___|_|_\___|`, inkWeaver},
}

// titleRows returns the game's name, with the logo if that leaves so many rows spare.
func titleRows(c *canvas, area rect, spare int) []span {
	name := span{"GHOSTFIRE: two ships, one fight", inkText}
	art := asciiLogo
	if c.Unicode {
		art = logo
	}
	if area.height < len(art)+2+spare || area.width < textWidth(art[0].text) {
		return []span{name}
	}
	return append(art[:], span{}, name)
}

// drawRows centres a block of rows. If it is too tall, its end is lost.
func drawRows(c *canvas, area rect, rows []span) {
	block := area.centred(area.width, len(rows))
	for i, row := range rows {
		c.writeCentred(block, block.y+i, row)
	}
}

// drawNotice stands near the bottom, clear of the banners, the title and the invite.
func drawNotice(c *canvas, area rect, notice string) {
	if notice == "" {
		return
	}
	rows := wrapRows(notice, area.width-2, inkAlarm)
	top := max(area.y, area.bottom()-2-len(rows))
	for i, row := range rows {
		c.writeCentred(area, top+i, span{" " + row.text + " ", row.ink})
	}
}

func drawTooSmall(grid *term.Grid, window term.Size) {
	c := &canvas{grid}
	text := fmt.Sprintf("Terminal too small: %dx%d. Ghostfire needs %dx%d, and is best from 80x24.", window.Columns, window.Rows, term.MinColumns, term.MinRows)
	drawRows(c, c.bounds(), wrapRows(text, c.Size.Columns, inkWarning))
}
