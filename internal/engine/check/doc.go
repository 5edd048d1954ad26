// Package check compares what clients render with the state that their host had.
//
// A difference is acceptable if latency, the link's actual losses or a documented limit of the sync profile
// explains it. Any other difference is a [Finding]. docs/verdicts.md lists the rules. The stages are:
//
//  1. A [History] records the host's recent frames.
//  2. An [ArrivalTracker] follows a client's events, and fills in each [RenderedFrame] with the updates
//     that had arrived in full when it was rendered.
//  3. Once the host has simulated the rendered frame's tick, a [Checker] compares the frame with the history.
//     It needs nothing else, so it can also check recordings.
//  4. A [Monitor] observes a host and its clients in one process. It drives the checkers, and adds the checks
//     that need the messages and the true time: clock sync, inputs, decoding and the sender's invariants.
//
// These checks apply to any game. A game adds its own with [Rules].
package check
