package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"net/url"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/ipv4"
)

func listenOnLoopback(t *testing.T, config ListenConfig) (*Listener, Invite) {
	config.Identity = NewIdentity()
	listener := must(Listen(config))
	t.Cleanup(func() { _ = listener.Close() })
	return listener, config.Identity.Invite(listener.Addr().String())
}

func requireLoopbackRange(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has all of 127.0.0.0/8 on loopback")
	}
}

// resolveTo returns a config in which every name resolves to the given addresses.
// The tests dial localhost, because that name never goes through a proxy.
func resolveTo(t *testing.T, carrier Carrier, ips ...string) DialConfig {
	requireLoopbackRange(t)
	return DialConfig{Route: Route{Carrier: carrier}, lookup: func(context.Context, string, string) (found []netip.Addr, _ error) {
		for _, ip := range ips {
			found = append(found, netip.MustParseAddr(ip))
		}
		return found, nil
	}}
}

func TestEveryAddressOfANameIsTried(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	t.Parallel()
	_, invite := listenOnLoopback(t, ListenConfig{Address: "127.0.0.1:0", TCP: true})
	invite = must(invite.WithAddress("localhost"))
	for _, carrier := range []Carrier{UDP, TCP} {
		conn := must(Dial(t.Context(), invite, resolveTo(t, carrier, "127.0.0.3", "127.0.0.1")))
		closeAtEnd(t, conn)
		if conn.Carrier() != carrier {
			t.Errorf("got %s, want %s", conn.Carrier(), carrier)
		}
	}
}

func TestDialErrorListsEveryAttempt(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	t.Parallel()
	_, invite := listenOnLoopback(t, ListenConfig{Address: "127.0.0.1:0", TCP: true})
	ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
	defer cancel()
	_, err := Dial(ctx, must(invite.WithAddress("localhost")), resolveTo(t, Auto, "127.0.0.3", "127.0.0.4"))
	for _, want := range []string{"(127.0.0.3) over UDP: no answer", "(127.0.0.4) over UDP", "(127.0.0.3) over TCP", "(127.0.0.4) over TCP"} {
		if !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in %v", want, err)
		}
	}
}

// lateContext ends some time after its deadline, as any context may on a busy machine.
type lateContext struct {
	context.Context
	deadline time.Time
}

func (c lateContext) Deadline() (time.Time, bool) { return c.deadline, true }

func TestTimeoutOfTheLastTryDoesNotHideConnectionRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	t.Parallel()
	_, invite := listenOnLoopback(t, ListenConfig{Address: "127.0.0.1:0", TCP: true})
	ctx, cancel := context.WithTimeout(t.Context(), 4*tunnelRetryDelay)
	defer cancel()
	late := lateContext{ctx, time.Now().Add(2 * tunnelRetryDelay)}
	_, err := Dial(late, must(invite.WithAddress("localhost")), resolveTo(t, TCP, "127.0.0.3"))
	if !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("got %v", err)
	}
}

func TestUDPWorksWhenTheTCPPortIsTaken(t *testing.T) {
	first, _ := listenOnLoopback(t, ListenConfig{Address: "127.0.0.1:0", TCP: true})
	_ = first.endpoints[0].Conn.Close() // frees only the UDP port
	second, invite := listenOnLoopback(t, ListenConfig{Address: first.Addr().String(), TCP: true})
	if first.TCPError() != nil || second.TCPError() == nil {
		t.Errorf("got %v and %v", first.TCPError(), second.TCPError())
	}
	closeAtEnd(t, must(Dial(t.Context(), invite, DialConfig{Route: Route{Carrier: Auto}})))
}

// A socket on a wildcard address would be open to the network, so this tests reading and replying separately, on loopback.
func TestEmulatedHostRepliesFromTheDialledAddress(t *testing.T) {
	requireLoopbackRange(t)
	host := must(listenUDP("127.0.0.2:0", true))
	defer host.Close()
	client := must(net.ListenPacket("udp", "127.0.0.1:0"))
	defer client.Close()
	buffer := make([]byte, 1)
	must(client.WriteTo(buffer, host.LocalAddr()))
	_, peer, _ := host.ReadFrom(buffer)
	from := func(ip string) []byte { return (&ipv4.ControlMessage{Src: net.ParseIP(ip)}).Marshal() }
	if !bytes.Equal(peer.(*replyAddr).control, from("127.0.0.2")) {
		t.Error("the dialled address was not recorded")
	}
	peer.(*replyAddr).control = from("127.0.0.3")
	must(host.WriteTo(buffer, peer))
	if _, source, _ := client.ReadFrom(buffer); addrPortOf(source).Addr().String() != "127.0.0.3" {
		t.Errorf("the reply came from %v, not from the recorded address", source)
	}
}

func TestWithAddressAcceptsAURL(t *testing.T) {
	invite := NewIdentity().Invite(hostAddress)
	for text, want := range map[string]string{
		"https://example.org": "https://example.org/ example.org:443", "wss://example.org:8443/game": "https://example.org:8443/game/ example.org:8443",
		"ws://[::1]/": "http://[::1]/ [::1]:80", "ftp://example.org": " ", "https://": " ", "https://example.org:0": " ",
		"https://me:secret@example.org": " ", "https://example.org/#secret": " ", "https://example.org/?secret": " ",
	} {
		got, err := invite.WithAddress(text)
		if got.URL+" "+got.Address != want || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %q, %q, %v", text, got.URL, got.Address, err)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	f.Add("wss://example.org:8443/a%2Fb")
	f.Add("http://[::1]")
	f.Add("ws://:::")
	f.Fuzz(func(t *testing.T, text string) {
		address, err := ParseURL(text)
		if err != nil {
			return
		}
		again, err := ParseURL(address.String())
		if err != nil || again.String() != address.String() || !strings.HasSuffix(address.String(), "/") {
			t.Errorf("%q became %q, and then %v, %v", text, address, again, err)
		}
	})
}

func FuzzProxyAnswer(f *testing.F) {
	f.Add("HTTP/1.1 200 Connection established\r\n\r\n")
	f.Add("HTTP/1.1 407 \x1b[2J\r\nContent-Length: 9\r\n\r\n")
	f.Fuzz(func(t *testing.T, answer string) {
		var asked bytes.Buffer
		proxy := struct {
			io.Reader
			io.Writer
		}{strings.NewReader(answer), &asked}
		err := sendConnect(proxy, url.UserPassword("me", "secret"), "game.test:7777")
		if !strings.HasPrefix(asked.String(), "CONNECT game.test:7777 HTTP/1.1\r\n") || !strings.Contains(asked.String(), "Basic bWU6c2VjcmV0") {
			t.Errorf("asked %q", asked.String())
		}
		if err == nil && !strings.Contains(answer, "200") || err != nil && strings.Contains(err.Error(), "\x1b") {
			t.Errorf("%q gave %v", answer, err)
		}
	})
}
