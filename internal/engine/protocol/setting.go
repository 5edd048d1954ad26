package protocol

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Setting describes a field of Settings to flags, files and reports.
type Setting struct {
	Name, Help string
	Choices    []string // of a word
	min, max   float64  // of a number
	field      func(*Settings) any
	needs      string // what must hold for it to have an effect
	applies    func(*Settings) bool
}

// minSnapshotSize leaves room for a header, an event and an entity.
const minSnapshotSize = 64

var settingTable = [...]Setting{
	{Name: "update_rate", Help: "updates a second", min: 2, max: everyTick,
		field: func(s *Settings) any { return &s.UpdateRate }},
	{Name: "codec", Help: "how motion is written", Choices: []string{Float, Packed},
		field: func(s *Settings) any { return &s.Codec }},
	{Name: "smoothing", Help: "where other entities are drawn",
		Choices: []string{NoSmoothing, Chase, Interpolate, Extrapolate},
		field:   func(s *Settings) any { return &s.Smoothing }},
	{Name: "prediction", Help: "move the player's own avatar at once",
		field: func(s *Settings) any { return &s.Prediction }},
	{Name: "clock_sync", Help: "estimate the host's clock, and stamp inputs with their tick",
		field: func(s *Settings) any { return &s.ClockSync }},
	{Name: "interp_buffer", Help: "updates to buffer at the start", min: MinBuffer, max: MaxBuffer,
		field: func(s *Settings) any { return &s.InterpBuffer },
		needs: "smoothing is interpolate", applies: func(s *Settings) bool { return s.Smoothing == Interpolate }},
	{Name: "chase_rate", Help: "share of the gap to close in a second", min: 1, max: 1000,
		field: func(s *Settings) any { return &s.ChaseRate },
		needs: "smoothing is chase", applies: func(s *Settings) bool { return s.Smoothing == Chase }},
	{Name: "threshold", Help: "smaller changes are not sent, in px", min: 0, max: 100,
		field: func(s *Settings) any { return &s.Threshold }},
	{Name: "snapshot_size", Help: "byte cap on an update, 0 for none", min: minSnapshotSize, max: 1 << 20,
		field: func(s *Settings) any { return &s.SnapshotSize }},
	{Name: "far_rate", Help: "updates a second for what is farthest from the player", min: 1, max: everyTick,
		field: func(s *Settings) any { return &s.FarRate }},
	{Name: "max_rewind", Help: "updates to replay at most; beyond it, prediction holds", min: 1, max: 90,
		field: func(s *Settings) any { return &s.MaxRewind },
		needs: "prediction is on", applies: func(s *Settings) bool { return s.Prediction }},
	{Name: "safe_volleys", Help: "announce volleys ahead, and repeat them until acked",
		field: func(s *Settings) any { return &s.ReliableEvents }},
	{Name: "look_ahead", Help: "send settled positions ahead",
		field: func(s *Settings) any { return &s.LookAhead },
		needs: "smoothing is extrapolate", applies: func(s *Settings) bool { return s.Smoothing == Extrapolate || !s.LookAhead }},
}

// SettingTable lists every setting.
func SettingTable() []Setting { return slices.Clone(settingTable[:]) }

// IsSwitch reports whether the setting is on or off.
func (row *Setting) IsSwitch() bool { return row.value(&Settings{}).Kind() == reflect.Bool }

func (row *Setting) value(s *Settings) reflect.Value { return reflect.ValueOf(row.field(s)).Elem() }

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

func (row *Setting) setNumber(s *Settings, text string) error {
	number, err := strconv.ParseFloat(text, 64)
	if row.field(s) == &s.SnapshotSize && (text == "none" || text == "0") {
		s.SnapshotSize = 0
		return nil
	}
	value, wanted := row.value(s), "a number"
	most := cmp.Or(row.max, float64(s.TickRate))
	ok := err == nil && number >= row.min && number <= most
	if value.CanInt() {
		wanted, ok = "a whole number", ok && number == float64(int(number))
	}
	if !ok {
		return fmt.Errorf("%s is %q: it must be %s from %.0f to %.0f", row.Name, text, wanted, row.min, most)
	}
	value.Set(reflect.ValueOf(number).Convert(value.Type()))
	return nil
}

// With returns the settings with some changed, by name. It refuses a name
// that is unknown, a value out of range and a change that would have no effect.
func (s Settings) With(changes map[string]string) (Settings, error) {
	var names []string
	for i := range settingTable {
		names = append(names, settingTable[i].Name)
	}
	farIsNear := s.FarRate == s.UpdateRate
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
	if given("interp_buffer") && !given("smoothing") {
		s.Smoothing = Interpolate
	}
	if given("look_ahead") && s.LookAhead && !given("smoothing") && !given("interp_buffer") {
		s.Smoothing = Extrapolate
	}
	s.LookAhead = s.LookAhead && (given("look_ahead") || s.Smoothing == Extrapolate)
	if !given("far_rate") && (farIsNear || s.FarRate > s.UpdateRate) {
		s.FarRate = s.UpdateRate
	}
	if s.FarRate > s.UpdateRate {
		return s, fmt.Errorf("far_rate is %d: it has no effect above update_rate, which is %d", s.FarRate, s.UpdateRate)
	}
	for i := range settingTable {
		if row := &settingTable[i]; given(row.Name) && row.applies != nil && !row.applies(&s) {
			return s, fmt.Errorf("%s has no effect with the profile %s unless %s", row.Name, s.Profile, row.needs)
		}
	}
	return s, nil
}

// Values returns the settings that have an effect, by name.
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
		return profile, fmt.Errorf("TickRate is %d, and the game's is %d", given.TickRate, s.TickRate)
	}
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
