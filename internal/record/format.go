// Package record writes and reads recordings. A recording is a JSON Lines file with the host's state and
// each client's view on every tick, and the events in between. docs/recordings.md specifies the format.
//
// A line is written in three stages:
//
//  1. [Recorder.Host] and [Recorder.Client] copy a frame or an event into a bounded queue (recorder.go).
//  2. The recorder's goroutine encodes a frame as its changes since the previous frame (writer.go, encoder.go).
//  3. The output buffers and compresses the line, and flushes a few times a second (file.go).
//
// [Open] reads a file once to index its key frames (recording.go). [Track.At] then decodes only one
// key frame and the frames that follow it, so a seek costs the same anywhere in a recording (track.go).
package record

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/world"
)

// The types in this file define the format. A field or a type of line may be added within a
// version. Changing or removing either needs a new version.
const (
	formatName = "ghostfire-recording"
	// formatVersion is the version that is written, and the newest that can be read.
	formatVersion = 1
)

// The types of line that this package defines. Package logging defines the types of the engine's events.
const (
	typeHeader = "header"
	typeFrame  = "frame"
	typeGap    = "gap"
	// typeOutcome repeats a finding at the end of the run, to say how the finding ended.
	typeOutcome = "outcome"

	TypeDesync  = "desync"
	TypeFinding = "finding"
)

// Header describes the run that was recorded.
type Header struct {
	Command string `json:"command"`
	Program string `json:"program"` // the program's version
	// Host is the host's random name, if the process hosts. It matches a client's recording to the host's.
	Host       string         `json:"host,omitempty"`
	Scenario   string         `json:"scenario,omitempty"`
	Difficulty string         `json:"difficulty,omitempty"`
	Sync       string         `json:"sync,omitempty"`
	Link       string         `json:"link,omitempty"`
	Seed       uint64         `json:"-"` // only written; a reader uses Recording.Seed
	Settings   map[string]any `json:"settings,omitempty"`
}

