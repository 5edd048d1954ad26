package transport

import (
	"bytes"
	"context"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// tunnelPath is where a host's TCP port takes WebSockets. Each binary message is one QUIC packet.
const tunnelPath = "tunnel"

const (
	// maxUnwritten holds a snapshot's burst. Later packets are dropped, which QUIC takes for loss.
	maxUnwritten = 128
	// lastPacketsTime lets QUIC act on what came just before a tunnel ended, which is often its close.
	lastPacketsTime = 250 * time.Millisecond
	// closeWait is how long the peer has to read a close and hang up. Hanging up first could lose the close in a proxy.
	closeWait = time.Second
)

// tunnel is a WebSocket that carries QUIC packets, and is the address that they come from.
type tunnel struct {
	socket    *websocket.Conn
	remote    netip.AddrPort // only a host knows it
	unwritten chan []byte
	open      context.Context
	end       context.CancelFunc
}

func newTunnel(ctx context.Context, socket *websocket.Conn, remote netip.AddrPort) *tunnel {
	socket.SetReadLimit(largestPacket)
	t := &tunnel{socket: socket, remote: remote, unwritten: make(chan []byte, maxUnwritten)}
	t.open, t.end = context.WithCancel(ctx)
	return t
}

func (t *tunnel) Network() string          { return string(TCP) }
func (t *tunnel) String() string           { return t.remote.String() }
func (t *tunnel) AddrPort() netip.AddrPort { return t.remote }

// carry moves packets both ways until the tunnel ends. While the queue is full, TCP holds the peer back.
func (t *tunnel) carry(into *readQueue) {
	var writer sync.WaitGroup
	writer.Go(t.write)
	t.read(into)
	t.end()
	_ = t.socket.CloseNow()
	writer.Wait()
}

func (t *tunnel) read(into *readQueue) {
	for {
		kind, message, err := t.socket.Read(t.open)
		if err != nil || kind != websocket.MessageBinary {
			return
		}
		select {
		case into.unread <- packet{bytes: message, peer: t}:
		case <-t.open.Done():
			return
		}
	}
}

// write leaves a failure for the reader to find, which may still have the peer's close to pass on.
func (t *tunnel) write() {
	for {
		select {
		case message := <-t.unwritten:
			_ = t.socket.Write(t.open, websocket.MessageBinary, message)
		case <-t.open.Done():
			return
		}
	}
}

// hangUp ends the tunnel, if there is one, of a connection that has ended.
func hangUp(peer net.Addr, closedHere bool) {
	t, ok := peer.(*tunnel)
	if !ok {
		return
	}
	if closedHere {
		pause(t.open, closeWait)
	}
	t.end()
}

// tunnelSocket is a net.PacketConn, but for Close, whose peers are tunnels.
type tunnelSocket struct {
	*readQueue
	local net.Addr
}

// WriteTo drops the packet if its tunnel is behind, and never blocks.
func (tunnelSocket) WriteTo(b []byte, peer net.Addr) (int, error) {
	select {
	case peer.(*tunnel).unwritten <- bytes.Clone(b):
	default:
	}
	return len(b), nil
}

func (s tunnelSocket) LocalAddr() net.Addr { return s.local }

// SetReadBuffer keeps quic-go from warning of a small buffer.
func (tunnelSocket) SetReadBuffer(int) error { return nil }

// SetWriteBuffer does the same.
func (tunnelSocket) SetWriteBuffer(int) error { return nil }

// clientTunnel is a client's socket, with one tunnel. Reading fails once that has ended, which ends the connection.
type clientTunnel struct {
	tunnelSocket
	tunnel  *tunnel
	closed  context.Context
	close   context.CancelFunc
	carrier sync.WaitGroup
}

func newClientTunnel(socket *websocket.Conn) *clientTunnel {
	c := &clientTunnel{tunnelSocket: tunnelSocket{newReadQueue(), &net.TCPAddr{}}}
	c.closed, c.close = context.WithCancel(context.Background())
	c.tunnel = newTunnel(c.closed, socket, netip.AddrPort{})
	c.carrier.Go(func() {
		c.tunnel.carry(c.readQueue)
		pause(c.closed, lastPacketsTime)
		c.fail(errTunnelClosed)
	})
	return c
}

func (c *clientTunnel) Close() error {
	c.close()
	c.carrier.Wait()
	return nil
}

// pause reports false if the context ended first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
