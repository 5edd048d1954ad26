package game_test

import (
	"bytes"
	"testing"
	"time"

	"ghostfire/internal/game"
	"ghostfire/internal/game/check"
	"ghostfire/internal/trace"
	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/report"
	"ghostfire/snapshot/sim"
	"ghostfire/transport/link"
	"ghostfire/world"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func config(profile, words string, scenario world.Scenario) sim.Config {
	spec := must(link.Parse(words))
	return sim.Config{
		Schema: game.Schema, Setup: snapshot.Setup{Scenario: scenario.String(), Entities: 50, Seed: 1},
		Settings: must(game.Schema.Profile(profile)), Down: spec, Up: spec,
	}
}

func experiment(profile, words string, scenario world.Scenario) sim.Experiment {
	return sim.Experiment{Config: config(profile, words, scenario), Players: 2, Duration: 20 * time.Second, NewExtension: check.NewExtension}
}

// watching is an experiment in which one watcher receives a trace.
func watching(profile, words string, csv []byte) sim.Experiment {
	motion := must(trace.Read(bytes.NewReader(csv), trace.Options{Scale: 1}))
	x := experiment(profile, words, world.Swarm)
	x.Schema = game.With(func(snapshot.Room) game.World { return motion.Play() })
	x.Players, x.Watchers = 0, 1
	x.Duration, x.FromFirstClient = motion.Duration(), true
	return x
}

func carryOut(tb testing.TB, x sim.Experiment) *report.Run {
	tb.Helper()
	run, err := x.Run(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	return run
}

// require fails the test for each requirement, written as for --require, that a run does not meet.
func require(t *testing.T, run *report.Run, requirements ...string) {
	t.Helper()
	for _, text := range requirements {
		requirement := must(report.ParseRequirement(text))
		if !requirement.Check(run.Metrics).OK {
			t.Errorf("want %s, got %v", text, run.Metrics[requirement.Metric])
		}
	}
}

// rig is a simulation that a test steers, audited throughout.
type rig struct {
	*sim.Sim
	t           *testing.T
	frame       *world.Frame
	auditor     *audit.Auditor
	audits      map[string]*audit.Client
	onHost      func(*host.Who, snapshot.Event)
	onClient    func(client.Who, snapshot.Event)
	beforeAudit func(snapshot.Event)
	requests    int
}

func newRig(t *testing.T, config sim.Config) *rig {
	r := &rig{t: t, audits: map[string]*audit.Client{}}
	newRules := func(history *truth.History) audit.Rules { return check.NewRoom(history) }
	r.auditor = audit.New(config.Schema, newRules, func() time.Duration { return r.Now() }, nil)
	config.Host = func(who *host.Who, event snapshot.Event) {
		if stepped, ok := event.(*snapshot.Stepped); ok {
			r.frame = game.Truth(stepped.Frame)
		}
		r.auditor.Host(who, event)
		if r.onHost != nil {
			r.onHost(who, event)
		}
	}
	config.Client = func(who client.Who, event snapshot.Event) {
		if _, ok := event.(*snapshot.Requested); ok {
			r.requests++
		}
		if r.beforeAudit != nil {
			r.beforeAudit(event)
		}
		r.audits[who.Name].Take(event)
		if r.onClient != nil {
			r.onClient(who, event)
		}
	}
	r.Sim = must(sim.New(config))
	return r
}

// join adds a player and waits until it is in.
func (r *rig) join(name string, bot bool) *sim.Player {
	r.t.Helper()
	r.audits[name] = r.auditor.Client(name)
	p := r.Join(admission.Hello{Name: name}, bot)
	r.await(10*time.Second, name+" to get in", func() bool { return len(p.View.Sprites) > 0 })
	return p
}

// shown returns a player's last frame.
func shown(p *sim.Player) *world.View { return game.Picture(&p.View) }

func (r *rig) await(limit time.Duration, what string, done func() bool) {
	r.t.Helper()
	for end := r.Now() + limit; !done(); r.Run(5 * time.Millisecond) {
		if r.Now() > end {
			r.t.Fatalf("waited %v for %s", limit, what)
		}
	}
}

// requireInStep fails the test if the audit has found anything, or a client has had to ask for a snapshot.
func (r *rig) requireInStep() {
	r.t.Helper()
	for _, finding := range r.auditor.Finish().Findings {
		r.t.Error(finding.Explain(world.Clock))
	}
	if r.requests > 0 {
		r.t.Errorf("%d snapshot requests", r.requests)
	}
}
