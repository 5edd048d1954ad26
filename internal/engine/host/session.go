package host

import (
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// MessageRate is about how many of one player's messages the world gets per second. Further messages wait, so a
// player who sends faster runs into the client's limit on unacked messages.
const MessageRate = 20

// session is what the host keeps for a client across its connections, for as long as the client has its seat or its
// watcher's place. Only the room's goroutine uses it.
type session struct {
	firstPeer protocol.PeerID
	seat      model.Seat
	mailbox   protocol.Mailbox
	// ackedLevel is the level of the last snapshot that the client has acked. The next snapshot is a patch against it.
	ackedLevel *protocol.Level
}

// openSession returns the session of a peer that is entering the room, and starts a session if the peer's slot has none.
func (r *Room) openSession(p *Peer) *session {
	s := p.slot.session
	if s == nil {
		s = &session{firstPeer: p.who.Peer, seat: p.who.Seat}
		p.slot.session = s
		r.sessions = append(r.sessions, s)
	}
	s.mailbox.Inbox = nil // the client sends every unacked message again
	if !p.hasLevel {
		s.ackedLevel = nil
	}
	return s
}

// closeSession ends the session of a slot that has been released, and gives up on its unacked messages.
func (r *Room) closeSession(s *session) {
	if i := slices.Index(r.sessions, s); i >= 0 {
		r.sessions = slices.Delete(r.sessions, i, i+1)
		r.giveUp(s.seat, s.mailbox.Outbox...)
	}
}

// postMessages puts each of a frame's messages in the outbox of every client that it is for, connected or not.
// It gives up on a message if the outbox is full, or if the message is for a vacant seat.
func (r *Room) postMessages(frame *protocol.Frame) {
	for _, message := range frame.Messages {
		addressed := message.ToAll
		for _, s := range r.sessions {
			if !message.IsFor(s.seat) {
				continue
			}
			addressed = true
			if len(s.mailbox.Outbox) < protocol.MaxHostUnacked {
				s.mailbox.Outbox = append(s.mailbox.Outbox, message)
			} else {
				r.giveUp(s.seat, message)
			}
		}
		if !addressed {
			r.giveUp(message.To, message)
		}
	}
}

// giveUp lists messages that may not have reached the client in a seat, for the world's next step.
func (r *Room) giveUp(seat model.Seat, messages ...protocol.GameMessage) {
	for _, message := range messages {
		r.undelivered = append(r.undelivered, protocol.GameMessage{To: seat, Value: message.Value})
	}
}

// takeMessages returns the player's next message, if there is one and MessageRate allows it on the given tick.
func (s *Sender) takeMessages(tick model.Tick) []any {
	if len(s.session.mailbox.Inbox) == 0 || tick < s.nextMessageAt {
		return nil
	}
	s.nextMessageAt = tick + s.schema.TickRate.Second()/MessageRate
	messages := s.session.mailbox.Take(1)
	s.observe(&MessageDelivered{messages[0]})
	return messages
}

// addLevelAndMessages adds the changes of the level, the unsent messages and their acks to the stream message that is
// being built. A snapshot always has both parts, because it cancels the stream that carried the earlier parts.
func (s *Sender) addLevelAndMessages(f *protocol.Frame) {
	m := &s.message
	if m.IsSnapshot() {
		s.sentLevel, s.snapshotLevel = s.session.ackedLevel, f.Level
		s.mailCursor = protocol.MailCursor{}
	}
	if f.Level != s.sentLevel || f.Level != nil && m.IsSnapshot() {
		m.Level = protocol.Some(*f.Level.PatchFrom(s.sentLevel))
		s.sentLevel = f.Level
	}
	if messages, acks := s.session.mailbox.Unsent(&s.mailCursor); messages+acks > 0 || m.IsSnapshot() {
		m.Batch = protocol.Some(s.session.mailbox.NextBatch(&s.mailCursor))
	}
}
