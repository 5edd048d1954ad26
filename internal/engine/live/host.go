// Package live runs the host's and the client's state machines in real time, over QUIC.
// It supplies what the state machines leave out: the clock, the sockets and the goroutines.
//
// On a host (host.go and room.go):
//
//  1. One goroutine accepts connections, and has the state machine assign each to a room.
//  2. Each connection's goroutines put what arrives into that connection's bounded queue.
//  3. Each room has a goroutine that sleeps until the next tick, empties the queues, and advances the room.
//
// A slow peer or a slow room therefore cannot delay another room's tick.
//
// On a client (client.go and dial.go), all of these share the state machine through [Client.With]:
//
//  1. One goroutine advances the state machine at each deadline.
//  2. Each dial has a goroutine that connects, and then passes on what arrives.
//  3. While the connection uses TCP, another goroutine probes for UDP and migrates the client to it.
//  4. The caller sets inputs and renders frames.
package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/transport"
)

// extraConnections is how many connections the listener accepts beyond the limit on clients.
// They let the clients of a full host reconnect, and let new clients be told which limit they have reached.
const extraConnections = 128

// Clock returns the time elapsed since a fixed start.
type Clock func() time.Duration

// NewClock returns a clock that starts now.
func NewClock() Clock {
	start := time.Now()
	return func() time.Duration { return time.Since(start) }
}

// HostConfig describes a host and where it listens.
type HostConfig struct {
	Host   host.Config
	Listen transport.ListenConfig // StartHost sets Version and OnRefused
	Clock  Clock                  // nil means a clock that starts now
	// OnAccept, if set, is called with each new connection and its hello.
	OnAccept func(conn *transport.Conn, hello []byte)
	// OnPanic, if set, is called when a room's goroutine has a panic that the room does not recover. The panic then continues.
	OnPanic func()
}

// Host runs a host's state machine in real time. Its methods are safe for concurrent use.
type Host struct {
	config       HostConfig
	core         *host.Host
	listener     *transport.Listener
	failed       chan error
	drained      chan struct{}
	closeDrained sync.Once

	cancel      context.CancelFunc
	roomLoops   sync.WaitGroup // the goroutines of the rooms, and the goroutine that accepts connections
	connections sync.WaitGroup

	// These fields are for AcquireSpareCore.
	spareCores   chan struct{} // a semaphore
	playerRooms  atomic.Int64  // the open rooms that are not smoke tests
	acquisitions atomic.Int64

	mu        sync.Mutex
	rooms     map[*host.Room]*room
	tickTimes measure.Histogram // in milliseconds
	lateTicks int
}

// StartHost starts listening, and serves in the background until Close is called.
func StartHost(config HostConfig) (*Host, error) {
	config.Host.Name = cmp.Or(config.Host.Name, rand.Text())
	core, err := host.New(config.Host)
	if err != nil {
		return nil, err
	}
	config.Host = core.Config()
	if config.Clock == nil {
		config.Clock = NewClock()
	}
	h := &Host{
		config: config, core: core, rooms: map[*host.Room]*room{},
		failed: make(chan error, 1), drained: make(chan struct{}),
		spareCores: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1)),
	}
	// By default the transport admits more connections than the host's limits, so that the host can say why it refuses them.
	listen, limits := config.Listen, config.Host.Limits
	listen.Version = config.Host.Schema.WireVersion()
	listen.MaxConnections = cmp.Or(listen.MaxConnections, limits.Players.Clients+limits.SmokeTests.Clients+extraConnections)
	listen.OnRefused = h.reportRefusal
	if h.listener, err = transport.Listen(listen); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	h.cancel = cancel
	h.roomLoops.Go(func() { h.accept(ctx) })
	return h, nil
}

// Addr returns the address that the host listens on.
func (h *Host) Addr() netip.AddrPort { return h.listener.Addr() }

// TCPError returns the error if the host was configured to listen on TCP but could not.
func (h *Host) TCPError() error { return h.listener.TCPError() }

// LocalInvite returns an invite for clients on this machine.
func (h *Host) LocalInvite() transport.Invite { return h.listener.Invite() }

// Failed returns a channel that receives the error if the host's socket fails permanently. No client can connect after that.
func (h *Host) Failed() <-chan error { return h.failed }

// SetProfile switches the players' rooms to another netcode profile, including rooms in mid-game.
func (h *Host) SetProfile(profile string) error { return h.core.SetProfile(profile) }

// Drain makes the host refuse all new clients. It returns a channel that is closed when the last room has closed.
func (h *Host) Drain() <-chan struct{} {
	h.core.Drain()
	h.checkDrained()
	return h.drained
}

// checkDrained closes the channel that Drain returns, if the host is draining and has no rooms left.
func (h *Host) checkDrained() {
	if h.core.Draining() && h.core.Idle() {
		h.closeDrained.Do(func() { close(h.drained) })
	}
}

// Close tells the clients that the host has stopped, and returns when every goroutine has ended.
func (h *Host) Close() {
	h.cancel()
	h.roomLoops.Wait()
	_ = h.listener.Close() // the clients have been told, and nothing can be done about an error
	h.connections.Wait()
}

