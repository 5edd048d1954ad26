// Package host is the authoritative side of the engine: it admits clients, steps each room's world,
// and sends every client its state.
//
// It has no clock, socket or goroutine. A driver reports new connections and received bytes, and
// advances each room at its deadline. The host answers through each peer's [Conn].
//
// A [Room] and its peers must be used by one goroutine at a time. Rooms share only the [Host]'s list of rooms
// and slots. Its lock is never held during a step, so a slow room does not delay the others.
//
// [Host.Admit] gives a new connection a slot in a room (admit.go), and [Peer.Enter] gives it a [Sender] (peer.go).
// Each tick of a room then has these stages:
//
//  1. Take each player's input for the tick from the input queue (receive.go).
//  2. Step the world, validate its frame (room.go), and put its messages in the clients' outboxes (session.go).
//  3. Compute each avatar's next steps from its buffered inputs, to relay to the other clients (receive.go).
//  4. For each client, leave out what is hidden from it. If it needs a snapshot, send that and stop (sender.go).
//  5. Otherwise queue the frame's events (unacked.go). If no update is due, stop there.
//  6. Compare the frame with the client's entity table (table.go), and send the changes on the stream (sender.go).
//  7. Spend the rest of the byte budget on datagrams (update.go): the time sync, the player's avatar, events,
//     healths, and last the position samples with the highest priority (priority.go).
//  8. Keep a record of each datagram until it is acked or lost (unacked.go). An ack advances the motion
//     baselines, and stops the repeats of the datagram's events and healths.
package host
