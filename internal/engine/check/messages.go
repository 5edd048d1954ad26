package check

import (
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// maxMessageDelay is how long a message may take on an ideal link. It covers a full queue at the host's message rate.
const maxMessageDelay = 5 * time.Second

var messageSubject = Subject{Kind: "message", MessageKind: "message"}

// messageCheck checks that the game's messages between the host and one seat or watcher's place arrive once, unchanged
// and in order. It outlasts the client's connections.
type messageCheck struct {
	seat model.Seat
	// up has the client's messages that the world has not got yet. down has all of the host's messages, of which the
	// client's game has got the first downTaken.
	up, down  []timedMessage
	downTaken int
	// hostGaveUp is set once the world has been told of an undelivered message for this seat. That message is missing
	// from the sequence, so the later messages are not compared.
	hostGaveUp bool
}

type timedMessage struct {
	value  any
	sentAt time.Duration
}

// expect notes the messages for this seat in one of the host's frames.
func (m *messageCheck) expect(frame *protocol.Frame, now time.Duration) {
	for _, message := range frame.Messages {
		if message.IsFor(m.seat) {
			m.down = append(m.down, timedMessage{message.Value, now})
		}
	}
	forThisSeat := func(message protocol.GameMessage) bool { return message.IsFor(m.seat) }
	m.hostGaveUp = m.hostGaveUp || len(m.down) > 0 && slices.ContainsFunc(frame.Undelivered, forThisSeat)
}

// restart handles the first snapshot of a new client process. The old process's unsent messages are gone, and the host
// sends the new process every message that the old process had not acked.
func (m *messageCheck) restart(snapshot *protocol.Batch) {
	m.up, m.downTaken = nil, min(m.downTaken, int(snapshot.Skipped))
}

// checkMessageToHost checks a message that the world has got.
func (c *connection) checkMessageToHost(got any) {
	m := c.messages
	c.compareMessage(m.up, got, "the world")
	m.up = m.up[min(1, len(m.up)):]
}

// checkMessagesToClient checks the messages in a rendered frame, and that no message in either direction is overdue.
func (c *connection) checkMessagesToClient(view *protocol.View) {
	m := c.messages
	waiting := m.up
	if !m.hostGaveUp {
		for _, got := range view.Messages {
			c.compareMessage(m.down[m.downTaken:], got, "the client's game")
			m.downTaken = min(m.downTaken+1, len(m.down))
		}
		if len(waiting) == 0 {
			waiting = m.down[m.downTaken:]
		}
	}
	if len(waiting) > 0 && c.monitor.now() > waiting[0].sentAt+maxMessageDelay && c.client.Ideal(maxRoundTrip) {
		c.Report(NewFinding(messageSubject, "count", "once", "never", "the message %s has not arrived, although the link is steady and loses nothing", Format(waiting[0].value)))
	}
}

// compareMessage reports a message that is not the first of the expected messages.
func (c *connection) compareMessage(expected []timedMessage, got any, receiver string) {
	c.checker.reached |= reachedMessages
	if len(expected) == 0 {
		c.Report(NewFinding(messageSubject, "count", "once", "twice", "%s got the message %s, but no message was on its way", receiver, Format(got)))
	} else if d, differs := protocol.FirstDifference(expected[0].value, got); differs {
		c.Report(NewFinding(messageSubject, d.Field, "sent "+d.Host, "received "+d.Client,
			"%s got the message %s, but the next message sent was %s: check its coder", receiver, Format(got), Format(expected[0].value)))
	}
}
