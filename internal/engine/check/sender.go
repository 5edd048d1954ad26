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

// sent adds a datagram that the host has sent to the current tick's update. It ignores stream messages.
func (s *senderCheck) sent(m *protocol.Message) {
	if m.Channel == protocol.Datagram {
		s.seq = m.Seq
		s.bytes += m.Bytes
		s.complete = m.Coverage.Events && m.Coverage.Motion
	}
}

// acked records the acks in a client's datagram that has reached the host, unless they are for an earlier epoch.
func (s *senderCheck) acked(datagram *clientDatagram) {
	if datagram.epoch == s.epoch {
		s.ackedTick, s.ackedSeq = max(s.ackedTick, datagram.tick), max(s.ackedSeq, datagram.seq)
	}
}

// checkSnapshot reports a snapshot whose stated cause has not happened, and resets the sender's state for the new
// epoch. Any cause that the switch does not list needs a request from the client.
func (c *connection) checkSnapshot(e *host.EpochStarted) {
	sender, round := &c.sender, c.room.round
	caused := c.requested != nil
	switch e.Cause {
	case protocol.CauseJoin:
		caused = sender.epoch == 0
	case protocol.CauseNewRound:
		caused = round != sender.round
	case protocol.AcksStopped:
		caused = sender.acksStopped
	default:
	}
	if !caused {
		c.Report(NewFinding(snapshotSubject, "cause", e.Cause, "gave none", "the host sent a snapshot for a cause that has not happened; the last ack was for tick %d", sender.ackedTick).WithClass(UnexplainedSnapshot))
	}
	*sender = senderCheck{epoch: e.Epoch, epochTick: e.Tick, round: round, ackedTick: e.Tick}
}

// checkUpdate checks what the host sent on a tick against update_rate and snapshot_size, and counts truncated updates.
func (c *connection) checkUpdate(tick model.Tick) {
	const capSlack = 80 // the header and the avatar are exempt from the cap
	sender, settings := &c.sender, &c.welcome.Settings
	// Take the totals of this tick's datagrams, and reset them for the next tick.
	bytes, complete := sender.bytes, sender.complete
	sender.bytes, sender.complete = 0, false
	// Note when acks have been missing for so many ticks or datagrams that the host may fall back to a snapshot.
	sender.acksStopped = sender.acksStopped || tick-sender.ackedTick > protocol.AckHistory-protocol.MaxLateness || sender.seq-sender.ackedSeq > protocol.AckWindow/2
	// An update that is near snapshot_size was cut short by that setting, and not by the send budget.
	capped := settings.SnapshotSize > 0 && bytes > settings.SnapshotSize-capSlack
	switch {
	case !settings.UpdateDue(tick) && bytes > 0:
		c.Report(NewFinding(updateSubject, "sent", "an update", "none was due", "update_rate allows no update on tick %d", tick))
	case capped && bytes > settings.SnapshotSize+capSlack*(1+bytes/protocol.MaxDatagram):
		// Each datagram of the update may exceed the cap by capSlack bytes.
		c.Report(NewFinding(updateSubject, "bytes", bytes, settings.SnapshotSize, "the update of tick %d is larger than snapshot_size allows", tick))
	case settings.UpdateDue(tick) && sender.epoch > 0 && tick > sender.epochTick:
		// Count the updates that were due after the connection's latest snapshot.
		c.monitor.outcome.Updates++
		if !complete && !capped {
			c.monitor.outcome.Truncated++
		}
	}
}
