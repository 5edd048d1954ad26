package transport

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
)

const (
	// maxLinger limits the wait between closing a connection and releasing its socket.
	maxLinger = 250 * time.Millisecond
	// maxReason keeps a close frame within one packet.
	maxReason = 512
)

// Conn is one end of a connection. Its methods are safe for concurrent use, and
// only Serve blocks. After the connection has ended, sending does nothing.
type Conn struct {
	quic      *quic.Conn
	meter     *meter
	writer    messageWriter
	version   int
	created   time.Time
	handshake time.Duration
	// fromClient is the client's stream, positioned after the greeting. It is nil on a client.
	fromClient *bufio.Reader

	closing sync.Once
	done    chan struct{}
}

// Stats counts a connection's traffic.
type Stats struct {
	// The byte counts are UDP payload, including QUIC's overhead. BytesSent includes packets that an emulation drops.
	BytesSent, BytesReceived     uint64
	PacketsSent, PacketsReceived uint64
	// PacketsLost counts sent packets. It falls when a packet turns out to have been only late.
	PacketsLost uint64
	// RTT is the smoothed round-trip time.
	RTT time.Duration
	// Handshake is how long Dial took. It is zero on a host.
	Handshake time.Duration
}

// Handler receives what arrives on a connection, and may keep b. Datagram and Message may run
// at the same time, but each is called from one goroutine at a time. While Datagram blocks, 128
// datagrams are queued and further datagrams are dropped. While Message blocks, the peer's backlog grows.
type Handler interface {
	Datagram(b []byte)
	Message(b []byte)
}

// newConn wraps a QUIC connection. The cleanup function is called after the connection has ended and before Done
// is closed. Its argument says whether this side sent the close frame, which may still be in transit.
func newConn(conn *quic.Conn, version int, cleanup func(closedHere bool)) *Conn {
	ctx := conn.Context()
	c := &Conn{quic: conn, meter: meterOf(ctx), version: version, created: time.Now(), done: make(chan struct{})}
	c.writer.conn = c
	context.AfterFunc(ctx, func() {
		c.writer.wait()
		closed, ok := errors.AsType[*quic.ApplicationError](context.Cause(ctx))
		closedHere := ok && !closed.Remote
		if closedHere {
			// A close frame is never acked. QUIC repeats it in reply to packets
			// that are still arriving, but only while the socket is open.
			time.Sleep(min(c.Stats().RTT, maxLinger))
		}
		cleanup(closedHere)
		close(c.done)
	})
	return c
}

// SendDatagram sends a copy of b unreliably. It drops b if b is longer than
// [MaxDatagram], or if [MaxQueuedDatagrams] are already waiting to be sent.
func (c *Conn) SendDatagram(b []byte) {
	if len(b) <= MaxDatagram && c.meter.reserveDatagram() && c.quic.SendDatagram(b) != nil {
		c.meter.releaseDatagram()
	}
}

// Send sends a copy of message reliably and in order. A message and a datagram
// that are sent back to back usually share a packet.
//
// The connection ends with an error if the message is longer than [MaxClientMessage] or
// [MaxHostMessage], or if the backlog exceeds 256 kB plus the stream's largest message.
func (c *Conn) Send(message []byte) { c.send(message, false) }

// SendOnNewStream is like Send, but starts a new stream, which later messages also use.
// The old stream is cancelled: its messages may never arrive, and none of them
// arrives after this message. Only a host may call SendOnNewStream.
func (c *Conn) SendOnNewStream(message []byte) { c.send(message, true) }

// send queues a reliable message, on a new stream if newStream is set. It closes the connection
// instead if the message is too long for this side, or if a client asks for a new stream.
func (c *Conn) send(message []byte, newStream bool) {
	isClient := c.fromClient == nil
	switch {
	case len(message) > MaxHostMessage, isClient && len(message) > MaxClientMessage:
		c.abort(codeProtocol, errTooLong.Error())
	case isClient && newStream:
		c.abort(codeProtocol, "a client has only one stream")
	default:
		c.writer.send(message, newStream)
	}
}

