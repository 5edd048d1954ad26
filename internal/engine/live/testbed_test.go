package live_test

import (
	"crypto/rand"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
	"ghostfire/transport"
	"ghostfire/transport/link"
	"ghostfire/transport/transporttest"
)

const (
	hostAddress            = "127.0.0.1:7777"
	seatHold               = 30 * time.Second
	tickRate    model.Rate = 45
)

var schema = testgame.Schema(tickRate, 2)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// testbed is a host and its clients over real QUIC, on an in-memory network in virtual time.
type testbed struct {
	*live.Host
	t         *testing.T
	clock     live.Clock
	network   transporttest.Network
	identity  transport.Identity
	socket    net.PacketConn
	hostMuted atomic.Bool
	// maxConnections applies from the next startHost.
	maxConnections int

	mu         sync.Mutex
	frames     map[int]frame // by room
	left       map[string]host.Left
	admissions []string // the address and the outcome of each join and refusal
	// tickWork is how long the host takes over each tick, by room.
	tickWork map[int]time.Duration
}

// frame is a copy of parts of the host's frame, which the world reuses.
type frame struct {
	board   testgame.Board
	avatars []any
}

func withTestbed(t *testing.T, test func(*testing.T, *testbed)) {
	synctest.Test(t, func(t *testing.T) {
		r := &testbed{t: t, clock: live.NewClock(), identity: transport.NewIdentity(), frames: map[int]frame{}, left: map[string]host.Left{}, tickWork: map[int]time.Duration{}}
		r.startHost()
		test(t, r)
	})
}

// mutedSocket drops everything that is written while muted is set, which simulates a killed process.
type mutedSocket struct {
	net.PacketConn
	muted *atomic.Bool
}

func (s mutedSocket) WriteTo(b []byte, to net.Addr) (int, error) {
	if s.muted.Load() {
		return len(b), nil
	}
	return s.PacketConn.WriteTo(b, to)
}

func (r *testbed) startHost() {
	r.socket = r.network.Socket(hostAddress)
	r.Host = must(live.StartHost(live.HostConfig{
		Clock: r.clock, Listen: transport.ListenConfig{Socket: mutedSocket{r.socket, &r.hostMuted}, Identity: r.identity, MaxConnections: r.maxConnections},
		Host: host.Config{
			Name: rand.Text(), Schema: schema, Setup: model.Setup{Entities: 10, Seed: 1},
			SeatHold: seatHold, Limits: host.DefaultLimits(), Observe: r.observe,
		},
	}))
	r.t.Cleanup(r.Close)
}

func (r *testbed) killHost() {
	r.hostMuted.Store(true)
	r.Close()
	r.hostMuted.Store(false)
}

func (r *testbed) observe(who *host.Source, event protocol.Event) {
	var work time.Duration
	r.mu.Lock()
	switch e := event.(type) {
	case *host.Stepped:
		// Check in every test that no point is awarded twice.
		before, board := r.frames[who.Room].board, e.Frame.Global.(testgame.Board)
		for seat := range board {
			if gain := board[seat].Score - before[seat].Score; gain < 0 || gain > 1 {
				r.t.Errorf("the score of seat %d changed by %d in a tick", seat, gain)
			}
		}
		work, r.frames[who.Room] = r.tickWork[who.Room], frame{board, slices.Clone(e.Frame.Avatars)}
	case *host.RoomClosed:
		delete(r.frames, who.Room)
	case *host.Joined:
		r.admissions = append(r.admissions, e.Address, "joined")
	case *host.Refused:
		r.admissions = append(r.admissions, e.Address, string(e.Cause))
	case *host.Left:
		r.left[who.Name] = *e
	}
	r.mu.Unlock()
	time.Sleep(work)
}

func (r *testbed) slowRoom(room int, work time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tickWork[room] = work
}

// frame returns the first room's latest frame.
func (r *testbed) frame() frame {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.frames[1]
}

func (r *testbed) departure(name string) (left host.Left, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	left, ok = r.left[name]
	return left, ok
}

func newHello(name, room string) protocol.Hello {
	return protocol.Hello{Name: name, Room: room, Token: "the secret token of " + name, Schema: schema.Fingerprint}
}

// player is a client behind a link that a test can cut.
type player struct {
	*live.Client
	cut              atomic.Bool
	updates, desyncs atomic.Int64
}

func (r *testbed) newPlayer(hello protocol.Hello, options ...func(*player, *live.ClientConfig)) *player {
	p := &player{}
	config := live.ClientConfig{
		Invite: r.LocalInvite(), Clock: r.clock, Socket: func() net.PacketConn { return mutedSocket{r.network.ClientSocket(), &p.cut} },
		Client: client.Config{Schema: schema, Hello: hello, ConnectTimeout: 4500 * time.Millisecond, PeerTimeout: seatHold, Observe: p.observe},
	}
	for _, f := range options {
		f(p, &config)
	}
	p.Client = live.NewClient(config)
	p.Start()
	return p
}

// join starts a client, and returns when it has joined or failed.
func (r *testbed) join(hello protocol.Hello, options ...func(*player, *live.ClientConfig)) *player {
	p := r.newPlayer(hello, options...)
	r.t.Cleanup(func() { p.Close(true) })
	_ = p.AwaitJoin(r.t.Context()) // callers check p.Err
	return p
}

func withBotOnLink(words string, seed uint64) func(*player, *live.ClientConfig) {
	spec := must(link.Parse(words))
	return func(p *player, c *live.ClientConfig) {
		c.Emulation, c.Headless, c.Client.Bot = &transport.Emulation{Up: spec, Down: spec, Seed: seed, Outage: p.cut.Load}, true, true
	}
}

func (p *player) observe(event protocol.Event) {
	switch e := event.(type) {
	case *client.Received:
		if e.Channel == protocol.Datagram && e.Result.Used() {
			p.updates.Add(1)
		}
	case *client.ResyncRequested:
		p.desyncs.Add(1)
	}
}

// seatAndBoard returns the player's seat and the client's copy of the scoreboard.
func (p *player) seatAndBoard() (seat model.Seat, board testgame.Board) {
	seat = model.NoSeat
	p.With(func(_ time.Duration, core *client.Client) {
		if replica := core.Replica(); replica != nil {
			seat, board = replica.Welcome().Seat, replica.Global().(testgame.Board)
		}
	})
	return seat, board
}

func (p *player) silence() (silence time.Duration) {
	p.With(func(now time.Duration, core *client.Client) { silence = core.Silence(now) })
	return silence
}

// wantRate waits for length, and checks that each player receives at least the given share of the updates, with no resync or error.
func (r *testbed) wantRate(length time.Duration, share float64, players ...*player) {
	r.t.Helper()
	for _, p := range players {
		p.updates.Store(0)
	}
	time.Sleep(length)
	for i, p := range players {
		if rate := float64(p.updates.Load()) / length.Seconds(); rate < share*float64(tickRate) || p.desyncs.Load() > 0 || p.Err() != nil {
			r.t.Errorf("player %d had %.1f updates a second, asked for %d snapshots and has the error %v", i, rate, p.desyncs.Load(), p.Err())
		}
	}
}
