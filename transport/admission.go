package transport

import (
	"bufio"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/quic-go/quic-go"
)

// A peer gets in by three steps, in the order of the functions below:
//
//  1. meet gives its first packet one of the gate's places.
//  2. After the TLS handshake, hear reads and checks its greeting.
//  3. enrol finds it room among the admitted, and it leaves the gate.

// greetingTimeout runs from the end of the handshake.
const greetingTimeout = 3 * time.Second

const shutdownReason = "the host has shut down"

// stranger travels in the context of a connection.
type stranger struct {
	met   time.Time
	meter *meter
	leave func()
}

type strangerKey struct{}

// refusal is what a peer is told, and what the host's operator is told.
type refusal struct {
	code   quic.ApplicationErrorCode
	reason string
	why    error
}

func (l *Listener) meet(ctx context.Context, client *quic.ClientInfo) (context.Context, error) {
	leave, ok := l.strangers.enter(addrPortOf(client.RemoteAddr).Addr())
	if !ok {
		l.report(client.RemoteAddr, ErrBusy)
		return nil, ErrBusy
	}
	context.AfterFunc(ctx, leave)
	ctx = withMeter(ctx)
	m := meterOf(ctx)
	return context.WithValue(ctx, strangerKey{}, stranger{met: time.Now(), meter: m, leave: leave}), nil
}

func (l *Listener) admit(peer *quic.Conn) {
	var conn *Conn
	stream, hello, refused := l.hear(peer)
	if refused == nil {
		conn, refused = l.enrol(peer, stream)
	}
	if refused != nil {
		if refused.why != nil {
			l.report(peer.RemoteAddr(), refused.why)
		}
		_ = peer.CloseWithError(refused.code, refused.reason)
		return
	}
	select {
	case l.arrivals <- arrival{conn, hello}:
	case <-conn.Done():
	case <-l.open.Done():
	}
}

func (l *Listener) hear(peer *quic.Conn) (stream *bufio.Reader, hello []byte, refused *refusal) {
	ctx, cancel := context.WithTimeout(l.open, greetingTimeout)
	defer cancel()
	stream, message, err := firstMessage(ctx, peer)
	g, complete := decodeGreeting(message)
	switch {
	case l.open.Err() != nil, errors.Is(err, net.ErrClosed): // the host is leaving, or the peer has left
		return nil, nil, &refusal{reason: shutdownReason}
	case err != nil && ctx.Err() != nil:
		return nil, nil, &refusal{code: codeTimeout, why: ErrTimeout}
	case !complete:
		const reason = "the greeting is malformed"
		return nil, nil, &refusal{code: codeProtocol, reason: reason, why: fmt.Errorf("%w: %s", errProtocol, reason)}
	case g.version != l.config.Version:
		return nil, nil, &refusal{code: codeVersion, reason: strconv.Itoa(l.config.Version), why: versionError(l.config.Version, g.version)}
	case subtle.ConstantTimeCompare(g.secret, l.config.Identity.secret.bytes()) != 1:
		return nil, nil, &refusal{code: codeWrongSecret, why: ErrWrongSecret}
	}
	return stream, g.hello, nil
}

func firstMessage(ctx context.Context, peer *quic.Conn) (*bufio.Reader, []byte, error) {
	stream, err := peer.AcceptUniStream(ctx)
	if err != nil {
		return nil, nil, err
	}
	keep := context.AfterFunc(ctx, func() { stream.CancelRead(0) })
	reader := bufio.NewReaderSize(stream, 256) // a client's messages are few and short
	message, err := readMessage(reader, maxGreeting)
	if !keep() {
		return nil, nil, ctx.Err()
	}
	return reader, message, err
}

func (l *Listener) enrol(peer *quic.Conn, stream *bufio.Reader) (*Conn, *refusal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.admitted) >= l.config.MaxConnections {
		return nil, &refusal{code: codeBusy, why: ErrBusy}
	}
	s := peer.Context().Value(strangerKey{}).(stranger)
	s.leave()
	remote := peer.RemoteAddr()
	conn := newConn(peer, s.meter, l.config.Version, s.met, func(closedHere bool) {
		hangUp(remote, closedHere)
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.admitted, peer)
	})
	conn.fromClient = stream
	l.admitted[peer] = conn
	if t, ok := remote.(*tunnel); ok {
		l.tcp.bind(t, conn)
	}
	return conn, nil
}

func (l *Listener) report(remote net.Addr, why error) {
	if l.config.OnRefused != nil {
		l.config.OnRefused(remote, why)
	}
}
