package model

// Scenario is one of the ways in which a game can be played.
type Scenario struct {
	Name string
	// MaxEntities, if set, returns about how many entities a room holds at its fullest, given [Setup.Entities].
	MaxEntities func(entities int) int
	// Difficulties names those that it has, the default first.
	Difficulties []string
	// TakesEntityCount says that it takes a number of entities.
	TakesEntityCount bool
	// ForcesResync makes each client ask for one snapshot, so that a test sees that work.
	ForcesResync bool
}

// Setup is what a room is to play.
type Setup struct {
	Scenario   string `json:"scenario"` // the game's first if empty
	Entities   int    `json:"entities"` // for a scenario that takes a number of them
	Seed       uint64 `json:"seed"`
	Difficulty string `json:"difficulty,omitempty"` // the scenario's first if empty
}

// Presence says whether a seat's player is there.
type Presence uint8

// The presences.
const (
	Vacant  Presence = iota
	Present          // a client steers
	Away             // the seat is held for a client that has lost its connection
)
