package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/quic-go/quic-go"
	"golang.org/x/sync/semaphore"
)

const (
	defaultMaxConnections = 1024
	// maxPortTries limits the search for a port number that is free on both UDP and TCP.
	maxPortTries = 16
)

// ListenConfig configures a host. The zero value listens on a free UDP port on loopback, with a new identity.
type ListenConfig struct {
	// Address is HOST:PORT. With an empty HOST, the host listens on all IPv4 and IPv6 addresses.
	Address string
	// Identity is the host's key and secret. The default is a new identity.
	Identity Identity
	// Version is the version of the application's protocol. A client must have the same version.
	Version int
	// MaxConnections limits the clients that are connected at one time. The default is 1,024.
	MaxConnections int
	// TCP also opens the TCP port with the same number, for WebSockets at /tunnel. See [Listener.TCPError].
	TCP bool
	// HTTPHandler answers all other requests on the TCP port, from anyone. The default answers 404.
	HTTPHandler http.Handler
	// OnRefused, if set, is called for each peer that is refused. It is called
	// from many goroutines, as often as anyone connects, and must not block.
	OnRefused func(remote net.Addr, reason error)

	// Emulation, if set, adds delay and loss to all connections.
	Emulation *Emulation
	// Tap records traffic for debugging tools.
	Tap Tap
	// Socket, if set, is used instead of opening Address, and so is TCPListener if it is also set.
	// The listener closes both.
	Socket      net.PacketConn
	TCPListener net.Listener
}

// Listener admits the clients that have the host's invite.
type Listener struct {
	config    ListenConfig
	endpoints []*quic.Transport // for UDP, and then for TCP if that port is open
	tcpErr    error
	pending   pendingLimiter
	slots     *semaphore.Weighted // one for each admitted connection
	admitted  chan admittedClient // unbuffered: each client waits in its own goroutine

	open       context.Context // ends on Close
	running    context.Context // ends on Close, or when a socket fails permanently
	markClosed context.CancelCauseFunc
	fail       context.CancelCauseFunc
	goroutines sync.WaitGroup
	closing    sync.Once
}

type admittedClient struct {
	conn  *Conn
	hello []byte
}

// Listen opens the host's ports and starts admitting clients.
func Listen(config ListenConfig) (*Listener, error) {
	if containsCode(config.Address) {
		return nil, errors.New("cannot listen on an invite: the address should look like HOST:PORT")
	}
	config.Address = cmp.Or(config.Address, "127.0.0.1:0")
	config.Identity = cmp.Or(config.Identity, NewIdentity())
	config.HTTPHandler = cmp.Or(config.HTTPHandler, http.NotFoundHandler())
	if config.MaxConnections <= 0 {
		config.MaxConnections = defaultMaxConnections
	}
	if config.OnRefused == nil {
		config.OnRefused = func(net.Addr, error) {}
	}
	l := &Listener{config: config, slots: semaphore.NewWeighted(int64(config.MaxConnections)), admitted: make(chan admittedClient)}
	// l.open ends on Close. l.running also ends when a socket fails.
	l.open, l.markClosed = context.WithCancelCause(context.Background())
	l.running, l.fail = context.WithCancelCause(l.open)
	if err := l.openPorts(); err != nil {
		return nil, err
	}
	// Serve QUIC on the UDP socket, and also through WebSocket tunnels if there is a TCP port.
	err := l.serveQUIC(l.config.Socket)
	if l.config.TCPListener != nil {
		err = errors.Join(err, l.serveQUIC(l.serveHTTP()))
	}
	if err != nil {
		_ = l.Close()
		return nil, fmt.Errorf("cannot listen on %s: %w", l.Addr(), err)
	}
	return l, nil
}

