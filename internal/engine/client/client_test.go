package client_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
)

// deafLine takes everything and carries nothing.
type deafLine struct{}

func (deafLine) SendDatagram([]byte)      {}
func (deafLine) Send([]byte)              {}
func (deafLine) Budget(time.Duration) int { return protocol.MaxDatagram }
func (deafLine) Close(uint8, string)      {}

// Package sim has the tests that need a host.
func TestAHostThatSendsNoSnapshotIsGivenUpOn(t *testing.T) {
	bareHeader := []byte{0x09, 0x80, 0x4c, 0x99, 0x01}
	for datagrams, limit := range map[bool]time.Duration{false: 5 * time.Second, true: 30 * time.Second} {
		var attempt *client.Attempt
		c := client.New(0, client.Config{
			Schema:         testgame.Schema(45, 2),
			ConnectTimeout: 5 * time.Second, PeerTimeout: 30 * time.Second,
			Dial: func(a *client.Attempt) { attempt = a }, Observe: func(protocol.Event) {},
		})
		c.Advance(0)
		attempt.Connected(0, deafLine{})
		var now time.Duration
		for ; c.Err() == nil && now < time.Hour; c.Advance(now) {
			if now = c.Deadline(); datagrams {
				attempt.ReceiveDatagram(now, bareHeader)
			}
		}
		if !errors.Is(c.Err(), client.ErrNoSnapshot) || (now-limit).Abs() > time.Second {
			t.Errorf("after %v: %v; want to give up after %v", now, c.Err(), limit)
		}
	}
}

func TestAFirstConnectionThatAStrayDialSupersedesIsDialledAgain(t *testing.T) {
	var attempts []*client.Attempt
	c := client.New(0, client.Config{
		Schema:         testgame.Schema(45, 2),
		ConnectTimeout: 10 * time.Second, PeerTimeout: 30 * time.Second,
		Dial: func(a *client.Attempt) { attempts = append(attempts, a) }, Observe: func(protocol.Event) {},
	})
	c.Advance(0)
	attempts[0].Connected(0, deafLine{})
	var now time.Duration
	for len(attempts) < 2 && c.Err() == nil {
		now = c.Deadline()
		c.Advance(now)
	}
	attempts[1].Connected(now, deafLine{})
	for _, a := range attempts[:2] {
		a.Failed(now, &client.ClosedError{Code: protocol.CloseSuperseded}, true)
	}
	if c.Err() != nil || len(attempts) != 3 {
		t.Errorf("%d dials, and the error %v", len(attempts), c.Err())
	}
}

func TestAClientSaysWhatItsConfigLacks(t *testing.T) {
	botless := testgame.Game(45, 2)
	botless.NewBot = nil
	for want, config := range map[string]client.Config{"Schema": {}, "NewBot": {Schema: testgame.MustDefine(botless), Bot: true}} {
		config.Dial = func(*client.Attempt) { t.Errorf("it dialled with no %s", want) }
		c := client.New(0, config)
		c.Advance(0)
		if err := c.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
