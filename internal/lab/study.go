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
	Plot     string // the path for WritePlot, or ""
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
	drawn    sim.Case // replaces parts of the above and of the study
}

// Job is one planned run. Its observers may be set before the study is run.
type Job struct {
	sim.Experiment
	Scenario string // what reports call the game

	spec         spec
	requirements []measure.Requirement
}

// Plan checks the study and fills in its Jobs.
func (s *Study) Plan() (err error) {
	if s.grid, err = newGrid(s.Game.Schema, s.Profiles, s.Overrides); err != nil {
		return err
	}
	switch {
	case s.Seeds < 1 || s.Seeds > maxRuns/len(s.grid.settings)/len(s.Links):
		return fmt.Errorf("--seeds is %d: it must be 1 or more, and make %d runs at most", s.Seeds, maxRuns)
	case s.Watch && slices.Contains(s.grid.swept, farRate):
		// A single value is allowed, because the table that --best prints has every setting.
		return errors.New("a list for far_rate has no effect with --trace or --watch: nothing is far from a watcher")
	case s.Summary.Ranked != "" && len(s.Links) > 1:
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

// nextJob makes the job that comes after those in s.Jobs. In a study of many seeds, or under chaos, every
// sim.TwiceEvery-th job is run twice. Under chaos it draws until the case fits what the user has given.
func (s *Study) nextJob(p spec) (job *Job, err error) {
	twice := (s.Seeds > 1 || s.Chaos != nil) && len(s.Jobs)%sim.TwiceEvery == 0
	if s.Chaos == nil {
		job, err = s.newJob(p)
	} else {
		_, err = sim.Draw(p.seed, *s.Chaos, func(drawn sim.Case) (err error) {
			p.drawn = drawn
			p.drawn.Twice = twice && !s.Twice
			job, err = s.newJob(p)
			return err
		})
	}
	switch {
	case err != nil:
	case twice:
		job.Repeat = job.Duration
	case s.Seeds > 1 && !s.Twice:
		job.Repeat = 0
	}
	return job, err
}

// newJob turns a spec into a job, or says why it cannot be run.
func (s *Study) newJob(p spec) (*Job, error) {
	drawn := p.drawn
	job := &Job{Experiment: s.Base, spec: p, requirements: s.Requirements}
	job.Schema, job.NewExtension = s.Game.Schema, s.Game.NewExtension
	p.link.Both = cmp.Or(drawn.Link, p.link.Both)
	job.Link = p.link.Name()
	var setupErr, settingsErr, linkErr error
	job.Setup, setupErr = s.Setup(model.Setup{Scenario: drawn.Scenario, Difficulty: drawn.Difficulty, Entities: drawn.Entities})
	job.Settings, settingsErr = s.settingsOf(p)
	job.Up, job.Down, linkErr = p.link.Parse()
	if err := cmp.Or(setupErr, settingsErr, linkErr); err != nil {
		return nil, err
	}
	job.Setup.Seed = p.seed
	job.Scenario = job.Setup.Scenario
	if s.TraceID != nil {
		job.Scenario = "trace"
	}
	drawn.Apply(&job.Experiment, s.Clients, s.Watch)
	if s.Twice {
		job.Repeat = job.Duration
	}
	job.Repeat = cmp.Or(job.Repeat, min(job.Duration/openingDivisor, maxOpening))
	if drawn.Recover {
		job.requirements = append(slices.Clip(job.requirements), sim.RecoveryRequirement)
	}
	clients := job.Players + job.Watchers

	limits := host.DefaultLimits()
	scenario, _ := job.Schema.Scenario(job.Setup) // s.Setup has checked it
	switch {
	case job.Watchers > limits.Watchers:
		return nil, fmt.Errorf("--clients is %d: a room holds from 1 to %d players and up to %d watchers", clients, job.Schema.Seats, limits.Watchers)
	case clients*scenario.MaxEntities(job.Setup.Entities) > limits.Players.Load:
		return nil, fmt.Errorf("--entities times --clients is above a host's limit of %d", limits.Players.Load)
	}
	for _, f := range job.Faults {
		if f.Client > clients {
			return nil, fmt.Errorf("the fault %q is for client %d, and the run has %d", f, f.Client, clients)
		}
		if f.At >= job.Duration {
			return nil, fmt.Errorf("the fault %q would come after the end of the run, at %v", f, job.Duration)
		}
	}
	return job, nil
}

// settingsOf returns a spec's settings. Under chaos, the user's overrides and the drawn settings apply to the drawn profile.
func (s *Study) settingsOf(p spec) (protocol.Settings, error) {
	if s.Chaos == nil {
		return p.settings, nil
	}
	overrides := s.Overrides
	overrides.Flags = Lists{}
	maps.Copy(overrides.Flags, s.Overrides.Flags)
	for _, name := range s.grid.swept {
		overrides.Flags[name] = []string{fmt.Sprint(p.settings.Values()[name])}
	}
	for name, value := range p.drawn.Settings {
		overrides.Flags[name] = []string{value}
	}
	settings, _, err := overrides.Resolve(s.Game.Schema, cmp.Or(p.drawn.Sync, p.settings.Profile))
	return settings, err
}

// Run runs the jobs on all cores, shrinks the failures of chaos, and completes the Summary.
// It calls progress, from any goroutine, with the number of finished jobs.
func (s *Study) Run(ctx context.Context, progress func(done int)) (err error) {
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
			// The command must repeat the whole run to show a divergence again.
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

// runJob simulates a job and judges the result.
func (s *Study) runJob(ctx context.Context, job *Job) (*measure.Run, error) {
	started := time.Now()
	run, err := job.Run(ctx)
	if err != nil {
		return nil, err
	}
	took := max(time.Since(started), time.Microsecond)
	run.Metrics[measure.Speedup] = math.Floor(10*job.Duration.Seconds()/took.Seconds()) / 10
	run.Scenario = job.Scenario
	run.Swept = s.grid.swept
	for i := range run.Findings {
		if f := &run.Findings[i]; s.TraceID != nil && f.Entity != 0 {
			f.TraceID = s.TraceID(f.Entity)
		}
	}
	if run.At != nil {
		return run, nil
	}
	// A trace is only run for its figures, so it fails without an error figure.
	if check := (measure.Requirement{Metric: measure.ViewError, Operator: ">="}).Check(run.Metrics); s.TraceID != nil && !check.OK {
		check.Advice = "no position was compared: the watcher's first second is left out, so the trace needs entities that move after it"
		run.Checks = append(run.Checks, check)
	}
	// A game in which no client was measured fails too, unless it was too short for rates: its frames were still checked.
	if _, measured := run.Metrics[measure.UpdateRate]; !measured && run.OK() && job.TooShortNote(run) == "" {
		run.Require(measure.Requirement{Metric: measure.UpdateRate, Operator: ">"})
	}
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

// shrinkFailures gives the first failure with each symptom the simplest run that fails in the same way.
func (s *Study) shrinkFailures(ctx context.Context) {
	for _, i := range sim.WorthShrinking(s.Runs) {
		p, failed := s.Jobs[i].spec, s.Runs[i]
		p.drawn, failed.Shrunk = sim.Shrink(p.drawn, failed, func(simpler sim.Case) (*measure.Run, error) {
			job, err := s.newJob(spec{p.seed, p.settings, p.link, simpler})
			if err != nil {
				return nil, err
			}
			return s.runJob(ctx, job)
		})
		failed.Repeat = s.commandLine(p)
	}
}

// commandLine returns the shell command that runs one spec by itself, without chaos and without output files.
func (s *Study) commandLine(p spec) string {
	words := []string{"ghostfire", "sim", "--seed", fmt.Sprint(p.seed)}
	if s.Chaos == nil || s.Chaos.Sync {
		words = append(words, "--sync", p.settings.Profile)
	}
	if s.Chaos == nil || s.Chaos.Link {
		words = append(words, "--link", p.link.Both)
	}
	except := strings.Fields("seed seeds chaos sync link json plot at record overwrite log-file log-level best baseline")
	for _, name := range s.grid.swept {
		words = append(words, "--"+FlagName(name), fmt.Sprint(p.settings.Values()[name]))
		except = append(except, FlagName(name))
	}
	return text.ShellCommand(slices.Concat(words, s.Flags(except), p.drawn.Args())...)
}
