package term

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"
)

// ErrNoTerminal says that standard input or output is not a terminal.
var ErrNoTerminal = errors.New("standard input or output is not a terminal")

// OpenLocal takes over this process's terminal. It puts the terminal in raw mode and switches to the alternate screen,
// until [Terminal.Close]. It returns [ErrNoTerminal] if standard input or output is redirected.
func OpenLocal() (*Terminal, error) {
	stdout := int(os.Stdout.Fd())
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(stdout) {
		return nil, ErrNoTerminal
	}
	t := newTerminal()
	if err := t.openTty(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoTerminal, err)
	}
	t.stream = t.tty
	// Ask for key releases (kitty's keyboard protocol) except over SSH. A shell is unusable while releases are reported,
	// and nothing can turn them off once an SSH link has dropped.
	t.kittyKeys = os.Getenv("SSH_CONNECTION") == ""
	t.windowSize = func() Size {
		size, _ := t.tty.WindowSize() // if the terminal is gone, the conn reports why
		// If neither the terminal nor the environment gives a height, tcell guesses 25 rows. Most terminals have 24.
		if _, rows, err := term.GetSize(stdout); err == nil && rows == 0 && os.Getenv("LINES") == "" {
			size.Height = 24
		}
		return Size{size.Width, size.Height}
	}
	t.tty.NotifyResize(func() { notify(t.resized) })
	if err := t.acquire(); err != nil {
		return nil, fmt.Errorf("open the terminal: %w", err)
	}
	return t, nil
}
