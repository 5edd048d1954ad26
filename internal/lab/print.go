package lab

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/text"
)

// writeVerdict prints a run's checks, and then PASS or FAIL.
func writeVerdict(w io.Writer, run *measure.Run) {
	run.WriteChecks(w)
	fmt.Fprintf(w, "\n%s\n", verdict(run))
}

// verdict returns PASS or FAIL for a run, with a note if a smoke test ran against its own host.
func verdict(run *measure.Run) string {
	word := "FAIL"
	if run.OK() {
		word = "PASS"
	}
	if run.OwnHost {
		return word + " (against its own host on loopback)"
	}
	return word
}

// writeRun prints the report of one run. It starts with the verdict, the main figures and any failures, and repeats
// the verdict on the last line for scripts. The heading says what was run, and details prints the remaining figures.
func writeRun(w io.Writer, run *measure.Run, heading string, details func()) {
	fmt.Fprintf(w, "%s: %s\n%s\n", verdict(run), cmp.Or(run.Headline(), "nothing was measured"), heading)
	run.WriteChecks(w)
	fmt.Fprintln(w)
	details()
	writeNotExercised(w, run)
	fmt.Fprintln(w, verdict(run))
}

// writeNotExercised prints a line that lists the messages, events and checks that occurred in none of the runs, if
// there are any.
func writeNotExercised(w io.Writer, runs ...*measure.Run) {
	if names := measure.NotExercised(runs); len(names) > 0 {
		fmt.Fprintf(w, "not exercised: %s\n\n", strings.Join(names, ", "))
	}
}

// writeFigures prints a run's metrics (all of them, if none are named), its traffic, and its comparison with a baseline.
func writeFigures(w io.Writer, run *measure.Run, baseline []measure.Comparison, metrics ...measure.Metric) {
	run.WriteMetrics(w, metrics...)
	fmt.Fprintln(w)
	run.WriteTraffic(w)
	writeBaseline(w, baseline)
}

// writeBaseline prints a table for each comparison with the --baseline report.
func writeBaseline(w io.Writer, baseline []measure.Comparison) {
	for _, comparison := range baseline {
		comparison.Write(w)
	}
}

// Write prints the report of a smoke test. Target says what was tested.
func (t *Smoke) Write(w io.Writer, target string, run *measure.Run, baseline []measure.Comparison) {
	heading := fmt.Sprintf("%s\nThe host runs %s %s\nThe bots played over %s\nThe network and rate checks show the worst bot's figure.\n",
		target, t.Game.Schema.Name, cmp.Or(run.HostVersion, "(unknown version)"), strings.ToUpper(run.Carrier))
	writeRun(w, run, heading, func() {
		writeFigures(w, run, baseline, measure.Handshake, measure.RoundTrip, measure.Jitter, measure.LossDown, measure.LossUp,
			measure.LateInputs, measure.UpdateRate, measure.StateAge, measure.DownBytes, measure.TickTime, measure.Reconnects)
		if run.Spread != nil {
			run.WriteSpread(w)
			fmt.Fprintln(w)
		}
		if run.GeneratorLimited {
			fmt.Fprintf(w, "The load generator itself was the limit: its timers fired %.0f ms late at p99.\n\n", run.Metrics[measure.GeneratorLag])
		}
	})
}

// Write prints the report of a study that has been run. Its form depends on the study: the host's state if --at stopped
// the run, a summary of chaos testing, all figures of a single run, or a table of several runs.
func (s *Study) Write(w io.Writer) {
	first := s.Runs[0]
	ranked := s.Summary.Ranked != ""
	seeds := fmt.Sprint("seed ", first.Seed)
	if s.Seeds > 1 {
		seeds = fmt.Sprintf("seeds %d to %d", first.Seed, first.Seed+uint64(s.Seeds)-1)
	}
	singleRunTitle := fmt.Sprintf("sync %s, link %s, %s", first.Sync, first.Link, seeds)
	switch {
	case first.At != nil:
		fmt.Fprintln(w, s.heading(singleRunTitle))
		first.WriteState(w)
		return
	case s.Chaos != nil:
		fmt.Fprintln(w, s.verdict())
		s.writeChaos(w, seeds)
	case len(s.Runs) == 1 && !ranked:
		writeRun(w, first, s.heading(singleRunTitle), func() { writeFigures(w, first, s.Summary.Baseline) })
		return
	default:
		fmt.Fprintf(w, "%s\n%s\n", s.verdict(), s.heading(seeds))
		measure.WriteSweep(w, s.Runs, s.Summary.Ranked)
		s.writeFailures(w)
	}
	fmt.Fprintln(w)
	writeBaseline(w, s.Summary.Baseline)
	writeNotExercised(w, s.Runs...)
	s.writeConclusion(w)
}

