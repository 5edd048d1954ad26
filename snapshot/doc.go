// Package snapshot keeps a client's picture in step with the host's world, for any [Game] of its kind.
// docs/engine.md shows how to use it. Package live runs it over QUIC, and package sim in virtual time.
//
// It has no clock, socket or goroutine: callers pass in time and bytes, and
// bytes come out through a [Conn]. The host has one [Sender] for each client,
// and the client has one [Replica] for each connection.
//
// Down, on each update:
//
//  1. [Sender.Step] compares the frame with the roster that it has sent, and puts
//     the difference on the stream as a delta: spawns, fields, the global state.
//  2. It fills datagrams, within the link's budget: the player's own avatar, events
//     and health that are not yet acked, then motion by priority.
//  3. [Replica.ReceiveMessage] and [Replica.ReceiveDatagram] check and apply them.
//  4. [Replica.Animate] and [Replica.View] place everything on one moment.
//
// Up, on each tick:
//
//  1. [Replica.Steer] takes an input.
//  2. [Replica.Advance] stamps it with the tick that it will reach the host in
//     time for, predicts the avatar, and sends it with the acks.
//  3. [Sender.ReceiveDatagram] files it, and [Sender.Input] hands it to the game.
//
// When a checksum fails, or an id is unknown, the replica asks for a snapshot.
// That opens a new epoch, with a new stream and empty baselines.
package snapshot
