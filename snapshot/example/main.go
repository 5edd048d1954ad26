// Tanks is the example game of docs/engine.md: four tanks, walls, a door, bouncing shells, knock-back, fog of war and
// chat. Run it with --help for its commands.
package main

import "ghostfire/snapshot/lab"

func main() {
	lab.MainWith(game, hunt, lab.Config[Stick, Tank, Scores, Arena]{Play: play})
}
