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
func (card *textCard) drawUnderTitle() {
	logo, body := asciiLogo, card.rows
	if card.area.grid.Unicode {
		logo = unicodeLogo
	}
	card.rows = nil     // the title goes first, and the body is appended again below
	const titleRows = 2 // the blank row and the name below the logo
	if card.area.height >= len(logo)+titleRows+len(body) && card.width >= len(text(logo[0])) {
		for i, row := range logo {
			card.add(priorityBlank, logoStyles[i], row)
		}
		card.add(priorityBlank)
	}
	card.add(priorityBlank, "GHOSTFIRE: two ships, one fight")
	card.rows = slices.Concat(card.rows, body)
	card.drawText(card.area)
}

// drawTooSmall asks the user for a larger window.
func drawTooSmall(grid *term.Grid, window term.Size) {
	const format = "Terminal too small: %dx%d. Enlarge it to at least %dx%d, or ideally 80x24."
	card := textCard{width: grid.Size.Columns}
	card.addWrapped(priorityHigh, styleWarning, fmt.Sprintf(format, window.Columns, window.Rows, term.MinColumns, term.MinRows))
	card.drawText(newCanvas(grid))
}

// drawNotice highlights a message near the bottom of the canvas, clear of the banners, the title and the invite. The
// message is wrapped, and each row is padded with a space at both ends.
func drawNotice(c canvas, notice string) {
	if notice == "" {
		return
	}
	rows := text(styleAlarm, notice).wrap(c.width - 2)
	top := max(0, c.height-2-len(rows)) // leave two rows free below the message
	for i, row := range rows {
		c.writeCentred(top+i, text(styleAlarm, " ", row, " "))
	}
}

// notReady is the longest text that readiness returns.
const notReady = "not ready"

// drawLobby draws the players and the invite. It has no border, which would be copied along with the invite.
func (s *Scene) drawLobby(c canvas) {
	const labelWidth = maxNameWidth + 3 // an icon and a name, each with a space after it
	card := s.newCard(c, c.width)
	card.add(priorityBlank)
	card.add(priorityLow, "Difficulty: ", styleBright, s.Round.Difficulty.String())
	for seat := range world.Seat(world.Seats) {
		style, status := s.readiness(seat)
		if s.Round.Players[seat].Presence == world.Vacant {
			style, status = styleText, "seat open"
		}
		card.add(priorityMedium, s.seatLabel(seat, labelWidth).add(style, status).padTo(labelWidth+len(notReady), style))
	}
	card.gap()
	card.addJoinLines()
	prompt := "Press Enter when you are ready."
	if s.isPlayer() && s.Round.Players[world.PartnerOf(s.Seat)].Presence == world.Vacant {
		prompt = "Waiting for a partner. Press Enter to start with a bot."
	}
	card.addChatAndPrompt(prompt, "Waiting for the players to be ready.")
	card.drawUnderTitle()
}

