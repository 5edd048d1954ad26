package snapshot

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Settings says how a room is synchronised. docs/sync.md describes each setting and profile.
//
// In a literal, a field that is left at zero takes the profile's value. To turn a setting off,
// start from [Game.Profile]. Settings that depend on a changed setting follow it.
type Settings struct {
	Profile        string     // naive, classic, buffered, mobile or predictive, which is the default
	TickRate       model.Rate // set by Game.Profile
	UpdateRate     int        // updates per second
	Codec          string     // "float" sends every value as a 32-bit word; "packed" sends deltas
	Smoothing      string     // where entities are drawn between samples: "none", "chase", "interpolate" or "extrapolate"
	Prediction     bool       // move the player's own avatar without waiting for the host
	ClockSync      bool       // estimate the host's clock, and apply each input on the tick that it was made for
	InterpBuffer   int        // updates that "interpolate" buffers at the start
	ChaseRate      float64    // share of the gap that "chase" closes per second
	Threshold      float64    // smaller movements are not sent, in pixels
	SnapshotSize   int        // cap on the bytes of an update; 0 is no cap
	FarRate        int        // updates per second for the entities farthest from the player
	MaxRewind      int        // the most updates that prediction replays
	ReliableEvents bool       // repeat events until they are acked
	LookAhead      bool       // send precomputed paths and other players' inputs in advance; needs "extrapolate"
}

// Profile returns the complete settings of a named profile at the game's tick rate.
func (g Game[I, A, G, L]) Profile(name string) (Settings, error) {
	settings, err := protocol.Profile(name, g.TickRate)
	return Settings(settings), err
}
