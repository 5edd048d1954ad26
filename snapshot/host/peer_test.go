package host_test

import (
	"bytes"
	"testing"
	"time"

	"ghostfire/snapshot/admission"
	"ghostfire/snapshot/host"
	"ghostfire/world"
)

func TestFloodingGainsNoSpeedAndEndsTheConnection(t *testing.T) {
	r := newRig(t, nil)
	honest, flooder := r.join(hello{Name: "a", Room: "1"}), r.join(hello{Name: "b", Room: "2"})
	flooder.echo = func(b []byte) {
		for range 12 {
			flooder.peer.ReceiveDatagram(r.now, b)
		}
	}
	r.run(100 * time.Millisecond)
	start := honest.ship().Pos
	honest.replica.Steer(world.Intent{Move: world.Up})
	flooder.replica.Steer(world.Intent{Move: world.Up})
	r.run(time.Second)
	if at := flooder.ship().Pos; at == start || at.Y < honest.ship().Pos.Y {
		t.Errorf("from %v the flooder got to %v, and the other player to %v", start, at, honest.ship().Pos)
	}
	r.run(3 * time.Second)
	flooder.wantClosed(admission.Misbehaved, "more than 135 datagrams a second")
	honest.wantPlace(1, 0)
}

func TestAWatchersInputsDoNothing(t *testing.T) {
	r := newRig(t, nil)
	r.join(hello{Name: "a", Room: "den"})
	r.join(hello{Name: "b", Room: "den"})
	watcher, elsewhere := r.join(hello{Name: "w", Room: "den", Watch: true}), r.join(hello{Name: "c"})
	// The datagrams of a player who joined on the same tick are valid from the watcher too.
	watcher.silent, elsewhere.echo = true, func(b []byte) { watcher.peer.ReceiveDatagram(r.now, b) }
	r.run(100 * time.Millisecond)
	before, start := r.frames[1].Ships, elsewhere.ship().Pos
	elsewhere.replica.Steer(world.Intent{Move: world.Up, Burst: true, Laser: true})
	r.run(time.Second)
	if watcher.wantPlace(1, world.NoSeat); elsewhere.ship().Pos == start {
		t.Fatal("the inputs moved no ship even for a player")
	}
	for seat, ship := range r.frames[1].Ships {
		if ship.Pos != before[seat].Pos || ship.Presses != before[seat].Presses {
			t.Errorf("a ship went from %+v to %+v", before[seat], ship)
		}
	}
}

func TestAnAckOfSomethingNeverSentClosesThatPeer(t *testing.T) {
	r := newRig(t, nil)
	early := r.join(hello{Name: "a"})
	var ack []byte
	early.echo = func(b []byte) { ack = bytes.Clone(b) }
	r.run(time.Second)
	late := r.join(hello{Name: "b"})
	r.run(100 * time.Millisecond)
	late.peer.ReceiveDatagram(r.now, ack)
	late.wantClosed(admission.Misbehaved, "an ack of something never sent")
	early.wantPlace(1, 0)
}

// doomed is a game that panics on one tick.
type doomed struct {
	*world.Game
	at world.Tick
}

func (d doomed) Step(inputs [world.Seats]world.Input) {
	if d.Frame().Tick == d.at {
		panic("a bug in the rules")
	}
	d.Game.Step(inputs)
}

func TestAPanicEndsItsRoomOnly(t *testing.T) {
	at := world.Tick(10)
	r := newRig(t, func(c *host.Config) {
		c.NewSource = func() host.Source { return doomed{world.NewGame(c.Game, 0), at} }
	})
	a, b := r.join(hello{Name: "a"}), r.join(hello{Name: "b"})
	at = -1
	other := r.join(hello{Name: "c"})
	r.run(time.Second)
	a.wantClosed(admission.RoomEnded, "the room has failed")
	b.wantClosed(admission.RoomEnded, "the room has failed")
	if r.wantCensus(host.Census{Rooms: 1, Players: 1}); len(r.failed) != 1 || other.datagrams < world.TickRate-1 {
		t.Errorf("the panics were %v, and the other room sent %d updates", r.failed, other.datagrams)
	}
}
