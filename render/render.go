// Package render is the terminal front end of Ghostfire. It draws views of the world as cells,
// and turns keys into player intents.
//
// [Play] runs a [Game] on a [term.Terminal], and [Replay] steps through a recording. [Text] draws
// a view as plain lines, without a terminal.
//
// Everything is drawn on a canvas (canvas.go) from lines of styled text (text.go). Sprites,
// styles and key bindings are rows in tables (sprites.go, style.go, input.go).
package render

import (
	"context"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

// Options configures [Play] and [Replay].
type Options struct {
	FPS    int               // the maximum frame rate, or 0 for 30. A key makes the next frame come early.
	Turn   term.Turn         // if nil, each frame is drawn as soon as it is due
	Away   func(away bool)   // if set, called when the terminal stops replying and when it replies again
	Typing func(typing bool) // if set, called when the chat field opens and when it closes
}

// run shows a page on a terminal with these options and the game's palette, until the page quits.
func (o Options) run(ctx context.Context, t *term.Terminal, page term.Page) error {
	return term.Run(ctx, t, page, term.Config{FPS: o.FPS, Palette: palette, DrawTooSmall: drawTooSmall, Turn: o.Turn, Away: o.Away})
}

// Play shows the game and steers it with the terminal's keys. It returns nil when the player
// quits, the context ends or the terminal is closed, and an error if the terminal is lost. After an
// error or a panic it has closed the terminal. On a local terminal it handles Ctrl-Z, SIGTSTP and SIGCONT.
func Play(ctx context.Context, t *term.Terminal, game Game, options Options) error {
	page := &gamePage{game: game, onTyping: options.Typing}
	game.Scene(&page.Scene) // a key may arrive before the first frame
	return options.run(ctx, t, page)
}

// Text draws a view as lines of ASCII, without trailing spaces. If the size is too small for the game, the lines say so
// instead.
func Text(view *world.View, size term.Size) []string {
	grid := new(term.Grid)
	grid.Reset(size.Clamped())
	if grid.Size.FitsPage() {
		drawView(newCanvas(grid), view)
	} else {
		drawTooSmall(grid, grid.Size)
	}
	return gridLines(grid)
}

// Game is what [Play] shows and steers. Its methods must return quickly, and be safe to call from any goroutine.
type Game interface {
	// Scene fills in the current scene, reusing the scene's memory.
	Scene(*Scene)
	// Steer is called immediately for each key that changes the player's intent.
	// The next scene should reflect the intent in its View.Controls.
	Steer(world.Intent)
	// Say sends a chat line. It returns false if the line comes too soon after the previous line.
	Say(line string) bool
}

// Scene is everything that one frame shows. Its text may be untrusted.
type Scene struct {
	world.View          // while Round.Number is 0, the title is shown instead
	Notice     string   // shown prominently unless empty
	Invite     []string // shown in the lobby and on the I key; nil for a guest
	ResumeHelp []string // tells a guest how to rejoin after disconnecting; shown in place of Invite
	Bot        bool     // a bot flies the player's ship, and would end any pause at once
	Device     Device
	Network    Network
	Tuner      Tuner // nil unless the host runs in this process
	Tuning     Tuning
}

// Device is what the player plays on. Pages mention only the controls that the device has.
type Device uint8

// The devices.
const (
	Terminal Device = iota
	Browser
	Touchscreen
)

// Network holds the statistics of the connection to the host.
type Network struct {
	Profile, Carrier                          string
	Ping, Jitter, ClockOffset, Lead, TickTime time.Duration
	PacketsSent, PacketsReceived, PacketsLost uint64
	LossDown, LossUp                          float64 // percent
	Rates                                     []Rate
	Corrections, Resyncs                      int
}

// Rate is the traffic of one kind of message.
type Rate struct {
	Kind           string
	BytesPerSecond float64
}

// Tuner lets the network panel change the settings of a host in this process. Like
// the methods of [Game], its methods must return quickly and be safe from any goroutine.
type Tuner interface {
	NextLink()
	NextProfile()
	ToggleHostView()
}

// Tuning is the current settings of a [Tuner].
type Tuning struct {
	Link, Profile string     // Profile is empty if it cannot be changed
	ShowsHostView bool       // whether to mark where the host has each entity
	HostView      world.View // the host's current view, if ShowsHostView is set
}

// isPlayer reports whether the viewer has a ship. It is false for a watcher, and before the host has sent the first round
// (rounds are numbered from 1).
func (s *Scene) isPlayer() bool { return s.Round.Number != 0 && s.Seat != world.NoSeat }

// fighting reports whether the fight is running or counting down. Round number 0 means that the host has sent no round
// yet.
func (s *Scene) fighting() bool {
	return s.Round.Number != 0 && (s.Round.State == world.Playing || s.Round.State == world.Countdown)
}

// hasPauseControl reports whether the viewer is ever allowed to pause: a watcher is not, and nor is a player whose ship a bot
// flies.
func (s *Scene) hasPauseControl() bool { return s.isPlayer() && !s.Bot }

// canPauseNow reports whether the viewer may pause, and the round is in a state that can be paused.
func (s *Scene) canPauseNow() bool {
	return s.hasPauseControl() && (s.fighting() || s.Round.State == world.PickingPerks)
}

// joinLines returns what the I key shows: the rejoin instructions if there are any, and otherwise the invite.
func (s *Scene) joinLines() []string {
	if len(s.ResumeHelp) > 0 {
		return s.ResumeHelp
	}
	return s.Invite
}
