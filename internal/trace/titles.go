package trace

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// field is a column that means something to a trace.
type field int

const (
	fieldTick field = iota
	fieldTime
	fieldID
	fieldX
	fieldY
	fieldZ // only watched, since motion in it would be lost
	fieldRotation
	fieldCount
)

// unit is what a title says about its column's values.
type unit int

const (
	unstated unit = iota
	frames        // ticks that have no default rate
	milliseconds
	seconds
	pixels
	worldUnits // metres and the like
	radians
	degrees
)

func (u unit) perTurn() float64 {
	if u == degrees {
		return 360
	}
	return 2 * math.Pi
}

func (u unit) perSecond() float64 {
	if u == milliseconds {
		return 1000
	}
	return 1
}

// rank decides between two columns for one field, so that a file may have "name" beside "id".
type rank int

const (
	absent rank = iota
	loose       // a word that often means something else
	usual       // in engines and trackers
	own         // the format's
	chosen      // by the user
)

// meaning is what a column holds.
type meaning struct {
	field field
	unit  unit
	rank  rank
}

// ownTick is the only tick that has a default rate.
var ownTick = meaning{fieldTick, unstated, own}

type titleRule struct {
	pattern *regexp.Regexp
	meaning
}

func rule(pattern string, f field, u unit, r rank) titleRule {
	return titleRule{regexp.MustCompile("^(" + pattern + ")$"), meaning{f, u, r}}
}

func axisRules(axis string, f field) []titleRule {
	const before = "(p|c|pos|position|loc|location|world|worldpos|global|globalposition|transformposition|center|centre|centroid)?"
	name := before + axis + "(pos|position|coord|center|centre)?"
	return []titleRule{
		rule(axis, f, unstated, own),
		rule(axis+"px", f, pixels, own),
		rule(name, f, unstated, usual),
		rule(name+"(px|pixels?)", f, pixels, usual),
		rule(name+"(m|cm|mm|metres|meters|ft|tiles|units)", f, worldUnits, usual),
	}
}

const (
	timeWords  = "(t|time|timestamp|elapsed|elapsedtime|gametime|simtime)"
	thingWords = "(entity|object|obj|track|tracker|player|actor|agent|unit|ped|person|vehicle|particle|node|body|instance|net|network)"
	angleWords = "(rot|globalrotation|angle|heading|yaw|orientation)"
)

// titleRules match a title's letters and digits in lower case, so "Time (ms)" is "timems". The first that fits counts.
var titleRules = slices.Concat(axisRules("x", fieldX), axisRules("y", fieldY), axisRules("z", fieldZ), []titleRule{
	rule("tick", ownTick.field, ownTick.unit, ownTick.rank),
	rule("(physics)?(frame|step|tick)(s|id|idx|index|no|nr|num|number|count)?", fieldTick, frames, usual),
	rule("timems", fieldTime, milliseconds, own),
	rule(timeWords+"|ts", fieldTime, unstated, loose),
	rule(timeWords+"?(ms|msec|millis|milliseconds)", fieldTime, milliseconds, usual),
	rule(timeWords+"s|"+timeWords+"?(sec|secs|seconds)", fieldTime, seconds, usual),
	rule("time(time|fixedtime|unscaledtime|realtimesincestartup)", fieldTime, seconds, usual), // Unity's
	rule("(timeget|get)?ticksmsec", fieldTime, milliseconds, usual),                           // Godot's
	rule("id", fieldID, unstated, own),
	rule(thingWords+"id|entity", fieldID, unstated, usual),
	rule(thingWords+"(name)?|name", fieldID, unstated, loose),
	rule("rotation", fieldRotation, unstated, own),
	rule("rotation(rad|radians)", fieldRotation, radians, own),
	rule("rotation(deg|degrees)", fieldRotation, degrees, own),
	rule("globalrotation", fieldRotation, unstated, usual),
	rule(angleWords+"(rad|radians)", fieldRotation, radians, usual),
	rule(angleWords+"(deg|degrees)", fieldRotation, degrees, usual),
})

// vectorTitle is the key of a column that holds all of a position.
var vectorTitle = regexp.MustCompile("^(global|world|transform)?(pos|position|loc|location)$")

// longestTitle is above that of any rule, and spares them the cells of a file that is no trace.
const longestTitle = 40

// meaningOf returns what a title says by itself. Its rank is absent if that is nothing.
func meaningOf(title string) meaning {
	key := titleKey(title)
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

func titleKey(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}
