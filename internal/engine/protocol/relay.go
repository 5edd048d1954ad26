package protocol

import (
	"slices"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	// MaxRelayedSteps is more inputs than the host holds on a poor link.
	MaxRelayedSteps = 8
	// stepOrder suits a few pixels a tick.
	stepOrder = 7
)

// Displacement is an avatar's movement in a tick, in tenths of a pixel.
type Displacement struct{ X, Y int32 }

// Displacements is an avatar's next ones, of which the last goes on for ever. It is empty if they are unknown.
type Displacements []Displacement

// Total returns the way that they make in so many ticks.
func (s Displacements) Total(ticks float64) (way model.Point) {
	for i, next := range s {
		share := min(1, ticks)
		if i == len(s)-1 {
			share = ticks
		}
		way = way.Add(FromTenths(next.X, next.Y).Scale(share))
		ticks -= share
	}
	return way
}

// RelayedSteps is the steps after a tick.
type RelayedSteps struct {
	Tick  model.Tick
	Steps Displacements
}

// codeCourses codes the steps of each seat but the client's own.
func codeCourses(c *wire.Coder, courses *[]Displacements, own model.Seat, seats int) {
	*courses = slices.Grow((*courses)[:0], seats)[:seats]
	for seat := range model.Seat(seats) {
		if seat == own {
			continue
		}
		var last Displacement
		wire.List(c, (*[]Displacement)(&(*courses)[seat]), MaxRelayedSteps, func(next *Displacement) {
			if c.Flag(*next == last) {
				*next = last
				return
			}
			wire.Near(c, &next.X, 0, stepOrder)
			wire.Near(c, &next.Y, 0, stepOrder)
			last = *next
		})
	}
}
