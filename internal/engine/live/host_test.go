package live_test

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

// captureConn keeps the last datagram and message that a replica sends.
type captureConn struct{ datagram, message []byte }

func (t *captureConn) SendDatagram(b []byte)    { t.datagram = bytes.Clone(b) }
func (t *captureConn) Budget(time.Duration) int { return protocol.MaxDatagram }
func (t *captureConn) Send(b []byte)            { t.message = bytes.Clone(b) }

// rawClient is a client that keeps a replica, but sends only what its test tells it to.
type rawClient struct {
	*transport.Conn
	testbed  *testbed
	ended    chan error
	readable chan struct{} // nothing is read until it is closed

	mu          sync.Mutex
	replica     *client.Replica
	captureConn captureConn
}

func (r *testbed) newRawClient(name, room string, blockReads bool) *rawClient {
	hello := newHello(name, room)
	conn := must(transport.Dial(r.t.Context(), r.LocalInvite(), transport.DialConfig{
		Version: schema.WireVersion(), Hello: hello.Encode(), Socket: r.network.ClientSocket(),
	}))
	g := &rawClient{Conn: conn, testbed: r, ended: make(chan error, 1), readable: make(chan struct{})}
	g.replica = client.NewReplica(schema, &g.captureConn, func(protocol.Event) {})
	go func() { g.ended <- conn.Serve(g) }()
	unblock := sync.OnceFunc(func() { close(g.readable) })
	if !blockReads {
		unblock()
	}
	r.t.Cleanup(func() {
		unblock()
		conn.Close(0, "")
		<-conn.Done()
	})
	time.Sleep(100 * time.Millisecond)
	return g
}

func (g *rawClient) Datagram(b []byte) { g.receive(g.replica.ReceiveDatagram, b) }
func (g *rawClient) Message(b []byte)  { g.receive(g.replica.ReceiveMessage, b) }

func (g *rawClient) receive(apply func(time.Duration, []byte) error, b []byte) {
	<-g.readable
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := apply(g.testbed.clock(), b); err != nil {
		g.testbed.t.Error(err)
	}
}

// validTraffic returns a valid input datagram and a valid snapshot request. It provokes the request by dropping an entity.
func (g *rawClient) validTraffic() captureConn {
	for range 2 * tickRate {
		g.mu.Lock()
		g.replica.ForgetSpawn()
		if err := g.replica.Advance(g.testbed.clock()); err != nil {
			g.testbed.t.Error(err)
		}
		sent := g.captureConn
		g.mu.Unlock()
		if sent.message != nil {
			return sent
		}
		time.Sleep(tickRate.Time(1))
	}
	panic("the replica never asked for a snapshot")
}

func flood(send func([]byte), b []byte) {
	go func() {
		for range 2000 {
			send(b)
			time.Sleep(500 * time.Microsecond)
		}
	}()
}

func TestMisbehavingPeerIsClosedWithoutAffectingOthers(t *testing.T) {
	garbage := bytes.Repeat([]byte{0xa5}, 900)
	for _, c := range []struct {
		name, reason string
		misbehave    func(*rawClient)
	}{
		{"garbage datagrams", "malformed", func(g *rawClient) { flood(g.SendDatagram, garbage) }},
		{"garbage messages", "malformed", func(g *rawClient) { flood(g.Send, garbage) }},
		{"a flood of inputs", "datagrams a second", func(g *rawClient) { flood(g.SendDatagram, g.validTraffic().datagram) }},
		{"a flood of requests", "stream messages a second", func(g *rawClient) { flood(g.Send, g.validTraffic().message) }},
		{"an ack of something never sent", "never sent", func(g *rawClient) {
			other := g.testbed.newRawClient("other", "cellar", false)
			other.Send(other.validTraffic().message) // this moves the other client to an epoch that the first client has never had
			time.Sleep(time.Second)
			g.SendDatagram(other.validTraffic().datagram)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			withTestbed(t, func(t *testing.T, r *testbed) {
				partner, neighbour := r.join(newHello("a", "den")), r.join(newHello("b", "attic"))
				g := r.newRawClient("rawClient", "den", false)
				c.misbehave(g)
				r.wantRate(2*time.Second, 0.98, partner, neighbour)
				if left, _ := r.departure("rawClient"); !left.Misbehaved {
					t.Fatalf("the host has %+v", left)
				}
				if closed, ok := errors.AsType[*transport.ClosedError](<-g.ended); !ok || !strings.Contains(closed.Reason, c.reason) {
					t.Errorf("was told %v, want %q", closed, c.reason)
				}
			})
		})
	}
}

