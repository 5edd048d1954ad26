package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
)

// To check that it is deterministic, a single run repeats its first tenth, or maxOpening at most.
const openingDivisor, maxOpening = 10, 4 * time.Second

// Study is a set of simulations: every profile and combination of settings, on every link, with every seed.
// Fill it in, and then call Plan and Run.
type Study struct {
	Game Game
	// Base is what all runs share: the first seed, the duration, the faults and the timeouts.
	Base sim.Experiment
	// Setup returns the user's scenario, completed by what chaos has drawn, which may be nothing.
	Setup          func(drawn model.Setup) (model.Setup, error)
	Profiles       []string
	Overrides      Overrides
	Links          []Link
	Seeds, Clients int
	Watch          bool // every client is a watcher
	Twice          bool // run everything twice, to check that it is deterministic
	Requirements   []measure.Requirement
	// Chaos, if set, makes each seed draw whatever the user has not given.
	Chaos *sim.Constraints
	// TraceID is set if a trace replaces the game. It returns an entity's id in the trace.
	TraceID  func(model.EntityID) string
	Baseline Baseline
	Plot     string // the file for writePlot, or ""
	PlotXY   bool   // plot the followed entity's x against its y, instead of both against time
	// Flags returns the user's command-line flags, except the named flags. They go into the command that repeats a failed run.
	Flags func(except []string) []string

	// Summary is completed by Run. Set its Ranked to search for the lowest value of that metric.
	Summary measure.Summary
	Jobs    []*Job         // set by Plan, ordered by settings, link and seed
	Runs    []*measure.Run // set by Run, one for each job

	grid    grid
	ranking ranking
}

// spec is what sets one run apart from the others of its study.
type spec struct {
	seed     uint64
	settings protocol.Settings
	link     Link
	drawn    sim.Case // the random choices of a chaos test, which override the other fields and the study
}

// Job is one planned run. Its observers may be set before the study is run.
type Job struct {
	sim.Experiment
	Scenario string // what reports call the game

	spec         spec
	requirements []measure.Requirement
}

// Plan validates the study, and fills s.Jobs with a simulation for each choice of settings, link and seed. For a plot
// over time, the first seed of each choice records a timeline.
func (s *Study) Plan() (err error) {
	if s.grid, err = newGrid(s.Game.Schema, s.Profiles, s.Overrides); err != nil {
		return err
	}
	switch {
	case s.Seeds < 1 || s.Seeds > maxRuns/len(s.grid.settings)/len(s.Links):
		return fmt.Errorf("--seeds is %d: it must be 1 or more, and make %d runs at most", s.Seeds, maxRuns)
	case s.Watch && slices.Contains(s.grid.swept, farRate):
		// A single value is allowed, because the table that --best prints has every setting.
		return errors.New("a list for far_rate has no effect when every client watches: nothing is far from a watcher")
	case s.Summary.Ranked != "" && len(s.Links) > 1: // Ranked is the metric of --best
		return errors.New("--best takes one link, since the better link would always win")
	}
	for _, settings := range s.grid.settings {
		for _, link := range s.Links {
			for i := range uint64(s.Seeds) {
				job, err := s.nextJob(spec{seed: s.Base.Setup.Seed + i, settings: settings, link: link})
				if err != nil {
					return err
				}
				if s.Plot != "" && i == 0 && s.plotsOverTime() {
					job.Timeline = measure.NewTimeline(job.Duration, job.Entity)
				}
				s.Jobs = append(s.Jobs, job)
			}
		}
	}
	return nil
}

// nextJob returns the job to append to s.Jobs. Under chaos testing it picks random parameters until they make a valid
// job. It also sets how much of the job is simulated a second time, to check that the simulation is deterministic: with
// several seeds or under chaos, every sim.TwiceEvery-th job is repeated in full. With several seeds, the other jobs are
// not repeated at all unless s.Twice is set.
func (s *Study) nextJob(params spec) (job *Job, err error) {
	repeatInFull := (s.Seeds > 1 || s.Chaos != nil) && len(s.Jobs)%sim.TwiceEvery == 0
	if s.Chaos == nil {
		job, err = s.newJob(params)
	} else {
		_, err = sim.Draw(params.seed, *s.Chaos, func(drawn sim.Case) (err error) {
			params.drawn = drawn
			// Make the command that reproduces this job include --twice, unless the user's own flags already do.
			params.drawn.Twice = repeatInFull && !s.Twice
			job, err = s.newJob(params)
			return err
		})
	}
	// job.Repeat is the length of the second simulation.
	switch {
	case err != nil:
	case repeatInFull:
		job.Repeat = job.Duration
	case s.Seeds > 1 && !s.Twice:
		job.Repeat = 0
	}
	return job, err
}

