package snapshot

import (
	"time"

	"ghostfire/snapshot/unit"
)

// Event is something that logs, metrics and recordings may want to know: a pointer to
// one of the types in this file or in event_session.go. It is reused, so an observer copies what it keeps.
type Event interface{ event() }

// Observer hears of events as they happen.
type Observer func(Event)

// Sent is the host sending a message.
type Sent struct{ *Message }

// AckedOrLost is the host learning what became of a datagram.
type AckedOrLost struct {
	*Envelope
	Acked bool // or else it is taken for lost
}

// InputUsed is the host stepping an avatar with the input that a client stamped.
type InputUsed struct {
	Tick, Stamp unit.Tick
	Behind      time.Duration // how old the input is; 0 unless clocks are synchronised
	Input       any
}

// BudgetOffered is either end asking the link how much it may send, on a tick when something is due.
type BudgetOffered struct {
	Tick       unit.Tick
	Bytes      int
	Backlogged bool // stream bytes are still waiting to leave
}

// InputsReceived is a client's datagram reaching the host.
type InputsReceived struct {
	Number int64 // as in [Uplinked]
}

// InputIssued is a client making its controls the input of a tick.
type InputIssued struct {
	Stamp unit.Tick
	Input any
	Late  time.Duration // after the tick's time
}

// FaultInjected is a fault being planted in a replica.
type FaultInjected struct {
	Forgotten unit.EntityID // 0 unless the fault is a lost spawn
}

// EpochStarted is the host starting an epoch.
type EpochStarted struct {
	Epoch Epoch
	Tick  unit.Tick
	Cause ResyncCause
}

// Received is a client dealing with a message.
type Received struct {
	*Message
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
	Kind   Kind
	Tick   unit.Tick
	Bytes  int
	Number int64 // counts the connection's datagrams from 1
}

// ResyncRequested is a client asking for a snapshot.
type ResyncRequested struct {
	Tick   unit.Tick
	Cause  ResyncCause
	Entity unit.EntityID // the unknown one, if it can be named
}

// Resynced is a client applying a snapshot that it asked for.
type Resynced struct {
	ResyncRequested
	AppliedAt   unit.Tick
	Differences []Difference // what the snapshot changed, which includes the news of its own tick
}

// ResyncConfirmed is the check that made a client ask for a snapshot passing again, a second or more after it came.
type ResyncConfirmed struct{ Resynced }

// Corrected is a client finding its own avatar elsewhere than it predicted.
type Corrected struct {
	Tick                 unit.Tick
	Predicted, Confirmed unit.Point
}

// FieldsChanged is a client learning new values for a group of an entity's fields.
type FieldsChanged struct {
	Tick unit.Tick
	*Change
}

func (*Sent) event()            {}
func (*AckedOrLost) event()     {}
func (*InputUsed) event()       {}
func (*BudgetOffered) event()   {}
func (*InputsReceived) event()  {}
func (*InputIssued) event()     {}
func (*FaultInjected) event()   {}
func (*EpochStarted) event()    {}
func (*Received) event()        {}
func (*SentToHost) event()      {}
func (*ResyncRequested) event() {}
func (*Resynced) event()        {}
func (*ResyncConfirmed) event() {}
func (*Corrected) event()       {}
func (*FieldsChanged) event()   {}
