package sim

import (
	"cmp"
	"reflect"
	"testing"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	engine "ghostfire/internal/engine/sim"
	"ghostfire/internal/engine/testgame"
)

func TestThePrintedConfigDescribesTheDrawnRun(t *testing.T) {
	schema := testgame.Schema(30, 2)
	for seed := range uint64(500) {
		want := engine.Experiment{Config: engine.Config{Schema: schema}}
		drawn, err := engine.Draw(seed, engine.Constraints{Schema: schema}, func(c engine.Case) (err error) {
			want.Settings, err = schema.ProfileWith(cmp.Or(c.Sync, protocol.DefaultProfile), c.Settings)
			return err
		})
		drawn.Twice = seed%2 == 0
		drawn.Apply(&want, 1, false)
		config := configOf(schema, &engine.Failure{Seed: seed, Case: drawn, Run: &measure.Run{Sync: want.Settings.Profile}})
		got, configErr := config.experiment(schema)
		parts := func(x engine.Experiment) []any {
			return []any{x.Settings, x.Players, x.Watchers, x.Duration, x.Repeat, x.Faults}
		}
		if err := cmp.Or(err, configErr); err != nil || !reflect.DeepEqual(parts(got), parts(want)) || (config.Require != nil) != drawn.Recover {
			t.Fatalf("seed %d: %v\ngot  %v\nwant %v", seed, err, parts(got), parts(want))
		}
	}
}
