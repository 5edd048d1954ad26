package render

import (
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

const (
	// quitPrompt asks for a key other than Q, because Q is next to WASD and repeats when held.
	quitPrompt = "Quit? Press Y"
	// quitPromptDuration is long enough to read the prompt and find the key.
	quitPromptDuration = 4 * time.Second
	// noRound is the value of gamePage.state until the client has received a round.
	noRound = world.StateCount
	// maxHints is the most hints that the bottom row shows during a game.
	maxHints = 7
)

// gamePage is the [term.Page] of a player or a watcher.
type gamePage struct {
	Scene // of the last frame
	game  Game
	state world.RoundState // of the last frame, or noRound

	steering        steering
	aimLocked       bool
	quitPromptUntil time.Time
	chat            chatField
	onTyping        func(bool) // Options.Typing
	wasTyping       bool       // the value last passed to onTyping

	overlay overlay
	panel   networkPanel
	banners banners
}

// overlay is the help or the invite. It covers the arena only while the fight is stopped. The zero value is closed.
type overlay struct {
	command     command // commandHelp or commandInvite while the overlay is open
	page, pages int     // of help in a small window; pages is set when the overlay is drawn
	pausedGame  bool    // the overlay has paused the game, so closing it resumes the game
	pausedAgain bool    // the game resumed while the overlay was open, and the overlay paused it again
}

// isOpen reports whether the help or the invite is showing.
func (o *overlay) isOpen() bool { return o.command != noCommand }

// hasNextPage reports whether more help follows the page that is showing.
func (o *overlay) hasNextPage() bool { return o.page+1 < o.pages }

// Draw fetches the current scene from the game and draws it: the fight or a menu, then the network panel and any notice
// on top, and then the bottom row. It also tells the onTyping callback when the chat field has opened or closed.
func (g *gamePage) Draw(grid *term.Grid, now time.Time, stats term.Stats) {
	body := newCanvas(grid)
	bottomRow := body.cutBottom(1)
	g.game.Scene(&g.Scene)
	g.onStateChange()
	if g.onTyping != nil && g.chat.open != g.wasTyping {
		g.wasTyping = g.chat.open
		g.onTyping(g.chat.open)
	}
	g.banners.update(&g.View, body.hasLargeArena())
	g.panel.sample(g.Network, stats, now)

	fightArea := g.drawBody(body)
	if g.panel.mode == panelFull {
		g.panel.draw(body)
	}
	notice := g.Notice
	if now.Before(g.quitPromptUntil) {
		notice = quitPrompt
	}
	drawNotice(body, notice)
	onlyKeyHints := g.drawBottomRow(bottomRow, now)
	// Banners are brief announcements, which need a row outside the arena.
	switch {
	case fightArea == canvas{}: // the fight is not shown, so the banners wait
	case onlyKeyHints && g.isPlayer():
		g.banners.draw(bottomRow, now)
	default: // use the row just below the arena, which otherwise shows only the player's weapons
		area := fightArea.arenaArea()
		g.banners.draw(fightArea.rows(area.top+area.height-fightArea.top, 1), now)
	}
}

// onStateChange does nothing unless the round's state has changed since the last frame. If it has, onStateChange adapts
// the chat field, the steering and the overlay (the help or the invite) to the new state.
func (g *gamePage) onStateChange() {
	state := g.Round.State
	if g.Round.Number == 0 { // the host has sent no round yet
		state = noRound
	}
	if state == g.state {
		return
	}
	g.state = state
	if state == world.Playing || state == noRound {
		g.chat.interrupt()
	}
	// Without key releases, the ship keeps the last direction pressed. Do not carry that direction into a new fight.
	if state == world.Countdown && !g.steering.reportsReleases && g.steering.direction() != world.Still {
		g.steering.stop()
		g.game.Steer(g.heldIntent())
	}
	switch {
	case !g.overlay.isOpen(), state == world.Paused, state == noRound: // the player is missing nothing
	case g.canPauseNow() && !g.overlay.pausedAgain:
		// The game is running while this player reads. Pause it only once, because the player may have walked away.
		intent := g.heldIntent()
		intent.Pause = true
		g.game.Steer(intent)
		g.overlay.pausedGame, g.overlay.pausedAgain = true, true
	case state != world.Playing: // close the overlay, which would hide the new menu
		g.overlay = overlay{}
	}
}

// drawBody draws everything above the bottom row: the title, the lobby, the fight, or an overlay (the help or the
// invite). It returns the canvas on which it drew the fight, or a zero canvas if the fight is not shown.
func (g *gamePage) drawBody(c canvas) (fightArea canvas) {
	switch {
	case g.overlay.isOpen() && g.fighting() && !g.hasPauseControl(): // the fight goes on, so keep it in sight
		fightArea = g.drawOverlayBeside(c)
		g.drawRound(fightArea)
	case g.overlay.isOpen() && g.state != world.Playing:
		g.drawOverlay(c)
	case g.state == noRound: // still connecting, so show only the title
		g.newCard(c, c.width).drawUnderTitle()
	case g.state == world.Lobby:
		g.drawLobby(c)
	default:
		fightArea = c
		g.drawRound(fightArea)
	}
	return fightArea
}

// drawRound draws the arena, and over it the menu for the round's state. If the network panel asks for it, drawRound
// also marks where the host has each entity.
func (g *gamePage) drawRound(c canvas) {
	drawView(c, &g.View)
	if g.canChangeHostSettings() && g.Tuning.ShowsHostView {
		arena := newArena(c.arenaArea(), &g.View)
		arena.drawHostPositions(&g.Tuning.HostView)
	}
	switch g.state {
	case world.Countdown:
		g.drawCountdown(c, g.steering.reportsReleases)
	case world.Paused:
		g.drawPause(c)
	case world.PickingPerks:
		g.drawPerkMenu(c)
	case world.Won, world.Over:
		g.drawResults(c)
	}
}

// drawOverlay draws the help or the invite in place of the arena, and records how many pages the help has. A footer
// lists the keys that turn the page or close the overlay. In a hint, the text before the bar is the key.
func (g *gamePage) drawOverlay(c canvas) {
	overlay, body := &g.overlay, c
	footer := body.cutBottom(1)
	if overlay.command == commandInvite {
		g.joinCard(body).drawText(body)
	} else {
		overlay.pages = drawHelp(body, controlRows(g.Device, g.steering.reportsReleases), legendColumns(c, g.Seat), overlay.page)
	}
	var hints []hint
	if g.state == world.Paused {
		hints = append(hints, "PAUSED")
	}
	switch {
	case g.Device == Touchscreen && overlay.hasNextPage():
		hints = append(hints, "Help| more")
	case g.Device == Touchscreen:
		hints = append(hints, "Help| close")
	case overlay.hasNextPage():
		hints = append(hints, "Esc| close", "?| more")
	default:
		hints = append(hints, "Esc| close")
	}
	footer.drawHints(hints...)
}

// drawOverlayBeside shows the help or the invite without hiding the fight, for a viewer who cannot pause. For the help,
// it draws the legend of the sprites on the right. It draws the invite at the bottom, in at most half the height. It
// returns the canvas that is left for the fight.
func (g *gamePage) drawOverlayBeside(c canvas) canvas {
	if g.overlay.command == commandHelp {
		c, g.overlay.pages = drawLegendBeside(c, g.Seat, g.overlay.page)
		return c
	}
	card := g.joinCard(c)
	card.fit(c.height / 2)
	card.drawText(c.cutBottom(len(card.rows)))
	return c
}

// joinCard returns a block of text, as wide as the canvas, with only the invite or the instructions for rejoining.
func (g *gamePage) joinCard(c canvas) *textCard {
	card := g.newCard(c, c.width)
	card.addJoinLines()
	return card
}

// drawBottomRow draws the chat field or the key hints. It reports whether the row has only the usual hints, which a
// banner may cover. If a fight has interrupted a chat line, or the network panel is open, the row shows the hints for
// that situation instead.
func (g *gamePage) drawBottomRow(row canvas, now time.Time) (onlyKeyHints bool) {
	switch {
	case g.chat.open:
		g.chat.draw(row)
	case g.chat.stillTyping(now):
		row.drawHints("Message not sent.", "Esc| stop typing")
	case g.panel.mode != panelClosed:
		row.drawHints(g.panel.hints(&g.Scene)...)
	default:
		g.drawKeyHints(row)
		return true
	}
	return false
}

// drawKeyHints lists the keys that are useful in the current state. In a hint, the text before the bar is the key,
// which is highlighted.
func (g *gamePage) drawKeyHints(row canvas) {
	hints := make([]hint, 0, maxHints)
	switch {
	case g.state == noRound: // still connecting, so there is nothing to steer
	case !g.isPlayer():
		hints = append(hints, "WATCHING")
	case g.Device == Touchscreen:
		hints = append(hints, "Drag| to fly", "Lift| to stop")
	case g.state != world.Playing:
		hints = append(hints, "T| chat")
	case g.steering.reportsReleases:
		hints = append(hints, "Arrows/WASD| fly while held")
	default:
		hints = append(hints, "Arrows| steer", "Space| stop")
	}
	if g.Device != Touchscreen { // a touchscreen has buttons for the rest
		if g.canPauseNow() {
			hints = append(hints, "P| pause")
		}
		if len(g.ResumeHelp) > 0 {
			hints = append(hints, "I |how to rejoin")
		} else if len(g.Invite) > 0 {
			hints = append(hints, "I |invite")
		}
		hints = append(hints, "Tab| net", "?| help", "Q| quit")
	}
	row.drawHints(hints...)
}

// WakeAt returns when the page needs a Wakeup event, or zero for never. The steering uses the event to leave a diagonal
// a moment after one of its two keys was released.
func (g *gamePage) WakeAt() time.Time { return g.steering.delayedTurnAt }

// Handle offers an event to the chat field, then to the quit prompt, and then to the game. While the quit prompt is
// showing, Y quits and any other key dismisses the prompt.
func (g *gamePage) Handle(e term.Event, now time.Time) term.Reaction {
	if g.chat.handle(e, now, g.game.Say) {
		return term.Redraw
	}
	if e.Kind != term.KeyPress || !now.Before(g.quitPromptUntil) { // not an answer to the quit prompt
		return g.handleGameEvent(e, now)
	}
	if e.Key == 'y' || e.Physical == 'y' { // by its label, or by its position on a US keyboard
		return term.Quit
	}
	g.quitPromptUntil = time.Time{}
	if g.Round.State == world.Playing || commands[e.Physical] == commandQuit {
		// An accidental Q in a fight must not swallow the next key, and a second Q shows the prompt again.
		g.handleGameEvent(e, now)
	}
	return term.Redraw
}

// handleGameEvent applies an event to the steering and the key bindings. If that changes the player's intent (the
// controls to apply to the ship), it sends the new intent to the game. It asks for a redraw if a command ran or the
// intent changed.
func (g *gamePage) handleGameEvent(e term.Event, now time.Time) term.Reaction {
	key, previousIntent := bindingKey(e), g.heldIntent()
	g.steering.handle(e, now)
	intent, reaction := g.heldIntent(), term.Continue
	if e.Kind == term.KeyPress {
		if key >= '1' && key <= '0'+world.CalloutCount { // sends a preset message, or picks a perk
			intent.Number = int(key - '0')
		} else if command := commands[key]; command != noCommand {
			g.runCommand(command, &intent, now)
			reaction = term.Redraw
		}
	}
	if intent != previousIntent {
		g.game.Steer(intent)
		reaction = term.Redraw
	}
	return reaction
}

// heldIntent returns the controls that last between key presses: the direction of flight and the aim lock.
func (g *gamePage) heldIntent() world.Intent {
	return world.Intent{Move: g.steering.direction(), Lock: g.aimLocked}
}

// runCommand runs the command that a key is bound to. It changes the page itself, or sets fields of intent, which the
// caller sends to the game. Intent.Start means "ready" in a menu, and "resume" during a pause.
func (g *gamePage) runCommand(command command, intent *world.Intent, now time.Time) {
	paused := g.Round.State == world.Paused
	switch command {
	case commandLock:
		g.aimLocked = !g.aimLocked
		intent.Lock = g.aimLocked
	case commandBurst:
		intent.Burst = true
	case commandLaser:
		intent.Laser = true
	case commandStart:
		intent.Start = paused || g.Round.State.AwaitsReady()
	case commandPause: // the same key pauses and resumes
		intent.Pause, intent.Start = g.canPauseNow(), paused
	case commandChat:
		g.openChat(now)
	case commandHelp, commandInvite, commandClose:
		intent.Pause, intent.Start = g.toggleOverlay(command)
	case commandNetwork:
		g.panel.mode = (g.panel.mode + 1) % panelModeCount
	case commandQuit:
		g.quitPromptUntil = now.Add(quitPromptDuration)
	default:
		g.changeHostSetting(command)
	}
	if intent.Start {
		g.overlay = overlay{} // otherwise the overlay would pause the game again
	}
}

// openChat opens the chat field. During a fight, it tells the player when chat is possible instead.
func (g *gamePage) openChat(now time.Time) {
	switch {
	case !g.isPlayer(): // a watcher cannot chat
	case g.Round.State != world.Playing:
		g.chat = chatField{open: true, lastKeyAt: now}
		g.overlay = overlay{}
	case g.Bot: // a player whose ship a bot flies cannot pause
		g.banners.insert(queueFront, styleBanner, "You can chat between fights")
	default:
		g.banners.insert(queueFront, styleBanner, "To chat, pause first: P, then T")
	}
}

// toggleOverlay opens the overlay (the help or the invite), turns its page, or closes it. The result pause is true if
// the game should pause because an overlay has opened. The result resume is true if the overlay that paused the game
// has closed.
func (g *gamePage) toggleOverlay(command command) (pause, resume bool) {
	before := g.overlay
	switch {
	case command == commandInvite && len(g.joinLines()) == 0: // there is no invite to show
		return false, false
	case command == commandClose && !before.isOpen(): // Escape closes the network panel instead
		g.panel.mode = panelClosed
		return false, false
	case command == before.command && before.hasNextPage(): // the same key again turns the page
		g.overlay.page++
	case command == before.command, command == commandClose:
		g.overlay = overlay{}
		// Resume only if the overlay paused the game, and this player's pause is still in effect.
		return false, before.pausedGame && g.Round.State == world.Paused && g.Round.PausedBy == g.Seat
	default: // open the overlay, or switch between the help and the invite
		g.overlay = overlay{command: command}
	}
	g.panel.mode = panelClosed
	pause = g.canPauseNow()
	g.overlay.pausedGame = before.pausedGame || pause
	return pause, false
}

// canChangeHostSettings reports whether the keys that change the host's settings work. They work only while
// the network panel is open, so that a stray key next to WASD cannot degrade the link.
func (g *gamePage) canChangeHostSettings() bool { return g.panel.mode != panelClosed && g.Tuner != nil }

// changeHostSetting runs a command that changes a setting of the host in this process: the emulated network link, the sync profile,
// or the marks that show the host's positions. It does nothing unless the network panel is open.
func (g *gamePage) changeHostSetting(command command) {
	switch {
	case !g.canChangeHostSettings():
	case command == commandLink:
		g.Tuner.NextLink()
	case command == commandProfile:
		g.Tuner.NextProfile()
	case command == commandHostView:
		g.Tuner.ToggleHostView()
	}
}
