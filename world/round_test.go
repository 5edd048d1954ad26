package world

import (
	"slices"
	"testing"
)

// twoPlayerGame returns an emptyGame with a player in each seat.
func twoPlayerGame() *Game {
	g := emptyGame()
	g.SetPlayer(1, Player{"b", Present})
	g.idle(joinGrace + 1)
	return g
}

// wantState fails the test unless the round is in the given state.
func (g *Game) wantState(t *testing.T, when string, want RoundState) {
	t.Helper()
	if got := g.Round.State; got != want {
		t.Fatalf("%s the round is %v, want %v", when, got, want)
	}
}

func TestTwoPlayersStartWhenBothAreReady(t *testing.T) {
	g := NewGame(Config{Start: StartInLobby}, 0)
	g.SetPlayer(0, Player{"a", Present})
	g.SetPlayer(1, Player{"b", Present})
	g.press(0, Intent{Start: true})
	g.idle(Second)
	g.wantState(t, "with one player ready", Lobby)
	g.press(1, Intent{Start: true})
	g.idle(startCountdown - 1)
	g.wantState(t, "with both players ready", Countdown)
	g.idle(1)
	g.wantState(t, "after the countdown", Playing)
}

func TestRoundEndsWhenBothShipsAreDownAndRestartsOnAKey(t *testing.T) {
	g := emptyGame()
	g.shootDown(0)
	g.shootDown(1)
	g.idle(1)
	g.press(0, Intent{Start: true})
	g.idle(restartDelay)
	g.wantState(t, "after a key press within restartDelay", Over)
	if got := g.Round.Result.Cause.String(); got != "shot down by an elite" {
		t.Errorf("the cause is %q", got)
	}
	oldID := g.Entities[0].ID
	g.press(0, Intent{Start: true})
	g.idle(startCountdown)
	if f := g.frame; f.Round.State != Playing || f.Round.Number != 2 || f.Entities[0].ID <= oldID || !f.Ships[1].Flying {
		t.Errorf("after the key: %+v", f.Round)
	}
}

func TestARunEndsWhenAShipGoesDownWithNoSpareLifeLeft(t *testing.T) {
	g := twoPlayerGame()
	g.Ships[1].Pos = g.Ships[0].Pos
	spares := g.Round.SpareLives
	for range spares {
		g.shootDown(0)
		g.idle(2 * Second)
		g.wantState(t, "with a spare life", Playing)
	}
	g.shootDown(0)
	g.idle(1)
	g.wantState(t, "with no spare life", Over)
	if got := g.Round.Result.Revivals; got != [Seats]int32{0, spares} {
		t.Errorf("revivals: %v", got)
	}
}

func TestADownedShipCrawlsAndFires(t *testing.T) {
	g := twoPlayerGame()
	g.shootDown(0)
	from, last := g.Ships[0].Pos, g.LastVolley
	for range Second {
		g.press(0, Intent{Move: Left})
	}
	fired := slices.ContainsFunc(g.Volleys, func(v Volley) bool { return v.Seat == 0 && v.ID > last })
	if moved := from.X - g.Ships[0].Pos.X; moved != Length(Second)*perSecond(crawlSpeed) || !fired {
		t.Errorf("it moved %.0f px; fired: %v", moved.Pixels(), fired)
	}
}

// enemyBullets returns the positions of the enemies' bullets.
func enemyBullets(g *Game) (positions []Point) {
	var view View
	g.View(NoSeat, &view)
	for _, b := range view.Bullets {
		if b.Seat == NoSeat {
			positions = append(positions, b.Pos)
		}
	}
	return positions
}

