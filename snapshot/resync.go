package snapshot

import (
	"time"

	"ghostfire/snapshot/unit"
)

// requestGap is the least time between a client's requests for a snapshot.
const requestGap = time.Second

// resync is how far a client has come with a snapshot that it needs. Its zero value is ready.
type resync struct {
	wanted   optional[ResyncRequested]
	asked    bool
	mayAskAt time.Duration
	unproven optional[Resynced]      // the last snapshot, until it is known to have helped
	awaited  optional[stateChecksum] // its health is compared once the stream has caught up
}

// ForceResync asks for a snapshot though nothing is wrong, unless one is needed anyway. It reports whether it will.
func (r *Replica) ForceResync() bool {
	if r.resync.wanted.present {
		return false
	}
	r.need(ForcedResync, 0)
	return true
}

// need notes that only a snapshot will do. One request is outstanding at a time.
func (r *Replica) need(cause ResyncCause, entity unit.EntityID) {
	r.resync.unproven.present = false
	if !r.resync.wanted.present {
		r.resync.wanted = present(ResyncRequested{r.message.Tick, cause, entity})
	}
}

// passed notes that a check has held. A fault that a snapshot did not cure shows again within a second.
func (r *Replica) passed(check ResyncCause) {
	last := &r.resync.unproven
	if last.present && last.value.Cause == check && r.message.Tick >= last.value.AppliedAt+r.rate.Second() {
		last.present = false
		r.observe(&ResyncConfirmed{last.value})
	}
}

func (r *Replica) sendRequest(now time.Duration) {
	s := &r.resync
	if !s.wanted.present || s.asked || now < s.mayAskAt {
		return
	}
	s.asked, s.mayAskAt = true, now+requestGap
	r.observe(&s.wanted.value)
	ask := clientMessage{epoch: r.near.epoch, cause: s.wanted.value.Cause}
	ask.code(r.coder.Write())
	r.send(KindRequest, r.near.tick, r.conn.Send)
}

// answered takes a snapshot that is about to be applied, whether it was asked for or not.
func (r *Replica) answered() {
	s, m := &r.resync, &r.message
	if s.asked {
		resynced := Resynced{s.wanted.value, m.Tick, r.Differences(m.spawns)}
		r.observe(&resynced)
		s.unproven = present(resynced)
	}
	s.wanted.present, s.asked = false, false
	s.awaited.present = false
}
