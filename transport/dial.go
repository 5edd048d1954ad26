package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/quic-go/quic-go"
)

const (
	// defaultDialTimeout leaves time to report a dead host within five seconds.
	defaultDialTimeout = 4500 * time.Millisecond
	// redialPause is the mean wait after a busy host has turned a handshake away.
	redialPause = 100 * time.Millisecond
)

// DialConfig describes a client.
type DialConfig struct {
	Version   int    // of the application's protocol; the host's must be equal
	Hello     []byte // what the host's Accept returns; MaxClientMessage at most
	Emulation *Emulation
	// Socket, if set, is used instead of a new UDP socket. It is closed with the
	// connection, or when Dial fails.
	Socket net.PacketConn
}

// Dial connects to the invite's host, verifies its key, and only then sends the
// secret and the hello. It keeps trying until ctx's deadline, or for 4.5 s if
// there is none.
//
// It does not wait a round trip for the host's verdict, so [ErrWrongSecret],
// [ErrVersion] and [ErrBusy] may come from [Conn.Serve] instead.
func Dial(ctx context.Context, invite Invite, config DialConfig) (*Conn, error) {
	started := time.Now()
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, defaultDialTimeout)
		defer cancel()
	}
	d := dialer{invite: invite, config: config, socket: config.Socket}
	err := d.prepare(ctx)
	var conn *Conn
	if err == nil {
		conn, err = d.connect(ctx, started)
	}
	if err != nil {
		if d.socket != nil {
			_ = d.socket.Close()
		}
		return nil, err
	}
	conn.outbox.send(greeting{version: config.Version, secret: invite.secret.bytes(), hello: config.Hello}.encode(), false)
	return conn, nil
}

type dialer struct {
	invite Invite
	config DialConfig
	host   *net.UDPAddr
	socket net.PacketConn
}

// prepare finds the host's address and opens a socket.
func (d *dialer) prepare(ctx context.Context) error {
	if len(d.config.Hello) > MaxClientMessage {
		return fmt.Errorf("the hello has %d bytes, and the limit is %d", len(d.config.Hello), MaxClientMessage)
	}
	host, err := resolve(ctx, d.invite.Address)
	if err != nil {
		return d.unreachable(ctx, err)
	}
	d.host = net.UDPAddrFromAddrPort(host)
	if d.socket == nil {
		if d.socket, err = socketFor(host.Addr()); err != nil {
			return d.unreachable(ctx, err)
		}
	}
	if e := d.config.Emulation; e != nil {
		d.socket = emulate(d.socket, e.Up, e.Down, e)
	}
	return nil
}

// connect repeats the handshake while the host is silent or busy.
func (d *dialer) connect(ctx context.Context, started time.Time) (*Conn, error) {
	busy := false
	for ctx.Err() == nil {
		conn, err := d.handshake(ctx, started)
		if err == nil {
			return conn, nil
		}
		if errors.Is(err, ErrWrongKey) {
			return nil, ErrWrongKey
		}
		err = explain(err, d.config.Version)
		switch {
		case errors.Is(err, ErrBusy):
			busy = true
			select {
			case <-time.After(rand.N(2 * redialPause)):
			case <-ctx.Done():
			}
		case !errors.Is(err, ErrTimeout):
			return nil, d.unreachable(ctx, err)
		}
	}
	if busy && !errors.Is(ctx.Err(), context.Canceled) {
		return nil, ErrBusy
	}
	return nil, d.unreachable(ctx, errors.New("no answer; check that it is running and that firewalls let UDP through"))
}

func (d *dialer) handshake(ctx context.Context, started time.Time) (*Conn, error) {
	ctx, m := withMeter(ctx)
	endpoint := &quic.Transport{Conn: d.socket, ConnectionIDGenerator: noConnectionIDs{}}
	conn, err := endpoint.Dial(ctx, d.host, clientTLS(d.invite.pin), clientQUIC())
	if err != nil {
		_ = endpoint.Close() // leaves the socket open for the next attempt
		return nil, err
	}
	return newConn(conn, m, d.config.Version, started, func(closedHere bool) {
		_ = endpoint.Close()
		if closedHere {
			flush(d.socket)
		}
		_ = d.socket.Close()
	}), nil
}

func (d *dialer) unreachable(ctx context.Context, why error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("%w at %s over UDP: %w", ErrUnreachable, d.invite.Address, why)
}

// resolve prefers a name's IPv4 address, which more networks can reach.
func resolve(ctx context.Context, address string) (netip.AddrPort, error) {
	if literal, err := netip.ParseAddrPort(address); err == nil {
		return netip.AddrPortFrom(literal.Addr().Unmap(), literal.Port()), nil
	}
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return netip.AddrPort{}, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return netip.AddrPort{}, errors.New("the port is not a number from 1 to 65535")
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return netip.AddrPort{}, err
	}
	for _, ip := range ips {
		if ip.Unmap().Is4() {
			return netip.AddrPortFrom(ip.Unmap(), uint16(port)), nil
		}
	}
	return netip.AddrPortFrom(ips[0], uint16(port)), nil
}

// socketFor opens a socket that can reach host. A game on one machine opens no
// port to the network.
func socketFor(host netip.Addr) (net.PacketConn, error) {
	network, local := "udp6", "[::1]:0"
	if host.Is4() {
		network, local = "udp4", "127.0.0.1:0"
	}
	if !host.IsLoopback() {
		local = ":0"
	}
	return net.ListenPacket(network, local)
}

// noConnectionIDs saves four bytes in each packet from the host. A socket with
// one connection needs no ids to tell connections apart.
type noConnectionIDs struct{}

func (noConnectionIDs) GenerateConnectionID() (quic.ConnectionID, error) {
	return quic.ConnectionID{}, nil
}

func (noConnectionIDs) ConnectionIDLen() int { return 0 }
