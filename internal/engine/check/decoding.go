package check

import (
	"strings"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
)

// decodedPrefix marks the fields of desyncs that lie in a datagram's decoding, which only a snapshot heals.
const decodedPrefix = "decoded_"

func (f *Finding) isDecoding() bool { return strings.HasPrefix(f.Field, decodedPrefix) }

// checkDecoding names the first value of a datagram that did not come out as it went in, and requires a cause for dropping one.
func (c *connection) checkDecoding(sent *sentMessage, got *client.Received) {
	var f *Finding
	switch {
	case sent == nil && got.Result == client.Corrupt:
		f = NewFinding(updateSubject, decodedPrefix+"checksum", "right", "wrong", "a datagram failed its checksum")
	case sent == nil:
	case got.Result.Used() || got.Result == client.Corrupt:
		f = c.misdecoded(sent, got)
	case sent.Epoch == c.applied.epoch && !sent.arrived && sent.Tick >= c.applied.tick-protocol.MaxLateness && sent.Seq > c.applied.seq-protocol.AckWindow:
		f = NewFinding(updateSubject, "fate", "sent it once", got.Result, "datagram #%d of tick %d is new, in time and of the client's epoch", sent.Seq, sent.Tick)
	}
	if f != nil {
		f.Desync = f.isDecoding()
		if sent != nil {
			sent.arrived, sent.result = true, got.Result
		}
		c.Report(f)
	}
}

func (c *connection) misdecoded(sent *sentMessage, got *client.Received) *Finding {
	d, found := got.FirstDifference(&sent.Message)
	if !found && got.Result != client.Corrupt {
		return nil
	}
	// One wrong baseline spoils all that is coded against it, so the first of an epoch stands for the rest.
	if c.misdecodedEpoch == sent.Epoch {
		return nil
	}
	c.misdecodedEpoch = sent.Epoch
	if !found {
		d = protocol.Difference{Field: "checksum", Host: "right", Client: "wrong"}
	}
	thing := updateSubject
	if life := c.room.History.Lifetime(d.Entity); life != nil {
		thing = c.checker.SubjectOf(life)
	}
	return NewFinding(thing, decodedPrefix+d.Field, d.Host, d.Client,
		"datagram #%d of tick %d came out other than it went in; the client's newest arrival was #%d", sent.Seq, sent.Tick, c.applied.seq)
}
