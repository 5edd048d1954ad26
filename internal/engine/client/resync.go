package client

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// minRequestInterval is the minimum time between two requests for a snapshot.
const minRequestInterval = time.Second

// resync tracks the recovery from a desync: a check fails, the client requests a snapshot,
// the snapshot arrives, and the same check passes again. The zero value is ready to use.
type resync struct {
	needed        protocol.Optional[ResyncRequested] // the first failed check since the last snapshot
	requested     bool
	nextRequestAt time.Duration
	unconfirmed   protocol.Optional[Resynced] // the last resync, until its check passes or any check fails
	// pendingChecksum came in a datagram. Its health checksum is compared when the stream has caught up with it.
	pendingChecksum protocol.Optional[protocol.StateChecksum]
}

// checkEntityTable checks, after a stream message, that no spawn is missing, and that the checksum of the entities'
// fields and the global state matches if the message has one. Otherwise the client needs a new snapshot.
func (r *Replica) checkEntityTable() {
	m := &r.message
	// Datagrams can arrive before the stream, so a spawn is missing only once the stream has reached the tick that mentioned the entity.
	for _, e := range r.entities.pending {
		if e.seenAt <= m.Tick {
			r.needResync(protocol.UnknownID, e.ID)
			break
		}
	}
	if !m.TableChecksum.Present {
		return
	}
	sum := r.schema.NewTableChecksum(r.stream.Global)
	for _, e := range r.entities.list {
		r.schema.AddToChecksum(&sum, e.ID, &e.Fields)
	}
	switch {
	case sum.Entities < m.TableChecksum.Value.Entities: // a spawn is missing, but its id is not known
		r.needResync(protocol.UnknownID, 0)
	case sum != m.TableChecksum.Value:
		r.needResync(protocol.EntityTableMismatch, 0)
	default:
		r.checkPassed(protocol.UnknownID)
		r.checkPassed(protocol.EntityTableMismatch)
	}
}

// checkState compares the host's health and projectile checksums, from the datagram that was just applied, with the
// client's state. The health checksum may have to wait until the stream has caught up with the datagram.
func (r *Replica) checkState(sum protocol.StateChecksum) {
	r.resync.pendingChecksum = protocol.Some(sum)
	r.checkHealth()
	if sum.Projectiles.Present && r.hooks.Checksum != nil {
		r.recordCheck(protocol.ProjectileMismatch, r.hooks.Checksum(r.message.Tick) == sum.Projectiles.Value)
	}
}

// checkHealth compares the pending health checksum once the stream is at the same tick as when the host
// computed the checksum. At any other tick, the client and the host may have different sets of entities.
func (r *Replica) checkHealth() {
	pending := &r.resync.pendingChecksum
	sum := &pending.Value
	if !pending.Present || r.stream.Tick < sum.Stream {
		return
	}
	pending.Present = false
	// A wrong number of entities is left for checkEntityTable to report.
	if r.stream.Tick > sum.Stream || len(r.entities.list) != sum.Entities {
		return
	}
	// The checksum is the sum of a hash of each entity's id and health.
	var healths uint16
	for _, e := range r.entities.list {
		healths += protocol.HealthDigest(e.ID, e.Health)
	}
	r.network.HealthChecksums++
	r.recordCheck(protocol.HealthMismatch, healths == sum.Healths)
}

// checkPositions compares the position checksum of the datagram that was just applied with the newest stored position
// of each entity that the datagram samples.
func (r *Replica) checkPositions() {
	m := &r.message
	var sum uint16
	for i := range m.Samples {
		e := r.entities.byID[model.EntityID(m.Samples[i].ID)]
		if e == nil {
			return // too many entities are waiting for their spawns
		}
		newest := e.track.back(0)
		sum += protocol.PositionDigest(e.ID, newest.tick, newest.pos)
	}
	r.network.PositionChecksums++
	r.recordCheck(protocol.PositionMismatch, sum == m.PositionChecksum.Value)
}

// recordCheck handles the result of comparing a checksum, which is identified by the cause that its failure has.
// A failure makes the client request a snapshot.
func (r *Replica) recordCheck(check protocol.ResyncCause, passed bool) {
	if passed {
		r.checkPassed(check)
	} else {
		r.needResync(check, 0)
	}
}

// checkPassed handles a checksum that matched. If an earlier failure of the same checksum caused the last snapshot
// request, and the snapshot is a second old, it tells the observer that the client has recovered.
// A desync that the snapshot did not repair would have been detected again within that second.
func (r *Replica) checkPassed(check protocol.ResyncCause) {
	last := &r.resync.unconfirmed
	if last.Present && last.Value.Cause == check && r.message.Tick >= last.Value.AppliedAt+r.rate.Second() {
		last.Present = false
		r.observe(&ResyncConfirmed{last.Value})
	}
}

// needResync records that the replica needs a snapshot. Until the snapshot arrives, only the first cause is kept.
// A new failure also means that the previous snapshot can no longer count as a recovery.
func (r *Replica) needResync(cause protocol.ResyncCause, entity model.EntityID) {
	r.resync.unconfirmed.Present = false
	if !r.resync.needed.Present {
		r.resync.needed = protocol.Some(ResyncRequested{r.message.Tick, cause, entity})
	}
}

// ForceResync requests a snapshot although no check has failed.
// It does nothing and reports false if the replica already needs a snapshot.
func (r *Replica) ForceResync() bool {
	if r.resync.needed.Present {
		return false
	}
	r.needResync(protocol.ForcedResync, 0)
	return true
}

// sendResyncRequest requests a snapshot if one is needed, no request is outstanding, and the rate limit allows it.
func (r *Replica) sendResyncRequest(now time.Duration) {
	s := &r.resync
	if !s.needed.Present || s.requested || now < s.nextRequestAt {
		return
	}
	s.requested = true
	s.nextRequestAt = now + minRequestInterval
	r.observe(&s.needed.Value)
	r.sendMessage(protocol.KindRequest, protocol.ClientMessage{Epoch: r.newest.Epoch, Cause: s.needed.Value.Cause})
}

// finishResync clears the need for a snapshot. It is called just before any snapshot is applied.
// If the client requested the snapshot, it reports to the observer what the snapshot will change.
func (r *Replica) finishResync() {
	s, m := &r.resync, &r.message
	if s.requested {
		resynced := Resynced{s.needed.Value, m.Tick, r.differences(m.SnapshotEntities)}
		r.observe(&resynced)
		s.unconfirmed = protocol.Some(resynced)
	}
	s.needed.Present = false
	s.requested = false
	s.pendingChecksum.Present = false
}
