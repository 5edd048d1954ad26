package sim_test

import (
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

// editedWorld edits its frame after stepping to tick 40.
type editedWorld struct {
	protocol.World
	edit func(*protocol.Frame)
}

func (w editedWorld) Step(players []protocol.Player) {
	w.World.Step(players)
	if w.Frame().Tick == 40 {
		w.edit(w.Frame())
	}
}

func TestDivergenceNamesTheEntityAndTheField(t *testing.T) {
	for want, edit := range map[string]func(*protocol.Frame){
		"entity 3, field health: first 0, then 1":        func(f *protocol.Frame) { f.Entities[2].Health++ },
		"entity 3, field team: first 0, then 1":          func(f *protocol.Frame) { f.Entities[2].Fields[0]++ },
		"entity 4, field exists: first true, then false": func(f *protocol.Frame) { f.Entities = f.Entities[:3] },
		"entity 4, field pos":                            func(f *protocol.Frame) { f.Entities[3].Pos.X += 1e-9 },
		"the world, field value":                         func(f *protocol.Frame) { f.Global = testgame.Board{} },
	} {
		game := testgame.Game(30, 2)
		game.Fields = []model.Field{{Name: "team", Max: 1}}
		newWorld, worlds := game.NewWorld, 0
		game.NewWorld = func(room protocol.RoomConfig) protocol.World {
			if worlds++; worlds == 1 {
				return newWorld(room)
			}
			return editedWorld{newWorld(room), edit}
		}
		config := sim.Config{Schema: testgame.MustDefine(game), Setup: model.Setup{Entities: 2}}
		run, err := sim.Experiment{Config: config, Players: 1, Duration: 2 * time.Second, Repeat: 2 * time.Second}.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if failed := run.Failed(); len(failed) != 1 || !strings.Contains(failed[0].Advice, "on tick 40, in the host's world: "+want) {
			t.Errorf("want %s, got %+v", want, failed)
		}
	}
}
