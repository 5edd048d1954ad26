package render

import "fmt"

// helpRow is a sample or a key, and what it means.
type helpRow struct {
	sample span
	about  string
}

// drawHelp lists the keys, and beside them the legend if there is room.
func drawHelp(c *canvas, area rect, held bool) {
	const keysWidth, legendWidth = 46, 33
	keys, legend := keyRows(held), legendRows()
	page := area.centred(keysWidth+legendWidth, max(len(keys), len(legend))+1)
	drawHelpColumn(c, page, "KEYS (the game goes on)", 13, keys)
	if page.width == keysWidth+legendWidth {
		drawHelpColumn(c, rect{page.x + keysWidth, page.y, legendWidth, page.height}, "LEGEND", 7, legend)
	}
}

func drawHelpColumn(c *canvas, area rect, heading string, indent int, rows []helpRow) {
	c.write(area, area.y, span{heading, inkWarning})
	for i, row := range rows {
		gap := fmt.Sprintf("%*s", indent-textWidth(row.sample.text), "")
		c.write(area, area.y+1+i, row.sample, span{gap + row.about, inkText})
	}
}

func keyRows(held bool) []helpRow {
	row := func(keys, about string) helpRow { return helpRow{span{keys, inkBright}, about} }
	movement := "fly on, until the next key"
	if held {
		movement = "fly while the key is held"
	}
	return []helpRow{
		row("Arrows WASD", movement),
		row("HJKL", "two at once for a diagonal"),
		row("Y U B N", "diagonals; the keypad works too"),
		row("Space", "stop"),
		row("F or Z", "lock the heading, to strafe"),
		row("E or X", "burst: a ring of shots"),
		row("R or C", "laser: leaps between enemies"),
		row("Tab", "network panel"),
		row("I", "invite, on the host"),
		row("? or Esc", "close this page"),
		row("Q or Ctrl-C", "quit"),
		{},
		row("Your gun", "fires by itself, straight ahead."),
		row("Your ship", "is hit in its middle cell only."),
		row("A shield", "refills while you are not hit."),
		row("A boss", "takes double damage while its"),
		row("", "shield is broken."),
		row("Revive", "a partner by flying close."),
	}
}

func legendRows() []helpRow {
	rows := []helpRow{
		{span{"(▲)", inkMyShip}, "you, with a shield"},
		{span{"-△-", inkPartner}, "your partner, without"},
		{span{"{▲}", inkMine}, "safe for a moment"},
		{span{"X  Z", inkPartner}, "down, disconnected"},
		{span{"↑  +", inkMine}, "heading, locked heading"},
		{span{"•  °", inkMyShot}, "your shots"},
		{span{"●  ◆", inkDanger}, "enemy shots: dodge"},
		{span{"!  :", inkWarning}, "about to fire, and where"},
		{span{":░█", inkDanger}, "a beam: leave its line"},
	}
	for _, look := range looks {
		if look.about != "" {
			rows = append(rows, helpRow{span{look.small, look.ink}, look.about})
		}
	}
	return rows
}
