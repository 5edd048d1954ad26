package lab

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/sim"
	"ghostfire/internal/text"
)

// Title names a scenario with its difficulty, if it has one.
func Title(scenario, difficulty string) string {
	if difficulty == "" {
		return scenario
	}
	return scenario + " on " + difficulty
}

// WriteVerdict prints a run's checks, and then PASS or FAIL.
func WriteVerdict(w io.Writer, run *measure.Run) {
	run.WriteChecks(w)
	verdict := "FAIL"
	if run.OK() {
		verdict = "PASS"
	}
	if run.OwnHost {
		verdict += " (against its own host on loopback)"
	}
	fmt.Fprintf(w, "\n%s\n", verdict)
}

// writeFigures prints a run's metrics (all of them, if none are named), its traffic, and its comparison with a baseline.
func writeFigures(w io.Writer, run *measure.Run, baseline []measure.Comparison, metrics ...measure.Metric) {
	run.WriteMetrics(w, metrics...)
	fmt.Fprintln(w)
	run.WriteTraffic(w)
	writeBaseline(w, baseline)
}

func writeBaseline(w io.Writer, baseline []measure.Comparison) {
	for _, comparison := range baseline {
		comparison.Write(w)
	}
}

// WriteSmoke prints the report of a smoke test.
func WriteSmoke(w io.Writer, run *measure.Run, baseline []measure.Comparison) {
	fmt.Fprintf(w, "The host runs ghostfire %s\nThe bots played over %s\n\n", cmp.Or(run.HostVersion, "(unknown version)"), strings.ToUpper(run.Carrier))
	writeFigures(w, run, baseline, measure.Handshake, measure.RoundTrip, measure.Jitter, measure.LossDown, measure.LossUp,
		measure.LateInputs, measure.UpdateRate, measure.StateAge, measure.DownBytes, measure.TickTime, measure.Reconnects)
	if run.Spread != nil {
		run.WriteSpread(w)
		fmt.Fprintln(w)
	}
	if run.GeneratorLimited {
		fmt.Fprintf(w, "The load generator itself was the limit: its timers fired %.0f ms late at p99.\n\n", run.Metrics[measure.GeneratorLag])
	}
	fmt.Fprintln(w, "The network and rate checks show the worst bot's figure.")
	WriteVerdict(w, run)
}

// Write prints the report of a study that has been run.
func (s *Study) Write(w io.Writer) {
	first := s.Runs[0]
	ranked := s.Summary.Ranked != ""
	seeds := fmt.Sprint("seed ", first.Seed)
	if s.Seeds > 1 {
		seeds = fmt.Sprintf("seeds %d to %d", first.Seed, first.Seed+uint64(s.Seeds)-1)
	}
	switch {
	case s.Chaos != nil:
		s.writeChaos(w, seeds)
	case len(s.Runs) == 1 && !ranked:
		s.writeHeading(w, fmt.Sprintf("sync %s, link %s, %s", first.Sync, first.Link, seeds))
		writeFigures(w, first, s.Summary.Baseline)
		WriteVerdict(w, first)
		return
	default:
		s.writeHeading(w, seeds)
		measure.WriteSweep(w, s.Runs, s.Summary.Ranked)
		s.writeFailures(w)
	}
	fmt.Fprintln(w)
	writeBaseline(w, s.Summary.Baseline)
	switch failed := len(slices.DeleteFunc(slices.Clone(s.Runs), (*measure.Run).OK)); {
	case ranked:
		s.writeRanking(w)
	case failed == 0:
		fmt.Fprintf(w, "PASS: all %d runs\n", len(s.Runs))
	default:
		fmt.Fprintf(w, "FAIL: %d of %d runs\n", failed, len(s.Runs))
	}
}

// writeHeading prints what was simulated. The argument says which runs.
func (s *Study) writeHeading(w io.Writer, runs string) {
	fmt.Fprintf(w, "%s, %v, %s", Title(s.Runs[0].Scenario, s.Runs[0].Difficulty), s.Jobs[0].Duration.Round(time.Millisecond), runs)
	lists := s.Overrides.merged()
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		fmt.Fprintf(w, ", %s %s", name, strings.Join(lists[name], "|"))
	}
	fmt.Fprintln(w)
	s.writeNotes(w)
	fmt.Fprintln(w)
}

