package render

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

// The golden tests freeze what the package draws and sends. Their scenes are generated here and
// not simulated, so that a change to the game's rules leaves the golden files alone.

var update = flag.Bool("update", false, "rewrite the golden files in testdata")

var goldenSizes = []term.Size{smallest, standard, {Columns: 160, Rows: 46}}

// wantGolden compares text with a file in testdata, or rewrites the file under -update.
func wantGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(string(want), "\n")
	if len(gotLines) != len(wantLines) {
		t.Errorf("%s has %d lines, want %d", path, len(gotLines), len(wantLines))
	}
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Errorf("%s:%d (rerun with -update if the change is intended)\n got %s\nwant %s", path, i+1, gotLines[i], wantLines[i])
		}
	}
}

// digest returns a short hash of whatever write produces.
func digest(write func(io.Writer)) string {
	hash := sha256.New()
	write(hash)
	return fmt.Sprintf("%.4x", hash.Sum(nil))
}

// writeCells writes the position, glyph and style of every cell that is not empty.
func writeCells(w io.Writer, grid *term.Grid) {
	for y := range grid.Size.Rows {
		for x := range grid.Size.Columns {
			if cell := grid.At(x, y); cell.Glyph != term.Empty {
				style := palette[cell.Style]
				fmt.Fprintln(w, x, y, cell.Glyph, cell.Wide, style.Monochrome, style.Colours8, style.Colours256)
			}
		}
	}
}

// randomView returns a fight in a sector. The numbers of enemies, shots and effects grow with crowd.
func randomView(random *rand.Rand, sector int32, crowd int) world.View {
	point := func() world.Point { return world.Point{X: random.Float64()*1320 - 20, Y: random.Float64()*760 - 20} }
	angle := func() world.Angle { return world.Angle(random.Uint32()) }
	oneIn := func(n int) bool { return random.IntN(n) == 0 }

	view := world.View{Time: world.FracTick(1000 + random.IntN(100)), Target: world.EntityID(3 + random.IntN(crowd))}
	view.Round = world.Round{
		Number: 1, Sector: sector, Stage: 1 + random.Int32N(6), Wave: 1 + random.Int32N(20), SpareLives: random.Int32N(3),
		Best: random.Int32N(2) * 50_000, Scores: [2]int32{random.Int32N(60_000), random.Int32N(900)},
		Players: [2]world.Player{{Name: "ada", Presence: world.Present}, {Name: "Zoë 世界 with a long name", Presence: world.Present}},
	}
	view.Ship = world.Ship{Spread: 1, Rate: uint8(random.IntN(3)), Power: 2, LaserWait: world.Tick(random.IntN(2) * 90)}
	view.Controls = world.Input{Move: world.Direction(random.IntN(9)), Lock: oneIn(3)}
	for seat := range world.Seat(world.Seats) {
		view.Round.Seats[seat].Perks = world.Perks(random.IntN(1<<world.PerkCount)) &^ 1 * world.Perks(random.IntN(2))
		view.Round.Seats[seat].Callout = world.Callout(random.IntN(world.CalloutCount+1) * random.IntN(2))
		view.Sprites = append(view.Sprites, world.Sprite{
			ID: world.EntityID(1 + seat), Pos: point().Lerp(middle, 0.7), Angle: angle(), Health: random.Int32N(100), Hurt: oneIn(5),
			Traits: world.Traits{
				Seat: seat, MaxHealth: 100, Shield: random.Int32N(3) * 10, MaxShield: 30, Revival: random.Int32N(2),
				Status: world.Status(random.IntN(int(world.Parked)+1) * random.IntN(2)),
			},
		})
	}
	for i := range crowd {
		kind := world.Kind(1 + i%int(world.KindCount-1))
		if !kind.IsBoss() {
			enemy := world.Sprite{ID: world.EntityID(3 + i), Pos: point(), Angle: angle(), Hurt: oneIn(6), Traits: world.Traits{Kind: kind}}
			enemy.Shield = random.Int32N(5) / 4
			enemy.Entry = world.EntryTick(random.IntN(8) / 7 * (int(view.Time) + 5))
			view.Sprites = append(view.Sprites, enemy)
		}
		for range 3 {
			view.Bullets = append(view.Bullets, world.Bullet{
				Pattern: world.Pattern(random.IntN(int(world.BossLance))), Seat: world.Seat(random.IntN(world.Seats)),
				Pos: point(), Velocity: point().Sub(middle).Scale(0.015),
			})
		}
	}
	for range crowd / 8 {
		pattern := [...]world.Pattern{world.Aimed, world.Fan, world.Ring, world.Snipe, world.BossBeam}[random.IntN(5)]
		owner := view.Sprites[2+random.IntN(len(view.Sprites)-2)]
		view.WindUps = append(view.WindUps, world.WindUp{Pattern: pattern, Owner: owner.ID, Origin: owner.Pos, Angle: angle(), Progress: random.Float64()})
		view.Effects = append(view.Effects, world.Effect{Kind: world.EffectKind(random.IntN(3)), EntityKind: world.KindRate, Pos: point(), Radius: 24, Progress: random.Float64()})
	}
	view.Lasers = []world.LaserTrail{{Points: []world.Point{view.Sprites[0].Pos, point(), point()}, Progress: random.Float64()}}
	return view
}

