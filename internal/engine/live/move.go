package live

import (
	"context"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

// A client on TCP looks for UDP every few seconds, at the cost of a few packets each time.
const (
	probePause = 2 * time.Second
	probeTime  = 2 * time.Second
)

// seekUDP moves the client to UDP as soon as that works, unless its connection over TCP ends first.
func (c *Client) seekUDP(overTCP *transport.Conn, number int) {
	for {
		select {
		case <-overTCP.Done():
			return
		case <-c.ctx.Done():
			return
		case <-time.After(probePause):
		}
		number++
		config := c.dialConfig(number)
		config.Route.Carrier = transport.UDP
		ctx, cancel := context.WithTimeout(c.ctx, probeTime)
		conn, err := transport.Probe(ctx, c.config.Invite, config)
		cancel()
		if err == nil {
			c.moveTo(conn)
		}
	}
}

// moveTo resumes the seat on a probe's connection, and serves that until it ends.
func (c *Client) moveTo(conn *transport.Conn) {
	var a *client.Attempt
	c.With(func(now time.Duration, core *client.Client) {
		if c.away {
			return
		}
		if a = core.Migrate(now); a != nil {
			conn.SendGreeting(c.config.Invite, a.Hello)
			a.Connected(now, conn)
		}
	})
	if a == nil {
		conn.Close(uint8(protocol.CloseSuperseded), "")
		<-conn.Done()
		return
	}
	c.Traffic.Add(conn)
	c.failed(a, conn.Serve(receiver{c, a}))
}
