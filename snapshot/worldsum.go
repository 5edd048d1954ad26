package snapshot

import (
	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

const (
	// worldSumRate is the most in a second. A client cannot compare every one.
	worldSumRate = 2
	// worldSumBits is short because a fault that lasts fails the next sum as well.
	worldSumBits = 16
)

// worldSum is the checksum of what travels in datagrams until it is acked: health, and the urgent subjects.
//
// It is taken from the frame and not from what was sent, so it also shows what the sender has forgotten.
// It rides in a datagram that repeats all of those facts that have yet to be acked. So whoever
// applies that datagram as its newest has the frame's values, whatever the link has lost before.
type worldSum struct {
	stream   unit.Tick // of the last stream message, which leaves a roster with the frame's entities
	entities int
	healths  uint16
	subjects optional[uint16] // only if events are repeated
}

func (sum *worldSum) code(c *wire.Coder, tick unit.Tick) {
	wire.Near(c, &sum.stream, tick, 3)
	wire.Uint(c, &sum.entities, 5, motion.MaxSlots)
	wire.Fixed(c, &sum.healths, worldSumBits)
	codeOptional(c, &sum.subjects, func(digest *uint16) { wire.Fixed(c, digest, worldSumBits) })
}

func sumWorld(f *Frame, stream unit.Tick, repeating bool) worldSum {
	sum := worldSum{stream: stream, entities: len(f.Entities)}
	for i := range f.Entities {
		sum.healths += healthDigest(f.Entities[i].ID, f.Entities[i].Health)
	}
	if repeating && f.Subjects != nil {
		sum.subjects = some(f.Subjects.Sum())
	}
	return sum
}

func healthDigest(id unit.EntityID, health int32) uint16 {
	return uint16(wire.Digest(0).Add(uint64(id)).Add(uint64(health)).Top(worldSumBits))
}

// checkWorld compares the sum in the datagram just applied.
func (r *Replica) checkWorld(sum *worldSum) {
	r.resync.awaited = some(*sum)
	r.checkHealth()
	if sum.subjects.present && r.hooks.Sum != nil {
		r.judgeSum(r.hooks.Sum(r.message.Tick) == sum.subjects.value, SubjectMismatch)
	}
}

// checkHealth compares the awaited sum, if the stream stands where the sender's did.
func (r *Replica) checkHealth() {
	sum := &r.resync.awaited.value
	if !r.resync.awaited.present || r.stream.tick < sum.stream {
		return
	}
	r.resync.awaited.present = false
	// A roster that is short or long is for the stream's own checksum to find.
	if r.stream.tick > sum.stream || len(r.entities.roster) != sum.entities {
		return
	}
	var held uint16
	for _, e := range r.entities.roster {
		held += healthDigest(e.ID, e.Health)
	}
	r.counts.healthSums++
	r.judgeSum(held == sum.healths, HealthMismatch)
}

func (r *Replica) judgeSum(matches bool, check Cause) {
	if matches {
		r.passed(check)
	} else {
		r.need(check, 0)
	}
}
