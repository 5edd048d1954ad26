package render

import (
	"fmt"
	"sync"
	"time"

	"github.com/gdamore/tcell/v2"
)

// Size is the size of a terminal, in cells.
type Size struct{ Columns, Rows int }

// The largest picture, which bounds the memory and time that a guest can ask for.
const (
	maxColumns = 500
	maxRows    = 200
)

func (s Size) clamped() Size {
	return Size{max(0, min(s.Columns, maxColumns)), max(0, min(s.Rows, maxRows))}
}

// Terminal is a terminal that the game has taken over.
type Terminal struct {
	device       tcell.Tty
	capabilities capabilities
	jobs         jobControl // nil unless a shell can suspend the game
	resized      chan struct{}
	closed       chan struct{}

	mu      sync.Mutex // lets Close come in the middle of a frame
	screen  *screen    // nil, like line, while the terminal is given back
	line    *line
	closing sync.Once
}

func open(device tcell.Tty, capabilities capabilities) (*Terminal, error) {
	t := &Terminal{device: device, capabilities: capabilities, resized: make(chan struct{}, 1), closed: make(chan struct{})}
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
	screen, err := newScreen(t.capabilities)
	if err != nil {
		return err
	}
	if err := t.device.Start(); err != nil {
		screen.finish()
		return err
	}
	t.screen, t.line = screen, newLine(t.device)
	t.line.send(screen.output())
	return nil
}

// leave gives the terminal back.
func (t *Terminal) leave(collectReplies bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.line == nil {
		return
	}
	t.line.hangUp(t.screen.finish(), collectReplies)
	_ = t.device.Drain()
	if _, remote := t.device.(*remoteDevice); !remote {
		// A reader that stayed would take the shell's input. A guest's stream cannot be interrupted.
		select {
		case <-t.line.readerDone:
		case <-time.After(100 * time.Millisecond):
		}
	}
	_ = t.device.Stop()
	t.screen, t.line = nil, nil
}

// currentLine returns nil once the terminal is closed.
func (t *Terminal) currentLine() *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.line
}

func (t *Terminal) size() Size {
	size, _ := t.device.WindowSize() // a terminal that is gone has no size, and its line says why
	return Size{size.Width, size.Height}.clamped()
}

// show sends what changed on the canvas, if anything, and returns the number of bytes.
func (t *Terminal) show(c *canvas, repaint bool, stamp func(frame []byte) []byte) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.line == nil {
		return 0
	}
	frame := t.screen.show(c, repaint)
	if len(frame) == 0 {
		return 0
	}
	frame = stamp(frame)
	t.line.send(frame)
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
