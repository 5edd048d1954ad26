package trace

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// field is a kind of column that a trace uses.
type field int

const (
	fieldTick field = iota
	fieldTime
	fieldID
	fieldX
	fieldY
	fieldZ // not played, but checked, because motion along it would be lost
	fieldRotation
	fieldCount
)

// unit is what a title says about its column's values.
type unit int

const (
	unstated unit = iota
	frames        // ticks whose rate must be given
	milliseconds
	seconds
	pixels
	worldUnits // metres and the like
	radians
	degrees
)

// perTurn returns how many of an angle's units make a full turn. The default unit is radians.
func (u unit) perTurn() float64 {
	if u == degrees {
		return 360
	}
	return 2 * math.Pi
}

// perSecond returns how many of a time's units make a second. The default unit is seconds.
func (u unit) perSecond() float64 {
	if u == milliseconds {
		return 1000
	}
	return 1
}

// rank says how surely a title means a field. The highest rank wins, so a file may have "name" next to "id".
type rank int

const (
	rankNone     rank = iota
	rankVague         // a word that often means something else
	rankCommon        // a title that engines and trackers use
	rankStandard      // the title in this format's documentation
	rankChosen        // named in --trace-columns
)

// meaning is what a column holds, and how sure that is.
type meaning struct {
	field field
	unit  unit
	rank  rank
}

// standardTick is the meaning of the title "tick", the only tick column that has a default rate.
var standardTick = meaning{fieldTick, unstated, rankStandard}

// titleRule gives a meaning to the titles that match a pattern.
type titleRule struct {
	pattern *regexp.Regexp
	meaning
}

// rule returns a titleRule which says that a column whose whole title matches the pattern holds the given field and unit.
func rule(pattern string, holds field, in unit, confidence rank) titleRule {
	return titleRule{regexp.MustCompile("^(" + pattern + ")$"), meaning{holds, in, confidence}}
}

// axisRules returns the rules for the titles of one axis, such as "x", "pos_x" and "x (px)".
func axisRules(axis string, holds field) []titleRule {
	const before = "(p|c|pos|position|loc|location|world|worldpos|global|globalposition|transformposition|center|centre|centroid)?"
	name := before + axis + "(pos|position|coord|center|centre)?"
	// Each rule has a pattern, the field, the unit that the title states, and a rank. The documented titles have the
	// standard rank, and win over the titles that are merely common in other programs' exports.
	return []titleRule{
		rule(axis, holds, unstated, rankStandard),
		rule(axis+"px", holds, pixels, rankStandard),
		rule(name, holds, unstated, rankCommon),
		rule(name+"(px|pixels?)", holds, pixels, rankCommon),
		rule(name+"(m|cm|mm|metres|meters|ft|tiles|units)", holds, worldUnits, rankCommon),
	}
}

const (
	timeWords   = "(t|time|timestamp|elapsed|elapsedtime|gametime|simtime)"
	entityWords = "(entity|object|obj|track|tracker|player|actor|agent|unit|ped|person|vehicle|particle|node|body|instance|net|network)"
	angleWords  = "(rot|globalrotation|angle|heading|yaw|orientation)"
)

