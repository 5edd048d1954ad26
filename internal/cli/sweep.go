package cli

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"ghostfire/snapshot/report"
	"ghostfire/snapshot/text"
)

// carryOut runs a study on all cores. Each run has its own seed, so the order makes no difference.
func (a *app) carryOut(ctx context.Context, s *study) ([]*report.Run, error) {
	// The lines of several runs would be mixed up, so only a single run logs.
	if len(s.runs) == 1 {
		observers, err := a.observeSim(ctx, s, s.runs[0])
		if err != nil {
			return nil, err
		}
		defer observers.close()
		a.log.Begin()
		observers.begin()
	}
	results := make([]*report.Run, len(s.runs))
	var done atomic.Int64
	progress := len(s.runs) > 1 && a.stderr.terminal
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, planned := range s.runs {
		group.Go(func() (err error) {
			if running.Err() != nil {
				return context.Cause(running)
			}
			results[i], err = s.runOne(running, planned)
			if progress {
				fmt.Fprintf(a.stderr, "\r%d of %d runs", done.Add(1), len(s.runs))
			}
			return err
		})
	}
	err := group.Wait()
	if progress {
		fmt.Fprint(a.stderr, "\r\x1b[K")
		a.stderr.queue.Flush()
	}
	if err != nil {
		return nil, err
	}
	return results, nil
}

func (a *app) observeSim(ctx context.Context, s *study, run *plannedRun) (*observers, error) {
	how := observation{header: header("sim", run.Setup, run.Settings, run.Link), entity: s.entity, routine: zerolog.DebugLevel, virtual: true}
	how.header.Scenario = run.scenario
	observers, err := a.observe(ctx, &s.flags.observe, how)
	if err != nil {
		return nil, err
	}
	run.Host, run.Client = observers.host, observers.client
	run.Found = observers.found
	run.Clock = func(clock func() time.Duration) { observers.logs.Now = clock }
	return observers, nil
}

func (s *study) runOne(ctx context.Context, planned *plannedRun) (*report.Run, error) {
	started := time.Now()
	run, err := planned.Run(ctx)
	if err != nil {
		return nil, err
	}
	run.Scenario = planned.scenario
	for i := range run.Findings {
		if f := &run.Findings[i]; s.trace != nil && f.Entity != 0 {
			f.TraceID = s.trace.Name(f.Entity)
		}
	}
	run.Metrics[report.Speedup] = math.Floor(10*planned.Duration.Seconds()/max(time.Since(started), time.Microsecond).Seconds()) / 10
	run.Judge(planned.requirements...)
	if !run.OK() {
		run.Repeat = simCommandLine(s.repeatArgs(planned, run))
	}
	return run, nil
}

// repeatArgs returns the arguments that give one of the study's runs by itself.
func (s *study) repeatArgs(planned *plannedRun, run *report.Run) []string {
	if planned.drawn != nil {
		return planned.drawn.args()
	}
	args := s.givenArgs(planned, true, true)
	if run.Metrics[report.Divergences] > 0 && !s.flags.twice {
		args = append(args, "--twice")
	}
	return args
}

// givenArgs returns the user's flags for one run: its seed, its profile and link if they are wanted, and no output.
func (s *study) givenArgs(run *plannedRun, withProfile, withLink bool) []string {
	args := []string{"--seed", fmt.Sprint(run.Setup.Seed)}
	if withProfile {
		args = append(args, "--sync", run.Settings.Profile)
	}
	if withLink {
		args = append(args, "--link", run.linkWords)
	}
	s.flags.flags.Visit(func(f *pflag.Flag) {
		switch list, isList := f.Value.(pflag.SliceValue); {
		case slices.Contains(strings.Fields("seed seeds chaos sync link json plot record overwrite log-file log-level"), f.Name):
		case isList:
			for _, item := range list.GetSlice() {
				args = append(args, "--"+f.Name, item)
			}
		case f.NoOptDefVal != "":
			args = append(args, "--"+f.Name+"="+f.Value.String())
		default:
			args = append(args, "--"+f.Name, f.Value.String())
		}
	})
	return args
}

func simCommandLine(args []string) string {
	words := []string{"ghostfire", "sim"}
	for _, arg := range args {
		words = append(words, shellWord(arg))
	}
	return text.Plain(strings.Join(words, " "))
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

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
		fmt.Fprintf(a.stdout, "%s, %v, sync %s, link %s, seed %d%s\n\n", first.Scenario, length, first.Sync, first.Link, first.Seed, s.changes)
		first.WriteMetrics(a.stdout)
		fmt.Fprintln(a.stdout)
		a.printVerdict(first)
		return
	}
	fmt.Fprintf(a.stdout, "%s, %v, %s%s\n\n", first.Scenario, length, s.seeds(), s.changes)
	report.WriteComparison(a.stdout, a.runs)
	explain := 1 // the first failure's first finding
	for _, run := range a.runs {
		if !run.OK() {
			fmt.Fprintf(a.stdout, "\n%s\n", run.Repeat)
			run.WriteFailures(a.stdout, explain)
			explain = 0
		}
	}
	a.printTally()
}

func (s *study) seeds() string {
	first := s.runs[0].Setup.Seed
	if n := uint64(s.flags.seeds); n > 1 {
		return fmt.Sprintf("seeds %d to %d", first, first+n-1)
	}
	return fmt.Sprint("seed ", first)
}

func (a *app) printTally() {
	failed := len(slices.DeleteFunc(slices.Clone(a.runs), (*report.Run).OK))
	if failed == 0 {
		fmt.Fprintf(a.stdout, "\nPASS: all %d runs\n", len(a.runs))
	} else {
		fmt.Fprintf(a.stdout, "\nFAIL: %d of %d runs\n", failed, len(a.runs))
	}
}
