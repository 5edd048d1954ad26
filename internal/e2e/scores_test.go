//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ghostfire/internal/server/scores"
)

func TestARunIsSummedUpAndKept(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	ada.run("scores").wantOK(t, "No scores yet")
	game := ada.play("--difficulty", "easy", "--seed", "1", "--duration", "10s")
	game.wantExit(0)

	var kept struct{ Scores scores.Table }
	must(t, json.Unmarshal([]byte(ada.run("scores", "--json").stdout), &kept))
	if len(kept.Scores) != 1 {
		t.Fatalf("the table is %v, after:\n%s", kept.Scores, game.Text())
	}
	run := kept.Scores[0]
	wantText(t, game.Text(), fmt.Sprintf("Stopped at sector 1 on easy: score %d, time 0:%02d, rank 1 on the host", run.Score, run.Seconds))
	ada.run("scores").wantOK(t, "campaign on easy", "ada, bot [bot]")
	ada.run("scores", "--difficulty", "hard").wantOK(t, "No scores yet")
}

func TestScoresOfANewerVersionStopNoGame(t *testing.T) {
	t.Parallel()
	ada := newUser(t, "ada")
	folder := filepath.Join(ada.home, "state", "ghostfire")
	must(t, os.MkdirAll(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, scores.FileName), []byte(`{"format":"ghostfire-scores","version":9}`), 0o600))
	game := ada.play("--duration", "100ms")
	game.wantExit(0, "Stopped at sector 1 on normal")
	wantText(t, strings.ReplaceAll(game.Text(), "\n", ""), "scores cannot be saved")
	ada.run("scores").wantError(t, 2, "is of version 9", "upgrade")
}
