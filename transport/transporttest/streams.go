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
	// segmentSize is TCP's on Ethernet.
	segmentSize = 1448
	// maxSegments are on their way before a writer must wait.
	maxSegments = 256
)

// TCPListener stands for a TCP port in memory. It is a net.Listener for ListenConfig.Streams, and a
// transport.Via for a client's route. Inside a testing/synctest bubble it runs in virtual time.
//
// Bytes arrive in order. A segment that the link loses is sent again after a round trip and a quarter, as
// RFC 8985 has it, and holds up those behind it. TCP's own handshake and congestion window are not modelled.
type TCPListener struct {
	spec     link.Spec
	seed     atomic.Uint64
	arrivals chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

// NewTCPListener returns a port whose streams cross a link each way.
func NewTCPListener(spec link.Spec, seed uint64) *TCPListener {
	s := &TCPListener{spec: spec, arrivals: make(chan net.Conn), closed: make(chan struct{})}
	s.seed.Store(seed << 20)
	return s
}

// Open returns a new stream to the port, whatever the address.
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
		var held time.Duration
		arrivals, copies := model.Send(time.Since(started), n)
		for ; copies == 0; held += resendAfter {
			arrivals, copies = model.Send(time.Since(started), n)
		}
		segments <- segment{bytes[:n], started.Add(arrivals[0] + held)}
	}
}

func (s *TCPListener) deliver(segments <-chan segment, to net.Conn) {
	for next := range segments {
		select {
		case <-time.After(time.Until(next.due)):
			_, _ = to.Write(next.bytes) // a reader that has gone takes no more
		case <-s.closed:
		}
	}
	_ = to.Close()
}

// Accept returns the host's end of the next stream.
func (s *TCPListener) Accept() (net.Conn, error) {
	select {
	case conn := <-s.arrivals:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

// Close drops what is on its way.
func (s *TCPListener) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return nil
}

// Addr is no real address.
func (s *TCPListener) Addr() net.Addr { return &net.TCPAddr{} }

func (s *TCPListener) String() string { return "memory" }
