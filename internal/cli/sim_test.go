package cli_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ghostfire/internal/cli"
	"ghostfire/internal/engine/measure"
)

// command runs a command line in this process. No argument has a space in it.
func command(t *testing.T, line string, wantCode int) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := cli.Main(strings.Fields(line), strings.NewReader(""), &stdout, &stderr); code != wantCode {
		t.Fatalf("%s: the exit code is %d, not %d:\n%s%s", line, code, wantCode, &stdout, &stderr)
	}
	return stdout.String()
}

// refusal returns the error of a command line that is bad input.
func refusal(t *testing.T, line string) string {
	t.Helper()
	var result struct{ Error string }
	if err := json.Unmarshal([]byte(command(t, line+" --json", 2)), &result); err != nil {
		t.Fatal(err)
	}
	return result.Error
}

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("no %q in:\n%s", text, got)
		}
	}
}

func runsOf(t *testing.T, line string) []*measure.Run {
	t.Helper()
	var result struct{ Runs []*measure.Run }
	if err := json.Unmarshal([]byte(command(t, line+" --json", 0)), &result); err != nil {
		t.Fatal(err)
	}
	return result.Runs
}

func TestChaosDrawsOnlyWhatIsNotGiven(t *testing.T) {
	scenarios := map[string]bool{}
	for _, run := range runsOf(t, "sim --chaos --seeds 6 --sync mobile --clients 1") {
		scenarios[run.Scenario] = true
		if run.Sync != "mobile" || run.Metrics[measure.Clients] != 1 {
			t.Errorf("seed %d ran %s with %v clients", run.Seed, run.Sync, run.Metrics[measure.Clients])
		}
	}
	if len(scenarios) < 2 {
		t.Errorf("all seeds drew %v", scenarios)
	}
}

func TestAChaosFailureIsPrintedAsAPlainCommandThatRepeatsIt(t *testing.T) {
	story := command(t, "sim --chaos --seeds 3 --link lan --fault corrupt@3s", 1)
	plain := regexp.MustCompile(`(?m)shrunk:\nghostfire (sim .*)$`).FindStringSubmatch(story)
	finding := regexp.MustCompile(`(?m)^desync at tick .*$`).FindString(story)
	if plain == nil || finding == "" || strings.Contains(plain[1], "--chaos") || !strings.Contains(plain[1], "--clients 1") {
		t.Fatalf("got\n%s", story)
	}
	if again := command(t, strings.ReplaceAll(plain[1], "'", ""), 1); !strings.Contains(again, finding) {
		t.Errorf("no %q in\n%s", finding, again)
	}
}

func TestWhichRunsAreRepeated(t *testing.T) {
	for flags, want := range map[string]int{"": 1, "--seeds 17": 2, "--seeds 3 --twice": 3} {
		repeated := 0
		for _, run := range runsOf(t, "sim --duration 2s --entities 3 "+flags) {
			if slices.ContainsFunc(run.Checks, func(c measure.Check) bool { return c.Check == "divergences==0" }) {
				repeated++
			}
		}
		if repeated != want {
			t.Errorf("%q repeats %d runs, not %d", flags, repeated, want)
		}
	}
}

func TestReplayCheckFailsOnlyWithASuspect(t *testing.T) {
	for faults, code := range map[string]int{"": 0, "--fault lose-spawn@2s": 0, "--fault corrupt@2s": 1} {
		path := filepath.Join(t.TempDir(), "run.jsonl")
		command(t, "sim --duration 4s --record "+path+" "+faults, code)
		if text := command(t, "replay --check "+path, code); strings.Contains(text, "max_health") != (code == 1) {
			t.Errorf("with %q:\n%s", faults, text)
		}
	}
}

func TestChaosLeavesTimeToRecover(t *testing.T) {
	command(t, "sim --chaos --duration 5s", 2)
	if text := command(t, "sim --chaos --seeds 2 --entities 3 --fault outage@30s+1s", 0); !strings.Contains(text, "within 6000 ms: 2;") {
		t.Errorf("got\n%s", text)
	}
}
