package transport

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"ghostfire/transport/link"
	"ghostfire/transport/transporttest"
)

// tcpHost is a testHost with a TCP port.
type tcpHost struct {
	*testHost
	port *transporttest.TCPListener
	last net.Conn // the client's end of the newest stream
}

func withTCPHost(t *testing.T, config ListenConfig, test func(*testing.T, *tcpHost)) {
	synctest.Test(t, func(t *testing.T) {
		port := transporttest.NewTCPListener(link.Spec{Delay: ms}, 1)
		config.TCPListener = port
		test(t, &tcpHost{testHost: newTestHost(t, config), port: port})
	})
}

func (h *tcpHost) String() string { return "memory" }

func (h *tcpHost) Open(ctx context.Context, address string) (conn net.Conn, err error) {
	h.last, err = h.port.Open(ctx, address)
	return h.last, err
}

func (h *tcpHost) dialTCP(invite Invite) (*Conn, error) {
	conn, err := Dial(context.Background(), invite, DialConfig{Route: Route{Via: h}})
	if err == nil {
		closeAtEnd(h.t, conn)
	}
	return conn, err
}

func (h *tcpHost) connectTCP() (host, client *Conn) {
	client = must(h.dialTCP(h.invite))
	host, _, err := h.Accept(context.Background())
	if err != nil {
		h.t.Fatal(err)
	}
	return host, client
}

func (h *tcpHost) stream() net.Conn {
	stream := must(h.Open(context.Background(), ""))
	h.t.Cleanup(func() { _ = stream.Close() })
	return stream
}

func (h *tcpHost) webSocket() *websocket.Conn {
	socket := must(openWebSocket(context.Background(), h.stream(), h.invite))
	h.t.Cleanup(func() { _ = socket.CloseNow() })
	return socket
}

// timeUntilClosed returns how long the host keeps a stream open from now.
func timeUntilClosed(stream net.Conn) time.Duration {
	started := time.Now()
	_, _ = io.Copy(io.Discard, stream)
	return time.Since(started).Round(100 * ms)
}

func TestAdmittedTunnelWorksBothWaysAndHasNoTimeout(t *testing.T) {
	withTCPHost(t, ListenConfig{}, func(t *testing.T, h *tcpHost) {
		host, client := h.connectTCP()
		atHost, atClient := serve(host), serve(client)
		for started := time.Now(); time.Since(started) < 2*pendingTCPTimeout; time.Sleep(idleTimeout / 2) {
			client.SendDatagram([]byte("up"))
			host.Send(make([]byte, 200<<10))
			if up, down := <-atHost.datagrams, <-atClient.messages; string(up) != "up" || len(down) != 200<<10 {
				t.Fatalf("got %q and %d bytes", up, len(down))
			}
		}
		if host.Carrier() != TCP || client.Carrier() != TCP {
			t.Errorf("the carriers are %s and %s", host.Carrier(), client.Carrier())
		}
		client.Close(7, "bye")
		if closed, ok := errors.AsType[*ClosedError](<-atHost.ended); !ok || closed.Reason != "bye" {
			t.Errorf("the close was lost: %v", closed)
		}
	})
}

func TestTCPHasTheSameAdmissionChecksAsUDP(t *testing.T) {
	withTCPHost(t, ListenConfig{MaxConnections: 1}, func(t *testing.T, h *tcpHost) {
		other := NewIdentity().Invite(hostAddress)
		if _, err := h.dialTCP(other); !errors.Is(err, ErrWrongKey) {
			t.Errorf("another key: %v", err)
		}
		other.pin = h.invite.pin
		if err := <-serve(must(h.dialTCP(other))).ended; !errors.Is(err, ErrWrongSecret) {
			t.Errorf("another secret: %v", err)
		}
		h.connect(nil)
		if err := <-serve(must(h.dialTCP(h.invite))).ended; !errors.Is(err, ErrBusy) {
			t.Errorf("with the only connection slot taken over UDP: %v", err)
		}
	})
}

func TestBothEndsNoticeAClosedTunnel(t *testing.T) {
	withTCPHost(t, ListenConfig{}, func(t *testing.T, h *tcpHost) {
		host, client := h.connectTCP()
		closed := time.Now()
		_ = h.last.Close()
		for _, conn := range []*Conn{host, client} {
			if err := <-serve(conn).ended; !errors.Is(err, errTunnelClosed) || time.Since(closed) > 2*tunnelGrace {
				t.Errorf("got %v after %v", err, time.Since(closed))
			}
		}
	})
}