// versionFields are the part of the header that is the same in every version.
type versionFields struct {
	Type    string `json:"type"`
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// headerLine is the first line of a file.
type headerLine struct {
	versionFields
	Header
	SeedNumber json.Number `json:"seed"`
	SeedText   string      `json:"seed_text,omitempty"` // repeats a seed above maxExactNumber
	TickRate   int         `json:"tick_rate"`
}

// maxExactNumber is the largest integer that survives a tool that reads JSON numbers as floats, such as jq 1.6.
const maxExactNumber = 1 << 53

// Side says whether a line comes from the host or from a client.
type Side string

// The sides.
const (
	HostSide   Side = "host"
	ClientSide Side = "client"
)

// lineHead holds the fields that start every line after the header.
type lineHead struct {
	Type   string          `json:"type"`
	Side   Side            `json:"side,omitempty"`
	Room   int             `json:"room,omitempty"`
	Client string          `json:"client,omitempty"` // on the host's side, the client that an event is about
	Peer   protocol.PeerID `json:"peer,omitempty"`   // on the host's side, that client's connection
	Tick   world.Tick      `json:"tick"`
	Key    bool            `json:"key,omitempty"` // a key frame, which does not depend on earlier frames
}

// trackID identifies a room on the host's side, or a client on the client's side.
type trackID struct {
	Side   Side
	Room   int    // on the host's side
	Client string // on the client's side
}

// trackID identifies the sequence of frames and events that the line belongs to: a client's by its name, or a room's by its number.
func (h *lineHead) trackID() trackID {
	if h.Side == ClientSide {
		return trackID{Side: ClientSide, Client: h.Client}
	}
	return trackID{Side: HostSide, Room: h.Room}
}

// eventLine is any line that is neither the header nor a frame.
type eventLine struct {
	lineHead
	// ViewTick is the first of a client's frames that can show the event. A player's view runs ahead of the host.
	ViewTick world.Tick     `json:"picture,omitempty"`
	Text     string         `json:"text"`
	Details  map[string]any `json:"details,omitempty"`
}

// frameLine is one tick of a track.
type frameLine struct {
	lineHead
	// Motion has a row for every entity: id, x, y, the angle in degrees, and on a client the age in ticks of the newest sample.
	Motion [][5]float64 `json:"motion"`
	frameChanges
}

// motionKey ends a frame's head, so a reader can index the frame without parsing the rest of the line.
const motionKey = `,"motion":`

// frameChanges is the rest of a frame. The round, weapons, entities and volleys are left out unless they have changed.
type frameChanges struct {
	Viewer   *Viewer      `json:"viewer,omitempty"`
	OnTime   []world.Seat `json:"timely,omitempty"` // on the host, the seats whose input for this tick arrived in time
	Round    *Round       `json:"round,omitempty"`
	Weapons  []Weapons    `json:"weapons,omitempty"`
	Entities []Entity     `json:"entities,omitempty"`
	Volleys  []Volley     `json:"volleys,omitempty"`
	Lasers   []Laser      `json:"lasers,omitempty"`
}

// Viewer is the state of the client that shows a frame.
type Viewer struct {
	Seat        world.Seat `json:"seat"`
	Newest      world.Tick `json:"newest"`           // the tick of the client's newest update
	Stream      world.Tick `json:"stream,omitempty"` // the tick of the client's newest stream message
	Delay       float64    `json:"delay,omitempty"`  // the interpolation delay, in ticks
	RoundTripMS float64    `json:"rtt_ms"`
	Move        string     `json:"move,omitempty"`
	Lock        bool       `json:"lock,omitempty"`
	// Only the checker uses the remaining fields. Recordings of the first release lack them.
	FrameMS  float64    `json:"frame_ms,omitempty"` // the client's clock when it last rendered
	Reissued world.Tick `json:"reissued,omitempty"` // the newest tick for which the client sent a second input
	Arrived  Arrived    `json:"arrived,omitzero"`
}

// Arrived lists the ticks of the updates that a client has applied since its previous frame, by part of the update.
type Arrived struct {
	Snapshots []world.Tick `json:"snapshots,omitempty"`
	Ships     []world.Tick `json:"ships,omitempty"`
	Events    []world.Tick `json:"events,omitempty"`
	Motion    []world.Tick `json:"motion,omitempty"`
	Overtaken []world.Tick `json:"overtaken,omitempty"`
}

// Round is the scoreboard, without the lines that players have typed. Replay prints the Go names of its fields.
type Round struct {
	Number     int32                    `json:"number"`
	State      string                   `json:"state"`
	Wave       int32                    `json:"wave"`
	Scores     [world.Seats]int32       `json:"scores"`
	Pilots     [world.Seats]string      `json:"pilots"` // the players' names
	Presences  [world.Seats]string      `json:"presences"`
	Sector     int32                    `json:"sector,omitempty"`
	Stage      int32                    `json:"stage,omitempty"`
	Spares     int32                    `json:"spares,omitempty"`
	Difficulty string                   `json:"difficulty,omitempty"`
	Perks      [world.Seats]world.Perks `json:"perks,omitzero"`
}

// Weapons holds a ship's upgrades, and the tick on which each skill will be ready, or 0 if the skill is ready.
type Weapons struct {
	Seat       world.Seat `json:"seat"`
	Spread     uint8      `json:"spread,omitempty"`
	Rate       uint8      `json:"rate,omitempty"`
	Power      uint8      `json:"power,omitempty"`
	BurstReady world.Tick `json:"burst_ready,omitempty"`
	LaserReady world.Tick `json:"laser_ready,omitempty"`
}

// Entity is an entity's state without its position and angle. Replay prints the Go names of its fields.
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

// Volley holds a wind-up, a beam, or bullets that fly straight until the volley is written again.
// A volley with none of the three has ended.
type Volley struct {
	ID      world.VolleyID `json:"id"` // 0 for the player's shots that the host has not yet confirmed
	Pattern string         `json:"pattern"`
	Seat    world.Seat     `json:"seat"`
	WindUp  WindUp         `json:"wind_up,omitzero"`
	Beam    [4]float64     `json:"beam,omitzero"` // x and y of each end
	Bullets []bullet       `json:"bullets,omitempty"`
}

// bullet holds x, y, and the change of x and y in one tick.
type bullet [4]float64

// The indexes into a bullet.
const atX, atY, atDX, atDY = 0, 1, 2, 3

// WindUp is the warning that is shown before a volley is fired.
type WindUp struct {
	Owner    world.EntityID `json:"owner"`
	X        float64        `json:"x"`
	Y        float64        `json:"y"`
	Angle    float64        `json:"angle"`
	Progress float64        `json:"progress"` // 0.25, 0.5, 0.75 or 1
}

// Laser is the trail of a ship's laser.
type Laser struct {
	Seat     world.Seat   `json:"seat"`
	Points   [][2]float64 `json:"points"`
	Progress float64      `json:"progress"`
}

// enumNames lists the names of an enumeration's values. A file holds the names, so it survives a renumbering.
type enumNames[T ~int32 | ~uint8] []string

var (
	kindNames      = namesBelow(world.KindCount)
	patternNames   = namesBelow(world.PatternCount)
	stateNames     = namesBelow(world.StateCount)
	presenceNames  = namesBelow(world.Away + 1)
	statusNames    = namesBelow(world.Exposed + 1)
	directionNames = enumNames[world.Direction]{"", "right", "down right", "down", "down left", "left", "up left", "up", "up right"}
)

// namesBelow lists the names of an enumeration's values from 0 to count-1, as their String method prints them.
func namesBelow[T ~int32 | ~uint8](count T) (names enumNames[T]) {
	for value := T(0); value < count; value++ {
		names = append(names, fmt.Sprint(value))
	}
	return names
}

// name returns a value's name, or its number if the value is out of range.
func (n enumNames[T]) name(value T) string {
	if value >= 0 && int(value) < len(n) {
		return n[value]
	}
	return fmt.Sprint(int(value))
}

// parse returns the value with a name, or the fallback for a name from another version of the game.
func (n enumNames[T]) parse(name string, fallback T) T {
	if i := slices.Index(n, name); i >= 0 {
		return T(i)
	}
	return fallback
}

// roundTo rounds to a multiple of 1/steps. It returns 0 for NaN, infinities and -0, which JSON cannot hold or should not show.
func roundTo(value, steps float64) float64 {
	const largest = 1e15 // tenths of this still fit an int64
	value = math.Round(value*steps) / steps
	if value != 0 && math.Abs(value) < largest {
		return value
	}
	return 0
}

// roundToTenths rounds to one decimal, which is the precision of lengths in a recording.
func roundToTenths(value float64) float64 { return roundTo(value, 10) }

// roundToHundredths rounds to two decimals.
func roundToHundredths(value float64) float64 { return roundTo(value, 100) }

// anglePerDegree is one degree in the units of world.Angle.
const anglePerDegree = float64(world.HalfTurn) / 180

// toDegrees rounds an angle to whole degrees, from 0 to 359.
func toDegrees(a world.Angle) float64 {
	return float64(int(math.Round(float64(a)/anglePerDegree)) % 360)
}

// fromDegrees converts any number of degrees to an angle. The conversion from int64 wraps a negative angle.
func fromDegrees(degrees float64) world.Angle {
	return world.Angle(int64(math.Round(math.Mod(degrees, 360) * anglePerDegree)))
}
