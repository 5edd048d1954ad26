package check

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Rules are a game's own checks for one room. They are optional: this package's checks run without them.
type Rules interface {
	// Step is called with each of the host's frames, after the frame is added to the room's history.
	Step(*protocol.Frame)
	// NewChecks returns the checks for one connection. They report their findings through the checker.
	NewChecks(*Checker) Checks
}

// Checks are a game's own checks for one connection.
type Checks interface {
	// CopyScene returns a copy of a view's scene, to be checked later. It may reuse old, which is an earlier copy or
	// nil.
	CopyScene(scene, old any) any
	// Check checks the checker's current frame, after the engine's checks have run.
	Check()
	// Observe is called with the connection's host and client events as they happen, and with the room's
	// [host.Stepped] events. It is not called for a recording.
	Observe(protocol.Event, Connection)
}

// Connection is a connection whose two ends are both in this process.
type Connection interface {
	// Report records a finding about the current moment, rather than about a rendered frame.
	Report(*Finding)
	// Reissued returns the current value of [RenderedFrame.Reissued].
	Reissued() model.Tick
}

// noRules is the Rules and Checks of a game that has none.
type noRules struct{}

func (noRules) Step(*protocol.Frame)               {}
func (noRules) NewChecks(*Checker) Checks          { return noRules{} }
func (noRules) CopyScene(_, _ any) any             { return nil }
func (noRules) Check()                             {}
func (noRules) Observe(protocol.Event, Connection) {}
