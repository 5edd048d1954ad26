package render

import (
	"fmt"

	"ghostfire/render/term"
	"ghostfire/world"
)

var logo = [...]span{
	{"▄████ ██ ██ ▄███▄ ▄████ ██████ █████ ██ ████▄ █████", inkBright},
	{"██    ██▄██ ██ ██ ██▄▄    ██   ██▄▄  ██ ██ ██ ██▄▄ ", inkMine},
	{"██ ██ ██▀██ ██ ██  ▀▀██   ██   ██▀▀  ██ ████▀ ██▀▀ ", inkShield},
	{"▀████ ██ ██ ▀███▀ ████▀   ██   ██    ██ ██ ██ █████", inkWeaver},
}

var asciiLogo = [len(logo)]span{
	{`  ___ _  _  ___  ___ _____ ___ ___ ___ ___ `, inkBright},
	{` / __| || |/ _ \/ __|_   _| __|_ _| _ \ __|`, inkMine},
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

func drawLobby(c *canvas, area rect, scene *Scene) {
	prompt := "Waiting for a partner. Press any key to start with a bot."
	if scene.View.Seat == world.NoSeat {
		prompt = "Waiting for the players."
	}
	rows := append(inviteRows(scene.Invite, area.width), span{})
	rows = append(rows, wrapRows(prompt, area.width, inkWarning)...)
	if len(rows)+2 <= area.height {
		rows = append(append(titleRows(c, area, len(rows)+1), span{}), rows...)
	}
	drawRows(c, area, rows)
}

// drawInvite hides the game: a line can be copied only while nothing moves beside it.
func drawInvite(c *canvas, area rect, invite []string) {
	rows := inviteRows(invite, area.width)
	drawRows(c, area, append(rows, span{}, span{"The game goes on. Press I to return.", inkWarning}))
}

// inviteRows pads the lines to one width, so that they are centred as a block.
func inviteRows(invite []string, width int) (rows []span) {
	widest := 0
	for _, text := range invite {
		for _, row := range wrapRows(text, width, inkBright) {
			rows = append(rows, row)
			widest = max(widest, textWidth(row.text))
		}
	}
	for i := range rows {
		rows[i].text += fmt.Sprintf("%*s", widest-textWidth(rows[i].text), "")
	}
	return rows
}

func drawGameOver(c *canvas, area rect, view *world.View) {
	round := &view.Round
	rows := []span{
		{"GAME OVER", inkDanger}, {},
		{fmt.Sprintf("Wave %d, team score %d", round.Wave, round.TeamScore()), inkBright},
	}
	for seat := range world.Seat(world.Seats) {
		name := shorten(pilotName(round.Pilots[seat], seat), maxNameCells)
		rows = append(rows, span{fmt.Sprintf("%s %*d", name, 23-textWidth(name), round.Scores[seat]), crewLookOf(view, seat).trim})
	}
	if view.Seat != world.NoSeat {
		rows = append(rows, span{}, span{"Press Enter to play again", inkWarning})
	}
	frame := area.centred(38, len(rows)+4)
	c.box(frame, inkText)
	drawRows(c, frame, rows)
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
