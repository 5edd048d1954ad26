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

// testRun is a simulated run with two bots and a watcher, whose events a test may tamper with before the auditor has them.
type testRun struct {
	profile  string // the default if empty, as link is 4g
	link     string
	settings map[string]string
	scenario world.Scenario
	faults   []string
	length   time.Duration // 8 s if 0
	// tamper sees the events of the host and of the clients from the second second on. It returns those to pass on instead.
	tamper func(protocol.Event) []protocol.Event
}

func (g testRun) run() (*check.Monitor, *check.Outcome) {
	var s *sim.Sim
	newRules := func(history *check.History) check.Rules { return checks.NewRoom(history) }
	auditor := check.NewMonitor(shooter.Schema, newRules, func() time.Duration { return s.Now() }, nil)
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
				auditor.ObserveHost(who, e)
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
		clients[hello.Name] = auditor.AddClient(hello.Name)
		s.Join(hello, true)
	}
	s.Run(config.Faults.End())
	auditor.FaultsEnded(false)
	s.Run(cmp.Or(g.length, 8*time.Second) - s.Now())
	return auditor, auditor.Finish()
}

// changing returns a tamperer that changes each event of one type in place.
func changing[E protocol.Event](change func(E)) func(protocol.Event) []protocol.Event {
	return func(event protocol.Event) []protocol.Event {
		if e, ok := event.(E); ok {
			change(e)
		}
		return []protocol.Event{event}
	}
}

// replacing returns a tamperer that passes other events on in the place of each of one type.
func replacing[E protocol.Event](replace func(E) []protocol.Event) func(protocol.Event) []protocol.Event {
	return func(event protocol.Event) []protocol.Event {
		if e, ok := event.(E); ok {
			return replace(e)
		}
		return []protocol.Event{event}
	}
}

// requireFinding fails the test unless one finding has the class and the field, and tells all of the texts.
func requireFinding(t *testing.T, outcome *check.Outcome, class check.Class, field string, texts ...string) {
	t.Helper()
	var others []string
	for _, f := range outcome.Findings {
		story := f.Explain(world.Clock)
		if f.Class == class && f.Field == field && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(story, text) }) {
			return
		}
		others = append(others, fmt.Sprint(f.Class, ": ", f, ": ", f.Why))
	}
	t.Errorf("no %s in the field %s tells of %q, among:\n%s", class, field, texts, strings.Join(others[:min(6, len(others))], "\n"))
}
