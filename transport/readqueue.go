package transport

import (
	"net"
	"os"
	"sync"
	"time"
)

// maxUnread stands for a socket's receive buffer.
const maxUnread = 4096

// readQueue is the reading half of a net.PacketConn whose packets come from goroutines.
// Those choose whether to drop or to wait when it is full.
type readQueue struct {
	unread  chan packet
	failed  chan struct{} // closed once readErr is set
	readErr error

	mu          sync.Mutex
	deadline    time.Time
	newDeadline chan struct{} // closed and replaced when deadline changes
}

func newReadQueue() *readQueue {
	return &readQueue{unread: make(chan packet, maxUnread), failed: make(chan struct{}), newDeadline: make(chan struct{})}
}

// fail ends reading for good. Call it once.
func (q *readQueue) fail(err error) {
	q.readErr = err
	close(q.failed)
}

func (q *readQueue) ReadFrom(b []byte) (int, net.Addr, error) {
	for {
		q.mu.Lock()
		deadline, newDeadline := q.deadline, q.newDeadline
		q.mu.Unlock()
		var expired <-chan time.Time
		if !deadline.IsZero() {
			expired = time.After(time.Until(deadline))
		}
		select {
		case p := <-q.unread:
			return copy(b, p.bytes), p.peer, nil
		case <-q.failed:
			return 0, nil, q.readErr
		case <-expired:
			return 0, nil, os.ErrDeadlineExceeded
		case <-newDeadline:
		}
	}
}

// SetReadDeadline is how quic-go stops its reader.
func (q *readQueue) SetReadDeadline(deadline time.Time) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.newDeadline)
	q.deadline, q.newDeadline = deadline, make(chan struct{})
	return nil
}

// SetDeadline affects only reads, as writes never block.
func (q *readQueue) SetDeadline(deadline time.Time) error { return q.SetReadDeadline(deadline) }

// SetWriteDeadline does nothing, as writes never block.
func (q *readQueue) SetWriteDeadline(time.Time) error { return nil }
