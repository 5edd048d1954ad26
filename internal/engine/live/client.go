package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"net"
	"sync"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

// awayPollInterval is how often the client checks whether a player who is away has returned.
const awayPollInterval = 20 * time.Millisecond

// ClientConfig describes a client and how it reaches its host.
type ClientConfig struct {
	Client client.Config // NewClient sets Dial
	Invite transport.Invite
	Route  transport.Route
	Tap    transport.Tap
	Clock  Clock // nil means a clock that starts now
	// Emulation, if set, emulates a bad link under each connection.
	Emulation *transport.Emulation
	// Faults are injected into this client at their times on Clock. Outages are left to Emulation.
	Faults measure.FaultPlan
	// Headless makes the client render frames by itself, for the bot and the metrics.
	Headless bool
	// Socket, if set, supplies each connection's socket in place of a UDP socket.
	Socket func() net.PacketConn
	// OnTimerLag, if set, is told how late the client's timer was each time it fires.
	OnTimerLag func(time.Duration)
	// OnPanic, if set, is called when the state machine or its observer panics. The panic then continues.
	OnPanic func()
}

// Client runs a client's state machine in real time. Its methods are safe for concurrent use.
type Client struct {
	Traffic Traffic

	config       ClientConfig
	ctx          context.Context
	cancel       context.CancelFunc
	goroutines   sync.WaitGroup
	joined, done chan struct{}

	mu        sync.Mutex
	core      *client.Client
	eventTime time.Duration
	away      bool
}

// NewClient returns a client that does nothing until Start is called.
func NewClient(config ClientConfig) *Client {
	if config.Clock == nil {
		config.Clock = NewClock()
	}
	config.Client.ConnectTimeout = cmp.Or(config.Client.ConnectTimeout, client.DefaultTimeout)
	config.Client.Hello.Token = cmp.Or(config.Client.Hello.Token, rand.Text())
	c := &Client{config: config, joined: make(chan struct{}), done: make(chan struct{})}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	config.Client.Dial = c.dial
	c.core = client.New(config.Clock(), config.Client)
	return c
}

// Start dials the host, and runs the client in the background until it fails or Close is called. It also schedules each
// test fault, to be injected at its time once the client has joined.
func (c *Client) Start() {
	c.goroutines.Go(c.run)
	for _, fault := range c.config.Faults {
		c.goroutines.Go(func() {
			if c.AwaitJoin(c.ctx) == nil && c.sleepUntil(fault.At) {
				c.With(func(_ time.Duration, core *client.Client) { fault.Inject(core.Replica()) })
			}
		})
	}
}

// AwaitJoin waits for the first snapshot. If the client stops or ctx ends first, it returns the reason.
func (c *Client) AwaitJoin(ctx context.Context) error {
	select {
	case <-c.joined:
		return nil
	case <-c.done:
		return cmp.Or(c.Err(), c.ctx.Err())
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Done returns a channel that is closed when the client has stopped.
func (c *Client) Done() <-chan struct{} { return c.done }

// Err returns the error that stopped the client. It is nil while the client runs, and after a plain Close.
func (c *Client) Err() (err error) {
	c.With(func(_ time.Duration, core *client.Client) { err = core.Err() })
	return err
}

// With calls f with the current time and exclusive access to the client's state machine. While a test fault freezes the
// client, With first waits for that fault to end. If the first snapshot arrives during f, With wakes AwaitJoin.
func (c *Client) With(f func(now time.Duration, core *client.Client)) {
	for _, fault := range c.config.Faults {
		if fault.Kind == measure.FaultStall && fault.Active(c.config.Clock()) {
			c.sleepUntil(fault.End())
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eventTime = c.config.Clock()
	joining := c.core.Replica() == nil // the first snapshot creates the replica
	notifyOnPanic(c.config.OnPanic, func() { f(c.eventTime, c.core) })
	if joining && c.core.Replica() != nil {
		close(c.joined)
	}
}

// SetAway sets whether the player's terminal has stopped responding. While the player is away the
// client neither sends nor dials, so the host holds the seat as it does for any silent client.
func (c *Client) SetAway(away bool) {
	c.With(func(time.Duration, *client.Client) { c.away = away })
}

// EventTime returns the time that was last passed to the state machine. Only the client's observer may call it.
func (c *Client) EventTime() time.Duration { return c.eventTime }

// Close disconnects, and returns when every goroutine has ended. Unless quit is true, the host holds the seat.
func (c *Client) Close(quit bool) {
	c.cancel()
	c.With(func(_ time.Duration, core *client.Client) { core.Leave(quit) })
	c.goroutines.Wait()
}

// WireStats returns the bytes that the client has sent and received over all its connections.
func (c *Client) WireStats() measure.WireStats {
	stats := c.Traffic.Stats()
	return measure.WireStats{Down: stats.BytesReceived, Up: stats.BytesSent, Handshake: stats.Handshake}
}

// run advances the state machine at each of its deadlines, until the client stops. While the player is away it only
// polls. A headless client has no screen to ask for frames, so run also renders its frames, and skips any that it
// missed.
func (c *Client) run() {
	defer close(c.done)
	timer := time.NewTimer(0)
	defer timer.Stop()
	var view protocol.View
	wakeAt := c.config.Clock()
	nextFrameAt := wakeAt
	joined := c.joined
	for failed := false; !failed; {
		select {
		case <-c.ctx.Done():
			return
		case <-joined:
			joined = nil // wake up once, because the first snapshot brings the deadline forward
		case <-timer.C:
			if c.config.OnTimerLag != nil {
				c.config.OnTimerLag(c.config.Clock() - wakeAt)
			}
		}
		// Do the work that is due, and choose when to wake next.
		c.With(func(now time.Duration, core *client.Client) {
			if c.away {
				wakeAt, failed = now+awayPollInterval, core.Err() != nil
				return
			}
			core.Advance(now)
			wakeAt, failed = core.Deadline(), core.Err() != nil
			if !c.config.Headless {
				return
			}
			if now >= nextFrameAt {
				core.Render(now, &view)
				missed := (now - nextFrameAt) / measure.FrameInterval
				nextFrameAt += (missed + 1) * measure.FrameInterval
			}
			wakeAt = min(wakeAt, nextFrameAt)
		})
		timer.Reset(wakeAt - c.config.Clock())
	}
}

// sleepUntil sleeps until a time on the client's clock. It reports false if the client is closed first.
func (c *Client) sleepUntil(at time.Duration) bool {
	select {
	case <-time.After(at - c.config.Clock()):
		return true
	case <-c.ctx.Done():
		return false
	}
}
