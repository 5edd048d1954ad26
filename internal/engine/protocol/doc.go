// Package protocol has what the host and the client share: a game's schema, the sync settings, and the messages.
// It does no I/O. docs/protocol.md explains the design.
//
// Each message has one Code method that both writes and reads it, so the two ends cannot disagree on a layout.
// Below, name:N is N bits, and name? is a flag followed by the value if the flag is set.
// A connection carries these messages, in this order:
//
//  1. The client sends a [Hello], as JSON (conn.go).
//
//  2. The host sends a snapshot on a new stream, which starts an [Epoch] (stream.go):
//
//     1  epoch  tick  welcome  spawns  positions  global?  level?  messages?  table checksum?  avatar?  last projectile id  projectiles
//
//  3. Whenever entities or the global state change, the host sends a delta on that stream (stream.go):
//
//     0  ticks since the last message  changes  positions of precomputed spawns  global?  level?  messages?  table checksum?
//
//  4. At the update rate, the host sends an update in one or more datagrams (update.go):
//
//     header:  epoch:3  seq:12  seq minus acked seq  tick:10
//     parts:   time sync?  avatar?  relayed steps?  (events  healths  state checksum?)?
//     motion:  a batch of samples, coded by package motion
//     trailer: coverage  checksum:8
//
//  5. On each tick, the client sends a [ClientDatagram] (upstream.go):
//
//     number  timestamp:20  epoch  ack  tick of the newest input  inputs
//
//  6. For the game's messages, or to request a new snapshot, the client sends a [ClientMessage] on its stream
//     (upstream.go).
//
// The handshake compares the games by their fingerprints (fingerprint.go). level.go has the level and its patches,
// mailbox.go the game's reliable messages, and visibility.go the part of a frame that one client may see.
package protocol
