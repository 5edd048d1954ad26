package client_test

import (
	"slices"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/enginetest"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

func TestDatagramsMayArriveBeforeTheSnapshotOrTheSpawn(t *testing.T) {
	for _, profile := range protocol.Profiles() {
		p := enginetest.NewPair(t, profile)
		overtake := func() {
			for range 2 * testgame.OneSecond {
				p.Step()
				p.DeliverDatagrams(enginetest.Take(&p.Down.Datagrams))
				p.Answer()
			}
		}
		if overtake(); p.Replica.Ready() || slices.ContainsFunc(p.Results, client.ReceiveResult.Used) {
			t.Fatalf("%s: a datagram was used before the snapshot", profile)
		}
		p.Run(10)
		p.Spawn(testgame.ChaserKind)
		if overtake(); len(p.View().Sprites) != 1 {
			t.Errorf("%s: an unknown id is drawn", profile)
		}
		if p.Run(1); len(p.View().Sprites) != 2 || len(p.Requests) > 0 {
			t.Errorf("%s: once the spawn is in, %d sprites and the requests %v", profile, len(p.View().Sprites), p.Requests)
		}
	}
}

func TestLateDatagramForDespawnedEntityCausesNoResync(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Spawn(testgame.ChaserKind)
	p.Run(10)
	p.Step()
	late := enginetest.Take(&p.Down.Datagrams)
	p.Frame.Entities = p.Frame.Entities[:1]
	p.Run(5)
	p.DeliverDatagrams(late)
	if p.Run(2 * testgame.OneSecond); len(p.Requests) > 0 || len(p.View().Sprites) != 1 || !slices.Contains(p.Results, client.AppliedLate) {
		t.Errorf("requests %v, %d sprites", p.Requests, len(p.View().Sprites))
	}
}

func TestDuplicateDatagramIsDropped(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Run(5)
	p.Step()
	if p.DeliverDatagrams(slices.Repeat(enginetest.Take(&p.Down.Datagrams), 2)); !slices.Equal(p.Results[len(p.Results)-2:], []client.ReceiveResult{client.Applied, client.Duplicate}) {
		t.Errorf("results %v", p.Results)
	}
}

func TestDatagramDelayedPastTickWraparoundIsTooLate(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Run(5)
	p.Step()
	queued := enginetest.Take(&p.Down.Datagrams)
	p.Run(600)
	if p.DeliverDatagrams(queued); p.Results[len(p.Results)-1] != client.TooLate || len(p.Requests) > 0 {
		t.Errorf("got result %v and requests %v, want too late and no requests", p.Results[len(p.Results)-1], p.Requests)
	}
}

func TestDatagramsOfEarlierRoundsAreIgnored(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Spawn(testgame.ChaserKind)
	p.Run(1)
	p.SpawnFlare(1, 6)
	p.Step()
	stale := enginetest.Take(&p.Down.Datagrams)
	p.Run(1)
	p.Step()
	stale = append(stale, enginetest.Take(&p.Down.Datagrams)...)
	clear(p.Flares)
	p.Frame.Entities = p.Frame.Entities[:1]
	// More rounds than the epoch has values on the wire.
	for range 2 << protocol.EpochBits {
		p.Frame.Round++
		p.Frame.Global = testgame.Score{Round: p.Frame.Round}
		p.Run(3)
		p.DeliverDatagrams(stale)
		if view := p.View(); len(p.Scene.Flares) > 0 || view.Global != p.Frame.Global || !slices.Equal(p.Results[len(p.Results)-2:], []client.ReceiveResult{client.WrongEpoch, client.WrongEpoch}) {
			t.Fatalf("round %d: results %v, view %+v", p.Frame.Round, p.Results[len(p.Results)-2:], view)
		}
	}
	if p.Run(2 * testgame.OneSecond); len(p.Requests) > 0 {
		t.Errorf("requests %v", p.Requests)
	}
}

func TestMissingAcksCauseNoDesync(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Spawn(testgame.ChaserKind)
	for range 20 * testgame.OneSecond {
		p.Step()
		p.DeliverMessages(enginetest.Take(&p.Down.Messages))
		p.DeliverDatagrams(enginetest.Take(&p.Down.Datagrams))
	}
	p.Run(testgame.OneSecond)
	if off := p.View().Sprites[1].Pos.Sub(p.Frame.Entities[1].Pos).Len(); len(p.Requests) > 0 || slices.Contains(p.Results, client.Corrupt) || off > 3 {
		t.Errorf("requests %v; drawn %.1f px off", p.Requests, off)
	}
}

func TestClockSyncsWhenTheHostRebasesEveryTick(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	for range 20 {
		p.Sender.Rebase(0)
		p.Run(1)
	}
	if !p.Replica.Network().Measured {
		t.Error("no time sync arrived")
	}
}

// Each case makes the replica differ from the host without the sender knowing.
func TestChecksumsDetectWrongHealthAndProjectiles(t *testing.T) {
	for name, c := range map[string]struct {
		corrupt func(*enginetest.Pair)
		want    protocol.ResyncCause
	}{
		"health":                   {func(p *enginetest.Pair) { p.Replica.SpriteAt(1).Health-- }, protocol.HealthMismatch},
		"wrong projectile value":   {func(p *enginetest.Pair) { p.Scene.Flares[1]++ }, protocol.ProjectileMismatch},
		"missing projectile":       {func(p *enginetest.Pair) { clear(p.Scene.Flares) }, protocol.ProjectileMismatch},
		"missed projectile update": {func(p *enginetest.Pair) { p.Flares[1]++ }, protocol.ProjectileMismatch},
	} {
		p := enginetest.NewPair(t, "predictive")
		p.Spawn(testgame.ChaserKind)
		p.SpawnFlare(1, 6)
		p.Run(testgame.OneSecond)
		c.corrupt(p)
		p.Run(3 * testgame.OneSecond)
		if !slices.Equal(p.Requests, []protocol.ResyncCause{c.want}) || p.Resyncs != 1 {
			t.Errorf("%s: the requests were %v, and %d resyncs were confirmed", name, p.Requests, p.Resyncs)
		}
	}
}

func TestPositionChecksumHoldsAtTiesAndFarFromTheOrigin(t *testing.T) {
	for _, profile := range protocol.Profiles() {
		p := enginetest.NewPair(t, profile)
		for _, v := range []float64{0.05, 0.15, 0.0499999, 999_999.95, 1_000_000.05, 9_000_000.3} {
			p.Spawn(testgame.ChaserKind).Pos = model.Point{X: -v, Y: v}
			p.Spawn(testgame.ChaserKind).Pos = model.Point{X: v, Y: -v}
		}
		p.Run(5 * testgame.OneSecond)
		if compared := p.Replica.Network().PositionChecksums; compared < 5 || len(p.Requests) > 0 {
			t.Errorf("%s: %d checksums were compared, and the requests were %v", profile, compared, p.Requests)
		}
	}
}

func TestPositionChecksumDetectsASampleThatWasNotStored(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	id := p.Spawn(testgame.ChaserKind).ID
	p.Run(testgame.OneSecond)
	p.Replica.StoreSample(id, p.Frame.Tick+testgame.OneSecond*2/3) // it hides the samples up to the next checksum
	if p.Run(3 * testgame.OneSecond); !slices.Equal(p.Requests, []protocol.ResyncCause{protocol.PositionMismatch}) || p.Resyncs != 1 {
		t.Errorf("the requests were %v, and %d resyncs were confirmed", p.Requests, p.Resyncs)
	}
}

func TestResyncIsNotConfirmedWhileTheDesyncPersists(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Run(5)
	for range 5 * testgame.OneSecond {
		p.Replica.SpriteAt(0).Fields[testgame.MaxHealthField] = 1
		p.Run(1)
	}
	if len(p.Requests) < 3 || p.Resyncs > 0 {
		t.Errorf("%d requests, and %d resyncs were confirmed", len(p.Requests), p.Resyncs)
	}
}

func TestEachFieldAndTheGlobalStateArrive(t *testing.T) {
	for _, profile := range protocol.Profiles() {
		p := enginetest.NewPair(t, profile)
		e := p.Spawn(testgame.ChaserKind)
		p.Run(10)
		for i, field := range p.Schema.Fields {
			for _, value := range []int32{min(field.Max, 1000), field.Min} {
				e.Fields[i], p.Frame.Global = value, testgame.Score{Points: i}
				p.Run(10)
				if view := p.View(); view.Sprites[1].Fields != e.Fields || view.Global != p.Frame.Global || len(p.Requests) > 0 {
					t.Errorf("%s: with %s at %d, the view is %+v and the requests %v", profile, field.Name, value, view, p.Requests)
				}
			}
		}
	}
}

func TestKilledHookIsNotCalledForOtherDespawns(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Spawn(testgame.ChaserKind)
	p.Spawn(testgame.ChaserKind)
	p.Run(5)
	p.Frame.Kills, p.Frame.Entities = []model.EntityID{3}, p.Frame.Entities[:1]
	p.Run(5)
	if !slices.Equal(p.Scene.Killed, []model.EntityID{3}) {
		t.Errorf("the kills were %v", p.Scene.Killed)
	}
}

func TestOutOfRangeInputIsAnErrorThatNamesTheField(t *testing.T) {
	for want, input := range map[string]any{
		"the push is 99, outside its range of -1 to 1": testgame.Push(99),
	} {
		p := enginetest.NewPair(t, "naive")
		p.Run(3)
		p.Replica.SetInput(input)
		enginetest.WantError(t, p.Replica.Advance(p.Now()+time.Second), want)
		if len(p.Up.Datagrams) > 0 {
			t.Errorf("%d datagrams were sent with the input %v", len(p.Up.Datagrams), input)
		}
	}
}

func TestErrorSmoothingIsDroppedWhenTheClockSteps(t *testing.T) {
	for _, clockStep := range []time.Duration{-time.Second, 0, time.Second} {
		p := enginetest.NewPair(t, "predictive")
		id := p.Spawn(testgame.ChaserKind).ID
		p.Run(testgame.OneSecond)
		p.View()
		p.Replica.SetErrorOffset(id, model.Point{Y: 100})
		p.Replica.StepClock(clockStep)
		p.Replica.Animate(p.Now() + time.Millisecond)
		offset := p.Replica.SpriteAt(1).Pos.Y - p.Frame.Entities[1].Pos.Y
		if clockStep == 0 && offset < 90 || clockStep != 0 && offset != 0 {
			t.Errorf("after a clock step of %v, %.1f px are left of an offset of 100", clockStep, offset)
		}
	}
}

func TestWithoutClockSyncABacklogOfUpdatesCausesNoJump(t *testing.T) {
	p := enginetest.NewCustomPair(t, testgame.PawnGame(), "predictive", map[string]string{"clock_sync": "false"})
	partner, enemy := p.Spawn(testgame.PawnKind).ID, p.Spawn(testgame.ChaserKind).ID
	p.Run(testgame.OneSecond)

	// While the updates are held up, both entities turn, and the partner's relayed steps announce another turn.
	for range 20 {
		p.Frame.Entities[1].Pos.Y += 3
		p.Frame.Entities[2].Pos.Y += 3
		p.Frame.Relayed = []protocol.RelayedSteps{1: {Tick: p.Frame.Tick + 1, Steps: protocol.Displacements{{X: -25, Y: 30}}}}
		p.Step()
	}
	before := p.View()
	p.DeliverDatagrams(enginetest.Take(&p.Down.Datagrams))
	after := p.View()
	for _, id := range []model.EntityID{partner, enemy} {
		was, is := enginetest.FindSprite(before, id), enginetest.FindSprite(after, id)
		if jump := is.Pos.Sub(was.Pos).Len(); jump > 0.1 || is.SampleTick != p.Frame.Tick {
			t.Errorf("entity %d jumped by %.1f px, and its newest sample is of tick %d, want %d", id, jump, is.SampleTick, p.Frame.Tick)
		}
	}
}

func TestEntityStopsWhenItsLastTwoSamplesAreReordered(t *testing.T) {
	p := enginetest.NewPair(t, "predictive")
	p.Spawn(testgame.ChaserKind)
	p.Run(20)
	standStill := func() {
		p.Frame.Entities[1].Pos.X -= 2.5 // undoes Step's move
		p.Step()
	}
	p.Step()
	late := enginetest.Take(&p.Down.Datagrams)
	standStill()
	p.DeliverDatagrams(enginetest.Take(&p.Down.Datagrams))
	p.DeliverDatagrams(late)
	p.Answer()
	for range 2 * testgame.OneSecond {
		standStill()
		p.Deliver()
		p.View()
	}
	if got, want := p.View().Sprites[1].Pos, p.Frame.Entities[1].Pos; got.Sub(want).Len() > 0.1 {
		t.Errorf("the entity is drawn at %v, want %v", got, want)
	}
}

func TestRelayedStepsEndWhenTheHostRelaysNoMore(t *testing.T) {
	p := enginetest.NewCustomPair(t, testgame.PawnGame(), "predictive", nil)
	partner := p.Spawn(testgame.PawnKind).ID
	// The partner stands still, and leaves just after the host has relayed a step.
	for tick := range 3 * testgame.OneSecond {
		if tick == testgame.OneSecond {
			p.Frame.Relayed = []protocol.RelayedSteps{1: {Tick: p.Frame.Tick + 1, Steps: protocol.Displacements{{Y: 30}}}}
		}
		p.Frame.Entities[1].Pos.X -= 2.5 // undoes Step's move
		p.Run(1)
		p.View()
	}
	if got, want := enginetest.FindSprite(p.View(), partner).Pos, p.Frame.Entities[1].Pos; got.Sub(want).Len() > 0.1 {
		t.Errorf("the partner is drawn at %v, want %v", got, want)
	}
}
