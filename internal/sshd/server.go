// Package sshd is an SSH server that hands each guest's terminal to a function.
// It knows nothing of the game, and offers no shell, command, subsystem or forwarding.
//
// A connection is accepted (server.go), authenticates (auth.go), and opens one
// session (conn.go), in which it describes its terminal and plays (session.go).
package sshd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/ssh"
	"golang.org/x/time/rate"

	"ghostfire/render/term"
	"ghostfire/transport"
)

// DefaultMaxGuests is low, because the host runs a client and draws a screen for each guest.
const DefaultMaxGuests = 64

const (
	maxPending           = 64                     // connections that are not playing yet
	sampledLogsPerMinute = 20                     // so that a port scan cannot fill the log
	acceptRetryDelay     = 100 * time.Millisecond // so that a lasting failure does not spin
)

// timeouts are the time limits of a connection. Tests shorten them.
type timeouts struct {
	login             time.Duration // from connecting to playing
	keepaliveInterval time.Duration // between a keepalive's reply and the next keepalive
	keepalive         time.Duration // for the reply to a keepalive
	close             time.Duration // from the end of a game to the end of its connection
}

var defaultTimeouts = timeouts{
	login:             2 * time.Minute,  // a person compares a fingerprint and types a password
	keepaliveInterval: 5 * time.Second,  // detects a vanished guest in under half a minute
	keepalive:         20 * time.Second, // the reply may queue behind frames on a slow link
	close:             3 * time.Second,  // longer than closing a term.Terminal may take
}

// Config says where a server listens, whom it admits and what they play.
type Config struct {
	Address            string
	HostKey            ssh.Signer
	AuthorizedKeysFile string // optional, in OpenSSH's format; read once
	Password           string // shared by all guests; if empty, only keys are accepted
	MaxGuests          int    // playing at one time; 0 admits none
	Log                zerolog.Logger

	// IsResumePassword reports whether a password was issued to one guest for
	// reconnecting. It is required if Password is set.
	IsResumePassword func(password string) bool

	// Play runs one guest's game. It must return soon after ctx ends, which happens when the guest
	// disconnects or the server stops. The guest then sees the summary and the error, if
	// there are any. With an error, the guest's ssh exits with status 1.
	Play func(ctx context.Context, guest Guest) (summary string, err error)

	// Refused is called once for each connection that is refused, with one of RefusalReasons.
	Refused func(reason string)
}

// Guest is an authenticated user with a terminal.
type Guest struct {
	Name string // the SSH user name, as one short printable line; anyone may claim any name
	Credential
	Terminal term.Remote
}

// Credential tells one guest from another. It is empty for a guest who used the shared password.
type Credential struct {
	Fingerprint    string // of the public key that the guest logged in with
	ResumePassword string // a password that Config.IsResumePassword accepted
}

// The reasons for refusing a connection, as they appear in the log and in metrics.
const (
	refusedHandshake   = "handshake"   // the peer left before offering a key or a password, as a port scan does
	refusedCredentials = "credentials" // none of the peer's keys and passwords was accepted
	refusedGuessing    = "guessing"    // too many wrong passwords
	refusedTerminal    = "terminal"    // the peer asked for no terminal, or its key forbids a terminal
	refusedCommand     = "command"     // the peer asked for a command or a subsystem
	refusedFull        = "full"        // Config.MaxGuests were playing
)

// RefusalReasons lists every value that Config.Refused may be called with.
var RefusalReasons = []string{refusedHandshake, refusedCredentials, refusedGuessing, refusedTerminal, refusedCommand, refusedFull}

// Server is an SSH server.
type Server struct {
	config     Config
	listener   net.Listener
	keys       authorizedKeys
	guesses    guessLimiter
	pending    pendingConns
	guestSlots chan struct{}  // holds a value for each guest who is playing
	sampledLog zerolog.Logger // for lines that anyone on the network can cause
	timeouts   timeouts
}

// Listen reads the authorized keys and opens the port, which Serve or Close
// closes again. If the port cannot be opened, the error wraps a *net.OpError.
func Listen(config Config) (*Server, error) {
	s := &Server{
		config:     config,
		guestSlots: make(chan struct{}, config.MaxGuests),
		sampledLog: config.Log.Sample(&zerolog.BurstSampler{Burst: sampledLogsPerMinute, Period: time.Minute}),
		guesses:    guessLimiter{sources: map[netip.Prefix]*rate.Limiter{}},
		timeouts:   defaultTimeouts,
	}
	var err error
	if config.AuthorizedKeysFile != "" {
		s.keys, err = loadAuthorizedKeys(config.AuthorizedKeysFile, config.Log)
		if err != nil {
			return nil, fmt.Errorf("authorized keys: %w", err)
		}
	}
	s.listener, err = net.Listen(transport.ListenNetwork("tcp", config.Address), config.Address)
	if err != nil {
		return nil, fmt.Errorf("SSH: %w", err)
	}
	return s, nil
}

// Addr returns the address that the server listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Guests returns how many guests are playing. It is safe for concurrent use.
func (s *Server) Guests() int { return len(s.guestSlots) }

// Close closes the port. It may be called more than once.
func (s *Server) Close() { _ = s.listener.Close() }

// Serve accepts guests until ctx ends, or until the port fails permanently, which
// is its only error. Running games then get a few seconds to restore the guests'
// terminals before their connections are closed. Serve returns when all games have.
func (s *Server) Serve(ctx context.Context) error {
	var conns sync.WaitGroup
	defer conns.Wait()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(serving, s.Close)
	for {
		socket, err := s.listener.Accept()
		switch {
		case err == nil:
			s.pending.add(socket)
			c := &conn{server: s, socket: socket, refusalReason: refusedHandshake}
			conns.Go(func() { c.serve(serving) })
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed), errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.EBADF):
			return fmt.Errorf("stopped listening for SSH: %w", err)
		default:
			// Usually the process is out of file descriptors, which is temporary.
			s.sampledLog.Warn().Err(err).Msg("cannot accept an SSH connection")
			time.Sleep(acceptRetryDelay)
		}
	}
}

// pendingConns limits the connections that are not playing yet. The zero value
// is ready to use, and it is safe for concurrent use.
type pendingConns struct {
	mu    sync.Mutex
	conns []net.Conn // oldest first
}

// add registers a connection that has not started playing. If there are then too many, it closes the oldest
// connection of the source address that has the most, so that one machine's idle sockets cannot lock others out.
func (p *pendingConns) add(conn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = append(p.conns, conn)
	if len(p.conns) <= maxPending {
		return
	}
	counts := map[netip.Prefix]int{}
	most := 0
	for _, c := range p.conns {
		counts[sourceOf(c)]++
		most = max(most, counts[sourceOf(c)])
	}
	i := slices.IndexFunc(p.conns, func(c net.Conn) bool { return counts[sourceOf(c)] == most })
	_ = p.conns[i].Close()
	p.conns = slices.Delete(p.conns, i, i+1)
}

// remove unregisters a connection, if it is still registered.
func (p *pendingConns) remove(conn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = slices.DeleteFunc(p.conns, func(c net.Conn) bool { return c == conn })
}

// sourceOf returns the address by which a peer is rate-limited: its IPv4 address, or its IPv6 /64, since one machine may use a whole /64.
func sourceOf(conn net.Conn) netip.Prefix {
	const ipv6SubnetBits = 64
	tcp, _ := conn.RemoteAddr().(*net.TCPAddr)
	ip := tcp.AddrPort().Addr().Unmap()
	source, _ := ip.Prefix(min(ip.BitLen(), ipv6SubnetBits))
	return source
}
