package scores

import (
	"crypto/rand"
	"slices"
	"time"

	"ghostfire/world"
)

// partnerTime is how long a partner who joins a recorded run must fly to be
// named in its entry. Half of the run is enough too, if that is shorter.
const partnerTime = 30 * world.Second

// hostBot is the name under which the host's own bot is recorded.
const hostBot = "bot"

// room decides which of a room's runs are recorded, and under whose names.
//
// A person gets an entry by flying at least half of a run. The entry then
// follows the run while a person named in it is playing and bots have not flown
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

// attendance counts how much of a run people have flown, in ticks of fighting.
type attendance struct {
	began      time.Time
	total      world.Tick
	withPeople world.Tick
	names      [world.Seats]string // the last person in each seat
	flown      [world.Seats]world.Tick
}

// step updates the run, the attendance and the entry from the round as it stands on a tick.
func (r *room) step(tick world.Tick, round *world.Round) {
	if round.Number != r.run.number {
		r.attendance = attendance{}
	}
	r.run.update(tick, round)
	if round.State == world.Playing {
		r.countTick(round)
	}
	r.counting = r.run.Score > 0 && r.claimEntry(round)
	if r.counting {
		r.updateEntry(round)
	}
}

// hasEntry reports whether the room's entry belongs to the current run.
func (r *room) hasEntry() bool { return r.recorded.number == r.run.number }

// isPerson reports whether a connected person is flying a seat.
func (r *room) isPerson(round *world.Round, seat int) bool {
	return round.Players[seat].Presence == world.Present && !r.bots[seat]
}

// countTick adds one tick of fighting to the attendance.
func (r *room) countTick(round *world.Round) {
	a := &r.attendance
	if a.total == 0 {
		a.began = time.Now().UTC().Truncate(time.Second)
	}
	a.total++
	if r.isPerson(round, 0) || r.isPerson(round, 1) {
		a.withPeople++
	}
	for seat, player := range round.Players {
		if !r.isPerson(round, seat) {
			continue
		}
		if a.names[seat] != player.Name {
			a.names[seat] = player.Name
			a.flown[seat] = 0
		}
		a.flown[seat]++
	}
}

// hasFlown reports whether the person now in a seat has flown it for some ticks of this run.
func (r *room) hasFlown(round *world.Round, seat int, ticks world.Tick) bool {
	a := &r.attendance
	return r.isPerson(round, seat) && a.names[seat] == round.Players[seat].Name && a.flown[seat] >= ticks
}

// claimEntry reports whether the run counts for anyone who is playing now.
// If it counts only for someone whom the entry does not name, it starts a new entry.
func (r *room) claimEntry(round *world.Round) bool {
	half := r.attendance.total / 2
	for seat, named := range r.entry.Players {
		if r.hasEntry() && r.isPerson(round, seat) && named == (Player{Name: round.Players[seat].Name}) {
			return r.attendance.withPeople >= half
		}
	}
	if !r.hasFlown(round, 0, half) && !r.hasFlown(round, 1, half) {
		return false
	}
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

// updateEntry copies the run's progress to the entry, and replaces a bot's name
// with that of a person who has flown its seat for long enough.
func (r *room) updateEntry(round *world.Round) {
	r.recorded = r.run
	if r.entry.Progress != r.run.Progress {
		r.entry.Progress = r.run.Progress
		r.dirty = true
	}
	for seat, named := range r.entry.Players {
		if named.Bot && r.hasFlown(round, seat, min(r.attendance.total/2, partnerTime)) {
			r.entry.Players = slices.Clone(r.entry.Players) // the table shares the old slice
			r.entry.Players[seat] = Player{Name: round.Players[seat].Name}
			r.dirty = true
		}
	}
}
