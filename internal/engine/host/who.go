package host

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Source says whom an event is about. Its zero value is the host itself.
type Source struct {
	Room      int             // counts the host's rooms from 1
	Peer      protocol.PeerID // 0 for the room itself
	Name      string
	Seat      model.Seat
	SmokeTest bool // it is part of a smoke test
	Bot       bool // the client says that no person steers it
}
