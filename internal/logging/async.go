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
	// queueLength holds a few megabytes of log lines, which is over a minute of a game at trace level.
	queueLength = 1 << 14
	// stallTimeout is how long a stalled reader may delay an exit. A working reader empties the queue much sooner.
	stallTimeout = time.Second
)

var errStalled = errors.New("its reader has stalled")

// AsyncWriter queues writes and carries them out in order on its own goroutine, so that a slow,
// stalled or broken output does not block the caller. It is safe for concurrent use.
//
// zerolog's diode writer does not fit: it counts lost lines only after the reader recovers, and its Close waits for the reader.
type AsyncWriter struct {
	out    io.Writer
	queue  chan func()
	closed chan struct{}

	pending, dropped, failed atomic.Int64 // counts of writes
	firstErr                 atomic.Pointer[error]
	failing                  atomic.Bool // the last write failed
	stalled                  atomic.Bool // a wait timed out, and no write has returned since
}

// NewAsyncWriter starts a writer. The caller must call Close.
func NewAsyncWriter(out io.Writer) *AsyncWriter {
	w := &AsyncWriter{out: out, queue: make(chan func(), queueLength), closed: make(chan struct{})}
	go func() {
		for {
			select {
			case job := <-w.queue:
				job()
				w.stalled.Store(false)
			case <-w.closed:
				return
			}
		}
	}()
	return w
}

// Write queues a copy of line. It never blocks and never fails: if the queue is full, the line is dropped and counted.
func (w *AsyncWriter) Write(line []byte) (int, error) {
	w.submit(writeJob(w.out, line))
	return len(line), nil
}

// writeJob returns a function that writes a copy of data to out.
func writeJob(out io.Writer, data []byte) func() error {
	data = bytes.Clone(data)
	return func() error {
		_, err := out.Write(data)
		return err
	}
}

// submit queues a write, or drops and counts it if the queue is full.
func (w *AsyncWriter) submit(write func() error) {
	w.pending.Add(1)
	job := func() {
		_ = w.count(write()) // Err reports the error
		w.pending.Add(-1)
	}
	select {
	case w.queue <- job:
	default:
		w.pending.Add(-1)
		w.dropped.Add(1)
	}
}

// count notes whether a write failed, for Err and for the count of failures, and returns the same error.
func (w *AsyncWriter) count(err error) error {
	w.failing.Store(err != nil)
	if err != nil {
		w.failed.Add(1)
		w.firstErr.CompareAndSwap(nil, &err)
	}
	return err
}

// Blocking returns a writer for output that must not be dropped. Each write waits until it has
// been carried out. After ctx ends, it waits for at most stallTimeout.
func (w *AsyncWriter) Blocking(ctx context.Context) io.Writer {
	return writerFunc(func(data []byte) error {
		return w.count(w.runAndWait(ctx, writeJob(w.out, data)))
	})
}

// runAndWait queues a job, waits for it to run, and returns its result. Once ctx ends, it waits at most stallTimeout longer
// and then marks the output as stalled. If the output is already marked, it gives up as soon as ctx ends.
func (w *AsyncWriter) runAndWait(ctx context.Context, job func() error) error {
	result := make(chan error, 1)
	queue, canceled := w.queue, ctx.Done()
	var timeout <-chan time.Time
	for {
		select {
		case queue <- func() { result <- job() }:
			queue = nil // a nil channel disables its case, so the job is queued only once
		case err := <-result:
			return err
		case <-canceled:
			if w.stalled.Load() {
				return errStalled
			}
			canceled = nil
			timeout = time.After(stallTimeout)
		case <-timeout:
			w.stalled.Store(true)
			return errStalled
		case <-w.closed:
			return os.ErrClosed
		}
	}
}

// Flush waits up to stallTimeout for the queued writes, and returns how many are still unwritten.
func (w *AsyncWriter) Flush() (unwritten int64) {
	// An empty job finishes after all earlier writes. The cancelled context starts its timeout at once.
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_ = w.runAndWait(ended, func() error { return nil }) // a timeout shows in the count
	return w.pending.Load()
}

// Close flushes and stops the writer, abandoning a write that has stalled. It must be called only once.
func (w *AsyncWriter) Close() {
	w.Flush()
	close(w.closed)
}

// Dropped returns how many writes were dropped because the queue was full.
func (w *AsyncWriter) Dropped() int64 { return w.dropped.Load() }

// Err returns the first error of a write, including a blocking write that timed out.
func (w *AsyncWriter) Err() error {
	if err := w.firstErr.Load(); err != nil {
		return *err
	}
	return nil
}

// writerFunc makes an io.Writer of a function that writes all of its data or fails.
type writerFunc func(data []byte) error

// Write implements io.Writer.
func (f writerFunc) Write(data []byte) (int, error) {
	if err := f(data); err != nil {
		return 0, err
	}
	return len(data), nil
}
