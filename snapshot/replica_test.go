package snapshot

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

func TestDatagramsMayOvertakeTheSnapshotAndTheSpawn(t *testing.T) {
	for _, profile := range Profiles() {
		p := newPair(t, profile)
		overtake := func() {
			for range 2 * world.Second {
				p.step()
				p.deliverDatagrams(take(&p.down.datagrams))
				p.answer()
			}
		}
		if overtake(); p.replica.Ready() || slices.ContainsFunc(p.fates, Fate.Used) {
			t.Fatalf("%s: a datagram was used before the snapshot", profile)
		}
		p.run(10)
		p.spawn(world.KindChaser)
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
	p.spawn(world.KindChaser)
	p.run(10)
	p.step()
	late := take(&p.down.datagrams)
	p.frame.Entities = p.frame.Entities[:1]
	p.run(5)
	p.deliverDatagrams(late)
	if p.run(2 * world.Second); len(p.requests) > 0 || len(p.view().Sprites) != 1 || !slices.Contains(p.fates, Overtaken) {
		t.Errorf("requests %v, %d sprites", p.requests, len(p.view().Sprites))
	}
}

func TestALostSpawnOrDespawnHealsWithOneRequest(t *testing.T) {
	for want, change := range map[Cause]func(*pair){
		UnknownID:      func(p *pair) { p.spawn(world.KindElite) },
		RosterMismatch: func(p *pair) { p.frame.Entities = p.frame.Entities[:1] },
	} {
		p := newPair(t, "predictive")
		p.spawn(world.KindChaser)
		p.run(10)
		// The sender's roster takes the change, and the stream never does.
		change(p)
		p.sender.roster.catchUp(&p.frame, nil, false)
		if p.run(4 * world.Second); !slices.Equal(p.requests, []Cause{want}) || len(p.view().Sprites) != len(p.frame.Entities) {
			t.Errorf("requests %v, want one because %v; %d sprites for %d entities", p.requests, want, len(p.view().Sprites), len(p.frame.Entities))
		}
	}
}

func TestDivergedBaselinesFailTheChecksumAndHeal(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(world.KindChaser)
	p.run(world.Second)
	// The host takes a datagram for acked that the client has never had.
	p.frame.Entities[1].Pos.Y += 5000
	p.step()
	take(&p.down.datagrams)
	p.sender.encoder.Ack(&p.sender.flight.records[len(p.sender.flight.records)-1].batch)
	p.run(2 * world.Second)
	off := p.view().Sprites[1].Pos.Sub(p.frame.Entities[1].Pos.Point()).Len()
	if !slices.Equal(p.requests, []Cause{DatagramMismatch}) || off > 3 {
		t.Errorf("requests %v; drawn %.1f px off", p.requests, off)
	}
}

func TestASnapshotFiresNoEventAndIsAppliedOnce(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(world.KindChaser)
	p.spawn(world.KindElite).Shield = 30
	p.run(world.Second)
	p.frame.Kills, p.frame.Entities = []world.EntityID{2}, slices.Delete(p.frame.Entities, 1, 2)
	p.frame.Entities[1].Shield, p.frame.Entities[1].Health = 5, 9
	p.frame.Volleys = []world.Volley{{ID: 7, Pattern: world.Ring, Seat: world.NoSeat, Fired: p.frame.Tick - 9, Origin: world.Vec{X: 50000, Y: 30000}, Gone: 3}}
	p.sender.reopen = some(Drill)
	p.step()
	snapshot := take(&p.down.messages)
	p.deliverMessages(snapshot)
	view := p.view()
	if elite := view.Sprites[1]; len(view.Effects) > 0 || p.changes > 0 || elite.Hurt || elite.Shield != 5 || elite.Health != 9 || len(view.Bullets) != 6 {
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
	if p.deliverDatagrams(slices.Repeat(take(&p.down.datagrams), 2)); !slices.Equal(p.fates[len(p.fates)-2:], []Fate{Applied, Duplicate}) {
		t.Errorf("fates %v", p.fates)
	}
}

func TestDatagramsOfEarlierRoundsAreIgnored(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(world.KindChaser)
	p.run(1)
	p.frame.Volleys = []world.Volley{{ID: 1, Pattern: world.Ring, Seat: world.NoSeat, Fired: p.frame.Tick + 99, Origin: world.Vec{X: 50000, Y: 30000}}}
	p.step()
	stale := take(&p.down.datagrams)
	p.run(1)
	p.step()
	stale = append(stale, take(&p.down.datagrams)...)
	p.frame.Volleys, p.frame.Entities = nil, p.frame.Entities[:1]
	// More rounds than the epoch has values on the wire.
	for range 2 << epochBits {
		p.frame.Round.Number++
		p.run(3)
		p.deliverDatagrams(stale)
		if view := p.view(); len(view.WindUps) > 0 || view.Round.Number != p.frame.Round.Number || !slices.Equal(p.fates[len(p.fates)-2:], []Fate{WrongEpoch, WrongEpoch}) {
			t.Fatalf("round %d: fates %v, view %+v", p.frame.Round.Number, p.fates[len(p.fates)-2:], view)
		}
	}
	if p.run(2 * world.Second); len(p.requests) > 0 {
		t.Errorf("requests %v", p.requests)
	}
}

func TestSafeVolleysAreAnnouncedAheadAndRepeated(t *testing.T) {
	for profile, want := range map[string]int{"predictive": 1, "classic": 0} {
		p := newPair(t, profile)
		p.run(5)
		p.frame.Volleys = []world.Volley{{ID: 1, Pattern: world.Aimed, Seat: world.NoSeat, Fired: p.frame.Tick + 21, Origin: world.Vec{X: 50000, Y: 30000}}}
		for range 4 {
			p.step()
			take(&p.down.datagrams)
		}
		if p.run(5); len(p.view().WindUps) != want {
			t.Errorf("%s: %d wind-ups", profile, len(p.view().WindUps))
		}
		if p.run(15); len(p.view().Bullets) != 1 {
			t.Errorf("%s: %d bullets", profile, len(p.view().Bullets))
		}
		p.frame.Removals = []world.Removal{{Volley: 1, Gone: 1}}
		if p.run(1); len(p.view().Bullets) != 0 {
			t.Errorf("%s: the bullet outlived its removal", profile)
		}
	}
}

func TestAClientThatJoinsWhileNothingFliesGetsLaterVolleys(t *testing.T) {
	p := newPair(t, "predictive")
	p.frame.LastVolley = 1_000_000
	p.run(5)
	p.frame.Volleys = []world.Volley{{ID: 1_000_001, Pattern: world.Aimed, Seat: world.NoSeat, Fired: p.frame.Tick + 21}}
	if p.run(5); len(p.requests) > 0 || len(p.view().WindUps) != 1 || p.view().WindUps[0].Volley != 1_000_001 {
		t.Errorf("requests %v, wind-ups %v", p.requests, p.view().WindUps)
	}
}

func TestAnUplinkThatIsDeadFromTheSnapshotOnCausesNoDesync(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(world.KindChaser)
	for range 20 * world.Second {
		p.step()
		p.deliverMessages(take(&p.down.messages))
		p.deliverDatagrams(take(&p.down.datagrams))
	}
	p.run(world.Second)
	if off := p.view().Sprites[1].Pos.Sub(p.frame.Entities[1].Pos.Point()).Len(); len(p.requests) > 0 || slices.Contains(p.fates, Corrupt) || off > 3 {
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
	for id := range world.EntityID(maxDespawns + 10) {
		d.add(id, 1)
	}
	if _, kept := d.ticks[9]; kept || len(d.ticks) != maxDespawns {
		t.Errorf("%d are remembered", len(d.ticks))
	}
	if d.add(5, 2+despawnMemory); len(d.ticks) != 1 {
		t.Errorf("%d are remembered after their time", len(d.ticks))
	}
}

func TestANewerShieldReplacesAnUnsentOne(t *testing.T) {
	p := newPair(t, "predictive")
	p.run(5)
	p.down.backlog = 100
	for shield := range int32(20) {
		p.frame.Entities[0].Shield = shield
		p.run(1)
	}
	p.down.backlog = 0
	if p.run(1); p.changes != 1 || p.view().Sprites[0].Shield != 19 {
		t.Errorf("%d changes, to %d", p.changes, p.view().Sprites[0].Shield)
	}
}

func TestEachKindTravelsOnItsCarrier(t *testing.T) {
	game := world.NewGame(world.Config{Scenario: world.Tour}, 0)
	p := newPair(t, "classic")
	carriers := map[Kind][]Carrier{}
	healthTicks := map[world.Tick]bool{}
	p.sender.observe = func(event Event) {
		if sent, ok := event.(*Sent); ok {
			for _, kind := range sent.Kinds() {
				carriers[kind] = append(carriers[kind], sent.Carrier)
			}
			if len(sent.Healths) > 0 {
				healthTicks[sent.Tick] = true
			}
		}
	}
	for range 5*world.Second + 1 {
		game.Step([world.Seats]world.Input{})
		p.frame = *game.Frame()
		p.send()
		p.deliver()
	}
	for kind, want := range map[Kind]Carrier{
		KindMotion: Datagram, KindHealth: Datagram, KindVolley: Datagram, KindRemoval: Datagram,
		KindShield: Stream, KindPhase: Stream, KindSpawn: Stream, KindDespawn: Stream, KindRound: Stream, KindSnapshot: Stream,
	} {
		if got := slices.Compact(carriers[kind]); !slices.Equal(got, []Carrier{want}) {
			t.Errorf("%v went by %v", kind, got)
		}
	}
	if len(healthTicks) != 5*healthRate {
		t.Errorf("health went %d times in 5 s", len(healthTicks))
	}
}

func TestAnAckOfSomethingNeverSentIsAnError(t *testing.T) {
	for _, u := range []upstream{{epoch: 2}, {epoch: 1, ack: ack{arrivals: 1, last: 50, newest: 50, arrived: []bool{true}}}} {
		p := newPair(t, "predictive")
		p.run(5)
		var c wire.Coder
		u.code(c.Write())
		if err := p.sender.ReceiveDatagram(p.now(), c.Writer.Bytes()); !errors.Is(err, wire.ErrMalformed) {
			t.Errorf("%+v gave %v", u, err)
		}
	}
}

// A field that is added to one of these structs fails here until it is synced.
func TestEveryFieldIsSynced(t *testing.T) {
	for name, pick := range map[string]struct {
		host   func(*world.Frame) any
		client func(*world.View) any
	}{
		"world.Traits needs a row in fields": {func(f *world.Frame) any { return &f.Entities[1].Traits }, func(v *world.View) any { return v.Sprites[1].Traits }},
		"world.Ship belongs in codeShip":     {func(f *world.Frame) any { return &f.Ships[0] }, func(v *world.View) any { return v.Ship }},
		"world.Round belongs in codeRound":   {func(f *world.Frame) any { return &f.Round }, func(v *world.View) any { return v.Round }},
	} {
		p := newPair(t, "naive")
		p.spawn(world.KindChaser)
		p.run(10)
		value := reflect.ValueOf(pick.host(&p.frame)).Elem()
		eachLeaf(value, "", func(path string, leaf reflect.Value) {
			switch {
			case leaf.CanInt():
				leaf.SetInt(leaf.Int() + 1)
			case leaf.CanUint():
				leaf.SetUint(leaf.Uint() + 1)
			case leaf.Kind() == reflect.Bool:
				leaf.SetBool(!leaf.Bool())
			default:
				leaf.SetString("changed")
			}
			if p.run(10); pick.client(p.view()) != value.Interface() {
				t.Fatalf("a change of %s does not arrive: each field of %s", path, name)
			}
		})
	}
}

func eachLeaf(v reflect.Value, path string, visit func(string, reflect.Value)) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			eachLeaf(v.Field(i), path+"."+v.Type().Field(i).Name, visit)
		}
	case reflect.Array:
		for i := range v.Len() {
			eachLeaf(v.Index(i), path, visit)
		}
	default:
		visit(path, v)
	}
}

