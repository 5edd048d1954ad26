package cli_test

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ghostfire/internal/engine/measure"
)

const sampleTrace = "sim --trace ../../docs/sample-trace.csv"

// saved writes a temporary file and returns its path.
func saved(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func sameFigures(a, b *measure.Run) bool {
	delete(a.Metrics, measure.Speedup)
	delete(b.Metrics, measure.Speedup)
	return maps.Equal(a.Metrics, b.Metrics)
}

func TestTheWinningSettingsReproduceTheWinningFigures(t *testing.T) {
	const game = "sim --duration 3s --entities 5"
	for _, profile := range []string{"naive", "classic", "buffered", "mobile", "predictive"} {
		search := game + " --sync " + profile + " --update-rate 10,20,45 --threshold 0,0.5 --require update_rate_hz<30 --best view_error_px_mean"
		var result measure.Report
		if err := json.Unmarshal([]byte(command(t, search+" --json", 0)), &result); err != nil {
			t.Fatal(err)
		}
		if len(result.Runs) != 6 || !result.OK || !strings.HasSuffix(command(t, search, 0), result.Best.Config) {
			t.Fatalf("%s: got %+v", profile, result)
		}
		again := runsOf(t, game+" --config "+saved(t, "best.toml", result.Best.Config))[0]
		if winner := result.Runs[result.Best.Run]; !winner.OK() || !sameFigures(winner, again) {
			t.Errorf("%s won with %v, and its table gives %v", profile, winner.Metrics, again.Metrics)
		}
	}
}

func TestASearchWithNoWinner(t *testing.T) {
	command(t, sampleTrace+" --update-rate 10,20 --require down_bytes_per_s<9 --best view_error_px_mean", 1)
	command(t, sampleTrace+" --best input_delay_ms", 1)
	command(t, sampleTrace+" --best error", 2)
	wantText(t, refusal(t, sampleTrace+" --link lan,bad --best view_error_px_mean"), "one link")
	command(t, "smoke --update-rate 10,20", 2)
}

func TestAFailureInASweepIsRepeatedWithItsOwnValues(t *testing.T) {
	config := saved(t, "lists.toml", "[network]\nthreshold = [0, 2]\n")
	output := command(t, sampleTrace+" --update-rate 10,45 --require update_rate_hz<30 --config "+config, 1)
	repeat := regexp.MustCompile(`(?m)^ghostfire (sim .*)$`).FindStringSubmatch(output)
	if again := command(t, strings.ReplaceAll(repeat[1], "'", ""), 1); !strings.Contains(again, "seed 1, threshold 0, update_rate 45\n") {
		t.Errorf("got\n%s", again)
	}
}

func TestPlotsShowFaultsOrTheTradeOff(t *testing.T) {
	for flags, want := range map[string]string{"--fault outage@2s+1s": "outage@2s+1s", "--update-rate 10,45": "Error against bytes"} {
		path := filepath.Join(t.TempDir(), "plot.svg")
		command(t, sampleTrace+" --plot "+path+" "+flags, 0)
		if svg, err := os.ReadFile(path); err != nil || !strings.Contains(string(svg), want) {
			t.Errorf("%s: no %q, %v", flags, want, err)
		}
	}
}

func TestTheKindsOfMessageAddUpToTheBytes(t *testing.T) {
	run := runsOf(t, "sim --scenario tour --duration 6s")[0]
	for metric, kinds := range map[measure.Metric]map[string]float64{measure.DownBytes: run.Traffic.Down, measure.UpBytes: run.Traffic.Up} {
		total := 0.0
		for _, rate := range kinds {
			total += rate
		}
		if math.Abs(total-run.Metrics[metric]) > 0.01 {
			t.Errorf("%s is %v, and its kinds are %v", metric, run.Metrics[metric], kinds)
		}
	}
	// Each message is padded to a whole byte, and a second has fewer than 60 of them.
	padding := run.Traffic.Down[measure.Overhead] - (run.Metrics[measure.DownBytes] - run.Metrics[measure.DownPayload])
	if padding < -0.01 || padding > 60 {
		t.Errorf("%v B/s of the payload belong to no kind of message", padding)
	}
}

func TestATracesReportLeavesOutTheGame(t *testing.T) {
	text := command(t, sampleTrace+" --require corrections==0", 0)
	if regexp.MustCompile(`missing_message_kinds|hits|misfires|boss_phases`).MatchString(text) || !strings.Contains(text, "3 ids sampled at 15 Hz") {
		t.Errorf("got\n%s", text)
	}
}

func TestABaselineShowsWhatASettingDid(t *testing.T) {
	const seeds = sampleTrace + " --seeds 3"
	before := saved(t, "before.json", command(t, seeds+" --json", 0))
	moved := regexp.MustCompile(`(?m)^(\w+) .*\*$`)
	if text := command(t, seeds+" --baseline "+before, 0); moved.MatchString(text) {
		t.Errorf("with no change:\n%s", text)
	}
	if text := command(t, seeds+" --update-rate 10 --baseline "+before, 0); !strings.HasPrefix(moved.FindString(text), "down_bytes_per_s") {
		t.Errorf("at 10 Hz:\n%s", text)
	}
}

func TestFlagsOverrideTheWinningSettings(t *testing.T) {
	var result measure.Report
	if err := json.Unmarshal([]byte(command(t, sampleTrace+" --update-rate 15 --best view_error_px_mean --json", 0)), &result); err != nil {
		t.Fatal(err)
	}
	config := saved(t, "best.toml", result.Best.Config)
	winner := sampleTrace + " --config " + config
	for _, run := range runsOf(t, winner+" --sync buffered --update-rate 5,30") {
		if run.Settings["far_rate"] != run.Settings["update_rate"] {
			t.Errorf("far_rate does not follow in %v", run.Settings)
		}
	}
	if got := runsOf(t, winner+" --smoothing interpolate --prediction=false")[0].Settings; got["look_ahead"] != false || got["update_rate"] != 15.0 {
		t.Errorf("got %v", got)
	}
	wantText(t, refusal(t, winner+" --far-rate 30"), "(update_rate is set in ", "best.toml)")
	wantText(t, refusal(t, sampleTrace+" --far-rate 1,5,15"), "nothing is far from a watcher")
}

func TestANoBreakSpaceInAFileIsNamed(t *testing.T) {
	for _, line := range []string{"update_rate\u00a0= 15", "\u00a0update_rate = 15", "update_rate =\u00a015"} {
		wantText(t, refusal(t, "sim --config "+saved(t, "pasted.toml", "[network]\n"+line+"\n")), "line 2, ", "U+00A0")
	}
}

func TestARunWithoutFiguresSaysWhy(t *testing.T) {
	const why = "first second is left out"
	short := "sim --trace " + lineTrace(t, 31)
	wantText(t, command(t, short, 1), why)
	wantText(t, command(t, short+" --best view_error_px_mean", 1), why)
	if text := command(t, "sim --trace "+lineTrace(t, 80), 0); strings.Contains(text, why) {
		t.Errorf("got\n%s", text)
	}
}
