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

// rig is a host whose clients are replicas at the other end of lines with no delay.
type rig struct {
	*host.Host
	t      *testing.T
	schema *protocol.Schema
	now    time.Duration
	guests []*guest
	joined host.Source
	frames map[int]*protocol.Frame // by room
	failed []any
}

func newRig(t *testing.T, amend func(*host.Config)) *rig {
	r := &rig{t: t, frames: map[int]*protocol.Frame{}}
	config := host.Config{
		Name: "this host", Schema: testgame.Schema(tickRate, seats), Setup: model.Setup{Entities: 5, Seed: 1},
		SeatHold: seatHold, Limits: host.DefaultLimits(), Observe: r.observe,
	}
	if amend != nil {
		amend(&config)
	}
	h, err := host.New(config)
	if err != nil {
		t.Fatal(err)
	}
	r.Host, r.schema = h, config.Schema
	return r
}

func (r *rig) observe(who *host.Source, event protocol.Event) {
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

// join gives a hello with no token the one that goes with its name.
func (r *rig) join(hello protocol.Hello) *guest {
	if hello.Token == "" {
		hello.Token = tokenOf(hello.Name)
	}
	return r.greet(hello.Encode())
}

func (r *rig) greet(hello []byte) *guest {
	g := &guest{rig: r}
	g.replica = client.NewReplica(r.schema, uplink{g}, func(protocol.Event) {})
	if g.peer = r.Join(r.now, g, hello); g.peer != nil {
		g.Source, r.guests = r.joined, append(r.guests, g)
	}
	return g
}

func (r *rig) run(length time.Duration) {
	for end := r.now + length; r.now < end; {
		r.now = min(r.Deadline(), r.now+time.Millisecond)
		r.Advance(r.now)
		for _, g := range r.guests {
			if !g.silent && !g.closed {
				if err := g.replica.Advance(r.now); err != nil {
					r.t.Fatal(err)
				}
			}
		}
	}
}

func (r *rig) wantCensus(want host.Counts) {
	r.t.Helper()
	got := r.Counts()
	if got.Entities = 0; got != want {
		r.t.Errorf("the host holds %+v, want %+v", got, want)
	}
}

// guest is a client, and the host's line to it.
type guest struct {
	host.Source
	rig     *rig
	peer    *host.Peer
	replica *client.Replica
	silent  bool
	// echo, if set, gets each datagram that the client sends.
	echo func([]byte)

	datagrams int
	closed    bool
	code      protocol.CloseCode
	reason    string
}

func (g *guest) Budget(time.Duration) int { return 10_000 }
func (g *guest) Backlog() int             { return 0 }
func (g *guest) SendOnNewStream(b []byte) { g.Send(b) }

func (g *guest) Send(b []byte) {
	if err := g.replica.ReceiveMessage(g.rig.now, bytes.Clone(b)); err != nil {
		g.rig.t.Error(err)
	}
}

func (g *guest) SendDatagram(b []byte) {
	g.datagrams++
	if err := g.replica.ReceiveDatagram(g.rig.now, bytes.Clone(b)); err != nil {
		g.rig.t.Error(err)
	}
}

func (g *guest) Close(code uint8, reason string) {
	g.closed, g.code, g.reason = true, protocol.CloseCode(code), reason
}

func (g *guest) walker() testgame.Walker {
	return g.rig.frames[g.Room].Avatars[g.Seat].(testgame.Walker)
}

func (g *guest) wantPlace(room int, seat model.Seat) {
	g.rig.t.Helper()
	if g.closed || g.Room != room || g.Seat != seat {
		g.rig.t.Errorf("got room %d, seat %d and the reason %q; want room %d, seat %d", g.Room, g.Seat, g.reason, room, seat)
	}
}

func (g *guest) wantClosed(code protocol.CloseCode, reason string) {
	g.rig.t.Helper()
	if !g.closed || g.code != code || !strings.Contains(g.reason, reason) {
		g.rig.t.Errorf("closed is %v, with code %d and %q; want code %d and %q", g.closed, g.code, g.reason, code, reason)
	}
}

type uplink struct{ *guest }

func (u uplink) Send(b []byte) { u.peer.ReceiveMessage(b) }

func (u uplink) SendDatagram(b []byte) {
	if u.peer.ReceiveDatagram(u.rig.now, b); u.echo != nil {
		u.echo(b)
	}
}
