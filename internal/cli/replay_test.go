package cli_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// lineTrace writes a trace in which one entity, "a", flies straight, and returns its path.
func lineTrace(t *testing.T, ticks int) string {
	var csv strings.Builder
	csv.WriteString("tick,id,x,y\n")
	for tick := range ticks + 1 {
		fmt.Fprintf(&csv, "%d,a,%d,300\n", tick, 200+8*tick)
	}
	return saved(t, "line.csv", csv.String())
}

var firstFinding = regexp.MustCompile(`(?s)\ndesync at tick .*?\n\n`)

func TestSimAndReplayReportAFindingAtTheSameTicks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	finding := firstFinding.FindString(command(t, "sim --fault corrupt@5s --duration 8s --record "+path, 1))
	wantText(t, finding, "the host's; the client first shows it in its view of tick 229", "healed at tick 232,")
	wantText(t, "\n"+command(t, "replay --check "+path, 1), finding)
	wantText(t, command(t, "replay --at 5s "+path, 0), "tick 225 (5.00 s)", "desync    tick 226: ", "(the host's tick; the client shows it from tick 229)")
	wantText(t, refusal(t, "replay --at soon "+path), "give a tick, as in 225, or a time")
}

func TestATraceKeepsItsOwnTimesAndIDs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	// On this link it takes a second to join.
	simulated := command(t, "sim --link bad --fault corrupt@2s --trace "+lineTrace(t, 180)+" --record "+path, 1)
	for _, text := range []string{simulated, command(t, "replay --check "+path, 1)} {
		wantText(t, text, "desync at tick 90 (2.0", `id in the trace is "a"`)
	}
	wantText(t, command(t, "replay --at 91 "+path, 0), `suspect   entity 1 (marker) [trace id "a"] max_health`)
	wantText(t, command(t, "replay --at 90 "+path, 0), "see tick 91")
}