// Each of these makes the replica differ from the frame in a way that the sender does not know of.
func TestTheChecksumsCoverHealthAndVolleys(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*pair)
		want  Cause
	}{
		"health":           {func(p *pair) { p.replica.entities.roster[1].health-- }, HealthMismatch},
		"a volley's angle": {func(p *pair) { p.replica.shots.list[0].Angle += 256 }, VolleyMismatch},
		"a volley":         {func(p *pair) { p.replica.shots.list = nil }, VolleyMismatch},
		"a removal":        {func(p *pair) { p.frame.Volleys[0].Gone = 1 }, VolleyMismatch},
	} {
		p := newPair(t, "predictive")
		p.spawn(world.KindChaser)
		p.frame.Volleys = []world.Volley{{ID: 1, Pattern: world.Ring, Seat: world.NoSeat, Fired: p.frame.Tick + 21, Origin: world.Vec{X: 50000, Y: 30000}}}
		p.run(world.Second)
		c.spoil(p)
		p.run(3 * world.Second)
		if !slices.Equal(p.requests, []Cause{c.want}) || p.healed != 1 {
			t.Errorf("%s: the requests were %v, and %d healed", name, p.requests, p.healed)
		}
	}
}

func TestASnapshotThatCuresNothingHealsNothing(t *testing.T) {
	p := newPair(t, "predictive")
	p.run(5)
	for range 5 * world.Second {
		p.replica.entities.roster[0].traits.MaxHealth = 1
		p.run(1)
	}
	if len(p.requests) < 3 || p.healed > 0 {
		t.Errorf("%d requests, and %d healed", len(p.requests), p.healed)
	}
}

