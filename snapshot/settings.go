package snapshot

import (
	"fmt"
	"strings"

	"ghostfire/snapshot/motion"
	"ghostfire/world"
)

// Settings says how a room is synchronised. The table in setting.go describes each field.
type Settings struct {
	Profile      string
	UpdateRate   int
	Codec        Codec
	Smoothing    Smoothing
	Prediction   bool
	ClockSync    bool
	InterpBuffer int
	ChaseRate    float64
	Threshold    float64
	SnapshotSize int // 0 is no cap
	FarRate      int
	MaxRewind    int
	SafeVolleys  bool
}

// Codec says how motion, health and shields are written.
type Codec string

// The codecs.
const (
	Float  Codec = "float"  // everything, every time, as 32-bit words
	Packed Codec = "packed" // only news, against acked state
)

func (c Codec) format() motion.Format {
	if c == Float {
		return motion.Float
	}
	return motion.Packed
}

// Smoothing says where entities are drawn between samples.
type Smoothing string

// The ways to smooth.
const (
	NoSmoothing Smoothing = "none"
	Chase       Smoothing = "chase"
	Interpolate Smoothing = "interpolate"
	Extrapolate Smoothing = "extrapolate"
)

// DefaultProfile is the best one.
const DefaultProfile = "predictive"

// profiles gives a value even where it has no effect, for when another setting is changed.
var profiles = [...]Settings{
	// name, rate, codec, smoothing, prediction, clock, buffer, chase, threshold, cap, far, rewind, safe
	{"naive", 10, Float, NoSmoothing, false, false, 3, 18, 0, 0, 10, 45, false},
	{"classic", 45, Float, Chase, true, true, 3, 18, 0, 0, 45, 45, false},
	{"buffered", 15, Packed, Interpolate, true, true, 3, 18, 0.5, 256, 5, 5, true},
	{"mobile", 10, Packed, Interpolate, true, true, 4, 18, 2, 256, 5, 5, true},
	{DefaultProfile, 45, Packed, Extrapolate, true, true, 3, 18, 0, 0, 45, 45, true},
}

// Profiles lists the profiles' names.
func Profiles() (names []string) {
	for _, p := range profiles {
		names = append(names, p.Profile)
	}
	return names
}

// Profile returns a profile's settings.
func Profile(name string) (Settings, error) {
	for _, p := range profiles {
		if p.Profile == name {
			return p, nil
		}
	}
	return Settings{}, fmt.Errorf("unknown sync profile %q: choose from %s", name, strings.Join(Profiles(), ", "))
}

// interval returns the mean number of ticks between updates.
func (s *Settings) interval() world.Moment { return world.TickRate / world.Moment(s.UpdateRate) }

// PredictionReach returns how many ticks beyond the host's newest word a player's ship is predicted at most.
func (s *Settings) PredictionReach() world.Tick {
	if !s.Prediction {
		return 0
	}
	return min(InputRing-1, world.Tick(world.Moment(s.MaxRewind)*s.interval()))
}

// UpdateDue reports whether an update falls on a tick.
func (s *Settings) UpdateDue(tick world.Tick) bool { return due(tick, s.UpdateRate) }

// due reports whether something that happens rate times a second falls on a
// tick. The remainder is carried, so 10 Hz is 10 Hz.
func due(tick world.Tick, rate int) bool {
	return tick*world.Tick(rate)%world.TickRate < world.Tick(rate)
}
