package transport

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// numbered returns n as four bytes, followed by size bytes of padding.
func numbered(n, size int) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(n)), bytes.Repeat([]byte{byte(n)}, size)...)
}

func TestMessagesArriveWholeAndInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, client := newTestHost(t, ListenConfig{}).connect(bothWays("4g duplicate 10%", 1))
		for _, c := range []struct {
			from  *Conn
			to    inbox
			limit int
		}{{host, serve(client), MaxHostMessage}, {client, serve(host), MaxClientMessage}} {
			sent := [][]byte{{}, numbered(1, c.limit-4)}
			for n := range 50 {
				sent = append(sent, numbered(n, 40*n))
			}
			for _, message := range sent {
				c.from.Send(message)
			}
			if c.from.Backlog() == 0 {
				t.Error("no backlog")
			}
			for i, want := range sent {
				if got := <-c.to.messages; !bytes.Equal(got, want) {
					t.Fatalf("message %d has %d bytes, want %d", i, len(got), len(want))
				}
			}
			if backlog := c.from.Backlog(); backlog != 0 {
				t.Errorf("%d bytes left", backlog)
			}
		}
	})
}

// Each stream's messages are numbered from a multiple of 100. A receiver may
// miss a stream's tail or a whole stream, but nothing else.
func TestNewStreamReplacesTheOldStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const streams, each = 60, 5
		host, client := newTestHost(t, ListenConfig{}).connect(bothWays("bad", 2))
		in, random := serve(client), rand.New(rand.NewPCG(1, 2))
		for stream := range streams {
			host.SendOnNewStream(numbered(100*stream, []int{0, 3000, 300_000, 0}[stream%4]))
			for n := 1; n < each; n++ {
				host.Send(numbered(100*stream+n, 10))
				if stream < 40 { // the last streams are opened faster than the limit on streams allows
					time.Sleep(time.Duration(random.IntN(200)) * ms)
				}
			}
		}
		for last := -1; last != 100*(streams-1)+each-1; {
			n := int(binary.BigEndian.Uint32(<-in.messages))
			if n <= last || n != last+1 && n%100 != 0 {
				t.Fatalf("message %d followed %d", n, last)
			}
			last = n
		}
	})
}

func TestDeadPeerNeverBlocksTheSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var outage atomic.Bool
		host, client := newTestHost(t, ListenConfig{}).connect(&Emulation{Outage: outage.Load})
		outage.Store(true)
		start := time.Now()
		for range 200 {
			host.SendDatagram(make([]byte, MaxDatagram))
			host.Send(make([]byte, 1000))
			synctest.Wait()
		}
		if waited, budget := time.Since(start), host.Budget(tick); waited != 0 || budget != 0 || host.Backlog() < 150_000 {
			t.Errorf("waited %v, with a budget of %d and a backlog of %d", waited, budget, host.Backlog())
		}
		wantError(t, host.Serve(handlers{}), ErrTimeout)
		wantError(t, client.Serve(handlers{}), ErrTimeout)
	})
}

func TestPeerThatStopsReadingIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, client := newTestHost(t, ListenConfig{}).connect(bothWays("lan", 1))
		for range 100 {
			host.Send(make([]byte, 10_000))
			time.Sleep(tick)
		}
		wantError(t, host.Serve(handlers{}), errBacklog)
		wantError(t, client.Serve(handlers{}), errBacklog)
	})
}

func TestBudgetRecoversAfterAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		emulation, start := bothWays("4g", 1), time.Now()
		emulation.Outage = func() bool { return time.Since(start) > 2*time.Second && time.Since(start) < 4*time.Second }
		host, _ := newTestHost(t, ListenConfig{}).connect(emulation)
		budget := 0
		for time.Since(start) < 8*time.Second {
			if budget = host.Budget(tick); budget > 0 {
				host.SendDatagram(make([]byte, min(budget, 600)))
			}
			time.Sleep(tick)
		}
		if budget < 400 {
			t.Errorf("the budget is %d", budget)
		}
	})
}

func TestOversizeSends(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, client := newTestHost(t, ListenConfig{}).connect(nil)
		in := serve(host)
		client.SendDatagram(make([]byte, MaxDatagram+1))
		client.SendDatagram([]byte("small"))
		if got := <-in.datagrams; string(got) != "small" {
			t.Errorf("got %d bytes", len(got))
		}
		client.Send(make([]byte, MaxClientMessage+1))
		wantError(t, client.Serve(handlers{}), errProtocol, "too long")

		h := newTestHost(t, ListenConfig{})
		client = must(h.dial(h.invite, DialConfig{Hello: make([]byte, MaxClientMessage+1)}))
		wantError(t, client.Serve(handlers{}), errProtocol, "hello is too long")
	})
}

func TestCloseArrivesDespiteDelayAndLoss(t *testing.T) {
	for seed := range uint64(10) {
		synctest.Test(t, func(t *testing.T) {
			host, client := newTestHost(t, ListenConfig{}).connect(bothWays("bad", seed))
			in := serve(host)
			for i := range 90 {
				if i == 45 {
					client.Close(255, strings.Repeat("x", 2000))
				}
				host.SendDatagram([]byte("tick"))
				time.Sleep(tick)
			}
			wantClosed(t, <-in.ended, ClosedError{255, strings.Repeat("x", maxReason)})
		})
	}
}

// countingSocket counts UDP payload.
type countingSocket struct {
	net.PacketConn
	written, read atomic.Uint64
}

// Without these, quic-go logs a warning.
func (*countingSocket) SetReadBuffer(int) error  { return nil }
func (*countingSocket) SetWriteBuffer(int) error { return nil }

func (s *countingSocket) WriteTo(b []byte, to net.Addr) (int, error) {
	s.written.Add(uint64(len(b)))
	return s.PacketConn.WriteTo(b, to)
}

func (s *countingSocket) ReadFrom(b []byte) (int, net.Addr, error) {
	n, from, err := s.PacketConn.ReadFrom(b)
	s.read.Add(uint64(n))
	return n, from, err
}

func TestStatsAgreeWithTheSocket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newTestHost(t, ListenConfig{Emulation: bothWays("delay 30ms", 1)})
		socket := &countingSocket{PacketConn: h.network.ClientSocket()}
		client := must(Dial(t.Context(), h.invite, DialConfig{Socket: socket}))
		closeAtEnd(t, client)
		for range 45 {
			client.SendDatagram(make([]byte, 100))
			time.Sleep(tick)
		}
		time.Sleep(time.Second)
		stats := client.Stats()
		if stats.BytesSent != socket.written.Load() || stats.BytesReceived != socket.read.Load() || (stats.RTT-60*ms).Abs() > ms {
			t.Errorf("%+v, but the socket wrote %d and read %d", stats, socket.written.Load(), socket.read.Load())
		}
	})
}
