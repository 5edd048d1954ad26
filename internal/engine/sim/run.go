package sim

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/transport/link"
)

const (
	// leastMeasured leaves a second to measure after the one that warms up.
	leastMeasured = 2 * time.Second
	// overCapacityShare is the share of thinned updates from which a run is marked.
	overCapacityShare = 0.1
)

// Experiment is a simulation with bots for clients, measured, audited and judged.
type Experiment struct {
	Config
	Players, Watchers int
	Duration          time.Duration // with FromFirstClient, from when that is in
	Link              string        // what the report calls Down and Up
	// Repeat is how much of it is run again, to see that it goes the same way.
	Repeat time.Duration
	// NewExtension, if set, adds the game's own checks and metrics.
	NewExtension func() measure.Extension
	Timeline     *measure.Timeline // filled, if set
	// Found, if set, hears of each of the audit's findings as it begins.
	Found func(*check.Finding)
	// Clock, if set, is given the simulation's clock before any event.
	Clock func(now func() time.Duration)
}

// pass is one go at an experiment.
type pass struct {
	*Experiment
	sim     *Sim
	meter   *measure.Meter
	names   []string
	gauges  []*measure.ClientMeter
	course  *course // nil unless some of it is repeated
	failure string  // of the room
}

// Run carries the experiment out.
// A panic in the game or the engine is a failed run like any other, so that its seed is named.
func (x Experiment) Run(ctx context.Context) (run *measure.Run, err error) {
	if x.Schema == nil {
		return nil, errors.New("the experiment has no Schema")
	}
	if x.Players > x.Schema.Seats {
		return nil, fmt.Errorf("the experiment has %d players, and the game %d seats", x.Players, x.Schema.Seats)
	}
	if x.Settings == (protocol.Settings{}) {
		x.Settings, _ = x.Schema.Profile(protocol.DefaultProfile)
	}
	defer func() {
		if cause := recover(); cause != nil {
			run = measure.NewRun(measure.Metrics{measure.Panics: 1}, x.Schema.TickRate, measure.Extras{})
			run.Require(measure.Requirement{Metric: measure.Panics, Operator: "==", Advice: fmt.Sprintf("%v\n%s", cause, debug.Stack())})
		}
		if run != nil {
			run.Describe(x.Setup, x.Settings, x.Link, "sim")
			run.Seconds = x.Duration.Seconds()
		}
	}()
	return x.run(ctx)
}

func (x Experiment) run(ctx context.Context) (*measure.Run, error) {
	first, err := x.try(ctx, false)
	if err != nil {
		return nil, err
	}
	run, requirements := first.result()
	if x.Repeat > 0 {
		x.Clock = nil
		x.Duration = x.Repeat
		second, err := x.try(ctx, true)
		if err != nil {
			return nil, err
		}
		where := first.course.partsFrom(second.course)
		run.Metrics[measure.Divergences] = 0
		if where != "" {
			run.Metrics[measure.Divergences] = 1
		}
		requirements = append(requirements, measure.Requirement{Metric: measure.Divergences, Operator: "==", Advice: where})
	}
	run.Require(requirements...)
	return run, nil
}

