package client_test

import (
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
)

// dialer is a client whose dials the test answers.
type dialer struct {
	*client.Client
	t        *testing.T
	schema   *protocol.Schema
	now      time.Duration
	attempts []*client.Attempt
}

func newDialer(t *testing.T) *dialer {
	d := &dialer{t: t, schema: testgame.Schema(45, 2)}
	d.Client = client.New(0, client.Config{
		Schema: d.schema, ConnectTimeout: time.Hour, PeerTimeout: time.Hour,
		Dial: func(a *client.Attempt) { d.attempts = append(d.attempts, a) },
	})
	return d
}

// nextDial lets time pass until the client dials.
func (d *dialer) nextDial() *client.Attempt {
	d.t.Helper()
	for count := len(d.attempts); len(d.attempts) == count; d.Advance(d.now) {
		if d.Err() != nil {
			d.t.Fatalf("the client gave up: %v", d.Err())
		}
		d.now += 10 * time.Millisecond
	}
	return d.attempts[len(d.attempts)-1]
}

// admit connects an attempt and gives it a snapshot.
func (d *dialer) admit(a *client.Attempt) {
	d.t.Helper()
	settings, err := d.schema.Profile(protocol.DefaultProfile)
	if err != nil {
		d.t.Fatal(err)
	}
	a.Connected(d.now, deafLine{})
	sender := host.NewSender(d.schema, protocol.Welcome{Host: "h", Settings: settings}, downlink{d: d, attempt: a}, func(protocol.Event) {})
	if err := sender.Step(d.schema.NewWorld(protocol.RoomConfig{Tick: 100}).Frame()); err != nil || d.Replica() == nil {
		d.t.Fatalf("the client took no snapshot: %v, %v", err, d.Err())
	}
}

// downlink passes the host's stream messages to an attempt.
type downlink struct {
	deafLine
	d       *dialer
	attempt *client.Attempt
}

func (downlink) Backlog() int               { return 0 }
func (l downlink) SendOnNewStream(b []byte) { l.attempt.ReceiveMessage(l.d.now, b) }

// Either refusal may be caused by one of the client's own dials, however long ago it dialled.
func TestAClientIsNotThrownOutByItsOwnDials(t *testing.T) {
	superseded := &client.ClosedError{Code: protocol.CloseSuperseded}
	for _, delay := range []time.Duration{0, time.Minute} {
		t.Run("an old dial is refused after "+delay.String(), func(t *testing.T) {
			d := newDialer(t)
			old := d.nextDial()
			old.Connected(d.now, deafLine{})
			d.admit(d.nextDial())
			old.Failed(d.now+delay, superseded, true)
			if d.Err() != nil {
				t.Errorf("the client gave up: %v", d.Err())
			}
		})
		t.Run("an old dial takes the seat after "+delay.String(), func(t *testing.T) {
			d := newDialer(t)
			d.nextDial().Connected(d.now, deafLine{})
			current := d.nextDial()
			d.admit(current)
			d.now += delay
			current.Failed(d.now, superseded, true)
			d.nextDial()
		})
	}
}
