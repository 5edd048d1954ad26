package render

import (
	"time"

	"ghostfire/world"
)

// Game is what a terminal plays. Its methods must be quick, and safe from any goroutine.
type Game interface {
	// Scene fills the scene for now, reusing its memory.
	Scene(*Scene)
	// Steer is called at once on each key that changes what the player wants.
	// The next scene should have the intent in its View.Controls.
	Steer(world.Intent)
	// Say sends a typed line, and reports false if it is too soon after the last.
	Say(line string) bool
}

// Tuner is a game whose host is at hand, so that the network panel can change it. Its methods are like a Game's.
type Tuner interface {
	NextLink()
	NextProfile()
	ToggleTruth()
}

// Tuning is how a Tuner has set its host.
type Tuning struct {
	Link, Profile string // Profile is empty if it cannot be changed
	ShowsTruth    bool
	Truth         world.View // the host's present, while it shows
}

// Scene is everything that one frame shows. Its text may come from anyone.
type Scene struct {
	View    world.View // while its Round.Number is 0, the title shows instead
	Notice  string     // shown prominently while it is not empty
	Invite  []string   // shown in the lobby and on a key; nil for a guest
	WayBack []string   // how a guest gets the seat back, shown like an invite
	Bot     bool       // flies the player's ship, and would end a pause at once
	Device  Device
	Network Network
	Tuner   Tuner // nil unless the host is at hand
	Tuning  Tuning
}

// Device is what a player has in hand. The pages name only the controls that it has.
type Device uint8

// The devices.
const (
	Terminal Device = iota
	Browser
	Touchscreen
)

// seated reports whether the scene is a player's, with the game in it.
func (s *Scene) seated() bool { return s.View.Round.Number != 0 && s.View.Seat != world.NoSeat }

// fighting reports whether the fight is on, or about to be.
func (s *Scene) fighting() bool {
	round := &s.View.Round
	return round.Number != 0 && (round.State == world.Playing || round.State == world.Countdown)
}

func (s *Scene) canPause() bool { return s.seated() && !s.Bot }

// pausable reports whether a clock runs that this player can stop.
func (s *Scene) pausable() bool {
	return s.canPause() && (s.fighting() || s.View.Round.State == world.Picking)
}

// hasPerson reports whether a seat is a person's, as far as this client can tell.
func (s *Scene) hasPerson() bool {
	for seat := range world.Seat(world.Seats) {
		ownBot := s.Bot && seat == s.View.Seat
		if s.View.Round.Players[seat].Presence != world.Vacant && !ownBot {
			return true
		}
	}
	return false
}

func (s *Scene) canTalk() bool { return s.seated() && s.View.Round.State != world.Playing }

// access returns the lines that get somebody in, if there are any, and what they are.
func (s *Scene) access() (lines []string, label string) {
	if len(s.WayBack) > 0 {
		return s.WayBack, "way back"
	}
	return s.Invite, "invite"
}

// Network holds the figures of the connection to the host.
type Network struct {
	Profile, Carrier                          string
	Ping, Jitter, ClockOffset, Lead, TickTime time.Duration
	PacketsSent, PacketsReceived, PacketsLost uint64
	LossDown, LossUp                          float64 // percent
	Rates                                     []Rate
	Corrections, Resyncs                      int
}

// Rate is the traffic of one kind of message.
type Rate struct {
	Kind           string
	BytesPerSecond float64
}
