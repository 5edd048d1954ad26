package sim_test

import (
	"strings"
	"testing"
	"time"

	"ghostfire/internal/engine/sim"
	"ghostfire/internal/engine/testgame"
)

func TestExperimentNeedsASchema(t *testing.T) {
	run, err := sim.Experiment{Players: 1, Duration: time.Second}.Run(t.Context())
	if run != nil || err == nil || !strings.Contains(err.Error(), "no Schema") {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestExperimentNeedsASeatForEachPlayer(t *testing.T) {
	x := sim.Experiment{Config: sim.Config{Schema: testgame.Schema(30, 3)}, Players: 3, Duration: 2 * time.Second}
	if run, err := x.Run(t.Context()); err != nil || !run.OK() {
		t.Errorf("with every seat taken: %+v, %v", run, err)
	}
	x.Players++
	if run, err := x.Run(t.Context()); run != nil || err == nil || !strings.Contains(err.Error(), "4 players, but the game has 3 seats") {
		t.Errorf("with one player too many: %+v, %v", run, err)
	}
}
