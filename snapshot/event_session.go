package snapshot

// The events of the two state machines, in packages host and client.

import (
	"time"

	"ghostfire/snapshot/unit"
)

// RoomOpened is the first client arriving in a room.
type RoomOpened struct {
	Name       string
	SmokeTest  bool
	Scenario   *Scenario
	Difficulty string // empty if the scenario has none
}

// RoomClosed is the last one leaving it.
type RoomClosed struct{}

// RoomFailed is a panic in a room, or a frame that cannot be sent. It ends that room only.
type RoomFailed struct {
	Cause any
	Stack []byte // of a panic
}

// Stepped is a room's new frame, before it is sent.
type Stepped struct {
	Frame *Frame
	Due   time.Duration // on the driver's clock
}

// Joined is a client getting a seat or a watcher's place.
type Joined struct {
	Welcome
	Resumed bool
	Address string // if the driver knows one
}

// DatagramArrived is a datagram that a peer's sender is about to be given.
type DatagramArrived struct {
	At time.Duration // on the driver's clock
}

// Refused is a client getting no place.
type Refused struct {
	Cause   RefusalCause
	Reason  string // as the client is told
	Address string // if the driver knows one
}

// RefusalCause is a kind of cause for turning a client away.
type RefusalCause string

// The refusals.
const (
	RefusedSecret    RefusalCause = "wrong_secret"
	RefusedVersion   RefusalCause = "version"
	RefusedMalformed RefusalCause = "malformed"
	RefusedTimeout   RefusalCause = "timeout"
	RefusedBusy      RefusalCause = "busy" // too many connections or handshakes
	RefusedRooms     RefusalCause = "rooms"
	RefusedClients   RefusalCause = "clients"
	RefusedLoad      RefusalCause = "load"
	RefusedRoomFull  RefusalCause = "room_full"
	RefusedSeatGone  RefusalCause = "seat_gone"
	RefusedStale     RefusalCause = "stale" // its client has since got in on another connection
	RefusedTest      RefusalCause = "test"  // it asks for what the host does not offer
	RefusedDraining  RefusalCause = "draining"
)

// RefusalCauses lists them all.
func RefusalCauses() []RefusalCause {
	return []RefusalCause{
		RefusedSecret, RefusedVersion, RefusedMalformed, RefusedTimeout, RefusedBusy, RefusedRooms,
		RefusedClients, RefusedLoad, RefusedRoomFull, RefusedSeatGone, RefusedStale, RefusedTest, RefusedDraining,
	}
}

// TickTimed is a real driver having run a room's ticks.
type TickTimed struct {
	Work time.Duration // for each of them
	Late int           // how many ended after the next was due
}

// RTTSampled is a real driver reading a connection's smoothed round trip, once a second.
type RTTSampled struct{ RoundTrip time.Duration }

// Left is a connection ending. Reason may hold a peer's text.
type Left struct {
	Reason     string
	SeatHeld   bool
	Misbehaved bool
}

// ClockRebased is a room giving up on the time that it lost in a stall.
type ClockRebased struct{ Skipped time.Duration }

// Welcomed is a connection's first snapshot arriving.
type Welcomed struct {
	Welcome
	Resumed bool // it replaces an earlier connection
}

// WentSilent is the client no longer hearing the host.
type WentSilent struct{}

// HeardAgain is the client hearing it again.
type HeardAgain struct{ After time.Duration }

// InputChanged is the player, or the bot, changing the controls or holding them.
type InputChanged struct{ Before, Input any }

// Ticked is the picture passing into another tick.
type Ticked struct {
	Now     time.Duration // on the client's clock
	Tick    unit.Tick
	Replica *Replica
}

// Rendered is a frame.
type Rendered struct {
	Now     time.Duration // on the client's clock
	View    *View
	Replica *Replica
	Input   any // what the player holds after seeing it
}

func (*RoomOpened) event()      {}
func (*RoomClosed) event()      {}
func (*RoomFailed) event()      {}
func (*Stepped) event()         {}
func (*Joined) event()          {}
func (*DatagramArrived) event() {}
func (*Refused) event()         {}
func (*TickTimed) event()       {}
func (*RTTSampled) event()      {}
func (*Left) event()            {}
func (*ClockRebased) event()    {}
func (*Welcomed) event()        {}
func (*WentSilent) event()      {}
func (*HeardAgain) event()      {}
func (*InputChanged) event()    {}
func (*Ticked) event()          {}
func (*Rendered) event()        {}
