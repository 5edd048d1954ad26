package snapshot

import (
	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

const (
	// worldSumGap is the least time between sums. A client cannot compare every one, so there are two a second.
	worldSumGap = world.Second / 2
	// worldSumBits is short because a fault that lasts fails the next sum as well.
	worldSumBits = 16
)

// worldSum is the checksum of what travels in datagrams until it is acked: health, and the enemies' volleys.
//
// It is taken from the frame and not from what was sent, so it also shows what the sender has forgotten.
// It rides in a datagram that repeats all of those facts that have yet to be acked. So whoever
// applies that datagram as its newest has the frame's values, whatever the link has lost before.
type worldSum struct {
	stream   world.Tick // of the last stream message, which leaves a roster with the frame's entities
	entities int
	healths  uint16
	volleys  optional[uint16] // only safe volleys are repeated
}

func (sum *worldSum) code(c *wire.Coder, tick world.Tick) {
	wire.Near(c, &sum.stream, tick, 3)
	wire.Uint(c, &sum.entities, 5, motion.MaxSlots)
	wire.Fixed(c, &sum.healths, worldSumBits)
	codeOptional(c, &sum.volleys, func(digest *uint16) { wire.Fixed(c, digest, worldSumBits) })
}

func sumWorld(f *world.Frame, stream world.Tick, safeVolleys bool) worldSum {
	sum := worldSum{stream: stream, entities: len(f.Entities)}
	for i := range f.Entities {
		sum.healths += healthDigest(f.Entities[i].ID, f.Entities[i].Health)
	}
	sum.volleys.present = safeVolleys
	for i := range f.Volleys {
		sum.volleys.value += threatDigest(&f.Volleys[i], f.Tick)
	}
	return sum
}

func healthDigest(id world.EntityID, health int32) uint16 {
	return uint16(wire.Digest(0).Add(uint64(id)).Add(uint64(health)).Top(worldSumBits))
}

// threatDigest is 0 for a volley that can hurt no ship, since the two ends forget those at different times.
func threatDigest(v *world.Volley, tick world.Tick) uint16 {
	if v.Pattern.Friendly() {
		return 0
	}
	live := v.Live(tick)
	if live == 0 {
		return 0
	}
	d := wire.Digest(0).Add(uint64(v.ID)).Add(uint64(v.Pattern)).Add(uint64(v.Level)).Add(uint64(v.Owner)).Add(uint64(v.Fired))
	d = d.Add(uint64(v.Origin.X)).Add(uint64(v.Origin.Y)).Add(uint64(v.Angle)).Add(uint64(live))
	return uint16(d.Top(worldSumBits))
}

// checkWorld compares the sum in the datagram just applied.
func (r *Replica) checkWorld(sum *worldSum) {
	r.awaited = some(*sum)
	r.checkHealth()
	if !sum.volleys.present {
		return
	}
	var held uint16
	for v := range r.shots.volleys {
		held += threatDigest(v, r.message.Tick)
	}
	r.judgeSum(held == sum.volleys.value, VolleyMismatch)
}

// checkHealth compares the awaited sum, if the stream stands where the sender's did.
func (r *Replica) checkHealth() {
	sum := &r.awaited.value
	if !r.awaited.present || r.stream.tick < sum.stream {
		return
	}
	r.awaited.present = false
	// A roster that is short or long is for the stream's own checksum to find.
	if r.stream.tick > sum.stream || len(r.entities.roster) != sum.entities {
		return
	}
	var held uint16
	for _, e := range r.entities.roster {
		held += healthDigest(e.id, e.health)
	}
	r.healthSums++
	r.judgeSum(held == sum.healths, HealthMismatch)
}

func (r *Replica) judgeSum(matches bool, check Cause) {
	if matches {
		r.passed(check)
	} else {
		r.need(check, 0)
	}
}
