// Package check compares what clients render with the host's world. docs/verdicts.md lists the rules.
//
// The checker has three independent parts:
//
//   - Exact rules say what a client must have, given the messages that have arrived: entities and health (checker.go),
//     samples (motion.go), its own avatar (avatar.go), events (events.go), the clock (clock.go), decoding
//     (decoding.go), inputs (inputs.go), messages (messages.go), the level, step functions and hidden entities
//     (level.go), and the causes of snapshots (sender.go).
//   - Bounds say what must arrive, given the true link (quality.go), and how far off an entity may be drawn, given its
//     true motion (motion.go). A bound may fail briefly, by one [Tolerance] mechanism, and has no other exceptions.
//   - Convergence says that a world that has stopped is shown exactly (quality.go).
//
// An [ArrivalTracker] turns a client's events into [RenderedFrame] values. A [Checker] compares each with the [History]
// of the host's frames, and needs nothing else, so it also checks recordings. A [Monitor] has both ends in one process,
// and adds the checks that need the messages and the true time. [Rules] add a game's own checks.
package check
