package world_test

import (
	"fmt"

	"ghostfire/world"
)

// Fly the first ship to the right for a second.
func Example() {
	game := world.NewGame(world.Config{Scenario: world.Campaign, Seed: 1}, 0)
	right := world.Input{}.With(world.Intent{Move: world.Right})
	start := game.Frame().Ships[0].Pos
	for range world.Second {
		game.Step([world.Seats]world.Input{right})
	}

	var view world.View
	game.Frame().View(0, &view)
	fmt.Printf("wave %d, moved %.0f px\n", view.Round.Wave, view.ShipSprite(0).Pos.Sub(start.Point()).Len())
	// Output: wave 1, moved 260 px
}
