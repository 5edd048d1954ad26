package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/lab"
	"ghostfire/internal/shooter"
)

// syncFlags choose a profile and change its settings.
type syncFlags struct {
	flags           *pflag.FlagSet
	profile, config string
}

func flagFor(setting string) string { return strings.ReplaceAll(setting, "_", "-") }

func (s *syncFlags) register(flags *pflag.FlagSet) {
	s.flags = flags
	flags.StringVar(&s.profile, "sync", protocol.DefaultProfile, "sync `PROFILE`: "+strings.Join(protocol.Profiles(), ", "))
	flags.StringVar(&s.config, "config", "", "TOML `FILE` whose [network] table changes the profile's settings")
	for _, setting := range protocol.SettingTable() {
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

func (s *syncFlags) layers() (lab.Layers, error) {
	layers := lab.Layers{Path: s.config, Flags: lab.Lists{}}
	if s.config != "" {
		var err error
		if layers.File, err = readConfig(s.config); err != nil {
			return layers, fmt.Errorf("--config %s: %w", s.config, err)
		}
	}
	for _, setting := range protocol.SettingTable() {
		if f := s.flags.Lookup(flagFor(setting.Name)); f.Changed {
			layers.Flags[setting.Name] = commaList(f.Value.String())
		}
	}
	return layers, nil
}

// resolve returns the settings of each profile, with the changes, for a command that takes one value for each.
func (s *syncFlags) resolve(profiles ...string) (all []protocol.Settings, changes map[string]string, err error) {
	layers, err := s.layers()
	if err != nil {
		return nil, nil, err
	}
	lists := layers.Lists()
	given := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if len(lists[name]) != 1 {
			return nil, nil, fmt.Errorf("%s is %q: only sim takes a list, and decimals take a point", name, strings.Join(lists[name], ","))
		}
		given[name] = lists[name][0]
	}
	for _, name := range profiles {
		var settings protocol.Settings
		settings, changes, err = layers.Apply(shooter.Schema, name, given)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, settings)
	}
	return all, changes, nil
}

const maxConfigBytes = 1 << 20

func readConfig(path string) (lab.Lists, error) {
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
			return nil, explainSyntax(text, syntax)
		}
		return nil, err
	}
	lists := lab.Lists{}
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

// explainSyntax names a character beyond ASCII itself, since the decoder names only its first byte.
func explainSyntax(text []byte, syntax *toml.DecodeError) error {
	line, column := syntax.Position()
	lines := bytes.Split(text, []byte("\n"))
	if line <= len(lines) && column <= len(lines[line-1]) {
		if r, size := utf8.DecodeRune(lines[line-1][column-1:]); size > 1 {
			return fmt.Errorf("line %d, column %d: the character %U does not belong here: type the line again, in plain ASCII", line, column, r)
		}
	}
	return fmt.Errorf("line %d, column %d: %w", line, column, syntax)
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