// addJoinLines adds the invite or the instructions for rejoining, as a left-aligned block. The first line is what the
// user must copy, so it is the last to be dropped if the card is too tall.
func (card *textCard) addJoinLines() {
	start := len(card.rows)
	for i, joinLine := range card.joinLines() {
		priority := priorityLow
		if i == 0 {
			priority = priorityHigh
		} else if joinLine == "" {
			priority = priorityBlank
		}
		card.addWrapped(priority, styleBright, joinLine)
	}
	// Rows are centred, so padding them to one width lines up their left ends.
	block := card.rows[start:]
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
// player's ship is not in, so that the player can find the ship. reportsReleases says that the terminal reports key releases.
func (s *Scene) drawCountdown(c canvas, reportsReleases bool) {
	card := s.newCard(c, narrowCard)
	if s.isPlayer() {
		card.add(priorityHigh, styleBanner, " GET READY  ", s.secondsLeft(), " ")
		card.addControls(reportsReleases)
	} else {
		card.add(priorityHigh, styleBanner, " The fight starts in ", s.secondsLeft(), " ")
	}
	card.addChat()
	card.width = maxWidth(card.rows)

	// Use the upper half of the arena, or the lower half if the ship is in the upper half.
	top, height := reservedRows/2, (c.height-reservedRows+1)/2
	if ship := s.ShipSprite(s.Seat); ship != nil && ship.Pos.Y < worldSize.Y/2 {
		top = c.height - 1 - height
	}
	half := c.rows(top, height)
	card.fit(height - 1)
	// Draw a box if there is room, and otherwise only blank the background.
	if boxWidth, boxHeight := card.width+2*cardMargin, len(card.rows)+borderRows; boxWidth <= c.width && boxHeight <= height {
		half.centred(boxWidth, boxHeight).box(styleText)
	} else {
		half.centred(card.width+2, len(card.rows)).clear()
	}
	card.drawText(half)
}

// addControls adds a short reminder of how to fly and fire on the player's device. Unless the terminal reports key
// releases, it explains how to stop.
func (card *textCard) addControls(reportsReleases bool) {
	if card.Device == Touchscreen {
		card.add(priorityHigh, styleBright, "Drag anywhere to fly")
	} else {
		card.add(priorityHigh, text().addHints(mainKeyHints, card.width))
		card.add(priorityMedium, text().addHints(otherKeyHints, card.width))
		if !reportsReleases {
			card.add(priorityMedium, "You keep flying until you press ", styleBright, "Space")
		}
	}
	card.add(priorityLow, "Your gun aims and fires by itself")
}

// drawPause says who paused the game, and how to resume it.
func (s *Scene) drawPause(c canvas) {
	card := s.newCard(c, narrowCard)
	card.add(priorityHigh, styleBanner, " PAUSED ")
	card.gap()
	switch by := s.Round.PausedBy; by {
	case world.NoSeat:
		card.add(priorityHigh, "The game paused while everyone was away")
	case s.Seat:
		card.add(priorityHigh, "You paused the game")
	default:
		card.add(priorityHigh, s.name(by), " paused the game")
	}
	prompt := "Press P or Enter to resume"
	if s.Device == Touchscreen {
		prompt = "Press Enter to resume"
	}
	card.addChatAndPrompt(prompt, "Either player can resume")
	card.drawBoxed()
}

// drawPerkMenu draws the menu between two sectors of the campaign, in which each player picks a perk (an upgrade). It
// shows the perks offered to the viewer, what the other players have picked, and the next sector.
func (s *Scene) drawPerkMenu(c canvas) {
	card := s.newCard(c, wideCard)
	if s.Round.Sector > 0 {
		card.add(priorityMedium, stylePickup, " SECTOR ", s.Round.Sector, " CLEARED ")
	} else {
		card.add(priorityMedium, stylePickup, " BOSS DESTROYED ")
	}
	prompt := "The players are picking (%d s left)"
	if s.isPlayer() {
		own := &s.Round.Seats[s.Seat]
		card.addOffers(own)
		switch {
		case own.Offers[0] == world.NoPerk: // the player already has every perk
			prompt = "Next fight in %d s"
		case own.Picked != world.NoPerk: // the pick can be changed until the time is up
			prompt = "Press a number to change (%d s left)"
		default:
			prompt = "Press a perk's number (%d s left)"
		}
	}
	card.gap()
	for seat := range world.Seat(world.Seats) {
		if seat != s.Seat {
			card.addPickStatus(seat)
		}
	}
	if s.Round.Sector != 0 {
		card.addNextSector()
	}
	card.gap()
	card.addChat()
	card.add(priorityHigh, styleWarning, fmt.Sprintf(prompt, s.secondsLeft()))
	card.drawBoxed()
}

// addOffers lists the perks offered to a seat: as a table on a wide card, and as paragraphs on a narrower card. Each
// perk starts with its number key, or with arrows if it is the current pick. After a pick, the other perks are dimmed.
func (card *textCard) addOffers(seat *world.SeatState) {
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
		card.gap()
		prefix := text(keyStyle, key, style, " ")
		if card.width == wideCard { // one row of the table
			card.addLeft(priorityHigh, prefix.add(style, perk.String()).padTo(nameColumnWidth, style), perk.Description())
			continue
		}
		// A paragraph, whose later rows are indented and are dropped first if the card is too tall.
		rows := text(style, perk.String(), ": ", perk.Description()).wrap(card.width - len(prefix))
		card.addLeft(priorityHigh, prefix, rows[0])
		for _, row := range rows[1:] {
			card.addLeft(priorityMedium, "    ", row)
		}
	}
}

