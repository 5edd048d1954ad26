//go:build unix

package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/creack/pty"

	"ghostfire/internal/e2e/vterm"
)

// window is an emulated terminal. Its process and master are nil if it shows an SSH session.
type window struct {
	*vterm.Terminal
	t       testing.TB
	process *exec.Cmd
	master  *os.File
}

// open starts a program on a new terminal of the given size.
func (u *user) open(columns, rows int, program string, args ...string) *window {
	u.t.Helper()
	process := u.command(program, args...)
	terminal, master, err := vterm.Start(process, columns, rows)
	must(u.t, err)
	u.t.Cleanup(func() {
		_ = master.Close()
		_ = process.Wait()
	})
	return &window{terminal, u.t, process, master}
}

// play starts the real binary at 80x24.
func (u *user) play(args ...string) *window { return u.open(80, 24, binary, args...) }

// host starts a host on loopback, and returns the invite that its lobby shows.
func (u *user) host(args ...string) (w *window, invite string) {
	u.t.Helper()
	w = u.play(append([]string{"host", "--listen", "127.0.0.1:0"}, args...)...)
	return w, w.await(`ghostfire join (127\.0\.0\.1:\d+/\w{43})`)[1]
}

// until waits for the screen to meet a condition. What describes the condition for the error message.
func (w *window) until(what string, holds func(*vterm.Screen) bool) {
	w.t.Helper()
	ctx, cancel := waitContext(w.t)
	defer cancel()
	if err := w.Await(ctx, holds); err != nil {
		w.t.Fatalf("waiting for %s: %v\n%s", what, err, w.Text())
	}
}

// await waits for the screen to match a pattern, and returns the match and its groups.
func (w *window) await(pattern string) (match []string) {
	w.t.Helper()
	compiled := regexp.MustCompile("(?m)" + pattern)
	w.until(pattern, func(s *vterm.Screen) bool {
		match = compiled.FindStringSubmatch(s.String())
		return match != nil
	})
	return match
}

func (w *window) resize(columns, rows int) {
	w.With(func(s *vterm.Screen) { s.Resize(columns, rows) })
	must(w.t, pty.Setsize(w.master, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}))
}

// awaitEnd waits until the program has closed the terminal.
func (w *window) awaitEnd() {
	w.t.Helper()
	ctx, cancel := waitContext(w.t)
	defer cancel()
	if err := w.Await(ctx, func(*vterm.Screen) bool { return false }); !errors.Is(err, vterm.ErrEnded) {
		w.t.Fatalf("it has not ended:\n%s", w.Text())
	}
}

// wantExit expects the process to exit with a code, restore the terminal, and end its output with the phrases.
func (w *window) wantExit(code int, phrases ...string) {
	w.t.Helper()
	w.awaitEnd()
	_ = w.process.Wait() // the exit code is checked instead
	if got := w.process.ProcessState.ExitCode(); got != code {
		w.t.Errorf("exit code %d, want %d:\n%s", got, code, w.Text())
	}
	w.wantRestored()
	w.With(func(s *vterm.Screen) { wantText(w.t, string(s.Output[max(0, len(s.Output)-1000):]), phrases...) })
}

// wantRestored expects the normal screen, the default terminal modes, and key reporting turned off.
func (w *window) wantRestored() {
	w.t.Helper()
	w.With(func(s *vterm.Screen) {
		if changed := s.ChangedModes(); len(changed) > 0 || s.IsAltScreen() {
			w.t.Errorf("modes left changed: %v", changed)
		}
		if pushed, popped := bytes.Count(s.Output, []byte("\x1b[>")), bytes.Count(s.Output, []byte("\x1b[<u")); pushed != popped {
			w.t.Errorf("key reports were turned on %d times and off %d times", pushed, popped)
		}
	})
}
