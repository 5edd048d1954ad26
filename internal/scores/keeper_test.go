package scores

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"
	"github.com/rs/zerolog"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/internal/statefile"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// testRoom feeds one room's events to a keeper, and its rounds to a tracker. Use it in a synctest bubble.
type testRoom struct {
	*Keeper
	log     strings.Builder
	player  host.Source
	tracker *Tracker
	frame   world.Frame
	round   *world.Round
}

var ada = host.Source{Room: 1, Peer: 1, Name: "ada"}

func newTestRoom(folder statefile.Folder, board Board, player host.Source) *testRoom {
	r := &testRoom{player: player}
	r.Keeper = Open(folder, zerolog.New(&r.log))
	r.round = &r.frame.Round
	*r.round = world.Round{Number: 1, Sector: 1, Difficulty: world.ParseDifficulty(board.Difficulty)}
	r.round.Players = [world.Seats]world.Player{{Name: player.Name, Presence: world.Present}, {Name: "bot"}}
	scenario := &model.Scenario{Name: board.Scenario}
	r.Observe(&player, &host.RoomOpened{Scenario: scenario, Difficulty: board.Difficulty})
	r.Observe(&player, &host.Joined{})
	r.tracker = NewTracker(r.Keeper)
	r.tracker.Observe(&client.Welcomed{Welcome: protocol.Welcome{Peer: player.Peer, Scenario: scenario}})
	r.spendSecond(world.Countdown, 0)
	return r
}

// spendSecond adds points to the score, and then steps for one second in a state.
func (r *testRoom) spendSecond(state world.RoundState, points int32) {
	r.round.State = state
	r.round.Scores[1] += points
	for range world.Second {
		r.frame.Tick++
		r.Observe(&r.player, &host.Stepped{Frame: shooter.ToEngineFrame(&r.frame, new(protocol.Frame))})
		r.tracker.update(r.frame.Tick, r.round)
	}
}

func (r *testRoom) stopHost() {
	r.Observe(&r.player, &host.Left{})
	r.Observe(&r.player, &host.RoomClosed{})
	r.Close()
}

func (r *testRoom) wantSummary(t *testing.T, want string) {
	t.Helper()
	if got := r.tracker.Summary(); got != want {
		t.Errorf("the summary is %q, not %q", got, want)
	}
}

func TestAWonRunThatContinuesHasOneEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTestRoom(folderWith(t, version1File), normal, ada)
		r.spendSecond(world.Playing, 100)
		r.round.Sector = world.Sectors
		r.round.Result = world.Result{Won: true, Time: 61 * world.Second}
		r.spendSecond(world.Won, 20_000)
		synctest.Wait()
		if saved := load(t, r.folder); len(saved) != 2 || !saved[1].Won {
			t.Errorf("a crash now would leave %v", saved)
		}
		r.wantSummary(t, "Victory on normal: score 20100, time 1:01, rank 2 on the host")

		r.round.Sector++
		r.round.Result = world.Result{}
		r.spendSecond(world.Playing, 80_000)
		r.stopHost()
		saved := load(t, r.folder)
		want := Progress{Score: 100_100, Sector: 6, Won: true, Seconds: 62}
		if len(saved) != 2 || saved[0].Progress != want || !slices.Equal(saved[0].Players, []Player{{"ada", false}, {"bot", true}}) {
			t.Errorf("the table is %v", saved)
		}
		r.wantSummary(t, "Victory on normal, and on to sector 6: score 100100, time 1:02, rank 1 on the host")
	})
}

func TestEachRoundWithAScoreGetsItsOwnEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTestRoom(statefile.Folder(t.TempDir()), hard, ada)
		for _, points := range []int32{300, 200} {
			r.spendSecond(world.Playing, points)
			r.spendSecond(world.Paused, 0)
			r.spendSecond(world.Over, 0)
			r.round.Number++
			r.round.Scores = [world.Seats]int32{}
			r.spendSecond(world.Countdown, 0)
		}
		r.spendSecond(world.Playing, 0)
		r.stopHost()
		if saved := load(t, r.folder); len(saved) != 2 {
			t.Errorf("the table is %v", saved)
		}
		r.wantSummary(t, "Game over at sector 1 on hard: score 200, time 0:01, rank 2 on the host")
	})
}

func TestWhatBotsScoreAloneDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTestRoom(statefile.Folder(t.TempDir()), normal, ada)
		r.spendSecond(world.Playing, 300)
		r.round.Players[0] = world.Player{Name: "bot"}
		r.spendSecond(world.Playing, 5000)
		r.stopHost()
		if saved := load(t, r.folder); len(saved) != 1 || saved[0].Score != 300 || saved[0].Players[0].Name != "ada" {
			t.Errorf("the table is %v", saved)
		}
	})
}

func TestSmokeTestsBotsAndSwarmsAreNotRecorded(t *testing.T) {
	for name, c := range map[string]struct {
		board  Board
		player host.Source
	}{
		"a smoke test": {normal, host.Source{Room: 1, SmokeTest: true}},
		"a bot":        {normal, host.Source{Room: 1, Bot: true}},
		"a swarm":      {Board{Scenario: "swarm"}, ada},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newTestRoom(statefile.Folder(t.TempDir()), c.board, c.player)
			r.spendSecond(world.Playing, 300)
			r.stopHost()
			if files, _ := os.ReadDir(r.folder.Path()); len(files) > 0 || strings.Contains(r.tracker.Summary(), "host") {
				t.Errorf("%s left %v, and %q", name, files, r.tracker.Summary())
			}
		})
	}
}

