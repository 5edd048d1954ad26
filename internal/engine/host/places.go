package host

import (
	"crypto/subtle"
	"slices"

	"ghostfire/snapshot/model"
)

// place is a client's claim on a seat, or on room to watch. It outlives a connection.
type place struct {
	token string
	seat  model.Seat
	// entering counts the connections that have been given the place, and that the room has yet to take in.
	entering int
	// The last hello that it was given to.
	generation int
	dial       int
}

// places is a room's. The host's lock guards it.
type places []*place

// of returns the place that a token holds, or nil.
func (ps places) of(token string, watching bool) *place {
	for _, p := range ps {
		if subtle.ConstantTimeCompare([]byte(p.token), []byte(token)) == 1 && watching == (p.seat == model.NoSeat) {
			return p
		}
	}
	return nil
}

func (ps places) watchers() (n int) {
	for _, p := range ps {
		if p.seat == model.NoSeat {
			n++
		}
	}
	return n
}

func (ps places) taken(seat model.Seat) bool {
	return slices.ContainsFunc(ps, func(p *place) bool { return p.seat == seat })
}

// freeSeat returns the lowest of so many seats that nobody has, or NoSeat.
func (ps places) freeSeat(seats int) model.Seat {
	for at := range model.Seat(seats) {
		if !ps.taken(at) {
			return at
		}
	}
	return model.NoSeat
}

// arrive notes that the room has taken in one of a place's connections.
func (r *Room) arrive(p *place) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	p.entering--
}

// vacate gives a place up, unless its holder is on the way back.
func (r *Room) vacate(p *place) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	if p.entering == 0 {
		r.places = slices.DeleteFunc(r.places, func(other *place) bool { return other == p })
	}
}
