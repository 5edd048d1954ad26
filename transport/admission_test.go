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

// stranger completes a handshake and says nothing.
func (r *rig) stranger() (*quic.Conn, error) {
	ctx := withMeter(context.Background())
	socket := r.network.ClientSocket()
	r.t.Cleanup(func() { _ = socket.Close() })
	host := net.UDPAddrFromAddrPort(r.Addr())
	conn, err := quic.Dial(ctx, socket, host, clientTLS(r.invite.pin), clientQUIC(Tap{}))
	if err == nil {
		context.AfterFunc(conn.Context(), func() { _ = socket.Close() })
	}
	return conn, err
}

func endOf(conn *quic.Conn) error {
	<-conn.Context().Done()
	return explain(context.Cause(conn.Context()), 0)
}

func TestStrangerGetsOneStreamFourKilobytesAndThreeSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := newRig(t, ListenConfig{}), time.Now()
		conn := must(r.stranger())
		stream := must(conn.OpenUniStream())
		if _, err := conn.OpenUniStream(); err == nil {
			t.Error("opened a second stream")
		}
		if _, err := conn.OpenStream(); err == nil {
			t.Error("opened a two-way stream")
		}
		wantError(t, stream.TryWriteAll(make([]byte, 4200)), quic.ErrWouldBlock)
		must(stream.Write([]byte{20, 0})) // a greeting that never ends
		wantError(t, endOf(conn), ErrTimeout)
		if took := time.Since(start); took != greetingTimeout {
			t.Errorf("closed after %v", took)
		}
	})
}

func TestMalformedInputClosesThatPeerOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ListenConfig{})
		host, client := r.connect(nil)
		for _, c := range []struct {
			bytes []byte
			want  error
		}{
			{quicvarint.Append(nil, maxGreeting+1), errProtocol},
			{appendMessage(nil, []byte{0}), errProtocol},
			{appendMessage(nil, greeting{}.encode()), ErrWrongSecret},
		} {
			conn := must(r.stranger())
			must(must(conn.OpenUniStream()).Write(c.bytes))
			wantError(t, endOf(conn), c.want)
		}
		r.wantNobodyAdmitted()

		for _, misuse := range []func(*quic.SendStream){
			func(s *quic.SendStream) { must(s.Write(quicvarint.Append(nil, MaxClientMessage+1))) },
			func(s *quic.SendStream) { _ = s.Close() },
			func(s *quic.SendStream) { s.CancelWrite(0) },
		} {
			otherHost, other := r.connect(nil)
			misuse(other.outbox.stream)
			wantError(t, otherHost.Serve(handlers{}), errProtocol)
		}

		client.Send([]byte("still here"))
		if got := <-serve(host).messages; string(got) != "still here" {
			t.Errorf("got %q", got)
		}
	})
}

func TestStrangersAreFewAndAGuestWaitsThemOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ListenConfig{})
		for range maxStrangersPerIP {
			must(r.stranger())
		}
		if _, err := r.stranger(); !errors.Is(explain(err, 0), ErrBusy) {
			t.Fatalf("one stranger too many: %v", err)
		}
		if _, client := r.connect(nil); client.Stats().Handshake < greetingTimeout {
			t.Errorf("got in after %v", client.Stats().Handshake)
		}
	})
}

func TestACrowdCostsARetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ListenConfig{})
		_, alone := r.connect(bothWays("delay 40ms", 1))
		for range retryAbove {
			must(r.stranger())
		}
		_, crowded := r.connect(bothWays("delay 40ms", 1))
		if a, c := alone.Stats().Handshake, crowded.Stats().Handshake; a != 80*ms || c != 160*ms {
			t.Errorf("handshakes took %v alone and %v in a crowd", a, c)
		}
	})
}

func TestGateBoundsAllAddressesTogether(t *testing.T) {
	var g gate
	var leaves []func()
	for ip := netip.MustParseAddr("192.0.2.0"); len(leaves) <= maxStrangers; ip = ip.Next() {
		leave, ok := g.enter(ip)
		if !ok {
			break
		}
		leaves = append(leaves, leave)
	}
	for _, leave := range leaves {
		leave()
		leave()
	}
	if len(leaves) != maxStrangers || g.total != 0 || len(g.byIP) != 0 {
		t.Errorf("%d entered; %d are left, at %d addresses", len(leaves), g.total, len(g.byIP))
	}
}
