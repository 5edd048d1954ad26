package shooter_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/shooter"
	"ghostfire/internal/shooter/checks"
	"ghostfire/internal/trace"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/transport/link"
	"ghostfire/world"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func config(profile, linkSpec string, scenario world.Scenario) sim.Config {
	spec := must(link.Parse(linkSpec))
	return sim.Config{
		Schema: shooter.Schema, Setup: model.Setup{Scenario: scenario.String(), Entities: 50, Seed: 1},
		Settings: must(shooter.Schema.Profile(profile)), Down: spec, Up: spec,
	}
}

// experiment returns a 20 s run of two bots, with the same link in both directions.
func experiment(profile, linkSpec string, scenario world.Scenario) sim.Experiment {
	return sim.Experiment{Config: config(profile, linkSpec, scenario), Players: 2, Duration: 20 * time.Second, NewExtension: checks.NewExtension}
}

// traceExperiment is an experiment in which one watcher receives a trace.
func traceExperiment(profile, linkSpec string, csv []byte) sim.Experiment {
	motion := must(trace.Read(bytes.NewReader(csv), trace.Options{Scale: 1}))
	x := experiment(profile, linkSpec, world.Swarm)
	x.Schema = shooter.SchemaWithWorld(func(snapshot.Room) shooter.World { return motion.Play() })
	x.Players, x.Watchers = 0, 1
	x.Duration, x.FromFirstClient = motion.Duration(), true
	return x
}

// simulate runs an experiment with faults, written as for --fault. It fails the test unless the run passes its own checks.
func simulate(tb testing.TB, x sim.Experiment, faults ...string) *measure.Run {
	tb.Helper()
	run := simulateUnchecked(tb, x, faults...)
	if !run.OK() {
		var failures strings.Builder
		run.WriteFailures(&failures, 1)
		tb.Errorf("seed %d fails:\n%s", x.Setup.Seed, &failures)
	}
	return run
}

// simulateUnchecked is like simulate, for a run that is meant to fail.
func simulateUnchecked(tb testing.TB, x sim.Experiment, faults ...string) *measure.Run {
	tb.Helper()
	for _, text := range faults {
		x.Faults = append(x.Faults, must(measure.ParseFault(text)))
	}
	run, err := x.Run(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	return run
}

// require fails the test for each requirement, written as for --require, that a run does not meet.
func require(t *testing.T, run *measure.Run, requirements ...string) {
	t.Helper()
	for _, text := range requirements {
		requirement := must(measure.ParseRequirement(text))
		if !requirement.Check(run.Metrics).OK {
			t.Errorf("want %s, got %v", text, run.Metrics[requirement.Metric])
		}
	}
}

// rig is a simulation that a test drives step by step, with the checker attached.
type rig struct {
	*sim.Sim
	t           *testing.T
	frame       *world.Frame
	monitor     *check.Monitor
	clients     map[string]*check.Client
	onHost      func(*host.Source, protocol.Event)
	onClient    func(client.Source, protocol.Event)
	beforeCheck func(protocol.Event)
	requests    int
}

func newRig(t *testing.T, config sim.Config) *rig {
	r := &rig{t: t, clients: map[string]*check.Client{}}
	newRules := func(history *check.History) check.Rules { return checks.NewRoom(history) }
	r.monitor = check.NewMonitor(config.Schema, newRules, func() time.Duration { return r.Now() }, nil)
	config.Host = func(who *host.Source, event protocol.Event) {
		if stepped, ok := event.(*host.Stepped); ok {
			r.frame = shooter.WorldFrame(stepped.Frame)
		}
		r.monitor.ObserveHost(who, event)
		if r.onHost != nil {
			r.onHost(who, event)
		}
	}
	config.Client = func(who client.Source, event protocol.Event) {
		if _, ok := event.(*client.ResyncRequested); ok {
			r.requests++
		}
		if r.beforeCheck != nil {
			r.beforeCheck(event)
		}
		r.clients[who.Name].Observe(event)
		if r.onClient != nil {
			r.onClient(who, event)
		}
	}
	r.Sim = must(sim.New(config))
	return r
}

// join adds a player and waits until the player has a view of the game.
func (r *rig) join(name string, bot bool) *sim.Machine {
	r.t.Helper()
	r.clients[name] = r.monitor.AddClient(name)
	p := r.Join(protocol.Hello{Name: name}, bot)
	r.await(10*time.Second, name+" to join", func() bool { return len(p.View.Sprites) > 0 })
	return p
}

// viewOf returns the view that a player last rendered.
func viewOf(p *sim.Machine) *world.View { return shooter.WorldView(&p.View) }

// await runs the simulation until done is true, and fails the test if that takes longer than limit.
func (r *rig) await(limit time.Duration, what string, done func() bool) {
	r.t.Helper()
	for end := r.Now() + limit; !done(); r.Run(5 * time.Millisecond) {
		if r.Now() > end {
			r.t.Fatalf("waited %v for %s", limit, what)
		}
	}
}

// requireInSync fails the test if the checker has found anything, or a client has had to ask for a snapshot.
func (r *rig) requireInSync() {
	r.t.Helper()
	for _, finding := range r.monitor.Finish().Findings {
		r.t.Error(finding.Explain(world.Clock))
	}
	if r.requests > 0 {
		r.t.Errorf("%d snapshot requests", r.requests)
	}
}
