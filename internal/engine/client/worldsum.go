package client

import "ghostfire/internal/engine/protocol"

// checkWorld compares the sum in the datagram just applied.
func (r *Replica) checkWorld(sum *protocol.StateChecksum) {
	r.resync.awaited = protocol.Some(*sum)
	r.checkHealth()
	if sum.Projectiles.Present && r.hooks.Checksum != nil {
		r.judgeSum(r.hooks.Checksum(r.message.Tick) == sum.Projectiles.Value, protocol.ProjectileMismatch)
	}
}

// checkHealth compares the awaited sum, if the stream stands where the sender's did.
func (r *Replica) checkHealth() {
	sum := &r.resync.awaited.Value
	if !r.resync.awaited.Present || r.stream.Tick < sum.Stream {
		return
	}
	r.resync.awaited.Present = false
	// A roster that is short or long is for the stream's own checksum to find.
	if r.stream.Tick > sum.Stream || len(r.entities.roster) != sum.Entities {
		return
	}
	var held uint16
	for _, e := range r.entities.roster {
		held += protocol.HealthDigest(e.ID, e.Health)
	}
	r.counts.healthSums++
	r.judgeSum(held == sum.Healths, protocol.HealthMismatch)
}

func (r *Replica) judgeSum(matches bool, check protocol.ResyncCause) {
	if matches {
		r.passed(check)
	} else {
		r.need(check, 0)
	}
}
