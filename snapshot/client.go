package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/live"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport"
)

// ClientConfig holds a client's options. Every field has a default.
type ClientConfig struct {
	Name string
	// Room names the room to join. Players who name no room are put in the oldest room with a free seat.
	Room string
	// Watch joins without taking a seat.
	Watch bool
	// PeerTimeout is how long the client tries to reconnect to a silent host. The default is 30 s.
	PeerTimeout time.Duration
}

// Client is a player or a watcher. It reconnects by itself, and is safe for concurrent use.
type Client[I, A, G comparable, L any] struct {
	live   *live.Client
	erased protocol.View
	view   View[I, A, G, L]
}

// Dial joins the game that an invite leads to, and returns once the first snapshot has arrived.
// The context bounds only the joining.
func Dial[I, A, G comparable, L any](ctx context.Context, game Game[I, A, G, L], invite string) (*Client[I, A, G, L], error) {
	return DialWith(ctx, game, invite, ClientConfig{})
}

// DialWith is [Dial] with options.
func DialWith[I, A, G comparable, L any](ctx context.Context, game Game[I, A, G, L], invite string, config ClientConfig) (*Client[I, A, G, L], error) {
	schema, schemaErr := game.Schema(nil)
	parsed, inviteErr := transport.ParseInvite(invite)
	if err := cmp.Or(schemaErr, inviteErr, protocol.CheckName("name", config.Name), protocol.CheckName("room", config.Room)); err != nil {
		return nil, err
	}
	hello := protocol.Hello{Name: config.Name, Room: config.Room, Watch: config.Watch}
	running := live.NewClient(live.ClientConfig{
		Client: client.Config{Schema: schema, Hello: hello, PeerTimeout: config.PeerTimeout}, Invite: parsed,
	})
	running.Start()
	if err := running.AwaitJoin(ctx); err != nil {
		running.Close(true)
		return nil, err
	}
	return game.WrapClient(running), nil
}

// WrapClient gives the game's types to one of the engine's running clients. It is for package lab; a game calls [Dial].
func (Game[I, A, G, L]) WrapClient(running *live.Client) *Client[I, A, G, L] {
	return &Client[I, A, G, L]{live: running}
}

// SetInput sets the input that the player holds from now on.
func (c *Client[I, A, G, L]) SetInput(input I) {
	c.live.With(func(_ time.Duration, core *client.Client) { core.SetInput(input) })
}

// View advances the smoothing to the present, and returns what to draw. The view's slices are valid until the next call.
func (c *Client[I, A, G, L]) View() (view View[I, A, G, L]) {
	c.live.With(func(now time.Duration, core *client.Client) {
		core.Render(now, &c.erased)
		c.view.fill(&c.erased)
		view = c.view
	})
	view.Send = c.Send // the core's function needs the lock
	return view
}

// Send sends the world a reliable message, as [MessageOf] describes. It fails if the client is a watcher or has stopped,
// if too many messages are on their way, or if the message's type or size is wrong.
func (c *Client[I, A, G, L]) Send(message any) (err error) {
	c.live.With(func(_ time.Duration, core *client.Client) { err = core.Send(message) })
	return err
}

// Err returns why the client has stopped for good, or nil while it is playing or reconnecting.
func (c *Client[I, A, G, L]) Err() error { return c.live.Err() }

// Close leaves the game and gives up the seat. It first waits up to four seconds for the host to ack the player's
// messages, and returns an error if any may not have arrived.
func (c *Client[I, A, G, L]) Close() error {
	const maxWait, pollInterval = 4 * time.Second, 10 * time.Millisecond // a full queue takes the host just over 3 s
	var unacked int
	for deadline := time.Now().Add(maxWait); ; time.Sleep(pollInterval) {
		c.live.With(func(_ time.Duration, core *client.Client) { unacked = core.Unacked() })
		if unacked == 0 || c.Err() != nil || time.Now().After(deadline) {
			break
		}
	}
	c.live.Close(true)
	if unacked > 0 {
		return fmt.Errorf("the last %d messages may not have reached the host", unacked)
	}
	return nil
}
