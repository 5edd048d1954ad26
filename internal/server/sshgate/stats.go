package sshgate

import "errors"

// Refusal is why a connection got no game. It suits a metric's label.
type Refusal string

// The reasons for a refusal. A connection counts under one at most.
const (
	RefusedHandshake   Refusal = "handshake"   // it ended before offering a key or a password, as a port scan does
	RefusedCredentials Refusal = "credentials" // none that it offered admits
	RefusedGuessing    Refusal = "guessing"    // too many wrong passwords
	RefusedTerminal    Refusal = "terminal"    // it asked for none, or its key forbids one
	RefusedCommand     Refusal = "command"     // it asked for a command or a subsystem
	RefusedFull        Refusal = "full"        // Config.MaxGuests were playing
)

// Refusals lists every reason.
func Refusals() []Refusal {
	return []Refusal{RefusedHandshake, RefusedCredentials, RefusedGuessing, RefusedTerminal, RefusedCommand, RefusedFull}
}

// refusalFor gives the reason for a notice that turns an authenticated peer away, and "" for any other error.
func refusalFor(err error) Refusal {
	switch {
	case errors.Is(err, errCommand), errors.Is(err, errSubsystem):
		return RefusedCommand
	case errors.Is(err, errNoTerminal), errors.Is(err, errKeyForbidsTerminal):
		return RefusedTerminal
	case errors.Is(err, errFull):
		return RefusedFull
	}
	return ""
}

// Stats is how a gate is doing.
type Stats struct {
	Guests, MaxGuests int // now
	GuestsEver        int64
	Refusals          map[Refusal]int64
}

// Stats returns the figures so far. It is safe from any goroutine.
func (g *Gate) Stats() Stats {
	stats := Stats{Guests: len(g.seats), MaxGuests: cap(g.seats), GuestsEver: g.guestsEver.Load(), Refusals: map[Refusal]int64{}}
	for reason, count := range g.refusals {
		stats.Refusals[reason] = count.Load()
	}
	return stats
}
