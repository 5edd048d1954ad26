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

// Settled is the host learning what became of a datagram.
type Settled struct {
	*Envelope
	Acked bool // or else it is taken for lost
}

// InputUsed is the host stepping an avatar with the input that a client stamped.
type InputUsed struct {
	Tick, Stamp unit.Tick
	Behind      time.Duration // how old the input is; 0 unless clocks are synchronised
	Input       any
}

// Offered is either end asking the link how much it may send, on a tick when something is due.
type Offered struct {
	Tick       unit.Tick
	Bytes      int
	Backlogged bool // stream bytes are still waiting to leave
}

// Heard is a client's datagram reaching the host.
type Heard struct {
	Number int64 // as in [Uplinked]
}

// Issued is a client making its controls the input of a tick.
type Issued struct {
	Stamp unit.Tick
	Input any
	Late  time.Duration // after the tick's time
}

// Planted is a fault being planted in a replica.
type Planted struct {
	Forgotten unit.EntityID // 0 unless the fault is a lost spawn
}

// Opened is the host starting an epoch.
type Opened struct {
	Epoch Epoch
	Tick  unit.Tick
	Cause Cause
}

// Received is a client dealing with a message.
type Received struct {
	*Message
	Replica *Replica // with the message applied
	Fate    Fate
	Late    time.Duration // how much longer it took than the fastest do
}

// Fate is what a client did with a message.
type Fate uint8

// The fates.
const (
	Applied    Fate = iota
	Overtaken       // applied, though a newer update came first
	Duplicate       // dropped, as are all that follow
	TooLate         // its baselines are gone
	WrongEpoch      // it belongs to an earlier snapshot, or to one still on its way
	Corrupt         // its checksum failed
)

func (f Fate) String() string {
	return [...]string{"applied", "applied late", "duplicate", "too late", "wrong epoch", "failed its checksum"}[f]
}

// Used reports whether the message was applied.
func (f Fate) Used() bool { return f <= Overtaken }

// Uplinked is a client sending inputs and acks, or a request.
type Uplinked struct {
	Kind   Kind
	Tick   unit.Tick
	Bytes  int
	Number int64 // counts the connection's datagrams from 1
}

// Requested is a client asking for a snapshot.
type Requested struct {
	Tick   unit.Tick
	Cause  Cause
	Entity unit.EntityID // the unknown one, if it can be named
}

// Resynced is a client applying a snapshot that it asked for.
type Resynced struct {
	Requested
	AppliedAt   unit.Tick
	Differences []Difference // what the snapshot changed, which includes the news of its own tick
}

// Healed is the check that made a client ask for a snapshot passing again, a second or more after it came.
type Healed struct{ Resynced }

// Corrected is a client finding its own avatar elsewhere than it predicted.
type Corrected struct {
	Tick                 unit.Tick
	Predicted, Confirmed unit.Point
}

// Changed is a client learning new values for a group of an entity's fields.
type Changed struct {
	Tick unit.Tick
	*Change
}

func (*Sent) event()      {}
func (*Settled) event()   {}
func (*InputUsed) event() {}
func (*Offered) event()   {}
func (*Heard) event()     {}
func (*Issued) event()    {}
func (*Planted) event()   {}
func (*Opened) event()    {}
func (*Received) event()  {}
func (*Uplinked) event()  {}
func (*Requested) event() {}
func (*Resynced) event()  {}
func (*Healed) event()    {}
func (*Corrected) event() {}
func (*Changed) event()   {}
