package measure

import (
	"math"
	"testing"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/report"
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
// at the stamp, and the other not at all. Of three volleys that hit, one was drawn in time, one too late and one the wrong way.
func TestTheMeterAgreesWithHandWorkedFigures(t *testing.T) {
	const lateBy = 3
	var now time.Duration
	meter := New(func() time.Duration { return now }, func(*audit.Finding) {})
	gauge := meter.Gauge("a")
	gauge.Wire = func() Wire { return Wire{Down: uint64(now / time.Millisecond)} }
	who := &host.Who{Room: 1, Peer: 1, Name: "a"}
	meter.Host(who, &snapshot.RoomOpened{})
	settings, err := snapshot.Profile("naive")
	if err != nil {
		t.Fatal(err)
	}
	// Without clock sync, a replica's moments run on from its snapshot.
	welcome := snapshot.Welcome{Peer: who.Peer, Settings: settings}
	meter.Host(who, &snapshot.Joined{Welcome: welcome})
	replica := snapshot.NewReplica(nil, gauge.Client)
	if err := snapshot.NewSender(welcome, firstSnapshot{t: t, replica: replica}, func(snapshot.Event) {}).Step(&world.Frame{}); err != nil {
		t.Fatal(err)
	}
	gauge.Client(&snapshot.Welcomed{Welcome: welcome})
	aimed := func(id world.VolleyID) world.Volley {
		return world.Volley{ID: id, Pattern: world.Aimed, Seat: world.NoSeat, Fired: 199}
	}
	for tick := world.Tick(1); tick <= 10*world.Second; tick++ {
		now = world.Clock.Time(tick)
		at := world.Vec{X: world.Length(tick) * 4 * world.Px}
		frame := world.Frame{Tick: tick, Entities: []world.Entity{{ID: 5, Pos: at}, {ID: 6, Pos: at}}}
		view := world.View{Sprites: []world.Sprite{{ID: 5, Pos: at.Point().Add(world.Point{X: 2, Y: 5}), Sampled: tick - 9, Traits: world.Traits{Seat: world.NoSeat}}}}
		if tick > 180 && tick <= 200 {
			frame.Volleys = []world.Volley{aimed(2), aimed(3), aimed(volleyRing)}
		}
		switch tick {
		case 200 - lateBy - 1:
			view.WindUps = []world.WindUp{{Volley: volleyRing}, {Volley: 3, Angle: world.HalfTurn}}
		case 200 - lateBy:
			view.WindUps = []world.WindUp{{Volley: 2}}
		case 200:
			frame.Hits = []world.Hit{{Volley: volleyRing}, {Volley: 2}, {Volley: 3}}
		}
		meter.Host(who, &snapshot.InputUsed{Tick: tick, Stamp: max(0, tick-lateBy)})
		meter.Host(who, &snapshot.Stepped{Frame: &frame, Due: now})
		now += world.Clock.MomentTime(world.Moment(0.5))
		gauge.Client(&snapshot.Drawn{Now: now, View: &view, Replica: replica})
	}
	got := meter.Metrics()
	for name, want := range map[report.Metric]float64{
		report.ViewError: 13, report.ViewErrorTail: 13, report.MissingEntities: 50, report.EntityAge: 9.5 * 1000 / 45,
		report.Hits: 3, report.UnseenHits: 2, report.Entities: 2, report.DownBytes: 1000, report.Stutter: 0,
	} {
		if value, measured := got[name]; !measured || math.Abs(value-want) > want/100 {
			t.Errorf("%s is %v, want %v", name, value, want)
		}
	}
}

// firstSnapshot is a line that hands its snapshot to a replica at once.
type firstSnapshot struct {
	snapshot.HostLine
	t       *testing.T
	replica *snapshot.Replica
}

func (l firstSnapshot) SendOnNewStream(b []byte) {
	if err := l.replica.ReceiveMessage(0, b); err != nil {
		l.t.Fatal(err)
	}
}
