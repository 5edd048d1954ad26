package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
)

const (
	// defaultDialTimeout leaves time to report a dead host within five seconds.
	defaultDialTimeout = 4500 * time.Millisecond
	// maxAddresses is how many of a name's addresses are tried. They all start within the default timeout.
	maxAddresses = 8
	// addressDelay is the wait before the next address is tried, as in RFC 8305.
	addressDelay = 250 * time.Millisecond
	// tcpDelay is the wait before TCP is tried. TCP also needs two more round trips, so it wins only if UDP loses packets.
	tcpDelay = 300 * time.Millisecond
	// wrongKeyWait is how long the other attempts continue after one attempt has reached a different host.
	wrongKeyWait = time.Second
	// busyRetryDelay is the mean wait after a busy host has refused a handshake.
	busyRetryDelay = 100 * time.Millisecond
	// tunnelRetryDelay is the wait before a failed tunnel is opened again. The host may be starting, or busy.
	tunnelRetryDelay = 500 * time.Millisecond
)

var errNoAnswer = errors.New("no answer")

// Carrier is the protocol over which QUIC's packets travel.
type Carrier string

// A connection's carrier is UDP or TCP. A route's carrier may also be Auto.
const (
	UDP  Carrier = "udp"
	TCP  Carrier = "tcp"  // through a WebSocket
	Auto Carrier = "auto" // try both, starting with UDP
)

// Route says how a client may reach a host. The zero value uses only UDP.
type Route struct {
	Carrier Carrier
	// Via, if set, opens every connection to the host's TCP port. UDP is then not used.
	Via Via
}

// Via opens connections to a host's TCP port through an intermediary, such as an SSH server.
// Its String method names the intermediary in errors.
type Via interface {
	fmt.Stringer
	// Open returns a connection to HOST:PORT. The context applies only to opening it.
	Open(ctx context.Context, address string) (net.Conn, error)
}

// Tries reports whether dialling the invite on this route uses the given carrier, which is UDP or TCP.
// An intermediary such as SSH, or an invite with a URL, allows only TCP. An unset Route.Carrier means UDP.
func (r Route) Tries(carrier Carrier, invite Invite) bool {
	if r.Via != nil || invite.URL != "" {
		return carrier == TCP
	}
	return r.Carrier == Auto || cmp.Or(r.Carrier, UDP) == carrier
}

// DialConfig configures a client. The zero value dials over UDP.
type DialConfig struct {
	// Version is the version of the application's protocol. The host must have the same version.
	Version int
	// Hello is what the host's Accept returns. It may have up to [MaxClientMessage] bytes.
	Hello []byte
	// Route says which carriers to try.
	Route Route

	// Emulation, if set, adds delay and loss to the connection.
	Emulation *Emulation
	// Tap records traffic for debugging tools.
	Tap Tap
	// Socket, if set, is used instead of a new UDP socket. The route is then ignored, and the
	// invite's host must be an IP address. Socket is closed with the connection, or when Dial fails.
	Socket net.PacketConn

	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error) // replaces DNS in tests
}

// Dial connects to the invite's host, verifies the host's key, and only then sends the secret and
// the hello. It tries every address of the host on each carrier of the route, and keeps trying until
// the context's deadline, or for 4.5 s if the context has no deadline.
//
// Dial does not wait for the host to admit the client, so [ErrWrongSecret],
// [ErrVersion] and [ErrBusy] may come from [Conn.Serve] instead.
func Dial(ctx context.Context, invite Invite, config DialConfig) (*Conn, error) {
	conn, err := Probe(ctx, invite, config)
	if err == nil {
		conn.SendGreeting(invite, config.Hello)
	}
	return conn, err
}

// Probe is like Dial, but does not send the secret and the hello. It shows that a route works
// without being admitted by the host. Close the connection, or call [Conn.SendGreeting] at once.
func Probe(ctx context.Context, invite Invite, config DialConfig) (*Conn, error) {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, defaultDialTimeout)
		defer cancel()
	}
	d := &dialer{invite: invite, config: config, started: time.Now()}
	d.ctx, d.cancel = context.WithCancel(ctx)
	defer d.cancel()
	// Race the attempts over UDP and TCP. The first to connect becomes d.winner.
	carriers := d.startAttempts()
	d.attempts.Wait()
	switch {
	case d.winner != nil:
		return d.winner, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, ctx.Err()
	case carriers == nil:
		return nil, fmt.Errorf("Route.Carrier is %q: it must be udp, tcp or auto", config.Route.Carrier)
	}
	return nil, d.combineFailures(carriers)
}

// SendGreeting sends the secret and the hello on a connection that [Probe] made with the same invite.
// If the hello is longer than [MaxClientMessage], the connection ends with an error.
func (c *Conn) SendGreeting(invite Invite, hello []byte) {
	if len(hello) > MaxClientMessage {
		c.abort(codeProtocol, "the hello is too long")
		return
	}
	c.writer.send(greeting{version: c.version, secret: invite.secret.bytes(), hello: hello}.encode(), false)
}

