package trace

import (
	"fmt"
	"slices"
	"strings"
)

// role is a word of --trace-columns.
type role struct {
	name  string
	field field
	unit  unit
}

var roles = []role{
	{"tick", fieldTick, unstated}, {"time_ms", fieldTime, milliseconds}, {"time_s", fieldTime, seconds},
	{"id", fieldID, unstated}, {"x", fieldX, unstated}, {"y", fieldY, unstated},
	{"rotation", fieldRotation, radians}, {"rotation_deg", fieldRotation, degrees},
}

// Columns says which column is which, where their titles do not. The zero value says nothing.
type Columns struct {
	choices []choice
}

type choice struct {
	role
	title string
}

// ParseColumns reads ROLE=TITLE pairs between commas. A pair that holds a comma is quoted, as in CSV.
func ParseColumns(text string) (Columns, error) {
	var c Columns
	if strings.TrimSpace(text) == "" {
		return c, nil
	}
	pairs, err := newCellReader(strings.NewReader(strings.ReplaceAll(text, "\n", " ")), ',').Read()
	if err != nil {
		return c, err
	}
	for _, pair := range pairs {
		if err := c.add(pair); err != nil {
			return Columns{}, err
		}
	}
	return c, nil
}

func (c *Columns) add(pair string) error {
	name, title, _ := strings.Cut(pair, "=")
	title = strings.TrimSpace(title)
	i := slices.IndexFunc(roles, func(r role) bool { return strings.EqualFold(r.name, strings.TrimSpace(name)) })
	if strings.EqualFold(strings.TrimSpace(name), "time") && title != "" {
		return fmt.Errorf("%s does not say the unit; write %s for seconds, or %s for milliseconds", quote(pair), quote("time_s="+title), quote("time_ms="+title))
	}
	if i < 0 || title == "" {
		var names []string
		for _, r := range roles {
			names = append(names, r.name)
		}
		return fmt.Errorf("%s is not ROLE=TITLE, as in y=pos_z; the roles are %s", quote(pair), strings.Join(names, ", "))
	}
	if slices.ContainsFunc(c.choices, func(other choice) bool { return other.field == roles[i].field }) {
		return fmt.Errorf("%s fills a role that an earlier pair has filled", quote(pair))
	}
	c.choices = append(c.choices, choice{roles[i], title})
	return nil
}

// find returns the chosen column's index, or -1. A title is best written exactly, but need not be.
func (c choice) find(titles []string) int {
	if i := slices.Index(titles, c.title); i >= 0 {
		return i
	}
	key := titleKey(c.title)
	return slices.IndexFunc(titles, func(title string) bool { return key != "" && titleKey(title) == key })
}
