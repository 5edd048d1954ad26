package logging

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	// queueLength is a few megabytes of log lines: over a minute of a traced game.
	queueLength = 1 << 14
	// grace is how long a stalled reader may delay an exit. A live one empties the queue well within it.
	grace = time.Second
)

var errStalled = errors.New("its reader has stalled")

// AsyncWriter writes to an output in order, on a goroutine of its own. It is safe for concurrent use.
//
// zerolog's diode would not do: it counts a loss only once the reader is back, and its Close waits for the reader.
type AsyncWriter struct {
	out     io.Writer
	entries chan entry
	closed  chan struct{}

	pending, dropped, failed atomic.Int64
	untold                   atomic.Int64 // lost since takeLosses last said so
	firstErr                 atomic.Pointer[error]
	failing                  atomic.Bool // the last write failed
	stalled                  atomic.Bool // a wait has run out, and no write has returned since
}

type entry struct {
	text    []byte     // nil only marks a place in the queue
	written chan error // nil if nobody waits
}

// NewAsyncWriter starts a queue, which Close ends.
func NewAsyncWriter(out io.Writer) *AsyncWriter {
	q := &AsyncWriter{out: out, entries: make(chan entry, queueLength), closed: make(chan struct{})}
	go func() {
		for {
			select {
			case e := <-q.entries:
				q.deliver(e)
			case <-q.closed:
				return
			}
		}
	}()
	return q
}

func (q *AsyncWriter) deliver(e entry) {
	var err error
	if e.text != nil {
		_, err = q.out.Write(e.text)
		q.failing.Store(err != nil)
	}
	q.stalled.Store(false)
	if err != nil {
		q.failed.Add(1)
		q.untold.Add(1)
		q.firstErr.CompareAndSwap(nil, &err)
	}
	if e.written == nil {
		q.pending.Add(-1)
		return
	}
	e.written <- err
}

// Write never waits and never fails. A line that finds the queue full is dropped and counted.
func (q *AsyncWriter) Write(line []byte) (int, error) {
	q.pending.Add(1)
	select {
	case q.entries <- entry{text: bytes.Clone(line)}:
	default:
		q.pending.Add(-1)
		q.dropped.Add(1)
		q.untold.Add(1)
	}
	return len(line), nil
}

// Blocking returns a writer for what must not be dropped. It waits for the reader, but only briefly once ctx has ended.
func (q *AsyncWriter) Blocking(ctx context.Context) io.Writer { return patient{q, ctx.Done()} }

type patient struct {
	queue *AsyncWriter
	hurry <-chan struct{}
}

func (p patient) Write(text []byte) (int, error) {
	if err := p.queue.await(bytes.Clone(text), p.hurry); err != nil {
		p.queue.firstErr.CompareAndSwap(nil, &err)
		return 0, err
	}
	return len(text), nil
}

// await queues text and waits for its write. The grace runs from when hurry is closed.
func (q *AsyncWriter) await(text []byte, hurry <-chan struct{}) error {
	e := entry{text: text, written: make(chan error, 1)}
	entries := q.entries
	var expired <-chan time.Time
	for {
		select {
		case entries <- e:
			entries = nil
		case err := <-e.written:
			return err
		case <-hurry:
			if q.stalled.Load() {
				return errStalled
			}
			hurry = nil
			expired = time.After(grace)
		case <-expired:
			q.stalled.Store(true)
			return errStalled
		case <-q.closed:
			return os.ErrClosed
		}
	}
}

// Flush waits briefly for what is queued, and returns how many lines are still unwritten.
func (q *AsyncWriter) Flush() (unwritten int64) {
	now := make(chan struct{})
	close(now)
	_ = q.await(nil, now) // the count tells
	return q.pending.Load()
}

// Close flushes, and leaves behind a write that has stalled. Call it once.
func (q *AsyncWriter) Close() {
	q.Flush()
	close(q.closed)
}

// Dropped returns how many lines have found the queue full.
func (q *AsyncWriter) Dropped() int64 { return q.dropped.Load() }

// Failed returns how many writes have failed.
func (q *AsyncWriter) Failed() int64 { return q.failed.Load() }

// Err returns the first failure of a write, or of a patient writer's wait.
func (q *AsyncWriter) Err() error {
	if err := q.firstErr.Load(); err != nil {
		return *err
	}
	return nil
}

// takeLosses returns how many lines were lost since it last said so, or 0 while the output is still in trouble.
func (q *AsyncWriter) takeLosses() (lost int64) {
	if q.untold.Load() == 0 || q.failing.Load() || len(q.entries) > queueLength/2 {
		return 0
	}
	return q.untold.Swap(0)
}
