package client

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// InputIssued is a client making its controls the input of a tick.
type InputIssued struct {
	Stamp model.Tick
	Input any
	Late  time.Duration // after the tick's time
}

// FaultInjected is a fault being planted in a replica.
type FaultInjected struct {
	Forgotten model.EntityID // 0 unless the fault is a lost spawn
}

// Received is a client dealing with a message.
type Received struct {
	*protocol.Message
	Replica *Replica // with the message applied
	Result  ReceiveResult
	Late    time.Duration // how much longer it took than the fastest do
}

// ReceiveResult is what a client did with a message.
type ReceiveResult uint8

// The fates.
const (
	Applied     ReceiveResult = iota
	AppliedLate               // applied, though a newer update came first
	Duplicate                 // dropped, as are all that follow
	TooLate                   // its baselines are gone
	WrongEpoch                // it belongs to an earlier snapshot, or to one still on its way
	Corrupt                   // its checksum failed
)

func (f ReceiveResult) String() string {
	return [...]string{"applied", "applied late", "duplicate", "too late", "wrong epoch", "failed its checksum"}[f]
}

// Used reports whether the message was applied.
func (f ReceiveResult) Used() bool { return f <= AppliedLate }

// SentToHost is a client sending inputs and acks, or a request.
type SentToHost struct {
	Kind   protocol.Kind
	Tick   model.Tick
	Bytes  int
	Number int64 // counts the connection's datagrams from 1
}

// ResyncRequested is a client asking for a snapshot.
type ResyncRequested struct {
	Tick   model.Tick
	Cause  protocol.ResyncCause
	Entity model.EntityID // the unknown one, if it can be named
}

// Resynced is a client applying a snapshot that it asked for.
type Resynced struct {
	ResyncRequested
	AppliedAt   model.Tick
	Differences []protocol.Difference // what the snapshot changed, which includes the news of its own tick
}

// ResyncConfirmed is the check that made a client ask for a snapshot passing again, a second or more after it came.
type ResyncConfirmed struct{ Resynced }

// Corrected is a client finding its own avatar elsewhere than it predicted.
type Corrected struct {
	Tick                 model.Tick
	Predicted, Confirmed model.Point
}

// FieldsChanged is a client learning new values for a group of an entity's fields.
type FieldsChanged struct {
	Tick model.Tick
	*protocol.Change
}

// Welcomed is a connection's first snapshot arriving.
type Welcomed struct {
	protocol.Welcome
	Resumed bool // it replaces an earlier connection
}

// SilenceStarted is the client no longer hearing the host.
type SilenceStarted struct{}

// SilenceEnded is the client hearing it again.
type SilenceEnded struct{ After time.Duration }

// InputChanged is the player, or the bot, changing the controls or holding them.
type InputChanged struct{ Before, Input any }

// Ticked is the picture passing into another tick.
type Ticked struct {
	Now     time.Duration // on the client's clock
	Tick    model.Tick
	Replica *Replica
}

// Rendered is a frame.
type Rendered struct {
	Now     time.Duration // on the client's clock
	View    *protocol.View
	Replica *Replica
	Input   any // what the player holds after seeing it
}
