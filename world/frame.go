package world

import (
	"cmp"
	"slices"
	"strconv"
)

// Frame is the authoritative state of one tick. The world that produces a frame reuses it on the next step.
type Frame struct {
	Tick       Tick
	Round      Round
	Entities   []Entity // sorted by id
	Ships      [Seats]Ship
	Volleys    []Volley // winding up or in flight, sorted by id
	LastVolley VolleyID // the highest volley id assigned so far

	// The events of this tick.
	Kills     []EntityID // entities that were destroyed or collected, not those that only left or expired
	Removals  []Removal
	Lasers    []Laser
	ShipHits  []ShipHit
	EnemyHits []EnemyHit
}

// Volley returns the volley with the given id, or nil.
func (f *Frame) Volley(id VolleyID) *Volley {
	i, found := slices.BinarySearchFunc(f.Volleys, id, func(v Volley, id VolleyID) int { return cmp.Compare(v.ID, id) })
	if !found {
		return nil
	}
	return &f.Volleys[i]
}

// FindEntity returns the entity with the given id from a list that is sorted by id, or nil.
func FindEntity(entities []Entity, id EntityID) *Entity {
	i, found := slices.BinarySearchFunc(entities, id, func(e Entity, id EntityID) int { return cmp.Compare(e.ID, id) })
	if !found {
		return nil
	}
	return &entities[i]
}

// ShipHit records that an enemy's bullet or beam hit a ship.
type ShipHit struct {
	Seat   Seat
	Volley VolleyID
}

// EnemyHit records that a ship's bullet hit an enemy.
type EnemyHit struct {
	Shot   ShotID
	Tick   Tick
	Target EntityID
}

// Entity is a ship, an enemy or a pickup. Bullets are not entities.
type Entity struct {
	ID     EntityID
	Pos    Vec
	Angle  Angle
	Future Pose // where an enemy will be LookAhead ticks from now
	Health int32
	Traits
}

// Traits holds the fields of an entity that change rarely and are sent reliably.
// Each is an int32, and needs a row in the table of the shooter's synced fields.
type Traits struct {
	Kind      Kind
	Seat      Seat // NoSeat unless the entity is a ship
	MaxHealth int32
	Shield    int32
	MaxShield int32
	Phase     int32 // a boss's phase, from 1
	Status    Status
	Revival   int32 // a downed ship's revival progress, up to RevivalSteps
	Entry     EntryTick
}

// Hostile reports whether the entity is an enemy that can hit and be hit on the given tick.
func (t *Traits) Hostile(tick Tick) bool { return t.Kind.Role() == Enemy && !t.Entry.Pending(tick) }

// Status is the condition of a ship or a boss.
type Status int32

// The statuses.
const (
	Normal       Status = iota
	Invulnerable        // a ship that was just hit, revived or joined
	Downed              // a ship that waits for its partner to revive it
	Parked              // a ship whose player has lost the connection
	Exposed             // a boss whose shield is broken; it takes double damage
)

func (s Status) String() string { return nameOf(s, "normal", "safe", "downed", "parked", "exposed") }

// Flying reports whether a ship with this status takes full part in the fight.
func (s Status) Flying() bool { return s == Normal || s == Invulnerable }

// nameOf returns names[value], or the value in decimal if it is out of range.
func nameOf[T ~int32](value T, names ...string) string {
	if value < 0 || int(value) >= len(names) {
		return strconv.Itoa(int(value))
	}
	return names[value]
}

// EntryTick is the tick on which a new enemy enters play, modulo MaxEntryTick, plus 1. It is 0 once the
// enemy has entered. Until then the enemy is drawn as a warning marker, and cannot hit or be hit.
// A flag would not be enough, because a client draws ticks that it has not yet received.
type EntryTick int32

// MaxEntryTick makes an EntryTick wrap after 23 s, which is longer than a client keeps drawing without updates.
const MaxEntryTick = 1024

// entryTickOf converts the tick on which an enemy enters play to the short form that is sent to clients: the tick
// modulo MaxEntryTick, plus 1 because 0 means that the enemy has already entered.
func entryTickOf(tick Tick) EntryTick { return EntryTick(tick%MaxEntryTick) + 1 }

