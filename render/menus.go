package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"ghostfire/render/term"
	"ghostfire/world"
)

// The rows of the logo, and their styles.
var (
	unicodeLogo = []string{
		"▄████ ██ ██ ▄███▄ ▄████ ██████ █████ ██ ████▄ █████",
		"██    ██▄██ ██ ██ ██▄▄    ██   ██▄▄  ██ ██ ██ ██▄▄ ",
		"██ ██ ██▀██ ██ ██  ▀▀██   ██   ██▀▀  ██ ████▀ ██▀▀ ",
		"▀████ ██ ██ ▀███▀ ████▀   ██   ██    ██ ██ ██ █████",
	}
	asciiLogo = []string{
		`  ___ _  _  ___  ___ _____ ___ ___ ___ ___ `,
		` / __| || |/ _ \/ __|_   _| __|_ _| _ \ __|`,
		`| (_ | __ | (_) \__ \ | | | _| | ||   / _| `,
		` \___|_||_|\___/|___/ |_| |_| |___|_|_\___|`,
	}
	logoStyles = []styleID{styleBright, styleFirstSeat, styleShield, styleWeaver}
)

// drawUnderTitle draws the card without a border, below the game's name. The logo is included if there is room for it.
func (k *card) drawUnderTitle() {
	logo, body := asciiLogo, k.rows
	if k.area.grid.Unicode {
		logo = unicodeLogo
	}
	k.rows = nil
	if k.area.height >= len(logo)+2+len(body) && k.width >= len(text(logo[0])) {
		for i, row := range logo {
			k.add(spacing, logoStyles[i], row)
		}
		k.add(spacing)
	}
	k.add(spacing, "GHOSTFIRE: two ships, one fight")
	k.rows = slices.Concat(k.rows, body)
	k.drawText(k.area)
}

// drawTooSmall asks the user for a larger window.
func drawTooSmall(grid *term.Grid, window term.Size) {
	const format = "Terminal too small: %dx%d. Enlarge it to at least %dx%d, or ideally 80x24."
	k := card{width: grid.Size.Columns}
	k.addWrapped(essential, styleWarning, fmt.Sprintf(format, window.Columns, window.Rows, term.MinColumns, term.MinRows))
	k.drawText(newCanvas(grid))
}

// drawNotice highlights a message near the bottom of the canvas, clear of the banners, the title and the invite.
func drawNotice(c canvas, notice string) {
	if notice == "" {
		return
	}
	rows := text(styleAlarm, notice).wrap(c.width - 2)
	top := max(0, c.height-2-len(rows))
	for i, row := range rows {
		c.writeCentred(top+i, text(styleAlarm, " ", row, " "))
	}
}

// notReady is the longest text that readiness returns.
const notReady = "not ready"

// drawLobby draws the players and the invite. It has no border, which would be copied along with the invite.
func (s *Scene) drawLobby(c canvas) {
	const labelWidth = maxNameWidth + 3 // an icon and a name, each with a space after it
	k := s.newCard(c, c.width)
	k.add(spacing)
	k.add(detail, "Difficulty: ", styleBright, s.Round.Difficulty.String())
	for seat := range world.Seat(world.Seats) {
		style, status := s.readiness(seat)
		if s.Round.Players[seat].Presence == world.Vacant {
			style, status = styleText, "seat open"
		}
		k.add(useful, s.seatLabel(seat, labelWidth).add(style, status).padTo(labelWidth+len(notReady), style))
	}
	k.gap()
	k.addJoinLines()
	prompt := "Press Enter when you are ready."
	if s.seated() && s.Round.Players[1-s.Seat].Presence == world.Vacant {
		prompt = "Waiting for a partner. Press Enter to start with a bot."
	}
	k.addChatAndPrompt(prompt, "Waiting for the players to be ready.")
	k.drawUnderTitle()
}

