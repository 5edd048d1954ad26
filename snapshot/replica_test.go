package snapshot

import (
	"errors"
	"slices"
	"testing"

	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

func TestDatagramsMayOvertakeTheSnapshotAndTheSpawn(t *testing.T) {
	for _, profile := range Profiles() {
		p := newPair(t, profile)
		overtake := func() {
			for range 2 * second {
				p.step()
				p.deliverDatagrams(take(&p.down.datagrams))
				p.answer()
			}
		}
		if overtake(); p.replica.Ready() || slices.ContainsFunc(p.fates, ReceiveResult.Used) {
			t.Fatalf("%s: a datagram was used before the snapshot", profile)
		}
		p.run(10)
		p.spawn(chaserKind)
		if overtake(); len(p.view().Sprites) != 1 {
			t.Errorf("%s: an unknown id is drawn", profile)
		}
		if p.run(1); len(p.view().Sprites) != 2 || len(p.requests) > 0 {
			t.Errorf("%s: once the spawn is in, %d sprites and the requests %v", profile, len(p.view().Sprites), p.requests)
		}
	}
}

func TestALateDatagramAboutADespawnedIDIsNoReasonToAsk(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(chaserKind)
	p.run(10)
	p.step()
	late := take(&p.down.datagrams)
	p.frame.Entities = p.frame.Entities[:1]
	p.run(5)
	p.deliverDatagrams(late)
	if p.run(2 * second); len(p.requests) > 0 || len(p.view().Sprites) != 1 || !slices.Contains(p.fates, AppliedLate) {
		t.Errorf("requests %v, %d sprites", p.requests, len(p.view().Sprites))
	}
}

func TestALostSpawnOrDespawnHealsWithOneRequest(t *testing.T) {
	for want, change := range map[ResyncCause]func(*pair){
		UnknownID:           func(p *pair) { p.spawn(bossKind) },
		EntityTableMismatch: func(p *pair) { p.frame.Entities = p.frame.Entities[:1] },
	} {
		p := newPair(t, "predictive")
		p.spawn(chaserKind)
		p.run(10)
		// The sender's roster takes the change, and the stream never does.
		change(p)
		p.sender.roster.catchUp(&p.frame, nil, false)
		if p.run(4 * second); !slices.Equal(p.requests, []ResyncCause{want}) || len(p.view().Sprites) != len(p.frame.Entities) {
			t.Errorf("requests %v, want one because %v; %d sprites for %d entities", p.requests, want, len(p.view().Sprites), len(p.frame.Entities))
		}
	}
}

func TestDivergedBaselinesFailTheChecksumAndHeal(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(chaserKind)
	p.run(second)
	// The host takes a datagram for acked that the client has never had.
	p.frame.Entities[1].Pos.Y += 50
	p.step()
	take(&p.down.datagrams)
	p.sender.encoder.Ack(&p.sender.datagrams.records[len(p.sender.datagrams.records)-1].batch)
	p.run(2 * second)
	off := p.view().Sprites[1].Pos.Sub(p.frame.Entities[1].Pos).Len()
	if !slices.Equal(p.requests, []ResyncCause{DatagramMismatch}) || off > 3 {
		t.Errorf("requests %v; drawn %.1f px off", p.requests, off)
	}
}

func TestASnapshotFiresNoEventAndIsAppliedOnce(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(chaserKind)
	p.spawn(bossKind).Fields[shieldField] = 30
	p.run(second)
	p.frame.Kills, p.frame.Entities = []unit.EntityID{2}, slices.Delete(p.frame.Entities, 1, 2)
	p.frame.Entities[1].Fields[shieldField], p.frame.Entities[1].Health = 5, 9
	p.light(7, 6)
	p.sender.reopen = present(ForcedResync)
	p.step()
	snapshot := take(&p.down.messages)
	p.deliverMessages(snapshot)
	view := p.view()
	if boss := view.Sprites[1]; len(p.scene.killed) > 0 || p.changes > 0 || boss.HurtAt > 0 || boss.Fields[shieldField] != 5 || boss.Health != 9 || p.scene.flares[7] != 6 {
		t.Errorf("%d changes, and the view %+v", p.changes, view)
	}
	p.frame.Entities[1].Health = 4
	p.run(10)
	if p.deliverMessages(snapshot); p.fates[len(p.fates)-1] != Duplicate || p.view().Sprites[1].Health != 4 {
		t.Errorf("the second time it was %v, and left %+v", p.fates[len(p.fates)-1], p.view().Sprites[1])
	}
}

func TestADuplicateDatagramIsDropped(t *testing.T) {
	p := newPair(t, "predictive")
	p.run(5)
	p.step()
	if p.deliverDatagrams(slices.Repeat(take(&p.down.datagrams), 2)); !slices.Equal(p.fates[len(p.fates)-2:], []ReceiveResult{Applied, Duplicate}) {
		t.Errorf("fates %v", p.fates)
	}
}

func TestADatagramThatHasQueuedForSecondsIsNotTakenForOneToCome(t *testing.T) {
	p := newPair(t, "predictive")
	p.run(5)
	p.step()
	queued := take(&p.down.datagrams)
	p.run(600)
	if p.deliverDatagrams(queued); p.fates[len(p.fates)-1] != TooLate || len(p.requests) > 0 {
		t.Errorf("its fate is %v, and the requests %v", p.fates[len(p.fates)-1], p.requests)
	}
}

func TestDatagramsOfEarlierRoundsAreIgnored(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(chaserKind)
	p.run(1)
	p.light(1, 6)
	p.step()
	stale := take(&p.down.datagrams)
	p.run(1)
	p.step()
	stale = append(stale, take(&p.down.datagrams)...)
	clear(p.flares)
	p.frame.Entities = p.frame.Entities[:1]
	// More rounds than the epoch has values on the wire.
	for range 2 << epochBits {
		p.frame.Round++
		p.frame.Global = score{Round: p.frame.Round}
		p.run(3)
		p.deliverDatagrams(stale)
		if view := p.view(); len(p.scene.flares) > 0 || view.Global != p.frame.Global || !slices.Equal(p.fates[len(p.fates)-2:], []ReceiveResult{WrongEpoch, WrongEpoch}) {
			t.Fatalf("round %d: fates %v, view %+v", p.frame.Round, p.fates[len(p.fates)-2:], view)
		}
	}
	if p.run(2 * second); len(p.requests) > 0 {
		t.Errorf("requests %v", p.requests)
	}
}

func TestAnUplinkThatIsDeadFromTheSnapshotOnCausesNoDesync(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(chaserKind)
	for range 20 * second {
		p.step()
		p.deliverMessages(take(&p.down.messages))
		p.deliverDatagrams(take(&p.down.datagrams))
	}
	p.run(second)
	if off := p.view().Sprites[1].Pos.Sub(p.frame.Entities[1].Pos).Len(); len(p.requests) > 0 || slices.Contains(p.fates, Corrupt) || off > 3 {
		t.Errorf("requests %v; drawn %.1f px off", p.requests, off)
	}
}

func TestAHostThatStallsAllTheTimeStillSetsTheClock(t *testing.T) {
	p := newPair(t, "predictive")
	for range 20 {
		p.sender.Rebase(0)
		p.run(1)
	}
	if !p.replica.Network().Measured {
		t.Error("no echo came")
	}
}

func TestTheMemoryOfDespawnsIsBoundedAndForgetsTheOldest(t *testing.T) {
	var d despawns
	for id := range unit.EntityID(maxDespawns + 10) {
		d.add(id, 1, tickRate)
	}
	if _, kept := d.ticks[9]; kept || len(d.ticks) != maxDespawns {
		t.Errorf("%d are remembered", len(d.ticks))
	}
	if d.add(5, 2+tickRate.TickAt(despawnMemory), tickRate); len(d.ticks) != 1 {
		t.Errorf("%d are remembered after their time", len(d.ticks))
	}
}

func TestANewerShieldReplacesAnUnsentOne(t *testing.T) {
	p := newPair(t, "predictive")
	p.run(5)
	p.down.backlog = 100
	for shield := range int32(20) {
		p.frame.Entities[0].Fields[shieldField] = shield
		p.run(1)
	}
	p.down.backlog = 0
	if p.run(1); p.changes != 1 || p.view().Sprites[0].Fields[shieldField] != 19 {
		t.Errorf("%d changes, to %d", p.changes, p.view().Sprites[0].Fields[shieldField])
	}
}

func TestAnAckOfSomethingNeverSentIsAnError(t *testing.T) {
	for _, u := range []clientDatagram{{epoch: 2}, {epoch: 1, ack: ack{arrivals: 1, last: 50, newest: 50, arrived: []bool{true}}}} {
		p := newPair(t, "predictive")
		p.run(5)
		var c wire.Coder
		u.code(c.Write(), p.schema)
		if err := p.sender.ReceiveDatagram(p.now(), c.Writer.Bytes()); !errors.Is(err, wire.ErrMalformed) {
			t.Errorf("%+v gave %v", u, err)
		}
	}
}

// Each of these makes the replica differ from the frame in a way that the sender does not know of.
func TestTheChecksumsCoverHealthAndSubjects(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*pair)
		want  ResyncCause
	}{
		"health":            {func(p *pair) { p.replica.entities.roster[1].Health-- }, HealthMismatch},
		"a subject's value": {func(p *pair) { p.scene.flares[1]++ }, ProjectileMismatch},
		"a subject":         {func(p *pair) { clear(p.scene.flares) }, ProjectileMismatch},
		"an amendment":      {func(p *pair) { p.flares[1]++ }, ProjectileMismatch},
	} {
		p := newPair(t, "predictive")
		p.spawn(chaserKind)
		p.light(1, 6)
		p.run(second)
		c.spoil(p)
		p.run(3 * second)
		if !slices.Equal(p.requests, []ResyncCause{c.want}) || p.healed != 1 {
			t.Errorf("%s: the requests were %v, and %d healed", name, p.requests, p.healed)
		}
	}
}

