package client

import (
	"errors"
	"fmt"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/wire"
)

const (
	// batchInterval is the least time between two batches of messages, which keeps within the host's rate limit.
	batchInterval = 100 * time.Millisecond
	// An ack is sent by itself after ackInterval, or sooner if it covers an eighth of what the host may have unacked.
	ackInterval, urgentAcks = 500 * time.Millisecond, protocol.MaxHostUnacked / 8
)

// session is what a client keeps across its connections. The zero value is ready to use.
type session struct {
	firstPeer   protocol.PeerID // identifies the seat or the watcher's place that the mailbox belongs to
	mailbox     protocol.Mailbox
	undelivered []any // for the next frame
	// The level of the last snapshot, and the base of that snapshot's patch. The host patches the last level that it
	// knows the client to have, which is one of these two.
	snapshotLevel, baseLevel *protocol.Level
}

// giveUp empties the outbox, and lists its messages for the next frame as undelivered.
func (s *session) giveUp() {
	for _, message := range s.mailbox.Outbox {
		s.undelivered = append(s.undelivered, message.Value)
	}
	s.mailbox.Outbox = nil
}

// Send queues a reliable message for the host's world. If it returns nil, then the world gets the message exactly once
// and in order, or a later frame lists the message as undelivered.
func (c *Client) Send(value any) error {
	mailbox := &c.session.mailbox
	message, err := c.config.Schema.NewMessage(value)
	switch {
	case err != nil:
		return err
	case c.err != nil || c.left:
		return errors.New("the client has stopped")
	case c.current == nil || !c.current.replica.isPlayer():
		return errors.New("only a player can send messages")
	case len(mailbox.Outbox) >= protocol.MaxClientUnacked:
		return fmt.Errorf("%d messages are still waiting for the host: try again later", len(mailbox.Outbox))
	}
	mailbox.Outbox = append(mailbox.Outbox, message)
	c.config.Observe(&MessageQueued{value})
	return nil
}

// Unacked returns how many of the client's messages the host has not acked, and no frame has listed as undelivered.
func (c *Client) Unacked() int { return len(c.session.mailbox.Outbox) + len(c.session.undelivered) }

// sendBatch sends the messages and the ack that are due.
func (r *Replica) sendBatch(now time.Duration) {
	up, mailbox := &r.uplink, &r.session.mailbox
	messages, acks := mailbox.Unsent(&up.mailCursor)
	due := messages > 0 || acks >= urgentAcks || acks > 0 && now >= up.batchSentAt+ackInterval
	if due && now >= up.batchSentAt+batchInterval {
		up.batchSentAt = now
		r.sendMessage(protocol.KindMessage, protocol.ClientMessage{Batch: protocol.Some(mailbox.NextBatch(&up.mailCursor))})
	}
}

// receiveBatch applies the messages and the ack in the current stream message. If the host has given the client a new
// place, nobody knows whether the unacked messages arrived at the old place, so the client gives up on them.
func (r *Replica) receiveBatch() error {
	m, s := &r.message, r.session
	if !m.Batch.Present {
		return nil
	}
	if m.IsSnapshot() && m.Welcome.Value.FirstPeer != s.firstPeer {
		s.giveUp()
		s.firstPeer, s.mailbox = m.Welcome.Value.FirstPeer, protocol.JoinMailbox(&m.Batch.Value)
	}
	return s.mailbox.Receive(r.schema, &m.Batch.Value)
}

// receiveLevel applies the level's patch in the current stream message, and predicts the avatar again in the new level.
func (r *Replica) receiveLevel(now time.Duration) error {
	m, s := &r.message, r.session
	if !m.Level.Present {
		if m.IsSnapshot() && r.schema.CodeLevel != nil {
			return fmt.Errorf("%w: a snapshot has no level", wire.ErrMalformed)
		}
		return nil
	}
	var base *protocol.Level // the empty level, unless the client has a level with the right digest
	for _, known := range [...]*protocol.Level{r.level, s.snapshotLevel, s.baseLevel} {
		if known.Digest() == m.Level.Value.Base {
			base = known
		}
	}
	level, err := r.schema.ApplyPatch(&m.Level.Value, base)
	if err != nil {
		return err
	}
	if m.IsSnapshot() {
		s.snapshotLevel, s.baseLevel = level, base
	}
	r.level = level
	if r.Ready() && r.isPlayer() {
		r.smoothCorrection(now, func() { r.predictor.setLevel(level) })
	} else {
		r.predictor.level = level
	}
	return nil
}