// dialer runs the connection attempts of one dial concurrently. Each attempt tries one
// address on one carrier. The first to finish its handshake wins, and cancels the others.
type dialer struct {
	invite   Invite
	config   DialConfig
	started  time.Time
	ctx      context.Context // of all attempts
	cancel   context.CancelFunc
	attempts sync.WaitGroup

	mu       sync.Mutex
	winner   *Conn
	failures []error
}

// startAttempts starts the connection attempts over UDP, TCP or both, as the route says, and returns the names of those protocols.
// TCP starts a little later if UDP is tried too. Each resolves the host's name separately, because TCP through a proxy
// must not wait for DNS. If the caller supplied a socket, there is a single attempt, which finishes before the function returns.
func (d *dialer) startAttempts() (carriers []string) {
	if socket := d.config.Socket; socket != nil {
		host, _ := netip.ParseAddrPort(d.invite.Address) // the handshake fails if the address is invalid
		conn, err := d.connect(socket, net.UDPAddrFromAddrPort(host))
		d.finish(d.invite.Address+" over UDP", conn, err)
		return []string{"UDP"}
	}
	var delay time.Duration
	if d.config.Route.Tries(UDP, d.invite) {
		d.attempts.Go(func() { d.tryEachAddress("UDP", 0, d.connectUDP) })
		carriers = append(carriers, "UDP")
		delay = tcpDelay
	}
	if d.config.Route.Tries(TCP, d.invite) {
		d.attempts.Go(func() { d.tryTCP(delay) })
		carriers = append(carriers, "TCP")
	}
	return carriers
}

// tryEachAddress resolves the host's name, and starts an attempt for each address.
// The first attempt starts after delay, and the others follow at intervals.
func (d *dialer) tryEachAddress(carrier string, delay time.Duration, connect func(netip.AddrPort) (*Conn, error)) {
	hosts, err := d.resolve()
	if err != nil {
		d.finish(d.invite.Address+" over "+carrier, nil, err)
	}
	for i, host := range hosts {
		// Name the attempt for error messages, with the IP address if the invite has a host name.
		name := d.invite.Address
		if name != host.String() {
			name += fmt.Sprintf(" (%s)", host.Addr())
		}
		d.attempts.Go(func() {
			if wait := delay + time.Duration(i)*addressDelay; wait == 0 || sleep(d.ctx, wait) {
				conn, err := connect(host)
				d.finish(name+" over "+carrier, conn, err)
			}
		})
	}
}

// resolve returns up to maxAddresses addresses of the invite's host.
// IPv4, which more networks can reach, comes first and alternates with IPv6.
func (d *dialer) resolve() (hosts []netip.AddrPort, err error) {
	if literal, err := netip.ParseAddrPort(d.invite.Address); err == nil {
		return append(hosts, unmap(literal)), nil
	}
	host, portText, _ := net.SplitHostPort(d.invite.Address) // after a failure, the empty port is the error
	port, err := parsePort(portText)
	if err != nil {
		return nil, err
	}
	lookup := d.config.lookup
	if lookup == nil {
		lookup = net.DefaultResolver.LookupNetIP
	}
	ips, err := lookup(d.ctx, "ip", host)
	for wantIPv4 := true; len(ips) > 0 && len(hosts) < maxAddresses; wantIPv4 = !wantIPv4 {
		// If no address of the wanted family is left, take the first.
		next := max(0, slices.IndexFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() == wantIPv4 }))
		hosts = append(hosts, netip.AddrPortFrom(ips[next].Unmap(), port))
		ips = slices.Delete(ips, next, next+1)
	}
	return hosts, err
}

// finish records the result of a connection attempt. The name says what was tried, as in "192.0.2.1:7777 over UDP".
// The first connection wins and cancels the other attempts, and a later connection is closed. After an attempt has
// reached a host with the wrong key, the others have only wrongKeyWait to find the right host.
func (d *dialer) finish(name string, conn *Conn, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case err != nil:
		d.failures = append(d.failures, fmt.Errorf("at %s: %w", name, err))
	case d.winner == nil:
		d.winner = conn
		d.cancel()
	default:
		conn.Close(0, "")
	}
	if errors.Is(err, ErrWrongKey) {
		time.AfterFunc(wrongKeyWait, d.cancel)
	}
}

