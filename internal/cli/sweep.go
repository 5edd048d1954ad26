package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/lab"
	"ghostfire/internal/text"
)

func (s *study) jobs() (jobs []*lab.Job) {
	for _, planned := range s.runs {
		jobs = append(jobs, &planned.Job)
	}
	return jobs
}

// runStudy gives the runs their log and their progress line, and each that fails the command that repeats it.
func (a *app) runStudy(ctx context.Context, s *study) ([]*measure.Run, error) {
	progress := func(int) {}
	concluded := func(*measure.Run) {}
	// The lines of several runs would be mixed up, so only a single run logs.
	if len(s.runs) == 1 {
		observers, err := a.observeSim(ctx, s, s.runs[0])
		if err != nil {
			return nil, err
		}
		defer observers.close()
		a.log.Begin()
		observers.begin()
		concluded = observers.concluded
	} else if a.stderr.terminal {
		progress = func(done int) { fmt.Fprintf(a.stderr, "\r%d of %d runs", done, len(s.runs)) }
		defer a.stderr.queue.Flush()
		defer fmt.Fprint(a.stderr, "\r\x1b[K")
	}
	runs, err := lab.CarryOut(ctx, s.jobs(), progress)
	for i, run := range runs {
		concluded(run)
		if !run.OK() {
			run.Repeat = simCommandLine(s.repeatArgs(s.runs[i], run))
		}
	}
	return runs, err
}

// sumUp adds to the report what the flags ask of the runs together.
func (a *app) sumUp(s *study) (err error) {
	if s.trace != nil {
		a.summary.Trace = s.trace.Summary()
	}
	a.compareWith(&s.flags.baseline)
	if s.flags.best != "" {
		a.summary.Ranked = measure.Metric(s.flags.best)
		s.verdict, err = lab.Choose(a.runs, a.summary.Ranked)
		a.summary.Best = s.verdict.Winner
	}
	return err
}

func (a *app) observeSim(ctx context.Context, s *study, run *plannedRun) (*observers, error) {
	how := observation{header: header("sim", run.Setup, run.Settings, run.Link), entity: s.entity, routine: zerolog.DebugLevel, virtual: true}
	how.header.Scenario = run.Scenario()
	if s.trace != nil {
		how.traceID = s.trace.Name
	}
	observers, err := a.observe(ctx, &s.flags.observe, how)
	if err != nil {
		return nil, err
	}
	run.Host, run.Client = observers.host, observers.client
	run.Found = observers.found
	run.Clock = func(clock func() time.Duration) { observers.logs.Now = clock }
	return observers, nil
}

// repeatArgs returns the arguments that give one of the study's runs by itself.
func (s *study) repeatArgs(planned *plannedRun, run *measure.Run) []string {
	if planned.drawn != nil {
		return planned.drawn.args()
	}
	args := s.givenArgs(planned, true, true)
	if run.Metrics[measure.Divergences] > 0 && !s.flags.twice {
		args = append(args, "--twice")
	}
	return args
}

// givenArgs returns the user's flags for one run: its seed and swept settings, its profile and link if they are wanted, and no output.
func (s *study) givenArgs(run *plannedRun, withProfile, withLink bool) []string {
	args := []string{"--seed", fmt.Sprint(run.Setup.Seed)}
	if withProfile {
		args = append(args, "--sync", run.Settings.Profile)
	}
	if withLink {
		args = append(args, "--link", run.linkWords)
	}
	left := strings.Fields("seed seeds chaos sync link json plot record overwrite log-file log-level best baseline")
	for _, name := range run.Swept {
		args = append(args, "--"+flagFor(name), fmt.Sprint(run.Settings.Values()[name]))
		left = append(left, flagFor(name))
	}
	s.flags.flags.Visit(func(f *pflag.Flag) {
		switch list, isList := f.Value.(pflag.SliceValue); {
		case slices.Contains(left, f.Name):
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
	if len(a.runs) == 1 && s.verdict == nil {
		a.printHeading(s, fmt.Sprintf("sync %s, link %s, seed %d", first.Sync, first.Link, first.Seed))
		first.WriteMetrics(a.stdout)
		fmt.Fprintln(a.stdout)
		first.WriteTraffic(a.stdout)
		a.printBaseline()
		a.printVerdict(first)
		return
	}
	a.printHeading(s, s.seeds())
	measure.WriteComparison(a.stdout, a.runs, a.summary.Ranked)
	explain := 1 // the first failure's first finding
	for i, run := range a.runs {
		// In a search, a run that misses only a requirement has done nothing wrong.
		if !run.OK() && (s.verdict == nil || s.runs[i].Broken(run)) {
			fmt.Fprintf(a.stdout, "\n%s\n", run.Repeat)
			run.WriteFailures(a.stdout, explain)
			explain = 0
		}
	}
	fmt.Fprintln(a.stdout)
	a.printBaseline()
	if s.verdict != nil {
		s.verdict.Write(a.stdout)
	} else {
		a.printTally()
	}
}

func (a *app) printHeading(s *study, which string) {
	fmt.Fprintf(a.stdout, "%s, %v, %s%s\n", gameTitle(a.runs[0].Scenario, a.runs[0].Difficulty), s.runs[0].Duration.Round(time.Millisecond), which, s.changes)
	a.printInputs(s)
	fmt.Fprintln(a.stdout)
}

func gameTitle(scenario, difficulty string) string {
	if difficulty == "" {
		return scenario
	}
	return scenario + " on " + difficulty
}

// printInputs tells how the trace and the lists were understood.
func (a *app) printInputs(s *study) {
	if s.trace != nil {
		fmt.Fprintln(a.stdout, s.trace.Summary())
	}
	if why := s.runs[0].TooShort(a.runs[0]); why != "" {
		fmt.Fprintln(a.stdout, why)
	}
	if s.grid.Skipped > 0 {
		fmt.Fprintf(a.stdout, "combinations left out: %d, as when %v\n", s.grid.Skipped, s.grid.Clash)
	}
}

func (s *study) seeds() string {
	first := s.runs[0].Setup.Seed
	if n := uint64(s.flags.seeds); n > 1 {
		return fmt.Sprintf("seeds %d to %d", first, first+n-1)
	}
	return fmt.Sprint("seed ", first)
}

func (a *app) printTally() {
	failed := len(slices.DeleteFunc(slices.Clone(a.runs), (*measure.Run).OK))
	if failed == 0 {
		fmt.Fprintf(a.stdout, "PASS: all %d runs\n", len(a.runs))
	} else {
		fmt.Fprintf(a.stdout, "FAIL: %d of %d runs\n", failed, len(a.runs))
	}
}
