package bot_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ghostfire/world"
	"ghostfire/world/bot"
)

// The model of a person. Its figures are guesses: no person has been measured.
const (
	// reactionTime is from a picture to the key that answers it: 250 ms.
	reactionTime = 11
	// overlookOdds is one in how many volleys it never notices, besides those that the bot overlooks, and misjudgement the pixels by which it misplaces the rest.
	overlookOdds, misjudgement = 7, 14
	// slipOdds is one in how many decisions come out as the key beside the right one.
	slipOdds = 8
)

// person decides as the bot does, but late and on a flawed picture. The gun aims by itself, as it does for anyone.
func person(seed uint64) player {
	random := rand.New(rand.NewPCG(seed, 9))
	var mind bot.Bot
	var gunner world.AutoAim
	var view world.View
	var decided world.Intent
	return func(f *world.Frame, seat world.Seat, held world.Input) world.Input {
		if (f.Tick+world.Tick(seat)*reactionTime/2)%reactionTime == 0 {
			held = held.With(decided)
			f.View(seat, &view)
			foresee(&view, held.Move, seed, random)
			decided = mind.Decide(&view, held.Move)
			if decided.Move != world.Still && random.IntN(slipOdds) == 0 {
				decided.Move = (decided.Move+world.Direction(6+2*random.IntN(2)))%8 + 1
			}
		}
		if gunner.Due(&f.Ships[seat], held.Move, world.FracTick(f.Tick)) {
			f.View(seat, &view)
			held = gunner.Aim(&view, held)
		}
		return held
	}
}

// foresee moves the ship and the bullets on to where a person expects them when the key goes down.
func foresee(view *world.View, moving world.Direction, seed uint64, random *rand.Rand) {
	if ship := view.ShipSprite(view.Seat); view.Ship.Active() {
		ship.Pos = ship.Pos.Add(moving.Unit().Scale(view.Ship.Speed().Pixels() * reactionTime))
	}
	view.Bullets = slices.DeleteFunc(view.Bullets, func(b world.Bullet) bool {
		const mixer = 0x9e3779b97f4a7c15
		return b.Seat != world.NoSeat || (uint64(b.Volley)+seed<<20)*mixer>>32%overlookOdds == 0
	})
	for i := range view.Bullets {
		b := &view.Bullets[i]
		b.Pos = b.Pos.Add(b.Velocity.Scale(reactionTime)).Add(world.Point{X: random.NormFloat64(), Y: random.NormFloat64()}.Scale(misjudgement))
	}
}

// idler has left the keys alone, and the gun to itself.
func idler(uint64) player {
	var gunner world.AutoAim
	var view world.View
	return func(f *world.Frame, seat world.Seat, held world.Input) world.Input {
		if !gunner.Due(&f.Ships[seat], held.Move, world.FracTick(f.Tick)) {
			return held
		}
		f.View(seat, &view)
		return gunner.Aim(&view, held)
	}
}

// outcomes is how some runs of the campaign ended.
type outcomes struct {
	wins              int
	shortest, longest time.Duration // of those
	lostIn            [world.Sectors + 1]int
}

func runs(t *testing.T, count int, difficulty world.Difficulty, first, second func(uint64) player) (o outcomes) {
	t.Helper()
	o.shortest = time.Hour
	for seed := range uint64(count) {
		f := playWith(world.Config{Difficulty: difficulty, Seed: firstSeed + seed}, first, second, 3600*world.Second, func(f *world.Frame) bool {
			return f.Round.State != world.Won && f.Round.State != world.Over
		}).Frame()
		switch length := world.Clock.Time(f.Tick); f.Round.State {
		case world.Won:
			o.wins++
			o.shortest, o.longest = min(o.shortest, length), max(o.longest, length)
		case world.Over:
			o.lostIn[f.Round.Sector]++
		default:
			t.Fatalf("seed %d is stuck in %+v", seed, f.Round)
		}
	}
	t.Logf("%v: %+v of %d", difficulty, o, count)
	return o
}

// firstSeed is far from those that the difficulties were tuned on.
const firstSeed = 9000

func TestEachDifficultyIsWonAsOftenAsItPromises(t *testing.T) {
	for name, c := range map[string]struct {
		difficulty         world.Difficulty
		player             func(uint64) player
		count, least, most int
	}{
		"people on easy":   {world.Easy, person, 80, 66, 77},
		"people on normal": {world.NormalDifficulty, person, 240, 80, 120},
		"people on hard":   {world.Hard, person, 20, 0, 3},
		"bots on normal":   {world.NormalDifficulty, stockBot, 10, 7, 10},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := runs(t, c.count, c.difficulty, c.player, c.player)
			if o.wins < c.least || o.wins > c.most {
				t.Errorf("%d of %d runs were won, want %d to %d", o.wins, c.count, c.least, c.most)
			}
			if c.difficulty == world.NormalDifficulty && (o.shortest < 12*time.Minute || o.longest > 15*time.Minute) {
				t.Errorf("a victory took from %v to %v, want 12 to 15 minutes", o.shortest, o.longest)
			}
		})
	}
}

func TestTheBotDoesNotCarryAnIdlePlayerPastTheSecondSector(t *testing.T) {
	t.Parallel()
	const count = 10
	for difficulty := range world.DifficultyCount {
		if o := runs(t, count, difficulty, idler, stockBot); o.lostIn[1]+o.lostIn[2] < count {
			t.Errorf("%v: %+v", difficulty, o)
		}
	}
}
