package check

import (
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

// Each test here shows that the checker accepts a correct client in an unusual situation,
// and that it reports the same error outside that situation.

func TestClockDriftCountsFromWhenATimeSyncWasSent(t *testing.T) {
	const trip, drift = 40 * time.Millisecond, 3 * time.Millisecond
	for _, driftsInFlight := range []bool{true, false} {
		var c clockCheck
		read := func(now, skew, estimate time.Duration) *Finding {
			return c.check(now, clockReading{own: now + skew, view: estimate, estimate: estimate}, true)
		}
		read(0, time.Hour, 0)
		if !driftsInFlight {
			read(time.Second, time.Hour-drift, 0)
		}
		c.up.add(trip)
		c.down.add(trip)
		sent := c.syncSent()
		read(3*time.Second, time.Hour-drift, 0)
		c.syncReceived(3*time.Second, 45, sent, trip)

		if found := read(3*time.Second, time.Hour-drift, -drift); (found == nil) != driftsInFlight {
			t.Errorf("the clock drifted while the time sync was in flight: %v; the finding is %+v", driftsInFlight, found)
		}
	}
}

// partnerCase is one rendered frame of the partner in seat 1, with the host's history up to tick 30.
type partnerCase struct {
	x func(model.Tick) float64 // where the host has the partner
	// predictable reports whether the partner moved on a tick as its relayed inputs said.
	predictable func(model.Tick) bool
	// The ticks of the partner's newest sample in the previous rendered frame, and in this one.
	earlierSample, sample model.Tick
	bySnapshot            bool    // the newest sample came in a snapshot
	offset                float64 // of the drawn position from the host's
}

// reported returns whether the checker has a finding, for a frame that is drawn four ticks after the newest sample.
func (p partnerCase) reported(t *testing.T) (found bool) {
	const partner model.EntityID = 2
	schema := testgame.Schema(45, 2)
	settings, err := schema.Profile("predictive")
	if err != nil {
		t.Fatal(err)
	}
	history := NewHistory(schema)
	for tick := model.Tick(1); tick <= 30; tick++ {
		history.Add(&protocol.Frame{
			Tick: tick, Global: testgame.Board{}, Avatars: []any{testgame.Walker(0), testgame.Walker(p.x(tick))},
			Entities: []model.Entity{{ID: 1}, {ID: partner, Pos: model.Point{X: p.x(tick)}}},
		}, []bool{true, p.predictable(tick)})
	}

	drawn := p.sample + 4
	c := &Checker{History: history, Settings: settings, rate: 45, Report: func(*Finding) { found = true }}
	c.Delivery = newDelivery(&c.Settings, 0)
	c.Delivery.add(&Arrivals{Motion: []model.Tick{p.earlierSample, p.sample}})
	c.Previous = PreviousFrame{Checked: true, Time: model.FracTick(drawn), UpdateTick: p.earlierSample}
	c.RenderedFrame = &RenderedFrame{SpriteTime: model.FracTick(drawn), UpdateTick: p.sample}
	if p.bySnapshot {
		c.Arrived.Snapshots = []model.Tick{p.sample}
	}
	f := &TrackedEntity{Life: history.Lifetime(partner), partner: 1}
	for tick := model.Tick(1); tick <= p.sample; tick++ {
		f.samples.ticks[f.samples.count%client.TrackLength] = tick
		f.samples.count++
	}
	f.samples.lastTick = p.earlierSample

	m := c.newMotionCheck()
	m.checkForecast(f, &model.Sprite{ID: partner, Pos: model.Point{X: p.x(drawn) + p.offset}, SampleTick: p.sample})
	return found
}

// The host relays a partner's first inputs and then pauses, so the partner is drawn moving although it never moved.
func TestAPauseMayCancelThePartnersFirstRelayedInputs(t *testing.T) {
	for _, paused := range []bool{true, false} {
		p := partnerCase{
			x:             func(model.Tick) float64 { return 100 },
			predictable:   func(tick model.Tick) bool { return tick == 20 || tick > 20 && !paused },
			earlierSample: 19, sample: 20, offset: 20,
		}
		if reported := p.reported(t); reported == paused {
			t.Errorf("paused: %v; reported: %v", paused, reported)
		}
	}
}

// A snapshot relays no inputs, so the client must extrapolate a partner who has just turned.
func TestAfterASnapshotThePartnerIsNotHeldToRelayedInputs(t *testing.T) {
	for _, bySnapshot := range []bool{true, false} {
		p := partnerCase{
			x:             func(tick model.Tick) float64 { return float64(3 * min(tick, 2*17-tick)) },
			predictable:   func(model.Tick) bool { return true },
			earlierSample: 19, sample: 20, bySnapshot: bySnapshot, offset: 15,
		}
		if reported := p.reported(t); reported == bySnapshot {
			t.Errorf("by snapshot: %v; reported: %v", bySnapshot, reported)
		}
	}
}