// writeConclusion ends the report of several runs with the verdict. For a search with --best it also prints the
// winner's settings file, or, if nothing passed, the failed checks of the settings that came nearest.
func (s *Study) writeConclusion(w io.Writer) {
	if s.Summary.Ranked != "" && s.ranking.passed == 0 {
		fmt.Fprintf(w, "The nearest is %s:\n", s.ranking.top[0].Name())
		measure.WriteChecks(w, s.ranking.top.Failed())
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, s.verdict())
	if best := s.Summary.Best; best != nil {
		fmt.Fprintf(w, "\n%s", best.Config) // last, so that a script can cut it out
	}
}

// heading returns the first lines of a report: the scenario, the duration, a description of the runs such as their
// seeds, the overridden settings, and any notes.
func (s *Study) heading(description string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s, %v, %s", s.Game.title(s.Runs[0].Scenario, s.Runs[0].Difficulty), s.Jobs[0].Duration.Round(time.Millisecond), description)
	lists := s.Overrides.merged()
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		fmt.Fprintf(&b, ", %s %s", name, strings.Join(lists[name], "|"))
	}
	fmt.Fprintln(&b)
	s.writeNotes(&b)
	return b.String()
}

// writeNotes prints the notes that apply: how the trace file was read, that the runs were too short to measure, and how
// many combinations of settings were skipped as invalid.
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

// writeFailures prints each failed run's failed checks, and the command that repeats the run. To keep the report short,
// it explains one sync error in detail, for the first failed run only.
func (s *Study) writeFailures(w io.Writer) {
	errorsToExplain := 1
	for _, run := range s.Runs {
		checks := run.Checks
		if s.Summary.Ranked != "" {
			// A search is expected to have runs that miss the user's requirements, which are the last checks.
			checks = checks[:len(checks)-len(s.Requirements)]
		}
		if slices.ContainsFunc(checks, func(c measure.Check) bool { return !c.OK }) {
			fmt.Fprintf(w, "\n%s\n", run.Repeat)
			run.WriteFailures(w, errorsToExplain)
			errorsToExplain = 0
		}
	}
}

// writeChaos prints the report of a chaos test, in which each seed picks random settings and faults. It prints the
// totals, then each failure that was shrunk to a simpler run, and then the seeds of the other failures.
func (s *Study) writeChaos(w io.Writer, seedRange string) {
	const maxListed = 20
	var faults, recovering, slowestRecoveryMs int
	for i, job := range s.Jobs {
		faults += len(job.Faults)
		if job.spec.drawn.Recover {
			recovering++
			slowestRecoveryMs = max(slowestRecoveryMs, int(s.Runs[i].Metrics[measure.Recovery]))
		}
	}
	fmt.Fprintf(w, "chaos, %s; faults injected: %d\n", seedRange, faults)
	s.writeNotes(w)
	if recovering > 0 {
		fmt.Fprintf(w, "runs that had to recover within %d ms: %d; the slowest took %d ms\n", check.RecoveryLimit.Milliseconds(), recovering, slowestRecoveryMs)
	}
	if len(s.Jobs) == 1 {
		fmt.Fprintf(w, "\nthe seed drew this run, which is also what its output files show:\n%s\n", s.commandLine(s.Jobs[0].spec))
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

// verdict returns PASS or FAIL with a count of the runs. An ordinary study passes if every run passes. A search with
// --best passes if it has a winner, which the verdict then names.
func (s *Study) verdict() string {
	search, best := s.ranking, s.Summary.Best
	tally := fmt.Sprintf("%d of %d combinations pass every check", search.passed, search.tried)
	switch failed := len(slices.DeleteFunc(slices.Clone(s.Runs), (*measure.Run).OK)); {
	case s.Summary.Ranked == "" && failed == 0:
		return fmt.Sprintf("PASS: all %d runs", len(s.Runs))
	case s.Summary.Ranked == "":
		return fmt.Sprintf("FAIL: %d of %d runs", failed, len(s.Runs))
	case search.passed == 0:
		return "FAIL: " + tally
	case best == nil:
		return fmt.Sprintf("FAIL: %s, but none of them measured %s", tally, s.Summary.Ranked)
	}
	winner := fmt.Sprintf("PASS: %s\nThe best is %s: %s %s", tally, search.top[0].Name(), best.Metric, measure.FormatNumber(best.Value))
	if bytes, measured := search.top.Mean(measure.DownBytes); measured && best.Metric != measure.DownBytes {
		winner += fmt.Sprintf(" at %s B/s", measure.FormatNumber(bytes))
	}
	return winner
}
