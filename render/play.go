package render

import (
	"context"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

// Options tunes [Play].
type Options struct {
	FPS  int             // the most frames a second, or 0 for 30. A key brings the next frame forward.
	Turn term.Turn       // nil draws each frame when it is due
	Away func(away bool) // if set, hears when the terminal stops answering, and when it is back
}

func (o Options) config() term.Config {
	return term.Config{FPS: o.FPS, Palette: palette, DrawTooSmall: drawTooSmall, Turn: o.Turn, Away: o.Away}
}

// Play shows the game and steers it with the terminal's keys. It returns nil
// when the player quits, the context ends or the terminal is closed, and an
// error if the terminal went away. After an error or a panic it has closed the
// terminal. On a local terminal it handles Ctrl-Z, SIGTSTP and SIGCONT.
func Play(ctx context.Context, t *term.Terminal, game Game, options Options) error {
	page := &gamePage{game: game}
	game.Scene(&page.scene) // a key may come before the first frame
	return term.Run(ctx, t, page, options.config())
}

// Text returns the picture of a view as lines of ASCII, without trailing spaces.
func Text(view *world.View, size term.Size) []string {
	c := &canvas{new(term.Grid)}
	c.Reset(size.Clamped())
	if c.Size.FitsPage() {
		drawView(c, c.bounds(), view)
	} else {
		drawTooSmall(c.Grid, c.Size)
	}
	return c.lines()
}

const (
	// The answer is another key than Q, which lies beside WASD and repeats when it is held.
	quitQuestion = "Quit? Press Y"
	// questionLife is time enough to read the question and find the key.
	questionLife = 4 * time.Second
)

// gamePage is the game as a player or a watcher has it.
type gamePage struct {
	game  Game
	scene Scene

	stick       stick
	lock        bool
	askingUntil time.Time // whether to quit

	panel   command // the one that opened it, or noCommand
	banners banners
	history history
}

func (g *gamePage) Handle(e term.Event, now time.Time) term.Reaction {
	if e.Kind != term.KeyPress || !now.Before(g.askingUntil) {
		return g.handle(e, now)
	}
	if e.Key == 'y' || e.Place == 'y' {
		return term.Quit
	}
	g.askingUntil = time.Time{}
	if g.scene.View.Round.State == world.Playing || commands[e.Place] == commandQuit {
		g.handle(e, now) // a slip must not cost the next key too
	}
	return term.Redraw
}

func (g *gamePage) WakeAt() time.Time { return g.stick.turnAt }

func (g *gamePage) handle(e term.Event, now time.Time) term.Reaction {
	before := g.intent()
	place := placeOf(e)
	_, moves := steps[place]
	switch {
	case e.Kind == term.ReleasesReported, e.Kind == term.ReleasesStopped:
		g.stick = stick{releases: e.Kind == term.ReleasesReported}
	case e.Kind == term.Woken && !g.stick.turnAt.IsZero():
		g.stick.turn()
	case e.Kind == term.FocusLost:
		g.stick.centre() // the releases go to another window
	case moves:
		g.stick.move(e, now)
	}
	intent := g.intent()
	if e.Kind == term.KeyPress {
		command := commands[place]
		switch command {
		case commandQuit:
			g.askingUntil = now.Add(questionLife)
			return term.Redraw
		case commandHelp, commandNetwork, commandInvite, commandClose:
			g.togglePanel(command)
			return term.Redraw
		case commandLock:
			g.lock = !g.lock
		}
		starts := g.starts(place)
		if starts && !moves {
			g.stick.centre() // a new round does not begin on the last one's course
		}
		intent = g.intent()
		intent.Start = starts
		// The key that starts a round does not spend a skill on an empty arena.
		intent.Burst = !starts && command == commandBurst
		intent.Laser = !starts && command == commandLaser
	}
	if intent == before {
		return term.CarryOn
	}
	g.game.Steer(intent)
	return term.Redraw
}

func (g *gamePage) intent() world.Intent {
	return world.Intent{Move: g.stick.direction(), Lock: g.lock}
}

// starts takes any key in the lobby, but after a round none that may still be held from the fight.
func (g *gamePage) starts(k term.Key) bool {
	state := g.scene.View.Round.State
	return state == world.Lobby || state == world.Over && (k == term.KeyEnter || k == ' ' || k == 'r')
}

func (g *gamePage) togglePanel(panel command) {
	if panel == g.panel || panel == commandClose || panel == commandInvite && len(g.scene.Invite) == 0 {
		panel = noCommand
	}
	g.panel = panel
}

func (g *gamePage) Draw(grid *term.Grid, now time.Time, stats term.Stats) {
	c := &canvas{grid}
	scene, view := &g.scene, &g.scene.View
	g.game.Scene(scene)
	g.banners.observe(view, now)
	g.history.sample(&scene.Network, stats, now)

	body := rect{0, 0, c.Size.Columns, c.Size.Rows - 1}
	switch {
	case g.panel == commandHelp:
		drawHelp(c, body, g.stick.releases)
	case g.panel == commandInvite:
		drawInvite(c, body, scene.Invite)
	case view.Round.Number == 0:
		drawRows(c, body, titleRows(c, body, 0))
	case view.Round.State == world.Lobby:
		drawLobby(c, body, scene)
	default:
		drawView(c, body, view, g.banners.appendSpans(make([]span, 0, maxBanners))...)
		if view.Round.State == world.Over {
			drawGameOver(c, body, view)
		}
	}
	if g.panel == commandNetwork {
		drawNetwork(c, body, g.history.rows())
	}
	if now.Before(g.askingUntil) {
		drawNotice(c, body, quitQuestion)
	} else {
		drawNotice(c, body, scene.Notice)
	}
	drawHints(c, rect{0, body.bottom(), body.width, 1}, appendGameHints(make([]hint, 0, maxHints), scene, g.stick.releases))
}
