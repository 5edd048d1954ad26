package term

import (
	"fmt"
	"io"
	"math"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	// statusQuery is the last thing written to a terminal. Replies come in order, so its reply is the last to be read.
	statusQuery = "\x1b[5n"
	// closeTimeout limits the wait for a slow terminal to accept its last bytes and reply.
	closeTimeout = 2 * time.Second
	// firstReplyTimeout is how long to wait for a first reply before assuming that the terminal never replies.
	firstReplyTimeout = time.Second
	// eventQueueLength is more keys than a user can type during one frame.
	eventQueueLength = 64
)

// conn reads from and writes to a terminal on two goroutines, so that nothing else has to wait for the terminal.
type conn struct {
	stream  io.ReadWriter
	events  chan Event    // keys and replies; when it is full, the reader waits rather than drop any
	written chan struct{} // signalled after each write
	failed  chan error    // receives the error that ended the reader or the writer

	writes        chan []byte // holds at most the setup sequence, one frame and the restore sequence
	pendingWrites atomic.Int32
	openedAt      time.Time
	hasReplied    atomic.Bool

	// decoderLock guards the next two fields. It is a channel because its holder may block on events.
	decoderLock chan struct{}
	decoder     decoder
	idleTimer   *time.Timer // fires at the decoder's deadline

	closing, readerDone, writerDone chan struct{}
}

// newConn starts the two goroutines that read from and write to a terminal's stream.
func newConn(stream io.ReadWriter) *conn {
	// failed has room for an error from each goroutine. writes has room for the setup sequence, one frame and the
	// restore sequence.
	c := &conn{
		stream: stream, events: make(chan Event, eventQueueLength), written: make(chan struct{}, 1), failed: make(chan error, 2),
		writes: make(chan []byte, 3), openedAt: time.Now(), decoderLock: make(chan struct{}, 1), closing: make(chan struct{}),
	}
	// The timer completes a lone ESC or a paste when no more input comes. deliver sets its real deadline.
	const never = math.MaxInt64
	c.idleTimer = time.AfterFunc(never, func() { c.deliver(nil) })
	c.readerDone = c.spawn(c.readLoop)
	c.writerDone = c.spawn(c.writeLoop)
	return c
}

// spawn runs a loop on a new goroutine, and returns a channel that is closed when the loop ends.
// A panic is reported as a failure, because a crash would leave the terminal in raw mode.
func (c *conn) spawn(loop func() error) chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				c.failed <- fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		if err := loop(); err != nil {
			c.failed <- err
		}
	}()
	return done
}

// busy reports whether earlier bytes are still being written. No frame may be encoded until
// they have been, because each frame reuses the buffer of the frame before.
func (c *conn) busy() bool { return c.pendingWrites.Load() > 0 }

// send queues data for the writer.
func (c *conn) send(data []byte) {
	c.pendingWrites.Add(1)
	c.writes <- data
}

// writeLoop writes the queued data to the terminal and signals each completed write, until the queue is closed or a
// write fails.
func (c *conn) writeLoop() error {
	for data := range c.writes {
		if _, err := c.stream.Write(data); err != nil {
			return err
		}
		c.pendingWrites.Add(-1)
		notify(c.written)
	}
	return nil
}

// readLoop reads the terminal's input and delivers it as events. When the conn is closing, it stops at the reply to the
// final status query or at an empty read, and leaves later input to the shell.
func (c *conn) readLoop() error {
	buffer := make([]byte, 1024)
	for {
		n, err := c.stream.Read(buffer)
		if c.deliver(buffer[:n]) { // the final reply has arrived
			return nil
		}
		if err != nil || n == 0 && isClosed(c.closing) {
			return err
		}
	}
}

// deliver decodes input from the terminal and queues the events. With empty data, it queues only the events that a
// timeout has completed, such as a lone Escape key. It returns true once the conn is closing and the terminal has
// answered the final status query, after which no more replies will come.
func (c *conn) deliver(data []byte) (finished bool) {
	c.decoderLock <- struct{}{} // a channel that serves as a mutex
	defer func() { <-c.decoderLock }()
	for _, e := range c.decoder.decode(data, time.Now()) {
		if e.Kind == statusReply && isClosed(c.closing) {
			return true
		}
		if e.Kind == positionReply { // the terminal has answered a query for the cursor's position
			c.hasReplied.Store(true)
		}
		select {
		case c.events <- e:
		case <-c.closing: // nobody reads the events any more
		}
	}
	resetTimer(c.idleTimer, c.decoder.deadline())
	return false
}

// close sends the final bytes and waits for them to be written. With awaitReplies, it also waits until the reader has
// consumed the replies to all earlier queries, so that they do not reach the shell. To know when, it sends one more
// query, whose reply comes last. A terminal that has never replied gets only until firstReplyTimeout after the conn was
// opened.
func (c *conn) close(finalBytes []byte, awaitReplies bool) {
	close(c.closing)
	replyDeadline := c.openedAt.Add(firstReplyTimeout)
	if c.hasReplied.Load() {
		replyDeadline = time.Now().Add(closeTimeout)
	}
	awaitReplies = awaitReplies && time.Until(replyDeadline) > 0
	if awaitReplies {
		finalBytes = append(finalBytes, statusQuery...)
	}
	c.send(finalBytes)
	close(c.writes)
	waitFor(c.writerDone, closeTimeout)
	if awaitReplies {
		waitFor(c.readerDone, time.Until(replyDeadline))
	}
}
