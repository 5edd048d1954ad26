package host

import (
	"ghostfire/snapshot"
	"ghostfire/snapshot/unit"
)

// Who says whom an event is about. Its zero value is the host itself.
type Who struct {
	Room  int             // counts the host's rooms from 1
	Peer  snapshot.PeerID // 0 for the room itself
	Name  string
	Seat  unit.Seat
	Trial bool // it is part of a smoke test
	Bot   bool // the client says that no person steers it
}
