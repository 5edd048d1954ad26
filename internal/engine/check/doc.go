// Package audit holds what clients show against what their host's world was.
//
// A difference is explained by time, by what the link really did, or by a stated weakness of
// the profile. Any other is a [Finding]. docs/verdicts.md states the rules, and the stages are:
//
//  1. [Receipts] follows a client's events, and makes each frame a [Picture]: the view, and
//     which updates had arrived whole by then.
//  2. Once the host has passed the picture's tick, a [Checker] holds it against a
//     [truth.History]. It needs nothing else, so it judges recordings too.
//  3. An [Auditor] has both ends in one process. It feeds the checkers, and adds what needs
//     the messages and the true time: the clock, inputs, decoding, and the sender's conduct.
//
// These checks hold for any game. [Rules] add a game's own.
package check
