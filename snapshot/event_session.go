package snapshot

// The events of the two state machines, in packages host and client.

import (
	"time"

	"ghostfire/snapshot/unit"
)

// RoomOpened is the first client arriving in a room.
type RoomOpened struct {
	Name       string
	Trial      bool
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

// Arrived is a datagram that a peer's sender is about to be given.
type Arrived struct {
	At time.Duration // on the driver's clock
}

// Refused is a client getting no place.
type Refused struct {
	Cause   Refusal
	Reason  string // as the client is told
	Address string // if the driver knows one
}

// Refusal is a kind of cause for turning a client away.
type Refusal string

// The refusals.
const (
	RefusedSecret    Refusal = "wrong_secret"
	RefusedVersion   Refusal = "version"
	RefusedMalformed Refusal = "malformed"
	RefusedTimeout   Refusal = "timeout"
	RefusedBusy      Refusal = "busy" // too many connections or handshakes
	RefusedRooms     Refusal = "rooms"
	RefusedClients   Refusal = "clients"
	RefusedLoad      Refusal = "load"
	RefusedRoomFull  Refusal = "room_full"
	RefusedSeatGone  Refusal = "seat_gone"
	RefusedStale     Refusal = "stale" // its client has since got in on another connection
	RefusedTest      Refusal = "test"  // it asks for what the host does not offer
	RefusedDraining  Refusal = "draining"
)

// Refusals lists them all.
func Refusals() []Refusal {
	return []Refusal{
		RefusedSecret, RefusedVersion, RefusedMalformed, RefusedTimeout, RefusedBusy, RefusedRooms,
		RefusedClients, RefusedLoad, RefusedRoomFull, RefusedSeatGone, RefusedStale, RefusedTest, RefusedDraining,
	}
}

// Timed is a real driver having run a room's ticks.
type Timed struct {
	Work time.Duration // for each of them
	Late int           // how many ended after the next was due
}

// Pinged is a real driver reading a connection's smoothed round trip, once a second.
type Pinged struct{ RoundTrip time.Duration }

// Left is a connection ending. Reason may hold a peer's text.
type Left struct {
	Reason     string
	SeatHeld   bool
	Misbehaved bool
}

// Rebased is a room giving up on the time that it lost in a stall.
type Rebased struct{ Skipped time.Duration }

// Welcomed is a connection's first snapshot arriving.
type Welcomed struct {
	Welcome
	Resumed bool // it replaces an earlier connection
}

// WentSilent is the client no longer hearing the host.
type WentSilent struct{}

// CameBack is the client hearing it again.
type CameBack struct{ After time.Duration }

// Steered is the player, or the bot, changing the controls or holding them.
type Steered struct{ Before, Input any }

// Ticked is the picture passing into another tick.
type Ticked struct {
	Now     time.Duration // on the client's clock
	Tick    unit.Tick
	Replica *Replica
}

// Drawn is a frame.
type Drawn struct {
	Now      time.Duration // on the client's clock
	View     *View
	Replica  *Replica
	Controls any // what the player holds after seeing it
}

func (*RoomOpened) event() {}
func (*RoomClosed) event() {}
func (*RoomFailed) event() {}
func (*Stepped) event()    {}
func (*Joined) event()     {}
func (*Arrived) event()    {}
func (*Refused) event()    {}
func (*Timed) event()      {}
func (*Pinged) event()     {}
func (*Left) event()       {}
func (*Rebased) event()    {}
func (*Welcomed) event()   {}
func (*WentSilent) event() {}
func (*CameBack) event()   {}
func (*Steered) event()    {}
func (*Ticked) event()     {}
func (*Drawn) event()      {}
