package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"time"

	"github.com/quic-go/quic-go"
)

const (
	// defaultDialTimeout leaves time to report a dead host within five seconds.
	defaultDialTimeout = 4500 * time.Millisecond
	// redialPause is the mean wait after a busy host has turned a handshake away.
	redialPause = 100 * time.Millisecond
)

var errNoAnswer = errors.New("no answer")

// DialConfig describes a client.
type DialConfig struct {
	Version   int    // of the application's protocol; the host's must be equal
	Hello     []byte // what the host's Accept returns; MaxClientMessage at most
	Route     Route
	Emulation *Emulation
	Tap       Tap
	// Socket, if set, is used instead of a new UDP socket, for the host's first address and
	// whatever the route. It is closed with the connection, or when Dial fails.
	Socket net.PacketConn

	lookUp func(ctx context.Context, network, host string) ([]netip.Addr, error) // in tests, in place of DNS
}

// Dial connects to the invite's host, verifies its key, and only then sends the
// secret and the hello. It tries every address of the host, on each carrier of the
// route, and keeps trying until ctx's deadline, or for 4.5 s if there is none.
//
// It does not wait a round trip for the host's verdict, so [ErrWrongSecret],
// [ErrVersion] and [ErrBusy] may come from [Conn.Serve] instead.
func Dial(ctx context.Context, invite Invite, config DialConfig) (*Conn, error) {
	if len(config.Hello) > MaxClientMessage {
		if config.Socket != nil {
			_ = config.Socket.Close()
		}
		return nil, fmt.Errorf("the hello has %d bytes, and the limit is %d", len(config.Hello), MaxClientMessage)
	}
	conn, err := Probe(ctx, invite, config)
	if err != nil {
		return nil, err
	}
	conn.SendGreeting(invite, config.Hello)
	return conn, nil
}

// Probe is Dial without the greeting, so it shows that a route works and takes no place
// on the host. Close the connection, or call [Conn.Greet] at once.
func Probe(ctx context.Context, invite Invite, config DialConfig) (*Conn, error) {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, defaultDialTimeout)
		defer cancel()
	}
	d := dialer{invite: invite, config: config, started: time.Now()}
	return d.race(ctx)
}

// SendGreeting sends the secret and the hello on a connection that [Probe] made with the same invite.
func (c *Conn) SendGreeting(invite Invite, hello []byte) {
	c.outbox.send(greeting{version: c.version, secret: invite.secret.bytes(), hello: hello}.encode(), false)
}

type dialer struct {
	invite  Invite
	config  DialConfig
	started time.Time
}

// connect repeats the handshake while the host is silent or busy. It takes charge of the socket.
func (d *dialer) connect(ctx context.Context, socket net.PacketConn, host net.Addr) (conn *Conn, err error) {
	if e := d.config.Emulation; e != nil {
		socket = emulate(socket, e.Up, e.Down, e)
	}
	defer func() {
		if err != nil {
			_ = socket.Close()
		}
	}()
	why := errNoAnswer
	for ctx.Err() == nil {
		conn, err := d.handshake(ctx, socket, host)
		if err == nil {
			return conn, nil
		}
		if errors.Is(err, ErrWrongKey) {
			return nil, ErrWrongKey
		}
		err = explain(err, d.config.Version)
		switch {
		case errors.Is(err, ErrBusy):
			why = ErrBusy
			pause(ctx, rand.N(2*redialPause))
		case !errors.Is(err, ErrTimeout):
			return nil, err
		}
	}
	return nil, why
}

func (d *dialer) handshake(ctx context.Context, socket net.PacketConn, host net.Addr) (*Conn, error) {
	ctx = withMeter(ctx)
	m := meterOf(ctx)
	endpoint := &quic.Transport{Conn: socket, ConnectionIDGenerator: noConnectionIDs{}}
	tlsConfig := clientTLS(d.invite.pin)
	tlsConfig.KeyLogWriter = d.config.Tap.KeyLog
	conn, err := endpoint.Dial(ctx, host, tlsConfig, clientQUIC(d.config.Tap))
	if err != nil {
		_ = endpoint.Close() // leaves the socket open for the next attempt
		return nil, err
	}
	return newConn(conn, m, d.config.Version, d.started, func(closedHere bool) {
		_ = endpoint.Close()
		if closedHere {
			flush(socket)
		}
		hangUp(host, closedHere)
		_ = socket.Close()
	}), nil
}

// noConnectionIDs saves four bytes in each packet from the host. A socket with
// one connection needs no ids to tell connections apart.
type noConnectionIDs struct{}

func (noConnectionIDs) GenerateConnectionID() (quic.ConnectionID, error) {
	return quic.ConnectionID{}, nil
}

func (noConnectionIDs) ConnectionIDLen() int { return 0 }
