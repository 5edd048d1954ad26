package bot_test

import (
	"testing"

	"ghostfire/world"
	"ghostfire/world/bot"
)

// play lets two bots play until watch returns false or the time is up.
func play(config world.Config, ticks world.Tick, watch func(*world.Frame) bool) *world.Game {
	game := world.NewGame(config, 0)
	var bots [world.Seats]bot.Bot
	var inputs [world.Seats]world.Input
	var view world.View
	for game.Frame().Tick < ticks && watch(game.Frame()) {
		for seat := range world.Seat(world.Seats) {
			game.Frame().View(seat, &view)
			inputs[seat] = inputs[seat].With(bots[seat].Steer(&view))
		}
		game.Step(inputs)
	}
	return game
}

func TestBotsBeatTheFirstBossOnMostSeeds(t *testing.T) {
	const seeds = 20
	wins := 0
	for seed := range uint64(seeds) {
		var bossAt world.Tick
		frame := play(world.Config{Seed: seed}, 300*world.Second, func(f *world.Frame) bool {
			if bossAt == 0 && f.Entities[len(f.Entities)-1].Kind == world.KindBoss {
				bossAt = f.Tick
			}
			return f.Round.State == world.Playing && f.Round.Wave <= 3
		}).Frame()
		if frame.Round.Wave > 3 {
			wins++
		}
		if bossAt == 0 || bossAt > 90*world.Second {
			t.Errorf("seed %d: the first boss came on tick %d, want within 90 s", seed, bossAt)
		}
		t.Logf("seed %d: boss at %v, wave %d at %v", seed, world.Clock.Time(bossAt), frame.Round.Wave, world.Clock.Time(frame.Tick))
	}
	if wins < seeds*3/4 {
		t.Errorf("bots won %d of %d seeds", wins, seeds)
	}
}

func TestTheCampaignGrowsUntilBotsLose(t *testing.T) {
	var view world.View
	entities, bullets := 0, 0
	for seed := range uint64(4) {
		frame := play(world.Config{Seed: seed}, 1800*world.Second, func(f *world.Frame) bool {
			f.View(world.NoSeat, &view)
			entities, bullets = max(entities, len(f.Entities)), max(bullets, len(view.Bullets))
			return f.Round.State == world.Playing
		}).Frame()
		t.Logf("seed %d: wave %d at %v", seed, frame.Round.Wave, world.Clock.Time(frame.Tick))
		if frame.Round.State != world.Over {
			t.Errorf("seed %d: bots were still flying after half an hour", seed)
		}
	}
	if entities < 50 || bullets < 80 {
		t.Errorf("at most %d entities and %d bullets, want 50 and 80", entities, bullets)
	}
}

func TestSwarmHoldsItsLoad(t *testing.T) {
	for seed := range uint64(5) {
		var view world.View
		var bullets, lasers, hits, kills int
		const ticks = 6 * world.Second
		play(world.Config{Scenario: world.Swarm, Entities: 50, Seed: seed}, ticks, func(f *world.Frame) bool {
			f.View(world.NoSeat, &view)
			if f.Tick > world.Second {
				bullets += len(view.Bullets)
				if len(f.Entities) < 45 || f.Round.State != world.Playing {
					t.Fatalf("tick %d: %d entities, state %d", f.Tick, len(f.Entities), f.Round.State)
				}
			}
			lasers, hits, kills = lasers+len(f.Lasers), hits+len(f.Hits), kills+len(f.Kills)
			return true
		})
		mean := bullets / int(ticks-world.Second)
		t.Logf("seed %d: %d bullets, %d lasers, %d hits, %d kills", seed, mean, lasers, hits, kills)
		if mean < 80 || lasers == 0 || kills == 0 {
			t.Errorf("seed %d: %d bullets, %d lasers, %d kills; the benchmark load needs 80 bullets, and some of the others", seed, mean, lasers, kills)
		}
	}
}

func BenchmarkSwarmTick(b *testing.B) {
	play(world.Config{Scenario: world.Swarm, Entities: 50}, world.Tick(b.N), func(*world.Frame) bool { return true })
}