// addJoinLines adds the invite or the rejoin instructions as a left-aligned block. The
// first line is what the user must copy, so it is the last to be dropped.
func (k *card) addJoinLines() {
	start := len(k.rows)
	for i, s := range k.joinLines() {
		priority := detail
		if i == 0 {
			priority = essential
		} else if s == "" {
			priority = spacing
		}
		k.addWrapped(priority, styleBright, s)
	}
	block := k.rows[start:]
	width := maxWidth(block)
	for i, row := range block {
		block[i].line = row.padTo(width, styleText)
	}
}

// The keys that the countdown reminds the player of.
var (
	mainKeyHints  = []hint{"Arrows| fly", "E| burst", "R| laser"}
	otherKeyHints = []hint{"F| lock aim", "1-4| call out", "P| pause"}
)

// drawCountdown shows the seconds until the fight, and the controls. It uses the half of the arena that the
// player's ship is not in, so that the player can find the ship. heldKeys says that the terminal reports key releases.
func (s *Scene) drawCountdown(c canvas, heldKeys bool) {
	k := s.newCard(c, narrowCard)
	if s.seated() {
		k.add(essential, styleBanner, " GET READY  ", s.secondsLeft(), " ")
		k.addControls(heldKeys)
	} else {
		k.add(essential, styleBanner, " The fight starts in ", s.secondsLeft(), " ")
	}
	k.addChat()
	k.width = maxWidth(k.rows)

	top, height := reservedRows/2, (c.height-reservedRows+1)/2
	if ship := s.ShipSprite(s.Seat); ship != nil && ship.Pos.Y < worldSize.Y/2 {
		top = c.height - 1 - height
	}
	half := c.rows(top, height)
	k.fit(height - 1)
	if boxWidth, boxHeight := k.width+2*cardMargin, len(k.rows)+2; boxWidth <= c.width && boxHeight <= height {
		half.centred(boxWidth, boxHeight).box(styleText)
	} else {
		half.centred(k.width+2, len(k.rows)).clear()
	}
	k.drawText(half)
}

// addControls adds a short reminder of how to fly and fire on the player's device.
func (k *card) addControls(heldKeys bool) {
	if k.Device == Touchscreen {
		k.add(essential, styleBright, "Drag anywhere to fly")
	} else {
		k.add(essential, text().addHints(mainKeyHints, k.width))
		k.add(useful, text().addHints(otherKeyHints, k.width))
		if !heldKeys {
			k.add(useful, "You keep flying until you press ", styleBright, "Space")
		}
	}
	k.add(detail, "Your gun aims and fires by itself")
}

// drawPause says who paused the game, and how to resume it.
func (s *Scene) drawPause(c canvas) {
	k := s.newCard(c, narrowCard)
	k.add(essential, styleBanner, " PAUSED ")
	k.gap()
	switch by := s.Round.PausedBy; by {
	case world.NoSeat:
		k.add(essential, "The game paused while everyone was away")
	case s.Seat:
		k.add(essential, "You paused the game")
	default:
		k.add(essential, s.name(by), " paused the game")
	}
	prompt := "Press P or Enter to resume"
	if s.Device == Touchscreen {
		prompt = "Press Enter to resume"
	}
	k.addChatAndPrompt(prompt, "Either player can resume")
	k.drawBoxed()
}

// drawPerkMenu shows the viewer's choice of perks, what the other players have picked, and the next sector.
func (s *Scene) drawPerkMenu(c canvas) {
	k := s.newCard(c, wideCard)
	if s.Round.Sector > 0 {
		k.add(useful, stylePickup, " SECTOR ", s.Round.Sector, " CLEARED ")
	} else {
		k.add(useful, stylePickup, " BOSS DESTROYED ")
	}
	prompt := "The players are picking (%d s left)"
	if s.seated() {
		own := &s.Round.Seats[s.Seat]
		k.addOffers(own)
		switch {
		case own.Offers[0] == world.NoPerk:
			prompt = "Next fight in %d s"
		case own.Picked != world.NoPerk:
			prompt = "Press a number to change (%d s left)"
		default:
			prompt = "Press a perk's number (%d s left)"
		}
	}
	k.gap()
	for seat := range world.Seat(world.Seats) {
		if seat != s.Seat {
			k.addPickStatus(seat)
		}
	}
	if s.Round.Sector != 0 {
		k.addNextSector()
	}
	k.gap()
	k.addChat()
	k.add(essential, styleWarning, fmt.Sprintf(prompt, s.secondsLeft()))
	k.drawBoxed()
}

