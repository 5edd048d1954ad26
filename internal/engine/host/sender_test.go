package host_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/enginetest"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

func TestALostSpawnOrDespawnIsRepairedByOneSnapshot(t *testing.T) {
	for want, change := range map[protocol.ResyncCause]func(*enginetest.Pair){
		protocol.UnknownID:           func(p *enginetest.Pair) { p.Spawn(testgame.BossKind) },
		protocol.EntityTableMismatch: func(p *enginetest.Pair) { p.Frame.Entities = p.Frame.Entities[:1] },
	} {
		p := enginetest.NewPair(t, "predictive")
		p.Spawn(testgame.ChaserKind)
		p.Run(10)
		// Apply the change to the sender's entity table without sending it.
		change(p)
		p.Sender.SkipChanges(&p.Frame)
		if p.Run(4 * testgame.OneSecond); !slices.Equal(p.Requests, []protocol.ResyncCause{want}) || len(p.View().Sprites) != len(p.Frame.Entities) {
			t.Errorf("requests %v, want one because %v; %d sprites for %d entities", p.Requests, want, len(p.View().Sprites), len(p.Frame.Entities))
		}
	}
}

func TestDivergedBaselinesFailTheChecksumAndResync(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Spawn(testgame.ChaserKind)
	p.Run(testgame.OneSecond)
	// Make the host treat a lost datagram as acked.
	p.Frame.Entities[1].Pos.Y += 50
	p.Step()
	enginetest.Take(&p.Down.Datagrams)
	p.Sender.AckLastDatagram()
	p.Run(2 * testgame.OneSecond)
	off := p.View().Sprites[1].Pos.Sub(p.Frame.Entities[1].Pos).Len()
	if !slices.Equal(p.Requests, []protocol.ResyncCause{protocol.DatagramMismatch}) || off > 3 {
		t.Errorf("requests %v; drawn %.1f px off", p.Requests, off)
	}
}

func TestASnapshotFiresNoEventAndIsAppliedOnce(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Spawn(testgame.ChaserKind)
	p.Spawn(testgame.BossKind).Fields[testgame.ShieldField] = 30
	p.Run(testgame.OneSecond)
	p.Frame.Kills, p.Frame.Entities = []model.EntityID{2}, slices.Delete(p.Frame.Entities, 1, 2)
	p.Frame.Entities[1].Fields[testgame.ShieldField], p.Frame.Entities[1].Health = 5, 9
	p.SpawnFlare(7, 6)
	p.Sender.OweSnapshot(protocol.ForcedResync)
	p.Step()
	snapshot := enginetest.Take(&p.Down.Messages)
	p.DeliverMessages(snapshot)
	view := p.View()
	if boss := view.Sprites[1]; len(p.Scene.Killed) > 0 || p.Changes > 0 || boss.HurtAt > 0 || boss.Fields[testgame.ShieldField] != 5 || boss.Health != 9 || p.Scene.Flares[7] != 6 {
		t.Errorf("%d changes, and the view %+v", p.Changes, view)
	}
	p.Frame.Entities[1].Health = 4
	p.Run(10)
	if p.DeliverMessages(snapshot); p.Results[len(p.Results)-1] != client.Duplicate || p.View().Sprites[1].Health != 4 {
		t.Errorf("the second time it was %v, and left %+v", p.Results[len(p.Results)-1], p.View().Sprites[1])
	}
}

func TestANewerFieldValueReplacesAnUnsentValue(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Run(5)
	p.Down.Queued = 100
	for shield := range int32(20) {
		p.Frame.Entities[0].Fields[testgame.ShieldField] = shield
		p.Run(1)
	}
	p.Down.Queued = 0
	if p.Run(1); p.Changes != 1 || p.View().Sprites[0].Fields[testgame.ShieldField] != 19 {
		t.Errorf("%d changes, to %d", p.Changes, p.View().Sprites[0].Fields[testgame.ShieldField])
	}
}

func TestAnAckOfAnUnsentDatagramIsMalformed(t *testing.T) {
	for _, u := range []protocol.ClientDatagram{{Epoch: 2}, {Epoch: 1, Ack: protocol.Ack{Arrivals: 1, Last: 50, Newest: 50, Arrived: []bool{true}}}} {
		p := enginetest.NewPair(t, "predictive")
		p.Run(5)
		var c wire.Coder
		u.Code(c.Write(), p.Schema)
		if err := p.Sender.ReceiveDatagram(p.Now(), c.Bytes()); !errors.Is(err, wire.ErrMalformed) {
			t.Errorf("%+v gave %v", u, err)
		}
	}
}

