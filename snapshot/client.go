package snapshot

import (
	"cmp"
	"context"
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
type Client[I, A, G comparable] struct {
	live   *live.Client
	erased protocol.View
	view   View[I, A, G]
}

// Dial joins the game that an invite leads to, and returns once the first snapshot has arrived.
// The context bounds only the joining.
func Dial[I, A, G comparable](ctx context.Context, game Game[I, A, G], invite string) (*Client[I, A, G], error) {
	return DialWith(ctx, game, invite, ClientConfig{})
}

// DialWith is [Dial] with options.
func DialWith[I, A, G comparable](ctx context.Context, game Game[I, A, G], invite string, config ClientConfig) (*Client[I, A, G], error) {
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
	return &Client[I, A, G]{live: running}, nil
}

// SetInput sets the input that the player holds from now on.
func (c *Client[I, A, G]) SetInput(input I) {
	c.live.With(func(_ time.Duration, core *client.Client) { core.SetInput(input) })
}

// View advances the smoothing to the present, and returns what to draw. The view's slices are valid until the next call.
func (c *Client[I, A, G]) View() (view View[I, A, G]) {
	c.live.With(func(now time.Duration, core *client.Client) {
		core.Render(now, &c.erased)
		c.view.fill(&c.erased)
		view = c.view
	})
	return view
}

// Say sends a chat line of up to 120 bytes to the host's world. It sends nothing and reports false if the client is a
// watcher, or if the previous line was sent less than a second ago.
func (c *Client[I, A, G]) Say(line string) (sent bool) {
	c.live.With(func(now time.Duration, core *client.Client) { sent = core.Replica().Say(now, line) })
	return sent
}

// Err returns why the client has stopped for good, or nil while it is playing or reconnecting.
func (c *Client[I, A, G]) Err() error { return c.live.Err() }

// Close leaves the game and gives up the seat.
func (c *Client[I, A, G]) Close() { c.live.Close(true) }
