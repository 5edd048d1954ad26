package client

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// requestGap is the least time between a client's requests for a snapshot.
const requestGap = time.Second

// resync is how far a client has come with a snapshot that it needs. Its zero value is ready.
type resync struct {
	wanted   protocol.Optional[ResyncRequested]
	asked    bool
	mayAskAt time.Duration
	unproven protocol.Optional[Resynced]               // the last snapshot, until it is known to have helped
	awaited  protocol.Optional[protocol.StateChecksum] // its health is compared once the stream has caught up
}

// ForceResync asks for a snapshot though nothing is wrong, unless one is needed anyway. It reports whether it will.
func (r *Replica) ForceResync() bool {
	if r.resync.wanted.Present {
		return false
	}
	r.need(protocol.ForcedResync, 0)
	return true
}

// need notes that only a snapshot will do. One request is outstanding at a time.
func (r *Replica) need(cause protocol.ResyncCause, entity model.EntityID) {
	r.resync.unproven.Present = false
	if !r.resync.wanted.Present {
		r.resync.wanted = protocol.Some(ResyncRequested{r.message.Tick, cause, entity})
	}
}

// passed notes that a check has held. A fault that a snapshot did not cure shows again within a second.
func (r *Replica) passed(check protocol.ResyncCause) {
	last := &r.resync.unproven
	if last.Present && last.Value.Cause == check && r.message.Tick >= last.Value.AppliedAt+r.rate.Second() {
		last.Present = false
		r.observe(&ResyncConfirmed{last.Value})
	}
}

func (r *Replica) sendRequest(now time.Duration) {
	s := &r.resync
	if !s.wanted.Present || s.asked || now < s.mayAskAt {
		return
	}
	s.asked, s.mayAskAt = true, now+requestGap
	r.observe(&s.wanted.Value)
	ask := protocol.ClientMessage{Epoch: r.near.Epoch, Cause: s.wanted.Value.Cause}
	ask.Code(r.coder.Write())
	r.send(protocol.KindRequest, r.near.Tick, r.conn.Send)
}

// answered takes a snapshot that is about to be applied, whether it was asked for or not.
func (r *Replica) answered() {
	s, m := &r.resync, &r.message
	if s.asked {
		resynced := Resynced{s.wanted.Value, m.Tick, r.Differences(m.SnapshotEntities)}
		r.observe(&resynced)
		s.unproven = protocol.Some(resynced)
	}
	s.wanted.Present, s.asked = false, false
	s.awaited.Present = false
}
