package check

import (
	"testing"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

func TestWhatAClientMustKnowFollowsFromWhatArrived(t *testing.T) {
	for name, c := range map[string]struct {
		profile          string
		arrived          []model.Tick
		repeated, motion model.Tick
	}{
		"too few in a row":            {"predictive", []model.Tick{90, 91, 92, 93}, 0, 93},
		"five in a row":               {"predictive", []model.Tick{90, 91, 92, 93, 94}, 90, 94},
		"a loss among them":           {"predictive", []model.Tick{90, 91, 92, 93, 94, 96, 97, 98, 99}, 90, 99},
		"the gap is filled late":      {"predictive", []model.Tick{90, 91, 93, 94, 95, 92}, 91, 95},
		"one update at 10 Hz":         {"naive", []model.Tick{95}, 91, 95},
		"less than a far_rate period": {"buffered", []model.Tick{90, 93, 96}, 92, 0},
		"a full far_rate period":      {"buffered", []model.Tick{90, 93, 96, 99}, 95, 88},
	} {
		settings, err := protocol.Profile(c.profile, 45)
		if err != nil {
			t.Fatal(err)
		}
		d := newDelivery(&settings, 0)
		for _, tick := range c.arrived {
			d.add(&Arrivals{Events: []model.Tick{tick}, Motion: []model.Tick{tick}})
		}
		if d.RepeatedTick != c.repeated || d.motionTick != c.motion {
			t.Errorf("%s: RepeatedTick = %d and motionTick = %d, want %d and %d", name, d.RepeatedTick, d.motionTick, c.repeated, c.motion)
		}
	}
}

func TestAnUpdateHasArrivedOnlyWithAllOfItsDatagrams(t *testing.T) {
	var r ArrivalTracker
	arrive := func(coverage protocol.Coverage) (events, motion int) {
		r.Observe(&client.Received{Message: &protocol.Message{Envelope: protocol.Envelope{Tick: 7}, Coverage: coverage}})
		var p RenderedFrame
		r.Fill(&p)
		return len(p.Arrived.Events), len(p.Arrived.Motion)
	}
	for i, step := range []struct {
		protocol.Coverage
		events, motion int
	}{
		{protocol.Coverage{Ordinal: 3, Events: true, Motion: true}, 0, 0},
		{protocol.Coverage{Ordinal: 1, Events: true}, 1, 0},
		{protocol.Coverage{Ordinal: 2, Events: true}, 1, 1},
	} {
		if events, motion := arrive(step.Coverage); events != step.events || motion != step.motion {
			t.Errorf("after datagram %d of the test: events %d, motion %d", i+1, events, motion)
		}
	}
}

func TestARecurringProblemIsOneFindingUntilItStaysHealed(t *testing.T) {
	var d OpenFindings
	add := func(tick model.Tick) (*Finding, bool) {
		f := &Finding{Tick: tick, Subject: Subject{Entity: 5}, Field: "shield"}
		isNew := d.Add(f)
		d.Advance(tick, "")
		return f, isNew
	}
	first, _ := add(100)
	d.Advance(101, "a snapshot")
	if _, isNew := add(100 + recurrenceTicks); isNew || first.HealedAt != 0 || d.AllHealed() {
		t.Errorf("a quick recurrence must reopen the finding: isNew = %v, finding = %+v", isNew, first)
	}
	d.Advance(200, "another")
	d.Advance(201+recurrenceTicks, "")
	if _, isNew := add(400); !isNew || first.HealedAt != 200 || first.HealedBy != "another" {
		t.Errorf("a late recurrence must be a new finding: isNew = %v, first finding = %+v", isNew, first)
	}
}