// writeNotes prints how the trace was read, whether the runs were too short, and which combinations were skipped.
func (s *Study) writeNotes(w io.Writer) {
	if s.Summary.Trace != nil {
		fmt.Fprintln(w, s.Summary.Trace)
	}
	if note := s.Jobs[0].TooShortNote(s.Runs[0]); note != "" {
		fmt.Fprintln(w, note)
	}
	if skipped := s.grid.skipped; len(skipped) > 0 {
		fmt.Fprintf(w, "invalid combinations skipped: %d; the first because %v\n", len(skipped), skipped[0])
	}
}

// writeFailures prints each failed run's command and failed checks. It explains one finding, of the first failure only.
func (s *Study) writeFailures(w io.Writer) {
	findings := 1
	for _, run := range s.Runs {
		checks := run.Checks
		if s.Summary.Ranked != "" {
			// A search is expected to have runs that miss the user's requirements, which are the last checks.
			checks = checks[:len(checks)-len(s.Requirements)]
		}
		if slices.ContainsFunc(checks, func(c measure.Check) bool { return !c.OK }) {
			fmt.Fprintf(w, "\n%s\n", run.Repeat)
			run.WriteFailures(w, findings)
			findings = 0
		}
	}
}

// writeChaos prints the failures that were shrunk, and lists the seeds of the others.
func (s *Study) writeChaos(w io.Writer, seeds string) {
	const maxListed = 20
	var faults, recovering, slowest int
	for i, job := range s.Jobs {
		faults += len(job.Faults)
		if job.spec.drawn.Recover {
			recovering++
			slowest = max(slowest, int(s.Runs[i].Metrics[measure.Recovery]))
		}
	}
	fmt.Fprintf(w, "chaos, %s; faults injected: %d\n", seeds, faults)
	s.writeNotes(w)
	if recovering > 0 {
		fmt.Fprintf(w, "runs that had to recover within %d ms: %d; the slowest took %d ms\n", sim.RecoveryLimit.Milliseconds(), recovering, slowest)
	}
	if len(s.Jobs) == 1 {
		fmt.Fprintf(w, "\nthe seed drew this run, which is also what --record and --plot show:\n%s\n", s.commandLine(s.Jobs[0].spec))
	}
	var others []string
	for _, run := range s.Runs {
		if run.Shrunk != nil {
			fmt.Fprintf(w, "\nseed %d, shrunk:\n%s\n", run.Seed, run.Repeat)
			run.Shrunk.WriteFailures(w, 1)
		} else if !run.OK() {
			others = append(others, fmt.Sprint(run.Seed))
		}
	}
	if others != nil {
		fmt.Fprintf(w, "\nThese seeds fail too: %s. Give one to --seed to shrink it.\n", text.List(others, maxListed))
	}
}

// writeRanking prints the outcome of a search. The winner's settings come last, so that a script can cut them out.
func (s *Study) writeRanking(w io.Writer) {
	r, best := s.ranking, s.Summary.Best
	tally := fmt.Sprintf("%d of %d combinations pass every check", r.passed, r.tried)
	switch {
	case r.passed == 0:
		fmt.Fprintf(w, "The nearest is %s:\n", r.top[0].Name())
		measure.WriteChecks(w, r.top.Failed())
		fmt.Fprintf(w, "\nFAIL: %s\n", tally)
	case best == nil:
		fmt.Fprintf(w, "FAIL: %s, but none of them measured %s\n", tally, s.Summary.Ranked)
	default:
		fmt.Fprintf(w, "PASS: %s\nThe best is %s: %s %s", tally, r.top[0].Name(), best.Metric, measure.FormatNumber(best.Value))
		if bytes, measured := r.top.Mean(measure.DownBytes); measured && best.Metric != measure.DownBytes {
			fmt.Fprintf(w, " at %s B/s", measure.FormatNumber(bytes))
		}
		fmt.Fprintf(w, "\n\n%s", best.Config)
	}
}
