package render

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

var (
	smallest  = term.Size{Columns: term.MinColumns, Rows: term.MinRows}
	large     = term.Size{Columns: 200, Rows: 56}
	pageSizes = []term.Size{smallest, {Columns: 60, Rows: 18}, standard, large}
)

// sceneInState returns ada's view of a run with bob, with the round in the given state.
func sceneInState(state world.RoundState) Scene {
	view := emptyArenaView()
	round := &view.Round
	round.State, round.Deadline = state, world.Tick(view.Time)+3*world.Second
	round.Players = [2]world.Player{{Name: "ada", Presence: world.Present}, {Name: "bob", Presence: world.Present}}
	round.Difficulty, round.PausedBy = world.Hard, 1
	round.Sector, round.Best = 2, 90000
	round.Scores = [2]int32{41200, 38034}
	round.Result = world.Result{Time: 754 * world.Second, Kills: [2]int32{311, 287}, Revivals: [2]int32{6, 9}}
	round.Seats[0].Offers = [3]world.Perk{world.Nova, world.Blade, world.Reprisal}
	round.Seats[1] = world.SeatState{Ready: true, Offers: [3]world.Perk{world.Medic}, Picked: world.Medic, Chat: "stay close"}
	switch state {
	case world.Over:
		round.Result.Cause = world.Cause{Kind: world.KindWeaver}
	case world.Won:
		round.Sector, round.Best = world.Sectors, 70000
	default:
	}
	return Scene{View: view, Invite: []string{"ghostfire join 127.0.0.1:7777/" + strings.Repeat("k", 43)}}
}

// renderPage draws one frame of a page, in ASCII.
func renderPage(page *gamePage, size term.Size) string {
	grid := newGrid(size, false)
	page.Draw(grid, time.Unix(0, 0), term.Stats{})
	return strings.Join(gridLines(grid), "\n")
}

func renderScene(scene Scene, size term.Size) string {
	return renderPage(&gamePage{game: &fakeGame{scene: scene}}, size)
}

func TestEachMenuShowsItsEssentialsAtEverySize(t *testing.T) {
	for state, want := range map[world.RoundState][]string{
		world.Lobby:        {"ghostfire join", "hard", "not ready", "READY", "bob: stay close", "Press Enter"},
		world.Countdown:    {"GET READY  3", "Arrows fly", "E burst", "P pause"},
		world.Paused:       {"PAUSED", "bob paused the game", "bob: stay close", "Press P or Enter to resume"},
		world.PickingPerks: {"SECTOR 2 CLEARED", "Nova", "cuts", "Reprisal", "bob picked Medic", "bob: stay close", "number (3 s left)"},
		world.Won:          {"VICTORY", "Sector 5", "12:34", "79234", "NEW BEST", "endless mode"},
		world.Over:         {"GAME OVER", "Shot down by a weaver", "Sector 2", "best 90000", "41200", "311", "  6 ", "not ready", "READY", "play again"},
	} {
		for _, size := range pageSizes {
			t.Run(fmt.Sprint(state, size), func(t *testing.T) { wantText(t, renderScene(sceneInState(state), size), want...) })
		}
	}
	wantText(t, renderScene(sceneInState(world.PickingPerks), standard), "sector 3, The Bastion", "bulwark", world.Blade.Description())
}

func TestAWatcherSeesNoPlayerControls(t *testing.T) {
	for state := range world.StateCount {
		scene := sceneInState(state)
		scene.Seat = world.NoSeat
		frame := renderScene(scene, standard)
		wantText(t, frame, "WATCHING")
		wantNoText(t, frame, "Enter", "Press", "Arrows", "T chat", "P pause", "You")
	}
}

func TestAReadyPlayerSeesWhoIsNotReady(t *testing.T) {
	for _, state := range []world.RoundState{world.Lobby, world.Over, world.Won} {
		scene := sceneInState(state)
		scene.Seat = 1
		wantText(t, renderScene(scene, standard), "Waiting for ada")
	}
}

func TestTheCountdownLeavesTheShipInSight(t *testing.T) {
	for _, size := range pageSizes {
		for y := 0.0; y < world.ArenaHeight.Pixels(); y += 20 {
			scene := sceneInState(world.Countdown)
			ship := scene.ShipSprite(0)
			ship.Pos, ship.Status = world.Point{X: world.ArenaWidth.Pixels() / 2, Y: y}, world.Parked
			wantText(t, renderScene(scene, size), "Z")
		}
	}
}

func TestHelpShowsEveryRowAtEverySize(t *testing.T) {
	var legend []helpRow
	for _, sprite := range sprites {
		legend = append(legend, helpRow{explanation: sprite.legend})
	}
	for _, size := range pageSizes {
		page, shown, pages := &gamePage{game: &fakeGame{scene: sceneInState(world.Paused)}}, "", 0
		renderPage(page, size)
		for page.toggleOverlay(commandHelp); page.overlay.isOpen(); page.toggleOverlay(commandHelp) {
			shown += renderPage(page, size)
			pages++
		}
		for _, rows := range [][]helpRow{controlRows(Terminal, false), parseHelp(rulesHelp, helpIndent), legend} {
			for _, row := range rows {
				wantText(t, shown, row.explanation)
			}
		}
		if size.Columns >= standard.Columns && pages != 1 {
			t.Errorf("%d pages at %v", pages, size)
		}
	}
}

