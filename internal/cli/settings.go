package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"ghostfire/internal/game"
	"ghostfire/internal/lab/sweep"
	"ghostfire/snapshot"
)

// syncFlags choose a profile and change its settings.
type syncFlags struct {
	flags           *pflag.FlagSet
	profile, config string
}

func flagFor(setting string) string { return strings.ReplaceAll(setting, "_", "-") }

func (s *syncFlags) register(flags *pflag.FlagSet) {
	s.flags = flags
	flags.StringVar(&s.profile, "sync", snapshot.DefaultProfile, "sync `PROFILE`: "+strings.Join(snapshot.Profiles(), ", "))
	flags.StringVar(&s.config, "config", "", "TOML `FILE` whose [network] table changes the profile's settings")
	refuseEmpty(flags, "config")
	for _, setting := range snapshot.SettingTable() {
		switch name := flagFor(setting.Name); {
		case setting.IsSwitch():
			flags.Bool(name, false, "setting: "+setting.Help+" (=true or =false)")
		case setting.Choices != nil:
			flags.String(name, "", "setting: "+setting.Help+", a `WORD` of "+strings.Join(setting.Choices, ", "))
		default:
			flags.String(name, "", "setting: "+setting.Help+" (`N`)")
		}
	}
	// A setting is also a flag under the name that it has in a file.
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName { return pflag.NormalizedName(flagFor(name)) })
}

// lists returns the settings that the file gives, and over them those of the flags.
func (s *syncFlags) lists() (sweep.Lists, error) {
	lists := sweep.Lists{}
	if s.config != "" {
		var err error
		if lists, err = readConfig(s.config); err != nil {
			return nil, fmt.Errorf("--config %s: %w", s.config, err)
		}
	}
	for _, setting := range snapshot.SettingTable() {
		if f := s.flags.Lookup(flagFor(setting.Name)); f.Changed {
			lists[setting.Name] = commaList(f.Value.String())
		}
	}
	return lists, nil
}

// resolve returns the settings of each profile, with the changes, for a command that takes one value for each.
func (s *syncFlags) resolve(profiles ...string) (all []snapshot.Settings, changes map[string]string, err error) {
	lists, err := s.lists()
	if err != nil {
		return nil, nil, err
	}
	changes = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if len(lists[name]) != 1 {
			return nil, nil, fmt.Errorf("%s is %q: only sim takes a list, and decimals take a point", name, strings.Join(lists[name], ","))
		}
		changes[name] = lists[name][0]
	}
	for _, name := range profiles {
		settings, err := game.Schema.ProfileWith(name, changes)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, settings)
	}
	return all, changes, nil
}

const maxConfigBytes = 1 << 20

func readConfig(path string) (sweep.Lists, error) {
	text, err := readText(path, maxConfigBytes+1)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // without the path, which the caller names
	}
	if len(text) > maxConfigBytes {
		return nil, errors.New("it is larger than 1 MiB")
	}
	var tables map[string]any
	if err := toml.NewDecoder(bytes.NewReader(text)).Decode(&tables); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := syntax.Position()
			return nil, fmt.Errorf("line %d, column %d: %w", line, column, err)
		}
		return nil, err
	}
	lists := sweep.Lists{}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		network, isTable := tables[name].(map[string]any)
		if name != "network" || !isTable {
			return nil, fmt.Errorf("unknown key %q: settings go under a line that says [network]", name)
		}
		for key, value := range network {
			lists[key] = listOf(value)
		}
	}
	return lists, nil
}

// listOf returns the items of a file's array, or its one value.
func listOf(value any) (list []string) {
	items, isArray := value.([]any)
	if !isArray {
		items = []any{value}
	}
	for _, item := range items {
		list = append(list, fmt.Sprint(item))
	}
	return list
}
