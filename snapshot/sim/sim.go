// Package sim tests a game's netcode without a network.
//
// It runs the real host and clients in virtual time over a modelled link, with bots for players, and checks
// every rendered frame against the host's world. A run depends only on its seed. docs/verdicts.md lists the checks.
package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	engine "ghostfire/internal/engine/sim"
	"ghostfire/internal/text"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
)

// chaosSeeds is enough to find most bugs in a game's coders and rules within a few seconds.
// Under "go test -short" there are only shortChaosSeeds.
const chaosSeeds, shortChaosSeeds = 30, 5

// seedVariable names the environment variable that makes Chaos run only one seed.
const seedVariable = "GHOSTFIRE_CHAOS_SEED"

// Chaos runs 30 simulations with random settings, links and faults. If a run fails, Chaos shrinks it to a simple case,
// and fails the test with an explanation and a command that repeats the failure. If the environment variable
// GHOSTFIRE_CHAOS_SEED is set, Chaos runs only that seed.
func Chaos[I, A, G comparable, L any](t testing.TB, game snapshot.Game[I, A, G, L], bot snapshot.Bot[I, A, G, L]) {
	t.Helper()
	var first, last uint64 = 1, chaosSeeds
	if testing.Short() {
		last = shortChaosSeeds
	}
	if value := os.Getenv(seedVariable); value != "" {
		seed, err := strconv.ParseUint(value, 10, 63)
		if err != nil {
			t.Fatal(seedVariable, err)
		}
		first, last = seed, seed
	}
	err := Hunt(t.Context(), game, bot, first, last)
	if failure, ok := errors.AsType[*engine.Failure](err); ok {
		dir, _ := os.Getwd() // a test runs in its package's directory
		command := text.ShellCommand(fmt.Sprint(seedVariable, "=", failure.Seed), "go", "test", "-C", dir, "-run", "^"+regexp.QuoteMeta(t.Name())+"$")
		t.Fatalf("%v\nTo run this seed again:\n%s", err, command)
	} else if err != nil {
		t.Fatal(err)
	}
}

// Hunt runs a simulation with random settings, links and faults for each seed from first to last, inclusive. The error
// explains the first failure, and ends with a call of [Run] that repeats it.
func Hunt[I, A, G comparable, L any](ctx context.Context, game snapshot.Game[I, A, G, L], bot snapshot.Bot[I, A, G, L], first, last uint64) error {
	schema, err := game.Schema(bot)
	if err != nil {
		return err
	}
	err = engine.Hunt(ctx, schema, first, last)
	if failure, ok := errors.AsType[*engine.Failure](err); ok {
		config := goLiteral(reflect.ValueOf(configOf(schema, failure)))
		return fmt.Errorf("%w\nTo repeat the simplest run that fails this way:\nsim.Run(ctx, game, bot, %s)", err, config)
	}
	return err
}

// configOf returns the Config with which [Run] repeats a failed chaos run, by copying the run's random choices.
func configOf(schema *protocol.Schema, failure *engine.Failure) Config {
	choices := failure.Case
	experiment := engine.Experiment{Config: engine.Config{Schema: schema}}
	choices.Apply(&experiment, 1, false) // only to get the numbers of players and watchers; the default is one player
	config := Config{
		Settings: snapshot.Settings{Profile: choices.Sync},
		Setup:    model.Setup{Seed: failure.Seed, Scenario: choices.Scenario, Entities: choices.Entities, Difficulty: choices.Difficulty},
		Players:  experiment.Players, Watchers: experiment.Watchers, Duration: choices.Duration, Link: choices.Link, Twice: choices.Twice,
	}
	if len(choices.Settings) > 0 {
		settings, _ := schema.ProfileWith(failure.Run.Sync, choices.Settings) // the failed run used these settings, so they are valid
		config.Settings = snapshot.Settings(settings)
	}
	for _, fault := range choices.Faults {
		config.Faults = append(config.Faults, fault.String())
	}
	if choices.Recover {
		config.Require = []string{engine.RecoveryRequirement.String()}
	}
	return config
}

// goLiteral returns a value as Go source. It omits the fields of a struct that are zero.
func goLiteral(v reflect.Value) string {
	if d, ok := v.Interface().(time.Duration); ok {
		return fmt.Sprint(d.Milliseconds(), " * time.Millisecond")
	}
	if v.CanUint() {
		return fmt.Sprint(v) // %#v would print hexadecimal
	}
	if v.Kind() != reflect.Struct {
		return fmt.Sprintf("%#v", v)
	}
	var fields []string
	for field, value := range v.Fields() {
		if !value.IsZero() {
			fields = append(fields, field.Name+": "+goLiteral(value))
		}
	}
	return fmt.Sprintf("%v{%s}", v.Type(), strings.Join(fields, ", "))
}

// Config describes one simulation. Every field has a default.
type Config struct {
	Settings snapshot.Settings
	Setup    model.Setup
	// If both are 0, a player takes each of the game's seats.
	Players, Watchers int
	// Duration is in virtual time. The default is 20 s.
	Duration time.Duration
	// Link is a preset such as "4g", or netem options such as "delay 50ms loss 2%". The default is "lan".
	Link string
	// Faults are written as in "outage@5s+2s". docs/sync.md lists the links and the faults.
	Faults []string
	// Require adds checks, written as in "rtt_ms<80".
	Require []string
	// Twice simulates the run twice, and fails it if the two simulations differ.
	Twice bool
}

// Result is the outcome of a simulation.
type Result struct {
	// Metrics has the figures by name, such as "down_bytes_per_s". docs/sync.md lists the names.
	Metrics map[string]float64
	// Failure explains the checks that failed. It is empty if the run passed.
	Failure string
}

// Run runs one simulation. An error means that the game or the config is invalid, or that ctx has ended.
func Run[I, A, G comparable, L any](ctx context.Context, game snapshot.Game[I, A, G, L], bot snapshot.Bot[I, A, G, L], config Config) (Result, error) {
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
	for _, check := range config.Require {
		requirement, err := measure.ParseRequirement(check)
		if err != nil {
			return Result{}, err
		}
		run.Require(requirement)
	}
	result := Result{Metrics: map[string]float64{}}
	for name, value := range run.Metrics {
		result.Metrics[string(name)] = value
	}
	if !run.OK() {
		var failures strings.Builder
		run.WriteFailures(&failures, 1)
		result.Failure = failures.String()
	}
	return result, nil
}

// experiment parses the config, applies its defaults, and returns the simulation to run.
func (c *Config) experiment(schema *protocol.Schema) (engine.Experiment, error) {
	const defaultDuration = 20 * time.Second
	experiment := engine.Experiment{
		Players: c.Players, Watchers: c.Watchers,
		Duration: cmp.Or(c.Duration, defaultDuration), Link: cmp.Or(c.Link, "lan"),
	}
	if c.Players+c.Watchers == 0 {
		experiment.Players = schema.Seats
	}
	if c.Twice {
		experiment.Repeat = experiment.Duration
	}
	settings, settingsErr := schema.Resolve(protocol.Settings(c.Settings))
	spec, linkErr := link.Parse(experiment.Link)
	experiment.Config = engine.Config{Schema: schema, Setup: c.Setup, Settings: settings, Down: spec, Up: spec}
	for _, fault := range c.Faults {
		parsed, err := measure.ParseFault(fault)
		if err != nil {
			return experiment, err
		}
		experiment.Faults = append(experiment.Faults, parsed)
	}
	return experiment, cmp.Or(settingsErr, linkErr)
}
