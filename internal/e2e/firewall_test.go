//go:build unix

package e2e

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// firewall is a loopback port that forwards to another. It forwards TCP, and drops UDP until passUDP is set.
type firewall struct {
	address   string
	passUDP   atomic.Bool
	frozen    sync.RWMutex // locked to stop TCP
	bytesDown atomic.Int64 // TCP bytes sent to the clients
}

func newFirewall(t testing.TB, target string) *firewall {
	f := &firewall{}
	for f.address == "" {
		tcp := listenTCP(t)
		if udp, err := net.ListenPacket("udp", tcp.Addr().String()); err == nil {
			t.Cleanup(func() { _ = udp.Close() })
			f.address = tcp.Addr().String()
			go acceptAll(tcp, func(client net.Conn) { f.relayTCP(client, target) })
			go f.relayUDP(t, udp, target)
		}
	}
	return f
}

func listenTCP(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// acceptAll serves each connection on its own goroutine, until the listener is closed.
func acceptAll(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			serve(conn)
		}()
	}
}

func (f *firewall) relayTCP(client net.Conn, target string) {
	host, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go f.copyTCP(client, host, new(atomic.Int64))
	f.copyTCP(host, client, &f.bytesDown)
}

// copyTCP copies one direction of a connection, adds its bytes to count, and waits while the firewall is frozen.
func (f *firewall) copyTCP(from, to net.Conn, count *atomic.Int64) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		f.frozen.RLock()
		count.Add(int64(n))
		f.frozen.RUnlock()
		if _, lost := to.Write(buffer[:n]); err != nil || lost != nil {
			return
		}
	}
}

// freeze stops TCP in both directions without closing any connection.
func (f *firewall) freeze(t testing.TB) (thaw func()) {
	f.frozen.Lock()
	thaw = sync.OnceFunc(f.frozen.Unlock)
	t.Cleanup(thaw)
	return thaw
}

// relayUDP forwards each client's packets from a socket of its own, so that replies can be routed back.
func (f *firewall) relayUDP(t testing.TB, socket net.PacketConn, target string) {
	hosts := map[string]net.Conn{}
	buffer := make([]byte, 2048)
	for {
		n, client, err := socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		if !f.passUDP.Load() {
			continue
		}
		host := hosts[client.String()]
		if host == nil {
			if host, err = net.Dial("udp", target); err != nil {
				t.Error(err)
				return
			}
			defer host.Close()
			hosts[client.String()] = host
			go func() { _, _ = io.Copy(replyTo{socket, client}, host) }()
		}
		_, _ = host.Write(buffer[:n])
	}
}

// replyTo is a writer that sends each write to one UDP client.
type replyTo struct {
	socket net.PacketConn
	client net.Addr
}

func (r replyTo) Write(b []byte) (int, error) { return r.socket.WriteTo(b, r.client) }

// connectProxy starts an HTTP proxy that accepts only CONNECT to name, and forwards that to target.
func connectProxy(t testing.TB, name, target string) (url string) {
	listener := listenTCP(t)
	go acceptAll(listener, func(client net.Conn) {
		request, err := http.ReadRequest(bufio.NewReader(client))
		if err != nil || request.Method != http.MethodConnect || request.Host != name {
			_, _ = io.WriteString(client, "HTTP/1.1 403 No\r\n\r\n")
			return
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		new(firewall).relayTCP(client, target)
	})
	return "http://" + listener.Addr().String()
}

// addressOf returns the HOST:PORT part of an invite.
func addressOf(invite string) string {
	address, _, _ := strings.Cut(invite, "/")
	return address
}