// combineFailures returns the error of a dial in which every attempt failed. If a host answered,
// the error is that answer. Otherwise it is ErrUnreachable, followed by each attempt's error.
func (d *dialer) combineFailures(carriers []string) error {
	all := errors.Join(d.failures...)
	for _, answer := range []error{ErrWrongKey, ErrBusy} {
		if errors.Is(all, answer) {
			return answer
		}
	}
	// Reverse alphabetical order lists an address's UDP attempt before its TCP attempt.
	slices.SortFunc(d.failures, func(a, b error) int { return strings.Compare(b.Error(), a.Error()) })
	// Wrap the failures in one sentence: "... at A: reason; nor at B: reason".
	err := ErrUnreachable
	separator := ""
	for _, failure := range d.failures {
		err = fmt.Errorf("%w%s %w", err, separator, failure)
		separator = "; nor"
	}
	if errors.Is(all, errNoAnswer) {
		return fmt.Errorf("%w; check that it is running and that firewalls let %s through", err, strings.Join(carriers, " or "))
	}
	return err
}

// connectUDP connects to a host from a new UDP socket. For a host on loopback the
// socket is on loopback too, so that a local game opens no port to the network.
func (d *dialer) connectUDP(host netip.AddrPort) (*Conn, error) {
	network, local := "udp6", "[::1]:0"
	if host.Addr().Is4() {
		network, local = "udp4", "127.0.0.1:0"
	}
	if !host.Addr().IsLoopback() {
		local = ":0"
	}
	socket, err := net.ListenPacket(network, local)
	if err != nil {
		return nil, err
	}
	return d.connect(socket, net.UDPAddrFromAddrPort(host))
}

// connectTunnel opens a WebSocket and runs the QUIC handshake through it. If retry is set, it tries again after any failure
// but a wrong key, until the dial's deadline. It then returns the last specific error, or errNoAnswer if there was none.
func (d *dialer) connectTunnel(retry bool, open func() (*websocket.Conn, error)) (*Conn, error) {
	lastErr := errNoAnswer
	for {
		var conn *Conn
		ws, err := open()
		if err == nil {
			conn, err = d.connect(newClientTunnel(ws))
		} else if d.expired() {
			return nil, lastErr
		}
		if err == nil || !retry || errors.Is(err, ErrWrongKey) {
			return conn, err
		}
		if !errors.Is(err, errNoAnswer) {
			lastErr = err
		}
		if !sleep(d.ctx, tunnelRetryDelay) {
			return nil, lastErr
		}
	}
}

// expired reports whether the dial has been cancelled or its deadline has passed. It reads the
// clock too, because a socket operation can fail on the deadline just before the context ends.
func (d *dialer) expired() bool {
	deadline, _ := d.ctx.Deadline() // Probe always sets a deadline
	return d.ctx.Err() != nil || !time.Now().Before(deadline)
}

// connect repeats the QUIC handshake on a socket for as long as the host is silent or busy.
// The socket is closed when connect fails, or else when the connection ends.
func (d *dialer) connect(socket net.PacketConn, host net.Addr) (conn *Conn, err error) {
	if emulation := d.config.Emulation; emulation != nil {
		socket = newEmulatedSocket(socket, emulation, emulation.Up, emulation.Down)
	}
	defer func() {
		if err != nil {
			_ = socket.Close()
		}
	}()
	lastErr := errNoAnswer
	for d.ctx.Err() == nil {
		conn, err := d.handshake(socket, host)
		switch {
		case errors.Is(err, ErrBusy):
			lastErr = err
			sleep(d.ctx, rand.N(2*busyRetryDelay)) // random, so that refused clients do not all return together
		case !errors.Is(err, ErrTimeout):
			return conn, err
		}
	}
	return nil, lastErr
}

// handshake tries one QUIC handshake. If it fails, the socket stays open for the next try.
// If it succeeds, the socket is closed when the connection ends, after any close frame has had time to leave.
func (d *dialer) handshake(socket net.PacketConn, host net.Addr) (*Conn, error) {
	endpoint := &quic.Transport{Conn: socket, ConnectionIDGenerator: emptyConnectionIDs{}}
	peer, err := endpoint.Dial(withMeter(d.ctx), host, clientTLS(d.invite.pin, d.config.Tap), clientQUIC(d.config.Tap))
	if err != nil {
		_ = endpoint.Close()
		return nil, translateError(err, d.config.Version)
	}
	conn := newConn(peer, d.config.Version, func(closedHere bool) {
		_ = endpoint.Close()
		if closedHere {
			flushEmulation(socket)
		}
		closeTunnel(host, closedHere)
		_ = socket.Close()
	})
	conn.handshake = time.Since(d.started)
	return conn, nil
}

// emptyConnectionIDs saves four bytes in each packet from the host.
// A socket with only one connection needs no IDs to tell connections apart.
type emptyConnectionIDs struct{}

// GenerateConnectionID implements quic.ConnectionIDGenerator, and returns an ID of zero bytes.
func (emptyConnectionIDs) GenerateConnectionID() (quic.ConnectionID, error) {
	return quic.ConnectionID{}, nil
}

// ConnectionIDLen implements quic.ConnectionIDGenerator.
func (emptyConnectionIDs) ConnectionIDLen() int { return 0 }
