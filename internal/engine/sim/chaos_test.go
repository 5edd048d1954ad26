package sim

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/testgame"
	"ghostfire/snapshot/model"
)

var schema = testgame.Schema(45, 2)

// firstCase returns the first case that a seed draws.
func firstCase(seed uint64, given Constraints) Case {
	c, _ := Draw(seed, given, func(Case) error { return nil })
	return c
}

func TestSeedsDrawEveryFaultKindAndLeaveTimeToRecover(t *testing.T) {
	kinds, game := map[measure.FaultKind]bool{}, testgame.Game(45, 2)
	game.DebugCommands = []string{"end"}
	schema := testgame.MustDefine(game)
	for seed := range uint64(500) {
		c := firstCase(seed, Constraints{Schema: schema})
		if !slices.Equal(c.Args(), firstCase(seed, Constraints{Schema: schema}).Args()) || c.Faults.End() > c.Duration-check.RecoveryLimit {
			t.Fatalf("seed %d: %v", seed, c.Args())
		}
		for _, f := range c.Faults {
			kinds[f.Kind] = true
			if read, err := measure.ParseFault(f.String()); err != nil || read != f || f.Client > c.Clients {
				t.Fatalf("seed %d: %v parses as %v: %v", seed, f, read, err)
			}
		}
	}
	// Every kind is drawn except FaultCorrupt, which fails a run by design.
	if len(kinds) != 17 || kinds[measure.FaultCorrupt] {
		t.Errorf("drew %v", kinds)
	}
}

func TestGivenFlagsAreNotDrawn(t *testing.T) {
	given := Constraints{Schema: schema, Sync: true, Settings: true, Link: true, Scenario: "swarm", Watch: true, Clients: 2, Duration: time.Minute}
	for seed := range uint64(100) {
		for _, arg := range firstCase(seed, given).Args() {
			if strings.HasPrefix(arg, "--") && arg != "--fault" && arg != "--require" || strings.HasPrefix(arg, "link") {
				t.Fatalf("seed %d drew %s", seed, arg)
			}
		}
	}
}

// The fake bug appears 2 s after a stall of over a second, and only if there is a second client.
func TestShrinkKeepsOnlyTheCauseOfAFailure(t *testing.T) {
	try := func(c Case) (*measure.Run, error) {
		run := &measure.Run{}
		for _, f := range c.Faults {
			if f.Kind == measure.FaultStall && f.Length > time.Second && c.Duration > f.At+2*time.Second && c.Clients > 1 {
				run.Checks, run.Findings = []measure.Check{{Metric: measure.Suspects}}, []check.Finding{{Class: check.Suspect, Field: "health"}}
			}
		}
		return run, nil
	}
	c := Case{Sync: "mobile", Settings: map[string]string{"codec": "float"}, Link: "bad", Clients: 4, Duration: 20 * time.Second, Recover: true}
	for _, text := range []string{"outage@1s+2s", "stall@3s+5s", "link@2s+9s=awful", "reconnect@9s"} {
		f, err := measure.ParseFault(text)
		if err != nil {
			t.Fatal(err)
		}
		c.Faults = append(c.Faults, f)
	}
	failed, _ := try(c)
	shrunk, _ := Shrink(c, failed, try)
	if got, want := strings.Join(shrunk.Args(), " "), "--link lan --clients 2 --duration 6s --fault stall@3s+1.25s"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHuntPassesACorrectGameAtAnyTickRate(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	for _, rate := range []model.Rate{20, 90} {
		t.Run(fmt.Sprint(rate, "Hz"), func(t *testing.T) {
			if err := Hunt(t.Context(), testgame.Schema(rate, 2), 1, 8); err != nil {
				t.Error(err)
			}
		})
	}
}
