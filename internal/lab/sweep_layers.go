package lab

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ghostfire/internal/engine/protocol"
)

// FarRate and updateRate name the two settings of which one may follow the other.
const FarRate, updateRate = "far_rate", "update_rate"

// leaders are the settings on which the effect of others depends.
var leaders = []string{updateRate, "smoothing", "prediction"}

// Layers is the settings of a file, and over them those of flags.
type Layers struct {
	Path        string // of the file
	File, Flags Lists
}

// Lists returns the values of each setting, from the top layer that has it.
func (l Layers) Lists() Lists {
	lists := Lists{}
	maps.Copy(lists, l.File)
	maps.Copy(lists, l.Flags)
	return lists
}

// Apply changes a profile by one combination of the lists. It returns the changes that hold once the file has given way to the flags.
func (l Layers) Apply(schema *protocol.Schema, profile string, combination map[string]string) (protocol.Settings, map[string]string, error) {
	changes := maps.Clone(combination)
	maps.DeleteFunc(changes, func(name, _ string) bool { return l.displaced(schema, profile, name, combination) })
	if l.farFollows() {
		changes[FarRate] = changes[updateRate]
	}
	settings, err := schema.ProfileWith(profile, changes)
	if err != nil {
		return settings, nil, l.blame(err)
	}
	return settings, changes, nil
}

func (l Layers) fromFile(name string) bool { return l.File[name] != nil && l.Flags[name] == nil }

func (l Layers) farFollows() bool {
	return l.fromFile(FarRate) && len(l.File[FarRate]) == 1 && slices.Equal(l.File[FarRate], l.File[updateRate])
}

// displaced reports whether a setting of the file went with another of the file's, and not with the flag that replaces that.
func (l Layers) displaced(schema *protocol.Schema, profile, name string, combination map[string]string) bool {
	if !l.fromFile(name) {
		return false
	}
	for _, flag := range leaders {
		goesWith := func(value string) bool {
			_, err := schema.ProfileWith(profile, map[string]string{flag: value, name: combination[name]})
			return err == nil
		}
		if l.Flags[flag] != nil && slices.ContainsFunc(l.File[flag], goesWith) && !goesWith(combination[flag]) {
			return true
		}
	}
	return false
}

// blame names the file, if an error names a setting that came from it.
func (l Layers) blame(err error) error {
	for _, name := range slices.Sorted(maps.Keys(l.File)) {
		if l.fromFile(name) && strings.Contains(err.Error(), name) {
			return fmt.Errorf("%w (%s is set in %s)", err, name, l.Path)
		}
	}
	return err
}
