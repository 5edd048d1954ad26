//go:build !race

package snapshot_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	engine "ghostfire/internal/engine/sim"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/sim"
	"ghostfire/transport/link"
)

const spyKind = 1

// sentToSeatZero returns the length and the CRC of each message that the first player is sent, and the kinds of message.
// The secret decides all that the second player and some spies do. If hide is set, they are hidden from the first player.
func sentToSeatZero(t *testing.T, profile string, secret uint64, hide bool) (messages []string, kinds map[protocol.Kind]bool) {
	t.Helper()
	random := rand.New(rand.NewPCG(secret, 0))
	game := newCorridorGame(nil, func(f *corridorFrame, _ players) {
		// Ids are not secret, so entities spawn at fixed times. The entity with the highest id is always visible.
		if f.Tick%second == 1 {
			f.Spawn(model.Entity{Fields: model.Fields{spyKind}})
			f.Spawn(model.Entity{})
		}
		for i := range f.Entities[2:] {
			e := &f.Entities[2+i]
			if e.Fields[0] != spyKind {
				e.Pos.Y++
				continue
			}
			e.Pos, e.Angle = model.Point{X: 500 * random.Float64(), Y: 500 * random.Float64()}, model.Angle(random.Uint32())
			e.Health, e.Fields[1] = random.Int32N(100), random.Int32N(100)
			if random.IntN(100) == 0 {
				f.EmitFrom(*e, Arrival{f.Tick})
				f.Kill(e.ID)
			}
		}
	})
	game.Rotates = func(*model.Fields) bool { return true }
	game.Visible = func(_ *corridorFrame, seat model.Seat, e *model.Entity) bool {
		return !hide || seat == 1 || e.Fields[0] != spyKind && e.ID != 2
	}
	schema, err := game.Schema(func(view *corridorView) Step {
		if view.Seat == 1 {
			return Step((secret+uint64(view.Time)/20)%3) - 1
		}
		return 1
	})
	if err != nil {
		t.Fatal(err)
	}
	settings, _ := schema.Profile(profile)
	spec, _ := link.Parse("delay 40ms loss 5%")
	x := engine.Experiment{Players: 2, Duration: 8 * time.Second, Config: engine.Config{Schema: schema, Settings: settings, Down: spec, Up: spec}}
	x.Faults = measure.FaultPlan{{Kind: measure.FaultReconnect, At: 4 * time.Second}} // for a snapshot of a full world
	kinds = map[protocol.Kind]bool{}
	x.Host = func(source *host.Source, event protocol.Event) {
		if sent, ok := event.(*host.Sent); ok && source.Seat == 0 {
			messages = append(messages, fmt.Sprint(sent.Tick, sent.Bytes, sent.Digest))
			for kind, bits := range sent.Bits {
				kinds[protocol.Kind(kind)] = kinds[protocol.Kind(kind)] || bits > 0
			}
		}
	}
	if _, err := x.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return messages, kinds
}

// If two games that differ only in what is hidden send a client the same bytes, the client can learn nothing about it.
func TestAClientsBytesDoNotDependOnHiddenEntities(t *testing.T) {
	for _, profile := range protocol.Profiles() {
		first, kinds := sentToSeatZero(t, profile, 1, true)
		other, _ := sentToSeatZero(t, profile, 2, true)
		if !slices.Equal(first, other) || !kinds[protocol.KindSnapshot] || !kinds[protocol.KindChecksum] {
			t.Errorf("%s: the client's %d and %d messages differ, or lack a snapshot or a checksum: %v", profile, len(first), len(other), kinds)
		}
	}
	first, _ := sentToSeatZero(t, protocol.DefaultProfile, 1, false)
	if other, _ := sentToSeatZero(t, protocol.DefaultProfile, 2, false); slices.Equal(first, other) {
		t.Error("the secret changes nothing even when it is visible")
	}
}

// newLampGame returns a game whose lamps keep going out of sight. A lamp comes back with its old id, and may be where it
// was, so that nothing about it looks new.
func newLampGame() corridorGame {
	const lamps, lampKind = 12, 2
	game := newCorridorGame(nil, func(f *corridorFrame, _ players) {
		for len(f.Entities) < 2+lamps {
			f.Spawn(model.Entity{Pos: model.Point{X: 20 * float64(len(f.Entities))}, Fields: model.Fields{lampKind}})
		}
		for i := range f.Entities[2:] {
			lamp := &f.Entities[2+i]
			lamp.Health = int32(f.Tick/20+model.Tick(i)) % 9
			// A lamp is still, trembles by less than any threshold, or swings.
			lamp.Pos.Y = []float64{0, 0.2 * float64(f.Tick%2), 40 * math.Sin(float64(f.Tick%1000)*math.Pi/100)}[i%3]
		}
	})
	game.Visible = func(f *corridorFrame, _ model.Seat, e *model.Entity) bool {
		hiddenTicks := []model.Tick{1, 3, 10, 40}[e.ID%4]
		return e.Fields[0] != lampKind || (f.Tick+7*model.Tick(e.ID))%(80+model.Tick(e.ID)) >= hiddenTicks
	}
	return game
}

func TestEntitiesThatComeBackIntoSightAreDrawnRight(t *testing.T) {
	// On the lossy link, datagrams with new health overtake the stream's despawns and spawns.
	for profile, link := range map[string]string{"mobile": "lan", "buffered": "lan", "predictive": "delay 100ms loss 20%"} {
		config := sim.Config{Settings: snapshot.Settings{Profile: profile}, Link: link}
		simulate(t, newLampGame(), walkForward, config, "")
	}
	sim.Chaos(t, newLampGame(), walkForward)
}
