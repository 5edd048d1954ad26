package shooter_test

import (
	"testing"
	"time"

	"ghostfire/world"
)

func TestARunPausesWhileItsOnlyPlayerIsAway(t *testing.T) {
	settings := config("predictive", "lan", world.Campaign)
	settings.PeerTimeout = time.Minute
	r := newRig(t, settings)
	player := r.join("ada", true)
	r.await(30*time.Second, "a score", func() bool { return r.frame.Round.TeamScore() > 0 })
	player.Stall(70 * time.Second)
	r.Run(2 * time.Second)
	paused := r.frame.Round
	r.Run(67 * time.Second)
	if paused.State != world.Paused || r.frame.Round != paused {
		t.Fatalf("after 2 s away the round was %+v, and after 69 s %+v", paused, r.frame.Round)
	}
	r.await(10*time.Second, "the run to go on", func() bool {
		return viewOf(player).Round.State == world.Playing && r.frame.Round.State == world.Playing
	})
	if score := viewOf(player).Round.TeamScore(); player.Err() != nil || score < paused.TeamScore() {
		t.Errorf("the score went from %d to %d, and the client's error is %v", paused.TeamScore(), score, player.Err())
	}
}
