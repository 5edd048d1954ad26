package render_test

import (
	"fmt"

	"ghostfire/render"
	"ghostfire/render/term"
	"ghostfire/world"
)

func ExampleText() {
	var view world.View
	world.NewGame(world.Config{}, 0).Frame().View(0, &view)
	view.Sprites = append(view.Sprites, world.Sprite{
		ID: 3, Pos: world.Point{X: 640, Y: 120}, Traits: world.Traits{Kind: world.KindChaser},
	})
	view.Bullets = append(view.Bullets, world.Bullet{Pattern: world.Aimed, Pos: world.Point{X: 560, Y: 280}})

	for _, line := range render.Text(&view, term.Size{Columns: 49, Rows: 12}) {
		fmt.Println(line)
	}
	// Output:
	// @ bot ###### )                     & bot ###### )
	//  +- WAVE 1/6 --------------- SPARES 4 SCORE 0 -+
	//  |                                             |
	//  |                     \V/                     |
	//  |                                             |
	//  |                   o                         |
	//  |                                             |
	//  |                   ^     ^                   |
	//  |                  (@). .(&)                  |
	//  |                                             |
	//  |                                             |
	//  +------- E burst READY  R laser READY --------+
}
