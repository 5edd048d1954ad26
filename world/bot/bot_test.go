package bot_test

import (
	"testing"

	"ghostfire/world"
	"ghostfire/world/bot"
)

// player returns a seat's next input, given the host's frame and the seat's current input.
type player func(f *world.Frame, seat world.Seat, in world.Input) world.Input

// botPlayer returns the bot as a player.
func botPlayer(uint64) player {
	var b bot.Bot
	var view world.View
	return func(f *world.Frame, seat world.Seat, in world.Input) world.Input {
		if !b.Due(&f.Ships[seat], in, world.FracTick(f.Tick)) {
			return in
		}
		f.View(seat, &view)
		return b.Play(&view, in)
	}
}

// playWith lets two players play until watch returns false or the ticks have passed, and returns the last frame.
func playWith(config world.Config, first, second func(seed uint64) player, ticks world.Tick, watch func(*world.Frame) bool) *world.Frame {
	game := world.NewGame(config, 0)
	players := [world.Seats]player{first(2 * config.Seed), second(2*config.Seed + 1)}
	var inputs [world.Seats]world.Input
	for game.Frame().Tick < ticks && watch(game.Frame()) {
		for seat := range world.Seat(world.Seats) {
			inputs[seat] = players[seat](game.Frame(), seat, inputs[seat])
		}
		game.Step(inputs)
	}
	return game.Frame()
}

// play is playWith for two bots.
func play(config world.Config, ticks world.Tick, watch func(*world.Frame) bool) {
	playWith(config, botPlayer, botPlayer, ticks, watch)
}

// Swarm is the benchmark load, so it must stay within 10% of these deaths per second and bullets in flight.
const referenceDeaths, referenceBullets = 1.97, 189

func TestSwarmHoldsItsLoad(t *testing.T) {
	const seeds, length = 8, 120 * world.Second
	var view world.View
	var bullets, lasers, kills float64
	kinds := map[world.Kind]bool{}
	for seed := range uint64(seeds) {
		play(world.Config{Scenario: world.Swarm, Entities: 50, Seed: seed}, length, func(f *world.Frame) bool {
			lasers += float64(len(f.Lasers))
			kills += float64(len(f.Kills))
			if f.Tick == 0 || f.Tick%world.Second != 0 {
				return true
			}
			f.View(world.NoSeat, &view)
			bullets += float64(len(view.Bullets))
			for _, e := range f.Entities {
				kinds[e.Kind] = true
			}
			if len(f.Entities) < 45 || f.Round.State != world.Playing {
				t.Fatalf("tick %d: %d entities, state %v", f.Tick, len(f.Entities), f.Round.State)
			}
			return true
		})
	}
	seconds := float64(seeds * length / world.Second)
	t.Logf("%.2f deaths a second, %.0f bullets", kills/seconds, bullets/seconds)
	for _, ratio := range []float64{kills / seconds / referenceDeaths, bullets / seconds / referenceBullets} {
		if ratio < 0.9 || ratio > 1.1 || lasers == 0 || len(kinds) != 7 {
			t.Errorf("%.2f of the reference load, with %v lasers and the kinds %v", ratio, lasers, kinds)
		}
	}
}

func BenchmarkSwarmTick(b *testing.B) {
	play(world.Config{Scenario: world.Swarm, Entities: 50}, world.Tick(b.N), func(*world.Frame) bool { return true })
}
