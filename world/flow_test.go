package world

import (
	"slices"
	"testing"
)

// pair is quiet with two players.
func pair() *Game {
	g := quiet()
	g.SetPlayer(1, Player{"b", Present})
	g.idle(returnSafety + 1)
	return g
}

func (g *Game) wantState(t *testing.T, when string, want RoundState) {
	t.Helper()
	if got := g.frame.Round.State; got != want {
		t.Fatalf("%s the round is %v, want %v", when, got, want)
	}
}

func TestTwoPlayersStartWhenBothAreReady(t *testing.T) {
	g := NewGame(Config{Start: StartInLobby}, 0)
	g.SetPlayer(0, Player{"a", Present})
	g.SetPlayer(1, Player{"b", Present})
	g.press(0, Intent{Start: true})
	g.idle(Second)
	g.wantState(t, "with one ready", Lobby)
	g.press(1, Intent{Start: true})
	g.idle(startCountdown - 1)
	g.wantState(t, "with both", Countdown)
	g.idle(1)
	g.wantState(t, "after the countdown", Playing)
}

func TestARoundEndsWithBothShipsAndRestartsOnAKey(t *testing.T) {
	g := quiet()
	g.down(0)
	g.down(1)
	g.idle(1)
	g.press(0, Intent{Start: true})
	g.idle(restartDelay)
	g.wantState(t, "after a key that was meant for the fight", Over)
	if got := g.frame.Round.Result.Cause.String(); got != "shot down by an elite" {
		t.Errorf("the cause is %q", got)
	}
	oldID := g.frame.Entities[0].ID
	g.press(0, Intent{Start: true})
	g.idle(startCountdown)
	if f := g.frame; f.Round.State != Playing || f.Round.Number != 2 || f.Entities[0].ID <= oldID || !f.Ships[1].Flying {
		t.Errorf("after the key: %+v", f.Round)
	}
}

func TestARunEndsWhenAShipGoesDownWithNoSpareLeft(t *testing.T) {
	g := pair()
	g.frame.Ships[1].Pos = g.frame.Ships[0].Pos
	spares := g.frame.Round.SpareLives
	for range spares {
		g.down(0)
		g.idle(2 * Second)
		g.wantState(t, "with a spare", Playing)
	}
	g.down(0)
	g.idle(1)
	g.wantState(t, "with none", Over)
	if got := g.frame.Round.Result.Revivals; got != [Seats]int32{0, spares} {
		t.Errorf("revivals: %v", got)
	}
}

func TestADownedShipCrawlsAndFires(t *testing.T) {
	g := pair()
	g.down(0)
	from, last := g.frame.Ships[0].Pos, g.frame.LastVolley
	for range Second {
		g.press(0, Intent{Move: Left})
	}
	fired := slices.ContainsFunc(g.frame.Volleys, func(v Volley) bool { return v.Seat == 0 && v.ID > last })
	if moved := from.X - g.frame.Ships[0].Pos.X; moved != Length(Second)*perSecond(crawlSpeed) || !fired {
		t.Errorf("it moved %.0f px; fired: %v", moved.Pixels(), fired)
	}
}

// threats lists where the enemies and their bullets are.
func threats(g *Game) (places []Point) {
	var view View
	g.frame.View(NoSeat, &view)
	for _, b := range view.Bullets {
		if b.Seat == NoSeat {
			places = append(places, b.Pos)
		}
	}
	return places
}

func TestAPauseHoldsTheFightAndPutsEveryBulletBack(t *testing.T) {
	g := NewGame(Config{Scenario: Swarm, Entities: 50}, 0)
	twin := NewGame(g.config, 0)
	g.idle(5 * Second)
	twin.idle(5*Second + 1)
	g.press(1, Intent{Pause: true})
	healths := func() (sum int32) {
		for _, e := range g.frame.Entities {
			sum += e.Health + e.Shield
		}
		return sum
	}
	before := healths()
	g.idle(60 * Second)
	if round := g.frame.Round; round.State != Paused || round.PausedBy != 1 || healths() != before || len(threats(g)) != 0 {
		t.Fatalf("a minute into a pause: %+v", round)
	}
	g.press(0, Intent{Start: true})
	g.idle(resumeCountdown - LookAhead/2)
	g.press(0, Intent{Pause: true}) // with the volleys announced anew, and not yet flying
	g.press(0, Intent{Start: true})
	g.idle(resumeCountdown)
	g.wantState(t, "after the countdown", Playing)
	got, want := threats(g), threats(twin)
	if len(want) < 50 || !slices.Equal(got, want) {
		t.Errorf("%d bullets fly on, and without a pause %d, or not in the same places", len(got), len(want))
	}
}

