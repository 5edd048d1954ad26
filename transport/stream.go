package transport

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"
)

// A stream is a sequence of messages. Each message is preceded by its length, as a QUIC varint.
const (
	maxLengthPrefix = 4
	// smallBuffer is the most that a length prefix alone can make a reader allocate,
	// and the largest buffer that a writer keeps between messages.
	smallBuffer = 4 << 10
	// maxBacklog is how many bytes may wait on a stream, in addition to its largest message.
	maxBacklog = 256 << 10
)

var errTooLong = errors.New("a message is too long")

// appendMessage appends a message and its length prefix to a stream's bytes.
func appendMessage(stream, message []byte) []byte {
	return append(quicvarint.Append(stream, uint64(len(message))), message...)
}

// readMessage returns the next message in a new buffer. The buffer grows only as bytes
// arrive, so that a peer cannot use up memory by claiming a large length.
func readMessage(stream *bufio.Reader, limit int) ([]byte, error) {
	length, err := quicvarint.Read(stream)
	if err != nil {
		return nil, err
	}
	if length > uint64(limit) {
		return nil, errTooLong
	}
	var message []byte
	for len(message) < int(length) {
		have := len(message)
		more := min(int(length)-have, max(have, smallBuffer)) // at most doubles the buffer
		message = slices.Grow(message, more)[:have+more]
		if _, err := io.ReadFull(stream, message[have:]); err != nil {
			return nil, err
		}
	}
	return message, nil
}

// messageWriter writes messages to a connection's newest stream without blocking. Usually QUIC
// accepts them at once. When the peer's flow control holds them back, they wait in a buffer,
// and a goroutine does blocking writes until the buffer is empty.
type messageWriter struct {
	conn *Conn

	mu       sync.Mutex
	stream   *quic.SendStream // nil until there is something to write
	pending  []byte           // bytes that QUIC has not accepted yet
	total    int64            // all bytes queued for this stream, sent or not
	largest  int              // the size of the largest message on this stream
	draining bool             // the goroutine is running, and only it may open and write streams
	drainer  sync.WaitGroup
}

// send queues a message without blocking. If newStream is set, it first cancels the current stream and discards its unsent bytes.
// If the backlog grows too long it closes the connection, since a reliable message must not be dropped.
// If QUIC cannot take the bytes at once, it starts a goroutine to write them.
func (w *messageWriter) send(message []byte, newStream bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conn.quic.Context().Err() != nil {
		return
	}
	if newStream {
		if w.stream != nil {
			w.stream.CancelWrite(0)
		}
		w.stream = nil
		w.pending = nil
		w.total = 0
		w.largest = 0
	}
	// The limit leaves room for the largest message, so that one large message alone never closes the connection.
	w.largest = max(w.largest, len(message))
	if w.backlogLocked()+len(message) > maxBacklog+w.largest {
		w.conn.abort(codeBacklog, "")
		return
	}
	// Count the message together with its length prefix.
	before := len(w.pending)
	w.pending = appendMessage(w.pending, message)
	w.total += int64(len(w.pending) - before)
	if !w.draining && !w.tryWrite() {
		w.draining = true
		w.drainer.Go(w.drain)
	}
}

// tryWrite passes all pending bytes to QUIC, and returns false if that would block.
func (w *messageWriter) tryWrite() bool {
	if w.stream == nil {
		w.stream, _ = w.conn.quic.OpenUniStream() // nil if the peer allows no more streams yet
	}
	if w.stream == nil || w.stream.TryWriteAll(w.pending) != nil {
		return false
	}
	w.pending = w.pending[:0]
	if cap(w.pending) > smallBuffer {
		w.pending = nil // do not keep a large buffer after one large message
	}
	return true
}

// drain writes the pending bytes, blocking as needed, until none are left.
func (w *messageWriter) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.pending) > 0 {
		if err := w.writeBlocking(); err != nil {
			w.conn.abort(codeProtocol, "the stream was refused")
			return // draining stays set, so that no message is written after the lost bytes
		}
	}
	w.draining = false
}

// writeBlocking opens the stream if there is none, and otherwise writes the pending bytes.
// The caller holds the lock, which is released while the operation blocks.
func (w *messageWriter) writeBlocking() error {
	stream, data := w.stream, w.pending
	if stream == nil {
		w.mu.Unlock()
		stream, err := w.conn.quic.OpenUniStreamSync(w.conn.quic.Context())
		w.mu.Lock()
		w.stream = stream
		return err
	}
	w.pending = nil
	w.mu.Unlock()
	_, err := stream.Write(data)
	w.mu.Lock()
	if stream != w.stream {
		return nil // the write failed only because a new stream replaced this stream
	}
	return err
}

// backlog returns how many queued bytes have not yet been put in a packet.
func (w *messageWriter) backlog() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.backlogLocked()
}

// backlogLocked is backlog for a caller that holds the lock.
func (w *messageWriter) backlogLocked() int {
	if w.stream == nil {
		return int(w.total)
	}
	return int(w.total - w.conn.meter.sentOn(w.stream.StreamID()))
}

// wait discards the pending bytes and waits for the goroutine to exit. The connection must have ended.
func (w *messageWriter) wait() {
	w.mu.Lock() // a later send sees that the connection has ended, and starts no goroutine
	w.pending = nil
	w.mu.Unlock()
	w.drainer.Wait()
}
