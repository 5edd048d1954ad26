package render

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/vt"

	"ghostfire/render/term"
	"ghostfire/world"
	"ghostfire/world/bot"
)

const ms = time.Millisecond

// Copies of package term's timeouts.
const (
	minFrameInterval  = 10 * ms
	idleInterval      = 200 * ms
	idleAfter         = time.Second
	escapeTimeout     = 50 * ms
	firstReplyTimeout = time.Second
	closeTimeout      = 2 * time.Second
)

var standard = term.Size{Columns: 80, Rows: 24}

// newGrid returns an empty grid.
func newGrid(size term.Size, unicode bool) *term.Grid {
	grid := &term.Grid{Unicode: unicode}
	grid.Reset(size)
	return grid
}

// fight is a simulated game that two bots play.
type fight struct {
	*world.Game
	bots   [world.Seats]bot.Bot
	inputs [world.Seats]world.Input
}

func newSwarm(entities int) *fight {
	return &fight{Game: world.NewGame(world.Config{Scenario: world.Swarm, Entities: entities, Seed: 1}, 0)}
}

// viewAt runs the game up to a time, and fills in the first seat's view.
func (f *fight) viewAt(at time.Duration, view *world.View) {
	for f.Frame().Tick < world.Clock.TickAt(at) {
		for seat := range world.Seat(world.Seats) {
			f.Frame().View(seat, view)
			f.inputs[seat] = f.bots[seat].Play(view, f.inputs[seat])
		}
		f.Step(f.inputs)
	}
	f.Frame().View(0, view)
	view.Controls = f.inputs[0]
}

// emptyArenaView returns a view with two ships and nothing else.
func emptyArenaView() world.View {
	var view world.View
	world.NewGame(world.Config{}, 0).Frame().View(0, &view)
	return view
}

// fakeGame shows a scene that the test sets, and records how it is steered.
type fakeGame struct {
	mu      sync.Mutex
	scene   Scene
	update  func(*Scene) // runs before each frame; may be nil
	scenes  int
	intents []world.Intent
	lines   []string
	tooSoon bool // makes Say refuse its line
}

func emptyArenaGame() *fakeGame { return &fakeGame{scene: Scene{View: emptyArenaView()}} }

func swarmGame() *fakeGame {
	fight, start := newSwarm(50), time.Now()
	return &fakeGame{update: func(s *Scene) { fight.viewAt(5*time.Second+time.Since(start), &s.View) }}
}

func (g *fakeGame) Scene(s *Scene) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.update != nil {
		g.update(&g.scene)
	}
	*s = g.scene
	g.scenes++
}

func (g *fakeGame) Steer(intent world.Intent) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.intents = append(g.intents, intent)
	g.scene.Controls = g.scene.Controls.With(intent)
}

func (g *fakeGame) Say(line string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.tooSoon {
		g.lines = append(g.lines, line)
	}
	return !g.tooSoon
}

// sceneCount returns how often a scene was asked for.
func (g *fakeGame) sceneCount() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.scenes
}

// takeIntents returns the intents since the last call.
func (g *fakeGame) takeIntents() (intents []world.Intent) {
	g.mu.Lock()
	defer g.mu.Unlock()
	intents, g.intents = g.intents, nil
	return intents
}

// change edits the scene, and lets virtual time pass until even an idle loop has drawn it.
func (g *fakeGame) change(edit func(*Scene)) {
	g.mu.Lock()
	edit(&g.scene)
	g.mu.Unlock()
	pass(idleInterval)
}

// pass advances the virtual clock, and waits until all goroutines are idle.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// guest is an emulated terminal at the end of a link, in virtual time.
type guest struct {
	link
	emulator *vt.Emulator
	resizes  chan term.Size
	stall    chan struct{} // writes block until it is closed; may be nil

	down, up chan chunk
	closed   chan struct{}
	workers  sync.WaitGroup
	freeAt   time.Time

	mu       sync.Mutex
	received []chunk
}

// link is a simulated connection to a terminal. Like SSH, it buffers without limit.
type link struct {
	rate      int // bytes a second; 0 for no limit
	roundTrip time.Duration
	noReplies bool
}

// chunk is the data of one read or write on a link.
type chunk struct {
	data          []byte
	sent, arrives time.Time
}

func newGuest(t *testing.T, link link, size term.Size) *guest {
	g := &guest{
		link: link, emulator: vt.NewEmulator(size.Columns, size.Rows), resizes: make(chan term.Size),
		down: make(chan chunk, 4096), up: make(chan chunk, 4096), closed: make(chan struct{}),
	}
	g.workers.Go(g.display)
	g.workers.Go(g.reply)
	t.Cleanup(g.disconnect)
	return g
}