// titleRules match normalized titles, so "Time (ms)" is "timems". The first rule that matches applies.
var titleRules = slices.Concat(axisRules("x", fieldX), axisRules("y", fieldY), axisRules("z", fieldZ), []titleRule{
	rule("tick", standardTick.field, standardTick.unit, standardTick.rank),
	rule("(physics)?(frame|step|tick)(s|id|idx|index|no|nr|num|number|count)?", fieldTick, frames, rankCommon),
	rule("timems", fieldTime, milliseconds, rankStandard),
	rule(timeWords+"|ts", fieldTime, unstated, rankVague),
	rule(timeWords+"?(ms|msec|millis|milliseconds)", fieldTime, milliseconds, rankCommon),
	rule(timeWords+"s|"+timeWords+"?(sec|secs|seconds)", fieldTime, seconds, rankCommon),
	rule("time(time|fixedtime|unscaledtime|realtimesincestartup)", fieldTime, seconds, rankCommon), // Unity's
	rule("(timeget|get)?ticksmsec", fieldTime, milliseconds, rankCommon),                           // Godot's
	rule("id", fieldID, unstated, rankStandard),
	rule(entityWords+"id|entity", fieldID, unstated, rankCommon),
	rule(entityWords+"(name)?|name", fieldID, unstated, rankVague),
	rule("rotation", fieldRotation, unstated, rankStandard),
	rule("rotation(rad|radians)", fieldRotation, radians, rankStandard),
	rule("rotation(deg|degrees)", fieldRotation, degrees, rankStandard),
	rule("globalrotation", fieldRotation, unstated, rankCommon),
	rule(angleWords+"(rad|radians)", fieldRotation, radians, rankCommon),
	rule(angleWords+"(deg|degrees)", fieldRotation, degrees, rankCommon),
})

// vectorTitle matches the normalized title of a column that holds a whole position, such as "(3, 4)".
var vectorTitle = regexp.MustCompile("^(global|world|transform)?(pos|position|loc|location)$")

// longestTitle exceeds every title that a rule matches. It avoids matching the rules against long cells of a file that is not a trace.
const longestTitle = 40

// meaningOf guesses from a column's title alone which field the column holds, in which unit, and how sure that guess is.
// It returns the zero value for an unknown title.
func meaningOf(title string) meaning {
	key := normalizeTitle(title)
	if key == "" || len(key) > longestTitle {
		return meaning{}
	}
	for _, r := range titleRules {
		if r.pattern.MatchString(key) {
			return r.meaning
		}
	}
	return meaning{}
}

// normalizeTitle keeps only the letters and digits of a title, in lower case.
func normalizeTitle(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}

// role is a name that --trace-columns can give to a column.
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

// Columns is a parsed --trace-columns: it assigns roles to columns by title. The zero value assigns none.
type Columns []choice

// choice is one ROLE=TITLE pair.
type choice struct {
	role
	title string
}

// ParseColumns parses comma-separated ROLE=TITLE pairs. A pair that contains a comma must be quoted, as in CSV.
func ParseColumns(text string) (columns Columns, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	pairs, err := newCellReader(strings.NewReader(strings.ReplaceAll(text, "\n", " ")), ',').Read()
	if err != nil {
		return nil, err
	}
	for _, pair := range pairs {
		chosen, err := parseChoice(pair)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(columns, func(earlier choice) bool { return earlier.field == chosen.field }) {
			return nil, fmt.Errorf("%s repeats the role of an earlier pair", quote(pair))
		}
		columns = append(columns, chosen)
	}
	return columns, nil
}

// parseChoice parses one ROLE=TITLE pair of --trace-columns. For the role "time", which lacks a unit, the error suggests both units.
func parseChoice(pair string) (choice, error) {
	name, title, _ := strings.Cut(pair, "=")
	name = strings.ToLower(strings.TrimSpace(name))
	title = strings.TrimSpace(title)
	if name == "time" && title != "" {
		return choice{}, fmt.Errorf("%s does not say the unit; write %s for seconds, or %s for milliseconds", quote(pair), quote("time_s="+title), quote("time_ms="+title))
	}
	var names []string
	for _, role := range roles {
		if role.name == name && title != "" {
			return choice{role, title}, nil
		}
		names = append(names, role.name)
	}
	return choice{}, fmt.Errorf("%s is not ROLE=TITLE, as in y=pos_z; the roles are %s", quote(pair), strings.Join(names, ", "))
}

// find returns the index of the title that the user chose, or -1. If no title matches exactly, it ignores case and punctuation.
func (c choice) find(titles []string) int {
	if i := slices.Index(titles, c.title); i >= 0 {
		return i
	}
	key := normalizeTitle(c.title)
	return slices.IndexFunc(titles, func(title string) bool { return key != "" && normalizeTitle(title) == key })
}
