package host_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

const (
	seatHold = 3 * time.Second
	tickRate = 45
	seats    = 2
)

// fixture is a host with test clients, connected without delay or loss.
type fixture struct {
	*host.Host
	t       *testing.T
	schema  *protocol.Schema
	now     time.Duration
	clients []*testClient
	joined  host.Source
	frames  map[int]*protocol.Frame // by room
	failed  []any
}

func newFixture(t *testing.T, configure func(*host.Config)) *fixture {
	r := &fixture{t: t, frames: map[int]*protocol.Frame{}}
	config := host.Config{
		Name: "this host", Schema: testgame.Schema(tickRate, seats), Setup: model.Setup{Entities: 5, Seed: 1},
		SeatHold: seatHold, Limits: host.DefaultLimits(), Observe: r.observe,
	}
	if configure != nil {
		configure(&config)
	}
	h, err := host.New(config)
	if err != nil {
		t.Fatal(err)
	}
	r.Host, r.schema = h, config.Schema
	return r
}

func (r *fixture) observe(who *host.Source, event protocol.Event) {
	switch e := event.(type) {
	case *host.Joined:
		r.joined = *who
	case *host.Stepped:
		r.frames[who.Room] = e.Frame
	case *host.RoomFailed:
		r.failed = append(r.failed, e.Cause)
	}
}

func tokenOf(name string) string { return "the secret token of " + name }

// join connects a client. A hello without a token gets a token derived from its name.
func (r *fixture) join(hello protocol.Hello) *testClient {
	if hello.Token == "" {
		hello.Token = tokenOf(hello.Name)
	}
	hello.Schema = r.schema.Fingerprint
	return r.joinRaw(hello.Encode())
}

func (r *fixture) joinRaw(hello []byte) *testClient {
	c := &testClient{fixture: r}
	c.replica = client.NewReplica(r.schema, uplink{c}, func(protocol.Event) {})
	if c.peer = r.Join(r.now, c, hello); c.peer != nil {
		c.Source, r.clients = r.joined, append(r.clients, c)
	}
	return c
}

func (r *fixture) run(length time.Duration) {
	for end := r.now + length; r.now < end; {
		r.now = min(r.Deadline(), r.now+time.Millisecond)
		r.Advance(r.now)
		for _, c := range r.clients {
			if !c.silent && !c.closed {
				if err := c.replica.Advance(r.now); err != nil {
					r.t.Fatal(err)
				}
			}
		}
	}
}

func (r *fixture) wantCounts(want host.Counts) {
	r.t.Helper()
	got := r.Counts()
	if got.Entities = 0; got != want {
		r.t.Errorf("the host holds %+v, want %+v", got, want)
	}
}

// testClient is a client. It also serves as the host's end of the connection.
type testClient struct {
	host.Source
	fixture *fixture
	peer    *host.Peer
	replica *client.Replica
	silent  bool
	// onSend, if set, gets each datagram that the client sends.
	onSend func([]byte)

	datagrams int
	closed    bool
	code      protocol.CloseCode
	reason    string
}

func (c *testClient) Budget(time.Duration) int { return 10_000 }
func (c *testClient) Backlog() int             { return 0 }
func (c *testClient) SendOnNewStream(b []byte) { c.Send(b) }

func (c *testClient) Send(b []byte) {
	if err := c.replica.ReceiveMessage(c.fixture.now, bytes.Clone(b)); err != nil {
		c.fixture.t.Error(err)
	}
}

func (c *testClient) SendDatagram(b []byte) {
	c.datagrams++
	if err := c.replica.ReceiveDatagram(c.fixture.now, bytes.Clone(b)); err != nil {
		c.fixture.t.Error(err)
	}
}

func (c *testClient) Close(code uint8, reason string) {
	c.closed, c.code, c.reason = true, protocol.CloseCode(code), reason
}

func (c *testClient) walker() testgame.Walker {
	return c.fixture.frames[c.Room].Avatars[c.Seat].(testgame.Walker)
}

func (c *testClient) wantSeat(room int, seat model.Seat) {
	c.fixture.t.Helper()
	if c.closed || c.Room != room || c.Seat != seat {
		c.fixture.t.Errorf("got room %d, seat %d and the reason %q; want room %d, seat %d", c.Room, c.Seat, c.reason, room, seat)
	}
}

func (c *testClient) wantClosed(code protocol.CloseCode, reason string) {
	c.fixture.t.Helper()
	if !c.closed || c.code != code || !strings.Contains(c.reason, reason) {
		c.fixture.t.Errorf("closed is %v, with code %d and %q; want code %d and %q", c.closed, c.code, c.reason, code, reason)
	}
}

// uplink is the client's end of the connection.
type uplink struct{ *testClient }

func (u uplink) Send(b []byte) { u.peer.ReceiveMessage(b) }

func (u uplink) SendDatagram(b []byte) {
	if u.peer.ReceiveDatagram(u.fixture.now, b); u.onSend != nil {
		u.onSend(b)
	}
}
