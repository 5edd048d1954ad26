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

// tcpRig is a rig with a TCP port.
type tcpRig struct {
	*rig
	streams *transporttest.TCPListener
	last    net.Conn // the client's end of the newest stream
}

func inTCPRig(t *testing.T, config ListenConfig, test func(*testing.T, *tcpRig)) {
	synctest.Test(t, func(t *testing.T) {
		streams := transporttest.NewTCPListener(link.Spec{Delay: ms}, 1)
		config.TCPListener = streams
		test(t, &tcpRig{rig: newRig(t, config), streams: streams})
	})
}

func (r *tcpRig) String() string { return "the rig" }

func (r *tcpRig) Open(ctx context.Context, address string) (conn net.Conn, err error) {
	r.last, err = r.streams.Open(ctx, address)
	return r.last, err
}

func (r *tcpRig) dialTCP(invite Invite) (*Conn, error) {
	conn, err := Dial(context.Background(), invite, DialConfig{Route: Route{Via: r}})
	if err == nil {
		closeAtEnd(r.t, conn)
	}
	return conn, err
}

func (r *tcpRig) connectTCP() (host, client *Conn) {
	client = must(r.dialTCP(r.invite))
	host, _, err := r.Accept(context.Background())
	if err != nil {
		r.t.Fatal(err)
	}
	return host, client
}

func (r *tcpRig) stream() net.Conn {
	stream := must(r.Open(context.Background(), ""))
	r.t.Cleanup(func() { _ = stream.Close() })
	return stream
}

func (r *tcpRig) webSocket() *websocket.Conn {
	d := dialer{invite: r.invite}
	socket := must(d.opener(func(context.Context) (net.Conn, error) { return r.stream(), nil })(context.Background()))
	r.t.Cleanup(func() { _ = socket.CloseNow() })
	return socket
}

// lifeOf returns how long the host keeps a stream open from now.
func lifeOf(stream net.Conn) time.Duration {
	started := time.Now()
	_, _ = io.Copy(io.Discard, stream)
	return time.Since(started).Round(100 * ms)
}