// Budget returns how many bytes of datagrams and messages together may be sent now, given that the
// next update follows after interval. Call it once for each update. It returns 0 while an earlier
// datagram is still queued.
//
// The budget follows the congestion window and shrinks when the RTT rises. So on a poor link, a sender
// that stays within it sends smaller updates instead of late updates. Datagrams are sent before
// messages, so leave some of the budget unused while there is a [Conn.Backlog].
func (c *Conn) Budget(interval time.Duration) int {
	return c.meter.nextBudget(time.Since(c.created), interval, c.quic.ConnectionStats())
}

// Backlog returns how many bytes of messages, including length prefixes, have not yet been put in a packet.
func (c *Conn) Backlog() int { return c.writer.backlog() }

// Stats returns the connection's counts so far.
func (c *Conn) Stats() Stats {
	stats := c.quic.ConnectionStats()
	return Stats{
		BytesSent: stats.BytesSent, BytesReceived: stats.BytesReceived,
		PacketsSent: stats.PacketsSent, PacketsReceived: stats.PacketsReceived, PacketsLost: stats.PacketsLost,
		RTT: stats.SmoothedRTT, Handshake: c.handshake,
	}
}

// RemoteAddr returns the peer's address, which a NAT may change.
// Over TCP only a host knows the address, and it may be the address of a proxy.
func (c *Conn) RemoteAddr() net.Addr { return c.quic.RemoteAddr() }

// Carrier returns UDP or TCP.
func (c *Conn) Carrier() Carrier { return Carrier(c.RemoteAddr().Network()) }

// Close ends the connection. The peer's Serve returns a [*ClosedError] with the code and
// the first 512 bytes of the reason. Messages that the peer has not yet read are lost,
// so put any final text in the reason. Only the first call has an effect.
func (c *Conn) Close(code uint8, reason string) { c.abort(closeCode(code), reason) }

// abort closes the connection without blocking, unless it is already closing.
func (c *Conn) abort(code closeCode, reason string) {
	c.closing.Do(func() {
		// CloseWithError waits for the connection's goroutine, and never fails.
		go func() { _ = c.quic.CloseWithError(code, reason[:min(len(reason), maxReason)]) }()
	})
}

// Done returns a channel that is closed when the connection has ended, its close frame has been
// sent, and a client's socket has been released. Wait for it before the process exits.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Serve passes incoming datagrams and messages to the handler until [Conn.Done] is closed. It returns
// why the connection ended: a [*ClosedError] if the peer closed it, net.ErrClosed if this side closed
// it, and otherwise the failure. Call it only once.
func (c *Conn) Serve(handler Handler) error {
	var readers sync.WaitGroup
	// Read reliable messages in the background. A client reads the host's streams; the host reads the client's only stream.
	readers.Go(func() {
		if c.fromClient == nil {
			c.readHostStreams(handler)
		} else if cancelled := c.readStream(c.fromClient, MaxClientMessage, handler); cancelled {
			c.abort(codeProtocol, "a client cancelled its stream")
		}
	})
	// Read datagrams until the connection ends.
	for {
		datagram, err := c.quic.ReceiveDatagram(context.Background())
		if err != nil {
			break
		}
		handler.Datagram(datagram)
	}
	readers.Wait()
	<-c.done
	return translateError(context.Cause(c.quic.Context()), c.version)
}

// readHostStreams delivers the messages of the host's newest stream. When the host opens another
// stream, it stops reading the old stream before it starts on the new stream, which keeps messages in order.
func (c *Conn) readHostStreams(handler Handler) {
	var current *quic.ReceiveStream
	var reader sync.WaitGroup
	defer reader.Wait()
	for {
		stream, err := c.quic.AcceptUniStream(context.Background())
		if err != nil {
			return
		}
		if current != nil {
			current.CancelRead(0)
			reader.Wait()
		}
		current = stream
		reader.Go(func() { c.readStream(bufio.NewReader(stream), MaxHostMessage, handler) })
	}
}

// readStream delivers messages until reading fails, and reports whether the stream was cancelled.
// It closes the connection if a message is longer than limit, or if the peer ends the stream.
func (c *Conn) readStream(stream *bufio.Reader, limit int, handler Handler) (cancelled bool) {
	for {
		message, err := readMessage(stream, limit)
		switch {
		case err == nil:
			handler.Message(message)
			continue
		case errors.Is(err, errTooLong):
			c.abort(codeProtocol, err.Error())
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			c.abort(codeProtocol, "a stream ended before its connection")
		}
		_, cancelled = errors.AsType[*quic.StreamError](err)
		return cancelled
	}
}
