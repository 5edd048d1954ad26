package scores

import (
	"crypto/rand"
	"slices"
	"time"

	"ghostfire/world"
)

// partnerTime is how long a partner who joins a recorded run must play to be
// named in its entry. Half of the run is enough too, if that is shorter.
const partnerTime = 30 * world.Second

// hostBot is the name under which the host's own bot is recorded.
const hostBot = "bot"

// room decides which of a room's runs are recorded, and under whose names.
//
// A person gets an entry by playing at least half of a run. The entry then
// follows the run while a person named in it is playing and bots have not played
// most of the run alone. A person's name is never removed from an entry.
//
// Keeper.mu guards a room.
type room struct {
	board Board
	bots  [world.Seats]bool // whether the client in each seat is a bot

	run        run
	attendance attendance

	entry    Entry // the newest entry, which may be from an earlier run
	recorded run   // the run as it stood when entry was last updated
	counting bool  // whether the latest frame counted toward entry
	dirty    bool  // whether entry has changed since it was put in the table
}

// attendance counts how much of a run people have played, in ticks of fighting.
type attendance struct {
	began      time.Time
	total      world.Tick
	withPeople world.Tick
	names      [world.Seats]string // the last person in each seat
	played     [world.Seats]world.Tick
}

// step follows one tick of a room's game. It updates the run's progress and how long each person has played,
// and then the run's entry for the score table, if the run has a score and counts for someone who is playing.
func (r *room) step(tick world.Tick, round *world.Round) {
	if round.Number != r.run.number { // a new run has started
		r.attendance = attendance{}
	}
	r.run.update(tick, round)
	if round.State == world.Playing {
		r.countTick(round)
	}
	r.counting = r.run.Score > 0 && r.chooseEntry(round)
	if r.counting {
		r.updateEntry(round)
	}
}

// hasEntry reports whether the room's newest score entry belongs to the current run, and not to an earlier run.
func (r *room) hasEntry() bool { return r.recorded.number == r.run.number }

// isPerson reports whether a seat is played by a connected person, and not by a bot.
func (r *room) isPerson(round *world.Round, seat int) bool {
	return round.Players[seat].Presence == world.Present && !r.bots[seat]
}

// countTick adds one tick of fighting to the run's total, to the time with a person present, and to each person's own time.
// A seat's time starts again when a different person takes the seat. The first tick sets the run's date.
func (r *room) countTick(round *world.Round) {
	counts := &r.attendance
	if counts.total == 0 {
		counts.began = time.Now().UTC().Truncate(time.Second)
	}
	counts.total++
	if r.isPerson(round, 0) || r.isPerson(round, 1) {
		counts.withPeople++
	}
	for seat, player := range round.Players {
		if !r.isPerson(round, seat) {
			continue
		}
		if counts.names[seat] != player.Name {
			counts.names[seat] = player.Name
			counts.played[seat] = 0
		}
		counts.played[seat]++
	}
}

// hasPlayed reports whether the person now in a seat has played there for at least minTicks of the current run.
func (r *room) hasPlayed(round *world.Round, seat int, minTicks world.Tick) bool {
	counts := &r.attendance
	return r.isPerson(round, seat) && counts.names[seat] == round.Players[seat].Name && counts.played[seat] >= minTicks
}

// chooseEntry reports whether the current run counts for the score table, and starts a new entry if it needs one.
// While a person named in the run's entry is playing, the run counts if people were present for half of it. Otherwise it
// counts only if a person who is playing has played half of it. That starts a new entry, so the old entry stays with its
// players. The new entry lists a bot in every seat, until updateEntry fills in the people.
func (r *room) chooseEntry(round *world.Round) bool {
	halfOfRun := r.attendance.total / 2
	// Keep the current entry if it names a person who is still playing.
	for seat, listed := range r.entry.Players {
		if r.hasEntry() && r.isPerson(round, seat) && listed == (Player{Name: round.Players[seat].Name}) {
			return r.attendance.withPeople >= halfOfRun
		}
	}
	if !r.hasPlayed(round, 0, halfOfRun) && !r.hasPlayed(round, 1, halfOfRun) {
		return false
	}
	// Start a new entry. A bot that joined as a client keeps its own name.
	r.entry = Entry{ID: rand.Text(), Board: r.board, Date: r.attendance.began}
	for seat, player := range round.Players {
		name := hostBot
		if r.bots[seat] {
			name = player.Name
		}
		r.entry.Players = append(r.entry.Players, Player{Name: name, Bot: true})
	}
	return true
}

// updateEntry copies the run's progress to its score entry. In each seat that lists a bot, it names the person who is
// playing there, once that person has played for partnerTime or for half of the run. It sets r.dirty if the entry changed.
func (r *room) updateEntry(round *world.Round) {
	r.recorded = r.run
	if r.entry.Progress != r.run.Progress {
		r.entry.Progress = r.run.Progress
		r.dirty = true
	}
	for seat, listed := range r.entry.Players {
		if listed.Bot && r.hasPlayed(round, seat, min(r.attendance.total/2, partnerTime)) {
			r.entry.Players = slices.Clone(r.entry.Players) // the table shares the old slice
			r.entry.Players[seat] = Player{Name: round.Players[seat].Name}
			r.dirty = true
		}
	}
}
