// Package live drives the host and client state machines in real time, over QUIC.
package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/transport"
)

// spareConnections lets clients of a full host come back, and newcomers hear which limit they have met.
const spareConnections = 128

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
	Listen transport.ListenConfig // but for Version and Refused
	Clock  Clock                  // a new one if nil
	// OnAccept, if set, hears of each connection and its hello.
	OnAccept func(conn *transport.Conn, hello []byte)
	// OnPanic, if set, is called as a panic that no room has contained leaves a room's goroutine.
	OnPanic func()
}

// Host is a running host. Each room has a goroutine of its own, and connections
// only fill mailboxes, so neither a peer nor another room can hold up a tick.
type Host struct {
	config   HostConfig
	core     *host.Host
	listener *transport.Listener
	spare    *spareCores
	failed   chan error
	drained  chan struct{}
	draining sync.Once

	stop     context.CancelFunc
	stepping sync.WaitGroup // the acceptor and the rooms
	serving  sync.WaitGroup // the connections

	mu    sync.Mutex
	rooms map[*host.Room]*room
	ticks TickStats
}

// StartHost listens, and serves until Close.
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
		config: config, core: core, spare: newSpareCores(), rooms: map[*host.Room]*room{},
		failed: make(chan error, 1), drained: make(chan struct{}),
	}
	listen, limits := config.Listen, config.Host.Limits
	listen.Version = config.Host.Schema.WireVersion()
	listen.MaxConnections = cmp.Or(listen.MaxConnections, limits.Players.Clients+limits.SmokeTests.Clients+spareConnections)
	listen.OnRefused = h.refused
	if h.listener, err = transport.Listen(listen); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	h.stop = stop
	h.stepping.Go(func() { h.accept(ctx) })
	return h, nil
}

// Addr returns where the host listens.
func (h *Host) Addr() netip.AddrPort { return h.listener.Addr() }

// TCPError returns why the host has no TCP port although it asked for one, or nil.
func (h *Host) TCPError() error { return h.listener.TCPError() }

// LocalInvite returns an invite for clients on this machine.
func (h *Host) LocalInvite() transport.Invite { return h.listener.Invite() }

// Failed delivers the cause if the host's socket fails for good. Nobody can get in after that.
func (h *Host) Failed() <-chan error { return h.failed }

// SetProfile gives players' rooms another profile, in mid-game.
func (h *Host) SetProfile(profile string) error { return h.core.SetProfile(profile) }

// Drain turns away all newcomers from now on, and returns a channel that is closed once the last room has.
func (h *Host) Drain() <-chan struct{} {
	h.core.Drain()
	h.noteDrained()
	return h.drained
}

func (h *Host) noteDrained() {
	if h.core.Draining() && h.core.Idle() {
		h.draining.Do(func() { close(h.drained) })
	}
}

// Close tells the clients, and returns once every goroutine has ended.
func (h *Host) Close() {
	h.stop()
	h.stepping.Wait()
	_ = h.listener.Close() // nothing more can be done for the clients
	h.serving.Wait()
}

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
		g := &guest{conn: conn, clock: h.config.Clock}
		h.serving.Go(func() { g.end(conn.Serve(g)) })
		h.place(ctx, g, hello)
	}
}

// place hands a guest to the goroutine of its room, which it starts if the room is new.
func (h *Host) place(ctx context.Context, g *guest, hello []byte) {
	g.peer = h.core.Admit(h.config.Clock(), host.Arrival{Conn: g.conn, Hello: hello, Address: g.conn.RemoteAddr().String()})
	if g.peer == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	core := g.peer.Room()
	r := h.rooms[core]
	if r == nil {
		r = &room{host: h, core: core, nextTick: core.Deadline()}
		h.rooms[core] = r
		h.spare.roomOpened(core.Source().SmokeTest)
		h.stepping.Go(func() { beforeCrash(h.config.OnPanic, func() { r.run(ctx) }) })
	}
	r.arrivals = append(r.arrivals, g)
}

func (h *Host) forget(r *room) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.rooms, r.core)
	h.spare.roomClosed(r.core.Source().SmokeTest)
	h.noteDrained()
}

// refused reports a peer that the transport has turned away.
func (h *Host) refused(remote net.Addr, why error) {
	cause := host.RefusedMalformed
	switch {
	case errors.Is(why, transport.ErrWrongSecret):
		cause = host.RefusedSecret
	case errors.Is(why, transport.ErrVersion):
		cause = host.RefusedVersion
	case errors.Is(why, transport.ErrTimeout):
		cause = host.RefusedTimeout
	case errors.Is(why, transport.ErrBusy):
		cause = host.RefusedBusy
	}
	h.config.Host.Observe(&host.Source{}, &host.Refused{Cause: cause, Reason: why.Error(), Address: remote.String()})
}
