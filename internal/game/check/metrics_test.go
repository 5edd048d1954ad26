package check_test

import (
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/game"
	"ghostfire/internal/game/check"
	"ghostfire/snapshot"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/measure"
	"ghostfire/snapshot/report"
	"ghostfire/world"
)

// A player's inputs take effect three ticks after their stamps. The host has two
// entities that fly 4 px a tick; one is drawn 5 px to the side of where it is
// at the stamp, and the other not at all. Of three volleys that hit, one was drawn in time, one too late and one the wrong way.
func TestTheMeterAgreesWithHandWorkedFigures(t *testing.T) {
	const lateBy = 3
	const volleyRing = 1024 // an id that wraps to the first place among the sightings
	var now time.Duration
	meter := measure.NewMeter(measure.MeterConfig{Schema: game.Schema, Now: func() time.Duration { return now }, Extension: check.NewExtension()})
	gauge := meter.AddClient("a")
	gauge.Wire = func() measure.WireStats { return measure.WireStats{Down: uint64(now / time.Millisecond)} }
	who := &host.Source{Room: 1, Peer: 1, Name: "a"}
	meter.Host(who, &snapshot.RoomOpened{})
	settings, err := game.Schema.Profile("naive")
	if err != nil {
		t.Fatal(err)
	}
	// Without clock sync, a replica's moments run on from its snapshot.
	welcome := snapshot.Welcome{Peer: who.Peer, Scenario: &game.Schema.Scenarios[0], Settings: settings}
	meter.Host(who, &snapshot.Joined{Welcome: welcome})
	replica := snapshot.NewReplica(game.Schema, nil, gauge.Client)
	source := game.Schema.NewWorld(snapshot.Room{Setup: snapshot.Setup{Scenario: welcome.Scenario.Name}, Settings: settings})
	if err := snapshot.NewSender(game.Schema, welcome, firstSnapshot{t: t, replica: replica}, func(snapshot.Event) {}).Step(source.Frame()); err != nil {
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
		view := world.View{Sprites: []world.Sprite{{ID: 5, Pos: at.Point().Add(world.Point{X: 2, Y: 5}), SampleTick: tick - 9, Traits: world.Traits{Seat: world.NoSeat}}}}
		if tick > 180 && tick <= 200 {
			frame.Volleys = []world.Volley{aimed(2), aimed(3), aimed(volleyRing)}
		}
		switch tick {
		case 200 - lateBy - 1:
			view.WindUps = []world.WindUp{{Volley: volleyRing}, {Volley: 3, Angle: world.HalfTurn}}
		case 200 - lateBy:
			view.WindUps = []world.WindUp{{Volley: 2}}
		case 200:
			frame.ShipHits = []world.ShipHit{{Volley: volleyRing}, {Volley: 2}, {Volley: 3}}
		}
		var stepped snapshot.Frame
		game.Convert(&frame, &stepped)
		var drawn snapshot.View
		game.ConvertView(&view, &drawn)
		meter.Host(who, &snapshot.InputUsed{Tick: tick, Stamp: max(0, tick-lateBy), Input: world.Input{}})
		meter.Host(who, &snapshot.Stepped{Frame: &stepped, Due: now})
		now += world.Clock.FracTime(world.FracTick(0.5))
		gauge.Client(&snapshot.Rendered{Now: now, View: &drawn, Replica: replica, Input: world.Input{}})
	}
	got := meter.Metrics()
	for name, want := range map[report.Metric]float64{
		report.ViewError: 13, report.ViewErrorTail: 13, report.MissingEntities: 50, report.EntityAge: 9.5 * 1000 / 45,
		check.Hits: 3, check.UnseenHits: 2, report.Entities: 2, report.DownBytes: 1000, report.Stutter: 0,
	} {
		if value, measured := got[name]; !measured || math.Abs(value-want) > want/100 {
			t.Errorf("%s is %v, want %v", name, value, want)
		}
	}
}

// firstSnapshot is a connection that hands its snapshot to a replica at once.
type firstSnapshot struct {
	snapshot.HostConn
	t       *testing.T
	replica *snapshot.Replica
}

func (l firstSnapshot) SendOnNewStream(b []byte) {
	if err := l.replica.ReceiveMessage(0, b); err != nil {
		l.t.Fatal(err)
	}
}

func TestEveryMetricIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/sync.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range (&report.Run{Extras: check.Extras}).MetricNames() {
		if !strings.Contains(string(page), "`"+string(name)+"`") {
			t.Errorf("docs/sync.md lacks %s", name)
		}
	}
}
