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
	// An entity within nearPixels of the player gets the full update rate, and an entity beyond farPixels gets the far
	// rate.
	nearPixels, farPixels = 250, 1000
	// nearWeight is how many times faster the nearest entities gain priority than the farthest. Priority grows with
	// the time since an entity was last sent, so no entity starves.
	nearWeight = 2
	// avatarWeight is the most times faster that an avatar gains priority. Avatars move unpredictably, and players
	// watch them.
	avatarWeight = 16

	// groupSlots is how many adjacent codec slots share one weight. An entity that is sent without its neighbours
	// costs about 50% more bits.
	groupSlots = 32
	// accelerationWeight is the largest factor by which a group's acceleration raises or lowers its priority.
	accelerationWeight = 1.4
)

// farness returns 0 for an entity near the player's avatar, rising to 1 for an entity far from it. For a watcher it is
// always 0.
func (s *Sender) farness(c *motion.Candidate) float64 {
	if s.welcome.Seat == model.NoSeat {
		return 0
	}
	distance := protocol.FromTenths(c.X, c.Y).Sub(s.avatarPos).Len()
	return max(0, min(1, (distance-nearPixels)/(farPixels-nearPixels)))
}

// dropFar removes the candidates that are not due yet. An entity's update rate falls from UpdateRate to FarRate with
// its distance from the player.
func (s *Sender) dropFar(candidates []motion.Candidate) []motion.Candidate {
	nearRate, farRate := float64(s.settings.UpdateRate), float64(s.settings.FarRate)
	if nearRate == farRate {
		return candidates
	}
	return slices.DeleteFunc(candidates, func(c motion.Candidate) bool {
		// Skip the entity if the next update is nearer to the tick on which it is due.
		ticksPerSample := float64(s.schema.TickRate) / (nearRate + (farRate-nearRate)*s.farness(&c))
		return float64(c.Age)+float64(s.settings.UpdateInterval())/2 < ticksPerSample
	})
}

// ranking holds the slices that choose reuses.
type ranking struct {
	keys, sorted []uint64
	chosen       []motion.Candidate
	weights      []float64
}

// computeWeights stores a priority weight for each entity that could be sent, in s.ranking.weights. Avatars get a high
// weight. Entities with precomputed paths are weighted by their acceleration, because a client's extrapolation of
// a curving path goes wrong sooner. All other entities get 1, because their noise would be mistaken for acceleration.
func (s *Sender) computeWeights(candidates []motion.Candidate) {
	weights := s.ranking.weights[:0]
	// First give each entity the mean acceleration of its group of adjacent slots, which are cheapest to send together.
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
	// Then turn the accelerations into weights.
	mean := total / float64(len(candidates))
	for i := range weights {
		switch {
		case candidates[i].Sampling == motion.Priority: // an avatar
			// Reduce the weight when there are few entities, or the avatars would take nearly the whole budget.
			weights[i] = max(1, min(avatarWeight, float64(len(candidates))/2))
		case mean == 0 || candidates[i].Sampling == motion.Dense: // nothing accelerates, or the path is not precomputed
			weights[i] = 1
		default:
			// The total error is smallest when the sampling rate is proportional to the cube root of the acceleration.
			weights[i] = max(1/accelerationWeight, min(accelerationWeight, math.Cbrt(weights[i]/mean)))
		}
	}
	s.ranking.weights = weights
}

// choose returns as many of the highest-priority candidates as fit in limitBits, in their original
// order. Priority is the time since an entity was last sent, weighted by its nearness and by computeWeights.
func (s *Sender) choose(candidates []motion.Candidate, limitBits int) []motion.Candidate {
	// Each additional datagram costs a header, plus about as much again in unusable space at its end.
	const datagramBits, overheadBits = 8 * protocol.MaxDatagram, 8 * 2 * headerBytes
	limitBits -= limitBits / datagramBits * overheadBits
	fits := func(chosen []motion.Candidate) bool {
		n, _ := s.encoder.Fit(chosen, limitBits)
		return n == len(chosen)
	}
	if fits(candidates) {
		return candidates
	}
	// Rank the candidates. The factor for nearness falls from nearWeight for the nearest to 1 for the farthest.
	r := &s.ranking
	s.computeWeights(candidates)
	r.keys = r.keys[:0]
	for i := range candidates {
		c := &candidates[i]
		priority := float32(float64(c.Age) * (nearWeight - (nearWeight-1)*s.farness(c)) * r.weights[i])
		// The key's high half is the priority with its bits inverted. That sorts the highest priority first, because
		// positive floats sort like their bits. The low half is the index, which breaks ties so that neighbours
		// stay together and take fewer bits.
		r.keys = append(r.keys, uint64(^math.Float32bits(priority))<<32|uint64(i))
	}
	r.sorted = append(r.sorted[:0], r.keys...)
	slices.Sort(r.sorted)
	// top returns the n candidates with the highest priority.
	top := func(n int) []motion.Candidate {
		r.chosen = r.chosen[:0]
		for i, key := range r.keys {
			if n > 0 && key <= r.sorted[n-1] {
				r.chosen = append(r.chosen, candidates[i])
			}
		}
		return r.chosen
	}
	// Find the largest number that fits by binary search.
	return top(sort.Search(len(candidates), func(n int) bool { return !fits(top(n + 1)) }))
}
