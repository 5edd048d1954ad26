//go:build unix

package term

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// asGame is the environment variable that makes the test binary show a pidPage on its terminal.
const asGame = "TERM_TEST_AS_GAME"

// pidPage shows the process id and the last key, and quits on Q.
type pidPage struct{ last Key }

func (p *pidPage) Draw(grid *Grid, _ time.Time, _ Stats) {
	for i, glyph := range fmt.Sprintf("pid %d RUNNING key=%d.", os.Getpid(), p.last) {
		grid.Put(i, 0, Cell{Glyph: glyph})
	}
}

func (*pidPage) WakeAt() time.Time { return time.Time{} }

func (p *pidPage) Handle(e Event, _ time.Time) Reaction {
	if e.Key == 'q' {
		return Quit
	}
	p.last = e.Key
	return Redraw
}

func TestMain(m *testing.M) {
	if os.Getenv(asGame) == "" {
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	terminal, err := OpenLocal()
	if err != nil {
		fmt.Println("no terminal:", errors.Is(err, ErrNoTerminal))
		return
	}
	err = Run(ctx, terminal, &pidPage{}, Config{Palette: []Style{{}}})
	terminal.Close()
	fmt.Println("ended with", err)
}

func gameEnv() []string {
	return append(os.Environ(), asGame+"=1", "GAME="+os.Args[0], "TERM=xterm", "PS1=$ ", "ENV=", "GORACE=atexit_sleep_ms=0")
}

// shell is an interactive sh on a pseudo-terminal, behind an emulator.
type shell struct {
	t        *testing.T
	pty      *os.File
	emulator *vt.Emulator
	output   chan []byte
}

func newShell(t *testing.T) *shell {
	command := exec.CommandContext(t.Context(), "sh", "-i")
	command.Env = gameEnv()
	file, err := pty.StartWithSize(command, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	s := &shell{t, file, vt.NewEmulator(80, 24), make(chan []byte, 1024)}
	go func() { _, _ = io.Copy(file, s.emulator) }()
	go func() {
		for {
			buffer := make([]byte, 4096)
			n, err := file.Read(buffer)
			if err != nil {
				return
			}
			s.output <- buffer[:n]
		}
	}()
	t.Cleanup(func() {
		_ = s.emulator.InputPipe().(io.Closer).Close()
		_ = file.Close()
		_ = command.Wait()
	})
	return s
}

// await waits for text to appear, and returns the screen after that text.
func (s *shell) await(text string) string {
	s.t.Helper()
	for giveUp := time.After(30 * time.Second); ; {
		if _, rest, found := strings.Cut(s.emulator.String(), text); found {
			return rest
		}
		select {
		case data := <-s.output:
			_, _ = s.emulator.Write(data)
		case <-giveUp:
			s.t.Fatalf("no %q in:\n%s", text, s.emulator.String())
		}
	}
}

func (s *shell) enter(text string) { _, _ = s.pty.WriteString(text) }

func (s *shell) startGame() (pid int) {
	s.t.Helper()
	s.await("$")
	s.enter(`modes=$(stty -g); "$GAME"` + "\r")
	if _, err := fmt.Sscan(s.await("pid "), &pid); err != nil {
		s.t.Fatal(err)
	}
	return pid
}

// wantUsable fails if the terminal's modes have changed, or if stray bytes corrupt the next command.
func (s *shell) wantUsable() {
	s.t.Helper()
	s.enter(`test $modes = $(stty -g) && printf '\033[2J%s\n' usable | tr u U` + "\r")
	s.await("Usable")
}

func TestTheShellIsUsableAfterTheGame(t *testing.T) {
	for name, end := range map[string]func(*shell, int){
		"Q":       func(s *shell, _ int) { s.enter("q") },
		"Ctrl-C":  func(s *shell, _ int) { s.enter("\x03") },
		"SIGTERM": func(_ *shell, pid int) { _ = syscall.Kill(pid, syscall.SIGTERM) },
		"SIGHUP":  func(_ *shell, pid int) { _ = syscall.Kill(pid, syscall.SIGHUP) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t)
			end(s, s.startGame())
			s.await("ended with <nil>")
			s.wantUsable()
		})
	}
}

func TestAKilledGameLeavesAShellThatTakesCommands(t *testing.T) {
	s := newShell(t)
	var output []byte
	pid := s.startGame()
	_ = syscall.Kill(pid, syscall.SIGKILL)
	for giveUp := time.After(30 * time.Second); !strings.Contains(string(output), stopKeys); {
		select {
		case data := <-s.output:
			output = append(output, data...)
		case <-giveUp:
			t.Fatalf("key reports are still on after %q", output)
		}
	}
	s.enter("\r" + `printf '\033[2J%s\n' usable | tr u U` + "\r")
	s.await("Usable")
}

func TestSuspendAndContinue(t *testing.T) {
	for name, suspend := range map[string]func(*shell, int){
		"Ctrl-Z":  func(s *shell, _ int) { s.enter("\x1a") },
		"SIGTSTP": func(_ *shell, pid int) { _ = syscall.Kill(pid, syscall.SIGTSTP) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t)
			suspend(s, s.startGame())
			s.await("Stopped")
			s.wantUsable()
			s.enter("fg\r")
			s.await("RUNNING")
			s.enter("?")
			s.await("key=63.")
			s.enter("q")
			s.await("ended with <nil>")
			s.wantUsable()
		})
	}
}

func TestOpenLocalWithoutATerminal(t *testing.T) {
	command := exec.CommandContext(t.Context(), os.Args[0])
	command.Env = gameEnv()
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(output), "no terminal: true") {
		t.Errorf("printed %q", output)
	}
}
