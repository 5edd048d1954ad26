package audit

import (
	"testing"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/snapshot/internal/testgame"
	"ghostfire/snapshot/unit"
)

// Each test here shows that the checker accepts a correct client in an unusual situation,
// and that it reports the same error outside that situation.

func TestClockDriftCountsFromWhenATimeSyncWasSent(t *testing.T) {
	const trip, drift = 40 * time.Millisecond, 3 * time.Millisecond
	for _, driftsInFlight := range []bool{true, false} {
		var c clockCheck
		read := func(now, skew, estimate time.Duration) *Finding {
			return c.check(now, clockReading{own: now + skew, picture: estimate, estimate: estimate}, true)
		}
		read(0, time.Hour, 0)
		if !driftsInFlight {
			read(time.Second, time.Hour-drift, 0)
		}
		c.up.add(trip)
		c.down.add(trip)
		sent := c.sendEcho()
		read(3*time.Second, time.Hour-drift, 0)
		c.hearEcho(3*time.Second, 45, sent, trip)

		if found := read(3*time.Second, time.Hour-drift, -drift); (found == nil) != driftsInFlight {
			t.Errorf("the clock drifted while the time sync was in flight: %v; the finding is %+v", driftsInFlight, found)
		}
	}
}

// partnerCase is one rendered frame of the partner in seat 1, with the host's history up to tick 30.
type partnerCase struct {
	x func(unit.Tick) float64 // where the host has the partner
	// predictable reports whether the partner moved on a tick as its relayed inputs said.
	predictable func(unit.Tick) bool
	// The ticks of the partner's newest sample in the previous rendered frame, and in this one.
	earlierSample, sample unit.Tick
	bySnapshot            bool    // the newest sample came in a snapshot
	offset                float64 // of the drawn position from the host's
}

// reported returns whether the checker has a finding, for a frame that is drawn four ticks after the newest sample.
func (p partnerCase) reported(t *testing.T) (found bool) {
	const partner unit.EntityID = 2
	schema := testgame.Schema(45, 2)
	settings, err := schema.Profile("predictive")
	if err != nil {
		t.Fatal(err)
	}
	history := truth.NewHistory(schema)
	for tick := unit.Tick(1); tick <= 30; tick++ {
		history.Add(&snapshot.Frame{
			Tick: tick, Global: testgame.Board{}, Avatars: []any{testgame.Walker(0), testgame.Walker(p.x(tick))},
			Entities: []snapshot.Entity{{ID: 1}, {ID: partner, Pos: unit.Point{X: p.x(tick)}}},
		}, []bool{true, p.predictable(tick)})
	}

	drawn := p.sample + 4
	c := &Checker{History: history, Settings: settings, rate: 45, Found: func(*Finding) { found = true }}
	c.Delivery = newDelivery(&c.Settings, 0)
	c.Delivery.take(&Arrivals{Motion: []unit.Tick{p.earlierSample, p.sample}})
	c.Before = Before{Judged: true, Moment: unit.FracTick(drawn), Newest: p.earlierSample}
	c.RenderedFrame = &RenderedFrame{Sprites: unit.FracTick(drawn), Newest: p.sample}
	if p.bySnapshot {
		c.Arrived.Snapshots = []unit.Tick{p.sample}
	}
	f := &TrackedEntity{Life: history.Life(partner), partner: 1}
	for tick := unit.Tick(1); tick <= p.sample; tick++ {
		f.trail.ticks[f.trail.count%snapshot.TrackLength] = tick
		f.trail.count++
	}
	f.trail.sampled = p.earlierSample

	m := c.newMotionCheck()
	m.checkForecast(f, &snapshot.Sprite{ID: partner, Pos: unit.Point{X: p.x(drawn) + p.offset}, SampleTick: p.sample})
	return found
}

// The host relays a partner's first inputs and then pauses, so the partner is drawn moving although it never moved.
func TestAPauseMayCancelThePartnersFirstRelayedInputs(t *testing.T) {
	for _, paused := range []bool{true, false} {
		p := partnerCase{
			x:             func(unit.Tick) float64 { return 100 },
			predictable:   func(tick unit.Tick) bool { return tick == 20 || tick > 20 && !paused },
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
			x:             func(tick unit.Tick) float64 { return float64(3 * min(tick, 2*17-tick)) },
			predictable:   func(unit.Tick) bool { return true },
			earlierSample: 19, sample: 20, bySnapshot: bySnapshot, offset: 15,
		}
		if reported := p.reported(t); reported == bySnapshot {
			t.Errorf("by snapshot: %v; reported: %v", bySnapshot, reported)
		}
	}
}
