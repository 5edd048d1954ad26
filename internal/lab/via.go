package lab

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/sync/semaphore"

	"ghostfire/transport"
)

// This file implements --via. It connects to a host's TCP port through the user's own ssh, with its config, keys and jump hosts.
//
// Each connection is one `ssh -W` process, so no port is opened on this machine and the server runs no command.

// sshLoginTimeout is enough time for a person to compare a fingerprint and type a password.
const sshLoginTimeout = 2 * time.Minute

// The wait between logins doubles for as long as they fail, because servers ban clients that keep failing.
const (
	minBackoff = time.Second
	maxBackoff = 8 * time.Second
)

// sshConfig says how to run ssh.
type sshConfig struct {
	// Command is the program and its first arguments. The default is ssh.
	Command []string
	// Destination is the server, in any form that ssh accepts.
	Destination string
	// InteractiveLogins is how many of the first logins may prompt on the terminal. They run
	// one at a time. Later logins cannot prompt, so that ssh never writes over a running game.
	InteractiveLogins int
	// Stderr, if set, receives ssh's messages during the interactive logins.
	Stderr io.Writer
	// AddressOnly connects only to the given address. By default the same port on the server itself is tried first.
	AddressOnly bool
}

// sshDialer implements [transport.Via]. It is safe for concurrent use.
type sshDialer struct {
	config       sshConfig
	terminal     *semaphore.Weighted // held during an interactive login
	backoffQueue *semaphore.Weighted // held by the non-interactive login that will start next

	mu        sync.Mutex
	logins    int
	target    string // the address at which the host has answered
	backoff   time.Duration
	nextLogin time.Time
}

// newSSHDialer validates the config. It does not run ssh.
func newSSHDialer(config sshConfig) (*sshDialer, error) {
	if _, err := transport.ParseInvite(config.Destination); err == nil {
		return nil, errors.New("the destination should be [USER@]SERVER, not an invite")
	}
	invalid := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	if config.Destination == "" || config.Destination[0] == '-' || strings.ContainsFunc(config.Destination, invalid) {
		return nil, errors.New("the destination should look like [USER@]SERVER, with no space and no - at its start")
	}
	if len(config.Command) == 0 {
		config.Command = []string{"ssh"}
	}
	return &sshDialer{config: config, terminal: semaphore.NewWeighted(1), backoffQueue: semaphore.NewWeighted(1)}, nil
}

// String names the route for error messages, without any password.
func (s *sshDialer) String() string { return "ssh to " + hidePassword(s.config.Destination) }

// passwordPattern matches the :PASSWORD@ of USER:PASSWORD@SERVER.
var passwordPattern = regexp.MustCompile(`:[^/\s]\S*@`)

// hidePassword removes a password that was typed as part of the destination.
func hidePassword(text string) string { return passwordPattern.ReplaceAllString(text, ":(hidden)@") }

// Open logs in with ssh, and returns a tunnel to the game's host once the host has answered through it. The first
// logins may prompt on the terminal, so they run one at a time. Later logins wait for the backoff instead. If the login
// works but no host answers, Open logs in again to try the host's next possible address.
func (s *sshDialer) Open(ctx context.Context, address string) (conn net.Conn, err error) {
	s.mu.Lock()
	s.logins++
	interactive := s.logins <= s.config.InteractiveLogins
	s.mu.Unlock()
	if interactive {
		if err := s.terminal.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer s.terminal.Release(1)
	} else if err := s.waitForBackoff(ctx); err != nil {
		return nil, err
	}
	for _, target := range s.targets(address) {
		conn, err = dialThroughSSH(ctx, s.config, target, interactive)
		if err == nil {
			s.recordSuccess(target)
		}
		if !errors.Is(err, errNoHost) {
			break
		}
	}
	return conn, err
}

// waitForBackoff waits until the next login may start, and doubles the wait for the login after that. Callers are
// served in order of arrival, because a client's oldest dial has the most time to finish a slow login: the client
// cancels its newer dials sooner.
func (s *sshDialer) waitForBackoff(ctx context.Context) error {
	if err := s.backoffQueue.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.backoffQueue.Release(1)
	s.mu.Lock()
	wait := time.Until(s.nextLogin)
	s.mu.Unlock()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		return ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backoff = min(max(minBackoff, 2*s.backoff), maxBackoff)
	s.nextLogin = time.Now().Add(s.backoff)
	return nil
}

// targets returns the addresses at which the ssh server should look for the game's host. Once an address has worked, it
// is the only target. Otherwise localhost comes first, because a firewall may keep the server from reaching its own
// public address. The given address comes second, for a server that is only a gateway to the host's network. Localhost
// is left out if the user chose the address, or if that address is already loopback.
func (s *sshDialer) targets(address string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	host, port, _ := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(host)
	switch {
	case s.target != "":
		return []string{s.target}
	case s.config.AddressOnly, ip.IsLoopback():
		return []string{address}
	}
	return slices.Compact([]string{net.JoinHostPort("localhost", port), address})
}

// recordSuccess remembers the target at which the host answered, and resets the backoff.
func (s *sshDialer) recordSuccess(target string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.target = target
	s.backoff = 0
	s.nextLogin = time.Time{}
}
