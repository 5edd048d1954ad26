package render

import (
	"context"

	"ghostfire/render/term"
	"ghostfire/world"
)

// Options tunes [Play].
type Options struct {
	FPS  int             // the most frames a second, or 0 for 30. A key brings the next frame forward.
	Turn term.Turn       // nil draws each frame when it is due
	Away func(away bool) // if set, hears when the terminal stops answering, and when it is back
	// Typing, if set, hears when the player begins a line, and when that is over.
	Typing func(typing bool)
}

func (o Options) config() term.Config {
	return term.Config{FPS: o.FPS, Palette: palette, DrawTooSmall: drawTooSmall, Turn: o.Turn, Away: o.Away}
}

// Play shows the game and steers it with the terminal's keys. It returns nil
// when the player quits, the context ends or the terminal is closed, and an
// error if the terminal went away. After an error or a panic it has closed the
// terminal. On a local terminal it handles Ctrl-Z, SIGTSTP and SIGCONT.
func Play(ctx context.Context, t *term.Terminal, game Game, options Options) error {
	page := &gamePage{game: game, typing: options.Typing}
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