// addPickStatus adds a row that says which perk a seat's player has picked, or that the player is still picking or has
// none left to pick. A watcher also gets the perk's description, if it fits.
func (card *textCard) addPickStatus(seat world.Seat) {
	name, state := card.name(seat), &card.Round.Seats[seat]
	switch {
	case state.Offers[0] == world.NoPerk:
		card.add(priorityMedium, name, " has every perk")
	case state.Picked == world.NoPerk:
		card.add(priorityMedium, name, " is picking")
	default:
		row := name.add(" picked ", styleBright, state.Picked.String())
		if described := row.add(": ", state.Picked.Description()); !card.isPlayer() && len(described) <= card.width {
			row = described
		}
		card.add(priorityMedium, row)
	}
}

// addNextSector names the next sector and the enemy that it introduces.
func (card *textCard) addNextSector() {
	nextRound := card.Round // a copy
	nextRound.Sector++
	card.gap()
	card.add(priorityLow, "Next: sector ", nextRound.Sector, ", ", styleBright, nextRound.SectorName())
	enemy := &sprites[nextRound.SectorEnemy()]
	row := text(enemy.style, enemy.description(card.area.hasLargeArena()))
	if longer := text("Look out for ", row); len(longer) <= card.width {
		row = longer
	}
	card.add(priorityLow, row)
}

// drawResults sums up a run that has been won or lost.
func (s *Scene) drawResults(c canvas) {
	card, round := s.newCard(c, narrowCard), &s.Round
	prompt, watcherPrompt := "Press Enter to play again", "The players can play again"
	if round.State == world.Won {
		card.add(priorityHigh, stylePickup, " VICTORY ")
		card.add(priorityLow, "All ", int32(world.Sectors), " sectors are clear")
		prompt, watcherPrompt = "Press Enter for endless mode", "The players can start endless mode"
	} else {
		card.add(priorityHigh, styleAlarm, " GAME OVER ")
	}
	if cause := round.Result.Cause.String(); cause != "" {
		card.addWrapped(priorityMedium, strings.ToUpper(cause[:1]), cause[1:]) // what downed the last ship, capitalised
	}
	card.gap()
	// How far the players got, and in what time.
	reached := text(styleBright, "Sector ", round.Sector, ", ", round.SectorName(), ",")
	if round.Sector == 0 { // outside the campaign, only a boss fight can end
		reached = text(styleBright, "Boss ", max(1, round.Wave))
	}
	seconds := round.Result.Time / world.Second // the time is in ticks
	card.addWrapped(priorityMedium, reached, styleBright, fmt.Sprintf(" in %d:%02d on %s", seconds/60, seconds%60, round.Difficulty))
	card.addTeamScore()
	card.gap()
	card.addResultTable()
	card.addChatAndPrompt(prompt, watcherPrompt)
	card.drawBoxed()
}

