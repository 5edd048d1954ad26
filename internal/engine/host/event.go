package host

import (
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Source identifies the room and the peer that an event concerns. Its zero value means the host itself.
type Source struct {
	Room      int             // counts the host's rooms from 1
	Peer      protocol.PeerID // 0 for the room itself
	Name      string
	Seat      model.Seat
	SmokeTest bool // the room belongs to a smoke test
	Bot       bool // the client says that it is not a person
}

// RoomOpened reports that the first client has entered a room.
type RoomOpened struct {
	Name       string
	SmokeTest  bool
	Scenario   *model.Scenario
	Difficulty string // empty if the scenario has none
}

// RoomClosed reports that a room has closed because no client has a slot in it.
type RoomClosed struct{}

// RoomFailed reports a panic in a room, or a frame that cannot be sent. Only that room ends.
type RoomFailed struct {
	Cause any
	Stack []byte // set only for a panic
}

// Stepped reports a room's new frame, before it is sent.
type Stepped struct {
	Frame *protocol.Frame
	Due   time.Duration // when the tick was due, on the driver's clock
}

// Joined reports that a player or a watcher has entered a room.
type Joined struct {
	protocol.Welcome
	Resumed bool   // the client got back a slot that it already held
	Address string // empty if the driver does not know it
}

// DatagramArrived reports a client's datagram, before it is decoded.
type DatagramArrived struct {
	At time.Duration // on the driver's clock
}

// Refused reports that a connection was refused.
type Refused struct {
	Cause   RefusalCause
	Reason  string // the text that the client gets
	Address string // empty if the driver does not know it
}

// RefusalCause classifies a refusal, for logs and metrics.
type RefusalCause string

// The causes of a refusal.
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
	RefusedStale     RefusalCause = "stale" // the client already has a newer connection
	RefusedTest      RefusalCause = "test"  // a smoke test asks for something that the host does not offer
	RefusedDraining  RefusalCause = "draining"
)

// RefusalCauses lists every cause of a refusal.
func RefusalCauses() []RefusalCause {
	return []RefusalCause{
		RefusedSecret, RefusedVersion, RefusedMalformed, RefusedTimeout, RefusedBusy, RefusedRooms,
		RefusedClients, RefusedLoad, RefusedRoomFull, RefusedSeatGone, RefusedStale, RefusedTest, RefusedDraining,
	}
}

// TickTimed reports how long a room's ticks took. Only the real-time driver sends it.
type TickTimed struct {
	Work time.Duration // per tick
	Late int           // how many of the ticks ended after the next tick was due
}

// RTTSampled reports a connection's smoothed round-trip time. The real-time driver sends it once per second.
type RTTSampled struct{ RoundTrip time.Duration }

// Left reports that a connection has ended. Reason may contain text from the peer.
type Left struct {
	Reason     string
	SeatHeld   bool
	Misbehaved bool
}

// ClockRebased reports that a room has moved its clock to skip the time lost in a stall.
type ClockRebased struct{ Skipped time.Duration }

// Sent reports a message that the host is sending.
type Sent struct{ *protocol.Message }

// AckedOrLost reports that a datagram was acked, or that it is too old to be acked and counts as lost.
type AckedOrLost struct {
	*protocol.Envelope
	Acked bool
}

// InputUsed reports the input that the host applies to a player's avatar on a tick. Stamp is the tick that the client
// made the input for.
type InputUsed struct {
	Tick, Stamp model.Tick
	Behind      time.Duration // how late the input is; always 0 without clock sync
	Input       any
}

// InputsReceived reports that a client's datagram was decoded and accepted.
type InputsReceived struct {
	Number int64 // the datagram's number, as in protocol.ClientDatagram
}

// MessageDelivered reports that the world is about to get one of a player's messages.
type MessageDelivered struct{ Value any }

// EpochStarted reports that the host is sending a snapshot, which starts an epoch.
type EpochStarted struct {
	Epoch protocol.Epoch
	Tick  model.Tick
	Cause protocol.ResyncCause
}