func TestANewRoundsFirstLaserPlays(t *testing.T) {
	p := newPair(t, "predictive")
	fire := func() int {
		p.frame.Lasers = []world.Laser{{Seat: 1, Fired: p.frame.Tick + 1, Points: []world.Vec{{}, {X: 100}}}}
		p.run(1)
		defer p.run(world.LaserFade)
		return len(p.view().Lasers)
	}
	p.run(5)
	first := fire()
	p.frame.Round.Number++
	p.run(2)
	if second := fire(); first != 1 || second != 1 {
		t.Errorf("%d were drawn in the first round, and %d in the second", first, second)
	}
}

func TestAWildStampClosesItsSenderAndSparesTheRoom(t *testing.T) {
	p := newPair(t, "naive")
	p.run(3)
	var c wire.Coder
	(&upstream{number: 1, newest: 1 << 33, inputs: []world.Input{{}}}).code(c.Write())
	if err := p.sender.ReceiveDatagram(p.now(), c.Writer.Bytes()); !errors.Is(err, wire.ErrMalformed) {
		t.Errorf("got %v", err)
	}
	p.run(10)
}

func TestAnInputThatTheWireCannotHoldIsTheClientsError(t *testing.T) {
	p := newPair(t, "naive")
	p.run(3)
	p.replica.Steer(world.Intent{Move: 99})
	if err := p.replica.Advance(p.now() + time.Second); err == nil || len(p.up.datagrams) > 0 {
		t.Errorf("%d datagrams, and the error %v", len(p.up.datagrams), err)
	}
}
