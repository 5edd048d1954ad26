package protocol

import (
	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
)

// InputRing is the ticks of input that either end holds: seconds at any rate.
const InputRing = 128

// HealthRate is how many times a second health is sent.
const HealthRate = 10

const (
	// EventRepeatTicks is the most ticks that an unacked event waits to be sent again.
	EventRepeatTicks = 4
	// numberBytes is the most that a deduplicated event's tick and ordinal take.
	numberBytes = 4
	// MaxEventSeconds is the most seconds for which an event is repeated. It bounds the queue.
	MaxEventSeconds = 16
)

// TeleportPixels is the step beyond which an entity is placed and not smoothed, unless it was flying that fast already.
const TeleportPixels = 200

// MaxExtrapolation bounds extrapolation, in ticks. Its 0.8 s cover a player's lead on a 600 ms round trip.
func MaxExtrapolation(rate model.Rate) model.Tick { return rate.Second() * 4 / 5 }

// The updates that the interpolation buffer stays within.
const (
	MinBuffer = 2
	MaxBuffer = 10
)

const (
	// pathRate is the most samples a second that a settled path gets. A cubic through those follows
	// a weave to a tenth of a pixel, and a poor link can lose one before the look-ahead runs out.
	pathRate = 9
	// pathBeats is how many of those beats make the longest gap, for a path that runs straight.
	pathBeats = 2
)

// PathInterval returns how often settled paths are sampled.
func PathInterval(rate model.Rate) motion.SparseInterval {
	beat := uint32((rate.Second() + pathRate - 1) / pathRate)
	return motion.SparseInterval{Min: beat, Max: beat * pathBeats}
}
