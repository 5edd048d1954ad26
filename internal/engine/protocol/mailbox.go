package protocol

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// This file has the game's reliable messages. The stream alone is not enough for them, because a snapshot cancels the
// stream and a reconnect replaces it. So each end numbers its messages, and keeps them until the other end acks them.

const (
	// MaxMessageTypes is the most types of message in a game.
	MaxMessageTypes = 64
	// MaxMessageBytes is the most bytes in one of the game's messages.
	MaxMessageBytes = 1000
	// MaxClientUnacked is the most messages from a client that may wait for their acks.
	MaxClientUnacked = 64
	// MaxHostUnacked is the same limit for the host's messages to each client.
	MaxHostUnacked = 256
	// maxBatchBytes keeps a batch within the transport's limit on a message from a client.
	maxBatchBytes = 3500
	// lengthBytes is the most bytes that a message's length adds to a batch.
	lengthBytes = 3
)

// MessageType describes one type of reliable message. Create it with [NewMessageType].
type MessageType struct {
	Name    string
	code    func(*wire.Coder, *any)
	matches func(value any) bool
	zero    any
}

// NewMessageType describes the messages whose values have type M.
func NewMessageType[M any](name string, code func(*wire.Coder, *M)) MessageType {
	t := MessageType{Name: name, zero: *new(M), matches: func(value any) bool {
		_, ok := value.(M)
		return ok
	}}
	if code != nil {
		t.code = func(c *wire.Coder, value *any) { codeBoxed(c, value, code) }
	}
	return t
}

// defineMessages checks the game's message types.
func (s *Schema) defineMessages() error {
	for i, t := range s.Messages {
		if t.Name == "" || t.code == nil || s.messageType(t.zero) != i {
			return fmt.Errorf("Game.Messages[%d] needs a Name, a Code and a Go type of its own", i)
		}
		s.kindNames[KindMessage] = "message"
	}
	return nil
}

// messageType returns the index in Game.Messages of a value's type, or -1.
func (s *Schema) messageType(value any) int {
	return slices.IndexFunc(s.Messages, func(t MessageType) bool { return t.matches(value) })
}

// GameMessage is one of the game's reliable messages, already encoded.
type GameMessage struct {
	Value any
	// To is the seat that the host sends the message to, unless ToAll is set.
	To    model.Seat
	ToAll bool
	bytes []byte
}

// IsFor reports whether the host sends the message to the client in a seat, which is NoSeat for a watcher.
func (m *GameMessage) IsFor(seat model.Seat) bool { return m.ToAll || m.To == seat }

// NewMessage encodes a value as its type's index and then its contents. It fails unless the value's type is in
// Game.Messages and the value fits.
func (s *Schema) NewMessage(value any) (GameMessage, error) {
	index := s.messageType(value)
	if index < 0 {
		return GameMessage{}, fmt.Errorf("a message has type %T, which Game.Messages does not list", value)
	}
	var c wire.Coder
	wire.Enum(c.Write(), &index, len(s.Messages))
	s.Messages[index].code(&c, &value)
	if err := cmp.Or(c.Err(), checkRange("its number of bytes", len(c.Bytes()), 0, MaxMessageBytes)); err != nil {
		return GameMessage{}, fmt.Errorf("the message %s cannot be sent: %w", s.Messages[index].Name, err)
	}
	return GameMessage{Value: value, bytes: c.Bytes()}, nil
}

// decodeMessage is the reverse of NewMessage. The game must have a message type.
func (s *Schema) decodeMessage(encoded []byte) (value any, err error) {
	var c wire.Coder
	var index int
	wire.Enum(c.Read(encoded), &index, len(s.Messages))
	s.Messages[index].code(&c, &value)
	return value, c.End()
}

// RandomMessage returns a valid message of a random type, for tests. It returns nil if it finds none.
func (s *Schema) RandomMessage(random *rand.Rand) any {
	const tries = 20
	for i := 0; i < tries && len(s.Messages) > 0; i++ {
		if value, c := decode(noise(random), s.Messages[random.IntN(len(s.Messages))].code); c.Err() == nil {
			return value
		}
	}
	return nil
}

