package term

import (
	"fmt"
	"sync"
	"time"

	"github.com/gdamore/tcell/v2"
)

// Size is the size of a terminal, in cells.
type Size struct{ Columns, Rows int }

// The sizes of a page. The pacer's tags need the fewest columns, and the most
// bound the memory and time that a guest can ask for.
const (
	MinColumns = 40
	MinRows    = 12
	MaxColumns = 500
	MaxRows    = 200
)

// FitsPage reports whether a terminal of this size is large enough for a page.
func (s Size) FitsPage() bool { return s.Columns >= MinColumns && s.Rows >= MinRows }

// Clamped returns the nearest size that a grid may have.
func (s Size) Clamped() Size {
	return Size{max(0, min(s.Columns, MaxColumns)), max(0, min(s.Rows, MaxRows))}
}

// Terminal is a terminal that a program has taken over.
type Terminal struct {
	device       tcell.Tty
	capabilities Capabilities
	jobs         jobControl // nil unless a shell can suspend the program
	resized      chan struct{}
	closed       chan struct{}

	mu      sync.Mutex // lets Close come in the middle of a frame
	screen  *Screen    // nil, like pump, while the terminal is given back
	pump    *pump
	closing sync.Once
}

func open(device tcell.Tty, capabilities Capabilities, jobs jobControl) (*Terminal, error) {
	t := &Terminal{device: device, capabilities: capabilities, jobs: jobs, resized: make(chan struct{}, 1), closed: make(chan struct{})}
	device.NotifyResize(func() { notify(t.resized) })
	if err := t.enter(); err != nil {
		return nil, fmt.Errorf("open the terminal: %w", err)
	}
	return t, nil
}

// Close restores the terminal. It first collects the replies that are still on
// their way, so that none reaches the shell, but waits about two seconds at
// most. It may be called again, and from any goroutine.
func (t *Terminal) Close() {
	t.closing.Do(func() {
		close(t.closed)
		t.leave(true)
		_ = t.device.Close()
	})
}

// enter takes the terminal over, unless it is closed.
func (t *Terminal) enter() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if isClosed(t.closed) {
		return nil
	}
	screen, err := NewScreen(t.capabilities)
	if err != nil {
		return err
	}
	if err := t.device.Start(); err != nil {
		screen.Finish()
		return err
	}
	t.screen, t.pump = screen, newPump(t.device)
	t.pump.send(screen.output())
	return nil
}

// leave gives the terminal back.
func (t *Terminal) leave(collectReplies bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pump == nil {
		return
	}
	t.pump.hangUp(t.screen.Finish(), collectReplies)
	_ = t.device.Drain()
	if _, remote := t.device.(*remoteDevice); !remote {
		// A reader that stayed would take the shell's input. A guest's stream cannot be interrupted.
		select {
		case <-t.pump.readerDone:
		case <-time.After(readerPatience):
		}
	}
	_ = t.device.Stop()
	t.screen, t.pump = nil, nil
}

// currentPump returns nil once the terminal is closed.
func (t *Terminal) currentPump() *pump {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pump
}

func (t *Terminal) size() Size {
	size, _ := t.device.WindowSize() // a terminal that is gone has no size, and its pump says why
	return Size{size.Width, size.Height}.Clamped()
}

// show sends what changed on the grid, if anything, and returns the number of bytes.
func (t *Terminal) show(grid *Grid, repaint bool, stamp func(frame []byte) []byte) int {
	if !t.mu.TryLock() {
		return 0 // Close has it, and may wait for the terminal
	}
	defer t.mu.Unlock()
	if t.pump == nil {
		return 0
	}
	frame := t.screen.Show(grid, repaint)
	if len(frame) == 0 {
		return 0
	}
	frame = stamp(frame)
	t.pump.send(frame)
	return len(frame)
}

// notify leaves a signal in a channel with room for one, and never blocks.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
