package sim

import (
	"cmp"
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
	"ghostfire/snapshot/model"
)

const (
	// minMeasuredDuration leaves one second to measure after the second of warm-up.
	minMeasuredDuration = 2 * time.Second
	// A run is marked as over capacity if the send budget truncated more than this share of its updates.
	overCapacityShare = 0.1
)

// Experiment is a simulation of fixed length whose clients are bots. Running it measures and checks it.
type Experiment struct {
	Config
	Players, Watchers int
	Duration          time.Duration // with FromFirstClient, it counts from when the first client joins
	Link              string        // the report's name for the links Down and Up
	// Repeat is how much of the run is simulated a second time, to check that it is deterministic.
	Repeat time.Duration
	// At, if not 0, stops the run on that tick, and makes it report its state instead of checks. Entity, if not 0,
	// limits that state to one entity.
	At     model.Tick
	Entity model.EntityID
	// AtIsRelative makes At count from the start of the run, which is not tick 0 if clocks are made to wrap.
	AtIsRelative bool
	// NewExtension, if set, adds the game's own checks and metrics.
	NewExtension func() measure.Extension
	Timeline     *measure.Timeline // if set, it is filled in during the run
	// Found, if set, is called with each finding when it opens.
	Found func(*check.Finding)
	// Clock, if set, is called with the simulation's clock before the first event.
	Clock func(now func() time.Duration)
}

// trial is one measured simulation of an experiment.
type trial struct {
	*Experiment
	sim          *Sim
	meter        *measure.Meter
	clientMeters []*measure.ClientMeter // one for each of sim.machines
	twin         *twin
	inspector    inspector
	roomFailure  string // why the room failed, or ""
}