func TestATunnelCarriesBothWaysAndOutlivesTheDeadlinesOfStrangers(t *testing.T) {
	inTCPRig(t, ListenConfig{}, func(t *testing.T, r *tcpRig) {
		host, client := r.connectTCP()
		atHost, atClient := serve(host), serve(client)
		for started := time.Now(); time.Since(started) < 2*visitTimeout; time.Sleep(idleTimeout / 2) {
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

func TestTCPAdmitsNobodyThatUDPWouldNot(t *testing.T) {
	inTCPRig(t, ListenConfig{MaxConnections: 1}, func(t *testing.T, r *tcpRig) {
		stranger := NewIdentity().Invite(hostAddress)
		if _, err := r.dialTCP(stranger); !errors.Is(err, ErrWrongKey) {
			t.Errorf("another key: %v", err)
		}
		stranger.pin = r.invite.pin
		if err := <-serve(must(r.dialTCP(stranger))).ended; !errors.Is(err, ErrWrongSecret) {
			t.Errorf("another secret: %v", err)
		}
		r.connect(nil)
		if err := <-serve(must(r.dialTCP(r.invite))).ended; !errors.Is(err, ErrBusy) {
			t.Errorf("with the one place taken over UDP: %v", err)
		}
	})
}

func TestBothEndsLearnThatATunnelWasCut(t *testing.T) {
	inTCPRig(t, ListenConfig{}, func(t *testing.T, r *tcpRig) {
		host, client := r.connectTCP()
		cut := time.Now()
		_ = r.last.Close()
		for _, conn := range []*Conn{host, client} {
			if err := <-serve(conn).ended; !errors.Is(err, errTunnelClosed) || time.Since(cut) > 2*lastPacketsTime {
				t.Errorf("got %v after %v", err, time.Since(cut))
			}
		}
	})
}

func TestWritesToAPeerThatDoesNotReadAreDroppedAtOnce(t *testing.T) {
	inTCPRig(t, ListenConfig{}, func(t *testing.T, r *tcpRig) {
		r.webSocket()
		var stalled *tunnel
		synctest.Wait()
		for key := range r.tcp.visits.Range {
			stalled = key.(*tunnel)
		}
		started := time.Now()
		for range 10 * maxUnwritten {
			must(r.tcp.WriteTo(make([]byte, 1200), stalled))
			synctest.Wait()
		}
		if waited := time.Since(started); waited != 0 || len(stalled.unwritten) != maxUnwritten {
			t.Errorf("waited %v, with %d packets queued", waited, len(stalled.unwritten))
		}
	})
}

func TestTheTCPPortEndsStrangersInTime(t *testing.T) {
	const get = "GET / HTTP/1.1\r\nHost: h\r\n"
	say := func(text string) func(*tcpRig) {
		return func(r *tcpRig) { _, _ = io.WriteString(r.stream(), text) }
	}
	send := func(kind websocket.MessageType, size int) func(*tcpRig) {
		return func(r *tcpRig) { _ = r.webSocket().Write(context.Background(), kind, make([]byte, size)) }
	}
	for name, c := range map[string]struct {
		act  func(*tcpRig)
		life time.Duration
	}{
		"silence":             {func(r *tcpRig) { r.stream() }, requestTimeout},
		"half a request":      {say(get), requestTimeout},
		"idle after a page":   {say(get + "\r\n"), requestTimeout},
		"not HTTP":            {say("SSH-2.0\r\n"), 0},
		"a body":              {say(get + "Content-Length: 1\r\n\r\nx"), 0},
		"long headers":        {say(get + strings.Repeat("A: b\r\n", 3000) + "\r\n"), 500 * ms},
		"an idle WebSocket":   {func(r *tcpRig) { r.webSocket() }, admissionTimeout},
		"a packet of no QUIC": {send(websocket.MessageBinary, 1200), admissionTimeout},
		"a long message":      {send(websocket.MessageBinary, 2*largestPacket), 0},
		"text":                {send(websocket.MessageText, 1), 0},
		"endless requests": {func(r *tcpRig) {
			stream := r.stream()
			go func() {
				for err := error(nil); err == nil; pause(r.t.Context(), time.Second) {
					_, err = io.WriteString(stream, get+"\r\n")
				}
			}()
		}, visitTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			inTCPRig(t, ListenConfig{}, func(t *testing.T, r *tcpRig) {
				c.act(r)
				if life := lifeOf(r.last); life != c.life {
					t.Errorf("it lived %v, want %v", life, c.life)
				}
				_ = r.last.Close()
			})
		})
	}
}

func TestIdleSocketsAreCappedAndLeaveUDPAlone(t *testing.T) {
	inTCPRig(t, ListenConfig{}, func(t *testing.T, r *tcpRig) {
		r.connectTCP() // holds no place
		for range maxStrangersPerIP {
			r.stream()
		}
		synctest.Wait()
		early := len(r.refusals())
		if life := lifeOf(r.stream()); life != 0 || early != 0 {
			t.Errorf("one too many lived %v, after %d refusals", life, early)
		}
		r.connect(nil)
		time.Sleep(requestTimeout + ms)
		r.connectTCP()
	})
}

func TestOtherPathsGoToThePages(t *testing.T) {
	teapot := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	for want, pages := range map[int]http.Handler{http.StatusNotFound: nil, http.StatusTeapot: teapot} {
		inTCPRig(t, ListenConfig{HTTPHandler: pages}, func(t *testing.T, r *tcpRig) {
			stream := r.stream()
			must(io.WriteString(stream, "GET /identity HTTP/1.1\r\nHost: h\r\n\r\n"))
			response, err := http.ReadResponse(bufio.NewReader(stream), nil)
			if err != nil || response.StatusCode != want {
				t.Fatalf("got %v, %v; want %d", response, err, want)
			}
			_ = response.Body.Close()
		})
	}
}

// FuzzTCPPort gives the port any bytes, before or after a WebSocket's opening.
func FuzzTCPPort(f *testing.F) {
	f.Add(false, []byte("GET /tunnel HTTP/1.1\r\nHost: h\r\nUpgrade: websocket\r\n\r\n"))
	f.Add(true, []byte("\x82\x84\x00\x00\x00\x00\xc0\x00\x00\x01"))
	f.Add(true, []byte("\x82\xff\x7f\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, opened bool, data []byte) {
		inTCPRig(t, ListenConfig{}, func(t *testing.T, r *tcpRig) {
			if opened {
				r.webSocket()
			} else {
				r.stream()
			}
			_, _ = r.last.Write(data)
			if life := lifeOf(r.last); life > admissionTimeout {
				t.Errorf("it lived %v", life)
			}
			r.connectTCP()
		})
	})
}
