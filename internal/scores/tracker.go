package scores

import (
	"fmt"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// run is the progress of the current run, as derived from the rounds that a host or a client sees.
type run struct {
	Progress
	number     int32 // world.Round.Number
	difficulty world.Difficulty
	state      world.RoundState
	fightTicks world.Tick
	lastTick   world.Tick // of the previous update
}

// update sets the run's score, progress and fighting time from the round as it stands on a tick. A new round number starts a new run.
func (r *run) update(tick world.Tick, round *world.Round) {
	if round.Number != r.number {
		*r = run{number: round.Number, difficulty: round.Difficulty, lastTick: tick}
	}
	// The round reports its time only once it is won or over. Until then, count the ticks here.
	switch {
	case round.Result.Time > 0:
		r.fightTicks = round.Result.Time
	case round.State == world.Playing:
		r.fightTicks += max(0, tick-r.lastTick)
	}
	r.lastTick = tick
	r.state = round.State
	r.Progress = Progress{
		Score: round.TeamScore(), Sector: round.Sector, Wave: round.Wave,
		// A run that continues past the last sector has been won.
		Won: round.Result.Won || round.Sector > world.Sectors, Seconds: int64(r.fightTicks / world.Second),
	}
}

// outcome says how the run ended, as in "Game over at sector 3 on hard".
// Difficulty is empty for a scenario that has no sectors or bosses to name.
func (r *run) outcome(difficulty string) string {
	ending := "Stopped"
	if r.state == world.Over {
		ending = "Game over"
	}
	switch {
	case difficulty == "":
		return ending
	case r.Won && r.Sector > world.Sectors:
		return fmt.Sprintf("Victory on %s, and on to sector %d", difficulty, r.Sector)
	case r.Won:
		return "Victory on " + difficulty
	}
	return fmt.Sprintf("%s at %s on %s", ending, r.reached(), difficulty)
}

// Tracker follows the runs that one client sees, to summarize the last run when
// the player leaves. It is not safe for concurrent use; the client's lock guards it.
type Tracker struct {
	keeper   *Keeper
	member   member // zero unless the keeper records this client's room
	scenario string
	current  run
	last     run // the current run, or the previous run until the current run has a score
}

// NewTracker returns a tracker. Keeper is the host's keeper if the host runs in
// this process, and otherwise nil. Without a keeper the summary has no rank.
func NewTracker(keeper *Keeper) *Tracker { return &Tracker{keeper: keeper} }

// Observe follows one of the client's events. A welcome gives the scenario and the client's place
// in the host's score keeper, if there is a keeper. A tick updates the run's progress.
func (t *Tracker) Observe(event protocol.Event) {
	switch e := event.(type) {
	case *client.Welcomed:
		t.scenario = e.Scenario.Name
		if t.keeper != nil {
			t.keeper.mu.Lock()
			defer t.keeper.mu.Unlock()
			t.member = t.keeper.members[e.Peer]
		}
	case *client.Ticked:
		if round, ok := e.Replica.Global().(world.Round); ok {
			t.update(e.Tick, &round)
		}
	}
}

// update follows the round on a tick. It keeps the previous run for the summary until the new run
// has a score, so that a player who leaves just after a restart still sees the game that ended.
func (t *Tracker) update(tick world.Tick, round *world.Round) {
	t.current.update(tick, round)
	if t.current.Score > 0 || t.last.Score == 0 {
		t.last = t.current
	}
}

// Difficulty returns the difficulty of the last run, or "" for a scenario whose scores are not kept.
func (t *Tracker) Difficulty() string {
	if scenario, err := world.ParseScenario(t.scenario); err != nil || !scenario.CanBeLost() {
		return ""
	}
	return t.last.difficulty.String()
}

// Summary describes the last run in one line. It returns "" if the client has seen no run.
func (t *Tracker) Summary() string {
	if t.last.number == 0 {
		return ""
	}
	run, rank := t.last, ""
	if t.member.room != nil {
		run, rank = t.keeper.recordedRun(t.member, run)
	}
	return fmt.Sprintf("%s: score %d, time %s%s", run.outcome(t.Difficulty()), run.Score, run.duration(), rank)
}

// recordedRun takes a run as one client saw it, and returns the host's record of that run with a phrase about its rank.
// If the run has no score entry, or the entry does not name that client's player, it returns the client's version and "".
func (k *Keeper) recordedRun(viewer member, clientRun run) (run, string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	r := viewer.room
	rank := k.table.with(r.entry).rank(r.entry)
	switch {
	// The host recorded a different run, or names someone else in this player's seat.
	case r.recorded.number != clientRun.number, viewer.seat != world.NoSeat && r.entry.Players[viewer.seat].Name != viewer.name:
		return clientRun, ""
	case k.lastErr != nil:
		return r.recorded, ", not saved: the host's log says why"
	case rank == 0:
		return r.recorded, fmt.Sprintf(", outside the host's top %d", boardSize)
	}
	return r.recorded, fmt.Sprintf(", rank %d on the host", rank)
}
