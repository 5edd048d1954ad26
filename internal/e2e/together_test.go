//go:build unix

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ghostfire/internal/e2e/vterm"
	"ghostfire/internal/testkit"
)

// startGame presses Enter for each player in a lobby, and waits for the game to begin.
func startGame(players ...*window) {
	for _, w := range players {
		w.await("Press Enter")
	}
	for _, w := range players {
		w.Type("\r")
	}
	players[0].await("SCORE")
}

func TestTwoUsersPlayTogether(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada, invite := newUser(t, "ada").host("--scenario", "tour")
	ada.await("Waiting for a partner")
	bob := newUser(t, "bob").play("join", invite, "--link", "4g")
	ada.await("▲ ada .* △ bob ")
	bob.await("△ ada .* ▲ bob ")
	for _, w := range []*window{ada, bob} {
		w.await("THE WARDEN [123]/3")
	}

	// Each player flies to an edge, and both screens show the ship there.
	ada.Type("h")
	ada.await("^[▲►▼◄◤◥◣◢]")
	bob.await("^[△▻▽◅◸◹◺◿]")
	bob.Type("\x1b[C")
	bob.await("^.{79}[▲►▼◄◤◥◣◢]")
	ada.await("^.{79}[△▻▽◅◸◹◺◿]")

	bob.Type("\t")
	bob.await(`ping +[1-9]\d+ ms`)
	ada.Type("i")
	ada.await(invite)
}

func TestThePartnerIsToldAtOnceOfAQuit(t *testing.T) {
	t.Parallel()
	// The timeouts are long, so only a quit message can explain what the partner sees.
	ada, invite := newUser(t, "ada").host("--scenario", "swarm", "--entities", "1", "--peer-timeout", "1h")
	join := func(name string) *window {
		w := newUser(t, name).play("join", invite, "--peer-timeout", "1h")
		w.await("▲ " + name)
		ada.await("△ " + name)
		return w
	}
	bob := join("bob")
	bob.Type("qy")
	ada.await("bob left: the bot takes over")
	bob.wantExit(0)

	eve := join("eve")
	ada.Type("qy")
	ada.wantExit(0)
	eve.wantExit(3, "ghostfire: the host has stopped")
}

func TestAPlainJoinFindsTheNewestLiveHostOfTheSameUser(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	var hosts []*window
	for _, name := range []string{"older", "newer", "killed"} {
		w := ada.play("--name", name)
		w.await("▲ " + name + " .* △ bot ")
		hosts = append(hosts, w)
	}
	must(t, hosts[2].process.Process.Kill())
	_ = hosts[2].process.Wait()

	ada.play("join").await("△ newer .* ▲ ada ")
	hosts[1].await("△ ada ")
	newUser(t, "bob").run("join", "--headless").wantError(t, 2, "no host of yours")
}

func TestJoinAsksForAnInviteAndTakesTheLobbysWholeLine(t *testing.T) {
	t.Parallel()
	ada, invite := newUser(t, "ada").host()
	startGame(ada)
	bob := newUser(t, "bob").play("join")
	bob.await("Paste an invite:")
	bob.Type("  ghostfire join " + invite + " \r")
	bob.await("△ ada .* ▲ bob ")
}

func TestAWatcherSeesAFullRoom(t *testing.T) {
	t.Parallel()
	ada, invite := newUser(t, "ada").host()
	startGame(ada)
	newUser(t, "bob").play("join", invite).await("▲ bob")
	eve := newUser(t, "eve")
	eve.play("join", invite).wantExit(3, "the room is full", "--watch")
	eve.play("join", invite, "--watch").await(`(?s)ada .* bob .*WATCHING`)
}

// awaitScore waits until the top row shows at least so many points for the second player, and returns them.
func (w *window) awaitScore(name string, atLeast int) (points int) {
	w.t.Helper()
	w.until(fmt.Sprint(name, " to have ", atLeast), func(s *vterm.Screen) bool {
		points = scoreOf(s, name)
		return points >= atLeast
	})
	return points
}

// scoreOf reads the second player's score from the end of the top row. It returns -1 if that player has another name.
func scoreOf(s *vterm.Screen, name string) int {
	row, _, _ := strings.Cut(s.String(), "\n")
	_, rest, _ := strings.Cut(strings.TrimSpace(row), " "+name+" ")
	points, err := strconv.Atoi(rest[strings.LastIndex(rest, " ")+1:])
	if err != nil {
		return -1
	}
	return points
}

func TestARestartedJoinHasItsSeatAndScoreBack(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			ada, invite := newUser(t, "ada").host("--scenario", "swarm", "--seed", "1", "--peer-timeout", "1h")
			bob := newUser(t, "bob")
			first := bob.play("join", invite, "--bot")
			first.await("▲ bob")
			bob.run("join", invite, "--headless").wantError(t, 3, "the room is full")
			before := first.awaitScore("bob", first.awaitScore("bob", 0)+1) // the first client is still playing

			must(t, first.process.Process.Signal(signal))
			first.awaitEnd()
			_ = first.process.Wait()
			ada.await("bob +AWAY")
			newUser(t, "eve").run("join", invite, "--headless").wantError(t, 3, "the room is full")

			second := bob.play("join", invite)
			second.await("(?s)▲ bob.*Q quit")
			if after := second.awaitScore("bob", 0); after < before {
				t.Errorf("the score fell from %d to %d", before, after)
			}
			ada.await("bob [■·]")
		})
	}
}

func TestEverySizeShowsTheSameGame(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada, invite := newUser(t, "ada").host("--scenario", "tour")
	bob := newUser(t, "bob").open(160, 50, binary, "join", invite)
	// A wrapped row would push the players' names off the top, or the hints off the bottom.
	wantWhole := func(w *window, rows int) {
		t.Helper()
		w.await(fmt.Sprintf(`\A.*ada.*bob.*\n(.*\n){%d}.*(Q quit|WARDEN|PHASE).*\z`, rows-2))
	}
	wantWhole(ada, 24)
	wantWhole(bob, 50)
	ada.Type("h")
	bob.await("^.?[△▻▽◅◸◹◺◿]")

	bob.resize(30, 8)
	bob.await("too small: 30x8")
	bob.resize(80, 24)
	wantWhole(bob, 24)
	bob.await("^[△▻▽◅◸◹◺◿]")
	ada.resize(300, 90)
	wantWhole(ada, 90)

	wantWhole(newUser(t, "eve").open(0, 0, binary, "join", invite, "--watch"), 24)
}