// try makes one pass. Nothing but its course is kept of one that is made again.
func (x Experiment) try(ctx context.Context, again bool) (*pass, error) {
	t := &pass{Experiment: &x}
	if x.Repeat > 0 {
		t.course = &course{length: int(x.Schema.TickRate.TickAt(x.Repeat))}
	}
	config := x.Config
	config.Host, config.Client = t.host, t.client
	if again {
		config.Host = func(_ *host.Source, event protocol.Event) { t.course.take(event) }
		config.Client = func(_ client.Source, event protocol.Event) { t.course.take(event) }
	}
	var err error
	if t.sim, err = New(config); err != nil {
		return nil, err
	}
	metering := measure.MeterConfig{Schema: x.Schema, Now: t.sim.Now, Found: x.Found}
	if x.NewExtension != nil {
		metering.Extension = x.NewExtension()
	}
	t.meter = measure.NewMeter(metering)
	t.meter.Timeline = x.Timeline
	if x.FromFirstClient {
		t.sim.when(0, func() { t.meter.CountFrom(t.sim.zero) })
	}
	if x.Clock != nil {
		x.Clock(t.sim.Now)
	}
	for i := range x.Players + x.Watchers {
		t.join(i)
	}
	if len(x.Faults) > 0 {
		t.sim.when(x.Faults.End(), func() { t.meter.Monitor().FaultsEnded(roomy(x.Down) && roomy(x.Up)) })
	}
	giveUp := x.Start + x.Faults.End() + 2*t.sim.config.ConnectTimeout
	for x.FromFirstClient && t.sim.server.host.Idle() && t.sim.players[0].Err() == nil && t.sim.Now() < giveUp {
		t.sim.Run(time.Millisecond)
	}
	for left := x.Duration; left > 0; left -= time.Second {
		t.sim.Run(min(left, time.Second))
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return t, nil
}

// TooShortNote says why a run has no rates or errors, if that is for its length, and otherwise returns nothing.
func (x Experiment) TooShortNote(run *measure.Run) string {
	if _, measured := run.Metrics[measure.DownBytes]; measured || x.Duration >= leastMeasured {
		return ""
	}
	return fmt.Sprintf("too short for figures: a client's first second is left out of them, so a run or a trace should last %v or more", leastMeasured)
}

// roomy reports whether a link gives the send budget no reason to hold anything back.
func roomy(spec link.Spec) bool { return spec == link.Spec{Delay: spec.Delay} }

func (t *pass) join(i int) {
	hello := protocol.Hello{Name: fmt.Sprint("bot-", i+1)}
	if i >= t.Players {
		hello = protocol.Hello{Name: fmt.Sprint("watcher-", i-t.Players+1), Watch: true}
	}
	gauge := t.meter.AddClient(hello.Name)
	gauge.Wire = t.sim.Join(hello, true).Wire
	t.names = append(t.names, hello.Name)
	t.gauges = append(t.gauges, gauge)
}

func (t *pass) host(who *host.Source, event protocol.Event) {
	t.meter.ObserveHost(who, event)
	if failed, ok := event.(*host.RoomFailed); ok {
		t.failure = strings.TrimSpace(fmt.Sprintf("the room failed: %v\n%s", failed.Cause, failed.Stack))
	}
	if t.course != nil {
		t.course.take(event)
	}
	if t.Host != nil {
		t.Host(who, event)
	}
}

func (t *pass) client(who client.Source, event protocol.Event) {
	t.gauges[who.Number-1].Observe(event)
	if t.course != nil {
		t.course.take(event)
	}
	if t.Client != nil {
		t.Client(who, event)
	}
}

// result returns what was measured, and what every run must meet.
func (t *pass) result() (*measure.Run, []measure.Requirement) {
	run, outcome := t.meter.Finish()
	absences := t.absences()
	run.Metrics[measure.Clients] = float64(len(t.names) - len(absences))
	if len(t.Faults) > 0 && t.sim.zero+t.Faults.End() < t.sim.Now() {
		took, why := t.meter.Monitor().Recovery()
		run.Causes = map[measure.Metric]string{measure.Recovery: why}
		run.Metrics[measure.Recovery] = float64(took.Milliseconds())
	}

	requirements := measure.SyncRequirements(len(t.names), t.Faults.Count(measure.FaultLoseSpawn))
	for i := range requirements {
		if requirements[i].Metric == measure.Clients {
			requirements[i].Advice = strings.Join(absences, "; ")
		}
	}
	if outcome != nil {
		// The audit looks at every picture, so its counts replace those of the checksums.
		run.Metrics[measure.Desyncs] = float64(outcome.Desyncs)
		run.Metrics[measure.LostSpawns] = float64(outcome.LostSpawns)
		run.OverCapacity = float64(outcome.Truncated) > overCapacityShare*float64(outcome.Updates)
		requirements = append(requirements, run.FindingRequirements()...)
	}
	if _, measured := run.Metrics[measure.UpdateRate]; measured && t.Duration >= leastMeasured {
		requirements = append(requirements, measure.Requirement{Metric: measure.UpdateRate, Operator: ">", Advice: "no update got through"})
	}
	return run, requirements
}

// absences says of each client that is not in the game why not.
func (t *pass) absences() (why []string) {
	for i, p := range t.sim.players {
		switch {
		case p.Err() != nil && t.failure != "":
			why = append(why, t.names[i]+": "+t.failure)
		case p.Err() != nil:
			why = append(why, t.names[i]+": "+p.Err().Error())
		case p.program == nil:
			why = append(why, t.names[i]+" was not running when the run ended")
		case p.Replica() == nil:
			why = append(why, t.names[i]+" had not got in when the run ended")
		}
	}
	return why
}
