package sim_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// buggyTest is a test file for a game with a bug. The second test gets the call that the failure of the first prints.
const buggyTest = `package main

import (
	"testing"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/sim"
	"ghostfire/snapshot/wire"
)

var _, _, _ = time.Second, snapshot.Settings{}, model.Setup{}

func withBug() snapshot.Game[Stick, Tank, Scores, Arena] {
	buggy := game
	buggy.CodeAvatar = func(c *wire.Coder, t *Tank) {
		t.SpeedY = 0
		codeTank(c, t)
	}
	return buggy
}

func TestBuggy(t *testing.T) { sim.Chaos(t, withBug(), hunt) }

func TestPasted(t *testing.T) {
	ctx, game, bot := t.Context(), withBug(), hunt
	result, err := CALL
	t.Fatal(result.Failure, err)
}
`

func TestChaosPrintsACommandAndACallThatRepeatTheFailure(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	t.Chdir("../example")
	dir := t.TempDir()
	source, overlay := filepath.Join(dir, "buggy_test.go"), filepath.Join(dir, "overlay.json")
	added, _ := filepath.Abs("buggy_test.go")
	replace, _ := json.Marshal(map[string]any{"Replace": map[string]string{added: source}})
	// run adds buggyTest to the example game, with the given call, and returns the output of a shell command.
	run := func(call, command string) string {
		for path, content := range map[string]string{overlay: string(replace), source: strings.Replace(buggyTest, "CALL", call, 1)} {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		output, _ := exec.CommandContext(t.Context(), "sh", "-c", command+" -vet=off -overlay "+overlay).CombinedOutput()
		return string(output)
	}
	const anyCall = "sim.Run(ctx, game, bot, sim.Config{})"
	output := run(anyCall, "GHOSTFIRE_CHAOS_SEED=77 go test -run TestBuggy")
	printed := regexp.MustCompile(`(?s)seed 77 fails.*(desync at tick [^\n]*).*(sim\.Run[^\n]*).*(GHOSTFIRE_CHAOS_SEED=[^\n]*)`).FindStringSubmatch(output)
	if printed == nil {
		t.Fatalf("got\n%s", output)
	}
	finding, call, command := printed[1], printed[2], printed[3]
	for _, again := range []string{run(anyCall, "cd / && "+command), run(call, "go test -run TestPasted")} {
		if !strings.Contains(again, finding) {
			t.Errorf("after\n%s\nthe repeat gives\n%s", output, again)
		}
	}
}
