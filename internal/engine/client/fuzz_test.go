package client_test

import (
	"testing"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/enginetest"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
)

// busyPair returns a pair in mid-game, with its next messages sent but not yet delivered.
func busyPair(tb testing.TB, float bool) *enginetest.Pair {
	p := enginetest.NewPair(tb, map[bool]string{false: "predictive", true: "classic"}[float])
	p.Spawn(testgame.ChaserKind)
	p.Run(12)
	p.Spawn(testgame.BossKind).Fields[testgame.PhaseField] = 1
	p.Frame.Entities[1].Health, p.Frame.Entities[1].Fields[testgame.ShieldField] = 30, 3
	p.Frame.Global = testgame.Score{Points: 2}
	p.Frame.Events = []protocol.GameEvent{{Type: testgame.ChimeEvent, Value: testgame.Tone(1)}, {Type: testgame.PuffEvent, Value: testgame.Tone(2)}, {Type: testgame.DimEvent, Projectile: 1, Value: testgame.Tone(3)}}
	p.SpawnFlare(1, 3)
	p.Step()
	p.Advance(0)
	return p
}

// A client treats the host's bytes as untrusted: it either rejects them or keeps rendering and sending valid data.
func FuzzHostMessages(f *testing.F) {
	for _, float := range []bool{false, true} {
		p := busyPair(f, float)
		f.Add(p.Down.Messages[0], p.Down.Datagrams[0], float, false)
		p.Frame.Round++
		p.Step()
		f.Add(p.Down.Messages[0], p.Down.Datagrams[0], float, false)
		f.Add(p.Down.Messages[0], p.Down.Datagrams[0], float, true)
	}
	f.Fuzz(func(t *testing.T, message, datagram []byte, float, fresh bool) {
		p := busyPair(t, float)
		if fresh {
			p.Replica = client.NewReplica(p.Schema, &p.Up, func(protocol.Event) {})
		}
		if len(message) > 0 && p.Replica.ReceiveMessage(p.Now(), message) != nil {
			return
		}
		if p.Replica.ReceiveDatagram(p.Now(), datagram) != nil {
			return
		}
		for range 3 {
			p.Frame.Tick++
			if p.Replica.Advance(p.Now()) != nil {
				return
			}
			for _, s := range p.View().Sprites {
				for i, field := range p.Schema.Fields {
					if s.Fields[i] < field.Min || s.Fields[i] > field.Max {
						t.Fatalf("the view has %+v", s)
					}
				}
			}
		}
		for _, b := range p.Up.Datagrams {
			if len(b) > protocol.MaxDatagram {
				t.Fatalf("the client sent %d bytes", len(b))
			}
		}
	})
}

// FuzzUpdateParts skips the checksum, because a hostile host can compute it but a fuzzer seldom gets it right.
func FuzzUpdateParts(f *testing.F) {
	f.Add(busyPair(f, false).Down.Datagrams[0], false)
	f.Add(busyPair(f, true).Down.Datagrams[0], true)
	f.Fuzz(func(t *testing.T, datagram []byte, float bool) {
		p := busyPair(t, float)
		r := p.Replica
		if !r.ApplyUnchecked(p.Now(), datagram) {
			return
		}
		if r.Advance(p.Now()+testgame.TickRate.Time(2)) != nil {
			return
		}
		if view := p.View(); len(view.Sprites) != 2 {
			t.Fatalf("a datagram changed the entity table: %+v", view.Sprites)
		}
	})
}

func FuzzClientMessages(f *testing.F) {
	f.Add(busyPair(f, false).Up.Datagrams[0], []byte{0x0d})
	f.Fuzz(func(t *testing.T, datagram, request []byte) {
		p := busyPair(t, false)
		_ = p.Sender.ReceiveMessage(request) // a rejected message must change nothing
		if p.Sender.ReceiveDatagram(p.Now(), datagram) != nil {
			return
		}
		for range 3 {
			if in := p.Sender.Input(&p.Frame).(testgame.Push); in < -1 || in > 1 {
				t.Fatalf("the game was given %+v", in)
			}
			p.Step()
		}
	})
}
