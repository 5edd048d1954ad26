package scores

import (
	"fmt"

	"ghostfire/world"
)

// run follows one round after another, on a host or a client.
type run struct {
	Progress
	number     int32
	difficulty world.Difficulty
	state      world.RoundState
	// The round has its time only once it is won or over, so until then it is counted here.
	fought, seenAt world.Tick
}

func (r *run) follow(tick world.Tick, round *world.Round) {
	if round.Number != r.number {
		*r = run{number: round.Number, difficulty: round.Difficulty, seenAt: tick}
	}
	switch {
	case round.Result.Time > 0:
		r.fought = round.Result.Time
	case round.State == world.Playing:
		r.fought += max(0, tick-r.seenAt)
	}
	r.seenAt = tick
	r.state = round.State
	r.Progress = Progress{
		Score: round.TeamScore(), Sector: round.Sector, Wave: round.Wave,
		Won: round.Result.Won || round.Sector > world.Sectors, Seconds: int64(r.fought / world.Second),
	}
}

// boardIn has no difficulty for a scenario whose scores are not kept.
func (r *run) boardIn(scenario string) Board {
	if s, err := world.ParseScenario(scenario); err != nil || !s.CanBeLost() {
		return Board{Scenario: scenario}
	}
	return Board{Scenario: scenario, Difficulty: r.difficulty.String()}
}

// outcome is as in "Game over at sector 3 on hard".
func (r *run) outcome(board Board) string {
	ending := "Stopped"
	if r.state == world.Over {
		ending = "Game over"
	}
	switch {
	case board.Difficulty == "":
		return ending
	case r.Won && r.Sector > world.Sectors:
		return fmt.Sprintf("Victory on %s, and on to sector %d", board.Difficulty, r.Sector)
	case r.Won:
		return "Victory on " + board.Difficulty
	default:
		return fmt.Sprintf("%s at %s on %s", ending, r.reached(), board.Difficulty)
	}
}

func (p Progress) reached() string {
	if p.Sector == 0 {
		return fmt.Sprint("boss ", max(1, p.Wave))
	}
	return fmt.Sprint("sector ", p.Sector)
}

func (p Progress) clock() string { return fmt.Sprintf("%d:%02d", p.Seconds/60, p.Seconds%60) }