// newJob returns the simulation for one seed, link and choice of settings, with any random choices of a chaos test
// applied on top. It returns an error if the result is invalid or exceeds a host's limits.
func (s *Study) newJob(params spec) (*Job, error) {
	chaos := params.drawn
	job := &Job{Experiment: s.Base, spec: params, requirements: s.Requirements}
	job.Schema, job.NewExtension = s.Game.Schema, s.Game.NewExtension
	// Resolve the link, the room's setup and the sync settings. A chaos test's choices are empty in an ordinary study.
	params.link.Both = cmp.Or(chaos.Link, params.link.Both)
	job.Link = params.link.Name()
	var setupErr, settingsErr, linkErr error
	job.Setup, setupErr = s.Setup(model.Setup{Scenario: chaos.Scenario, Difficulty: chaos.Difficulty, Entities: chaos.Entities})
	job.Settings, settingsErr = s.settingsOf(params)
	job.Up, job.Down, linkErr = params.link.Parse()
	if err := cmp.Or(setupErr, settingsErr, linkErr); err != nil {
		return nil, err
	}
	job.Setup.Seed = params.seed
	job.Scenario = job.Setup.Scenario
	// TraceID is set only when a trace file is played instead of a scenario.
	if s.TraceID != nil {
		job.Scenario = "trace"
	}
	chaos.Apply(&job.Experiment, s.Clients, s.Watch)
	if s.Twice {
		job.Repeat = job.Duration
	}
	// By default, only the start of the run is simulated again to check that it is deterministic.
	job.Repeat = cmp.Or(job.Repeat, min(job.Duration/openingDivisor, maxOpening))
	if chaos.Recover {
		job.requirements = append(slices.Clip(job.requirements), sim.RecoveryRequirement)
	}
	clients := job.Players + job.Watchers

	// Refuse a run that a real host would refuse, and faults that could never take effect.
	limits := host.DefaultLimits()
	switch {
	case job.Watchers > limits.Watchers:
		return nil, fmt.Errorf("--clients is %d: a room holds from 1 to %d players and up to %d watchers", clients, job.Schema.Seats, limits.Watchers)
	case clients*s.Game.maxEntities(job.Setup) > limits.Players.Load:
		return nil, fmt.Errorf("--entities times --clients is above a host's limit of %d", limits.Players.Load)
	}
	for _, fault := range job.Faults {
		if fault.Client > clients {
			return nil, fmt.Errorf("the fault %q is for client %d, and the run has %d", fault, fault.Client, clients)
		}
		if fault.At >= job.Duration {
			return nil, fmt.Errorf("the fault %q would come after the end of the run, at %v", fault, job.Duration)
		}
	}
	return job, nil
}

// settingsOf returns the sync settings for one run. Normally they are already in params. A chaos test may pick a random
// profile and random settings, so the settings are then rebuilt: from the profile, the user's overrides, this run's
// value for each setting that the user gave a list for, and last the random settings.
func (s *Study) settingsOf(params spec) (protocol.Settings, error) {
	if s.Chaos == nil {
		return params.settings, nil
	}
	overrides := s.Overrides
	overrides.Flags = Lists{}
	maps.Copy(overrides.Flags, s.Overrides.Flags)
	for _, name := range s.grid.swept {
		overrides.Flags[name] = []string{fmt.Sprint(params.settings.Values()[name])}
	}
	for name, value := range params.drawn.Settings {
		overrides.Flags[name] = []string{value}
	}
	settings, _, err := overrides.Resolve(s.Game.Schema, cmp.Or(params.drawn.Sync, params.settings.Profile))
	return settings, err
}

// ballastBytes is the size of an unused allocation that makes the garbage collector run less often. Most runs have a
// heap of a few megabytes, and would spend a sixth of their time collecting it. A higher GOGC would also multiply the
// memory of a large run.
const ballastBytes = 32 << 20

