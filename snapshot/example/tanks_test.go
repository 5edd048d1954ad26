//go:build !race

package main

import (
	"testing"
	"time"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/sim"
)

func TestChaos(t *testing.T) { sim.Chaos(t, game, hunt) }

func TestShellsStayOutOfWallsAndKnockBackIsSmoothOn4G(t *testing.T) {
	var frames, framesWithShellInWall [seats]int
	var previous [seats]struct {
		pos      model.Point
		respawns int
	}
	var longestStep float64
	watch := func(view *View) Stick {
		inWall := false
		for _, sprite := range view.Sprites {
			inWall = inWall || sprite.Fields[kindField] == shellKind && view.Level.blocked(sprite.Pos, 0)
			if before := &previous[view.Seat]; sprite.ID == view.SelfID {
				if before.respawns == view.Self.Respawns {
					longestStep = max(longestStep, sprite.Pos.Sub(before.pos).Len())
				}
				before.pos, before.respawns = sprite.Pos, view.Self.Respawns
			}
		}
		frames[view.Seat]++
		if inWall {
			framesWithShellInWall[view.Seat]++
		}
		return hunt(view)
	}
	result, err := sim.Run(t.Context(), game, watch, sim.Config{Link: "4g", Duration: time.Minute})
	if err != nil || result.Failure != "" {
		t.Fatal(err, result.Failure)
	}
	t.Logf("frames %v, with a shell in a wall %v; %v pushes; longest step %.1f px", frames, framesWithShellInWall, result.Metrics["pushes"], longestStep)
	for seat := range seats {
		if 100*framesWithShellInWall[seat] >= frames[seat] {
			t.Errorf("seat %d sees a shell in a wall in 1%% of its frames or more", seat)
		}
	}
	// Without smoothing, a tank would jump by a round trip of knock-back: over 40 pixels.
	if result.Metrics["pushes"] < 10 || longestStep > tileSize {
		t.Error("there were too few knock-backs, or a tank jumped by more than a tile")
	}
}
