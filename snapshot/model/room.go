package model

// Scenario is one of a game's modes, such as a campaign or a load test.
type Scenario struct {
	Name string // what Setup.Scenario selects it by
	// MaxEntities, if set, estimates the most entities that a room will hold, given [Setup.Entities]. The host uses
	// the estimate to limit its load. The default is Setup.Entities plus one entity per seat.
	MaxEntities func(entities int) int
	// Difficulties lists the values that [Setup.Difficulty] may have. The first is the default.
	Difficulties []string
	// TakesEntityCount says that the scenario uses [Setup.Entities].
	TakesEntityCount bool
	// ForcesResync makes each client request one extra snapshot, so that a test exercises resynchronisation.
	ForcesResync bool
}

// Setup says what a room plays.
type Setup struct {
	Scenario   string `json:"scenario"`             // empty means the game's first scenario
	Entities   int    `json:"entities"`             // how many entities to create, if the scenario takes a count
	Seed       uint64 `json:"seed"`                 // for the world's random numbers
	Difficulty string `json:"difficulty,omitempty"` // empty means the scenario's first difficulty
}

// Presence says whether a seat has a player, and whether that player is connected.
type Presence uint8

// The states of a seat.
const (
	Vacant  Presence = iota // nobody has the seat
	Present                 // the player is connected
	Away                    // the player is silent or disconnected, and the seat is being held
)

// Seat is the index of a player in a room, from 0.
type Seat int32

// NoSeat is the seat of a watcher, and of an entity that is not an avatar.
const NoSeat Seat = -1
