package shooter

import (
	"slices"
	"testing"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

func TestASnapshotRestoresVolleysAndPlaysNoEffect(t *testing.T) {
	p := newPair(t, "predictive")
	p.spawn(world.KindChaser)
	p.spawn(world.KindElite).Shield = 30
	p.run(world.Second)
	p.replica.ForceResync()
	p.answer()
	p.frame.Kills, p.frame.Entities = []world.EntityID{2}, slices.Delete(p.frame.Entities, 1, 2)
	p.frame.Entities[1].Shield, p.frame.Entities[1].Health = 5, 9
	p.frame.Volleys = []world.Volley{{ID: 7, Pattern: world.Ring, Seat: world.NoSeat, Fired: p.frame.Tick - 9, Origin: world.Vec{X: 50000, Y: 30000}, Removed: 3}}
	p.step()
	p.deliverMessages(take(&p.down.messages))
	view := p.view()
	if elite := view.Sprites[1]; len(view.Effects) > 0 || p.changes > 0 || elite.Hurt || elite.Shield != 5 || elite.Health != 9 || len(view.Bullets) != 6 {
		t.Errorf("%d changes, and the view %+v", p.changes, view)
	}
}

func TestVolleysOfEarlierRoundsAreIgnored(t *testing.T) {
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
	for range 16 {
		p.frame.Round.Number++
		p.run(3)
		p.deliverDatagrams(stale)
		if view := p.view(); len(view.WindUps) > 0 || view.Round.Number != p.frame.Round.Number || !slices.Equal(p.results[len(p.results)-2:], []client.ReceiveResult{client.WrongEpoch, client.WrongEpoch}) {
			t.Fatalf("round %d: results %v, view %+v", p.frame.Round.Number, p.results[len(p.results)-2:], view)
		}
	}
	if p.run(2 * world.Second); len(p.requests) > 0 {
		t.Errorf("requests %v", p.requests)
	}
}

func TestReliableVolleysAreAnnouncedEarlyAndRepeated(t *testing.T) {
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
		p.frame.Removals = []world.Removal{{Volley: 1, Bullets: 1}}
		if p.run(1); len(p.view().Bullets) != 0 {
			t.Errorf("%s: the bullet outlived its removal", profile)
		}
	}
}

func TestAClientThatJoinsWithNoLiveVolleysGetsLaterVolleys(t *testing.T) {
	p := newPair(t, "predictive")
	p.frame.LastVolley = 1_000_000
	p.run(5)
	p.frame.Volleys = []world.Volley{{ID: 1_000_001, Pattern: world.Aimed, Seat: world.NoSeat, Fired: p.frame.Tick + 21}}
	if p.run(5); len(p.requests) > 0 || len(p.view().WindUps) != 1 || p.view().WindUps[0].Volley != 1_000_001 {
		t.Errorf("requests %v, wind-ups %v", p.requests, p.view().WindUps)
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
		t.Errorf("%d lasers were drawn in the first round, and %d in the second", first, second)
	}
}

// Each case makes the client's volleys differ from the host's without the sender noticing.
func TestTheChecksumCoversVolleys(t *testing.T) {
	for name, desync := range map[string]func(*pair){
		"a volley's angle": func(p *pair) { p.frame.Volleys[0].Angle += 256 },
		"a volley":         func(p *pair) { p.hooks.Snapshot(p.frame.Round) },
		"a removal":        func(p *pair) { p.frame.Volleys[0].Removed = 1 },
	} {
		p := newPair(t, "predictive")
		p.spawn(world.KindChaser)
		p.frame.Volleys = []world.Volley{{ID: 1, Pattern: world.Ring, Seat: world.NoSeat, Fired: p.frame.Tick + 21, Origin: world.Vec{X: 50000, Y: 30000}}}
		p.run(world.Second)
		desync(p)
		p.run(3 * world.Second)
		if !slices.Equal(p.requests, []protocol.ResyncCause{protocol.ProjectileMismatch}) || p.healed != 1 {
			t.Errorf("%s: the requests were %v, and %d healed", name, p.requests, p.healed)
		}
	}
}
