package render

import (
	"context"
	"strings"
	"time"

	"ghostfire/world"
)

// Options tunes [Play].
type Options struct {
	FPS int // the most frames a second, or 0 for 30. A key brings the next frame forward.
}

// Play shows the game and steers it with the terminal's keys. It returns nil
// when the player quits, the context ends or the terminal is closed, and an
// error if the terminal went away. After an error or a panic it has closed the
// terminal. On a local terminal it handles Ctrl-Z, SIGTSTP and SIGCONT.
func Play(ctx context.Context, t *Terminal, game Game, options Options) error {
	page := &gamePage{game: game}
	game.Scene(&page.scene) // a key may come before the first frame
	return runPage(ctx, t, page, options.FPS)
}

// Text returns the picture of a view as lines of ASCII, without trailing spaces.
func Text(view *world.View, size Size) []string {
	var c canvas
	c.reset(size.clamped())
	if c.size.playable() {
		drawView(&c, c.bounds(), view)
	} else {
		drawTooSmall(&c)
	}
	return c.lines()
}

// slipGap is how long after steering with WASD a Q may be a slip of the finger.
const slipGap = 2 * time.Second

// gamePage is the game as a player or a watcher has it.
type gamePage struct {
	game  Game
	scene Scene

	stick  stick
	lock   bool
	wasdAt time.Time

	panel   command // the one that opened it, or noCommand
	banners banners
	history history
}

func (g *gamePage) handle(e event, now time.Time) reaction {
	before := g.intent()
	_, moves := steps[e.key]
	switch {
	case e.kind == releasesReported:
		g.stick.releases = true
		g.stick.centre()
	case e.kind == focusLost:
		g.stick.centre() // the releases go to another window
	case moves:
		g.stick.move(e, now)
		if strings.ContainsRune("wasd", rune(e.key)) {
			g.wasdAt = now
		}
	}
	if e.kind == keyPress {
		switch command := commands[e.key]; command {
		case commandQuit:
			return g.quit(now)
		case commandHelp, commandNetwork, commandInvite, commandClose:
			g.togglePanel(command)
			return redraw
		case commandLock:
			g.lock = !g.lock
		default:
		}
		if g.starts(e.key) && !moves {
			g.stick.centre() // a new round does not begin on the last one's course
		}
	}

	intent := g.intent()
	if e.kind == keyPress {
		// The key that starts a round does not spend a skill on an empty arena.
		if intent.Start = g.starts(e.key); !intent.Start {
			intent.Burst, intent.Laser = commands[e.key] == commandBurst, commands[e.key] == commandLaser
		}
	}
	if intent == before {
		return carryOn
	}
	g.game.Steer(intent)
	return redraw
}

func (g *gamePage) intent() world.Intent {
	return world.Intent{Move: g.stick.direction(), Lock: g.lock}
}

// starts takes any key in the lobby, but after a round none that may still be held from the fight.
func (g *gamePage) starts(k key) bool {
	state := g.scene.View.Round.State
	return state == world.Lobby || state == world.Over && (k == keyEnter || k == ' ' || k == 'r')
}

func (g *gamePage) quit(now time.Time) reaction {
	if now.Sub(g.wasdAt) > slipGap {
		return quit
	}
	g.wasdAt = time.Time{}
	g.banners.add("Press Q again to quit", inkAlarm, now)
	return redraw
}

func (g *gamePage) togglePanel(panel command) {
	if panel == g.panel || panel == commandClose || panel == commandInvite && len(g.scene.Invite) == 0 {
		panel = noCommand
	}
	g.panel = panel
}

func (g *gamePage) draw(c *canvas, now time.Time, figures terminalFigures) {
	scene, view := &g.scene, &g.scene.View
	g.game.Scene(scene)
	g.banners.observe(view, now)
	g.history.sample(&scene.Network, figures, now)

	body := rect{0, 0, c.size.Columns, c.size.Rows - 1}
	switch {
	case g.panel == commandHelp:
		drawHelp(c, body, g.stick.releases)
	case g.panel == commandInvite:
		drawInvite(c, body, scene.Invite)
	case view.Round.Number == 0:
		drawTitle(c, body)
	case view.Round.State == world.Lobby:
		drawLobby(c, body, scene)
	default:
		drawView(c, body, view, g.banners.spans()...)
		if view.Round.State == world.Over {
			drawGameOver(c, body, view)
		}
	}
	if g.panel == commandNetwork {
		drawNetwork(c, body, &g.history)
	}
	drawNotice(c, body, scene.Notice)
	drawHints(c, rect{0, body.bottom(), body.width, 1}, scene, g.stick.releases)
}
