package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"

	"github.com/quic-go/quic-go"
)

const defaultMaxConnections = 1024

// ListenConfig describes a host.
type ListenConfig struct {
	Address        string // HOST:PORT; without a HOST, every IPv4 and IPv6 address
	Identity       Identity
	Version        int // of the application's protocol; a client's must be equal
	MaxConnections int // admitted at one time; 0 means 1,024
	Emulation      *Emulation
	Tap            Tap
	// TCP opens the same port number on TCP too, for WebSockets at /tunnel. See [Listener.TCPError].
	TCP bool
	// HTTPHandler, if set, answers that port's other paths, to anyone. Without it they are not found.
	HTTPHandler http.Handler
	// Socket, if set, is used instead of Address, and Streams with it instead of TCP. They are closed with the listener.
	Socket      net.PacketConn
	TCPListener net.Listener
	// OnRefused, if set, hears of each peer that is turned away. It is called from
	// many goroutines, as often as strangers like, and must not block.
	OnRefused func(remote net.Addr, why error)
}

// Listener admits the clients that hold its invite.
type Listener struct {
	config    ListenConfig
	endpoints []*quic.Transport // UDP's, and then TCP's if there is one
	tcp       *tcpPort
	noTCP     error
	strangers gate
	arrivals  chan arrival // unbuffered: an admitted peer waits in its own goroutine

	open      context.Context
	stop      context.CancelCauseFunc
	admitting sync.WaitGroup
	closing   sync.Once

	mu       sync.Mutex
	admitted map[*quic.Conn]*Conn
}

type arrival struct {
	conn  *Conn
	hello []byte
}

// Listen starts a host.
func Listen(config ListenConfig) (*Listener, error) {
	if config.Identity == (Identity{}) {
		return nil, errors.New("cannot listen without an identity")
	}
	if containsCode(config.Address) {
		return nil, errors.New("cannot listen on an invite: the address should look like HOST:PORT")
	}
	if config.MaxConnections <= 0 {
		config.MaxConnections = defaultMaxConnections
	}
	opened, err := openPorts(config)
	if err != nil {
		return nil, err
	}
	l := &Listener{config: config, noTCP: opened.noTCP, arrivals: make(chan arrival), admitted: map[*quic.Conn]*Conn{}}
	l.open, l.stop = context.WithCancelCause(context.Background())
	l.addEndpoint(opened.udp)
	if opened.tcp != nil {
		failed := func(err error) { l.stop(fmt.Errorf("stopped listening on TCP %s: %w", opened.tcp.Addr(), err)) }
		l.tcp = serveTCP(opened.tcp, config.HTTPHandler, l.report, failed)
		l.addEndpoint(l.tcp)
	}
	for _, endpoint := range l.endpoints {
		if err := l.start(endpoint); err != nil {
			_ = l.Close()
			return nil, fmt.Errorf("cannot listen on %s: %w", nameOf(endpoint), err)
		}
	}
	return l, nil
}

func (l *Listener) addEndpoint(socket net.PacketConn) {
	if e := l.config.Emulation; e != nil {
		socket = emulate(socket, e.Down, e.Up, e)
	}
	l.endpoints = append(l.endpoints, &quic.Transport{
		Conn:                socket,
		VerifySourceAddress: func(net.Addr) bool { return l.strangers.crowded() },
		ConnContext:         l.meet,
	})
}

// nameOf is as in "UDP 192.0.2.1:7777".
func nameOf(endpoint *quic.Transport) string {
	address := endpoint.Conn.LocalAddr()
	return strings.ToUpper(address.Network()) + " " + address.String()
}

func (l *Listener) start(endpoint *quic.Transport) error {
	tlsConfig, err := hostTLS(l.config.Identity)
	if err != nil {
		return err
	}
	tlsConfig.KeyLogWriter = l.config.Tap.KeyLog
	endpoint.StatelessResetKey, err = l.config.Identity.resetKey()
	if err != nil {
		return err
	}
	handshakes, err := endpoint.Listen(tlsConfig, hostQUIC(l.config.Tap))
	if err != nil {
		return err
	}
	// quic-go refuses a finished handshake if 32 wait to be accepted, and one goroutine can fall
	// that far behind a crowd. With one for each stranger, none has to wait.
	for range maxStrangers {
		l.admitting.Go(func() {
			err := l.admitAll(handshakes)
			l.stop(fmt.Errorf("stopped listening on %s: %w", nameOf(endpoint), err))
		})
	}
	return nil
}

func (l *Listener) admitAll(handshakes *quic.Listener) error {
	for {
		conn, err := handshakes.Accept(l.open)
		if err != nil {
			return err
		}
		l.admitting.Go(func() { l.admit(conn) })
	}
}

// Accept returns the next admitted client and its hello. After Close it returns
// net.ErrClosed, and once the socket has failed for good, an error with the cause.
func (l *Listener) Accept(ctx context.Context) (conn *Conn, hello []byte, err error) {
	select {
	case next := <-l.arrivals:
		return next.conn, next.hello, nil
	case <-l.open.Done():
		return nil, nil, context.Cause(l.open)
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

// Addr returns the address that the listener is bound to.
func (l *Listener) Addr() netip.AddrPort { return addrPortOf(l.endpoints[0].Conn.LocalAddr()) }

// TCPError returns why the TCP port that was asked for could not be opened, or nil. The listener then has UDP alone.
func (l *Listener) TCPError() error { return l.noTCP }

// Close closes the connections that are still open, with code 0. It waits for
// their closes and any earlier ones to get out, then releases the ports.
func (l *Listener) Close() (err error) {
	l.closing.Do(func() {
		l.stop(net.ErrClosed)
		l.admitting.Wait()
		for _, conn := range l.closeAdmitted() {
			<-conn.Done()
		}
		for _, endpoint := range l.endpoints {
			err = errors.Join(err, endpoint.Close())
			flush(endpoint.Conn)
			err = errors.Join(err, endpoint.Conn.Close())
		}
	})
	return err
}

func (l *Listener) closeAdmitted() (conns []*Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.admitted {
		conn.Close(0, shutdownReason)
		conns = append(conns, conn)
	}
	return conns
}

// addrPortOf returns the zero value for an address that has no IP and port.
func addrPortOf(address net.Addr) netip.AddrPort {
	ip, ok := address.(interface{ AddrPort() netip.AddrPort })
	if !ok {
		return netip.AddrPort{}
	}
	mapped := ip.AddrPort()
	return netip.AddrPortFrom(mapped.Addr().Unmap(), mapped.Port())
}
