package protocol

import (
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
)

// InputRing is how many ticks of input each end buffers. That is over a second at any tick rate.
const InputRing = 128

// HealthRate is how many times per second health is sent.
const HealthRate = 10

const (
	// EventRepeatTicks is the most ticks that an unacked event waits before it is sent again.
	EventRepeatTicks = 4
	// dedupKeyBytes is the most bytes that a deduplicated event's tick and ordinal take.
	dedupKeyBytes = 4
	// MaxEventSeconds is the longest that an event is repeated. It bounds the event queue.
	MaxEventSeconds = 16
)

// TeleportPixels is the distance per tick above which a move counts as a teleport and is not smoothed, unless the
// entity was already moving that fast.
const TeleportPixels = 200

// MaxExtrapolation returns the most ticks that a client extrapolates: 0.8 s, which is enough for a 600 ms round trip.
func MaxExtrapolation(rate model.Rate) model.Tick { return rate.Second() * 4 / 5 }

// The bounds on the interpolation buffer, in updates.
const (
	MinBuffer = 2
	MaxBuffer = 10
)

const (
	// pathRate is the most samples per second for a precomputed path. At this rate a cubic through the samples follows
	// a weaving path to a tenth of a pixel, and one sample can be lost before the look-ahead runs out.
	pathRate = 9
	// maxPathIntervals is the longest gap between samples of a straight path, as a multiple of the shortest gap.
	maxPathIntervals = 2
)

// PathInterval returns the shortest and longest gaps, in ticks, between the position samples of an entity whose path
// the world knows in advance.
func PathInterval(rate model.Rate) motion.SparseInterval {
	interval := uint32((rate.Second() + pathRate - 1) / pathRate) // rounded up
	return motion.SparseInterval{Min: interval, Max: interval * maxPathIntervals}
}

// MaxDatagram is the largest datagram payload that every QUIC path can carry, in bytes.
const MaxDatagram = 1163

// SilenceLimit is how long either end may receive nothing before it treats the other end as away.
const SilenceLimit = time.Second

// MaxName is the most bytes in the name of a player or a room.
const MaxName = 48

// MaxWelcomeText is the most bytes in Welcome.Program or Welcome.Refusal.
const MaxWelcomeText = 200

// MaxProjectiles is the most live projectiles of one event type that a snapshot can list.
const MaxProjectiles = 1024

// The orders of the variable-length codes, named after the values that get the shortest code. Larger values are
// allowed, and take more bits. The first group is for wire.Uint, and the second for the differences of wire.Near.
const (
	mostlyZero       = 0
	mostlyBelow4     = 2
	mostlyBelow8     = 3
	mostlyBelow16    = 4
	mostlyBelow32    = 5
	mostlyBelow64    = 6
	mostlyBelow128   = 7
	mostlyBelow256   = 8
	mostlyBelow4096  = 12
	mostlyBelow65536 = 16

	mostlyWithin1 = 1
	mostlyWithin2 = 2
	mostlyWithin4 = 3
)