func TestAPlayerWhoDoesNotPickHoldsNobodyUpForLong(t *testing.T) {
	g := pair()
	g.beginPicking()
	offers := [Seats][OfferCount]Perk{g.frame.Round.Seats[0].Offers, g.frame.Round.Seats[1].Offers}
	g.press(0, Intent{Number: 2}) // meant as a call
	g.idle(pickDelay)
	if crew := g.frame.Round.Seats[0]; crew.Picked != NoPerk || crew.Callout != NoCallout {
		t.Errorf("a key as the page appears: %+v", crew)
	}
	g.press(0, Intent{Number: 1})
	g.press(1, Intent{Pause: true})
	g.idle(2 * pickTime)
	g.press(1, Intent{Start: true})
	g.press(0, Intent{Number: 3}) // on second thoughts
	g.idle(pickPatience - 2)
	g.wantState(t, "while the other may pick", Picking)
	g.idle(1)
	g.wantState(t, "after that", Countdown)
	if f := g.frame; f.Ships[0].Perks != 1<<offers[0][2] || f.Ships[1].Perks != 1<<offers[1][0] || f.Round.Sector != 2 {
		t.Errorf("of %v they have %b and %b, in sector %d", offers, f.Ships[0].Perks, f.Ships[1].Perks, f.Round.Sector)
	}
}

func TestAVictoryOffersToGoOnForEver(t *testing.T) {
	g := quiet()
	g.frame.Round.Sector = Sectors
	g.endSector()
	g.idle(restartDelay)
	g.wantState(t, "after the last sector", Won)
	for sector := int32(Sectors + 1); sector < 4*Sectors; sector++ {
		g.press(0, Intent{Start: true})
		g.idle(pickTime + resumeCountdown)
		if round := g.frame.Round; round.Sector != sector || round.State == Picking || !g.Result().Won {
			t.Fatalf("sector %d: %+v", sector, round)
		}
		g.down(0)
		g.frame.Round.SpareLives = 1
		g.endSector()
	}
}

func TestACallFadesAndALineLastsUntilTheFight(t *testing.T) {
	g := pair()
	crew := &g.frame.Round.Seats[1]
	g.Say(1, "lost in the noise")
	if g.press(1, Intent{Number: 2}); crew.Callout.String() != "On me!" || crew.Chat != "" {
		t.Errorf("in the fight: %+v", crew)
	}
	g.press(1, Intent{Pause: true})
	g.Say(1, "tea")
	if g.idle(callLife); crew.Callout != NoCallout || crew.Chat != "tea" {
		t.Errorf("in a pause: %+v", crew)
	}
	g.press(1, Intent{Start: true})
	if g.idle(resumeCountdown); crew.Chat != "" {
		t.Errorf("in the fight again: %+v", crew)
	}
}

func TestTheScoreToBeatFollowsTheHostUntilTheRunEnds(t *testing.T) {
	for recorded, want := range map[bool]int32{true: 7000, false: NoRecord} {
		best := int32(100)
		g := quiet()
		g.config.Best = func() (int32, bool) { return best, recorded }
		g.idle(1)
		best = 7000
		g.frame.Round.Scores[0] = 2800
		g.down(0)
		g.down(1)
		g.idle(2)
		g.wantState(t, "with both ships down", Over)
		best = 9000
		g.idle(1)
		if got := g.frame.Round.Best; got != want {
			t.Errorf("recorded %v: the end page's best is %d, want %d", recorded, got, want)
		}
	}
}
