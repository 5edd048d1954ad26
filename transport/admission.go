package transport

import (
	"bufio"
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
)

// A client is admitted in three steps:
//
//  1. On its first packet, beginHandshake counts it as a pending connection.
//  2. After the TLS handshake, authenticate reads and checks its greeting.
//  3. admit gives it a connection slot, and passes it to Accept.

const (
	// greetingTimeout starts at the end of the handshake.
	greetingTimeout = 3 * time.Second
	// clientReadBuffer is small because a client's messages are few and short.
	clientReadBuffer = 256

	shutdownReason = "the host has shut down"
)

// releasePendingKey is the context key of the function that removes a connection from the pending count.
type releasePendingKey struct{}

// beginHandshake is called by quic-go for each new connection, and refuses it if too many are waiting to be admitted.
// The returned context holds the connection's meter, and the function that removes the connection from that count.
func (l *Listener) beginHandshake(ctx context.Context, client *quic.ClientInfo) (context.Context, error) {
	release, ok := l.pending.acquire(client.RemoteAddr)
	if !ok {
		l.config.OnRefused(client.RemoteAddr, ErrBusy)
		return nil, ErrBusy
	}
	context.AfterFunc(ctx, release)
	return context.WithValue(withMeter(ctx), releasePendingKey{}, release), nil
}

// authenticate reads a client's first message, and admits the client if its protocol version and secret are
// right and the host has room for another connection. Otherwise it closes the connection with the reason.
func (l *Listener) authenticate(peer *quic.Conn) {
	stream, greeted, err := readGreeting(l.running, peer)
	refuse := func(code closeCode, reason string) {
		l.config.OnRefused(peer.RemoteAddr(), translateClose(&quic.ApplicationError{ErrorCode: code, ErrorMessage: reason}, greeted.version))
		_ = peer.CloseWithError(code, reason)
	}
	switch {
	case l.running.Err() != nil, errors.Is(err, net.ErrClosed): // the host is stopping, or the client has gone
		_ = peer.CloseWithError(0, shutdownReason)
	case errors.Is(err, context.DeadlineExceeded):
		refuse(codeTimeout, "")
	case err != nil:
		refuse(codeProtocol, "the greeting is malformed")
	case greeted.version != l.config.Version:
		refuse(codeVersion, strconv.Itoa(l.config.Version))
	case subtle.ConstantTimeCompare(greeted.secret, l.config.Identity.secret.bytes()) != 1:
		refuse(codeWrongSecret, "")
	case !l.slots.TryAcquire(1):
		refuse(codeBusy, "")
	default:
		l.admit(peer, stream, greeted.hello)
	}
}

// admit passes an authenticated client to Accept, and returns when the connection has ended. The client stops counting
// as pending, and frees its slot in the connection limit when it ends. Closing the listener closes the connection.
func (l *Listener) admit(peer *quic.Conn, stream *bufio.Reader, hello []byte) {
	// The listener stored this function in the context when the handshake began.
	releasePending := peer.Context().Value(releasePendingKey{}).(func())
	releasePending()
	remote := peer.RemoteAddr()
	conn := newConn(peer, l.config.Version, func(closedHere bool) {
		closeTunnel(remote, closedHere)
		l.slots.Release(1)
	})
	conn.fromClient = stream
	// A client that came over TCP has its WebSocket tunnel as its address.
	if t, ok := remote.(*tunnel); ok {
		t.attach(conn)
	}
	stop := context.AfterFunc(l.open, func() { conn.Close(0, shutdownReason) })
	defer stop()
	// Hand the client to Accept, unless the connection or the listener ends first.
	select {
	case l.admitted <- admittedClient{conn, hello}:
	case <-conn.Done():
	case <-l.running.Done():
	}
	<-conn.Done()
}

// greeting is a client's first message:
//
//	version  4 bytes, big-endian; first in every version of the protocol
//	secret   10 bytes
//	hello    the rest, for the application
type greeting struct {
	version       int
	secret, hello []byte
}

const (
	versionSize = 4
	maxGreeting = versionSize + secretSize + MaxClientMessage
)

// encode returns the greeting as it is sent: the version, the secret and the hello.
func (g greeting) encode() []byte {
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(g.version)), g.secret, g.hello)
}

// decodeGreeting splits a client's first message into the version, the secret and the hello. It fails only
// if the version is missing. A secret that is too short is returned as it is, and so counts as a wrong secret.
func decodeGreeting(message []byte) (greeting, error) {
	if len(message) < versionSize {
		return greeting{}, io.ErrUnexpectedEOF
	}
	rest := message[versionSize:]
	split := min(len(rest), secretSize)
	return greeting{version: int(binary.BigEndian.Uint32(message)), secret: rest[:split], hello: rest[split:]}, nil
}

// readGreeting accepts a client's stream and reads the greeting from it.
// It returns context.DeadlineExceeded if that takes longer than greetingTimeout.
func readGreeting(ctx context.Context, peer *quic.Conn) (*bufio.Reader, greeting, error) {
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	stream, err := peer.AcceptUniStream(ctx)
	if err != nil {
		return nil, greeting{}, err
	}
	// Interrupt the read when the time is up.
	stop := context.AfterFunc(ctx, func() { stream.CancelRead(0) })
	reader := bufio.NewReaderSize(stream, clientReadBuffer)
	message, readErr := readMessage(reader, maxGreeting)
	if timedOut := !stop(); timedOut {
		readErr = ctx.Err()
	}
	g, err := decodeGreeting(message)
	return reader, g, cmp.Or(readErr, err)
}

const (
	// maxPending limits the connections that have not been admitted yet.
	maxPending = 128
	// maxPendingPerIP leaves part of that limit for other machines.
	maxPendingPerIP = 96
	// retryThreshold is the number of pending connections from which new clients must answer
	// a QUIC Retry. So packets with forged source addresses can hold no more than this many.
	retryThreshold = 32
)

// pendingLimiter limits the connections that have not been admitted yet, in total and
// per IP address. The zero value is ready to use. It is safe for concurrent use.
type pendingLimiter struct {
	mu    sync.Mutex
	total int
	perIP map[netip.Addr]int
}

// acquire counts a pending connection, or returns false if a limit has been reached.
// Calling release removes the connection from the count; further calls do nothing.
func (p *pendingLimiter) acquire(remote net.Addr) (release func(), ok bool) {
	ip := addrPortOf(remote).Addr()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.total >= maxPending || p.perIP[ip] >= maxPendingPerIP {
		return nil, false
	}
	if p.perIP == nil {
		p.perIP = map[netip.Addr]int{}
	}
	p.total++
	p.perIP[ip]++
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.total--
		p.perIP[ip]--
		if p.perIP[ip] == 0 {
			delete(p.perIP, ip)
		}
	}), true
}

// needsRetry reports whether so many connections are pending that a new client must prove its source address.
func (p *pendingLimiter) needsRetry(net.Addr) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.total >= retryThreshold
}
