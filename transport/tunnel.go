package transport

import (
	"bytes"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// A tunnel carries QUIC over TCP: each binary message of a WebSocket is one QUIC packet.
// Opening a tunnel needs no secret. The QUIC handshake and the greeting admit a client, just as on UDP.

const (
	// tunnelPath is the URL path at which a host accepts WebSockets.
	tunnelPath = "tunnel"
	// tunnelQueueLength holds the burst of packets for a snapshot. Further packets are dropped, which QUIC treats as loss.
	tunnelQueueLength = 128
	// tunnelGrace lets QUIC process the packets that arrived just before a tunnel ended. They often hold the close frame.
	tunnelGrace = 250 * time.Millisecond
	// tunnelCloseWait is how long the peer has to read a close frame and end the tunnel.
	// Ending the tunnel first could lose the frame in a proxy.
	tunnelCloseWait = time.Second

	// maxHeaderBytes has room for the headers that browsers and proxies add. Package http allows 4 kB more.
	maxHeaderBytes = 12 << 10
	// requestTimeout limits the time to read an HTTP request, and the wait for the next request.
	requestTimeout = 5 * time.Second
	// admissionTimeout starts when a WebSocket opens. It covers the longest handshake and greeting.
	admissionTimeout = 2*handshakeIdleTimeout + greetingTimeout
	// pendingTCPTimeout closes any TCP connection that has not been admitted. A slow link can download a few megabytes in that time.
	pendingTCPTimeout = 2 * time.Minute
)

// tunnel is one WebSocket. It is also the net.Addr from which its packets appear to come.
type tunnel struct {
	websocket *websocket.Conn
	outgoing  chan []byte
	ctx       context.Context // ends with the tunnel
	cancel    context.CancelFunc

	// Only a host sets these.
	remote netip.AddrPort
	tcp    *pendingTCPConn
}

// Network implements net.Addr.
func (t *tunnel) Network() string { return string(TCP) }

// String implements net.Addr, and returns the peer's TCP address.
func (t *tunnel) String() string { return t.remote.String() }

// AddrPort returns the peer's TCP address. It is the zero value on a client.
func (t *tunnel) AddrPort() netip.AddrPort { return t.remote }

// run sends the tunnel's outgoing packets and passes its incoming packets to received, until the tunnel ends.
// While received is full, TCP's flow control slows the peer down.
func (t *tunnel) run(received chan<- packet) {
	var writer sync.WaitGroup
	writer.Go(t.writeLoop)
	for {
		kind, data, err := t.websocket.Read(t.ctx)
		if err != nil || kind != websocket.MessageBinary {
			break
		}
		select {
		case received <- packet{data, t}:
		case <-t.ctx.Done():
		}
	}
	t.cancel()
	_ = t.websocket.CloseNow()
	writer.Wait()
}

// writeLoop sends outgoing packets until the tunnel ends. A write error does not
// end the tunnel, because the reader may still have the peer's close frame to deliver.
func (t *tunnel) writeLoop() {
	for {
		select {
		case data := <-t.outgoing:
			_ = t.websocket.Write(t.ctx, websocket.MessageBinary, data)
		case <-t.ctx.Done():
			return
		}
	}
}

// attach is called on a host when the tunnel's connection has been admitted. It stops counting
// the TCP connection as pending, and arranges to close the QUIC connection when the tunnel ends.
func (t *tunnel) attach(conn *Conn) {
	t.tcp.release()
	context.AfterFunc(t.ctx, func() {
		if sleep(conn.quic.Context(), tunnelGrace) {
			conn.abort(codeTunnelClosed, "")
		}
	})
}

// closeTunnel ends the tunnel of a connection that has ended. It does nothing if the peer is not a tunnel.
// If this side sent the close frame, it first gives the peer time to read the frame.
func closeTunnel(peer net.Addr, closedHere bool) {
	if t, ok := peer.(*tunnel); ok {
		if closedHere {
			sleep(t.ctx, tunnelCloseWait)
		}
		t.cancel()
	}
}

// tunnelSocket is a net.PacketConn whose peers are tunnels. A host's has many tunnels, and a client's has one.
type tunnelSocket struct{ *virtualSocket }

// newTunnel returns a tunnel over the WebSocket, which ends when the socket is closed. The caller must run it.
func (s tunnelSocket) newTunnel(ws *websocket.Conn) *tunnel {
	ws.SetReadLimit(maxPacketRead)
	t := &tunnel{websocket: ws, outgoing: make(chan []byte, tunnelQueueLength)}
	t.ctx, t.cancel = context.WithCancel(s.ctx)
	return t
}

// WriteTo queues a packet for a tunnel, or drops it if the tunnel's queue is full. It never blocks.
func (tunnelSocket) WriteTo(b []byte, peer net.Addr) (int, error) {
	trySend(peer.(*tunnel).outgoing, bytes.Clone(b))
	return len(b), nil
}

// newClientTunnel returns a client's socket over a WebSocket, and the address of the host on that socket.
// When the WebSocket ends, reading from the socket fails, which ends the QUIC connection.
func newClientTunnel(ws *websocket.Conn) (net.PacketConn, net.Addr) {
	socket := tunnelSocket{newVirtualSocket(&net.TCPAddr{})}
	t := socket.newTunnel(ws)
	socket.goroutines.Go(func() {
		t.run(socket.received)
		sleep(socket.ctx, tunnelGrace)
		socket.fail(errTunnelClosed)
	})
	return socket, t
}

// tcpConnKey is the context key of a request's *pendingTCPConn.
type tcpConnKey struct{}

// serveHTTP starts the HTTP server on the host's TCP port. It returns the socket
// that carries the packets of all tunnels. Closing that socket stops the server.
func (l *Listener) serveHTTP() tunnelSocket {
	port := l.config.TCPListener
	socket := tunnelSocket{newVirtualSocket(port.Addr())}
	route := func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.ContentLength != 0: // nothing here reads a body
			w.Header().Set("Connection", "close")
			http.Error(w, "this port takes no request body", http.StatusRequestEntityTooLarge)
		case r.URL.Path == "/"+tunnelPath:
			socket.serveTunnel(w, r)
		default:
			l.config.HTTPHandler.ServeHTTP(w, r)
		}
	}
	server := &http.Server{
		Handler:        http.HandlerFunc(route),
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    requestTimeout,             // and so also the idle timeout
		ErrorLog:       log.New(io.Discard, "", 0), // anyone can cause these errors, and they would appear on the host's screen
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, tcpConnKey{}, conn)
		},
	}
	socket.goroutines.Go(func() {
		err := server.Serve(&limitedListener{Listener: port, onRefused: l.config.OnRefused})
		l.socketFailed(port.Addr(), err)
	})
	socket.goroutines.Go(func() {
		<-socket.ctx.Done()
		_ = server.Close() // nothing more can be done about a port that fails to close
	})
	return socket
}

