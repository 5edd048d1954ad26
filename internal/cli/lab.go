package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/lab"
	"ghostfire/internal/logging"
	"ghostfire/internal/record"
	"ghostfire/internal/shooter"
	"ghostfire/internal/trace"
	"ghostfire/snapshot"
)

// sim implements the sim command. It plans and runs the simulations, and prints or plots the results. A single
// simulation can be logged and recorded. Several simulations show a progress line instead.
func (a *app) sim(ctx context.Context) error {
	study, err := a.planStudy()
	if err != nil {
		return err
	}
	progress := func(int) {}
	switch job := study.Jobs[0]; {
	case len(study.Jobs) == 1: // only a single run logs its events, since the lines of several would be mixed up
		header := newHeader(job.Setup, job.Settings, job.Link)
		header.Scenario = job.Scenario
		if err := a.openOutputs(ctx, header, record.Options{Wait: true, TraceID: study.TraceID}); err != nil {
			return err
		}
		job.Host = a.hostEvent
		job.Client = a.clientEvent
		job.Found = a.recordFinding
		job.Clock = func(now func() time.Duration) { a.events.Now = now }
		a.log.Begin()
		a.beginRecording()
	case a.recordFile != "" || a.given("at"):
		return errors.New("--at or --record takes one run: give one profile, one link, one seed and one value for each setting")
	case a.stderr.terminal:
		progress = func(done int) { fmt.Fprintf(a.stderr, "\r%d of %d runs", done, len(study.Jobs)) }
	}
	err = study.Run(ctx, progress)
	if len(study.Jobs) > 1 && a.stderr.terminal {
		fmt.Fprint(a.stderr, "\r\x1b[K") // erase the progress line
		a.stderr.queue.Flush()
	}
	a.runs = study.Runs
	a.closeRecording()
	if err != nil {
		return err
	}
	a.summary = study.Summary
	if a.plotFile != "" {
		a.outputErr = cmp.Or(lab.FlagError("plot", study.WritePlot(a.entity)), a.outputErr)
	}
	if !a.json {
		study.Write(a.stdout)
	} else if note := study.Jobs[0].TooShortNote(a.runs[0]); note != "" {
		a.log.Warn().Msg(note)
	}
	return nil
}

// planStudy builds the study, which is the set of simulations that the flags ask for, and plans its jobs.
func (a *app) planStudy() (*lab.Study, error) {
	study := &lab.Study{
		Game: labGame, Setup: a.chooseSetup, Profiles: commaList(a.profile), Overrides: a.overrides,
		Seeds: a.seeds, Clients: a.clients, Watch: a.watch, Twice: a.twice,
		Requirements: a.requirements, Baseline: a.baseline, Plot: a.plotFile, Flags: a.givenFlags,
	}
	study.Base.Setup.Seed = a.seed
	study.Base.Duration = a.duration
	study.Base.Faults = a.faults
	study.Base.ConnectTimeout, study.Base.PeerTimeout = a.connectTimeout, a.peerTimeout
	study.Summary.Ranked = measure.Metric(a.best)
	for _, both := range commaList(a.link.Both) {
		study.Links = append(study.Links, lab.Link{Both: both, Up: a.link.Up, Down: a.link.Down})
	}
	var bestErr, plotErr, traceErr, atErr error
	if a.best != "" {
		bestErr = lab.FlagError("best", labGame.CheckMetric(study.Summary.Ranked))
	}
	if a.plotFile != "" {
		plotErr = lab.FlagError("plot", cmp.Or(lab.CheckPlotName(a.plotFile), logging.CheckWritable(a.plotFile)))
	}
	if a.given("at") {
		study.Base.At, atErr = record.ParseTick(a.at)
		study.Base.At = max(study.Base.At, 1)                      // no room has an earlier tick
		study.Base.AtIsRelative = strings.ContainsAny(a.at, "hms") // a time has a unit
	}
	if a.traceFile != "" {
		traceErr = a.useTrace(study)
	}
	if err := cmp.Or(bestErr, plotErr, traceErr, atErr, a.constrainChaos(study)); err != nil {
		return nil, err
	}
	study.Base.Entity = a.events.Entity
	return study, study.Plan()
}

