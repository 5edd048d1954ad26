//go:build !js

// Package via reaches a host's TCP port through the user's own ssh, with its config, keys and jump hosts.
//
// Each stream is one `ssh -W`, so no port is opened on this machine, and the server runs no command.
package via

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

	"ghostfire/transport"
)

// LoginTimeout is time enough for a person to compare a fingerprint and type a password.
const LoginTimeout = 2 * time.Minute

// The gap between logins doubles while none gets through, since servers ban a client that keeps failing.
const (
	firstGap   = time.Second
	longestGap = 8 * time.Second
)

// Config says how to run ssh.
type Config struct {
	Command     []string // the program and its first arguments
	Destination string   // as ssh takes it
	// InteractiveLogins is how many streams, from the first, may ask at the terminal. They log in one at a time.
	// Later ones cannot ask, so that nothing is written onto a game.
	InteractiveLogins int
	// Stderr, if set, gets what ssh says during those logins.
	Stderr io.Writer
	// AddressOnly goes to the address alone. Otherwise the server's own port of that number comes first.
	AddressOnly bool
}

// SSH is a transport.Via. It is safe for concurrent use.
type SSH struct {
	config   Config
	terminal chan struct{} // a lock, held by the login that may ask
	queue    chan struct{} // a lock, held by the login that is next of those that may not

	mu        sync.Mutex
	opened    int
	target    string // the one that has worked
	gap       time.Duration
	nextLogin time.Time
}

// New checks the config, and runs nothing.
func New(config Config) (*SSH, error) {
	odd := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	_, inviteErr := transport.ParseInvite(config.Destination)
	switch {
	case inviteErr == nil:
		return nil, errors.New("the destination should be [USER@]SERVER, not an invite")
	case len(config.Command) == 0:
		return nil, errors.New("there is no ssh command")
	case config.Destination == "", config.Destination[0] == '-', strings.ContainsFunc(config.Destination, odd):
		return nil, errors.New("the destination should look like [USER@]SERVER, with no space and no - at its start")
	}
	return &SSH{config: config, terminal: make(chan struct{}, 1), queue: make(chan struct{}, 1)}, nil
}

func (s *SSH) String() string { return "ssh to " + hidePassword(s.config.Destination) }

// passwordPattern matches the :PASSWORD@ of USER:PASSWORD@SERVER.
var passwordPattern = regexp.MustCompile(`:[^/\s]\S*@`)

// hidePassword removes a password that was typed as part of the destination.
func hidePassword(text string) string { return passwordPattern.ReplaceAllString(text, ":(hidden)@") }

// Open logs in, and returns a stream to the address once the host has answered on it.
func (s *SSH) Open(ctx context.Context, address string) (net.Conn, error) {
	if !s.takePrompt() {
		if err := s.awaitTurn(ctx); err != nil {
			return nil, err
		}
		return s.reach(ctx, address, false)
	}
	select {
	case s.terminal <- struct{}{}:
		defer func() { <-s.terminal }()
		return s.reach(ctx, address, true)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *SSH) takePrompt() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened++
	return s.opened <= s.config.InteractiveLogins
}

// awaitTurn serves the oldest dial first, since a client gives up its later ones too soon for a slow login.
func (s *SSH) awaitTurn(ctx context.Context) error {
	select {
	case s.queue <- struct{}{}:
		defer func() { <-s.queue }()
	case <-ctx.Done():
		return ctx.Err()
	}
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
	s.gap = min(max(firstGap, 2*s.gap), longestGap)
	s.nextLogin = time.Now().Add(s.gap)
	return nil
}

func (s *SSH) reach(ctx context.Context, address string, mayAsk bool) (conn net.Conn, err error) {
	for _, target := range s.targets(address) {
		conn, err = forward(ctx, s.config, target, mayAsk)
		if err == nil {
			s.worked(target)
		}
		if !errors.Is(err, errNoHost) {
			break
		}
	}
	return conn, err
}

// targets starts with the server itself, whose firewall may keep it from its own public address.
// The invite's address is next, for a server that is only a way into the host's network.
func (s *SSH) targets(address string) []string {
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

func (s *SSH) worked(target string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.target = target
	s.gap = 0
	s.nextLogin = time.Time{}
}
