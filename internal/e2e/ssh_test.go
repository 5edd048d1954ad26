//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net"
	"testing"

	"golang.org/x/crypto/ssh"

	"ghostfire/internal/e2e/vterm"
	"ghostfire/internal/testkit"
)

// dialFromLobby connects with the SSH address and password that the lobby shows, and checks the host key against the lobby too.
func dialFromLobby(lobby *window, name string) *ssh.Client {
	shown := lobby.await(`ssh -p (\d+) NAME@(\S+) +password: (\S{17})\s+Host key: (SHA256:\S{43})`)
	client, err := ssh.Dial("tcp", net.JoinHostPort(shown[2], shown[1]), &ssh.ClientConfig{
		User: name, Auth: []ssh.AuthMethod{ssh.Password(shown[3])}, Timeout: waitTimeout,
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if got := ssh.FingerprintSHA256(key); got != shown[4] {
				return fmt.Errorf("the host key is %s, and the lobby shows %s", got, shown[4])
			}
			return nil
		},
	})
	must(lobby.t, err)
	lobby.t.Cleanup(func() { _ = client.Close() })
	return client
}

// openShell starts an SSH shell on a terminal of 80x24.
func openShell(t testing.TB, client *ssh.Client) (*window, *ssh.Session) {
	session, err := client.NewSession()
	must(t, err)
	keys, err := session.StdinPipe()
	must(t, err)
	output, err := session.StdoutPipe()
	must(t, err)
	// The server's notices come on stderr, after the game's last byte.
	notices, err := session.StderrPipe()
	must(t, err)
	must(t, session.Setenv("LANG", "C.UTF-8"))
	must(t, session.RequestPty("xterm-256color", 24, 80, nil))
	must(t, session.Shell())
	return &window{Terminal: vterm.Attach(io.MultiReader(output, notices), keys, 80, 24), t: t}, session
}

func TestAGuestPlaysWithOnlySSH(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada, _ := newUser(t, "ada").host("--ssh", "127.0.0.1:0", "--scenario", "tour")
	bobs, eves := dialFromLobby(ada, "bob"), dialFromLobby(ada, "eve")
	bob, session := openShell(t, bobs)
	bob.await("△ ada .* ▲ bob ")
	bob.Type("l")
	bob.await("^.{79}[▲►▼◄◤◥◣◢]")
	ada.await("^.{79}[△▻▽◅◸◹◺◿]")

	eve, refused := openShell(t, eves)
	eve.await("the room is full")
	eve.await("log in as the user")
	if refused.Wait() == nil {
		t.Error("a guest who was refused got exit status 0")
	}

	bob.With(func(s *vterm.Screen) { s.Resize(100, 30) })
	must(t, session.WindowChange(30, 100))
	bob.await("^.{99}[▲►▼◄◤◥◣◢]")

	bob.Type("qy")
	bob.awaitEnd()
	must(t, session.Wait())
	bob.wantRestored()
	wantText(t, bob.Text(), "Stopped: score ")
	ada.await("bob left")
}

func TestAnSSHGuestIsToldWhenTheHostQuits(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada, _ := newUser(t, "ada").host("--ssh", "127.0.0.1:0")
	bob, _ := openShell(t, dialFromLobby(ada, "bob"))
	bob.await("Press Enter")
	ada.Type("qy")
	ada.wantExit(0)
	bob.awaitEnd()
	bob.wantRestored()
	wantText(t, bob.Text(), "stopped")
}

func TestAHostThatCannotStartLeavesTheTerminalAlone(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	ada := newUser(t, "ada")
	host := func(args ...string) *window {
		return ada.play(append([]string{"host", "--listen", "127.0.0.1:0"}, args...)...)
	}
	host("--listen", silentSocket(t)).wantExit(3, "in use")
	host("--ssh", taken.Addr().String()).wantExit(3, "in use")
	host("--ssh", "2222").wantExit(2, "HOST:PORT")
	host("--authorized-keys", "keys").wantExit(2, "no effect without --ssh")
	host("--ssh", "127.0.0.1:0", "--authorized-keys", "missing").wantExit(2, "missing")
}
