package term

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/gdamore/tcell/v2"
)

// readerExitTimeout is long enough for an interrupted read to return, and too short for a user to notice.
const readerExitTimeout = 100 * time.Millisecond

// maxRemoteFrame has room for a game's large sprites, and keeps each of a host's many guests under 2 MB.
var maxRemoteFrame = Size{160, 50}

// Terminal is a terminal that the program has taken over.
type Terminal struct {
	capabilities Capabilities
	windowSize   func() Size
	maxFrame     Size          // a larger window has a blank margin around the frame
	stream       io.ReadWriter // nil for a browser
	surface      Surface       // nil except for a browser
	tty          tcell.Tty     // nil except for a local terminal
	job          shellJob      // zero unless a shell can suspend the program
	kittyKeys    bool          // whether to request kitty's keyboard protocol, which reports key releases

	remoteSize    Size // the last size received from remoteResizes
	remoteResizes <-chan Size

	resized   chan struct{} // signalled when a local or browser window changes size
	closed    chan struct{}
	closeOnce sync.Once

	// mu lets Close run in the middle of a frame. Only the goroutine that calls Run
	// replaces conn, so that goroutine may read the field without the lock.
	mu        sync.Mutex
	conn      *conn
	stopGuard func() // nil without a guard process
}

// shellJob is the job control of a shell: Ctrl-Z and fg.
type shellJob struct {
	stops, continues chan os.Signal // receive SIGTSTP and SIGCONT
	// suspend stops the process, or its whole job. It returns when the job is in the
	// foreground again or the context ends.
	suspend func(ctx context.Context, wholeJob bool)
}

// newTerminal returns a Terminal with the defaults that local, remote and browser terminals share.
func newTerminal() *Terminal {
	return &Terminal{maxFrame: maxSize, resized: make(chan struct{}, 1), closed: make(chan struct{})}
}

// Remote is a terminal at the far end of a stream, such as an SSH guest's. The far end sets raw mode.
type Remote struct {
	Stream  io.ReadWriter
	Term    string      // the guest's TERM
	Env     []string    // the guest's environment, as KEY=value
	Size    Size        // zero means 80x24
	Resizes <-chan Size // read during Run; may be nil or closed
}

// OpenRemote takes over a guest's terminal. Colours and glyphs depend on the guest's Term and Env,
// never on this process's environment. Close the terminal first and then the stream: a read or a
// write may stay blocked until the stream is closed.
func OpenRemote(remote Remote) (*Terminal, error) {
	t := newTerminal()
	t.capabilities = Detect(remote.Term, remote.Env)
	t.stream = remote.Stream
	t.maxFrame = maxRemoteFrame
	t.remoteSize, t.remoteResizes = remote.Size, remote.Resizes
	t.windowSize = func() Size { return Size{cmp.Or(t.remoteSize.Columns, 80), cmp.Or(t.remoteSize.Rows, 24)} }
	return t, t.acquire()
}

// Close restores the terminal. It first waits up to about two seconds for outstanding replies, so
// that none reaches the shell. It may be called more than once, and from any goroutine.
func (t *Terminal) Close() {
	t.closeOnce.Do(func() {
		close(t.closed)
		t.release(true /* awaitReplies */)
		if t.tty != nil {
			_ = t.tty.Close()
		}
	})
}

// acquire takes over the terminal, unless it is closed: it starts reading and writing, and sends the sequence that sets
// the program's modes. A local terminal is also put in raw mode, and gets a guard process that restores it if this
// process is killed.
func (t *Terminal) acquire() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if isClosed(t.closed) {
		return nil
	}
	if t.tty != nil {
		if err := t.tty.Start(); err != nil {
			return err
		}
		t.stopGuard = startGuard(t.capabilities.ifSafeToSend(endUpdate) + t.capabilities.resetModes())
	}
	t.conn = newConn(t.stream)
	t.conn.send(t.capabilities.setupSequence(t.kittyKeys))
	return nil
}

// release restores the terminal's screen and modes, so that the shell can use it. With awaitReplies, it first consumes
// the replies that the terminal has yet to send.
func (t *Terminal) release(awaitReplies bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stream == nil || isClosed(t.conn.closing) {
		return // a browser, or already released
	}
	t.conn.close(t.capabilities.restoreSequence(), awaitReplies)
	if t.tty == nil {
		return // a read from a remote stream cannot be interrupted
	}
	// Interrupt the reader and wait for it, or it would steal the shell's input.
	_ = t.tty.Drain()
	waitFor(t.conn.readerDone, readerExitTimeout)
	_ = t.tty.Stop()
	if t.stopGuard != nil {
		t.stopGuard()
	}
}

// send queues a frame for writing. It drops the frame if the terminal is being closed, and never waits.
func (t *Terminal) send(frame []byte) {
	if !t.mu.TryLock() {
		return // Close holds the lock, and may be waiting for the terminal
	}
	defer t.mu.Unlock()
	if !isClosed(t.conn.closing) {
		t.conn.send(frame)
	}
}

// notify signals a channel that has a buffer of one. It never blocks.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// isClosed reports whether a channel has been closed. It never blocks.
func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// waitFor blocks until done is closed or the timeout has passed.
func waitFor(done <-chan struct{}, timeout time.Duration) {
	select {
	case <-done:
	case <-time.After(timeout):
	}
}
