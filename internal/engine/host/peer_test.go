package host_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

func TestFloodingGainsNoSpeedAndEndsTheConnection(t *testing.T) {
	r := newFixture(t, nil)
	honest, flooder := r.join(hello{Name: "a", Room: "1"}), r.join(hello{Name: "b", Room: "2"})
	flooder.onSend = func(b []byte) {
		for range 12 {
			flooder.peer.ReceiveDatagram(r.now, b)
		}
	}
	r.run(100 * time.Millisecond)
	start := honest.walker()
	honest.replica.SetInput(testgame.Input(1))
	flooder.replica.SetInput(testgame.Input(1))
	r.run(time.Second)
	if at := flooder.walker(); at == start || at > honest.walker() {
		t.Errorf("from %v the flooder got to %v, and the other player to %v", start, at, honest.walker())
	}
	r.run(3 * time.Second)
	flooder.wantClosed(protocol.CloseMisbehaved, "more than 135 datagrams a second")
	honest.wantSeat(1, 0)
}

func TestAWatchersInputsDoNothing(t *testing.T) {
	r := newFixture(t, nil)
	r.join(hello{Name: "a", Room: "den"})
	r.join(hello{Name: "b", Room: "den"})
	watcher, elsewhere := r.join(hello{Name: "w", Room: "den", Watch: true}), r.join(hello{Name: "c"})
	// The datagrams of a player who joined on the same tick are valid from the watcher too.
	watcher.silent, elsewhere.onSend = true, func(b []byte) { watcher.peer.ReceiveDatagram(r.now, b) }
	r.run(100 * time.Millisecond)
	before, start := slices.Clone(r.frames[1].Avatars), elsewhere.walker()
	elsewhere.replica.SetInput(testgame.Input(1))
	r.run(time.Second)
	if watcher.wantSeat(1, model.NoSeat); elsewhere.walker() == start {
		t.Fatal("the inputs moved no avatar even for a player")
	}
	if after := r.frames[1].Avatars; !slices.Equal(after, before) {
		t.Errorf("the avatars went from %v to %v", before, after)
	}
}

func TestAnAckOfAnUnsentDatagramClosesOnlyThatPeer(t *testing.T) {
	r := newFixture(t, nil)
	early := r.join(hello{Name: "a"})
	var ack []byte
	early.onSend = func(b []byte) { ack = bytes.Clone(b) }
	r.run(time.Second)
	late := r.join(hello{Name: "b"})
	r.run(100 * time.Millisecond)
	late.peer.ReceiveDatagram(r.now, ack)
	late.wantClosed(protocol.CloseMisbehaved, "an ack of a datagram that was never sent")
	early.wantSeat(1, 0)
}
