package checks_test

import (
	"cmp"
	"fmt"
	"slices"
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

// testRun is a simulated run with two bots and a spectator. A test can tamper with its events before the monitor sees
// them.
type testRun struct {
	profile string // the default profile if empty
	link    string // 4g if empty
	// claimedLink is the link that the checker is told about, if it is not the true link.
	claimedLink string
	settings    map[string]string
	scenario    world.Scenario
	faults      []string
	length      time.Duration // 8 s if 0
	// tamper is called with each host and client event after the first second. It returns the events to pass on
	// instead.
	tamper func(protocol.Event) []protocol.Event
}

// run runs the simulation, and returns its monitor and everything that the monitor found.
func (g testRun) run() (*check.Monitor, *check.Outcome) {
	var s *sim.Sim
	newRules := func(history *check.History) check.Rules { return checks.NewRoom(history) }
	monitor := check.NewMonitor(shooter.Schema, newRules, func() time.Duration { return s.Now() }, nil)
	clients := map[string]*check.Client{}
	tampered := func(event protocol.Event) []protocol.Event {
		if g.tamper == nil || s.Now() < time.Second {
			return []protocol.Event{event}
		}
		return g.tamper(event)
	}
	spec := must(link.Parse(cmp.Or(g.link, "4g")))
	config := sim.Config{
		Schema: shooter.Schema, Setup: model.Setup{Scenario: g.scenario.String(), Entities: 20, Seed: 1}, Down: spec, Up: spec,
		Settings: must(must(shooter.Schema.Profile(cmp.Or(g.profile, protocol.DefaultProfile))).With(g.settings)),
		Host: func(who *host.Source, event protocol.Event) {
			for _, e := range tampered(event) {
				monitor.ObserveHost(who, e)
			}
		},
		Client: func(who client.Source, event protocol.Event) {
			for _, e := range tampered(event) {
				clients[who.Name].Observe(e)
			}
		},
	}
	for _, text := range g.faults {
		config.Faults = append(config.Faults, must(measure.ParseFault(text)))
	}
	s = must(sim.New(config))
	for _, hello := range []protocol.Hello{{Name: "a"}, {Name: "b"}, {Name: "watcher", Watch: true}} {
		clients[hello.Name] = monitor.AddClient(hello.Name)
		if len(g.faults) == 0 {
			claimed := must(link.Parse(cmp.Or(g.claimedLink, g.link, "4g")))
			clients[hello.Name].Link = func() check.Link { return check.Link{Down: claimed, Up: claimed, SteadyFor: s.Now()} }
		}
		s.Join(hello, true)
	}
	s.Run(config.Faults.End())
	monitor.FaultsEnded()
	s.Run(cmp.Or(g.length, 8*time.Second) - s.Now())
	return monitor, monitor.Finish()
}

// changing returns a tamper function that modifies each event of type E in place.
func changing[E protocol.Event](change func(E)) func(protocol.Event) []protocol.Event {
	return func(event protocol.Event) []protocol.Event {
		if e, ok := event.(E); ok {
			change(e)
		}
		return []protocol.Event{event}
	}
}

// replacing returns a tamper function that replaces each event of type E with the events that replace returns.
func replacing[E protocol.Event](replace func(E) []protocol.Event) func(protocol.Event) []protocol.Event {
	return func(event protocol.Event) []protocol.Event {
		if e, ok := event.(E); ok {
			return replace(e)
		}
		return []protocol.Event{event}
	}
}

// requireFinding fails the test unless some finding has the given class and field, and its explanation contains all of
// the texts.
func requireFinding(t *testing.T, outcome *check.Outcome, class check.Class, field string, texts ...string) {
	t.Helper()
	var others []string
	for _, f := range outcome.Findings {
		explanation := f.Explain(world.Clock)
		if f.Class == class && f.Field == field && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(explanation, text) }) {
			return
		}
		others = append(others, fmt.Sprint(f.Class, ": ", f, ": ", f.Why))
	}
	t.Errorf("no %s finding for field %s contains %q; got:\n%s", class, field, texts, strings.Join(others[:min(6, len(others))], "\n"))
}
