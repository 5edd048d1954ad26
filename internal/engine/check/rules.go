package check

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Rules are a game's own checks, for one room. A game needs none to have those of this package.
type Rules interface {
	// Step takes each frame, once the room's history has it.
	Step(*protocol.Frame)
	// NewChecks returns those of one connection, which report through its checker.
	NewChecks(*Checker) Checks
}

// Checks are a game's own, for one connection.
type Checks interface {
	// CopyScene copies a view's scene, for when its picture is judged. It may reuse an old copy, which is nil at first.
	CopyScene(scene, old any) any
	// Check follows the general checks of a picture.
	Check()
	// Observe hears the events of both ends as they happen, and the room's [snapshot.Stepped]. A recording has none.
	Observe(protocol.Event, Connection)
}

// Connection is a connection whose two ends are both in this process.
type Connection interface {
	// Report reports something that is wrong now, and not in a picture.
	Report(*Finding)
	// Reissued is as in a [Picture].
	Reissued() model.Tick
}

type noRules struct{}

func (noRules) Step(*protocol.Frame)               {}
func (noRules) NewChecks(*Checker) Checks          { return noRules{} }
func (noRules) CopyScene(_, _ any) any             { return nil }
func (noRules) Check()                             {}
func (noRules) Observe(protocol.Event, Connection) {}
