package check

import (
	"strings"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
)

// decodedPrefix starts the Field of a finding about a wrongly decoded datagram. Only a snapshot heals such a desync.
const decodedPrefix = "decoded_"

// isDecoding reports whether the finding is about a wrongly decoded datagram.
func (f *Finding) isDecoding() bool { return strings.HasPrefix(f.Field, decodedPrefix) }

// checkDecoding returns a finding if the client decoded a datagram differently from how the host encoded it, or dropped
// it without a reason. Otherwise it returns nil. The sent message is nil if the sent log does not have the datagram.
func (c *connection) checkDecoding(sent *sentMessage, got *client.Received) *Finding {
	switch {
	case got.Channel != protocol.Datagram: // stream messages are checked through the rendered frames
	case sent == nil && got.Result == client.Corrupt:
		return NewFinding(updateSubject, decodedPrefix+"checksum", "right", "wrong", "a datagram failed its checksum")
	case sent == nil: // there is nothing to compare with
	case got.Result.Used() || got.Result == client.Corrupt:
		return c.misdecoded(sent, got)
	case sent.Epoch == c.applied.epoch && !sent.arrived && sent.Tick >= c.applied.tick-protocol.MaxLateness && sent.Seq > c.applied.seq-protocol.AckWindow:
		// The client may drop only a datagram that is from another epoch, is a duplicate, or is too old to use or to
		// ack.
		return NewFinding(updateSubject, "fate", "sent it once", got.Result, "the client dropped datagram #%d of tick %d, although it is new, on time and from the current epoch", sent.Seq, sent.Tick)
	}
	return nil
}

// misdecoded returns a finding for the first value that differs between the sent and the decoded datagram. It returns
// nil if they match, or if this epoch already has such a finding.
func (c *connection) misdecoded(sent *sentMessage, got *client.Received) *Finding {
	difference, found := got.FirstDifference(&sent.Message)
	// One wrong baseline corrupts everything that is encoded against it, so report only the first error of an epoch.
	if !found && got.Result != client.Corrupt || c.misdecodedEpoch == sent.Epoch {
		return nil
	}
	c.misdecodedEpoch = sent.Epoch
	if !found {
		difference = protocol.Difference{Field: "checksum", Host: "right", Client: "wrong"}
	}
	// Name the entity if the difference belongs to a known entity, and otherwise the whole update.
	subject := updateSubject
	if life := c.room.History.Lifetime(difference.Entity); life != nil {
		subject = c.checker.SubjectOf(life)
	}
	return NewFinding(subject, decodedPrefix+difference.Field, difference.Host, difference.Client,
		"datagram #%d of tick %d was decoded differently from how it was encoded; the newest datagram that the client had applied was #%d", sent.Seq, sent.Tick, c.applied.seq)
}
