package record

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// What a reader refuses. Each is well above what the largest game writes.
const (
	maxLineBytes  = 8 << 20
	maxIndexBytes = 128 << 20
	maxTracks     = 100_000
	maxTick       = 1 << 50 // a world.Moment holds it exactly
	maxEntities   = 3 * protocol.MaxEntities
	maxVolleys    = 5 * protocol.MaxEntities

	// In a gzipped file each stretch of text must take its share of bytes, or a small file could keep a reader busy for minutes.
	stretchBytes = 16 << 20
	// maxShrinkage is twice that of the dullest recording, a trace in which nothing moves.
	maxShrinkage = 200
	// maxIdleShrinkage is for the lines that a reader passes over, which are a small part of a real recording.
	maxIdleShrinkage = 30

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