func TestWritesToAPeerThatDoesNotReadAreDroppedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		port := transporttest.NewTCPListener(link.Spec{}, 1)
		peers := make(chan *websocket.Conn, 1)
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			peers <- must(websocket.Accept(w, r, nil))
		})}
		go func() { _ = server.Serve(port) }()
		defer server.Close()
		ws := must(openWebSocket(t.Context(), must(port.Open(t.Context(), "")), Invite{Address: hostAddress}))
		socket, peer := newClientTunnel(ws)
		defer socket.Close()
		defer func() { _ = (<-peers).CloseNow() }() // the peer never reads

		started := time.Now()
		for range 10 * tunnelQueueLength {
			must(socket.WriteTo(make([]byte, 1200), peer))
			synctest.Wait()
		}
		if waited, queued := time.Since(started), len(peer.(*tunnel).outgoing); waited != 0 || queued != tunnelQueueLength {
			t.Errorf("waited %v, with %d packets queued", waited, queued)
		}
	})
}

func TestPendingTCPConnectionsAreClosedInTime(t *testing.T) {
	const get = "GET / HTTP/1.1\r\nHost: h\r\n"
	write := func(text string) func(*tcpHost) {
		return func(h *tcpHost) { _, _ = io.WriteString(h.stream(), text) }
	}
	send := func(kind websocket.MessageType, size int) func(*tcpHost) {
		return func(h *tcpHost) { _ = h.webSocket().Write(context.Background(), kind, make([]byte, size)) }
	}
	for name, c := range map[string]struct {
		act      func(*tcpHost)
		lifetime time.Duration
	}{
		"silence":           {func(h *tcpHost) { h.stream() }, requestTimeout},
		"half a request":    {write(get), requestTimeout},
		"idle after a page": {write(get + "\r\n"), requestTimeout},
		"not HTTP":          {write("SSH-2.0\r\n"), 0},
		"a body":            {write(get + "Content-Length: 1\r\n\r\nx"), 0},
		"long headers":      {write(get + strings.Repeat("A: b\r\n", 3000) + "\r\n"), 500 * ms},
		"an idle WebSocket": {func(h *tcpHost) { h.webSocket() }, admissionTimeout},
		"an invalid packet": {send(websocket.MessageBinary, 1200), admissionTimeout},
		"a long message":    {send(websocket.MessageBinary, 2*maxPacketRead), 0},
		"text":              {send(websocket.MessageText, 1), 0},
		"endless requests": {func(h *tcpHost) {
			stream := h.stream()
			go func() {
				for err := error(nil); err == nil; sleep(h.t.Context(), time.Second) {
					_, err = io.WriteString(stream, get+"\r\n")
				}
			}()
		}, pendingTCPTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			withTCPHost(t, ListenConfig{}, func(t *testing.T, h *tcpHost) {
				c.act(h)
				if lifetime := timeUntilClosed(h.last); lifetime != c.lifetime {
					t.Errorf("the connection lasted %v, want %v", lifetime, c.lifetime)
				}
				_ = h.last.Close()
			})
		})
	}
}

func TestIdleTCPConnectionsAreLimitedAndDoNotBlockUDP(t *testing.T) {
	withTCPHost(t, ListenConfig{}, func(t *testing.T, h *tcpHost) {
		h.connectTCP() // is admitted, and so does not count as pending
		for range maxPendingPerIP {
			h.stream()
		}
		synctest.Wait()
		early := len(h.refusals())
		if lifetime := timeUntilClosed(h.stream()); lifetime != 0 || early != 0 {
			t.Errorf("the connection over the limit lasted %v, after %d refusals", lifetime, early)
		}
		h.connect(nil)
		time.Sleep(requestTimeout + ms)
		h.connectTCP()
	})
}

func TestOtherRequestsGoToTheHTTPHandler(t *testing.T) {
	teapot := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	for want, pages := range map[int]http.Handler{http.StatusNotFound: nil, http.StatusTeapot: teapot} {
		withTCPHost(t, ListenConfig{HTTPHandler: pages}, func(t *testing.T, h *tcpHost) {
			stream := h.stream()
			must(io.WriteString(stream, "GET /identity HTTP/1.1\r\nHost: h\r\n\r\n"))
			response, err := http.ReadResponse(bufio.NewReader(stream), nil)
			if err != nil || response.StatusCode != want {
				t.Fatalf("got %v, %v; want %d", response, err, want)
			}
			_ = response.Body.Close()
		})
	}
}

// FuzzTCPPort sends arbitrary bytes to the port, before or after opening a WebSocket.
func FuzzTCPPort(f *testing.F) {
	f.Add(false, []byte("GET /tunnel HTTP/1.1\r\nHost: h\r\nUpgrade: websocket\r\n\r\n"))
	f.Add(true, []byte("\x82\x84\x00\x00\x00\x00\xc0\x00\x00\x01"))
	f.Add(true, []byte("\x82\xff\x7f\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, opened bool, data []byte) {
		withTCPHost(t, ListenConfig{}, func(t *testing.T, h *tcpHost) {
			if opened {
				h.webSocket()
			} else {
				h.stream()
			}
			_, _ = h.last.Write(data)
			if lifetime := timeUntilClosed(h.last); lifetime > admissionTimeout {
				t.Errorf("the connection lasted %v", lifetime)
			}
			h.connectTCP()
		})
	})
}
