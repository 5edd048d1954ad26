package live

import (
	"cmp"
	"context"
	crand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

// A full host turns a client away only after its handshake, and may have a place a moment later.
const (
	busyTries = 4
	busyPause = 200 * time.Millisecond // at most
)

// awayGap is how often a client whose player is away looks for the player's return.
const awayGap = 20 * time.Millisecond

// ClientConfig describes a client on a socket.
type ClientConfig struct {
	Client client.Config // but for Dial
	Invite transport.Invite
	Route  transport.Route
	Tap    transport.Tap
	Clock  Clock // a new one if nil
	// Emulation, if set, is put beneath each connection.
	Emulation *transport.Emulation
	// Faults are planted in this client, at times on the Clock. Outages are the Emulation's.
	Faults measure.FaultPlan
	// Headless draws frames that nobody looks at, for the bot and the metrics.
	Headless bool
	// Socket, if set, replaces UDP.
	Socket func() net.PacketConn
	// OnTimerLag, if set, hears how late this client's own timer has fired.
	OnTimerLag func(time.Duration)
	// OnPanic, if set, is called as a panic leaves the state machine or its observer.
	OnPanic func()
}

// Client is a running client. Its methods are safe for concurrent use.
type Client struct {
	Traffic Traffic

	config       ClientConfig
	ctx          context.Context
	stop         context.CancelFunc
	running      sync.WaitGroup
	joined, done chan struct{}
	wake         chan struct{}

	mu       sync.Mutex
	core     *client.Client
	eventAt  time.Duration
	welcomed bool
	away     bool
}

// NewClient returns a client that does nothing until Start.
func NewClient(config ClientConfig) *Client {
	if config.Clock == nil {
		config.Clock = NewClock()
	}
	config.Client.ConnectTimeout = cmp.Or(config.Client.ConnectTimeout, client.DefaultTimeout)
	config.Client.Hello.Token = cmp.Or(config.Client.Hello.Token, crand.Text())
	c := &Client{config: config, joined: make(chan struct{}), done: make(chan struct{}), wake: make(chan struct{}, 1)}
	c.ctx, c.stop = context.WithCancel(context.Background())
	config.Client.Dial = c.dial
	c.core = client.New(config.Clock(), config.Client)
	return c
}

// Start dials, and keeps the client going until it fails or Close is called.
func (c *Client) Start() {
	c.running.Go(c.run)
	for _, f := range c.config.Faults {
		c.running.Go(func() { c.plant(f) })
	}
}

// Joined is closed once the first snapshot has come.
func (c *Client) Joined() <-chan struct{} { return c.joined }

// AwaitJoin waits for the first snapshot. It returns why the client stopped or ctx ended, if either came first.
func (c *Client) AwaitJoin(ctx context.Context) error {
	select {
	case <-c.joined:
		return nil
	case <-c.done:
		return c.Err()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Done is closed once the client has stopped.
func (c *Client) Done() <-chan struct{} { return c.done }

// Err returns why the client stopped by itself, or nil.
func (c *Client) Err() (err error) {
	c.With(func(_ time.Duration, core *client.Client) { err = core.Err() })
	return err
}

// With runs f with the state machine to itself.
func (c *Client) With(f func(now time.Duration, core *client.Client)) {
	c.sitOutStalls()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eventAt = c.config.Clock()
	beforeCrash(c.config.OnPanic, func() { f(c.eventAt, c.core) })
	if !c.welcomed && c.core.Replica() != nil {
		c.welcomed = true
		close(c.joined)
		c.wake <- struct{}{}
	}
}

// SetAway says whether the player has stopped answering. Meanwhile the client sends
// nothing and dials nobody, so the host treats the seat as it does after any silence.
func (c *Client) SetAway(away bool) {
	c.With(func(time.Duration, *client.Client) { c.away = away })
}

// EventTime returns the time that the state machine was last given. Only its observer may call it.
func (c *Client) EventTime() time.Duration { return c.eventAt }

// Close hangs up, and returns once every goroutine has ended. The host holds the seat unless the player quits.
func (c *Client) Close(quit bool) {
	c.stop()
	c.With(func(_ time.Duration, core *client.Client) { core.Leave(quit) })
	c.running.Wait()
}

// WireStats returns the client's own count of its bytes.
func (c *Client) WireStats() measure.WireStats {
	stats := c.Traffic.Stats()
	return measure.WireStats{Down: stats.BytesReceived, Up: stats.BytesSent, Handshake: stats.Handshake}
}

func (c *Client) run() {
	defer close(c.done)
	timer := time.NewTimer(0)
	defer timer.Stop()
	var view protocol.View
	wakeAt := c.config.Clock()
	frameAt := wakeAt
	for failed := false; !failed; {
		select {
		case <-c.ctx.Done():
			return
		case <-c.wake:
		case <-timer.C:
			if c.config.OnTimerLag != nil {
				c.config.OnTimerLag(c.config.Clock() - wakeAt)
			}
		}
		c.With(func(now time.Duration, core *client.Client) {
			if c.away {
				wakeAt, failed = now+awayGap, core.Err() != nil
				return
			}
			core.Advance(now)
			wakeAt, failed = core.Deadline(), core.Err() != nil
			if !c.config.Headless {
				return
			}
			if now >= frameAt {
				core.Render(now, &view)
				frameAt += ((now-frameAt)/measure.FrameInterval + 1) * measure.FrameInterval
			}
			wakeAt = min(wakeAt, frameAt)
		})
		timer.Reset(wakeAt - c.config.Clock())
	}
}

func (c *Client) plant(f measure.Fault) {
	select {
	case <-c.joined:
		if c.sleepUntil(f.At) {
			c.With(func(_ time.Duration, core *client.Client) { f.Inject(core.Replica()) })
		}
	case <-c.ctx.Done():
	}
}

// sitOutStalls freezes its caller for as long as a planted stall lasts.
func (c *Client) sitOutStalls() {
	for _, f := range c.config.Faults {
		if (measure.FaultPlan{f}).Active(measure.FaultStall, c.config.Clock()) {
			c.sleepUntil(f.At + f.Length)
		}
	}
}

// sleepUntil reports false if the client was closed first.
func (c *Client) sleepUntil(at time.Duration) bool {
	select {
	case <-time.After(at - c.config.Clock()):
		return true
	case <-c.ctx.Done():
		return false
	}
}

func (c *Client) dial(a *client.Attempt) {
	ctx, cancel := context.WithTimeout(c.ctx, c.config.Client.ConnectTimeout)
	a.Cancel = cancel
	c.running.Go(func() {
		defer cancel()
		err := c.connect(ctx, a)
		// Later attempts are repeated by the state machine.
		for try := 1; try < busyTries && a.Number == 1 && errors.Is(err, transport.ErrBusy) && ctx.Err() == nil; try++ {
			c.sleepUntil(c.config.Clock() + rand.N(busyPause))
			err = c.connect(ctx, a)
		}
		c.failed(a, err)
	})
}

func (c *Client) failed(a *client.Attempt, why error) {
	c.With(func(now time.Duration, core *client.Client) {
		if final, err := classify(why, core.Replica() != nil); c.ctx.Err() == nil {
			a.Failed(now, err, final)
		}
	})
}

// connect dials within ctx, serves the connection, and returns why it ended.
func (c *Client) connect(ctx context.Context, a *client.Attempt) error {
	config := c.dialConfig(a.Number)
	config.Hello = a.Hello
	conn, err := transport.Dial(ctx, c.config.Invite, config)
	if err != nil {
		return err
	}
	c.Traffic.Add(conn)
	c.With(func(now time.Duration, _ *client.Client) { a.Connected(now, conn) })
	if conn.Carrier() == transport.TCP && c.config.Route.Tries(transport.UDP, c.config.Invite) {
		c.running.Go(func() { c.seekUDP(conn, a.Number) })
	}
	return conn.Serve(receiver{c, a})
}

// dialConfig gives each dial, by its number, an emulated fate of its own.
func (c *Client) dialConfig(number int) transport.DialConfig {
	config := transport.DialConfig{Version: c.config.Client.Schema.WireVersion(), Route: c.config.Route, Tap: c.config.Tap}
	if c.config.Emulation != nil {
		emulation := *c.config.Emulation
		emulation.Seed += uint64(number) << 32
		config.Emulation = &emulation
	}
	if c.config.Socket != nil {
		config.Socket = c.config.Socket()
	}
	return config
}

// classify says whether dialling again is of no use, and puts the error in the client's terms.
func classify(err error, hasPlayed bool) (final bool, named error) {
	if closed, ok := errors.AsType[*transport.ClosedError](err); ok {
		return true, &client.ClosedError{Code: protocol.CloseCode(closed.Code), Reason: closed.Reason}
	}
	final = errors.Is(err, transport.ErrWrongKey) || errors.Is(err, transport.ErrWrongSecret) || errors.Is(err, transport.ErrVersion)
	if final && hasPlayed {
		err = fmt.Errorf("the host has restarted, and %w", err)
	}
	return final, err
}

// WithAddressHint adds, to the error of a dial that reached no host, what to do if its TCP port is closed or its address private.
func WithAddressHint(err error, invite transport.Invite, route transport.Route) error {
	direct := invite.URL == "" && route.Via == nil
	if errors.Is(err, syscall.ECONNREFUSED) && direct && !route.Tries(transport.UDP, invite) {
		return fmt.Errorf("%w (check that the host is running, and not with --tcp=false; --carrier udp needs no TCP port)", err)
	}
	if errors.Is(err, transport.ErrUnreachable) && direct && transport.IsPrivate(invite.Address) {
		return fmt.Errorf("%w (it is a private address: from another network, start the host with --advertise, or give its public one with --address)", err)
	}
	return err
}

type receiver struct {
	client  *Client
	attempt *client.Attempt
}

func (r receiver) Datagram(b []byte) {
	r.client.With(func(now time.Duration, _ *client.Client) { r.attempt.ReceiveDatagram(now, b) })
}

func (r receiver) Message(b []byte) {
	r.client.With(func(now time.Duration, _ *client.Client) { r.attempt.ReceiveMessage(now, b) })
}
