// Package enginetest connects a sender to a replica in memory, so that a test controls every frame and every delivery.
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

// fakeConn is a connection that stores what is sent, for a test to deliver, reorder or drop.
type fakeConn struct {
	Datagrams, Messages [][]byte
	budget, Queued      int
}

func (t *fakeConn) SendDatagram(b []byte)    { t.Datagrams = append(t.Datagrams, bytes.Clone(b)) }
func (t *fakeConn) Send(b []byte)            { t.Messages = append(t.Messages, bytes.Clone(b)) }
func (t *fakeConn) SendOnNewStream(b []byte) { t.Messages = [][]byte{bytes.Clone(b)} }
func (t *fakeConn) Budget(time.Duration) int { return t.budget }
func (t *fakeConn) Backlog() int             { return t.Queued }

// Take empties a list of sent datagrams or messages, and returns its contents.
func Take(items *[][]byte) [][]byte {
	taken := *items
	*items = nil
	return taken
}

// Pair is a sender and a replica of testgame.PawnGame, and the frame that the test edits.
type Pair struct {
	tb       testing.TB
	Schema   *protocol.Schema
	Frame    protocol.Frame
	Flares   testgame.Flares  // the host's projectiles
	Scene    testgame.HookLog // the calls to the client's hooks
	Down, Up fakeConn         // host to client, and client to host
	Sender   *host.Sender
	Replica  *client.Replica
	Results  []client.ReceiveResult // of each message that the client received
	Requests []protocol.ResyncCause // the client's snapshot requests
	Changes  int                    // how many field changes the client applied
	Resyncs  int                    // how many resyncs the client confirmed
}

// NewPair returns a pair with the given profile, whose frame has one avatar entity. Nothing has been sent yet.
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
	p.Frame = protocol.Frame{Tick: 100, Avatars: []any{testgame.Pawn{X: 400, Y: 500}, testgame.Pawn{}}, Global: testgame.Score{}, Projectiles: p.Flares}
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

// Now returns the time of the current frame.
func (p *Pair) Now() time.Duration { return testgame.TickRate.Time(p.Frame.Tick) }

// Spawn adds an entity to the frame. The pointer is valid until the next Spawn.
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

// SpawnFlare creates a projectile, which the next step announces.
func (p *Pair) SpawnFlare(id model.ProjectileID, value testgame.Tone) {
	p.Flares[id] = value
	p.Frame.Events = append(p.Frame.Events, testgame.Flare(id, value))
}

// Step advances the frame by one tick, moves every entity except the avatar, and sends the frame. It delivers nothing.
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

// each passes each item to receive, and fails the test on an error.
func (p *Pair) each(items [][]byte, receive func([]byte) error) {
	p.tb.Helper()
	for _, b := range items {
		if err := receive(b); err != nil {
			p.tb.Fatal(err)
		}
	}
}

// DeliverMessages passes stream messages to the client.
func (p *Pair) DeliverMessages(messages [][]byte) {
	p.each(messages, func(b []byte) error { return p.Replica.ReceiveMessage(p.Now(), b) })
}

// DeliverDatagrams passes datagrams to the client.
func (p *Pair) DeliverDatagrams(datagrams [][]byte) {
	p.each(datagrams, func(b []byte) error { return p.Replica.ReceiveDatagram(p.Now(), b) })
}

// Advance runs the client at the given time after the current frame.
func (p *Pair) Advance(after time.Duration) {
	p.tb.Helper()
	if err := p.Replica.Advance(p.Now() + after); err != nil {
		p.tb.Fatal(err)
	}
}

// Answer runs the client, and delivers everything that it sends to the host.
func (p *Pair) Answer() {
	p.Advance(time.Millisecond)
	p.each(Take(&p.Up.Messages), p.Sender.ReceiveMessage)
	p.each(Take(&p.Up.Datagrams), func(b []byte) error { return p.Sender.ReceiveDatagram(p.Now()+time.Millisecond, b) })
}

// Run runs some ticks with no loss or delay.
func (p *Pair) Run(ticks model.Tick) {
	for range ticks {
		p.Step()
		p.Deliver()
	}
}

// Deliver passes everything that the host has sent to the client, and then calls Answer.
func (p *Pair) Deliver() {
	p.DeliverMessages(Take(&p.Down.Messages))
	p.DeliverDatagrams(Take(&p.Down.Datagrams))
	p.Answer()
}

// View returns what the client draws at the time of the current frame.
func (p *Pair) View() *protocol.View {
	var view protocol.View
	p.Replica.Animate(p.Now())
	p.Replica.View(p.Now(), &view)
	return &view
}

// WantError fails the test unless err is an error that contains the given text.
func WantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

// FindSprite returns the view's sprite with the given id, or nil.
func FindSprite(view *protocol.View, id model.EntityID) *model.Sprite {
	for i := range view.Sprites {
		if view.Sprites[i].ID == id {
			return &view.Sprites[i]
		}
	}
	return nil
}