// Run runs the jobs on all cores, and gives each failed run a command that repeats it. A chaos test then shrinks its
// failures to simpler runs. Any other study is compared with the baseline, and ranked if it is a search. Run calls
// progress, from any goroutine, with the number of finished jobs.
func (s *Study) Run(ctx context.Context, progress func(done int)) (err error) {
	ballast := make([]byte, ballastBytes)
	defer runtime.KeepAlive(ballast)
	runs := make([]*measure.Run, len(s.Jobs))
	var done atomic.Int64
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, job := range s.Jobs {
		group.Go(func() (err error) {
			if groupCtx.Err() != nil {
				return context.Cause(groupCtx)
			}
			runs[i], err = s.runJob(groupCtx, job)
			progress(int(done.Add(1)))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	s.Runs = runs
	for i, run := range runs {
		if !run.OK() {
			failed := s.Jobs[i].spec
			// If two simulations of the run differed, the command needs --twice to show that again.
			failed.drawn.Twice = failed.drawn.Twice || s.Chaos == nil && !s.Twice && run.Metrics[measure.Divergences] > 0
			run.Repeat = s.commandLine(failed)
		}
	}
	if s.Chaos != nil {
		s.shrinkFailures(ctx)
		return context.Cause(ctx)
	}
	s.Summary.Baseline = s.Baseline.Compare(runs)
	if s.Summary.Ranked != "" {
		s.ranking = rank(runs, s.Summary.Ranked)
		s.Summary.Best, err = s.ranking.best(runs, s.Summary.Ranked)
	}
	return err
}

// runJob runs one simulation, and checks its metrics against the requirements. A run that --at stopped early is not
// checked.
func (s *Study) runJob(ctx context.Context, job *Job) (*measure.Run, error) {
	started := time.Now()
	run, err := job.Run(ctx)
	if err != nil {
		return nil, err
	}
	took := max(time.Since(started), time.Microsecond)
	// The speedup is the simulated time divided by the real time.
	run.Metrics[measure.Speedup] = math.Floor(10*job.Duration.Seconds()/took.Seconds()) / 10 // to one decimal
	run.Scenario = job.Scenario
	run.Swept = s.grid.swept
	// TraceID is set only when a trace file is played. It gives an entity's name in that file.
	for i := range run.Findings {
		if finding := &run.Findings[i]; s.TraceID != nil && finding.Entity != 0 {
			finding.TraceID = s.TraceID(finding.Entity)
		}
	}
	if run.At != nil {
		return run, nil
	}
	// The point of a trace is to measure the position error. The requirement >= 0 fails only if that was not measured.
	if check := (measure.Requirement{Metric: measure.ViewError, Operator: ">="}).Check(run.Metrics); s.TraceID != nil && !check.OK {
		check.Advice = "no position was compared: the watcher's first second is left out, so the trace needs entities that move after it"
		run.Checks = append(run.Checks, check)
	}
	// A game in which no client was measured fails too, unless it was too short for rates: its frames were still checked.
	if _, measured := run.Metrics[measure.UpdateRate]; !measured && run.OK() && job.TooShortNote(run) == "" {
		run.Require(measure.Requirement{Metric: measure.UpdateRate, Operator: ">"})
	}
	// Add the user's requirements, and then drop the metrics that mean nothing in this job.
	run.RequireWithout(s.irrelevantMetrics(job), job.requirements...)
	return run, nil
}

// irrelevantMetrics lists the metrics that would have the same value in this job whatever the netcode did.
func (s *Study) irrelevantMetrics(job *Job) (metrics []measure.Metric) {
	if job.Players == 0 {
		metrics = append([]measure.Metric{measure.Corrections, measure.UnexplainedCorrections}, s.Game.PlayerMetrics...)
	}
	if s.TraceID != nil { // a trace has motion, and none of the game's other messages
		metrics = append(metrics, measure.MissingKinds, measure.HealthChecksums)
		for _, extra := range s.Game.Extras.Metrics {
			metrics = append(metrics, extra.Name)
		}
	}
	return metrics
}

// shrinkFailures simplifies the failed runs of a chaos test, one for each kind of failure. It searches for the simplest
// parameters that still fail in the same way, and stores that run and its command in the failed run.
func (s *Study) shrinkFailures(ctx context.Context) {
	for _, i := range sim.WorthShrinking(s.Runs) {
		params, failed := s.Jobs[i].spec, s.Runs[i]
		params.drawn, failed.Shrunk = sim.Shrink(params.drawn, failed, func(simpler sim.Case) (*measure.Run, error) {
			job, err := s.newJob(spec{params.seed, params.settings, params.link, simpler})
			if err != nil {
				return nil, err
			}
			return s.runJob(ctx, job)
		})
		failed.Repeat = s.commandLine(params)
	}
}

// commandLine returns the shell command that repeats one run by itself, without output files. It has the run's own
// seed, profile, link and settings, the user's other flags, and flags for any random choices of a chaos test.
func (s *Study) commandLine(params spec) string {
	words := []string{"sim", "--seed", fmt.Sprint(params.seed)}
	// Under chaos, the profile and the link are random choices unless the user has fixed them, which
	// Chaos.Sync and Chaos.Link report. The random choices are in params.drawn.
	if s.Chaos == nil || s.Chaos.Sync {
		words = append(words, "--sync", params.settings.Profile)
	}
	if s.Chaos == nil || s.Chaos.Link {
		words = append(words, "--link", params.link.Both)
	}
	// Leave out the user's flags that this command sets itself, or that only concern output or several runs.
	omitted := strings.Fields("seed seeds chaos sync link json plot plot-axes at record overwrite log-file log-level best baseline")
	for _, name := range s.grid.swept {
		words = append(words, "--"+flagName(name), fmt.Sprint(params.settings.Values()[name]))
		omitted = append(omitted, flagName(name))
	}
	return text.ShellCommand(slices.Concat(s.Game.Invocation, words, s.Flags(omitted), params.drawn.Args())...)
}
