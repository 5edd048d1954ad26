// Package lab runs many simulations and judges them together.
//
// grid.go turns lists of values into settings, this file carries the runs out,
// best.go picks the winner, and plot.go draws them.
package lab

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/trace"
)

// MaxRuns keeps the reports of a sweep within a few hundred megabytes.
const MaxRuns = 100_000

const nothingMeasured = "no position was compared: the watcher's first second is left out, so the trace needs entities that move after it"

// Job is one run of a sweep.
type Job struct {
	sim.Experiment
	Requirements []measure.Requirement
	Trace        *trace.Trace // that is played in place of the game, or nil
	Swept        []string     // the settings that differ from job to job
}

// Scenario returns what reports call the job's game.
func (j *Job) Scenario() string {
	if j.Trace != nil {
		return "trace"
	}
	return j.Setup.Scenario
}

// CarryOut runs the job, and judges it.
func (j *Job) CarryOut(ctx context.Context) (*measure.Run, error) {
	started := time.Now()
	run, err := j.Run(ctx)
	if err != nil {
		return nil, err
	}
	took := max(time.Since(started), time.Microsecond)
	run.Scenario = j.Scenario()
	run.Swept = j.Swept
	for i := range run.Findings {
		if f := &run.Findings[i]; j.Trace != nil && f.Entity != 0 {
			f.TraceID = j.Trace.Name(f.Entity)
		}
	}
	run.Metrics[measure.Speedup] = math.Floor(10*j.Duration.Seconds()/took.Seconds()) / 10
	// A trace is only run for its figures, so a run without an error figure fails.
	compared := measure.Requirement{Metric: measure.ViewError, Operator: ">="}
	if check := compared.Check(run.Metrics); j.Trace != nil && !check.OK {
		check.Advice = nothingMeasured
		run.Checks = append(run.Checks, check)
	}
	// A game too short for rates is still compared frame by frame.
	if _, measured := run.Metrics[measure.UpdateRate]; !measured && run.OK() && j.TooShort(run) == "" {
		run.Require(measure.Requirement{Metric: measure.UpdateRate, Operator: ">"})
	}
	run.RequireWithout(j.meaningless(), j.Requirements...)
	return run, nil
}

// CarryOut runs jobs on all cores. Each has its own seed, so the order makes no difference.
// Progress hears how many are done, from any goroutine.
func CarryOut(ctx context.Context, jobs []*Job, progress func(done int)) ([]*measure.Run, error) {
	runs := make([]*measure.Run, len(jobs))
	var done atomic.Int64
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, job := range jobs {
		group.Go(func() (err error) {
			if running.Err() != nil {
				return context.Cause(running)
			}
			runs[i], err = job.CarryOut(running)
			progress(int(done.Add(1)))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return runs, nil
}
