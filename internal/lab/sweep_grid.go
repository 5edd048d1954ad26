package lab

import (
	"fmt"
	"maps"
	"slices"

	"ghostfire/internal/engine/protocol"
)

// Lists holds the values to try for some settings, by name.
type Lists map[string][]string

// Grid is every profile with every combination of the values.
type Grid struct {
	Settings []protocol.Settings
	Swept    []string // the names that have several values, in the order of the settings' table
	// Skipped counts the combinations whose values do not go together, and Clash is why the first does not.
	Skipped int
	Clash   error
}

// ingredient is a setting's value, or with no setting a profile.
type ingredient struct{ setting, value string }

// NewGrid leaves out the combinations that cannot be, such as a far_rate above the update_rate.
// A profile or a value that is then in none is an error.
func NewGrid(schema *protocol.Schema, profiles []string, layers Layers) (*Grid, error) {
	lists := layers.Lists()
	g := &Grid{}
	for _, setting := range protocol.SettingTable() {
		if len(lists[setting.Name]) > 1 {
			g.Swept = append(g.Swept, setting.Name)
		}
	}
	combinations, err := g.combine(lists, MaxRuns/len(profiles))
	if err != nil {
		return nil, err
	}
	var order []ingredient
	refusals := map[ingredient]error{} // nil once it has been used
	known := map[protocol.Settings]bool{}
	for _, profile := range profiles {
		for _, changes := range combinations {
			settings, _, err := layers.Apply(schema, profile, changes)
			for _, used := range g.ingredients(profile, changes) {
				_, seen := refusals[used]
				if !seen {
					order = append(order, used)
				}
				if !seen || err == nil {
					refusals[used] = err
				}
			}
			if err != nil {
				g.skip(err)
			} else if !known[settings] {
				known[settings] = true
				g.Settings = append(g.Settings, settings)
			}
		}
	}
	for _, used := range order {
		if refusals[used] != nil {
			return nil, refusals[used]
		}
	}
	return g, nil
}

func (g *Grid) skip(why error) {
	if g.Skipped == 0 {
		g.Clash = why
	}
	g.Skipped++
}

func (g *Grid) ingredients(profile string, changes map[string]string) []ingredient {
	all := []ingredient{{value: profile}}
	for _, name := range g.Swept {
		all = append(all, ingredient{name, changes[name]})
	}
	return all
}

// combine returns the changes of each combination. The last of the swept settings varies fastest.
func (g *Grid) combine(lists Lists, most int) ([]map[string]string, error) {
	first := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if len(lists[name]) == 0 {
			return nil, fmt.Errorf("%q is an empty list", name)
		}
		first[name] = lists[name][0]
	}
	combinations := []map[string]string{first}
	for _, name := range g.Swept {
		if len(lists[name]) > most/len(combinations) {
			return nil, fmt.Errorf("the lists of settings make more than %d runs: shorten them", MaxRuns)
		}
		var longer []map[string]string
		for _, changes := range combinations {
			for _, value := range lists[name] {
				changed := maps.Clone(changes)
				changed[name] = value
				longer = append(longer, changed)
			}
		}
		combinations = longer
	}
	return combinations, nil
}
