package client

import (
	"time"

	"ghostfire/snapshot"
	"ghostfire/world"
)

// Welcomed is a connection's first snapshot.
type Welcomed struct {
	snapshot.Welcome
	Resumed bool // it replaces an earlier connection
}

// WentSilent is the client no longer hearing the host.
type WentSilent struct{}

// CameBack is the client hearing it again.
type CameBack struct{ After time.Duration }

// Steered is the player, or the bot, changing the controls or holding them.
type Steered struct{ Intent world.Intent }

// Ticked is the picture passing into another tick.
type Ticked struct {
	Now     time.Duration // on the client's clock
	Tick    world.Tick
	Replica *snapshot.Replica
}

// Drawn is a frame.
type Drawn struct {
	Now     time.Duration // on the client's clock
	View    *world.View
	Replica *snapshot.Replica
	Move    world.Direction // what the player holds after seeing it
}
