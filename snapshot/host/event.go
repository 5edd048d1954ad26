package host

import (
	"time"

	"ghostfire/snapshot"
	"ghostfire/world"
)

// Who says whom an event is about. Its zero value is the host itself.
type Who struct {
	Room int             // counts the host's rooms from 1
	Peer snapshot.PeerID // 0 for the room itself
	Name string
	Seat world.Seat
}

// RoomOpened is the first client arriving in a room.
type RoomOpened struct {
	Name     string
	Trial    bool
	Scenario world.Scenario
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
	Frame *world.Frame
	Due   time.Duration // on the driver's clock
}

// Joined is a client getting a seat or a watcher's place.
type Joined struct {
	snapshot.Welcome
	Resumed bool
}

// Arrived is a datagram that a peer's sender is about to be given.
type Arrived struct {
	At time.Duration // on the driver's clock
}

// Refused is a client getting neither.
type Refused struct{ Reason string }

// Left is a connection ending. Reason may hold a peer's text.
type Left struct {
	Reason     string
	SeatHeld   bool
	Misbehaved bool
}

// Rebased is the host giving up on the time that it lost in a stall.
type Rebased struct{ Skipped time.Duration }