// useTrace makes the study replay the recorded motion in the --trace file instead of running the game. A single watcher
// receives the motion, until the trace ends or --duration is up. It also looks up --entity among the trace's ids.
func (a *app) useTrace(study *lab.Study) (err error) {
	if a.trace.Columns, err = trace.ParseColumns(a.traceColumns); err != nil {
		return lab.FlagError("trace-columns", err)
	}
	file, err := os.Open(a.traceFile)
	if err != nil {
		return lab.FlagError("trace", err)
	}
	defer file.Close()
	motion, err := trace.Read(file, a.trace)
	if err != nil {
		return fmt.Errorf("%s: %w", a.traceFile, err)
	}
	study.Game.Schema = shooter.SchemaWithWorld(func(snapshot.Room) shooter.World { return motion.Play() })
	study.TraceID = motion.Name
	study.Summary.Trace = motion.Summary()
	study.Watch = true
	study.Clients = 1
	study.Base.FromFirstClient = true
	study.Base.Duration = cmp.Or(motion.Duration(), time.Nanosecond)
	if a.given("duration") {
		study.Base.Duration = min(study.Base.Duration, a.duration)
	}
	if a.entity == "" {
		return nil
	}
	var found bool
	if a.events.Entity, found = motion.EntityID(a.entity); !found {
		return fmt.Errorf("--entity is %q, and %s has no such id", a.entity, a.traceFile)
	}
	return nil
}

// constrainChaos turns on chaos testing if --chaos is set. Chaos picks random parameters for each seed, so this
// function tells it which parameters the user has fixed with flags.
func (a *app) constrainChaos(study *lab.Study) error {
	if !a.chaos {
		return nil
	}
	anyGiven := func(flags string) bool { return slices.ContainsFunc(strings.Fields(flags), a.given) }
	study.Chaos = &sim.Constraints{
		Schema: shooter.Schema, Scenarios: chaosScenarios,
		Sync: a.given("sync"), Settings: anyGiven("config" + settingFlags), Link: anyGiven("link link-up link-down"),
		Difficulty: a.given("difficulty"), Entities: a.given("entities"), Watch: a.given("watch"), Trace: a.given("trace"),
		Faults: a.given("fault"), FaultsEnd: a.faults.End(),
	}
	if a.given("scenario") {
		study.Chaos.Scenario = a.scenario
	}
	if a.given("clients") {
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
func (a *app) givenFlags(except []string) (args []string) {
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

// smoke implements the smoke command. Bots play against the invite's host, or against a new host on loopback if there
// is no invite, and the results are checked and printed.
func (a *app) smoke(ctx context.Context) error {
	invite, inviteErr := a.findInvite(nil)
	if err := cmp.Or(a.planRealTime(), inviteErr); err != nil {
		return err
	}
	if a.remote && invite == nil {
		return errors.New("--remote needs an invite: " + inviteHint)
	}
	route, routeErr := a.route(invite, a.clients)
	test := &lab.Smoke{
		Game: labGame, Invite: invite, Route: route, Request: protocol.SmokeTest{Setup: a.setup, Settings: a.changes}, Clients: a.clients,
		Duration: a.duration, ConnectTimeout: a.connectTimeout, PeerTimeout: a.peerTimeout,
		Emulation: a.emulation, Link: a.link.Name(), Faults: a.faults, Clock: a.clock, Program: programVersion(),
		Host: a.hostEvent, Found: a.recordFinding,
	}
	if err := cmp.Or(routeErr, test.CheckFaults()); err != nil {
		return err
	}
	if err := a.openOutputs(ctx, newHeader(a.setup, a.settings, test.Link), record.Options{}); err != nil {
		return err
	}
	defer a.closeRecording()
	a.log.Begin() // the log says why a bot cannot join
	test.Tap = a.tap.Tap
	test.Client = func(source client.Source, event protocol.Event) {
		if _, playing := event.(*client.Ticked); playing {
			a.beginRecording()
		}
		a.clientEvent(source, event)
	}
	if a.given("sync") { // otherwise the host's own profile is tested
		test.Request.Profile = a.profile
	}
	if a.stderr.terminal {
		test.Progress = func(elapsed time.Duration, metrics measure.Metrics) {
			fmt.Fprintf(a.stderr, "%5v  %s\n", elapsed, metrics.LinkSummary())
		}
	}
	target := "No invite was given, so this tests a host of its own on loopback"
	if invite != nil {
		target = "Testing the host at " + invite.Address
	}
	target = fmt.Sprintf("%s: %d bots, %s, %v", target, a.clients, lab.Title(a.setup.Scenario, a.setup.Difficulty), a.duration)
	a.log.Info().Msg(target)

	run, err := test.Run(ctx)
	a.stderr.queue.Flush() // progress and logs come before the report
	if run != nil {
		run.Require(a.requirements...)
		a.runs = append(a.runs, run)
		a.summary.Baseline = a.baseline.Compare(a.runs)
	}
	if _, failed := errors.AsType[*lab.Failure](err); failed {
		return networkError{err}
	}
	if err == nil && !a.json {
		lab.WriteSmoke(a.stdout, target, run, a.summary.Baseline)
	}
	return err
}
