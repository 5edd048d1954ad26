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

// tape keeps the last datagram and message that a replica sends.
type tape struct{ datagram, message []byte }

func (t *tape) SendDatagram(b []byte)    { t.datagram = bytes.Clone(b) }
func (t *tape) Budget(time.Duration) int { return protocol.MaxDatagram }
func (t *tape) Send(b []byte)            { t.message = bytes.Clone(b) }

// rogue is a client that keeps a replica, but sends only what its test tells it to.
type rogue struct {
	*transport.Conn
	rig   *rig
	ended chan error
	deaf  chan struct{} // while it is open, nothing is read

	mu      sync.Mutex
	replica *client.Replica
	tape    tape
}

func (r *rig) newRogue(name, room string, deaf bool) *rogue {
	hello := helloOf(name, room)
	conn := must(transport.Dial(r.t.Context(), r.LocalInvite(), transport.DialConfig{
		Version: schema.WireVersion(), Hello: hello.Encode(), Socket: r.network.ClientSocket(),
	}))
	g := &rogue{Conn: conn, rig: r, ended: make(chan error, 1), deaf: make(chan struct{})}
	g.replica = client.NewReplica(schema, &g.tape, func(protocol.Event) {})
	go func() { g.ended <- conn.Serve(g) }()
	listen := sync.OnceFunc(func() { close(g.deaf) })
	if !deaf {
		listen()
	}
	r.t.Cleanup(func() {
		listen()
		conn.Close(0, "")
		<-conn.Done()
	})
	time.Sleep(100 * time.Millisecond)
	return g
}

func (g *rogue) Datagram(b []byte) { g.receive(g.replica.ReceiveDatagram, b) }
func (g *rogue) Message(b []byte)  { g.receive(g.replica.ReceiveMessage, b) }

func (g *rogue) receive(apply func(time.Duration, []byte) error, b []byte) {
	<-g.deaf
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := apply(g.rig.clock(), b); err != nil {
		g.rig.t.Error(err)
	}
}

// honest returns what an honest client would send now, once its replica has lost an entity.
func (g *rogue) honest() tape {
	for range 2 * tickRate {
		g.mu.Lock()
		g.replica.ForgetSpawn()
		if err := g.replica.Advance(g.rig.clock()); err != nil {
			g.rig.t.Error(err)
		}
		sent := g.tape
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

func TestAPeerThatMisbehavesIsClosedAlone(t *testing.T) {
	garbage := bytes.Repeat([]byte{0xa5}, 900)
	for _, c := range []struct {
		name, reason string
		misbehave    func(*rogue)
	}{
		{"garbage datagrams", "malformed", func(g *rogue) { flood(g.SendDatagram, garbage) }},
		{"garbage messages", "malformed", func(g *rogue) { flood(g.Send, garbage) }},
		{"a flood of inputs", "datagrams a second", func(g *rogue) { flood(g.SendDatagram, g.honest().datagram) }},
		{"a flood of requests", "snapshot requests a second", func(g *rogue) { flood(g.Send, g.honest().message) }},
		{"an ack of something never sent", "never sent", func(g *rogue) {
			other := g.rig.newRogue("accomplice", "cellar", false)
			other.Send(other.honest().message) // which takes it to an epoch that the rogue has not had
			time.Sleep(time.Second)
			g.SendDatagram(other.honest().datagram)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			inRig(t, func(t *testing.T, r *rig) {
				partner, neighbour := r.join(helloOf("a", "den")), r.join(helloOf("b", "attic"))
				g := r.newRogue("rogue", "den", false)
				c.misbehave(g)
				r.wantRate(2*time.Second, 0.98, partner, neighbour)
				if left, _ := r.departure("rogue"); !left.Misbehaved {
					t.Fatalf("the host has %+v", left)
				}
				if closed, ok := errors.AsType[*transport.ClosedError](<-g.ended); !ok || !strings.Contains(closed.Reason, c.reason) {
					t.Errorf("was told %v, want %q", closed, c.reason)
				}
			})
		})
	}
}

func TestAPeerThatStopsReadingAndAckingSlowsNobody(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		partner, neighbour := r.join(helloOf("a", "den")), r.join(helloOf("b", "attic"))
		r.newRogue("deaf", "den", true)
		r.wantRate(seatHold+time.Second, 0.99, partner, neighbour)
		if left, _ := r.departure("deaf"); !strings.Contains(left.Reason, "nothing was heard") || r.Stats().LateTicks > 0 {
			t.Errorf("the host has %+v and %d late ticks", left, r.Stats().LateTicks)
		}
	})
}

func TestAHostThatIsBehindStillLetsClientsIn(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		r.slowRoom(1, 30*time.Millisecond)
		r.join(helloOf("a", "den"))
		time.Sleep(time.Second)
		var joining sync.WaitGroup
		for i := range 60 {
			joining.Go(func() {
				hello := helloOf(fmt.Sprint(i), "den")
				hello.Watch = true
				if err := r.join(hello).Err(); err != nil && !strings.Contains(err.Error(), "watchers") {
					t.Errorf("got no verdict: %v", err)
				}
			})
		}
		joining.Wait()
	})
}

func TestAClientTurnedAwayAfterItsHandshakeTriesAgain(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		r.Close()
		r.maxConnections = 1
		r.startHost()
		first := r.join(helloOf("a", ""))
		wantError(t, r.join(helloOf("b", "")), "too many connections")
		time.AfterFunc(time.Nanosecond, func() { first.Close(true) })
		if err := r.join(helloOf("c", "")).Err(); err != nil {
			t.Error(err)
		}
	})
}

func TestClosingTheHostTellsItsClients(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.join(helloOf("a", ""), botOn("delay 50ms", 1))
		r.Close()
		time.Sleep(500 * time.Millisecond)
		wantError(t, p, "the host has stopped")
	})
}

func TestAThousandJoinsAndLeavesLeaveNothingBehind(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	inRig(t, func(t *testing.T, r *rig) {
		churn := func(rounds int) (goroutines int, heap int64) {
			for range rounds {
				var visits sync.WaitGroup
				for i := range 20 {
					visits.Go(func() {
						p := r.newPlayer(helloOf(fmt.Sprint(i), ""))
						if p.await(); p.Err() != nil {
							t.Error(p.Err())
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
		goroutinesBefore, heapBefore := churn(2)
		goroutines, heap := churn(50)
		if stats := r.Stats(); goroutines > goroutinesBefore || heap-heapBefore > 500<<10 || stats.Counts != (host.Counts{}) || stats.PlayersUsed != (host.Quota{}) {
			t.Errorf("%d more goroutines, %d more bytes, and %+v", goroutines-goroutinesBefore, heap-heapBefore, stats.Counts)
		}
	})
}
