// Package vterm is an emulated terminal for programs that drive the game from outside.
package vterm

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// ErrEnded is returned by Await when the program has closed the terminal.
var ErrEnded = errors.New("the output has ended")

// Screen is the state of a terminal, with all the bytes that it has received.
type Screen struct {
	*vt.Emulator
	Output []byte
	modes  map[ansi.Mode]bool
}

// ChangedModes returns the terminal modes that differ from their defaults, with their current values.
func (s *Screen) ChangedModes() map[ansi.Mode]bool {
	changed := maps.Clone(s.modes)
	maps.DeleteFunc(changed, func(mode ansi.Mode, on bool) bool {
		return on == (mode == ansi.ModeAutoWrap || mode == ansi.ModeTextCursorEnable)
	})
	return changed
}

// Terminal shows what a program writes, and answers its queries. It is safe for concurrent use.
type Terminal struct {
	keys io.Writer

	mu      sync.Mutex
	screen  Screen
	changed chan struct{} // closed and replaced after each read
	ended   bool
}

// Attach emulates a terminal that reads a program's output and writes its input to keys, until the output ends.
func Attach(output io.Reader, keys io.Writer, columns, rows int) *Terminal {
	emulator, modes := vt.NewEmulator(max(1, columns), max(1, rows)), map[ansi.Mode]bool{}
	emulator.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { modes[mode] = false },
	})
	// The emulator's own reply to a status query has a private form that real terminals do not use.
	emulator.RegisterCsiHandler('n', func(params ansi.Params) bool {
		query, _, _ := params.Param(0, 0)
		if query == 5 {
			emulator.SendText("\x1b[0n")
		}
		return query == 5
	})
	t := &Terminal{keys: keys, screen: Screen{Emulator: emulator, modes: modes}, changed: make(chan struct{})}
	go func() {
		_, _ = io.Copy(keys, emulator)
		_, _ = io.Copy(io.Discard, emulator) // an unread reply would block the emulator
	}()
	go t.show(output)
	return t
}

// Start runs a command on a new pseudo-terminal. The caller must close the returned master.
func Start(command *exec.Cmd, columns, rows int) (*Terminal, *os.File, error) {
	master, err := pty.StartWithSize(command, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)})
	if err != nil {
		return nil, nil, err
	}
	if columns == 0 || rows == 0 {
		columns, rows = 80, 24 // a terminal that does not report its size still has one
	}
	return Attach(master, master, columns, rows), master, nil
}

// show feeds the output to the emulator, and wakes the callers of Await after each read.
func (t *Terminal) show(output io.Reader) {
	buffer := make([]byte, 64<<10)
	for ended := false; !ended; {
		n, err := output.Read(buffer)
		ended = err != nil
		t.mu.Lock()
		_, _ = t.screen.Write(buffer[:n])
		t.screen.Output, t.ended = append(t.screen.Output, buffer[:n]...), ended
		close(t.changed)
		t.changed = make(chan struct{})
		t.mu.Unlock()
	}
	_ = t.screen.InputPipe().(io.Closer).Close()
}

// Type sends keys to the program. They are dropped if the program has exited.
func (t *Terminal) Type(keys string) { _, _ = io.WriteString(t.keys, keys) }

// With calls f with the screen. The terminal reads no output until f returns.
func (t *Terminal) With(f func(*Screen)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f(&t.screen)
}

// Text returns the screen without its colours.
func (t *Terminal) Text() (text string) {
	t.With(func(s *Screen) { text = s.String() })
	return text
}

// Await tests a condition now and after each change, until it holds, the output ends or the context is done.
func (t *Terminal) Await(ctx context.Context, holds func(*Screen) bool) error {
	for {
		t.mu.Lock()
		held, ended, changed := holds(&t.screen), t.ended, t.changed
		t.mu.Unlock()
		switch {
		case held:
			return nil
		case ended:
			return ErrEnded
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
