package main

import (
	"math"
	"math/rand/v2"

	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

const (
	columns, rows = 32, 20
	tileSize      = 30 // pixels
	wallOdds      = 9  // one tile in this many is a wall
	// A wall divides the arena in the middle. The door is in its centre, and its two ends are open.
	doorColumn, doorRow, doorHeight, gapHeight = columns / 2, rows/2 - 1, 2, 3
)

// Tile is one square of the arena.
type Tile uint8

const (
	floor Tile = iota
	wall
	door
)

// Arena is the level. Each room has a different arena.
type Arena struct {
	Tiles    [rows][columns]Tile
	DoorOpen bool
}

// codeArena writes or reads an arena, depending on the mode of the coder.
func codeArena(c *wire.Coder, arena *Arena) {
	for row := range rows {
		for column := range columns {
			wire.Range(c, "a tile", &arena.Tiles[row][column], floor, door)
		}
	}
	arena.DoorOpen = c.Flag(arena.DoorOpen)
}

// newArena scatters walls at random, away from the rows in which tanks start and the rows of the door.
func newArena(random *rand.Rand) (arena Arena) {
	for row := gapHeight; row < rows-gapHeight; row++ {
		if row >= doorRow && row < doorRow+doorHeight {
			arena.Tiles[row][doorColumn] = door
			continue
		}
		for column := range columns {
			if column == doorColumn || random.IntN(wallOdds) == 0 {
				arena.Tiles[row][column] = wall
			}
		}
	}
	return arena
}

// tileAt returns the tile under a point. Everything outside the arena is wall.
func (a *Arena) tileAt(p model.Point) Tile {
	column, row := int(math.Floor(p.X/tileSize)), int(math.Floor(p.Y/tileSize))
	if column < 0 || column >= columns || row < 0 || row >= rows {
		return wall
	}
	return a.Tiles[row][column]
}

// blocked reports whether a square around a point touches a wall or the closed door.
func (a *Arena) blocked(centre model.Point, radius float64) bool {
	for _, corner := range [...]model.Point{{X: -1, Y: -1}, {X: 1, Y: -1}, {X: -1, Y: 1}, {X: 1, Y: 1}} {
		if tile := a.tileAt(centre.Add(corner.Scale(radius))); tile == wall || tile == door && !a.DoorOpen {
			return true
		}
	}
	return false
}
