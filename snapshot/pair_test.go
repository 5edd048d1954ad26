package snapshot

import (
	"bytes"
	"testing"
	"time"

	"ghostfire/snapshot/unit"
)

// tray is a Line that keeps what is sent, for a test to deliver as it likes.
type tray struct {
	datagrams, messages [][]byte
	budget, backlog     int
}

func (t *tray) SendDatagram(b []byte)    { t.datagrams = append(t.datagrams, bytes.Clone(b)) }
func (t *tray) Send(b []byte)            { t.messages = append(t.messages, bytes.Clone(b)) }
func (t *tray) SendOnNewStream(b []byte) { t.messages = [][]byte{bytes.Clone(b)} }
func (t *tray) Budget(time.Duration) int { return t.budget }
func (t *tray) Backlog() int             { return t.backlog }

func take(items *[][]byte) [][]byte {
	taken := *items
	*items = nil
	return taken
}

// pair is a sender and a replica, and a frame that the test edits.
type pair struct {
	tb       testing.TB
	schema   *Schema
	frame    Frame
	flares   flares // the host's
	scene    scene
	down, up tray
	sender   *Sender
	replica  *Replica
	fates    []ReceiveResult
	requests []ResyncCause
	changes  int
	healed   int
}

func newPair(tb testing.TB, profile string) *pair {
	return newCustomPair(tb, testGame(), profile, nil)
}

// newCustomPair is like newPair, for a changed game or changed settings.
func newCustomPair(tb testing.TB, game Game, profile string, changes map[string]string) *pair {
	settings, err := Profile(profile, tickRate)
	if err != nil {
		tb.Fatal(err)
	}
	if settings, err = settings.With(changes); err != nil {
		tb.Fatal(err)
	}
	p := &pair{tb: tb, down: tray{budget: 30_000}, up: tray{budget: 100}}
	game.NewHooks = p.scene.hooks
	p.schema, p.flares = MustDefine(game), flares{}
	p.frame = Frame{Tick: 100, Avatars: []any{pawn{400, 500}, pawn{}}, Global: score{}, Projectiles: p.flares}
	p.spawn(pawnKind)
	p.sender = NewSender(p.schema, Welcome{Host: "h", Settings: settings}, &p.down, func(Event) {})
	p.replica = NewReplica(p.schema, &p.up, func(event Event) {
		switch e := event.(type) {
		case *Received:
			p.fates = append(p.fates, e.Result)
		case *ResyncRequested:
			p.requests = append(p.requests, e.Cause)
		case *ResyncConfirmed:
			p.healed++
		case *FieldsChanged:
			p.changes++
		}
	})
	return p
}

func (p *pair) now() time.Duration { return tickRate.Time(p.frame.Tick) }

func (p *pair) spawn(kind int32) *Entity {
	id := unit.EntityID(1)
	if n := len(p.frame.Entities); n > 0 {
		id = p.frame.Entities[n-1].ID + 1
	}
	p.frame.Entities = append(p.frame.Entities, Entity{
		ID: id, Pos: unit.Point{X: 100, Y: 200}, Health: 40, Fields: Fields{kindField: kind, maxHealthField: 40},
	})
	return &p.frame.Entities[len(p.frame.Entities)-1]
}

// light opens a subject on the next step.
func (p *pair) light(id ProjectileID, value tone) {
	p.flares[id] = value
	p.frame.Events = append(p.frame.Events, flare(id, value))
}

// step has the host send the next frame, in which all but the avatar have moved.
func (p *pair) step() {
	p.frame.Tick++
	for i := 1; i < len(p.frame.Entities); i++ {
		p.frame.Entities[i].Pos.X += 2.5
	}
	p.send()
	p.frame.Kills, p.frame.Events = nil, nil
}

func (p *pair) send() {
	p.tb.Helper()
	if err := p.schema.CheckFrame(&p.frame); err != nil {
		p.tb.Fatal(err)
	}
	if err := p.sender.Step(&p.frame); err != nil {
		p.tb.Fatal(err)
	}
}

func (p *pair) each(items [][]byte, receive func([]byte) error) {
	p.tb.Helper()
	for _, b := range items {
		if err := receive(b); err != nil {
			p.tb.Fatal(err)
		}
	}
}

func (p *pair) deliverMessages(messages [][]byte) {
	p.each(messages, func(b []byte) error { return p.replica.ReceiveMessage(p.now(), b) })
}

func (p *pair) deliverDatagrams(datagrams [][]byte) {
	p.each(datagrams, func(b []byte) error { return p.replica.ReceiveDatagram(p.now(), b) })
}

// advance has the client act so long after the frame.
func (p *pair) advance(after time.Duration) {
	p.tb.Helper()
	if err := p.replica.Advance(p.now() + after); err != nil {
		p.tb.Fatal(err)
	}
}

func (p *pair) answer() {
	p.advance(time.Millisecond)
	p.each(take(&p.up.messages), p.sender.ReceiveMessage)
	p.each(take(&p.up.datagrams), func(b []byte) error { return p.sender.ReceiveDatagram(p.now()+time.Millisecond, b) })
}

// run lets ticks pass on a perfect link.
func (p *pair) run(ticks unit.Tick) {
	for range ticks {
		p.step()
		p.deliver()
	}
}

func (p *pair) deliver() {
	p.deliverMessages(take(&p.down.messages))
	p.deliverDatagrams(take(&p.down.datagrams))
	p.answer()
}

func (p *pair) view() *View {
	var view View
	p.replica.Animate(p.now())
	p.replica.View(p.now(), &view)
	return &view
}
