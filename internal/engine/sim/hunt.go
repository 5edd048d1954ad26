package sim

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport/link"
)

// Hunt runs the seeds from first to last, each with the room, settings, link and faults that it draws.
// The error explains the first that fails, after shrinking it.
func Hunt(ctx context.Context, schema *protocol.Schema, first, last uint64) error {
	base := Experiment{Config: Config{Schema: schema}}
	for seed := first; seed <= last; seed++ {
		base.Setup.Seed = seed
		c, run, err := drawAndRun(ctx, base)
		if err != nil {
			return err
		}
		if run.OK() {
			continue
		}
		c, run = Shrink(c, run, func(c Case) *measure.Run {
			smaller, _ := c.Run(ctx, base) // one that cannot be run is no smaller failure
			return smaller
		})
		var story strings.Builder
		run.WriteFailures(&story, 1)
		return fmt.Errorf("seed %d fails; shrunk, it has %s\n%s", seed, c, &story)
	}
	return nil
}

func drawAndRun(ctx context.Context, base Experiment) (c Case, run *measure.Run, err error) {
	dice := NewGenerator(base.Setup.Seed, Constraints{Schema: base.Schema})
	for range MaxDraws {
		c = dice.Draw()
		c.Twice = base.Setup.Seed%TwiceEvery == 1
		if _, err = c.settings(base.Schema); err == nil {
			break
		}
	}
	run, err = c.Run(ctx, base)
	return c, run, err
}

func (c Case) settings(schema *protocol.Schema) (protocol.Settings, error) {
	return schema.ProfileWith(cmp.Or(c.Sync, protocol.DefaultProfile), c.Settings)
}

// Run carries a whole case out, with the game and the seed of x.
func (c Case) Run(ctx context.Context, x Experiment) (*measure.Run, error) {
	settings, settingsErr := c.settings(x.Schema)
	spec, linkErr := link.Parse(c.Link)
	if err := cmp.Or(settingsErr, linkErr); err != nil {
		return nil, err
	}
	x.Settings, x.Faults = settings, c.Faults
	x.Up, x.Down = spec, spec
	x.Setup.Scenario, x.Setup.Entities = c.Scenario, c.Entities
	x.Setup.Difficulty = c.Difficulty
	x.Duration = c.Duration
	x.Players = min(c.Clients, x.Schema.Seats)
	if c.Watch {
		x.Players = 0
	}
	x.Watchers = min(c.Clients-x.Players, host.DefaultLimits().Watchers)
	if c.Twice {
		x.Repeat = c.Duration
	}
	run, err := x.Run(ctx)
	if err == nil && c.Recover {
		run.Require(measure.Requirement{Metric: measure.Recovery, Operator: "<=", Limit: float64(RecoveryLimit.Milliseconds())})
	}
	return run, err
}

// String gives the case in words.
func (c Case) String() string {
	return strings.TrimPrefix(strings.ReplaceAll(" "+strings.Join(c.Args(), " "), " --", ", "), ", ")
}
