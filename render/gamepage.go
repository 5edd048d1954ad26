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

	sheet   sheet
	panel   panelSize
	banners banners
	history history
}

func (g *gamePage) Draw(grid *term.Grid, now time.Time, stats term.Stats) {
	c, scene := &canvas{grid}, &g.scene
	g.game.Scene(scene)
	g.follow(scene.View.Round.State)
	g.banners.observe(&scene.View, now)
	g.history.sample(&scene.Network, stats, now)

	body := rect{0, 0, c.Size.Columns, c.Size.Rows - 1}
	g.drawBody(c, body)
	if g.panel == wholePanel {
		drawNetwork(c, body, g.history.rows())
	}
	if now.Before(g.askingUntil) {
		drawNotice(c, body, quitQuestion)
	} else {
		drawNotice(c, body, scene.Notice)
	}
	g.drawBottomRow(c, rect{0, body.bottom(), body.width, 1}, now)
}

// follow clears away what a new state of the round has no place for.
func (g *gamePage) follow(state world.RoundState) {
	if state == g.state {
		return
	}
	g.state = state
	switch state {
	case world.Paused:
	case world.Playing:
		g.field.interrupt()
	case world.Countdown:
		g.sheet = sheet{}
		g.dropCourse()
	default:
		g.sheet = sheet{}
	}
}

// dropCourse keeps a fight from beginning on a course that was latched before it stopped.
func (g *gamePage) dropCourse() {
	if !g.stick.releases && g.stick.direction() != world.Still {
		g.stick.centre()
		g.game.Steer(g.held())
	}
}

func (g *gamePage) drawBody(c *canvas, area rect) {
	scene := &g.scene
	switch {
	case g.sheet.isOpen() && !scene.fighting():
		g.sheet.draw(c, area, scene, g.stick.releases)
	case g.sheet.isOpen() && !scene.canPause():
		g.drawRound(c, g.sheet.drawBeside(c, area, scene))
	case scene.View.Round.Number == 0:
		drawRows(c, area, titleRows(c, area, 0))
	case scene.View.Round.State == world.Lobby:
		drawLobby(c, area, scene)
	default:
		g.drawRound(c, area)
	}
}

// drawRound draws the arena, and over it why the fight is stopped.
func (g *gamePage) drawRound(c *canvas, area rect) {
	view := &g.scene.View
	drawView(c, area, view, g.banners.appendSpans(make([]span, 0, maxBanners))...)
	if g.scene.Tuning.ShowsTruth {
		drawTruth(c, area, view, &g.scene.Tuning.Truth)
	}
	switch view.Round.State {
	case world.Countdown:
		drawCountdown(c, area, view)
	case world.Paused:
		pauseCard(view, area).draw(c, area)
	case world.Picking:
		pickingCard(view, area).draw(c, area)
	case world.Won, world.Over:
		endCard(view, area).draw(c, area)
	default:
	}
}

func (g *gamePage) drawBottomRow(c *canvas, row rect, now time.Time) {
	hints := make([]hint, 0, maxHints)
	switch {
	case g.field.open:
		g.field.draw(c, row)
	case g.field.trailing(now):
		drawHints(c, row, append(hints, hint{"Line dropped.", ""}, hint{"Esc", " frees the keys"}))
	case g.tuning():
		drawHints(c, row, appendTuningHints(hints, &g.scene.Tuning, g.panel, &g.history))
	default:
		drawHints(c, row, appendGameHints(hints, &g.scene, g.stick.releases))
	}
}

// tuning reports whether the keys that change the host work. A slip beside WASD must not spoil the link.
func (g *gamePage) tuning() bool { return g.panel != noPanel && g.scene.Tuner != nil }
