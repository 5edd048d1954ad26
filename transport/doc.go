// Package transport carries bytes between a host and its clients over QUIC. It
// knows nothing of the game.
//
// A host has an [Identity], from which it makes an [Invite]: its address, a pin
// of its TLS key and a secret. [Dial] checks the pin and only then sends the
// secret, and [Listener.Accept] returns only peers that knew it. There is no
// other way in.
//
// A [Conn] carries unreliable datagrams and reliable, ordered messages in both
// directions. No sending method ever blocks, so a tick loop can call them for a
// peer that is slow or dead; every queue has a bound instead. [Conn.Budget] says
// how much to send so that nothing has to wait in one. [Conn.Serve] hands what
// arrives to a [Handler].
//
// QUIC's packets travel on UDP, or through a WebSocket on the TCP port of the same
// number; a [Route] says which a client tries. Under js/wasm only an invite with a URL can be dialled.
//
// An [Emulation] puts a link model beneath QUIC. Package transporttest has
// in-memory sockets, on which all of this runs in virtual time.
//
// quic-go reports trouble with socket buffers through the standard log package.
// A program that draws on the terminal should call log.SetOutput first.
package transport
