package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ghostfire/internal/cli"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/shooter/checks"
)

// command runs a command line in this process, checks its exit code, and returns its stdout. No argument may contain a space.
func command(t *testing.T, line string, wantCode int) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := cli.Main(strings.Fields(line), strings.NewReader(""), &stdout, &stderr); code != wantCode {
		t.Fatalf("%s: the exit code is %d, not %d:\n%s%s", line, code, wantCode, &stdout, &stderr)
	}
	return stdout.String()
}

// refusal runs a command line that must exit 2, and returns its error message.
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

// runsOf runs a command line that must pass, and returns the runs of its JSON report.
func runsOf(t *testing.T, line string) []*measure.Run {
	t.Helper()
	var result struct{ Runs []*measure.Run }
	if err := json.Unmarshal([]byte(command(t, line+" --json", 0)), &result); err != nil {
		t.Fatal(err)
	}
	return result.Runs
}

func TestChaosDrawsOnlyWhatIsNotGiven(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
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
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	output := command(t, "sim --chaos --seeds 3 --link lan --fault corrupt@3s", 1)
	plain := regexp.MustCompile(`(?m)shrunk:\nghostfire (sim .*)$`).FindStringSubmatch(output)
	finding := regexp.MustCompile(`(?m)^desync at tick .*$`).FindString(output)
	if plain == nil || finding == "" || strings.Contains(plain[1], "--chaos") || !strings.Contains(plain[1], "--clients 1") {
		t.Fatalf("got\n%s", output)
	}
	if again := command(t, strings.ReplaceAll(plain[1], "'", ""), 1); !strings.Contains(again, finding) {
		t.Errorf("no %q in\n%s", finding, again)
	}
}

func TestWhichRunsAreRunTwice(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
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
		if text := command(t, "replay --check "+path, code); strings.Contains(text, "field max_health") != (code == 1) {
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

func TestAReportNamesItsDifficulty(t *testing.T) {
	for flags, want := range map[string]string{
		"":                                      "swarm ",
		"--scenario boss":                       "boss normal",
		"--scenario campaign --difficulty hard": "campaign hard",
		"--difficulty easy":                     "campaign easy",
	} {
		run := runsOf(t, "sim --duration 2s "+flags)[0]
		if got := run.Scenario + " " + run.Difficulty; got != want {
			t.Errorf("%q ran %q, not %q", flags, got, want)
		}
		if run.Scenario == "campaign" && run.Metrics[checks.Sector] != 1 {
			t.Errorf("%q reached sector %v", flags, run.Metrics[checks.Sector])
		}
	}
}

func TestADifficultyThatCannotApplyIsRefused(t *testing.T) {
	for _, line := range []string{
		"sim --scenario swarm --difficulty normal", "sim --entities 5 --difficulty hard", "sim --difficulty brutal", "sim --difficulty=",
		"sim --trace ../../docs/sample-trace.csv --difficulty easy", "smoke --scenario tour --difficulty easy",
	} {
		if output := command(t, line+" --json", 2); !strings.Contains(output, "--difficulty") {
			t.Errorf("%s does not name the flag: %s", line, output)
		}
	}
}

func TestTheDifficultyReachesTheWorldTheRecordingAndTheLog(t *testing.T) {
	recording, log := filepath.Join(t.TempDir(), "run.jsonl"), filepath.Join(t.TempDir(), "log")
	t.Setenv("GHOSTFIRE_DIFFICULTY", "hard")
	command(t, "sim --duration 1s --log-level debug --record "+recording+" --log-file "+log, 0)
	for mark, path := range map[string]string{`"type":"header"`: recording, `"spares"`: recording, "room opened": log} {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		found := false
		for line := range strings.Lines(string(content)) {
			found = found || strings.Contains(line, mark) && strings.Contains(line, `"difficulty":"hard"`)
		}
		if !found {
			t.Errorf("no line with %s has the difficulty", mark)
		}
	}
}

func TestChaosDrawsADifficultyUnlessOneIsGiven(t *testing.T) {
	const chaos = "sim --chaos --seeds 6 --clients 1 --duration 8s --link lan "
	drawn := map[string]bool{}
	for _, run := range runsOf(t, chaos+"--scenario boss") {
		drawn[run.Difficulty] = true
	}
	if len(drawn) < 2 {
		t.Errorf("all seeds drew %v", drawn)
	}
	for _, run := range runsOf(t, chaos+"--difficulty easy") {
		if run.Difficulty != "easy" {
			t.Errorf("seed %d ran %s on %q", run.Seed, run.Scenario, run.Difficulty)
		}
	}
}
