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

func (o *overlay) isOpen() bool      { return o.command != noCommand }
func (o *overlay) hasNextPage() bool { return o.page+1 < o.pages }

// Draw fetches the current scene from the game and draws it.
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

	fight := g.drawBody(body)
	if g.panel.mode == panelFull {
		g.panel.draw(body)
	}
	notice := g.Notice
	if now.Before(g.quitPromptUntil) {
		notice = quitPrompt
	}
	drawNotice(body, notice)
	coverable := g.drawBottomRow(bottomRow, now)
	switch {
	case fight == canvas{}:
	case coverable && g.seated():
		g.banners.draw(bottomRow, now)
	default: // use the arena's lower wall, which shows only the player's weapons
		area := fight.arenaArea()
		g.banners.draw(fight.rows(area.top+area.height-fight.top, 1), now)
	}
}

// onStateChange checks whether the round's state has changed since the last frame. If so, it resets whatever does not suit the new state.
func (g *gamePage) onStateChange() {
	state := g.Round.State
	if g.Round.Number == 0 {
		state = noRound
	}
	if state == g.state {
		return
	}
	g.state = state
	if state == world.Playing || state == noRound {
		g.chat.interrupt()
	}
	// Do not start a fight in a direction that was latched before the fight stopped.
	if state == world.Countdown && !g.steering.heldKeys && g.steering.direction() != world.Still {
		g.steering.stop()
		g.game.Steer(g.heldIntent())
	}
	switch {
	case !g.overlay.isOpen(), state == world.Paused, state == noRound:
	case g.canPauseNow() && !g.overlay.pausedAgain:
		// The game is running while this player reads. Pause it only once, because the player may have walked away.
		intent := g.heldIntent()
		intent.Pause = true
		g.game.Steer(intent)
		g.overlay.pausedGame, g.overlay.pausedAgain = true, true
	case state != world.Playing:
		g.overlay = overlay{}
	}
}

// drawBody draws everything above the bottom row. It returns the canvas on which it drew the fight, or a zero canvas if the fight is not shown.
func (g *gamePage) drawBody(c canvas) (fight canvas) {
	switch {
	case g.overlay.isOpen() && g.fighting() && !g.mayPause():
		fight = g.drawOverlayBeside(c)
		g.drawRound(fight)
	case g.overlay.isOpen() && g.state != world.Playing:
		g.drawOverlay(c)
	case g.state == noRound:
		g.newCard(c, c.width).drawUnderTitle()
	case g.state == world.Lobby:
		g.drawLobby(c)
	default:
		fight = c
		g.drawRound(fight)
	}
	return fight
}

// drawRound draws the arena, and over it the menu for the round's state.
func (g *gamePage) drawRound(c canvas) {
	drawView(c, &g.View)
	if g.canTune() && g.Tuning.ShowsTruth {
		a := newArena(c.arenaArea(), &g.View)
		a.drawTruth(&g.Tuning.Truth)
	}
	switch g.state {
	case world.Countdown:
		g.drawCountdown(c, g.steering.heldKeys)
	case world.Paused:
		g.drawPause(c)
	case world.Picking:
		g.drawPerkMenu(c)
	case world.Won, world.Over:
		g.drawResults(c)
	}
}

// drawOverlay draws the help or the invite in place of the arena.
func (g *gamePage) drawOverlay(c canvas) {
	o, body := &g.overlay, c
	footer := body.cutBottom(1)
	if o.command == commandInvite {
		g.joinCard(body).drawText(body)
	} else {
		o.pages = drawHelp(body, controlRows(g.Device, g.steering.heldKeys), legendColumns(c, g.Seat), o.page)
	}
	var hints []hint
	if g.state == world.Paused {
		hints = append(hints, "PAUSED")
	}
	switch {
	case g.Device == Touchscreen && o.hasNextPage():
		hints = append(hints, "Help| more")
	case g.Device == Touchscreen:
		hints = append(hints, "Help| close")
	case o.hasNextPage():
		hints = append(hints, "Esc| close", "?| more")
	default:
		hints = append(hints, "Esc| close")
	}
	footer.drawHints(hints...)
}

// drawOverlayBeside draws the legend or the invite next to the fight, for a viewer who cannot pause. It returns the canvas that is left for the fight.
func (g *gamePage) drawOverlayBeside(c canvas) canvas {
	if g.overlay.command == commandHelp {
		c, g.overlay.pages = drawLegendBeside(c, g.Seat, g.overlay.page)
		return c
	}
	k := g.joinCard(c)
	k.fit(c.height / 2)
	k.drawText(c.cutBottom(len(k.rows)))
	return c
}

// joinCard returns a card with only the invite or the rejoin instructions.
func (g *gamePage) joinCard(c canvas) *card {
	k := g.newCard(c, c.width)
	k.addJoinLines()
	return k
}

