package transport

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"
)

// dialSilently completes a handshake and sends no greeting, so the connection stays pending.
func (h *testHost) dialSilently() (*quic.Conn, error) {
	ctx := withMeter(context.Background())
	socket := h.network.ClientSocket()
	h.t.Cleanup(func() { _ = socket.Close() })
	host := net.UDPAddrFromAddrPort(h.Addr())
	conn, err := quic.Dial(ctx, socket, host, clientTLS(h.invite.pin, Tap{}), clientQUIC(Tap{}))
	if err == nil {
		context.AfterFunc(conn.Context(), func() { _ = socket.Close() })
	}
	return conn, err
}

func waitForEnd(conn *quic.Conn) error {
	<-conn.Context().Done()
	return translateError(context.Cause(conn.Context()), 0)
}

func TestPendingConnectionIsLimitedInStreamsBytesAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, start := newTestHost(t, ListenConfig{}), time.Now()
		conn := must(h.dialSilently())
		stream := must(conn.OpenUniStream())
		if _, err := conn.OpenUniStream(); err == nil {
			t.Error("opened a second stream")
		}
		if _, err := conn.OpenStream(); err == nil {
			t.Error("opened a bidirectional stream")
		}
		wantError(t, stream.TryWriteAll(make([]byte, 4200)), quic.ErrWouldBlock)
		must(stream.Write([]byte{20, 0})) // a greeting that never ends
		wantError(t, waitForEnd(conn), ErrTimeout)
		if took := time.Since(start); took != greetingTimeout {
			t.Errorf("closed after %v", took)
		}
	})
}

func TestMalformedInputClosesThatPeerOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHost(t, ListenConfig{})
		host, client := h.connect(nil)
		for _, c := range []struct {
			bytes []byte
			want  error
		}{
			{quicvarint.Append(nil, maxGreeting+1), errProtocol},
			{appendMessage(nil, []byte{0}), errProtocol},
			{appendMessage(nil, greeting{}.encode()), ErrWrongSecret},
		} {
			conn := must(h.dialSilently())
			must(must(conn.OpenUniStream()).Write(c.bytes))
			wantError(t, waitForEnd(conn), c.want)
		}
		h.wantNobodyAdmitted()

		for _, misuse := range []func(*quic.SendStream){
			func(s *quic.SendStream) { must(s.Write(quicvarint.Append(nil, MaxClientMessage+1))) },
			func(s *quic.SendStream) { _ = s.Close() },
			func(s *quic.SendStream) { s.CancelWrite(0) },
		} {
			otherHost, other := h.connect(nil)
			misuse(other.writer.stream)
			wantError(t, otherHost.Serve(handlers{}), errProtocol)
		}

		client.Send([]byte("still here"))
		if got := <-serve(host).messages; string(got) != "still here" {
			t.Errorf("got %q", got)
		}
	})
}

func TestClientRetriesUntilPendingConnectionsTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHost(t, ListenConfig{})
		for range maxPendingPerIP {
			must(h.dialSilently())
		}
		if _, err := h.dialSilently(); !errors.Is(translateError(err, 0), ErrBusy) {
			t.Fatalf("one pending connection too many: %v", err)
		}
		if _, client := h.connect(nil); client.Stats().Handshake < greetingTimeout {
			t.Errorf("admitted after %v", client.Stats().Handshake)
		}
	})
}

func TestManyPendingConnectionsForceARetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHost(t, ListenConfig{})
		_, idle := h.connect(bothWays("delay 40ms", 1))
		for range retryThreshold {
			must(h.dialSilently())
		}
		_, busy := h.connect(bothWays("delay 40ms", 1))
		if a, c := idle.Stats().Handshake, busy.Stats().Handshake; a != 80*ms || c != 160*ms {
			t.Errorf("handshakes took %v with no pending connections and %v with many", a, c)
		}
	})
}

func TestPendingLimiterLimitsTheTotal(t *testing.T) {
	var limiter pendingLimiter
	var releases []func()
	for ip := netip.MustParseAddr("192.0.2.0"); len(releases) <= maxPending; ip = ip.Next() {
		release, ok := limiter.acquire(&net.UDPAddr{IP: ip.AsSlice()})
		if !ok {
			break
		}
		releases = append(releases, release)
	}
	for _, release := range releases {
		release()
		release()
	}
	if len(releases) != maxPending || limiter.total != 0 || len(limiter.perIP) != 0 {
		t.Errorf("%d were accepted; %d are still counted, at %d addresses", len(releases), limiter.total, len(limiter.perIP))
	}
}
