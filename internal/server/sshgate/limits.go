package sshgate

import "time"

// DefaultMaxGuests is low, since each guest costs the host a client and a screen.
const DefaultMaxGuests = 64

const (
	maxWaiting = 64 // connections that are not playing yet; see lobby

	// A connection carries one game. Further channels are refused, each on a goroutine, so they are counted.
	maxChannelRequests = 32

	maxAuthAttempts   = 20              // on a connection; an agent may offer many keys before the password is asked for
	maxWrongPasswords = 3               // on a connection, as many as ssh prompts for
	guessBurst        = 10              // wrong passwords from one origin, before guessInterval applies
	guessInterval     = 6 * time.Second // ten guesses a minute
	maxGuessers       = 4096            // origins whose wrong passwords are remembered

	maxVariables     = 32  // ssh sends a handful, for the locale
	maxVariableBytes = 256 // name and value together
	maxNameBytes     = 128 // of a terminal type, or a user: a name and a room
	maxMessageBytes  = 500 // a few lines of an error
	maxColumns       = 500 // with maxRows, bounds the memory of a guest's screen
	maxRows          = 200

	strayLogsPerMinute = 20                     // so that a port scan cannot fill the log
	acceptPause        = 100 * time.Millisecond // so that a lasting failure does not spin
)

const (
	// entryTimeout runs from connecting to playing. A person compares a fingerprint and types a password in it.
	entryTimeout      = 2 * time.Minute
	keepAliveInterval = 5 * time.Second  // a guest who has vanished is found in under half a minute
	keepAliveTimeout  = 20 * time.Second // a reply may queue behind frames on a slow link
	// farewellTimeout is longer than closing a term.Terminal may take.
	farewellTimeout = 3 * time.Second
)

// deadlines holds the times above, so that tests can shorten them.
type deadlines struct {
	entry, keepAliveInterval, keepAlive, farewell time.Duration
}