// drawBottomRow draws the chat field or the key hints. It reports whether the row has only the usual hints, which a banner may cover.
func (g *gamePage) drawBottomRow(row canvas, now time.Time) (coverable bool) {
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

// drawKeyHints lists the keys that are useful in the current state.
func (g *gamePage) drawKeyHints(row canvas) {
	hints := make([]hint, 0, maxHints)
	switch {
	case g.state == noRound:
	case !g.seated():
		hints = append(hints, "WATCHING")
	case g.Device == Touchscreen:
		hints = append(hints, "Drag| to fly", "Lift| to stop")
	case g.state != world.Playing:
		hints = append(hints, "T| chat")
	case g.steering.heldKeys:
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

// WakeAt returns when the steering has a delayed turn to make.
func (g *gamePage) WakeAt() time.Time { return g.steering.turnAt }

// Handle offers an event to the chat field, then to the quit prompt, and then to the game.
func (g *gamePage) Handle(e term.Event, now time.Time) term.Reaction {
	if g.chat.handle(e, now, g.game.Say) {
		return term.Redraw
	}
	if e.Kind != term.KeyPress || !now.Before(g.quitPromptUntil) {
		return g.handleGameEvent(e, now)
	}
	if e.Key == 'y' || e.Physical == 'y' {
		return term.Quit
	}
	g.quitPromptUntil = time.Time{}
	if g.Round.State == world.Playing || commands[e.Physical] == commandQuit {
		g.handleGameEvent(e, now) // an accidental Q in a fight must not swallow the next key
	}
	return term.Redraw
}

// handleGameEvent applies an event to the steering and the key bindings, and steers the game if the player's intent has changed.
func (g *gamePage) handleGameEvent(e term.Event, now time.Time) term.Reaction {
	key, before := bindingKey(e), g.heldIntent()
	g.steering.handle(e, now)
	intent, reaction := g.heldIntent(), term.Continue
	if e.Kind == term.KeyPress {
		if key >= '1' && key <= '0'+world.CalloutCount { // a callout, or the number of a perk
			intent.Number = int(key - '0')
		} else if command := commands[key]; command != noCommand {
			g.runCommand(command, &intent, now)
			reaction = term.Redraw
		}
	}
	if intent != before {
		g.game.Steer(intent)
		reaction = term.Redraw
	}
	return reaction
}

// heldIntent returns the part of the player's intent that lasts between key presses.
func (g *gamePage) heldIntent() world.Intent {
	return world.Intent{Move: g.steering.direction(), Lock: g.aimLocked}
}

// runCommand applies a command to the page, and adds what the command asks of the game to the intent.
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
	case commandPause:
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
		g.tune(command)
	}
	if intent.Start {
		g.overlay = overlay{} // otherwise the overlay would pause the game again
	}
}

// openChat opens the chat field. During a fight, it tells the player when chat is possible instead.
func (g *gamePage) openChat(now time.Time) {
	switch {
	case !g.seated():
	case g.Round.State != world.Playing:
		g.chat = chatField{open: true, lastKeyAt: now}
		g.overlay = overlay{}
	case g.Bot:
		g.banners.insert(0, styleBanner, "You can chat between fights")
	default:
		g.banners.insert(0, styleBanner, "To chat, pause first: P, then T")
	}
}

// toggleOverlay opens the help or the invite, turns its page, or closes it. It reports whether the game
// should pause because an overlay has opened, or resume because the overlay that paused it has closed.
func (g *gamePage) toggleOverlay(command command) (pause, resume bool) {
	before := g.overlay
	switch {
	case command == commandInvite && len(g.joinLines()) == 0:
		return false, false
	case command == commandClose && !before.isOpen():
		g.panel.mode = panelClosed
		return false, false
	case command == before.command && before.hasNextPage():
		g.overlay.page++
	case command == before.command, command == commandClose:
		g.overlay = overlay{}
		return false, before.pausedGame && g.Round.State == world.Paused && g.Round.PausedBy == g.Seat
	default:
		g.overlay = overlay{command: command}
	}
	g.panel.mode = panelClosed
	pause = g.canPauseNow()
	g.overlay.pausedGame = before.pausedGame || pause
	return pause, false
}

// canTune reports whether the keys that change the host's settings work. They work only while
// the network panel is open, so that a stray key next to WASD cannot degrade the link.
func (g *gamePage) canTune() bool { return g.panel.mode != panelClosed && g.Tuner != nil }

// tune passes commandLink, commandProfile or commandTruth to the scene's Tuner.
func (g *gamePage) tune(command command) {
	switch {
	case !g.canTune():
	case command == commandLink:
		g.Tuner.NextLink()
	case command == commandProfile:
		g.Tuner.NextProfile()
	case command == commandTruth:
		g.Tuner.ToggleTruth()
	}
}
