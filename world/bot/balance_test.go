package bot_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"ghostfire/world"
	"ghostfire/world/bot"
)

// The model of a human player. These values are guesses: no person has been measured.
const (
	// reactionTicks is the time from seeing a frame to pressing a key: 250 ms.
	reactionTicks = 11
	// The model fails to notice one volley in overlookOdds, in addition to the volleys that the bot ignores.
	overlookOdds = 7
	// positionError is the standard deviation, in pixels, of its estimate of a bullet's position.
	positionError = 14
	// One decision in slipOdds presses the direction next to the intended direction.
	slipOdds = 8
)

// modelHuman returns a player that decides as the bot does, but late and from an inaccurate view. Its gun aims automatically.
func modelHuman(seed uint64) player {
	random := rand.New(rand.NewPCG(seed, 9))
	aim := idlePlayer(seed)
	var decider bot.Bot
	var view world.View
	var decided world.Intent
	return func(f *world.Frame, seat world.Seat, in world.Input) world.Input {
		if (f.Tick+world.Tick(seat)*reactionTicks/2)%reactionTicks == 0 {
			in = in.With(decided)
			f.View(seat, &view)
			anticipate(&view, in.Move, seed, random)
			decided = decider.Decide(&view, in.Move)
			if decided.Move != world.Still && random.IntN(slipOdds) == 0 {
				decided.Move = (decided.Move+world.Direction(6+2*random.IntN(2)))%8 + 1
			}
		}
		return aim(f, seat, in)
	}
}

// anticipate moves the ship and the bullets in a view to where the model human expects them after its reaction time.
// It drops the bullets that the model overlooks, and adds noise to the rest.
func anticipate(view *world.View, move world.Direction, seed uint64, random *rand.Rand) {
	if ship := view.ShipSprite(view.Seat); view.Ship.Active() {
		ship.Pos = ship.Pos.Add(move.Unit().Scale(view.Ship.Speed().Pixels() * reactionTicks))
	}
	view.Bullets = slices.DeleteFunc(view.Bullets, func(b world.Bullet) bool {
		const hashMultiplier = 0x9e3779b97f4a7c15
		return b.Seat != world.NoSeat || (uint64(b.Volley)+seed<<20)*hashMultiplier>>32%overlookOdds == 0
	})
	for i := range view.Bullets {
		b := &view.Bullets[i]
		noise := world.Point{X: random.NormFloat64(), Y: random.NormFloat64()}.Scale(positionError)
		b.Pos = b.Pos.Add(b.Velocity.Scale(reactionTicks)).Add(noise)
	}
}

// idlePlayer returns a player that presses no keys. Its gun still aims automatically.
func idlePlayer(uint64) player {
	var aim world.AutoAim
	var view world.View
	return func(f *world.Frame, seat world.Seat, in world.Input) world.Input {
		if !aim.Due(&f.Ships[seat], in.Move, world.FracTick(f.Tick)) {
			return in
		}
		// Aiming ignores bullets, and placing them is most of the cost of a view.
		withoutBullets := *f
		withoutBullets.Volleys = nil
		withoutBullets.View(seat, &view)
		return aim.Aim(&view, in)
	}
}

// outcomes summarises several runs of the campaign.
type outcomes struct {
	wins                    int
	shortestWin, longestWin time.Duration
	lossesBySector          [world.Sectors + 1]int
}

// firstSeed is far from the seeds that the difficulties were tuned on.
const firstSeed = 9000

// playCampaigns plays count campaigns in parallel, each to its end, and summarises them.
func playCampaigns(t *testing.T, count int, difficulty world.Difficulty, first, second func(uint64) player) outcomes {
	t.Helper()
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	ends := make([]*world.Frame, count)
	var runs sync.WaitGroup
	for i := range ends {
		runs.Go(func() {
			config := world.Config{Difficulty: difficulty, Seed: firstSeed + uint64(i)}
			ends[i] = playWith(config, first, second, 3600*world.Second, func(f *world.Frame) bool {
				return f.Round.State != world.Won && f.Round.State != world.Over
			})
		})
	}
	runs.Wait()

	o := outcomes{shortestWin: time.Hour}
	for i, f := range ends {
		switch length := world.Clock.Time(f.Tick); f.Round.State {
		case world.Won:
			o.wins++
			o.shortestWin, o.longestWin = min(o.shortestWin, length), max(o.longestWin, length)
		case world.Over:
			o.lossesBySector[f.Round.Sector]++
		default:
			t.Fatalf("seed %d did not end within an hour: %+v", firstSeed+i, f.Round)
		}
	}
	t.Logf("%v: %+v of %d", difficulty, o, count)
	return o
}

func TestEachDifficultyIsWonAsOftenAsItPromises(t *testing.T) {
	for name, c := range map[string]struct {
		difficulty              world.Difficulty
		player                  func(uint64) player
		count, minWins, maxWins int
	}{
		"model humans on easy":   {world.Easy, modelHuman, 80, 66, 77},
		"model humans on normal": {world.NormalDifficulty, modelHuman, 240, 80, 120},
		"model humans on hard":   {world.Hard, modelHuman, 20, 0, 3},
		"bots on normal":         {world.NormalDifficulty, botPlayer, 10, 7, 10},
	} {
		t.Run(name, func(t *testing.T) {
			o := playCampaigns(t, c.count, c.difficulty, c.player, c.player)
			if o.wins < c.minWins || o.wins > c.maxWins {
				t.Errorf("%d of %d runs were won, want %d to %d", o.wins, c.count, c.minWins, c.maxWins)
			}
			if c.difficulty == world.NormalDifficulty && (o.shortestWin < 12*time.Minute || o.longestWin > 15*time.Minute) {
				t.Errorf("a victory took from %v to %v, want 12 to 15 minutes", o.shortestWin, o.longestWin)
			}
		})
	}
}

func TestTheBotDoesNotCarryAnIdlePlayerPastTheSecondSector(t *testing.T) {
	const count = 10
	for difficulty := range world.DifficultyCount {
		if o := playCampaigns(t, count, difficulty, idlePlayer, botPlayer); o.lossesBySector[1]+o.lossesBySector[2] < count {
			t.Errorf("%v: some runs got past the second sector: %+v", difficulty, o)
		}
	}
}
