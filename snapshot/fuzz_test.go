package snapshot

import (
	"testing"
)

// busyPair returns a pair in mid-game, with its next messages waiting in the trays.
func busyPair(tb testing.TB, float bool) *pair {
	p := newPair(tb, map[bool]string{false: "predictive", true: "classic"}[float])
	p.spawn(chaserKind)
	p.run(12)
	p.spawn(bossKind).Fields[phaseField] = 1
	p.frame.Entities[1].Health, p.frame.Entities[1].Fields[shieldField] = 30, 3
	p.frame.Global = score{Points: 2}
	p.frame.Events = []GameEvent{{Type: chimeEvent, Value: tone(1)}, {Type: puffEvent, Value: tone(2)}, {Type: dimEvent, Projectile: 1, Value: tone(3)}}
	p.light(1, 3)
	p.step()
	p.advance(0)
	return p
}

// A client treats the host's bytes as untrusted: it refuses them, or goes on to draw and answer.
func FuzzHostMessages(f *testing.F) {
	for _, float := range []bool{false, true} {
		p := busyPair(f, float)
		f.Add(p.down.messages[0], p.down.datagrams[0], float, false)
		p.sender.reopen = present(CauseNewRound)
		p.step()
		f.Add(p.down.messages[0], p.down.datagrams[0], float, false)
		f.Add(p.down.messages[0], p.down.datagrams[0], float, true)
	}
	f.Fuzz(func(t *testing.T, message, datagram []byte, float, fresh bool) {
		p := busyPair(t, float)
		if fresh {
			p.replica = NewReplica(p.schema, &p.up, func(Event) {})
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
				for i, field := range p.schema.Fields {
					if s.Fields[i] < field.Min || s.Fields[i] > field.Max {
						t.Fatalf("the view has %+v", s)
					}
				}
			}
		}
		for _, b := range p.up.datagrams {
			if len(b) > MaxDatagram {
				t.Fatalf("the client sent %d bytes", len(b))
			}
		}
	})
}

// FuzzUpdateParts skips the checksum, which a hostile host can compute and a fuzzer seldom hits.
func FuzzUpdateParts(f *testing.F) {
	f.Add(busyPair(f, false).down.datagrams[0], false)
	f.Add(busyPair(f, true).down.datagrams[0], true)
	f.Fuzz(func(t *testing.T, datagram []byte, float bool) {
		p := busyPair(t, float)
		r, m := p.replica, &p.replica.message
		m.reset(Envelope{})
		m.codeHeader(r.coder.Read(datagram), &r.near)
		if fate, err := r.decodeUpdate(); err != nil || fate != Corrupt && !fate.Used() {
			return
		}
		r.applyUpdate(p.now(), Applied)
		if r.Advance(p.now()+tickRate.Time(2)) != nil {
			return
		}
		if view := p.view(); len(view.Sprites) != 2 {
			t.Fatalf("a datagram changed the roster: %+v", view.Sprites)
		}
	})
}

func FuzzClientMessages(f *testing.F) {
	f.Add(busyPair(f, false).up.datagrams[0], []byte{0x0d})
	f.Fuzz(func(t *testing.T, datagram, request []byte) {
		p := busyPair(t, false)
		_ = p.sender.ReceiveMessage(request) // one that is refused must change nothing
		if p.sender.ReceiveDatagram(p.now(), datagram) != nil {
			return
		}
		for range 3 {
			if in := p.sender.Input(&p.frame).(push); in < -1 || in > 1 {
				t.Fatalf("the game was given %+v", in)
			}
			p.step()
		}
	})
}
