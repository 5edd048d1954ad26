package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/coder/websocket"
)

const (
	// maxAddresses of a name are tried, which fits the stagger into a dial's default time.
	maxAddresses = 8
	// reopenPause is the wait before a tunnel that failed is tried again. Its host may be starting, or busy.
	reopenPause = 500 * time.Millisecond
)

func (d *dialer) udpPaths(ctx context.Context) []path {
	hosts, err := d.resolve(ctx)
	socket := d.config.Socket
	switch {
	case err != nil && socket != nil:
		_ = socket.Close()
		fallthrough
	case err != nil:
		return deadEnd("at "+d.invite.Address+" over UDP", err)
	case socket != nil:
		hosts = hosts[:1]
	}
	return d.pathsTo(hosts, "UDP", func(ctx context.Context, host netip.AddrPort) (*Conn, error) {
		if socket != nil {
			return d.connect(ctx, socket, net.UDPAddrFromAddrPort(host))
		}
		own, err := socketFor(host.Addr())
		if err != nil {
			return nil, err
		}
		return d.connect(ctx, own, net.UDPAddrFromAddrPort(host))
	})
}

// pathsTo staggers the addresses of the invite's host.
func (d *dialer) pathsTo(hosts []netip.AddrPort, carrier string, connect func(context.Context, netip.AddrPort) (*Conn, error)) (paths []path) {
	for i, host := range hosts {
		place := d.invite.Address
		if place != host.String() {
			place += fmt.Sprintf(" (%s)", host.Addr())
		}
		paths = append(paths, path{
			name: "at " + place + " over " + carrier, delay: time.Duration(i) * stagger,
			connect: func(ctx context.Context) (*Conn, error) { return connect(ctx, host) },
		})
	}
	return paths
}

func deadEnd(name string, why error) []path {
	return []path{{name: name, connect: func(context.Context) (*Conn, error) { return nil, why }}}
}

// opener opens a WebSocket to the host.
type opener func(context.Context) (*websocket.Conn, error)

func (d *dialer) connectTunnel(ctx context.Context, open opener) (*Conn, error) {
	socket, err := open(ctx)
	if err != nil && timeIsUp(ctx) {
		return nil, errNoAnswer
	}
	if err != nil {
		return nil, err
	}
	c := newClientTunnel(socket)
	return d.connect(ctx, c, c.tunnel)
}

// timeIsUp asks the clock too, as a socket may meet the deadline before the context has ended.
func timeIsUp(ctx context.Context) bool {
	deadline, has := ctx.Deadline()
	return ctx.Err() != nil || has && !time.Now().Before(deadline)
}

// keepConnecting opens tunnels until one gets through or the time is up, and returns the most telling error.
func (d *dialer) keepConnecting(ctx context.Context, open opener) (*Conn, error) {
	why := errNoAnswer
	for {
		conn, err := d.connectTunnel(ctx, open)
		if err == nil || errors.Is(err, ErrWrongKey) {
			return conn, err
		}
		if !errors.Is(err, errNoAnswer) {
			why = err
		}
		if !pause(ctx, reopenPause) {
			return nil, why
		}
	}
}

// resolve returns the addresses of the invite's host. IPv4, which more networks can reach, takes turns with IPv6.
func (d *dialer) resolve(ctx context.Context) ([]netip.AddrPort, error) {
	if literal, err := netip.ParseAddrPort(d.invite.Address); err == nil {
		return []netip.AddrPort{addrPortOf(net.UDPAddrFromAddrPort(literal))}, nil
	}
	host, portText, err := net.SplitHostPort(d.invite.Address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, errors.New("the port is not a number from 1 to 65535")
	}
	lookUp := d.config.lookUp
	if lookUp == nil {
		lookUp = net.DefaultResolver.LookupNetIP
	}
	ips, err := lookUp(ctx, "ip", host)
	var hosts []netip.AddrPort
	for wantIPv4 := true; len(ips) > 0 && len(hosts) < maxAddresses; wantIPv4 = !wantIPv4 {
		next := max(0, slices.IndexFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() == wantIPv4 }))
		hosts = append(hosts, netip.AddrPortFrom(ips[next].Unmap(), uint16(port)))
		ips = slices.Concat(ips[:next], ips[next+1:])
	}
	return hosts, err
}

// socketFor opens a socket that can reach host. A game on one machine opens no
// port to the network.
func socketFor(host netip.Addr) (net.PacketConn, error) {
	network, local := "udp6", "[::1]:0"
	if host.Is4() {
		network, local = "udp4", "127.0.0.1:0"
	}
	if !host.IsLoopback() {
		local = ":0"
	}
	return net.ListenPacket(network, local)
}
