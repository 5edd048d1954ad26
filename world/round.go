package world

// Round is the scoreboard, and all else about a run that belongs to no entity.
type Round struct {
	Number     int32 // rises with each restart
	State      RoundState
	Deadline   Tick // when a countdown or the picking ends
	PausedBy   Seat // while it is paused; NoSeat if the game paused because its players were away
	Difficulty Difficulty
	Sector     int32 // from 1; beyond Sectors once the crew has gone on after a victory. It is 0 outside the campaign
	Stage      int32 // the sector's wave, from 1, or after the last its boss
	Wave       int32 // counts all of the round's
	SpareLives int32 // how many more times a ship may go down, and the run go on
	Best       int32 // the team score to beat, or NoRecord
	Scores     [Seats]int32
	Players    [Seats]Player
	Seats      [Seats]SeatState
	Result     Result // of a round that is won or over
}

// NoRecord is Round.Best after a run that sets no record, because bots flew most of it.
const NoRecord = -1

// TeamScore returns the sum of both players' scores.
func (r Round) TeamScore() int32 { return r.Scores[0] + r.Scores[1] }

// RoundState says whether the fight is on, and if not why. In every state but Playing, nothing can be hurt.
type RoundState int32

// The states of a round.
const (
	Playing   RoundState = iota
	Lobby                // until every player is ready
	Over                 // the same, and then a new round begins
	Countdown            // until Round.Until
	Paused               // until any player goes on
	Picking              // until every player has picked a perk, or Round.Until
	Won                  // until every player is ready to go on for ever
	StateCount
)

func (s RoundState) String() string {
	return nameOf(s, "playing", "lobby", "over", "countdown", "paused", "picking", "won")
}

// AwaitsReady reports whether the state lasts until every player is ready.
func (s RoundState) AwaitsReady() bool { return s == Lobby || s == Over || s == Won }

// Player is who flies a ship. Name is text from a user.
type Player struct {
	Name     string
	Presence Presence
}

// Presence says whether a seat's player is there.
type Presence int32

// The presences.
const (
	Vacant  Presence = iota // the host's bot flies the ship
	Present                 // a client does
	Away                    // the seat is held for a client that lost its connection
)

func (p Presence) String() string { return nameOf(p, "vacant", "present", "away") }

// SeatState is what a seat has said and chosen.
type SeatState struct {
	Ready   bool
	Callout Callout
	Chat    string // text from a user, typed since the fight last stopped
	Perks   Perks
	Offers  [OfferCount]Perk // while picking; NoPerk where too few are left
	Picked  Perk             // from those
}

// Callout is a short word over a ship.
type Callout int32

// CalloutCount is how many there are. Each has the number of its key.
const CalloutCount = 4

// NoCallout is silence.
const NoCallout Callout = 0

func (c Callout) String() string { return nameOf(c, "", "Help!", "On me!", "Flank it!", "Nice!") }

// Result sums a run up.
type Result struct {
	Won      bool // the last sector was cleared, whatever came after
	Time     Tick // of fighting
	Kills    [Seats]int32
	Revivals [Seats]int32 // of the partner
	Cause    Cause        // of the last ship's going down
}

// Cause is what has hurt a ship.
type Cause struct {
	Kind      Kind // KindShip if nothing has
	Collision bool // as opposed to shot
}

func (c Cause) String() string {
	switch {
	case c.Kind == KindShip:
		return ""
	case c.Collision:
		return "crashed into " + c.Kind.WithArticle()
	default:
		return "shot down by " + c.Kind.WithArticle()
	}
}
