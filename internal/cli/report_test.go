package cli_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ghostfire/internal/engine/measure"
)

// reportOf runs a command line, checks its exit code, and returns its JSON report.
func reportOf(t *testing.T, line string, wantCode int) (report measure.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(command(t, line+" --json", wantCode)), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestAtStopsTheSameRun(t *testing.T) {
	for _, line := range []string{"sim --entities 3 --duration 4s --fault corrupt@2s", "sim --chaos --seed 5 --entities 3 --sync predictive --fault corrupt@2s"} {
		want := reportOf(t, line, 1).Runs[0].Desyncs[0]
		tick := want.Tick + 5
		run := reportOf(t, fmt.Sprint(line, " --at ", tick), 0).Runs[0]
		if run.At.Tick != tick || len(run.Desyncs) == 0 || run.Desyncs[0].Seconds != want.Seconds || run.Desyncs[0].String() != want.String() {
			t.Fatalf("%s: got %+v on tick %d, want %v", line, run.Desyncs, run.At.Tick, want)
		}
		difference := fmt.Sprintf("  entity %d, field %s: host %s, client %s", want.Entity, want.Field, want.Host, want.Shown)
		wantText(t, command(t, fmt.Sprint(line, " --at ", tick), 0), fmt.Sprint("host on tick ", tick), difference, "datagram #", " at (")
	}
}

func TestAtFollowsOneEntity(t *testing.T) {
	state := reportOf(t, "sim --entities 3 --duration 1000h --at 2s --entity 3", 0).Runs[0].At
	if state.Tick != 90 || len(state.Entities) != 1 || len(state.Clients) != 2 {
		t.Fatalf("got %+v", state)
	}
	// The entity's path is precomputed, so its last sample is for a later tick.
	notes := state.Clients[0].Messages
	wantText(t, fmt.Sprint(notes), "entity 3 at (", " on tick 1")
	if strings.Contains(fmt.Sprint(notes), "entity 1") {
		t.Errorf("got %v", notes)
	}
}

func TestAtCountsATimeFromTheStartOfTheRun(t *testing.T) {
	tickAt := func(time string) int {
		return int(reportOf(t, "sim --entities 3 --fault wrap@3s --at "+time, 0).Runs[0].At.Tick)
	}
	if first, second := tickAt("1s"), tickAt("2s"); first < 1000 || second != first+45 {
		t.Errorf("1s is tick %d, and 2s is tick %d", first, second)
	}
}

func TestAtRefusesWhatItCannotShow(t *testing.T) {
	for flags, want := range map[string]string{
		"--at 3s": "tick 135 is not in the run", "--at 2": "which starts on tick", "--at soon": "give a tick", "--at 9 --seeds 2": "takes one run", "--at 9 --twice": "no effect",
	} {
		wantText(t, refusal(t, "sim --entities 3 --duration 1s "+flags), want)
	}
}

func TestAReportStartsAndEndsWithItsVerdict(t *testing.T) {
	for flags, code := range map[string]int{"": 0, "--fault corrupt@1s": 1, "--seeds 2": 0, "--seeds 2 --require rtt_ms<1": 1} {
		lines := strings.Split(strings.TrimSpace(command(t, "sim --entities 3 --duration 2s "+flags, code)), "\n")
		if verdict := []string{"PASS", "FAIL"}[code]; !strings.HasPrefix(lines[0], verdict+": ") || !strings.HasPrefix(lines[len(lines)-1], verdict) {
			t.Errorf("%q prints\n%s", flags, strings.Join(lines, "\n"))
		}
	}
}

func TestAReportNamesWhatNoRunExercised(t *testing.T) {
	const line = "sim --entities 3 --duration 3s --link lan,bad --fault reconnect@1s"
	report := reportOf(t, line, 0)
	if all := report.NotExercised; !slices.Contains(all, "resync") || !slices.Contains(all, "request") || !slices.Contains(all, "convergence check") || slices.Contains(all, "reconnect") || slices.Contains(all, "motion") {
		t.Errorf("got %q", all)
	}
	if !slices.Contains(report.Runs[0].NotExercised, "lost update") || slices.Contains(report.NotExercised, "lost update") {
		t.Errorf("the first run has %q, and the report %q", report.Runs[0].NotExercised, report.NotExercised)
	}
	wantText(t, command(t, line, 0), "\nnot exercised: "+strings.Join(report.NotExercised, ", ")+"\n")
}
