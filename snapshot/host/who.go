package host

import (
	"ghostfire/snapshot"
	"ghostfire/snapshot/unit"
)

// Source says whom an event is about. Its zero value is the host itself.
type Source struct {
	Room      int             // counts the host's rooms from 1
	Peer      snapshot.PeerID // 0 for the room itself
	Name      string
	Seat      unit.Seat
	SmokeTest bool // it is part of a smoke test
	Bot       bool // the client says that no person steers it
}
