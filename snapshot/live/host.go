// Package live drives the host and client state machines in real time, over QUIC.
package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/netip"
	"slices"
	"sync"
	"time"

	"ghostfire/snapshot/host"
	"ghostfire/snapshot/measure"
	"ghostfire/snapshot/report"
	"ghostfire/transport"
)

// maxArrivals is how many admitted peers may wait for the tick to end. Later ones wait in the listener.
const maxArrivals = 64

// Clock returns the time since some start.
type Clock func() time.Duration

// NewClock returns a clock that starts now.
func NewClock() Clock {
	start := time.Now()
	return func() time.Duration { return time.Since(start) }
}

// HostConfig describes a host on a socket.
type HostConfig struct {
	Host   host.Config
	Listen transport.ListenConfig
	Clock  Clock // a new one if nil
	// Accepted, if set, hears of each connection and its hello.
	Accepted func(conn *transport.Conn, hello []byte)
	// Ticked, if set, hears how long each tick's work took.
	Ticked func(work time.Duration)
	// Crashing, if set, is called as a panic that no room has contained leaves the tick loop.
	Crashing func()
}

// Host is a running host. One goroutine steps all of its rooms; connections
// only fill mailboxes, so nothing that a peer does can hold up the tick.
type Host struct {
	config   HostConfig
	core     *host.Host
	listener *transport.Listener
	arrivals chan *guest
	guests   []*guest
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu    sync.Mutex
	stats HostStats
}

// HostStats is how a host is doing.
type HostStats struct {
	host.Census
	TickTimes measure.Histogram // in milliseconds
	LateTicks int               // that ended after the next was due
	// NextTick is when the tick loop should next run, or 0 while it has nothing to do.
	NextTick time.Duration
}

// Report adds the figures of the tick to a run's.
func (s *HostStats) Report(metrics report.Metrics) {
	s.TickTimes.ReportTail(metrics, report.TickTime)
	metrics[report.LateTicks] = float64(s.LateTicks)
}

// StartHost listens, and serves until Close.
func StartHost(config HostConfig) (*Host, error) {
	config.Host.Name = cmp.Or(config.Host.Name, rand.Text())
	core, err := host.New(config.Host)
	if err != nil {
		return nil, err
	}
	if config.Clock == nil {
		config.Clock = NewClock()
	}
	config.Listen.Version = config.Host.Schema.WireVersion()
	listener, err := transport.Listen(config.Listen)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	h := &Host{config: config, core: core, listener: listener, arrivals: make(chan *guest, maxArrivals), stop: stop}
	h.running.Go(func() { h.accept(ctx) })
	h.running.Go(func() { beforeCrash(config.Crashing, func() { h.run(ctx) }) })
	return h, nil
}

// Addr returns where the host listens.
func (h *Host) Addr() netip.AddrPort { return h.listener.Addr() }

// LocalInvite returns an invite for clients on this machine.
func (h *Host) LocalInvite() transport.Invite {
	addr := h.Addr()
	if addr.Addr().IsUnspecified() {
		addr = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), addr.Port())
	}
	return h.config.Listen.Identity.Invite(addr.String())
}

// Stats returns the figures so far.
func (h *Host) Stats() *HostStats {
	h.mu.Lock()
	defer h.mu.Unlock()
	stats := h.stats
	return &stats
}

// Close tells the clients, and returns once every goroutine has ended.
func (h *Host) Close() {
	h.stop()
	h.running.Wait()
}

func (h *Host) accept(ctx context.Context) {
	for {
		conn, hello, err := h.listener.Accept(ctx)
		if err != nil {
			return
		}
		if h.config.Accepted != nil {
			h.config.Accepted(conn, hello)
		}
		g := &guest{conn: conn, hello: hello, clock: h.config.Clock}
		h.running.Go(func() { g.end(conn.Serve(g)) })
		select {
		case h.arrivals <- g:
		case <-ctx.Done():
			return
		}
	}
}

func (h *Host) run(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			h.core.Stop()
			_ = h.listener.Close() // nothing more can be done for the clients
			return
		case g := <-h.arrivals:
			// All at once: a host that is behind has a tick due between any two.
			h.join(g)
			for range len(h.arrivals) {
				h.join(<-h.arrivals)
			}
		case <-timer.C:
			h.tick()
		}
		var next time.Duration
		if h.core.Idle() {
			h.guests = nil
		} else {
			next = h.core.Deadline()
			timer.Reset(next - h.config.Clock())
		}
		h.mu.Lock()
		h.stats.Census, h.stats.NextTick = h.core.Census(), next
		h.mu.Unlock()
	}
}

func (h *Host) join(g *guest) {
	g.peer = h.core.Join(h.config.Clock(), g.conn, g.hello)
	if g.peer != nil {
		h.guests = append(h.guests, g)
	}
}

func (h *Host) tick() {
	if h.core.Idle() {
		return
	}
	start, due := h.config.Clock(), h.core.Deadline()
	h.guests = slices.DeleteFunc(h.guests, (*guest).deliver)
	ticks := h.core.Advance(start)
	if ticks == 0 {
		return
	}
	end := h.config.Clock()
	work := (end - start) / time.Duration(ticks)
	h.core.SetTickTime(work)
	if h.config.Ticked != nil {
		h.config.Ticked(work)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stats.TickTimes.Add(work.Seconds() * 1000)
	h.stats.LateTicks += min(ticks, int(h.config.Host.Schema.TickRate.TickAt(end-due)))
}
