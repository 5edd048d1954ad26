//go:build !js

package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/coder/websocket"
)

// tcpPaths goes through the route's Via, or else through HTTPS_PROXY, or else straight to each address.
func (d *dialer) tcpPaths(ctx context.Context) []path {
	address := d.invite.Address
	name := "at " + cmp.Or(d.invite.URL, address) + " over TCP"
	if via := d.config.Route.Via; via != nil {
		// Once only, as each try may be a login.
		open := d.opener(func(ctx context.Context) (net.Conn, error) { return via.Open(ctx, address) })
		connect := func(ctx context.Context) (*Conn, error) { return d.connectTunnel(ctx, open) }
		return []path{{name: name + " through " + via.String(), connect: connect}}
	}
	proxy, err := proxyFor(address)
	if err != nil {
		return deadEnd(name, err)
	}
	if proxy != nil {
		open := d.opener(func(ctx context.Context) (net.Conn, error) { return dialThroughProxy(ctx, proxy, address) })
		connect := func(ctx context.Context) (*Conn, error) { return d.keepConnecting(ctx, open) }
		return []path{{name: name + " through the proxy " + proxy.Host, connect: connect}}
	}
	hosts, err := d.resolve(ctx)
	if err != nil {
		return deadEnd(name, err)
	}
	return d.pathsTo(hosts, "TCP", func(ctx context.Context, host netip.AddrPort) (*Conn, error) {
		return d.keepConnecting(ctx, d.opener(func(ctx context.Context) (net.Conn, error) { return dialTCP(ctx, host.String()) }))
	})
}

func dialTCP(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	return conn, causeOf(err)
}

// opener asks for the host's WebSocket on each stream that dial returns.
func (d *dialer) opener(dial func(context.Context) (net.Conn, error)) opener {
	base := cmp.Or(d.invite.URL, (&url.URL{Scheme: "http", Host: d.invite.Address, Path: "/"}).String())
	return func(ctx context.Context) (*websocket.Conn, error) {
		stream, err := dial(ctx)
		if err != nil {
			return nil, err
		}
		client := &http.Client{
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{
				DialContext:            func(context.Context, string, string) (net.Conn, error) { return stream, nil },
				MaxResponseHeaderBytes: maxHeaderBytes,
			},
		}
		socket, response, err := websocket.Dial(ctx, base+tunnelPath, &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial has
		if err == nil {
			return socket, nil
		}
		_ = stream.Close()
		if response != nil {
			return nil, fmt.Errorf("the answer was HTTP %d, and no WebSocket", response.StatusCode)
		}
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // the rest repeats the address
		}
		return nil, causeOf(err)
	}
}
