package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
)

// Carrier is what QUIC's packets travel on.
type Carrier string

// The carriers. A connection's is never Auto.
const (
	UDP  Carrier = "udp"
	TCP  Carrier = "tcp"  // through a WebSocket
	Auto Carrier = "auto" // both are tried, and UDP has a head start
)

// Route says how a client may reach a host. Its zero value is UDP alone.
type Route struct {
	Carrier Carrier
	// Via, if set, opens each stream to the host in place of TCP, and rules UDP out.
	Via Via
}

// Via is a way to a host's TCP port through something else. Its String names it in errors.
type Via interface {
	fmt.Stringer
	// Open returns a stream to HOST:PORT. The context bounds only the opening.
	Open(ctx context.Context, address string) (net.Conn, error)
}

// Tries reports whether a dial of the invite on this route tries a carrier.
func (r Route) Tries(carrier Carrier, invite Invite) bool {
	switch {
	case r.Via != nil, invite.URL != "":
		return carrier == TCP
	case r.Carrier == "":
		return carrier == UDP
	}
	return r.Carrier == carrier || r.Carrier == Auto
}

// defaultPorts is by the schemes of a web address.
var defaultPorts = map[string]string{"http": "80", "https": "443"}

// ParseURL reads the web address of a host's TCP port, or of a proxy in front of it, and returns it with a closing slash.
// It takes ws and wss for http and https. Its errors repeat nothing of text, which may hold a secret.
func ParseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err == nil && strings.HasPrefix(address.Scheme, "ws") {
		// Parse checks the host more strictly for http.
		address.Scheme = strings.Replace(address.Scheme, "ws", "http", 1)
		address, err = url.Parse(address.String())
	}
	if err != nil || !slices.Contains([]string{"http", "https"}, address.Scheme) {
		return nil, errors.New("should look like https://HOST[:PORT][/PATH]")
	}
	if address.User != nil || strings.ContainsAny(text, "?#") {
		return nil, errors.New("must have no user, query or fragment")
	}
	if containsCode(text) {
		return nil, errors.New("must not contain an invite's code")
	}
	if _, err := addressOf(address); err != nil {
		return nil, fmt.Errorf("is wrong: its %w", err)
	}
	if !strings.HasSuffix(address.EscapedPath(), "/") {
		address.RawPath = address.EscapedPath() + "/"
		address.Path += "/"
	}
	return address, nil
}

// addressOf returns a URL's HOST:PORT.
func addressOf(address *url.URL) (string, error) {
	if address.Port() == "" {
		return joinAddress(address.Hostname(), defaultPorts[address.Scheme])
	}
	return joinAddress(address.Hostname(), address.Port())
}
