//go:build !js

package transport

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/net/http/httpproxy"
)

// A streamDialer opens a TCP connection, or something that works like one, to HOST:PORT.
type streamDialer func(ctx context.Context, address string) (net.Conn, error)

// tryTCP tries to reach the host over TCP: through the route's intermediary (such as SSH) if there is one, or else through
// HTTPS_PROXY if that applies, or else directly at each address. The last two start after the delay, which gives UDP a head start.
func (d *dialer) tryTCP(delay time.Duration) {
	address := d.invite.Address
	name := cmp.Or(d.invite.URL, address) + " over TCP"
	via := d.config.Route.Via
	switch proxy, err := proxyFor(address); {
	case via != nil:
		conn, err := d.connectTCP(false, via.Open, address) // no retry, since each try may be a login
		d.finish(name+" through "+via.String(), conn, err)
	case err != nil:
		d.finish(name, nil, err)
	case proxy == nil:
		d.tryEachAddress("TCP", delay, func(host netip.AddrPort) (*Conn, error) {
			return d.connectTCP(true, dialTCP, host.String())
		})
	case sleep(d.ctx, delay):
		conn, err := d.connectTCP(true, proxy.dial, address)
		d.finish(name+" through the proxy "+proxy.Host, conn, err)
	}
}

// connectTCP opens a stream to the address with the given dialer, upgrades it to a WebSocket, and runs the QUIC
// handshake through that. If retry is set, it starts again after a failure, until the dial's deadline.
func (d *dialer) connectTCP(retry bool, dial streamDialer, address string) (*Conn, error) {
	return d.connectTunnel(retry, func() (*websocket.Conn, error) {
		stream, err := dial(d.ctx, address)
		if err != nil {
			return nil, err
		}
		return openWebSocket(d.ctx, stream, d.invite)
	})
}

// dialTCP opens a TCP connection. Its error does not repeat the address.
func dialTCP(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	return conn, unwrapOpError(err)
}

// openWebSocket requests the host's WebSocket on an open stream, with TLS if the
// invite has an https URL. It follows no redirects, and closes the stream if it fails.
func openWebSocket(ctx context.Context, stream net.Conn, invite Invite) (*websocket.Conn, error) {
	// This HTTP client uses the open stream instead of dialling.
	client := &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            func(context.Context, string, string) (net.Conn, error) { return stream, nil },
			MaxResponseHeaderBytes: maxHeaderBytes,
		},
	}
	base := cmp.Or(invite.URL, (&url.URL{Scheme: "http", Host: invite.Address, Path: "/"}).String())
	ws, response, err := websocket.Dial(ctx, base+tunnelPath, &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial closes the body
	if err == nil {
		return ws, nil
	}
	// Report the failure in the shortest useful form.
	_ = stream.Close()
	if response != nil {
		return nil, fmt.Errorf("the server answered HTTP %d instead of opening a WebSocket", response.StatusCode)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the rest repeats the address
	}
	return nil, unwrapOpError(err)
}

var errMalformedProxy = errors.New("HTTPS_PROXY should look like http://[USER:PASSWORD@]HOST[:PORT]: percent-encode punctuation in the password, such as %23 for #")

// Validate returns an error if dialling the invite on this route would use HTTPS_PROXY
// and the variable is malformed. The error does not quote the variable's value.
func (r Route) Validate(invite Invite) error {
	if r.Via != nil || !r.Tries(TCP, invite) {
		return nil
	}
	_, err := proxyFor(invite.Address)
	return err
}

// httpProxy is the address of a forward proxy, with any user and password.
type httpProxy struct{ *url.URL }

// proxyFor returns the proxy that HTTPS_PROXY and NO_PROXY choose for a HOST:PORT, or nil for a direct connection.
//
// It parses the variable itself, because package http ignores a malformed value or takes part
// of the password for the proxy's address. The error never quotes the value.
func proxyFor(address string) (*httpProxy, error) {
	config := httpproxy.FromEnvironment()
	value := config.HTTPSProxy
	config.HTTPSProxy = "placeholder" // httpproxy only decides whether the address is exempt
	if chosen, _ := config.ProxyFunc()(&url.URL{Scheme: "https", Host: address}); chosen == nil || value == "" {
		return nil, nil
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	proxy, err := url.Parse(value)
	// An @ after the host means that a /, ? or # in the password ended the host early.
	if err != nil || proxy.Hostname() == "" || strings.Contains(proxy.Path+proxy.RawQuery+proxy.Fragment, "@") {
		return nil, errMalformedProxy
	}
	return &httpProxy{proxy}, nil
}

// dial opens a stream to the address with a CONNECT request, so the proxy resolves the name. Package http
// uses CONNECT only for TLS, and would send a plain WebSocket as a GET, which many proxies refuse.
func (p *httpProxy) dial(ctx context.Context, address string) (net.Conn, error) {
	defaultPort, ok := defaultPorts[p.Scheme]
	if !ok {
		return nil, errors.New("HTTPS_PROXY must start with http:// or https://")
	}
	stream, err := dialTCP(ctx, net.JoinHostPort(p.Hostname(), cmp.Or(p.Port(), defaultPort)))
	if err != nil {
		return nil, err
	}
	if p.Scheme == "https" {
		stream = tls.Client(stream, &tls.Config{ServerName: p.Hostname()})
	}
	stop := context.AfterFunc(ctx, func() { _ = stream.Close() })
	defer stop()
	if err := sendConnect(stream, p.User, address); err != nil {
		_ = stream.Close()
		return nil, err
	}
	return stream, nil
}

// sendConnect sends a CONNECT request to a proxy and reads the response. Its errors quote none of the proxy's text.
func sendConnect(proxy io.ReadWriter, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(proxy); err != nil {
		return err
	}
	// The host sends nothing until it gets a request, so the buffer cannot swallow any of the host's bytes.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(proxy, maxHeaderBytes)), request) //nolint:bodyclose // the body is the stream
	if err != nil {
		return errors.New("the proxy's answer is not HTTP")
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the proxy answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
