package host

import (
	"math"
	"slices"
	"sort"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// Within nearPixels of the player an entity gets the full rate, and beyond farPixels the far rate.
	nearPixels, farPixels = 250, 1000
	// nearWeight is how much faster the nearest entities gain priority than the farthest.
	// All gain it with age, so the farthest wait this many times as long at most, and none starves.
	nearWeight = 2
	// avatarWeight is the same for an avatar, which turns at will and is watched.
	avatarWeight = 16

	// Entities are weighed in groups of so many slots, since one that is sent apart from its neighbours costs half as many bits again.
	groupSlots = 32
	// strayWeight is how much faster, or slower, a group gains priority at most by how quickly guesses of it go wrong.
	strayWeight = 1.4
)

// farness runs from 0 near a client's avatar to 1 far from it. Nothing is far from a watcher.
func (s *Sender) farness(c *motion.Candidate) float64 {
	if s.welcome.Seat == model.NoSeat {
		return 0
	}
	distance := protocol.FromTenths(c.X, c.Y).Sub(s.centre).Len()
	return max(0, min(1, (distance-nearPixels)/(farPixels-nearPixels)))
}

// dropFar leaves out the candidates whose distance lets them skip this update.
func (s *Sender) dropFar(candidates []motion.Candidate) []motion.Candidate {
	near, far := float64(s.settings.UpdateRate), float64(s.settings.FarRate)
	if near == far {
		return candidates
	}
	return slices.DeleteFunc(candidates, func(c motion.Candidate) bool {
		wait := float64(s.schema.TickRate) / (near + (far-near)*s.farness(&c))
		return float64(c.Age)+float64(s.settings.UpdateInterval())/2 < wait
	})
}

// ranking is choose's memory.
type ranking struct {
	keys, sorted []uint64
	chosen       []motion.Candidate
	weights      []float64
}

// weighStrays gives each candidate a weight by how quickly a client's guess of it goes wrong. Those that are neither
// avatars nor settled all get the same: their noise passes for a bend, and on traces that cost more than it gained.
func (s *Sender) weighStrays(candidates []motion.Candidate) {
	weights := s.ranking.weights[:0]
	var total float64
	for rest := candidates; len(rest) > 0; {
		var sum float64
		n := 0
		for ; n < len(rest) && rest[n].Slot/groupSlots == rest[0].Slot/groupSlots; n++ {
			sum += s.encoder.Acceleration(&rest[n])
		}
		for range n {
			weights = append(weights, sum/float64(n))
		}
		total += sum
		rest = rest[n:]
	}
	mean := total / float64(len(candidates))
	for i := range weights {
		switch {
		case candidates[i].Sampling == motion.Priority:
			// Among a few entities that weight would leave the others next to nothing.
			weights[i] = max(1, min(avatarWeight, float64(len(candidates))/2))
		case mean == 0 || candidates[i].Sampling == motion.Dense:
			weights[i] = 1
		default:
			// For the least error in all, the share of samples goes with the cube root.
			weights[i] = max(1/strayWeight, min(strayWeight, math.Cbrt(weights[i]/mean)))
		}
	}
	s.ranking.weights = weights
}

// choose returns as many of the most urgent candidates as fit in the given bits, in their order.
func (s *Sender) choose(candidates []motion.Candidate, bits int) []motion.Candidate {
	// Each further datagram takes a header, and wastes part of an entity.
	bits -= bits / (8 * protocol.MaxDatagram) * 8 * 2 * headerBytes
	fits := func(chosen []motion.Candidate) bool {
		n, _ := s.encoder.Fit(chosen, bits)
		return n == len(chosen)
	}
	if fits(candidates) {
		return candidates
	}
	r := &s.ranking
	s.weighStrays(candidates)
	r.keys = r.keys[:0]
	for i := range candidates {
		c := &candidates[i]
		urgency := float32(float64(c.Age) * (nearWeight - (nearWeight-1)*s.farness(c)) * r.weights[i])
		// A positive float's bits sort as it does. Ties go to neighbours, which cost fewer bits together.
		r.keys = append(r.keys, uint64(^math.Float32bits(urgency))<<32|uint64(i))
	}
	r.sorted = append(r.sorted[:0], r.keys...)
	slices.Sort(r.sorted)
	first := func(n int) []motion.Candidate {
		r.chosen = r.chosen[:0]
		for i, key := range r.keys {
			if n > 0 && key <= r.sorted[n-1] {
				r.chosen = append(r.chosen, candidates[i])
			}
		}
		return r.chosen
	}
	return first(sort.Search(len(candidates), func(n int) bool { return !fits(first(n + 1)) }))
}
