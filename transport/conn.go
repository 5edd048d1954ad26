package transport

import (
	"bufio"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
)

// maxLinger bounds the wait between a close and the release of its socket.
const maxLinger = 250 * time.Millisecond

// Conn is one end of a connection. Its methods are safe for concurrent use, and
// only Serve blocks. Once it has ended, sending does nothing.
type Conn struct {
	quic      *quic.Conn
	meter     *meter
	version   int
	started   time.Time
	handshake time.Duration
	// fromClient is the client's stream, after its greeting. Only a host has it.
	fromClient *bufio.Reader
	outbox     outbox

	closing sync.Once
	done    chan struct{}
}

// Stats counts a connection's traffic.
type Stats struct {
	// Bytes are UDP payload, QUIC's own included. Sent ones count before any
	// emulated loss.
	BytesSent, BytesReceived     uint64
	PacketsSent, PacketsReceived uint64
	// PacketsLost is of those sent. It falls when one turns out to be only late.
	PacketsLost uint64
	RTT         time.Duration // smoothed
	// Handshake is how long Dial took; on a host, from first packet to admission.
	Handshake time.Duration
}

// newConn takes charge of a connection. Release runs once it has ended, and is
// told whether this side sent the close, which may then still have to get out.
func newConn(conn *quic.Conn, m *meter, version int, started time.Time, release func(closedHere bool)) *Conn {
	c := &Conn{quic: conn, meter: m, version: version, started: started, handshake: time.Since(started), done: make(chan struct{})}
	c.outbox = outbox{conn: conn, meter: m, abort: c.abort}
	context.AfterFunc(conn.Context(), func() {
		c.outbox.wait()
		closed, ok := errors.AsType[*quic.ApplicationError](context.Cause(conn.Context()))
		closedHere := ok && !closed.Remote
		if closedHere {
			// A close is never acked. QUIC repeats it in answer to packets that
			// were on their way, provided that the socket is still there.
			time.Sleep(min(conn.ConnectionStats().SmoothedRTT, maxLinger))
		}
		release(closedHere)
		close(c.done)
	})
	return c
}

// SendDatagram sends a copy of b, unreliably. It drops b if it is longer than
// [MaxDatagram] or if 32 datagrams are already queued.
func (c *Conn) SendDatagram(b []byte) {
	if len(b) <= MaxDatagram && c.meter.reserveDatagram() && c.quic.SendDatagram(b) != nil {
		c.meter.releaseDatagram()
	}
}

// Send sends a copy of message, reliably and in order. A message and a datagram
// that are handed over back to back usually share a packet.
//
// A message over [MaxClientMessage] or [MaxHostMessage] ends the connection with
// [errProtocol]. A backlog of 256 kB besides the stream's largest message ends
// it with [errBacklog].
func (c *Conn) Send(message []byte) { c.send(message, false) }

// SendOnNewStream is Send on a new stream, which later messages follow. The old
// stream is cancelled: its messages may never arrive, and none arrives after
// this one. Only a host may call it.
func (c *Conn) SendOnNewStream(message []byte) { c.send(message, true) }

func (c *Conn) send(message []byte, fresh bool) {
	switch {
	case len(message) > MaxHostMessage, len(message) > MaxClientMessage && !c.isHost():
		c.abort(codeProtocol, errTooLong.Error())
	case fresh && !c.isHost():
		c.abort(codeProtocol, "a client has only one stream")
	default:
		c.outbox.send(message, fresh)
	}
}

// Budget returns how many bytes of datagrams and messages together may be sent
// now, for an update that is followed by the next after interval. Call it once
// for each update. It is 0 while an earlier datagram is still queued.
//
// It follows the congestion window and shrinks when the round trip rises, so a
// sender that keeps to it sends less on a poor link, but not later. Datagrams
// outrank messages: leave some of it unused while there is a [Conn.Backlog].
func (c *Conn) Budget(interval time.Duration) int {
	return c.meter.nextBudget(time.Since(c.started), interval, c.quic.ConnectionStats())
}

// Backlog returns how many bytes of messages, length prefixes included, have
// not yet been put in a packet.
func (c *Conn) Backlog() int { return c.outbox.backlog() }

// Stats returns the counts so far.
func (c *Conn) Stats() Stats {
	stats := c.quic.ConnectionStats()
	return Stats{
		BytesSent: stats.BytesSent, BytesReceived: stats.BytesReceived,
		PacketsSent: stats.PacketsSent, PacketsReceived: stats.PacketsReceived, PacketsLost: stats.PacketsLost,
		RTT: stats.SmoothedRTT, Handshake: c.handshake,
	}
}

// RemoteAddr returns the peer's address, which a NAT may change. On TCP only a host knows it, and it may be a proxy's.
func (c *Conn) RemoteAddr() net.Addr { return c.quic.RemoteAddr() }

// Carrier returns UDP or TCP.
func (c *Conn) Carrier() Carrier { return Carrier(c.quic.RemoteAddr().Network()) }

// Close ends the connection, and the peer's Serve returns a [*ClosedError] with
// code and the first 512 bytes of reason. Messages that the peer has not yet
// read are abandoned, so last words belong in reason. Only the first close counts.
func (c *Conn) Close(code uint8, reason string) { c.abort(quic.ApplicationErrorCode(code), reason) }

// Done is closed once the connection has ended, its close has been sent and a
// client's socket has been released. Wait for it before the process exits.
func (c *Conn) Done() <-chan struct{} { return c.done }

func (c *Conn) abort(code quic.ApplicationErrorCode, reason string) {
	c.closing.Do(func() {
		// CloseWithError waits for the connection's goroutine, and never fails.
		go func() { _ = c.quic.CloseWithError(code, reason[:min(len(reason), maxReason)]) }()
	})
}

func (c *Conn) isHost() bool { return c.fromClient != nil }