// bossView returns a fight against a boss in a phase. The boss has a shield in phase 1, is exposed in phase 2 and explodes in phase 3.
func bossView(random *rand.Rand, kind world.Kind, phase int32) world.View {
	view := randomView(random, phase-1, 4)
	boss := world.Sprite{ID: 99, Pos: world.Point{X: 611.3, Y: 207.7}, Angle: world.Angle(random.Uint32()), Health: 900 / phase, Hurt: phase == 3}
	boss.Traits = world.Traits{Kind: kind, Phase: phase, MaxHealth: 1000, MaxShield: 100}
	switch phase {
	case 1:
		boss.Shield = 30 + random.Int32N(50)
		view.WindUps = []world.WindUp{{Pattern: world.BossFan, Owner: boss.ID, Origin: boss.Pos, Angle: boss.Angle}}
	case 2:
		boss.Status = world.Exposed
		view.Beams = []world.Beam{{From: boss.Pos, To: view.Sprites[0].Pos}}
	default:
		view.Effects = []world.Effect{{Kind: world.Explosion, EntityKind: kind, Pos: boss.Pos, Radius: 80, Progress: random.Float64()}}
	}
	view.Sprites, view.Target = append(view.Sprites, boss), boss.ID
	return view
}

// goldenPage is a page and the keys that are pressed on it before its frame is compared.
type goldenPage struct {
	name, keys string
	open       func() term.Page
}

func goldenPages() (pages []goldenPage) {
	add := func(name, keys string, scene Scene) {
		open := func() term.Page { return &gamePage{game: &fakeGame{scene: scene}} }
		pages = append(pages, goldenPage{name, keys, open})
	}
	random := rand.New(rand.NewPCG(1, 1))
	add("title", "", Scene{Notice: "Connecting"})
	for sector := range int32(world.Sectors + 2) {
		add(fmt.Sprint("sector ", sector), "", Scene{View: randomView(random, sector, 20+4*int(sector))})
	}
	for kind := range world.KindCount {
		for phase := int32(1); kind.IsBoss() && phase <= world.BossPhases; phase++ {
			add(fmt.Sprint(kind, " phase ", phase), "", Scene{View: bossView(random, kind, phase)})
		}
	}
	for state := range world.StateCount {
		scene := sceneInState(state)
		add(state.String(), "", scene)
		add(state.String()+", help", "?", scene)
		scene.Device = Touchscreen
		add(state.String()+", touchscreen", "", scene)
		scene.Device, scene.Seat = Browser, 1
		add(state.String()+", second seat", "", scene)
		scene.Seat = world.NoSeat
		add(state.String()+", watcher", "", scene)
	}

	scene := sceneInState(world.Paused)
	for page := range 5 {
		add(fmt.Sprint("help page ", page+2), strings.Repeat("?", page+2), scene)
	}
	add("invite", "i", scene)
	add("chat", "thello 世界", scene)
	add("quit", "q", scene)
	scene.Device, scene.ResumeHelp = Touchscreen, []string{"first line", "", "third line"}
	add("touchscreen help", "?", scene)
	add("rejoin", "i", scene)

	scene = sceneInState(world.Playing)
	scene.Bot = true
	add("legend beside the fight", "?", scene)
	add("invite below the fight", "i", scene)
	scene.Network = Network{
		Profile: "mobile", Carrier: "tcp", Ping: 123 * ms, Jitter: 4 * ms, ClockOffset: -12 * time.Second, Lead: 70 * ms, TickTime: ms / 3,
		PacketsSent: 900, PacketsReceived: 800, PacketsLost: 7, LossDown: 1.25, LossUp: 2.5, Corrections: 3, Resyncs: 1,
		Rates: []Rate{{"motion", 2500}, {"a long message kind", 40}, {"input", 600}},
	}
	add("network summary", "\t", scene)
	add("network panel", "\t\t", scene)
	scene.Tuner, scene.Tuning = fakeTuner{}, Tuning{Link: "delay 100ms loss 3%", Profile: "naive", ShowsHostView: true, HostView: randomView(random, 1, 20)}
	add("host positions", "\t", scene)

	view := randomView(random, 2, 20)
	for _, keys := range []string{"", "?", "v", "vv", "vvvjj", "d", "dn", "123", "5\r", "b+\t"} {
		open := func() term.Page { return newReplayPage(&fakeRecording{view: view}) }
		pages = append(pages, goldenPage{fmt.Sprintf("replay %q", keys), keys, open})
	}
	return pages
}

