package measure

import (
	"math"
	"testing"
	"time"

	"ghostfire/internal/client"
	"ghostfire/internal/host"
	"ghostfire/internal/report"
	"ghostfire/snapshot"
	"ghostfire/world"
)

func TestQuantilesAreRightToOnePercent(t *testing.T) {
	var h Histogram
	for i := range 10_000 {
		h.Add(float64(i) / 10)
	}
	for share, want := range map[float64]float64{0.5: 500, 0.99: 990, 0.0001: 0} {
		if got := h.Quantile(share); math.Abs(got-want) > want/100 {
			t.Errorf("at %v: %v, want %v", share, got, want)
		}
	}
}

// A player's inputs take effect three ticks after their stamps. The host has two
// entities that fly 4 px a tick; one is drawn 5 px to the side of where it is
// at the stamp, and the other not at all. Of two volleys that hit, one was drawn in time.
func TestTheMeterAgreesWithHandWorkedFigures(t *testing.T) {
	const lateBy = 3
	var now time.Duration
	meter := New(func() time.Duration { return now })
	gauge := meter.Gauge("a")
	gauge.Wire = func() Wire { return Wire{Down: uint64(now / time.Millisecond)} }
	who := &host.Who{Room: 1, Name: "a"}
	meter.Host(who, &host.RoomOpened{})
	meter.Host(who, &host.Joined{})
	gauge.Client(&client.Welcomed{})
	// With no snapshot, a replica's moments are those of the clock that it is given.
	replica := snapshot.NewReplica(nil, nil)
	for tick := world.Tick(1); tick <= 10*world.Second; tick++ {
		now = tick.Time()
		at := world.Vec{X: world.Length(tick) * 4 * world.Px}
		frame := world.Frame{Tick: tick, Entities: []world.Entity{{ID: 5, Pos: at}, {ID: 6, Pos: at}}}
		view := world.View{Sprites: []world.Sprite{{ID: 5, Pos: at.Point().Add(world.Point{X: 2, Y: 5}), Sampled: tick - 9, Traits: world.Traits{Seat: world.NoSeat}}}}
		switch tick {
		case 200 - lateBy - 1:
			view.WindUps = []world.WindUp{{Volley: volleyRing}}
		case 200 - lateBy:
			view.Bullets = []world.Bullet{{Volley: 2}, {Volley: 0}}
		case 200:
			frame.Hits = []world.Hit{{Volley: volleyRing}, {Volley: 2}}
		}
		meter.Host(who, &snapshot.InputUsed{Tick: tick, Stamp: max(0, tick-lateBy)})
		meter.Host(who, &host.Stepped{Frame: &frame, Due: now})
		now += world.Moment(0.5).Time()
		gauge.Client(&client.Drawn{Now: now, View: &view, Replica: replica})
	}
	got := meter.Metrics()
	for name, want := range map[report.Metric]float64{
		report.ViewError: 13, report.ViewErrorTail: 13, report.MissingEntities: 50, report.EntityAge: 9.5 * 1000 / 45,
		report.Hits: 2, report.UnseenHits: 1, report.Entities: 2, report.DownBytes: 1000, report.Stutter: 0,
	} {
		if value, measured := got[name]; !measured || math.Abs(value-want) > want/100 {
			t.Errorf("%s is %v, want %v", name, value, want)
		}
	}
}
