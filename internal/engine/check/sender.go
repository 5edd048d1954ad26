package check

import (
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// senderCheck has the exact rules for the host's end of a connection: updates keep to the settings, and every snapshot has a cause.
type senderCheck struct {
	epoch     protocol.Epoch
	epochTick model.Tick
	round     int
	seq       protocol.Seq
	// The newest datagram whose ack has reached the host.
	ackedTick model.Tick
	ackedSeq  protocol.Seq
	// acksStopped is set once acks have been missing for so long that the sender may have given up the epoch.
	acksStopped bool

	// Of the current tick's update.
	bytes    int
	complete bool
}

func (s *senderCheck) sent(m *protocol.Message) {
	if m.Channel == protocol.Datagram {
		s.seq = m.Seq
		s.bytes += m.Bytes
		s.complete = m.Coverage.Events && m.Coverage.Motion
	}
}

func (s *senderCheck) acked(u *clientDatagram) {
	if u.epoch == s.epoch {
		s.ackedTick, s.ackedSeq = max(s.ackedTick, u.tick), max(s.ackedSeq, u.seq)
	}
}

// checkSnapshot reports a snapshot whose stated cause has not happened.
func (c *connection) checkSnapshot(e *host.EpochStarted) {
	s, round := &c.sender, c.room.History.Round(e.Tick)
	caused := c.requested != nil
	switch e.Cause {
	case protocol.CauseJoin:
		caused = s.epoch == 0
	case protocol.CauseNewRound:
		caused = round != s.round
	case protocol.AcksStopped:
		caused = s.acksStopped
	default:
	}
	if !caused {
		c.Report(NewFinding(snapshotSubject, "cause", e.Cause, "gave none", "the host sent a snapshot for a cause that has not happened; the last ack was for tick %d", s.ackedTick).WithClass(UnexplainedSnapshot))
	}
	*s = senderCheck{epoch: e.Epoch, epochTick: e.Tick, round: round, ackedTick: e.Tick}
}

// checkUpdate checks what the host sent on a tick against update_rate and snapshot_size, and counts truncated updates.
func (c *connection) checkUpdate(tick model.Tick) {
	const capSlack = 80 // the header and the avatar are exempt from the cap
	s, settings := &c.sender, &c.welcome.Settings
	bytes, complete := s.bytes, s.complete
	s.bytes, s.complete = 0, false
	s.acksStopped = s.acksStopped || tick-s.ackedTick > protocol.AckHistory-protocol.MaxLateness || s.seq-s.ackedSeq > protocol.AckWindow/2
	capped := settings.SnapshotSize > 0 && bytes > settings.SnapshotSize-capSlack
	switch {
	case !settings.UpdateDue(tick) && bytes > 0:
		c.Report(NewFinding(updateSubject, "sent", "an update", "none was due", "update_rate allows no update on tick %d", tick))
	case capped && bytes > settings.SnapshotSize+capSlack*(1+bytes/protocol.MaxDatagram):
		c.Report(NewFinding(updateSubject, "bytes", bytes, settings.SnapshotSize, "the update of tick %d is larger than snapshot_size allows", tick))
	case settings.UpdateDue(tick) && s.epoch > 0 && tick > s.epochTick:
		c.monitor.outcome.Updates++
		if !complete && !capped {
			c.monitor.outcome.Truncated++
		}
	}
}
