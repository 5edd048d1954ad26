// Package transport carries datagrams and messages between a host and its clients
// over QUIC. It knows nothing about the game.
//
// # Connecting
//
// A host has an [Identity], from which it makes an [Invite]. The invite holds the host's
// address, a hash of its TLS key and a secret. [Dial] checks the key, and only then sends
// the secret. [Listener.Accept] returns only clients that knew the secret.
//
// QUIC's packets travel over UDP, or through a WebSocket on the TCP port with the same
// number. A [Route] says which of these two carriers a client tries. Under js/wasm only
// an invite with a URL can be dialled.
//
// # Sending and receiving
//
// A [Conn] carries unreliable datagrams and reliable, ordered messages in both
// directions. Sending never blocks, so a tick loop can send to a slow or dead peer;
// every queue has a limit instead. [Conn.Budget] says how much can be sent without
// queueing. [Conn.Serve] passes what arrives to a [Handler].
//
// # Testing
//
// An [Emulation] adds delay and loss under QUIC, and a [Tap] records traffic for debugging
// tools. Package transporttest has in-memory sockets, on which connections run in virtual time.
//
// If the system limits the size of UDP buffers, quic-go says so once through the
// standard log package. Use log.SetOutput to keep that line off a full-screen display.
package transport
