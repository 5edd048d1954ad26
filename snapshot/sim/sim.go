// Package sim tests a game's netcode without a network.
//
// It runs the real host and clients in virtual time over a modelled link, with bots for players, and checks
// every rendered frame against the host's world. A run depends only on its seed. docs/verdicts.md lists the checks.
package sim

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	engine "ghostfire/internal/engine/sim"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
)

// chaosSeeds is enough to find most bugs in a game's coders and rules within a few seconds.
const chaosSeeds = 30

// Chaos runs 30 simulations with random settings, links and faults. If a run fails,
// Chaos shrinks it to a simple case and fails the test with an explanation.
func Chaos[I, A, G comparable](t testing.TB, game snapshot.Game[I, A, G], bot snapshot.Bot[I, A, G]) {
	t.Helper()
	if err := Hunt(t.Context(), game, bot, 1, chaosSeeds); err != nil {
		t.Fatal(err)
	}
}

// Hunt is [Chaos] for a range of seeds, including both ends. The error explains the first failure.
func Hunt[I, A, G comparable](ctx context.Context, game snapshot.Game[I, A, G], bot snapshot.Bot[I, A, G], first, last uint64) error {
	schema, err := game.Schema(bot)
	if err != nil {
		return err
	}
	return engine.Hunt(ctx, schema, first, last)
}

// Config describes one simulation. Every field has a default.
type Config struct {
	Settings snapshot.Settings
	Setup    model.Setup
	// Players defaults to the game's number of seats.
	Players, Watchers int
	// Duration is in virtual time. The default is 20 s.
	Duration time.Duration
	// Link is a preset such as "4g", or netem options such as "delay 50ms loss 2%". The default is "lan".
	Link string
	// Faults are written as in "outage@5s+2s". docs/sync.md lists the links and the faults.
	Faults []string
}

// Result is the outcome of a simulation.
type Result struct {
	// Metrics has the figures by name, such as "down_bytes_per_s". docs/sync.md lists the names.
	Metrics map[string]float64
	// Failure explains the checks that failed. It is empty if the run passed.
	Failure string
}

// Run runs one simulation. An error means that the game or the config is invalid, or that ctx has ended.
func Run[I, A, G comparable](ctx context.Context, game snapshot.Game[I, A, G], bot snapshot.Bot[I, A, G], config Config) (Result, error) {
	schema, err := game.Schema(bot)
	if err != nil {
		return Result{}, err
	}
	experiment, err := config.experiment(schema)
	if err != nil {
		return Result{}, err
	}
	run, err := experiment.Run(ctx)
	if err != nil {
		return Result{}, err
	}
	result := Result{Metrics: map[string]float64{}}
	for name, value := range run.Metrics {
		result.Metrics[string(name)] = value
	}
	if !run.OK() {
		var text strings.Builder
		run.WriteFailures(&text, 1)
		result.Failure = text.String()
	}
	return result, nil
}

func (c *Config) experiment(schema *protocol.Schema) (engine.Experiment, error) {
	const defaultDuration = 20 * time.Second
	x := engine.Experiment{
		Players: cmp.Or(c.Players, schema.Seats), Watchers: c.Watchers,
		Duration: cmp.Or(c.Duration, defaultDuration), Link: cmp.Or(c.Link, "lan"),
	}
	settings, settingsErr := schema.Resolve(protocol.Settings(c.Settings))
	spec, linkErr := link.Parse(x.Link)
	x.Config = engine.Config{Schema: schema, Setup: c.Setup, Settings: settings, Down: spec, Up: spec}
	for _, text := range c.Faults {
		parsed, err := measure.ParseFault(text)
		if err != nil {
			return x, err
		}
		x.Faults = append(x.Faults, parsed)
	}
	return x, cmp.Or(settingsErr, linkErr)
}
