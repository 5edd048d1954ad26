package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
)

// Hello is a client's first message.
type Hello struct {
	// Game and Schema identify the client's game. The host refuses a client whose game is not the same as its own.
	Game   string      `json:"game"`
	Schema Fingerprint `json:"schema"`

	Name  string `json:"name"`
	Room  string `json:"room,omitempty"`
	Watch bool   `json:"watch,omitempty"`
	// Bot is set if the client is not a person. The host cannot verify it.
	Bot bool `json:"bot,omitempty"`
	// Token is a secret that the client chooses. A client that presents the same token gets the same seat back.
	Token string `json:"token"`
	// Resume is set when the client reconnects. The host then gives the client its former seat or refuses it.
	Resume *Resume `json:"resume,omitempty"`
	// Generation counts the clients that have used the token, and Dial counts this client's connection attempts.
	// The host orders hellos by the pair, so that a delayed hello cannot take the seat from a newer connection.
	Generation int        `json:"generation,omitempty"`
	Dial       int        `json:"dial,omitempty"`
	SmokeTest  *SmokeTest `json:"trial,omitempty"`
}

// Resume identifies a reconnecting client's former seat, with values from its last welcome.
// A new process that knows only the token leaves the fields empty.
type Resume struct {
	Host string     `json:"host,omitempty"`
	Room int        `json:"room,omitempty"`
	Seat model.Seat `json:"seat,omitempty"`
}

// SmokeTest asks for a test room with its own setup and settings. Ordinary players cannot enter such a room.
type SmokeTest struct {
	model.Setup
	Profile  string            `json:"profile,omitempty"` // empty means the host's profile
	Settings map[string]string `json:"settings,omitempty"`
	// Duration is how long the bots intend to play, so that the host can refuse an overlong test at the start.
	Duration time.Duration `json:"duration,omitempty"`
}

// minToken is the fewest bytes in a token. A shorter token would be too easy to guess.
const minToken = 16

// Encode returns the hello as JSON.
func (h *Hello) Encode() []byte {
	b, _ := json.Marshal(h) // cannot fail for strings, numbers and maps of strings
	return b
}

// DecodeHello parses and validates a hello from an untrusted peer.
func DecodeHello(b []byte) (Hello, error) {
	var h Hello
	if json.Unmarshal(b, &h) != nil || len(h.Token) < minToken || len(h.Token) > MaxName {
		return h, errors.New("the hello is malformed")
	}
	return h, errors.Join(CheckName("name", h.Name), CheckName("room", h.Room))
}

// CheckName returns an error if a player's or a room's name is too long or has unprintable characters.
// The label, such as "room", says in the error which name is wrong.
func CheckName(label, name string) error {
	switch {
	case len(name) > MaxName:
		return fmt.Errorf("the %s is %d bytes long, but the limit is %d", label, len(name), MaxName)
	case text.Plain(name) != name:
		return fmt.Errorf("the %s %q contains a character that is not printable", label, name)
	}
	return nil
}

// CloseCode says why a connection was closed.
type CloseCode uint8

// The reasons for closing a connection.
const (
	CloseStopped      CloseCode = iota // the host is shutting down
	CloseQuit                          // the player left and gave up the seat
	CloseSuperseded                    // a newer connection took over the seat
	CloseSilent                        // nothing arrived from the other end for too long
	CloseRefused                       // the host is full, or cannot provide what the hello asks for
	CloseSeatGone                      // the host restarted, or the seat was not reclaimed in time
	CloseMisbehaved                    // the peer sent a malformed message, or too many messages
	CloseRoomEnded                     // the room failed, or a smoke test reached its time limit
	CloseIncompatible                  // the client runs another game, or another version of the game
)

// SeatsTakenReason is the close reason for a player whose room has no free seat. The player could still watch.
const SeatsTakenReason = "the room is full: its seats are taken"

// Event is a pointer to one of the event types of packages host and client. Logs, metrics, recordings and the checker
// are all built on events. The value is reused, so an observer must copy what it keeps.
type Event any

// Observer is called for each event, as it happens.
type Observer func(Event)

// BudgetOffered reports how many bytes the connection lets the host or the client send on a tick.
type BudgetOffered struct {
	Tick       model.Tick
	Bytes      int
	Backlogged bool // earlier stream bytes are still waiting to be sent
}

// Conn is one end of a connection. No method blocks or keeps the slice that it is given.
type Conn interface {
	SendDatagram(b []byte)
	// Send sends a message on the reliable, ordered stream.
	Send(message []byte)
	// Budget returns how many bytes can be sent now without building a queue. Call it once per interval.
	Budget(interval time.Duration) int
}

// HostConn is the host's end of a connection.
type HostConn interface {
	Conn
	// SendOnNewStream cancels the current stream, and sends this message and all later messages on a new stream.
	SendOnNewStream(message []byte)
	// Backlog returns how many stream bytes are waiting to be sent.
	Backlog() int
}