// Pending reports whether the enemy has not yet entered play on the given tick. The entry tick is stored modulo
// MaxEntryTick, so it counts as ahead if it is less than half that range ahead. The value 0 means that the enemy has
// entered.
func (e EntryTick) Pending(tick Tick) bool {
	ticksAhead := (e - entryTickOf(tick)) & (MaxEntryTick - 1) // modulo MaxEntryTick, and never negative
	return e != 0 && ticksAhead != 0 && ticksAhead < MaxEntryTick/2
}

// Round is the game state that belongs to no entity: the progress of the run, the scores and the players.
type Round struct {
	Number     int32 // increases with each restart
	State      RoundState
	Deadline   Tick // when the countdown or the perk selection ends
	PausedBy   Seat // valid while the state is Paused; NoSeat if the game paused because its players were away
	Difficulty Difficulty
	Sector     int32 // from 1, and above Sectors in endless mode; 0 outside the campaign
	Stage      int32 // the wave within the sector, from 1; the stage after the last wave is the boss
	Wave       int32 // counts the waves of the whole round
	SpareLives int32 // how many more times a ship may go down without ending the run
	Best       int32 // the team score to beat, or NoRecord
	Scores     [Seats]int32
	Players    [Seats]Player
	Seats      [Seats]SeatState
	Result     Result // valid while the state is Won or Over
}

// NoRecord is Round.Best after a run that sets no record, because bots played most of it.
const NoRecord = -1

// TeamScore returns the sum of both players' scores.
func (r Round) TeamScore() int32 { return r.Scores[0] + r.Scores[1] }

// RoundState is the phase that a round is in. Damage is dealt only in Playing.
type RoundState int32

// The round states.
const (
	Playing      RoundState = iota
	Lobby                   // lasts until every player is ready
	Over                    // lasts until every player is ready, and then a new round begins
	Countdown               // lasts until Round.Deadline
	Paused                  // lasts until any player resumes
	PickingPerks            // lasts until every player has picked a perk, or until Round.Deadline
	Won                     // lasts until every player is ready, and then endless mode begins
	StateCount
)

func (s RoundState) String() string {
	return nameOf(s, "playing", "lobby", "over", "countdown", "paused", "picking", "won")
}

// AwaitsReady reports whether the state lasts until every player is ready.
func (s RoundState) AwaitsReady() bool { return s == Lobby || s == Over || s == Won }

// canPause reports whether a round can be paused in this state.
func (s RoundState) canPause() bool { return s == Playing || s == Countdown || s == PickingPerks }

// Player says who controls a ship. Name is text from a user.
type Player struct {
	Name     string
	Presence Presence
}

// Presence says whether a seat has a connected player.
type Presence int32

// The values of Presence.
const (
	Vacant  Presence = iota // the host's bot controls the ship
	Present                 // a client controls the ship
	Away                    // the seat is reserved for a client that lost its connection
)

func (p Presence) String() string { return nameOf(p, "vacant", "present", "away") }

// SeatState holds the messages and the choices of one seat's player.
type SeatState struct {
	Ready   bool
	Callout Callout
	Chat    string // text from a user: the line to show. Chat is no part of the rules, so only a client's view has it
	Perks   Perks
	Offers  [OfferCount]Perk // the perks to pick from; padded with NoPerk if too few are left
	Picked  Perk             // the current choice among Offers
}

// Callout is a preset message that is shown above a ship. Its value is the number key that sends it.
type Callout int32

const (
	// NoCallout means that no callout is shown.
	NoCallout Callout = 0
	// CalloutCount is the number of callouts.
	CalloutCount = 4
)

func (c Callout) String() string { return nameOf(c, "", "Help!", "On me!", "Flank it!", "Nice!") }

// Result is the summary of a run.
type Result struct {
	Won      bool // the last sector was cleared, even if endless mode was then lost
	Time     Tick // spent fighting
	Kills    [Seats]int32
	Revivals [Seats]int32 // how many times each seat revived its partner
	Cause    Cause        // why a ship last went down
}

// Cause says what damaged a ship.
type Cause struct {
	Kind      Kind // of the enemy; KindShip means that there is no cause
	Collision bool // the ship crashed into the enemy, and was not shot
}

// String describes the cause for the game over screen, or returns "" if there is none. A ship is never a cause, so
// KindShip stands for none.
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
