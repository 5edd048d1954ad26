package render

import (
	"time"

	"ghostfire/world"
)

// Game is what a terminal plays. Its methods must be quick, and safe from any goroutine.
type Game interface {
	// Scene fills the scene for now, reusing its memory.
	Scene(*Scene)
	// Steer is called at once on each key that changes what the player wants.
	// The next scene should have the intent in its View.Controls.
	Steer(world.Intent)
	// Say sends a typed line, and reports false if it is too soon after the last.
	Say(line string) bool
}

// Scene is everything that one frame shows. Its text may come from anyone.
type Scene struct {
	View    world.View // while its Round.Number is 0, the title shows instead
	Notice  string     // shown prominently while it is not empty
	Invite  []string   // shown in the lobby and on a key; nil for a guest
	Network Network
}

// Network holds the figures of the connection to the host.
type Network struct {
	Profile, Carrier                          string
	Ping, Jitter, ClockOffset, Lead, TickTime time.Duration
	PacketsSent, PacketsReceived, PacketsLost uint64
	LossDown, LossUp                          float64 // percent
	Rates                                     []Rate
	Corrections, Resyncs                      int
}

// Rate is the traffic of one kind of message.
type Rate struct {
	Kind           string
	BytesPerSecond float64
}
