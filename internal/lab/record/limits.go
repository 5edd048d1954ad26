package record

import (
	"ghostfire/snapshot"
	"ghostfire/world"
)

// What a reader refuses. Each is well above what the largest game writes.
const (
	maxLineBytes  = 8 << 20
	maxIndexBytes = 128 << 20
	maxTracks     = 100_000
	maxTick       = 1 << 50 // a world.Moment holds it exactly
	maxEntities   = 3 * snapshot.MaxEntities
	maxVolleys    = 5 * snapshot.MaxEntities

	maxChapterFrames = 128
	maxChapterBytes  = 16 << 20
	maxChapterValues = 2_000_000 // a byte of JSON can stand for many in memory, so bytes alone bound too little
)

// The writer starts a chapter after so many frames or bytes. Longer ones make
// a smaller file and a slower seek.
const (
	chapterFrames = 2 * int(world.Second)
	chapterBytes  = 2 << 20
)
