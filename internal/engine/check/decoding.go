package check

import (
	"strings"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
)

// decodedPrefix starts the Field of a finding about a wrongly decoded datagram. Only a snapshot heals such a desync.
const decodedPrefix = "decoded_"

func (f *Finding) isDecoding() bool { return strings.HasPrefix(f.Field, decodedPrefix) }

// checkDecoding reports a datagram that the client decoded differently from how the host encoded it, or dropped
// without a reason. Sent is nil if the sent log does not have the datagram.
func (c *connection) checkDecoding(sent *sentMessage, got *client.Received) {
	var f *Finding
	switch {
	case sent == nil && got.Result == client.Corrupt:
		f = NewFinding(updateSubject, decodedPrefix+"checksum", "right", "wrong", "a datagram failed its checksum")
	case sent == nil:
	case got.Result.Used() || got.Result == client.Corrupt:
		f = c.misdecoded(sent, got)
	case sent.Epoch == c.applied.epoch && !sent.arrived && sent.Tick >= c.applied.tick-protocol.MaxLateness && sent.Seq > c.applied.seq-protocol.AckWindow:
		f = NewFinding(updateSubject, "fate", "sent it once", got.Result, "the client dropped datagram #%d of tick %d, although it is new, on time and from the current epoch", sent.Seq, sent.Tick)
	}
	if f != nil {
		f.Desync = f.isDecoding()
		if sent != nil {
			sent.arrived, sent.result = true, got.Result
		}
		c.Report(f)
	}
}

// misdecoded returns a finding for the first value that differs between the sent and the decoded datagram. It returns
// nil if they match, or if this epoch already has such a finding.
func (c *connection) misdecoded(sent *sentMessage, got *client.Received) *Finding {
	d, found := got.FirstDifference(&sent.Message)
	if !found && got.Result != client.Corrupt {
		return nil
	}
	// One wrong baseline corrupts everything that is encoded against it, so report only the first error of an epoch.
	if c.misdecodedEpoch == sent.Epoch {
		return nil
	}
	c.misdecodedEpoch = sent.Epoch
	if !found {
		d = protocol.Difference{Field: "checksum", Host: "right", Client: "wrong"}
	}
	subject := updateSubject
	if life := c.room.History.Lifetime(d.Entity); life != nil {
		subject = c.checker.SubjectOf(life)
	}
	return NewFinding(subject, decodedPrefix+d.Field, d.Host, d.Client,
		"datagram #%d of tick %d was decoded differently from how it was encoded; the newest datagram that the client had applied was #%d", sent.Seq, sent.Tick, c.applied.seq)
}
