//go:build unix

package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ghostfire/internal/e2e/vterm"
	"ghostfire/internal/testkit"
)

// shell is an interactive sh, from which a game has been started.
type shell struct {
	*window
	game int // its process id
}

// playFromShell opens a shell, starts a game from it and waits for the first frame. The shell saves
// its terminal modes in $modes, and prints the exit status when the game ends.
func (u *user) playFromShell(program, args string) *shell {
	u.t.Helper()
	u.env = append(u.env, "PS1=ready> ", "GAME="+program)
	w := u.open(80, 200, "sh", "-i") // tall enough for a stack trace
	w.await("ready>")
	w.Type(`modes=$(stty -g); sh -c 'echo $$ >pid; exec "$GAME" ` + args + `'; echo "status $?"` + "\r")
	w.await("Q quit")
	text, err := os.ReadFile(filepath.Join(u.home, "pid"))
	must(u.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(u.t, err)
	return &shell{w, pid}
}

// wantUsable expects that the terminal modes are restored, and that no stray input breaks the next command.
func (s *shell) wantUsable() {
	s.t.Helper()
	s.wantRestored()
	s.Type(`test $modes = $(stty -g) && printf '\033[2J%s\n' usable | tr u U` + "\r")
	s.await("Usable")
}

func TestEveryEndingLeavesTheShellUsable(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*shell){
		"Q":       func(s *shell) { s.Type("qy") },
		"Ctrl-C":  func(s *shell) { s.Type("\x03") },
		"SIGINT":  func(s *shell) { must(s.t, syscall.Kill(s.game, syscall.SIGINT)) },
		"SIGTERM": func(s *shell) { must(s.t, syscall.Kill(s.game, syscall.SIGTERM)) },
		"SIGHUP":  func(s *shell) { must(s.t, syscall.Kill(s.game, syscall.SIGHUP)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newUser(t, "ada").playFromShell(binary, "--scenario swarm")
			end(s)
			s.await(`\$\?"\s+Stopped: score \d+, time \d+:\d\d\s+status 0\s+ready>`) // and nothing else between
			s.wantUsable()
		})
	}
}

func TestCtrlZAndFg(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	s := newUser(t, "ada").playFromShell(binary, "--scenario swarm")
	s.Type("\x1a")
	s.await(`status \d+`)
	s.wantUsable()
	s.Type(`fg; echo "ended $?"` + "\r")
	s.await("Q quit")
	s.Type("h")
	s.await("^[▲►▼◄◤◥◣◢]")
	s.Type("qy")
	s.await("ended 0")
	s.wantUsable()
}

func TestAPanicOnABackgroundGoroutineLeavesTheShellUsable(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	self, err := os.Executable()
	must(t, err)
	arm := func(u *user) { must(u.t, os.WriteFile(filepath.Join(u.home, "crash"), nil, 0o600)) }
	wantCrash := func(s *shell) {
		s.t.Helper()
		s.await(`(?s)panic: planted crash.*status 2`)
		s.wantUsable()
	}
	t.Run("on the host's goroutine", func(t *testing.T) {
		t.Parallel()
		ada := newUser(t, "ada", crashVariable+"=crash")
		s := ada.playFromShell(self, "play")
		arm(ada)
		ada.play("join", "--name", "bob")
		wantCrash(s)
	})
	t.Run("on the client's goroutine", func(t *testing.T) {
		t.Parallel()
		ada, invite := newUser(t, "ada").host()
		bob := newUser(t, "bob", crashVariable+"=crash")
		s := bob.playFromShell(self, "join "+invite)
		arm(bob)
		must(t, ada.process.Process.Kill())
		wantCrash(s)
	})
}

func TestALibrarysWarningsStayOffTheScreen(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	// With this, quic-go writes about every packet through the standard log package.
	const verboseQUIC, warning = "QUIC_GO_LOG_LEVEL=debug", "warning from a library"
	playBriefly := func(u *user, args ...string) (sinceTheGameBegan []byte) {
		w := u.play(args...)
		w.await("Q quit")
		w.Type("h")
		w.await("^[▲►▼◄◤◥◣◢]")
		w.Type("qy")
		w.wantExit(0)
		w.With(func(s *vterm.Screen) { _, sinceTheGameBegan, _ = bytes.Cut(s.Output, []byte("\x1b[?1049h")) })
		return sinceTheGameBegan
	}
	if shown := playBriefly(newUser(t, "ada", verboseQUIC)); len(shown) == 0 || bytes.Contains(shown, []byte(warning)) {
		t.Errorf("the terminal got %.2000q", shown)
	}
	path := writeFile(t, "")
	playBriefly(newUser(t, "bob", verboseQUIC), "--log-file", path)
	if log, err := os.ReadFile(path); !bytes.Contains(log, []byte(warning)) {
		t.Errorf("the log file has no warning of the library's (%v)", err)
	}
}
