package shooter_test

import (
	"testing"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

func TestAnIdlePlayerAnswersEveryMenuAndNeverMoves(t *testing.T) {
	for _, command := range []string{"defeat", "victory", "pick"} {
		game := world.NewGame(world.Config{Scenario: world.Campaign, Start: world.StartInLobby}, 0)
		game.SetPlayer(0, world.Player{Name: "ada", Presence: world.Present})
		game.SetPlayer(1, world.Player{Name: "bob", Presence: world.Away})
		answer := shooter.NewIdlePlayer()
		var held world.Input
		var view protocol.View
		awaitPlaying := func() {
			for range 7 * world.Second {
				scene := shooter.WorldView(&view)
				game.Frame().View(0, scene)
				scene.Controls, view.Input = held, held
				held = answer(&view).(world.Input)
				game.Step([world.Seats]world.Input{held})
				if game.Frame().Round.State == world.Playing {
					return
				}
			}
			t.Fatalf("%s: the state is still %v", command, game.Frame().Round.State)
		}
		awaitPlaying()
		game.QueueDebugCommand(command)
		game.Step([world.Seats]world.Input{held})
		if game.Frame().Round.State == world.Playing {
			t.Fatalf("%s did not interrupt play", command)
		}
		awaitPlaying()
		if held.Move != world.Still {
			t.Errorf("%s: the idle player moves", command)
		}
	}
}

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
