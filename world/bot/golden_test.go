package bot_test

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"runtime"
	"testing"

	"ghostfire/world"
	"ghostfire/world/bot"
)

// digest is a running hash of game state.
type digest uint64

// add hashes a number. It skips zeros, so that a new field changes no digest until a run uses the field.
func (d *digest) add(v int64) {
	const fnvPrime = 0x100000001b3
	if v != 0 {
		*d = (*d ^ digest(v)) * fnvPrime
		*d ^= *d >> 32
	}
}

// addValue hashes every field of a value. It does not depend on the names of fields or on String methods.
func (d *digest) addValue(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		d.add(v.Int())
	case v.CanUint():
		d.add(int64(v.Uint()))
	case v.CanFloat():
		d.add(int64(v.Float() * (1 << 20)))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			d.addValue(v.Field(i))
		}
	case kind == reflect.Slice || kind == reflect.Array:
		d.add(int64(v.Len()))
		for i := range v.Len() {
			d.addValue(v.Index(i))
		}
	case kind == reflect.Bool:
		if v.Bool() {
			d.add(1)
		}
	case v.Len() > 0:
		h := fnv.New64a()
		_, _ = h.Write([]byte(v.String()))
		d.add(int64(h.Sum64()))
	}
}

// digestOfRun hashes every frame, and a view each second, of a game that two bots play. If commandGap is not 0,
// it runs a debug command every commandGap ticks, and the second bot plays badly, so that its ship goes down.
func digestOfRun(config world.Config, ticks, commandGap world.Tick) digest {
	var d digest
	var view world.View
	var inputs [world.Seats]world.Input
	var bots [world.Seats]bot.Bot
	game := world.NewGame(config, 0)
	game.SetPlayer(0, world.Player{Name: "ada", Presence: world.Present})
	commands := []string{"skip", "pick", "skip", "pause", "pick", "skip", "victory", "skip", "pick", "skip", "pick", "skip", "defeat"}
	for tick := range ticks {
		frame := game.Frame()
		d.addValue(reflect.ValueOf(frame).Elem())
		for seat := range world.Seat(world.Seats) {
			if bots[seat].Due(&frame.Ships[seat], inputs[seat], world.FracTick(tick)) {
				frame.View(seat, &view)
				inputs[seat] = bots[seat].Play(&view, inputs[seat])
			}
		}
		if commandGap > 0 && tick/(5*world.Second)%2 == 0 {
			inputs[1].Move = world.Still
		}
		if tick%world.Second == 0 {
			frame.View(0, &view)
			d.addValue(reflect.ValueOf(view))
		}
		if commandGap > 0 && tick%commandGap == commandGap-1 {
			game.QueueDebugCommand(commands[int(tick/commandGap)%len(commands)])
		}
		game.Step(inputs)
	}
	return d
}

// The digests change only if the rules or the bot do. After an intended change, copy in the new digests.
func TestSeededRunsMatchTheirGoldenDigests(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the bots use floating point, which other CPUs may round differently")
	}
	const minute = 60 * world.Second
	for _, run := range []struct {
		config            world.Config
		ticks, commandGap world.Tick
		want              digest
	}{
		{world.Config{Scenario: world.Campaign, Seed: 1}, 15 * minute, 0, 0xe9e05629beb20566},
		{world.Config{Scenario: world.Campaign, Seed: 2, Difficulty: world.Hard, Start: world.StartInLobby}, 8 * minute, 12 * world.Second, 0xf1c8728afa045929},
		{world.Config{Scenario: world.BossFight, Seed: 3, Difficulty: world.Easy, Start: world.StartAfterCountdown}, 6 * minute, 0, 0x3904fdf6d07b5871},
		{world.Config{Scenario: world.Swarm, Seed: 4, Entities: 50}, minute, 0, 0xf3ce2aa9261adcb5},
		{world.Config{Scenario: world.Swarm, Seed: 5, Entities: 50}, 2 * minute, 8 * world.Second, 0x33695651741d8363},
		{world.Config{Scenario: world.Tour, Seed: 6}, minute / 2, 0, 0x38a99d14954ea23a},
	} {
		t.Run(fmt.Sprint(run.config.Scenario, run.config.Seed), func(t *testing.T) {
			t.Parallel()
			if got := digestOfRun(run.config, run.ticks, run.commandGap); got != run.want {
				t.Errorf("digest = %#x, want %#x", uint64(got), uint64(run.want))
			}
		})
	}
}
