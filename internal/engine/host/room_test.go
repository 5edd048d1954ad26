package host_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

// corruptingWorld is a world that corrupts its tenth frame.
type corruptingWorld struct {
	protocol.World
	corrupt func(*protocol.Frame)
}

func (d corruptingWorld) Step(players []protocol.Player) {
	d.World.Step(players)
	if d.Frame().Tick == 10 {
		d.corrupt(d.Frame())
	}
}

// withFirstWorld changes the world of a host's first room only.
func withFirstWorld(change func(protocol.World) protocol.World) func(*host.Config) {
	return func(c *host.Config) {
		game := testgame.Game(tickRate, seats)
		original, firstSeed := game.NewWorld, c.Setup.Seed
		game.NewWorld = func(room protocol.RoomConfig) protocol.World {
			if room.Seed == firstSeed {
				return change(original(room))
			}
			return original(room)
		}
		c.Schema = testgame.MustDefine(game)
	}
}

func TestAGameBugEndsOnlyItsRoomAndIsReported(t *testing.T) {
	for want, corrupt := range map[string]func(*protocol.Frame){
		"a bug in the rules":                        func(*protocol.Frame) { panic("a bug in the rules") },
		"Frame.Tick is 11, but must be 10":          func(f *protocol.Frame) { f.Tick++ },
		"Frame.Tick is 9, but must be 10":           func(f *protocol.Frame) { f.Tick-- },
		"tick 10 cannot be sent: the presence is 9": func(f *protocol.Frame) { f.Global = testgame.Board{{Presence: 9}} },
	} {
		t.Run(want, func(t *testing.T) {
			r := newFixture(t, withFirstWorld(func(s protocol.World) protocol.World { return corruptingWorld{s, corrupt} }))
			a, b := r.join(hello{Name: "a"}), r.join(hello{Name: "b"})
			other := r.join(hello{Name: "c"})
			r.run(time.Second)
			a.wantClosed(protocol.CloseRoomEnded, "the room has failed")
			b.wantClosed(protocol.CloseRoomEnded, "the room has failed")
			r.wantCounts(host.Counts{Rooms: 1, Players: 1})
			if len(r.failed) != 1 || !strings.Contains(fmt.Sprint(r.failed), want) || other.datagrams < tickRate-1 {
				t.Errorf("the failures were %v, and the other room sent %d updates", r.failed, other.datagrams)
			}
		})
	}
}

func TestAnInvalidFirstFrameIsReported(t *testing.T) {
	r := newFixture(t, withFirstWorld(func(s protocol.World) protocol.World {
		s.Frame().Avatars = nil
		return s
	}))
	a := r.join(hello{Name: "a"})
	r.run(time.Second)
	a.wantClosed(protocol.CloseRoomEnded, "the room has failed")
	if !strings.Contains(fmt.Sprint(r.failed), "the first frame: Frame.Avatars has 0 elements") {
		t.Errorf("the failures were %v", r.failed)
	}
}

func TestNewRejectsAnInvalidSetup(t *testing.T) {
	schema := testgame.Schema(60, seats)
	for want, config := range map[string]host.Config{
		`unknown scenario "maze": choose from swarm`: {Schema: schema, Setup: model.Setup{Scenario: "maze"}},
		"entities is -1": {Schema: schema, Setup: model.Setup{Entities: -1}},
	} {
		if _, err := host.New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARoomUsesTheGamesTickRateAndSeats(t *testing.T) {
	for rate, seats := range map[model.Rate]int{protocol.MinTickRate: 1, 60: 4, protocol.MaxTickRate: protocol.MaxSeats} {
		r := newFixture(t, func(c *host.Config) { c.Schema = testgame.Schema(rate, seats) })
		var last *testClient
		for seat := range model.Seat(seats) {
			last = r.join(hello{Name: fmt.Sprint(seat), Room: "den"})
			last.wantSeat(1, seat)
		}
		r.join(hello{Name: "late", Room: "den"}).wantClosed(protocol.CloseRefused, "its seats are taken")
		r.run(time.Second)
		last.replica.SetInput(testgame.Input(1))
		r.run(time.Second)
		if tick, steps := r.frames[1].Tick, int(last.walker()); tick != 2*rate.Second() || steps < int(rate)-2 || steps > int(rate) {
			t.Errorf("%d Hz: tick %d after two seconds, and %d steps in the last second", rate, tick, steps)
		}
	}
}
