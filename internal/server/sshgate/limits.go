package sshgate

import "time"

const (
	maxGuests  = 64
	maxWaiting = 64 // connections that are not playing yet; see lobby

	// A connection carries one game. Further channels are refused, each on a goroutine, so they are counted.
	maxChannelRequests = 32

	maxAuthAttempts   = 20 // on a connection; an agent may offer many keys before the password is asked for
	maxWrongPasswords = 3  // on a connection
	guessBurst        = 10 // wrong passwords from one origin, before guessInterval applies
	guessInterval     = 6 * time.Second
	maxGuessers       = 4096 // origins whose wrong passwords are remembered

	maxVariables     = 32
	maxVariableBytes = 256 // name and value together
	maxNameRunes     = 64  // of a user or a terminal type
	maxMessageRunes  = 500
	maxColumns       = 500
	maxRows          = 200

	strayLogsPerMinute = 20
	acceptPause        = 100 * time.Millisecond
)

const (
	// entryTimeout runs from connecting to playing. A person compares a fingerprint and types a password in it.
	entryTimeout      = 2 * time.Minute
	keepAliveInterval = 5 * time.Second
	keepAliveTimeout  = 20 * time.Second
	// farewellTimeout is longer than closing a term.Terminal may take.
	farewellTimeout = 3 * time.Second
)

// deadlines holds the times above, so that tests can shorten them.
type deadlines struct {
	entry, keepAliveInterval, keepAlive, farewell time.Duration
}
