package lab

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ghostfire/internal/engine/protocol"
)

// maxRuns keeps the reports of a study within a few hundred megabytes.
const maxRuns = 100_000

const farRate, updateRate = "far_rate", "update_rate"

// Lists holds the values to try for some settings, by name.
type Lists map[string][]string

// Overrides is the user's changes to a sync profile. Flags take precedence over the settings file.
type Overrides struct {
	Path        string // of the file
	File, Flags Lists
}

// merged returns the list of values for each setting that the settings file or a flag changes. A flag replaces the
// file's list.
func (o Overrides) merged() Lists {
	lists := Lists{}
	maps.Copy(lists, o.File)
	maps.Copy(lists, o.Flags)
	return lists
}

// Resolve returns a profile's settings with the overrides applied, and the overrides that took effect.
// Every override must have a single value.
func (o Overrides) Resolve(schema *protocol.Schema, profile string) (protocol.Settings, map[string]string, error) {
	values := map[string]string{}
	for name, list := range o.merged() {
		if len(list) != 1 {
			return protocol.Settings{}, nil, fmt.Errorf("%s is %q: only sim takes a list, and decimals take a point", name, strings.Join(list, ","))
		}
		values[name] = list[0]
	}
	return o.apply(schema, profile, values)
}

// apply returns a profile's settings with the given values applied, and the values that took effect. It drops a value
// from the settings file if a flag has made that value invalid.
func (o Overrides) apply(schema *protocol.Schema, profile string, values map[string]string) (protocol.Settings, map[string]string, error) {
	changes := maps.Clone(values)
	maps.DeleteFunc(changes, func(name, _ string) bool {
		return o.fromFile(name) && o.conflictsWithFlag(schema, profile, name, values)
	})
	// If the file gives both rates the same value, far_rate follows a flag that changes update_rate.
	if o.fromFile(farRate) && len(o.File[farRate]) == 1 && slices.Equal(o.File[farRate], o.File[updateRate]) {
		changes[farRate] = changes[updateRate]
	}
	settings, err := schema.ProfileWith(profile, changes)
	return settings, changes, o.mentionFile(err)
}

// fromFile reports whether the file sets a setting and no flag replaces it.
func (o Overrides) fromFile(name string) bool { return o.File[name] != nil && o.Flags[name] == nil }

// conflictsWithFlag reports whether a flag has made a setting from the settings file invalid. Some settings are valid
// only with certain values of update_rate, smoothing or prediction. There is a conflict if the named setting is valid
// with the file's value for one of those three, but not with the value that a flag gives it.
func (o Overrides) conflictsWithFlag(schema *protocol.Schema, profile, name string, values map[string]string) bool {
	for _, dependency := range []string{updateRate, "smoothing", "prediction"} {
		validWith := func(value string) bool {
			_, err := schema.ProfileWith(profile, map[string]string{dependency: value, name: values[name]})
			return err == nil
		}
		if o.Flags[dependency] != nil && slices.ContainsFunc(o.File[dependency], validWith) && !validWith(values[dependency]) {
			return true
		}
	}
	return false
}

// mentionFile adds the file's path to an error that names a setting from the file.
func (o Overrides) mentionFile(err error) error {
	for _, name := range slices.Sorted(maps.Keys(o.File)) {
		if err != nil && o.fromFile(name) && strings.Contains(err.Error(), name) {
			return fmt.Errorf("%w (%s is set in %s)", err, name, o.Path)
		}
	}
	return err
}

// grid is the settings of every profile under every valid combination of the overrides.
type grid struct {
	settings []protocol.Settings
	swept    []string // the settings that have several values, in the order of settingNames
	skipped  []error  // why each invalid combination was left out
}

// newGrid returns the distinct settings to simulate: each profile with each combination of the values that the user
// listed. It skips invalid combinations, such as a far_rate above the update_rate. It returns an error if a profile or
// a listed value appears in no valid combination, because it would then go untested.
func newGrid(schema *protocol.Schema, profiles []string, overrides Overrides) (g grid, err error) {
	lists := overrides.merged()
	// A setting is swept if the user listed several values for it.
	g.swept = slices.DeleteFunc(settingNames(), func(name string) bool { return len(lists[name]) < 2 })
	valueSets, err := combinations(lists, g.swept, maxRuns/len(profiles))
	if err != nil {
		return g, err
	}
	var skippedChoices [][]string // a choice is a profile, or a setting's value as NAME=VALUE
	usedChoices := map[string]bool{}
	seen := map[protocol.Settings]bool{}
	for _, profile := range profiles {
		for _, values := range valueSets {
			choices := []string{profile}
			for _, name := range g.swept {
				choices = append(choices, name+"="+values[name])
			}
			settings, _, err := overrides.apply(schema, profile, values)
			if err != nil {
				g.skipped = append(g.skipped, err)
				skippedChoices = append(skippedChoices, choices)
				continue
			}
			for _, choice := range choices {
				usedChoices[choice] = true
			}
			if !seen[settings] {
				seen[settings] = true
				g.settings = append(g.settings, settings)
			}
		}
	}
	// A skipped combination is an error if one of its choices appears in no valid combination.
	for i, choices := range skippedChoices {
		if slices.ContainsFunc(choices, func(choice string) bool { return !usedChoices[choice] }) {
			return g, g.skipped[i]
		}
	}
	return g, nil
}

// combinations returns every way to pick one value from each list, or an error if there are more than limit ways. The
// slice swept names the lists that have several values, and the last of those lists varies fastest.
func combinations(lists Lists, swept []string, limit int) ([]map[string]string, error) {
	first := map[string]string{}
	for name, list := range lists {
		if len(list) == 0 {
			return nil, fmt.Errorf("%q is an empty list", name)
		}
		first[name] = list[0]
	}
	all := []map[string]string{first}
	for _, name := range swept {
		if len(lists[name]) > limit/len(all) {
			return nil, fmt.Errorf("the lists of settings make more than %d runs: shorten them", maxRuns)
		}
		var expanded []map[string]string
		for _, values := range all {
			for _, value := range lists[name] {
				values[name] = value
				expanded = append(expanded, maps.Clone(values))
			}
		}
		all = expanded
	}
	return all, nil
}
