// Package chaos draws whole simulations from a seed, and shrinks those that fail.
//
// [Hunt] does it all for a game's test. A [Case] can also be written as the flags of a command, to repeat it by.
package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ghostfire/internal/engine/measure"
)

// RecoveryLimit is how long after the last fault every client must be whole again. It allows for a
// connection that has to be dialled afresh, and for a congestion window that grows by a packet a round trip.
const RecoveryLimit = 6 * time.Second

// TwiceEvery is how many runs of a sweep there are for each that is run twice.
const TwiceEvery = 16

// Case is the flags that a seed has drawn. One that is empty is left to the user, or to its default.
type Case struct {
	Sync       string
	Settings   map[string]string
	Link       string
	Scenario   string
	Difficulty string
	Entities   int
	Clients    int
	Watch      bool
	Duration   time.Duration
	Faults     measure.FaultPlan
	// Recover requires every client to be whole again within RecoveryLimit.
	Recover bool
	Twice   bool
}

// Args returns the case as the arguments of a command.
func (c Case) Args() (args []string) {
	add := func(given bool, flag string, value any) {
		if given {
			args = append(args, "--"+flag, fmt.Sprint(value))
		}
	}
	add(c.Sync != "", "sync", c.Sync)
	for _, name := range slices.Sorted(maps.Keys(c.Settings)) {
		args = append(args, "--"+strings.ReplaceAll(name, "_", "-")+"="+c.Settings[name])
	}
	add(c.Link != "", "link", c.Link)
	add(c.Scenario != "", "scenario", c.Scenario)
	add(c.Difficulty != "", "difficulty", c.Difficulty)
	add(c.Entities > 0, "entities", c.Entities)
	add(c.Clients > 0, "clients", c.Clients)
	if c.Watch {
		args = append(args, "--watch")
	}
	add(c.Duration > 0, "duration", c.Duration)
	for _, f := range c.Faults {
		add(true, "fault", f)
	}
	add(c.Recover, "require", fmt.Sprint(measure.Recovery, "<=", RecoveryLimit.Milliseconds()))
	if c.Twice {
		args = append(args, "--twice")
	}
	return args
}
