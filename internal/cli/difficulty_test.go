package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ghostfire/internal/shooter/checks"
)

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
		if said := command(t, line+" --json", 2); !strings.Contains(said, "--difficulty") {
			t.Errorf("%s does not name the flag: %s", line, said)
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