func TestAnOutOfRangeInputTickIsMalformed(t *testing.T) {
	p := enginetest.NewPair(t, "naive")
	p.Run(3)
	var c wire.Coder
	(&protocol.ClientDatagram{Number: 1, Newest: 1 << 33, Inputs: []any{testgame.Push(0)}}).Code(c.Write(), p.Schema)
	if err := p.Sender.ReceiveDatagram(p.Now(), c.Bytes()); !errors.Is(err, wire.ErrMalformed) {
		t.Errorf("got %v", err)
	}
	p.Run(10)
}

func TestAnOutOfRangeValueFailsTheSenderAndIsNamed(t *testing.T) {
	for want, corrupt := range map[string]func(*enginetest.Pair){
		"phase is 4, outside its range of 0 to 3":  func(p *enginetest.Pair) { p.Frame.Entities[1].Fields[testgame.PhaseField] = 4 },
		"team is -2, outside its range of -1 to 1": func(p *enginetest.Pair) { p.Spawn(testgame.BossKind).Fields[testgame.TeamField] = -2 },
		"shield is -1": func(p *enginetest.Pair) { p.Frame.Entities[1].Fields[testgame.ShieldField] = -1 },
		"pawn is 1000, outside its range of 0 to 999": func(p *enginetest.Pair) { p.Frame.Avatars[0] = testgame.Pawn{Y: 1000} },
		"score is -1":   func(p *enginetest.Pair) { p.Frame.Global = testgame.Score{Points: -1} },
		"flare is 1000": func(p *enginetest.Pair) { p.SpawnFlare(1, 1000) },
	} {
		for _, profile := range protocol.Profiles() {
			// With no ticks before it, the value is in the snapshot.
			for _, before := range []model.Tick{0, 10} {
				p := enginetest.NewPair(t, profile)
				p.Spawn(testgame.ChaserKind)
				p.Run(before)
				corrupt(p)
				var err error
				for range testgame.OneSecond {
					p.Frame.Tick++
					err = p.Sender.Step(&p.Frame)
					p.Frame.Events = nil
					p.Deliver() // fails the test if a corrupt message was sent
				}
				enginetest.WantError(t, err, want)
			}
		}
	}
}

func TestANegativeHealthIsNamed(t *testing.T) {
	for _, profile := range protocol.Profiles() {
		p := enginetest.NewPair(t, profile)
		p.Run(10)
		p.Frame.Entities[0].Health = -1
		var err error
		for range testgame.OneSecond {
			p.Frame.Tick++
			err = p.Sender.Step(&p.Frame)
		}
		enginetest.WantError(t, err, "health is -1")
	}
}

func TestAnEventThatIsTooLargeIsNamed(t *testing.T) {
	game := testgame.PawnGame()
	game.Events[testgame.ChimeEvent] = protocol.NewEventType("chat", model.Deduplicated, func(c *wire.Coder, text *string, _ model.Tick) { c.Text(text, 200) })
	p := enginetest.NewPair(t, "predictive")
	p.Sender = host.NewSender(testgame.MustDefine(game), p.Sender.Welcome(), &p.Down, func(protocol.Event) {})
	p.Step()
	p.Frame.Tick++
	p.Frame.Events = []protocol.GameEvent{{Type: testgame.ChimeEvent, Value: strings.Repeat("a", protocol.MaxEventBytes)}}
	enginetest.WantError(t, p.Sender.Step(&p.Frame), "event chat takes 70 bytes, but the limit is 64")
}

// fixedProjectiles lists one arbitrary event as the only live projectile.
type fixedProjectiles struct {
	testgame.Flares
	event protocol.GameEvent
}

func (l fixedProjectiles) Live() []protocol.GameEvent { return []protocol.GameEvent{l.event} }

func TestLiveProjectilesAreValidated(t *testing.T) {
	for want, event := range map[string]protocol.GameEvent{
		"does not list":                 {Type: 9, Projectile: 1, Value: testgame.Tone(1)},
		"Mode is not CreatesProjectile": {Type: testgame.ChimeEvent, Projectile: 1, Value: testgame.Tone(1)},
	} {
		p := enginetest.NewPair(t, protocol.DefaultProfile)
		p.Frame.Projectiles = fixedProjectiles{p.Flares, event}
		enginetest.WantError(t, p.Sender.Step(&p.Frame), want)
	}
}

func TestADeduplicatedEventFromTheFutureIsMalformed(t *testing.T) {
	p := enginetest.NewPair(t, protocol.DefaultProfile)
	p.Run(5)
	never := p.Frame.Tick + 1<<20
	p.Sender.QueueEvent(protocol.GameEvent{Type: testgame.ChimeEvent, Value: testgame.Tone(1), Tick: never, Expires: never})
	p.Step()
	if err := p.Replica.ReceiveDatagram(p.Now(), p.Down.Datagrams[0]); !errors.Is(err, wire.ErrMalformed) {
		t.Errorf("got %v", err)
	}
}