// draw opens the page, presses its keys, and returns the last frame.
func (g goldenPage) draw(size term.Size, unicode bool) *term.Grid {
	page, grid, now := g.open(), &term.Grid{Unicode: unicode}, time.Unix(1, 0)
	frame := func() {
		grid.Reset(size)
		page.Draw(grid, now, term.Stats{RoundTrip: 80 * ms, FramesPerSecond: 29, BytesPerSecond: 21_000})
	}
	frame()
	for _, key := range g.keys {
		page.Handle(pressOf(key), now)
		frame()
	}
	return grid
}

func pressOf(key rune) term.Event {
	e := term.Event{Key: term.Key(key), Physical: term.Key(key)}
	if key >= ' ' && e.Key < term.KeyUp {
		e.Char = key
	}
	return e
}

func TestGoldenFrames(t *testing.T) {
	readable := map[string]bool{"sector 1": true, "lobby": true, "picking": true, "won": true, "paused, help": true, "network panel": true, `replay "d"`: true}
	var digests, frames strings.Builder
	digests.WriteString("# Unicode and ASCII at 40x12, 80x24 and 160x46\n")
	for _, page := range goldenPages() {
		for _, size := range goldenSizes {
			for _, unicode := range []bool{true, false} {
				grid := page.draw(size, unicode)
				fmt.Fprint(&digests, digest(func(w io.Writer) { writeCells(w, grid) }), " ")
				if readable[page.name] && size == standard && unicode {
					fmt.Fprintf(&frames, "# %s\n%s\n", page.name, strings.Join(gridLines(grid), "\n"))
				}
			}
		}
		fmt.Fprintln(&digests, page.name)
	}
	wantGolden(t, "frames.txt", frames.String())
	wantGolden(t, "frames.sum", digests.String())
}

// TestGoldenKeys presses random keys while the round changes state, and compares the frames, intents and chat lines.
func TestGoldenKeys(t *testing.T) {
	keys := append([]rune("wasdyn fer12pti?qgomvbcjk,]0\t\r\x1b\b"), rune(term.KeyUp), rune(term.KeyLeft), rune(term.KeyEnd))
	var digests strings.Builder
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 2))
		game := &fakeGame{scene: sceneInState(world.Lobby)}
		game.scene.Tuner = fakeTuner{game}
		var page term.Page = &gamePage{game: game}
		if seed == 0 {
			page = newReplayPage(&fakeRecording{view: emptyArenaView()})
		}
		grid, now := new(term.Grid), time.Unix(1, 0)
		if seed%2 == 1 {
			page.Handle(term.Event{Kind: term.ReleasesEnabled}, now)
		}
		fmt.Fprintln(&digests, "seed", seed, digest(func(w io.Writer) {
			for range 400 {
				if random.IntN(12) == 0 {
					game.scene.Round.State = world.RoundState(random.IntN(int(world.StateCount)))
					game.scene.Round.Players[1].Presence = world.Presence(random.IntN(3))
					game.tooSoon = random.IntN(3) == 0
				}
				e := pressOf(keys[random.IntN(len(keys))])
				e.Kind = [...]term.EventKind{term.KeyPress, term.KeyPress, term.KeyPress, term.KeyRepeat, term.KeyRelease}[random.IntN(5)]
				now = now.Add(time.Duration(random.IntN(25)*random.IntN(25)) * ms)
				fmt.Fprintln(w, page.Handle(e, now) == term.Quit, game.lines)
				for _, intent := range game.takeIntents() {
					fmt.Fprintln(w, intent.Move, intent.Lock, intent.Burst, intent.Laser, intent.Start, intent.Pause, intent.Number)
				}
				grid.Reset(term.Size{Columns: 60, Rows: 18})
				page.Draw(grid, now, term.Stats{})
				writeCells(w, grid)
			}
		}))
	}
	wantGolden(t, "keys.sum", digests.String())
}

// TestGoldenBytes compares everything that a terminal receives while it shows a fight, is resized, redraws and closes.
func TestGoldenBytes(t *testing.T) {
	var digests strings.Builder
	for _, name := range []string{"xterm-256color", "xterm", "linux", "vt100", "ansi"} {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(3, 3))
			game := &fakeGame{update: func(s *Scene) { s.View = randomView(random, 3, 16) }}
			g := newGuest(t, link{rate: 200_003, roundTrip: 37*ms + 2}, standard)
			terminal := g.open(t, name, "LANG=C.UTF-8")
			start(t.Context(), terminal, game, Options{})
			for _, size := range []term.Size{{Columns: 160, Rows: 46}, {Columns: 30, Rows: 10}, {Columns: 170, Rows: 54}} {
				g.resize(size)
				pass(300 * ms)
			}
			for _, key := range []string{"\x0c", "\x0b", "\x0b"} {
				g.press(key)
				pass(300 * ms)
			}
			terminal.Close()
			pass(time.Second)
			output := g.output()
			fmt.Fprintln(&digests, name, len(g.writes()), "writes", len(output), "bytes", digest(func(w io.Writer) { fmt.Fprint(w, output) }))
		})
	}
	wantGolden(t, "bytes.sum", digests.String())
}