func (g *guest) isClosed() bool {
	select {
	case <-g.closed:
		return true
	default:
		return false
	}
}

func (g *guest) disconnect() {
	if !g.isClosed() {
		close(g.closed)
		_ = g.emulator.InputPipe().(io.Closer).Close()
		g.workers.Wait()
	}
}

// await returns the next chunk once its arrival time has come.
func (g *guest) await(chunks <-chan chunk) (p chunk, err error) {
	select {
	case p = <-chunks:
	case <-g.closed:
		return p, io.EOF
	}
	select {
	case <-time.After(time.Until(p.arrives)):
		return p, nil
	case <-g.closed:
		return p, io.EOF
	}
}

func (g *guest) display() {
	for p, err := g.await(g.down); err == nil; p, err = g.await(g.down) {
		g.mu.Lock()
		g.received = append(g.received, p)
		_, _ = g.emulator.Write(p.data)
		g.mu.Unlock()
	}
}

func (g *guest) reply() {
	buffer := make([]byte, 64)
	for n, err := g.emulator.Read(buffer); err == nil; n, err = g.emulator.Read(buffer) {
		if !g.noReplies {
			g.up <- chunk{data: slices.Clone(buffer[:n]), arrives: time.Now().Add(g.roundTrip / 2)}
		}
	}
}

func (g *guest) Read(buffer []byte) (int, error) {
	p, err := g.await(g.up)
	return copy(buffer, p.data), err
}

func (g *guest) Write(data []byte) (int, error) {
	if g.stall != nil {
		select {
		case <-g.stall:
		case <-g.closed:
		}
	}
	if g.isClosed() {
		return 0, io.ErrClosedPipe
	}
	now := time.Now()
	if g.freeAt.Before(now) {
		g.freeAt = now
	}
	if g.rate > 0 {
		g.freeAt = g.freeAt.Add(time.Duration(len(data)) * time.Second / time.Duration(g.rate))
	}
	g.down <- chunk{slices.Clone(data), now, g.freeAt.Add(g.roundTrip / 2)}
	return len(data), nil
}

// press types keys, one per read as a user does, and waits for the frame that they trigger.
func (g *guest) press(keys string) {
	for _, key := range keys {
		g.up <- chunk{data: []byte(string(key))}
	}
	pass(minFrameInterval)
}

// send is like press for bytes that come in one read.
func (g *guest) send(data string) {
	g.up <- chunk{data: []byte(data)}
	pass(minFrameInterval)
}

func (g *guest) resize(size term.Size) {
	g.mu.Lock()
	g.emulator.Resize(size.Columns, size.Rows)
	g.mu.Unlock()
	g.resizes <- size
	pass(100 * time.Millisecond)
}

func (g *guest) screen() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.emulator.String()
}

// writes returns the writes that have arrived.
func (g *guest) writes() []chunk {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.received)
}

func (g *guest) output() string {
	var all strings.Builder
	for _, p := range g.writes() {
		all.Write(p.data)
	}
	return all.String()
}

func (g *guest) open(t *testing.T, name string, env ...string) *term.Terminal {
	t.Helper()
	size := term.Size{Columns: g.emulator.Width(), Rows: g.emulator.Height()}
	terminal, err := term.OpenRemote(term.Remote{Stream: g, Term: name, Env: env, Size: size, Resizes: g.resizes})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(terminal.Close)
	return terminal
}

// play runs a game on an xterm until the test ends, and returns a channel for the result of Play.
func (g *guest) play(t *testing.T, game Game) <-chan error {
	t.Helper()
	return start(t.Context(), g.open(t, "xterm-256color", "LANG=en_US.UTF-8"), game, Options{})
}

func start(ctx context.Context, terminal *term.Terminal, game Game, options Options) <-chan error {
	result := make(chan error, 1)
	go func() { result <- Play(ctx, terminal, game, options) }()
	pass(idleInterval)
	return result
}

// waitOutBanners waits until no banner covers the hints.
func waitOutBanners() { pass(maxBanners * bannerDuration) }

func wantText(t *testing.T, screen string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(screen, text) {
			t.Errorf("no %q in:\n%s", text, screen)
		}
	}
}

func wantNoText(t *testing.T, screen string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(screen, text) {
			t.Errorf("%q in:\n%s", text, screen)
		}
	}
}