// Run simulates the experiment and returns its metrics and checks. A panic in the game or the engine becomes a failed
// run, so that the report names the seed.
func (x Experiment) Run(ctx context.Context) (run *measure.Run, err error) {
	if x.Schema == nil {
		return nil, errors.New("the experiment has no Schema")
	}
	if x.Players > x.Schema.Seats {
		return nil, fmt.Errorf("the experiment has %d players, but the game has %d seats", x.Players, x.Schema.Seats)
	}
	if x.Schema.NewBot == nil {
		return nil, errors.New("the game has no bot")
	}
	x.setDefaults()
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

// run simulates the experiment. It returns the state on tick x.At if that is set, and otherwise the metrics and checks,
// which include the determinism check if x.Repeat is set.
func (x Experiment) run(ctx context.Context) (*measure.Run, error) {
	if x.AtIsRelative { // x.At counts from the start of the run
		x.At += x.Schema.TickRate.TickAt(x.Start)
	}
	t := &trial{Experiment: &x, inspector: inspector{at: x.At, views: map[int]protocol.Frame{}, seats: map[int]model.Seat{}}}
	if err := t.start(); err != nil {
		return nil, err
	}
	if err := t.simulate(ctx); err != nil {
		return nil, err
	}
	// If the room failed, report that failure instead of the state.
	if x.At != 0 && t.roomFailure == "" {
		return t.inspect()
	}
	run := t.result()
	if x.Repeat == 0 {
		return run, nil
	}
	// Require that a second simulation of the same seed (the twin) gave the same output.
	run.Metrics[measure.Divergences] = 0
	if t.twin.divergence != "" {
		run.Metrics[measure.Divergences] = 1
	}
	run.Require(measure.Requirement{Metric: measure.Divergences, Operator: "==", Advice: t.twin.divergence})
	return run, nil
}

// hello returns the first message of the client with the given index, which has its name and whether it only watches.
// The players come before the watchers.
func (x Experiment) hello(index int) protocol.Hello {
	if index < x.Players {
		return protocol.Hello{Name: fmt.Sprint("bot-", index+1)}
	}
	return protocol.Hello{Name: fmt.Sprint("watcher-", index-x.Players+1), Watch: true}
}

// simulate runs the trial one tick at a time, until its duration is over, it reaches the tick t.At, or ctx ends. After
// each tick it compares the repeat simulation, t.twin. With FromFirstClient, it first waits for a client to join.
func (t *trial) simulate(ctx context.Context) error {
	s := t.sim
	// Stop waiting if the first client fails, or has had ample time to connect after the last fault.
	giveUp := t.Start + t.Faults.End() + 2*t.ConnectTimeout
	for t.FromFirstClient && s.server.host.Idle() && s.machines[0].Err() == nil && s.Now() < giveUp {
		s.Run(time.Millisecond)
	}
	tickLength := t.Schema.TickRate.Time(1)
	for remaining := t.Duration; remaining > 0 && !t.inspector.reached && ctx.Err() == nil; remaining -= tickLength {
		s.Run(min(remaining, tickLength))
		t.twin.catchUp(s.Now())
		t.twin.left -= tickLength
	}
	return context.Cause(ctx)
}

// start creates the simulation, the repeat simulation that checks determinism, and the meter, and adds the clients.
func (t *trial) start() (err error) {
	config := t.Config
	config.Host, config.Client = t.observeHost, t.observeClient
	if t.sim, err = New(config); err != nil {
		return err
	}
	if t.twin, err = t.newTwin(); err != nil {
		return err
	}
	// The meter measures and checks the run. It counts from the run's time zero.
	metering := measure.MeterConfig{Schema: t.Schema, Now: t.sim.Now, Found: t.Found, Timeline: t.Timeline, Network: t.network()}
	if t.NewExtension != nil {
		metering.Extension = t.NewExtension()
	}
	t.meter = measure.NewMeter(metering)
	t.sim.atRunTime(0, func() { t.meter.CountFrom(t.sim.zero) })
	if t.Clock != nil {
		t.Clock(t.sim.Now)
	}
	for i := range t.Players + t.Watchers {
		machine := t.sim.Join(t.hello(i), true) // true: a bot supplies the inputs
		t.clientMeters = append(t.clientMeters, t.meter.AddClient(machine.hello.Name, machine.wireStats))
	}
	// Recovery is timed from the end of the last fault.
	if len(t.Faults) > 0 {
		t.sim.atRunTime(t.Faults.End(), t.meter.Monitor().FaultsEnded)
	}
	return nil
}

// TooShortNote returns a note for the user if the run was too short to measure rates and errors, and otherwise "".
func (x Experiment) TooShortNote(run *measure.Run) string {
	if _, measured := run.Metrics[measure.DownBytes]; measured || x.Duration >= minMeasuredDuration {
		return ""
	}
	return fmt.Sprintf("too short to measure: each client's first second is left out, so a run or a trace should last %v or more", minMeasuredDuration)
}

// observeHost passes a host event to the meter, the determinism check, the inspector and the experiment's
// own observer. It also records why a room failed.
func (t *trial) observeHost(source *host.Source, event protocol.Event) {
	t.meter.ObserveHost(source, event)
	if failed, ok := event.(*host.RoomFailed); ok {
		t.roomFailure = strings.TrimSpace(fmt.Sprintf("the room failed: %v\n%s", failed.Cause, failed.Stack))
	}
	t.twin.collect(&t.twin.first, event)
	t.inspector.observe(0, event)
	t.Host(source, event)
}

// observeClient passes a client event to the client's meter, the determinism check, the inspector and the
// experiment's own observer.
func (t *trial) observeClient(source client.Source, event protocol.Event) {
	t.clientMeters[source.Number-1].Observe(event)
	t.twin.collect(&t.twin.first, event)
	t.inspector.observe(source.Number, event)
	t.Client(source, event)
}

// result finishes the measurement, and checks the requirements that every run must meet.
func (t *trial) result() *measure.Run {
	run, checked := t.meter.Finish()
	absences := t.absences()
	run.Metrics[measure.Clients] = float64(len(t.clientMeters) - len(absences))
	// If the faults ended before the run did, report how long the clients took to recover.
	if len(t.Faults) > 0 && t.sim.zero+t.Faults.End() < t.sim.Now() {
		took, why := t.meter.Monitor().Recovery()
		run.Causes = map[measure.Metric]string{measure.Recovery: why}
		run.Metrics[measure.Recovery] = float64(took.Milliseconds())
	}

	// Every client must be present and in sync, apart from the spawns that faults dropped on purpose.
	requirements := measure.SyncRequirements(len(t.clientMeters), t.Faults.Count(measure.FaultLoseSpawn))
	requirements[0].Advice = strings.Join(absences, "; ") // the requirement on measure.Clients
	if checked != nil {
		// The checker sees every rendered frame, so its counts replace the counts from the clients' checksums.
		run.Metrics[measure.Desyncs] = float64(checked.Desyncs)
		run.Metrics[measure.LostSpawns] = float64(checked.LostSpawns)
		// The world is too large for the link if too many updates had to be truncated.
		run.OverCapacity = float64(checked.Truncated) > overCapacityShare*float64(checked.Updates)
		requirements = append(requirements, run.FindingRequirements()...)
	}
	// A run that is long enough must have delivered some updates.
	if _, measured := run.Metrics[measure.UpdateRate]; measured && t.Duration >= minMeasuredDuration {
		requirements = append(requirements, measure.Requirement{Metric: measure.UpdateRate, Operator: ">", Advice: "no update got through"})
	}
	run.Require(requirements...)
	return run
}

// absences gives the reason for each client that is not in the game.
func (t *trial) absences() (reasons []string) {
	for _, machine := range t.sim.machines {
		switch name := machine.hello.Name; {
		case machine.Err() != nil:
			reasons = append(reasons, name+": "+cmp.Or(t.roomFailure, machine.Err().Error()))
		case machine.process == nil:
			reasons = append(reasons, name+" was not running when the run ended")
		case machine.Replica() == nil:
			reasons = append(reasons, name+" had not joined when the run ended")
		}
	}
	return reasons
}
