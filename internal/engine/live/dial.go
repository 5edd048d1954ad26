package live

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

const (
	// A host at its connection limit refuses a client after the handshake, but may have room a moment later.
	maxBusyTries = 4
	maxBusyPause = 200 * time.Millisecond
	// A client on TCP probes for UDP every few seconds. Each probe costs a few packets.
	probePause   = 2 * time.Second
	probeTimeout = 2 * time.Second
)

// dial starts a goroutine that makes one connection attempt, serves the connection, and reports how it ended. If the
// host is busy, the client's first attempt is tried again a few times, after random pauses.
func (c *Client) dial(attempt *client.Attempt) {
	ctx, cancel := context.WithTimeout(c.ctx, c.config.Client.ConnectTimeout)
	attempt.Cancel = cancel
	c.goroutines.Go(func() {
		defer cancel()
		err := c.connect(ctx, attempt)
		// Retry only the first attempt. The state machine repeats later attempts by itself.
		for try := 1; try < maxBusyTries && attempt.Number == 1 && errors.Is(err, transport.ErrBusy) && ctx.Err() == nil; try++ {
			c.sleepUntil(c.config.Clock() + rand.N(maxBusyPause))
			err = c.connect(ctx, attempt)
		}
		c.reportFailure(attempt, err)
	})
}

// connect dials, serves the connection until it ends, and returns the reason. If the connection uses TCP and UDP is
// allowed, it keeps trying UDP in the background. The context limits only the dial.
func (c *Client) connect(ctx context.Context, attempt *client.Attempt) error {
	config := c.dialConfig(attempt.Number)
	config.Hello = attempt.Hello
	conn, err := transport.Dial(ctx, c.config.Invite, config)
	if err != nil {
		return err
	}
	c.Traffic.Add(conn)
	c.With(func(now time.Duration, _ *client.Client) { attempt.Connected(now, conn) })
	if conn.Carrier() == transport.TCP && c.config.Route.Tries(transport.UDP, c.config.Invite) {
		c.goroutines.Go(func() { c.probeUDP(conn, attempt.Number) })
	}
	return conn.Serve(receiver{c, attempt})
}

// dialConfig returns the transport's config for the dial with the given number. Each dial
// gets its own emulation seed, so that a redial does not lose exactly the same packets again.
func (c *Client) dialConfig(number int) transport.DialConfig {
	config := transport.DialConfig{Version: c.config.Client.Schema.WireVersion(), Route: c.config.Route, Tap: c.config.Tap}
	if c.config.Emulation != nil {
		emulation := *c.config.Emulation
		const seedsPerDial = 1 << 32 // leaves the lower bits to the caller's seed
		emulation.Seed += uint64(number) * seedsPerDial
		config.Emulation = &emulation
	}
	if c.config.Socket != nil {
		config.Socket = c.config.Socket()
	}
	return config
}

// reportFailure tells the state machine that an attempt ended with a transport error, and whether dialling again could help.
func (c *Client) reportFailure(attempt *client.Attempt, err error) {
	c.With(func(now time.Duration, core *client.Client) {
		if c.ctx.Err() != nil {
			return // Close caused the error
		}
		permanent := errors.Is(err, transport.ErrWrongKey) || errors.Is(err, transport.ErrWrongSecret) || errors.Is(err, transport.ErrVersion)
		if closed, ok := errors.AsType[*transport.ClosedError](err); ok {
			err = &client.ClosedError{Code: protocol.CloseCode(closed.Code), Reason: closed.Reason}
		} else if permanent && core.Replica() != nil {
			// The client has joined before, so the host's key, secret or version must have changed.
			err = fmt.Errorf("the host has restarted, and %w", err)
		}
		attempt.Failed(now, err, permanent)
	})
}

// probeUDP tries UDP repeatedly, and migrates the client as soon as UDP works. It returns when the TCP connection ends.
func (c *Client) probeUDP(tcp *transport.Conn, dialNumber int) {
	for {
		select {
		case <-tcp.Done():
			return
		case <-c.ctx.Done():
			return
		case <-time.After(probePause):
		}
		dialNumber++
		config := c.dialConfig(dialNumber)
		config.Route.Carrier = transport.UDP
		ctx, cancel := context.WithTimeout(c.ctx, probeTimeout)
		conn, err := transport.Probe(ctx, c.config.Invite, config)
		cancel()
		if err == nil {
			c.migrate(conn)
		}
	}
}

// migrate moves the client from TCP to a new UDP connection, keeping its seat, and serves that connection until it
// ends. It closes the new connection instead if the player is away or the client is reconnecting.
func (c *Client) migrate(conn *transport.Conn) {
	var attempt *client.Attempt
	c.With(func(now time.Duration, core *client.Client) {
		if c.away {
			return
		}
		if attempt = core.Migrate(now); attempt != nil {
			conn.SendGreeting(c.config.Invite, attempt.Hello)
			attempt.Connected(now, conn)
		}
	})
	if attempt == nil {
		conn.Close(uint8(protocol.CloseSuperseded), "")
		<-conn.Done()
		return
	}
	c.Traffic.Add(conn)
	c.reportFailure(attempt, conn.Serve(receiver{c, attempt}))
}

// receiver is a [transport.Handler] that passes what arrives to an attempt, under the client's lock.
type receiver struct {
	client  *Client
	attempt *client.Attempt
}

// Datagram passes a datagram from the host to the client's state machine, under the client's lock.
func (r receiver) Datagram(b []byte) {
	r.client.With(func(now time.Duration, _ *client.Client) { r.attempt.ReceiveDatagram(now, b) })
}

// Message passes a stream message from the host to the client's state machine, under the client's lock.
func (r receiver) Message(b []byte) {
	r.client.With(func(now time.Duration, _ *client.Client) { r.attempt.ReceiveMessage(now, b) })
}

// Traffic sums the statistics of one client's successive connections, on either the client or the host.
// The zero value is ready to use, and it is safe for concurrent use.
type Traffic struct {
	mu      sync.Mutex
	open    []*transport.Conn
	ended   transport.Stats // the sum over the connections that have been removed from open
	carrier transport.Carrier
}

// Add includes a new connection in the totals. The first connection also supplies the handshake time.
func (t *Traffic) Add(conn *transport.Conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.carrier = conn.Carrier()
	if t.ended.Handshake == 0 {
		t.ended.Handshake = conn.Stats().Handshake
	}
	// Keep only the totals of closed connections, so that their memory can be freed.
	t.open = slices.DeleteFunc(t.open, func(old *transport.Conn) bool {
		select {
		case <-old.Done():
			addCounts(&t.ended, old.Stats())
			return true
		default:
			return false
		}
	})
	t.open = append(t.open, conn)
}

// Carrier returns the carrier of the newest connection, or "" if there has been no connection.
func (t *Traffic) Carrier() transport.Carrier {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.carrier
}

// Stats returns the total counts, and the handshake time of the first connection.
func (t *Traffic) Stats() transport.Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	total := t.ended
	for _, conn := range t.open {
		addCounts(&total, conn.Stats())
	}
	return total
}

// addCounts adds the byte and packet counts of s to total.
func addCounts(total *transport.Stats, s transport.Stats) {
	total.BytesSent += s.BytesSent
	total.BytesReceived += s.BytesReceived
	total.PacketsSent += s.PacketsSent
	total.PacketsReceived += s.PacketsReceived
	total.PacketsLost += s.PacketsLost
}
