package render

import (
	"fmt"
	"io"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	// statusQuery is the last thing written. Replies come in order, so none follows its own.
	statusQuery = "\x1b[5n"
	// hangUpPatience bounds the wait for a slow terminal to take its last bytes and answer.
	hangUpPatience = 2 * time.Second
	// muteAfter is how long a terminal may take over its first reply before none is expected.
	muteAfter = time.Second
)

// line carries bytes to and from a terminal on two goroutines, so that nothing else waits for it.
type line struct {
	events  chan event    // keys and replies; the reader waits when it is full, and drops none
	written chan struct{} // a write has ended
	failed  chan error    // why the terminal is gone

	queue    chan []byte // the greeting, one frame and the farewell at most
	queued   atomic.Int32
	opened   time.Time
	answered atomic.Bool

	hungUp, readerDone, writerDone chan struct{}
}

func newLine(terminal io.ReadWriter) *line {
	l := &line{
		events: make(chan event, 64), written: make(chan struct{}, 1), failed: make(chan error, 2),
		queue: make(chan []byte, 3), opened: time.Now(),
		hungUp: make(chan struct{}), readerDone: make(chan struct{}), writerDone: make(chan struct{}),
	}
	go l.run(l.readerDone, func() error { return l.read(terminal) })
	go l.run(l.writerDone, func() error { return l.write(terminal) })
	return l
}

// run turns a panic into a failure, because a crash here would leave the terminal raw.
func (l *line) run(done chan<- struct{}, work func() error) {
	defer close(done)
	defer func() {
		if cause := recover(); cause != nil {
			l.failed <- fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := work(); err != nil {
		l.failed <- err
	}
}

// busy reports whether earlier bytes are still being written. No frame may be sent while they are.
func (l *line) busy() bool { return l.queued.Load() > 0 }

func (l *line) send(data []byte) {
	l.queued.Add(1)
	l.queue <- data
}

func (l *line) write(terminal io.Writer) error {
	for data := range l.queue {
		if _, err := terminal.Write(data); err != nil {
			return err
		}
		l.queued.Add(-1)
		notify(l.written)
	}
	return nil
}

// read ends with the reply to the farewell, and leaves what follows to the shell.
func (l *line) read(terminal io.Reader) error {
	var decoder decoder
	buffer := make([]byte, 1024)
	for {
		n, err := terminal.Read(buffer)
		for _, e := range decoder.decode(buffer[:n]) {
			if e.kind == statusReply && isClosed(l.hungUp) {
				return nil
			}
			if e.kind == positionReply {
				l.answered.Store(true)
			}
			select {
			case l.events <- e:
			case <-l.hungUp:
			}
		}
		if err != nil || n == 0 && isClosed(l.hungUp) {
			return err
		}
	}
}

// hangUp writes the farewell, and waits for that and for the terminal's last reply.
func (l *line) hangUp(farewell []byte, collectReplies bool) {
	close(l.hungUp)
	patience := hangUpPatience
	if !l.answered.Load() {
		patience = muteAfter - time.Since(l.opened)
	}
	collectReplies = collectReplies && patience > 0
	if collectReplies {
		farewell = append(farewell, statusQuery...)
	}
	l.send(farewell)
	close(l.queue)

	repliesDue := time.After(patience)
	select {
	case <-l.writerDone:
	case <-time.After(hangUpPatience):
	}
	if collectReplies {
		select {
		case <-l.readerDone:
		case <-repliesDue:
		}
	}
}