func TestPeerThatStopsReadingDoesNotSlowOthers(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		partner, neighbour := r.join(newHello("a", "den")), r.join(newHello("b", "attic"))
		r.newRawClient("blocked", "den", true)
		r.wantRate(seatHold+time.Second, 0.99, partner, neighbour)
		if left, _ := r.departure("blocked"); !strings.Contains(left.Reason, "nothing was heard") || r.Stats().LateTicks > 0 {
			t.Errorf("the host has %+v and %d late ticks", left, r.Stats().LateTicks)
		}
	})
}

func TestOverloadedHostStillAdmitsClients(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		r.slowRoom(1, 30*time.Millisecond)
		r.join(newHello("a", "den"))
		time.Sleep(time.Second)
		var joining sync.WaitGroup
		for i := range 60 {
			joining.Go(func() {
				hello := newHello(fmt.Sprint(i), "den")
				hello.Watch = true
				if err := r.join(hello).Err(); err != nil && !strings.Contains(err.Error(), "watchers") {
					t.Errorf("the spectator was neither admitted nor refused: %v", err)
				}
			})
		}
		joining.Wait()
	})
}

func TestClientRetriesWhenTheHostIsBusy(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		r.Close()
		r.maxConnections = 1
		r.startHost()
		first := r.join(newHello("a", ""))
		wantError(t, r.join(newHello("b", "")), "too many connections")
		time.AfterFunc(time.Nanosecond, func() { first.Close(true) })
		if err := r.join(newHello("c", "")).Err(); err != nil {
			t.Error(err)
		}
	})
}

func TestClosingTheHostTellsItsClients(t *testing.T) {
	withTestbed(t, func(t *testing.T, r *testbed) {
		p := r.join(newHello("a", ""), withBotOnLink("delay 50ms", 1))
		r.Close()
		time.Sleep(500 * time.Millisecond)
		wantError(t, p, "the host has stopped")
	})
}

func TestAThousandJoinsAndLeavesLeakNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	withTestbed(t, func(t *testing.T, r *testbed) {
		joinAndLeave := func(rounds int) (goroutines int, heap int64) {
			for range rounds {
				var visits sync.WaitGroup
				for i := range 20 {
					visits.Go(func() {
						p := r.newPlayer(newHello(fmt.Sprint(i), ""))
						if err := p.AwaitJoin(t.Context()); err != nil {
							t.Error(err)
						}
						p.Close(true)
					})
				}
				visits.Wait()
				time.Sleep(50 * time.Millisecond)
			}
			time.Sleep(time.Minute)
			synctest.Wait()
			runtime.GC()
			runtime.GC() // the second empties the pools
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			return runtime.NumGoroutine(), int64(memory.HeapAlloc)
		}
		goroutinesBefore, heapBefore := joinAndLeave(2)
		goroutines, heap := joinAndLeave(50)
		if stats := r.Stats(); goroutines > goroutinesBefore || heap-heapBefore > 500<<10 || stats.Counts != (host.Counts{}) || stats.PlayersUsed != (host.Quota{}) {
			t.Errorf("%d more goroutines, %d more bytes, and %+v", goroutines-goroutinesBefore, heap-heapBefore, stats.Counts)
		}
	})
}
