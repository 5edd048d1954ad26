package host

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// RoomOpened is the first client arriving in a room.
type RoomOpened struct {
	Name       string
	SmokeTest  bool
	Scenario   *model.Scenario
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
	Frame *protocol.Frame
	Due   time.Duration // on the driver's clock
}

// Joined is a client getting a seat or a watcher's place.
type Joined struct {
	protocol.Welcome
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

// Sent is the host sending a message.
type Sent struct{ *protocol.Message }

// AckedOrLost is the host learning what became of a datagram.
type AckedOrLost struct {
	*protocol.Envelope
	Acked bool // or else it is taken for lost
}

// InputUsed is the host stepping an avatar with the input that a client stamped.
type InputUsed struct {
	Tick, Stamp model.Tick
	Behind      time.Duration // how old the input is; 0 unless clocks are synchronised
	Input       any
}

// InputsReceived is a client's datagram reaching the host.
type InputsReceived struct {
	Number int64 // as in [Uplinked]
}

// EpochStarted is the host starting an epoch.
type EpochStarted struct {
	Epoch protocol.Epoch
	Tick  model.Tick
	Cause protocol.ResyncCause
}
