package protocol

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
)

// Settings says how a room is synchronised. It has the same fields as snapshot.Settings, which documents them.
type Settings struct {
	Profile        string
	TickRate       model.Rate // copied from the game; it cannot be changed
	UpdateRate     int
	Codec          string
	Smoothing      string
	Prediction     bool
	ClockSync      bool
	InterpBuffer   int
	ChaseRate      float64
	Threshold      float64
	SnapshotSize   int
	FarRate        int
	MaxRewind      int
	ReliableEvents bool
	LookAhead      bool
}

// MotionFormat returns the motion package's format for a value of Settings.Codec.
func MotionFormat(codec string) motion.Format {
	if codec == Float {
		return motion.Float
	}
	return motion.Packed
}

// DefaultProfile is the profile that is used when none is named.
const DefaultProfile = "predictive"

// everyTick is a placeholder for the game's tick rate in the tables of profiles and settings.
const everyTick = 0

// profiles has a value even for a setting that has no effect in a profile, because changing another setting can enable
// it.
var profiles = [...]Settings{
	// Profile, TickRate, UpdateRate, Codec, Smoothing, Prediction, ClockSync, InterpBuffer, ChaseRate, Threshold,
	// SnapshotSize, FarRate, MaxRewind, ReliableEvents, LookAhead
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

// Profile returns a named profile's settings at the given tick rate.
func Profile(name string, rate model.Rate) (Settings, error) {
	for _, p := range profiles {
		if p.Profile == name {
			// A rate of 0 in the table means every tick.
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

// MaxPrediction returns the most ticks that a client predicts its avatar beyond the last state from the host.
// That is MaxRewind updates, but no more than the input buffer holds.
func (s *Settings) MaxPrediction() model.Tick {
	if !s.Prediction {
		return 0
	}
	return min(InputRing-1, model.Tick(model.FracTick(s.MaxRewind)*s.UpdateInterval()))
}

// PredictedSeat returns the seat whose avatar a client predicts: its own seat if prediction is on, and otherwise NoSeat.
func (s *Settings) PredictedSeat(seat model.Seat) model.Seat {
	if !s.Prediction {
		return model.NoSeat
	}
	return seat
}

// UpdateDue reports whether the host sends an update on a tick.
func (s *Settings) UpdateDue(tick model.Tick) bool { return s.DueAtRate(tick, s.UpdateRate) }

// DueAtRate reports whether something that happens rate times per second is due on a tick. The average rate is exact
// even if it does not divide the tick rate.
func (s *Settings) DueAtRate(tick model.Tick, rate int) bool {
	// This is true on the ticks where tick*rate passes a multiple of the tick rate.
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

// Setting describes one field of [Settings] for flags, files and reports.
type Setting struct {
	Name, Help string
	Choices    []string             // the allowed values of a string setting
	min, max   float64              // the range of a numeric setting
	field      string               // the name of the field in Settings
	needs      string               // describes the condition in applies, for errors
	applies    func(*Settings) bool // reports whether the setting has any effect; nil means always
}

const (
	// minSnapshotSize leaves space for a header, one event and one entity.
	minSnapshotSize = 64
	maxSnapshotSize = 1 << 20
)

// settingTable has a row for each setting. A welcome codes the settings in this order.
var settingTable = [...]Setting{
	{Name: "update_rate", Help: "updates per second", min: 2, max: everyTick, field: "UpdateRate"},
	{Name: "codec", Help: "how positions are encoded", Choices: []string{Float, Packed}, field: "Codec"},
	{Name: "smoothing", Help: "how other entities move between updates",
		Choices: []string{NoSmoothing, Chase, Interpolate, Extrapolate}, field: "Smoothing"},
	{Name: "prediction", Help: "move the player's own avatar without waiting for the host", field: "Prediction"},
	{Name: "clock_sync", Help: "estimate the host's clock, and stamp inputs with their tick", field: "ClockSync"},
	{Name: "interp_buffer", Help: "updates to buffer at the start", min: MinBuffer, max: MaxBuffer, field: "InterpBuffer",
		needs: "smoothing is interpolate", applies: func(s *Settings) bool { return s.Smoothing == Interpolate }},
	{Name: "chase_rate", Help: "fraction of the gap to close per second", min: 1, max: 1000, field: "ChaseRate",
		needs: "smoothing is chase", applies: func(s *Settings) bool { return s.Smoothing == Chase }},
	{Name: "threshold", Help: "smaller movements are not sent, in px", min: 0, max: 100, field: "Threshold"},
	{Name: "snapshot_size", Help: "byte cap on an update, 0 for none", min: minSnapshotSize, max: maxSnapshotSize, field: "SnapshotSize"},
	{Name: "far_rate", Help: "updates per second for the entities farthest from the player", min: 1, max: everyTick, field: "FarRate"},
	{Name: "max_rewind", Help: "most updates to replay; prediction stops beyond this", min: 1, max: 90, field: "MaxRewind",
		needs: "prediction is on", applies: func(s *Settings) bool { return s.Prediction }},
	{Name: "safe_volleys", Help: "announce projectiles in advance, and repeat events until acked", field: "ReliableEvents"},
	{Name: "look_ahead", Help: "send precomputed positions in advance", field: "LookAhead",
		needs: "smoothing is extrapolate", applies: func(s *Settings) bool { return s.Smoothing == Extrapolate || !s.LookAhead }},
}

// SettingTable lists every setting.
func SettingTable() []Setting { return slices.Clone(settingTable[:]) }

// IsSwitch reports whether the setting is a boolean.
func (row *Setting) IsSwitch() bool { return row.value(&Settings{}).Kind() == reflect.Bool }

// value returns this setting's field in s. The result is settable.
func (row *Setting) value(s *Settings) reflect.Value {
	return reflect.ValueOf(s).Elem().FieldByName(row.field)
}

// set parses and validates text, and stores it in this setting's field of s.
func (row *Setting) set(s *Settings, text string) error {
	value := row.value(s)
	switch value.Kind() {
	case reflect.String:
		if !slices.Contains(row.Choices, text) {
			return fmt.Errorf("%s is %q: choose from %s", row.Name, text, strings.Join(row.Choices, ", "))
		}
		value.SetString(text)
	case reflect.Bool:
		on, err := strconv.ParseBool(strings.NewReplacer("on", "true", "off", "false").Replace(text))
		if err != nil {
			return fmt.Errorf("%s is %q: it must be true or false", row.Name, text)
		}
		value.SetBool(on)
	default:
		return row.setNumber(s, text)
	}
	return nil
}

// setNumber parses a number, checks it against this setting's range, and stores it in s.
// The snapshot size also accepts "none" and "0", which remove the cap.
func (row *Setting) setNumber(s *Settings, text string) error {
	number, err := strconv.ParseFloat(text, 64)
	if row.field == "SnapshotSize" && (text == "none" || text == "0") {
		s.SnapshotSize = 0
		return nil
	}
	value, expected := row.value(s), "a number"
	limit := cmp.Or(row.max, float64(s.TickRate)) // a max of 0 means the tick rate
	ok := err == nil && number >= row.min && number <= limit
	if value.CanInt() { // the field is an integer
		expected, ok = "a whole number", ok && number == float64(int(number))
	}
	if !ok {
		return fmt.Errorf("%s is %q: it must be %s from %.0f to %.0f", row.Name, text, expected, row.min, limit)
	}
	value.Set(reflect.ValueOf(number).Convert(value.Type()))
	return nil
}

// With returns a copy of the settings with some values changed, given as text by setting name. Dependent settings
// follow unless they are given too: for example, interp_buffer selects interpolation. With rejects an unknown name, a
// value out of range, and a change that would have no effect.
func (s Settings) With(changes map[string]string) (Settings, error) {
	var names []string
	for i := range settingTable {
		names = append(names, settingTable[i].Name)
	}
	uniformRate := s.FarRate == s.UpdateRate
	// Apply the changes in sorted order, so that the same error is always reported first.
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		i := slices.Index(names, name)
		if i < 0 {
			return s, fmt.Errorf("unknown setting %q: choose from %s", name, strings.Join(names, ", "))
		}
		if err := settingTable[i].set(&s, changes[name]); err != nil {
			return s, err
		}
	}
	given := func(name string) bool { return changes[name] != "" }
	// An interpolation buffer implies interpolation, and look-ahead implies extrapolation.
	if given("interp_buffer") && !given("smoothing") {
		s.Smoothing = Interpolate
	}
	if given("look_ahead") && s.LookAhead && !given("smoothing") && !given("interp_buffer") {
		s.Smoothing = Extrapolate
	}
	// The profile's look-ahead is turned off along with extrapolation.
	s.LookAhead = s.LookAhead && (given("look_ahead") || s.Smoothing == Extrapolate)
	// The far rate follows the update rate if the two were equal, or if it would otherwise be higher.
	if !given("far_rate") && (uniformRate || s.FarRate > s.UpdateRate) {
		s.FarRate = s.UpdateRate
	}
	if s.FarRate > s.UpdateRate {
		return s, fmt.Errorf("far_rate is %d: it has no effect above update_rate, which is %d", s.FarRate, s.UpdateRate)
	}
	for i := range settingTable {
		// Reject a given setting that the other settings make irrelevant.
		if row := &settingTable[i]; given(row.Name) && row.applies != nil && !row.applies(&s) {
			return s, fmt.Errorf("%s has no effect with the profile %s unless %s", row.Name, s.Profile, row.needs)
		}
	}
	return s, nil
}

// Values returns the value of each setting by name, leaving out settings that have no effect.
func (s Settings) Values() map[string]any {
	values := map[string]any{}
	for i := range settingTable {
		if row := &settingTable[i]; row.applies == nil || row.applies(&s) {
			values[row.Name] = row.value(&s).Interface()
		}
	}
	return values
}

// Resolve validates settings that a programmer has filled in, and completes them from their profile.
// Settings without a TickRate are a partial literal, in which a zero field means the profile's value.
func (s *Schema) Resolve(given Settings) (Settings, error) {
	profile, err := s.Profile(cmp.Or(given.Profile, DefaultProfile))
	if err != nil {
		return profile, err
	}
	partial := given.TickRate == 0
	if !partial && given.TickRate != s.TickRate {
		return profile, fmt.Errorf("TickRate is %d, but Game.TickRate is %d", given.TickRate, s.TickRate)
	}
	// Pass the differences from the profile through With, which validates them.
	changes := map[string]string{}
	for i := range settingTable {
		row := &settingTable[i]
		value := row.value(&given)
		if unset := partial && value.IsZero(); !unset && !value.Equal(row.value(&profile)) {
			changes[row.Name] = fmt.Sprint(value)
		}
	}
	return profile.With(changes)
}