// accept accepts connections until ctx ends or the listener fails. It starts reading each connection, and hands the
// connection to a room unless the state machine refuses it.
func (h *Host) accept(ctx context.Context) {
	for {
		conn, hello, err := h.listener.Accept(ctx)
		if err != nil {
			if ctx.Err() == nil {
				h.failed <- err
			}
			return
		}
		if h.config.OnAccept != nil {
			h.config.OnAccept(conn, hello)
		}
		c := &connection{conn: conn, clock: h.config.Clock}
		h.connections.Go(c.serve)
		c.peer = h.core.Admit(h.config.Clock(), host.Arrival{Conn: conn, Hello: hello, Address: conn.RemoteAddr().String()})
		if c.peer != nil {
			h.addToRoom(ctx, c)
		}
	}
}

// addToRoom hands an admitted connection to its room's goroutine, and starts that goroutine if the room is new.
func (h *Host) addToRoom(ctx context.Context, c *connection) {
	h.mu.Lock()
	defer h.mu.Unlock()
	core := c.peer.Room()
	r := h.rooms[core]
	if r == nil {
		r = &room{host: h, core: core, smokeTest: core.Source().SmokeTest, nextTick: core.Deadline()}
		h.rooms[core] = r
		if !r.smokeTest {
			h.playerRooms.Add(1)
		}
		h.roomLoops.Go(func() { notifyOnPanic(h.config.OnPanic, func() { r.run(ctx) }) })
	}
	r.arrivals = append(r.arrivals, c)
}

// removeRoom forgets a room whose goroutine has ended. If the host is draining and that was the last room, the drain
// ends.
func (h *Host) removeRoom(r *room) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.rooms, r.core)
	if !r.smokeTest {
		h.playerRooms.Add(-1)
	}
	h.checkDrained()
}

// reportRefusal tells the observer about a peer that the transport refused during the handshake.
func (h *Host) reportRefusal(remote net.Addr, err error) {
	cause := host.RefusedMalformed
	switch {
	case errors.Is(err, transport.ErrWrongSecret):
		cause = host.RefusedSecret
	case errors.Is(err, transport.ErrVersion):
		cause = host.RefusedVersion
	case errors.Is(err, transport.ErrTimeout):
		cause = host.RefusedTimeout
	case errors.Is(err, transport.ErrBusy):
		cause = host.RefusedBusy
	}
	h.config.Host.Observe(&host.Source{}, &host.Refused{Cause: cause, Reason: err.Error(), Address: remote.String()})
}

// AcquireSpareCore waits until the caller may do a piece of low-priority work, such as a smoke test's tick.
// The work must not block, and the caller must call release afterwards. It reports false if ctx ends while it waits.
//
// Goroutines have no priorities. While any players have a room, this method protects their ticks by
// keeping low-priority work off one core, and by letting other goroutines run before each piece of work.
func (h *Host) AcquireSpareCore(ctx context.Context) (release func(), ok bool) {
	if h.playerRooms.Load() == 0 {
		return func() {}, true
	}
	select {
	case h.spareCores <- struct{}{}:
	case <-ctx.Done():
		return nil, false
	}
	// The scheduler polls the network mainly when no goroutine is runnable, so sleep sometimes instead of only yielding.
	const sleepEvery, sleepTime = 8, 20 * time.Microsecond
	if h.acquisitions.Add(1)%sleepEvery == 0 {
		time.Sleep(sleepTime)
	} else {
		runtime.Gosched()
	}
	return func() { <-h.spareCores }, true
}

// HostStats describes a host's load and health.
type HostStats struct {
	host.Counts
	TickTimes                   measure.Histogram // of all rooms, in milliseconds
	LateTicks                   int               // the ticks that ended after the next tick was due
	Limits                      host.Limits
	PlayersUsed, SmokeTestsUsed host.Quota
	// Overdue is how far the slowest room is behind its schedule, or 0. Smoke tests have low priority, so they do not count.
	Overdue time.Duration
	// Refusal is the reason why a new player would be refused now. It is empty if there is a free seat.
	Refusal  string
	Draining bool
}

// Stats returns the host's current statistics.
func (h *Host) Stats() *HostStats {
	stats := &HostStats{Counts: h.core.Counts(), Limits: h.config.Host.Limits, Refusal: h.core.Refusal(), Draining: h.core.Draining()}
	stats.PlayersUsed, stats.SmokeTestsUsed = h.core.Usage()
	h.mu.Lock()
	defer h.mu.Unlock()
	stats.TickTimes, stats.LateTicks = h.tickTimes, h.lateTicks
	now := h.config.Clock()
	for _, r := range h.rooms {
		if !r.smokeTest {
			// Overdue is how far the slowest room of players is behind its schedule.
			stats.Overdue = max(stats.Overdue, now-r.nextTick)
		}
	}
	return stats
}

// Report adds the 99th percentile of the time that a tick took, and the number of late ticks, to a run's metrics.
func (s *HostStats) Report(metrics measure.Metrics) {
	s.TickTimes.ReportP99(metrics, measure.TickTime)
	metrics[measure.LateTicks] = float64(s.LateTicks)
}

// notifyOnPanic runs work. If work panics, it calls onPanic, if that is set.
// It does not recover, so the panic continues with its original stack trace.
func notifyOnPanic(onPanic, work func()) {
	finished := false
	defer func() {
		if !finished && onPanic != nil {
			onPanic()
		}
	}()
	work()
	finished = true
}
