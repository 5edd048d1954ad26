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

func TestDefineNamesTheInvalidField(t *testing.T) {
	avatar := func(corrupt func(*protocol.AvatarOf[testgame.Push, testgame.Pawn])) func(*protocol.Game) {
		return func(g *protocol.Game) {
			a := g.Avatar.(protocol.AvatarOf[testgame.Push, testgame.Pawn])
			corrupt(&a)
			g.Avatar = a
		}
	}
	for want, corrupt := range map[string]func(*protocol.Game){
		"Game.TickRate is 19: it must be from 20 to 90": func(g *protocol.Game) { g.TickRate = protocol.MinTickRate - 1 },
		"TickRate is 91": func(g *protocol.Game) { g.TickRate = protocol.MaxTickRate + 1 },
		"Game.Players is 0: it must be from 1 to 16": func(g *protocol.Game) { g.Seats = 0 },
		"Players is 17": func(g *protocol.Game) { g.Seats = protocol.MaxSeats + 1 },
		"Version is -1": func(g *protocol.Game) { g.Version = -1 },
		"Game.CodeInput writes is 41": avatar(func(a *protocol.AvatarOf[testgame.Push, testgame.Pawn]) {
			a.CodeInput = func(c *wire.Coder, _ *testgame.Push) { c.Text(new(strings.Repeat("x", 39)), 39) }
		}),
		"puff has an unknown Mode": func(g *protocol.Game) {
			g.Events[1] = protocol.NewEventType("puff", 9, func(*wire.Coder, *testgame.Tone, model.Tick) {})
		},

		"len(Game.Fields) is 13: it must be from 0 to 12": func(g *protocol.Game) { g.Fields = slices.Repeat(g.Fields[testgame.TeamField:], protocol.MaxFields+1) },
		"Fields[1] has no Name":                           func(g *protocol.Game) { g.Fields[testgame.PhaseField].Name = "" },
		"field team needs a Max above its Min":            func(g *protocol.Game) { g.Fields[testgame.TeamField].Max = -1 },
		"field team has a Role":                           func(g *protocol.Game) { g.Fields[testgame.TeamField].Role = model.KindField },
		"field phase has a Role":                          func(g *protocol.Game) { g.Fields[testgame.PhaseField].Role = 9 },
		"Game.Fields has more than 4 values of Group": func(g *protocol.Game) {
			g.Fields[testgame.KindField].Group, g.Fields[testgame.TeamField].Group = "a", "b"
		},

		"len(Game.Events) is 7: it must be from 0 to 6": func(g *protocol.Game) { g.Events = slices.Repeat(g.Events[:1], protocol.MaxEventTypes+1) },
		"Events[1] needs a Name and a Code": func(g *protocol.Game) {
			g.Events[1] = protocol.NewEventType[testgame.Tone]("puff", model.Repeating, nil)
		},
		"Events[2] needs a Name and a Code": func(g *protocol.Game) {
			g.Events[2] = protocol.NewEventType("", model.Repeating, func(*wire.Coder, *testgame.Tone, model.Tick) {})
		},
	} {
		game := testgame.PawnGame()
		corrupt(&game)
		_, err := protocol.Define(game)
		enginetest.WantError(t, err, want)
	}
}

func TestDefineAcceptsAGameAtEachLimit(t *testing.T) {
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

func TestCheckFrameErrors(t *testing.T) {
	event := func(e protocol.GameEvent) func(*protocol.Frame) {
		return func(f *protocol.Frame) { f.Events = []protocol.GameEvent{e} }
	}
	for want, corrupt := range map[string]func(*protocol.Frame){
		"Frame.Avatars has 1 elements, but Game.Players is 2": func(f *protocol.Frame) { f.Avatars = f.Avatars[:1] },

		"type <nil>, which Game.Events does not list":              event(protocol.GameEvent{Type: 4}),
		"which Game.Events does not list":                          event(protocol.GameEvent{Type: -1}),
		"event dim needs Event.Projectile":                         event(protocol.GameEvent{Type: testgame.DimEvent, Value: testgame.Tone(1)}),
		"event flare needs Event.Projectile and Frame.Projectiles": func(f *protocol.Frame) { f.Events, f.Projectiles = []protocol.GameEvent{testgame.Flare(1, 1)}, nil },

		fmt.Sprint("elements, but the limit is ", motion.MaxSlots): func(f *protocol.Frame) { f.Entities = make([]model.Entity, motion.MaxSlots+1) },
		"ID 0: IDs start at 1":                              func(f *protocol.Frame) { f.Entities[0].ID = 0 },
		"entity 1 follows entity 1":                         func(f *protocol.Frame) { f.Entities[1].ID = 1 },
		"entity 2 follows entity 3":                         func(f *protocol.Frame) { f.Entities[0].ID = 3 },
		"entity 2 has Pos {NaN 200}":                        func(f *protocol.Frame) { f.Entities[1].Pos.X = math.NaN() },
		"entity 2 has Pos {100 -1.0000001e+07}":             func(f *protocol.Frame) { f.Entities[1].Pos.Y = -protocol.MaxCoordinate - 1 },
		"entity 2 sets a field beyond the 5 in Game.Fields": func(f *protocol.Frame) { f.Entities[1].Fields[testgame.TeamField+1] = 1 },
	} {
		p := enginetest.NewPair(t, "predictive")
		p.Spawn(testgame.ChaserKind)
		corrupt(&p.Frame)
		enginetest.WantError(t, p.Schema.CheckFrame(&p.Frame), want)
	}
}
