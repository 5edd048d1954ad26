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

// doomed is a source that spoils its tenth frame.
type doomed struct {
	protocol.World
	spoil func(*protocol.Frame)
}

func (d doomed) Step(pilots []protocol.Player) {
	d.World.Step(pilots)
	if d.Frame().Tick == 10 {
		d.spoil(d.Frame())
	}
}

// withFirstSource changes the source of a host's first room only.
func withFirstSource(change func(protocol.World) protocol.World) func(*host.Config) {
	return func(c *host.Config) {
		game := testgame.Game(tickRate, seats)
		sound, firstSeed := game.NewWorld, c.Setup.Seed
		game.NewWorld = func(room protocol.RoomConfig) protocol.World {
			if room.Seed == firstSeed {
				return change(sound(room))
			}
			return sound(room)
		}
		c.Schema = testgame.MustDefine(game)
	}
}

func TestAFaultOfTheGameEndsItsRoomOnlyAndIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*protocol.Frame){
		"a bug in the rules": func(*protocol.Frame) { panic("a bug in the rules") },
		"the frame of tick 9 is followed by that of tick 11": func(f *protocol.Frame) { f.Tick++ },
		"the frame of tick 9 is followed by that of tick 9":  func(f *protocol.Frame) { f.Tick-- },
		"tick 10 cannot be sent: the presence is 9":          func(f *protocol.Frame) { f.Global = testgame.Board{{Presence: 9}} },
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, withFirstSource(func(s protocol.World) protocol.World { return doomed{s, spoil} }))
			a, b := r.join(hello{Name: "a"}), r.join(hello{Name: "b"})
			other := r.join(hello{Name: "c"})
			r.run(time.Second)
			a.wantClosed(protocol.CloseRoomEnded, "the room has failed")
			b.wantClosed(protocol.CloseRoomEnded, "the room has failed")
			r.wantCensus(host.Counts{Rooms: 1, Players: 1})
			if len(r.failed) != 1 || !strings.Contains(fmt.Sprint(r.failed), want) || other.datagrams < tickRate-1 {
				t.Errorf("the failures were %v, and the other room sent %d updates", r.failed, other.datagrams)
			}
		})
	}
}

func TestABadFirstFrameIsNamedBeforeItIsUsed(t *testing.T) {
	r := newRig(t, withFirstSource(func(s protocol.World) protocol.World {
		s.Frame().Avatars = nil
		return s
	}))
	a := r.join(hello{Name: "a"})
	r.run(time.Second)
	a.wantClosed(protocol.CloseRoomEnded, "the room has failed")
	if !strings.Contains(fmt.Sprint(r.failed), "the first frame: the frame has 0 avatars") {
		t.Errorf("the failures were %v", r.failed)
	}
}

func TestAHostSaysWhatIsWrongWithItsConfig(t *testing.T) {
	schema := testgame.Schema(60, seats)
	slower, _ := protocol.Profile(protocol.DefaultProfile, 45)
	for want, config := range map[string]host.Config{
		"no Schema": {},
		"the settings are for 45 ticks a second, and the game has 60": {Schema: schema, Settings: slower},
		`unknown scenario "maze": choose from swarm`:                  {Schema: schema, Setup: model.Setup{Scenario: "maze"}},
		"entities is -1": {Schema: schema, Setup: model.Setup{Entities: -1}},
	} {
		if _, err := host.New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARoomHasItsGamesRateAndSeats(t *testing.T) {
	for rate, seats := range map[model.Rate]int{protocol.MinTickRate: 1, 60: 4, protocol.MaxTickRate: protocol.MaxSeats} {
		r := newRig(t, func(c *host.Config) { c.Schema = testgame.Schema(rate, seats) })
		var last *guest
		for seat := range model.Seat(seats) {
			last = r.join(hello{Name: fmt.Sprint(seat), Room: "den"})
			last.wantPlace(1, seat)
		}
		r.join(hello{Name: "late", Room: "den"}).wantClosed(protocol.CloseRefused, "its seats are taken")
		r.run(time.Second)
		last.replica.SetInput(testgame.Input(1))
		r.run(time.Second)
		if tick, walked := r.frames[1].Tick, int(last.walker()); tick != 2*rate.Second() || walked < int(rate)-2 || walked > int(rate) {
			t.Errorf("%d Hz: tick %d after two seconds, and %d steps in the second one", rate, tick, walked)
		}
	}
}
