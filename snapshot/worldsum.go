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

// stateChecksum is the checksum of what travels in datagrams until it is acked: health, and the urgent subjects.
//
// It is taken from the frame and not from what was sent, so it also shows what the sender has forgotten.
// It rides in a datagram that repeats all of those facts that have yet to be acked. So whoever
// applies that datagram as its newest has the frame's values, whatever the link has lost before.
type stateChecksum struct {
	stream      unit.Tick // of the last stream message, which leaves a roster with the frame's entities
	entities    int
	healths     uint16
	projectiles optional[uint16] // only if events are repeated
}

func (sum *stateChecksum) code(c *wire.Coder, tick unit.Tick) {
	wire.Near(c, &sum.stream, tick, 3)
	wire.Uint(c, &sum.entities, 5, motion.MaxSlots)
	wire.Fixed(c, &sum.healths, worldSumBits)
	codeOptional(c, &sum.projectiles, func(digest *uint16) { wire.Fixed(c, digest, worldSumBits) })
}

func sumWorld(f *Frame, stream unit.Tick, repeating bool) stateChecksum {
	sum := stateChecksum{stream: stream, entities: len(f.Entities)}
	for i := range f.Entities {
		sum.healths += healthDigest(f.Entities[i].ID, f.Entities[i].Health)
	}
	if repeating && f.Projectiles != nil {
		sum.projectiles = present(f.Projectiles.Checksum())
	}
	return sum
}

func healthDigest(id unit.EntityID, health int32) uint16 {
	return uint16(wire.Digest(0).Add(uint64(id)).Add(uint64(health)).Top(worldSumBits))
}

// checkWorld compares the sum in the datagram just applied.
func (r *Replica) checkWorld(sum *stateChecksum) {
	r.resync.awaited = present(*sum)
	r.checkHealth()
	if sum.projectiles.present && r.hooks.Checksum != nil {
		r.judgeSum(r.hooks.Checksum(r.message.Tick) == sum.projectiles.value, ProjectileMismatch)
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

func (r *Replica) judgeSum(matches bool, check ResyncCause) {
	if matches {
		r.passed(check)
	} else {
		r.need(check, 0)
	}
}
