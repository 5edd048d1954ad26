package protocol

import (
	"cmp"
	"fmt"
	"strings"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
)

// Settings says how a room is synchronised. The table in setting.go describes each field.
type Settings struct {
	Profile        string
	TickRate       model.Rate // the game's, which is no setting
	UpdateRate     int
	Codec          string
	Smoothing      string
	Prediction     bool
	ClockSync      bool
	InterpBuffer   int
	ChaseRate      float64
	Threshold      float64
	SnapshotSize   int // 0 is no cap
	FarRate        int
	MaxRewind      int
	ReliableEvents bool // events are repeated until they are acked, and a game announces its subjects ahead
	LookAhead      bool // updates carry settled paths, and the courses of other players; only with Extrapolate
}

// MotionFormat returns the motion codec's format for a codec setting.
func MotionFormat(c string) motion.Format {
	if c == Float {
		return motion.Float
	}
	return motion.Packed
}

// DefaultProfile is the best one.
const DefaultProfile = "predictive"

// everyTick stands in a profile for the game's tick rate.
const everyTick = 0

// profiles gives a value even where it has no effect, for when another setting is changed.
var profiles = [...]Settings{
	// name, tick rate, update rate, codec, smoothing, prediction, clock, buffer, chase, threshold, cap, far, rewind, safe, ahead
	{"naive", everyTick, 10, Float, NoSmoothing, false, false, 3, 18, 0, 0, 10, 45, false, false},
	{"classic", everyTick, everyTick, Float, Chase, true, true, 3, 18, 0, 0, everyTick, 45, false, false},
	{"buffered", everyTick, 15, Packed, Interpolate, true, true, 3, 18, 0.5, 256, 5, 5, true, false},
	{"mobile", everyTick, 10, Packed, Interpolate, true, true, 4, 18, 2, 256, 5, 5, true, false},
	{DefaultProfile, everyTick, everyTick, Packed, Extrapolate, true, true, 3, 18, 0, 0, everyTick, 45, true, true},
}

// Profiles lists the profiles' names.
func Profiles() (names []string) {
	for _, p := range profiles {
		names = append(names, p.Profile)
	}
	return names
}

// Profile returns a profile's settings for a game with a tick rate.
func Profile(name string, rate model.Rate) (Settings, error) {
	for _, p := range profiles {
		if p.Profile == name {
			p.TickRate = rate
			p.UpdateRate = cmp.Or(p.UpdateRate, int(rate))
			p.FarRate = cmp.Or(p.FarRate, int(rate))
			return p, nil
		}
	}
	return Settings{}, fmt.Errorf("unknown sync profile %q: choose from %s", name, strings.Join(Profiles(), ", "))
}

// UpdateInterval returns the mean number of ticks between updates.
func (s *Settings) UpdateInterval() model.FracTick {
	return model.FracTick(s.TickRate) / model.FracTick(s.UpdateRate)
}

// MaxPrediction returns how many ticks beyond the host's newest word a player's avatar is predicted at most.
func (s *Settings) MaxPrediction() model.Tick {
	if !s.Prediction {
		return 0
	}
	return min(InputRing-1, model.Tick(model.FracTick(s.MaxRewind)*s.UpdateInterval()))
}

// PredictedSeat returns the seat of a player who predicts, and otherwise NoSeat.
func (s *Settings) PredictedSeat(seat model.Seat) model.Seat {
	if !s.Prediction {
		return model.NoSeat
	}
	return seat
}

// UpdateDue reports whether an update falls on a tick.
func (s *Settings) UpdateDue(tick model.Tick) bool { return s.DueAtRate(tick, s.UpdateRate) }

// DueAtRate reports whether something that happens rate times a second falls on a
// tick. The remainder is carried, so 10 Hz is 10 Hz.
func (s *Settings) DueAtRate(tick model.Tick, rate int) bool {
	return tick*model.Tick(rate)%s.TickRate.Second() < model.Tick(rate)
}

// The values of Settings.Codec, which says how positions and health are written.
const (
	Float  = "float"  // every value in every update, as 32-bit words
	Packed = "packed" // only changes, delta-coded against acked state
)

// The values of Settings.Smoothing, which says where an entity is drawn between its samples.
const (
	NoSmoothing = "none"        // at its newest sample
	Chase       = "chase"       // moving toward its newest sample
	Interpolate = "interpolate" // in the past, between two samples
	Extrapolate = "extrapolate" // in the present, beyond its newest sample
)