// addOffers lists the perks offered to a seat: as a table on a wide card, and as paragraphs on a narrower card.
func (k *card) addOffers(seat *world.SeatState) {
	const nameColumnWidth = len(" 1  Tail gun  ")
	for i, perk := range seat.Offers {
		if perk == world.NoPerk {
			continue
		}
		key, keyStyle, style := fmt.Sprintf(" %d ", i+1), styleBanner, styleBright
		if seat.Picked == perk {
			key, keyStyle = ">>>", stylePickup
		} else if seat.Picked != world.NoPerk {
			keyStyle, style = styleBright, styleText
		}
		k.gap()
		prefix := text(keyStyle, key, style, " ")
		if k.width == wideCard {
			k.addLeft(essential, prefix.add(style, perk.String()).padTo(nameColumnWidth, style), perk.Description())
			continue
		}
		rows := text(style, perk.String(), ": ", perk.Description()).wrap(k.width - len(prefix))
		k.addLeft(essential, prefix, rows[0])
		for _, row := range rows[1:] {
			k.addLeft(useful, "    ", row)
		}
	}
}

// addPickStatus says what another player has picked. A watcher also gets the perk's description, if it fits.
func (k *card) addPickStatus(seat world.Seat) {
	name, state := k.name(seat), &k.Round.Seats[seat]
	switch {
	case state.Offers[0] == world.NoPerk:
		k.add(useful, name, " has every perk")
	case state.Picked == world.NoPerk:
		k.add(useful, name, " is picking")
	default:
		row := name.add(" picked ", styleBright, state.Picked.String())
		if described := row.add(": ", state.Picked.Description()); !k.seated() && len(described) <= k.width {
			row = described
		}
		k.add(useful, row)
	}
}

// addNextSector names the next sector and the enemy that it introduces.
func (k *card) addNextSector() {
	next := k.Round
	next.Sector++
	k.gap()
	k.add(detail, "Next: sector ", next.Sector, ", ", styleBright, next.SectorName())
	enemy := &sprites[next.SectorEnemy()]
	row := text(enemy.style, enemy.description(k.area.hasLargeArena()))
	if longer := text("Look out for ", row); len(longer) <= k.width {
		row = longer
	}
	k.add(detail, row)
}

// drawResults sums up a run that has been won or lost.
func (s *Scene) drawResults(c canvas) {
	k, round := s.newCard(c, narrowCard), &s.Round
	prompt, watcherPrompt := "Press Enter to play again", "The players can play again"
	if round.State == world.Won {
		k.add(essential, stylePickup, " VICTORY ")
		k.add(detail, "All ", int32(world.Sectors), " sectors are clear")
		prompt, watcherPrompt = "Press Enter for endless mode", "The players can start endless mode"
	} else {
		k.add(essential, styleAlarm, " GAME OVER ")
	}
	if cause := round.Result.Cause.String(); cause != "" {
		k.addWrapped(useful, strings.ToUpper(cause[:1]), cause[1:])
	}
	k.gap()
	reached := text(styleBright, "Sector ", round.Sector, ", ", round.SectorName(), ",")
	if round.Sector == 0 { // outside the campaign, only a boss fight can end
		reached = text(styleBright, "Boss ", max(1, round.Wave))
	}
	seconds := round.Result.Time / world.Second
	k.addWrapped(useful, reached, styleBright, fmt.Sprintf(" in %d:%02d on %s", seconds/60, seconds%60, round.Difficulty))
	k.addTeamScore()
	k.gap()
	k.addResultTable()
	k.addChatAndPrompt(prompt, watcherPrompt)
	k.drawBoxed()
}

