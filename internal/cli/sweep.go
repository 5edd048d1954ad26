package cli

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"ghostfire/internal/admission"
	"ghostfire/internal/fault"
	"ghostfire/internal/report"
)

// carryOut runs a study on all cores. Each run has its own seed, so the order makes no difference.
func (a *app) carryOut(ctx context.Context, s *study, requirements []report.Requirement) ([]*report.Run, error) {
	results := make([]*report.Run, len(s.runs))
	var done atomic.Int64
	progress := len(s.runs) > 1 && isTerminal(a.stderr)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, planned := range s.runs {
		group.Go(func() (err error) {
			if running.Err() != nil {
				return context.Cause(running)
			}
			if results[i], err = a.runOne(running, s, planned, requirements); progress {
				fmt.Fprintf(a.stderr, "\r%d of %d runs", done.Add(1), len(s.runs))
			}
			return err
		})
	}
	err := group.Wait()
	if progress {
		fmt.Fprint(a.stderr, "\r\x1b[K")
	}
	if err != nil {
		return nil, err
	}
	return results, nil
}

func (a *app) runOne(ctx context.Context, s *study, planned *plannedRun, requirements []report.Requirement) (*report.Run, error) {
	x := planned.Experiment
	// The lines of several runs would be mixed up, so only a single run logs.
	if len(s.runs) == 1 {
		var now func() time.Duration
		how := observation{
			header: header("sim", x.Game, x.Settings, planned.link), now: func() time.Duration { return now() },
			entity: s.entity, routine: zerolog.DebugLevel, virtual: true,
		}
		how.header.Scenario = s.scenario
		observers, err := a.observe(&s.flags.observe, how)
		if err != nil {
			return nil, err
		}
		defer observers.close()
		x.Host, x.Client, x.Clock = observers.host, observers.client, func(clock func() time.Duration) { now = clock }
	}
	started := time.Now()
	run, err := x.Run(ctx)
	if err != nil {
		return nil, err
	}
	run.Metrics[report.Speedup] = float64(int(10*x.Duration.Seconds()/max(time.Since(started), time.Microsecond).Seconds())) / 10
	run.Link, run.Scenario = planned.link, s.scenario
	for _, desync := range run.Desyncs {
		if s.trace != nil {
			desync.TraceID = s.trace.Name(desync.Entity)
		}
	}
	run.Judge(report.SyncRequirements(x.Players+x.Watchers, x.Faults.Count(fault.LoseSpawn))...)
	if _, measured := run.Metrics[report.UpdateRate]; measured && x.Duration >= minSmoke {
		run.Judge(report.Requirement{Metric: report.UpdateRate, Operator: ">", Advice: "no update got through"})
	}
	if run.Judge(requirements...); !run.OK() {
		run.Repeat = s.repeatCommand(planned)
	}
	return run, nil
}

// repeatCommand returns the command that gives one of the study's runs by itself.
func (s *study) repeatCommand(run *plannedRun) string {
	words := []string{"ghostfire", "sim", "--seed", fmt.Sprint(run.Game.Seed), "--sync", run.Settings.Profile, "--link", shellWord(run.linkWords)}
	s.flags.flags.Visit(func(f *pflag.Flag) {
		switch list, isList := f.Value.(pflag.SliceValue); {
		case slices.Contains(strings.Fields("seed seeds sync link json plot record overwrite log-file log-level"), f.Name):
		case isList:
			for _, item := range list.GetSlice() {
				words = append(words, "--"+f.Name, shellWord(item))
			}
		case f.NoOptDefVal != "":
			words = append(words, "--"+f.Name+"="+f.Value.String())
		default:
			words = append(words, "--"+f.Name, shellWord(f.Value.String()))
		}
	})
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (a *app) printStudy(s *study) {
	first := a.runs[0]
	length := s.runs[0].Duration.Round(time.Millisecond)
	if len(a.runs) == 1 {
		fmt.Fprintf(a.stdout, "%s, %v, sync %s, link %s, seed %d%s\n\n", s.scenario, length, first.Sync, first.Link, first.Seed, s.changes)
		first.WriteMetrics(a.stdout)
		fmt.Fprintln(a.stdout)
		a.printVerdict(first)
		return
	}
	seeds := fmt.Sprint("seed ", first.Seed)
	if n := uint64(s.flags.seeds); n > 1 {
		seeds = fmt.Sprintf("seeds %d to %d", first.Seed, first.Seed+n-1)
	}
	fmt.Fprintf(a.stdout, "%s, %v, %s%s\n\n", s.scenario, length, seeds, s.changes)
	report.WriteComparison(a.stdout, a.runs)
	failed := 0
	for _, run := range a.runs {
		if !run.OK() {
			failed++
			fmt.Fprintf(a.stdout, "\n%s\n", admission.Plain(run.Repeat))
			run.WriteFailures(a.stdout)
		}
	}
	if failed == 0 {
		fmt.Fprintf(a.stdout, "\nPASS: all %d runs\n", len(a.runs))
	} else {
		fmt.Fprintf(a.stdout, "\nFAIL: %d of %d runs\n", failed, len(a.runs))
	}
}
