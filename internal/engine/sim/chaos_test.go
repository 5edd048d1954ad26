package sim

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/testgame"
)

var schema = testgame.Schema(45, 2)

func TestSeedsDrawEveryKindOfFaultAndEndThemBeforeTheCalm(t *testing.T) {
	kinds, game := map[measure.FaultKind]bool{}, testgame.Game(45, 2)
	game.DebugCommands = []string{"end"}
	schema := testgame.MustDefine(game)
	for seed := range uint64(500) {
		c := NewGenerator(seed, Constraints{Schema: schema}).Draw()
		if !slices.Equal(c.Args(), NewGenerator(seed, Constraints{Schema: schema}).Draw().Args()) || c.Faults.End() > c.Duration-RecoveryLimit {
			t.Fatalf("seed %d: %v", seed, c.Args())
		}
		for _, f := range c.Faults {
			kinds[f.Kind] = true
			if read, err := measure.ParseFault(f.String()); err != nil || read != f || f.Client > c.Clients {
				t.Fatalf("seed %d: %v reads as %v: %v", seed, f, read, err)
			}
		}
	}
	// All but a corruption, which fails a run by design.
	if len(kinds) != 14 || kinds[measure.FaultCorrupt] {
		t.Errorf("drew %v", kinds)
	}
}

func TestWhatIsGivenIsNotDrawn(t *testing.T) {
	given := Constraints{Schema: schema, Sync: true, Settings: true, Link: true, Scenario: "swarm", Watch: true, Clients: 2, Duration: time.Minute}
	for seed := range uint64(100) {
		for _, arg := range NewGenerator(seed, given).Draw().Args() {
			if strings.HasPrefix(arg, "--") && arg != "--fault" && arg != "--require" || strings.HasPrefix(arg, "link") {
				t.Fatalf("seed %d drew %s", seed, arg)
			}
		}
	}
}

// The bug shows 2 s after a stall of over a second, if there is a second client.
func TestAFailureShrinksToWhatCausesIt(t *testing.T) {
	try := func(c Case) *measure.Run {
		run := &measure.Run{}
		for _, f := range c.Faults {
			if f.Kind == measure.FaultStall && f.Length > time.Second && c.Duration > f.At+2*time.Second && c.Clients > 1 {
				run.Checks, run.Findings = []measure.Check{{Metric: measure.Suspects}}, []check.Finding{{Class: check.Suspect, Field: "health"}}
			}
		}
		return run
	}
	c := Case{Sync: "mobile", Settings: map[string]string{"codec": "float"}, Link: "bad", Clients: 4, Duration: 20 * time.Second, Recover: true}
	for _, text := range []string{"outage@1s+2s", "stall@3s+5s", "link@2s+9s=awful", "reconnect@9s"} {
		f, err := measure.ParseFault(text)
		if err != nil {
			t.Fatal(err)
		}
		c.Faults = append(c.Faults, f)
	}
	shrunk, _ := Shrink(c, try(c), try)
	if got, want := strings.Join(shrunk.Args(), " "), "--link lan --clients 2 --duration 6s --fault stall@3s+1.25s"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
