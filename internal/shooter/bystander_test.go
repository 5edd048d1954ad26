package shooter_test

import (
	"testing"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

func TestABystanderAnswersEveryStopAndFliesNowhere(t *testing.T) {
	for _, twist := range []string{"defeat", "victory", "pick"} {
		fight := world.NewGame(world.Config{Scenario: world.Campaign, Start: world.StartInLobby}, 0)
		fight.SetPlayer(0, world.Player{Name: "ada", Presence: world.Present})
		fight.SetPlayer(1, world.Player{Name: "bob", Presence: world.Away})
		answer := shooter.NewIdlePlayer()
		var held world.Input
		var view protocol.View
		awaitFight := func() {
			for range 7 * world.Second {
				picture := shooter.WorldView(&view)
				fight.Frame().View(0, picture)
				picture.Controls, view.Input = held, held
				held = answer(&view).(world.Input)
				fight.Step([world.Seats]world.Input{held})
				if fight.Frame().Round.State == world.Playing {
					return
				}
			}
			t.Fatalf("%s: the state is still %v", twist, fight.Frame().Round.State)
		}
		awaitFight()
		fight.QueueDebugCommand(twist)
		fight.Step([world.Seats]world.Input{held})
		if fight.Frame().Round.State == world.Playing {
			t.Fatalf("%s stops nothing", twist)
		}
		awaitFight()
		if held.Move != world.Still {
			t.Errorf("%s: it flies", twist)
		}
	}
}
