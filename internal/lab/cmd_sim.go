package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/logging"
	"ghostfire/snapshot/model"
)

var errSeveralRuns = errors.New("it takes one run: give one profile, one link, one seed and one value for each setting")

// sim implements the sim command. It plans and runs the simulations, and prints or plots the results. A single
// simulation can be logged and recorded. Several simulations show a progress line instead.
func (a *App) sim(ctx context.Context) error {
	study, err := a.planStudy()
	if err != nil {
		return err
	}
	progress := func(int) {}
	switch job := study.Jobs[0]; {
	case len(study.Jobs) == 1: // only a single run logs its events, since the lines of several would be mixed up
		if err := a.openOutputs(ctx, job.Setup, job.Settings, job.Link); err != nil {
			return err
		}
		job.Host = a.hostEvent
		job.Client = a.clientEvent
		job.Found = a.recordFinding
		job.Clock = func(now func() time.Duration) { a.Events.Now = now }
		a.Log.Begin()
		a.beginRecording()
	case a.Active("record"):
		return FlagError("record", errSeveralRuns)
	case a.Given("at"):
		return FlagError("at", errSeveralRuns)
	case a.Stderr.terminal:
		progress = func(done int) { fmt.Fprintf(a.Stderr, "\r%d of %d runs", done, len(study.Jobs)) }
	}
	err = study.Run(ctx, progress)
	if len(study.Jobs) > 1 && a.Stderr.terminal {
		fmt.Fprint(a.Stderr, "\r\x1b[K") // erase the progress line
		a.Stderr.queue.Flush()
	}
	a.Runs = study.Runs
	a.closeRecording()
	if err != nil {
		return err
	}
	a.summary = study.Summary
	if a.plotFile != "" {
		a.outputErr = cmp.Or(FlagError("plot", study.writePlot(a.entity)), a.outputErr)
	}
	if !a.JSON {
		study.Write(a.Stdout)
	} else if note := study.Jobs[0].TooShortNote(a.Runs[0]); note != "" {
		a.Log.Warn().Msg(note)
	}
	return nil
}

// planStudy builds the study, which is the set of simulations that the flags ask for, and plans its jobs.
func (a *App) planStudy() (*Study, error) {
	study := &Study{
		Game: a.Game, Setup: a.chooseSetup, Profiles: commaList(a.profile), Overrides: a.overrides,
		Seeds: a.seeds, Clients: a.clients, Watch: a.watch, Twice: a.twice,
		Requirements: a.requirements, Baseline: a.baseline, Plot: a.plotFile, PlotXY: a.plotAxes == "xy", Flags: a.givenFlags,
	}
	study.Base.Setup.Seed = a.seed
	study.Base.Duration = a.duration
	study.Base.Faults = a.faults
	study.Base.ConnectTimeout, study.Base.PeerTimeout = a.connectTimeout, a.peerTimeout
	study.Summary.Ranked = measure.Metric(a.best)
	for _, both := range commaList(a.Link.Both) {
		study.Links = append(study.Links, Link{Both: both, Up: a.Link.Up, Down: a.Link.Down})
	}
	var bestErr, plotErr, hookErr, atErr error
	if a.best != "" {
		bestErr = FlagError("best", a.checkMetric(study.Summary.Ranked))
	}
	if a.plotFile != "" {
		plotErr = FlagError("plot", cmp.Or(CheckPlotName(a.plotFile), logging.CheckWritable(a.plotFile)))
	}
	if a.Given("at") {
		study.Base.At, atErr = a.ParseAt()
		study.Base.At = max(study.Base.At, 1)                      // no room has an earlier tick
		study.Base.AtIsRelative = strings.ContainsAny(a.at, "hms") // a time has a unit
	}
	study.Base.Entity = a.Events.Entity
	if a.AdjustStudy != nil {
		hookErr = a.AdjustStudy(study)
	}
	if err := cmp.Or(bestErr, plotErr, hookErr, atErr, a.constrainChaos(study)); err != nil {
		return nil, err
	}
	a.Events.Entity = study.Base.Entity
	return study, study.Plan()
}

// ParseAt parses the value of --at, which is a tick or a time such as 5s.
func (a *App) ParseAt() (model.Tick, error) {
	if tick, err := strconv.ParseInt(a.at, 0, 64); err == nil {
		return model.Tick(tick), nil
	}
	at, err := time.ParseDuration(a.at)
	if err != nil {
		return 0, fmt.Errorf("--at is %q: give a tick, as in 225, or a time, as in 5s", a.at)
	}
	return a.Schema.TickRate.TickAt(at), nil
}

// constrainChaos turns on chaos testing if --chaos is set. Chaos picks random parameters for each seed, so this
// function tells it which parameters the user has fixed with flags.
func (a *App) constrainChaos(study *Study) error {
	if !a.chaos {
		return nil
	}
	anyGiven := func(flags string) bool { return slices.ContainsFunc(strings.Fields(flags), a.Given) }
	study.Chaos = &sim.Constraints{
		Schema: a.Schema, Scenarios: a.ChaosScenarios,
		Sync: a.Given("sync"), Settings: anyGiven("config " + settingFlags), Link: anyGiven("link link-up link-down"),
		Difficulty: a.Given("difficulty"), Entities: a.Given("entities"), Watch: a.Given("watch"), Trace: a.Given("trace"),
		Faults: a.Given("fault"), FaultsEnd: a.faults.End(),
	}
	if a.Given("scenario") {
		study.Chaos.Scenario = a.scenario
	}
	if a.Given("clients") {
		study.Chaos.Clients = a.clients
	}
	if anyGiven("duration trace") {
		study.Chaos.Duration = study.Base.Duration
	}
	if !study.Chaos.Trace && a.duration < sim.MinChaosDuration {
		return fmt.Errorf("--duration is %v: --chaos needs %v or more, so that clients can recover from its faults", a.duration, sim.MinChaosDuration)
	}
	return nil
}

// givenFlags returns the flags that the user gave, as command-line arguments, except those named.
func (a *App) givenFlags(except []string) (args []string) {
	a.flags.Visit(func(f *pflag.Flag) {
		switch list, repeatable := f.Value.(pflag.SliceValue); {
		case slices.Contains(except, f.Name):
		case repeatable:
			for _, item := range list.GetSlice() {
				args = append(args, "--"+f.Name, item)
			}
		case f.NoOptDefVal != "": // a switch takes its value only after =
			args = append(args, "--"+f.Name+"="+f.Value.String())
		default:
			args = append(args, "--"+f.Name, f.Value.String())
		}
	})
	return args
}
