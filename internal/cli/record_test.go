//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ghostfire/internal/testkit"
)

// runToEnd runs a command that must succeed.
func (h testHome) runToEnd(arguments string) {
	h.t.Helper()
	if p := h.start(arguments); p.exitCode() != 0 {
		h.t.Fatalf("%s:\n%s", arguments, &p.output)
	}
}

func TestAHostRecordsOnlyPlayAndKeepsItPrivate(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newTestHome(t)
	server := h.serve("--record host.jsonl")
	h.start("smoke --duration 2s --scenario swarm --invite-file " + servedInvite).exitCode() // a busy machine may fail the smoke test
	h.runToEnd("join --headless --watch --name ann --room idle --duration 1s --invite-file " + servedInvite)
	h.runToEnd("join --headless --bot --name bob --room playing --duration 2s --invite-file " + servedInvite)
	server.terminate()

	recording := h.read("host.jsonl")
	for text, want := range map[string]bool{
		`"smoke":true`:                          false,
		`"type":"frame","side":"host","room":1`: false,
		`"type":"frame","side":"host","room":2`: false,
		`"type":"frame","side":"host","room":3`: true,
		"ann joined":                            true,
	} {
		if strings.Contains(recording, text) != want {
			t.Errorf("the recording contains %s: got %v, want %v", text, !want, want)
		}
	}
	info, err := os.Stat(filepath.Join(h.path, "host.jsonl"))
	h.check(err)
	if info.Mode() != 0o600 {
		t.Errorf("the recording has mode %v", info.Mode())
	}
}

func TestAHostStopsRecordingAtItsLimitAndGoesOn(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newTestHome(t)
	for range 2 {
		server := h.serve("--record host.jsonl --record-limit 4kB")
		h.runToEnd("join --headless --bot --duration 2s --invite-file " + servedInvite)
		wantText(t, server.terminate(), "--record-limit")
	}
	paths, err := filepath.Glob(filepath.Join(h.path, "host*.jsonl"))
	h.check(err)
	total := 0
	for _, path := range paths {
		total += len(h.read(filepath.Base(path)))
	}
	if total < 2000 || total > 4000 {
		t.Errorf("the recordings take %d bytes", total)
	}
}

func TestServeKeepsTheLastRecordingEvenWithOverwrite(t *testing.T) {
	t.Parallel()
	h := newTestHome(t)
	crashed := h.start("serve --listen 127.0.0.1:0 --record host.jsonl --overwrite")
	crashed.await(`"message":"recording"`)
	h.check(crashed.command.Process.Kill())
	crashed.exitCode()
	left := h.read("host.jsonl")
	output := h.serve("--record host.jsonl --overwrite").terminate()
	if h.read("host.1.jsonl") != left || !strings.Contains(output, "host.1.jsonl") {
		t.Errorf("the recording of the crash was not kept, or the log does not say where:\n%s", output)
	}
}

func TestATraceWithNothingToMeasureNeverPasses(t *testing.T) {
	numberedRows := "ID,TRACK_ID,POSITION_X,POSITION_Y,FRAME\n"
	for row := range 120 {
		numberedRows += fmt.Sprintf("%d,%d,%d,%d,%d\n", row, row%3, 200+4*row, 200+100*(row%3), row/3)
	}
	line := "sim --trace-rate 10 --trace " + saved(t, "rows.csv", numberedRows)
	t.Run("ids that number the rows", func(t *testing.T) {
		wantText(t, refusal(t, line), "--trace-columns id=")
		wantText(t, command(t, line+" --trace-columns id=TRACK_ID", 0), "3 ids sampled at 10 Hz")
	})
	for name, line := range map[string]string{
		"a short trace":              "sim --trace " + lineTrace(t, 31),
		"a short run":                "sim --duration 500ms --trace " + lineTrace(t, 180),
		"motion only in the warm-up": "sim --trace " + saved(t, "early.csv", "tick,id,x,y\n0,a,200,200\n5,a,260,200\n10,a,320,200\n200,b,700,600\n"),
	} {
		t.Run(name, func(t *testing.T) { wantText(t, command(t, line, 1), "no position was compared") })
	}
}
