package protocol_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"ghostfire/internal/engine/enginetest"
	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

func TestDefineNamesWhatAGameLacks(t *testing.T) {
	avatar := func(spoil func(*protocol.AvatarOf[testgame.Push, testgame.Pawn])) func(*protocol.Game) {
		return func(g *protocol.Game) {
			a := g.Avatar.(protocol.AvatarOf[testgame.Push, testgame.Pawn])
			spoil(&a)
			g.Avatar = a
		}
	}
	for want, spoil := range map[string]func(*protocol.Game){
		"TickRate is 19: it must be from 20 to 90": func(g *protocol.Game) { g.TickRate = protocol.MinTickRate - 1 },
		"TickRate is 91":                        func(g *protocol.Game) { g.TickRate = protocol.MaxTickRate + 1 },
		"Players is 0: it must be from 1 to 16": func(g *protocol.Game) { g.Seats = 0 },
		"Players is 17":                         func(g *protocol.Game) { g.Seats = protocol.MaxSeats + 1 },
		"Version is -1":                         func(g *protocol.Game) { g.Version = -1 },
		"the input takes 41 bytes": avatar(func(a *protocol.AvatarOf[testgame.Push, testgame.Pawn]) {
			a.CodeInput = func(c *wire.Coder, _ *testgame.Push) { c.Text(new(strings.Repeat("x", 39)), 39) }
		}),
		"puff has an unknown Mode": func(g *protocol.Game) {
			g.Events[1] = protocol.NewEventType("puff", 9, func(*wire.Coder, *testgame.Tone, model.Tick) {})
		},

		"Fields has 13, and may have 12":           func(g *protocol.Game) { g.Fields = slices.Repeat(g.Fields[testgame.TeamField:], protocol.MaxFields+1) },
		"Fields[1] has no Name":                    func(g *protocol.Game) { g.Fields[testgame.PhaseField].Name = "" },
		"the field team needs a Max above its Min": func(g *protocol.Game) { g.Fields[testgame.TeamField].Max = -1 },
		"the field team has a Role":                func(g *protocol.Game) { g.Fields[testgame.TeamField].Role = model.KindField },
		"the field phase has a Role":               func(g *protocol.Game) { g.Fields[testgame.PhaseField].Role = protocol.RoleCount },
		"the fields have 5 groups, and may have 4": func(g *protocol.Game) {
			g.Fields[testgame.KindField].Group, g.Fields[testgame.TeamField].Group = "a", "b"
		},

		"Events has 7, and may have 6": func(g *protocol.Game) { g.Events = slices.Repeat(g.Events[:1], protocol.MaxEventTypes+1) },
		"Events[1] needs a Name and a Code": func(g *protocol.Game) {
			g.Events[1] = protocol.NewEventType[testgame.Tone]("puff", model.Repeating, nil)
		},
		"Events[2] needs a Name and a Code": func(g *protocol.Game) {
			g.Events[2] = protocol.NewEventType("", model.Repeating, func(*wire.Coder, *testgame.Tone, model.Tick) {})
		},
	} {
		game := testgame.PawnGame()
		spoil(&game)
		_, err := protocol.Define(game)
		enginetest.WantError(t, err, want)
	}
}

func TestDefineTakesAGameAtEachLimit(t *testing.T) {
	game := testgame.PawnGame()
	game.TickRate, game.Seats = protocol.MaxTickRate, protocol.MaxSeats
	game.Fields = slices.Repeat(game.Fields[testgame.TeamField:], protocol.MaxFields)
	for i := range game.Fields {
		game.Fields[i].Group = strings.Repeat("g", i%protocol.MaxGroups)
	}
	game.Events = slices.Repeat(game.Events[:1], protocol.MaxEventTypes)
	for _, game := range []protocol.Game{game, {TickRate: protocol.MinTickRate, Seats: 1, Avatar: game.Avatar, NewWorld: game.NewWorld}} {
		if _, err := protocol.Define(game); err != nil {
			t.Error(err)
		}
	}
}

func TestCheckFrameNamesWhatIsWrong(t *testing.T) {
	event := func(e protocol.GameEvent) func(*protocol.Frame) {
		return func(f *protocol.Frame) { f.Events = []protocol.GameEvent{e} }
	}
	for want, spoil := range map[string]func(*protocol.Frame){
		"the frame has 1 avatars, and the game 2 seats": func(f *protocol.Frame) { f.Avatars = f.Avatars[:1] },

		"the type <nil>, which Game.Events does not list":               event(protocol.GameEvent{Type: 4}),
		"which Game.Events does not list":                               event(protocol.GameEvent{Type: -1}),
		"the event dim needs a Subject":                                 event(protocol.GameEvent{Type: testgame.DimEvent, Value: testgame.Tone(1)}),
		"the event flare needs a Subject, and its frame needs Subjects": func(f *protocol.Frame) { f.Events, f.Projectiles = []protocol.GameEvent{testgame.Flare(1, 1)}, nil },

		fmt.Sprint("entities, and may have ", motion.MaxSlots): func(f *protocol.Frame) { f.Entities = make([]model.Entity, motion.MaxSlots+1) },
		"the id 0: ids start at 1":                             func(f *protocol.Frame) { f.Entities[0].ID = 0 },
		"entity 1 follows 1":                                   func(f *protocol.Frame) { f.Entities[1].ID = 1 },
		"entity 2 follows 3":                                   func(f *protocol.Frame) { f.Entities[0].ID = 3 },
		"entity 2 is at {NaN 200}":                             func(f *protocol.Frame) { f.Entities[1].Pos.X = math.NaN() },
		"entity 2 is at {100 -1.0000001e+07}":                  func(f *protocol.Frame) { f.Entities[1].Pos.Y = -protocol.MaxCoordinate - 1 },
		"entity 2 has a value beyond the game's 5 fields":      func(f *protocol.Frame) { f.Entities[1].Fields[testgame.TeamField+1] = 1 },
	} {
		p := enginetest.NewPair(t, "predictive")
		p.Spawn(testgame.ChaserKind)
		spoil(&p.Frame)
		enginetest.WantError(t, p.Schema.CheckFrame(&p.Frame), want)
	}
}
