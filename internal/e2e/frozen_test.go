//go:build unix

package e2e

import (
	"net"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"ghostfire/internal/e2e/vterm"
	"ghostfire/internal/testkit"
)

// logInAsBob connects to a host's SSH port and opens a shell.
func logInAsBob(t testing.TB, address, password string) *window {
	config := &ssh.ClientConfig{User: "bob", Auth: []ssh.AuthMethod{ssh.Password(password)}, HostKeyCallback: ssh.InsecureIgnoreHostKey()}
	client, err := ssh.Dial("tcp", address, config)
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	w, _ := openShell(t, client)
	return w
}

// guestGame is a running game of the host ada and the SSH guest bob, who connects through a firewall.
type guestGame struct {
	ada, bob          *window
	firewall          *firewall
	address, password string
}

// startGuestGame starts a guestGame, and flies bob's ship to the right edge.
func startGuestGame(t testing.TB) (g guestGame) {
	g.ada, _ = newUser(t, "ada").host("--ssh", "127.0.0.1:0", "--scenario", "tour")
	shown := g.ada.await(`ssh -p (\d+) NAME@(\S+) +password: (\S{17})`)
	g.address, g.password = net.JoinHostPort(shown[2], shown[1]), shown[3]
	g.firewall = newFirewall(t, g.address)
	g.bob = logInAsBob(t, g.firewall.address, g.password)
	g.bob.await("▲ bob ")
	g.bob.Type("l")
	g.ada.await("^.{79}[△▻▽◅◸◹◺◿]")
	return g
}

func TestAFrozenGuestIsAwayAndOnlyThatGuestGetsTheSeatBack(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	g := startGuestGame(t)
	g.bob.Type("i")
	own := g.bob.await(`seat back: (\S{17})`)[1]
	g.bob.Type("i")
	g.bob.await("YOU") // the countdown
	g.bob.Type("l")    // the view is ahead of the host, so the pause may have stopped the ship before the edge
	g.bob.await("^.{79}[▲►▼◄◤◥◣◢]")
	g.firewall.freeze(t)
	g.ada.await("AWAY")
	logInAsBob(t, g.address, g.password).await("the room is full")
	logInAsBob(t, g.address, own).await("▲ bob ")
	g.ada.await("^.{79}[△▻▽◅◸◹◺◿]")
}

func TestAGuestResumesWhenAFrozenConnectionRecovers(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	g := startGuestGame(t)
	thaw := g.firewall.freeze(t)
	g.ada.await("AWAY")
	thaw()
	g.bob.Type("h")
	g.ada.await("[△▻▽◅◸◹◺◿]")
}

func TestAnotherJoinTakesOverFromAFrozenTerminal(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada, invite := newUser(t, "ada").host("--scenario", "tour")
	bob := newUser(t, "bob")
	first := bob.play("join", invite)
	first.await("▲ bob ")
	first.Type("l")
	ada.await("^.{79}[△▻▽◅◸◹◺◿]")
	first.With(func(*vterm.Screen) { // the terminal is frozen during this call
		ada.await("AWAY")
		newUser(t, "bob").play("join", invite).wantExit(3, "the room is full")
		bob.play("join", invite).await("▲ bob ")
	})
	first.wantExit(3, "taken over")
}

func TestAHostingPlayerRejoinsAfterAFrozenTerminalCostTheSeat(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	host, invite := newUser(t, "ada").host("--scenario", "tour", "--peer-timeout", "1s")
	bob := newUser(t, "bob").play("join", invite)
	host.await("△ bob ")
	host.With(func(*vterm.Screen) { bob.await("ada left") })
	bob.await("△ ada ")
}

// BenchmarkParking fails if the partner sees a frozen guest parked later than 2 s after the freeze.
func BenchmarkParking(b *testing.B) {
	g := startGuestGame(b)
	frozen := time.Now()
	g.firewall.freeze(b)
	g.ada.await("AWAY")
	took := time.Since(frozen)
	b.ReportMetric(took.Seconds(), "s-to-park")
	if took > 2*time.Second {
		b.Errorf("it took %v", took)
	}
}