func TestTheScoreToBeatComesFromTheSameBoard(t *testing.T) {
	for board, want := range map[Board]int32{normal: 91500, hard: 0, bosses: 0} {
		r := newTestRoom(folderWith(t, version1File), board, ada)
		if got, _ := r.Best(ada.Room); got != want {
			t.Errorf("%+v: got %d, want %d", board, got, want)
		}
		r.stopHost()
	}
}

func TestARunDoesNotHaveToBeatItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTestRoom(statefile.Folder(t.TempDir()), normal, ada)
		defer r.stopHost()
		r.play(20)
		if best, recorded := r.Best(ada.Room); best != 0 || !recorded {
			t.Errorf("during the run: got %d, %v; want 0, true", best, recorded)
		}
		r.spendSecond(world.Over, 0)
		r.round.Number++
		r.round.Scores = [world.Seats]int32{}
		r.seat(0, "")
		r.play(1)
		if best, recorded := r.Best(ada.Room); best != 200 || recorded {
			t.Errorf("in the bots' next run: got %d, %v; want 200, false", best, recorded)
		}
	})
}

func TestAHeldLockDelaysNoTickAndLosesNoRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTestRoom(statefile.Folder(t.TempDir()), normal, ada)
		lock := flock.New(r.folder.Path("." + FileName + ".lock"))
		must(t, lock.Lock())
		began := time.Now()
		r.spendSecond(world.Playing, 300)
		r.spendSecond(world.Over, 0)
		if waited := time.Since(began); waited > 0 {
			t.Errorf("the room waited for %v", waited)
		}
		time.Sleep(time.Minute)
		r.wantSummary(t, "Game over at sector 1 on normal: score 300, time 0:01, not saved: the host's log says why")
		if r.Failures() == 0 {
			t.Error("no failure was counted")
		}
		must(t, lock.Close())
		r.stopHost()
		if saved := load(t, r.folder); len(saved) != 1 || strings.Count(r.log.String(), "another process has held") != 1 {
			t.Errorf("the table is %v, and the log %s", saved, &r.log)
		}
	})
}

// seat gives a seat to a person, or to the host's bot if the name is empty.
func (r *testRoom) seat(seat int, name string) {
	r.round.Players[seat] = world.Player{Name: name, Presence: world.Present}
	if name == "" {
		r.round.Players[seat] = world.Player{Name: "bot"}
	}
}

// play fights for some seconds, and scores 10 points in each.
func (r *testRoom) play(seconds int) {
	for range seconds {
		r.spendSecond(world.Playing, 10)
		time.Sleep(time.Second)
	}
}

func TestEntriesStayWithThePlayersWhoEarnedThem(t *testing.T) {
	type stretch struct {
		first, second string // "" is the bot
		seconds       int
	}
	for name, c := range map[string]struct {
		run  []stretch
		want []string
	}{
		"a newcomer stays briefly":        {[]stretch{{"ada", "", 60}, {"", "", 5}, {"eve", "", 2}}, []string{"600 ada, bot [bot]"}},
		"a newcomer takes the other seat": {[]stretch{{"ada", "", 60}, {"", "eve", 2}}, []string{"600 ada, bot [bot]"}},
		"a newcomer plays most of the run": {
			[]stretch{{"ada", "", 10}, {"eve", "", 60}}, []string{"700 eve, bot [bot]", "100 ada, bot [bot]"},
		},
		"a person joins the end of a bot's run": {[]stretch{{"", "", 60}, {"eve", "", 10}}, nil},
		"a player returns after a long bot run": {[]stretch{{"ada", "", 5}, {"", "", 60}, {"ada", "", 10}}, []string{"50 ada, bot [bot]"}},
		"a player returns soon":                 {[]stretch{{"ada", "", 20}, {"", "", 5}, {"ada", "", 10}}, []string{"350 ada, bot [bot]"}},
		"a partner joins and plays on alone":    {[]stretch{{"ada", "", 100}, {"ada", "bob", 40}, {"", "bob", 10}}, []string{"1500 ada, bob"}},
		"a partner stays briefly":               {[]stretch{{"ada", "", 60}, {"ada", "eve", 2}}, []string{"620 ada, bot [bot]"}},
		"a partner is replaced":                 {[]stretch{{"ada", "bob", 10}, {"ada", "eve", 60}}, []string{"700 ada, bob"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newTestRoom(statefile.Folder(t.TempDir()), normal, ada)
			for _, s := range c.run {
				r.seat(0, s.first)
				r.seat(1, s.second)
				r.play(s.seconds)
			}
			r.stopHost()
			var got []string
			for _, entry := range load(t, r.folder) {
				got = append(got, fmt.Sprint(entry.Score, " ", entry.names()))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestACrashLosesAtMostTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTestRoom(statefile.Folder(t.TempDir()), normal, ada)
		defer r.stopHost()
		r.spendSecond(world.Playing, 0)
		r.play(10)
		for played := int64(11); played <= 30; played++ {
			if saved := load(t, r.folder); len(saved) != 1 || saved[0].Seconds < played-10 {
				t.Fatalf("after %d s the file holds %v", played, saved)
			}
			r.play(1)
		}
	})
}