func TestASnapshotThatCuresNothingHealsNothing(t *testing.T) {
	p := newPair(t, "predictive")
	p.run(5)
	for range 5 * second {
		p.replica.entities.roster[0].Fields[maxHealthField] = 1
		p.run(1)
	}
	if len(p.requests) < 3 || p.healed > 0 {
		t.Errorf("%d requests, and %d healed", len(p.requests), p.healed)
	}
}

func TestAWildStampClosesItsSenderAndSparesTheRoom(t *testing.T) {
	p := newPair(t, "naive")
	p.run(3)
	var c wire.Coder
	(&clientDatagram{number: 1, newest: 1 << 33, inputs: []any{push(0)}}).code(c.Write(), p.schema)
	if err := p.sender.ReceiveDatagram(p.now(), c.Writer.Bytes()); !errors.Is(err, wire.ErrMalformed) {
		t.Errorf("got %v", err)
	}
	p.run(10)
}

func TestEachFieldAndTheGlobalStateArrive(t *testing.T) {
	for _, profile := range Profiles() {
		p := newPair(t, profile)
		e := p.spawn(chaserKind)
		p.run(10)
		for i, field := range p.schema.Fields {
			for _, value := range []int32{min(field.Max, 1000), field.Min} {
				e.Fields[i], p.frame.Global = value, score{Points: i}
				p.run(10)
				if view := p.view(); view.Sprites[1].Fields != e.Fields || view.Global != p.frame.Global || len(p.requests) > 0 {
					t.Errorf("%s: with %s at %d, the view is %+v and the requests %v", profile, field.Name, value, view, p.requests)
				}
			}
		}
	}
}

func TestOnlyAKillIsToldAsOne(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(chaserKind)
	p.spawn(chaserKind)
	p.run(5)
	p.frame.Kills, p.frame.Entities = []unit.EntityID{3}, p.frame.Entities[:1]
	p.run(5)
	if !slices.Equal(p.scene.killed, []unit.EntityID{3}) {
		t.Errorf("the kills were %v", p.scene.killed)
	}
}
