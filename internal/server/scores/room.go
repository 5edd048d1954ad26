package scores

import (
	"crypto/rand"
	"slices"
	"time"

	"ghostfire/world"
)

// room decides which of a room's runs count, and how far. The keeper's lock guards it.
type room struct {
	scenario string
	bots     [world.Seats]bool // the seat's client is one

	run   run
	id    string // of the run, once a person has fought in it
	began time.Time
	crew  [world.Seats]Pilot

	// counted is the newest run with a score, as it stood when a person was last there: what bots add alone is nobody's.
	counted run
	entry   Entry // the same, for the table
	fresh   bool  // it has changed since the keeper took it
}

// step takes a frame's round, and reports whether its state has changed.
func (r *room) step(tick world.Tick, round *world.Round) (changed bool) {
	if round.Number != r.run.number {
		r.id = ""
		r.crew = [world.Seats]Pilot{}
	}
	changed = round.State != r.run.state
	r.run.follow(tick, round)
	if !r.hasPerson(round) {
		return changed
	}
	if round.State == world.Playing {
		r.fly(round)
	}
	if r.id != "" && r.run.Score > 0 {
		r.count()
	}
	return changed
}

func (r *room) isPerson(round *world.Round, seat int) bool {
	return round.Players[seat].Presence == world.Present && !r.bots[seat]
}

func (r *room) hasPerson(round *world.Round) bool {
	return r.isPerson(round, 0) || r.isPerson(round, 1)
}

// fly notes a tick of fighting with a person in it. A seat is credited to the last person who flew it, or else to its bot.
func (r *room) fly(round *world.Round) {
	if r.id == "" {
		r.id = rand.Text()
		r.began = time.Now().UTC().Truncate(time.Second)
	}
	for seat, credited := range r.crew {
		pilot := round.Players[seat]
		bot := pilot.Presence == world.Vacant || r.bots[seat]
		if !bot || credited.Bot || credited == (Pilot{}) {
			r.crew[seat] = Pilot{Name: pilot.Name, Bot: bot}
		}
	}
}

func (r *room) count() {
	r.counted = r.run
	if r.entry.ID == r.id && r.entry.Progress == r.run.Progress {
		return
	}
	r.entry = Entry{ID: r.id, Board: r.run.boardIn(r.scenario), Progress: r.run.Progress, Pilots: slices.Clone(r.crew[:]), Date: r.began}
	r.fresh = true
}