// Batch is the part of a stream message that carries the game's messages and their acks.
type Batch struct {
	Ack      int64 // how many of the other end's messages this end's game has taken
	Skipped  int64 // how many of this end's messages come before the first in Messages
	Messages [][]byte
}

// code writes or reads the batch.
func (b *Batch) code(c *wire.Coder) {
	wire.Uint(c, &b.Ack, mostlyBelow4, int64(maxTick))
	wire.Uint(c, &b.Skipped, mostlyBelow4, int64(maxTick))
	wire.List(c, &b.Messages, MaxHostUnacked, func(message *[]byte) { c.Blob(message, MaxMessageBytes) })
}

// Mailbox is one end's messages. It outlasts the client's connections. The zero value is ready to use.
//
// A message is acked only once the game has taken it. So a slow receiver holds back the sender, and both queues stay
// bounded.
type Mailbox struct {
	Outbox []GameMessage // not acked yet, oldest first
	Inbox  []any         // received, and not taken yet
	acked  int64         // how many messages have left the outbox
	taken  int64         // how many messages have left the inbox
}

// JoinMailbox returns a client's mailbox for a place on the host that is new to the client. It continues from the
// counts in the batch of the host's snapshot.
func JoinMailbox(host *Batch) Mailbox { return Mailbox{acked: host.Ack, taken: host.Skipped} }

// Take removes up to limit messages from the inbox, and returns them.
func (m *Mailbox) Take(limit int) []any {
	count := min(limit, len(m.Inbox))
	taken := m.Inbox[:count:count]
	m.Inbox = m.Inbox[count:]
	m.taken += int64(count)
	return taken
}

// Receive applies a batch from the other end. It drops the acked messages from the outbox, and adds the messages that
// are new to the inbox.
func (m *Mailbox) Receive(schema *Schema, batch *Batch) error {
	newlyAcked := max(0, batch.Ack-m.acked)
	repeats := m.taken + int64(len(m.Inbox)) - batch.Skipped
	if newlyAcked > int64(len(m.Outbox)) || repeats < 0 || len(schema.Messages) == 0 {
		return fmt.Errorf("%w: a message or its ack is out of sequence", wire.ErrMalformed)
	}
	m.Outbox = m.Outbox[newlyAcked:]
	m.acked += newlyAcked
	for _, encoded := range batch.Messages[min(repeats, int64(len(batch.Messages))):] {
		value, err := schema.decodeMessage(encoded)
		if err != nil || len(m.Inbox) == MaxHostUnacked {
			return fmt.Errorf("%w: a message cannot be decoded, or too many are unacked", wire.ErrMalformed)
		}
		m.Inbox = append(m.Inbox, value)
	}
	return nil
}

// MailCursor is how much of a mailbox one stream has carried. The zero value has carried nothing.
type MailCursor struct{ sent, ack int64 }

// Unsent returns how many messages, and how many acks, the stream has not carried yet.
func (m *Mailbox) Unsent(cursor *MailCursor) (messages, acks int64) {
	return m.acked + int64(len(m.Outbox)) - max(cursor.sent, m.acked), m.taken - cursor.ack
}

// NextBatch returns the ack and as many of the stream's unsent messages as fit in a batch, and advances the cursor.
func (m *Mailbox) NextBatch(cursor *MailCursor) Batch {
	batch := Batch{Ack: m.taken, Skipped: max(cursor.sent, m.acked)}
	size := 0
	for _, message := range m.Outbox[batch.Skipped-m.acked:] {
		size += lengthBytes + len(message.bytes)
		if size > maxBatchBytes {
			break
		}
		batch.Messages = append(batch.Messages, message.bytes)
	}
	*cursor = MailCursor{sent: batch.Skipped + int64(len(batch.Messages)), ack: m.taken}
	return batch
}