func TestPauseFreezesTheFightAndRestoresEveryBullet(t *testing.T) {
	g := NewGame(Config{Scenario: Swarm, Entities: 50}, 0)
	unpaused := NewGame(g.config, 0)
	g.idle(5 * Second)
	unpaused.idle(5*Second + 1)
	g.press(1, Intent{Pause: true})
	totalHealth := func() (sum int32) {
		for _, e := range g.Entities {
			sum += e.Health + e.Shield
		}
		return sum
	}
	before := totalHealth()
	g.idle(60 * Second)
	if round := g.Round; round.State != Paused || round.PausedBy != 1 || totalHealth() != before || len(enemyBullets(g)) != 0 {
		t.Fatalf("a minute into a pause: %+v", round)
	}
	g.press(0, Intent{Start: true})
	g.idle(resumeCountdown - LookAhead/2)
	g.press(0, Intent{Pause: true}) // the volleys are restored, but not yet flying
	g.press(0, Intent{Start: true})
	g.idle(resumeCountdown)
	g.wantState(t, "after the countdown", Playing)
	got, want := enemyBullets(g), enemyBullets(unpaused)
	if len(want) < 50 || !slices.Equal(got, want) {
		t.Errorf("the %d bullets after the pause differ from the %d bullets of a game with no pause", len(got), len(want))
	}
}

func TestPerkSelectionTimesOutSoonAfterOnePlayerPicks(t *testing.T) {
	g := twoPlayerGame()
	g.beginPicking()
	offers := [Seats][OfferCount]Perk{g.Round.Seats[0].Offers, g.Round.Seats[1].Offers}
	g.press(0, Intent{Number: 2}) // within pickDelay, so it is ignored
	g.idle(pickDelay)
	if crew := g.Round.Seats[0]; crew.Picked != NoPerk || crew.Callout != NoCallout {
		t.Errorf("a key press within pickDelay had an effect: %+v", crew)
	}
	g.press(0, Intent{Number: 1})
	g.press(1, Intent{Pause: true})
	g.idle(2 * pickTime)
	g.press(1, Intent{Start: true})
	g.press(0, Intent{Number: 3}) // changes the pick
	g.idle(shortPickTime - 2)
	g.wantState(t, "before the shortened deadline", PickingPerks)
	g.idle(1)
	g.wantState(t, "at the shortened deadline", Countdown)
	if f := g.frame; f.Ships[0].Perks != 1<<offers[0][2] || f.Ships[1].Perks != 1<<offers[1][0] || f.Round.Sector != 2 {
		t.Errorf("offers %v gave the perks %b and %b, in sector %d", offers, f.Ships[0].Perks, f.Ships[1].Perks, f.Round.Sector)
	}
}

func TestEndlessModeFollowsAVictory(t *testing.T) {
	g := emptyGame()
	g.Round.Sector = Sectors
	g.endSector()
	g.idle(restartDelay)
	g.wantState(t, "after the last sector", Won)
	for sector := int32(Sectors + 1); sector < 4*Sectors; sector++ {
		g.press(0, Intent{Start: true})
		g.idle(pickTime + resumeCountdown)
		if round := g.Round; round.Sector != sector || round.State == PickingPerks || !g.result.Won {
			t.Fatalf("sector %d: %+v", sector, round)
		}
		g.shootDown(0)
		g.Round.SpareLives = 1
		g.endSector()
	}
}

func TestCalloutExpires(t *testing.T) {
	g := twoPlayerGame()
	crew := &g.Round.Seats[1]
	if g.press(1, Intent{Number: 2}); crew.Callout.String() != "On me!" {
		t.Errorf("after the key: %+v", crew)
	}
	if g.idle(calloutDuration); crew.Callout != NoCallout {
		t.Errorf("after its time: %+v", crew)
	}
}

func TestTheScoreToBeatFollowsTheHostUntilTheRunEnds(t *testing.T) {
	for recorded, want := range map[bool]int32{true: 7000, false: NoRecord} {
		best := int32(100)
		g := emptyGame()
		g.config.Best = func() (int32, bool) { return best, recorded }
		g.idle(1)
		best = 7000
		g.Round.Scores[0] = 2800
		g.shootDown(0)
		g.shootDown(1)
		g.idle(2)
		g.wantState(t, "with both ships down", Over)
		best = 9000
		g.idle(1)
		if got := g.Round.Best; got != want {
			t.Errorf("recorded %v: the end page's best is %d, want %d", recorded, got, want)
		}
	}
}
