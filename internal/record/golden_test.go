package record_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"ghostfire/internal/cli"
)

var update = flag.Bool("update", false, "rewrite the golden files in testdata")

const (
	// releasedSim was written by a released program, with "sim " + simFlags.
	releasedSim  = "../record/testdata/v1-sim.jsonl.gz"
	simFlags     = "--entities 12 --duration 13s --link bad --fault corrupt@5s"
	releasedPair = "../record/testdata/v1-killed-host.jsonl.gz ../record/testdata/v1-guest.jsonl"
)

// ghostfire runs a command line and returns its stdout.
func ghostfire(t *testing.T, line string, wantCode int) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := cli.Main(strings.Fields(line), strings.NewReader(""), &stdout, &stderr); code != wantCode {
		t.Fatalf("%s: got exit code %d, want %d:\n%s%s", line, code, wantCode, &stdout, &stderr)
	}
	return stdout.String()
}

// wantGolden compares text with a file in testdata, or rewrites the file under -update.
func wantGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("%s differs (%v); if that is intended, run go test ./internal/record -update and read the diff. Got:\n%s", path, err, got)
	}
}

// prose matches the JSON fields that hold sentences for people, which may be reworded.
var prose = regexp.MustCompile(`"(text|why|cause|reason|healed_by|program)":"(\\.|[^"\\])*"`)

func withoutProse(jsonText []byte) []byte { return prose.ReplaceAll(jsonText, []byte(`"$1":""`)) }

func TestASeededSimWritesTheGoldenRecording(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the golden file was saved on amd64, and other CPUs round floating point differently")
	}
	path := filepath.Join(t.TempDir(), "run.jsonl")
	ghostfire(t, "sim "+simFlags+" --record "+path, 1)
	recording, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	// Frames are too large to keep, so only their hash is compared.
	var got bytes.Buffer
	frames := sha256.New()
	for line := range bytes.Lines(recording) {
		if bytes.HasPrefix(line, []byte(`{"type":"frame"`)) {
			frames.Write(line)
		} else {
			got.Write(withoutProse(line))
		}
	}
	wantGolden(t, "recording.golden", fmt.Sprintf("%sframes: %x\n", &got, frames.Sum(nil)))
}

func TestReplayPrintsTheGoldenOutputForReleasedRecordings(t *testing.T) {
	var got bytes.Buffer
	for _, c := range []struct {
		files     string
		checkCode int
		ticks     []int
	}{
		{releasedSim, 1, []int{100, 232, 241}},
		{releasedSim + " --client bot-2", 0, []int{580}},
		{releasedPair, 0, []int{250}},
	} {
		got.Write(withoutProse([]byte(ghostfire(t, "replay --json --check "+c.files, c.checkCode))))
		for _, tick := range c.ticks {
			line := fmt.Sprintf("replay --at %d %s", tick, c.files)
			printed := withoutProse([]byte(ghostfire(t, line+" --json", 0)))
			var fields struct{ Comparison json.RawMessage }
			if err := json.Unmarshal(printed, &fields); err != nil {
				t.Fatal(err)
			}
			fmt.Fprintf(&got, "\n%s\nJSON: %x\n%s\n", line, sha256.Sum256(printed), fields.Comparison)
			// The text has a title, the two panes, which package render tests, and the notes.
			parts := strings.Split(ghostfire(t, line, 0), "\n\n")
			fmt.Fprintf(&got, "%s\n%s", parts[0], parts[len(parts)-1])
		}
	}
	wantGolden(t, "replay.golden", got.String())
}
