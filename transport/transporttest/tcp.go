package transporttest

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"ghostfire/transport/link"
)

const (
	// segmentSize is the payload of a TCP segment on Ethernet.
	segmentSize = 1448
	// maxSegments is how many segments may be in transit before a writer blocks.
	maxSegments = 256
)

// TCPListener is an in-memory TCP port. It is a net.Listener for ListenConfig.TCPListener, and a
// transport.Via for a client's route. Inside a testing/synctest bubble it runs in virtual time.
//
// Bytes arrive in order. A lost segment is sent again after 1.25 round trips, as in RFC 8985, and
// delays the segments behind it. TCP's own handshake and congestion window are not modelled.
type TCPListener struct {
	spec     link.Spec
	seed     atomic.Uint64
	arrivals chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

// NewTCPListener returns a port whose connections have the given link in each direction.
func NewTCPListener(spec link.Spec, seed uint64) *TCPListener {
	s := &TCPListener{spec: spec, arrivals: make(chan net.Conn), closed: make(chan struct{})}
	s.seed.Store(seed << 20)
	return s
}

// Open returns a new connection to the port. It ignores the address.
func (s *TCPListener) Open(ctx context.Context, _ string) (net.Conn, error) {
	client, near := net.Pipe()
	host, far := net.Pipe()
	select {
	case s.arrivals <- host:
	case <-s.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	go s.relay(near, far, link.New(s.spec, s.seed.Add(1)))
	go s.relay(far, near, link.New(s.spec, s.seed.Add(1)))
	return client, nil
}

type segment struct {
	bytes []byte
	due   time.Time
}

// relay copies one direction of a connection, and delays each segment as the link model says.
func (s *TCPListener) relay(from, to net.Conn, model *link.Link) {
	segments := make(chan segment, maxSegments)
	defer close(segments)
	go s.deliver(segments, to)
	started := time.Now()
	resendAfter := 2 * s.spec.Delay * 5 / 4
	for {
		bytes := make([]byte, segmentSize)
		n, err := from.Read(bytes)
		if err != nil {
			return
		}
		var retransmitDelay time.Duration
		arrivals, copies := model.Send(time.Since(started), n)
		for ; copies == 0; retransmitDelay += resendAfter {
			arrivals, copies = model.Send(time.Since(started), n)
		}
		segments <- segment{bytes[:n], started.Add(arrivals[0] + retransmitDelay)}
	}
}

// deliver writes each segment when it is due, and closes the connection after the last segment.
func (s *TCPListener) deliver(segments <-chan segment, to net.Conn) {
	for next := range segments {
		select {
		case <-time.After(time.Until(next.due)):
			_, _ = to.Write(next.bytes) // fails only if the reader has closed its end
		case <-s.closed:
		}
	}
	_ = to.Close()
}

// Accept returns the host's end of the next connection.
func (s *TCPListener) Accept() (net.Conn, error) {
	select {
	case conn := <-s.arrivals:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

// Close closes the port and drops the segments in transit.
func (s *TCPListener) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return nil
}

// Addr returns an empty address.
func (s *TCPListener) Addr() net.Addr { return &net.TCPAddr{} }

func (s *TCPListener) String() string { return "memory" }
