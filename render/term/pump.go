package term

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
	// readerPatience is ample for an interrupted read to return, and too short to notice.
	readerPatience = 100 * time.Millisecond
	// eventQueue holds more keys than fingers make during one frame.
	eventQueue = 64
)

// pump carries bytes to and from a terminal on two goroutines, so that nothing else waits for it.
type pump struct {
	events  chan Event    // keys and replies; the reader waits when it is full, and drops none
	written chan struct{} // a write has ended
	failed  chan error    // why the terminal is gone

	queue    chan []byte // the greeting, one frame and the farewell at most
	queued   atomic.Int32
	opened   time.Time
	answered atomic.Bool

	decoder  decoder
	decoding chan struct{} // a lock, as a channel because its holder may wait for the loop

	hungUp, readerDone, writerDone chan struct{}
}

func newPump(terminal io.ReadWriter) *pump {
	p := &pump{
		events: make(chan Event, eventQueue), written: make(chan struct{}, 1), failed: make(chan error, 2),
		queue: make(chan []byte, 3), opened: time.Now(), decoding: make(chan struct{}, 1),
		hungUp: make(chan struct{}), readerDone: make(chan struct{}), writerDone: make(chan struct{}),
	}
	go p.run(p.readerDone, func() error { return p.read(terminal) })
	go p.run(p.writerDone, func() error { return p.write(terminal) })
	return p
}

// run turns a panic into a failure, because a crash here would leave the terminal raw.
func (p *pump) run(done chan<- struct{}, work func() error) {
	defer close(done)
	defer func() {
		if cause := recover(); cause != nil {
			p.failed <- fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := work(); err != nil {
		p.failed <- err
	}
}

// busy reports whether earlier bytes are still being written. No frame may be sent while they are.
func (p *pump) busy() bool { return p.queued.Load() > 0 }

func (p *pump) send(data []byte) {
	p.queued.Add(1)
	p.queue <- data
}

func (p *pump) write(terminal io.Writer) error {
	for data := range p.queue {
		if _, err := terminal.Write(data); err != nil {
			return err
		}
		p.queued.Add(-1)
		notify(p.written)
	}
	return nil
}

// read ends with the reply to the farewell, and leaves what follows to the shell.
func (p *pump) read(terminal io.Reader) error {
	silence := time.AfterFunc(sequencePatience, p.expire)
	defer silence.Stop()
	buffer := make([]byte, 1024)
	for {
		n, err := terminal.Read(buffer)
		if last := p.decode(buffer[:n], silence); last {
			return nil
		}
		if err != nil || n == 0 && isClosed(p.hungUp) {
			return err
		}
	}
}

// decode passes on the events of a read, and sets the timer for what it leaves unfinished.
func (p *pump) decode(data []byte, silence *time.Timer) (last bool) {
	p.decoding <- struct{}{}
	defer func() { <-p.decoding }()
	last = p.deliver(p.decoder.decode(data, time.Now()))
	if due := p.decoder.deadline(); !due.IsZero() {
		silence.Reset(time.Until(due))
	}
	return last
}

func (p *pump) expire() {
	p.decoding <- struct{}{}
	defer func() { <-p.decoding }()
	p.deliver(p.decoder.expire(time.Now()))
}

// deliver reports whether it has met the reply to the farewell.
func (p *pump) deliver(events []Event) (last bool) {
	for _, e := range events {
		if e.Kind == statusReply && isClosed(p.hungUp) {
			return true
		}
		if e.Kind == positionReply {
			p.answered.Store(true)
		}
		select {
		case p.events <- e:
		case <-p.hungUp:
		}
	}
	return false
}

// hangUp writes the farewell, and waits for that and for the terminal's last reply.
func (p *pump) hangUp(farewell []byte, collectReplies bool) {
	close(p.hungUp)
	patience := hangUpPatience
	if !p.answered.Load() {
		patience = muteAfter - time.Since(p.opened)
	}
	collectReplies = collectReplies && patience > 0
	if collectReplies {
		farewell = append(farewell, statusQuery...)
	}
	p.send(farewell)
	close(p.queue)

	repliesDue := time.After(patience)
	select {
	case <-p.writerDone:
	case <-time.After(hangUpPatience):
	}
	if collectReplies {
		select {
		case <-p.readerDone:
		case <-repliesDue:
		}
	}
}
