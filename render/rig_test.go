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

// The times that the terminal's driver keeps to.
const (
	keyInterval    = 10 * ms
	idleInterval   = 200 * ms
	idleAfter      = time.Second
	escapePatience = 50 * ms
	muteAfter      = time.Second
	hangUpPatience = 2 * time.Second
)

var standard = term.Size{Columns: 80, Rows: 24}

// fight is a game that two bots play.
type fight struct {
	*world.Game
	bots   [world.Seats]bot.Bot
	inputs [world.Seats]world.Input
}

func newSwarm(entities int) *fight {
	return &fight{Game: world.NewGame(world.Config{Scenario: world.Swarm, Entities: entities, Seed: 1}, 0)}
}

// viewAt plays on to a time, and fills the first seat's view.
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

// quietView holds two ships and nothing else.
func quietView() world.View {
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
	tooSoon bool // to say a line
}

func quietGame() *fakeGame { return &fakeGame{scene: Scene{View: quietView()}} }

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
	g.scene.View.Controls = g.scene.View.Controls.With(intent)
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

// takeIntents returns those since the last call.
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

// pass moves the virtual clock on.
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

	down, up chan parcel
	closed   chan struct{}
	workers  sync.WaitGroup
	freeAt   time.Time

	mu       sync.Mutex
	received []parcel
}

// link is the way to a terminal. Like SSH, it buffers whatever it is given.
type link struct {
	rate      int // bytes a second; 0 for no limit
	roundTrip time.Duration
	mute      bool
}

type parcel struct {
	data          []byte
	sent, arrives time.Time
}

func newGuest(t *testing.T, link link, size term.Size) *guest {
	g := &guest{
		link: link, emulator: vt.NewEmulator(size.Columns, size.Rows), resizes: make(chan term.Size),
		down: make(chan parcel, 4096), up: make(chan parcel, 4096), closed: make(chan struct{}),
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

func (g *guest) await(parcels <-chan parcel) (p parcel, err error) {
	select {
	case p = <-parcels:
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
		if !g.mute {
			g.up <- parcel{data: slices.Clone(buffer[:n]), arrives: time.Now().Add(g.roundTrip / 2)}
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
	g.down <- parcel{slices.Clone(data), now, g.freeAt.Add(g.roundTrip / 2)}
	return len(data), nil
}

// press types keys, one to a read as fingers do, and waits for the frame that they bring forward.
func (g *guest) press(keys string) {
	for _, key := range keys {
		g.up <- parcel{data: []byte(string(key))}
	}
	pass(keyInterval)
}

// send is like press for bytes that come in one read.
func (g *guest) send(data string) {
	g.up <- parcel{data: []byte(data)}
	pass(keyInterval)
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
func (g *guest) writes() []parcel {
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

// play runs a game on an xterm until the test ends, and returns where its result goes.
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

// outlastBanners waits until the hints have their row back.
func outlastBanners() { pass(maxBanners * bannerLife) }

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
