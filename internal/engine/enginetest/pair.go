package enginetest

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

// fakeConn is a Line that keeps what is sent, for a test to deliver as it likes.
type fakeConn struct {
	Datagrams, Messages [][]byte
	budget, Queued      int
}

func (t *fakeConn) SendDatagram(b []byte)    { t.Datagrams = append(t.Datagrams, bytes.Clone(b)) }
func (t *fakeConn) Send(b []byte)            { t.Messages = append(t.Messages, bytes.Clone(b)) }
func (t *fakeConn) SendOnNewStream(b []byte) { t.Messages = [][]byte{bytes.Clone(b)} }
func (t *fakeConn) Budget(time.Duration) int { return t.budget }
func (t *fakeConn) Backlog() int             { return t.Queued }

func Take(items *[][]byte) [][]byte {
	taken := *items
	*items = nil
	return taken
}

// Pair is a sender and a replica, and a frame that the test edits.
type Pair struct {
	tb       testing.TB
	Schema   *protocol.Schema
	Frame    protocol.Frame
	Flares   testgame.Flares // the host's
	Scene    testgame.HookLog
	Down, Up fakeConn
	Sender   *host.Sender
	Replica  *client.Replica
	Results  []client.ReceiveResult
	Requests []protocol.ResyncCause
	Changes  int
	Resyncs  int
}

func NewPair(tb testing.TB, profile string) *Pair {
	return NewCustomPair(tb, testgame.PawnGame(), profile, nil)
}

// NewCustomPair is like NewPair, for a changed game or changed settings.
func NewCustomPair(tb testing.TB, game protocol.Game, profile string, changes map[string]string) *Pair {
	settings, err := protocol.Profile(profile, testgame.TickRate)
	if err != nil {
		tb.Fatal(err)
	}
	if settings, err = settings.With(changes); err != nil {
		tb.Fatal(err)
	}
	p := &Pair{tb: tb, Down: fakeConn{budget: 30_000}, Up: fakeConn{budget: 100}}
	game.NewHooks = p.Scene.Hooks
	p.Schema, p.Flares = testgame.MustDefine(game), testgame.Flares{}
	p.Frame = protocol.Frame{Tick: 100, Avatars: []any{testgame.Pawn{400, 500}, testgame.Pawn{}}, Global: testgame.Score{}, Projectiles: p.Flares}
	p.Spawn(testgame.PawnKind)
	p.Sender = host.NewSender(p.Schema, protocol.Welcome{Host: "h", Settings: settings}, &p.Down, func(protocol.Event) {})
	p.Replica = client.NewReplica(p.Schema, &p.Up, func(event protocol.Event) {
		switch e := event.(type) {
		case *client.Received:
			p.Results = append(p.Results, e.Result)
		case *client.ResyncRequested:
			p.Requests = append(p.Requests, e.Cause)
		case *client.ResyncConfirmed:
			p.Resyncs++
		case *client.FieldsChanged:
			p.Changes++
		}
	})
	return p
}

func (p *Pair) Now() time.Duration { return testgame.TickRate.Time(p.Frame.Tick) }

func (p *Pair) Spawn(kind int32) *model.Entity {
	id := model.EntityID(1)
	if n := len(p.Frame.Entities); n > 0 {
		id = p.Frame.Entities[n-1].ID + 1
	}
	p.Frame.Entities = append(p.Frame.Entities, model.Entity{
		ID: id, Pos: model.Point{X: 100, Y: 200}, Health: 40, Fields: model.Fields{testgame.KindField: kind, testgame.MaxHealthField: 40},
	})
	return &p.Frame.Entities[len(p.Frame.Entities)-1]
}

// SpawnFlare opens a subject on the next step.
func (p *Pair) SpawnFlare(id model.ProjectileID, value testgame.Tone) {
	p.Flares[id] = value
	p.Frame.Events = append(p.Frame.Events, testgame.Flare(id, value))
}

// Step has the host send the next frame, in which all but the avatar have moved.
func (p *Pair) Step() {
	p.Frame.Tick++
	for i := 1; i < len(p.Frame.Entities); i++ {
		p.Frame.Entities[i].Pos.X += 2.5
	}
	p.sendFrame()
	p.Frame.Kills, p.Frame.Events = nil, nil
}

func (p *Pair) sendFrame() {
	p.tb.Helper()
	if err := p.Schema.CheckFrame(&p.Frame); err != nil {
		p.tb.Fatal(err)
	}
	if err := p.Sender.Step(&p.Frame); err != nil {
		p.tb.Fatal(err)
	}
}

func (p *Pair) each(items [][]byte, receive func([]byte) error) {
	p.tb.Helper()
	for _, b := range items {
		if err := receive(b); err != nil {
			p.tb.Fatal(err)
		}
	}
}

func (p *Pair) DeliverMessages(messages [][]byte) {
	p.each(messages, func(b []byte) error { return p.Replica.ReceiveMessage(p.Now(), b) })
}

func (p *Pair) DeliverDatagrams(datagrams [][]byte) {
	p.each(datagrams, func(b []byte) error { return p.Replica.ReceiveDatagram(p.Now(), b) })
}

// Advance has the client act so long after the frame.
func (p *Pair) Advance(after time.Duration) {
	p.tb.Helper()
	if err := p.Replica.Advance(p.Now() + after); err != nil {
		p.tb.Fatal(err)
	}
}

func (p *Pair) Answer() {
	p.Advance(time.Millisecond)
	p.each(Take(&p.Up.Messages), p.Sender.ReceiveMessage)
	p.each(Take(&p.Up.Datagrams), func(b []byte) error { return p.Sender.ReceiveDatagram(p.Now()+time.Millisecond, b) })
}

// Run lets ticks pass on a perfect link.
func (p *Pair) Run(ticks model.Tick) {
	for range ticks {
		p.Step()
		p.Deliver()
	}
}

func (p *Pair) Deliver() {
	p.DeliverMessages(Take(&p.Down.Messages))
	p.DeliverDatagrams(Take(&p.Down.Datagrams))
	p.Answer()
}

func (p *Pair) View() *protocol.View {
	var view protocol.View
	p.Replica.Animate(p.Now())
	p.Replica.View(p.Now(), &view)
	return &view
}

func WantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}