func TestRejoinInstructionsAreNotCalledAnInvite(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		game.change(func(s *Scene) { s.Round.State, s.ResumeHelp = world.Paused, []string{"k3vqa"} })
		g.press("i")
		wantText(t, g.screen(), "k3vqa", "I how to rejoin")
		wantNoText(t, g.screen(), "invite")
	})
}

func TestNamesAndLinesStayTextOnEveryPage(t *testing.T) {
	playing(t, func(t *testing.T, g *guest, game *fakeGame) {
		for state := world.Lobby; state < world.StateCount; state++ {
			for _, untrusted := range []string{"\x1b]0;title\a\x1b[2J", "\u009b2J\r\n\b\xff", "a\u202eb\u200dc\u0301", strings.Repeat("世界", 20)} {
				before := len(g.output())
				game.change(func(s *Scene) {
					*s = sceneInState(state)
					s.Round.Players[1].Name, s.Round.Seats[1].Chat = untrusted, untrusted
				})
				wantNoText(t, g.output()[before:], "\x1b]", "\x1b[2J", "\a", "\u009b", "\r", "\n", "\xff", "\u202e", "\u200d", "\u0301")
				wantStraightBorder(t, g.screen())
			}
		}
	})
}

// wantStraightBorder expects a card's right edge in one column, if there is a card.
func wantStraightBorder(t *testing.T, screen string) {
	t.Helper()
	edges := map[int]bool{}
	for row := range strings.Lines(screen) {
		if edge := strings.LastIndexAny(row, "┐│┘"); edge >= 0 {
			edges[len(text(row[:edge]))] = true
		}
	}
	if len(edges) > 1 {
		t.Errorf("the border is not straight:\n%s", screen)
	}
}

func TestTheCountdownSaysWhichShipIsYours(t *testing.T) {
	for _, size := range []term.Size{standard, large} {
		wantText(t, renderScene(sceneInState(world.Countdown), size), "YOU", "keep flying until you press Space")
		wantNoText(t, renderScene(sceneInState(world.Playing), size), "YOU")
	}
}

func TestAPickCanBeChanged(t *testing.T) {
	scene := sceneInState(world.PickingPerks)
	scene.Round.Seats[0].Picked = world.Blade
	wantText(t, renderScene(scene, standard), " 1  Nova", ">>> Blade", "Press a number to change")
}

func TestALargeWindowShowsNoSmallSprites(t *testing.T) {
	for _, size := range []term.Size{{Columns: 128, Rows: 37}, large} {
		page := &gamePage{game: &fakeGame{scene: sceneInState(world.Paused)}, overlay: overlay{command: commandHelp}}
		grid := newGrid(size, true)
		page.Draw(grid, time.Time{}, term.Stats{})
		help := strings.Join(gridLines(grid), "\n")
		wantText(t, help, "KEYS", "[RATE]", "█▄ ▄ ▄█", "sniper")
		wantNoText(t, help, `\V/`, "[R]")
		wantNoText(t, renderScene(sceneInState(world.PickingPerks), size), "[#]")
	}
}

func TestTheEndPageAgreesWithTheScores(t *testing.T) {
	scene := sceneInState(world.Over)
	round := &scene.Round
	round.Sector, round.Wave, round.Best = 0, 2, 0
	round.Players[1].Presence = world.Vacant
	wantText(t, renderScene(scene, standard), "Boss 2 in", "NEW BEST")
	round.Best = world.NoRecord
	wantText(t, renderScene(scene, standard), "bot run: no record")
	round.Best = 0
	scene.Bot = true
	wantNoText(t, renderScene(scene, standard), "NEW BEST")
}

func TestAmbiguousNamesGetTheirSeatNumbers(t *testing.T) {
	scene := sceneInState(world.Paused)
	scene.Round.Players[1].Name = "ada"
	wantText(t, renderScene(scene, standard), "@ ada #1", "ada #2 paused")
	scene.Round.Players[1].Name = "bot"
	wantText(t, renderScene(scene, standard), "bot #2 paused")
	wantNoText(t, renderScene(scene, standard), "#1")
}

func TestPagesNameOnlyTheControlsOfTheDevice(t *testing.T) {
	for device, absent := range map[Device][]string{Browser: {"Ctrl-K"}, Touchscreen: {"Ctrl-K", "Arrows", "Esc", "Tab", "Q quit", "P or"}} {
		for state := range world.StateCount {
			scene := sceneInState(state)
			scene.Device = device
			page := &gamePage{game: &fakeGame{scene: scene}}
			wantNoText(t, renderPage(page, standard), absent...)
			page.toggleOverlay(commandHelp)
			wantNoText(t, renderPage(page, standard), absent...)
		}
	}
}
