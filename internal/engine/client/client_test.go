package client_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
)

// discardConn is a connection that discards everything sent on it.
type discardConn struct{}

func (discardConn) SendDatagram([]byte)      {}
func (discardConn) Send([]byte)              {}
func (discardConn) Budget(time.Duration) int { return protocol.MaxDatagram }
func (discardConn) Close(uint8, string)      {}

// Datagrams alone extend the wait from ConnectTimeout to PeerTimeout, but no further.
func TestClientTimesOutWithoutSnapshot(t *testing.T) {
	keepalive := []byte{0x09, 0x80, 0x4c, 0x99, 0x01}
	for datagrams, limit := range map[bool]time.Duration{false: 5 * time.Second, true: 30 * time.Second} {
		var attempt *client.Attempt
		c := client.New(0, client.Config{
			Schema:         testgame.Schema(45, 2),
			ConnectTimeout: 5 * time.Second, PeerTimeout: 30 * time.Second,
			Dial: func(a *client.Attempt) { attempt = a }, Observe: func(protocol.Event) {},
		})
		c.Advance(0)
		attempt.Connected(0, discardConn{})
		var now time.Duration
		for ; c.Err() == nil && now < time.Hour; c.Advance(now) {
			if now = c.Deadline(); datagrams {
				attempt.ReceiveDatagram(now, keepalive)
			}
		}
		if !errors.Is(c.Err(), client.ErrNoSnapshot) || (now-limit).Abs() > time.Second {
			t.Errorf("after %v: %v; want to give up after %v", now, c.Err(), limit)
		}
	}
}

func TestClientRedialsWhenItsFirstConnectionsAreSuperseded(t *testing.T) {
	var attempts []*client.Attempt
	c := client.New(0, client.Config{
		Schema:         testgame.Schema(45, 2),
		ConnectTimeout: 10 * time.Second, PeerTimeout: 30 * time.Second,
		Dial: func(a *client.Attempt) { attempts = append(attempts, a) }, Observe: func(protocol.Event) {},
	})
	c.Advance(0)
	attempts[0].Connected(0, discardConn{})
	var now time.Duration
	for len(attempts) < 2 && c.Err() == nil {
		now = c.Deadline()
		c.Advance(now)
	}
	attempts[1].Connected(now, discardConn{})
	for _, a := range attempts[:2] {
		a.Failed(now, &client.ClosedError{Code: protocol.CloseSuperseded}, true)
	}
	if c.Err() != nil || len(attempts) != 3 {
		t.Errorf("got %d dials and error %v, want 3 dials and no error", len(attempts), c.Err())
	}
}

func TestBotClientFailsIfTheGameHasNoBot(t *testing.T) {
	noBot := testgame.Game(45, 2)
	noBot.NewBot = nil
	c := client.New(0, client.Config{
		Schema: testgame.MustDefine(noBot), Bot: true,
		Dial: func(*client.Attempt) { t.Error("the client dialled") },
	})
	c.Advance(0)
	if err := c.Err(); err == nil || !strings.Contains(err.Error(), "NewBot") {
		t.Errorf("got %v, want an error that names NewBot", err)
	}
}

// testClient is a client whose dials are completed by the test.
type testClient struct {
	*client.Client
	t        *testing.T
	schema   *protocol.Schema
	now      time.Duration
	attempts []*client.Attempt
}

func newTestClient(t *testing.T) *testClient {
	d := &testClient{t: t, schema: testgame.Schema(45, 2)}
	d.Client = client.New(0, client.Config{
		Schema: d.schema, ConnectTimeout: time.Hour, PeerTimeout: time.Hour,
		Dial: func(a *client.Attempt) { d.attempts = append(d.attempts, a) },
	})
	return d
}

// nextDial lets time pass until the client dials.
func (d *testClient) nextDial() *client.Attempt {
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
func (d *testClient) admit(a *client.Attempt) {
	d.t.Helper()
	settings, err := d.schema.Profile(protocol.DefaultProfile)
	if err != nil {
		d.t.Fatal(err)
	}
	a.Connected(d.now, discardConn{})
	sender := host.NewSender(d.schema, protocol.Welcome{Host: "h", Settings: settings}, downlink{d: d, attempt: a}, func(protocol.Event) {})
	if err := sender.Step(d.schema.NewWorld(protocol.RoomConfig{Tick: 100}).Frame()); err != nil || d.Replica() == nil {
		d.t.Fatalf("the client took no snapshot: %v, %v", err, d.Err())
	}
}

// downlink passes the host's stream messages to an attempt.
type downlink struct {
	discardConn
	d       *testClient
	attempt *client.Attempt
}

func (downlink) Backlog() int               { return 0 }
func (l downlink) SendOnNewStream(b []byte) { l.attempt.ReceiveMessage(l.d.now, b) }

// Either refusal may be caused by one of the client's own dials, however long ago it dialled.
func TestClientSurvivesBeingSupersededByItsOwnDial(t *testing.T) {
	superseded := &client.ClosedError{Code: protocol.CloseSuperseded}
	for _, delay := range []time.Duration{0, time.Minute} {
		t.Run("an old dial is refused after "+delay.String(), func(t *testing.T) {
			d := newTestClient(t)
			old := d.nextDial()
			old.Connected(d.now, discardConn{})
			d.admit(d.nextDial())
			old.Failed(d.now+delay, superseded, true)
			if d.Err() != nil {
				t.Errorf("the client gave up: %v", d.Err())
			}
		})
		t.Run("an old dial takes the seat after "+delay.String(), func(t *testing.T) {
			d := newTestClient(t)
			d.nextDial().Connected(d.now, discardConn{})
			current := d.nextDial()
			d.admit(current)
			d.now += delay
			current.Failed(d.now, superseded, true)
			d.nextDial()
		})
	}
}
