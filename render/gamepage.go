package render

import (
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

// gamePage is the game as a player or a watcher has it. Its keys are in gamekeys.go.
type gamePage struct {
	game  Game
	scene Scene
	state world.RoundState // of the last frame

	stick       stick
	lock        bool
	askingUntil time.Time // whether to quit
	field       field
	typing      func(bool) // Options.Typing
	wasTyping   bool

	sheet   sheet
	panel   panelSize
	banners banners
	history history
}

// noRound stands for the state while the client has no round.
const noRound = world.StateCount

func (g *gamePage) Draw(grid *term.Grid, now time.Time, stats term.Stats) {
	c, scene := &canvas{grid}, &g.scene
	body := rect{0, 0, c.Size.Columns, c.Size.Rows - 1}
	g.game.Scene(scene)
	g.follow(&scene.View.Round)
	g.reportTyping()
	g.banners.observe(&scene.View, roomyIn(body))
	g.history.sample(&scene.Network, stats, now)

	fight := g.drawBody(c, body)
	if g.panel == wholePanel {
		drawNetwork(c, body, g.history.rows())
	}
	if now.Before(g.askingUntil) {
		drawNotice(c, body, quitQuestion)
	} else {
		drawNotice(c, body, scene.Notice)
	}
	row := rect{0, body.bottom(), body.width, 1}
	needed := g.drawBottomRow(c, row, now)
	switch {
	case fight == rect{}:
	case needed || !scene.seated():
		lowerRule := rect{fight.x, fieldIn(fight).bottom(), fight.width, 1} // has only a player's skills
		g.banners.draw(c, lowerRule, now)
	default:
		g.banners.draw(c, row, now)
	}
}

// follow clears away what a new state of the round has no place for.
func (g *gamePage) follow(round *world.Round) {
	state := round.State
	if round.Number == 0 {
		state = noRound
	}
	if state == g.state {
		return
	}
	g.state = state
	switch state {
	case world.Playing, noRound:
		g.field.interrupt()
	case world.Countdown:
		g.dropCourse()
	default:
	}
	switch {
	case !g.sheet.isOpen(), state == world.Paused, state == noRound:
	case g.scene.pausable() && !g.sheet.insisted:
		g.pauseForSheet()
	case state != world.Playing:
		g.sheet = sheet{}
	}
}

// pauseForSheet keeps the game from going on while this player reads. It does so once, as the player may have walked away.
func (g *gamePage) pauseForSheet() {
	intent := g.held()
	intent.Pause = true
	g.game.Steer(intent)
	g.sheet.paused, g.sheet.insisted = true, true
}

func (g *gamePage) reportTyping() {
	if g.typing != nil && g.field.open != g.wasTyping {
		g.wasTyping = g.field.open
		g.typing(g.field.open)
	}
}

// dropCourse keeps a fight from beginning on a course that was latched before it stopped.
func (g *gamePage) dropCourse() {
	if !g.stick.releases && g.stick.direction() != world.Still {
		g.stick.centre()
		g.game.Steer(g.held())
	}
}

// drawBody returns the area that it gave the round, if any.
func (g *gamePage) drawBody(c *canvas, area rect) (fight rect) {
	scene := &g.scene
	switch {
	case g.sheet.isOpen() && scene.fighting() && !scene.canPause():
		fight = g.sheet.drawBeside(c, area, scene)
		g.drawRound(c, fight)
	case g.sheet.isOpen() && g.state != world.Playing:
		g.sheet.draw(c, area, scene, g.stick.releases)
	case g.state == noRound:
		drawRows(c, area, titleRows(c, area, 0))
	case g.state == world.Lobby:
		drawLobby(c, area, scene)
	default:
		fight = area
		g.drawRound(c, fight)
	}
	return fight
}

// drawRound draws the arena, and over it why the fight is stopped.
func (g *gamePage) drawRound(c *canvas, area rect) {
	view := &g.scene.View
	drawView(c, area, view)
	if g.tuning() && g.scene.Tuning.ShowsTruth {
		drawTruth(c, area, view, &g.scene.Tuning.Truth)
	}
	switch view.Round.State {
	case world.Countdown:
		drawCountdown(c, area, &g.scene, g.stick.releases)
	case world.Paused:
		pauseCard(&g.scene, area).draw(c, area)
	case world.Picking:
		pickingCard(view, area).draw(c, area)
	case world.Won, world.Over:
		endCard(&g.scene, area).draw(c, area)
	default:
	}
}

// drawBottomRow reports whether the row holds more than the usual hints, and so must not be covered.
func (g *gamePage) drawBottomRow(c *canvas, row rect, now time.Time) (needed bool) {
	hints := make([]hint, 0, maxHints)
	switch {
	case g.field.open:
		g.field.draw(c, row)
	case g.field.trailing(now):
		drawHints(c, row, append(hints, hint{"Line dropped.", ""}, hint{"Esc", " frees the keys"}))
	case g.panel != noPanel:
		drawHints(c, row, appendPanelHints(hints, &g.scene, g.panel, &g.history))
	default:
		drawHints(c, row, appendGameHints(hints, &g.scene, g.stick.releases))
		return false
	}
	return true
}

// tuning reports whether the keys that change the host work. A slip beside WASD must not spoil the link.
func (g *gamePage) tuning() bool { return g.panel != noPanel && g.scene.Tuner != nil }