// serveTunnel upgrades a request to a WebSocket, and runs it as a tunnel until it ends.
func (s tunnelSocket) serveTunnel(w http.ResponseWriter, r *http.Request) {
	// The origin is not checked. Another site's page has no cookie or secret to misuse, and proxies rewrite the Host header.
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has sent the error response
	}
	t := s.newTunnel(ws)
	// The TCP connection is still closed after a timeout, unless the client authenticates through the tunnel first.
	t.tcp = r.Context().Value(tcpConnKey{}).(*pendingTCPConn)
	t.tcp.timeout.Reset(admissionTimeout)
	t.remote = addrPortOf(t.tcp.RemoteAddr())
	t.run(s.received)
}

// limitedListener limits the number and the lifetime of TCP connections that have not been admitted.
// It has its own count, so that idle TCP connections cannot lock out clients on UDP.
type limitedListener struct {
	net.Listener
	pending   pendingLimiter
	onRefused func(net.Addr, error)
}

// Accept returns the next connection that is within the limits, and closes the others.
func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if release, ok := l.pending.acquire(conn.RemoteAddr()); ok {
			// After the timeout the connection's reader fails, and calls pendingTCPConn.Close.
			timeout := time.AfterFunc(pendingTCPTimeout, func() { _ = conn.Close() })
			return &pendingTCPConn{Conn: conn, timeout: timeout, releasePending: release}, nil
		}
		l.onRefused(conn.RemoteAddr(), ErrBusy)
		_ = conn.Close()
	}
}

// pendingTCPConn is a TCP connection that counts as pending and has a timeout, until it is admitted or closed.
type pendingTCPConn struct {
	net.Conn
	timeout        *time.Timer
	releasePending func()
}

// release cancels the timeout and removes the connection from the pending count.
func (c *pendingTCPConn) release() {
	c.timeout.Stop()
	c.releasePending()
}

// Close closes the connection, which then no longer counts as pending.
func (c *pendingTCPConn) Close() error {
	c.release()
	return c.Conn.Close()
}
