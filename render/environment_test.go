package render

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"testing/synctest"
)

// The libraries read the environment as they start, so this takes a process of its own.
func TestTheHostsEnvironmentDoesNotReachAGuest(t *testing.T) {
	const wantedSum = "WANTED_SUM"
	var sum string
	synctest.Test(t, func(t *testing.T) {
		g, game := newGuest(t, link{mute: true}, standard), swarmGame()
		game.scene.Notice = "Жанна and Zoé"
		g.play(t, game)
		sum = fmt.Sprintf("%x", sha256.Sum256([]byte(g.output())))
	})
	if want := os.Getenv(wantedSum); want != "" {
		if sum != want {
			t.Error("the guest was sent other bytes")
		}
		return
	}
	host := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	host.Env = append(os.Environ(), wantedSum+"="+sum,
		"RUNEWIDTH_EASTASIAN=1", "LANG=ja_JP.eucJP", "LC_ALL=ja_JP.eucJP", "TERM=vt100", "NO_COLOR=1",
		"COLORTERM=truecolor", "TCELL_TRUECOLOR=disable", "TCELL_ALTSCREEN=disable", "COLUMNS=50", "LINES=15")
	if output, err := host.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}
