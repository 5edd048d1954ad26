package transport

import (
	"bytes"
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func wantError(t *testing.T, got, want error, phrases ...string) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	for _, word := range phrases {
		if !strings.Contains(got.Error(), word) {
			t.Errorf("%q does not say %q", got, word)
		}
	}
}

func wantClosed(t *testing.T, got error, want ClosedError) {
	t.Helper()
	if closed, ok := errors.AsType[*ClosedError](got); !ok || *closed != want {
		t.Fatalf("got %v, want %v", got, &want)
	}
}

func TestRealSockets(t *testing.T) {
	for _, c := range []struct {
		name, address string
		emulation     *Emulation
	}{{"IPv4", "127.0.0.1:0", nil}, {"IPv6", "[::1]:0", nil}, {"emulated", "127.0.0.1:0", bothWays("lan", 1)}} {
		t.Run(c.name, func(t *testing.T) {
			identity := NewIdentity()
			listener, err := Listen(ListenConfig{Address: c.address, Identity: identity, Emulation: c.emulation})
			if err != nil && c.name == "IPv6" {
				t.Skip(err)
			}
			defer func() { _ = must(listener, err).Close() }()
			invite := must(ParseInvite(identity.Invite(listener.Addr().String()).Reveal()))
			hello := bytes.Repeat([]byte("h"), MaxClientMessage)
			client := must(Dial(t.Context(), invite, DialConfig{Hello: hello, Emulation: c.emulation}))
			host, received, err := listener.Accept(t.Context())
			if err != nil || !bytes.Equal(received, hello) {
				t.Fatalf("the hello has %d bytes, %v", len(received), err)
			}
			atHost, atClient := serve(host), serve(client)
			for conn, in := range map[*Conn]inbox{host: atClient, client: atHost} {
				conn.Send([]byte("message"))
				conn.SendDatagram(make([]byte, MaxDatagram))
				if message, datagram := <-in.messages, <-in.datagrams; string(message) != "message" || len(datagram) != MaxDatagram {
					t.Errorf("got %q and %d bytes", message, len(datagram))
				}
			}
			client.Close(7, "bye")
			wantClosed(t, <-atHost.ended, ClosedError{7, "bye"})
			wantError(t, <-atClient.ended, net.ErrClosed)
		})
	}
}

func TestZeroConfigsConnectOnLoopback(t *testing.T) {
	listener := must(Listen(ListenConfig{}))
	defer func() { _ = listener.Close() }()
	closeAtEnd(t, must(Dial(t.Context(), listener.Invite(), DialConfig{})))
	if _, _, err := listener.Accept(t.Context()); err != nil || !listener.Addr().Addr().IsLoopback() {
		t.Errorf("listening on %v, Accept returned %v", listener.Addr(), err)
	}
	if _, err := Dial(t.Context(), listener.Invite(), DialConfig{Route: Route{Carrier: "sctp"}}); err == nil || !strings.Contains(err.Error(), "Route.Carrier") {
		t.Errorf("an unknown carrier gave %v", err)
	}
}

func TestPortInUse(t *testing.T) {
	first := must(Listen(ListenConfig{Address: "127.0.0.1:0", Identity: NewIdentity()}))
	defer func() { _ = first.Close() }()
	_, err := Listen(ListenConfig{Address: first.Addr().String(), Identity: NewIdentity()})
	if err == nil || !strings.Contains(err.Error(), "UDP "+first.Addr().String()+": address already in use") {
		t.Errorf("got %v", err)
	}
}

func TestWrongKeyFailsBeforeTheGreeting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHost(t, ListenConfig{})
		invite := h.invite
		invite.pin[pinSize-1]++
		_, err := h.dial(invite, DialConfig{})
		wantError(t, err, ErrWrongKey)
		h.wantNobodyAdmitted()
	})
}

func (h *testHost) wantNobodyAdmitted() {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if _, _, err := h.Accept(ctx); err == nil {
		h.t.Error("a peer was admitted")
	}
}

func TestRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHost(t, ListenConfig{MaxConnections: 1})
		forged := h.invite
		forged.secret = NewIdentity().secret
		dialAndServe := func(invite Invite, version int) error {
			return must(h.dial(invite, DialConfig{Version: version, Emulation: bothWays("delay 50ms", 1)})).Serve(handlers{})
		}
		wantError(t, dialAndServe(forged, 0), ErrWrongSecret)
		wantError(t, dialAndServe(h.invite, 12), ErrVersion, "host speaks version 0", "client version 12")
		h.wantNobodyAdmitted()

		host, client := h.connect(nil)
		wantError(t, dialAndServe(h.invite, 0), ErrBusy)
		for i, want := range []error{ErrWrongSecret, ErrVersion, ErrBusy} {
			wantError(t, h.refusals()[i], want)
		}
		client.Close(0, "")
		<-host.Done()
		h.connect(nil) // the connection slot is free again
	})
}

func TestUnreachableHostIsReportedWithinFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, start := newTestHost(t, ListenConfig{}), time.Now()
		_, err := h.dial(NewIdentity().Invite("127.0.0.1:9"), DialConfig{})
		wantError(t, err, ErrUnreachable, "127.0.0.1:9", "UDP")
		if took := time.Since(start); took >= 5*time.Second {
			t.Errorf("took %v", took)
		}
	})
}

func TestDialKeepsTryingUntilItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, start := newTestHost(t, ListenConfig{}), time.Now()
		outage := &Emulation{Outage: func() bool { return time.Since(start) < 12*time.Second }}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		_, err := Dial(ctx, h.invite, DialConfig{Socket: h.network.ClientSocket(), Emulation: outage})
		wantError(t, err, context.Canceled)

		ctx, cancel = context.WithTimeout(t.Context(), 15*time.Second)
		defer cancel()
		closeAtEnd(t, must(Dial(ctx, h.invite, DialConfig{Socket: h.network.ClientSocket(), Emulation: outage})))
	})
}

func TestHostRestartIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var outage atomic.Bool
		h := newTestHost(t, ListenConfig{})
		_, client := h.connect(&Emulation{Outage: outage.Load})
		time.Sleep(time.Second)
		outage.Store(true)
		_ = h.Close()
		synctest.Wait()
		h.listen(h.config)
		outage.Store(false)
		client.SendDatagram(make([]byte, 25))
		wantError(t, client.Serve(handlers{}), errRestarted)
	})
}

func TestClosingTheListenerTellsEveryClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHost(t, ListenConfig{Emulation: bothWays("delay 400ms", 1)})
		host, told := h.connect(nil)
		_, other := h.connect(nil)
		host.Close(3, "maintenance")
		if err := h.Close(); err != nil {
			t.Fatal(err)
		}
		wantClosed(t, told.Serve(handlers{}), ClosedError{3, "maintenance"})
		wantClosed(t, other.Serve(handlers{}), ClosedError{0, shutdownReason})
		_, _, err := h.Accept(t.Context())
		wantError(t, err, net.ErrClosed)
	})
}

// admittedWithin dials from many clients at once, and returns how many were admitted within the limit.
func admittedWithin(t *testing.T, limit time.Duration, clients int, text string) (admitted int) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHost(t, ListenConfig{})
		var dials sync.WaitGroup
		for seed := range uint64(clients) {
			dials.Go(func() { _, _ = h.dial(h.invite, DialConfig{Emulation: bothWays(text, seed)}) })
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		for admitted < clients {
			if _, _, err := h.Accept(ctx); err != nil {
				break
			}
			admitted++
		}
		dials.Wait()
	})
	return admitted
}

func TestManyConcurrentHandshakesOnPoorLinks(t *testing.T) {
	for _, c := range []struct {
		link             string
		clients, atLeast int
		limit            time.Duration
	}{
		{"lan", 200, 200, 3 * time.Second},
		{"4g", 200, 200, 3 * time.Second},
		{"bad", 30, 29, 5 * time.Second},
		{"awful", 30, 20, 5 * time.Second},
	} {
		if admitted := admittedWithin(t, c.limit, c.clients, c.link); admitted < c.atLeast {
			t.Errorf("%s: %d of %d were admitted within %v", c.link, admitted, c.clients, c.limit)
		}
	}
}
