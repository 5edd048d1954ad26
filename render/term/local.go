package term

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"
)

// ErrNoTerminal says that standard input or output is not a terminal.
var ErrNoTerminal = errors.New("standard input or output is not a terminal")

// OpenLocal takes over this process's terminal.
func OpenLocal() (*Terminal, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return nil, ErrNoTerminal
	}
	device, capabilities, err := localDevice()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoTerminal, err)
	}
	return open(device, capabilities, localJobControl())
}

// jobControl is a shell's Ctrl-Z and fg.
type jobControl interface {
	// watch reports requests to stop, and continuations, until cancel is called.
	watch() (stops, continues <-chan os.Signal, cancel func())
	// stop suspends the process, or its whole job, and returns when that has
	// the terminal again or the context ends.
	stop(ctx context.Context, wholeJob bool)
}
