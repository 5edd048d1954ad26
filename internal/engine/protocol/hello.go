// Package admission is what a client says to get a seat, and why either side hangs up.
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
	Name  string `json:"name"`
	Room  string `json:"room,omitempty"`
	Watch bool   `json:"watch,omitempty"`
	// Bot says that no person steers. The host takes the client's word for it.
	Bot bool `json:"bot,omitempty"`
	// Token is the client's own secret. Whoever shows it again gets the same seat.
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

// SmokeTest asks for a room of a smoke test, which no player can enter.
type SmokeTest struct {
	model.Setup
	Profile  string            `json:"profile,omitempty"` // the host's own if empty
	Settings map[string]string `json:"settings,omitempty"`
	// Duration is how long the bots mean to play, so that a host can refuse at once what it would cut short.
	Duration time.Duration `json:"duration,omitempty"`
}

// minToken keeps a careless client from choosing a token that a stranger could guess.
const minToken = 16

// Encode returns the hello as it goes on the wire.
func (h *Hello) Encode() []byte {
	b, _ := json.Marshal(h) // strings, numbers and maps of strings cannot fail
	return b
}

// DecodeHello reads a hello from an untrusted peer.
func DecodeHello(b []byte) (Hello, error) {
	var h Hello
	if json.Unmarshal(b, &h) != nil || len(h.Token) < minToken || len(h.Token) > MaxName {
		return h, errors.New("the hello is malformed")
	}
	return h, errors.Join(CheckName("name", h.Name), CheckName("room", h.Room))
}

// CheckName refuses the name of a player or a room if it is too long, or more than text.
func CheckName(what, name string) error {
	switch {
	case len(name) > MaxName:
		return fmt.Errorf("the %s has %d bytes, and may have %d", what, len(name), MaxName)
	case text.Plain(name) != name:
		return fmt.Errorf("the %s %q holds something that is not text", what, name)
	}
	return nil
}

// CloseCode says why a connection was closed.
type CloseCode uint8

// The codes.
const (
	CloseStopped    CloseCode = iota // the host is shutting down
	CloseQuit                        // the player has left, and gives up the seat
	CloseSuperseded                  // a newer connection has the seat
	CloseSilent                      // the other side was not heard for too long
	CloseRefused                     // there is no room, or the hello asks for too much
	CloseSeatGone                    // the host restarted, or held the seat for as long as it would
	CloseMisbehaved                  // a malformed message, or too many
	CloseRoomEnded                   // the room failed, or a smoke test's time is up
)
