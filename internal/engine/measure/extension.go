package measure

import (
	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Extension is a game's own checks and metrics, for one run.
type Extension interface {
	Extras() Extras
	NewRules(*check.History) check.Rules
	NewProbe() Probe
	// EntityGroup returns the entities whose errors the game wants apart, besides the partners'. It may return nil.
	EntityGroup() *EntityGroup
	// Stepped takes each frame of each room. Warm says that the room's warm-up is over.
	Stepped(f *protocol.Frame, warm bool)
	// Report adds its figures so far.
	Report(Metrics)
}

// EntityGroup is a sort of entity, and the names of its mean error and of its stutter.
type EntityGroup struct {
	Contains       func(*model.Fields) bool
	Error, Stutter Metric
}

// Probe is an extension's part for one client.
type Probe interface {
	// Observe hears the client's events, and its room's [snapshot.Stepped]. The room is nil if the host is elsewhere.
	Observe(event protocol.Event, room *check.Room, warm bool)
	// InputApplied gives the host's moment at which the input of a frame took effect: that of the oldest frame in this room that has not had one.
	InputApplied(model.FracTick)
}

type noExtension struct{}

func (noExtension) Extras() Extras                            { return Extras{} }
func (noExtension) NewRules(*check.History) check.Rules       { return nil }
func (noExtension) NewProbe() Probe                           { return noExtension{} }
func (noExtension) EntityGroup() *EntityGroup                 { return nil }
func (noExtension) Stepped(*protocol.Frame, bool)             {}
func (noExtension) Report(Metrics)                            {}
func (noExtension) Observe(protocol.Event, *check.Room, bool) {}
func (noExtension) InputApplied(model.FracTick)               {}
