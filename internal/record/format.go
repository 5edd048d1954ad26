package record

import (
	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// The types in this file are the format. A field or a type of line may be added
// within a version; to change or remove one needs a new version.
const (
	formatName = "ghostfire-recording"
	// Version is the format that is written, and the newest that is read.
	Version = 1

	typeHeader = "header"
	typeFrame  = "frame"
)

// Header says what was recorded.
type Header struct {
	Command string `json:"command"`
	Program string `json:"program"` // its version
	// Host is the host's public name, if this process is one. It tells whether a client's file belongs with this one.
	Host       string         `json:"host,omitempty"`
	Scenario   string         `json:"scenario,omitempty"`
	Difficulty string         `json:"difficulty,omitempty"`
	Sync       string         `json:"sync,omitempty"`
	Link       string         `json:"link,omitempty"`
	Seed       uint64         `json:"-"` // seedFields has its form
	Settings   map[string]any `json:"settings,omitempty"`
}

type versionLine struct {
	Type    string `json:"type"`
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type headerLine struct {
	versionLine
	Header
	seedFields
	TickRate int `json:"tick_rate"`
}

// Side says which end a line comes from.
type Side string

// The sides.
const (
	HostSide   Side = "host"
	ClientSide Side = "client"
)

// lineHead starts every line but the first.
type lineHead struct {
	Type   string          `json:"type"`
	Side   Side            `json:"side,omitempty"`
	Room   int             `json:"room,omitempty"`
	Client string          `json:"client,omitempty"` // on the host's side, whom an event is about
	Peer   protocol.PeerID `json:"peer,omitempty"`   // and which connection
	Tick   world.Tick      `json:"tick"`
	Key    bool            `json:"key,omitempty"` // the frame builds on no earlier one
}

// frameLine is one tick of a track: a head, the motion of every entity, and the news.
type frameLine struct {
	lineHead
	Motion []motionRow `json:"motion"`
	frameNews
}

// motionRow is an id, x, y, the angle in degrees, and on a client the age in ticks of the newest sample.
type motionRow [5]float64

// frameNews leaves out the round, weapons, entities and volleys that are as they were.
type frameNews struct {
	Viewer   *Viewer      `json:"viewer,omitempty"`
	Timely   []world.Seat `json:"timely,omitempty"` // on the host, the seats that had this very tick's input
	Round    *Round       `json:"round,omitempty"`
	Weapons  []Weapons    `json:"weapons,omitempty"`
	Entities []Entity     `json:"entities,omitempty"`
	Volleys  []Volley     `json:"volleys,omitempty"`
	Lasers   []Laser      `json:"lasers,omitempty"`
}

// Viewer is where a client stands.
type Viewer struct {
	Seat        world.Seat `json:"seat"`
	Newest      world.Tick `json:"newest"`           // the tick of the newest update that it has
	Stream      world.Tick `json:"stream,omitempty"` // the tick of its newest stream message
	Delay       float64    `json:"delay,omitempty"`  // ticks by which interpolation holds entities back
	RoundTripMS float64    `json:"rtt_ms"`
	Move        string     `json:"move,omitempty"`
	Lock        bool       `json:"lock,omitempty"`
	// What the checker needs besides. Recordings of the first release lack these.
	FrameMS  float64    `json:"frame_ms,omitempty"` // the client's time at its last frame
	Reissued world.Tick `json:"reissued,omitempty"` // the newest tick that has had two inputs
	Arrived  Arrived    `json:"arrived,omitzero"`
}

// Arrived lists, by their ticks, the parts of updates that a client has applied since its last frame.
type Arrived struct {
	Snapshots []world.Tick `json:"snapshots,omitempty"`
	Ships     []world.Tick `json:"ships,omitempty"`
	Events    []world.Tick `json:"events,omitempty"`
	Motion    []world.Tick `json:"motion,omitempty"`
	Overtaken []world.Tick `json:"overtaken,omitempty"`
}

// Round is the scoreboard.
type Round struct {
	Number    int32               `json:"number"`
	State     string              `json:"state"`
	Wave      int32               `json:"wave"`
	Scores    [world.Seats]int32  `json:"scores"`
	Pilots    [world.Seats]string `json:"pilots"`
	Presences [world.Seats]string `json:"presences"`
	// What players have typed is left out.
	Sector     int32                    `json:"sector,omitempty"`
	Stage      int32                    `json:"stage,omitempty"`
	Spares     int32                    `json:"spares,omitempty"`
	Difficulty string                   `json:"difficulty,omitempty"`
	Perks      [world.Seats]world.Perks `json:"perks,omitzero"`
}

// Weapons is a ship's upgrades, and the ticks on which its skills will be ready, or 0 if they are.
type Weapons struct {
	Seat       world.Seat `json:"seat"`
	Spread     uint8      `json:"spread,omitempty"`
	Rate       uint8      `json:"rate,omitempty"`
	Power      uint8      `json:"power,omitempty"`
	BurstReady world.Tick `json:"burst_ready,omitempty"`
	LaserReady world.Tick `json:"laser_ready,omitempty"`
}

// Entity is all of an entity but its motion.
type Entity struct {
	ID        world.EntityID  `json:"id"`
	Kind      string          `json:"kind"`
	Seat      world.Seat      `json:"seat"`
	Health    int32           `json:"health"`
	MaxHealth int32           `json:"max_health,omitempty"`
	Shield    int32           `json:"shield,omitempty"`
	MaxShield int32           `json:"max_shield,omitempty"`
	Phase     int32           `json:"phase,omitempty"`
	Status    string          `json:"status"`
	Revival   int32           `json:"revival,omitempty"`
	Entry     world.EntryTick `json:"entry,omitempty"`
	TraceID   string          `json:"trace_id,omitempty"`
}

// Volley is a wind-up, a beam, or bullets that fly straight on until it is
// written again. With none of the three, it has ended.
type Volley struct {
	ID      world.VolleyID `json:"id"` // 0 for the player's shots that the host has yet to confirm
	Pattern string         `json:"pattern"`
	Seat    world.Seat     `json:"seat"`
	WindUp  WindUp         `json:"wind_up,omitzero"`
	Beam    [4]float64     `json:"beam,omitzero"`     // x and y of each end
	Bullets [][4]float64   `json:"bullets,omitempty"` // x, y, and the step of each in a tick
}

// WindUp is a volley before it is fired.
type WindUp struct {
	Owner    world.EntityID `json:"owner"`
	X        float64        `json:"x"`
	Y        float64        `json:"y"`
	Angle    float64        `json:"angle"`
	Progress float64        `json:"progress"` // 0.25, 0.5, 0.75 or 1
}

// Laser is a ship's laser.
type Laser struct {
	Seat     world.Seat   `json:"seat"`
	Points   [][2]float64 `json:"points"`
	Progress float64      `json:"progress"`
}

// The types of event that are no host's or client's. Package narrate has the rest.
const (
	TypeDesync  = "desync"
	TypeFinding = "finding"
	TypeGap     = "gap"
	// typeOutcome repeats a finding when the run is over, with how it ended.
	typeOutcome = "outcome"
)

// eventLine is any line that is neither the header nor a frame.
type eventLine struct {
	lineHead
	// Picture is the first of a client's frames that can show the event. A player's runs ahead of the host's ticks.
	Picture world.Tick     `json:"picture,omitempty"`
	Text    string         `json:"text"`
	Details map[string]any `json:"details,omitempty"`
}