// addTeamScore adds the team's score and compares it with the best score. A run without a human player sets no record.
func (k *card) addTeamScore() {
	hasHuman := false
	for seat, player := range k.Round.Players {
		ownBot := k.Bot && world.Seat(seat) == k.Seat
		hasHuman = hasHuman || player.Presence != world.Vacant && !ownBot
	}
	score, best := k.Round.TeamScore(), k.Round.Best
	row := text("Team score ", styleBright, score)
	switch {
	case !hasHuman || best == world.NoRecord:
		k.add(essential, row, " (bot run: no record)")
	case score <= best || score == 0:
		k.add(essential, row, ", best ", best)
	case best > 0:
		k.add(essential, row, styleWarning, "  NEW BEST", styleText, ", was ", best)
	default:
		k.add(essential, row, styleWarning, "  NEW BEST")
	}
}

// addResultTable adds each player's score, kills, revivals and readiness. The names get whatever width is left over.
func (k *card) addResultTable() {
	gutter := " "
	if k.width == narrowCard {
		gutter = "  "
	}
	headings := []string{" score", "kills", "revivals"} // a score may have six digits
	columns := [][world.Seats]int32{k.Round.Scores, k.Round.Result.Kills, k.Round.Result.Revivals}
	header := gutter + strings.Join(headings, gutter)
	labelWidth := k.width - len(header+gutter+notReady)
	k.addLeft(useful, text().padTo(labelWidth, styleText), header)
	for seat := range world.Seat(world.Seats) {
		row := k.seatLabel(seat, labelWidth)
		for i, column := range columns {
			row = row.addRight(column[seat], len(gutter+headings[i]), styleBright)
		}
		style, status := k.readiness(seat)
		k.addLeft(essential, row, gutter, style, status)
	}
}

// addChat adds each player's current callout, or else that player's last chat line.
func (k *card) addChat() {
	for seat := range world.Seat(world.Seats) {
		state := &k.Round.Seats[seat]
		message := cmp.Or(state.Callout.String(), state.Chat)
		if message == "" {
			continue
		}
		priority := useful
		for _, row := range k.name(seat).add(skins[seat].bright, ": ", message).wrap(k.width) {
			k.add(priority, row)
			priority = detail
		}
	}
}

// addChatAndPrompt ends a card with the chat and with what to do next. A player who is ready
// is told who the game is waiting for instead, and a watcher gets watcherPrompt.
func (k *card) addChatAndPrompt(prompt, watcherPrompt string) {
	k.gap()
	k.addChat()
	k.gap()
	switch {
	case !k.seated():
		k.addWrapped(essential, styleWarning, watcherPrompt)
	case k.Round.Seats[k.Seat].Ready:
		k.addWrapped(essential, text(styleWarning, "Waiting for ").addName(&k.Round, 1-k.Seat, maxNameWidth, styleWarning))
	default:
		k.addWrapped(essential, styleWarning, prompt)
	}
}

// name returns the name of a seat's player in the seat's colour.
func (s *Scene) name(seat world.Seat) line {
	return line{}.addName(&s.Round, seat, maxNameWidth, skins[seat&1].bright)
}

// seatLabel returns a seat's ship icon and player name, padded to the width of a table's first column.
func (s *Scene) seatLabel(seat world.Seat, width int) line {
	skin := skinOf(s.Seat, seat)
	return text(skin.bright, skin.icon, " ").addName(&s.Round, seat, width-3, skin.bright).padTo(width, skin.bright)
}

// readiness says whether a seat is ready, not ready or away. A bot is always ready.
func (s *Scene) readiness(seat world.Seat) (styleID, string) {
	switch presence := s.Round.Players[seat].Presence; {
	case presence == world.Away:
		return styleText, "away"
	case presence == world.Vacant, s.Round.Seats[seat].Ready:
		return styleBright, "READY"
	}
	return styleText, notReady
}

// secondsLeft returns the time until the countdown or the perk menu ends, rounded up. It is at
// least 1, because the client may pass the deadline before it hears of the new state.
func (s *Scene) secondsLeft() int32 {
	return max(1, int32(math.Ceil(float64(world.FracTick(s.Round.Deadline)-s.Time)/world.TickRate)))
}
