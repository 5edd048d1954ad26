package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"syscall"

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
	// Socket, if set, is used instead of Address. It is closed with the listener.
	Socket net.PacketConn
	// Refused, if set, hears of each peer that is turned away. It is called from
	// many goroutines, as often as strangers like, and must not block.
	Refused func(remote net.Addr, why error)
}

// Listener admits the clients that hold its invite.
type Listener struct {
	config    ListenConfig
	socket    net.PacketConn
	endpoint  *quic.Transport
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
	if config.MaxConnections <= 0 {
		config.MaxConnections = defaultMaxConnections
	}
	socket, err := hostSocket(config)
	if err != nil {
		return nil, err
	}
	l := &Listener{config: config, socket: socket, arrivals: make(chan arrival), admitted: map[*quic.Conn]*Conn{}}
	if err := l.start(); err != nil {
		_ = socket.Close()
		return nil, fmt.Errorf("cannot listen on UDP %s: %w", socket.LocalAddr(), err)
	}
	return l, nil
}

func hostSocket(config ListenConfig) (socket net.PacketConn, err error) {
	socket = config.Socket
	if socket == nil {
		socket, err = net.ListenPacket(ListenNetwork("udp", config.Address), config.Address)
	}
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("cannot listen on UDP %s: %w; stop the other program or choose another port", config.Address, syscall.EADDRINUSE)
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err // the rest repeats the address
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on UDP %s: %w", config.Address, err)
	}
	if udp, ok := socket.(*net.UDPConn); ok {
		socket = newSteadySocket(udp)
	}
	if e := config.Emulation; e != nil {
		socket = emulate(socket, e.Down, e.Up, e)
	}
	return socket, nil
}

func (l *Listener) start() error {
	tlsConfig, err := hostTLS(l.config.Identity)
	if err != nil {
		return err
	}
	resetKey, err := l.config.Identity.resetKey()
	if err != nil {
		return err
	}
	l.endpoint = &quic.Transport{
		Conn:                l.socket,
		StatelessResetKey:   resetKey,
		VerifySourceAddress: func(net.Addr) bool { return l.strangers.crowded() },
		ConnContext:         l.meet,
	}
	handshakes, err := l.endpoint.Listen(tlsConfig, hostQUIC())
	if err != nil {
		return err
	}
	l.open, l.stop = context.WithCancelCause(context.Background())
	l.admitting.Go(func() {
		for {
			conn, err := handshakes.Accept(l.open)
			if err != nil {
				l.stop(fmt.Errorf("stopped listening on UDP %s: %w", l.socket.LocalAddr(), err))
				return
			}
			l.admitting.Go(func() { l.admit(conn) })
		}
	})
	return nil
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
func (l *Listener) Addr() netip.AddrPort { return addrPortOf(l.socket.LocalAddr()) }

// Close closes the connections that are still open, with code 0. It waits for
// their closes and any earlier ones to get out, then releases the socket.
func (l *Listener) Close() (err error) {
	l.closing.Do(func() {
		l.stop(net.ErrClosed)
		l.admitting.Wait()
		for _, conn := range l.closeAdmitted() {
			<-conn.Done()
		}
		err = l.endpoint.Close()
		flush(l.socket)
		err = errors.Join(err, l.socket.Close())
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

// addrPortOf returns the zero value for anything but a UDP address.
func addrPortOf(address net.Addr) netip.AddrPort {
	udp, _ := address.(*net.UDPAddr)
	mapped := udp.AddrPort()
	return netip.AddrPortFrom(mapped.Addr().Unmap(), mapped.Port())
}
