package sim

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
	"ghostfire/snapshot/audit"
	"ghostfire/snapshot/fault"
	"ghostfire/snapshot/host"
	"ghostfire/snapshot/measure"
	"ghostfire/snapshot/report"
	"ghostfire/transport/link"
	"ghostfire/world"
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
	Duration          time.Duration
	// Repeat is how much of it is run again, to see that it goes the same way.
	Repeat   time.Duration
	Timeline *measure.Timeline // filled, if set
	// Clock, if set, is given the simulation's clock before any event.
	Clock func(now func() time.Duration)
}

// trial is one go at an experiment.
type trial struct {
	*Experiment
	sim     *Sim
	meter   *measure.Meter
	names   []string
	gauges  []*measure.Gauge
	course  *course // nil unless some of it is repeated
	failure string  // of the room
}

// Run carries the experiment out. The result lacks what only the caller knows: names and speed.
// A panic in the game or the engine is a failed run like any other, so that its seed is named.
func (x Experiment) Run(ctx context.Context) (run *report.Run, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			run = x.describe(&report.Run{Metrics: report.Metrics{report.Panics: 1}})
			run.Judge(report.Requirement{Metric: report.Panics, Operator: "==", Advice: fmt.Sprintf("%v\n%s", cause, debug.Stack())})
		}
	}()
	return x.run(ctx)
}

func (x *Experiment) describe(run *report.Run) *report.Run {
	run.Sync, run.Settings = x.Settings.Profile, x.Settings.Values()
	run.Seed, run.Target = x.Game.Seed, "sim"
	return run
}

func (x Experiment) run(ctx context.Context) (*report.Run, error) {
	first, err := x.try(ctx)
	if err != nil {
		return nil, err
	}
	run, requirements := first.result()
	if x.Repeat > 0 {
		x.Host, x.Client, x.Clock, x.Timeline = nil, nil, nil, nil
		x.Duration = x.Repeat
		second, err := x.try(ctx)
		if err != nil {
			return nil, err
		}
		where := first.course.partsFrom(second.course)
		run.Metrics[report.Divergences] = 0
		if where != "" {
			run.Metrics[report.Divergences] = 1
		}
		requirements = append(requirements, report.Requirement{Metric: report.Divergences, Operator: "==", Advice: where})
	}
	run.Judge(requirements...)
	return run, nil
}

func (x Experiment) try(ctx context.Context) (*trial, error) {
	t := &trial{Experiment: &x}
	if x.Repeat > 0 {
		t.course = &course{length: int(world.Clock.TickAt(x.Repeat))}
	}
	config := x.Config
	config.Host, config.Client = t.host, t.client
	t.sim = New(config)
	t.meter = measure.New(t.sim.Now, func(f *audit.Finding) {
		if x.Client != nil {
			x.Client(f.Client, f)
		}
	})
	t.meter.Timeline = x.Timeline
	if x.Clock != nil {
		x.Clock(t.sim.Now)
	}
	for i := range x.Players + x.Watchers {
		t.join(i)
	}
	if len(x.Faults) > 0 {
		t.sim.when(x.Faults.End(), func() { t.meter.Auditor().Calm(roomy(x.Down) && roomy(x.Up)) })
	}
	// A trace starts when its watcher arrives, and plays to its end.
	for x.NewSource != nil && t.sim.server.host.Idle() && t.sim.players[0].Err() == nil && t.sim.Now() < x.Start+x.Faults.End()+2*t.sim.config.ConnectTimeout {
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

// roomy reports whether a link gives the send budget no reason to hold anything back.
func roomy(spec link.Spec) bool { return spec == link.Spec{Delay: spec.Delay} }

func (t *trial) join(i int) {
	hello := admission.Hello{Name: fmt.Sprint("bot-", i+1)}
	if i >= t.Players {
		hello = admission.Hello{Name: fmt.Sprint("watcher-", i-t.Players+1), Watch: true}
	}
	gauge := t.meter.Gauge(hello.Name)
	gauge.Wire = t.sim.Join(hello, true).Wire
	t.names = append(t.names, hello.Name)
	t.gauges = append(t.gauges, gauge)
}

func (t *trial) host(who *host.Who, event snapshot.Event) {
	t.meter.Host(who, event)
	if failed, ok := event.(*host.RoomFailed); ok {
		t.failure = fmt.Sprintf("the room failed: %v", failed.Cause)
	}
	if t.course != nil {
		t.course.take(event)
	}
	if t.Host != nil {
		t.Host(who, event)
	}
}

func (t *trial) client(name string, event snapshot.Event) {
	t.gauges[slices.Index(t.names, name)].Client(event)
	if t.course != nil {
		t.course.take(event)
	}
	if t.Client != nil {
		t.Client(name, event)
	}
}

// result returns what was measured, and what every run must meet.
func (t *trial) result() (*report.Run, []report.Requirement) {
	run, outcome := t.meter.Finish()
	t.describe(run)
	absences := t.absences()
	run.Metrics[report.Clients] = float64(len(t.names) - len(absences))
	if len(t.Faults) > 0 && t.Start+t.Faults.End() < t.sim.Now() {
		took, why := t.meter.Auditor().Recovery()
		run.Causes = map[report.Metric]string{report.Recovery: why}
		run.Metrics[report.Recovery] = float64(took.Milliseconds())
	}

	requirements := report.SyncRequirements(len(t.names), t.Faults.Count(fault.LoseSpawn))
	for i := range requirements {
		if requirements[i].Metric == report.Clients {
			requirements[i].Advice = strings.Join(absences, "; ")
		}
	}
	if outcome != nil {
		// The audit looks at every picture, so its counts replace those of the checksums.
		run.Metrics[report.Desyncs] = float64(outcome.Desyncs)
		run.Metrics[report.LostSpawns] = float64(outcome.LostSpawns)
		run.OverCapacity = float64(outcome.Thinned) > overCapacityShare*float64(outcome.Updates)
		requirements = append(requirements, report.AuditRequirements()...)
	}
	if _, measured := run.Metrics[report.UpdateRate]; measured && t.Duration >= leastMeasured {
		requirements = append(requirements, report.Requirement{Metric: report.UpdateRate, Operator: ">", Advice: "no update got through"})
	}
	return run, requirements
}

// absences says of each client that is not in the game why not.
func (t *trial) absences() (why []string) {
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
