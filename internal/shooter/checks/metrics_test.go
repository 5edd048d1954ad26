package checks_test

import (
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/snapshot/model"
	"ghostfire/world"
)

// A player's inputs take effect three ticks after their stamps. The host has two entities that move 4 px per tick. The
// client draws the first 5 px to the side of its position at the stamp, and does not draw the second. Three volleys
// hit the ship: the first was drawn in time, the second too late, and the third with the wrong aim.
func TestMetricsMatchValuesComputedFromAScriptedRun(t *testing.T) {
	const lateBy = 3
	const volleyRing = 1024 // an ID that wraps to index 0 of the sightings ring
	var now time.Duration
	meter := measure.NewMeter(measure.MeterConfig{Schema: shooter.Schema, Now: func() time.Duration { return now }, Extension: checks.NewExtension()})
	gauge := meter.AddClient("a", func() measure.WireStats { return measure.WireStats{Down: uint64(now / time.Millisecond)} })
	who := &host.Source{Room: 1, Peer: 1, Name: "a"}
	meter.ObserveHost(who, &host.RoomOpened{})
	settings, err := shooter.Schema.Profile("naive")
	if err != nil {
		t.Fatal(err)
	}
	// Without clock sync, a replica's view time counts from its snapshot.
	welcome := protocol.Welcome{Peer: who.Peer, Scenario: &shooter.Schema.Scenarios[0], Settings: settings}
	meter.ObserveHost(who, &host.Joined{Welcome: welcome})
	replica := client.NewReplica(shooter.Schema, nil, gauge.Observe)
	source := shooter.Schema.NewWorld(protocol.RoomConfig{Setup: model.Setup{Scenario: welcome.Scenario.Name}, Settings: settings})
	if err := host.NewSender(shooter.Schema, welcome, firstSnapshot{t: t, replica: replica}, func(protocol.Event) {}).Step(source.Frame()); err != nil {
		t.Fatal(err)
	}
	gauge.Observe(&client.Welcomed{Welcome: welcome})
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
		var stepped protocol.Frame
		shooter.ToEngineFrame(&frame, &stepped)
		var drawn protocol.View
		shooter.ToEngineView(&view, &drawn)
		meter.ObserveHost(who, &host.InputUsed{Tick: tick, Stamp: max(0, tick-lateBy), Input: world.Input{}})
		meter.ObserveHost(who, &host.Stepped{Frame: &stepped, Due: now})
		now += world.Clock.FracTime(world.FracTick(0.5))
		gauge.Observe(&client.Rendered{Now: now, View: &drawn, Replica: replica, Input: world.Input{}})
	}
	got := meter.Metrics()
	for name, want := range map[measure.Metric]float64{
		measure.ViewError: 13, measure.ViewErrorP99: 13, measure.MissingEntities: 50, measure.EntityAge: 9.5 * 1000 / 45,
		checks.Hits: 3, checks.UnseenHits: 2, measure.Entities: 2, measure.DownBytes: 1000, measure.Stutter: 0,
	} {
		if value, measured := got[name]; !measured || math.Abs(value-want) > want/100 {
			t.Errorf("%s is %v, want %v", name, value, want)
		}
	}
}

// firstSnapshot is a connection that hands its snapshot to a replica at once.
type firstSnapshot struct {
	protocol.HostConn
	t       *testing.T
	replica *client.Replica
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
	for _, name := range (&measure.Run{Extras: checks.Extras}).MetricNames() {
		if !strings.Contains(string(page), "`"+string(name)+"`") {
			t.Errorf("docs/sync.md lacks %s", name)
		}
	}
}
