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

func keyRow(keys, about string) helpRow { return helpRow{span{keys, inkBright}, about} }

func keyRows(held bool) []helpRow {
	movement := "fly on, until the next key"
	if held {
		movement = "fly while the key is held"
	}
	return []helpRow{
		keyRow("Arrows WASD", movement),
		keyRow("HJKL", "two at once for a diagonal"),
		keyRow("Y U B N", "diagonals; the keypad works too"),
		keyRow("Space", "stop"),
		keyRow("F or Z", "lock the heading, to strafe"),
		keyRow("E or X", "burst: a ring of shots"),
		keyRow("R or C", "laser: leaps between enemies"),
		keyRow("Tab", "network panel"),
		keyRow("I", "invite, on the host"),
		keyRow("? or Esc", "close this page"),
		keyRow("Ctrl-K", "held keys on or off, as in kitty"),
		keyRow("Q then Y", "quit; so does Ctrl-C"),
		{},
		keyRow("Your gun", "fires by itself, straight ahead."),
		keyRow("Your ship", "is hit in its middle cell only."),
		keyRow("A shield", "refills while you are not hit."),
		keyRow("A boss", "takes double damage while its"),
		keyRow("", "shield is broken."),
		keyRow("Revive", "a partner by flying close."),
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
