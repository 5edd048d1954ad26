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
// bound the memory of tcell's grid, which takes 192 bytes a cell.
const (
	MinColumns = 40
	MinRows    = 12
	MaxColumns = 500
	MaxRows    = 200
)

// maxRemotePicture has room for a game's large shapes, and keeps each of a host's many guests under 2 MB.
var maxRemotePicture = Size{160, 50}

// FitsPage reports whether a terminal of this size is large enough for a page.
func (s Size) FitsPage() bool { return s.Columns >= MinColumns && s.Rows >= MinRows }

// Clamped returns the nearest size that a grid may have.
func (s Size) Clamped() Size { return s.within(Size{MaxColumns, MaxRows}) }

func (s Size) within(limit Size) Size {
	return Size{max(0, min(s.Columns, limit.Columns)), max(0, min(s.Rows, limit.Rows))}
}

// Terminal is a terminal that a program has taken over.
type Terminal struct {
	device       tcell.Tty
	capabilities Capabilities
	jobs         jobControl // nil unless a shell can suspend the program
	painter      *painter   // nil unless it is a browser, which takes cells and no bytes
	resized      chan struct{}
	closed       chan struct{}

	mu           sync.Mutex // lets Close come in the middle of a frame
	screen       *Screen    // nil, like pump, while the terminal is given back
	pump         *pump
	dismissGuard func() // nil without a guard
	closing      sync.Once

	keyReports   bool // kitty's are asked for
	keysSwitched bool // and the next frame must say so
}

func open(device tcell.Tty, capabilities Capabilities, jobs jobControl) (*Terminal, error) {
	t := &Terminal{device: device, capabilities: capabilities, jobs: jobs, resized: make(chan struct{}, 1), closed: make(chan struct{})}
	// A shell cannot be typed into under key reports, and beyond a cut link nothing can turn them off.
	t.keyReports = !t.isRemote() && !capabilities.overSSH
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
	if err := t.device.Start(); err != nil {
		return err
	}
	if !t.isRemote() {
		t.dismissGuard = startGuard(t.capabilities.ifExtended(endUpdate) + t.capabilities.shellModes())
	}
	t.screen = NewScreen(t.capabilities)
	t.pump = newPump(t.device)
	t.pump.send(t.capabilities.greeting(t.keyReports))
	return nil
}

// leave gives the terminal back.
func (t *Terminal) leave(collectReplies bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pump == nil || t.painter != nil {
		return
	}
	t.pump.hangUp(t.capabilities.farewell(), collectReplies)
	_ = t.device.Drain()
	if !t.isRemote() {
		// A reader that stayed would take the shell's input. A guest's stream cannot be interrupted.
		select {
		case <-t.pump.readerDone:
		case <-time.After(readerPatience):
		}
	}
	_ = t.device.Stop()
	if t.dismissGuard != nil {
		t.dismissGuard()
	}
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

func (t *Terminal) isRemote() bool {
	_, remote := t.device.(*remoteDevice)
	return remote
}

// pictureSize returns how much of a window is drawn on.
func (t *Terminal) pictureSize(window Size) Size {
	if t.isRemote() {
		return window.within(maxRemotePicture)
	}
	return window
}

// switchKeyReports turns them on or off with the next frame. Only the loop calls it.
func (t *Terminal) switchKeyReports() {
	t.keyReports = !t.keyReports
	t.keysSwitched = true
}

// show sends what changed on the grid, if anything, and returns the number of bytes.
// The pump must be idle, since a frame reuses the memory of the last.
func (t *Terminal) show(grid *Grid, window Size, repaint bool, stamp func(frame []byte) []byte) int {
	if !t.mu.TryLock() {
		return 0 // Close has it, and may wait for the terminal
	}
	defer t.mu.Unlock()
	if t.pump == nil {
		return 0
	}
	if t.painter != nil {
		return t.painter.show(grid, repaint)
	}
	frame := t.screen.Show(grid, window, repaint)
	if len(frame) == 0 {
		return 0
	}
	if t.keysSwitched {
		t.keysSwitched = false
		frame = append(frame, t.capabilities.ifExtended(stopKeys+startKeys(t.keyReports))...)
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