// openPorts opens the UDP port, and the TCP port with the same number if that is wanted, and stores them in l.config.
// It does nothing if the caller supplied a socket. If the TCP port is taken and any number will do, it starts again
// with another number. If TCP still fails, the host runs on UDP alone, and l.tcpErr says why.
func (l *Listener) openPorts() error {
	config := &l.config
	host, port, _ := net.SplitHostPort(config.Address)
	fixedPort, _ := strconv.Atoi(port)
	for try := 1; config.Socket == nil; try++ {
		udp, err := listenUDP(config.Address, config.Emulation != nil)
		if errors.Is(err, syscall.EADDRINUSE) {
			err = fmt.Errorf("%w; stop the other program or choose another port", syscall.EADDRINUSE)
		}
		if err != nil {
			return fmt.Errorf("cannot listen on UDP %s: %w", config.Address, unwrapOpError(err))
		}
		config.Socket = udp
		if !config.TCP {
			break
		}
		// Ask for the TCP port with the number that UDP was given.
		bound := addrPortOf(udp.LocalAddr())
		address := bound.String()
		if bound.Addr().IsUnspecified() { // keep the caller's wildcard, which decides the IP versions
			address = net.JoinHostPort(host, strconv.Itoa(int(bound.Port())))
		}
		config.TCPListener, err = net.Listen(ListenNetwork("tcp", address), address)
		switch {
		case err == nil:
		case fixedPort != 0, try == maxPortTries: // give up on TCP
			l.tcpErr = fmt.Errorf("cannot listen on TCP %s: %w", address, unwrapOpError(err))
		default:
			// Start again with another port number.
			_ = udp.Close()
			config.Socket = nil
		}
	}
	return nil
}

// serveQUIC starts a QUIC endpoint on the socket. Close closes the socket, even if serveQUIC fails.
func (l *Listener) serveQUIC(socket net.PacketConn) error {
	if emulation := l.config.Emulation; emulation != nil {
		socket = newEmulatedSocket(socket, emulation, emulation.Down, emulation.Up)
	}
	endpoint := &quic.Transport{
		Conn:                socket,
		StatelessResetKey:   l.config.Identity.resetKey(),
		VerifySourceAddress: l.pending.needsRetry,
		ConnContext:         l.beginHandshake,
	}
	l.endpoints = append(l.endpoints, endpoint)
	tlsConfig, err := hostTLS(l.config.Identity.key(), l.config.Tap)
	if err != nil {
		return err
	}
	handshakes, err := endpoint.Listen(tlsConfig, hostQUIC(l.config.Tap))
	if err != nil {
		return err
	}
	// quic-go refuses a finished handshake if 32 are waiting to be accepted, and a single
	// goroutine can fall that far behind. With one goroutine per pending connection, none waits.
	for range maxPending {
		l.goroutines.Go(func() { l.acceptHandshakes(handshakes) })
	}
	return nil
}

// acceptHandshakes authenticates each finished handshake in a new goroutine, until the listener stops.
func (l *Listener) acceptHandshakes(handshakes *quic.Listener) {
	for {
		peer, err := handshakes.Accept(l.running)
		if err != nil {
			l.socketFailed(handshakes.Addr(), err)
			return
		}
		l.goroutines.Go(func() { l.authenticate(peer) })
	}
}

// socketFailed stops admitting clients and makes Accept return the error. It does nothing if the listener has already stopped.
func (l *Listener) socketFailed(local net.Addr, err error) {
	l.fail(fmt.Errorf("stopped listening on %s %s: %w", strings.ToUpper(local.Network()), local, err))
}

// Accept returns the next admitted client and its hello. After Close it returns net.ErrClosed.
// If a socket fails permanently, it returns an error that wraps the cause.
func (l *Listener) Accept(ctx context.Context) (conn *Conn, hello []byte, err error) {
	select {
	case client := <-l.admitted:
		return client.conn, client.hello, nil
	case <-l.running.Done():
		return nil, nil, context.Cause(l.running)
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

// Addr returns the address that the listener is bound to.
func (l *Listener) Addr() netip.AddrPort { return addrPortOf(l.config.Socket.LocalAddr()) }

// Invite returns an invite to the listener's address. If that is a wildcard, the invite
// is to loopback; use [Advertise] and [Invite.WithAddress] for clients on other machines.
func (l *Listener) Invite() Invite {
	address := l.Addr()
	if address.Addr().IsUnspecified() {
		address = netip.AddrPortFrom(loopback, address.Port())
	}
	return l.config.Identity.Invite(address.String())
}

// TCPError returns why the TCP port could not be opened, in which case the listener
// uses only UDP. It returns nil if the port is open or was not requested.
func (l *Listener) TCPError() error { return l.tcpErr }

// Close closes all open connections with code 0. It waits until
// their close frames have been sent, and then releases the ports.
func (l *Listener) Close() (err error) {
	l.closing.Do(func() {
		l.markClosed(net.ErrClosed)
		l.goroutines.Wait()
		for _, endpoint := range l.endpoints {
			err = errors.Join(err, endpoint.Close())
			flushEmulation(endpoint.Conn)
			err = errors.Join(err, endpoint.Conn.Close())
		}
	})
	return err
}
