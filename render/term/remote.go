package term

import (
	"cmp"
	"io"
	"sync/atomic"

	"github.com/gdamore/tcell/v2"
)

// Remote is a terminal at the far end of a stream, such as an SSH guest's.
type Remote struct {
	Stream  io.ReadWriter
	Term    string      // the guest's TERM
	Env     []string    // KEY=value, from the guest
	Size    Size        // zero stands for 80x24
	Resizes <-chan Size // read until it or the terminal is closed; may be nil
}

// OpenRemote takes over a guest's terminal. Colours and glyphs follow the
// guest's Term and Env, never this process's. Close the terminal and then the
// stream: a read or a write may be blocked on it until then.
func OpenRemote(remote Remote) (*Terminal, error) {
	device := &remoteDevice{ReadWriter: remote.Stream, resizes: remote.Resizes, stopped: make(chan struct{})}
	device.size.Store(&remote.Size)
	return open(device, Detect(remote.Term, remote.Env), nil)
}

// remoteDevice is a tcell.Tty that is started once. The guest's own end sets the raw mode.
type remoteDevice struct {
	io.ReadWriter
	resizes  <-chan Size
	size     atomic.Pointer[Size]
	onResize func()
	stopped  chan struct{}
}

func (d *remoteDevice) Start() error {
	go d.followResizes()
	return nil
}

func (d *remoteDevice) followResizes() {
	for {
		select {
		case size, ok := <-d.resizes:
			if !ok {
				return
			}
			d.size.Store(&size)
			d.onResize()
		case <-d.stopped:
			return
		}
	}
}

func (d *remoteDevice) Stop() error {
	close(d.stopped)
	return nil
}

func (d *remoteDevice) WindowSize() (tcell.WindowSize, error) {
	size := d.size.Load()
	return tcell.WindowSize{Width: cmp.Or(size.Columns, 80), Height: cmp.Or(size.Rows, 24)}, nil
}

func (d *remoteDevice) NotifyResize(onResize func()) { d.onResize = onResize }
func (d *remoteDevice) Drain() error                 { return nil }
func (d *remoteDevice) Close() error                 { return nil }
