package host

import "ghostfire/snapshot/model"

// Counts counts what a host holds. A player who is not heard counts as a held seat.
type Counts struct{ Rooms, SmokeTestRooms, Players, Watchers, HeldSeats, Entities int }

// Counts adds up the rooms, each as it last counted itself.
func (h *Host) Counts() (total Counts) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.rooms {
		if r.game.SmokeTest {
			total.SmokeTestRooms++
		} else {
			total.Rooms++
		}
		total.Players += r.census.Players
		total.Watchers += r.census.Watchers
		total.HeldSeats += r.census.HeldSeats
		total.Entities += r.census.Entities
	}
	return total
}

// count leaves the room's figures where other goroutines may read them.
func (r *Room) count() {
	var c Counts
	if r.source != nil {
		c.Entities = len(r.source.Frame().Entities)
	}
	for _, p := range r.peers {
		if p.who.Seat == model.NoSeat {
			c.Watchers++
		}
	}
	for at := range r.seats {
		switch r.presence(&r.seats[at]) {
		case model.Present:
			c.Players++
		case model.Away:
			c.HeldSeats++
		}
	}
	if c == r.census {
		return
	}
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	r.census = c
}
