// Package snapshot is a netcode engine for action games with an authoritative host.
//
// The host simulates the world and sends each client its state over QUIC. A client predicts its own avatar,
// and smooths or extrapolates the other entities. The engine handles rooms, reconnection, delta compression,
// clock synchronisation, bandwidth limits and checksums.
//
// To use it:
//
//  1. Describe the game in a [Game]: its types, a coder for each type, and the function that moves an avatar.
//  2. Implement the host's rules as a [World], which edits a [Frame] once per tick.
//  3. Call [Listen] on the host and [Dial] on each client.
//  4. On a client, call [Client.SetInput] when the controls change and [Client.View] for each rendered frame.
//
// Package model has the plain data types, and package wire has the coders. Package sim tests a game under random
// network faults, and package lab gives it commands to simulate, smoke-test and serve it. docs/engine.md builds a complete game.
//
// # Type parameters
//
// I is a player's input for one tick. A is an avatar: all the state that a client needs to predict its
// own movement. G is the global state, such as the score. L is the level, such as a map with walls and doors.
// Use struct{} for a global state or a level that the game does not have.
package snapshot
