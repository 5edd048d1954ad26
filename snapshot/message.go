package snapshot

import (
	"iter"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// MessageOf describes the reliable messages whose values have type M. A player sends them with [Client.Send], and the
// world with [Frame.Send] or [Frame.Broadcast].
//
// Each message arrives once and in order, even across a reconnect, or else its sender is told: at once by an error,
// or later in View.Undelivered or Frame.Undelivered. The world gets about 20 of a player's messages per second.
// A player may have 64 messages on their way, and the host 256 to each client.
type MessageOf[M any] struct {
	Name string
	// Code writes or reads a message, in up to 1,000 bytes, and must carry it exactly.
	Code func(*wire.Coder, *M)
}

// MessageType is a [MessageOf] of any type.
type MessageType interface{ erase() protocol.MessageType }

// erase returns the message type without its type parameter, because the engine's core is not generic.
func (t MessageOf[M]) erase() protocol.MessageType { return protocol.NewMessageType(t.Name, t.Code) }

// MessagesOf yields the messages that have type M, in order.
func MessagesOf[M any](messages []any) iter.Seq[M] {
	return func(yield func(M) bool) {
		for _, message := range messages {
			if value, ok := message.(M); ok && !yield(value) {
				return
			}
		}
	}
}

// Undelivered is a message that the host has given up on, because its seat was vacant, its client had too many
// messages waiting, or its client left without acking it. In the last case the message may have arrived.
type Undelivered struct {
	Seat    model.Seat // NoSeat for a watcher
	Message any
}

// Send sends a reliable message to the player in a seat. It fails if Game.Messages lacks the message's type, or if the
// message does not fit its coder or the size limit.
func (f *Frame[A, G, L]) Send(seat model.Seat, message any) error {
	return f.post(message, seat, false)
}

// Broadcast is like Send, for every player and watcher who is in the room or reconnecting to it.
func (f *Frame[A, G, L]) Broadcast(message any) error { return f.post(message, model.NoSeat, true) }

// post encodes a message, and adds it to the messages of this tick.
func (f *Frame[A, G, L]) post(value any, seat model.Seat, toAll bool) error {
	message, err := f.schema.NewMessage(value)
	if err == nil {
		message.To, message.ToAll = seat, toAll
		f.messages = append(f.messages, message)
	}
	return err
}
