//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ghostfire/internal/e2e/vterm"
	"ghostfire/internal/scores"
	"ghostfire/internal/testkit"
)

func TestTwoPlayersStartPauseAndTalk(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada, invite := newUser(t, "ada").host("--difficulty", "easy")
	bob := newUser(t, "bob").play("join", invite)
	bob.await(`(?s)Difficulty: easy.*ada +not ready.*Press Enter`)
	bob.Type("\r")
	bob.await("Waiting for ada")
	ada.await("bob +READY")
	ada.Type("\r")
	bob.await("GET READY")
	bob.await("Space stop")

	bob.Type("?")
	bob.await("RULES")
	ada.await("bob paused the game")
	ada.Type("t")
	ada.Type("\x1b[200~qy \x1b]0;title\a世界\x1b[201~\r")
	ada.await("ada: qy 世界")
	bob.Type("p")
	bob.await("(?s)GET READY.*ada: qy 世界")
}

func TestAHeadlessPlayerKeepsNobodyWaiting(t *testing.T) {
	t.Parallel()
	ada, invite := newUser(t, "ada").host()
	newUser(t, "bob").play("join", invite, "--headless")
	ada.await("bob +READY")
	ada.Type("\r")
	ada.await("GET READY")
}

func TestTheNetworkPanelChangesTheLinkAndTheProfileDuringPlay(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada := newUser(t, "ada").play("--scenario", "swarm", "--entities", "5")
	ada.await("Space stop")
	ada.Type("\t\t")
	ada.await("(?s)sync predictive.*link: none")
	ada.Type("gg")
	ada.await(`(?s)ping +1\d\d ms.*link: 4g`)
	ada.Type("o")
	ada.await("sync naive")
	ada.Type("\t\tm")
	ada.await("(?s)×.*marks: on")
	ada.Type("p") // the keys still reach the host
	ada.await("You paused the game")
	ada.Type("qy")
	ada.wantExit(0)
}

func TestKeyReleasesAreRequestedOnlyOnALocalTerminal(t *testing.T) {
	t.Parallel()
	for connection, want := range map[string]bool{"": true, "127.0.0.1 50000 127.0.0.1 22": false} {
		w := newUser(t, "ada", "SSH_CONNECTION="+connection).play()
		w.await("Q quit")
		w.With(func(s *vterm.Screen) {
			if asked := bytes.Contains(s.Output, []byte("\x1b[>31u")); asked != want {
				t.Errorf("with SSH_CONNECTION=%q, asked for releases: %v", connection, asked)
			}
		})
		w.Type("qy")
		w.wantExit(0)
	}
}

func TestAFinishedRunIsSummarizedAndItsScoreSaved(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	ada := newUser(t, "ada")
	ada.run("scores").wantOK(t, "No scores yet")
	game := ada.play("--difficulty", "easy", "--seed", "1", "--duration", "10s")
	game.wantExit(0)

	var saved struct{ Scores scores.Table }
	must(t, json.Unmarshal([]byte(ada.run("scores", "--json").stdout), &saved))
	if len(saved.Scores) != 1 {
		t.Fatalf("the table is %v, after:\n%s", saved.Scores, game.Text())
	}
	run := saved.Scores[0]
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
	ada.run("scores").wantError(t, 2, "has version 9", "upgrade")
}
