package shooter

import (
	"testing"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// busyPair returns a pair in mid-game, with its next messages sent but not delivered. Float selects a profile with the
// float codec.
func busyPair(tb testing.TB, float bool) *pair {
	p := newPair(tb, map[bool]string{false: "predictive", true: "classic"}[float])
	p.frame.Ships[0].Flying = true
	p.spawn(world.KindChaser)
	p.run(12)
	p.spawn(world.KindWarden).Phase = 1
	p.frame.Entities[1].Health, p.frame.Entities[1].Shield, p.frame.Round.Wave = 30, 3, 2
	p.frame.Volleys = []world.Volley{{ID: 1, Pattern: world.Fan, Seat: world.NoSeat, Fired: p.frame.Tick + 1}}
	p.frame.Removals = []world.Removal{{Volley: 1, Bullets: 2}}
	p.frame.Lasers = []world.Laser{{Fired: p.frame.Tick, Points: []world.Vec{{}, {X: 900}}}}
	p.step()
	p.advance(0)
	return p
}

// A client must either reject the host's bytes, or keep rendering valid views and sending valid datagrams.
func FuzzHostMessages(f *testing.F) {
	for _, float := range []bool{false, true} {
		p := busyPair(f, float)
		f.Add(p.down.messages[0], p.down.datagrams[0], float, false)
		p.frame.Round.Number++
		p.step()
		f.Add(p.down.messages[0], p.down.datagrams[0], float, false)
		f.Add(p.down.messages[0], p.down.datagrams[0], float, true)
	}
	f.Fuzz(func(t *testing.T, message, datagram []byte, float, fresh bool) {
		p := busyPair(t, float)
		if fresh {
			p.replica = client.NewReplica(Schema, &p.up, func(protocol.Event) {})
		}
		if len(message) > 0 && p.replica.ReceiveMessage(p.now(), message) != nil {
			return
		}
		if p.replica.ReceiveDatagram(p.now(), datagram) != nil {
			return
		}
		for range 3 {
			p.frame.Tick++
			if p.replica.Advance(p.now()) != nil {
				return
			}
			for _, s := range p.view().Sprites {
				if s.Kind < 0 || s.Kind >= world.KindCount || s.Seat < world.NoSeat || s.Seat >= world.Seats {
					t.Fatalf("the view has %+v", s)
				}
			}
		}
		for _, b := range p.up.datagrams {
			if len(b) > protocol.MaxDatagram {
				t.Fatalf("the client sent %d bytes", len(b))
			}
		}
	})
}

func FuzzClientMessages(f *testing.F) {
	f.Add(busyPair(f, false).up.datagrams[0], []byte{0x0d})
	f.Fuzz(func(t *testing.T, datagram, request []byte) {
		p := busyPair(t, false)
		_ = p.sender.ReceiveMessage(request) // a rejected request must change nothing
		if p.sender.ReceiveDatagram(p.now(), datagram) != nil {
			return
		}
		for range 3 {
			if in := p.sender.Input(p.source.Frame()).(world.Input); in.Move > world.UpRight {
				t.Fatalf("the game was given %+v", in)
			}
			p.step()
		}
	})
}

// FuzzEvents decodes events directly. That bypasses the datagram's checksum, which a hostile host can compute but a
// fuzzer rarely matches.
func FuzzEvents(f *testing.F) {
	seeds := busyPair(f, false).frame
	var c wire.Coder
	codeVolley(c.Write(), &seeds.Volleys[0], seeds.Tick)
	codeMask(&c, new(uint32(2)))
	codeLaser(&c, &world.Laser{Fired: seeds.Tick, Points: []world.Vec{{}, {X: 900}}}, seeds.Tick)
	f.Add(c.Bytes())
	f.Fuzz(func(t *testing.T, b []byte) {
		p := busyPair(t, false)
		var (
			c      wire.Coder
			volley world.Volley
			gone   bulletMask
			laser  world.Laser
		)
		codeVolley(c.Read(b), &volley, p.frame.Tick)
		codeRemoval(&c, &gone, p.frame.Tick)
		codeLaser(&c, &laser, p.frame.Tick)
		if c.Err() != nil {
			return
		}
		for _, value := range []any{volley, gone, laser} {
			p.hooks.Event(p.now(), protocol.GameEvent{Value: value, Projectile: 1, Tick: p.frame.Tick})
		}
		p.frame.Tick += 2
		p.advance(0)
		if view := p.view(); len(view.Sprites) != 2 {
			t.Fatalf("an event changed the entity table: %+v", view.Sprites)
		}
	})
}
