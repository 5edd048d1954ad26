package client

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// The observer receives pointers to the events in this file. An event may be reused after the observer returns.

// Welcomed reports that a connection's first snapshot has arrived, or that the host has changed the settings.
type Welcomed struct {
	protocol.Welcome
	Resumed bool // the connection replaces an earlier connection
}

// SilenceStarted reports that the connection has ended, or that nothing has arrived from the host for too long.
type SilenceStarted struct{}

// SilenceEnded reports that the host's messages are arriving again.
type SilenceEnded struct {
	After time.Duration // the length of the silence
}

// Received reports a message from the host, and what the client did with it.
type Received struct {
	*protocol.Message
	Replica *Replica // in its state after the message
	Result  ReceiveResult
	Late    time.Duration // how much longer the message took than the fastest recent message
}

// appliedState reports whether the message was applied and had game state, unlike a keepalive.
func (e *Received) appliedState() bool { return e.Result.Used() && !e.Keepalive }

// ReceiveResult says whether a message was applied, or why it was dropped.
type ReceiveResult uint8

// A message with any result but Applied or AppliedLate is dropped.
const (
	Applied     ReceiveResult = iota
	AppliedLate               // a newer update arrived first
	Duplicate
	TooLate    // its baseline is no longer stored
	WrongEpoch // it belongs to an earlier snapshot, or to a snapshot that has not arrived yet
	Corrupt    // its samples could not be decoded, or its checksum failed
)

func (r ReceiveResult) String() string {
	return [...]string{"applied", "applied late", "duplicate", "too late", "wrong epoch", "failed its checksum"}[r]
}

// Used reports whether the message was applied.
func (r ReceiveResult) Used() bool { return r <= AppliedLate }

// FieldsChanged reports new values for a group of an entity's fields.
type FieldsChanged struct {
	Tick model.Tick
	*protocol.Change
}

// InputChanged reports that the player or the bot has set the input. The new input may equal the previous input.
type InputChanged struct{ Before, Input any }

// InputIssued reports that an input has been assigned to a tick.
type InputIssued struct {
	Stamp model.Tick
	Input any
	Late  time.Duration // how long after the start of the tick
}

// SentToHost reports a datagram or a stream message that the client sent.
type SentToHost struct {
	Kind   protocol.Kind
	Tick   model.Tick
	Bytes  int
	Number int64 // of the client's latest datagram, from 1
}

// Corrected reports that the host's position for the player's avatar differs from the prediction, or that the world has
// pushed the avatar. A push may change only its speed.
type Corrected struct {
	Tick                 model.Tick
	Predicted, Confirmed model.Point
	// Pushed and LevelChanged say that the world has done something since the last confirmed avatar that the client
	// could not predict.
	Pushed, LevelChanged bool
	Shift                model.Point // how far the correction moves the avatar's present position
}

// ResyncRequested reports that the client has requested a snapshot.
type ResyncRequested struct {
	Tick   model.Tick // when the check failed
	Cause  protocol.ResyncCause
	Entity model.EntityID // the entity whose spawn is missing, or 0
}

// Resynced reports that a requested snapshot has arrived.
type Resynced struct {
	ResyncRequested
	AppliedAt   model.Tick
	Differences []protocol.Difference // what the snapshot changed, including the ordinary changes of its own tick
}

// ResyncConfirmed reports that the check that caused a resync has passed, at least a second after the snapshot.
type ResyncConfirmed struct{ Resynced }

// FaultInjected reports a call of [Replica.ForgetSpawn] or [Replica.CorruptField].
type FaultInjected struct {
	Forgotten model.EntityID // the entity that ForgetSpawn removed, or 0
}

// Ticked reports that the view time has moved into a different tick.
type Ticked struct {
	Now     time.Duration // on the client's clock
	Tick    model.Tick
	Replica *Replica
}

// Rendered reports a rendered frame.
type Rendered struct {
	Now     time.Duration // on the client's clock
	View    *protocol.View
	Replica *Replica
	Input   any // the current input, after any bot has responded to the frame
}

// EventDelivered reports that the replica is passing one of the game's events to the game.
type EventDelivered struct{ protocol.GameEvent }

// MessageQueued reports that the game has sent a reliable message.
type MessageQueued struct{ Value any }