// addTeamScore adds the team's score and compares it with the best score. A run without a human player sets no record.
// On a tie or a lower score it shows the best score, and otherwise announces a new best.
func (card *textCard) addTeamScore() {
	// A bot flies every vacant seat, and with card.Bot also the viewer's seat.
	hasHuman := false
	for seat, player := range card.Round.Players {
		ownBot := card.Bot && world.Seat(seat) == card.Seat
		hasHuman = hasHuman || player.Presence != world.Vacant && !ownBot
	}
	score, best := card.Round.TeamScore(), card.Round.Best
	row := text("Team score ", styleBright, score)
	switch {
	case !hasHuman || best == world.NoRecord:
		card.add(priorityHigh, row, " (bot run: no record)")
	case score <= best || score == 0:
		card.add(priorityHigh, row, ", best ", best)
	case best > 0:
		card.add(priorityHigh, row, styleWarning, "  NEW BEST", styleText, ", was ", best)
	default:
		card.add(priorityHigh, row, styleWarning, "  NEW BEST")
	}
}

// addResultTable adds each player's score, kills, revivals and readiness. The names get whatever width is left over.
func (card *textCard) addResultTable() {
	gutter := " "
	if card.width == narrowCard {
		gutter = "  "
	}
	headings := []string{" score", "kills", "revivals"} // a score may have six digits
	columns := [][world.Seats]int32{card.Round.Scores, card.Round.Result.Kills, card.Round.Result.Revivals}
	header := gutter + strings.Join(headings, gutter)
	labelWidth := card.width - len(header+gutter+notReady)
	card.addLeft(priorityMedium, text().padTo(labelWidth, styleText), header)
	for seat := range world.Seat(world.Seats) {
		row := card.seatLabel(seat, labelWidth)
		for i, column := range columns {
			row = row.addRight(column[seat], len(gutter+headings[i]), styleBright)
		}
		style, status := card.readiness(seat)
		card.addLeft(priorityHigh, row, gutter, style, status)
	}
}

// addChat adds each player's current preset message (callout), or else that player's last chat line. If a message
// wraps, its later rows are the first to be dropped from a card that is too tall.
func (card *textCard) addChat() {
	for seat := range world.Seat(world.Seats) {
		state := &card.Round.Seats[seat]
		message := cmp.Or(state.Callout.String(), state.Chat)
		if message == "" {
			continue
		}
		priority := priorityMedium
		for _, row := range card.name(seat).add(skins[seat].bright, ": ", message).wrap(card.width) {
			card.add(priority, row)
			priority = priorityLow
		}
	}
}

// addChatAndPrompt ends a card with the chat and with what to do next. A player who is ready
// is told who the game is waiting for instead, and a watcher gets watcherPrompt.
func (card *textCard) addChatAndPrompt(prompt, watcherPrompt string) {
	card.gap()
	card.addChat()
	card.gap()
	switch {
	case !card.isPlayer():
		card.addWrapped(priorityHigh, styleWarning, watcherPrompt)
	case card.Round.Seats[card.Seat].Ready:
		card.addWrapped(priorityHigh, text(styleWarning, "Waiting for ").addName(&card.Round, world.PartnerOf(card.Seat), maxNameWidth, styleWarning))
	default:
		card.addWrapped(priorityHigh, styleWarning, prompt)
	}
}

// name returns the name of a seat's player in the seat's colour.
func (s *Scene) name(seat world.Seat) line {
	return line{}.addName(&s.Round, seat, maxNameWidth, skins[validSeat(seat)].bright)
}

// seatLabel returns a seat's ship icon and player name, padded to the width of a table's first column.
func (s *Scene) seatLabel(seat world.Seat, width int) line {
	skin := skinOf(s.Seat, seat)
	const iconAndSpaces = 3
	return text(skin.bright, skin.icon, " ").addName(&s.Round, seat, width-iconAndSpaces, skin.bright).padTo(width, skin.bright)
}

// readiness returns a label, and its style, that says whether a seat's player is ready, not ready or away. A bot plays
// a vacant seat, and is always ready.
func (s *Scene) readiness(seat world.Seat) (style styleID, label string) {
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
